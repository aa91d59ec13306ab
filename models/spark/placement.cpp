#include "models/spark/placement.h"

#include <algorithm>
#include <cmath>

namespace gluesim::spark {

Plan placed(const Hardware& hardware, Plan plan) {
  const AllocationSettings& rules = plan.settings.allocation;
  for (sim::StageIndex s = 0; s < plan.stages.size(); ++s) {
    double executors = hardware.executors;
    if (hardware.auto_scaling) {
      // ExecutorAllocationManager.maxNumExecutorsNeededPerResourceProfile
      const double filled =
          std::ceil(static_cast<double>(plan.tasks_in(s)) * rules.ratio / plan.slots_per_executor);
      executors = std::min(executors, std::max<double>({1, filled, 1.0 * rules.min_executors}));
    }
    plan.stages[s].executors = static_cast<int>(executors);
  }
  return plan;
}

void place_as_in(const sim::Run& run, const Hardware& hardware, Plan& plan) {
  if (!hardware.auto_scaling) return;
  for (sim::StageIndex s = 0; s < plan.stages.size(); ++s)
    plan.stages[s].executors = std::clamp(static_cast<int>(run.stages[s].executors), 1, hardware.executors);
}

}  // namespace gluesim::spark
