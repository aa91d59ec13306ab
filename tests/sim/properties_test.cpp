#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>

#include "tests/sim/graphs.h"

namespace gluesim::sim {
namespace {

/// A random graph and cluster. Small whole times make events coincide, which is where order matters.
class Example {
 public:
  explicit Example(std::uint64_t seed) : random_(seed) {
    if (one_in(3)) graph.pools = {{1, below(3)}, {2, 0}};
    graph.resources = {{5}, {3, true}};
    const std::uint32_t stages = 1 + below(8);
    for (StageIndex index = 0; index < stages; ++index) add_random_stage(index, stages);
    for (std::uint32_t left = 1 + below(5); left > 0; --left) {
      cluster.executors.push_back({.arrives = time(4), .slots = 1 + below(4), .vcpus = 1 + below(4)});
    }
    cluster.slot_delay = time(2) / 4;
    cluster.launch_interval = time(2) / 10;
    cluster.executor_warmup = time(2);
    if (one_in(3))
      cluster.allocation = {
          .min_executors = below(2), .max_executors = 6, .arrival_delay = time(4), .idle_timeout = time(5)};
    if (one_in(3)) cluster.speculation = {0.5, 1.2};
    if (one_in(3)) cluster.failures = {.task_rate = 0.2, .max_task_failures = 1000};
  }

  void lose_executors() {
    for (std::size_t i = 1; i < cluster.executors.size(); ++i) {
      cluster.executors[i].leaves = time(40);
      cluster.executors[i].drains = one_in(4);
      cluster.executors[i].silent_for = time(5);
    }
    cluster.failures.executor_losses_per_second = 0.03;
    cluster.failures.losses_until = 100s;
  }

  void form_groups() {
    for (std::size_t entry = 0; entry < graph.durations.size(); ++entry)
      graph.counts.push_back(one_in(6) ? 1 + below(60) : 1);
  }

  TaskGraph graph;
  Cluster cluster;

 private:
  std::uint32_t below(std::uint32_t bound) { return random_() % bound; }
  bool one_in(std::uint32_t odds) { return below(odds) == 0; }
  Duration time(std::uint32_t bound) { return std::chrono::seconds(below(bound)); }

  void add_random_stage(StageIndex index, std::uint32_t stages) {
    std::vector<Duration> tasks(below(14));
    for (Duration& task : tasks) task = time(8);
    std::vector<StageIndex> parents;
    for (StageIndex earlier = 0; earlier < index; ++earlier) {
      if (one_in(3)) parents.push_back(earlier);
    }
    Stage& stage = add_stage(graph, tasks, parents);
    stage.driver_work = time(3);
    stage.job = below(3);
    stage.pool = below(2);
    stage.warmup = time(2);
    stage.cpu_share = below(3) / 2.0;
    if (one_in(4)) stage.max_running = 1 + below(3);
    if (one_in(2)) stage.output_needed_until = below(stages);
    for (ResourceIndex resource = 0; resource < 2; ++resource) {
      if (!one_in(3)) continue;
      stage.demands.push_back({resource, std::vector<double>(tasks.size())});
      for (double& units : stage.demands.back().units) units = below(20);
    }
  }

