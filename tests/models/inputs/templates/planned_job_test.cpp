#include "models/inputs/templates/planned_job.h"

#include <gmock/gmock.h>

#include <random>

#include "models/inputs/scenario/schedule.h"
#include "models/platform/files.h"
#include "tests/support/program.h"

namespace gluesim::inputs {
namespace {

using namespace glue;
using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::ThrowsMessage;

InfrastructurePlan plan_of(const std::string& text, const TemplateInputs& inputs = {}) {
  return read_plan(testing::TemporaryFolder().write("plan", text), inputs);
}

std::string error_of(const std::string& text, const TemplateInputs& inputs = {}) {
  try {
    plan_of(text, inputs);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

JobVersion after(const PlannedJob& job) { return job.after.value_or(JobVersion{.unknown = {"no job"}}); }

/// A template with one job, whose properties are given in YAML's flow style.
std::string template_with(const std::string& properties, const std::string& top = "") {
  return top + "\nResources:\n  Job:\n    Type: AWS::Glue::Job\n    Properties: {" + properties + "}\n";
}

TEST(JobDefinition, AStrongerMapReplacesTheWholeConfChain) {
  JobDefinition job{
      .default_arguments = {{"--conf", "spark.task.cpus=2\n --conf spark.sql.shuffle.partitions=8 "}}};
  EXPECT_THAT(to_config(job).conf,
              ElementsAre(Pair("spark.sql.shuffle.partitions", "8"), Pair("spark.task.cpus", "2")));
  job.run_arguments = {{"--conf", "spark.task.cpus=4"}, {"--executor-cores", "6"}};
  job.non_overridable_arguments = {{"--executor-cores", "8"}};
  EXPECT_THAT(to_config(job).conf, ElementsAre(Pair("spark.task.cpus", "4")));
  EXPECT_EQ(to_config(job).executor_cores, 8);
}

TEST(JobDefinition, S3ShuffleActsByPresenceAndAutoScalingByValue) {
  const workload::Config config = to_config(
      {.default_arguments = {{"--write-shuffle-files-to-s3", "false"}, {"--enable-auto-scaling", ""}}});
  EXPECT_EQ(config.s3_shuffle, true);
  EXPECT_EQ(config.auto_scaling, false);
}

TEST(JobDefinition, AMissingFlagIsOffOnlyWhenAllArgumentsAreKnown) {
  EXPECT_EQ(to_config({}).auto_scaling, std::nullopt);
  EXPECT_EQ(to_config({.has_all_arguments = true}).auto_scaling, false);
}

TEST(JobDefinition, SettingsThatTheModelDoesNotUseStayBehind) {
  const JobDefinition job{.default_arguments = {{"--conf", "spark.db.password=hunter2"}}};
  EXPECT_THAT(to_config(job).conf, IsEmpty());
  EXPECT_THAT(unmodelled_conf_keys(job), ElementsAre("spark.db.password"));
}

TEST(JobDefinition, CoresAndLakeFormationShapeTheCluster) {
  const workload::Config config =
      to_config({.default_arguments = {{"--conf", "spark.executor.cores=1"},
                                       {"--enable-lakeformation-fine-grained-access", "true"}}});
  EXPECT_TRUE(config.conf.contains("spark.executor.cores"));
  EXPECT_EQ(config.lake_formation, true);
}

TEST(JobDefinition, MaxCapacityAloneSizesTheJob) {
  EXPECT_EQ(to_config({.max_capacity = 10, .glue_version = "1.0"}).worker_type, "Standard");
  EXPECT_EQ(to_config({.max_capacity = 10, .glue_version = "4.0"}).worker_type, "G.1X");
  EXPECT_EQ(to_config({.max_capacity = 10}).worker_type, "G.1X");
  EXPECT_EQ(to_config({.max_capacity = 10, .is_recorded = true}).worker_type, "Standard");
  EXPECT_EQ(to_config({.worker_type = "G.2X", .workers = 5, .max_capacity = 10, .is_recorded = true}).workers,
            5);
  EXPECT_THAT([] { to_config({.worker_type = "G.2X", .workers = 5, .max_capacity = 10}); },
              ThrowsMessage<InputError>(HasSubstr("not both")));
}

TEST(JobDefinition, TheScalingProfileWinsOverAutoScaling) {
  const auto scales = [](const char* profile, const char* enabled) {
    return to_config(
               {.default_arguments = {{"--scaling-profile", profile}, {"--enable-auto-scaling", enabled}}})
        .auto_scaling;
  };
  EXPECT_EQ(scales("balanced", "false"), true);
  EXPECT_EQ(scales("disabled", "true"), true);
  EXPECT_EQ(scales("disabled", "false"), false);
  EXPECT_THROW(scales("quick", "false"), InputError);
}

TEST(Template, AnUnknownConditionMattersOnlyIfItChangesWhatTheModelUses) {
  const auto unknown = [](const std::string& properties) {
    return after(
               plan_of(template_with(properties,
                                     "Parameters: {P: {Type: String}}\nConditions: {C: !Equals [!Ref P, x]}"))
                   .jobs.at(0))
        .unknown;
  };
  EXPECT_THAT(after(read_plan("tests/data/glue/template-unused-condition.yaml").jobs.at(0)).unknown,
              IsEmpty());
  EXPECT_THAT(unknown("NumberOfWorkers: !If [C, 5, 5]"), IsEmpty());
  EXPECT_THAT(unknown("DefaultArguments: {--conf: !If [C, spark.a=1, spark.a=2]}"), IsEmpty());
  EXPECT_THAT(unknown("NumberOfWorkers: !If [C, 5, 6]"), ElementsAre("NumberOfWorkers (from C)"));
  EXPECT_THAT(unknown("DefaultArguments: !If [C, {--enable-auto-scaling: true}, {}]"),
              ElementsAre("DefaultArguments (from C)"));
  EXPECT_THAT(
      unknown(R"(DefaultArguments: {--write-shuffle-files-to-s3: !If [C, true, !Ref "AWS::NoValue"]})"),
      ElementsAre("its arguments (from C)"));
}

TEST(Template, AnEmptyPropertyIsNotGluesDefault) {
  EXPECT_THAT(error_of(template_with("NumberOfWorkers: , WorkerType: G.1X")),
              HasSubstr(R"("NumberOfWorkers" is null)"));
}

TEST(Template, ForEachMakesAJobForEachItem) {
  const std::string text = R"(
Transform: AWS::LanguageExtensions
Parameters: {Tables: {Type: CommaDelimitedList}}
Mappings: {Size: {sales: {eu: 4, us: 6}, web-logs: {eu: 8, us: 9}}}
Resources:
  Fn::ForEach::Tables:
    - Table
    - !Ref Tables
    - Fn::ForEach::Places:
        - Place
        - [eu, us]
        - Load&{Table}${Place}:
            Type: AWS::Glue::Job
            Properties: {Name: !Sub "${Table}-${Place}", NumberOfWorkers: !FindInMap [Size, !Ref Table, !Ref Place]}
)";
  const InfrastructurePlan plan = plan_of(text, {.parameters = {{"Tables", "sales,web-logs"}}});
  ASSERT_EQ(plan.jobs.size(), 4);
  EXPECT_EQ(plan.jobs[3].address, "Loadweblogsus");
  EXPECT_EQ(plan.jobs[3].name, "web-logs-us");
  EXPECT_EQ(after(plan.jobs[3]).definition.workers, 9);
  EXPECT_THAT(after(plan_of(text).jobs.at(0)).unknown, ElementsAre(HasSubstr("from Tables")));
}

TEST(Terraform, GivesEachJobBeforeAndAfter) {
  const InfrastructurePlan plan = read_plan("tests/data/check/plan.json");
  ASSERT_EQ(plan.jobs.size(), 5);
  const PlannedJob& nightly = plan.jobs[1];
  EXPECT_EQ(nightly.name, "nightly-sales");
  EXPECT_EQ(nightly.before.value_or(JobVersion{}).definition.workers, 10);
  EXPECT_EQ(after(nightly).definition.workers, 4);
  EXPECT_EQ(to_config(after(nightly).definition).timeout, 8h);
  EXPECT_EQ(plan.jobs[2].after, std::nullopt);
  EXPECT_EQ(plan.jobs[3].before, std::nullopt);
  EXPECT_EQ(to_config(after(plan.jobs[3]).definition).execution_class, workload::ExecutionClass::flex);
}

TEST(Terraform, TellsAValueThatWaitsForApplyFromOneThatIsLeftOut) {
  const InfrastructurePlan plan = read_plan("tests/data/check/plan.json");
  EXPECT_THAT(after(plan.jobs[0]).unknown, ElementsAre("number_of_workers", "default_arguments"));
  // Its timeout is a module variable that is null, which the plan shows as unknown too.
  EXPECT_THAT(after(plan.jobs[3]).unknown, IsEmpty());
}

TEST(Terraform, AnAddressNamesEveryInstanceUnderIt) {
  const PlannedJob job{.address = R"(module.etl["eu.w]st"].aws_glue_job.this[0])", .name = "etl-prod"};
  for (const char* pattern : {"etl-prod", "etl-*", "module.etl", "module.etl.aws_glue_job.this",
                              R"(module.etl["eu.w]st"])", R"(module.etl["eu.w]st"].aws_glue_job.this)"}) {
    EXPECT_TRUE(is_named_by(job, pattern)) << pattern;
  }
  for (const char* pattern : {"etl", "module", "module.et", "aws_glue_job.this", R"(module.etl["us"])"}) {
    EXPECT_FALSE(is_named_by(job, pattern)) << pattern;
  }
}

