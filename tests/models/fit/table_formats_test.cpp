#include <gtest/gtest.h>

#include "models/whatif/explain/explain.h"
#include "tests/support/lab.h"
#include "tests/support/scenarios.h"

namespace gluesim::testing {
namespace {

using scenario_test::run;
using workload::Config;
using workload::Step;
using workload::Workload;

Config thirty_two_slots() { return {.worker_type = "G.2X", .workers = 5}; }

Workload job(const std::string& name, const std::string& cluster = "G.1Xx5") {
  return fitted(held_out_run(name + "/" + cluster));
}

const Step& writer_of(const Workload& workload) { return workload.actions.back().steps.back(); }

double seconds(const Workload& workload, const Config& config = {}) {
  return to_seconds(run(workload, config).spark_time);
}

TEST(IcebergLog, SplitsFollowTheClusterFromGlueFive) {
  const Workload scan = job("iceberg_pruned_scan");
  EXPECT_EQ(scan.sources.at(0).name, "lake.db.clicks");
  EXPECT_EQ(scan.sources.at(0).file_count(), 51);
  EXPECT_TRUE(scan.sources.at(0).partition_filter);
  EXPECT_EQ(task_counts(run(scan)).front(), 18);
  EXPECT_NEAR(task_counts(run(scan, thirty_two_slots())).front(), 33, 4);  // As Spark ran it.
  EXPECT_EQ(task_counts(run(scan, {.glue_version = "4.0"})).front(), 4);
}

TEST(IcebergLog, ATableWithItsOwnSplitsKeepsThemAndSaysSo) {
  const Workload merge = job("iceberg_merge_rewrite");
  EXPECT_TRUE(merge.notes.has(Code::own_split_size));
  EXPECT_EQ(task_counts(run(merge, thirty_two_slots())).at(2), 23);
  EXPECT_NEAR(task_counts(run(merge, {.data_scale = 2})).at(2), 45, 1);
}

TEST(IcebergLog, ShowsItsDeleteFiles) {
  const workload::DeleteFiles deletes = job("iceberg_after_deletes").sources.at(0).deletes;
  EXPECT_EQ(deletes.count, 8);
  EXPECT_EQ(deletes.for_each_file, 8);
}

TEST(IcebergLog, ADistributedWriteHasOneKeyForEachPartitionAndSplitsLargeOnes) {
  const Workload append = job("iceberg_append");
  EXPECT_EQ(writer_of(append).sink.value().name, "lake.db.daily");
  const auto* read = writer_of(append).rule<workload::ShuffleRead>();
  EXPECT_EQ(read->sides.at(0).keys, 20);
  EXPECT_EQ(read->advisory_size, mib(256));
  EXPECT_GT(task_counts(run(append, {.data_scale = 10'000})).back(), 80);
}

TEST(TableLog, AWriteWithNoDistributionMakesManyFilesInEachTask) {
  // Each task wrote to all 20 partitions.
  for (const Workload& write : {job("iceberg_undistributed"), job("delta_undistributed", "G.2Xx5")}) {
    double files = 0;
    for (const Step& step : steps_of(write)) files += step.sink ? step.sink->files_per_task : 0;
    EXPECT_NEAR(files, 14, 6) << write.name;
  }
}

TEST(TableLog, AMergeShowsHowLittleOfWhatItWroteHadChanged) {
  EXPECT_NEAR(writer_of(job("iceberg_merge_rewrite")).sink.value().rewrite.value().changed, 3000.0 / 61'725,
              1e-6);
  EXPECT_NEAR(writer_of(job("delta_merge")).sink.value().rewrite.value().changed, 3000.0 / 31'695, 1e-6);
  for (const char* name : {"iceberg_merge_deltas", "delta_merge_vectors"}) {
    const Workload merge = job(name);
    for (const Step& step : steps_of(merge)) EXPECT_FALSE(step.sink && step.sink->rewrite) << name;
  }
}

TEST(DeltaLog, ItsOwnJobsAreToldFromTheScripts) {
  const Workload merge = job("delta_merge");
  int own = 0;
  for (const Step& step : steps_of(merge)) own += step.shape.role == workload::Role::table_log ? 1 : 0;
  EXPECT_EQ(own, 4);
  EXPECT_EQ(merge.sources.back().format, "delta");
}

TEST(DeltaLog, AnOptimizedWriteHasATaskForEachPartitionUntilOneOutgrowsItsBin) {
  const Workload write = job("delta_optimized_write");
  EXPECT_EQ(task_counts(run(write, thirty_two_slots())).back(), 20);
  EXPECT_GT(task_counts(run(write, {.data_scale = 10'000})).back(), 40);
}

TEST(HudiLog, ReplaysAndKeepsItsParallelism) {
  const recording::Recording log = held_out_run("hudi_upsert/G.1Xx3");
  const whatif::LoadedJob upsert{.workload = fitted(log)};
  EXPECT_TRUE(upsert.workload.notes.has(Code::hudi_replayed));
  EXPECT_NEAR(seconds(upsert.workload), to_seconds(log.end), 0.3);
  // The script pins 8, which is also the recorded cluster's default.
  int pinned = 0;
  for (const whatif::StagePrediction& stage : run(upsert.workload, thirty_two_slots()).stages) {
    if (!stage.name.starts_with("Hudi")) continue;
    EXPECT_LE(stage.tasks, 8) << stage.name;
    pinned += stage.tasks == 8 ? 1 : 0;
  }
  EXPECT_GT(pinned, 10);
  for (const whatif::Finding& finding : whatif::explain(upsert).findings)
    EXPECT_EQ(finding.rule, "idle_workers");
}

TEST(JdbcLog, ADatabaseThatWasTheLimitGetsNoFaster) {
  const Workload read = job("jdbc_busy_server");
  EXPECT_TRUE(read.notes.has(Code::database_saturated));
  EXPECT_EQ(task_counts(run(read, thirty_two_slots())).front(), 20);
  for (const int workers : {3, 5, 20}) EXPECT_NEAR(seconds(read, {.workers = workers}), 8.7, 0.7) << workers;
}

TEST(JdbcLog, TheRangeAllowsForABusyDatabasesOwnSpread) {
  const auto range = whatif::predict(job("jdbc_busy_server"), {.workers = 4}).range.value().spark_time;
  EXPECT_LT(to_seconds(range.low), 8.05);  // As Spark ran it.
  EXPECT_LT(to_seconds(range.high), 10);
}

TEST(JdbcLog, ASmallAggregateOfItsRowsDoesNotSpill) {
  // Such tasks log rows and no bytes.
  const Workload read = job("jdbc_uneven_ranges");
  EXPECT_LT(seconds(read, {.data_scale = 2}), 2.1 * seconds(read));
  EXPECT_LT(seconds(read, {.workers = 2}), 2 * seconds(read));
}

TEST(IcebergLog, SaysWhereAnotherVersionWouldChangeAWritesShuffle) {
  const Workload append = job("iceberg_append");
  const auto warnings = [&](const char* version) {
    return run(append, {.glue_version = version}).notes.warnings();
  };
  EXPECT_TRUE(contains(warnings("4.0").at(0), "lake.db.daily is kept"));
  EXPECT_TRUE(warnings("5.1").empty());
}

TEST(JdbcLog, OneWaveCannotTellSoTheRangeHoldsBothAnswers) {
  const Workload read = job("jdbc_busy_server", "G.2Xx5");
  EXPECT_TRUE(read.notes.has(Code::database_unknown));
  const auto range = whatif::predict(read, {.worker_type = "G.1X", .workers = 2}).range.value().spark_time;
  EXPECT_LT(to_seconds(range.low), 1.2 * seconds(read));
  EXPECT_GT(to_seconds(range.high), 3.8 * seconds(read));
}

TEST(JdbcLog, ASecondLogSettlesIt) {
  const std::vector logs{held_out_run("jdbc_busy_server/G.2Xx5"), held_out_run("jdbc_busy_server/G.1Xx5")};
  const Workload read = fit::fit(logs);
  EXPECT_FALSE(read.notes.has(Code::database_unknown));
  EXPECT_NEAR(seconds(read, {.worker_type = "G.1X", .workers = 2}), 8.7, 1.5);
}

TEST(TableLog, PredictsTheSameOnceSaved) {
  for (const char* name :
       {"iceberg_merge_rewrite", "iceberg_after_deletes", "delta_optimized_write", "jdbc_busy_server"}) {
    const Workload workload = job(name);
    EXPECT_EQ(seconds(scenario_test::from_text(inputs::to_scenario(workload)), thirty_two_slots()),
              seconds(workload, thirty_two_slots()))
        << name;
  }
}

TEST(Databases, ATableThatIsSlowToReadGrowsThoughItsRowsAreFew) {
  const workload::Workload job = testing::fitted(testing::held_out_run("jdbc_one_query/G.1Xx4"));
  for (const workload::Source& source : job.sources) EXPECT_FALSE(source.lookup) << source.name;
}

}  // namespace
}  // namespace gluesim::testing
