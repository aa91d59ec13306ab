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
  Timeline timeline{.end = prediction.spark_time, .attempts = detail.run.timeline};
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
  for (const recording::Stage& stage : run.stages) {
    for (const recording::Task& task : stage.tasks) {
      timeline.attempts.push_back({.launch = task.launch,
                                   .finish = task.finish,
                                   .task = task.index,
                                   .stage = static_cast<sim::StageIndex>(timeline.stages.size()),
                                   .executor = task.executor,
                                   .end = attempt_end(task.end)});
    }
    timeline.stages.push_back(
        {stage.id, stage.name, stage.task_count, stage.submitted, stage.completed.value_or(run.end)});
  }
  return timeline;
}

std::vector<TaskTimes> task_times(const Timeline& timeline) {
  std::vector<std::vector<Duration>> times(timeline.stages.size());
  for (const sim::Attempt& attempt : timeline.attempts) {
    if (attempt.end == sim::AttemptEnd::succeeded)
      times[attempt.stage].push_back(attempt.finish - attempt.launch);
  }
  std::vector<TaskTimes> summaries;
  summaries.reserve(times.size());
  for (std::vector<Duration>& stage : times) summaries.push_back(recording::summarise(std::move(stage)));
  return summaries;
}

Level::Level(std::vector<Change> changes) {
  std::sort(changes.begin(), changes.end(), [](const Change& a, const Change& b) { return a.at < b.at; });
  steps_.reserve(changes.size());
  Step last{changes.empty() ? Time{} : changes.front().at};
  for (const Change& change : changes) {
    last = {change.at, last.level + change.by,
            last.area_before + last.level * to_seconds(change.at - last.from)};
    if (!steps_.empty() && steps_.back().from == change.at) steps_.pop_back();
    steps_.push_back(last);
  }
}

const Level::Step* Level::step_at(Time instant) const {
  const auto next = std::upper_bound(steps_.begin(), steps_.end(), instant,
                                     [](Time time, const Step& step) { return time < step.from; });
  return next == steps_.begin() ? nullptr : &*std::prev(next);
}

double Level::at(Time instant) const {
  const Step* step = step_at(instant);
  return step != nullptr ? step->level : 0;
}

double Level::area_before(Time instant) const {
  const Step* step = step_at(instant);
  return step != nullptr ? step->area_before + step->level * to_seconds(instant - step->from) : 0;
}

Level busy_slots(const Timeline& timeline) {
  std::vector<Level::Change> changes;
  changes.reserve(2 * timeline.attempts.size());
  for (const sim::Attempt& attempt : timeline.attempts) {
    changes.push_back({attempt.launch, 1});
    changes.push_back({attempt.finish, -1});
  }
  return Level(std::move(changes));
}

Level live_slots(const Timeline& timeline) {
  std::vector<Level::Change> changes;
  for (const Timeline::Executor& executor : timeline.executors) {
    changes.push_back({executor.arrived, static_cast<double>(executor.slots)});
    changes.push_back({executor.left, -static_cast<double>(executor.slots)});
  }
  return Level(std::move(changes));
}

}  // namespace gluesim::whatif
