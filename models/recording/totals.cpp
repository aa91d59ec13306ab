#include "models/recording/totals.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "models/base/quantities.h"
#include "models/base/text.h"

namespace gluesim::recording {

void TaskTotals::add(const Stage& stage) {
  for (const Task& task : stage.tasks) {
    ++attempts;
    if (task.end != TaskEnd::succeeded) ++(task.end == TaskEnd::killed ? killed : failed);
    if (task.speculative) ++speculative;
    task_time += task.finish - task.launch;
    longest_task = std::max(longest_task, task.finish - task.launch);
    input += task.metrics.input;
    shuffle_read += task.metrics.shuffle_read;
    shuffle_written += task.metrics.shuffle_written;
    output += task.metrics.output;
    disk_spilled += task.metrics.disk_spilled;
  }
}

int peak_executors(const Recording& run) {
  std::vector<std::pair<Time, int>> changes;
  for (const Executor& executor : run.executors) {
    changes.emplace_back(executor.added, 1);
    if (executor.removed) changes.emplace_back(*executor.removed, -1);
  }
  std::sort(changes.begin(), changes.end());
  int present = 0, peak = 0;
  for (const auto& change : changes) peak = std::max(peak, present += change.second);
  return peak;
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

}  // namespace gluesim::recording
