#include <fmt/core.h>
#include <gmock/gmock.h>

#include "models/base/error.h"
#include "models/inputs/aws/records_file.h"
#include "models/inputs/aws/saved_records.h"
#include "models/whatif/load.h"
#include "models/whatif/records/estimate.h"
#include "models/whatif/records/scaling_bounds.h"
#include "tests/support/aws_samples.h"
#include "tests/support/errors.h"
#include "tests/support/program.h"

namespace gluesim::whatif {
namespace {

using namespace fit;
using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::HasSubstr;
using testing::metric_json;
using ::testing::Optional;
using testing::replaced;
using testing::runs_json;
using testing::RunSample;

auto refusal(const std::string& cause) { return ::testing::ThrowsMessage<InputError>(HasSubstr(cause)); }

JobHistory history(const std::string& pages) {
  return history_of(inputs::parse_records(pages, "runs.json"), "nightly");
}

TEST(Records, JoinedPagesMayEachHaveAByteOrderMark) {
  const std::string page = R"({"JobRuns": [{"JobRunState": "FAILED"}]})";
  EXPECT_EQ(inputs::parse_records(page + "\r\n\xEF\xBB\xBF" + page, "r").runs.size(), 2);
}

TEST(Records, ArgumentsThatPowerShellCutShortAreRefused) {
  EXPECT_THAT([] { history(R"({"JobRuns": [{"JobRunState": "FAILED", "Arguments": "@{--conf=a}"}]})"); },
              refusal("-Depth"));
}

TEST(Records, EveryTimestampSpellingIsTheSameTime) {
  for (const char* time : {"1602873931.255", "1602873931255", R"("1602873931.255")",
                           R"("2020-10-16T18:45:31.255000+00:00")", R"("2020-10-16 11:45:31.255000-07:00")",
                           R"("2020-10-16T18:45:31.255999Z")", R"("2020-10-17T00:15:31.255+0530")"}) {
    const auto records = inputs::parse_records(
        fmt::format(R"({{"JobRun": {{"JobRunState": "FAILED", "StartedOn": {}}}}})", time), "r");
    EXPECT_EQ(records.runs.at(0).started_epoch_ms, 1602873931255) << time;
  }
  EXPECT_THAT(
      [] {
        inputs::parse_records(R"({"JobRuns": [{"JobRunState": "FAILED", "StartedOn": "01/02/2024"}]})", "r");
      },
      refusal(R"(r: JobRuns[0].StartedOn: "01/02/2024" is not a time)"));
}

TEST(Records, ANewStateIsReadAndAMangledOneIsNot) {
  EXPECT_EQ(history(RunSample{.state = "TAKEN_BACK"}.json()).runs.size(), 1);
  EXPECT_THAT([] { history(RunSample{.state = "SUCCEEDED."}.json()); }, refusal("is no JobRunState"));
}

TEST(Records, PagesMayOverlapAndErrorsMayHoldLineBreaks) {
  const RunSample failed{.number = 2, .state = "FAILED", .more = ", \"ErrorMessage\": \"Access\n Denied\""};
  const JobHistory job =
      history(runs_json({{.number = 3, .state = "RUNNING"}, failed}) + runs_json({failed, {}}));
  ASSERT_EQ(job.runs.size(), 2);
  EXPECT_EQ(job.runs[0].error, "Access  Denied");
}

TEST(Records, CostsMatchACalculationByHand) {
  const auto cost = [](const std::string& run) { return history(run).runs.at(0).cost.dollars; };
  EXPECT_NEAR(cost(RunSample{.seconds = 117}.json()), 10 * 117 / 3600.0 * 0.44, 1e-9);
  EXPECT_NEAR(cost(RunSample{.seconds = 20, .more = R"(, "DPUSeconds": 200)"}.json()),
              10 * 60 / 3600.0 * 0.44, 1e-9);
  EXPECT_NEAR(cost(RunSample{.more = R"(, "DPUSeconds": 2400, "ExecutionClass": "FLEX")"}.json()),
              2400 / 3600.0 * 0.29, 1e-9);
  EXPECT_NEAR(cost(replaced(RunSample{.more = R"(, "DPUSeconds": 2400)"}.json(), "5.0", "6.0")),
              2400 / 3600.0 * 0.308, 1e-9);
  EXPECT_NEAR(
      cost(R"({"JobRunState": "SUCCEEDED", "ExecutionTime": 90, "MaxCapacity": 10, "GlueVersion": "1.0"})"),
      10 * 600 / 3600.0 * 0.44, 1e-9);
  EXPECT_NEAR(cost(R"({"JobRunState": "SUCCEEDED", "ExecutionTime": 90, "MaxCapacity": 0.0625})"),
              0.0625 * 90 / 3600.0 * 0.44, 1e-9);
  EXPECT_EQ(cost(RunSample{.seconds = 0, .state = "FAILED"}.json()), 0);
}

TEST(Records, TodaysDefinitionDoesNotRaiseTheBillOfARunThatScaled) {
  const std::string run = RunSample{.more = R"(, "DPUSeconds": 1500)"}.json();
  EXPECT_NEAR(
      history(run + R"({"Job": {"Name": "nightly", "DefaultArguments": {}}})").runs.at(0).cost.dollars,
      1500 / 3600.0 * 0.44, 1e-9);
}

TEST(RecordsAlone, OneSizeGivesItsCostAndATrialButNoOtherFigure) {
  const JobHistory job = history(runs_json({{.seconds = 500}, {.number = 2}, {.number = 3, .seconds = 900}}));
  const Advice advice = advise(job);
  EXPECT_EQ(advice.today.bill.execution_time, 600s);
  EXPECT_NEAR(advice.today.bill.cost.dollars, 10 * 600 / 3600.0 * 0.44, 1e-9);
  EXPECT_EQ(advice.candidates.size(), 1);
  EXPECT_FALSE(advice.recommended);
  EXPECT_THAT(advice.trial, Optional(HasSubstr("6 x G.1X")));
  EXPECT_THAT([&] { estimate(job, {.workers = 5}); }, refusal("one size"));
  EXPECT_THAT([&] { estimate(job, {.data_scale = 2}); }, refusal("event log"));
}

// 200 s, and 3600 executor-seconds.
const RunSample on_five{.number = 1, .workers = 5, .seconds = 1100},
    on_ten{.number = 2, .workers = 10, .seconds = 600};

TEST(RecordsAlone, TwoSizesOnOneInputGiveACurve) {
  const JobHistory job =
      history(runs_json({on_five, on_ten}) + metric_json(on_five, testing::bytes_read, {5e9, 5e9}) +
              metric_json(on_ten, testing::bytes_read, {1.02e10}));
  const Estimate between = estimate(job, {.workers = 7}).candidates.at(0);
  EXPECT_EQ(between.basis, Basis::curve);
  EXPECT_NEAR(to_seconds(between.bill.execution_time), 800, 1);
  EXPECT_GT(between.execution_time.high, 900s);
  EXPECT_TRUE(estimate(job, {.workers = 3}).candidates.at(0).ruled_out);
  EXPECT_THAT([&] { estimate(job, {.workers = 40}); }, refusal("twice the largest"));
  const Advice advice = advise(job, {}, {.deadline = 18min});
  EXPECT_EQ(advice.candidates.at(advice.recommended.value()).cluster.workers, 7);
}

TEST(RecordsAlone, NoCurveCrossesInputsThatAreUnknownOrDiffer) {
  const std::string runs = runs_json({on_five, on_ten});
  const workload::Config vouched{.workers = 7, .assume = {{"same_input", 1}}};
  EXPECT_THAT([&] { estimate(history(runs), {.workers = 7}); }, refusal("same_input=1"));
  EXPECT_EQ(estimate(history(runs), vouched).candidates.at(0).basis, Basis::curve);
  const JobHistory differing = history(runs + metric_json(on_five, testing::bytes_read, {2e10}) +
                                       metric_json(on_ten, testing::bytes_read, {1e10}));
  EXPECT_THAT([&] { estimate(differing, vouched); }, refusal("another amount of data"));
}

TEST(RecordsAlone, ASizeThatRanShortOfMemoryBendsNoOtherPartOfTheCurve) {
  // 100 s and 1200 executor-seconds, but for the cliff at two executors.
  const std::vector<SizedTime> sizes{{2, 4000}, {6, 300}, {12, 200}};
  for (const SizedTime& size : sizes)
    EXPECT_EQ(curve_bounds(sizes, size.executors).value().likely, size.seconds);
  EXPECT_NEAR(curve_bounds(sizes, 8).value().likely, 250, 1);
  const Bounds near_the_cliff = curve_bounds(sizes, 4).value();
  EXPECT_LT(near_the_cliff.likely, 550);
  EXPECT_GT(near_the_cliff.high, 2000);
}

TEST(RecordsAlone, RunsOnSeveralInputsTellOfAnotherInputAndMakeSizesComparable) {
  // Time goes with the root of the input. On today's 4 GB, five workers would take 1100 s.
  const RunSample small{.number = 3, .seconds = 300}, large{.number = 4, .seconds = 1200},
      few{.workers = 5, .seconds = 1650};
  std::string records = runs_json({few, on_ten, small, large});
  for (const auto& [run, bytes] : {std::pair(few, 9e9), {on_ten, 4e9}, {small, 1e9}, {large, 16e9}})
    records += metric_json(run, testing::bytes_read, {bytes});
  const JobHistory job = history(records);
  const auto seconds = [&](const workload::Config& config) {
    return to_seconds(estimate(job, config).candidates.at(0).bill.execution_time);
  };
  EXPECT_NEAR(seconds({.workers = 5}), 1100, 2);
  EXPECT_NEAR(seconds({.data_scale = 2.25}), 900, 2);
  EXPECT_TRUE(estimate(job, {.data_scale = 6}).candidates.at(0).ruled_out);
  EXPECT_THAT([&] { seconds({.data_scale = 9}); }, refusal("twice the largest"));
}

TEST(Records, TheQuickReaderGivesWhatTheCarefulOneDoesOrLeavesTheFileToIt) {
  const auto read = [](const std::string& text) {
    std::string saved;
    const std::string error =
        testing::refusal([&] { saved = inputs::to_saved_json(inputs::parse_records(text, "r").runs); });
    return error.empty() ? saved : "refused";
  };
  EXPECT_TRUE(inputs::read_plain_runs(runs_json({on_five, on_ten}), inputs::RunDetail::all));
  for (const char* key : {"Attempt", "Timeout", "MaxCapacity", "AllocatedCapacity", "DPUSeconds",
                          "ExecutionClass", "ErrorMessage", "Arguments", "ExecutionTime"}) {
    for (const char* value : {"0", "3", "2.5", "-1", "1e30", "null", R"("7")", R"(" token=abc ")",
                              R"({"--a": "b"})", R"({"--a": 1})"}) {
      const std::string text = runs_json({{.more = fmt::format(R"(, "{}": {})", key, value)}});
      // Only the careful reader takes comments.
      EXPECT_EQ(read(text), read("/**/" + text)) << key << ' ' << value;
    }
  }
}

TEST(Records, SavedRunsKeepTheirKindsAndNoValues) {
  std::vector<RunSample> runs(9);
  for (int i = 0; i < 9; ++i)
    runs[i] = {.number = i, .more = fmt::format(R"(, "Arguments": {{"--table": "hunter{}"}})", i % 3)};
  const std::string saved = inputs::to_saved_json(inputs::parse_records(runs_json(runs), "r").runs);
  EXPECT_EQ(history(saved).kinds.size(), 3);
  EXPECT_THAT(saved, ::testing::Not(HasSubstr("hunter")));
}

TEST(Metrics, IdleExecutorsCanGoAndBusyOnesCostTime) {
  const JobHistory job =
      history(on_ten.json() + metric_json(on_ten, testing::needed_executors, {1, 1, 4, 4, 4, 4, 4, 1, 1, 1}));
  const Advice advice = advise(job);
  const Estimate& pick = advice.candidates.at(advice.recommended.value());
  EXPECT_EQ(pick.cluster.workers, 5);
  EXPECT_EQ(pick.bill.execution_time, 600s);
  const Estimate tight = estimate(job, {.workers = 4}).candidates.at(0);
  EXPECT_EQ(tight.bill.execution_time, 700s);  // Five minutes take 4/3 as long,
  EXPECT_EQ(tight.judged_time, 900s);          // or at worst two waves.
  EXPECT_THAT([&] { estimate(job, {.workers = 12}); }, refusal("not a larger one"));
}

TEST(Metrics, AFullHeapRulesOutPuttingMoreOnEachExecutor) {
  const JobHistory job =
      history(on_ten.json() + metric_json(on_ten, testing::needed_executors, std::vector(10, 30.0)) +
              metric_json(on_ten, "glue.ALL.memory.heap.used.percentage", {20, 55}));
  const Advice advice = advise(job, {}, {.deadline = 10h});
  EXPECT_GE(advice.candidates.at(advice.recommended.value()).cluster.workers, 7);
  EXPECT_THAT(advice.candidates.at(1).ruled_out, Optional(HasSubstr("memory")));
}

TEST(Metrics, ThoseOfAnotherRunOrOfAFewMinutesBoundNothing) {
  EXPECT_THAT(history(on_ten.json() + metric_json(on_five, testing::needed_executors, {1})).notes.warnings(),
              Contains(HasSubstr("none of these runs")));
  EXPECT_FALSE(
      advise(history(on_five.json() + metric_json(on_five, testing::needed_executors, {1, 1}))).recommended);
}

/// The gauge that Glue would have reported, sampled as often in this short run as in one of half an hour.
PastRun with_needed_executors(const recording::Recording& log) {
  PastRun run{.execution_time = log.end};
  run.usage.needed_executors.period = log.end / 60;
  for (Time now = log.end / 120; now < log.end; now += log.end / 60) {
    double unfinished = 0;
    for (const recording::Stage& stage : log.stages) {
      for (const recording::Task& task : stage.tasks)
        unfinished += stage.submitted <= now && now < task.finish ? 1 : 0;
    }
    run.usage.needed_executors.values.push_back(std::ceil(unfinished / 4));
  }
  return run;
}

TEST(Metrics, TheUpperBoundHoldsOnRealSpark) {
  for (const char* job :
       {"cached_loop", "dynamic_frame", "fixed_partitions", "gzip_csv", "json_to_parquet", "python_udf",
        "rdd_wordcount", "skew_join", "small_files", "star_join", "threaded_tables", "window_dedup"}) {
    const auto log = [&](int workers) {
      return inputs::read_event_log(fmt::format("bench/accuracy/logs/{}/G.1Xx{}.zstd", job, workers));
    };
    const PastRun run = with_needed_executors(log(10));
    const Bounds bounds = shrink_bounds(run, 9, 4).value();
    const double truth = to_seconds(log(5).end);
    EXPECT_LT(truth, bounds.high) << job;
    EXPECT_NEAR(bounds.likely, truth, 0.25 * truth) << job;
  }
}

class BesideALog : public ::testing::Test {
 protected:
  LoadedJob load(const std::string& log, const std::string& records) {
    return load_job(std::vector{folder.write("log", log), folder.write("records.json", records)});
  }