TEST(Terraform, OtherOutputsGetTheCommandThatMakesAPlan) {
  for (const char* text :
       {"PK\x03\x04", "{\"@level\":\"info\"}\n{}", R"({"terraform_version": "1.9.0", "values": {}})", ""}) {
    EXPECT_THAT(error_of(text), HasSubstr("terraform show -json")) << text;
  }
  EXPECT_THAT(error_of(R"({"format_version": "2.0", "resource_changes": []})"), HasSubstr("upgrade"));
  EXPECT_THAT(error_of(R"({"errored": true, "resource_changes": []})"), HasSubstr("not whole"));
  EXPECT_THAT(error_of(R"({"resource_changes": []})"), HasSubstr("no Glue job"));
}

TEST(CloudFormation, YamlWithShortTagsReadsAsJsonDoes) {
  const auto yaml =
      plan_of(template_with(R"(Name: !Sub "etl-${Env}", GlueVersion: 4.0, NumberOfWorkers: !Ref N)",
                            "Parameters: {Env: {Default: dev}, N: {Type: Number, Default: 7}}"));
  const auto json = plan_of(R"({"Parameters": {"Env": {"Default": "dev"}, "N": {"Default": 7}},
    "Resources": {"Job": {"Type": "AWS::Glue::Job", "Properties": {
      "Name": {"Fn::Sub": "etl-${Env}"}, "GlueVersion": 4.0, "NumberOfWorkers": {"Ref": "N"}}}}})");
  EXPECT_EQ(yaml.jobs[0].name, "etl-dev");
  EXPECT_EQ(after(yaml.jobs[0]).definition.glue_version, "4.0");
  EXPECT_EQ(after(yaml.jobs[0]).definition.workers, 7);
  EXPECT_EQ(yaml.jobs[0].after, json.jobs[0].after);
  EXPECT_THAT(yaml.notes.warnings(), ElementsAre(HasSubstr("Env and N")));
}

