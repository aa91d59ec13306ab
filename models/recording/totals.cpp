#include "models/recording/totals.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "models/base/quantities.h"
#include "models/base/statistics.h"
#include "models/base/text.h"

namespace gluesim::recording {

void TaskTotals::add(const Stage& stage) {
  for (const Task& task : stage.tasks) {
    ++attempts;
    if (task.end != TaskEnd::succeeded) ++(task.end == TaskEnd::killed ? killed : failed);
    if (task.speculative) ++speculative;
    task_time += task.finish - task.launch;
    longest_task = std::max(longest_task, task.finish - task.launch);
    const TaskMetrics metrics = task.metrics();
    input += metrics.input;
    shuffle_read += metrics.shuffle_read;
    shuffle_written += metrics.shuffle_written;
    output += metrics.output;
    disk_spilled += metrics.disk_spilled;
  }
}

int peak_executors(const Recording& run) {
  std::vector<std::pair<Time, int>> changes;
  for (const Executor& executor : run.executors) {
    changes.emplace_back(executor.added, 1);
    if (executor.removed) changes.emplace_back(*executor.removed, -1);
  }
  return peak_of(std::move(changes));
}

std::string name_some(std::string_view noun, std::vector<int> ids) {
  constexpr std::size_t shown = 5;
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  std::vector<std::string> names;
  for (const int id : std::span(ids).first(std::min(shown, ids.size()))) names.push_back(std::to_string(id));
  if (ids.size() > shown) names.push_back(format_count(std::ssize(ids) - std::int64_t{shown}) + " more");
  return fmt::format("{}{} {}", noun, ids.size() == 1 ? "" : "s", list_of(names, "and"));
}

TaskTimes summarise(std::vector<Duration> times) {
  if (times.empty()) return {};
  std::sort(times.begin(), times.end());
  const auto quartile = [&](std::size_t number) { return times[times.size() * number / 4]; };
  return {times.front(), quartile(1),  quartile(2),
          quartile(3),   times.back(), std::accumulate(times.begin(), times.end(), Duration{})};
}

RunSummary summarise(const Recording& run) {
  RunSummary summary{run.end};
  const auto serializer = run.settings.find("spark.serializer");
  summary.uses_kryo = serializer != run.settings.end() && contains(serializer->second, "Kryo");
  for (const Stage& stage : run.stages) {
    std::vector<Duration> times;
    for (const Task& task : stage.tasks) {
      if (task.end == TaskEnd::succeeded) times.push_back(task.finish - task.launch);
      if (task.end != TaskEnd::succeeded && task.end != TaskEnd::killed) ++summary.failed_attempts;
    }
    const auto span = stage.completed && !stage.tasks.empty()
                          ? std::optional(*stage.completed - stage.submitted)
                          : std::nullopt;
    const bool succeeded = !times.empty();
    const RunSummary::Stage first{stage.task_count, span, summarise(std::move(times))};
    summary.stages.try_emplace(stage.id, first).first->second.any_succeeded |= succeeded;
  }
  for (const Execution& execution : run.executions) {
    for (const PlanNode& node : execution.plan) {
      if (node.name != "Filter" || node.stage_ids.size() != 1) continue;
      std::optional<std::int64_t>& least = summary.stages[node.stage_ids.front()].rows_kept;
      if (const auto kept = node.metric("number of output rows"))
        least = std::min(*kept, least.value_or(*kept));
    }
  }
  return summary;
}

}  // namespace gluesim::recording
