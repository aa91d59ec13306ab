#include "models/fit/stage_runs.h"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "models/fit/statistics.h"

namespace gluesim::fit {
namespace {

using recording::Recording;
using recording::Stage;
using recording::Task;
using recording::TaskEnd;

struct Launch {
  Time at{};
  TaskRun* run = nullptr;
  std::uint32_t stage = 0;
};

struct Slot {
  Time free{};
  TaskRun* last = nullptr;

  bool operator>(const Slot& other) const { return free > other.free; }
};

/// Plays every attempt back onto its executor's slots.
class SlotReplay {
 public:
  SlotReplay(const Recording& run, int task_cpus)
      : run_(run), attempts_(run.stages.size()), ready_(run.stages.size()) {
    for (const recording::Executor& executor : run.executors) {
      slots_.emplace_back(std::max(1, executor.cores / task_cpus), Slot{executor.added});
    }
    first_finish_.assign(run.executors.size(), Time::max());
    std::vector<Time> stage_finish(run.executors.size(), Time::max());
    for (std::uint32_t s = 0; s < run.stages.size(); ++s) {
      const std::vector<Task>& tasks = run.stages[s].tasks;
      ready_[s] = run.stages[s].submitted;
      attempts_[s].reserve(tasks.size());
      for (const Task& task : tasks) {
        stage_finish[task.executor] = std::min(stage_finish[task.executor], task.finish);
        first_finish_[task.executor] = std::min(first_finish_[task.executor], task.finish);
      }
      for (const Task& task : tasks) {
        attempts_[s].push_back({.task = &task,
                                .held = std::max(Duration::zero(), task.finish - task.launch),
                                .first_of_stage = task.launch + stamp_lag < stage_finish[task.executor]});
        launches_.push_back({task.launch, &attempts_[s].back(), s});
      }
      for (const Task& task : tasks) stage_finish[task.executor] = Time::max();
    }
    const auto earlier = [](const Launch& a, const Launch& b) { return a.at < b.at; };
    if (!std::is_sorted(launches_.begin(), launches_.end(), earlier)) {
      std::stable_sort(launches_.begin(), launches_.end(), earlier);
    }
    for (const Launch& launch : launches_) place(launch);
    slot_delay_ = median(handovers_);
    for (TaskRun* follower : followers_) follower->waited -= slot_delay_;
  }

  std::vector<TaskRun>& attempts(std::size_t stage) { return attempts_[stage]; }
  Time ready(std::size_t stage) const { return ready_[stage]; }
  Duration slot_delay() const { return slot_delay_; }

  /// The driver's best pace over a burst of launches. Slower spells show as TaskRun::waited.
  Duration launch_interval() const {
    constexpr std::size_t burst = 64;
    // A log of few slots never shows the driver's limit. Assumed: it launches at least this fast.
    Duration best = std::chrono::milliseconds(1);
    for (std::size_t i = burst; i < launches_.size(); ++i) {
      best = std::min<Duration>(best, (launches_[i].at - launches_[i - burst].at) / burst);
    }
    return best;
  }

 private:
  /// Spark frees a slot a moment before it stamps the task's finish.
  static constexpr Duration stamp_lag = std::chrono::milliseconds(20);

  void place(const Launch& launch) {
    TaskRun& run = *launch.run;
    const Task& task = *run.task;
    std::vector<Slot>& slots = slots_[task.executor];
    std::pop_heap(slots.begin(), slots.end(), std::greater<>());
    Slot& slot = slots.back();
    Time& ready = ready_[launch.stage];
    // With a slot free at its submission, the time to a stage's first launch is the driver's.
    if (&run == attempts_[launch.stage].data() && slot.free <= ready) ready = std::max(ready, task.launch);
    if (slot.last != nullptr && slot.free > task.launch) {
      slot.last->held = std::max(Duration::zero(), task.launch - slot.last->task->launch);
    }
    const bool copy = task.speculative || (dropped_events() && slot.last != nullptr);
    run.waited =
        copy ? Duration::zero() : std::max(Duration::zero(), task.launch - std::max(slot.free, ready));
    if (slot.last != nullptr && slot.free > ready && !copy) {
      handovers_.push_back(std::min(run.waited, longest_handover));
      followers_.push_back(&run);
    }
    run.first_of_executor = task.launch + stamp_lag < first_finish_[task.executor];
    slot = {task.finish, &run};
    std::push_heap(slots.begin(), slots.end(), std::greater<>());
  }