TEST(CloudFormation, ConditionsMappingsAndListsAreEvaluated) {
  const std::string text = template_with(
      R"(NumberOfWorkers: !FindInMap [Size, !Ref Env, Workers], Timeout: !If [Big, 600, !Ref "AWS::NoValue"],
      WorkerType: !Join [".", [G, !Select [1, !Split [",", "1X,2X"]]]])",
      R"(
Parameters: {Env: {Default: dev}}
Mappings: {Size: {dev: {Workers: 2}, prod: {Workers: 50}}}
Conditions:
  Dev: !Equals [!Ref Env, dev]
  Big: !And [!Not [!Condition Dev], !Or [!Equals [!Ref Missing, a], !Equals [a, a]]])");
  const JobDefinition dev = after(plan_of(text).jobs[0]).definition;
  const JobDefinition prod = after(plan_of(text, {.parameters = {{"Env", "prod"}}}).jobs[0]).definition;
  EXPECT_EQ(dev.workers, 2);
  EXPECT_EQ(dev.timeout_minutes, std::nullopt);
  EXPECT_EQ(dev.worker_type, "G.2X");
  EXPECT_EQ(prod.workers, 50);
  EXPECT_EQ(prod.timeout_minutes, 600);
  EXPECT_THAT(error_of(text, {.parameters = {{"Enw", "prod"}}}), HasSubstr("did you mean \"Env\""));
}

