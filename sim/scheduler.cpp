#include "sim/scheduler.h"

#include <algorithm>
#include <tuple>

namespace gluesim::sim {

Scheduler::Scheduler(const TaskGraph& graph)
    : graph_(graph), places_(graph.stages.size()), pools_(std::max<std::size_t>(1, graph.pools.size())) {}

void Scheduler::admit(StageIndex stage) {
  const Stage& spec = graph_.stages[stage];
  const auto next_rank = static_cast<std::uint32_t>(job_ranks_.size());
  places_[stage].job_rank = job_ranks_.try_emplace(spec.job, next_rank).first->second;
  places_[stage].pool = graph_.pools.empty() ? 0 : spec.pool;
}

void Scheduler::add(StageIndex stage) {
  Place& place = places_[stage];
  if (std::exchange(place.waiting, true)) return;
  auto& waiting = pools_[place.pool].waiting;
  if (waiting.empty()) waiting_pools_.push_back(place.pool);
  waiting.emplace(place.job_rank, stage);
}

void Scheduler::remove(StageIndex stage) {
  Place& place = places_[stage];
  place.waiting = false;
  auto& waiting = pools_[place.pool].waiting;
  waiting.pop();
  if (waiting.empty()) std::erase(waiting_pools_, place.pool);
}

std::uint32_t Scheduler::neediest_pool() const {
  const auto claim = [&](std::uint32_t pool) {
    const Pool& spec = graph_.pools[pool];
    const double running = pools_[pool].running;
    const bool has_its_minimum = running >= spec.min_share;
    return std::tuple(has_its_minimum, running / (has_its_minimum ? spec.weight : spec.min_share), pool);
  };
  return *std::min_element(waiting_pools_.begin(), waiting_pools_.end(),
                           [&](std::uint32_t a, std::uint32_t b) { return claim(a) < claim(b); });
}

}  // namespace gluesim::sim
