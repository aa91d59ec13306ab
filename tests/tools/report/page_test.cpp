#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "models/base/escape.h"
#include "models/base/json_node.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/inputs/scenario/scenario_file.h"
#include "tests/support/aws_samples.h"
#include "tests/support/jobs.h"
#include "tests/support/program.h"

namespace gluesim::testing {
namespace {

using ::testing::AllOf, ::testing::AnyOf, ::testing::HasSubstr, ::testing::Not, ::testing::StartsWith;
using Words = std::vector<std::string>;

const std::string star_join = "bench/accuracy/logs/star_join/G.1Xx10.zstd";
const std::string hot_key = "scenarios/limits/hot-key.json";

std::string output_of(const std::string& command, Words words, const Words& more) {
  words.insert(words.begin(), command);
  words.insert(words.end(), more.begin(), more.end());
  const Result result = run_gluesim(words);
  EXPECT_LE(result.status, 1) << result.errors;
  return result.output;
}

/// Every part of the text from `open` up to the next `close`.
Words parts(const std::string& text, const std::string& open, const std::string& close) {
  Words found;
  for (std::size_t at = text.find(open); at != std::string::npos; at = text.find(open, at)) {
    at += open.size();
    found.push_back(text.substr(at, text.find(close, at) - at));
  }
  return found;
}

std::string part(const std::string& text, const std::string& open, const std::string& close) {
  const Words found = parts(text, open, close);
  return found.empty() ? "" : found.front();
}

std::string page_of(const Words& question) {
  return part(output_of("report", question, {"-o", "-"}), "<main>", "</main>");
}
std::string header_of(const std::string& page) { return part(page, "<header>", "</header>"); }
std::string tile(const std::string& page, const std::string& label) {
  return part(page, "<dt>" + label + "</dt><dd>", "<");
}
Words rows_of(const std::string& page) { return parts(page, R"(<label class="row)", "</label>"); }
Words panels_of(const std::string& page) {
  return parts(part(page, R"(<div id="apply">)", "</section>"), R"(<div class="panel)",
               R"(<div class="panel)");
}
Words schedule_rows(const std::string& page) { return parts(page, R"(<tr><th scope="row"><b>)", "</tr>"); }

JsonNode at(const JsonNode& node, std::string_view key) { return node.find(key).value(); }
double number(const JsonNode& node) { return node.number(-1e18, 1e18); }

/// JSON has rounded the figure, so it may lie on the very edge between two ways to show it.
auto shows_time(const JsonNode& seconds) {
  const Duration time = from_seconds(number(seconds)), half = from_seconds(0.0005);
  return AnyOf(format_duration(time - half), format_duration(time), format_duration(time + half));
}
auto shows_usd(const JsonNode& usd) {
  return AnyOf(format_usd({std::abs(number(usd)) - 5e-7}), format_usd({std::abs(number(usd)) + 5e-7}));
}

/// "7 x G.1X"
std::string size_of(const JsonNode& run) {
  return at(at(run, "config"), "workers").scalar() + " x " + at(at(run, "config"), "worker_type").text();
}

bool row_shows(const std::string& row, const JsonNode& run) {
  const std::string cluster = part(row, "<b>", "</b>");
  const JsonNode config = at(run, "config");
  if (!cluster.starts_with((at(config, "auto_scaling").boolean() ? "up to " : "") + size_of(run)))
    return false;
  if (contains(cluster, "Flex") != (at(config, "execution_class").text() == "flex")) return false;
  if (run.find("outcome") && at(run, "outcome").text() != "succeeds") return contains(row, ">Fails<");
  const Words figures = parts(row, "<span>", "<");
  return figures.size() == 2 && ::testing::Value(figures[0], shows_time(at(run, "wall_seconds"))) &&
         ::testing::Value(figures[1], shows_usd(at(run, "cost_usd")));
}

void expect_same_choices(const std::string& page, const JsonNode& sweep) {
  const Words rows = rows_of(page);
  ASSERT_FALSE(rows.empty());
  const bool changes = sweep.find("change").has_value();
  EXPECT_THAT(rows.front(), HasSubstr(" checked"));
  EXPECT_TRUE(row_shows(rows.front(), at(sweep, changes ? "recommended" : "today"))) << rows.front();
  std::vector<JsonNode> runs = at(sweep, "candidates").items(), named = {at(sweep, "today")};
  if (const auto alternatives = sweep.find("alternatives")) {
    for (const JsonNode& run : alternatives->items()) named.push_back(run);
  }
  for (const char* key : {"flex", "fastest", "cheapest", "same_type", "nearly_as_fast"}) {
    if (sweep.find(key) && !at(sweep, "today").find("partial")) named.push_back(at(sweep, key));
  }
  for (const JsonNode& run : named)
    EXPECT_TRUE(std::any_of(rows.begin(), rows.end(), [&](const auto& row) { return row_shows(row, run); }))
        << size_of(run);
  runs.insert(runs.end(), named.begin(), named.end());
  for (const std::string& row : rows)
    EXPECT_TRUE(std::any_of(runs.begin(), runs.end(), [&](const auto& run) { return row_shows(row, run); }))
        << row;
  if (!changes) return;
  for (const auto& [tool, snippet] : at(sweep, "change").members()) {
    const std::string code = snippet.text();
    for (const std::string_view line : split(code, '\n'))
      EXPECT_THAT(panels_of(page).front(), HasSubstr(escape_xml(line))) << tool;
  }
}

void expect_same_jobs(const std::string& page, const JsonNode& run) {
  const Words rows = schedule_rows(page);
  const std::vector<JsonNode> critical = at(run, "critical_path").items();
  for (const JsonNode& job : at(run, "jobs").items()) {
    const std::string name = at(job, "name").text();
    const auto row =
        std::find_if(rows.begin(), rows.end(), [&](const auto& one) { return one.starts_with(name + '<'); });
    ASSERT_NE(row, rows.end()) << name;
    EXPECT_THAT(*row, HasSubstr(size_of(at(job, "prediction"))));
    EXPECT_THAT(part(*row, R"("figure">)", "<"), shows_time(at(at(job, "prediction"), "wall_seconds")));
    const bool is_critical =
        std::any_of(critical.begin(), critical.end(), [&](const auto& one) { return one.text() == name; });
    EXPECT_EQ(contains(*row, "critical path"), is_critical) << name;
    EXPECT_THAT(contains(*row, "Slack") ? part(*row, "Slack: ", ".<") : "0s",
                shows_time(at(job, "slack_seconds")));
  }
}

void expect_same_head(const std::string& head, const JsonNode& sweep) {
  EXPECT_THAT(part(head, R"(<p class="lead">)", "</p>"), StartsWith(escape_xml(at(sweep, "reason").text())));
  const bool keeps = at(sweep, "keep_today").boolean(), changes = !keeps && sweep.find("recommended");
  const std::string headline = part(head, "<h1>", "</h1>");
  EXPECT_EQ(headline.starts_with("Keep"), keeps);
  EXPECT_EQ(headline.starts_with("Change"), changes);
  const JsonNode run = at(sweep, changes ? "recommended" : "today");
  if (keeps || changes) {
    EXPECT_THAT(tile(head, "Cost of a run"), shows_usd(at(run, "cost_usd")));
    EXPECT_THAT(tile(head, "Time"), shows_time(at(run, "wall_seconds")));
    const std::string range = part(part(head, R"("lead">)", "</p>"), tile(head, "Time") + " (", ")");
    const std::vector<JsonNode> ends = at(at(run, "range"), "wall_seconds").items();
    EXPECT_THAT(range.substr(0, range.find(" to ")), shows_time(ends[0]));
    EXPECT_THAT(part(range, " to ", ")"), shows_time(ends[1]));
  }
  const std::optional<JsonNode> saving = sweep.find("saves_usd_per_run");
  if (!saving || number(*saving) == 0) {
    EXPECT_THAT(head, Not(HasSubstr(" a month</dt>")));
  } else {
    EXPECT_THAT(part(head, number(*saving) > 0 ? "That saves " : "That adds ", " a run"), shows_usd(*saving));
    if (const auto month = sweep.find("saves_usd_per_month")) {
      EXPECT_THAT(tile(head, number(*month) > 0 ? "Saves a month" : "Adds a month"), shows_usd(*month));
    }
  }
  const std::optional<JsonNode> timeout = sweep.find("suggested_timeout_seconds");
  EXPECT_EQ(tile(head, "Timeout"), timeout ? count_of(std::llround(number(*timeout) / 60), "minute") : "");
  if (const auto chance = run.find("chance_of_meeting_deadline")) {
    EXPECT_EQ(tile(head, "Chance"), number(*chance) > 0.95 ? "over 95%" : format_percent(number(*chance)));
  }
  if (const auto trial = sweep.find("trial")) {
    EXPECT_THAT(head, HasSubstr(escape_xml((trial->is_text() ? *trial : at(*trial, "reason")).text())));
  }
}

/// Returns the page.
std::string expect_one_story(const Words& question) {
  SCOPED_TRACE(join(question, " "));
  std::string page = page_of(question);
  const JsonNode sweep = JsonNode::parse(output_of("sweep", question, {"--format", "json"}), "sweep");
  expect_same_head(header_of(page), sweep);
  Words assumptions;
  for (const JsonNode& note : at(sweep, "notes").items()) {
    const std::string level = at(note, "level").text(), text = escape_xml(at(note, "text").text());
    if (level == "warning") {
      EXPECT_THAT(at(note, "code").text() == "skipped" ? page : header_of(page), HasSubstr(text));
    }
    if (level == "assumption" && !contains(header_of(page), text)) assumptions.push_back(text);
  }
  EXPECT_THAT(parts(part(page, "<h2>Assumptions</h2>", "</ul>"), "<li>", "</li>"),
              ::testing::UnorderedElementsAreArray(assumptions));
  if (sweep.has("candidates")) {
    expect_same_choices(page, sweep);
  } else if (const JsonNode run = sweep.find("recommended").value_or(at(sweep, "today"));
             !run.find("cause")) {
    expect_same_jobs(page, run);
  }
  return page;
}

Words every_scenario() {
  std::set<std::string> paths;
  for (const char* folder : {"scenarios", "examples"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      const std::string path = entry.path().string();
      if (path.ends_with(".json") && !path.ends_with(".schema.json")) paths.insert(path);
    }
  }
  return {paths.begin(), paths.end()};
}

TEST(Page, HasTheFiguresOfTheJsonForEveryScenario) {
  const Words scenarios = every_scenario();
  EXPECT_GT(scenarios.size(), 50U);
  for (const std::string& scenario : scenarios) {
#ifdef __SANITIZE_ADDRESS__
    // Whole sweeps would take minutes here. The release build compares those.
    expect_one_story({scenario, "--workers", "10"});
#else
    expect_one_story({scenario});
#endif
  }
}

TEST(Page, HasTheFiguresOfTheJsonForEachKindOfGoal) {
  const std::string in_time = expect_one_story({star_join, "--deadline", "4m", "--worker-type", "G.1X"});
  EXPECT_THAT(in_time, AllOf(HasSubstr("<span>Deadline 4m</span>"),
                             HasSubstr("the chance of meeting the deadline is")));
  EXPECT_LE(rows_of(in_time).size(), 10U);
  EXPECT_THAT(expect_one_story({star_join, "--deadline", "20s", "--worker-type", "G.1X"}),
              AllOf(HasSubstr("Nothing is recommended"), HasSubstr("<dt>Fastest choice<")));
  EXPECT_THAT(expect_one_story({star_join, "--budget", "0.20", "--workers", "3..12"}),
              HasSubstr("Budget $0.20"));
  expect_one_story({star_join, "--execution-class", "flex", "--workers", "4,10"});
  expect_one_story(
      {star_join, "--max-slowdown", "0%", "--candidates", "G.1Xx5,G.2Xx5", "--exhaustive", "--threads", "1"});
}

TEST(Page, TakesRunRecords) {
  const TemporaryFolder folder;
  const std::string runs = folder.write("runs.json", runs_json({{.number = 1}, {.number = 2}}));
  const std::string metrics =
      folder.write("metrics.json", metric_json({.number = 2}, needed_executors, std::vector(10, 2.0)));
  EXPECT_THAT(header_of(expect_one_story({runs, metrics})),
              AllOf(HasSubstr("Change to "), HasSubstr("is not simulated")));
}

TEST(Page, SaysEverySentenceOfSweep) {
  const Words question = {star_join, "--deadline", "4m", "--worker-type", "G.1X"};
  const std::string page = page_of(question),
                    markdown = output_of("sweep", question, {"--format", "markdown", "--details"});
  bool is_code = false;
  int sentences = 0;
  for (std::string_view line : split(markdown, '\n')) {
    is_code = is_code != (line == "```");
    if (is_code || !line.ends_with('.')) continue;
    std::string sentence(line.substr(line.starts_with("- ") ? 2 : 0));
    std::erase(sentence, '\\');
    EXPECT_THAT(page, HasSubstr(escape_xml(sentence)));
    ++sentences;
  }
  EXPECT_GT(sentences, 8);
}

TEST(Page, OfAPipelineHasTheCriticalPathTheSlackAndEachPick) {
  const std::string page =
      expect_one_story({"examples/pipeline.json", "--deadline", "20m", "--workers", "5,20,40"});
  EXPECT_THAT(page, AllOf(HasSubstr("<h2>As recommended"), HasSubstr("in place of 10 x G.1X"),
                          HasSubstr("Slack: "), HasSubstr("Deadline 20m"), HasSubstr("--job-name=sales")));
}

TEST(Page, GivesNoSlackThatTheQuotaTakesAway) {
  const TemporaryFolder folder;
  const auto slack_of_short = [&](int quota) {
    const auto job = [](const char* name, int minutes, int workers, const char* after) {
      return fmt::format(
          R"({{"name": "{}", "after": [{}], "cluster": {{"worker_type": "G.1X", "workers": {}}},
                             "scenario": {{"stages": [{{"tasks": 1, "time": "{}m"}}]}}}})",
          name, after, workers, minutes);
    };
    const std::string path =
        folder.write("jobs.json", fmt::format(R"({{"dpu_quota": {}, "jobs": [{}, {}, {}]}})", quota,
                                              job("short", 5, 5, ""), job("first", 10, 5, ""),
                                              job("wide", 20, 10, R"("first")")));
    return number(at(
        at(JsonNode::parse(output_of("predict", {path}, {"--format", "json"}), "run"), "jobs").items().at(0),
        "slack_seconds"));
  };
  EXPECT_NEAR(slack_of_short(100), 25 * 60, 60);
  EXPECT_NEAR(slack_of_short(10), 5 * 60, 2);
}

