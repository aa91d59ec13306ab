#include "tests/support/program.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "models/base/json_node.h"
#include "models/base/text.h"

namespace gluesim::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using Words = std::vector<std::string>;

const std::string sample = "bench/accuracy/logs/star_join/G.1Xx10.zstd";

JsonNode json_of(Words words) {
  words.insert(words.end(), {"--format", "json"});
  const Result result = run_gluesim(words);
  EXPECT_EQ(result.status, 0) << result.errors;
  return JsonNode::parse(result.output, "output");
}

JsonNode at(JsonNode node, std::string_view path) {
  for (const std::string_view key : split(path, '.')) node = JsonObject(node).require(key);
  return node;
}

double number(const JsonNode& node, std::string_view path) { return at(node, path).number(0, 1e12); }

TEST(Program, ExecutorCoresAreASettingLikeAnyOther) {
  const JsonNode swept = json_of({"sweep", sample, "--workers", "10", "--conf", "spark.executor.cores=4,8"});
  std::vector<std::string> tried;
  for (const JsonNode& candidate : at(swept, "candidates").items())
    tried.push_back(JsonObject(at(candidate, "config.conf")).require("spark.executor.cores").text());
  EXPECT_THAT(tried, ::testing::UnorderedElementsAre("4", "8"));
}

TEST(Program, NoOutputReplacesAnInput) {
  const TemporaryFolder folder;
  const std::string text = R"({"stages": [{"time": "1s"}]})", job = folder.write("job.json", text);
  for (const Words& words : {Words{"import", job, "-o", job},
                             {"report", job, "-o", job},
                             {"export", job, "--to", "perfetto", "-o", job}}) {
    EXPECT_EQ(run_gluesim(words).status, 2);
    EXPECT_EQ(folder.read("job.json"), text);
  }
}

TEST(Program, CandidatesMayBeSpeltAsTheAnswersSpellThem) {
  EXPECT_EQ(json_of({"sweep", sample, "--candidates", "20 x G.1X,10xG.2X"}).dump(),
            json_of({"sweep", sample, "--candidates", "G.1Xx20,G.2Xx10"}).dump());
}

TEST(Program, AnInterruptLeavesNoCopyOfALogBehind) {
  const TemporaryFolder folder;
  // This stand-in for the AWS CLI writes its copy, and then interrupts gluesim.
  const std::string aws = folder.write(
      "bin/aws", "#!/bin/sh\nfor copy in $TMPDIR/*; do echo secret > $copy/copy; done\nkill -INT $PPID\n");
  std::filesystem::permissions(aws, std::filesystem::perms::owner_all);
  std::filesystem::create_directory(folder / "tmp");
  const Result result =
      run_program({"sh", "-c", "PATH=$PWD/bin:$PATH TMPDIR=$PWD/tmp exec gluesim predict s3://logs/run"},
                  {.folder = folder.path()});
  EXPECT_EQ(result.status, 128 + SIGINT);
  for (int wait = 0; wait < 500 && !std::filesystem::is_empty(folder / "tmp"); ++wait)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_TRUE(std::filesystem::is_empty(folder / "tmp"));
}

