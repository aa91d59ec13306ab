#include <gmock/gmock.h>

#include "tests/support/scenarios.h"

namespace gluesim::whatif {
namespace {

using namespace std::chrono_literals;
using namespace scenario_test;

/// On 33 x G.1X, where 32 tasks fill 8 executors.
Workload reading(const std::string& size, const std::string& steps) {
  return from_text(R"({"cluster": {"worker_type": "G.1X", "workers": 33}, "sources": {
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
  const std::string wide =
      R"({"read": "t"}, {"filter": "1%"}, {"repartition": 500}, {"repartition": 500}, {"count": true},)";
  EXPECT_TRUE(run(reading("1 TB", wide + shuffle), {.auto_scaling = true}).succeeds());
}

TEST(Placement, AutoScalingPutsAFewTasksCacheInAFewHeaps) {
  const Workload job = reading("200 GB", R"({"read": "t"}, {"cache": true, "memory_only": true, "as": "c"},
    {"repeat": 10, "steps": [{"read": "c"}, {"count": true}]})");
  EXPECT_NEAR(seconds(job, {.auto_scaling = true}) / seconds(job, {.workers = 9}), 1, 0.05);
  EXPECT_GT(seconds(job, {.auto_scaling = true}), 2 * seconds(job));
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
