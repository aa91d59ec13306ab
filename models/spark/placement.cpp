#include "models/spark/placement.h"

#include <algorithm>
#include <cmath>

namespace gluesim::spark {
namespace {

std::uint32_t level_before(const Plan& plan, const sim::Stage& stage) {
  if (!stage.after_count) {
    std::uint32_t level = 0;
    for (const sim::StageIndex parent : stage.after) level = std::max(level, plan.stages[parent].level);
    return level;
  }
  std::vector<std::uint32_t> levels = {0};
  for (const sim::StageIndex parent : stage.after) levels.push_back(plan.stages[parent].level);
  const auto last_needed =
      levels.begin() + std::min<std::ptrdiff_t>(*stage.after_count, std::ssize(stage.after));
  std::nth_element(levels.begin(), last_needed, levels.end());
  return *last_needed;
}

/// Spark asks for as many executors as its tasks fill (ExecutorAllocationManager), and keeps those that hold
/// output.
void scale_out(int ceiling, Plan& plan) {
  const AllocationSettings& rules = plan.settings.allocation;
  const auto needed = [&](std::int64_t tasks) {
    return static_cast<int>(std::min<double>(
        ceiling, std::ceil(static_cast<double>(tasks) * rules.ratio / plan.slots_per_executor)));
  };
  struct Level {
    std::int64_t tasks = 0;
    bool leaves_output = false;
    int held_before = 0;
  };
  std::vector<Level> levels(plan.executors_at.size());
  for (sim::StageIndex s = 0; s < plan.stages.size(); ++s) {
    Level& level = levels[plan.stages[s].level];
    level.tasks += plan.tasks_in(s);
    level.leaves_output = level.leaves_output || plan.graph.stages[s].output_needed_until;
  }
  int held = std::clamp(rules.min_executors, 1, ceiling);
  for (std::size_t l = 0; l < levels.size(); ++l) {
    levels[l].held_before = held;
    plan.executors_at[l] = std::max(held, needed(levels[l].tasks));
    if (levels[l].leaves_output) held = plan.executors_at[l];
  }
  // Executors come one by one, and each fills up with tasks of the stage that is first in line.
  for (sim::StageIndex s = 0; s < plan.stages.size(); ++s)
    plan.stages[s].executors = std::max(levels[plan.stages[s].level].held_before, needed(plan.tasks_in(s)));
}

}  // namespace

Plan placed(const Hardware& hardware, Plan plan) {
  std::uint32_t deepest = 0;
  for (sim::StageIndex s = 0; s < plan.stages.size(); ++s) {
    const sim::Stage& stage = plan.graph.stages[s];
    plan.stages[s].level = level_before(plan, stage) + (stage.task_count > 0 ? 1 : 0);
    plan.stages[s].executors = hardware.executors;
    deepest = std::max(deepest, plan.stages[s].level);
  }
  plan.executors_at.assign(deepest + 1, hardware.executors);
  if (hardware.auto_scaling) scale_out(hardware.executors, plan);
  return plan;
}

}  // namespace gluesim::spark
