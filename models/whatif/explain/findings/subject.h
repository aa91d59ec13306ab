#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/whatif/explain/finding.h"
#include "models/whatif/explain/timeline.h"
#include "models/whatif/load.h"
#include "models/whatif/predict.h"

namespace gluesim::whatif::findings {

using workload::Does;

/// Auto Scaling keeps the driver and one executor.
constexpr int fewest_workers_to_scale = 3;

/// A step, as it was planned and ran in the simulation.
struct StepRun {
  const workload::Step* step = nullptr;
  const workload::Source* source = nullptr;  ///< Null unless it reads one.
  /// For the first step that works on a source's files: the time of the actions that scan them.
  std::optional<Duration> source_span;
  bool rescanned = false;                      ///< Another step works on its source too.
  std::vector<const workload::Step*> readers;  ///< Of its shuffle or its cache.
  std::uint32_t action = 0;
  int stage = 0;  ///< The id that users see.
  std::int64_t tasks = 0;
  std::int64_t stage_tasks = 0;  ///< With those of a union's other branches.
  Time start{};
  Duration span{};
  Duration driver_before{};
  TaskTimes times;
  Seconds work{};        ///< The task time that follows its data: no fixed cost, warm-up or spill.
  Duration held_back{};  ///< Task time beyond the plan's, spent on shared limits.
  Bytes read, largest_read, spilled;
  double growth = 1;
  recording::RunSummary::Stage recorded;  ///< Only while the question is about the recorded run.
  std::optional<double> filter_keeps;     ///< The share of its rows, where the log's plan says.
  bool never_succeeded = false;  ///< Every recorded task failed, so their times say nothing of its work.

  const workload::FileScan* scan() const { return step->rule<workload::FileScan>(); }
  const workload::ShuffleRead* shuffle() const { return step->rule<workload::ShuffleRead>(); }
  bool runs(Does kind) const { return step->shape.operators.has(kind); }
  bool reads_rdd_shuffle() const {
    return shuffle() != nullptr && runs(Does::rdd_shuffle) && !runs(Does::exchange);
  }
};

/// An action's time outside its tasks, in the simulation.
struct ActionRun {
  Duration planning{}, commit{};
  Duration span{};
  spark::Settings settings;  ///< In force while it runs.
};

/// The job that the rules look at. It points into its arguments.
class Subject {
 public:
  /// `prediction` must have its detail. With `as_recorded`, evidence comes from the job's log.
  Subject(const LoadedJob& job, const Prediction& prediction, bool as_recorded,
          const glue::Catalogue& catalogue);

  const workload::Workload& workload;  ///< With its joins as they were planned.
  const Prediction& today;
  std::vector<StepRun> steps;
  std::vector<ActionRun> actions;  ///< Beside workload.actions.

  /// Why no saving can be priced: the job fails on this cluster, or its recorded run did.
  std::optional<Finding> failure;
  bool uses_kryo = false;
  const workload::Source* first_frame = nullptr;              ///< The first source that is a DynamicFrame.
  std::map<std::string_view, std::string_view> text_formats;  ///< "csv" or "json", by the name of a source.

  int slots() const { return today.slots; }
  const spark::Settings& settings(const StepRun& run) const { return actions[run.action].settings; }
  /// Auto Scaling is off, and would have an executor to release. It takes a simulation.
  bool can_auto_scale() const;
  /// Null for a step that planning fused into another.
  const StepRun* find(workload::StepId id) const;

 private:
  const workload::Workload& job_;
  const glue::Catalogue& catalogue_;
  std::map<workload::StepId, std::size_t> positions_;
};

/// Without a range or stages. Nothing for what Glue or the planner refuses: the user did not ask for it, so
/// that is no error of theirs.
std::optional<Prediction> try_predict(const workload::Workload& job, const workload::Config& config,
                                      const glue::Catalogue& catalogue);

/// The steps whose shuffle or cache it reads.
std::vector<workload::StepId> inputs_of(const workload::Step& step);

/// "Stage 4 (scan sales, at job.py:12)"
std::string place_of(const StepRun& run);
/// The place, and how many tasks took how long: as recorded where there is a log, or else as simulated.
std::string describe(const StepRun& run);

}  // namespace gluesim::whatif::findings
