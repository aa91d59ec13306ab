#include <gmock/gmock.h>

#include "tests/support/scenarios.h"

namespace gluesim::whatif {
namespace {

using namespace std::chrono_literals;
using namespace scenario_test;

/// On 33 x G.1X, where 32 tasks fill 8 executors.
Workload reading(const std::string& size, const std::string& steps) {
  return from_text(R"({"cluster": {"worker_type": "G.1X", "workers": 33}, "sources": {
    "small": {"format": "parquet", "size": "1 MB"}, "wide": {"format": "parquet", "size": "200 GB", "files": 1600},
    "t": {"format": "jdbc", "partitions": 32, "size": ")" +
                   size + R"("}}, "steps": [)" + steps + "]}");
}

const std::string shuffle = R"({"read": "t"}, {"repartition": 32}, {"write": "out"})";

TEST(Placement, AutoScalingPutsAFewTasksShuffleOnAFewDisks) {
  const Workload job = reading("1 TB", shuffle);
  EXPECT_TRUE(run(job).succeeds());
  EXPECT_EQ(run(job, {.workers = 9}).verdict.outcome, Outcome::out_of_disk);
  EXPECT_EQ(run(job, {.auto_scaling = true}).verdict.outcome, Outcome::out_of_disk);
  const Config all_from_the_start{.conf = {{"spark.dynamicAllocation.minExecutors", "32"}},
                                  .auto_scaling = true};
  EXPECT_TRUE(run(job, all_from_the_start).succeeds());
}

TEST(Placement, WithOneTaskMoreThanExecutorsOneDiskHoldsTwo) {
  const Workload job = reading("2 TB", shuffle);
  EXPECT_NEAR(run(job).verdict.fullness, 0.57, 0.05);
  EXPECT_EQ(run(job, {.workers = 32}).verdict.outcome, Outcome::out_of_disk);
}

TEST(Placement, ExecutorsThatHoldAnEarlierShuffleShareALaterOne) {
  const std::string wide = R"({"read": "wide"}, {"repartition": 500}, {"count": true}, {"driver": "5m"},)";
  EXPECT_TRUE(run(reading("1 TB", wide + shuffle), {.auto_scaling = true}).succeeds());
}

TEST(Placement, ExecutorsThatAreStillThereShareAShuffleOrACache) {
  const std::string copy = R"({"read": "wide"}, {"write": "copy"},)", pause = R"({"driver": "5m"},)";
  const Config scaling{.auto_scaling = true};
  EXPECT_TRUE(run(reading("2 TB", copy + shuffle), scaling).succeeds());
  EXPECT_FALSE(run(reading("2 TB", copy + pause + shuffle), scaling).succeeds());
  const std::string cache =
      R"({"read": "t"}, {"cache": true, "memory_only": true, "as": "c"}, {"count": true}, {"read": "c"}, {"count": true})";
  EXPECT_FALSE(run(reading("200 GB", copy + cache), scaling).notes.has(Code::cache_overflows));
  EXPECT_TRUE(run(reading("200 GB", copy + pause + cache), scaling).notes.has(Code::cache_overflows));
}

TEST(Placement, AnObservedRunOverrulesAFullDisk) {
  const Workload job =
      from_text(R"({"cluster": {"worker_type": "G.1X", "workers": 9}, "observed": [{"execution_time": "38m"}],
    "sources": {"t": {"format": "jdbc", "partitions": 32, "size": "1 TB"}}, "steps": [)" +
                shuffle + "]}");
  EXPECT_NEAR(run(job).verdict.fullness, 0.75, 0.01);
  EXPECT_EQ(run(job, {.workers = 5}).verdict.outcome, Outcome::out_of_disk);
}

TEST(Placement, AutoScalingPutsAFewTasksCacheInAFewHeaps) {
  const Workload job = reading("200 GB", R"({"read": "t"}, {"cache": true, "memory_only": true, "as": "c"},
    {"repeat": 10, "steps": [{"read": "c"}, {"count": true}]})");
  EXPECT_NEAR(seconds(job, {.auto_scaling = true}) / seconds(job, {.workers = 9}), 1, 0.05);
  EXPECT_GT(seconds(job, {.auto_scaling = true}), 2 * seconds(job));
}

TEST(Placement, ThreadsShareTheDiskByTheClockAndNotByTheirSteps) {
  const auto beside = [](const std::string& first) {
    return run(reading("2 TB", R"({"parallel": [[)" + shuffle + "], [" + first + "," + shuffle + "]]}"))
        .verdict.outcome;
  };
  EXPECT_EQ(beside(R"({"read": "small"}, {"count": true}, {"read": "small"}, {"count": true})"),
            Outcome::out_of_disk);
  EXPECT_EQ(beside(R"({"driver": "3h"})"), Outcome::succeeds);
}

TEST(Placement, UnderAqeAThreadsWriteQueuesBehindTheOthersScans) {
  const std::string thread = R"([{"read": "wide"}, {"repartition": 2000}, {"write": "out"}])";
  const Workload job = reading("1 GB", R"({"parallel": [)" + thread + "," + thread + "," + thread + "]}");
  const Config without{.conf = {{"spark.sql.adaptive.enabled", "false"}}};
  EXPECT_GT(run(job).verdict.fullness, 1.5 * run(job, without).verdict.fullness);
}

TEST(Placement, ThreadsHaveTheirShufflesOnDiskAtOnce) {
  const std::string thread = "[" + shuffle + "]";
  const Workload in_turn = reading("1.2 TB", shuffle + "," + shuffle + "," + shuffle + "," + shuffle),
                 at_once = reading("1.2 TB", R"({"parallel": [)" + thread + "," + thread + "," + thread +
                                                 "," + thread + "]}");
  EXPECT_TRUE(run(in_turn).succeeds());
  EXPECT_EQ(run(at_once).verdict.outcome, Outcome::out_of_disk);
  EXPECT_TRUE(run(at_once, {.workers = 129}).succeeds());
}

}  // namespace

}  // namespace gluesim::whatif
