#include <fmt/format.h>
#include <gmock/gmock.h>

#include "models/base/json_value.h"
#include "models/inputs/aws/flow_file.h"
#include "models/inputs/aws/records_file.h"
#include "tests/support/aws_samples.h"
#include "tests/support/errors.h"

namespace gluesim::inputs {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::replaced;

Flow flow_of(const std::string& text) {
  EXPECT_TRUE(looks_like_records(text));
  return parse_records(text, "nightly.asl.json").flows.at(0);
}

/// "a; b<a; ?crawl<a,b", where ? marks what is no job.
std::string order_of(const Flow& flow) {
  std::vector<std::string> steps;
  for (const Flow::Step& step : flow.steps) {
    std::string text = step.job.empty() ? "?" + step.name : step.job;
    for (const std::size_t earlier : step.after)
      text.append(earlier == step.after.front() ? "<" : ",").append(flow.steps[earlier].name);
    steps.push_back(text);
  }
  return fmt::format("{}", fmt::join(steps, "; "));
}

const std::string workflow = R"json({"Workflow": {"Name": "nightly", "Graph": {"Nodes": [
  {"Type": "JOB", "Name": "join", "UniqueId": "j"}, {"Type": "JOB", "Name": "load", "UniqueId": "l"},
  {"Type": "CRAWLER", "Name": "crawl", "UniqueId": "c"}, {"Type": "JOB", "Name": "alert", "UniqueId": "a"},
  {"Type": "TRIGGER", "Name": "start", "UniqueId": "1", "TriggerDetails": {"Trigger": {"Schedule": "cron(0 2 * * ? *)",
    "Actions": [{"JobName": "load", "Arguments": {"--login": "hunter2"}}]}}},
  {"Type": "TRIGGER", "Name": "both", "UniqueId": "2", "TriggerDetails": {"Trigger": {"Predicate": {"Logical": "AND",
    "Conditions": [{"JobName": "load", "State": "SUCCEEDED"}, {"CrawlerName": "crawl", "CrawlState": "SUCCEEDED"}]}}}},
  {"Type": "TRIGGER", "Name": "broke", "UniqueId": "3", "TriggerDetails": {"Trigger": {"Predicate": {
    "Conditions": [{"JobName": "join", "State": "FAILED"}]}}}}],
  "Edges": [{"SourceId": "1", "DestinationId": "l"}, {"SourceId": "1", "DestinationId": "c"},
    {"SourceId": "l", "DestinationId": "2"}, {"SourceId": "c", "DestinationId": "2"}, {"SourceId": "2", "DestinationId": "j"},
    {"SourceId": "j", "DestinationId": "3"}, {"SourceId": "3", "DestinationId": "a"}]}}})json";

TEST(Flows, AWorkflowGivesTheJobsOfAGoodRunAndNamesTheRest) {
  const Flow flow = flow_of(workflow);
  EXPECT_EQ(order_of(flow), "load; ?crawl; join<load,crawl");
  EXPECT_EQ(flow.schedule, "cron(0 2 * * ? *)");
  EXPECT_TRUE(flow.exact);
  EXPECT_THAT(flow.unmapped, ElementsAre(HasSubstr("crawl"), HasSubstr("broke"), HasSubstr("alert")));
  EXPECT_FALSE(flow_of(replaced(workflow, "AND", "ANY")).exact);
}

TEST(Flows, ATriggersTimeoutIsKeptAndItsSettingsAreNamed) {
  const Flow flow =
      flow_of(replaced(workflow, R"("Arguments": {)", R"("Timeout": 6, "Arguments": {"--conf": "a=b", )"));
  EXPECT_EQ(flow.steps.at(0).overrides.timeout_minutes, 6);
  EXPECT_THAT(flow.unmapped, ::testing::Contains(HasSubstr(R"("load" its own --conf)")));
}

TEST(Flows, ASavedOneHasTheSameStepsAndNoArguments) {
  const std::string saved = to_saved_json(flow_of(workflow));
  EXPECT_EQ(to_saved_json(flow_of(saved)), saved);
  EXPECT_THAT(saved, ::testing::Not(HasSubstr("hunter2")));
}

