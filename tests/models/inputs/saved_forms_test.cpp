// Files as people, Windows and spreadsheets save them.
#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/support/aws_samples.h"
#include "tests/support/program.h"

namespace gluesim::testing {
namespace {

using ::testing::HasSubstr;

std::string widened(std::string_view ascii) {
  std::string text;
  for (const char letter : ascii) text += {letter, '\0'};
  return text;
}

/// The command reads file.json.
void expect_same_answer_or_the_cause(const std::vector<std::string>& command, const std::string& clean) {
  const TemporaryFolder folder;
  folder.write("all/runs.json", runs_json({{}}));
  const auto run = [&](const std::string& content) {
    folder.write("file.json", content);
    return run_gluesim(command, {.folder = folder.path()});
  };
  const std::string windows = replaced(clean, "\n", "\r\n");
  const Result expected = run(clean);
  ASSERT_EQ(expected.status, 0) << expected.errors;
  for (const std::string& form :
       {"\xEF\xBB\xBF" + windows, "\xFF\xFE" + widened(windows), "\xFF\xFE\xFF\xFE" + widened(clean)})
    EXPECT_EQ(run(form).output, expected.output);
  for (const auto& [form, cause] : {std::pair(widened(clean), "UTF-8"),
                                    {"```json\n" + clean + "\n```", "Markdown"},
                                    {replaced(clean, "\"", "'"), "single quotes"}})
    EXPECT_THAT(run(form).errors, HasSubstr(cause));
}

TEST(SavedForms, OfRecords) { expect_same_answer_or_the_cause({"inspect", "file.json"}, runs_json({{}})); }

TEST(SavedForms, OfAPolicy) {
  expect_same_answer_or_the_cause({"fleet", "all", "--policy", "file.json"}, R"({"version": 1,
      "jobs": [{"match": "*", "execution_class": "flex"}]})");
}

TEST(SavedForms, OfAPipeline) {
  expect_same_answer_or_the_cause({"predict", "file.json"}, R"({"jobs": [
      {"name": "a", "scenario": {"stages": [{"name": "a", "time": "1m"}]}}]})");
}

TEST(SavedForms, ASpreadsheetsRowsAreNamedAsSuch) {
  const Result result = run_gluesim({"inspect", "-"}, {.input = "Id;JobRunState\r\njr_1;SUCCEEDED\r\n"});
  EXPECT_THAT(result.errors, HasSubstr("through a spreadsheet"));
}

TEST(SavedForms, AZeroByteInAValueDoesNotCutTheMessage) {
  const Result result =
      run_gluesim({"predict", "-"}, {.input = R"({"stages": [{"name": "a", "time": "1\u0000m"}]})"});
  EXPECT_THAT(result.errors, HasSubstr(R"("1?m")"));
}

}  // namespace
}  // namespace gluesim::testing
