#include "sim/task_graph.h"

#include <algorithm>
#include <numeric>

namespace gluesim::sim {

TaskIndex TaskGraph::tasks_in(const Stage& stage) const {
  if (counts.empty()) return stage.task_count;
  const auto first = counts.begin() + stage.first_task;
  return std::accumulate(first, first + stage.task_count, TaskIndex{0});
}

bool TaskGraph::has_groups() const {
  return std::any_of(counts.begin(), counts.end(), [](TaskIndex count) { return count > 1; });
}

TaskGraph ungrouped(const TaskGraph& graph, TaskIndex tail) {
  TaskGraph result{.stages = graph.stages, .resources = graph.resources, .pools = graph.pools};
  for (std::size_t s = 0; s < graph.stages.size(); ++s) {
    const Stage& from = graph.stages[s];
    Stage& stage = result.stages[s];
    stage.first_task = static_cast<TaskIndex>(result.durations.size());
    for (Demand& demand : stage.demands) demand.units.clear();
    const auto copy = [&](TaskIndex entry, TaskIndex copies, TaskIndex count) {
      const TaskIndex task = from.first_task + entry;
      result.durations.insert(result.durations.end(), copies, graph.durations[task]);
      result.counts.insert(result.counts.end(), copies, count);
      if (!graph.copy_durations.empty())
        result.copy_durations.insert(result.copy_durations.end(), copies, graph.copy_durations[task]);
      for (std::size_t d = 0; d < stage.demands.size(); ++d) {
        std::vector<double>& units = stage.demands[d].units;
        units.insert(units.end(), copies, from.demands[d].units[entry]);
      }
    };
    const TaskIndex tasks = graph.tasks_in(from);
    TaskIndex before_tail = tasks - std::min(tasks, tail);
    for (TaskIndex entry = 0; entry < from.task_count; ++entry) {
      const TaskIndex count = graph.count_of(from.first_task + entry), kept = std::min(count, before_tail);
      before_tail -= kept;
      if (kept > 0) copy(entry, 1, kept);
      if (count > kept) copy(entry, count - kept, 1);
    }
    stage.task_count = static_cast<TaskIndex>(result.durations.size()) - stage.first_task;
  }
  return result;
}

}  // namespace gluesim::sim
