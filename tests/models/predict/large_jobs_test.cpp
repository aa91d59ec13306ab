#include <fmt/core.h>
#include <gtest/gtest.h>
#include <functional>

#include "models/predict/deploy.h"
#include "models/whatif/sweep.h"
#include "tests/support/lab.h"
#include "tests/support/scenarios.h"

namespace gluesim::scenario_test {
namespace {

Workload large_job(std::string_view source) {
  return from_text(fmt::format(
      R"({{"cluster": {{"worker_type": "G.2X", "workers": 20}},
          "sources": {{"a": {{{}, "size": "300 GB", "files": 700}}, "b": {{"format": "parquet", "size": "20 GB"}}}},
          "steps": [{{"read": "a"}}, {{"filter": "40%"}}, {{"cache": true}}, {{"count": true}},
                    {{"join": "b", "hot_keys": "2%"}}, {{"window": true}}, {{"sort": true}}, {{"write": "out"}}]}})",
      source));
}

void expect_groups_change_no_task(const Workload& job, const Config& config) {
  const glue::Cluster cluster = glue::resolve_cluster(glue::built_in_catalogue(), job.baseline, config);
  spark::Plan each = spark::plan(job, cluster.hardware, config),
              grouped = spark::plan(job, cluster.hardware, config, spark::Entries::groups);
  EXPECT_LT(2 * grouped.sizes.size(), each.sizes.size());
  const auto fullness = [&](spark::Plan& plan) {
    const predict::Deployment deployment = predict::deploy(job, cluster, plan);
    const sim::Run ran = predict::run_plan(cluster, deployment, plan);
    return predict::judge_capacity(predict::pressures_in(ran, job, cluster, plan, deployment), job, cluster,
                                   plan)
        .fullness;
  };
  EXPECT_NEAR(fullness(grouped) / fullness(each), 1, 1e-3);
  ASSERT_EQ(grouped.stages.size(), each.stages.size());
  for (sim::StageIndex stage = 0; stage < each.stages.size(); ++stage) {
    EXPECT_EQ(grouped.tasks_in(stage), each.tasks_in(stage));
    EXPECT_NEAR(grouped.task_seconds(stage), each.task_seconds(stage), 1e-4 * each.task_seconds(stage));
    EXPECT_EQ(grouped.graph.stages[stage].demands.size(), each.graph.stages[stage].demands.size());
  }
}

TEST(LargeJobs, GroupsHoldTheSameTasksAsAPlanOfEach) {
  for (const char* source : {R"("format": "parquet", "row_group_size": "96 MiB")", R"("format": "iceberg")",
                             R"("format": "json", "dynamic_frame": true)"}) {
    SCOPED_TRACE(source);
    expect_groups_change_no_task(large_job(source), {});
  }
  expect_groups_change_no_task(testing::fitted(testing::lab_run("json_to_parquet/G.1Xx10")),
                               {.workers = 40, .data_scale = 300});
}

TEST(LargeJobs, CoalesceMergesEmptySplitsWithTheirTrueNeighbours) {
  const Workload job = from_text(R"({"cluster": {"worker_type": "G.1X", "workers": 10},
      "sources": {"a": {"format": "parquet", "size": "100 GiB", "files": 200, "row_group_size": "512 MiB"}},
      "steps": [{"read": "a"}, {"coalesce": 20}, {"write": "out"}]})");
  const auto detail = whatif::predict(job, {}, {.range = false, .detail = true}).detail;
  ASSERT_EQ(detail->plan.sizes.size(), 20);
  for (const spark::TaskSize& size : detail->plan.sizes) EXPECT_NEAR(size.read / gib(5).real(), 1, 0.11);
}

TEST(LargeJobs, AStatedRateLimitKeepsTheRangeNarrow) {
  const Workload job = from_text(R"({"cluster": {"worker_type": "G.2X", "workers": 140},
      "limits": {"api": {"rows_per_second": 1000}},
      "sources": {"a": {"format": "parquet", "size": "400 GB", "rows": "20M", "limit": "api"}},
      "steps": [{"read": "a"}, {"write": "out"}]})");
  const whatif::Prediction run = whatif::predict(job);
  EXPECT_GT(run.spark_time, Seconds(19'500));
  EXPECT_LT(run.range.value_or(whatif::Range()).spark_time.high, 1.05 * run.spark_time);
}

TEST(LargeJobs, TheDetailHasEachTaskAndTheSameTime) {
  const Workload job = large_job(R"("format": "parquet")");
  const whatif::Prediction traced = whatif::predict(job, {}, {.range = false, .detail = true});
  EXPECT_EQ(traced.spark_time, run(job).spark_time);
  std::int64_t tasks = 0;
  for (const whatif::StagePrediction& stage : traced.stages) tasks += stage.tasks;
  EXPECT_EQ(std::ssize(traced.detail->plan.sizes), tasks);
  EXPECT_EQ(std::ssize(traced.detail->run.timeline), tasks);
}

TEST(LargeJobs, TwoDrawsGiveTheRangeOfAllEvenWhereOneTaskDecides) {
  for (const char* last : {"10s", "2000s"}) {
    const Workload job = from_text(fmt::format(
        R"({{"cluster": {{"worker_type": "G.2X", "workers": 140}},
            "stages": [{{"tasks": 5000, "time": "60s", "spread": 0.2}}, {{"tasks": 1, "time": "{}", "spread": 0.3}}]}})",
        last));
    // Any chance of a mishap has every draw simulated.
    const auto all =
        whatif::predict(job, {.assume = {{"worker_losses_per_hour", 1e-12}}}).range.value_or(whatif::Range());
    const auto two = whatif::predict(job).range.value_or(whatif::Range());
    EXPECT_NEAR(Seconds(two.spark_time.low) / all.spark_time.low, 1, 0.03) << last;
    EXPECT_NEAR(Seconds(two.spark_time.high) / all.spark_time.high, 1, 0.03) << last;
  }
}

