#include <array>
#include <bit>
#include <numeric>

#include "tests/support/log_writer.h"

namespace gluesim::inputs {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const std::string cluster = header() + executor_added("1", 4, 50);

TEST(EventLog, AWholeRunIsCompleteAndCountsFromItsStart) {
  const Recording run = read(whole_log());
  EXPECT_EQ(run.path, "run.log");
  EXPECT_EQ(run.spark_version, "3.5.4");
  EXPECT_EQ(run.app_name, "nightly");
  EXPECT_EQ(run.app_id, "app-1");
  EXPECT_EQ(run.start_epoch_ms, epoch);
  EXPECT_EQ(run.end, 1s);
  EXPECT_TRUE(run.complete());
  EXPECT_EQ(run.ending, Ending::finished);
  EXPECT_THAT(run.notes.warnings(), IsEmpty());
  EXPECT_EQ(run.executors.at(0).added, 50ms);
  EXPECT_EQ(run.executors.at(0).peak_heap, Bytes(1001));
  EXPECT_EQ(run.jobs.at(1).submitted, 500ms);
  EXPECT_EQ(run.jobs.at(1).ended, 701ms);

  const Stage& stage = run.stages.at(1);
  EXPECT_EQ(stage.job, 1U);
  EXPECT_EQ(stage.completed, 700ms);
  EXPECT_EQ(stage.script_line, "job.py:7");
  const Rdd& rdd = stage.rdds.at(0);
  EXPECT_EQ(rdd.name + " " + rdd.scope + " " + rdd.call_site, "MapPartitionsRDD map map at job.py:6");
  EXPECT_THAT(rdd.parents, ElementsAre(90));
  EXPECT_TRUE(rdd.cached_in_memory && !rdd.cached_on_disk);
}

TEST(EventLog, EveryTaskMetricIsInItsOwnUnit) {
  const Task task = read(whole_log()).stages.at(0).tasks.at(1);
  EXPECT_EQ(task.launch, 200ms);
  EXPECT_EQ(task.finish, 300ms);
  EXPECT_FALSE(task.local);
  const TaskMetrics got = task.metrics();
  EXPECT_EQ((std::vector{got.deserialize, got.run, got.cpu, got.gc, got.fetch_wait, got.shuffle_write_time}),
            (std::vector<Duration>{2ms, 98ms, 4ms, 7ms, 12ms, 17us}));
  EXPECT_EQ((std::vector{got.peak_memory.count(), got.result.count(), got.memory_spilled.count(),
                         got.disk_spilled.count(), got.shuffle_blocks, got.shuffle_read.count(),
                         got.shuffle_read_records, got.shuffle_written.count(), got.shuffle_written_records,
                         got.input.count(), got.input_records, got.output.count(), got.output_records}),
            (std::vector<std::int64_t>{5, 6, 8, 9, 10 + 11, 13 + 14, 15, 16, 18, 19, 20, 21, 22}));
}

TEST(EventLog, ATaskKeepsEachMetricWhateverItsSize) {
  using Figures = std::array<std::int64_t, sizeof(TaskMetrics) / sizeof(std::int64_t)>;
  for (std::size_t odd_one = 0; odd_one < Figures().size(); ++odd_one) {
    for (const std::int64_t value : {(1LL << 32) - 1, 1LL << 32, (1LL << 60) + 1, -1LL}) {
      Figures figures{};
      std::iota(figures.begin(), figures.end(), 1);
      figures[odd_one] = value;
      const Task task{.packed = recording::PackedMetrics(std::bit_cast<TaskMetrics>(figures))};
      EXPECT_EQ(std::bit_cast<Figures>(task.metrics()), figures);
    }
  }
}

TEST(EventLog, TheScriptsLineIsTheFirstFrameOutsideSparkAndGlue) {
  const std::string stack =
      R"j("Details":"org.apache.spark.rdd.RDD.count(RDD.scala:1)\ncom.amazonaws.services.glue.DynamicFrame.)j"
      R"j(count(DynamicFrame.scala:2)\nGlueApp$.main(job.scala:31)\nGlueApp.main(job.scala)")j";
  EXPECT_EQ(read(replaced(whole_log(), R"("Details":"")", stack)).stages.at(0).script_line, "job.scala:31");
}

