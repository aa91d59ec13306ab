#include <algorithm>

#include "sim/simulation.h"

namespace gluesim::sim {
namespace {

std::uint32_t divide_up(std::uint32_t count, std::uint32_t by) { return (count + by - 1) / by; }

}  // namespace

/// What the executor whose turn it is takes at once.
Simulation::Batch Simulation::next_batch(StageIndex stage, const Tasks& waiting) const {
  if (waiting.count == 1) return {};
  const StageState& state = stages_[stage];
  const ExecutorIndex where = offers_.front();
  const ExecutorState& executor = executors_[where];
  const Duration warmup = warmup_on(where, stage);
  const Duration to_fill_slots = cluster_.launch_interval * std::min(present_slots_, state.tasks);
  // The first tasks will end before the last slots are filled, and spare those the warm-up.
  if (warmup > Duration::zero() && graph_.durations[waiting.entry] + warmup < to_fill_slots) return {};

  // Spark deals tasks out in turns. Where they share their executor's resources, those of each kind must
  // spread too, and must end in turns for the next wave to spread.
  constexpr std::uint32_t turns = 4;
  const std::uint32_t even_share =
      shares_on(where, stage) ? std::min(divide_up(graph_.count_of(waiting.entry), present_executors_),
                                         divide_up(executor.slots, turns))
                              : divide_up(state.tasks, present_executors_);
  Batch batch{std::min({waiting.count, executor.free_slots, even_share, state.max_running - state.running})};
  if (state.unlaunched < present_slots_ + batch.width)
    batch.lag = cluster_.launch_interval * (batch.width - 1);
  if (warmup == Duration::zero()) batch.depth = waves_at_once(stage, waiting);
  return batch;
}

/// While a group has a task for every slot and nothing else can happen, each slot runs one after another.
std::uint32_t Simulation::waves_at_once(StageIndex stage, const Tasks& waiting) const {
  const std::uint32_t waves = waiting.count / present_slots_;
  const Duration wave = graph_.durations[waiting.entry] + cluster_.slot_delay;
  const bool waits_for_driver = wave <= cluster_.launch_interval * present_slots_;
  // Another stage's end may let one in that goes first.
  const bool is_alone = running_tasks_ == stages_[stage].running && scheduler_.has_one_pool();
  if (waves < 3 || waits_for_driver || !is_alone) return 1;

  const ExecutorIndex where = offers_.front();
  const Time next_change = std::min(
      {timers_.next_time(), allocator_ ? allocator_->next_time() : never, executors_[where].falls_silent});
  if (next_change == never) return waves - 1;
  if (shares_on(where, stage)) return 1;  // There is no telling how long a wave takes.
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>((next_change - now_) / wave, 1, waves - 1));
}

void Simulation::add_to_timeline(const Running& attempt, AttemptEnd end) {
  const std::uint32_t depth = attempt.tasks.count / attempt.width;
  const Duration wave = (now_ - attempt.launch + cluster_.slot_delay) / depth;
  for (TaskIndex i = 0; i < attempt.tasks.count; ++i) {
    const std::uint32_t nth = i / attempt.width;
    const Time launch = attempt.launch + wave * nth;
    run_.timeline.push_back({launch, nth + 1 == depth ? now_ : launch + wave - cluster_.slot_delay,
                             attempt.tasks.first + i, attempt.stage, attempt.executor, 0, end});
  }
}

}  // namespace gluesim::sim
