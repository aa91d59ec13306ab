// The engine's rate in tasks a second: beside a bare priority queue, at ten times each dimension, and
// with each feature that costs time.
#include <benchmark/benchmark.h>

#include <chrono>
#include <functional>
#include <queue>

#include "sim/draw.h"
#include "sim/simulate.h"

namespace gluesim::sim {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t million = 1'000'000;

/// Tasks of 1 to 11 s. With `chained`, each stage reads the one before; otherwise all are jobs at once.
TaskGraph graph_of(std::uint32_t stages, std::uint32_t tasks_each, bool chained = true) {
  TaskGraph graph;
  for (StageIndex index = 0; index < stages; ++index) {
    Stage& stage = graph.stages.emplace_back(
        Stage{.first_task = index * tasks_each, .task_count = tasks_each, .job = index});
    if (chained && index > 0) stage.after = stage.shuffle_parents = {index - 1};
  }
  for (TaskIndex task = 0; task < stages * tasks_each; ++task) {
    graph.durations.push_back(from_seconds(1 + 10 * keyed_uniform(0, task, 0)));
  }
  return graph;
}

Cluster cluster_of(std::size_t executors) {
  return {.executors = std::vector(executors, Executor{.slots = 4, .vcpus = 4})};
}

Cluster with_delays(Cluster cluster) {
  cluster.slot_delay = 5ms;
  cluster.launch_interval = 500us;
  for (std::size_t i = 0; i < cluster.executors.size(); ++i) cluster.executors[i].arrives = i * 10ms;
  return cluster;
}

Time bare_loop(const std::vector<Duration>& tasks, std::size_t slots) {
  std::priority_queue<Time, std::vector<Time>, std::greater<>> free_at({}, std::vector<Time>(slots));
  Time end{};
  for (const Duration task : tasks) {
    const Time finish = free_at.top() + task;
    free_at.pop();
    free_at.push(finish);
    end = std::max(end, finish);
  }
  return end;
}

/// The two take turns, so that whatever else the machine does slows both.
void beside_priority_queue(benchmark::State& state) {
  const TaskGraph graph = graph_of(1, million);
  const Cluster cluster = state.range(0) ? with_delays(cluster_of(100)) : cluster_of(100);
  Seconds bare = 1h, engine = 1h;
  while (state.KeepRunning()) {
    const auto start = std::chrono::steady_clock::now();
    const Time expected = bare_loop(graph.durations, 400);
    const auto middle = std::chrono::steady_clock::now();
    const Time end = simulate(graph, cluster).end;
    engine = std::min<Seconds>(engine, std::chrono::steady_clock::now() - middle);
    bare = std::min<Seconds>(bare, middle - start);
    if (state.range(0) ? end < expected : end != expected) state.SkipWithError("the two disagree");
  }
  state.counters["tasks_per_second"] = million / engine.count();
  state.counters["share_of_bare_rate"] = bare / engine;
}
BENCHMARK(beside_priority_queue)
    ->ArgName("delays")
    ->Arg(0)
    ->Arg(1)
    ->Iterations(15)
    ->Unit(benchmark::kMillisecond);

void measure(benchmark::State& state, const TaskGraph& graph, const Cluster& cluster) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(simulate(graph, cluster).end);
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(graph.durations.size()));
}

void tasks(benchmark::State& state) { measure(state, graph_of(1, state.range(0)), cluster_of(100)); }
void stages(benchmark::State& state) { measure(state, graph_of(state.range(0), 10), cluster_of(100)); }
void jobs_at_once(benchmark::State& state) {
  measure(state, graph_of(state.range(0), 10, false), cluster_of(100));
}
void executors(benchmark::State& state) {
  measure(state, graph_of(1, 40 * state.range(0)), cluster_of(state.range(0)));
}
void small_job_on_many_executors(benchmark::State& state) {
  measure(state, graph_of(10, 20), with_delays(cluster_of(state.range(0))));
}
BENCHMARK(tasks)->Arg(100'000)->Arg(million);
BENCHMARK(stages)->Arg(1000)->Arg(10'000);
BENCHMARK(jobs_at_once)->Arg(1000)->Arg(10'000);
BENCHMARK(executors)->Arg(300)->Arg(3000);
BENCHMARK(small_job_on_many_executors)->Arg(30)->Arg(300);

using Feature = void (*)(TaskGraph&, Cluster&);

void feature(benchmark::State& state, Feature turn_on) {
  TaskGraph graph = graph_of(10, 2000);
  Cluster cluster = cluster_of(100);
  turn_on(graph, cluster);
  measure(state, graph, cluster);
}

void nothing(TaskGraph&, Cluster&) {}
void allocation(TaskGraph&, Cluster& cluster) {
  cluster.executors.resize(1);
  cluster.allocation = {.max_executors = 100, .arrival_delay = 30s};
}
void failures(TaskGraph&, Cluster& cluster) {
  cluster.failures = {.task_rate = 0.01, .executor_losses_per_second = 1e-4, .losses_until = 1h};
}
void speculation(TaskGraph&, Cluster& cluster) { cluster.speculation.emplace(); }
void shared_vcpus(TaskGraph& graph, Cluster& cluster) {
  for (Stage& stage : graph.stages) stage.cpu_share = 1;
  for (Executor& executor : cluster.executors) executor.vcpus = 2;
}
void one_limit_for_all(TaskGraph& graph, Cluster&) {
  graph.resources = {{10}};
  for (Stage& stage : graph.stages) {
    Demand& demand = stage.demands.emplace_back();
    for (TaskIndex i = 0; i < stage.task_count; ++i)
      demand.units.push_back(to_seconds(graph.durations[stage.first_task + i]));
  }
}
BENCHMARK_CAPTURE(feature, none, nothing);
BENCHMARK_CAPTURE(feature, allocation, allocation);
BENCHMARK_CAPTURE(feature, failures, failures);
BENCHMARK_CAPTURE(feature, speculation, speculation);
BENCHMARK_CAPTURE(feature, shared_vcpus, shared_vcpus);
BENCHMARK_CAPTURE(feature, one_limit_for_all, one_limit_for_all);

}  // namespace
}  // namespace gluesim::sim