TEST(EventLog, TheLastPlanGetsTheMetricsOfStagesAndTheDriver) {
  const std::string scan = plan_node(
      "Scan", plan_metric("rows", 7) + "," + plan_metric("files", 8) + "," + plan_metric("unused", 10));
  const StageSpec first{.id = 0, .tasks = 0, .accumulables = R"({"ID":7,"Name":"rows","Value":"40"})"};
  const StageSpec second{.id = 1, .tasks = 0, .accumulables = R"({"ID":7,"Name":"rows","Value":"100"})"};
  const Recording run = read(
      cluster + execution_start(3, 60, scan) + driver_updates(3, "[8,12]") + driver_updates(3, "[8,12]") +
      job_start(0, 70, "0,1", R"("spark.sql.execution.id":"3")") + stage_completed(first) +
      stage_completed(second) + plan_update(3, plan_node("Discarded")) +
      plan_update(3, plan_node("AQEShuffleRead", plan_metric("partition data size", 9), scan)) +
      driver_updates(3, "[9,30],[9,0],[9,20]") + job_end(0, 80) + execution_end(3, 90) + application_end(99));
  const Execution& execution = run.executions.at(0);
  EXPECT_EQ(run.jobs.at(0).execution, 0U);
  EXPECT_EQ(execution.root_id, 3);
  EXPECT_EQ(execution.ended, 90ms);
  EXPECT_FALSE(execution.failure);
  EXPECT_EQ(execution.settings, (Properties{{"spark.sql.shuffle.partitions", "8"}}));
  ASSERT_EQ(execution.plan.size(), 2U);
  EXPECT_THAT(execution.plan[0].children, ElementsAre(1));
  EXPECT_THAT(execution.plan[0].partition_sizes, ElementsAre(Bytes(30), Bytes(0), Bytes(20)));
  const PlanNode& node = execution.plan[1];
  EXPECT_EQ(node.text, "Scan [id]");
  EXPECT_EQ(node.metadata, (Properties{{"Format", "Parquet"}}));
  EXPECT_EQ(node.metric("rows"), 100) << "each stage reports the total so far";
  EXPECT_EQ(node.metric("files"), 12) << "the driver sends its total again";
  EXPECT_FALSE(node.metric("unused"));
  EXPECT_THAT(node.stage_ids, ElementsAre(0, 1));
}

