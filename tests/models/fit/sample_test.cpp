#include <gtest/gtest.h>

#include "models/workload/work_rates.h"
#include "tests/support/errors.h"
#include "tests/support/lab.h"

namespace gluesim::testing {
namespace {

using workload::Config;
using workload::Workload;

Workload job(const std::string& name) { return fitted(held_out_run(name)); }

double seconds(const Workload& workload, const Config& config = {}) {
  return to_seconds(whatif::predict(workload, config, {.range = false}).spark_time);
}

const Config full_size{
    .source_sizes = {{"lineitem", {Bytes(1'240'781'978), 20}}, {"orders", {Bytes(333'706'333), 5}}}};

TEST(Sample, StillReplaysItsOwnRun) {
  const recording::Recording run = held_out_run("revenue/sf0.1");
  EXPECT_NEAR(seconds(fitted(run)) / to_seconds(run.end), 1, 0.02);
}

TEST(Sample, ItsBroadcastIsShuffledAtFullSizeAndItsWarmUpIsPaidOnce) {
  const whatif::Prediction full = whatif::predict(job("revenue/sf0.1"), full_size);
  const recording::Recording real = held_out_run("revenue/sf5");
  EXPECT_TRUE(full.succeeds());
  EXPECT_TRUE(full.notes.has(Code::join_changed));
  EXPECT_EQ(task_counts(full).size(), real.stages.size());
  EXPECT_NEAR(to_seconds(full.spark_time) / to_seconds(real.end), 1, 0.35);
}

TEST(Sample, ALargeTableGrowsThoughTheSampleBroadcastIt) {
  const Workload sample = job("revenue/sf0.1");
  EXPECT_EQ(seconds(sample, {.data_scale = 50}),
            seconds(sample, {.data_scale = 50, .grow = {"lineitem", "orders"}}));
}

TEST(Sample, TimeGrowsSmoothlyFromTheSampleToAThousandTimesItsSize) {
  const Workload sample = job("sorted_orders/sf0.1");
  double before = seconds(sample);
  for (int doublings = 1; doublings <= 10; ++doublings) {
    const double now = seconds(sample, {.data_scale = std::exp2(doublings)});
    EXPECT_GT(now, 0.95 * before) << doublings;
    EXPECT_LT(now, 2.6 * before) << doublings;
    before = now;
  }
}

TEST(Sample, ASecondSamplePartsTheFixedCostFromTheRate) {
  // The smaller run is held up for two seconds. Only the larger can tell whether that grows with the data.
  const auto at_full_size = [](int larger_seconds) {
    std::vector runs{held_out_run("comment_words/sf0.03"), held_out_run("comment_words/sf0.1")};
    for (recording::Recording& run : runs) {
      for (recording::Task& task : run.stages[1].tasks) {
        const auto more = std::chrono::seconds(task.metrics().input_records == 0 ? 0
                                               : &run == runs.data()             ? 2
                                                                                 : larger_seconds);
        recording::TaskMetrics metrics = task.metrics();
        for (Duration* time : {&task.finish, &metrics.run, &metrics.cpu}) *time += more;
        task.packed = recording::PackedMetrics(metrics);
      }
    }
    return seconds(fit::fit(runs), {.source_sizes = {{"orders", {Bytes(333'706'333), 5}}}});
  };
  EXPECT_GT(at_full_size(7), 100);
  EXPECT_LT(at_full_size(2), 30);
}

TEST(Sample, WhatTheJobWritesAndReadsAgainGrowsWithItsInput) {
  const whatif::Prediction full =
      whatif::predict(job("csv_round_trip/sf0.1"), {.source_sizes = {{"partsupp", {Bytes(236'821'614)}}}});
  EXPECT_EQ(task_counts(full)[2], task_counts(whatif::predict(job("csv_round_trip/sf5")))[2]);
  EXPECT_FALSE(full.notes.has(Code::sources_left_out));
}

TEST(Source, WinsOverTheDataScaleAndSetsTheFiles) {
  const Workload sample = job("export/sf0.1");
  const auto tasks = [&](std::int64_t files, double scale) {
    return task_counts(whatif::predict(
                           sample, {.data_scale = scale, .source_sizes = {{"ORDERS", {mib(900), files}}}}))
        .back();
  };
  EXPECT_EQ(tasks(8, 1), 8);
  EXPECT_EQ(tasks(8, 500), 8);
  EXPECT_NEAR(tasks(3200, 1), 3200.0 / 30, 3);  // Each weighs its 4 MiB of open cost too.
}

TEST(Source, OneThatIsLeftOutIsNamedAndOneThatIsNotThereIsRefused) {
  const Workload sample = job("revenue/sf0.1");
  EXPECT_TRUE(mentions(whatif::predict(sample, {.source_sizes = {{"lineitem", {gib(1)}}}}).notes.warnings(),
                       "/orders"));
  EXPECT_TRUE(contains(refusal([&] {
                         whatif::predict(sample, {.source_sizes = {{"lines", {gib(1)}}}});
                       }),
                       "no source is named \"lines\""));
}

TEST(Source, OneThatASampleLeavesOutGrowsAsTheRestUnlessItIsMostOfTheSample) {
  const Workload sample = job("revenue/sf0.1");
  const auto only = [](const char* name) {
    return Config{.source_sizes = {*full_size.source_sizes.find(name)}};
  };
  EXPECT_NEAR(seconds(sample, only("lineitem")) / seconds(sample, full_size), 1, 0.1);
  EXPECT_LT(seconds(sample, overlay(only("lineitem"), {.data_scale = 1})), 0.9 * seconds(sample, full_size));
  EXPECT_TRUE(
      contains(refusal([&] { seconds(sample, only("orders")); }), "/lineitem, which is most of this sample"));
}

TEST(Sample, SaysWhatItCannotShow) {
  const Notes joined = whatif::predict(job("revenue/sf0.1"), full_size).notes;
  EXPECT_TRUE(joined.has(Code::sample_rates));
  EXPECT_TRUE(joined.has(Code::sample_hides_skew));
  EXPECT_FALSE(joined.has(Code::sample_has_few_rows));
  EXPECT_FALSE(whatif::predict(job("revenue/sf5"), {.data_scale = 2}).notes.has(Code::sample_hides_skew));
  EXPECT_TRUE(
      whatif::predict(job("few_rows/sample"), {.data_scale = 1000}).notes.has(Code::sample_has_few_rows));
}

TEST(Sample, AnEmptyJoinGivesOnlyAPartOfTheJob) {
  const whatif::Prediction full = whatif::predict(job("empty_join/sample"), {.data_scale = 50});
  EXPECT_TRUE(
      contains(refusal([] { whatif::predict(job("empty_join/sample"), full_size); }), "matched no rows"));
  EXPECT_TRUE(full.partial);
  EXPECT_TRUE(full.notes.has(Code::sample_join_is_empty));
}

TEST(LocalLog, OnGlueItIsSlowerAndLessSureAndSaysSo) {
  const Workload local = job("export/sf5");
  const Config glue{.worker_type = "G.1X", .workers = 2, .executor_cores = 2};
  const whatif::Prediction here = whatif::predict(local), there = whatif::predict(local, glue);
  const auto width = [](const whatif::Prediction& run) {
    return to_seconds(run.range->spark_time.high) / to_seconds(run.range->spark_time.low);
  };
  EXPECT_TRUE(here.notes.has(Code::local_machine));
  EXPECT_TRUE(there.notes.has(Code::local_on_glue));
  EXPECT_EQ(whatif::predict(local, {.workers = 10}).cluster.worker_type, "G.1X");
  EXPECT_GT(there.spark_time, 2 * here.spark_time);
  EXPECT_GT(width(there), 1.5 * width(here));
  EXPECT_LT(seconds(local, overlay(glue, {.assume = {{"local_speed", 1}}})),
            to_seconds(there.spark_time) / 2);
  EXPECT_EQ(glue::built_in_catalogue().assumption("local_speed").value, workload::glue_pace);
}

}  // namespace
}  // namespace gluesim::testing