  /// A task whose events were dropped leaves a gap that was no wait.
  bool dropped_events() const { return !run_.complete && run_.ending == recording::Ending::finished; }

  static constexpr Duration longest_handover = std::chrono::milliseconds(400);

  const Recording& run_;
  std::vector<std::vector<TaskRun>> attempts_;
  std::vector<Time> ready_;
  std::vector<std::vector<Slot>> slots_;
  std::vector<Time> first_finish_;
  std::vector<Launch> launches_;
  std::vector<Duration> handovers_;
  std::vector<TaskRun*> followers_;
  Duration slot_delay_{};
};

/// Adds the attempt's first success for each index, while partitions are missing.
void take_successes(const Stage& attempt, std::vector<TaskRun>& runs, StageRun& stage) {
  std::stable_sort(runs.begin(), runs.end(),
                   [](const TaskRun& a, const TaskRun& b) { return a.task->index < b.task->index; });
  const auto wanted = static_cast<std::size_t>(stage.stage->task_count);
  std::optional<std::uint32_t> taken;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Task& task = *runs[i].task;
    const bool retry = i > 0 && runs[i - 1].task->index == task.index;
    if (task.end != TaskEnd::succeeded || task.index == taken || stage.tasks.size() >= wanted) continue;
    taken = task.index;
    stage.tasks.push_back(runs[i]);
    if (retry) stage.tasks.back().waited = {};  // It was not pending while its first attempt ran.
    stage.end = std::max(stage.end, task.finish);
  }
  stage.finished = stage.tasks.size() >= wanted || (attempt.completed && !attempt.failure);
  if (stage.finished && stage.tasks.size() < wanted) stage.end = std::max(stage.end, *attempt.completed);
}

/// Each missing index takes after the recorded task before it, since neighbours are most alike.
void fill_in(StageRun& stage) {
  const auto wanted = static_cast<std::size_t>(stage.stage->task_count);
  if (stage.tasks.empty() || stage.tasks.size() >= wanted) return;
  std::vector<TaskRun> all;
  for (std::size_t index = 0, from = 0; index < wanted; ++index) {
    while (from + 1 < stage.tasks.size() && stage.tasks[from + 1].task->index <= index) ++from;
    all.push_back(stage.tasks[from]);
  }
  stage.tasks = std::move(all);
}

}  // namespace

StageRuns stage_runs(const Recording& run, int task_cpus) {
  SlotReplay replay(run, task_cpus);
  StageRuns result{.slot_delay = replay.slot_delay(), .launch_interval = replay.launch_interval()};
  std::unordered_map<int, std::size_t> latest;
  std::vector<std::size_t> last_attempt;
  for (std::size_t s = 0; s < run.stages.size(); ++s) {
    const Stage& attempt = run.stages[s];
    const auto known = latest.find(attempt.id);
    if (known == latest.end()) {
      latest[attempt.id] = result.stages.size();
      result.stages.push_back({.stage = &attempt, .ready = replay.ready(s), .end = replay.ready(s)});
      last_attempt.push_back(s);
    }
    const std::size_t position = latest[attempt.id];
    if (result.stages[position].finished) continue;  // Lost output, computed again.
    last_attempt[position] = s;
    take_successes(attempt, replay.attempts(s), result.stages[position]);
  }
  for (std::size_t i = 0; i < result.stages.size(); ++i) {
    StageRun& stage = result.stages[i];
    if (stage.finished) {
      fill_in(stage);
      continue;
    }
    for (const TaskRun& attempt : replay.attempts(last_attempt[i])) {
      if (attempt.task->end == TaskEnd::succeeded) continue;
      stage.tasks.push_back(attempt);
      stage.end = std::max(stage.end, attempt.task->finish);
    }
  }
  std::erase_if(result.stages, [](const StageRun& stage) { return stage.tasks.empty(); });
  return result;
}

}  // namespace gluesim::fit