TEST(CloudFormation, WhatOnlyADeploymentKnowsIsNamed) {
  const auto plan = plan_of(template_with(
      R"(WorkerType: !Ref Stored, NumberOfWorkers: !ImportValue size, Timeout: "{{resolve:ssm:timeout}}",
      DefaultArguments: {--conf: !Sub "spark.task.cpus=${Cpus}"})",
      "Parameters: {Cpus: {Type: Number}, Stored: {Type: 'AWS::SSM::Parameter::Value<String>', Default: "
      "/type}}"));
  EXPECT_THAT(after(plan.jobs[0]).unknown,
              ElementsAre("WorkerType (from Stored)", "NumberOfWorkers (from Fn::ImportValue)",
                          "Timeout (from resolve:ssm:timeout)", "DefaultArguments[\"--conf\"] (from Cpus)"));
}

TEST(CloudFormation, AnUnknownBucketLeavesTheRestOfAConfChainUsable) {
  const JobVersion job = after(plan_of(template_with(R"(DefaultArguments: {--TempDir: !GetAtt Bucket.Arn,
      --conf: !Sub "spark.sql.warehouse.dir=s3://${Bucket}/ --conf spark.task.cpus=2"})"))
                                   .jobs[0]);
  EXPECT_THAT(job.unknown, IsEmpty());
  EXPECT_THAT(to_config(job.definition).conf, ElementsAre(Pair("spark.task.cpus", "2")));
}

TEST(CloudFormation, AMapsOwnKeysWinOverMergedOnes) {
  const auto plan =
      plan_of(template_with("<<: *base, Timeout: 5", "Metadata: &base {Timeout: 9, MaxRetries: 1}"));
  EXPECT_EQ(after(plan.jobs[0]).definition.timeout_minutes, 5);
  EXPECT_EQ(after(plan.jobs[0]).definition.max_retries, 1);
}

TEST(CloudFormation, FaultsAreNamedWithTheirPlace) {
  EXPECT_THAT(error_of(template_with("NumberofWorkers: 5")), HasSubstr("did you mean \"NumberOfWorkers\""));
  EXPECT_THAT(error_of(template_with("NumberOfWorkers: many")),
              HasSubstr("Resources.Job.Properties.NumberOfWorkers"));
  EXPECT_THAT(error_of(template_with("Timeout: 1, Timeout: 2")), HasSubstr("twice"));
  EXPECT_THAT(error_of("Resources:\n  A: [1,\n"), HasSubstr("not valid YAML"));
  EXPECT_THAT(error_of(template_with("Timeout: !If [A, 1, 2]", "Conditions: {A: !Not [!Condition A]}")),
              HasSubstr("cycle"));
  EXPECT_THAT(error_of("Resources: &a {b: *a}"), HasSubstr("nested"));
}

