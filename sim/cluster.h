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
};

/// Spark's dynamic allocation. Cluster::executors are those asked for at the start.
struct Allocation {
  std::uint32_t min_executors = 1;
  std::uint32_t max_executors = 1;
  Duration arrival_delay{};  ///< From a request to the executor's first task.
  Duration backlog_timeout = std::chrono::seconds(1);
  Duration idle_timeout = std::chrono::seconds(60);
  double ratio = 1;
};

struct Cluster {
  std::vector<Executor> executors;
  Duration slot_delay{};       ///< A slot stands empty this long between two tasks.
  Duration launch_interval{};  ///< The driver launches at most one task in this time.
  /// Added to a task that is launched before any task at all has ended on its executor.
  Duration executor_warmup{};
  std::optional<Allocation> allocation;
};

}  // namespace gluesim::sim