TEST(Page, NamesAScaledRunAsScaled) {
  const std::string page = expect_one_story({star_join, "--data-scale", "10", "--workers", "10,20"});
  EXPECT_THAT(part(page, "<h1>", "</h1>"), HasSubstr("on 10 times the data"));
  EXPECT_THAT(page, Not(AnyOf(HasSubstr("Today:"), HasSubstr("Today,"), HasSubstr(">Today<"),
                              HasSubstr("The recorded run<"))));
  EXPECT_THAT(page_of({star_join, "--workers", "10,20"}), HasSubstr("The recorded run<"));
  EXPECT_THAT(page_of({"examples/pipeline.json", "--data-scale", "2", "--workers", "10,20"}),
              AllOf(HasSubstr("<h2>Today&#39;s cluster on 2 times the data"), Not(HasSubstr("Today:"))));
}

TEST(Page, HasNoGainBesideAFailureAndWarnsWhereOneActs) {
  const std::string page =
      expect_one_story({hot_key, "--candidates", "G.1Xx5,R.2Xx4,R.2Xx8", "--budget", "2"});
  EXPECT_THAT(page, Not(AnyOf(HasSubstr(R"("gain")"), HasSubstr("Saves"), HasSubstr("gluesim sweep"))));
  const Words panels = panels_of(page);
  ASSERT_EQ(panels.size(), 4U);
  EXPECT_THAT(panels[0], AllOf(HasSubstr("4 x R.2X"), HasSubstr("<pre>"), Not(HasSubstr("caution"))));
  EXPECT_THAT(part(panels[2], "<h3>", "<pre>"), AllOf(HasSubstr("8 x R.2X"), HasSubstr("over the budget")));
  for (const std::string& failing : {panels[1], panels[3]})
    EXPECT_THAT(failing, AllOf(HasSubstr("It fails: "), Not(HasSubstr("<pre>"))));
  EXPECT_THAT(expect_one_story({"tests/data/failures/hot_group-3000000.zstd", "--workers", "2,3"}),
              Not(HasSubstr(R"("gain")")));
}