  testing::TemporaryFolder folder;
  const RunSample run{.workers = 7, .seconds = 150};
  const std::string log = testing::glue_log("window_dedup/G.1Xx7-cold", run);
  const std::string log_without_end = log.substr(0, log.find(R"({"Event":"SparkListenerApplicationEnd")"));
};

TEST_F(BesideALog, ARecordGivesTheTypeTheClassAndTheBilledTime) {
  RunSample flex = run;
  flex.more = R"(, "ExecutionClass": "FLEX")";
  const Prediction prediction = predict(load(log, runs_json({{.number = 2}, flex})).workload);
  EXPECT_EQ(glue::describe(prediction.cluster), "7 x G.1X (Flex)");
  EXPECT_NEAR(to_seconds(prediction.bill.execution_time), 150, 2);
  EXPECT_EQ(predict(load(log, replaced(run.json(), "G.1X", "R.1X")).workload).cluster.worker_type, "R.1X");
}

TEST_F(BesideALog, SuccessCompletesALogThatLacksOnlyItsEnd) {
  const LoadedJob job = load(log_without_end, run.json());
  EXPECT_TRUE(job.recordings.at(0).complete());
  EXPECT_FALSE(job.workload.partial);
  EXPECT_TRUE(load(log.substr(0, log.size() / 2), run.json()).workload.partial);
}

TEST_F(BesideALog, FailureMarksALogThatLooksWhole) {
  EXPECT_TRUE(load(log_without_end, replaced(run.json(), "SUCCEEDED", "TIMEOUT")).workload.partial);
}

TEST_F(BesideALog, RecordsOfOtherRunsAreNotUsedAndThoseOfOtherJobsAreRefused) {
  const LoadedJob job = load(log, RunSample{.number = 2}.json());
  EXPECT_FALSE(job.workload.baseline.unlogged_start);
  EXPECT_EQ(job.workload.baseline.config.workers, 7);
  EXPECT_THAT([&] { load(log, RunSample{.job = "hourly"}.json()); }, refusal("its own job"));
}

TEST_F(BesideALog, ARunThatWasLoggedTwiceCountsOnce) {
  const LoadedJob job = load(log_without_end, log);
  ASSERT_EQ(job.recordings.size(), 1);
  EXPECT_TRUE(job.recordings[0].complete());
}

}  // namespace
}  // namespace gluesim::whatif