TEST(CloudFormation, AliasesThatUnfoldWithoutBoundAreRefused) {
  std::string text = "a0: &a0 [" + std::string(1000, 'x') + "]\n";
  for (int i = 1; i < 40; ++i) {
    const std::string name = "a" + std::to_string(i), last = "*a" + std::to_string(i - 1);
    text.append(name).append(": &").append(name).append(" [").append(last).append(", ").append(last).append(
        "]\n");
  }
  EXPECT_THAT(error_of(text), HasSubstr("larger than any template"));
}

TEST(CloudFormation, LineEndsAndAByteOrderMarkChangeNothing) {
  for (const std::string end : {"\r\n", "\r"}) {
    std::string text = "\xEF\xBB\xBF";
    for (const char letter : template_with("Timeout: 5"))
      text += letter == '\n' ? end : std::string(1, letter);
    EXPECT_EQ(after(plan_of(text).jobs[0]).definition.timeout_minutes, 5);
  }
  EXPECT_THAT(error_of("Resources:\n\tA:\n\t\tType: B\n\tC: {}\n"), HasSubstr("tabs"));
}

TEST(Plans, ADamagedFileIsReadOrRefusedAndNothingElse) {
  std::mt19937 random(1);
  const testing::TemporaryFolder folder;
  for (const char* sample : {"examples/ci/template.yaml", "tests/data/check/plan.json"}) {
    const std::string whole = read_text_file(sample);
    int refused = 0;
    for (int round = 0; round < 300; ++round) {
      std::string text = whole;
      text.replace(random() % text.size(), random() % 12,
                   whole.substr(random() % whole.size(), random() % 12));
      try {
        for (const PlannedJob& job : read_plan(folder.write("plan", text)).jobs)
          to_config(after(job).definition);
      } catch (const InputError&) {
        ++refused;
      }
    }
    EXPECT_THAT(refused, ::testing::AllOf(::testing::Gt(0), ::testing::Lt(300)));
  }
}

TEST(Schedule, CountsTheRunsInAMeanMonth) {
  constexpr double days = 365.25 / 12;
  const std::pair<const char*, double> cases[] = {{"Daily", days},
                                                  {"rate(6 hours)", 4 * days},
                                                  {"cron(0 2 * * ? *)", days},
                                                  {"cron(0/15 8-17 ? * MON-FRI *)", 40 * days * 5 / 7},
                                                  {"cron(0 22-1 ? * FRI-MON *)", 4 * days * 4 / 7},
                                                  {"cron(0 0 1,31 * ? *)", 19.0 / 12},
                                                  {"cron(0 0 L 1/3 ? *)", 1.0 / 3},
                                                  {"cron(0 0 ? * 2#1 *)", 1}};
  for (const auto& [schedule, runs] : cases) EXPECT_NEAR(runs_per_month(schedule), runs, 1e-9) << schedule;
  EXPECT_THAT([] { runs_per_month("cron(0 2 * * *)"); }, ThrowsMessage<InputError>(HasSubstr("six fields")));
  EXPECT_THAT([] { runs_per_month("cron(0 24 * * ? *)"); }, ThrowsMessage<InputError>(HasSubstr("no hour")));
}

TEST(Terraform, AJobOfTheCloudControlProviderIsReadToo) {
  const InfrastructurePlan plan = plan_of(R"({"resource_changes": [
    {"address": "awscc_glue_job.a", "type": "awscc_glue_job", "change": {
      "after": {"name": "a", "worker_type": "G.2X", "number_of_workers": 7, "command": {"name": "glueetl"},
                "default_arguments": "{\"--conf\": \"spark.task.cpus=2\"}"},
      "after_unknown": {"timeout": true, "non_overridable_arguments": true}}}],
    "configuration": {"root_module": {"resources": [{"address": "awscc_glue_job.a", "type": "awscc_glue_job"}]}}})");
  const JobVersion job = after(plan.jobs.at(0));
  EXPECT_THAT(job.unknown, IsEmpty());
  EXPECT_EQ(job.definition.command, "glueetl");
  EXPECT_EQ(job.definition.workers, 7);
  EXPECT_THAT(to_config(job.definition).conf, ElementsAre(Pair("spark.task.cpus", "2")));
}

}  // namespace
}  // namespace gluesim::inputs
