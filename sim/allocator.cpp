#include "sim/allocator.h"

#include <algorithm>
#include <cmath>

namespace gluesim::sim {

Allocator::Allocator(const Cluster& cluster, std::size_t stages)
    : rules_(*cluster.allocation),
      slots_(std::max(1U, cluster.executors.front().slots)),
      tasks_for_ceiling_(
          static_cast<std::uint64_t>(std::min(1e18, 1 + 1.0 * rules_.max_executors * slots_ / rules_.ratio))),
      on_their_way_(static_cast<std::uint32_t>(cluster.executors.size())),
      target_(std::max(on_their_way_, rules_.min_executors)),
      held_until_(stages) {}

void Allocator::arrived(ExecutorIndex executor, Time now) {
  if (executor >= executors_.size()) executors_.resize(executor + 1);
  --on_their_way_;
  ++live_;
  became_idle(executor, now);
}

void Allocator::lost(ExecutorIndex executor) {
  executors_[executor].idle_since.reset();
  --live_;
}

void Allocator::became_idle(ExecutorIndex executor, Time now) {
  executors_[executor].idle_since = now;
  watch(executor);
}

void Allocator::watch(ExecutorIndex executor) {
  Watched& watched = executors_[executor];
  if (watched.queued || watched.holds > 0 || !watched.idle_since) return;
  watched.queued = true;
  timeouts_.emplace(*watched.idle_since + rules_.idle_timeout, executor);
}

void Allocator::hold(ExecutorIndex executor, StageIndex until) {
  ++executors_[executor].holds;
  held_until_[until].push_back(executor);
}

void Allocator::stage_ended(StageIndex stage) {
  for (const ExecutorIndex executor : std::exchange(held_until_[stage], {})) {
    --executors_[executor].holds;
    watch(executor);
  }
}

std::uint32_t Allocator::update(Time now, std::uint64_t pending_tasks, std::uint64_t running_tasks) {
  const auto tasks = static_cast<double>(pending_tasks + running_tasks);
  const double needed = std::min<double>(std::ceil(tasks * rules_.ratio / slots_), rules_.max_executors);
  wanted_ = std::max(static_cast<std::uint32_t>(needed), rules_.min_executors);
  if (tasks > 0 || (!timeouts_.empty() && timeouts_.top().first <= now)) initializing_ = false;

  if (pending_tasks == 0) {
    next_raise_ = never;
    step_ = 1;
  } else if (next_raise_ == never) {
    next_raise_ = now + rules_.backlog_timeout;
  }

  settled_at_ceiling_ = pending_tasks > 0 && wanted_ == target_ && target_ == rules_.max_executors;
  if (wanted_ <= target_) {
    if (!initializing_) target_ = wanted_;
    step_ = 1;
  } else if (now >= next_raise_) {
    const std::uint32_t before = std::exchange(target_, std::min(std::max(target_, live_) + step_, wanted_));
    step_ = target_ - before == step_ ? 2 * step_ : 1;
    next_raise_ = now + rules_.backlog_timeout;
  }

  const std::uint32_t missing = target_ - std::min(target_, live_ + on_their_way_);
  on_their_way_ += missing;
  return missing;
}

std::optional<ExecutorIndex> Allocator::release(Time now) {
  const ExecutorIndex executor = timeouts_.top().second;
  timeouts_.pop();
  Watched& watched = executors_[executor];
  watched.queued = false;
  if (watched.holds == 0 && watched.idle_since && *watched.idle_since + rules_.idle_timeout <= now) {
    lost(executor);
    return executor;
  }
  watch(executor);
  return std::nullopt;
}

}  // namespace gluesim::sim
