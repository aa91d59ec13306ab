#include "sim/simulation.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace gluesim::sim {

Simulation::Simulation(const TaskGraph& graph, const Cluster& cluster, const RunOptions& options)
    : graph_(graph),
      cluster_(cluster),
      keep_timeline_(options.keep_timeline),
      watches_first_ends_(options.count_executors || cluster.allocation),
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
  TaskIndex in_earlier_groups = 0;
  for (StageIndex index = 0; index < stages_.size(); ++index) {
    const Stage& stage = graph_.stages[index];
    for (const StageIndex parent : stage.after) children_[--first_child_[parent]] = index;
    StageState& state = stages_[index];
    state.parents_left = stage.after_count.value_or(stage.after.size());
    state.unfinished = state.unlaunched = state.tasks = graph_.tasks_in(stage);
    state.has_groups = state.tasks > stage.task_count;
    if (state.tasks > 0)
      state.next = {stage.first_task, stage.first_task + in_earlier_groups,
                    graph_.count_of(stage.first_task)};
    in_earlier_groups += state.tasks - stage.task_count;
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
    while (!cooling_.empty() && cooling_.front().until == now_) {
      const Cooling cooled = cooling_.pop();
      free_slots(cooled.executor, cooled.slots);
    }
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
      set_present(timer.subject, true);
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

void Simulation::set_present(ExecutorIndex executor, bool present) {
  ExecutorState& state = executors_[executor];
  state.present = present;
  present_executors_ = present ? present_executors_ + 1 : present_executors_ - 1;
  present_slots_ = present ? present_slots_ + state.slots : present_slots_ - state.slots;
}

inline void Simulation::free_slots(ExecutorIndex executor, std::uint32_t count) {
  std::uint32_t& free = executors_[executor].free_slots;
  if (free == 0) offers_.push(executor);
  free += count;
}

bool Simulation::has_free_slot() {
  while (!offers_.empty() && !executors_[offers_.front()].present) offers_.pop();
  return !offers_.empty();
}

bool Simulation::has_pending(StageIndex stage) const {
  return stages_[stage].unlaunched > 0 || !stages_[stage].to_repeat.empty();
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
    const bool repeats = !state.to_repeat.empty();
    Tasks& waiting = repeats ? state.to_repeat.back() : state.next;
    const Batch batch = state.has_groups ? next_batch(stage, waiting) : Batch();
    const Tasks taken{waiting.entry, waiting.first, batch.width * batch.depth};
    waiting.first += taken.count;
    waiting.count -= taken.count;
    pending_tasks_ -= taken.count;
    if (waiting.count == 0) state.in_bulk_until = {};
    if (repeats) {
      if (waiting.count == 0) state.to_repeat.pop_back();
    } else {
      if (state.unlaunched == state.tasks) run_.stages[stage].first_launch = now_;
      state.unlaunched -= taken.count;
      if (waiting.count == 0 && state.unlaunched > 0) waiting.count = graph_.count_of(++waiting.entry);
    }
    launch(stage, taken, batch, graph_.durations[taken.entry]);
    if (state.slow_after) check_for_slow_tasks(stage, now_ + *state.slow_after);
  }
}

Duration Simulation::warmup_on(ExecutorIndex executor, StageIndex stage) const {
  const std::vector<bool>& seen = stages_[stage].has_ended_task_on;
  return (executors_[executor].warm ? Duration() : cluster_.executor_warmup) +
         (executor < seen.size() && seen[executor] ? Duration() : graph_.stages[stage].warmup);
}

bool Simulation::shares_on(ExecutorIndex executor, StageIndex stage) const {
  const Stage& spec = graph_.stages[stage];
  return !spec.demands.empty() || (executors_[executor].contended_vcpus > 0 && spec.cpu_share > 0);
}

