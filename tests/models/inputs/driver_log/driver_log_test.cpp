#include "models/inputs/driver_log/driver_log.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "models/base/json_node.h"
#include "models/base/json_value.h"
#include "models/base/text.h"
#include "models/base/timestamp.h"
#include "models/whatif/load.h"
#include "models/whatif/predict.h"
#include "tests/support/aws_samples.h"

namespace gluesim::inputs {
namespace {

using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::size_t task_count(const Recording& run) {
  std::size_t count = 0;
  for (const Stage& stage : run.stages) count += stage.tasks.size();
  return count;
}

TEST(DriverLog, TellsWhatTheEventLogOfTheSameRunTells) {
  for (const char* job : {"cached_loop", "fixed_partitions", "idle_phases", "window_dedup"}) {
    for (const char* variant : {"cold", "auto"}) {
      const std::string inputs[] = {fmt::format("tests/data/driver_logs/{}-{}.driver.log.gz", job, variant)};
      SCOPED_TRACE(inputs[0]);
      const Recording truth =
          read_event_log(fmt::format("bench/accuracy/logs/{}/G.1Xx7-{}.zstd", job, variant));
      const whatif::LoadedJob loaded = whatif::load_job(inputs);
      const Recording& run = loaded.recordings.front();
      EXPECT_TRUE(run.complete());
      EXPECT_EQ(task_count(run), task_count(truth));
      EXPECT_EQ(run.stages.size(), truth.stages.size());
      EXPECT_EQ(run.jobs.size(), truth.jobs.size());
      EXPECT_EQ(run.executors.size(), truth.executors.size());
      const double seconds = to_seconds(truth.end);
      EXPECT_NEAR(to_seconds(run.end), seconds, 0.002 * seconds);
      const whatif::Prediction replay = whatif::predict(loaded.workload, {}, {.range = false});
      EXPECT_NEAR(to_seconds(replay.spark_time), seconds, 0.03 * seconds);
      EXPECT_THAT(replay.notes.warnings(), Contains(HasSubstr("no sizes")));
    }
  }
}

struct Line {
  std::string time;  ///< 2027-01-01 02:13:25,398
  std::string message;