std::string task(const std::string& job, const std::string& next = "") {
  return fmt::format(
      R"("{0}": {{"Type": "Task", "Resource": "arn:aws:states:::glue:startJobRun.sync", "Parameters": {{"JobName": "{0}"}}, {1}}})",
      job, next.empty() ? R"("End": true)" : fmt::format(R"("Next": "{}")", next));
}

std::string choice(const std::string& name, const std::string& one, const std::string& other) {
  return fmt::format(R"("{}": {{"Type": "Choice", "Choices": [{{"Next": "{}"}}], "Default": "{}"}})", name,
                     one, other);
}

std::string machine(const std::vector<std::string>& states) {
  return fmt::format(R"({{"StartAt": "a", "States": {{{}}}}})", fmt::join(states, ","));
}

TEST(Flows, AStateMachineKeepsItsOrderThroughPollingAndNotThroughAChoiceOfJobs) {
  const std::string polls = machine({task("a", "wait"), R"("wait": {"Type": "Wait", "Next": "done?"})",
                                     choice("done?", "b", "wait"), task("b"), task("cleanup")});
  const Flow flow = flow_of(
      fmt::format(R"({{"stateMachineArn": "arn", "name": "etl", "definition": {}}})", json_string(polls)));
  EXPECT_EQ(flow.name, "etl");
  EXPECT_EQ(order_of(flow), "a; ?wait<a; b<wait");
  EXPECT_TRUE(flow.exact);
  EXPECT_THAT(flow.unmapped, ::testing::Contains(HasSubstr(R"("cleanup" is not reached)")));

  EXPECT_FALSE(flow_of(machine({task("a", "?"), choice("?", "b", "c"), task("b", "c"), task("c")})).exact);
  EXPECT_FALSE(flow_of(machine({task("a", "?"), choice("?", "a", "b"), task("b")})).exact);
  EXPECT_FALSE(flow_of(replaced(machine({task("a")}), ".sync", "")).exact);
  EXPECT_EQ(order_of(flow_of(replaced(machine({task("a")}), "JobName", "JobName.$"))), "?a");
}

TEST(Flows, AWaitOfFixedLengthIsSavedAndVariesWhereARunMaySkipIt) {
  const std::string pause = R"("pause": {"Type": "Wait", "Seconds": 90, "Next": "b"})";
  const auto saved_wait = [](const std::string& text) {
    return flow_of(to_saved_json(flow_of(text))).steps.at(1);
  };
  const Flow::Step always = saved_wait(machine({task("a", "pause"), pause, task("b")}));
  EXPECT_EQ(always.wait, std::chrono::seconds(90));
  EXPECT_FALSE(always.varies);
  EXPECT_TRUE(saved_wait(machine({task("a", "?"), choice("?", "pause", "b"), pause, task("b")})).varies);
}

TEST(Flows, WhatAStateStartsItsJobWithIsSavedUnlessItVaries) {
  const Flow flow = flow_of(to_saved_json(flow_of(replaced(
      machine({task("a")}), R"("JobName")",
      R"("NumberOfWorkers": 200, "Timeout": 10, "ExecutionClass": "FLEX", "WorkerType.$": "$.type", "JobName")"))));
  const Flow::Overrides& own = flow.steps.at(0).overrides;
  EXPECT_EQ(own.workers, 200);
  EXPECT_EQ(own.timeout_minutes, 10);
  EXPECT_EQ(own.execution_class, "FLEX");
  EXPECT_EQ(own.worker_type, "");
  EXPECT_THAT(flow.unmapped, ElementsAre(HasSubstr("its own WorkerType")));
}

TEST(Flows, AFaultyDefinitionIsRefusedWithItsPlace) {
  const auto error = [](const std::string& text) { return testing::refusal([&] { flow_of(text); }); };
  EXPECT_THAT(error(machine({task("a", "z")})), HasSubstr(R"(States.a.Next: no state here is named "z")"));
  EXPECT_THAT(error(R"({"Workflow": {"Name": "nightly"}})"), HasSubstr("--include-graph"));
  EXPECT_THAT(error(replaced(workflow, R"("DestinationId": "a")", R"("DestinationId": "l")")),
              HasSubstr("waits for itself"));
}

}  // namespace
}  // namespace gluesim::inputs