/// Rounds that differ a little, after a cache that all of them read.
Workload loop(int rounds) {
  std::string steps = R"({"read": "a"}, {"cache": true, "as": "kept"}, {"count": true})";
  for (int round = 0; round < rounds; ++round) {
    steps += fmt::format(
        R"(, {{"read": "kept"}}, {{"filter": "{}%"}}, {{"repartition": 8}}, {{"write": "out"}}, {{"driver": "20s"}})",
        40 + round * 7 % 20);
  }
  return from_text(fmt::format(R"({{"cluster": {{"worker_type": "G.1X", "workers": 12}},
      "sources": {{"a": {{"format": "parquet", "size": "1 GB"}}}}, "steps": [{}]}})",
                               steps));
}

TEST(LargeJobs, AFewRoundsOfALoopStandForAll) {
  const Workload job = loop(110);
  const predict::Abridged few =
      predict::abridge(job, {}, glue::built_in_catalogue()).value_or(predict::Abridged());
  ASSERT_FALSE(few.repeats.empty());
  EXPECT_LT(5 * few.workload.actions.size(), job.actions.size());
  for (const Config& config : {Config{}, Config{.workers = 3}, Config{.workers = 30, .auto_scaling = true}}) {
    const whatif::Prediction whole = run(job, config),
                             part = whatif::predict(few.workload, config,
                                                    {.range = false, .repeats = few.repeats});
    EXPECT_NEAR(Seconds(part.spark_time) / whole.spark_time, 1, 0.02);
    EXPECT_NEAR(part.bill.cost.dollars / whole.bill.cost.dollars, 1, 0.02);
  }
  EXPECT_FALSE(predict::abridge(loop(5), {}, glue::built_in_catalogue()));
}

Workload loop_of_stages(const std::function<std::string(int)>& more_of_round) {
  std::string stages;
  for (int round = 0; round < 210; ++round) {
    stages += fmt::format(R"({}{{"stages": [{{"tasks": 40, "time": "10s"{}}}]}})", round > 0 ? "," : "",
                          more_of_round(round));
  }
  return from_text(fmt::format(R"({{"cluster": {{"worker_type": "G.1X", "workers": 3}},
      "limits": {{"loose": {{"rows_per_second": 1e6}}, "tight": {{"rows_per_second": 1000}}}}, "steps": [{}]}})",
                               stages));
}

whatif::Prediction abridged_run(const Workload& job, const Config& config) {
  const predict::Abridged few =
      predict::abridge(job, {}, glue::built_in_catalogue()).value_or(predict::Abridged());
  return whatif::predict(few.workload, config, {.range = false, .repeats = few.repeats});
}

TEST(LargeJobs, RoundsUnderDifferentLimitsAreNotAlike) {
  const Workload job = loop_of_stages([](int round) {
    return fmt::format(R"(, "rows": 40000, "limit": "{}")", round % 2 == 0 ? "loose" : "tight");
  });
  EXPECT_NEAR(Seconds(abridged_run(job, {.workers = 11}).spark_time) / run(job, {.workers = 11}).spark_time,
              1, 0.01);
}

TEST(LargeJobs, TheOneRoundThatRunsOutOfMemoryIsKept) {
  const Workload job = loop_of_stages([](int round) { return round == 100 ? R"(, "memory": "3 GB")" : ""; });
  EXPECT_EQ(abridged_run(job, {}).verdict.outcome, whatif::Outcome::out_of_memory);
}

TEST(LargeJobs, ASweepOfALoopSimulatesAllThatItNamesInFull) {
  const Workload job = loop(110);
  const whatif::Sweep sweep =
      whatif::sweep(job, {.worker_types = {"G.1X"}}, {}, {.ranges = false, .effort = 0});
  EXPECT_TRUE(std::any_of(sweep.candidates.begin(), sweep.candidates.end(),
                          [](const whatif::Candidate& candidate) { return candidate.screened; }));
  for (const auto named : {sweep.recommended, sweep.cheapest, sweep.fastest, sweep.plateau}) {
    const whatif::Candidate& candidate = sweep.candidates.at(named.value_or(sweep.candidates.size()));
    EXPECT_FALSE(candidate.screened);
    EXPECT_EQ(candidate.prediction.spark_time, run(job, candidate.prediction.config).spark_time);
  }
}

}  // namespace
}  // namespace gluesim::scenario_test
