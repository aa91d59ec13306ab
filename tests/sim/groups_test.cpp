#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "tests/sim/graphs.h"

namespace gluesim::sim {
namespace {

Stage& add_groups(TaskGraph& graph, const std::vector<std::pair<TaskIndex, Duration>>& groups,
                  const std::vector<StageIndex>& parents = {}) {
  std::vector<Duration> durations;
  for (const auto& [count, each] : groups) {
    graph.counts.push_back(count);
    durations.push_back(each);
  }
  return add_stage(graph, durations, parents);
}

TEST(Groups, LikeTasksEndAsTheyWouldOneByOne) {
  for (const TaskIndex tasks : {1, 7, 40, 41, 1000, 1239}) {
    TaskGraph graph;
    add_groups(graph, {{tasks, 5s}}).warmup = 2s;
    Cluster cluster = cluster_of(5, 8);
    cluster.slot_delay = 300ms;
    cluster.executors.back().arrives = 33s;
    const sim::Run grouped = simulate(graph, cluster), one_by_one = simulate(ungrouped(graph), cluster);
    EXPECT_EQ(grouped.end, one_by_one.end) << tasks;
    EXPECT_EQ(grouped.busy, one_by_one.busy) << tasks;
  }
}

TEST(Groups, UnderALimitOnRunningTasksASpareSlotTakesTheNextAtOnce) {
  TaskGraph graph;
  add_groups(graph, {{1000, 1s}}).max_running = 2;
  Cluster cluster = cluster_of(2, 4);
  cluster.slot_delay = 500ms;
  EXPECT_EQ(simulate(graph, cluster).end, 500s);
}

TEST(Groups, LateExecutorsAllGetSomeOfTheLastTasksAndSoStay) {
  TaskGraph graph;
  add_groups(graph, {{600, 10s}}).output_needed_until = 1;
  add_groups(graph, {{1, 500s}}, {0});
  Cluster cluster = cluster_of(1, 64);
  cluster.allocation = {.max_executors = 10, .arrival_delay = 72s};
  const auto stayers = [](const sim::Run& run) {
    return std::count_if(run.executors.begin(), run.executors.end(),
                         [&](const ExecutorLife& life) { return life.left == run.end; });
  };
  EXPECT_EQ(stayers(simulate(graph, cluster)), stayers(simulate(ungrouped(graph), cluster)));
}

TEST(Groups, ABillionTasksAreNoMoreWorkThanAFew) {
  TaskGraph graph;
  add_groups(graph, {{1'000'000'000, 1s}});
  EXPECT_EQ(simulate(graph, cluster_of(125, 8)).end, 1'000'000s);
}

TEST(Groups, AStageThatGoesFirstGetsTheNextFreeSlots) {
  TaskGraph graph;
  add_groups(graph, {{4, 1s}}).driver_work = 95s;
  add_groups(graph, {{4000, 10s}}).job = 0;
  EXPECT_EQ(simulate(graph, cluster_of(1, 4)).stages[0].end, 101s);
}

TEST(Groups, TheTimelineHasEveryTaskAndChangesNothing) {
  TaskGraph graph;
  add_groups(graph, {{500, 3s}, {1, 40s}, {90, 1s}});
  add_groups(graph, {{30, 2s}}, {0});
  const Cluster cluster = cluster_of(3, 4);
  const sim::Run run = traced(graph, cluster);
  const TaskGraph each = ungrouped(graph);
  ASSERT_EQ(run.timeline.size(), 621);
  for (const Attempt& attempt : run.timeline)
    EXPECT_EQ(attempt.finish - attempt.launch, each.durations[attempt.task]);
  EXPECT_EQ(run.end, simulate(graph, cluster).end);
}

TEST(Groups, StragglersAmongABillionTasksGetTheirCopies) {
  TaskGraph graph;
  add_groups(graph, {{1'000'000'000, 1s}, {3, 500s}});
  graph.copy_durations = {1s, 10s};
  Cluster cluster = cluster_of(125, 8);
  cluster.speculation.emplace();
  EXPECT_EQ(simulate(graph, cluster).end, 1'000'000s + 1500ms + 10s);
}

TEST(Groups, SpeculationFindsTheSameTasksSlowAsOneByOne) {
  for (std::uint32_t seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](std::uint32_t bound) { return static_cast<std::uint32_t>(random() % bound); };
    std::vector<std::pair<TaskIndex, Duration>> groups = {
        {1 + below(400), 10s}, {1 + below(400), 11s}, {1 + below(12), 1s * (20 + below(400))}};
    std::shuffle(groups.begin(), groups.end(), random);
    TaskGraph graph;
    add_groups(graph, groups).warmup = 1s * below(10);
    graph.copy_durations.assign(groups.size(), 10s);
    Cluster cluster = cluster_of(2 + below(8), 8);
    cluster.speculation.emplace();
    const sim::Run grouped = simulate(graph, cluster), one_by_one = simulate(ungrouped(graph), cluster);
    EXPECT_NEAR(to_seconds(grouped.end) / to_seconds(one_by_one.end), 1, 0.02) << seed;
    EXPECT_NEAR(to_seconds(grouped.busy) / to_seconds(one_by_one.busy), 1, 0.02) << seed;
  }
}

TEST(Groups, StayCloseToTheirTasksOneByOne) {
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](std::uint32_t bound) { return static_cast<std::uint32_t>(random() % bound); };
    const std::uint32_t executors = 2 + below(12), slots = 4U << below(3);
    TaskGraph graph{.resources = {{.units_per_second = 0.5 * slots, .per_executor = true}}};
    for (StageIndex index = 0; index < 4; ++index) {
      const auto group = [&] {
        return std::pair(1 + below(6 * executors * slots), Duration(4s + 1ms * below(20'000)));
      };
      Stage& stage = add_groups(graph, {group(), group(), group()},
                                index < 2 ? std::vector<StageIndex>() : std::vector{index - 1, index - 2});
      stage.warmup = 1s;
      if (seed % 2 == 0 && below(2) == 0) stage.demands = {{0, {5, 10, 15}}};
    }
    Cluster cluster = cluster_of(executors, slots);
    for (Executor& executor : cluster.executors) executor.arrives = 1ms * below(12'000);
    cluster.slot_delay = 280ms;
    cluster.launch_interval = 1ms;
    if (seed % 3 == 0) cluster.allocation = {.max_executors = 2 * executors, .arrival_delay = 30s};
    // Where an executor's resource is full, it matters which of them gets the last wave.
    const double tolerance = seed % 2 == 0 ? 0.04 : 0.001;
    EXPECT_NEAR(
        to_seconds(simulate(graph, cluster).end) / to_seconds(simulate(ungrouped(graph), cluster).end), 1,
        tolerance)
        << seed;
  }
}

}  // namespace

}  // namespace gluesim::sim
