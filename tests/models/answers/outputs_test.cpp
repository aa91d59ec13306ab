#include <gtest/gtest.h>

#include <algorithm>

#include "models/answers/exports/exports.h"
#include "models/base/json_node.h"
#include "models/base/text.h"
#include "models/inputs/scenario/scenario_file.h"
#include "tests/support/jobs.h"
#include "tests/support/program.h"

namespace gluesim::testing {
namespace {

const std::string lab_log = "bench/accuracy/logs/star_join/G.1Xx10.zstd";
const std::string markup = "</script><img src=x onerror=alert(1)>";
const std::string hostile = "=1+1 \x1b[31m\"' $(id) {{data}} " + markup;

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

whatif::Prediction simulated(const whatif::LoadedJob& job, const workload::Config& config = {}) {
  return whatif::predict(job.workload, config, {.range = false, .detail = true});
}

/// A job with a finding, in which every name is hostile.
std::string hostile_scenario(const TemporaryFolder& folder) {
  Job job;
  job.loaded.workload.name = hostile;
  job.action(hostile);
  workload::Source gzip = files(1, gib(2), hostile);
  gzip.splittable = false;
  job.scan(gzip);
  return folder.write("job.json", inputs::to_scenario(job.loaded.workload));
}

template <class Exporter>
std::string exported(Exporter write, const workload::Workload& job, const whatif::Prediction& run) {
  std::string text;
  write(job, run, [&](std::string_view piece) { text += piece; });
  return text;
}

TEST(Export, ALongRunComesInSmallPieces) {
  Job job;
  job.step("wide", workload::TaskCount{.tasks = 6000}, {}).cost = {.fixed = Seconds(1)};
  const whatif::Prediction run = simulated(job.loaded);
  for (const auto write : {answers::write_perfetto_trace, answers::write_event_log}) {
    std::vector<std::size_t> sizes;
    write(job.loaded.workload, run, [&](std::string_view piece) { sizes.push_back(piece.size()); });
    ASSERT_GT(sizes.size(), 1U);
    EXPECT_LT(*std::max_element(sizes.begin(), sizes.end()), 300'000U);
  }
}

TEST(Export, AnEventLogReadsBackToTheSameRun) {
  const TemporaryFolder folder;
  const whatif::LoadedJob job = lab_job("star_join/G.1Xx10");
  for (const bool scales : {false, true}) {
    const whatif::Prediction run = simulated(job, {.workers = 4, .auto_scaling = scales});
    const whatif::LoadedJob back = whatif::load_job(
        std::vector{folder.write("log", exported(answers::write_event_log, job.workload, run))});
    std::size_t tasks = 0;
    for (const recording::Stage& stage : back.recordings.at(0).stages) tasks += stage.tasks.size();
    EXPECT_TRUE(back.recordings[0].complete());
    EXPECT_EQ(tasks, run.detail->run.timeline.size());
    EXPECT_NEAR(to_seconds(back.recordings[0].end), to_seconds(run.spark_time), 0.001);
    EXPECT_NEAR(Seconds(simulated(back).spark_time) / run.spark_time, 1, 0.01);
  }
}

TEST(Export, ATraceHasASliceForEachTask) {
  const whatif::LoadedJob job = lab_job("star_join/G.1Xx10");
  const whatif::Prediction run = simulated(job);
  const std::string trace = exported(answers::write_perfetto_trace, job.workload, run);
  EXPECT_NO_THROW(JsonNode::parse(trace, "trace"));
  EXPECT_EQ(occurrences(trace, "\"task\":"), run.detail->run.timeline.size());
}

TEST(Export, CloudWatchSeriesShowTheBacklogAndTheStraggler) {
  Job job;
  job.step("wide", workload::TaskCount{.tasks = 40}, {}).cost = {.fixed = Seconds(100)};
  const std::string wide =
      exported(answers::write_cloudwatch_csv, job.loaded.workload, simulated(job.loaded));
  EXPECT_TRUE(contains(wide, "\n90.000,4,10,1.000,0.000\n")) << wide;
  EXPECT_TRUE(contains(wide, "\n270.000,4,2,0.500,0.000\n")) << wide;

  const whatif::LoadedJob skewed = lab_job("window_dedup/G.1Xx10");
  const std::string csv = exported(answers::write_cloudwatch_csv, skewed.workload, simulated(skewed));
  // The recorded stage's longest task took 65.2 s, and its median 6.9 s.
  EXPECT_NEAR(std::stod(std::string(split(split(csv, '\n').at(2), ',').at(4))), 65.2 / 6.9 / 5 - 1, 0.05);
}

TEST(Export, AnUnknownKindIsRefused) {
  const Result result = run_gluesim({"export", lab_log, "--to", "pdf"});
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(contains(result.errors, "perfetto, event-log or cloudwatch")) << result.errors;
}

TEST(Explain, SaysSoWhenAJobIsHealthy) {
  const TemporaryFolder folder;
  Job job;
  job.scan(files());
  const std::string path = folder.write("job.json", inputs::to_scenario(job.loaded.workload));
  EXPECT_TRUE(contains(run_gluesim({"explain", path}).output, "nothing worth changing"));
}

TEST(Explain, JsonHasTheFindingsAndTheBaseline) {
  const Result result = run_gluesim({"explain", "bench/accuracy/logs/gzip_csv/G.1Xx10.zstd", "--baseline",
                                     "bench/accuracy/logs/gzip_csv/G.1Xx3.zstd", "--format", "json"});
  for (const std::string_view part :
       {R"("kind": "parallelism")", R"("evidence": "Stage 160)", R"("fix": ")", R"("saves_seconds": )",
        R"("saves_usd": 0.0)", R"("cause": "cluster")"}) {
    EXPECT_TRUE(contains(result.output, part)) << part << result.errors;
  }
}

TEST(HostileNames, StayTextInEveryFormat) {
  const TemporaryFolder folder;
  const std::string path = hostile_scenario(folder);
  const std::string text = run_gluesim({"explain", path}).output;
  EXPECT_TRUE(contains(text, "onerror") && !contains(text, "\x1b")) << text;
  const std::string markdown = run_gluesim({"explain", path, "--format", "markdown"}).output;
  EXPECT_TRUE(contains(markdown, "onerror") && !contains(markdown, "><img") && !contains(markdown, "\x1b"))
      << markdown;
  EXPECT_NO_THROW(JsonNode::parse(run_gluesim({"explain", path, "--format", "json"}).output, "explain"));
  EXPECT_NO_THROW(JsonNode::parse(run_gluesim({"export", path, "--to", "perfetto"}).output, "trace"));
  ASSERT_EQ(run_gluesim({"export", path, "--to", "event-log", "-o", folder / "log"}).status, 0);
  EXPECT_TRUE(contains(inputs::read_event_log(folder / "log").stages.at(0).name, markup));
  const std::string page = run_gluesim({"report", path, "-o", "-"}).output;
  EXPECT_TRUE(contains(page, "onerror") && !contains(page, "<img") && !contains(page, "\x1b"));
}

}  // namespace
}  // namespace gluesim::testing
