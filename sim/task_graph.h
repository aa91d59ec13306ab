#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "sim/time.h"

namespace gluesim::sim {

/// Positions in TaskGraph::stages, TaskGraph's task columns and TaskGraph::resources.
using StageIndex = std::uint32_t;
using TaskIndex = std::uint32_t;
using ResourceIndex = std::uint32_t;

/// Something that running tasks share, such as a database's rows or an executor's network bytes.
struct Resource {
  double units_per_second = 0;
  bool per_executor = false;  ///< Every executor has its own.
  bool is_held = false;  ///< A task takes its units for each second that it runs, as it does a connection.
};

/// What a stage's tasks take from a resource. A task ends no sooner than it has been served.
struct Demand {
  ResourceIndex resource = 0;
  std::vector<double> units;  ///< What one task takes, for each of the stage's entries.
};

/// A stage without tasks is driver work alone.
struct Stage {
  std::vector<StageIndex> after;  ///< Earlier stages that must end first.
  Duration driver_work{};         ///< Between the end of `after` and the stage's submission.
  /// Those of `after` whose shuffle output it reads. Output lost with its executor is computed again.
  std::vector<StageIndex> shuffle_parents;
  TaskIndex first_task = 0;
  TaskIndex task_count = 0;  ///< Its entries in the task columns. See TaskGraph::counts.
  /// FIFO serves jobs in the order of their first submission, and a job's stages by index.
  std::uint32_t job = 0;
  std::uint32_t pool = 0;
  /// Added to a task that is launched before any task of this stage has ended on its executor.
  Duration warmup{};
  /// The part of a task that computes. It stretches when an executor runs more than it has vCPUs.
  double cpu_share = 0;
  std::optional<std::uint32_t> max_running;  ///< A connection limit, for one.
  /// Its output holds the executors that made it until this stage ends (shuffle files, cache).
  std::optional<StageIndex> output_needed_until;
  std::vector<Demand> demands;
  /// It waits for only this many of `after`, whichever end first, as an item in a thread pool does.
  std::optional<std::uint32_t> after_count;
};

struct Pool {
  double weight = 1;
  std::uint32_t min_share = 0;
};

struct TaskGraph {
  std::vector<Stage> stages;        ///< Parents come before their children.
  std::vector<Duration> durations;  ///< Each task's time on its slot when nothing holds it back.
  /// What a speculative copy of each task would take. None means as long as the task itself.
  std::vector<Duration> copy_durations;
  std::vector<Resource> resources;
  std::vector<Pool> pools;  ///< FAIR pools. None means FIFO.
  /// How many like tasks in a row each entry stands for. None means one each. The engine advances such a
  /// group in batches, so that its cost follows the executors and not the tasks.
  std::vector<TaskIndex> counts;

  TaskIndex count_of(TaskIndex entry) const { return counts.empty() ? 1 : counts[entry]; }
  TaskIndex tasks_in(const Stage& stage) const;
  bool has_groups() const;
};

/// The same graph, with an entry of its own for each of the last `tail` tasks of every stage.
TaskGraph ungrouped(const TaskGraph& graph, TaskIndex tail = std::numeric_limits<TaskIndex>::max());

}  // namespace gluesim::sim
