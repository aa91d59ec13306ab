#pragma once

#include <cstdint>
#include <vector>

#include "models/recording/recording.h"

/// A log's stages with retries, overlaps and waiting told apart from the job's own work.
namespace gluesim::fit {

struct TaskRun {
  const recording::Task* task = nullptr;
  Duration held{};    ///< How long it kept its slot.
  Duration waited{};  ///< Its slot stood free this much longer than usual while it was pending (locality).
  Duration failed{};  ///< In attempts that threw an error before this one.
  std::uint32_t index = 0;         ///< The task's, at hand for sorting.
  bool first_of_stage = false;     ///< No task of its stage had ended on its executor.
  bool first_of_executor = false;  ///< No task at all had.
};

struct StageRun {
  const recording::Stage* stage = nullptr;  ///< Its first attempt.
  /// In index order: each partition's first success, with dropped ones filled in from the others.
  /// For a stage that never finished, whatever ran.
  std::vector<TaskRun> tasks;
  bool finished = false;
  Time ready{};  ///< When the driver could launch its first task.
  Time end{};
  double rows_read = 0;
  std::int64_t writers = 0;  ///< The tasks that wrote rows out.
};

struct StageRuns {
  std::vector<StageRun> stages;  ///< By submission. Those that ran no task are left out.
  Duration slot_delay{};
  Duration launch_interval{};
};

StageRuns stage_runs(const recording::Recording& run, int task_cpus);

}  // namespace gluesim::fit
