#include "sim/simulation.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace gluesim::sim {

Simulation::Simulation(const TaskGraph& graph, const Cluster& cluster, const RunOptions& options)
    : graph_(graph),
      cluster_(cluster),
      keep_timeline_(options.keep_timeline),
      seed_(options.seed + cluster.failures.seed * 0x9e3779b97f4a7c15),
      stages_(graph.stages.size()),
      stages_left_(graph.stages.size()),
      scheduler_(graph),
      sharing_(graph, finishes_) {
  run_.stages.resize(graph.stages.size());
  if (options.keep_timeline) run_.timeline.reserve(graph.durations.size());
  executors_.reserve(cluster.executors.size());
  run_.executors.reserve(cluster.executors.size());
  for (const Executor& executor : cluster.executors) add_executor(executor);
  if (cluster.allocation) allocator_.emplace(cluster, graph.stages.size());
  link_stages();
}

void Simulation::link_stages() {
  first_child_.assign(stages_.size() + 1, 0);
  for (const Stage& stage : graph_.stages) {
    for (const StageIndex parent : stage.after) ++first_child_[parent];
    for (const StageIndex parent : stage.shuffle_parents) stages_[parent].output_is_read = true;
  }
  // Each entry starts as its stage's end in children_, and counts down to its start.
  std::partial_sum(first_child_.begin(), first_child_.end(), first_child_.begin());
  children_.resize(first_child_.back());
  for (StageIndex index = 0; index < stages_.size(); ++index) {
    const Stage& stage = graph_.stages[index];
    for (const StageIndex parent : stage.after) children_[--first_child_[parent]] = index;
    StageState& state = stages_[index];
    state.parents_left = stage.after_count.value_or(stage.after.size());
    state.unfinished = stage.task_count;
    state.max_running = stage.max_running.value_or(std::numeric_limits<std::uint32_t>::max());
    if (state.parents_left == 0) timers_.push({stage.driver_work, TimerKind::stage_submitted, index});
  }
}

void Simulation::add_executor(const Executor& executor) {
  const auto index = static_cast<ExecutorIndex>(executors_.size());
  std::optional<Time> leaves = executor.leaves;
  const bool at_risk = !leaves && cluster_.failures.executor_losses_per_second > 0;
  if (at_risk) leaves = draw_loss(index, executor.arrives);
  executors_.push_back(
      {.falls_silent = executor.leaves && !executor.drains ? *executor.leaves - executor.silent_for : never,
       .slots = executor.slots,
       .contended_vcpus = executor.slots > executor.vcpus ? executor.vcpus : 0,
       .will_be_lost = leaves && (at_risk || !executor.drains),
       .will_be_replaced = at_risk && !cluster_.allocation});
  run_.executors.push_back({executor.arrives, never});
  timers_.push({executor.arrives, TimerKind::executor_arrives, index});
  if (leaves) timers_.push({std::max(executor.arrives, *leaves), TimerKind::executor_leaves, index});
}

// Flattening takes a seventh off the time of a task.
[[gnu::flatten]] Run Simulation::run() && {
  while (stages_left_ > 0) {
    const Time before = std::exchange(now_, next_time());
    if (now_ == never) throw Stalled("tasks remain, and no executor can run them");
    if (running_tasks_ == 0) run_.idle += now_ - before;
    while (finishes_.next_time() == now_) finish(finishes_.next());
    while (!cooling_.empty() && cooling_.front().until == now_) free_slot(cooling_.pop().executor);
    while (timers_.next_time() == now_) fire(timers_.pop());
    if (run_.aborted || stages_left_ == 0) break;
    launch_tasks();
    if (!awaiting_copy_.empty()) launch_copies();
    if (sharing_.needs_rebalancing()) sharing_.rebalance(now_);
    if (allocator_ && !allocator_->is_saturated(pending_tasks_)) allocate();
  }
  close();
  return std::move(run_);
}

inline Time Simulation::next_time() const {
  Time next = std::min(finishes_.next_time(), timers_.next_time());
  if (!cooling_.empty()) next = std::min(next, cooling_.front().until);
  if (driver_free_ > now_ && !offers_.empty()) next = std::min(next, driver_free_);
  if (allocator_) next = std::min(next, allocator_->next_time());
  return next;
}

