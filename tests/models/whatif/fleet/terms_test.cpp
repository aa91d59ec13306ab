#include "models/base/text.h"
#include "models/platform/files.h"
#include "tests/models/whatif/fleet/account.h"

namespace gluesim::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class FleetTerms : public Account {
 protected:
  std::vector<std::string> policy(const std::string& rules) {
    return {"--policy", folder.write("policy.json", R"({"version": 1, "jobs": [)" + rules + "]}")};
  }

  static double workers_for(const JsonNode& answer, std::string_view name) {
    return number_at(at(job(answer, name), "recommended"), "workers");
  }

  void add_old_job(const std::string& name, int seconds) {
    const std::vector<RunSample> runs = add_job(name, [&](RunSample& run) { run.seconds = seconds; });
    folder.write(fmt::format("all/{}/runs.json", name), replaced(runs_json(runs), R"("5.0")", R"("4.0")"));
  }

  /// `load` and `side` run side by side, and then `report`.
  static std::string machine(const std::string& before_side = "") {
    const auto task = [](const std::string& job) {
      return fmt::format(R"("{0}": {{"Type": "Task", "Resource": "arn:aws:states:::glue:startJobRun.sync",
                                    "Parameters": {{"JobName": "{0}"}}, "End": true}})",
                         job);
    };
    return fmt::format(
        R"({{"StartAt": "both", "States": {{"both": {{"Type": "Parallel", "Next": "report", "Branches": [
        {{"StartAt": "load", "States": {{{}}}}}, {{"StartAt": "{}", "States": {{{}{}}}}}]}}, {}}}}})",
        task("load"), before_side.empty() ? "side" : "first", before_side, task("side"), task("report"));
  }

  void add_pipeline_jobs() {
    add_metrics(add_job("load", [](RunSample& run) { run.seconds = 3600; }).back(), 9);
    // Half of its time is on one executor, so fewer workers are cheaper, and slower.
    const RunSample newest = add_job("side").back();
    add_metrics(newest, 1);
    folder.write("all/side/busy.json", metric_json(newest, needed_executors, std::vector(5, 9.0)));
    add_job("report");
  }
};

TEST_F(FleetTerms, AnUpgradeNamesEachJobWhoseDefaultsChange) {
  add_old_job("long", 9 * 3600);
  add_old_job("short", 600);
  folder.write(
      "all/old.json",
      R"({"Job": {"Name": "old", "Command": {"Name": "glueetl"}, "MaxCapacity": 10, "GlueVersion": "2.0"}})");
  const JsonNode answer = audit({"--glue-version", "6.1"});
  EXPECT_NEAR(number_at(answer, "what_if_usd_per_month"), 0.7 * number_at(answer, "usd_per_month"), 0.001);
  EXPECT_TRUE(finding(answer, "long", "timeout"));
  EXPECT_FALSE(finding(answer, "short", "timeout"));
  EXPECT_THAT(run({"--glue-version", "6.1"}).output,
              AllOf(HasSubstr("long: Timeout from 48h to 8h; a good run took 9h"),
                    HasSubstr("Auto Scaling from off to on"),
                    HasSubstr("old: worker type from G.1X to G.1X.GRAVITON"),
                    HasSubstr("price from $0.440 to $0.308")));
  EXPECT_THAT(run({"--glue-version", "6.1", "--changes", "terraform"}).output,
              ::testing::ContainsRegex("timeout += 2880"));
  EXPECT_THAT(run({"--glue-version", "2.0"}).errors, HasSubstr("can start no runs"));
}

TEST_F(FleetTerms, AnEndOfSupportIsARiskWithItsDay) {
  add_old_job("nightly", 600);
  folder.write("dates.json", R"({"versions": [{"name": "4.0", "end_of_support": "2024-05-15"}]})");
  const JsonNode first = at(audit({"--catalogue", "dates.json"}), "do_first").items().at(0);
  EXPECT_EQ(at(first, "due").text(), "2024-05-15");
  EXPECT_FALSE(first.find("saves_usd_per_month"));
}

TEST_F(FleetTerms, FlexIsOfferedWhereAJobCanWaitAndIsSafeOnlyWhereItMay) {
  add_job("nightly");
  const double month = 6000 * per_worker_second * days_per_month, cut = month * 0.15 / 0.44;
  EXPECT_NEAR(saving(audit(), "nightly", "flex"), cut, 0.001);
  EXPECT_EQ(number_at(audit(), "saves_usd_per_month"), 0);
  EXPECT_NEAR(number_at(audit({"--execution-class", "flex"}), "saves_usd_per_month"), cut, 0.001);
  EXPECT_FALSE(finding(audit(policy(R"({"match": "*", "execution_class": "standard"})")), "nightly", "flex"));
  EXPECT_THAT(run({"--execution-class", "flex", "--deadline", "20m"}).output,
              HasSubstr("could miss its deadline"));
  EXPECT_TRUE(finding(audit({"--deadline", "5m"}), "nightly", "deadline"));
}

