#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/time.h"

namespace gluesim::sim {

struct Executor {
  Time arrives{};
  std::optional<Time> leaves;  ///< It takes no task after this, and what it runs or holds is lost.
  std::uint32_t slots = 1;
  std::uint32_t vcpus = 1;
  bool drains = false;    ///< When it leaves, its tasks still end and its output stays.
  Duration silent_for{};  ///< It was dead this long before it leaves, so that no task ends on it then.
};

/// Spark's dynamic allocation. Cluster::executors are those asked for at the start, and later ones have
/// the shape of the first.
struct Allocation {
  std::uint32_t min_executors = 1;
  std::uint32_t max_executors = 1;
  Duration arrival_delay{};  ///< From a request to the executor's first task.
  Duration backlog_timeout = std::chrono::seconds(1);
  Duration idle_timeout = std::chrono::seconds(60);
  double ratio = 1;
};

/// Spark's speculation: a second attempt of a slow task, on another executor.
struct Speculation {
  double quantile = 0.75;   ///< The share of a stage's tasks that must have succeeded first.
  double multiplier = 1.5;  ///< A task is slow after this many times their median.
};

struct Failures {
  double task_rate = 0;                 ///< The chance that an attempt fails, somewhere along its way.
  std::uint32_t max_task_failures = 4;  ///< This many of one task abort the application.
  std::uint32_t restarts = 0;           ///< How often an aborted application starts again from nothing.
  Duration restart_delay{};
  double executor_losses_per_second = 0;  ///< For each executor that has no time set to leave.
  Time losses_until{};                    ///< So that a task longer than any executor's life still ends.
  Duration replacement_delay{};           ///< Under allocation, its own rules replace an executor.
  std::uint64_t seed = 0;                 ///< Mixed with RunOptions::seed.
};

struct Cluster {
  std::vector<Executor> executors;
  Duration slot_delay{};       ///< A slot stands empty this long between two tasks.
  Duration launch_interval{};  ///< The driver launches at most one task in this time.
  /// Added to a task that is launched before any task at all has ended on its executor.
  Duration executor_warmup{};
  std::optional<Allocation> allocation;
  std::optional<Speculation> speculation;
  Failures failures;
};

}  // namespace gluesim::sim