void Simulation::fire(Timer timer) {
  switch (timer.kind) {
    case TimerKind::executor_arrives: {
      ExecutorState& executor = executors_[timer.subject];
      executor.present = true;
      executor.free_slots = executor.slots;
      if (executor.slots > 0) offers_.push(timer.subject);
      if (allocator_) allocator_->arrived(timer.subject, now_);
      return;
    }
    case TimerKind::executor_leaves:
      return leave(timer.subject);
    case TimerKind::stage_submitted:
      return submit(timer.subject);
    case TimerKind::speculation_check:
      return find_slow_tasks(timer.subject);
  }
}

void Simulation::submit(StageIndex stage) {
  run_.stages[stage] = {now_, now_, now_};
  if (stages_[stage].unfinished == 0) return complete(stage);
  pending_tasks_ += stages_[stage].unfinished;
  scheduler_.admit(stage);
  scheduler_.add(stage);
}

void Simulation::complete(StageIndex stage) {
  if (std::exchange(stages_[stage].ended, true)) {
    for (const StageIndex reader : std::exchange(awaiting_input_, {})) scheduler_.add(reader);
    return;
  }
  run_.stages[stage].end = now_;
  --stages_left_;
  if (allocator_) allocator_->stage_ended(stage);
  for (std::uint32_t at = first_child_[stage]; at < first_child_[stage + 1]; ++at) {
    const StageIndex child = children_[at];
    std::uint32_t& parents_left = stages_[child].parents_left;
    if (parents_left == 0 || --parents_left > 0) continue;
    timers_.push({now_ + graph_.stages[child].driver_work, TimerKind::stage_submitted, child});
  }
}

inline void Simulation::free_slot(ExecutorIndex executor) {
  if (executors_[executor].free_slots++ == 0) offers_.push(executor);
}

bool Simulation::has_free_slot() {
  while (!offers_.empty() && !executors_[offers_.front()].present) offers_.pop();
  return !offers_.empty();
}

bool Simulation::has_pending(StageIndex stage) const {
  return stages_[stage].launched < graph_.stages[stage].task_count || !stages_[stage].to_repeat.empty();
}

inline void Simulation::launch_tasks() {
  while (!scheduler_.empty() && driver_free_ <= now_ && has_free_slot()) {
    const StageIndex stage = scheduler_.first();
    StageState& state = stages_[stage];
    if (state.running >= state.max_running || !has_pending(stage)) {
      scheduler_.remove(stage);
      continue;
    }
    if (output_was_lost_ && must_wait_for_input(stage)) continue;
    TaskIndex task = 0;
    if (state.to_repeat.empty()) {
      if (state.launched == 0) run_.stages[stage].first_launch = now_;
      task = graph_.stages[stage].first_task + state.launched++;
    } else {
      task = state.to_repeat.back();
      state.to_repeat.pop_back();
    }
    --pending_tasks_;
    launch(stage, task, graph_.durations[task]);
    if (state.slow_after) check_for_slow_tasks(stage, now_ + *state.slow_after);
  }
}

/// On the executor whose turn it is.
AttemptId Simulation::launch(StageIndex stage, TaskIndex task, Duration duration) {
  const Stage& spec = graph_.stages[stage];
  StageState& state = stages_[stage];
  const ExecutorIndex where = offers_.pop();
  ExecutorState& executor = executors_[where];
  if (--executor.free_slots > 0) offers_.push(where);
  if (executor.running++ == 0 && allocator_) allocator_->became_busy(where);
  ++state.running;
  scheduler_.task_started(stage);
  run_.peak_running_tasks = std::max(run_.peak_running_tasks, ++running_tasks_);
  driver_free_ = now_ + cluster_.launch_interval;

  if (!executor.warm) duration += cluster_.executor_warmup;
  if (where >= state.has_ended_task_on.size() || !state.has_ended_task_on[where]) duration += spec.warmup;

  if (unused_ids_.empty()) {
    unused_ids_.push_back(static_cast<AttemptId>(attempts_.size()));
    attempts_.emplace_back();
  }
  const AttemptId id = unused_ids_.back();
  unused_ids_.pop_back();
  Running& attempt = attempts_[id];
  attempt = {.launch = now_, .task = task, .stage = stage, .executor = where, .active = true};

  double part = 1;
  if (cluster_.failures.task_rate > 0) {
    const std::optional<double> fails_at = draw_failure(task);
    attempt.will_fail = fails_at.has_value();
    part = fails_at.value_or(1);
  }
  attempt.shares = !spec.demands.empty() || (executor.contended_vcpus > 0 && spec.cpu_share > 0);
  if (attempt.shares) {
    sharing_.start({id, stage, task, where, executor.contended_vcpus, duration, part}, now_);
  } else {
    finishes_.add(id, now_ + (attempt.will_fail ? from_seconds(to_seconds(duration) * part) : duration));
  }
  return id;
}

