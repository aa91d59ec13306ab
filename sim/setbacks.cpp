#include <algorithm>
#include <chrono>
#include <cmath>

#include "sim/draw.h"
#include "sim/simulation.h"

namespace gluesim::sim {
namespace {

/// spark.speculation.interval, and also spark.speculation.minTaskRuntime.
constexpr Duration speculation_interval = std::chrono::milliseconds(100);

}  // namespace

std::optional<Time> Simulation::draw_loss(ExecutorIndex executor, Time arrives) const {
  const Failures& failures = cluster_.failures;
  const double life = -std::log(keyed_uniform(~seed_, executor, 0)) / failures.executor_losses_per_second;
  if (life >= to_seconds(failures.losses_until - arrives)) return std::nullopt;
  return arrives + from_seconds(life);
}

void Simulation::leave(ExecutorIndex executor) {
  ExecutorState& state = executors_[executor];
  if (!state.present) return;
  set_present(executor, false);
  run_.executors[executor].left = now_;
  if (allocator_) allocator_->lost(executor);
  if (!state.will_be_lost) return;

  for (AttemptId id = 0; state.running > 0; ++id) {
    if (attempts_[id].active && attempts_[id].executor == executor) abandon(id, AttemptEnd::failed);
  }
  for (const auto& [stage, tasks] : outputs_at_risk_[executor]) {
    output_was_lost_ = true;
    StageState& writer = stages_[stage];
    if (writer.unfinished == 0) {
      writer.output_lost.push_back(tasks);
    } else {
      writer.unfinished += tasks.count;
      repeat(stage, tasks);
    }
  }
  outputs_at_risk_.erase(executor);
  if (state.will_be_replaced) {
    add_executor({.arrives = now_ + cluster_.failures.replacement_delay,
                  .slots = state.slots,
                  .vcpus = state.contended_vcpus > 0 ? state.contended_vcpus : state.slots});
  }
}

void Simulation::repeat(StageIndex stage, Tasks tasks) {
  stages_[stage].to_repeat.push_back(tasks);
  stages_[stage].in_bulk_until = {};
  pending_tasks_ += tasks.count;
  scheduler_.add(stage);
}

void Simulation::abandon(AttemptId id, AttemptEnd end) {
  const Running& attempt = attempts_[id];
  if (!attempt.twin) repeat(attempt.stage, attempt.tasks);
  stop(id, end);
}

/// How far the task's next attempt gets before it fails, if it does.
std::optional<double> Simulation::draw_failure(TaskIndex task) {
  const auto failed = failures_.find(task);
  const double luck = keyed_uniform(seed_, task, failed == failures_.end() ? 0 : failed->second);
  if (luck >= cluster_.failures.task_rate) return std::nullopt;
  return luck / cluster_.failures.task_rate;
}

void Simulation::fail(AttemptId id) {
  if (++failures_[attempts_[id].tasks.first] >= cluster_.failures.max_task_failures) run_.aborted = true;
  abandon(id, AttemptEnd::failed);
}

/// Lost output is computed again only when a task is about to read it, as after a fetch failure in
/// Spark's DAGScheduler. That may in turn ask for the lost input of the stage that wrote it.
bool Simulation::must_wait_for_input(StageIndex stage) {
  const std::vector<StageIndex>& writers = graph_.stages[stage].shuffle_parents;
  const auto incomplete = [&](StageIndex writer) {
    const StageState& state = stages_[writer];
    return state.ended && (state.unfinished > 0 || !state.output_lost.empty());
  };
  if (std::none_of(writers.begin(), writers.end(), incomplete)) return false;
  scheduler_.remove(stage);
  awaiting_input_.push_back(stage);
  for (const StageIndex writer : writers) {
    for (const Tasks& tasks : std::exchange(stages_[writer].output_lost, {})) {
      stages_[writer].unfinished += tasks.count;
      repeat(writer, tasks);
    }
  }
  return true;
}

/// TaskSetManager.checkSpeculatableTasks, with the median taken once, when enough tasks have succeeded.
void Simulation::note_success(const Running& attempt) {
  StageState& state = stages_[attempt.stage];
  if (state.slow_after) return;
  state.successes.emplace_back(wave_of(attempt) - cluster_.slot_delay, attempt.tasks.count);
  state.succeeded += attempt.tasks.count;
  if (state.succeeded < std::floor(cluster_.speculation->quantile * state.tasks)) return;
  const Duration median = nth_of(std::exchange(state.successes, {}), state.succeeded / 2);
  state.slow_after =
      std::max(speculation_interval, from_seconds(to_seconds(median) * cluster_.speculation->multiplier));
  check_for_slow_tasks(attempt.stage, now_);
}

void Simulation::check_for_slow_tasks(StageIndex stage, Time when) {
  if (std::exchange(stages_[stage].check_is_due, true)) return;
  timers_.push({when, TimerKind::speculation_check, stage});
}

void Simulation::find_slow_tasks(StageIndex stage) {
  const Duration slow_after = *stages_[stage].slow_after;
  stages_[stage].check_is_due = false;
  Time next_check = never;
  for (AttemptId id = 0; id < attempts_.size(); ++id) {
    Running& attempt = attempts_[id];
    if (!attempt.active || attempt.stage != stage || attempt.found_slow || attempt.tasks.count > 1) continue;
    if (now_ - attempt.launch >= slow_after) {
      attempt.found_slow = true;
      awaiting_copy_.push_back(id);
    } else {
      next_check = std::min(next_check, attempt.launch + slow_after);
    }
  }
  if (next_check != never) check_for_slow_tasks(stage, std::max(next_check, now_ + speculation_interval));
}

/// Copies take only the slots that no first attempt wants.
void Simulation::launch_copies() {
  const std::vector<Duration>& durations =
      graph_.copy_durations.empty() ? graph_.durations : graph_.copy_durations;
  for (std::size_t at = 0; at < awaiting_copy_.size() && driver_free_ <= now_ && has_free_slot();) {
    const AttemptId id = awaiting_copy_[at];
    const Running slow = attempts_[id];
    if (offers_.front() == slow.executor) offers_.push(offers_.pop());
    const StageState& state = stages_[slow.stage];
    if (!has_free_slot() || offers_.front() == slow.executor || state.running >= state.max_running) {
      ++at;
      continue;
    }
    awaiting_copy_.erase(awaiting_copy_.begin() + static_cast<std::ptrdiff_t>(at));
    const AttemptId copy = launch(slow.stage, slow.tasks, {}, durations[slow.tasks.entry]);
    attempts_[copy].found_slow = true;
    attempts_[copy].twin = id;
    attempts_[id].twin = copy;
  }
}

}  // namespace gluesim::sim