TEST(Page, LeavesTheClusterToTheHeadline) {
  const std::string log = "bench/accuracy/logs/gzip_csv/G.1Xx10.zstd";
  ASSERT_THAT(output_of("explain", {log}, {}), AllOf(HasSubstr("(capacity)"), HasSubstr("Resized too")));
  const std::string findings = part(page_of({log, "--workers", "2..10"}), R"(id="findings")", "</section>");
  EXPECT_THAT(findings, HasSubstr("Saves "));
  EXPECT_THAT(findings,
              Not(AnyOf(HasSubstr("--number-of-workers"), HasSubstr("Resized"), HasSubstr("Auto Scaling"))));
}

TEST(Page, RanksStagesByTheTimeThatTheyRunAndNotThatTheyWait) {
  const TemporaryFolder folder;
  const std::string path =
      folder.write("job.json", R"({"cluster": {"worker_type": "G.1X", "workers": 2}, "stages": [
    {"name": "hog", "tasks": 8, "time": "5m"}, {"name": "queued", "tasks": 4, "time": "1m", "after": []}]})");
  const Words rows = schedule_rows(page_of({path, "--workers", "2"}));
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_THAT(rows[0], AllOf(HasSubstr("hog"), HasSubstr(R"("figure">10m)"), Not(HasSubstr("Skew"))));
  EXPECT_THAT(rows[1], AllOf(HasSubstr("queued"), HasSubstr(R"("figure">1m)"), HasSubstr("Waits 10m"),
                             Not(HasSubstr("Skew"))));
}

