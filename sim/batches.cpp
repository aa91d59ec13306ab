#include <algorithm>

#include "sim/simulation.h"

namespace gluesim::sim {
namespace {

std::uint32_t divide_up(std::uint32_t count, std::uint32_t by) { return (count + by - 1) / by; }

}  // namespace

/// What the executor whose turn it is takes at once.
Simulation::Batch Simulation::next_batch(StageIndex stage, Tasks waiting) {
  // A speculative copy is of one task, and gets a slot only once no first attempt waits. By then the earlier
  // waves have ended.
  constexpr std::uint32_t waves_with_copies = 2;
  if (cluster_.speculation) waiting.count -= std::min(waiting.count, waves_with_copies * present_slots_);
  if (waiting.count <= 1) return {};
  const StageState& state = stages_[stage];
  const ExecutorIndex where = offers_.front();
  const ExecutorState& executor = executors_[where];
  const Duration warmup = warmup_on(where, stage);
  // Spark deals tasks out in turns, so that every executor has some.
  // Under allocation the last ones count too, since an executor without output is let go.
  std::uint32_t share = (allocator_ ? state.unlaunched : state.tasks) / present_executors_;
  if (const std::uint32_t free = present_slots_ - std::min(present_slots_, running_tasks_);
      allocator_ && free > state.unlaunched) {
    // So do the slots that stay free, which the next stage gets.
    const std::uint32_t left_free =
        divide_up(free - state.unlaunched, static_cast<std::uint32_t>(offers_.size()));
    share = std::min(share, executor.free_slots - std::min(executor.free_slots, left_free));
  }
  if (shares_on(where, stage)) {
    // Those of each kind must spread too, and must end in turns for the next wave to spread.
    constexpr std::uint32_t turns = 4;
    share = std::min({share, divide_up(graph_.count_of(waiting.entry), present_executors_),
                      divide_up(executor.slots, turns)});
  }
  if (warmup > Duration::zero() && cluster_.launch_interval > Duration::zero()) {
    // Only so many turns come before the first task ends, and spares the rest the warm-up.
    const auto turns =
        (graph_.durations[waiting.entry] + warmup) / (cluster_.launch_interval * present_executors_);
    share = static_cast<std::uint32_t>(std::min<std::int64_t>(share, turns + 1));
  }
  Batch batch{
      std::min({waiting.count, executor.free_slots, std::max(1U, share), state.max_running - state.running})};
  if (state.unlaunched < present_slots_ + batch.width)
    batch.lag = cluster_.launch_interval * (batch.width - 1);
  if (warmup == Duration::zero()) batch.depth = waves_at_once(stage, waiting, batch.width);
  return batch;
}

/// While a group has a task for every slot and nothing else can happen, each slot runs one after another.
std::uint32_t Simulation::waves_at_once(StageIndex stage, const Tasks& waiting, std::uint32_t width) {
  StageState& state = stages_[stage];
  const std::uint32_t waves = waiting.count / present_slots_;
  if (waves < 2 && state.in_bulk_until <= now_) return 1;
  const Duration wave = graph_.durations[waiting.entry] + cluster_.slot_delay;
  const bool waits_for_driver = wave <= cluster_.launch_interval * present_slots_;
  // Another stage's end may let one in that goes first.
  const bool is_alone = running_tasks_ == state.running && scheduler_.has_one_pool();
  // With slots to spare, the next task need not wait for the one that it follows.
  const bool fills_slots = state.max_running >= present_slots_;
  if (waits_for_driver || !is_alone || !fills_slots || (allocator_ && !allocator_->is_at_ceiling())) return 1;

  const ExecutorIndex where = offers_.front();
  const Time next_change = std::min(timers_.next_time(), executors_[where].falls_silent);
  // With sharing there is no telling how long a wave takes, so a slot takes its share of what is left.
  if (shares_on(where, stage)) return next_change == never && waves > 1 ? waves - 1 : 1;
  if (state.in_bulk_until <= now_) state.in_bulk_until = std::min(next_change, now_ + wave * waves);
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(
      (std::min(next_change, state.in_bulk_until) - now_) / wave, 1, waiting.count / width));
}

/// From one of its launches to the next on the same slot, for an attempt that ends now.
Duration Simulation::wave_of(const Running& attempt) const {
  const Duration all = now_ - attempt.launch + cluster_.slot_delay;
  return attempt.tasks.count == attempt.width ? all : all / (attempt.tasks.count / attempt.width);
}

void Simulation::add_to_timeline(const Running& attempt, AttemptEnd end) {
  const std::uint32_t depth = attempt.tasks.count / attempt.width;
  const Duration wave = wave_of(attempt);
  for (TaskIndex i = 0; i < attempt.tasks.count; ++i) {
    const std::uint32_t nth = i / attempt.width;
    const Time launch = attempt.launch + wave * nth;
    run_.timeline.push_back({launch, nth + 1 == depth ? now_ : launch + wave - cluster_.slot_delay,
                             attempt.tasks.first + i, attempt.stage, attempt.executor, 0, end});
  }
}

}  // namespace gluesim::sim
