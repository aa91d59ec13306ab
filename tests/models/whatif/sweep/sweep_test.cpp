#include "models/whatif/sweep.h"

#include <gmock/gmock.h>

#include <numeric>

#include "models/base/text.h"
#include "models/whatif/load.h"
#include "tests/support/errors.h"
#include "tests/support/scenarios.h"

namespace gluesim::whatif {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using workload::Workload;

Workload job(const std::string& path) { return load_job(std::vector{path}).workload; }
Workload lab(const std::string& name) { return job("bench/accuracy/logs/" + name + ".zstd"); }

std::vector<int> counts(int first, int last) {
  std::vector<int> workers(last - first + 1);
  std::iota(workers.begin(), workers.end(), first);
  return workers;
}

const Prediction& at(const Sweep& result, std::optional<std::size_t> position) {
  if (!position) throw std::runtime_error("nothing was picked: " + result.reason);
  return result.candidates.at(*position).prediction;
}

std::string recommended(const Sweep& result) {
  return result.recommended ? glue::describe(at(result, result.recommended).cluster) : "nothing";
}

TEST(Sweep, PicksTheCheapestResizeWithinTheSlowdown) {
  const Workload workload = lab("dynamic_frame/G.1Xx10");
  for (const double slowdown : {0.0, 0.1, 0.5}) {
    const Sweep result = sweep(workload, {.workers = counts(2, 20)}, {.max_slowdown = slowdown});
    const Prediction& pick = at(result, result.recommended);
    const auto limit = result.today.bill.wall_time * (1 + slowdown);
    EXPECT_LE(pick.bill.wall_time, limit);
    EXPECT_LT(pick.bill.cost, result.today.bill.cost);
    for (const Candidate& other : result.candidates) {
      if (other.ruled_out || other.prediction.bill.wall_time > limit) continue;
      EXPECT_GE(other.prediction.bill.cost * 1.0201, pick.bill.cost);
    }
    EXPECT_GT(result.suggested_timeout, pick.bill.execution_time);
  }
}

TEST(Sweep, LeavesOutTheClustersOnWhichALoopPassesTheTaskLimit) {
  // On over 300 slots the whole job does, though the few rounds that screen it do not.
  const Workload loop =
      scenario_test::from_text(R"({"cluster": {"worker_type": "G.4X", "workers": 10}, "steps": [
    {"stages": [{"name": "many", "tasks": 9940000, "time": "0.2s"}]},
    {"repeat": 200, "steps": [{"stages": [{"name": "round", "tasks": "slots", "total_time": "20000s"}]}]}]})");
  const Sweep result =
      sweep(loop, {.worker_types = {"G.4X"}, .variants = {{.assume = {{"launch_interval_seconds", 0}}}}});
  EXPECT_THAT(result.skipped, ::testing::Contains(HasSubstr("gluesim's limit")));
  EXPECT_LE(at(result, result.fastest).slots, 300);
}

TEST(Sweep, ManySeriesThatLoseAtTheirBadEndDoNotHideOneThatWins) {
  // Auto Scaling looks best on several types, and is too slow if workers come late.
  const Workload brief = scenario_test::from_text(R"({"cluster": {"worker_type": "G.1X", "workers": 33},
    "sources": {"t": {"format": "jdbc", "size": "300 GB", "partitions": 64}},
    "steps": [{"driver": "3m"}, {"read": "t"}, {"cache": true, "memory_only": true, "as": "c"},
              {"repeat": 10, "steps": [{"read": "c"}, {"count": true}]}]})");
  const Sweep open = sweep(brief), fixed = sweep(brief, {.variants = {{.auto_scaling = false}}});
  EXPECT_LE(at(open, open.recommended).bill.cost, at(fixed, fixed.recommended).bill.cost);
  EXPECT_FALSE(open.keeps_today);
}

TEST(Sweep, TheFrontierTradesCostForTime) {
  const Sweep result = sweep(lab("star_join/G.1Xx10"));
  ASSERT_GT(result.frontier.size(), 3U);
  for (std::size_t i = 1; i < result.frontier.size(); ++i) {
    EXPECT_GT(at(result, result.frontier[i]).bill.cost, at(result, result.frontier[i - 1]).bill.cost);
    EXPECT_LT(at(result, result.frontier[i]).bill.wall_time,
              at(result, result.frontier[i - 1]).bill.wall_time);
  }
  EXPECT_EQ(result.cheapest, result.frontier.front());
  EXPECT_EQ(result.fastest, result.frontier.back());
}