inline void Simulation::finish(AttemptId id) {
  const Running& attempt = attempts_[id];
  if (attempt.will_fail) return fail(id);
  const StageIndex stage = attempt.stage;
  StageState& state = stages_[stage];
  ExecutorState& executor = executors_[attempt.executor];
  if (now_ > executor.falls_silent) return finishes_.cancel(id);
  executor.warm = true;
  if (graph_.stages[stage].warmup > Duration::zero() || allocator_) note_first_end(stage, attempt.executor);
  if (executor.will_be_lost && state.output_is_read) {
    outputs_at_risk_[attempt.executor].emplace_back(stage, attempt.task);
  }
  if (attempt.twin) stop(*attempt.twin, AttemptEnd::killed);
  stop(id, AttemptEnd::succeeded);
  if (--state.unfinished == 0) return complete(stage);
  if (cluster_.speculation) note_success(stage, now_ - attempt.launch);
}

void Simulation::note_first_end(StageIndex stage, ExecutorIndex executor) {
  std::vector<bool>& seen = stages_[stage].has_ended_task_on;
  if (executor >= seen.size()) seen.resize(executors_.size());
  if (seen[executor]) return;
  seen[executor] = true;
  const std::optional<StageIndex> until = graph_.stages[stage].output_needed_until;
  if (allocator_ && until && !stages_[*until].ended) allocator_->hold(executor, *until);
}

void Simulation::stop(AttemptId id, AttemptEnd end) {
  Running& attempt = attempts_[id];
  attempt.active = false;
  if (attempt.twin) attempts_[*attempt.twin].twin.reset();
  if (attempt.found_slow) std::erase(awaiting_copy_, id);
  if (attempt.shares) sharing_.stop(id);
  finishes_.cancel(id);
  unused_ids_.push_back(id);

  --running_tasks_;
  run_.busy += now_ - attempt.launch;
  if (keep_timeline_) {
    run_.timeline.push_back({attempt.launch, now_, attempt.task, attempt.stage, attempt.executor, 0, end});
  }
  scheduler_.task_stopped(attempt.stage);
  StageState& state = stages_[attempt.stage];
  if (state.running-- == state.max_running) scheduler_.add(attempt.stage);

  ExecutorState& executor = executors_[attempt.executor];
  --executor.running;
  if (!executor.present) {
    run_.executors[attempt.executor].left = now_;
    return;
  }
  if (executor.running == 0 && allocator_) allocator_->became_idle(attempt.executor, now_);
  if (cluster_.slot_delay > Duration::zero()) {
    cooling_.push({now_ + cluster_.slot_delay, attempt.executor});
  } else {
    free_slot(attempt.executor);
  }
}

void Simulation::allocate() {
  const std::uint64_t pending = pending_tasks_ + awaiting_copy_.size();
  for (auto asked = allocator_->update(now_, pending, running_tasks_); asked > 0; --asked) {
    const Executor& shape = cluster_.executors.front();
    add_executor(
        {.arrives = now_ + cluster_.allocation->arrival_delay, .slots = shape.slots, .vcpus = shape.vcpus});
  }
  while (const std::optional<ExecutorIndex> idle = allocator_->release(now_)) {
    executors_[*idle].present = false;
    run_.executors[*idle].left = now_;
  }
}

void Simulation::close() {
  for (AttemptId id = 0; running_tasks_ > 0; ++id) {
    if (attempts_[id].active) stop(id, AttemptEnd::killed);
  }
  run_.end = now_;
  for (ExecutorLife& life : run_.executors) life = {std::min(life.arrived, now_), std::min(life.left, now_)};
}

}  // namespace gluesim::sim
