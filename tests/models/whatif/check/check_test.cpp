#include <gmock/gmock.h>

#include "models/base/json_node.h"
#include "models/platform/files.h"
#include "tests/support/aws_samples.h"
#include "tests/support/program.h"

namespace gluesim::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* lab_log = "bench/accuracy/logs/star_join/G.1Xx5.zstd";

/// Ten minutes of scan and then a join, on 3 x G.1X.
std::string scenario(const std::string& keys, const std::string& join_time = "1m") {
  return R"({"cluster": {"worker_type": "G.1X", "workers": 3, "glue_version": "5.0"}, "stages": [
    {"name": "scan", "tasks": 80, "time": "1m", "grows": "tasks"},
    {"name": "join", "tasks": 8, "after": "scan", "time": ")" +
         join_time + "\"}]" + (keys.empty() ? "" : ", " + keys) + "}";
}

JsonNode at(const JsonNode& node, std::string_view key) { return JsonObject(node).require(key); }
double number_at(const JsonNode& node, std::string_view key) { return at(node, key).number(0, 1e12); }

/// Text is wrapped, so that a phrase may span lines.
std::string unwrapped(const std::string& text) {
  std::string line;
  for (const char letter : text) {
    const bool is_space = letter == ' ' || letter == '\n';
    if (!is_space || !line.ends_with(' ')) line += is_space ? ' ' : letter;
  }
  return line;
}

class Check : public ::testing::Test {
 protected:
  /// Runs in the scratch folder, and keeps what it prints in `output` and `errors`.
  int check(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "check");
    const Result result = run_gluesim(arguments, {.folder = folder.path()});
    output = unwrapped(result.output);
    errors = result.errors;
    return result.status;
  }

  JsonNode first(std::string_view list) const {
    return at(JsonNode::parse(output, "output"), list).items().at(0);
  }
  void copy(const std::string& from, std::string_view to) { folder.write(to, read_text_file(from)); }

  /// A template whose one job has these properties besides its name.
  void write_template(std::string_view file, const std::string& properties) {
    folder.write(file,
                 "Resources: {Job: {Type: 'AWS::Glue::Job', Properties: {Name: job, GlueVersion: '5.0', " +
                     properties + "}}}");
  }

  TemporaryFolder folder;
  std::string output, errors;
};

TEST_F(Check, PassesWithinItsLimitsAndSaysWhichPercentile) {
  folder.write("job.json", scenario(R"("expect": {"max_runtime": "30m", "max_cost": 1})"));
  EXPECT_EQ(check({"job.json"}), 0) << errors;
  EXPECT_THAT(output, AllOf(HasSubstr("1 passed"), HasSubstr("90th percentile")));
}

TEST_F(Check, ALimitBetweenThePredictionAndItsRangeFailsOnlyAtThe90thPercentile) {
  folder.write("job.json", scenario(""));
  check({"job.json", "--max-runtime", "1h", "--format", "json"});
  const JsonNode prediction = at(first("results"), "prediction");
  const double between =
      (number_at(prediction, "wall_seconds") + number_at(prediction, "wall_seconds_p90")) / 2;
  EXPECT_EQ(check({"job.json", "--max-runtime", std::to_string(between) + "s"}), 1);
  EXPECT_EQ(check({"job.json", "--max-runtime", std::to_string(between) + "s", "--percentile", "50"}), 0);
}

TEST_F(Check, AFlagIsTriedAgainstTheBaselineWithoutIt) {
  folder.write("job.json", scenario(""));
  ASSERT_EQ(check({"job.json", "--update-baseline"}), 0) << errors;
  EXPECT_EQ(check({"job.json", "--max-drift", "10%", "--workers", "2"}), 1) << errors;
}

TEST_F(Check, AFoldersLogsOfBothKindsAreCheckedAndSaved) {
  folder.write("logs/driver.log",
               run_program({"gzip", "-dc", "tests/data/driver_logs/window_dedup-cold.driver.log.gz"}).output);
  EXPECT_EQ(check({"logs", "--max-runtime", "10s"}), 1) << errors;
  std::filesystem::copy_file(lab_log, folder / "logs/events");
  ASSERT_EQ(check({"logs", "--update-baseline"}), 0) << errors;
  EXPECT_EQ(check({"logs", "--max-drift", "1%"}), 0) << errors;
  EXPECT_THAT(output, HasSubstr("2 passed"));
}

TEST_F(Check, EveryConfigurationAndDataScaleIsACase) {
  folder.write(
      "job.json",
      scenario(
          R"("expect": {"on": [{"workers": 3}, {"workers": 21}], "data_scale": [1, 4], "max_runtime": "30m"})"));
  EXPECT_EQ(check({"job.json"}), 1);
  EXPECT_THAT(output, AllOf(HasSubstr("1 failed, 3 passed"), HasSubstr("job.json (workers=3 data_scale=4):"),
                            HasSubstr("\"scan\" moved most")));
}