TEST(Page, NamesTheSkewedStage) {
  const Words rows =
      schedule_rows(page_of({"bench/accuracy/logs/window_dedup/G.1Xx10.zstd", "--workers", "10"}));
  ASSERT_GT(rows.size(), 1U);
  // The recorded stage's longest task took 65.2 s, and its median 6.9 s.
  EXPECT_THAT(rows[0], HasSubstr("Skew: the longest task takes 1m 5s, and the median 6.9s."));
  EXPECT_THAT(rows[1], Not(HasSubstr("Skew")));
}

TEST(Page, DoesNotGrowWithTasksOrStages) {
  const TemporaryFolder folder;
  Words stages;
  stages.reserve(400);
  for (int i = 0; i < 400; ++i)
    stages.push_back(fmt::format(R"({{"name": "step {}", "tasks": 30, "time": "{}s"}})", i, 1 + i % 7));
  const std::string page =
      page_of({folder.write("job.json", R"({"stages": [)" + join(stages, ",") + "]}"), "--workers", "5"});
  EXPECT_THAT(page, HasSubstr("Not shown: 370 stages"));
  EXPECT_LT(page.size(), 80'000U);
}

TEST(Page, CountsTheStagesOfALoopAsOne) {
  const TemporaryFolder folder;
  Job job;
  for (int lap = 0; lap < 150; ++lap) {
    for (const auto& [name, seconds] : {std::pair("heavy", 9), std::pair("light", 1)}) {
      job.action();
      job.step(name, workload::TaskCount{.tasks = 4}, {}).cost = {.fixed = Seconds(seconds)};
    }
  }
  const std::string path = folder.write("job.json", inputs::to_scenario(job.loaded.workload));
  const Words rows = schedule_rows(page_of({path, "--workers", "5"}));
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_THAT(rows[0], AllOf(StartsWith("150 stages: heavy"), ::testing::ContainsRegex("opacity:0.[89]")));
  EXPECT_THAT(rows[1], AllOf(StartsWith("150 stages: light"), HasSubstr("opacity:0.15")));
}

TEST(Page, AppliesAllThatWasSimulated) {
  const TemporaryFolder folder;
  const std::string path = folder.write("job.json", R"({
    "cluster": {"worker_type": "G.1X", "workers": 3, "executor_cores": 8, "s3_shuffle": true},
    "stages": [{"name": "work", "tasks": 16, "time": "5s"}]})");
  EXPECT_THAT(
      page_of({path, "--candidates", "G.2Xx3", "--no-s3-shuffle", "--timeout", "2h", "--max-retries", "1"}),
      AllOf(HasSubstr("--timeout 120"), HasSubstr("timeout           = 120"),
            HasSubstr("max_retries       = 1"), HasSubstr("Remove --write-shuffle-files-to-s3"),
            HasSubstr("Remove any setting of executor cores")));
}

}  // namespace
}  // namespace gluesim::testing
