#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <vector>

#include "sim/cluster.h"
#include "sim/task_graph.h"

namespace gluesim::sim {

struct StageSpan {
  Time submitted{};
  Time first_launch{};
  Time end{};                   ///< The first one: computing lost output again does not move it.
  std::uint32_t executors = 0;  ///< Those on which a task of it ended. Sure only with count_executors.
};

struct ExecutorLife {
  Time arrived{};
  Time left{};  ///< The run's end, if it stayed.
};

enum class AttemptEnd : std::uint8_t { succeeded, failed, killed };

struct Attempt {
  Time launch{};
  Time finish{};
  TaskIndex task = 0;  ///< Where the graph has groups, its position in ungrouped().
  StageIndex stage = 0;
  std::uint32_t executor = 0;
  std::uint16_t slot = 0;
  AttemptEnd end = AttemptEnd::succeeded;
};

struct Run {
  Time end{};            ///< With every restart. The spans and the timeline are those of the last start.
  bool aborted = false;  ///< A task failed too often, in every start. Only Failures::task_rate does this.
  std::vector<StageSpan> stages;
  /// Cluster::executors, then those added on the way. One that came too late has no life.
  std::vector<ExecutorLife> executors;
  Duration busy{};  ///< Summed over every attempt.
  Duration idle{};  ///< With no attempt running anywhere.
  std::uint32_t peak_running_tasks = 0;
  std::vector<Attempt> timeline;  ///< By launch. Kept only when asked for.
};

struct RunOptions {
  bool keep_timeline = false;
  std::uint64_t seed = 0;
  bool count_executors = false;
};

/// Tasks remain and nothing can ever run them.
struct Stalled : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A pure function of its arguments. Throws Stalled rather than return a run that did not end.
Run simulate(const TaskGraph& graph, const Cluster& cluster, const RunOptions& options = {});

}  // namespace gluesim::sim
