#include "models/fit/cost/database.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "models/base/quantities.h"
#include "models/base/statistics.h"
#include "models/spark/connections.h"

namespace gluesim::fit {
namespace {

using namespace workload;

/// How many of a stage's tasks held a connection at each moment.
class Connections {
 public:
  explicit Connections(std::span<const TaskRun> tasks) {
    std::map<Time, int> changes;
    for (const TaskRun& run : tasks) {
      ++changes[run.task->launch];
      --changes[run.task->finish];
    }
    int level = 0;
    for (const auto& [time, change] : changes) {
      times_.push_back(time);
      levels_.push_back(level += change);
    }
  }

  int peak() const { return *std::max_element(levels_.begin(), levels_.end()); }

  /// The mean of `value(connections)` over each task's life.
  template <class Value>
  std::vector<double> means(std::span<const TaskRun> tasks, Value value) const {
    std::vector<double> sums{0}, result;
    for (std::size_t i = 1; i < times_.size(); ++i)
      sums.push_back(sums.back() +
                     value(std::max(1, levels_[i - 1])) * to_seconds(times_[i] - times_[i - 1]));
    const auto until = [&](Time time) {
      return sums[std::lower_bound(times_.begin(), times_.end(), time) - times_.begin()];
    };
    for (const TaskRun& run : tasks) {
      const recording::Task& task = *run.task;
      result.push_back(task.finish > task.launch
                           ? (until(task.finish) - until(task.launch)) / to_seconds(task.finish - task.launch)
                           : 1);
    }
    return result;
  }

  /// Each task's speed, if the database gives this many connections their full speed and shares it among
  /// more.
  std::vector<double> speeds(std::span<const TaskRun> tasks, double served) const {
    return means(tasks, [&](int open) { return std::min(1.0, served / open); });
  }

 private:
  std::vector<Time> times_;
  std::vector<int> levels_;  ///< From the time beside it.
};

double rows_of(const TaskRun& run) {
  const recording::TaskMetrics metrics = run.task->metrics();
  return static_cast<double>(std::max(metrics.input_records, metrics.output_records));
}

/// A task of few rows shows only what a connection costs to open.
std::vector<TaskRun> telling_tasks(std::span<const TaskRun> tasks) {
  double rows = 0;
  for (const TaskRun& run : tasks) rows += rows_of(run);
  std::vector<TaskRun> telling;
  std::copy_if(tasks.begin(), tasks.end(), std::back_inserter(telling), [&](const TaskRun& run) {
    return run.held > Duration::zero() && rows_of(run) > rows / static_cast<double>(4 * tasks.size());
  });
  return telling;
}

/// The variance of the log of the work for a row, at these speeds.
double misfit(std::span<const TaskRun> tasks, const std::vector<double>& speeds) {
  double sum = 0, squares = 0;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const double work = std::log(to_seconds(tasks[i].held) * speeds[i] / rows_of(tasks[i]));
    sum += work;
    squares += work * work;
  }
  const auto count = static_cast<double>(tasks.size());
  return squares / count - sum * sum / (count * count);
}

/// The connections that the database serves at full speed: the peak, where it kept up. Nothing where all
/// tasks had the same company, as in one wave of equal queries.
std::optional<double> connections_served(const Connections& connections, std::span<const TaskRun> all) {
  constexpr double less_company = 0.85, like_misfit = 1.15, decisive = 0.5, noise = 0.02 * 0.02;  // Assumed.
  const std::vector<TaskRun> tasks = telling_tasks(all);
  const std::vector<double> company =
      connections.means(tasks, [](int open) { return static_cast<double>(open); });
  if (tasks.size() < 3 || quantile(company, 0) > less_company * quantile(company, 1)) return std::nullopt;
  std::vector<std::pair<double, double>> tried;  // The most connections first.
  double least = HUGE_VAL;
  for (int served = connections.peak(); served >= 1; served -= 1 + served / 8) {
    tried.emplace_back(served, noise + misfit(tasks, connections.speeds(tasks, served)));
    least = std::min(least, tried.back().second);
  }
  if (least > decisive * tried.front().second) return connections.peak();
  // Fewer than any task saw would fit as well, and would promise a speed that none showed.
  return std::find_if(tried.begin(), tried.end(),
                      [&](const auto& one) { return one.second <= like_misfit * least; })
      ->first;
}

void add_limit(const Connections& connections, double served, std::span<TaskRun> tasks, Step& step,
               Workload& workload) {
  const std::vector<double> speeds = connections.speeds(tasks, served);
  double seconds = 0;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    tasks[i].held = from_seconds(to_seconds(tasks[i].held) * speeds[i]);
    seconds += to_seconds(tasks[i].held);
  }
  const double rate = served * step.read.records / std::max(1e-3, seconds);
  const bool writes = step.sink && step.sink->kind == SinkKind::jdbc;
  (writes ? step.sink->limits : step.shape.limits)
      .push_back(static_cast<std::uint32_t>(workload.limits.size()));
  workload.limits.push_back({.name = fmt::format("the database of stage {}", step.stage_id()),
                             .records_per_second = rate,
                             .measured = true});
  workload.notes.add(Code::database_saturated, step.stage_id(), format_count(std::llrint(rate)),
                     std::llrint(served));
}