TEST_F(Check, MonthlyCostIsTheRunsTimesTheirCost) {
  folder.write("job.json",
               scenario(R"("runs_per_month": 100, "expect": {"max_cost": 1, "max_monthly_cost": 20})"));
  EXPECT_EQ(check({"job.json"}), 1);
  EXPECT_EQ(check({"job.json", "--runs-per-month", "10"}), 0);
}

TEST_F(Check, AnOutcomeMustBeTheExpectedOne) {
  folder.write("a.json", scenario(R"("expect": {"on": {"timeout": "5m"}, "outcome": "timeout"})"));
  folder.write("b.json", scenario(R"("expect": {"on": {"timeout": "5m"}, "max_cost": 100})"));
  folder.write("c.json", scenario(R"("expect": {"outcome": "timeout"})"));
  EXPECT_EQ(check({"a.json"}), 0) << output;
  EXPECT_EQ(check({"b.json"}), 1);
  EXPECT_EQ(check({"c.json"}), 1);
}

TEST_F(Check, NothingToCheckIsAnError) {
  folder.write("jobs/job.json", scenario(""));
  folder.write("empty/README.md", "Nothing here");
  for (const std::string& input : {std::string("jobs/job.json"), std::string("jobs"), std::string("empty"),
                                   std::filesystem::absolute(lab_log).string()}) {
    EXPECT_EQ(check({input}), 2) << input;
    EXPECT_THAT(errors, HasSubstr("nothing to check"));
  }
}

TEST_F(Check, ABrokenFileIsAnErrorThatHidesNoOtherResult) {
  folder.write("jobs/a.json", scenario(R"("expect": {"max_runtme": "30m"})"));
  folder.write("jobs/more/b.json", scenario(R"("expect": {"max_cost": 1})"));
  EXPECT_EQ(check({"jobs"}), 2);
  EXPECT_THAT(output, HasSubstr("1 error, 1 passed"));
  EXPECT_THAT(errors,
              AllOf(HasSubstr("a.json: expect.max_runtme"), HasSubstr("did you mean \"max_runtime\"")));
}

TEST_F(Check, ALogIsHeldAgainstTheFlags) {
  std::filesystem::copy(lab_log, folder / "run.zstd");
  EXPECT_EQ(check({"run.zstd", "--max-runtime", "1h", "--max-cost", "5"}), 0) << errors;
  EXPECT_EQ(check({".", "--max-runtime", "10s"}), 1);
  EXPECT_THAT(output, HasSubstr("The longest part is"));
}

TEST_F(Check, APartialRunNeverPasses) {
  const std::string log = run_program({"zstd", "-dc", lab_log}).output;
  folder.write("cut.log", log.substr(0, log.size() * 2 / 3));
  ASSERT_EQ(run_gluesim({"import", folder / "cut.log", "-o", folder / "cut.json"}).status, 0);
  for (const char* input : {"cut.log", "cut.json"}) {
    EXPECT_EQ(check({input, "--max-cost", "1000", "--update-baseline"}), 1);
    EXPECT_THAT(output, HasSubstr("only a part of the job"));
  }
  EXPECT_FALSE(std::filesystem::exists(folder / "gluesim-baseline.json"));
}

TEST_F(Check, DriftFailsAndNamesTheStageUntilTheBaselineIsUpdated) {
  const std::string expect = R"("expect": {"max_drift": "10%"})";
  folder.write("jobs/job.json", scenario(expect));
  EXPECT_EQ(check({"jobs"}), 2);
  EXPECT_THAT(errors, HasSubstr("--update-baseline"));
  EXPECT_EQ(check({"jobs", "--update-baseline"}), 0);
  EXPECT_EQ(check({folder / "jobs/job.json", "--max-drift", "0%"}), 0) << output;

  folder.write("jobs/job.json", scenario(expect, "3m"));
  EXPECT_EQ(check({"jobs", "--format", "json"}), 1);
  EXPECT_EQ(at(first("results"), "stage").text(), "join");
  EXPECT_EQ(check({"jobs", "--update-baseline"}), 0);
  EXPECT_EQ(check({"jobs"}), 0);
}

TEST_F(Check, ABaselineOfVersionOneStaysReadable) {
  copy("tests/data/check/baseline-v1.json", "old.json");
  folder.write("job.json", scenario(R"("expect": [{"max_drift": "10%"}, {"max_drift": "10%", "data_scale": 2,
    "on": {"workers": 3, "worker_type": "G.2X", "conf": {"spark.task.cpus": 2}}}])"));
  EXPECT_EQ(check({"job.json", "--baseline", "old.json"}), 1) << errors;
  EXPECT_THAT(output, AllOf(HasSubstr("\"scan\" moved most: from 5m"),
                            HasSubstr("\"join\" moved most: from 7m 40s")));
}