TEST(Sweep, BoundsNeverChangeTheRecommendation) {
  const SweepSpace space{.worker_types = {"G.1X", "G.2X"}, .workers = counts(2, 41)};
  std::size_t skipped = 0;
  for (const char* name :
       {"star_join/G.1Xx10", "skew_join/G.1Xx10", "small_files/G.1Xx10", "gzip_csv/G.1Xx10"}) {
    const Workload workload = lab(name);
    const glue::Bill today = predict(workload, {}, {.range = false}).bill;
    for (const Goal& goal : {Goal{}, {.deadline = today.wall_time * 13 / 10}, {.budget = today.cost * 1.5}}) {
      const Sweep bounded = sweep(workload, space, goal, {.ranges = false, .effort = 0});
      skipped += bounded.bounded;
      EXPECT_EQ(recommended(bounded), recommended(sweep(workload, space, goal, {.exhaustive = true})))
          << name;
    }
  }
  EXPECT_GT(skipped, 12 * 80 / 3);
}

TEST(Sweep, WorkBoundsNeverChangeTheRecommendationOfAJobOfManyWaves) {
  const SweepSpace space{
      .worker_types = {"G.1X", "G.2X"},
      .workers = counts(2, 25),
      .variants = {{.data_scale = 60, .auto_scaling = false}, {.data_scale = 60, .auto_scaling = true}}};
  for (const char* name : {"json_to_parquet/G.1Xx10", "star_join/G.1Xx10"}) {
    const Workload workload = lab(name);
    const Sweep bounded = sweep(workload, space, {}, {.ranges = false, .effort = 0});
    EXPECT_GT(bounded.bounded, 0U);
    EXPECT_EQ(recommended(bounded),
              recommended(sweep(workload, space, {}, {.ranges = false, .effort = 1'000'000'000})))
        << name;
  }
}

TEST(Sweep, FlexAloneIsNotBlamedForItsWait) {
  const Sweep result =
      sweep(lab("star_join/G.1Xx10"), {.variants = {{.execution_class = workload::ExecutionClass::flex}}});
  EXPECT_LE(at(result, result.recommended).bill.execution_time,
            result.today.bill.execution_time + at(result, result.recommended).bill.wall_time / 10);
}

TEST(Sweep, AWideRangeKeepsThePickFurtherFromItsTimeout) {
  const Workload workload = job("scenarios/example.json");
  const Duration timeout = predict(workload, {.workers = 20}).bill.execution_time * 3 / 2;
  const Sweep result = sweep(workload, {.workers = {20, 80}, .variants = {{.timeout = timeout}}});
  EXPECT_TRUE(result.candidates.front().prediction.verdict.near_limit);
}

TEST(Sweep, OffersALargeSavingForALittleMoreTime) {
  const Sweep result = sweep(lab("gzip_csv/G.1Xx10"), {}, {.max_slowdown = 0});
  const glue::Bill& offer = at(result, result.nearly_as_fast).bill;
  EXPECT_LE(offer.wall_time, result.today.bill.wall_time * 1.1);
  EXPECT_LT(offer.cost, result.today.bill.cost * 0.7);
}

TEST(Sweep, ADeadlineIsJudgedAtThe90thPercentile) {
  const Workload workload = lab("star_join/G.1Xx10");
  const Duration just_met_by_four = predict(workload, {.workers = 4}).bill.wall_time + 1s;
  const Sweep result = sweep(workload, {.workers = counts(4, 30)}, {.deadline = just_met_by_four});
  const Prediction& pick = at(result, result.recommended);
  EXPECT_GT(pick.cluster.workers, 4);
  EXPECT_LE(pick.range.value().wall_time.high, just_met_by_four);
  EXPECT_GE(chance_within(pick, just_met_by_four), 0.85);
  EXPECT_THAT(text_of(result.candidates.front().ruled_out).value_or(""), HasSubstr("one run of ten"));
}

TEST(Sweep, NamesATrialWhenTheRangeIsTooWideToDecide) {
  const Workload workload = lab("star_join/G.1Xx10");
  const Duration deadline = predict(workload, {.workers = 4}).bill.wall_time + 1s;
  const Sweep result = sweep(workload, {.workers = {2, 3, 4}}, {.deadline = deadline});
  EXPECT_FALSE(result.recommended);
  EXPECT_EQ(at(result, result.trial.value().candidate).cluster.workers, 4);
}

TEST(Sweep, ABudgetAloneBuysTheFastest) {
  const Workload workload = lab("star_join/G.1Xx10");
  const Usd budget = predict(workload).bill.cost;
  const Sweep result = sweep(workload, {.workers = {3, 5, 10, 40}}, {.budget = budget});
  EXPECT_EQ(recommended(result), "10 x G.1X");
  EXPECT_EQ(text_of(result.candidates.back().ruled_out), "It is over the budget.");
}

TEST(Sweep, ComparesCandidatesInPairs) {
  const Sweep result = sweep(lab("star_join/G.1Xx10"),
                             {.candidates = {{"G.1X", 10}, {"G.1X", 3}, {.workers = 10, .max_retries = 1}}});
  ASSERT_EQ(result.comparisons.size(), 2U);
  EXPECT_GT(result.comparisons[0].difference.time_range.low, 0s);
  EXPECT_FALSE(result.comparisons[0].difference.time_too_close);
  EXPECT_TRUE(result.comparisons[1].difference.time_too_close);
}

TEST(Sweep, RecommendsNothingFromAPartialRun) {
  Workload workload = lab("star_join/G.1Xx10");
  workload.partial = "the log is cut off";
  const Sweep result = sweep(workload, {}, {.deadline = 1h});
  EXPECT_FALSE(result.recommended || result.same_type || result.flex || result.trial);
  EXPECT_THAT(result.reason, HasSubstr("the log is cut off"));
}

TEST(Sweep, PicksATypeThatHoldsAHotKey) {
  const Sweep result = sweep(job("scenarios/limits/hot-key.json"));
  EXPECT_EQ(result.today.verdict.outcome, Outcome::out_of_memory);
  EXPECT_GT(at(result, result.recommended).cluster.hardware.executor_heap, gib(20));
  EXPECT_THAT(text_of(result.candidates.front().ruled_out).value_or(""), HasSubstr("It fails"));
}

TEST(Sweep, PicksASmallClusterBehindOneDatabase) {
  const Sweep result = sweep(job("scenarios/limits/one-database.json"));
  EXPECT_LT(at(result, result.recommended).bill.cost, result.today.bill.cost * 0.5);
  EXPECT_LT(at(result, result.plateau).cluster.workers, 10);
}

TEST(Sweep, FlexIsASeparateOfferUnlessAllowed) {
  const Workload workload = lab("star_join/G.1Xx10");
  const Sweep standard = sweep(workload, {}, {.deadline = 2h});
  EXPECT_THAT(recommended(standard), ::testing::Not(HasSubstr("Flex")));
  EXPECT_LT(standard.flex.value().bill.cost, at(standard, standard.recommended).bill.cost);

  const SweepSpace both{.variants = {{.execution_class = workload::ExecutionClass::standard},
                                     {.execution_class = workload::ExecutionClass::flex}}};
  EXPECT_THAT(recommended(sweep(workload, both, {.deadline = 2h})), HasSubstr("Flex"));
  EXPECT_THAT(recommended(sweep(workload, both, {.deadline = 8min})), ::testing::Not(HasSubstr("Flex")));
}

TEST(Sweep, SkipsWhatGlueRefusesAndSaysWhy) {
  const Workload workload = lab("star_join/G.1Xx10");
  SweepSpace space{{"G.1X", "G.4X"}, {1, 5}, {{.execution_class = workload::ExecutionClass::flex}}};
  const Sweep result = sweep(workload, space);
  EXPECT_EQ(result.candidates.size(), 1U);
  EXPECT_THAT(join(result.skipped, ""), HasSubstr("G.4X cannot run as Flex"));
  space.worker_types = {"G.4X"};
  EXPECT_THAT(testing::refusal([&] { sweep(workload, space); }), HasSubstr("cannot run as Flex"));
}

TEST(Sweep, ChoosesForTheLargestDataScale) {
  const Sweep result = sweep(lab("star_join/G.1Xx10"), {.variants = {{.data_scale = 1}, {.data_scale = 3}}});
  EXPECT_EQ(at(result, result.recommended).config.data_scale, 3);
  EXPECT_EQ(result.today.config.data_scale, 3);
}

TEST(Sweep, SuggestsATimeoutWhenEveryRunPassesIt) {
  const Sweep result = sweep(lab("star_join/G.1Xx10"), {.workers = {10}, .variants = {{.timeout = 30s}}});
  EXPECT_FALSE(result.recommended);
  EXPECT_GT(result.suggested_timeout, result.today.bill.execution_time);
}

}  // namespace
}  // namespace gluesim::whatif
