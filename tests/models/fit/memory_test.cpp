// Predictions from real Spark runs that spilled, died, lost an executor or scaled by themselves.
#include <gmock/gmock.h>

#include "models/fit/memory/death.h"
#include "models/whatif/load.h"
#include "models/whatif/sweep.h"

namespace gluesim::whatif {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using workload::Capacity;
using workload::Config;
using workload::Workload;

std::string failure_log(const std::string& name) { return "tests/data/failures/" + name + ".zstd"; }
std::string lab_log(const std::string& name) { return "bench/accuracy/logs/" + name + ".zstd"; }

Workload model_of(const std::vector<std::string>& logs) { return load_job(logs).workload; }

Prediction run(const Workload& workload, const Config& config = {}) {
  return predict(workload, config, {.range = false});
}

Outcome outcome_at(const std::string& log, double data_scale) {
  return run(model_of({failure_log(log)}), {.data_scale = data_scale}).verdict.outcome;
}

/// The predicted time of one log's job under `config`, over the real time of the other log.
double ratio_to(const std::string& truth, const std::string& from, const Config& config = {}) {
  return to_seconds(run(model_of({from}), config).spark_time) / to_seconds(inputs::read_event_log(truth).end);
}

TEST(RecordedMemory, AGatheredGroupFailsWhereItReallyDid) {
  EXPECT_EQ(outcome_at("hot_group-200000", 1), Outcome::succeeds);
  EXPECT_EQ(outcome_at("hot_group-200000", 3), Outcome::succeeds);
  EXPECT_EQ(outcome_at("hot_group-200000", 15), Outcome::out_of_memory);
  EXPECT_EQ(outcome_at("hot_group-600000", 1), Outcome::succeeds);
  EXPECT_EQ(outcome_at("hot_group-600000", 5), Outcome::out_of_memory);
}

TEST(RecordedMemory, AHashJoinFailsWhereItReallyDid) {
  EXPECT_EQ(outcome_at("hot_hash_join-400000", 1), Outcome::succeeds);
  EXPECT_EQ(outcome_at("hot_hash_join-400000", 3), Outcome::out_of_memory);
}

TEST(RecordedMemory, TheRecordedClusterSpillsWhatWasRecorded) {
  for (const char* name : {"star_join/G.1Xx4-tight", "window_dedup/G.1Xx4-tight", "star_join/G.1Xx4-roomy"}) {
    const LoadedJob job = load_job(std::vector{lab_log(name)});
    Bytes recorded, predicted;
    for (const recording::Stage& stage : job.recordings[0].stages) {
      for (const recording::Task& task : stage.tasks) recorded += task.metrics().disk_spilled;
    }
    for (const StagePrediction& stage : run(job.workload).stages) predicted += stage.spilled;
    EXPECT_NEAR(predicted.real(), recorded.real(), 1e-4 * recorded.real()) << name;
  }
}

TEST(RecordedMemory, SpillIsPredictedBothWays) {
  for (const std::string job : {"star_join", "window_dedup"}) {
    const std::string roomy = lab_log(job + "/G.1Xx4-roomy");
    const std::string tight = lab_log(job + "/G.1Xx4-tight");
    EXPECT_NEAR(ratio_to(tight, roomy, {.conf = {{"spark.memory.fraction", "0.012"}}}), 1, 0.15) << job;
    EXPECT_NEAR(ratio_to(roomy, tight, {.conf = {{"spark.memory.fraction", "0.6"}}}), 1, 0.15) << job;
  }
}

TEST(RecordedMemory, ARunThatSucceededOverrulesTheEstimate) {
  std::vector runs{inputs::read_event_log(failure_log("hot_group-600000"))};
  runs[0].settings["spark.executor.memory"] = "512m";
  const Workload workload = fit::fit_job(runs, {}).workload;
  EXPECT_EQ(run(workload).verdict.outcome, Outcome::succeeds);
  EXPECT_FALSE(run(workload).verdict.near_limit);
  EXPECT_EQ(run(workload, {.data_scale = 2}).verdict.outcome, Outcome::out_of_memory);
}

TEST(RecordedLoss, IsReplayedAndIsNotCarriedToOtherClusters) {
  const std::string lost = failure_log("lost_executor-lost");
  const std::string whole = failure_log("lost_executor-whole");
  EXPECT_NEAR(ratio_to(lost, lost), 1, 0.03);
  EXPECT_NEAR(ratio_to(whole, lost, {.auto_scaling = false}), 1, 0.03);
}

TEST(RecordedScaling, IsPredictedBothWays) {
  const std::string fixed = lab_log("idle_phases/G.1Xx7-cold");
  const std::string scaled = lab_log("idle_phases/G.1Xx7-auto");
  const Config scaling{.conf = {{"spark.dynamicAllocation.executorIdleTimeout", "10s"}},
                       .auto_scaling = true};
  const Config not_scaling{.workers = 7, .auto_scaling = false};
  EXPECT_NEAR(ratio_to(scaled, fixed, scaling), 1, 0.06);
  EXPECT_NEAR(ratio_to(fixed, scaled, not_scaling), 1, 0.06);
  EXPECT_NEAR(run(model_of({fixed}), scaling).executor_time * 1.0 / run(model_of({scaled})).executor_time, 1,
              0.2);
  EXPECT_NEAR(run(model_of({scaled}), not_scaling).executor_time * 1.0 / run(model_of({fixed})).executor_time,
              1, 0.06);
}

TEST(Death, MessagesTellWhatRanOut) {
  const std::string lost = "Job aborted due to stage failure: Lost task 3.3 in stage 2.0: ";
  const std::pair<std::string, Capacity> messages[] = {
      {"java.lang.OutOfMemoryError: Java heap space", Capacity::driver_heap},
      {"Not enough memory to build and broadcast the table to all worker nodes", Capacity::driver_heap},
      {lost + "java.lang.OutOfMemoryError: GC overhead limit exceeded", Capacity::executor_heap},
      {lost + "SparkOutOfMemoryError: Unable to acquire 65536 bytes of memory", Capacity::execution_memory},
      {lost + "PythonException: Traceback\nMemoryError", Capacity::python_memory},
      {lost + "Container killed by YARN for exceeding memory limits", Capacity::python_memory},
      {lost + "SparkOutOfMemoryError: error while calling spill(): No space left on device", Capacity::disk},
      {"results of 9 tasks (1100.0 MiB) is bigger than spark.driver.maxResultSize", Capacity::result_size},
      {"Cannot broadcast the table that is larger than 8.0 GiB: 9.1 GiB", Capacity::broadcast_size}};
  for (const auto& message : messages) {
    const std::optional<fit::Death> death = fit::read_error(message.first);
    ASSERT_TRUE(death) << message.first;
    EXPECT_EQ(death->capacity, message.second) << message.first;
  }
  EXPECT_FALSE(fit::read_error(lost + "java.lang.NullPointerException"));
}

TEST(Death, ALossThatTheRunSurvivedIsNone) {
  EXPECT_FALSE(fit::find_death(inputs::read_event_log(failure_log("lost_executor-lost"))));
}

TEST(Death, AloneItRulesOutWhatCannotHelpAndRecommendsNothing) {
  const Workload workload = model_of({failure_log("hot_group-3000000")});
  EXPECT_THAT(workload.notes.warnings(),
              Contains(AllOf(HasSubstr("executor heap in stage 2"), HasSubstr("lower bound"),
                             HasSubstr("more workers cannot help"))));
  EXPECT_EQ(run(workload).verdict.outcome, Outcome::out_of_memory);
  EXPECT_EQ(run(workload, {.workers = 50}).verdict.outcome, Outcome::out_of_memory);
  EXPECT_EQ(run(workload, {.worker_type = "G.2X"}).verdict.outcome, Outcome::succeeds);
  EXPECT_FALSE(sweep(workload, {.workers = {2, 3}}).recommended);
}

TEST(Death, TasksThatCrowdEachOtherOutAreHelpedByFewerSlots) {
  const Workload workload = model_of({failure_log("hot_hash_join-1200000")});
  EXPECT_EQ(run(workload).verdict.outcome, Outcome::out_of_memory);
  EXPECT_EQ(run(workload, {.conf = {{"spark.task.cpus", "4"}}}).verdict.outcome, Outcome::succeeds);
}

TEST(Death, BesideAGoodRunItGivesAWholeRecommendation) {
  const Workload workload = model_of({failure_log("hot_group-3000000"), failure_log("hot_group-200000")});
  EXPECT_FALSE(workload.partial);
  EXPECT_THAT(workload.notes.warnings(), Contains(HasSubstr("It had 15 times the data")));
  EXPECT_NEAR(run(workload).config.data_scale.value_or(1), 15, 0.5);
  EXPECT_GT(run(workload).spark_time, run(workload, {.data_scale = 1}).spark_time);
  EXPECT_EQ(run(workload, {.conf = {{"spark.executor.memory", "2g"}}}).verdict.outcome,
            Outcome::out_of_memory);
  const Sweep result = sweep(workload, {.worker_types = {"G.1X", "G.2X"}, .workers = {2, 3}});
  EXPECT_EQ(result.today.verdict.outcome, Outcome::out_of_memory);
  ASSERT_TRUE(result.recommended);
  EXPECT_GE(result.candidates[*result.recommended].prediction.cluster.hardware.executor_heap, gib(4));
}

}  // namespace
}  // namespace gluesim::whatif
