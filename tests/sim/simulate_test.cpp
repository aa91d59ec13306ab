#include <gtest/gtest.h>

#include <numeric>

#include "tests/sim/graphs.h"

namespace gluesim::sim {
namespace {

using Times = std::vector<double>;

TEST(Scheduling, EqualTasksRunInWaves) {
  const auto run = simulate(one_stage(equal(17, 5s)), cluster_of(2, 4));
  EXPECT_EQ(run.end, 15s);
  EXPECT_EQ(run.busy, 85s);
  EXPECT_EQ(run.peak_running_tasks, 8);
  EXPECT_TRUE(run.timeline.empty());
}

TEST(Scheduling, AnEmptyGraphTakesNoTime) { EXPECT_EQ(simulate({}, {}).end, 0s); }

TEST(Scheduling, AStageWaitsForItsLastParentAndThenForTheDriver) {
  TaskGraph graph;
  add_stage(graph, {3s});
  add_stage(graph, {7s});
  add_stage(graph, {1s}, {0, 1}).driver_work = 2s;
  add_stage(graph, {}, {2}).driver_work = 4s;
  const auto run = simulate(graph, cluster_of(1, 2));
  EXPECT_EQ(run.stages[2].submitted, 9s);
  EXPECT_EQ(run.end, 14s);
}

TEST(Scheduling, AnItemInAThreadPoolFollowsWhicheverEndsFirst) {
  TaskGraph graph;
  add_stage(graph, {9s});
  add_stage(graph, {2s});
  add_stage(graph, {3s}, {0, 1}).after_count = 1;
  add_stage(graph, {1s}, {0, 1, 2}).after_count = 2;
  EXPECT_EQ(finishes(graph, cluster_of(1, 4)), (Times{9, 2, 5, 6}));
}

TEST(Scheduling, EachExecutorGetsOneTaskInAPass) {
  const auto run = traced(one_stage(equal(4, 1s)), cluster_of(3, 4));
  std::vector<std::uint32_t> placed(4);
  for (const Attempt& attempt : run.timeline) placed[attempt.task] = attempt.executor;
  EXPECT_EQ(placed, (std::vector<std::uint32_t>{0, 1, 2, 0}));
}

TEST(Scheduling, ExecutorsWorkFromTheirOwnArrivals) {
  Cluster cluster = cluster_of(3, 1);
  cluster.executors[0].arrives = 4s;
  cluster.executors[1].arrives = 1s;
  cluster.executors[2].arrives = 60s;
  const auto run = simulate(one_stage(equal(3, 5s)), cluster);
  EXPECT_EQ(run.stages[0].first_launch, 1s);
  EXPECT_EQ(run.end, 11s);
  EXPECT_EQ(run.executors[2].left, run.executors[2].arrived);
}

TEST(Scheduling, ASlotStandsEmptyBetweenTasks) {
  Cluster cluster = cluster_of(1, 4);
  cluster.slot_delay = 250ms;
  EXPECT_EQ(simulate(one_stage(equal(16, 5s)), cluster).end, 20750ms);
}

TEST(Scheduling, TheDriverLimitsTinyTasksHoweverManySlotsThereAre) {
  Cluster cluster = cluster_of(100, 4);
  cluster.launch_interval = 10ms;
  const auto run = simulate(one_stage(equal(1000, 25ms)), cluster);
  EXPECT_EQ(run.end, 999 * 10ms + 25ms);
  EXPECT_EQ(run.peak_running_tasks, 3);
}

TEST(Scheduling, OnlyTheFirstWaveOnAnExecutorWarmsUp) {
  TaskGraph graph = one_stage(equal(4, 10s));
  graph.stages[0].warmup = 1s;
  add_stage(graph, equal(4, 10s), {0}).warmup = 2s;
  Cluster cluster = cluster_of(1, 2);
  cluster.executor_warmup = 4s;
  EXPECT_EQ(finishes(graph, cluster), (Times{15, 15, 25, 25, 37, 37, 47, 47}));
}

TEST(Scheduling, FifoServesALaterStageOfAnEarlierJobFirst) {
  TaskGraph graph;
  add_stage(graph, {1s});
  add_stage(graph, equal(2, 1s));
  add_stage(graph, {1s}, {0}).job = 0;
  EXPECT_EQ(finishes(graph, cluster_of(1, 1)), (Times{1, 3, 4, 2}));
}

TEST(Scheduling, FairPoolsShareSlotsByWeightAfterTheirMinimums) {
  TaskGraph graph;
  add_stage(graph, equal(24, 1s));
  add_stage(graph, equal(24, 1s)).pool = 1;
  EXPECT_EQ(simulate(graph, cluster_of(2, 4)).stages[1].end, 6s);
  graph.pools = {{.weight = 1}, {.weight = 3}};
  EXPECT_EQ(simulate(graph, cluster_of(2, 4)).stages[1].end, 4s);
  graph.pools = {{.weight = 100}, {.min_share = 8}};
  EXPECT_EQ(simulate(graph, cluster_of(2, 4)).stages[1].end, 3s);
}

TEST(Scheduling, AStageAtItsLimitLeavesTheOtherSlotsToTheNext) {
  TaskGraph graph;
  add_stage(graph, equal(6, 1s)).max_running = 2;
  add_stage(graph, equal(6, 1s));
  const auto run = simulate(graph, cluster_of(1, 8));
  EXPECT_EQ(run.stages[0].end, 3s);
  EXPECT_EQ(run.stages[1].end, 1s);
}

TEST(Scheduling, ARunThatCannotEndGivesNoFigure) {
  EXPECT_THROW(simulate(one_stage({1s}), {}), Stalled);
  Cluster cluster = cluster_of(1, 1);
  cluster.executors[0].leaves = 1s;
  EXPECT_THROW(simulate(one_stage({2s}), cluster), Stalled);
}

TEST(Scheduling, AStageBeforeItsParentIsRefused) {
  TaskGraph graph;
  add_stage(graph, {1s}, {0});
  EXPECT_THROW(simulate(graph, cluster_of(1, 1)), std::invalid_argument);
}

Cluster growing_to(std::uint32_t most) {
  Cluster cluster = cluster_of(1, 1);
  cluster.allocation = {.max_executors = most, .arrival_delay = 10s, .idle_timeout = 60s};
  return cluster;
}

TEST(Allocation, RequestsDoubleEverySecondUpToTheCeiling) {
  Times arrivals;
  for (const ExecutorLife& life : simulate(one_stage(equal(50, 100s)), growing_to(10)).executors) {
    arrivals.push_back(to_seconds(life.arrived));
  }
  EXPECT_EQ(arrivals, (Times{0, 11, 12, 12, 13, 13, 13, 13, 14, 14}));
}

TEST(Allocation, AsksForNoMoreThanTheTasksNeed) {
  Cluster cluster = growing_to(10);
  EXPECT_EQ(simulate(one_stage(equal(4, 100s)), cluster).executors.size(), 4);
  EXPECT_EQ(simulate(one_stage(equal(4, 200ms)), cluster).executors.size(), 1);
  cluster.allocation->ratio = 0.5;
  EXPECT_EQ(simulate(one_stage(equal(4, 100s)), cluster).executors.size(), 2);
}

TEST(Allocation, IdleExecutorsGoUnlessTheyHoldOutput) {
  TaskGraph graph = one_stage(equal(2, 100s));
  add_stage(graph, {}, {0}).driver_work = 300s;
  add_stage(graph, {}, {1}).driver_work = 300s;
  const auto freed = simulate(graph, growing_to(2));
  EXPECT_EQ(freed.executors[0].left, 160s);
  EXPECT_EQ(freed.executors[1].left, freed.end) << "the minimum stays";
  graph.stages[0].output_needed_until = 1;
  EXPECT_EQ(simulate(graph, growing_to(2)).executors[0].left, 411s);
}

TEST(Allocation, GrowsAgainFromNothing) {
  TaskGraph graph;
  add_stage(graph, {5s}).driver_work = 100s;
  Cluster cluster = growing_to(4);
  cluster.allocation->min_executors = 0;
  const auto run = simulate(graph, cluster);
  EXPECT_EQ(run.executors[0].left, 60s);
  EXPECT_EQ(run.end, 116s);
}

Cluster losing_one_at(Time loss) {
  Cluster cluster = cluster_of(2, 1);
  cluster.executors[0].leaves = loss;
  return cluster;
}

TEST(Losses, ALostTaskStartsAgainElsewhere) {
  const auto run = traced(one_stage(equal(2, 10s)), losing_one_at(4s));
  EXPECT_EQ(run.end, 20s);
  EXPECT_EQ(run.busy, 24s);
  EXPECT_EQ(count_of(run, AttemptEnd::failed), 1);
}

TEST(Losses, NoTaskEndsOnAnExecutorThatIsDeadAndNotYetMissed) {
  Cluster cluster = losing_one_at(12s);
  EXPECT_EQ(simulate(one_stage(equal(2, 10s)), cluster).end, 10s);
  cluster.executors[0].silent_for = 3s;
  EXPECT_EQ(simulate(one_stage(equal(2, 10s)), cluster).end, 22s);
}

TEST(Losses, AnExecutorThatDrainsFinishesItsTask) {
  Cluster cluster = losing_one_at(4s);
  cluster.executors[0].drains = true;
  const auto run = simulate(one_stage(equal(4, 10s)), cluster);
  EXPECT_EQ(run.end, 30s);
  EXPECT_EQ(run.executors[0].left, 10s);
}

TEST(Losses, LostShuffleOutputIsComputedAgainAsFarBackAsNeeded) {
  TaskGraph graph = one_stage(equal(2, 10s));
  add_stage(graph, equal(2, 3s), {0});
  add_stage(graph, {1s}, {1}).driver_work = 2s;
  const auto run = simulate(graph, losing_one_at(14s));
  EXPECT_EQ(run.end, 15s + 10s + 3s + 1s);
  EXPECT_EQ(run.stages[0].end, 10s);
}

TEST(Losses, LostOutputThatNobodyReadsAgainCostsNothing) {
  TaskGraph graph = one_stage(equal(2, 10s));
  add_stage(graph, equal(2, 3s), {0});
  Stage& next_action = add_stage(graph, {1s}, {1});
  next_action.shuffle_parents.clear();
  next_action.driver_work = 2s;
  EXPECT_EQ(simulate(graph, losing_one_at(14s)).end, 16s);
}

TEST(Losses, WorkersAreLostAtTheirRateAndReplaced) {
  Cluster cluster = cluster_of(100, 1);
  cluster.failures = {.executor_losses_per_second = 0.01, .losses_until = 1000s};
  TaskGraph graph;
  add_stage(graph, {}).driver_work = 2000s;
  const auto replacements = static_cast<double>(simulate(graph, cluster).executors.size() - 100);
  EXPECT_NEAR(replacements, 1000, 100);
}

TEST(Failures, AttemptsFailAtTheirRate) {
  Cluster cluster = cluster_of(4, 4);
  cluster.failures = {.task_rate = 0.2, .max_task_failures = 100};
  const auto run = traced(one_stage(equal(4000, 1s)), cluster);
  EXPECT_EQ(count_of(run, AttemptEnd::succeeded), 4000);
  EXPECT_NEAR(count_of(run, AttemptEnd::failed), 1000, 110);
  EXPECT_NEAR(to_seconds(run.busy), 4500, 65) << "a failure wastes half an attempt on average";
}

TEST(Failures, TheFourthFailureAbortsAndRestartsStartFromNothing) {
  Cluster cluster = cluster_of(1, 1);
  cluster.failures.task_rate = 1;
  const auto once = traced(one_stage({1s}), cluster);
  EXPECT_TRUE(once.aborted);
  EXPECT_EQ(count_of(once, AttemptEnd::failed), 4);
  cluster.failures.restarts = 2;
  cluster.failures.restart_delay = 30s;
  const auto thrice = simulate(one_stage({1s}), cluster);
  EXPECT_EQ(thrice.end, thrice.busy + 60s);
}

TEST(Failures, ARestartCanSaveARun) {
  Cluster cluster = cluster_of(1, 1);
  cluster.failures = {.task_rate = 0.5, .max_task_failures = 1, .restarts = 1};
  int aborted = 0;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) aborted += traced(one_stage({1s}), cluster, seed).aborted;
  EXPECT_NEAR(aborted, 250, 45);
}

TEST(Speculation, ACopyOvertakesAStragglerOnAnotherExecutorOnly) {
  TaskGraph graph = one_stage({10s, 10s, 10s, 100s});
  graph.copy_durations = equal(4, 10s);
  Cluster cluster = cluster_of(2, 2);
  cluster.speculation.emplace();
  const auto run = traced(graph, cluster);
  EXPECT_EQ(run.end, 25s);
  EXPECT_EQ(count_of(run, AttemptEnd::killed), 1);
  cluster.executors = cluster_of(1, 4).executors;
  EXPECT_EQ(simulate(graph, cluster).end, 100s);
}

TEST(Speculation, ACopyOfASkewedTaskOnlyWastesASlot) {
  Cluster cluster = cluster_of(2, 2);
  cluster.speculation.emplace();
  const auto run = simulate(one_stage({10s, 10s, 10s, 100s}), cluster);
  EXPECT_EQ(run.end, 100s);
  EXPECT_EQ(run.busy, 130s + 85s);
}

TaskGraph drawing(const std::vector<Duration>& tasks, Resource resource, const std::vector<double>& units) {
  TaskGraph graph = one_stage(tasks);
  graph.resources = {resource};
  graph.stages[0].demands = {{0, units}};
  return graph;
}

TEST(Sharing, MatchesProcessorSharing) {
  // The k-th smallest of n ends at (the sum of the smaller + (n - k + 1) * its own) / capacity.
  EXPECT_EQ(finishes(drawing(equal(4, 0s), {10}, {10, 20, 40, 80}), cluster_of(2, 2)), (Times{4, 7, 11, 15}));
}

TEST(Sharing, ACrowdIsWithinTwoPercentOfProcessorSharing) {
  std::vector<double> units(2000);
  std::iota(units.begin(), units.end(), 1);
  const Times ends = finishes(drawing(equal(2000, 0s), {1000}, units), cluster_of(100, 20));
  for (int k = 1; k <= 2000; ++k) {
    EXPECT_NEAR(ends[k - 1] / ((k * (k - 1) / 2.0 + (2001 - k) * k) / 1000), 1, 0.02);
  }
  Cluster gradual = cluster_of(100, 4);
  gradual.launch_interval = 1ms;
  gradual.slot_delay = 10ms;
  EXPECT_NEAR(to_seconds(simulate(drawing(equal(2000, 1s), {1000}, units), gradual).end) / 2001, 1, 0.02);
}

TEST(Sharing, ALateTaskSlowsThoseThatAreRunning) {
  Cluster cluster = cluster_of(2, 1);
  cluster.executors[1].arrives = 4s;
  EXPECT_EQ(finishes(drawing(equal(2, 0s), {1}, {10, 2}), cluster), (Times{12, 8}));
}

TEST(Sharing, IsMaxMinFairAmongTasksThatWantLess) {
  // They want 2, 2.6, 4 and 5 of 10 a second, and get 2, 2.6, 2.7 and 2.7.
  const TaskGraph graph = drawing({10s, 10s, 6750ms, 5400ms}, {10}, {20, 26, 27, 27});
  EXPECT_EQ(finishes(graph, cluster_of(1, 4)), (Times{10, 10, 10, 10}));
}

TEST(Sharing, IsMaxMinFairAcrossTwoLinks) {
  // The first link holds its three tasks to 4 a second each. One also crosses the second, and leaves 8.
  TaskGraph graph = drawing(equal(2, 0s), {12}, {40, 40});
  graph.resources.push_back({12});
  add_stage(graph, {0s}).demands = {{0, {40}}, {1, {40}}};
  add_stage(graph, {0s}).demands = {{1, {104}}};
  EXPECT_EQ(finishes(graph, cluster_of(1, 4)), (Times{10, 10, 10, 12}));
}

TEST(Sharing, MoreSlotsBuyNothingPastALimitUnlessEachExecutorHasItsOwn) {
  TaskGraph graph = drawing(equal(64, 1s), {400}, std::vector(64, 100.0));
  EXPECT_EQ(simulate(graph, cluster_of(1, 2)).end, 32s);
  EXPECT_EQ(simulate(graph, cluster_of(1, 8)).end, 16s);
  EXPECT_EQ(simulate(graph, cluster_of(8, 8)).end, 16s);
  graph.resources[0].per_executor = true;
  EXPECT_EQ(simulate(graph, cluster_of(8, 8)).end, 2s);
}

TEST(Sharing, BeyondTheVcpusWaitingOverlapsAndComputingDoesNot) {
  Cluster cluster = cluster_of(1, 8);
  cluster.executors[0].vcpus = 4;
  TaskGraph graph = one_stage(equal(8, 10s));
  for (const auto& [cpu_share, end] : {std::pair(0.5, 10s), std::pair(0.75, 15s), std::pair(1.0, 20s)}) {
    graph.stages[0].cpu_share = cpu_share;
    EXPECT_EQ(simulate(graph, cluster).end, end);
  }
}

TEST(Sharing, ALimitOfNextToNothingStalls) {
  EXPECT_THROW(simulate(drawing({1s}, {1e-30}, {1}), cluster_of(1, 1)), Stalled);
}

}  // namespace
}  // namespace gluesim::sim
