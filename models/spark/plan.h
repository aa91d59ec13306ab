#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/base/note.h"
#include "models/spark/settings.h"
#include "models/workload/workload.h"
#include "sim/task_graph.h"

namespace gluesim::spark {

using workload::TaskSize;

enum class StageKind : std::uint8_t { tasks, driver_work, planning, external_wait, commit };

/// Where a stage of the TaskGraph came from.
struct PlannedStage {
  StageKind kind = StageKind::tasks;
  std::optional<std::uint32_t> action;
  /// The step as it was planned, in the Workload or in Plan::rewritten. Null for driver work.
  const workload::Step* step = nullptr;
  double growth = 1;          ///< Of the step's input, over the Workload's.
  double emitted_growth = 1;  ///< Of the rows that it hands on, keeps or returns.
  Bytes spilled;              ///< To disk.
  Seconds fetch_wait{};       ///< Over all its tasks, like the next two.
  Seconds spilling{};
  Seconds missing{};                    ///< On cached partitions that do not fit.
  bool recorded_tasks = false;          ///< Its tasks are the recorded ones, one for one.
  std::vector<sim::TaskIndex> repeats;  ///< The earlier tasks that its own run again, if they do.
  /// Those that its tasks spread over. Under Auto Scaling, the fewest that they might, until a run tells.
  int executors = 1;
};

/// What an entry of a plan's task columns stands for.
enum class Entries : std::uint8_t {
  each_task,
  groups,  ///< In a large stage, like tasks in a row. See sim::TaskGraph::counts.
};

/// The tasks that Spark would run on one cluster. It points into its Workload.
struct Plan {
  sim::TaskGraph graph;
  std::vector<PlannedStage> stages;  ///< Beside graph.stages.
  std::vector<TaskSize> sizes;       ///< Beside graph.durations.
  Settings settings;                 ///< At start-up.
  int slots_per_executor = 1;
  /// Set when a join, a write or a source's files changed.
  std::shared_ptr<const workload::Workload> rewritten;
  Notes notes;

  std::span<const TaskSize> sizes_of(sim::StageIndex stage) const { return rows_of(sizes, stage); }
  std::span<const Duration> times_of(sim::StageIndex stage) const { return rows_of(graph.durations, stage); }
  std::span<const sim::TaskIndex> counts_of(sim::StageIndex stage) const {
    return rows_of(graph.counts, stage);
  }
  std::int64_t tasks_in(sim::StageIndex stage) const { return graph.tasks_in(graph.stages[stage]); }
  Duration task_time(sim::StageIndex stage) const;
  double task_seconds(sim::StageIndex stage) const { return to_seconds(task_time(stage)); }
  /// Of `amount(size)`, over the stage's tasks.
  template <class Amount>
  double sum(sim::StageIndex stage, Amount amount) const {
    double total = 0;
    auto count = counts_of(stage).begin();
    for (const TaskSize& size : sizes_of(stage)) total += amount(size) * static_cast<double>(*count++);
    return total;
  }
  /// A stage's part of a column that has a row for every entry.
  template <class Column>
  auto rows_of(Column& column, sim::StageIndex stage) const -> decltype(std::span(column)) {
    return std::span(column).subspan(graph.stages[stage].first_task, graph.stages[stage].task_count);
  }
};

/// Its tasks have sizes, and no durations yet. `config` is the user's own, without the baseline.
/// Throws InputError for a bad setting or too many tasks.
Plan plan(const workload::Workload& workload, const Hardware& hardware, const workload::Config& config,
          Entries entries = Entries::each_task);

/// Gives each task of a timed plan an entry of its own, as the engine's timeline numbers them.
void ungroup(Plan& plan);

}  // namespace gluesim::spark
