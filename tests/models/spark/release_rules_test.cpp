#include <gtest/gtest.h>

#include <vector>

#include "models/spark/adaptive.h"
#include "models/spark/release_rules.h"

namespace gluesim::spark {
namespace {

using namespace workload;

constexpr Release glue_3{3, 1}, glue_4{3, 3}, glue_5{3, 5}, glue_6{4, 1};

/// 40 cores with AQE on.
Settings on(Release release) { return default_settings({.executors = 10, .cores = 4, .release = release}); }

MapOutput written(Bytes bytes, int mappers = 10) {
  return {Runs<double>(mappers, bytes.real() / mappers), bytes.real(), 1e9};
}

std::size_t tasks(ShuffleRead read, const MapOutput& output, const Settings& settings) {
  read.sides.resize(1);
  return shuffle_parts(read, {output}, settings).size();
}

TEST(ReleaseRules, OnlyFromSpark32AreSmallReducersMergedUpToAMebibyte) {
  EXPECT_EQ(tasks({}, written(mib(10)), on(glue_3)), 40);
  EXPECT_EQ(tasks({}, written(mib(10)), on(glue_4)), 10);
}

TEST(ReleaseRules, AUnionsBranchesShareTheTasksFromSpark33) {
  const ShuffleRead quarter{.union_share = 0.25};
  EXPECT_EQ(tasks(quarter, written(mib(200)), on(glue_3)), 40);
  EXPECT_EQ(tasks(quarter, written(mib(200)), on(glue_4)), 10);
}

TEST(ReleaseRules, Spark31MergesNothingBesideAScan) {
  const ShuffleRead beside{.count = Count::pinned, .partitions = 400, .beside_scan = true};
  EXPECT_EQ(tasks(beside, written(mib(800)), on(glue_3)), 400);
  EXPECT_EQ(tasks(beside, written(mib(800)), on(glue_4)), 40);
}

TEST(ReleaseRules, ACachedPlanIsAdaptiveFromSpark35) {
  EXPECT_EQ(tasks({.in_cache = true}, written(kib(100)), on(glue_4)), 40);
  EXPECT_EQ(tasks({.in_cache = true}, written(kib(100)), on(glue_5)), 1);
}

TEST(ReleaseRules, Spark4KeepsSmallTasksUnderACrossJoin) {
  const ShuffleRead crossed{.count = Count::pinned, .partitions = 400, .explodes = true};
  EXPECT_EQ(tasks(crossed, written(mib(800)), on(glue_5)), 40);
  EXPECT_EQ(tasks(crossed, written(mib(800)), on(glue_6)), 400);
}

TEST(ReleaseRules, ALocalReadOfSpark31HasATaskForEachMapper) {
  EXPECT_EQ(tasks({.local = true}, written(gib(1), 100), on(glue_3)), 100);
  EXPECT_EQ(tasks({.local = true}, written(gib(1), 100), on(glue_4)), 40);
}

TEST(ReleaseRules, Spark31RunsAPruningQueryWithoutAqe) {
  EXPECT_FALSE(for_pruning_query(on(glue_3)).adaptive.enabled);
  EXPECT_TRUE(for_pruning_query(on(glue_4)).adaptive.enabled);
}

TEST(Coalescing, TheSameRowsInMoreBlocksFillMoreTasks) {
  MapOutput output = written(mib(10), 2000);
  const ShuffleRead read{.partitions = 4};
  const std::size_t as_written = tasks(read, output, on(glue_5));
  output.recorded_mappers = 200;
  EXPECT_GT(tasks(read, output, on(glue_5)), as_written);
}

}  // namespace

}  // namespace gluesim::spark
