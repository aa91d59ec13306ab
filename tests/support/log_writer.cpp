#include "tests/support/log_writer.h"

#include <fmt/core.h>

#include "models/base/error.h"
#include "models/base/text.h"

namespace gluesim::inputs {
namespace {

/// A format with <0>, <1> and so on for its arguments, since JSON is full of braces.
template <class... Arguments>
std::string fill(std::string text, const Arguments&... arguments) {
  int position = 0;
  ((text = replaced(std::move(text), fmt::format("<{}>", position++), fmt::format("{}", arguments))), ...);
  return text;
}

std::string stage_info(const StageSpec& stage, std::string_view ending) {
  return fill(
      R"({"Stage ID":<0>,"Stage Attempt ID":<1>,"Stage Name":"<2>","Number of Tasks":<3>,)"
      R"("RDD Info":[{"RDD ID":<0>,"Name":"MapPartitionsRDD","Scope":"{\"id\":\"3\",\"name\":\"map\"}",)"
      R"("Callsite":"map at job.py:6","Parent IDs":[90],"Storage Level":{"Use Disk":false,)"
      R"("Use Memory":true},"Number of Partitions":<3>}],"Parent IDs":[],"Details":"",)"
      R"("Submission Time":<4><5>,"Accumulables":[<6>]})",
      stage.id, stage.attempt, stage.name, stage.tasks, epoch + stage.submitted, ending, stage.accumulables);
}

std::string event(std::string_view name, std::string_view fields) {
  return fill("{\"Event\":\"SparkListener<0>\",<1>}\n", name, fields);
}

std::string sql_event(std::string_view name, int id, std::string_view fields) {
  return fill(R"({"Event":"org.apache.spark.sql.execution.ui.SparkListener<0>","executionId":<1>,<2>})", name,
              id, fields) +
         '\n';
}

}  // namespace

std::string header(std::string_view properties, std::string_view id, std::string_view attempt, int start) {
  return event("LogStart", R"("Spark Version":"3.5.4")") +
         event("EnvironmentUpdate", fill(R"("JVM Information":{},"Spark Properties":{<0>})", properties)) +
         event("ApplicationStart",
               fill(R"("App Name":"nightly","App ID":"<0>","Timestamp":<1><2>)", id, epoch + start,
                    attempt.empty() ? "" : fill(R"(,"App Attempt ID":"<0>")", attempt)));
}

std::string application_end(int time) {
  return event("ApplicationEnd", fill(R"("Timestamp":<0>)", epoch + time));
}

std::string executor_added(std::string_view id, int cores, int time) {
  return event("ExecutorAdded",
               fill(R"("Timestamp":<0>,"Executor ID":"<1>","Executor Info":{"Total Cores":<2>})",
                    epoch + time, id, cores));
}

std::string executor_removed(std::string_view id, int time, std::string_view reason) {
  return event("ExecutorRemoved", fill(R"("Timestamp":<0>,"Executor ID":"<1>","Removed Reason":"<2>")",
                                       epoch + time, id, reason));
}

std::string job_start(int id, int time, std::string_view stage_ids, std::string_view properties) {
  return event("JobStart", fill(R"("Job ID":<0>,"Submission Time":<1>,"Stage Infos":[{"Parent IDs":[]}],)"
                                R"("Stage IDs":[<2>],"Properties":{<3>})",
                                id, epoch + time, stage_ids, properties));
}

std::string job_end(int id, int time, std::string_view failure) {
  const std::string result =
      failure.empty() ? R"("JobSucceeded")" : fill(R"("JobFailed","Exception":{"Message":"<0>"})", failure);
  return event("JobEnd", fill(R"("Job ID":<0>,"Completion Time":<1>,"Job Result":{"Result":<2>})", id,
                              epoch + time, result));
}

std::string stage_submitted(const StageSpec& stage) {
  return event("StageSubmitted", fill(R"("Stage Info":<0>,"Properties":{"a":"b"})", stage_info(stage, "")));
}

std::string stage_completed(const StageSpec& stage) {
  std::string ending = fill(R"(,"Completion Time":<0>)", epoch + stage.completed);
  if (!stage.failure.empty()) ending += fill(R"(,"Failure Reason":"<0>")", stage.failure);
  return event("StageCompleted", R"("Stage Info":)" + stage_info(stage, ending));
}

std::string task_end(const TaskSpec& task) {
  const std::string metrics = fill(
      R"(,"Task Executor Metrics":{"JVMHeapMemory":<1>,"MinorGCCount":3},"Task Metrics":{)"
      R"("Executor Deserialize Time":2,"Executor Run Time":<0>,"Executor CPU Time":4000000,)"
      R"("Peak Execution Memory":5,"Result Size":6,"JVM GC Time":7,"Memory Bytes Spilled":8,)"
      R"("Disk Bytes Spilled":9,"Shuffle Read Metrics":{"Remote Blocks Fetched":10,"Local Blocks Fetched":11,)"
      R"("Fetch Wait Time":12,"Remote Bytes Read":13,"Remote Bytes Read To Disk":99,"Local Bytes Read":14,)"
      R"("Total Records Read":15,"Push Based Shuffle":{"Merged Local Bytes Read":99}},)"
      R"("Shuffle Write Metrics":{"Shuffle Bytes Written":16,"Shuffle Write Time":17000,)"
      R"("Shuffle Records Written":18},"Input Metrics":{"Bytes Read":19,"Records Read":20},)"
      R"("Output Metrics":{"Bytes Written":21,"Records Written":22},"Updated Blocks":[]})",
      task.finish - task.launch - 2, 1000 + task.index);
  return event(
      "TaskEnd",
      fill(R"("Stage ID":<0>,"Stage Attempt ID":<1>,"Task End Reason":{<2>},"Task Info":{"Index":<3>,)"
           R"("Launch Time":<4>,"Executor ID":"<5>","Locality":"ANY","Speculative":<6>,"Finish Time":<7>,)"
           R"("Accumulables":[{"ID":1,"Value":"2"}]}<8>)",
           task.stage, task.stage_attempt, task.reason, task.index, epoch + task.launch, task.executor,
           task.speculative, epoch + task.finish, task.metrics ? metrics : ""));
}

std::string execution_start(int id, int time, std::string_view plan, std::string_view description) {
  return sql_event("SQLExecutionStart", id,
                   fill(R"("rootExecutionId":<0>,"description":"save","details":"",)"
                        R"("physicalPlanDescription":"<3>","sparkPlanInfo":<2>,"time":<1>,)"
                        R"("modifiedConfigs":{"spark.sql.shuffle.partitions":"8"})",
                        id, epoch + time, plan, description));
}

std::string plan_update(int id, std::string_view plan) {
  return sql_event("SQLAdaptiveExecutionUpdate", id,
                   fill(R"("physicalPlanDescription":"","sparkPlanInfo":<0>)", plan));
}

std::string driver_updates(int id, std::string_view pairs) {
  return sql_event("DriverAccumUpdates", id, fill(R"("accumUpdates":[<0>])", pairs));
}

std::string execution_end(int id, int time, std::string_view error) {
  return sql_event("SQLExecutionEnd", id, fill(R"("time":<0>,"errorMessage":"<1>")", epoch + time, error));
}

std::string plan_node(std::string_view name, std::string_view metrics, std::string_view children) {
  return fill(R"({"nodeName":"<0>","simpleString":"<0> [id]","children":[<2>],)"
              R"("metadata":{"Format":"Parquet","ReadSchema":"struct"},"metrics":[<1>]})",
              name, metrics, children);
}

std::string plan_metric(std::string_view name, int accumulator) {
  return fill(R"({"name":"<0>","accumulatorId":<1>,"metricType":"sum"})", name, accumulator);
}

std::string whole_job(int id, int start, int tasks) {
  const StageSpec stage{id, tasks, start, start + 100 * tasks};
  std::string log = job_start(id, start, std::to_string(id)) + stage_submitted(stage);
  for (int index = 0; index < tasks; ++index) {
    log += task_end({id, index, start + 100 * index, start + 100 * (index + 1)});
  }
  return log + stage_completed(stage) + job_end(id, stage.completed + 1);
}

std::string whole_log() {
  return header() + executor_added("1", 4, 50) + whole_job(0, 100) + whole_job(1, 500) +
         application_end(1000);
}

std::vector<std::string> lines_of(std::string_view log) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(log, '\n')) {
    if (!line.empty()) lines.push_back(std::string(line) + '\n');
  }
  return lines;
}

