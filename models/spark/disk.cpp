#include "models/spark/disk.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace gluesim::spark {
namespace {

/// For each stage, the level at which the last action ends that reads its shuffle files. They are taken to be
/// cleaned up after that, which in truth waits for the driver's garbage collector.
std::vector<std::uint32_t> last_uses(const Plan& plan) {
  std::vector<std::uint32_t> last(plan.stages.size());
  std::uint32_t action_end = 0;
  for (auto stage = static_cast<sim::StageIndex>(last.size()); stage-- > 0;) {
    if (stage + 1 == last.size() || plan.stages[stage + 1].action != plan.stages[stage].action) {
      action_end = plan.stages[stage].level;
    }
    last[stage] = std::max(last[stage], action_end);
    for (const sim::StageIndex writer : plan.graph.stages[stage].shuffle_parents) {
      last[writer] = std::max(last[writer], action_end);
    }
  }
  return last;
}

/// By stage. Stages that run side by side fill one another's gaps, so only the most uneven of them adds more
/// than its mean.
std::vector<double> shuffle_on_fullest_disk(const Plan& plan) {
  std::vector<double> written(plan.stages.size());
  std::vector<std::pair<double, sim::StageIndex>> most_uneven(plan.executors_at.size());
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    double largest = 0;
    const double total = plan.sum(stage, [&](const TaskSize& task) {
      largest = std::max(largest, task.shuffle_written);
      return task.shuffle_written;
    });
    if (total <= 0) continue;
    const PlannedStage& planned = plan.stages[stage];
    written[stage] = total / plan.executors_at[planned.level];
    // Tasks do not divide, so some executors have one more than others.
    const double writers =
        plan.sum(stage, [](const TaskSize& task) { return task.shuffle_written > 0 ? 1 : 0; });
    const double excess =
        std::max(largest, total / writers * std::ceil(writers / planned.executors)) - written[stage];
    most_uneven[planned.level] = std::max(most_uneven[planned.level], {excess, stage});
  }
  for (const auto& [excess, stage] : most_uneven) written[stage] += excess;
  return written;
}

}  // namespace

Pressure disk_pressure(const Hardware& hardware, const Plan& plan, const MemoryEffects& effects,
                       bool shuffle_on_s3) {
  Pressure highest{.limit = limit_of(workload::Capacity::disk, hardware, plan.settings.memory)};
  const std::vector<std::uint32_t> last = last_uses(plan);
  const std::vector<double> written =
      shuffle_on_s3 ? std::vector<double>(plan.stages.size()) : shuffle_on_fullest_disk(plan);
  std::vector<double> held_at(plan.executors_at.size() + 1);
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    held_at[plan.stages[stage].level] += written[stage];
    held_at[last[stage] + 1] -= written[stage];
  }
  std::partial_sum(held_at.begin(), held_at.end(), held_at.begin());
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    const double shuffle = held_at[plan.stages[stage].level];
    const Scratch scratch = effects.scratch.empty() ? Scratch() : effects.scratch[stage];
    if (plan.stages[stage].step && std::pair(shuffle + scratch.bytes, written[stage]) >
                                       std::pair(highest.need, written[highest.stage])) {
      highest = {shuffle + scratch.bytes, highest.limit, stage,
                 scratch.bytes > shuffle ? "spill" : "shuffle files"};
      highest.is_spill = scratch.bytes > shuffle;
      highest.of_one_task = scratch.of_one_task > highest.need / 2;
    }
  }
  return highest;
}

}  // namespace gluesim::spark
