#include "models/answers/report/snippets.h"

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "models/glue/job_definition.h"
#include "models/whatif/load.h"
#include "models/whatif/sweep.h"
#include "tests/support/scenarios.h"

namespace gluesim::answers {
namespace {

using scenario_test::run;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Not;
using workload::Config;
using workload::Workload;

/// For the CLI, Terraform and CloudFormation.
std::vector<std::string> snippets(const Workload& job, const Config& choice) {
  const whatif::Prediction today = run(job), chosen = run(job, choice);
  return {aws_cli_snippet("nightly", chosen, today), terraform_snippet(chosen, today),
          cloudformation_snippet(chosen, today)};
}

Workload logged(const std::string& record) {
  return whatif::load_job(std::vector<std::string>{"bench/accuracy/logs/star_join/G.1Xx10.zstd",
                                                   "tests/data/glue/" + record})
      .workload;
}

Workload defined(glue::JobDefinition definition) {
  Workload job = scenario_test::from_text(R"({"stages": [{"tasks": 16, "time": "5s"}]})");
  definition.worker_type = "G.1X";
  definition.workers = 10;
  definition.has_all_arguments = definition.is_recorded = true;
  job.baseline.config = glue::to_config(definition);
  return job;
}

TEST(Snippets, AResizeTouchesNothingElse) {
  const Workload job =
      defined({.execution_class = "FLEX",
               .timeout_minutes = 30,
               .default_arguments = {{"--enable-auto-scaling", "true"}, {"--conf", "spark.task.cpus=2"}}});
  EXPECT_THAT(
      snippets(job, {.workers = 4}),
      ::testing::ElementsAre(
          "aws glue start-job-run --job-name=nightly \\\n  --worker-type G.1X --number-of-workers 4",
          "# In the job's aws_glue_job resource:\nworker_type       = \"G.1X\"\nnumber_of_workers = 4",
          "# In the job's Properties:\nWorkerType: \"G.1X\"\nNumberOfWorkers: 4"));
}

TEST(Snippets, ASlowerChoicePastGluesDefaultTimeoutGetsItsOwn) {
  const std::string text =
      R"({"cluster": {"worker_type": "G.1X", "workers": 11, "glue_version": "5.0"}, "stages": [{"tasks": 40, "time": "5h"}]})";
  const Workload job = scenario_test::from_text(text);
  EXPECT_THAT(snippets(job, {.workers = 6}), Each(::testing::ContainsRegex("imeout[ =:]+120[0-9]")));
  EXPECT_THAT(snippets(job, {.workers = 20}), Each(Not(HasSubstr("imeout"))));
  const Workload own =
      scenario_test::from_text(scenario_test::replaced(text, "11,", R"(11, "timeout": "30h",)"));
  EXPECT_THAT(snippets(own, {.workers = 6}), Each(Not(HasSubstr("imeout"))));
}

TEST(Snippets, AddToTheJobsChainAndNeverShowIt) {
  const auto all = snippets(logged("job-with-conf.json"), {.conf = {{"spark.sql.shuffle.partitions", "64"}}});
  EXPECT_THAT(all, Each(AllOf(HasSubstr("spark.sql.shuffle.partitions=64"), Not(HasSubstr("iceberg")),
                              Not(HasSubstr("autoBroadcast")))));
  EXPECT_THAT(all[0], HasSubstr(R"(Job.DefaultArguments."--conf")"));
  EXPECT_THAT(all[1], AllOf(HasSubstr("Add to the end"), Not(HasSubstr("default_arguments ="))));
  EXPECT_THAT(all[2], AllOf(HasSubstr("Add to the end"), Not(HasSubstr("\nDefaultArguments:"))));
}

TEST(Snippets, ALockedArgumentIsChangedInTheJobAndASweepLeavesItAlone) {
  const Workload job = defined(
      {.non_overridable_arguments = {{"--enable-auto-scaling", "false"}, {"--conf", "spark.my.key=1"}}});
  const Config choice{.conf = {{"spark.task.cpus", "2"}}, .auto_scaling = true};
  const auto all = snippets(job, choice);
  EXPECT_THAT(all[0], AllOf(Not(HasSubstr("--arguments")), HasSubstr("a run cannot")));
  EXPECT_THAT(all[1], AllOf(HasSubstr("non_overridable_arguments"), Not(HasSubstr("default_arguments"))));
  EXPECT_THAT(all[2], AllOf(HasSubstr("NonOverridableArguments"), Not(HasSubstr("DefaultArguments"))));
  EXPECT_TRUE(run(job, choice).notes.has(Code::locked_argument));

  const whatif::Sweep swept = whatif::sweep(job, {}, {});
  ASSERT_FALSE(swept.candidates.empty());
  for (const whatif::Candidate& candidate : swept.candidates)
    EXPECT_FALSE(candidate.prediction.cluster.auto_scaling);
}

TEST(Snippets, LockedCoresFollowTheJobToAnotherType) {
  const Workload job = defined({.non_overridable_arguments = {{"--executor-cores", "2"}}});
  EXPECT_EQ(run(job, {.worker_type = "G.2X"}).cluster.hardware.cores, 2);
  EXPECT_THAT(snippets(job, {.worker_type = "G.2X"}), Each(Not(HasSubstr("Remove"))));
}

TEST(Snippets, MaxCapacityMakesWayForTheWorkers) {
  const auto all = snippets(logged("job-max-capacity.json"), {.workers = 4});
  EXPECT_THAT(all[1], HasSubstr("Remove max_capacity"));
  EXPECT_THAT(all[2], HasSubstr("Remove MaxCapacity"));
}

TEST(Snippets, AFixedSizeTurnsTheScalingProfileOffToo) {
  const Workload job =
      defined({.glue_version = "6.0", .default_arguments = {{"--scaling-profile", "balanced"}}});
  EXPECT_THAT(snippets(job, {.auto_scaling = false}),
              Each(AllOf(HasSubstr("--scaling-profile"), HasSubstr("disabled"))));
}

}  // namespace
}  // namespace gluesim::answers
