// How worker types differ, on jobs that are written to press on one limit each.
#include <gmock/gmock.h>

#include "models/whatif/sweep.h"
#include "tests/support/scenarios.h"

namespace gluesim::whatif {
namespace {

using namespace std::chrono_literals;
using namespace scenario_test;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;

/// A job on 5 x G.1X.
Workload job(const std::string& sources, const std::string& steps) {
  return from_text(
      R"({"cluster": {"worker_type": "G.1X", "workers": 5, "glue_version": "5.0"}, "sources": {)" + sources +
      R"(}, "steps": [)" + steps + "]}");
}

std::string table(const std::string& name, const std::string& size) {
  return '"' + name + R"(": {"format": "parquet", "size": ")" + size + "\"}";
}

Workload stages(const std::string& list) {
  return from_text(
      R"({"cluster": {"worker_type": "G.1X", "workers": 5, "glue_version": "5.0"}, "stages": [)" + list +
      "]}");
}

Outcome outcome(const Workload& workload, const Config& config = {}) {
  return run(workload, config).verdict.outcome;
}

Bytes spilled(const Workload& workload, const Config& config = {}) {
  Bytes total;
  for (const StagePrediction& stage : run(workload, config).stages) total += stage.spilled;
  return total;
}

workload::Step& first_step(Workload& workload) {
  return std::find_if(workload.actions.begin(), workload.actions.end(),
                      [](const auto& action) { return !action.steps.empty(); })
      ->steps.front();
}

TEST(Memory, MoreOfItForEachSlotMeansLessSpill) {
  const Workload sorting = job(table("t", "16 GB"), R"({"window": true}, {"write": "out"})");
  const Bytes usual = spilled(sorting);
  EXPECT_GT(usual, Bytes(0));
  EXPECT_LT(spilled(sorting, {.worker_type = "R.1X"}), usual);
  EXPECT_LT(spilled(sorting, {.conf = {{"spark.task.cpus", "2"}}}), usual);
  EXPECT_LT(spilled(sorting, {.conf = {{"spark.executor.memory", "14g"}}}), usual);
  EXPECT_GT(spilled(sorting, {.conf = {{"spark.memory.fraction", "0.3"}}}), usual);
  EXPECT_EQ(spilled(sorting, {.conf = {{"spark.sql.shuffle.partitions", "1000"}}}), Bytes(0));
  EXPECT_LT(seconds(sorting, {.worker_type = "R.1X"}), seconds(sorting));
}

TEST(Memory, OneLargeTaskGetsALargeWorkersWholePoolAndManyMustShareIt) {
  const Workload alone = stages(R"({"name": "build", "time": "1m", "memory": "8 GB"})");
  EXPECT_THAT(run(alone).verdict.cause, AllOf(HasSubstr("build"), HasSubstr("execution memory")));
  EXPECT_EQ(outcome(alone, {.workers = 200}), Outcome::out_of_memory);
  EXPECT_EQ(outcome(alone, {.worker_type = "G.2X"}), Outcome::succeeds);
  const Workload crowd = stages(R"({"name": "build", "tasks": 500, "time": "1m", "memory": "2 GB"})");
  EXPECT_EQ(outcome(crowd, {.worker_type = "G.8X"}), Outcome::out_of_memory);
  EXPECT_EQ(outcome(crowd, {.worker_type = "R.1X"}), Outcome::succeeds);
}

TEST(Memory, NearTheLimitTheAnswerSaysSoAndSweepLooksElsewhere) {
  const Workload close = stages(R"({"name": "build", "time": "1m", "memory": "6 GB"})");
  EXPECT_EQ(outcome(close), Outcome::succeeds);
  EXPECT_TRUE(run(close).verdict.near_limit);
  const Sweep result = sweep(close, {.worker_types = {"G.1X", "G.2X"}, .workers = {2}}, {.deadline = 1h});
  ASSERT_TRUE(result.recommended);
  EXPECT_EQ(result.candidates[*result.recommended].prediction.cluster.worker_type, "G.2X");
}

TEST(Memory, TheDriverMustHoldWhatIsCollectedAndListed) {
  const Workload collecting = job(table("t", "3 GB"), R"({"collect": true})");
  EXPECT_THAT(run(collecting, {.worker_type = "G.8X"}).verdict.cause, HasSubstr("maxResultSize"));
  const workload::Properties unlimited{{"spark.driver.maxResultSize", "0"}};
  EXPECT_THAT(run(collecting, {.conf = unlimited}).verdict.cause, HasSubstr("driver heap"));
  EXPECT_EQ(outcome(collecting, {.worker_type = "G.8X", .conf = unlimited}), Outcome::succeeds);
  const Workload listing =
      job(R"("t": {"format": "json", "size": "3 GB", "files": "2.5M"})", R"({"count": true})");
  EXPECT_THAT(run(listing).verdict.cause, HasSubstr("list of input files"));
  EXPECT_EQ(outcome(listing, {.worker_type = "G.2X"}), Outcome::succeeds);
}

TEST(Memory, NoWorkerTypeBroadcastsPastSparksLimit) {
  const Workload joining = job(table("a", "50 GB") + "," + table("b", "5 GB"),
                               R"({"read": "a"}, {"join": "b", "strategy": "broadcast"}, {"count": true})");
  const Verdict verdict =
      run(joining, {.worker_type = "R.8X", .conf = {{"spark.driver.maxResultSize", "0"}}}).verdict;
  EXPECT_EQ(verdict.outcome, Outcome::out_of_memory);
  EXPECT_THAT(verdict.cause, HasSubstr("broadcast limit"));
}

TEST(Memory, APandasGroupGainsFromASmallerHeap) {
  const Workload grouping =
      job(table("t", "10 GB"),
          R"({"aggregate": true, "groups": "1M", "gather": "pandas", "hot_keys": "8 GB"}, {"count": true})");
  EXPECT_THAT(run(grouping).verdict.cause, HasSubstr("outside the heap"));
  EXPECT_EQ(outcome(grouping, {.conf = {{"spark.executor.memory", "4g"}}}), Outcome::succeeds);
}

TEST(Memory, ACacheThatDoesNotFitCostsTime) {
  for (const std::string level : {"true", "false"}) {
    const Workload caching =
        job(table("t", "20 GB"), R"({"udf": "python"}, {"cache": true, "memory_only": )" + level +
                                     R"(}, {"count": true}, {"count": true})");
    EXPECT_THAT(run(caching).notes.warnings(), Contains(HasSubstr("cache does not fit")));
    EXPECT_GT(seconds(caching), 1.02 * seconds(caching, {.worker_type = "R.1X"}));
  }
}

TEST(Memory, HeavyGarbageCollectionFollowsTheHeapOfEachSlot) {
  Workload workload = stages(R"({"name": "churn", "time": "1000s"})");
  const double usual = seconds(workload);
  first_step(workload).cost.gc_share = 0.5;
  workload.capacity.heap_per_slot = gib(10) / 4;
  EXPECT_EQ(seconds(workload, {.worker_type = "G.2X"}), usual);
  EXPECT_EQ(seconds(workload, {.worker_type = "R.1X"}), usual - 200);
}

TEST(Memory, AHeapThatSparkCouldNotStartWithIsRefused) {
  const Workload workload = stages(R"({"name": "a", "time": "1s"})");
  EXPECT_THROW(run(workload, {.conf = {{"spark.executor.memory", "20g"}}}), InputError);
  EXPECT_THROW(run(workload, {.conf = {{"spark.driver.memory", "100m"}}}), InputError);
}

TEST(Disk, AShuffleTooLargeForTheWorkersNeedsMoreOfThemOrS3) {
  const Workload shuffling = job(table("t", "200 GB"), R"({"repartition": 2000}, {"write": "out"})");
  EXPECT_EQ(outcome(shuffling), Outcome::out_of_disk);
  EXPECT_THAT(run(shuffling).verdict.cause, HasSubstr("shuffle files"));
  EXPECT_EQ(outcome(shuffling, {.workers = 30}), Outcome::succeeds);
  EXPECT_EQ(outcome(shuffling, {.s3_shuffle = true}), Outcome::succeeds);
  EXPECT_GT(seconds(shuffling, {.workers = 30, .s3_shuffle = true}), seconds(shuffling, {.workers = 30}));
}

TEST(SharedLimits, StagesSideBySideDivideADatabasesConnections) {
  const std::string stage = R"("tasks": 8, "time": "100s", "limit": "db"})";
  const std::string start = R"({"limits": {"db": {"connections": 2}}, "stages": [{"name": "a", )" + stage;
  const double one = seconds(from_text(start + "]}"));
  EXPECT_NEAR(seconds(from_text(start + R"(, {"name": "b", )" + stage + "]}")) - one, 400, 3);
}

TEST(SharedLimits, S3AndTheNetworkHoldBackOnlyWhatReachesThem) {
  const Workload scan =
      job(R"("t": {"format": "json", "size": "20 GB", "files": 20000})", R"({"count": true})");
  EXPECT_TRUE(predict(scan, {}, {.range = false, .detail = true}).detail->plan.graph.resources.empty());
  const auto scan_seconds = [&](const std::string& assumption, double value) {
    const Prediction prediction = run(scan, {.assume = {{assumption, value}}});
    const auto longest =
        std::max_element(prediction.stages.begin(), prediction.stages.end(),
                         [](const auto& a, const auto& b) { return a.task_time < b.task_time; });
    return to_seconds(longest->end - longest->start);
  };
  EXPECT_NEAR(scan_seconds("s3_reads_per_second", 2), 20000 / 2.0, 100);
  EXPECT_NEAR(scan_seconds("network_bytes_per_vcpu_second", 1e5), 20e9 / 16 / 1e5, 400);
}

TEST(SharedLimits, MoreSlotsThanVcpusHelpOnlyTasksThatWait) {
  const Workload computing = stages(R"({"name": "a", "tasks": 320, "time": "100s"})");
  const Workload waiting = stages(R"({"name": "a", "tasks": 320, "time": "100s", "cpu_share": 0.2})");
  EXPECT_NEAR(seconds(computing, {.executor_cores = 8}) / seconds(computing), 1, 0.01);
  EXPECT_NEAR(seconds(waiting, {.executor_cores = 8}) / seconds(waiting), 0.5, 0.02);
}

TEST(Arrivals, ManyWorkersStartSideBySide) {
  const Workload few = stages(R"({"name": "a", "tasks": 16, "time": "100s"})");
  const Workload many = stages(R"({"name": "a", "tasks": 1192, "time": "100s"})");
  EXPECT_LT(seconds(many, {.workers = 299}) - seconds(few), 5);
}

TEST(AutoScaling, SavesOnALongTailUnlessShuffleFilesHoldTheWorkers) {
  const Workload tail = stages(
      R"({"name": "wide", "tasks": 64, "time": "1m"}, {"name": "tail", "time": "1h", "after": "wide"})");
  EXPECT_LT(run(tail, {.auto_scaling = true}).bill.dpu_seconds, 0.6 * run(tail).bill.dpu_seconds);
  EXPECT_GT(seconds(tail, {.auto_scaling = true}), seconds(tail));
  const Workload held = job(table("t", "10 GB"), R"({"repartition": 1}, {"write": "out"})");
  EXPECT_GT(run(held, {.auto_scaling = true}).bill.dpu_seconds, 0.95 * run(held).bill.dpu_seconds);
}

TEST(Failures, SpeculationRescuesAStraggler) {
  const Workload straggling = stages(R"({"name": "a", "time": ["100s", "100s", "100s", "100s", "1000s"]})");
  EXPECT_NEAR(seconds(straggling) - seconds(straggling, {.conf = {{"spark.speculation", "true"}}}), 750, 15);
}

TEST(Failures, SpeculationDoesNotNarrowTheDoubtAboutASkewedTask) {
  const Workload skewed = job(table("t", "20 GB"), R"({"window": true, "hot_keys": "30%"}, {"count": true})");
  const auto slow_end = [&](const char* speculation) {
    return to_seconds(
        whatif::predict(skewed, {.conf = {{"spark.speculation", speculation}}}).range->spark_time.high);
  };
  EXPECT_NEAR(slow_end("true") / slow_end("false"), 1, 0.1);
}

TEST(Failures, ReclaimedFlexWorkersLengthenTheRangeMoreThanTheTypicalRun) {
  const Workload workload = stages(R"({"name": "a", "tasks": 16, "time": "1h"})");
  const Prediction standard = predict(workload);
  const Prediction flex = predict(workload, {.execution_class = workload::ExecutionClass::flex});
  EXPECT_LT(flex.spark_time, flex.range->spark_time.high);
  EXPECT_GT(flex.range->spark_time.high, standard.range->spark_time.high + 20min);
  EXPECT_LT(chance_within(flex, 80min), chance_within(standard, 80min));
}

TEST(Failures, MaxRetriesRaisesTheChanceOfEndingAtAll) {
  const Workload workload = stages(R"({"name": "a", "tasks": 10, "time": "1m"})");
  Config flaky{.assume = {{"task_failure_rate", 0.5}}};
  // All ten tasks get through within four attempts with a chance of (1 - 0.5^4)^10.
  EXPECT_NEAR(chance_within(predict(workload, flaky), 8h).value(), 0.52, 0.25);
  flaky.max_retries = 10;
  EXPECT_GT(chance_within(predict(workload, flaky), 8h), 0.95);
}

}  // namespace
}  // namespace gluesim::whatif