TEST(Program, BadUsageGetsOneMessageThatNamesTheCause) {
  const std::pair<Words, const char*> cases[] = {
      {{}, "a command is needed"},
      {{"predcit"}, "did you mean \"predict\""},
      {{"predict"}, "needs INPUT"},
      {{"predict", "missing.log"}, "missing.log"},
      {{"predict", sample, "--worker", "3"}, "did you mean \"--workers\""},
      {{"predict", sample, "--deadline", "3m"}, "predict has no option --deadline"},
      {{"predict", sample, "--workers"}, "--workers"},
      {{"predict", sample, "--workers", "-3"}, "--workers: \"-3\" must not be negative"},
      {{"predict", sample, "--workers", "3", "--workers", "4"}, "given twice"},
      {{"predict", sample, "--workers", "100001"}, "100,000"},
      {{"predict", sample, "--data-scale", "1e9"}, "--data-scale"},
      {{"predict", sample, "--data-scale", "nan"}, "not a number"},
      {{"predict", sample, "--auto-scaling", "--no-auto-scaling"}, "contradicts"},
      {{"predict", sample, "--grow", "sales"}, "--data-scale"},
      {{"predict", sample, "--assume", "speed=2"}, "no assumption is named"},
      {{"predict", sample, "--format", "junit"}, "text, json, csv or markdown"},
      {{"sweep", sample, "--workers", "9..2"}, "write 2..9"},
      {{"sweep", sample, "--worker-type", "G.1X,G.3X"}, "G.3X"},
      {{"sweep", sample, "--conf", "spark.task.cpus=2..1"}, "--conf: spark.task.cpus"},
      {{"sweep", sample, "--price-per-dpu-hour", "0,40"}, "write a fraction as 0.44"},
      {{"sweep", sample, "--candidates", "G.1X"}, "G.1Xx20"},
      {{"sweep", sample, "--deadline", "30"}, "needs a unit"},
      {{"sweep", sample, "--max-slowdown", "10"}, "percent sign"},
      {{"sweep", "bench/lab/logs/revenue/sf0.1.zstd", "--max-slowdown", "10%"}, "no cluster of today"},
      {{"sweep", sample, "--max-slowdown", "10%", "--deadline", "1h"},
       "--max-slowdown is for a pick with no deadline"},
      {{"sweep", sample, "--worker-type", "all", "--workers", "2..100000"}, "shorten"},
      {{"predict", sample, "--auto-scaling", "false"}, "--auto-scaling: it takes no value"},
      {{"explain", sample, "--baseline", "bench/accuracy/logs/gzip_csv/G.1Xx10.zstd"}, "no table in common"},
      {{"explain", "scenarios/pipelines/4-before.json"}, "it is a pipeline"},
      {{"workers", sample}, "no input"},
      {{"backtest", sample}, "two"}};
  for (const auto& [words, cause] : cases) {
    const Result result = run_gluesim(words);
    EXPECT_EQ(result.status, 2) << cause;
    EXPECT_EQ(result.output, "");
    EXPECT_THAT(result.errors, HasSubstr(cause));
    EXPECT_EQ(result.errors.find('\n'), result.errors.size() - 1) << result.errors;
  }
}

TEST(Program, EveryCommandHasHelpWithExamplesAndAPlaceInTheManual) {
  const std::string overview = run_gluesim({"--help"}).output, manual = run_gluesim({"man"}).output;
  for (const auto& file : std::filesystem::directory_iterator("tools/commands")) {
    const std::string name = file.path().stem();
    EXPECT_THAT(overview, HasSubstr("\n  " + name + ' '));
    EXPECT_THAT(run_gluesim({name, "--help"}).output, HasSubstr("Examples:"));
    EXPECT_THAT(manual, HasSubstr("gluesim " + name));
  }
  const Result shown = run_program({"man", "--warnings", "-l", "-"}, {.input = manual});
  EXPECT_THAT(shown.output, HasSubstr("--worker-type TYPE"));
  EXPECT_THAT(shown.errors, Not(HasSubstr("troff")));
}

TEST(Program, BashCompletesCommandsOptionsAndValues) {
  const auto completed = [](const std::string& line) {
    return run_program({"bash", "-c",
                        "source <(gluesim completion bash); COMP_WORDS=(" + line +
                            "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _gluesim; echo ${COMPREPLY[*]}"})
        .output;
  };
  EXPECT_EQ(completed("gluesim sw"), "sweep\n");
  EXPECT_EQ(completed("gluesim sweep x --dead"), "--deadline\n");
  EXPECT_EQ(completed("gluesim predict x --worker-type G.2"), "G.2X G.2X.GRAVITON\n");
}

TEST(Program, TheVersionHasTheCataloguesDate) {
  EXPECT_THAT(run_gluesim({"--version"}).output, HasSubstr(at(json_of({"workers"}), "date").text()));
}

TEST(Program, AFullDiskIsAnErrorAndAClosedPipeIsNot) {
  const Result full = run_program({"sh", "-c", "gluesim workers >/dev/full"});
  EXPECT_EQ(full.status, 2);
  EXPECT_THAT(full.errors, HasSubstr("No space left"));
  const Result closed = run_program({"sh", "-c", "gluesim sweep " + sample + " --format json | head -n 1"});
  EXPECT_EQ(closed.output, "{\n");
  EXPECT_THAT(closed.errors, Not(HasSubstr("gluesim:")));
}

