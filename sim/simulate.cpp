#include "sim/simulate.h"

#include <algorithm>
#include <tuple>

#include "sim/simulation.h"

namespace gluesim::sim {
namespace {

void require(bool holds, const char* rule) {
  if (!holds) throw std::invalid_argument(rule);
}

void validate(const TaskGraph& graph, const Cluster& cluster) {
  require(!cluster.allocation || !cluster.executors.empty(), "allocation needs a first executor");
  require(graph.copy_durations.empty() || graph.copy_durations.size() == graph.durations.size(),
          "copy_durations must cover every task");
  require(graph.counts.empty() || graph.counts.size() == graph.durations.size(),
          "counts must cover every task");
  require(std::find(graph.counts.begin(), graph.counts.end(), 0) == graph.counts.end(),
          "a group needs a task");
  for (StageIndex index = 0; index < graph.stages.size(); ++index) {
    const Stage& stage = graph.stages[index];
    for (const auto* parents : {&stage.after, &stage.shuffle_parents}) {
      for (const StageIndex parent : *parents) require(parent < index, "a stage must follow its parents");
    }
    require(std::size_t{stage.first_task} + stage.task_count <= graph.durations.size(),
            "every task needs a duration");
    require(stage.after_count.value_or(0) <= stage.after.size(), "after_count must be within after");
    require(stage.driver_work >= Duration::zero(), "driver work must not be negative");
    require(graph.pools.empty() || stage.pool < graph.pools.size(), "a stage's pool must exist");
    require(stage.output_needed_until.value_or(0) < graph.stages.size(), "a holding stage must exist");
    for (const Demand& demand : stage.demands) {
      require(demand.resource < graph.resources.size() && demand.units.size() == stage.task_count,
              "a demand needs a resource, and units for every task");
    }
  }
}

/// The engine only counts an executor's free slots. Which one an attempt had is worked out afterwards.
void number_slots(Run& run) {
  std::stable_sort(run.timeline.begin(), run.timeline.end(), [](const Attempt& a, const Attempt& b) {
    return std::tie(a.launch, a.finish) < std::tie(b.launch, b.finish);
  });
  std::vector<std::vector<Time>> busy_until(run.executors.size());
  for (Attempt& attempt : run.timeline) {
    std::vector<Time>& slots = busy_until[attempt.executor];
    auto slot = std::find_if(slots.begin(), slots.end(), [&](Time until) { return until <= attempt.launch; });
    if (slot == slots.end()) slot = slots.emplace(slot);
    *slot = attempt.finish;
    attempt.slot = static_cast<std::uint16_t>(slot - slots.begin());
  }
}

/// `restart`, moved to begin after the aborted run, and with what that one used.
Run follow(const Run& aborted, Duration delay, Run restart) {
  const Time start = aborted.end + delay;
  restart.end += start;
  for (StageSpan& span : restart.stages) {
    span = {span.submitted + start, span.first_launch + start, span.end + start, span.executors};
  }
  for (ExecutorLife& life : restart.executors) life = {life.arrived + start, life.left + start};
  for (Attempt& attempt : restart.timeline) {
    attempt.launch += start;
    attempt.finish += start;
  }
  restart.executors.insert(restart.executors.end(), aborted.executors.begin(), aborted.executors.end());
  restart.busy += aborted.busy;
  restart.peak_running_tasks = std::max(restart.peak_running_tasks, aborted.peak_running_tasks);
  return restart;
}

}  // namespace

Run simulate(const TaskGraph& graph, const Cluster& cluster, const RunOptions& options) {
  validate(graph, cluster);
  // A task that fails does so alone.
  if (cluster.failures.task_rate > 0 && graph.has_groups())
    return simulate(ungrouped(graph), cluster, options);
  Run run = Simulation(graph, cluster, options).run();
  RunOptions again = options;
  for (std::uint32_t restart = 0; run.aborted && restart < cluster.failures.restarts; ++restart) {
    // Far from the seeds of neighbouring draws.
    again.seed += std::uint64_t{1} << 40;
    run = follow(run, cluster.failures.restart_delay, Simulation(graph, cluster, again).run());
  }
  if (options.keep_timeline) number_slots(run);
  return run;
}

}  // namespace gluesim::sim
