#include <gmock/gmock.h>

#include "models/base/text.h"
#include "models/platform/files.h"
#include "models/whatif/load.h"
#include "models/whatif/pipeline/slack.h"
#include "models/whatif/pipeline/sweep.h"
#include "tests/support/program.h"

namespace gluesim::whatif {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// One-minute tasks on 5 x G.1X, which has 16 slots.
std::string job(const std::string& name, int tasks, const std::string& keys = "") {
  return R"({"name": ")" + name + R"(", "scenario": {"cluster": {"worker_type": "G.1X", "workers": 5},
    "stages": [{"name": "work", "time": "1m", "tasks": )" +
         std::to_string(tasks) + "}]}" + keys + "}";
}

/// "long" and "short" side by side, and then "last".
std::string three_jobs(const std::string& keys = "") {
  return "{" + keys + R"("jobs": [)" + job("long", 160) + "," + job("short", 48) + "," +
         job("last", 32, R"(, "after": ["long", "short"])") + "]}";
}

Pipeline parse(const std::string& text) { return load_pipeline(JsonNode::parse(text, "nightly.json")); }

std::string error_of(const std::string& text) {
  try {
    parse(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

Duration wall(const PipelineRun& run, std::size_t job) { return run.jobs[job].prediction.bill.wall_time; }
Duration p90(const PipelineRun& run) { return run.wall_range ? run.wall_range->high : Duration::max(); }

TEST(Pipeline, TakesAsLongAsItsCriticalPathAndCostsAsMuchAsAllItsJobs) {
  const PipelineRun run = predict_pipeline(parse(three_jobs()));
  EXPECT_THAT(run.critical_path, ElementsAre(0, 2));
  EXPECT_EQ(run.wall_time, wall(run, 0) + wall(run, 2));
  EXPECT_EQ(run.peak_dpu, 10);
  Usd sum;
  for (const JobRun& each : run.jobs) sum = sum + each.prediction.bill.cost;
  EXPECT_EQ(run.cost, sum);
  EXPECT_GT(p90(run), run.wall_time);
}

TEST(Pipeline, AQuotaPutsAJobThatWaitsOnTheCriticalPath) {
  const PipelineRun run = predict_pipeline(parse(three_jobs(R"("dpu_quota": 9,)")));
  EXPECT_THAT(run.critical_path, ElementsAre(0, 1, 2));
  EXPECT_EQ(run.jobs[1].queued, wall(run, 0));
  EXPECT_THAT(run.notes.warnings(), ElementsAre(HasSubstr("holds back short")));
}

TEST(Pipeline, FlexRunsAreOutsideTheQuota) {
  const PipelineRun run = predict_pipeline(parse(three_jobs(R"("dpu_quota": 4,)")),
                                           {.execution_class = workload::ExecutionClass::flex});
  EXPECT_EQ(run.failure, std::nullopt);
  EXPECT_EQ(run.jobs[1].start, 0s);
}

TEST(Pipeline, AJobThatFailsOrCannotStartFailsIt) {
  EXPECT_THAT(predict_pipeline(parse(three_jobs(R"("dpu_quota": 4,)"))).failure.value_or(""),
              HasSubstr("long cannot start"));
  EXPECT_THAT(predict_pipeline(parse(three_jobs()), {.timeout = 8min}).failure.value_or(""),
              HasSubstr("long fails"));
}

TEST(Pipeline, AJobMayBeListedBeforeThoseThatItWaitsFor) {
  const Pipeline pipeline =
      parse(R"({"jobs": [)" + job("b", 1, R"(, "after": "a")") + "," + job("a", 1) + "]}");
  EXPECT_EQ(pipeline.jobs[0].name, "a");
  EXPECT_THAT(pipeline.jobs[1].after, ElementsAre(0));
}

TEST(Pipeline, FaultsAreNamedWithTheirPlace) {
  const auto of_jobs = [](const std::string& jobs) { return error_of(R"({"jobs": [)" + jobs + "]}"); };
  EXPECT_THAT(of_jobs(job("join", 1) + "," + job("b", 1, R"(, "after": "jion")")),
              HasSubstr(R"(nightly.json: jobs[1].after: no job is named "jion"; did you mean "join"?)"));
  EXPECT_THAT(of_jobs(job("a", 1, R"(, "after": "b")") + "," + job("b", 1, R"(, "after": "a")")),
              HasSubstr(R"("a" after "b" after "a")"));
  EXPECT_THAT(of_jobs(job("a", 1) + "," + job("a", 1)), HasSubstr("a name of its own"));
  EXPECT_THAT(of_jobs(R"({"name": "a", "input": "gone.json"})"),
              AllOf(HasSubstr("jobs[0].input"), HasSubstr("gone.json")));
  EXPECT_THAT(error_of(three_jobs(R"("dedline": "1h",)")), HasSubstr("did you mean \"deadline\""));
}

TEST(Pipeline, TheSchemaHasTheKeysThatTheReaderTakes) {
  const JsonNode schema = JsonNode::parse(read_text_file("scenarios/pipeline.schema.json"), "schema");
  const auto expect_same_keys = [](const JsonNode& definition, const std::string& error) {
    const std::string_view lead = "the keys here are ";
    std::vector<std::string> described;
    for (const auto& member : JsonObject(definition).require("properties").members())
      described.push_back(member.first);
    EXPECT_THAT(split(std::string_view(error).substr(error.find(lead) + lead.size()), ','),
                ::testing::UnorderedElementsAreArray(described));
  };
  expect_same_keys(schema, error_of(three_jobs(R"("zzzzzz": 1,)")));
  expect_same_keys(JsonObject(JsonObject(schema).require("definitions")).require("job"),
                   error_of(R"({"jobs": [{"name": "a", "zzzzzz": 1}]})"));
}

/// The least cost within the deadline, over every choice of 2, 4 and 9 workers.
Usd cheapest_by_brute_force(Pipeline pipeline, Duration deadline) {
  constexpr int counts[] = {2, 4, 9};
  Usd cheapest{1e9};
  for (int choice = 0; choice < 27; ++choice) {
    for (int index = 0, rest = choice; index < 3; ++index, rest /= 3)
      pipeline.jobs[index].config.workers = counts[rest % 3];
    const PipelineRun run = predict_pipeline(pipeline);
    if (p90(run) <= deadline) cheapest = std::min(cheapest, run.cost);
  }
  return cheapest;
}

TEST(PipelineSweep, EqualsPredictingEveryChoice) {
  for (const char* quota : {"", R"("dpu_quota": 11,)"}) {
    Pipeline pipeline = parse(three_jobs(quota));
    for (PipelineJob& each : pipeline.jobs) each.config.workers = 2;  // Too slow to be kept.
    for (const Duration deadline : {Duration(16min), Duration(30min)}) {
      const PipelineSweep swept =
          sweep_pipeline(pipeline, {.worker_types = {"G.1X"}, .workers = {2, 4, 9}}, {deadline});
      const double cheapest = cheapest_by_brute_force(pipeline, deadline).dollars;
      EXPECT_NEAR(swept.recommended.value_or(PipelineRun{}).cost.dollars, cheapest, 1e-9);
    }
  }
}

TEST(PipelineSweep, WithNoGoalItIsWithinTheSlowdownAndThenStays) {
  const std::string idle = job("idle", 2, R"(, "cluster": {"workers": 30})");
  Pipeline pipeline = parse(R"({"jobs": [)" + job("long", 160) + "," + idle + "]}");
  const PipelineSweep swept = sweep_pipeline(pipeline);
  const PipelineRun best = swept.recommended.value_or(PipelineRun{});
  ASSERT_EQ(best.jobs.size(), 2);
  EXPECT_LE(best.wall_time, swept.today.wall_time * 1.1);
  EXPECT_EQ(glue::describe(best.jobs[1].prediction.cluster), "2 x G.1X");
  EXPECT_NEAR(swept.saving.value_or(Savings()).per_run.dollars, (swept.today.cost - best.cost).dollars, 1e-9);
  for (std::size_t i = 0; i < 2; ++i) pipeline.jobs[i].config = best.jobs[i].prediction.config;
  EXPECT_TRUE(sweep_pipeline(pipeline).keeps_today);
}

TEST(PipelineSweep, NoJobGetsMoreConnectionsOrLessMemoryForItsDriver) {
  const Pipeline pipeline = parse(R"({"jobs": [
    {"name": "load", "scenario": {"cluster": {"worker_type": "G.1X", "workers": 5},
      "sources": {"o": {"format": "parquet", "size": "8 GB"}}, "steps": [{"write": "pg", "format": "jdbc"}]}},
    {"name": "one", "scenario": {"cluster": {"worker_type": "G.4X", "workers": 9},
      "stages": [{"name": "all", "time": "5m"}]}}]})");
  const PipelineRun best =
      sweep_pipeline(pipeline, {}, {.budget = Usd{50}}).recommended.value_or(PipelineRun{});
  EXPECT_LE(best.jobs.at(0).prediction.slots, 16);
  EXPECT_GE(best.jobs.at(1).prediction.cluster.hardware.ram, gib(64));
}

TEST(PipelineSweep, ADeadlineAllowsForAJobsHeavyRuns) {
  Pipeline pipeline = parse(three_jobs());
  EXPECT_TRUE(sweep_pipeline(pipeline, {.workers = {2, 5}}, {.deadline = 1h}).recommended);
  workload::Workload heavy = *pipeline.jobs[0].workload;
  heavy.history = {{.worker_type = "G.1X", .workers = 5, .runs = 3, .typical = 2h, .longest = 2h}};
  pipeline.jobs[0].workload = std::make_shared<workload::Workload>(heavy);
  EXPECT_FALSE(sweep_pipeline(pipeline, {.workers = {2, 5}}, {.deadline = 1h}).recommended);
  const PipelineSweep roomy = sweep_pipeline(pipeline, {.workers = {2, 5}}, {.deadline = 9h});
  EXPECT_EQ(roomy.recommended.value_or(PipelineRun{}).jobs.at(0).prediction.cluster.workers, 5);
  EXPECT_TRUE(roomy.notes.has(Code::heavy_runs_not_covered));
}

TEST(PipelineSweep, AWaitHoldsUpOnlyWhatFollowsItAndHoldsNoQuota) {
  const auto with_wait = [](const std::string& time) {
    return parse(R"({"dpu_quota": 60, "jobs": [{"name": "pause", "wait": ")" + time + R"("},)" +
                 job("long", 160) + "," + job("last", 32, R"(, "after": ["long", "pause"])") + "]}");
  };
  const PipelineRun brief = predict_pipeline(with_wait("1m")), slow = predict_pipeline(with_wait("1h"));
  EXPECT_EQ(brief.wall_time, wall(brief, 0) + wall(brief, 1));
  EXPECT_EQ(slow.wall_time, 1h + wall(slow, 1));
  EXPECT_EQ(slow.cost, brief.cost);
  EXPECT_THAT(slow.critical_path, ElementsAre(1));
  EXPECT_THAT(slack_of(with_wait("1h"), slow), ElementsAre(1h - wall(slow, 0), 0s));

  const SweepSpace space{.workers = {2, 5, 9}};
  const PipelineRun best =
      sweep_pipeline(with_wait("1h"), space, {.deadline = 62min + 30s}).recommended.value_or(PipelineRun{});
  EXPECT_EQ(best.jobs.at(1).prediction.cluster.workers, 9);
  EXPECT_FALSE(sweep_pipeline(with_wait("1h"), space, {.deadline = 1h}).recommended);
  EXPECT_THAT(error_of(R"({"jobs": [{"name": "pause", "wait": "1m"}]})"), HasSubstr("add a job"));
}

TEST(PipelineSweep, ADataScaleMultipliesEachJobsOwn) {
  Pipeline pipeline = parse(three_jobs());
  pipeline.jobs[0].config.data_scale = 0.25;
  const workload::Config twice{.data_scale = 2};
  EXPECT_EQ(predict_pipeline(pipeline, twice).jobs[0].prediction.config.data_scale, 0.5);
  const PipelineSweep swept =
      sweep_pipeline(pipeline, {.workers = {2, 5}, .variants = {twice}}, {.deadline = 9h});
  EXPECT_EQ(swept.today.jobs[0].prediction.config.data_scale, 0.5);
  EXPECT_EQ(swept.recommended.value_or(PipelineRun{}).jobs.at(0).prediction.config.data_scale, 0.5);
}

TEST(PipelineSweep, ABudgetAloneBuysSpeed) {
  const Pipeline pipeline = parse(three_jobs());
  const PipelineRun today = predict_pipeline(pipeline);
  const PipelineRun best =
      sweep_pipeline(pipeline, {}, {.budget = today.cost * 1.3}).recommended.value_or(PipelineRun{});
  ASSERT_EQ(best.jobs.size(), 3);
  EXPECT_LT(best.wall_time, today.wall_time);
  EXPECT_LE(best.cost, today.cost * 1.3);
  EXPECT_THAT(sweep_pipeline(pipeline, {}, {.budget = Usd{0.01}}).reason, HasSubstr("Nothing is within"));
}

TEST(PipelineSweep, AJobCanKeepItsCluster) {
  const Pipeline pipeline = parse(R"({"deadline": "5h", "jobs": [)" + job("a", 1, R"(, "resize": false)") +
                                  "," + job("b", 1) + "]}");
  const PipelineRun best = sweep_pipeline(pipeline, {.worker_types = {"G.1X"}, .workers = {2, 5}})
                               .recommended.value_or(PipelineRun{});
  EXPECT_EQ(best.jobs.at(0).prediction.cluster.workers, 5);
  EXPECT_EQ(best.jobs.at(1).prediction.cluster.workers, 2);
}

TEST(PipelineCommands, PredictAndSweepTellAPipelineByItsContent) {
  const testing::TemporaryFolder folder;
  const std::string path = folder.write("nightly", three_jobs(R"("schedule": "hourly", "deadline": "1m",)"));
  const JsonNode run =
      JsonNode::parse(testing::run_gluesim({"predict", path, "--format", "json"}).output, "output");
  JsonObject figures(run);
  EXPECT_NEAR(figures.require("cost_usd_per_month").number(0, 1e9),
              730.5 * figures.require("cost_usd").number(0, 1e9), 0.01);
  EXPECT_EQ(figures.require("critical_path").dump(), R"(["long","last"])");
  EXPECT_FALSE(figures.require("meets_deadline").boolean());

  const testing::Result late = testing::run_gluesim({"sweep", path});
  EXPECT_EQ(late.status, 1);
  EXPECT_THAT(late.output, HasSubstr("Nothing ends within 1m"));
  EXPECT_EQ(testing::run_gluesim({"sweep", path, "--deadline", "1h"}).status, 0);
  EXPECT_EQ(testing::run_gluesim({"predict", path, path}).status, 2);
}

}  // namespace
}  // namespace gluesim::whatif
