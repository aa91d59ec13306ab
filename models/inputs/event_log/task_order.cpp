#include "models/inputs/event_log/task_order.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace gluesim::inputs::events {

void order_tasks(std::vector<Task>& tasks) {
  const auto key = [](const Task& task) { return std::tie(task.launch, task.index, task.finish); };
  const auto out_of_order = [&](const Task& a, const Task& b) { return key(a) >= key(b); };
  if (std::adjacent_find(tasks.begin(), tasks.end(), out_of_order) == tasks.end()) return;
  // Tasks are large, so each is moved once, to a place found by sorting positions.
  std::vector<std::pair<Time, std::uint32_t>> order;
  order.reserve(tasks.size());
  for (const Task& task : tasks) order.emplace_back(task.launch, static_cast<std::uint32_t>(order.size()));
  std::sort(order.begin(), order.end(), [&](const auto& a, const auto& b) {
    if (a.first != b.first) return a.first < b.first;
    return std::pair(key(tasks[a.second]), a.second) < std::pair(key(tasks[b.second]), b.second);
  });
  for (std::uint32_t start = 0; start < order.size(); ++start) {
    if (order[start].second == start) continue;
    Task displaced = std::move(tasks[start]);
    std::uint32_t place = start;
    for (std::uint32_t from = 0; (from = std::exchange(order[place].second, place)) != start; place = from)
      tasks[place] = std::move(tasks[from]);
    tasks[place] = std::move(displaced);
  }
  const auto same = [&](const Task& a, const Task& b) {
    return key(a) == key(b) && a.executor == b.executor && a.end == b.end;
  };
  tasks.erase(std::unique(tasks.begin(), tasks.end(), same), tasks.end());
}

}  // namespace gluesim::inputs::events
