#include "models/spark/disk.h"

#include <algorithm>

namespace gluesim::spark {
namespace {

/// For each stage, the last stage of the last action that reads its shuffle files. They are taken to be
/// cleaned up after that, which in truth waits for the driver's garbage collector.
std::vector<sim::StageIndex> last_uses(const Plan& plan) {
  std::vector<sim::StageIndex> last(plan.stages.size());
  sim::StageIndex action_end = 0;
  for (auto stage = static_cast<sim::StageIndex>(last.size()); stage-- > 0;) {
    if (stage + 1 == last.size() || plan.stages[stage + 1].action != plan.stages[stage].action) {
      action_end = stage;
    }
    last[stage] = std::max(last[stage], action_end);
    for (const sim::StageIndex writer : plan.graph.stages[stage].shuffle_parents) {
      last[writer] = std::max(last[writer], action_end);
    }
  }
  return last;
}

double shuffle_on_fullest_disk(const Plan& plan, sim::StageIndex stage, int executors) {
  double largest = 0;
  const double total = plan.sum(stage, [&](const TaskSize& task) {
    largest = std::max(largest, task.shuffle_written);
    return task.shuffle_written;
  });
  return std::max(largest, total / executors);
}

}  // namespace

Pressure disk_pressure(const Hardware& hardware, const Plan& plan, const MemoryEffects& effects,
                       bool shuffle_on_s3) {
  Pressure highest{.limit = limit_of(workload::Capacity::disk, hardware, plan.settings.memory)};
  const std::vector<sim::StageIndex> last = last_uses(plan);
  std::vector<double> freed_after(plan.stages.size());
  double shuffle = 0;
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    const double written = shuffle_on_s3 ? 0 : shuffle_on_fullest_disk(plan, stage, hardware.executors);
    shuffle += written;
    freed_after[last[stage]] += written;
    const Scratch scratch = effects.scratch.empty() ? Scratch() : effects.scratch[stage];
    if (plan.stages[stage].step && shuffle + scratch.bytes > highest.need) {
      highest = {shuffle + scratch.bytes, highest.limit, stage,
                 scratch.bytes > shuffle ? "spill" : "shuffle files"};
      highest.is_spill = scratch.bytes > shuffle;
      highest.of_one_task = scratch.of_one_task > highest.need / 2;
    }
    shuffle -= freed_after[stage];
  }
  return highest;
}

}  // namespace gluesim::spark
