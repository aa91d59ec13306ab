#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

#include "sim/simulate.h"

namespace gluesim::sim {

using namespace std::chrono_literals;

inline std::vector<Duration> equal(std::size_t tasks, Duration each) { return std::vector(tasks, each); }

/// Appends a stage that reads the shuffles of `parents`, as a job of its own.
inline Stage& add_stage(TaskGraph& graph, const std::vector<Duration>& tasks,
                        const std::vector<StageIndex>& parents = {}) {
  graph.stages.push_back({.after = parents,
                          .shuffle_parents = parents,
                          .first_task = static_cast<TaskIndex>(graph.durations.size()),
                          .task_count = static_cast<TaskIndex>(tasks.size()),
                          .job = static_cast<std::uint32_t>(graph.stages.size())});
  graph.durations.insert(graph.durations.end(), tasks.begin(), tasks.end());
  return graph.stages.back();
}

inline TaskGraph one_stage(const std::vector<Duration>& tasks) {
  TaskGraph graph;
  add_stage(graph, tasks);
  return graph;
}

inline Cluster cluster_of(std::size_t executors, std::uint32_t slots) {
  return {.executors = std::vector(executors, Executor{.slots = slots, .vcpus = slots})};
}

inline Run traced(const TaskGraph& graph, const Cluster& cluster, std::uint64_t seed = 0) {
  return simulate(graph, cluster, {.keep_timeline = true, .seed = seed});
}

/// When each task first succeeded, in seconds.
inline std::vector<double> finishes(const TaskGraph& graph, const Cluster& cluster) {
  std::vector<double> seconds(graph.durations.size());
  for (const Attempt& attempt : traced(graph, cluster).timeline) {
    if (attempt.end != AttemptEnd::succeeded || seconds[attempt.task] > 0) continue;
    seconds[attempt.task] = to_seconds(attempt.finish);
  }
  return seconds;
}

inline std::ptrdiff_t count_of(const Run& run, AttemptEnd end) {
  return std::count_if(run.timeline.begin(), run.timeline.end(),
                       [&](const Attempt& attempt) { return attempt.end == end; });
}

}  // namespace gluesim::sim
