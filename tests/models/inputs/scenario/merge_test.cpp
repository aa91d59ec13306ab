#include "tests/support/lab.h"
#include "tests/support/scenarios.h"
#include "tests/support/tables.h"

namespace gluesim::scenario_test {
namespace {

double written(const std::string& text) {
  const Workload workload = from_text(text);
  return workload.actions.back().steps.back().sink.value().volume.bytes.real();
}

std::vector<std::int64_t> tasks(const std::string& text, const Config& config = {}) {
  return testing::task_counts(run(from_text(text), config));
}

TEST(WrittenMerge, CopyOnWriteRewritesTheTouchedFilesAndMergeOnReadOnlyTheChanges) {
  for (const char* format : {"iceberg", "delta"}) {
    EXPECT_NEAR(written(merge_job(format, "5%")), 1e9, 0.1e9) << format;
    EXPECT_NEAR(written(merge_job(format, "100%")), 20e9, 0.1e9) << format;
    EXPECT_NEAR(written(merge_job(format, "100%", "merge_on_read")), 10e6, 2e6) << format;
    const double whole = seconds(from_text(merge_job(format, "100%")));
    EXPECT_LT(seconds(from_text(merge_job(format, "5%"))), whole / 2) << format;
    EXPECT_LT(seconds(from_text(merge_job(format, "100%", "merge_on_read"))), whole) << format;
  }
}

TEST(WrittenMerge, TheTouchedFilesGrowWithTheTable) {
  const auto touched = [](double scale) {
    for (const auto& stage : run(from_text(merge_job("iceberg", "10%")), {.data_scale = scale}).stages) {
      if (contains(stage.name, "scan the touched")) return stage.tasks;
    }
    return std::int64_t{0};
  };
  EXPECT_EQ(touched(1), 15);
  EXPECT_EQ(touched(3), 45);
}

TEST(WrittenMerge, MoreChangesDoNotMultiplyTheFilesThatAreRewritten) {
  for (const char* format : {"iceberg", "delta"}) {
    const Workload merge = from_text(merge_job(format, "50%"));
    EXPECT_LT(to_seconds(run(merge, {.data_scale = 100, .grow = {"changes"}}).spark_time),
              1.5 * seconds(merge))
        << format;
  }
}

TEST(WrittenMerge, SaysWhereTouchesChangesNothing) {
  EXPECT_TRUE(
      from_text(merge_job("iceberg", "5%", "merge_on_read")).notes.has(Code::assumption_without_effect));
  EXPECT_FALSE(
      from_text(merge_job("delta", "5%", "merge_on_read")).notes.has(Code::assumption_without_effect));
  EXPECT_TRUE(from_text(table_job(R"("format": "iceberg")", R"({"merge": "t", "mode": "merge_on_read"})"))
                  .notes.warnings()
                  .empty());
}

TEST(WrittenMerge, NamesWhatIsWrong) {
  expect_refusal(table_job(R"("format": "iceberg", "columns_read": 0.1)", R"({"merge": "t", "touches": 1})"),
                 "reads whole rows");
  expect_refusal(
      table_job(R"("format": "delta")", R"({"merge": "t", "touches": 1, "mode": "merge_on_read"})", "4.0"),
      "no deletion vectors");
  expect_refusal(merge_job("parquet", "5%"), "only a table can be merged into");
  expect_refusal(merge_job("delta", "0%"), "touches no file");
  expect_refusal(merge_job("delta", "120%"), "a share is at most 1");
  expect_refusal(merge_job("delta", "5%", "copy_on_read"), "copy_on_write");
  expect_refusal(table_job(R"("format": "delta")", R"({"merge": "t"})"), "touches");
  expect_refusal(table_job(R"("format": "delta")", R"({"merge": "u", "touches": 1})"),
                 R"(no source is named "u")");
  expect_refusal(table_job(R"("format": "delta", "delete_files": 5)", R"({"count": true})"), "delete_files");
}

TEST(WrittenDelta, MergesOnReadOnlyOnAVersionThatHasDeletionVectors) {
  const Config four{.glue_version = "4.0"};
  EXPECT_THROW(run(from_text(merge_job("delta", "5%", "merge_on_read")), four), InputError);
  EXPECT_TRUE(run(from_text(merge_job("delta", "5%")), four).succeeds());
}

TEST(WrittenDelta, ReplaysItsLogOnceBeforeTheFirstScan) {
  const auto counts =
      tasks(table_job(R"("format": "delta")", R"({"read": "t"}, {"count": true}, {"count": true})"));
  EXPECT_EQ(counts, (std::vector<std::int64_t>{50, 50, 150, 150}));
}

TEST(WrittenDelta, AnOptimizedWriteFillsBinsOnAnyCluster) {
  const std::string text = table_job(
      R"("format": "parquet")", R"({"read": "t"}, {"write": "o", "format": "delta", "cluster_first": true})");
  const Workload workload = from_text(text);
  const double bins = workload.actions.back().steps.back().read.bytes / mib(512);
  EXPECT_GE(tasks(text).back(), bins);
  EXPECT_LE(tasks(text).back(), 2 * bins);
  EXPECT_EQ(tasks(text, {.workers = 40}).back(), tasks(text).back());
}

TEST(WrittenIceberg, DistributesAPartitionedWriteFromGlueFive) {
  const auto on = [](const char* version) {
    return table_job(R"("format": "parquet")",
                     R"({"read": "t"}, {"write": "o", "format": "iceberg", "partitions": 3})", version);
  };
  EXPECT_EQ(tasks(on("4.0")).size(), 1);
  EXPECT_TRUE(run(from_text(on("4.0"))).notes.has(Code::undistributed_by_version));
  // Three partitions do not mean three tasks, since AQE cuts each into pieces.
  EXPECT_GT(tasks(on("5.0")).at(1), 50);
}

TEST(WrittenIceberg, ItsShuffleFollowsTheVersionThatIsAskedAboutUnlessItIsStated) {
  const auto on = [](const char* version, const std::string& more = "") {
    return from_text(table_job(
        R"("format": "parquet")",
        R"({"read": "t"}, {"union": "t"}, {"write": "o", "format": "iceberg", "partitions": 30)" + more + "}",
        version));
  };
  const Config four{.glue_version = "4.0"}, five{.glue_version = "5.0"};
  const double shuffled = seconds(on("5.0", R"(, "cluster_first": true)"));
  const double direct = seconds(on("4.0", R"(, "cluster_first": false)"));
  EXPECT_GT(std::abs(direct / shuffled - 1), 0.1);
  for (const Workload& job : {on("4.0"), on("5.0"), from_text(to_scenario(on("4.0")))}) {
    EXPECT_EQ(seconds(job, four), direct);
    EXPECT_EQ(seconds(job, five), shuffled);
    EXPECT_FALSE(run(job, four).notes.has(Code::write_shuffle_kept));
  }
  EXPECT_EQ(run(on("5.0", R"(, "cluster_first": true)"), four).stages.size(), 3);
  EXPECT_EQ(run(on("4.0", R"(, "cluster_first": false)"), five).stages.size(), 2);
}

}  // namespace
}  // namespace gluesim::scenario_test
