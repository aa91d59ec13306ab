#include <fmt/core.h>

#include "tests/support/log_writer.h"

namespace gluesim::inputs {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string cluster = header() + executor_added("1", 4, 50);

TEST(Gaps, ALogThatLacksOnlyItsEndIsUsable) {
  const Recording run = read(without(whole_log(), "ApplicationEnd"));
  EXPECT_EQ(run.ending, Ending::no_application_end);
  EXPECT_FALSE(run.complete());
  EXPECT_EQ(run.end, 701ms);
  EXPECT_THAT(run.notes.warnings(), ElementsAre(HasSubstr("end event is missing")));

  const std::string log = whole_log();
  EXPECT_EQ(read(log.substr(0, log.size() - 5)).ending, Ending::no_application_end);
}

TEST(Gaps, ALogThatStopsInAJobIsCutOff) {
  const Recording run = read(cluster + whole_job(0, 100) + job_start(1, 500, "1") +
                             stage_submitted({1, 2, 500}) + task_end({1, 0, 500, 600}));
  EXPECT_EQ(run.ending, Ending::cut_off);
  EXPECT_EQ(run.end, 600ms);
  EXPECT_FALSE(run.jobs.at(1).ended);
  EXPECT_FALSE(run.stages.at(1).completed);
  EXPECT_EQ(run.stages.at(1).rdds.size(), 1U);
  EXPECT_THAT(run.notes.warnings(), ElementsAre(HasSubstr("cut off during job 1")));
}

TEST(Gaps, ALogThatStopsInALineOrAQueryIsCutOffThoughItsJobsEnded) {
  EXPECT_EQ(read(cluster + whole_job(0, 100) + job_start(1, 500, "1").substr(0, 60)).ending, Ending::cut_off);
  const std::string in_query =
      replaced(whole_job(0, 100), R"("Properties":{})", R"("Properties":{"spark.sql.execution.id":"0"})");
  const Recording run = read(cluster + execution_start(0, 60, plan_node("Scan")) + in_query +
                             plan_update(0, plan_node("Half")).substr(0, 240));
  EXPECT_EQ(run.ending, Ending::cut_off);
  EXPECT_EQ(run.executions.at(0).plan.at(0).name, "Scan");
}

TEST(Gaps, DroppedTaskEventsAreCounted) {
  std::string log = cluster + whole_job(0, 100, 9) + application_end(2000);
  for (const int index : {1, 4, 8}) log = without(log, fmt::format(R"("Index":{},)", index));
  const Recording run = read(log);
  EXPECT_FALSE(run.complete());
  EXPECT_EQ(run.ending, Ending::finished);
  EXPECT_EQ(run.stages.at(0).task_count, 9);
  EXPECT_EQ(task_attempts(run), 6U);
  EXPECT_THAT(run.notes.warnings(), ElementsAre(HasSubstr("3 of 9 tasks are missing, in stage 0")));
}

TEST(Gaps, AJobWhoseEndEventWasDroppedEndsWithItsStage) {
  for (const int id : {0, 1}) {
    const Recording run = read(without(whole_log(), "JobEnd", fmt::format(R"("Job ID":{})", id)));
    EXPECT_EQ(run.jobs.at(id).ended, run.stages.at(id).completed);
    EXPECT_EQ(run.ending, Ending::finished);
    EXPECT_FALSE(run.complete());
    EXPECT_THAT(run.notes.warnings(),
                ElementsAre(HasSubstr(fmt::format("end event is missing for job {}", id))));
  }
}

TEST(Gaps, AnyOneLostEventIsNoticedAndKeepsTheOtherTasks) {
  const std::vector<std::string> lines = lines_of(whole_log());
  for (const std::string& lost : lines) {
    SCOPED_TRACE(lost);
    const Recording run = read(replaced(whole_log(), lost, ""));
    // All that these two say is repeated elsewhere, or not needed.
    const bool harmless = lost.find("StageSubmitted") < 40 || lost.find("LogStart") < 40;
    EXPECT_EQ(run.complete(), harmless);
    EXPECT_EQ(run.notes.warnings().size(), harmless ? 0U : 1U);
    EXPECT_EQ(task_attempts(run), lost.find("TaskEnd") < 40 ? 3U : 4U);
    EXPECT_FALSE(run.jobs_missing);
    EXPECT_EQ(run.executors.size(), 1U);
    ASSERT_EQ(run.jobs.size(), 2U);
    for (const Stage& stage : run.stages) EXPECT_TRUE(stage.completed && stage.job == stage.id);
  }
}

TEST(Gaps, AStageWithOnlyItsTasksLeftIsRebuiltFromThem) {
  const Recording run = read(without(whole_log(), "SparkListenerStage", R"("Stage ID":1)"));
  EXPECT_EQ(run.stages.at(1).task_count, 2);
  EXPECT_EQ(run.stages.at(1).submitted, 500ms);
  EXPECT_EQ(run.stages.at(1).completed, 700ms);
  EXPECT_THAT(run.notes.warnings(), warns("Only task events are left of stage 1"));
}

TEST(Gaps, AnApplicationThatEndsInAJobWasStopped) {
  const Recording run =
      read(cluster + job_start(0, 100, "0") + stage_submitted({0, 2, 100}) + application_end(300));
  EXPECT_EQ(run.ending, Ending::failed);
  EXPECT_THAT(run.notes.warnings(), warns("stopped early"));
}

TEST(Gaps, TheLastJobItsQueryOrTheExitCodeFailsARun) {
  const std::string failed_job = job_start(7, 60, "7") + job_end(7, 70, "Out of memory");
  const Recording failed = read(cluster + failed_job + application_end(80));
  EXPECT_EQ(failed.ending, Ending::failed);
  EXPECT_TRUE(failed.complete());
  EXPECT_THAT(failed.notes.warnings(), warns("The run failed: Out of memory"));
  EXPECT_EQ(read(cluster + failed_job).ending, Ending::failed);
  EXPECT_EQ(read(cluster + failed_job + whole_job(8, 100) + application_end(400)).ending, Ending::finished);

  const std::string query = cluster + execution_start(0, 55, plan_node("Write")) +
                            job_start(0, 60, "0", R"("spark.sql.execution.id":"0")");
  EXPECT_EQ(read(query + job_end(0, 70) + execution_end(0, 75, "commit failed") + application_end(80)).ending,
            Ending::failed);
  EXPECT_EQ(
      read(query + job_end(0, 70, "Job 0 cancelled as unused") + execution_end(0, 75) + application_end(80))
          .ending,
      Ending::finished);
  EXPECT_EQ(read(replaced(whole_log(), "1700000001000}", R"(1700000001000,"ExitCode":1})")).ending,
            Ending::failed);
}

TEST(Gaps, ARunWithNoTasksSaysSo) {
  const Recording run = read(cluster + application_end(900));
  EXPECT_TRUE(run.complete());
  EXPECT_EQ(run.end, 900ms);
  EXPECT_THAT(run.notes.warnings(), ElementsAre("The log has no tasks."));
}

TEST(Gaps, ADamagedLineIsNamedAndSkipped) {
  const Recording run =
      read(replaced(whole_log(), R"("Job ID":1,"Completion)", R"("Job ID":1,_"Completion)"));
  EXPECT_FALSE(run.complete());
  EXPECT_THAT(run.notes.warnings(), warns("at line 16"));
  EXPECT_EQ(task_attempts(run), 4U);
}

TEST(Gaps, NumbersThatCannotBeRealNeverGetThrough) {
  for (const char* bytes : {"1e300", "99999999999999999999", "9000000000000000000", "\"NaN\"", "[]"}) {
    const Recording run =
        read(replaced(whole_log(), R"("Bytes Read":19)", std::string(R"("Bytes Read":)") + bytes));
    EXPECT_THAT(run.notes.warnings(), warns("4 damaged lines")) << bytes;
  }
  const Recording negative = read(replaced(whole_log(), R"("Bytes Read":19)", R"("Bytes Read":-1)"));
  EXPECT_EQ(negative.stages.at(0).tasks.at(0).metrics().input, Bytes(0));
  const Recording unfinished =
      read(replaced(whole_log(), R"("Finish Time":1700000000200)", R"("Finish Time":0)"));
  EXPECT_EQ(unfinished.stages.at(0).tasks.at(0).finish, 200ms);
  EXPECT_THAT(refusal(replaced(whole_log(), "1700000001000", "1800000001000")),
              HasSubstr("more than a year"));
}

TEST(Gaps, JobsFromBeforeTheApplicationsStartKeepTheirLengths) {
  const Recording run = read(header("", "app-1", "", 900'000) + executor_added("1", 4, 50) +
                             whole_job(0, 100) + application_end(901'000));
  EXPECT_EQ(run.end, 1s);
  EXPECT_EQ(run.stages.at(0).completed, 250ms);
  EXPECT_THAT(run.notes.warnings(), warns("outside the application's own"));
}

}  // namespace
}  // namespace gluesim::inputs