  std::mt19937_64 random_;
};

template <class Check>
void for_all_runs(bool with_losses, Check check) {
  for (std::uint64_t seed = 0; seed < 1000 && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Example example(seed);
    if (with_losses || seed % 2 == 1) example.lose_executors();
    if (seed % 7 == 0) example.form_groups();
    const sim::Run run = traced(example.graph, example.cluster, seed);
    example.graph = ungrouped(example.graph);
    check(example, run);
  }
}

TEST(Properties, EveryTaskSucceedsOnceAndAgainOnlyIfItsOutputWasLost) {
  int repeats = 0;
  for_all_runs(false, [&](const Example& example, const sim::Run& run) {
    std::map<TaskIndex, std::uint32_t> holder;
    for (const Attempt& attempt : run.timeline) {
      if (attempt.end != AttemptEnd::succeeded) continue;
      if (holder.contains(attempt.task)) {
        EXPECT_GT(example.cluster.failures.executor_losses_per_second, 0);
        EXPECT_LE(run.executors[holder[attempt.task]].left, attempt.launch);
        ++repeats;
      }
      holder[attempt.task] = attempt.executor;
    }
    EXPECT_EQ(holder.size(), example.graph.durations.size());
  });
  EXPECT_GT(repeats, 100);
}

TEST(Properties, NoSlotHoldsTwoTasksOrOutlivesItsExecutor) {
  for_all_runs(false, [](const Example& example, const sim::Run& run) {
    const std::vector<Executor>& executors = example.cluster.executors;
    std::map<std::pair<std::uint32_t, std::uint16_t>, Time> free_at;
    Duration busy{};
    for (const Attempt& attempt : run.timeline) {
      EXPECT_LT(attempt.slot, attempt.executor < executors.size() ? executors[attempt.executor].slots : 4);
      EXPECT_GE(attempt.launch,
                std::exchange(free_at[std::pair(attempt.executor, attempt.slot)], attempt.finish));
      EXPECT_GE(attempt.launch, run.executors[attempt.executor].arrived);
      EXPECT_LE(attempt.finish, run.executors[attempt.executor].left);
      busy += attempt.finish - attempt.launch;
    }
    EXPECT_EQ(run.busy, busy);
  });
}

TEST(Properties, NoStageStartsBeforeItsParentsEnd) {
  for_all_runs(false, [](const Example& example, const sim::Run& run) {
    for (const Attempt& attempt : run.timeline) {
      const Stage& stage = example.graph.stages[attempt.stage];
      for (const StageIndex parent : stage.after) {
        EXPECT_GE(attempt.launch, run.stages[parent].end + stage.driver_work);
      }
    }
  });
}

TEST(Properties, TheRuntimeIsAtLeastTheCriticalPathAndTheWorkOverEachCapacity) {
  for_all_runs(false, [](const Example& example, const sim::Run& run) {
    const TaskGraph& graph = example.graph;
    std::vector<Time> earliest_end;
    double shared_units = 0;
    for (const Stage& stage : graph.stages) {
      Time start{};
      for (const StageIndex parent : stage.after) start = std::max(start, earliest_end[parent]);
      const auto first = graph.durations.begin() + stage.first_task;
      const Duration longest = stage.task_count > 0 ? *std::max_element(first, first + stage.task_count) : 0s;
      earliest_end.push_back(start + stage.driver_work + longest);
      EXPECT_GE(run.end, earliest_end.back());
      for (const Demand& demand : stage.demands) {
        if (demand.resource == 0) shared_units += std::reduce(demand.units.begin(), demand.units.end());
      }
    }
    EXPECT_GE(to_seconds(run.end) + 1e-4, shared_units / graph.resources[0].units_per_second);
    std::uint32_t slots = example.cluster.allocation ? 6 * example.cluster.executors[0].slots : 0;
    for (const Executor& executor : example.cluster.executors) slots += executor.slots;
    EXPECT_GE(run.end * slots, std::reduce(graph.durations.begin(), graph.durations.end()));
  });
}

TEST(Properties, ARunIsAFunctionOfItsInputsWithOrWithoutATimeline) {
  for_all_runs(true, [](const Example& example, const sim::Run&) {
    const auto plain = simulate(example.graph, example.cluster, {.seed = 7});
    const auto again = traced(example.graph, example.cluster, 7);
    EXPECT_EQ(plain.end, again.end);
    EXPECT_EQ(plain.busy, again.busy);
  });
}

TEST(Properties, OneStageMatchesGreedyListScheduling) {
  std::mt19937_64 random(1);
  for (std::uint32_t executors = 1; executors < 60; ++executors) {
    std::vector<Duration> tasks(500);
    std::vector<Time> slots(3 * executors);
    for (Duration& task : tasks) {
      task = Duration(random() % 1000);
      *std::min_element(slots.begin(), slots.end()) += task;
    }
    EXPECT_EQ(simulate(one_stage(tasks), cluster_of(executors, 3)).end,
              *std::max_element(slots.begin(), slots.end()));
  }
}

}  // namespace
}  // namespace gluesim::sim
