#include "models/spark/cache.h"

#include <algorithm>
#include <cmath>

#include "models/spark/memory.h"

namespace gluesim::spark {

CacheModel::CacheModel(const workload::CapacityEvidence& evidence, const Plan& plan)
    : plan_(plan),

      room_(unified_memory(plan.settings.memory) * evidence.storage_share) {
  std::unordered_map<sim::StageIndex, sim::StageIndex> last_use;
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    const workload::Step* step = plan.stages[stage].step;
    if (!step) continue;
    for (const sim::StageIndex filler : fillers(stage)) last_use[filler] = stage;
    if (step->memory.cached > Bytes(0)) filled_in_[step->id] = last_use[stage] = stage;
  }
  if (filled_in_.empty()) return;
  live_.resize(plan.stages.size() + 1);
  const auto add = [](Live& to, const Live& more, double sign) {
    to = {to.bytes + sign * more.bytes, to.on_each + sign * more.on_each,
          to.partition + sign * more.partition, std::max(to.executors, more.executors)};
  };
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    if (stage > 0) add(live_[stage], live_[stage - 1], 1);
    const auto last = last_use.find(stage);
    if (last == last_use.end()) continue;
    const PlannedStage& planned = plan.stages[stage];
    const double bytes = planned.step->memory.cached.real() * planned.emitted_growth *
                         evidence.discount(workload::Capacity::cache);
    const double partitions = std::max(1.0, static_cast<double>(plan.tasks_in(stage)));
    const Live cache{bytes, bytes / std::min<double>(partitions, planned.executors), bytes / partitions,
                     planned.executors};
    add(live_[stage], cache, 1);
    add(live_[last->second + 1], cache, -1);
  }
}

double CacheModel::misses(sim::StageIndex stage) const {
  if (on_each(stage) < 1) return 0;
  const Live& live = live_[stage];
  // A task reserves half as much again as it has unrolled (MemoryStore,
  // spark.storage.unrollMemoryGrowthFactor).
  constexpr double unrolling = 0.5;
  const double partitions = std::round(live.bytes / live.partition);
  const double fewer = std::floor(partitions / live.executors),
               with_more = partitions - fewer * live.executors;
  const auto missed = [&](double held) {
    const double room = room_ - unrolling * live.partition * std::min<double>(held, plan_.slots_per_executor);
    // Partitions differ in size, so the count that fits is not rounded.
    return std::clamp(held - room / live.partition, 0.0, held);
  };
  return (with_more * missed(fewer + 1) + (live.executors - with_more) * missed(fewer)) / partitions;
}

std::vector<sim::StageIndex> CacheModel::fillers(sim::StageIndex stage) const {
  std::vector<sim::StageIndex> stages;
  if (filled_in_.empty()) return stages;
  for (const workload::StepId id : caches_read(*plan_.stages[stage].step)) {
    if (const auto filled = filled_in_.find(id); filled != filled_in_.end()) stages.push_back(filled->second);
  }
  return stages;
}

}  // namespace gluesim::spark
