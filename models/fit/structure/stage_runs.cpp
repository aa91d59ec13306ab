#include "models/fit/structure/stage_runs.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <unordered_map>
#include <utility>

#include "models/base/statistics.h"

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

/// The driver's best pace over a burst of launches. Slower spells show as TaskRun::waited.
Duration quickest_pace(const std::vector<Launch>& launches) {
  constexpr std::size_t burst = 64;
  // A log of few slots never shows the driver's limit. Assumed: it launches at least this fast.
  Duration best = std::chrono::milliseconds(1);
  for (std::size_t i = burst; i < launches.size(); ++i) {
    best = std::min<Duration>(best, (launches[i].at - launches[i - burst].at) / burst);
  }
  return best;
}

/// Plays every attempt back onto the cluster's slots.
class SlotReplay {
 public:
  SlotReplay(const Recording& run, int task_cpus) : attempts_(run.stages.size()), ready_(run.stages.size()) {
    for (const recording::Executor& executor : run.executors) {
      const int slots = std::max(1, executor.cores / task_cpus);
      changes_.emplace_back(executor.added, slots);
      if (executor.removed) changes_.emplace_back(*executor.removed, -slots);
    }
    std::sort(changes_.rbegin(), changes_.rend());
    std::size_t all_tasks = 0;
    for (const Stage& stage : run.stages) all_tasks += stage.tasks.size();
    std::vector<Launch> launches;
    launches.reserve(all_tasks);
    handovers_.reserve(all_tasks);
    followers_.reserve(all_tasks);
    first_finish_.assign(run.executors.size(), Time::max());
    std::vector<Time> stage_finish(run.executors.size(), Time::max());
    for (std::uint32_t s = 0; s < run.stages.size(); ++s) {
      const std::vector<Task>& tasks = run.stages[s].tasks;
      ready_[s] = run.stages[s].submitted;
      tasks_dropped_ |=
          run.stages[s].completed && !run.stages[s].failure && std::ssize(tasks) < run.stages[s].task_count;
      attempts_[s].reserve(tasks.size());
      for (const Task& task : tasks) {
        // A busy driver stamps the finish after it has launched the next task.
        const Duration ran = task.metrics().deserialize + task.metrics().run;
        const Time end =
            ran > std::chrono::seconds(1) ? std::min(task.finish, task.launch + ran) : task.finish;
        stage_finish[task.executor] = std::min(stage_finish[task.executor], end);
        first_finish_[task.executor] = std::min(first_finish_[task.executor], end);
      }
      for (const Task& task : tasks) {
        attempts_[s].push_back({.task = &task,
                                .held = std::max(Duration::zero(), task.finish - task.launch),
                                .index = task.index,
                                .first_of_stage = task.launch + stamp_lag < stage_finish[task.executor]});
        launches.push_back({task.launch, &attempts_[s].back(), s});
      }
      for (const Task& task : tasks) stage_finish[task.executor] = Time::max();
    }
    const auto earlier = [](const Launch& a, const Launch& b) { return a.at < b.at; };
    if (!std::is_sorted(launches.begin(), launches.end(), earlier)) {
      std::stable_sort(launches.begin(), launches.end(), earlier);
    }
    for (const Launch& launch : launches) place(launch);
    slot_delay_ = median(std::move(handovers_));
    launch_interval_ = quickest_pace(launches);
    for (TaskRun* follower : std::exchange(followers_, std::vector<TaskRun*>()))
      follower->waited -= slot_delay_;
  }

  std::vector<TaskRun>& attempts(std::size_t stage) { return attempts_[stage]; }
  Time ready(std::size_t stage) const { return ready_[stage]; }
  Duration slot_delay() const { return slot_delay_; }

  Duration launch_interval() const { return launch_interval_; }

 private:
  /// Spark frees a slot a moment before it stamps the task's finish.
  static constexpr Duration stamp_lag = std::chrono::milliseconds(20);

  void change_executors(Time until) {
    for (; !changes_.empty() && changes_.back().first <= until; changes_.pop_back()) {
      const auto [at, slots] = changes_.back();
      for (int added = 0; added < slots; ++added) slots_.push({at});
      for (int removed = 0; removed > slots && !slots_.empty(); --removed) slots_.pop();
    }
  }

