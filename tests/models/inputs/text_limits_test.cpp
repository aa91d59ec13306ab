#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "models/inputs/aws/records_file.h"
#include "models/inputs/input.h"
#include "models/inputs/scenario/baseline_file.h"
#include "models/inputs/scenario/policy_file.h"
#include "models/inputs/scenario/schedule.h"
#include "models/inputs/templates/planned_job.h"
#include "models/platform/files.h"
#include "tests/support/errors.h"
#include "tests/support/program.h"

namespace gluesim::inputs {
namespace {

using ::testing::HasSubstr;
using testing::refusal;

class TextLimits : public ::testing::Test {
 protected:
  /// It takes no room on the disk.
  std::string just_past(TextLimit limit, std::string_view start) const {
    std::string path = folder.write("input.json", start);
    std::filesystem::resize_file(path, limit.size.count() + 1);
    return path;
  }

  testing::TemporaryFolder folder;
};

TEST_F(TextLimits, EachKindIsRefusedBeforeItIsParsed) {
  const auto of_input = [&](TextLimit limit, std::string_view start) {
    return refusal([&] { read_input(just_past(limit, start)); });
  };
  EXPECT_THAT(of_input(limits::json, R"({"JobRuns": [)"), HasSubstr("input.json: it is larger than 256 MiB"));
  EXPECT_THAT(of_input(limits::flow, R"({"StartAt": "a")"), HasSubstr("16 MiB, the limit for a workflow"));
  EXPECT_THAT(of_input(limits::written, R"({"jobs": [)"),
              HasSubstr("32 MiB, the limit for a written scenario"));
  EXPECT_THAT(of_input(limits::yaml, "JobRuns:\n"), HasSubstr("give it as JSON"));
  EXPECT_THAT(refusal([&] { read_plan(just_past(limits::cloudformation, "{")); }),
              HasSubstr("limit for a template"));
  EXPECT_THAT(refusal([&] { read_policy(just_past(limits::policy, "{"), glue::built_in_catalogue()); }),
              HasSubstr("limit for a policy"));
  EXPECT_THAT(refusal([&] { Baselines({"job.json"}, just_past(limits::baseline, "{")); }),
              HasSubstr("limit for a baseline"));
  EXPECT_THAT(refusal([] { runs_per_month("cron(" + std::string(300, '0') + ")"); }),
              HasSubstr("at most 256"));
}

TEST_F(TextLimits, TheFirstTellingKeyDecidesWhichLimitHolds) {
  EXPECT_TRUE(looks_like_flow(R"({"Workflow": {"Graph": {"Nodes": [{"JobDetails": {"JobRuns": [)"));
  EXPECT_FALSE(looks_like_flow(R"({"JobRuns": [{"Arguments": {"Graph": "social"}})"));
}

TEST_F(TextLimits, ATemplateHasNoMoreResourcesThanSeveralStacks) {
  std::string resources;
  for (int i = 0; i <= limits::template_resources; ++i)
    resources += fmt::format(R"("R{}": {{"Type": "x"}},)", i);
  resources.pop_back();
  EXPECT_THAT(
      refusal([&] { read_plan(folder.write("template.json", R"({"Resources": {)" + resources + "}}")); }),
      HasSubstr("the limit is 5000"));
}

TEST_F(TextLimits, ADriverLogDeclaresNoMoreTasksThanAnEventLogMay) {
  const std::string log = folder.write("driver.log",
                                       "26/03/01 10:00:00 INFO TaskSchedulerImpl: Adding task set 0.0 with "
                                       "900000000 tasks resource profile 0\n"
                                       "26/03/01 10:00:01 INFO TaskSetManager: Starting task 0.0 in stage "
                                       "0.0 (TID 0) (h, executor 1, partition 0)\n");
  EXPECT_THAT(refusal([&] { read_input(log); }), HasSubstr("driver.log: it has more than 10,000,000 tasks"));
}

TEST_F(TextLimits, Utf16MayBeCutInsideACharacterWhereItsKindIsTold) {
  for (const std::string_view lead : {"", " "}) {
    std::string text = "\xFF\xFE";
    const auto append = [&](std::string_view ascii) {
      for (const char letter : ascii) text += {letter, '\0'};
    };
    append(lead);
    append(R"({"stages": [{"name": "a", "time": "1s"}], "description": ")");
    for (int i = 0; i < 20'000; ++i) text += "\x3D\xD8\x80\xDE";
    append(R"("})");
    EXPECT_TRUE(std::holds_alternative<workload::Scenario>(read_input(folder.write("job.json", text))));
  }
}

}  // namespace
}  // namespace gluesim::inputs