std::string without(std::string_view log, std::string_view part, std::string_view other_part) {
  std::string rest;
  for (const std::string& line : lines_of(log)) {
    if (!contains(line, part) || !contains(line, other_part)) rest += line;
  }
  EXPECT_NE(rest, log);
  return rest;
}

std::string replaced(std::string text, std::string_view old_part, std::string_view new_part) {
  for (std::size_t at = 0; (at = text.find(old_part, at)) != std::string::npos; at += new_part.size()) {
    text.replace(at, old_part.size(), new_part);
  }
  return text;
}

Recording read(const std::string& log, int threads) {
  return read_event_log(ByteStream::from_string(log), "run.log", {.threads = threads});
}

std::string refusal(const std::string& log) {
  try {
    read(log);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

std::string refusal_of_path(const std::string& path) {
  try {
    read_event_log(path);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

std::size_t task_attempts(const Recording& run) {
  std::size_t count = 0;
  for (const Stage& stage : run.stages) count += stage.tasks.size();
  return count;
}

std::string outline(const Recording& run) {
  const auto ticks = [](const std::optional<Time>& time) { return time.value_or(Time(-1)).count(); };
  std::string text = fmt::format("{} {} {} {} {}\n", run.app_name, run.spark_version, ticks(run.end),
                                 static_cast<int>(run.ending), run.complete());
  for (const Executor& executor : run.executors) {
    text += fmt::format("executor {} {} {} {}\n", executor.id, executor.cores, ticks(executor.added),
                        executor.peak_heap.count());
  }
  for (const Execution& execution : run.executions) {
    text +=
        fmt::format("execution {} {} {}\n", execution.id, ticks(execution.started), ticks(execution.ended));
    for (const PlanNode& node : execution.plan)
      text += fmt::format("{} {}\n", node.name, node.metrics.size());
  }
  for (const Job& job : run.jobs) {
    text += fmt::format("job {} {} {} {}\n", job.id, ticks(job.submitted), ticks(job.ended),
                        job.stage_ids.size());
  }
  for (const Stage& stage : run.stages) {
    text += fmt::format("stage {} {} {} {} {}\n", stage.id, stage.job.value_or(99), ticks(stage.submitted),
                        ticks(stage.completed), stage.rdds.size());
    for (const Task& task : stage.tasks) {
      text +=
          fmt::format("{} {} {} {} {} {}\n", task.index, task.executor, ticks(task.launch),
                      ticks(task.finish), task.metrics().shuffle_read.count(), task.metrics().output_records);
    }
  }
  return text;
}

}  // namespace gluesim::inputs
