#include <gmock/gmock.h>

#include <random>

#include "models/base/error.h"
#include "models/spark/adaptive.h"
#include "models/spark/file_splits.h"

namespace gluesim::spark {
namespace {

using namespace workload;
using ::testing::DoubleNear;
using ::testing::ElementsAre;

Settings on_cores(int cores) { return default_settings({.executors = 1, .cores = cores}); }

std::vector<double> mebibytes(const Parts& parts) {
  std::vector<double> sizes;
  for (const Part& part : parts) sizes.push_back(part.bytes / mib(1).real());
  return sizes;
}

MapOutput written(Bytes bytes, int mappers) {
  return {Runs<double>(mappers, bytes.real() / mappers), bytes.real(), 1e9};
}

TEST(FileSplits, OneFileIsCutForEveryCore) {
  // Seen on Glue 5.1: a 231 MB file on 8 slots made 8 tasks.
  EXPECT_EQ(scan_parts({.files = {{Bytes(231'000'000), 1}}}, {}, on_cores(8)).size(), 8);
}

TEST(FileSplits, RemaindersArePackedLongestFirst) {
  const Source source{.files = {{mib(150), 1}, {mib(200), 1}, {mib(10), 2}}};
  EXPECT_THAT(mebibytes(scan_parts(source, {}, on_cores(2))), ElementsAre(128, 128, 114));
}

TEST(FileSplits, SmallFilesEachCostTheirOpening) {
  const Parts parts = scan_parts({.files = {{kib(1), 3200}}}, {}, on_cores(4));
  EXPECT_EQ(parts.size(), 100);
  EXPECT_EQ(parts.front().files, 32);
}

TEST(FileSplits, AGzipFileIsOneTaskOnAnyCluster) {
  EXPECT_EQ(scan_parts({.files = {{gib(2), 3}}, .splittable = false}, {}, on_cores(400)).size(), 3);
}

TEST(FileSplits, ARowGroupGoesToTheSplitThatHoldsItsMiddle) {
  Settings settings = on_cores(1);
  settings.scan.max_partition_size = mib(30);
  const Source source{.files = {{mib(100), 1}}, .row_group_size = mib(100)};
  EXPECT_THAT(mebibytes(scan_parts(source, {}, settings)), ElementsAre(0, 100, 0, 0));
}

TEST(FileSplits, MaxPartitionNumPacksAgain) {
  Settings settings = on_cores(4);
  settings.scan.max_partitions = 10;
  EXPECT_EQ(scan_parts({.files = {{mib(128), 100}}}, {}, settings).size(), 10);
}

TEST(FileSplits, HadoopLeavesATenthOverAndPacksNothing) {
  const FileScan scan{.splitting = Splitting::fixed_splits};
  const Source source{.files = {{mib(134), 1}, {mib(1), 2}}};
  EXPECT_THAT(mebibytes(scan_parts(source, scan, on_cores(400))), ElementsAre(64, 70, 1, 1));
}

TEST(FileSplits, GroupingFollowsTheCores) {
  const Source source{.files = {{kib(10), 60'000}}};
  for (const int cores : {16, 40})
    EXPECT_EQ(scan_parts(source, {.splitting = Splitting::grouped}, on_cores(cores)).size(), cores);
}

TEST(FileSplits, MoreDataIsMoreFilesButASingleFileGrows) {
  EXPECT_EQ(scaled({.files = {{mib(5), 10}}}, 3).file_count(), 30);
  EXPECT_EQ(scaled({.files = {{mib(5), 1}}}, 3).files.front().size, mib(15));
}

/// Spark's packing, file by file.
std::size_t packed_one_by_one(const Source& source, const Settings& settings) {
  const Bytes split = max_split_size(source.total_size(), source.file_count(), settings);
  std::vector<Bytes> pieces;
  for (const FileGroup& group : source.files) {
    for (std::int64_t file = 0; file < group.count; ++file) {
      for (Bytes at; at < group.size; at += split) pieces.push_back(std::min(split, group.size - at));
    }
  }
  std::sort(pieces.rbegin(), pieces.rend());
  std::size_t tasks = 1;
  Bytes filled;
  for (const Bytes piece : pieces) {
    if (filled + piece > split) {
      ++tasks;
      filled = {};
    }
    filled += piece + settings.scan.open_cost;
  }
  return tasks;
}

TEST(FileSplits, AnyFilesAreReadOnceInSparksNumberOfTasks) {
  std::mt19937 random(7);
  for (int round = 0; round < 200; ++round) {
    Source source{.row_group_size = kib(1 + random() % 100'000)};
    for (int g = 0; g < 4; ++g)
      source.files.push_back(
          {kib(1 + random() % (1 << (8 + random() % 12))), 1 + static_cast<int>(random() % 40)});
    const Settings settings = on_cores(2 + static_cast<int>(random() % 300));
    const Parts parts = scan_parts(source, {}, settings);
    ASSERT_NEAR(total_bytes(parts), source.total_size().real(), 1);
    ASSERT_EQ(parts.size(), packed_one_by_one(source, settings));
  }
}

TEST(Shuffles, AqeMergesSmallReducers) {
  Settings settings = on_cores(4);
  settings.shuffle_partitions = 200;
  const ShuffleRead read{.sides = {{}}};
  EXPECT_EQ(shuffle_parts(read, {written(mib(100), 4)}, settings).size(), 4);
  EXPECT_EQ(shuffle_parts(read, {written(kib(100), 4)}, settings).size(), 1);
  settings.adaptive.enabled = false;
  EXPECT_EQ(shuffle_parts(read, {written(kib(100), 4)}, settings).size(), 200);
}

TEST(Shuffles, AHotKeyStaysWholeOnAnyCluster) {
  const ShuffleRead read{.sides = {{.hot_keys = {{0.5, 3}}}}, .partitions = 8};
  for (const int cores : {4, 8, 500}) {
    const auto sizes = mebibytes(shuffle_parts(read, {written(mib(8000), 10)}, on_cores(cores)));
    EXPECT_THAT(*std::max_element(sizes.begin(), sizes.end()), DoubleNear(4000 + 4000.0 / cores, 0.01));
  }
}

TEST(Shuffles, ASkewJoinCutsBetweenMappersAndReadsTheOtherSideAgain) {
  ShuffleRead read{.sides = {{.hot_keys = {{0.5, 0}}, .skew_can_split = true}, {}}, .partitions = 40};
  const std::vector<MapOutput> outputs{written(gib(8), 10), written(mib(400), 10)};
  const Parts parts = shuffle_parts(read, outputs, on_cores(40));
  EXPECT_EQ(parts.size(), 39 + 10);
  EXPECT_NEAR(total_bytes(parts), (gib(8) + mib(400 + 9 * 10)).real(), 1);
  read.sides[0].skew_can_split = false;
  EXPECT_EQ(shuffle_parts(read, outputs, on_cores(40)).size(), 40);
}

TEST(Shuffles, ASideThatTurnsOutSmallIsBroadcastAndTheOtherReadLocally) {
  const ShuffleRead read{.sides = {{.hot_keys = {{0.5, 0}}}, {.can_broadcast = true}}, .partitions = 40};
  std::vector<MapOutput> outputs{written(gib(8), 10), written(mib(1), 10)};
  outputs[1].row_bytes = mib(3).real();
  const Parts parts = shuffle_parts(read, outputs, on_cores(40));
  EXPECT_EQ(parts.size() % 10, 0);
  EXPECT_DOUBLE_EQ(parts.front().bytes, parts.back().bytes);
}

TEST(Settings, TakeSparksUnitsAndGluesChains) {
  const Settings settings =
      with_properties({}, parse_conf("spark.sql.files.maxPartitionBytes=64MB\n --conf "
                                     "spark.executor.memory=2048 --conf spark.scheduler.mode=fair "));
  EXPECT_EQ(settings.scan.max_partition_size, mib(64));
  EXPECT_EQ(settings.memory.executor_heap, gib(2));
  EXPECT_TRUE(settings.fair_scheduling);
}

TEST(Settings, RefuseWhatSparkWould) {
  for (const char* bad : {"spark.task.cpus=0", "spark.sql.files.maxPartitionBytes=1.5g",
                          "spark.memory.fraction=2", "spark.sql.adaptive.enabled=maybe", "no pair"}) {
    EXPECT_THROW(with_properties({}, parse_conf(bad)), InputError) << bad;
  }
}

}  // namespace
}  // namespace gluesim::spark