  /// A task takes the slot that has been free longest, on any executor, as it would in the engine. So a
  /// slot that Spark passed over, for locality or for a resource that it lacked, counts as waited for.
  void place(const Launch& launch) {
    TaskRun& run = *launch.run;
    const Task& task = *run.task;
    change_executors(task.launch);
    Slot slot{task.launch};
    if (!slots_.empty()) {
      slot = slots_.top();
      slots_.pop();
    }
    Time& ready = ready_[launch.stage];
    // With a slot free at its submission, the time to a stage's first launch is the driver's.
    if (&run == attempts_[launch.stage].data() && slot.free <= ready) ready = std::max(ready, task.launch);
    if (slot.last != nullptr && slot.free > task.launch && slot.free - task.launch < longest_handover) {
      slot.last->held = std::max(Duration::zero(), task.launch - slot.last->task->launch);
    }
    // A task whose events were dropped leaves a gap that was no wait.
    if (!task.speculative && !tasks_dropped_) {
      run.waited = std::max(Duration::zero(), task.launch - std::max(slot.free, ready));
      if (slot.last != nullptr && slot.free > ready) {
        handovers_.push_back(std::min(run.waited, longest_handover));
        followers_.push_back(&run);
      }
    }
    run.first_of_executor = task.launch + stamp_lag < first_finish_[task.executor];
    slots_.push({task.finish, &run});
  }

  static constexpr Duration longest_handover = std::chrono::milliseconds(400);

  bool tasks_dropped_ = false;
  std::vector<std::vector<TaskRun>> attempts_;
  std::vector<Time> ready_;
  std::vector<std::pair<Time, int>> changes_;  ///< In the number of slots. The latest first.
  std::priority_queue<Slot, std::vector<Slot>, std::greater<>> slots_;
  std::vector<Time> first_finish_;

  std::vector<Duration> handovers_;
  std::vector<TaskRun*> followers_;
  Duration slot_delay_{}, launch_interval_{};
};

/// Adds the attempt's first success for each index, while partitions are missing.
void take_successes(const Stage& attempt, std::vector<TaskRun>& runs, StageRun& stage) {
  const auto by_index = [](const TaskRun& a, const TaskRun& b) { return a.index < b.index; };
  if (!std::is_sorted(runs.begin(), runs.end(), by_index))
    std::stable_sort(runs.begin(), runs.end(), by_index);
  const auto wanted = static_cast<std::size_t>(stage.stage->task_count);
  if (stage.tasks.empty()) stage.tasks.reserve(std::min(wanted, runs.size()));
  std::optional<std::uint32_t> taken;
  Duration failed{};
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Task& task = *runs[i].task;
    const bool retry = i > 0 && runs[i - 1].index == task.index;
    if (!retry) failed = {};
    if (task.end == TaskEnd::failed && !task.speculative) failed += runs[i].held;
    if (task.end != TaskEnd::succeeded || task.index == taken || stage.tasks.size() >= wanted) continue;
    taken = task.index;
    stage.tasks.push_back(runs[i]);
    stage.tasks.back().failed = failed;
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
    while (from + 1 < stage.tasks.size() && stage.tasks[from + 1].index <= index) ++from;
    all.push_back(stage.tasks[from]);
  }
  stage.tasks = std::move(all);
}

}  // namespace

StageRuns stage_runs(const Recording& run, int task_cpus) {
  SlotReplay replay(run, task_cpus);
  StageRuns result{.slot_delay = replay.slot_delay(), .launch_interval = replay.launch_interval()};
  std::unordered_map<int, std::size_t> latest;
  std::unordered_map<int, std::size_t> by_rdd;
  std::vector<std::size_t> last_attempt;
  result.stages.reserve(run.stages.size());
  for (std::size_t s = 0; s < run.stages.size(); ++s) {
    const Stage& attempt = run.stages[s];
    const auto known = latest.find(attempt.id);
    if (known == latest.end()) {
      // Under AQE, lost output is computed again under a new stage id.
      const auto writer = attempt.rdds.empty() ? by_rdd.end() : by_rdd.find(attempt.rdds.front().id);
      if (writer != by_rdd.end() && result.stages[writer->second].finished &&
          attempt.task_count < attempt.rdds.front().partitions)
        continue;
      const auto writes = [](const Task& task) { return task.metrics().shuffle_written > Bytes(0); };
      if (!attempt.rdds.empty() && std::any_of(attempt.tasks.begin(), attempt.tasks.end(), writes))
        by_rdd[attempt.rdds.front().id] = result.stages.size();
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
  for (StageRun& stage : result.stages) {
    for (const TaskRun& task : stage.tasks) {
      const recording::TaskMetrics metrics = task.task->metrics();
      stage.rows_read += static_cast<double>(metrics.input_records + metrics.shuffle_read_records);
      stage.writers += metrics.output_records > 0 ? 1 : 0;
    }
  }
  return result;
}

}  // namespace gluesim::fit
