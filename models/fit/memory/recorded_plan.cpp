#include "models/fit/memory/recorded_plan.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace gluesim::fit {

spark::Plan recorded_plan(const recording::Recording& run, const workload::Workload& workload,
                          const spark::Hardware& hardware) {
  spark::Plan plan = spark::plan(workload, hardware, {});
  if (!hardware.auto_scaling) return plan;
  std::unordered_map<int, int> executors;
  for (const recording::Stage& stage : run.stages) {
    std::unordered_set<decltype(recording::Task::executor)> used;
    for (const recording::Task& task : stage.tasks) used.insert(task.executor);
    executors.try_emplace(stage.id, std::clamp(static_cast<int>(used.size()), 1, hardware.executors));
  }
  for (spark::PlannedStage& stage : plan.stages) {
    const auto found = executors.find(stage.step != nullptr ? stage.step->recorded.stage.value_or(-1) : -1);
    if (found != executors.end()) stage.executors = found->second;
  }
  return plan;
}

}  // namespace gluesim::fit
