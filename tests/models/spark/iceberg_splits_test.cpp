#include "models/spark/iceberg_splits.h"

#include <gtest/gtest.h>

#include <random>

#include "models/base/error.h"
#include "models/spark/file_splits.h"

namespace gluesim::spark {
namespace {

using workload::FileScan;
using workload::Source;
using workload::Splitting;

constexpr FileScan bins{.splitting = Splitting::bins};

Settings on_slots(int slots, Release release = {3, 5}) {
  return default_settings({.executors = 1, .cores = slots, .release = release});
}

Source table(Bytes size, std::int64_t files, Bytes row_group = mib(128)) {
  return {.files = {{size, files}}, .row_group_size = row_group};
}

TEST(IcebergSplits, ShrinkToFillTheSlotsButNotUnderSixteenMebibytes) {
  const Source source = table(mib(8), 128);
  EXPECT_EQ(scan_parts(source, bins, on_slots(4)).size(), 8);
  EXPECT_EQ(scan_parts(source, bins, on_slots(32)).size(), 32);
  EXPECT_EQ(scan_parts(source, bins, on_slots(400)).size(), 64);
}

TEST(IcebergSplits, StayOnGlueFourAndUnderTheReadOption) {
  const Source source = table(mib(8), 128);
  EXPECT_EQ(scan_parts(source, bins, on_slots(32, {3, 3})).size(), 8);
  EXPECT_EQ(
      scan_parts(source, {.splitting = Splitting::fixed_bins, .split_size = mib(256)}, on_slots(32)).size(),
      4);
}

TEST(IcebergSplits, NeverCutARowGroup) {
  EXPECT_EQ(scan_parts(table(mib(512), 1), bins, on_slots(32)).size(), 4);
  EXPECT_EQ(scan_parts(table(mib(512), 1, mib(16)), bins, on_slots(32)).size(), 32);
}

TEST(IcebergSplits, WeighAFileByItsOpensWithItsDeletes) {
  Source source = table(kib(10), 400);
  EXPECT_EQ(scan_parts(source, bins, on_slots(8)).size(), 100);
  source.deletes = {.count = 400, .size = kib(1), .for_each_file = 1};
  const Parts parts = scan_parts(source, bins, on_slots(8));
  EXPECT_EQ(parts.size(), 200);
  EXPECT_EQ(parts.front().files, 4);
}

TEST(IcebergSplits, HoldEveryByteOnceAndOverfillNoBin) {
  std::mt19937 random(15);
  for (int round = 0; round < 200; ++round) {
    Source source{.row_group_size = mib(1 + static_cast<int>(random() % 16))};
    for (int group = 0; group < 4; ++group)
      source.files.push_back(
          {kib(1 + static_cast<int>(random() % 200'000)), 1 + static_cast<int>(random() % 9)});
    const Settings settings = on_slots(2 + static_cast<int>(random() % 100));
    const Parts parts = scan_parts(source, bins, settings);
    EXPECT_NEAR(total_bytes(parts), source.total_size().real(), 1);
    for (const Part& part : parts) ASSERT_LE(part.bytes, iceberg_split_size(source, bins, settings).real());
  }
}

TEST(IcebergSplits, RefuseMoreTasksThanTheLimit) {
  EXPECT_THROW(scan_parts(table(gib(1), 100'000'000), bins, on_slots(8)), InputError);
}

}  // namespace
}  // namespace gluesim::spark
