#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

#include "models/base/json_value.h"
#include "tests/support/aws_samples.h"
#include "tests/support/program.h"

namespace gluesim::testing {
namespace {

/// What check_pages.html finds wrong with the pages, or "passed" and the number of its checks.
std::string in_browser(const TemporaryFolder& folder, const std::vector<std::string>& pages) {
  folder.write("elsewhere.html", "<p>Another page");
  std::string url =
      "file://" + std::filesystem::absolute("tests/tools/report/check_pages.html").string() + '?';
  for (const std::string& page : pages) url += "&page=" + folder / page;
  std::vector<std::string> command{"chromium",
                                   "--headless",
                                   "--disable-gpu",
                                   "--disable-quic",
                                   "--no-first-run",
                                   "--disable-background-networking",
                                   "--disable-component-update",
                                   "--disable-sync",
                                   "--user-data-dir=" + folder / "profile",
                                   "--allow-file-access-from-files",
                                   "--virtual-time-budget=60000",
                                   "--dump-dom",
                                   url};
  if (geteuid() == 0) command.emplace_back("--no-sandbox");
  const Result result = run_program(command);
  const std::string start = R"(id="result">)";
  const std::size_t found = result.output.find(start);
  if (found == std::string::npos) return result.errors;
  return result.output.substr(found + start.size(), result.output.find("</pre>") - found - start.size());
}

TEST(Pages, AreWholeOnAPhoneInTheDarkAndOnPaperAndKeepOneChoice) {
  if (run_program({"sh", "-c", "command -v chromium"}).status != 0)
    GTEST_SKIP() << "chromium is not on the PATH";
  const TemporaryFolder folder;
  const std::string name = "</script><img src=x onerror=alert(1)>" + std::string(80, 'w');
  const std::string named = folder.write(
      "named.json", R"({"name": )" + json_string(name) +
                        R"(, "stages": [{"tasks": 16, "time": "50s", "name": )" + json_string(name) + "}]}");
  folder.write("fleet/a.json", runs_json({{.number = 1}, {.number = 2, .state = "FAILED"}, {.number = 3}}));
  folder.write("fleet/b.json",
               runs_json({{.number = 4, .seconds = 20, .job = name}, {.number = 5, .job = name}}));
  const std::vector<std::vector<std::string>> commands = {
      {"report", "bench/accuracy/logs/star_join/G.1Xx10.zstd", "--deadline", "4m", "--worker-type", "G.1X"},
      {"report", "scenarios/limits/hot-key.json", "--candidates", "G.1Xx5,R.2Xx4,R.2Xx8"},
      {"report", named, "--workers", "3,5"},
      {"report", "examples/pipeline.json", "--deadline", "20m", "--workers", "5,20,40"},
      {"fleet", folder / "fleet", "--format", "html"}};
  std::vector<std::string> pages;
  for (std::vector<std::string> command : commands) {
    pages.push_back(std::to_string(pages.size()) + ".html");
    command.insert(command.end(), {"-o", folder / pages.back()});
    const Result result = run_gluesim(command);
    ASSERT_EQ(result.status, 0) << result.errors;
  }
  const std::string found = in_browser(folder, pages);
  ASSERT_TRUE(found.starts_with("passed ")) << found;
  EXPECT_GT(std::stoi(found.substr(found.find(' '))), 1000);
}

}  // namespace
}  // namespace gluesim::testing
