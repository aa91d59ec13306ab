#include <gtest/gtest.h>

#include "models/whatif/check/check.h"
#include "models/whatif/sweep.h"
#include "tests/support/errors.h"
#include "tests/support/lab.h"
#include "tests/support/program.h"
#include "tests/support/scenarios.h"

namespace gluesim::testing {
namespace {

using workload::Workload;

std::string log_of(const std::string& run) { return "bench/lab/logs/" + run + ".zstd"; }

whatif::LoadedJob changed(const std::string& production, const std::string& script) {
  whatif::LoadedJob job = whatif::load_job(std::vector{production});
  whatif::use_sample(job, log_of(script));
  return job;
}

double seconds(const Workload& job) {
  return to_seconds(whatif::predict(job, {}, {.range = false}).spark_time);
}

std::string changes_of(const whatif::LoadedJob& job) {
  std::string words;
  for (const fit::ScriptVersion& version : job.script) words += version.change + "; ";
  return words;
}

TEST(Script, AnUnchangedOneChangesNothingThoughItsPlanIsAnother) {
  for (const std::string name : {"revenue", "revenue_count", "revenue_distinct", "export_sorted",
                                 "late_orders", "returns_by_customer", "supplier_margins", "csv_round_trip",
                                 "small_quantities", "orders_by_year", "python_pairs", "shipping_cube"}) {
    const whatif::LoadedJob job = changed(log_of(name + "/sf5"), name + "/sf0.1");
    EXPECT_EQ(job.script.size(), 1) << name << changes_of(job);
    EXPECT_EQ(seconds(job.workload), seconds(fitted(held_out_run(name + "/sf5")))) << name;
  }
}

TEST(Script, EachChangeIsNamedAndItsUndoingSavesTime) {
  const std::pair<std::string, std::string> changes[] = {
      {"revenue_udf", "a Python UDF now runs on the scan of lineitem"},
      {"revenue_count", "computes lineitem and orders again"},
      {"revenue_distinct", "a distinct now runs on the scan of lineitem"},
      {"revenue_all_years", "no longer runs on the scan of lineitem"},
      {"export_sorted", "a sort now runs"},
      {"export_window", "a window now runs"},
      {"export_pandas", "a pandas UDF now runs"},
      {"export_one_file", "a coalesce(1) now runs"}};
  for (const auto& [name, words] : changes) {
    const std::string base = name.substr(0, name.find('_'));
    const whatif::LoadedJob job = changed(log_of(base + "/sf5"), name + "/sf0.1");
    EXPECT_TRUE(contains(changes_of(job), words)) << changes_of(job);
    EXPECT_GT(seconds(job.workload), 1.1 * seconds(*job.script.front().job)) << name;
    const whatif::LoadedJob undone = changed(log_of(name + "/sf5"), base + "/sf0.1");
    EXPECT_LT(seconds(undone.workload), 0.95 * seconds(*undone.script.front().job))
        << name << changes_of(undone);
  }
}

TEST(Script, AJoinWithATableThatTheScriptMakesCostsLittle) {
  const whatif::LoadedJob job = changed(log_of("revenue/sf5"), "revenue_lookup/sf0.1");
  EXPECT_TRUE(contains(changes_of(job), "a join now runs")) << changes_of(job);
  EXPECT_NEAR(seconds(job.workload) / seconds(*job.script.front().job), 1, 0.15);
}

TEST(Script, TheCopiesThatAJoinMakesAreNoNewGroups) {
  const whatif::LoadedJob job = changed(log_of("revenue/sf5"), "revenue_self_join/sf0.1");
  EXPECT_EQ(changes_of(job), "; a join now runs on lineitem; ");
  // It makes five rows of each, and on all the data Spark wrote as many as before.
  const auto written = [](const workload::Workload& version) {
    return version.actions.back().steps.back().sink.value().volume.records;
  };
  EXPECT_NEAR(written(job.workload) / written(*job.script.front().job), 1, 0.05);
}

TEST(Script, AUnionWithMoreOfTheSameTableCostsAsThoseRowsDo) {
  const whatif::LoadedJob job = changed(log_of("revenue/sf5"), "revenue_union/sf0.1");
  EXPECT_EQ(changes_of(job), "; a union now also reads lineitem; ");
  EXPECT_NEAR(
      seconds(job.workload) / seconds(changed(log_of("revenue/sf5"), "revenue_all_years/sf0.1").workload), 1,
      0.2);
}

TEST(Script, ANewCollectMustFitTheDriver) {
  const whatif::LoadedJob job = changed(log_of("export/sf5"), "export_collect/sf0.1");
  const workload::Config large{.worker_type = "G.1X", .workers = 10, .data_scale = 100};
  EXPECT_TRUE(whatif::predict(*job.script.front().job, large, {.range = false}).succeeds());
  EXPECT_EQ(whatif::predict(job.workload, large, {.range = false}).verdict.outcome,
            whatif::Outcome::out_of_memory);
}

TEST(Script, OtherGroupsAreAChange) {
  EXPECT_TRUE(contains(changes_of(changed(log_of("revenue/sf5"), "revenue_regrouped/sf0.1")),
                       "an aggregation no longer runs"));
}

TEST(Script, MoreRoundsThanProductionsAreNewAndFewerAreALoop) {
  const Workload once = fitted(held_out_run("revenue/sf0.1")),
                 loop = fitted(held_out_run("revenue_loop/sf0.1"));
  EXPECT_GT(seconds(*fit::follow_script(once, loop).back().job), seconds(once));
  EXPECT_TRUE(fit::follow_script(loop, once).back().job->notes.has(Code::loop_kept));
}

TEST(Script, ASettingThatItDropsAndTablesInFoldersOfDaysAreFollowed) {
  Workload production = fitted(held_out_run("revenue/sf5"));
  production.actions.back().settings["spark.sql.shuffle.partitions"] = "2000";
  for (workload::Source& source : production.sources) source.name += "/2024/01";
  const auto script = fit::follow_script(production, fitted(held_out_run("revenue/sf0.1")));
  ASSERT_EQ(script.size(), 2);
  EXPECT_EQ(script.back().change, "the script no longer sets spark.sql.shuffle.partitions");
}

TEST(Script, AFilterThatOnlyProductionsPlanRunsTwiceIsNoChange) {
  EXPECT_EQ(changes_of(changed(log_of("tpch_q18/sf10"), "tpch_q18/sf0.1")), "; ");
}

TEST(Script, TheWritersSortIsNoChangeThoughOnlyNewerSparkShowsIt) {
  EXPECT_EQ(
      changes_of(changed(log_of("unioned_totals/G.2Xx4-spark3.1-aqe"), "unioned_totals/G.2Xx4-spark4.1")),
      "; ");
}

TEST(Script, AnyJobCanBecomeAnyOtherOnItsTables) {
  const std::vector<std::string> names = {"revenue_count", "export_sorted", "late_orders",
                                          "returns_by_customer", "masked_customers"};
  for (const std::string& from : names) {
    const Workload production = fitted(held_out_run(from + "/sf5"));
    for (const std::string& to : names) {
      const Workload after = *fit::follow_script(production, fitted(held_out_run(to + "/sf0.1"))).back().job;
      // Saving it checks that each step refers only to earlier ones.
      const double ratio = seconds(scenario_test::from_text(inputs::to_scenario(after))) /
                           to_seconds(held_out_run(to + "/sf5").end);
      EXPECT_TRUE(ratio > 0.4 && ratio < 2.5) << from << " to " << to << ": " << ratio;
    }
  }
}

TEST(Script, AWrittenScenarioCanBeProduction) {
  const Workload production = scenario_test::from_text(R"({
    "sources": {"lineitem": {"format": "parquet", "size": "120 GB", "rows": "3000M", "columns_read": "25%"},
                "orders": {"format": "parquet", "size": "33 GB", "rows": "750M", "columns_read": "20%"}},
    "steps": [{"read": "lineitem"}, {"filter": "27%"}, {"join": "orders"}, {"aggregate": true, "groups": "200M"}, {"write": "out"}]})");
  EXPECT_EQ(fit::follow_script(production, fitted(held_out_run("revenue/sf0.1"))).size(), 1);
  const auto with_udf = fit::follow_script(production, fitted(held_out_run("revenue_udf/sf0.1")));
  ASSERT_EQ(with_udf.size(), 2);
  EXPECT_GT(seconds(*with_udf.back().job), 1.1 * seconds(production));
}

TEST(Script, ASampleThatCannotTellIsRefused) {
  EXPECT_TRUE(contains(refusal([] { changed(log_of("revenue/sf5"), "empty_join/sample"); }),
                       "found no rows in the sample"));
  EXPECT_TRUE(contains(refusal([] { changed(log_of("revenue/sf5"), "python_codes/sf0.1"); }),
                       "the sample reads partsupp"));
}

whatif::CheckReport checked(const std::string& name) {
  return whatif::check({.inputs = {log_of(name.substr(0, name.find('_')) + "/sf5")},
                        .limits = {.max_drift = 0.15},
                        .runs_per_month = 30,
                        .sample = log_of(name + "/sf0.1")});
}

TEST(Script, CheckFailsCostlyChangesAndPassesHarmlessOnes) {
  for (const char* name : {"revenue_udf", "revenue_count", "revenue_distinct", "revenue_all_years",
                           "export_sorted", "export_window", "export_one_file"})
    EXPECT_EQ(checked(name).standing(), whatif::Standing::failed) << name;
  for (const char* name : {"revenue", "revenue_renamed", "revenue_builtin", "export_peek", "export_stamped"})
    EXPECT_EQ(checked(name).standing(), whatif::Standing::passed) << name;
}

TEST(Script, ThePullRequestsCommentSaysWhatChangedAndWhatItCosts) {
  const Result result =
      run_gluesim({"check", log_of("revenue/sf5"), "--sample", log_of("revenue_udf/sf0.1"), "--max-drift",
                   "15%", "--runs-per-month", "30", "--data-scale", "50", "--format", "markdown"});
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(contains(result.output, "A Python UDF now runs on the scan of lineitem: ")) << result.output;
  EXPECT_TRUE(contains(result.output, " a month.")) << result.output;
}

TEST(LocalLog, ASweepOffersOnlyGluesWorkers) {
  const whatif::Sweep sweep = whatif::sweep(fitted(held_out_run("export/sf0.1")), {.workers = {2, 3}}, {});
  ASSERT_FALSE(sweep.candidates.empty());
  for (const auto& candidate : sweep.candidates) EXPECT_TRUE(candidate.prediction.cluster.is_glue_type);
}

}  // namespace

}  // namespace gluesim::testing