TEST_F(Check, AFileThatIsNoBaselineOrANewerOneIsNotOverwritten) {
  folder.write("job.json", scenario(R"("expect": {"max_cost": 1})"));
  for (const char* content : {R"({"gluesim_baseline": 2})", R"({"name": "other"})"}) {
    folder.write("saved.json", content);
    EXPECT_EQ(check({"job.json", "--baseline", "saved.json", "--update-baseline"}), 2);
    EXPECT_EQ(folder.read("saved.json"), content);
  }
}

TEST_F(Check, InParallelTheSameSeedGivesTheSameBytes) {
  for (int i = 1; i <= 12; ++i) {
    folder.write("job" + std::to_string(i) + ".json",
                 scenario(R"("expect": {"max_runtime": "18m"})", std::to_string(i) + "m"));
  }
  for (const char* format : {"json", "junit"}) {
    check({".", "--seed", "7", "--format", format});
    const std::string before = output;
    check({".", "--seed", "7", "--format", format});
    EXPECT_EQ(output, before);
  }
  EXPECT_THAT(output, AllOf(HasSubstr("tests=\"12\""), HasSubstr("<failure message=\"Runtime is")));
}

TEST_F(Check, NamesStayTextInEveryFormat) {
  folder.write(
      "<b>|.json",
      R"({"stages": [{"name": "<img src=x>\u001b[2J", "tasks": 1, "time": "9m"}], "expect": {"max_cost": 0}})");
  for (const char* format : {"markdown", "junit"}) {
    EXPECT_EQ(check({".", "--format", format}), 1);
    EXPECT_THAT(output, AllOf(HasSubstr("img src"), Not(HasSubstr("\"<img")), Not(HasSubstr("<b>|")),
                              Not(HasSubstr("\x1b"))));
  }
  check({"."});
  EXPECT_THAT(output, Not(HasSubstr("\x1b")));
}

TEST_F(Check, ATerraformPlanGivesTheClusterAndTheMonthlyBill) {
  copy("tests/data/check/plan.json", "plan.json");
  folder.write("a.json",
               scenario(R"("job": "nightly-sales", "runs_per_month": 30, "expect": {"max_runtime": "7m"})"));
  EXPECT_EQ(check({"a.json", "--plan", "plan.json", "--ignore-job", "*", "--format", "json"}), 1);
  const JsonNode change = first("changes");
  for (const auto& [side, workers] : {std::pair("before", "10"), std::pair("after", "4")}) {
    const auto alone = run_gluesim({"predict", folder / "a.json", "--workers", workers, "--format", "json"});
    EXPECT_NEAR(number_at(change, side + std::string("_usd_per_month")),
                30 * number_at(JsonNode::parse(alone.output, "predict"), "cost_usd"), 1e-4);
  }
  EXPECT_THAT(output, AllOf(HasSubstr("before this plan"), HasSubstr("script are not seen"),
                            Not(HasSubstr("hunter2"))));
}

TEST_F(Check, OneScenarioCoversEveryInstanceOfAModule) {
  copy("tests/data/check/plan.json", "plan.json");
  folder.write("a.json", scenario(R"("job": "module.etl")"));
  EXPECT_EQ(check({"a.json", "--plan", "plan.json", "--ignore-job", "late", "--ignore-job", "nightly-*"}), 0)
      << output;
  EXPECT_THAT(output, AllOf(HasSubstr("2 passed"), HasSubstr("up to 3 x G.2X"), HasSubstr("up to 6 x G.2X")));
}

TEST_F(Check, AChangedJobWithNoScenarioFails) {
  copy("tests/data/check/plan.json", "plan.json");
  folder.write("a.json", scenario(R"("job": "module.etl")"));
  EXPECT_EQ(check({"a.json", "--plan", "plan.json", "--ignore-job", "late"}), 1);
  EXPECT_THAT(output, HasSubstr("aws_glue_job.nightly: - The plan changes this job, and no scenario"));
}

TEST_F(Check, AnUnknownValueFailsOrElseWarns) {
  copy("tests/data/check/plan.json", "plan.json");
  folder.write("late.json", scenario(""));
  EXPECT_EQ(check({"late.json", "--plan", "plan.json", "--ignore-job", "*"}), 1);
  EXPECT_THAT(output, HasSubstr("does not know number_of_workers"));
  EXPECT_EQ(check({"late.json", "--plan", "plan.json", "--ignore-job", "*", "--allow-unknown"}), 0);
  EXPECT_THAT(output, HasSubstr("3 x G.1X"));
  EXPECT_THAT(errors, HasSubstr("does not know number_of_workers"));
}

TEST_F(Check, ATemplatesTimeoutAndImpossibleClusterFail) {
  folder.write("job.json", scenario(""));
  write_template("short.yaml", "WorkerType: G.1X, NumberOfWorkers: 3, Timeout: 5");
  write_template("flex.yaml", "WorkerType: G.4X, NumberOfWorkers: 3, ExecutionClass: FLEX");
  EXPECT_EQ(check({"job.json", "--plan", "short.yaml", "--format", "json"}), 1);
  EXPECT_EQ(at(at(first("results"), "prediction"), "outcome").text(), "timeout");
  EXPECT_EQ(check({"job.json", "--plan", "flex.yaml"}), 1);
  EXPECT_THAT(output, HasSubstr("Flex"));
}

TEST_F(Check, ASettingThatThePlanRemovesLeavesTheScenarioToo) {
  folder.write(
      "job.json",
      R"({"cluster": {"conf": {"spark.task.cpus": 2}}, "stages": [{"name": "a", "tasks": 80, "time": "1m"}]})");
  write_template("old.yaml",
                 "WorkerType: G.1X, NumberOfWorkers: 3, DefaultArguments: {--conf: spark.task.cpus=2}");
  write_template("new.yaml", "WorkerType: G.1X, NumberOfWorkers: 3");
  EXPECT_EQ(check({"job.json", "--plan", "new.yaml", "--deployed", "old.yaml", "--format", "json"}), 0)
      << errors;
  const JsonNode change = first("changes");
  EXPECT_NEAR(
      number_at(at(change, "before"), "wall_seconds") - number_at(at(change, "after"), "wall_seconds"), 600,
      10);
}

TEST_F(Check, APipelineIsHeldToItsDeadlineOnThePlansClusters) {
  folder.write("job.json", scenario(""));
  folder.write("both.json", R"({"deadline": "35m", "jobs": [{"name": "first", "input": "job.json"},
    {"name": "second", "input": "job.json", "job": "job", "after": "first"}]})");
  write_template("small.yaml", "WorkerType: G.1X, NumberOfWorkers: 2");
  EXPECT_EQ(check({"both.json"}), 0) << output;
  EXPECT_EQ(check({"both.json", "--plan", "small.yaml"}), 1);
  EXPECT_THAT(output, HasSubstr("\"second: scan\" moved most"));
}

