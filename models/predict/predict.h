#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/glue/billing.h"
#include "models/predict/loops.h"
#include "models/predict/outcome.h"
#include "models/spark/plan.h"
#include "sim/simulate.h"

namespace gluesim::predict {

struct StagePrediction {
  int id = 0;  ///< The recorded stage's, or else the step's.
  std::string name;
  std::int64_t tasks = 0;
  Time start{}, end{};
  Duration task_time{};
  Bytes spilled;
};

/// The 10th and 90th percentile for one future run.
template <class T>
struct Interval {
  T low{}, high{};
};

struct Range {
  Interval<Duration> spark_time, execution_time, wall_time, executor_time;
  Interval<Usd> cost;
  /// Every draw, in an order that all configurations share, so that two can be compared in pairs.
  std::vector<glue::Bill> draws;
  /// What the question changes and what the evidence cannot show, by the names in tuned.h.
  std::vector<std::pair<std::string_view, double>> doubts;
  std::vector<bool> failed;  ///< Beside the draws: it was aborted, or ran past its timeout.
};

/// The plan and its run, with the timeline. It points into the Workload.
struct Detail {
  spark::Plan plan;
  sim::Cluster cluster;
  sim::Run run;
};

/// What bounds the time of a like cluster: its tasks cannot end before task_time / slots + idle.
struct Load {
  Duration task_time{};
  Duration in_few_waves{};  ///< The part of it in stages so short that a change of slots may reshape them.
  Duration idle{};          ///< With no task running.
};

struct Prediction {
  workload::Config config;  ///< As asked, over Workload::changes.
  glue::Cluster cluster;
  int slots = 0;
  Verdict verdict;
  Duration spark_time{};
  Duration executor_time{};
  glue::Bill bill;
  std::optional<glue::Bill> on_largest_input;  ///< Where a recorded run had more data than the typical one.
  std::uint32_t peak_running_tasks = 0;
  Load load;
  std::optional<Range> range;
  std::vector<StagePrediction> stages;
  std::optional<std::string> partial;  ///< Why it covers only a part of the job.
  Notes notes;
  std::shared_ptr<const Detail> detail;

  bool succeeds() const { return verdict.outcome == Outcome::succeeds; }
};

struct PredictOptions {
  bool range = true;  ///< Up to 25 further simulations.
  bool stages = true;
  bool detail = false;
  /// On the recorded cluster, repeats the recorded run's own luck: its executors' times and its failures.
  bool replay = true;
  std::span<const Repeat> repeats;  ///< For an Abridged workload.
};

/// Predicts again without each assumption that the question gives, and warns of those that change nothing.
void note_idle_assumptions(const workload::Workload& workload, const workload::Config& question,
                           const glue::Catalogue& catalogue, Prediction& prediction);

/// A pure function, safe to call from many threads. Throws InputError for an impossible configuration.
Prediction predict(const workload::Workload& workload, const workload::Config& config = {},
                   const PredictOptions& options = {},
                   const glue::Catalogue& catalogue = glue::built_in_catalogue());

}  // namespace gluesim::predict