TEST(EventLog, OnlyTheSettingsThatTheModelUsesAreKept) {
  const Recording run = read(
      header(
          R"("spark.master":"spark://me:hunter2@host:7077","spark.task.cpus":"2","spark.my.key":"hunter2",)"
          R"("spark.sql.files.maxPartitionBytes":"64m","spark.memory.password":"hunter2")") +
      job_start(0, 1, "0",
                R"("spark.task.cpus":"2","spark.sql.adaptive.enabled":"false","spark.scheduler.pool":"etl",)"
                R"("spark.job.description":"jdbc:mysql://db/x?password=hunter2")") +
      job_end(0, 2, "cannot reach postgres://me:hunter2@db") + application_end(3));
  EXPECT_EQ(run.settings, (Properties{{"spark.master", "spark"},
                                      {"spark.sql.files.maxPartitionBytes", "64m"},
                                      {"spark.task.cpus", "2"}}));
  const Job& job = run.jobs.at(0);
  EXPECT_EQ(job.settings, (Properties{{"spark.sql.adaptive.enabled", "false"}}));
  EXPECT_EQ(job.pool, "etl");
  EXPECT_EQ(job.description, "jdbc:mysql://db/x?password=***");
  EXPECT_EQ(job.failure, "cannot reach postgres://me:***@db");
}

TEST(EventLog, UnknownEventsAndFieldsAreSkipped) {
  std::string log = replaced(whole_log(), R"("Launch Time")", R"("Vendor":{"Index":[9,{}]},"Launch Time")");
  log = replaced(log, R"("Value":"2"}]})", R"("Value":"2"}],"After":1})");
  log = replaced(log, R"({"Merged Local)", R"({"Nested":{"a":1},"Merged Local)");
  log = replaced(log, application_end(1000),
                 "{\"Event\":\"com.vendor.Note\",\"a\":[]}\n" + application_end(1000));
  EXPECT_EQ(outline(read(log)), outline(read(whole_log())));
}

TEST(EventLog, ALogThatAToolRewroteReadsTheSame) {
  const std::string log = cluster + execution_start(0, 60, plan_node("First")) + whole_job(0, 100) +
                          plan_update(0, plan_node("Last")) + execution_end(0, 400) + application_end(500);
  const std::string expected = outline(read(log));
  EXPECT_EQ(outline(read(replaced(log, "\":", "\": "))), expected);
  EXPECT_EQ(outline(read(replaced(log, R"({"Event")", R"({"n":1,"Event")"))), expected);
  EXPECT_EQ(outline(read("\xef\xbb\xbf\r\n" + replaced(log, "\n", "\r\n\r\n"))), expected);
  EXPECT_EQ(outline(read(log.substr(0, log.size() - 1))), expected);
  EXPECT_EQ(outline(read(replaced(log, "1700000000500", "1.7000000005e+12"))), expected);
}

TEST(EventLog, TextThatLooksLikeKeysStaysText) {
  const std::string trap = R"(,\"Accumulables\":[]},\"Task Metrics\":{},\"time\":1,\"sparkPlanInfo\":{})";
  const Recording run =
      read(cluster + execution_start(0, 60, plan_node("Scan"), trap) + job_start(0, 70, "0") +
           task_end({.finish = 90, .reason = R"("Reason":"ExceptionFailure","Description":")" + trap + '"'}));
  EXPECT_EQ(run.executions.at(0).plan.at(0).name, "Scan");
  EXPECT_EQ(run.stages.at(0).tasks.at(0).metrics().input, Bytes(19));
}

TEST(EventLog, NamesKeepTheirCharacters) {
  const auto named = [](std::string_view name) {
    return read(replaced(whole_log(), "nightly", name)).app_name;
  };
  EXPECT_EQ(named("売上 café 🚀"), "売上 café 🚀");
  EXPECT_EQ(named(R"(caf\u00e9 \"x\")"), "café \"x\"");
  EXPECT_EQ(named("caf\xe9"), "caf?") << "Latin-1, as Spark 2 could write";
  EXPECT_EQ(named(R"(half \ud83d)"), R"(half \ud83d)");
}

TEST(EventLog, InLocalModeTheDriverIsTheExecutor) {
  const std::string jobs = replaced(whole_job(0, 100), R"("Executor ID":"1")", R"("Executor ID":"driver")");
  const Recording run = read(header(R"("spark.master":"local[6]")") + jobs + application_end(400));
  ASSERT_EQ(run.executors.size(), 1U);
  EXPECT_EQ(run.executors[0].cores, 6);
  EXPECT_EQ(run.executors[0].added, 0ms);
  EXPECT_TRUE(run.complete());

  const std::string beside = task_end({.index = 2, .launch = 110, .finish = 150, .executor = "driver"});
  EXPECT_EQ(read(header(R"("spark.master":"local[*]")") + jobs + beside).executors.at(0).cores, 2);
}

TEST(EventLog, ExecutorsKeepTheirSizesAndLosses) {
  const Recording run =
      read(header() + executor_added("2", 8, 70) + executor_added("1", 4, 50) +
           executor_removed("9", 60, "never came") + executor_removed("2", 80, "Container killed") +
           R"({"Event":"SparkListenerStageExecutorMetrics","Executor ID":"driver",)"
           R"("Executor Metrics":{"JVMHeapMemory":77}})" +
           '\n' + whole_job(0, 100) + application_end(400));
  ASSERT_EQ(run.executors.size(), 2U);
  EXPECT_EQ(run.executors[0].cores, 4);
  EXPECT_FALSE(run.executors[0].removed);
  EXPECT_EQ(run.executors[1].cores, 8);
  EXPECT_EQ(run.executors[1].removed, 80ms);
  EXPECT_EQ(run.executors[1].removal_reason, "Container killed");
  EXPECT_EQ(run.stages.at(0).tasks.at(0).executor, 0U);
  EXPECT_EQ(run.driver_peak_heap, Bytes(77));
}

TEST(EventLog, FailedKilledAndSpeculativeAttemptsAreKept) {
  const StageSpec stage{0, 1, 100, 600};
  const std::string exception = R"("Reason":"ExceptionFailure","Class Name":"PythonException",)"
                                R"("Description":"Traceback:\n  File x\n    f()\nMemoryError\n\tat Jvm.run")";
  const TaskSpec winner{.launch = 500, .finish = 600, .speculative = true};
  const Recording run =
      read(cluster + job_start(0, 100, "0") + stage_submitted(stage) +
           task_end({.launch = 100, .finish = 150, .reason = exception}) +
           task_end({.launch = 150, .finish = 200, .reason = exception}) +
           task_end({.launch = 200,
                     .finish = 300,
                     .reason = R"("Reason":"ExecutorLostFailure","Loss Reason":"exit 137")",
                     .metrics = false}) +
           task_end(winner) + replaced(task_end(winner), "Success", "Resubmitted") + stage_completed(stage) +
           task_end({.launch = 300, .finish = 610, .reason = R"("Reason":"TaskKilled")", .metrics = false}) +
           job_end(0, 601) + application_end(700));
  std::vector<TaskEnd> ends;
  for (const Task& task : run.stages.at(0).tasks) ends.push_back(task.end);
  EXPECT_EQ(ends, (std::vector{TaskEnd::failed, TaskEnd::failed, TaskEnd::executor_lost, TaskEnd::killed,
                               TaskEnd::succeeded}));
  EXPECT_TRUE(run.stages[0].tasks.back().speculative);
  EXPECT_THAT(run.stages[0].task_errors,
              ElementsAre("PythonException: Traceback: MemoryError", "ExecutorLostFailure: exit 137"));
  EXPECT_TRUE(run.complete());
}

TEST(EventLog, ARetriedStageHasTwoAttemptsAndASkippedOneNone) {
  const StageSpec failed{.id = 1, .tasks = 3, .submitted = 100, .completed = 200, .failure = "FetchFailed"};
  const StageSpec retry{.id = 1, .tasks = 3, .submitted = 400, .completed = 500, .attempt = 1};
  const Recording run =
      read(cluster + job_start(0, 100, "0,1") + stage_submitted(failed) +
           task_end({.stage = 1, .launch = 100, .finish = 200, .reason = R"("Reason":"FetchFailed")"}) +
           stage_completed(failed) + stage_submitted(retry) + task_end({1, 2, 100, 450}) +
           task_end({1, 0, 400, 500, 1}) + task_end({1, 1, 400, 500, 1}) + stage_completed(retry) +
           job_end(0, 501) + application_end(600));
  ASSERT_EQ(run.stages.size(), 2U);
  EXPECT_EQ(run.stages[0].failure, "FetchFailed");
  EXPECT_EQ(run.stages[0].tasks.at(0).end, TaskEnd::fetch_failed);
  EXPECT_EQ(run.stages[1].attempt, 1);
  EXPECT_THAT(run.jobs.at(0).stage_ids, ElementsAre(0, 1));
  EXPECT_TRUE(run.complete()) << "the first attempt's straggler finished the third task";
}

TEST(EventLog, ASharedStageBelongsToTheFirstJobThatIsActive) {
  const auto stage = [](int id, int start, int attempt = 0) {
    return task_end({id, 0, start, start + 50, attempt}) +
           stage_completed({id, 1, start, start + 50, attempt});
  };
  const Recording run =
      read(cluster + job_start(0, 100, "0,1") + job_start(1, 100, "0,2") + stage(0, 100) + stage(1, 150) +
           job_end(0, 200) + stage(0, 300, 1) + stage(2, 350) + job_end(1, 400) + application_end(500));
  std::vector<std::uint32_t> jobs;
  for (const Stage& ran : run.stages) jobs.push_back(ran.job.value_or(99));
  EXPECT_THAT(jobs, ElementsAre(0, 0, 1, 1));
  EXPECT_TRUE(run.complete());
}

TEST(EventLog, JobsThatOverlapKeepTheirOwnTimes) {
  const std::vector<std::string> slow = lines_of(whole_job(0, 100, 3)),
                                 quick = lines_of(whole_job(1, 150, 1));
  std::string log = cluster;
  for (std::size_t at = 0; at < slow.size(); ++at) log += slow[at] + (at < quick.size() ? quick[at] : "");
  const Recording run = read(log + application_end(500));
  EXPECT_EQ(run.jobs.at(0).ended, 401ms);
  EXPECT_EQ(run.jobs.at(1).ended, 251ms);
  EXPECT_EQ(run.stages.at(1).job, 1U);
}

TEST(EventLog, Spark1HasNoVersionLineNorTimesOnJobsAndSubmissions) {
  std::string log = without(whole_log(), "LogStart");
  log = replaced(log, R"("Job ID":1,"Submission Time":1700000000500)", R"("Job ID":1)");
  log = replaced(log, R"("Job ID":1,"Completion Time":1700000000701)", R"("Job ID":1)");
  log = replaced(log, R"("Submission Time":1700000000500,"Accum)", R"("Accum)");
  const Recording run = read(log);
  EXPECT_EQ(run.jobs.at(1).submitted, 500ms);
  EXPECT_EQ(run.jobs.at(1).ended, 700ms);
  EXPECT_TRUE(run.complete());
}

TEST(EventLog, AStreamingQueryIsNamed) {
  const std::string started =
      R"({"Event":"org.apache.spark.sql.streaming.StreamingQueryListener$QueryStartedEvent"})";
  EXPECT_THAT(read(whole_log() + started).notes.warnings(), ElementsAre(HasSubstr("streaming query")));
}

}  // namespace
}  // namespace gluesim::inputs