  std::int64_t epoch_ms() const { return *parse_epoch_ms(time); }
  std::string whole() const {
    return time + " INFO [main] scheduler.X (Logging.scala:logInfo(57)): " + message;
  }
  /// Spark's own layout, which Glue's continuous logs have.
  std::string brief() const {
    return testing::replaced(time.substr(2, 17), "-", "/") + " INFO X: " + message;
  }
};

std::vector<Line> lab_lines() {
  const std::string text = testing::unpacked("tests/data/driver_logs/window_dedup-cold.driver.log.gz");
  std::vector<Line> lines;
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t message = line.find(")): ");
    if (message != std::string_view::npos)
      lines.push_back({std::string(line.substr(0, 23)), std::string(line.substr(message + 4))});
  }
  return lines;
}

std::string written(const std::vector<Line>& lines, std::string (*layout)(const Line&),
                    std::string_view separator = "\n") {
  std::string text;
  for (const Line& line : lines) text.append(text.empty() ? "" : separator).append(layout(line));
  return text;
}

std::string plain(const Line& line) { return line.whole(); }

std::string outline(const Recording& run) {
  std::string text =
      fmt::format("{} {} {} {}\n", run.spark_version, run.app_name, run.end.count(), run.complete());
  for (const Stage& stage : run.stages) {
    text += fmt::format("{} {}:", stage.name, stage.parent_ids.size());
    for (const Task& task : stage.tasks)
      text += fmt::format(" {}-{}", task.launch.count(), task.finish.count());
  }
  return text;
}

TEST(DriverLog, EveryLayoutAndWrapperGivesTheSameRun) {
  const std::vector<Line> lines = lab_lines();
  const std::vector<Line> newest_first(lines.rbegin(), lines.rend());
  const std::string expected = outline(parse_driver_log(written(lines, plain), "log"));
  const auto event = [](const Line& line) {
    return fmt::format(R"({{"timestamp": {}, "message": {}}})", line.epoch_ms(), json_string(line.brief()));
  };
  const std::string events = R"({"events": [)" + written(lines, event, ",") + "]}";
  const std::string forms[] = {
      written(lines, plain, "\r\n\r\n"),
      written(lines,
              [](const Line& line) {
                return fmt::format("INFO\t{}\t5012\torg.apache.spark.X\t[main]\t60\t{}",
                                   testing::replaced(line.time, " ", "T"), line.message);
              }),
      written(lines,
              [](const Line& line) {
                return fmt::format(R"({{"ts":"{}Z","level":"INFO","msg":{},"logger":"X"}})",
                                   testing::replaced(line.time, ",", "."), json_string(line.message));
              }),
      written(lines,
              [](const Line& line) {
                return fmt::format("{}+00:00 jr_0123456789 {}", testing::replaced(line.time, ",", "."),
                                   line.brief());
              }),
      written(lines, plain, "\r"),
      written(lines,
              [](const Line& line) { return fmt::format("\"{}\";{}", line.brief(), line.epoch_ms()); }),
      events,
      events + events,
      "timestamp,message\n" + written(lines,
                                      [](const Line& line) {
                                        return fmt::format("{},\"{}\n\"", line.epoch_ms(),
                                                           testing::replaced(line.brief(), "\"", "\"\""));
                                      }),
      "@timestamp,@message\n" +
          written(newest_first,
                  [](const Line& line) {
                    return fmt::format("{},\"{}\"", testing::replaced(line.time, ",", "."), line.whole());
                  }),
      R"({"results": [)" +
          written(
              newest_first,
              [](const Line& line) {
                return fmt::format(R"([{{"field": "@message", "value": {}}}])", json_string(line.whole()));
              },
              ",") +
          "]}",
  };
  for (const std::string& form : forms) {
    SCOPED_TRACE(form.substr(0, 150));
    EXPECT_TRUE(looks_like_driver_log(form.substr(0, 4096)));
    EXPECT_EQ(outline(parse_driver_log(form, "log")), expected);
  }
}

TEST(DriverLog, EventsThatCutLinesInTwoAreJoined) {
  const std::string text = written(lab_lines(), plain) + '\n';
  std::string events;
  for (std::size_t at = 0, piece = 0; at < text.size(); ++piece) {
    const std::size_t line_end = text.find('\n', std::min(at + 300, text.size() - 1)) + 1;
    const std::size_t end = piece % 4 == 0 && line_end < text.size() ? line_end - 30 : line_end;
    events += fmt::format(R"({}{{"timestamp": 1798768000000, "message": {}}})", at == 0 ? "" : ",",
                          json_string(text.substr(at, end - at)));
    at = end;
  }
  EXPECT_EQ(outline(parse_driver_log("[" + events + "]", "log")), outline(parse_driver_log(text, "log")));
}

TEST(DriverLog, WholeSecondsStillGiveTheTasksDurations) {
  const Recording exact = parse_driver_log(written(lab_lines(), plain), "log");
  const Recording coarse =
      parse_driver_log(written(lab_lines(), [](const Line& line) { return line.brief(); }), "log");
  const auto task_seconds = [](const Recording& run) {
    Duration total{};
    for (const Stage& stage : run.stages) {
      for (const Task& task : stage.tasks) total += task.finish - task.launch;
    }
    return to_seconds(total);
  };
  EXPECT_THAT(coarse.notes.warnings(), ElementsAre(HasSubstr("whole seconds")));
  EXPECT_NEAR(task_seconds(coarse), task_seconds(exact), 0.01 * task_seconds(exact));
  EXPECT_NEAR(to_seconds(coarse.end), to_seconds(exact.end), 1);
}

TEST(DriverLog, AStageReadsTheOneThatRanInPlaceOfItsSkippedParent) {
  const Recording run = parse_driver_log(written(lab_lines(), plain), "log");
  EXPECT_EQ(run.stages.back().id, 3);
  EXPECT_THAT(run.stages.back().parent_ids, ElementsAre(1));
}

/// In the words of Spark 2.4, which Glue 2.0 has.
constexpr std::string_view failed_run = R"(Preparing ...
24/03/01 10:00:00 INFO SparkContext: Running Spark version 2.4.3
24/03/01 10:00:02 INFO JESSchedulerBackend: Registered executor NettyRpcEndpointRef(spark-client://Executor) (10.0.0.1:1) with ID 1
24/03/01 10:00:03 INFO DAGScheduler: Got job 0 (save at DataSink.scala:666) with 1 output partitions
24/03/01 10:00:03 INFO DAGScheduler: Final stage: ResultStage 1 (save at DataSink.scala:666)
24/03/01 10:00:03 INFO DAGScheduler: Parents of final stage: List(ShuffleMapStage 0)
24/03/01 10:00:03 INFO TaskSchedulerImpl: Adding task set 0.0 with 2 tasks
24/03/01 10:00:03 INFO TaskSetManager: Starting task 0.0 in stage 0.0 (TID 0, 10.0.0.1, executor 1, partition 0, ANY, 7870 bytes)
24/03/01 10:00:03 INFO TaskSetManager: Starting task 1.0 in stage 0.0 (TID 1, 10.0.0.1, executor 1, partition 1, ANY, 7870 bytes)
24/03/01 10:00:08 INFO TaskSetManager: Finished task 0.0 in stage 0.0 (TID 0) in 5200 ms on 10.0.0.1 (executor 1) (1/2)
24/03/01 10:00:08 INFO TaskSetManager: Finished task 1.0 in stage 0.0 (TID 1) in 5300 ms on 10.0.0.1 (executor 1) (2/2)
24/03/01 10:00:08 INFO DAGScheduler: ShuffleMapStage 0 (fromRDD at DynamicFrame.scala:297) finished in 5.3 s
24/03/01 10:00:08 INFO TaskSchedulerImpl: Adding task set 1.0 with 1 tasks
24/03/01 10:00:08 INFO TaskSetManager: Starting task 0.0 in stage 1.0 (TID 2, 10.0.0.1, executor 1, partition 0, ANY, 7870 bytes)
24/03/01 10:00:20 ERROR TaskSchedulerImpl: Lost executor 1 on 10.0.0.1: Remote RPC client disassociated
24/03/01 10:00:20 WARN TaskSetManager: Lost task 0.0 in stage 1.0 (TID 2, 10.0.0.1, executor 1): ExecutorLostFailure (jdbc:mysql://db/x?password=hunter2)
24/03/01 10:00:20 INFO DAGScheduler: ResultStage 1 (save at DataSink.scala:666) failed in 12.0 s due to Job aborted due to stage failure: Lost task 0.0 in stage 1.0 (TID 2, 10.0.0.1, executor 1): lost
	at org.apache.spark.scheduler.DAGScheduler.abortStage(DAGScheduler.scala:1876)
)";

TEST(DriverLog, AFailedRunKeepsItsLossesWithoutSecrets) {
  const Recording run = parse_driver_log(failed_run, "log");
  EXPECT_EQ(run.ending, Ending::failed);
  ASSERT_EQ(run.stages.size(), 2);
  EXPECT_EQ(run.stages[0].tasks[1].metrics().run, 5300ms);
  EXPECT_THAT(run.stages[1].parent_ids, ElementsAre(0));
  ASSERT_EQ(run.stages[1].tasks.size(), 1);
  EXPECT_EQ(run.stages[1].tasks[0].end, TaskEnd::executor_lost);
  EXPECT_THAT(run.stages[1].task_errors, ElementsAre(HasSubstr("password=***")));
  EXPECT_EQ(run.executors.at(0).removed, 20s);
  EXPECT_EQ(run.executors.at(0).cores, 2);
}

TEST(DriverLog, OneThatIsCutOrLacksLinesSaysSo) {
  const std::vector<Line> lines = lab_lines();
  const auto finishes = [](const Line& line) { return line.message.starts_with("Finished task 3.0"); };
  const auto middle = std::find_if(lines.begin(), lines.end(), finishes);
  EXPECT_EQ(parse_driver_log(written({lines.begin(), middle}, plain), "log").ending, Ending::cut_off);
  EXPECT_TRUE(parse_driver_log(written({middle, lines.end()}, plain), "log").jobs_missing);
  std::vector<Line> thinned = lines;
  std::erase_if(thinned, finishes);
  EXPECT_THAT(parse_driver_log(written(thinned, plain), "log").notes.warnings(),
              Contains(HasSubstr("2 tasks")));
}

TEST(DriverLog, WhatCannotBeUsedIsRefusedWithItsCause) {
  const auto refusal = [](std::string_view cause) {
    return ThrowsMessage<InputError>(HasSubstr(std::string(cause)));
  };
  EXPECT_THAT([] { parse_driver_log("24/03/01 10:00:00 WARN X: quiet", "log"); }, refusal("level INFO"));
  EXPECT_THAT(
      [] { parse_driver_log(written(lab_lines(), [](const Line& line) { return line.message; }), "log"); },
      refusal("no time"));
  const std::string one = written(lab_lines(), plain);
  EXPECT_THAT(
      [&] { parse_driver_log(one + '\n' + testing::replaced(one, "2027-01-01", "2027-01-02"), "log"); },
      refusal("more than one"));
}

TEST(DriverLog, DamagedLinesGiveASoundRunOrAnError) {
  std::mt19937 random(7);
  int read = 0;
  for (int round = 0; round < 300; ++round) {
    std::string text(failed_run);
    for (int edit = 0; edit < 4; ++edit) text[random() % text.size()] = "0159\n(: "[random() % 8];
    try {
      const Recording run = parse_driver_log(text, "log");
      ++read;
      for (const Stage& stage : run.stages) {
        for (const Task& task : stage.tasks) {
          EXPECT_TRUE(Time() <= task.launch && task.launch <= task.finish && task.finish <= run.end) << text;
          EXPECT_LT(task.executor, run.executors.size());
        }
      }
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr("log: "));
    }
  }
  EXPECT_GT(read, 200);
}

}  // namespace
}  // namespace gluesim::inputs
