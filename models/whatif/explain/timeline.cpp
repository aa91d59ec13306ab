#include "models/whatif/explain/timeline.h"

#include <algorithm>

namespace gluesim::whatif {
namespace {

std::string driver_stage_name(spark::StageKind kind) {
  switch (kind) {
    case spark::StageKind::planning:
      return "planning";
    case spark::StageKind::external_wait:
      return "waiting for another service";
    case spark::StageKind::commit:
      return "commit";
    default:
      return "driver work";
  }
}

sim::AttemptEnd attempt_end(recording::TaskEnd end) {
  if (end == recording::TaskEnd::succeeded) return sim::AttemptEnd::succeeded;
  return end == recording::TaskEnd::killed ? sim::AttemptEnd::killed : sim::AttemptEnd::failed;
}

}  // namespace

Timeline simulated_timeline(const Prediction& prediction) {
  const Detail& detail = *prediction.detail;
  Timeline timeline{
      .end = prediction.spark_time, .attempts = detail.run.timeline, .owner = prediction.detail};
  timeline.stages.reserve(detail.plan.stages.size());
  for (const sim::ExecutorLife& life : detail.run.executors) {
    const std::size_t index = timeline.executors.size();
    const int slots = index < detail.cluster.executors.size()
                          ? static_cast<int>(detail.cluster.executors[index].slots)
                          : detail.plan.slots_per_executor;
    timeline.executors.push_back({std::min(life.arrived, life.left), life.left, slots});
  }
  for (sim::StageIndex index = 0; index < detail.plan.stages.size(); ++index) {
    const spark::PlannedStage& planned = detail.plan.stages[index];
    const bool is_step = planned.kind == spark::StageKind::tasks && planned.step != nullptr;
    timeline.stages.push_back({is_step ? planned.step->stage_id() : -1,
                               is_step ? planned.step->name : driver_stage_name(planned.kind),
                               detail.plan.graph.stages[index].task_count, detail.run.stages[index].submitted,
                               detail.run.stages[index].end});
  }
  return timeline;
}

Timeline recorded_timeline(const recording::Recording& run) {
  const int task_cpus = spark::with_properties({}, run.settings).task_cpus;
  Timeline timeline{.end = run.end};
  for (const recording::Executor& executor : run.executors) {
    timeline.executors.push_back(
        {executor.added, executor.removed.value_or(run.end), std::max(1, executor.cores / task_cpus)});
  }
  const auto attempts = std::make_shared<std::vector<sim::Attempt>>();
  for (const recording::Stage& stage : run.stages) {
    for (const recording::Task& task : stage.tasks) {
      attempts->push_back({.launch = task.launch,
                           .finish = task.finish,
                           .task = task.index,
                           .stage = static_cast<sim::StageIndex>(timeline.stages.size()),
                           .executor = task.executor,
                           .end = attempt_end(task.end)});
    }
    timeline.stages.push_back(
        {stage.id, stage.name, stage.task_count, stage.submitted, stage.completed.value_or(run.end)});
  }
  timeline.attempts = *attempts;
  timeline.owner = attempts;
  return timeline;
}

std::vector<TaskTimes> task_times(const Timeline& timeline) {
  std::vector<std::vector<Duration>> times(timeline.stages.size());
  for (std::size_t stage = 0; stage < times.size(); ++stage)
    times[stage].reserve(
        std::min(static_cast<std::size_t>(timeline.stages[stage].tasks), timeline.attempts.size()));
  for (const sim::Attempt& attempt : timeline.attempts) {
    if (attempt.end == sim::AttemptEnd::succeeded)
      times[attempt.stage].push_back(attempt.finish - attempt.launch);
  }
  std::vector<TaskTimes> summaries;
  summaries.reserve(times.size());
  for (std::vector<Duration>& stage : times) summaries.push_back(recording::summarise(std::move(stage)));
  return summaries;
}

void Level::change(Time at, double by) {
  const auto end = std::upper_bound(ends_.begin(), ends_.end(), at);
  if (end == ends_.end()) return;
  Changes& changes = changes_[static_cast<std::size_t>(end - ends_.begin())];
  changes.sum += by;
  changes.ticks += by * static_cast<double>((*end - at).count());
}

std::vector<Level::Period> Level::periods() const {
  std::vector<Period> all;
  all.reserve(ends_.size());
  double level = 0;
  for (std::size_t i = 0; i < ends_.size(); ++i) {
    const Duration length = ends_[i] - (i == 0 ? Time{} : ends_[i - 1]);
    const std::chrono::duration<double, Duration::period> area(level * static_cast<double>(length.count()) +
                                                               changes_[i].ticks);
    level += changes_[i].sum;
    all.push_back({Seconds(area).count(), level});
  }
  return all;
}

std::vector<Level::Period> busy_slots(const Timeline& timeline, std::span<const Time> ends) {
  Level level(ends);
  for (const sim::Attempt& attempt : timeline.attempts) level.hold(attempt.launch, attempt.finish, 1);
  return level.periods();
}

std::vector<Level::Period> live_slots(const Timeline& timeline, std::span<const Time> ends) {
  Level level(ends);
  for (const Timeline::Executor& executor : timeline.executors)
    level.hold(executor.arrived, executor.left, executor.slots);
  return level.periods();
}

}  // namespace gluesim::whatif