TEST_F(FleetTerms, APolicyGivesEachTermByTheFirstRuleThatHasIt) {
  add_pipeline_jobs();
  add_metrics(add_job("prod-idle").back(), 1);
  const JsonNode answer =
      audit(policy(R"({"match": "prod-*", "leave_alone": true}, {"match": ["s?de"], "max_slowdown": "150%"},
      {"match": ["*", "gone"], "max_slowdown": "0%", "worker_types": ["g1x"]}, {"match": "report", "worker_types": "G.2X"})"));
  EXPECT_EQ(at(job(answer, "prod-idle"), "findings").dump(), "[]");
  EXPECT_GT(number_at(job(answer, "prod-idle"), "usd_per_month"), 20);
  EXPECT_LT(workers_for(answer, "side"), 10);
  EXPECT_FALSE(finding(answer, "report", "worker_type"));
  EXPECT_THAT(at(answer, "notes").dump(), HasSubstr(R"(no job's name matches \"gone\")"));
  EXPECT_TRUE(
      finding(audit(policy(R"({"match": "report", "worker_types": "G.2X"})")), "report", "worker_type"));
}

TEST_F(FleetTerms, AFaultyPolicyIsRefusedWithItsPlace) {
  add_job("nightly");
  for (const auto& [rule, error] :
       {std::pair(R"("deadlin": "1h")", R"(jobs[0].deadlin: unknown key "deadlin"; did you mean)"),
        {R"("deadline": "1h", "max_slowdown": "5%")", "keep one of the two"},
        {R"("worker_types": ["G.3X"])", "jobs[0].worker_types[0]"},
        {R"("glue_version": "2.0")", "jobs[0].glue_version: Glue 2.0 can start no runs"},
        {R"("leave_alone": null)", "is null"}})
    EXPECT_THAT(run(policy(fmt::format(R"({{"match": "*", {}}})", rule))).errors, HasSubstr(error));
  EXPECT_THAT(run({"--policy", folder.write("next.json", R"({"version": 2, "jobs": []})")}).errors,
              HasSubstr("up to version 1"));

  const std::string keys = run(policy(R"({"match": "*", "zzzzzz": 1})")).errors;
  const JsonNode schema = JsonNode::parse(read_text_file("scenarios/policy.schema.json"), "schema");
  const auto described = at(at(at(schema, "definitions"), "rule"), "properties").members();
  EXPECT_EQ(split(keys, ',').size(), described.size());
  for (const auto& member : described) EXPECT_THAT(keys, HasSubstr(member.first));
}

TEST_F(FleetTerms, AJobOffTheCriticalPathSpendsOnlySlackThatIsKnown) {
  add_pipeline_jobs();
  EXPECT_EQ(workers_for(audit(), "side"), 10);
  folder.write("all/nightly.json", machine());
  const JsonNode answer = audit(), pipeline = at(answer, "pipelines").items().at(0);
  EXPECT_EQ(at(pipeline, "critical_path").dump(), R"(["load","report"])");
  EXPECT_EQ(number_at(with(at(pipeline, "jobs"), "name", "side").value(), "slack_seconds"), 3000);
  EXPECT_LT(workers_for(answer, "side"), 10);
  EXPECT_EQ(workers_for(answer, "load"), 10);
  EXPECT_FALSE(finding(answer, "load", "flex"));

  folder.write("all/nightly.json",
               machine(R"("first": {"Type": "Wait", "Seconds": 3000, "Next": "side"}, )"));
  EXPECT_EQ(workers_for(audit(), "side"), 10);
}

TEST_F(FleetTerms, NoSlackIsSpentPastAStatesLimitOrThatAHeavyNightLacks) {
  add_pipeline_jobs();
  folder.write("all/nightly.json", replaced(machine(), R"({"JobName": "side"})",
                                            R"({"JobName": "side"}, "TimeoutSeconds": 700)"));
  EXPECT_EQ(workers_for(audit(), "side"), 10);

  folder.write("all/nightly.json", machine());
  add_job("side", [](RunSample& run) { run.seconds = run.number == 31 ? 3500 : 600; });
  const JsonNode pipeline = at(audit(), "pipelines").items().at(0);
  EXPECT_EQ(number_at(with(at(pipeline, "jobs"), "name", "side").value(), "slack_seconds"), 0);
}

TEST_F(FleetTerms, AnImportedPipelineIsAsLongAndAsDearAsItsRecords) {
  add_pipeline_jobs();
  folder.write("all/side/log", glue_log("gzip_csv/G.1Xx10", {.number = nights, .job = "side"}));
  const auto gluesim = [&](const std::vector<std::string>& arguments) {
    return run_gluesim(arguments, {.folder = folder.path()});
  };
  folder.write("out/machine.json", machine());
  EXPECT_THAT(gluesim({"import", "out/machine.json"}).errors,
              HasSubstr(R"(Nothing is here for "load", "side" and "report")"));
  EXPECT_THAT(gluesim({"import", "out/machine.json", "all", "-o", "out/nightly.json"}).errors,
              HasSubstr(R"(No log is here for "load" and "report")"));
  EXPECT_THAT(folder.read("out/nightly.json"), HasSubstr(R"("input": "../all/side")"));
  const JsonNode run =
      JsonNode::parse(gluesim({"predict", "out/nightly.json", "--format", "json"}).output, "run");
  EXPECT_NEAR(number_at(run, "wall_seconds"), 3608 + 608, 10);
  EXPECT_NEAR(number_at(run, "cost_usd"), 10 * 4800 * per_worker_second, 0.05);
}

TEST_F(FleetTerms, AWaitStateTakesItsTime) {
  add_pipeline_jobs();
  const auto wait = [](int seconds) {
    return machine(fmt::format(R"("first": {{"Type": "Wait", "Seconds": {}, "Next": "side"}}, )", seconds));
  };
  folder.write("all/nightly.json", wait(1000));
  EXPECT_EQ(number_at(with(at(at(audit(), "pipelines").items().at(0), "jobs"), "name", "side").value(),
                      "slack_seconds"),
            2000);

  const std::string imported = folder / "imported.json";
  EXPECT_THAT(run_gluesim({"import", folder.write("all/nightly.json", wait(7200)), "-o", imported}).errors,
              Not(HasSubstr("Not mapped")));
  const JsonNode run = JsonNode::parse(run_gluesim({"predict", imported, "--format", "json"}).output, "run");
  EXPECT_NEAR(number_at(run, "wall_seconds"), 7200 + 608 + 608, 10);
}

TEST_F(FleetTerms, ThePageShowsTheWarnings) {
  add_job("nightly");
  std::vector<std::string> arguments = policy(R"({"match": "nihgtly", "deadline": "1h"})");
  arguments.insert(arguments.end(), {"--format", "html"});
  EXPECT_THAT(run(arguments).output, HasSubstr("name matches"));
}

TEST_F(FleetTerms, ASweepThatTheRecordsCannotAnswerSaysSoInItsStatus) {
  const RunSample newest = add_job("nightly").back();
  EXPECT_EQ(run_gluesim({"sweep", folder / "all/nightly"}).status, 1);
  add_metrics(newest, 3);
  EXPECT_EQ(run_gluesim({"sweep", folder / "all/nightly"}).status, 0);
}

TEST_F(FleetTerms, ANameThatLooksLikeAnOptionStaysAsItIs) {
  add_job("‹workers›");
  EXPECT_TRUE(with(at(audit(), "jobs"), "name", "‹workers›"));
  EXPECT_THAT(run({"--format", "csv"}).output, HasSubstr("\n‹workers›,"));
}

TEST_F(FleetTerms, WrittenChangesKeepANameAsTextAndEveryOtherField) {
  const std::string name = R"(a\"${x}\n'b)";  // As JSON spells it.
  std::vector<RunSample> runs = add_job("idle");
  add_metrics(runs.back(), 1);
  folder.write("all/idle/runs.json", replaced(runs_json(runs), "idle", name));
  add_job("sound");
  EXPECT_THAT(
      run({"--changes", "terraform"}).output,
      AllOf(HasSubstr(R"(= "a\"$${x}\n'b")"), HasSubstr("number_of_workers = 2\n"), Not(HasSubstr("sound"))));
  EXPECT_THAT(run({"--changes", "cloudformation"}).output,
              HasSubstr("      Name: \"" + name + "\"\n      WorkerType"));

  const auto apply = [&](int workers_now) {
    folder.write(
        "job.json",
        fmt::format(
            R"({{"Job": {{"Name": "x", "Role": "etl", "CreatedOn": 1, "MaxCapacity": 10, "AllocatedCapacity": 10,
        "WorkerType": "G.1X", "NumberOfWorkers": {}, "DefaultArguments": {{"--key": "secret"}}}}}})",
            workers_now));
    const std::string aws = folder.write("bin/aws", "#!/bin/sh\necho $2 >> calls\n/bin/cat job.json\n");
    std::filesystem::permissions(aws, std::filesystem::perms::owner_all);
    // The stand-in must be the only `aws` in reach, and a launcher such as pyenv's puts its own first.
    return run_program({"sh", "-c", R"sh(python=$(python3 -c 'import sys; print(sys.executable)') &&
                                         PATH=bin "$python" update.py inputs && cat inputs/*)sh"},
                       {.folder = folder.path()});
  };
  run({"--changes", "update-job", "-o", "update.py"});
  const std::string printed = apply(10).output;
  const JsonNode input = JsonNode::parse(printed.substr(printed.find('{')), "input");
  EXPECT_EQ(at(input, "JobName").dump(), '"' + name + '"');
  EXPECT_EQ(
      at(input, "JobUpdate").dump(),
      R"({"DefaultArguments":{"--key":"secret"},"NumberOfWorkers":2,"Role":"etl","WorkerType":"G.1X"})");
  EXPECT_EQ(folder.read("calls"), "get-job\n");
  EXPECT_THAT(apply(30).errors, HasSubstr("is left as it is: its NumberOfWorkers is 30"));
}

}  // namespace
}  // namespace gluesim::testing