TEST_F(Check, APlansOptionWithoutAPlanIsAnError) {
  folder.write("job.json", scenario(R"("expect": {"max_cost": 1})"));
  EXPECT_EQ(check({"job.json", "--allow-unknown"}), 2);
}

TEST_F(Check, APackedOrPipedScenarioKeepsItsExpectations) {
  const std::string text = scenario(R"("runs_per_month": 100, "expect": {"max_monthly_cost": 20})");
  folder.write("jobs/job.json.gz", run_program({"gzip"}, {.input = text}).output);
  folder.write("jobs/runs.json.gz", run_program({"gzip"}, {.input = runs_json({{}})}).output);
  for (const char* input : {"jobs/job.json.gz", "jobs"}) EXPECT_EQ(check({input}), 1) << errors;
  const Result piped = run_gluesim({"check", "-", "--max-cost", "100"}, {.input = text});
  EXPECT_EQ(piped.status, 1);
  EXPECT_THAT(piped.output, HasSubstr("a month, over the limit"));
}

TEST_F(Check, APipelinesDeadlineAllowsForEachJobsHeavyRuns) {
  std::vector<RunSample> runs;
  for (int night = 1; night <= 20; ++night)
    runs.push_back({.number = night, .workers = 5, .seconds = night % 7 == 0 ? 3000 : 120});
  folder.write("job/runs.json", runs_json(runs));
  folder.write("job/log", glue_log("star_join/G.1Xx5", runs.back()));
  folder.write("both.json", R"({"deadline": "55m", "jobs": [{"name": "first", "input": "job/log"},
    {"name": "second", "input": "job", "after": "first"}]})");
  EXPECT_EQ(check({"both.json"}), 0) << output;
  EXPECT_EQ(check({"both.json", "--workers", "3"}), 1) << output;

  folder.write("both.json", replaced(folder.read("both.json"), "55m", "30m"));
  EXPECT_EQ(check({"both.json"}), 1);
  EXPECT_THAT(output, HasSubstr("of the heavy runs"));
  EXPECT_THAT(unwrapped(run_gluesim({"predict", folder / "both.json"}).output),
              HasSubstr("misses its deadline"));
}

TEST_F(Check, AWarningNamesItsFileOnce) {
  folder.write("job.json", scenario(R"("rates": {"task_seconds": 1}, "expect": {"max_cost": 1})"));
  check({"job.json"});
  EXPECT_THAT(errors, HasSubstr("warning: job.json: rates: "));
}

}  // namespace
}  // namespace gluesim::testing