/// On the executor whose turn it is.
AttemptId Simulation::launch(StageIndex stage, Tasks tasks, Batch batch, Duration duration) {
  const ExecutorIndex where = offers_.pop();
  ExecutorState& executor = executors_[where];
  executor.free_slots -= batch.width;
  if (executor.free_slots > 0) offers_.push(where);
  if (executor.running++ == 0 && allocator_) allocator_->became_busy(where);
  stages_[stage].running += batch.width;
  scheduler_.tasks_started(stage, batch.width);
  running_tasks_ += batch.width;
  run_.peak_running_tasks = std::max(run_.peak_running_tasks, running_tasks_);
  driver_free_ = now_ + cluster_.launch_interval * batch.width;
  duration += warmup_on(where, stage);

  if (unused_ids_.empty()) {
    unused_ids_.push_back(static_cast<AttemptId>(attempts_.size()));
    attempts_.emplace_back();
  }
  const AttemptId id = unused_ids_.back();
  unused_ids_.pop_back();
  Running& attempt = attempts_[id];
  attempt = {.launch = now_,
             .tasks = tasks,
             .width = batch.width,
             .stage = stage,
             .executor = where,
             .active = true};

  const std::optional<double> fails_at =
      cluster_.failures.task_rate > 0 ? draw_failure(tasks.first) : std::nullopt;
  attempt.will_fail = fails_at.has_value();
  attempt.shares = shares_on(where, stage);
  const Duration rest = cluster_.slot_delay * (batch.depth - 1) + batch.lag;
  if (attempt.shares) {
    sharing_.start({id, stage, tasks.entry, where, executor.contended_vcpus, duration,
                    fails_at.value_or(batch.depth), rest / batch.depth, batch.width},
                   now_);
  } else {
    finishes_.add(id, now_ + (fails_at ? from_seconds(to_seconds(duration) * *fails_at)
                                       : duration * batch.depth + rest));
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
  if (graph_.stages[stage].warmup > Duration::zero() || watches_first_ends_)
    note_first_end(stage, attempt.executor);
  if (executor.will_be_lost && state.output_is_read) {
    outputs_at_risk_[attempt.executor].emplace_back(stage, attempt.tasks);
  }
  if (attempt.twin) stop(*attempt.twin, AttemptEnd::killed);
  stop(id, AttemptEnd::succeeded);
  state.unfinished -= attempt.tasks.count;
  if (state.unfinished == 0) return complete(stage);
  if (cluster_.speculation) note_success(attempt);
}

void Simulation::note_first_end(StageIndex stage, ExecutorIndex executor) {
  std::vector<bool>& seen = stages_[stage].has_ended_task_on;
  if (executor >= seen.size()) seen.resize(executors_.size());
  if (seen[executor]) return;
  seen[executor] = true;
  ++run_.stages[stage].executors;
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

  running_tasks_ -= attempt.width;
  // A slot stands empty between the waves of a batch.
  run_.busy +=
      (now_ - attempt.launch) * attempt.width - cluster_.slot_delay * (attempt.tasks.count - attempt.width);
  if (keep_timeline_) add_to_timeline(attempt, end);
  scheduler_.tasks_stopped(attempt.stage, attempt.width);
  StageState& state = stages_[attempt.stage];
  if (state.running == state.max_running) scheduler_.add(attempt.stage);
  state.running -= attempt.width;

  ExecutorState& executor = executors_[attempt.executor];
  --executor.running;
  if (!executor.present) {
    run_.executors[attempt.executor].left = now_;
    return;
  }
  if (executor.running == 0 && allocator_) allocator_->became_idle(attempt.executor, now_);
  if (cluster_.slot_delay > Duration::zero()) {
    cooling_.push({now_ + cluster_.slot_delay, attempt.executor, attempt.width});
  } else {
    free_slots(attempt.executor, attempt.width);
  }
}

void Simulation::allocate() {
  const std::uint64_t pending = pending_tasks_ + awaiting_copy_.size();
  for (auto asked = allocator_->update(now_, pending, running_tasks_); asked > 0; --asked) {
    const Executor& shape = cluster_.executors.front();
    add_executor(
        {.arrives = now_ + cluster_.allocation->arrival_delay, .slots = shape.slots, .vcpus = shape.vcpus});
  }
  while (allocator_->may_release(now_)) {
    const std::optional<ExecutorIndex> idle = allocator_->release(now_);
    if (!idle) continue;
    set_present(*idle, false);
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