/// The share of the tasks' time that no timer of Spark's explains.
double waiting_share(const StepEvidence& evidence) {
  double held = 1e-9;
  for (const TaskRun& run : evidence.tasks) held += to_seconds(run.held);
  const double own =
      evidence.sum([](const recording::TaskMetrics& m) { return to_seconds(m.cpu + m.fetch_wait); });
  const double scanning =
      evidence.scan ? static_cast<double>((*evidence.scan)->metric("scan time").value_or(0)) / 1e3 : 0;
  return std::max(0.0, 1 - std::max(own, scanning) / held);
}

void fit_database(const StepEvidence& evidence, std::span<TaskRun> tasks, std::span<const TaskSize> sizes,
                  Step& step, Workload& workload) {
  // With no evidence, halfway between a database that keeps up and one that is the limit. Each is one
  // deviation off.
  constexpr double halfway = 0.5;
  const Connections connections(tasks);
  const std::optional<double> served = connections_served(connections, tasks);
  if (!served) {
    step.cost.contention = step.cost.contention_doubt = halfway * waiting_share(evidence);
    if (step.cost.contention_doubt > 0)
      step.recorded.concurrency = spark::connections_held(
          static_cast<double>(std::count_if(sizes.begin(), sizes.end(), spark::connects)),
          step.recorded.concurrency);
    if (tasks.size() > 1 && !workload.notes.has(Code::database_unknown))
      workload.notes.add(Code::database_unknown, step.stage_id(), std::exp2(1 - step.cost.contention));
  } else if (*served < connections.peak()) {
    add_limit(connections, *served, tasks, step, workload);
  } else if (!workload.notes.has(Code::database_kept_up)) {
    workload.notes.add(Code::database_kept_up, step.stage_id(), connections.peak());
  }
}

}  // namespace

void fit_databases(Structure& structure) {
  Workload& workload = structure.workload;
  for (Step& step : steps_of(workload)) {
    const auto source = source_of(step);
    const bool reads = source && workload.source(*source).kind == SourceKind::jdbc;
    if (!reads && !(step.sink && step.sink->kind == SinkKind::jdbc)) continue;
    const StepEvidence& evidence = structure.evidence[static_cast<std::size_t>(step.id)];
    if (evidence.tasks.empty()) continue;
    StageRun& stage = structure.stages.stages[evidence.stage - structure.stages.stages.data()];
    fit_database(evidence, std::span(stage.tasks).subspan(evidence.branch.first_task, evidence.tasks.size()),
                 structure.sizes[static_cast<std::size_t>(step.id)], step, workload);
  }
}

}  // namespace gluesim::fit