TEST(PredictCommand, ItsFiguresAgreeWithOneAnother) {
  const JsonNode run = json_of({"predict", sample, "--worker-type", "g.2x", "--workers", "4"});
  EXPECT_EQ(at(run, "config.worker_type").text(), "G.2X");
  EXPECT_EQ(number(run, "config.slots"), 24);
  EXPECT_EQ(at(run, "outcome").text(), "succeeds");
  EXPECT_NEAR(number(run, "execution_seconds") - number(run, "spark_seconds"), 15.5, 0.5);
  EXPECT_EQ(number(run, "dpu_seconds"), 8 * number(run, "execution_seconds"));
  EXPECT_NEAR(number(run, "cost_usd"), number(run, "dpu_seconds") / 3600 * 0.44, 1e-6);
  EXPECT_LT(at(run, "range.cost_usd").items().at(0).number(0, 1), number(run, "cost_usd"));
  EXPECT_LE(number(at(run, "stages").items().back(), "end_seconds"), number(run, "spark_seconds"));
}

TEST(PredictCommand, TakesChainedSettingsAndPrintsNoUnknownValue) {
  const Words words = {"predict",  sample, "--conf", "spark.task.cpus=2 --conf spark.my.login=hunter2",
                       "--format", "json"};
  const Result result = run_gluesim(words);
  EXPECT_EQ(number(JsonNode::parse(result.output, "output"), "config.slots"), 18);
  EXPECT_THAT(result.errors, HasSubstr("spark.my.login"));
  EXPECT_THAT(result.output + result.errors, Not(HasSubstr("hunter2")));
}

