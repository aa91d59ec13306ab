#include <gtest/gtest.h>

#include "models/base/text.h"
#include "models/whatif/explain/explain.h"
#include "models/whatif/explain/run_difference.h"
#include "models/whatif/sweep.h"
#include "tests/support/jobs.h"

namespace gluesim::testing {
namespace {

using whatif::Cause;

struct RealFix {
  std::string log;
  std::string rule;
  double before, after;  ///< Seconds on real Spark. The fixed jobs are in bench/lab/fixed_jobs.py.
  double tolerance;
};

TEST(LabFixes, SaveWhatTheySavedOnRealSpark) {
  for (const RealFix& fix : {RealFix{"gzip_csv/G.1Xx10", "unsplittable_files", 63.9, 22.3, 0.25},
                             RealFix{"fixed_partitions/G.1Xx10", "coalesce", 101.7, 33.7, 0.25},
                             RealFix{"json_to_parquet/G.1Xx10", "schema_inference", 38.6, 23.2, 0.25},
                             RealFix{"python_udf/G.1Xx5", "python_udf", 41.9, 37.5, 0.25},
                             RealFix{"skew_join/G.1Xx10-noskew", "missed_broadcast", 129.4, 30.9, 0.2},
                             RealFix{"skew_join/G.1Xx10-noskew", "skew_join", 129.4, 46.7, 0.2}}) {
    double saved = 0;
    for (const whatif::Finding& finding : whatif::explain(lab_job(fix.log)).findings) {
      if (finding.rule == fix.rule) saved = to_seconds(finding.saving.value().time);
    }
    const double real = fix.before - fix.after;
    EXPECT_NEAR(saved, real, fix.tolerance * real) << fix.rule;
  }
}

TEST(LabFixes, IdleWorkersAreCutToTheSizeThatASweepPicks) {
  for (const char* log : {"fixed_partitions/G.1Xx10", "window_dedup/G.1Xx10"}) {
    const whatif::LoadedJob job = lab_job(log);
    const whatif::Sweep swept = whatif::sweep(job.workload, {}, {}, {.ranges = false});
    const glue::Cluster& pick = swept.candidates.at(swept.recommended.value()).prediction.cluster;
    EXPECT_TRUE(contains(whatif::explain(job).findings.back().advice, " " + glue::describe(pick) + '.'))
        << log;
  }
}

TEST(LabFixes, TheFirstFindingIsTheJobsFault) {
  for (const auto& [log, rule] : {std::pair("gzip_csv/G.1Xx10", "unsplittable_files"),
                                  {"fixed_partitions/G.1Xx10", "coalesce"},
                                  {"json_to_parquet/G.1Xx10", "schema_inference"},
                                  {"window_dedup/G.1Xx10", "hot_key"},
                                  {"python_udf/G.1Xx5", "python_udf"},

                                  {"skew_join/G.1Xx10-noskew", "missed_broadcast"}}) {
    const whatif::LoadedJob job = lab_job(log);
    EXPECT_EQ(whatif::explain(job).findings.at(0).rule, rule) << log;
    EXPECT_EQ(whatif::first_finding(job).value().rule, rule) << log;
  }
}

TEST(LabFixes, WorkersOfAnAutoScaledRunFollowTheFixedJob) {
  // At their recorded times they would come too late for the fix to save anything.
  for (const whatif::Finding& finding : whatif::explain(lab_job("idle_phases/G.1Xx7-auto")).findings) {
    if (finding.rule == "coalesce") return;
  }
  FAIL();
}

template <class Amount>
Amount part(const std::vector<whatif::Part<Amount>>& parts, std::optional<Cause> cause = std::nullopt) {
  Amount sum{};
  for (const whatif::Part<Amount>& one : parts) {
    if (!cause || one.cause == cause) sum = sum + one.amount;
  }
  return sum;
}

TEST(TimeSpent, ThePartsAddUpToTheWhole) {
  for (const std::string log : {"threaded_tables/G.1Xx5", "idle_phases/G.1Xx7-auto", "small_files/G.1Xx10"}) {
    const whatif::LoadedJob job = lab_job(log);
    const whatif::Prediction run = whatif::predict(job.workload, {}, {.range = false, .detail = true});
    const whatif::TimeSpent spent = whatif::time_spent(run);
    EXPECT_EQ(part(spent.time), run.bill.execution_time) << log;
    EXPECT_NEAR(part(spent.cost).dollars, run.bill.cost.dollars, 1e-9) << log;
  }
}

TEST(TimeSpent, EachPartIsItsOwnCause) {
  Job job;
  workload::Action& action = job.action();
  action.driver_before = std::chrono::seconds(100);
  action.planning = std::chrono::seconds(200);
  job.step("four tasks", workload::TaskCount{.tasks = 4}, {}).cost = {.fixed = Seconds(300)};
  const whatif::TimeSpent spent = whatif::explain(job.loaded).spent;
  EXPECT_NEAR(to_seconds(part(spent.time, Cause::driver_work)), 100, 1);
  EXPECT_NEAR(to_seconds(part(spent.time, Cause::planning)), 200, 1);
  EXPECT_NEAR(to_seconds(part(spent.time, Cause::tasks)), 300, 5);
  const double worker_second = 0.44 / 3600;
  EXPECT_NEAR(part(spent.cost, Cause::tasks).dollars / worker_second, 300, 5);
  EXPECT_NEAR(part(spent.cost, Cause::too_few_tasks).dollars / worker_second, 3 * 300, 15);
  EXPECT_NEAR(part(spent.cost, Cause::planning).dollars / worker_second, 4 * 200, 5);
}

/// The largest cause, if it accounts for at least 70% of the difference.
std::string main_cause(const whatif::LoadedJob& old_run, const whatif::LoadedJob& new_run) {
  const whatif::RunDifference difference = whatif::run_difference(old_run, new_run);
  Duration sum{};
  for (const whatif::DifferencePart& one : difference.parts) sum += one.time;
  EXPECT_EQ(sum, difference.new_time - difference.old_time);
  return Seconds(difference.parts[0].time) / sum >= 0.7 ? difference.parts[0].cause : "none";
}

TEST(RunDifference, NamesWhatChangedBetweenTwoLabRuns) {
  EXPECT_EQ(main_cause(lab_job("star_join/G.1Xx10"), lab_job("star_join/G.1Xx10-data2")), "data");
  EXPECT_EQ(main_cause(lab_job("star_join/G.1Xx10"), lab_job("star_join/G.1Xx3")), "cluster");
  EXPECT_EQ(main_cause(lab_job("skew_join/G.1Xx10"), lab_job("skew_join/G.1Xx10-noskew")), "plan");
  EXPECT_EQ(main_cause(lab_job("skew_join/G.1Xx10-broadcast"), lab_job("skew_join/G.1Xx10")), "plan");
}

TEST(RunDifference, ANewHotKeyIsSkew) {
  Job job;
  workload::Step& reader = job.shuffle({&job.scan(files())});
  const whatif::LoadedJob even = job.loaded;
  shuffle_of(reader).sides[0].hot_keys = {{.share = 0.3}};
  EXPECT_EQ(main_cause(even, job.loaded), "skew");
}

TEST(RunDifference, TimeLostToFailedTasksIsFailures) {
  const whatif::LoadedJob clean = lab_job("gzip_csv/G.1Xx10");
  whatif::LoadedJob troubled = clean;
  recording::Recording& run = troubled.recordings[0];
  run.end += std::chrono::seconds(40);
  troubled.only_run = recording::summarise(run);
  EXPECT_EQ(main_cause(clean, troubled), "other");
  run.stages[0].tasks.push_back({.finish = std::chrono::seconds(40), .end = recording::TaskEnd::failed});
  troubled.only_run = recording::summarise(run);
  EXPECT_EQ(main_cause(clean, troubled), "failures");
}

}  // namespace
}  // namespace gluesim::testing