TEST(PredictCommand, AStagesNameStaysText) {
  const RunOptions scenario{.input = R"({"stages": [{"name": "<b>\u001b[2J|", "tasks": 4, "time": "5s"}]})"};
  const std::string text = run_gluesim({"predict", "-"}, scenario).output;
  EXPECT_THAT(text, HasSubstr("<b>"));
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
  EXPECT_THAT(run_gluesim({"predict", "-", "--format", "markdown"}, scenario).output, HasSubstr(R"(\<b\>)"));
}

TEST(ImportCommand, AScenarioPredictsWhatItsLogDoes) {
  const TemporaryFolder folder;
  ASSERT_EQ(run_gluesim({"import", sample, "-o", folder / "job.json"}).status, 0);
  const JsonNode saved = json_of({"predict", folder / "job.json", "--workers", "4"});
  EXPECT_NEAR(number(saved, "spark_seconds"),
              number(json_of({"predict", sample, "--workers", "4"}), "spark_seconds"), 0.05);
}

TEST(ImportCommand, NeverOverwritesItsLog) {
  const TemporaryFolder folder;
  std::filesystem::copy_file(sample, folder / "log");
  EXPECT_EQ(run_gluesim({"import", folder / "log", "-o", folder / "log"}).status, 2);
  EXPECT_EQ(std::filesystem::file_size(folder / "log"), std::filesystem::file_size(sample));
}

TEST(BacktestCommand, SetsEachRunBesideItsPrediction) {
  const JsonNode result = json_of({"backtest", sample, "bench/accuracy/logs/star_join/G.1Xx5.zstd"});
  const JsonNode first = at(result, "runs").items().at(0);
  EXPECT_EQ(number(first, "actual_seconds"), number(json_of({"inspect", sample}), "spark_seconds"));
  EXPECT_NEAR(at(first, "error").number(-1, 1),
              number(first, "predicted_seconds") / number(first, "actual_seconds") - 1, 1e-3);
}

TEST(WorkersCommand, PricesFollowTheRegion) {
  const std::string csv = run_gluesim({"workers", "--region", "eu-west-2", "--format", "csv"}).output;
  EXPECT_THAT(csv, HasSubstr("G.2X,2,8,8,34359738368,21474836480,78000000000,0.44,0.88,0.58,"));
  EXPECT_THAT(csv, HasSubstr("44000000000,,,,4.0"));  // R.1X is not offered there.
}

TEST(SweepCommand, LeadsWithItsRecommendation) {
  const Result result = run_gluesim({"sweep", sample, "--deadline", "10m"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.output, StartsWith("Cheapest within 10m: "));
  EXPECT_THAT(result.output, HasSubstr("Today: 10 x G.1X"));
}

TEST(SweepCommand, FitsAScreenUnlessTheDetailsAreAskedFor) {
  for (const std::vector<std::string>& command : std::vector<std::vector<std::string>>{
           {"sweep", "bench/accuracy/logs/python_udf/G.4Xx5.zstd"},
           {"sweep", sample, "--worker-type", "G.1X,G.4X", "--workers", "1..8", "--execution-class",
            "standard,flex"},
           {"sweep", sample, "--candidates", "G.1Xx3,G.1Xx4,G.1Xx5,G.2Xx3,G.2Xx4,G.4Xx2,G.4Xx3,G.8Xx2",
            "--deadline", "3m"},
           {"sweep", "scenarios/limits/hot-key.json", "--workers", "2,3", "--worker-type", "all"},
           {"sweep", "examples/pipeline.json", "--workers", "2..9"}}) {
    const std::string text = run_gluesim(command).output;
    EXPECT_LE(std::count(text.begin(), text.end(), '\n'), 30) << text;
    EXPECT_THAT(text, HasSubstr("--details adds"));
  }
  const std::string whole = run_gluesim({"sweep", sample, "--workers", "2..20", "--details"}).output;
  EXPECT_THAT(whole, HasSubstr("The time and cost frontier"));
  EXPECT_THAT(whole, HasSubstr("Assumptions:"));
}

TEST(SweepCommand, SaysWhatItSavesHowSureThatIsAndWhatToChange) {
  const TemporaryFolder folder;
  const std::string job = folder.write("job.json", R"({"cluster": {"worker_type": "G.1X", "workers": 50},
      "runs_per_month": 4, "stages": [{"name": "one", "time": "2h"}]})");
  const std::string text = run_gluesim({"sweep", job}).output;
  EXPECT_THAT(text, StartsWith("Cheapest that is at most 10% slower than today: 2 x G.1X, "));
  for (const char* part : {"a month at 4 runs", "How sure", "number_of_workers = 2"})
    EXPECT_THAT(text, HasSubstr(part));
  const JsonNode json = json_of({"sweep", job});
  EXPECT_NEAR(at(json, "saves_usd_per_month").number(0, 1e9),
              4 * at(json, "saves_usd_per_run").number(40, 44), 1e-3);
}

TEST(SweepCommand, ThePickSaysWhatDiffersFromARunThatFails) {
  const std::string text = run_gluesim({"sweep", "tests/data/failures/hot_group-3000000.zstd",
                                        "tests/data/failures/hot_group-200000.zstd"})
                               .output;
  EXPECT_THAT(text.substr(0, text.find("Today")), ::testing::ContainsRegex("2 x G.1X,.with.its.full.heap"));
  EXPECT_EQ(text.find("That saves"), std::string::npos);
}

TEST(SweepCommand, ExitsWithOneWhenNothingMeetsTheDeadline) {
  const Result result = run_gluesim({"sweep", sample, "--deadline", "5s", "--format", "json"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.output, HasSubstr("\"recommended\": null"));
}

TEST(SweepCommand, ListsMultiply) {
  const JsonNode result = json_of({"sweep", sample, "--worker-type", "G.1X,g.2x", "--workers", "2..4,10",
                                   "--auto-scaling", "--no-auto-scaling", "--conf", "spark.task.cpus=1,2"});
  EXPECT_EQ(at(result, "candidates").items().size(), 2U * 4 * 2 * 2);
}

TEST(SweepCommand, GivesTheSameBytesOnAnyNumberOfThreads) {
  const auto output = [](const char* threads) {
    return run_gluesim({"sweep", sample, "--deadline", "2m", "--format", "json", "--threads", threads})
        .output;
  };
  const std::string alone = output("1");
  EXPECT_THAT(alone, HasSubstr("Cheapest within 2m"));
  EXPECT_TRUE(output("5") == alone);
}

TEST(Program, ASampleHasNoClusterOfToday) {
  for (const char* command : {"sweep", "report"}) {
    const Result result =
        run_gluesim({command, "bench/lab/logs/export/sf0.1.zstd", "--source", "orders=1GB", "--workers",
                     "2..4", std::string_view(command) == "sweep" ? "--details" : "--output=-"});
    EXPECT_THAT(result.output, HasSubstr("Cheapest")) << result.errors;
    for (const char* words : {"Today", "today's", "than today", "T today", "That saves"})
      EXPECT_FALSE(contains(result.output, words)) << command << ": " << words;
  }
}

}  // namespace
}  // namespace gluesim::testing
