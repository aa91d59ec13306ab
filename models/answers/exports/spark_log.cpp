#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <queue>

#include "models/answers/exports/exports.h"
#include "models/answers/exports/text_writer.h"
#include "models/base/json_node.h"
#include "models/base/json_value.h"
#include "models/whatif/explain/timeline.h"

/// The fields are those that org.apache.spark.util.JsonProtocol requires.
namespace gluesim::answers {
namespace {

/// 2025-01-01 00:00 UTC.
constexpr std::int64_t start_epoch_ms = 1'735'689'600'000;

std::int64_t stamp(Time time) {
  return start_epoch_ms + std::chrono::round<std::chrono::milliseconds>(time).count();
}

/// In the order that Spark posts the events of one instant. A task that took no time ends after it starts.
enum class Kind : std::uint8_t {
  executor_added,
  task_end,
  stage_end,
  job_end,
  job_start,
  stage_start,
  task_start,
  instant_task_end,
  instant_stage_end,
  instant_job_end,
  executor_removed
};

struct Event {
  Time at{};
  Kind kind = Kind::executor_added;
  std::uint32_t index = 0;

  auto operator<=>(const Event&) const = default;
};

struct Job {
  std::vector<sim::StageIndex> stages;
  Time start = Time::max(), end{};
};

class LogWriter {
 public:
  LogWriter(const workload::Workload& job, const whatif::Prediction& prediction, const WritePiece& write)
      : job_(job),
        prediction_(prediction),
        plan_(prediction.detail->plan),
        timeline_(whatif::simulated_timeline(prediction)),
        text_(write) {
    std::map<std::uint32_t, std::size_t> positions;
    int next_id = 0;
    for (sim::StageIndex index = 0; index < timeline_.stages.size(); ++index) {
      const whatif::Timeline::Stage& stage = timeline_.stages[index];
      stage_ids_.push_back(stage.tasks > 0 ? next_id++ : -1);
      if (stage.tasks == 0) continue;
      const std::size_t position =
          positions.try_emplace(plan_.graph.stages[index].job, jobs_.size()).first->second;
      jobs_.resize(std::max(jobs_.size(), position + 1));
      jobs_[position].stages.push_back(index);
      jobs_[position].start = std::min(jobs_[position].start, stage.submitted);
      jobs_[position].end = std::max(jobs_[position].end, stage.end);
    }
    std::vector<int> tries(plan_.graph.durations.size());
    attempt_numbers_.reserve(timeline_.attempts.size());
    for (const sim::Attempt& attempt : timeline_.attempts) attempt_numbers_.push_back(tries[attempt.task]++);
  }

  void write() {
    header();
    // A task's end waits only from its start on, so a million of them are never held at once.
    std::priority_queue waiting(std::greater<>(), other_events());
    for (const std::uint32_t index : by_launch()) {
      const sim::Attempt& attempt = timeline_.attempts[index];
      const Event start{attempt.launch, Kind::task_start, index};
      for (; !waiting.empty() && waiting.top() < start; waiting.pop()) write(waiting.top());
      write(start);
      waiting.push(
          {attempt.finish, attempt.finish > attempt.launch ? Kind::task_end : Kind::instant_task_end, index});
    }
    for (; !waiting.empty(); waiting.pop()) write(waiting.top());
    line("ApplicationEnd", R"("Timestamp":{})", stamp(timeline_.end));
    text_.flush();
  }

 private:
  template <class... Values>
  void line(std::string_view event, fmt::format_string<Values...> fields, Values&&... values) {
    text_.format(R"({{"Event":"SparkListener{}",)", event);
    text_.format(fields, std::forward<Values>(values)...);
    text_.add("}\n");
  }

  void header() {
    const spark::Hardware& hardware = prediction_.cluster.hardware;
    const std::string name =
        fmt::format("{} (simulated on {})", job_.name, glue::describe(prediction_.cluster));
    const auto text = [](auto number) { return std::to_string(number); };
    const JsonValue properties =
        JsonValue::object({{"spark.app.name", name},
                           {"spark.executor.cores", text(hardware.cores)},
                           {"spark.executor.memory", text(hardware.executor_heap.count() >> 20) + "m"},
                           {"spark.driver.memory", text(hardware.driver_heap.count() >> 20) + "m"},
                           {"spark.task.cpus", text(plan_.settings.task_cpus)},
                           {"spark.default.parallelism", text(plan_.settings.default_parallelism)},
                           {"spark.sql.shuffle.partitions", text(plan_.settings.shuffle_partitions)},
                           {"spark.scheduler.mode", plan_.settings.fair_scheduling ? "FAIR" : "FIFO"}});
    line("LogStart", R"("Spark Version":{})", json_string(prediction_.cluster.spark_version));
    line("EnvironmentUpdate",
         R"("JVM Information":{{}},"Spark Properties":{},"Hadoop Properties":{{}},"System Properties":{{}},)"
         R"("Metrics Properties":{{}},"Classpath Entries":{{}})",
         properties.dump_compact());
    // The History Server lists applications by id, so each configuration needs its own.
    line("ApplicationStart", R"("App Name":{},"App ID":"gluesim-{:x}","Timestamp":{},"User":"gluesim")",
         json_string(name), std::hash<std::string>()(name + text(timeline_.end.count())), stamp({}));
  }

  std::vector<std::uint32_t> by_launch() const {
    std::vector<std::uint32_t> order(timeline_.attempts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](std::uint32_t index) { return timeline_.attempts[index].launch; });
    return order;
  }

  /// All but the tasks'.
  std::vector<Event> other_events() const {
    std::vector<Event> all;
    all.reserve(2 * (timeline_.executors.size() + jobs_.size() + timeline_.stages.size()));
    const auto span = [&](std::size_t index, Time from, Time to, Kind start, Kind end, Kind instant_end) {
      all.push_back({from, start, static_cast<std::uint32_t>(index)});
      all.push_back({to, to > from ? end : instant_end, static_cast<std::uint32_t>(index)});
    };
    for (std::uint32_t index = 0; index < timeline_.executors.size(); ++index) {
      const whatif::Timeline::Executor& executor = timeline_.executors[index];
      if (executor.arrived >= executor.left) continue;
      all.push_back({executor.arrived, Kind::executor_added, index});
      if (executor.left < timeline_.end) all.push_back({executor.left, Kind::executor_removed, index});
    }
    for (std::size_t index = 0; index < jobs_.size(); ++index) {
      span(index, jobs_[index].start, jobs_[index].end, Kind::job_start, Kind::job_end,
           Kind::instant_job_end);
      for (const sim::StageIndex stage : jobs_[index].stages) {
        span(stage, timeline_.stages[stage].submitted, timeline_.stages[stage].end, Kind::stage_start,
             Kind::stage_end, Kind::instant_stage_end);
      }
    }

    return all;
  }

  void write(const Event& event) {
    const std::uint32_t index = event.index;
    switch (event.kind) {
      case Kind::executor_added:
        return line("ExecutorAdded",
                    R"("Timestamp":{0},"Executor ID":"{1}","Executor Info":{{"Host":"worker-{1}",)"
                    R"("Total Cores":{2},"Log Urls":{{}}}})",
                    stamp(event.at), index + 1, timeline_.executors[index].slots * plan_.settings.task_cpus);
      case Kind::executor_removed:
        return line("ExecutorRemoved", R"("Timestamp":{},"Executor ID":"{}","Removed Reason":"{}")",
                    stamp(event.at), index + 1,
                    prediction_.cluster.auto_scaling ? "Executor killed by driver." : "Executor lost");
      case Kind::job_start:
        return job_start(index);
      case Kind::job_end:
      case Kind::instant_job_end:
        return line("JobEnd", R"("Job ID":{},"Completion Time":{},"Job Result":{{"Result":"JobSucceeded"}})",
                    index, stamp(event.at));
      case Kind::stage_start:
        return line("StageSubmitted", R"("Stage Info":{},"Properties":{{}})",
                    stage_info(index, fmt::format(R"("Submission Time":{},)", stamp(event.at))));
      case Kind::stage_end:
      case Kind::instant_stage_end:
        return line(
            "StageCompleted", R"("Stage Info":{})",
            stage_info(index, fmt::format(R"("Submission Time":{},"Completion Time":{},)",
                                          stamp(timeline_.stages[index].submitted), stamp(event.at))));
      case Kind::task_start:
        return line("TaskStart", R"("Stage ID":{},"Stage Attempt ID":0,"Task Info":{})",
                    stage_ids_[timeline_.attempts[index].stage], task_info(index, false));
      case Kind::task_end:
      case Kind::instant_task_end:
        return task_end(index);
    }
  }

  void job_start(std::uint32_t index) {
    std::string infos, ids;
    for (const sim::StageIndex stage : jobs_[index].stages) {
      infos += (infos.empty() ? "" : ",") + stage_info(stage, "");
      ids += (ids.empty() ? "" : ",") + std::to_string(stage_ids_[stage]);
    }
    const std::optional<std::uint32_t> action = plan_.stages[jobs_[index].stages.front()].action;
    line("JobStart",
         R"("Job ID":{},"Submission Time":{},"Stage Infos":[{}],"Stage IDs":[{}],)"
         R"("Properties":{{"spark.job.description":{}}})",
         index, stamp(jobs_[index].start), infos, ids, json_string(action ? job_.actions[*action].name : ""));
  }

  /// Each stage is one RDD, with the stage's id.
  std::string stage_info(sim::StageIndex index, std::string_view times) const {
    std::string parents;
    for (const sim::StageIndex parent : plan_.graph.stages[index].shuffle_parents) {
      if (stage_ids_[parent] >= 0)
        parents += (parents.empty() ? "" : ",") + std::to_string(stage_ids_[parent]);
    }
    const whatif::Timeline::Stage& stage = timeline_.stages[index];
    return fmt::format(
        R"({{"Stage ID":{0},"Stage Attempt ID":0,"Stage Name":{1},"Number of Tasks":{2},"RDD Info":[{{"RDD ID":{0},)"
        R"("Name":"MapPartitionsRDD","Callsite":{1},"Parent IDs":[{3}],"Storage Level":{{"Use Disk":false,)"
        R"("Use Memory":false,"Deserialized":false,"Replication":1}},"Number of Partitions":{2},)"
        R"("Number of Cached Partitions":0,"Memory Size":0,"Disk Size":0}}],"Parent IDs":[{3}],"Details":"",{4})"
        R"("Accumulables":[]}})",
        stage_ids_[index], json_string(stage.name), stage.tasks, parents, times);
  }

  std::string task_info(std::uint32_t index, bool ended) const {
    const sim::Attempt& attempt = timeline_.attempts[index];
    return fmt::format(
        R"({{"Task ID":{0},"Index":{1},"Attempt":{2},"Launch Time":{3},"Executor ID":"{4}","Host":"worker-{4}",)"
        R"("Locality":"PROCESS_LOCAL","Speculative":false,"Getting Result Time":0,"Finish Time":{5},"Failed":{6},)"
        R"("Killed":{7},"Accumulables":[]}})",
        index, attempt.task - plan_.graph.stages[attempt.stage].first_task, attempt_numbers_[index],
        stamp(attempt.launch), attempt.executor + 1, ended ? stamp(attempt.finish) : 0,
        ended && attempt.end == sim::AttemptEnd::failed, ended && attempt.end == sim::AttemptEnd::killed);
  }

  void task_end(std::uint32_t index) {
    const sim::Attempt& attempt = timeline_.attempts[index];
    const sim::Stage& stage = plan_.graph.stages[attempt.stage];
    const spark::TaskSize size =
        attempt.end == sim::AttemptEnd::succeeded ? plan_.sizes[attempt.task] : spark::TaskSize{};
    const std::int64_t run_ms = stamp(attempt.finish) - stamp(attempt.launch);
    const bool shuffled = !stage.shuffle_parents.empty();
    const auto whole = [](double amount, bool applies = true) { return applies ? std::llrint(amount) : 0; };
    std::string_view reason = R"("Success")";
    if (attempt.end == sim::AttemptEnd::failed) reason = R"("UnknownReason")";
    if (attempt.end == sim::AttemptEnd::killed)
      reason = R"("TaskKilled","Kill Reason":"another attempt succeeded")";
    line(
        "TaskEnd",
        R"("Stage ID":{},"Stage Attempt ID":0,"Task Type":"{}","Task End Reason":{{"Reason":{}}},"Task Info":{},)"
        R"("Task Metrics":{{"Executor Deserialize Time":0,"Executor Run Time":{},"Executor CPU Time":{},)"
        R"("Result Size":0,"JVM GC Time":0,"Result Serialization Time":0,"Memory Bytes Spilled":0,)"
        R"("Disk Bytes Spilled":{},"Shuffle Read Metrics":{{"Remote Blocks Fetched":{},"Local Blocks Fetched":0,)"
        R"("Fetch Wait Time":0,"Remote Bytes Read":{},"Local Bytes Read":0,"Total Records Read":{}}},)"
        R"("Shuffle Write Metrics":{{"Shuffle Bytes Written":{},"Shuffle Write Time":0,"Shuffle Records Written":0}},)"
        R"("Input Metrics":{{"Bytes Read":{},"Records Read":{}}},)"
        R"("Output Metrics":{{"Bytes Written":{},"Records Written":0}}}})",
        stage_ids_[attempt.stage], size.shuffle_written > 0 ? "ShuffleMapTask" : "ResultTask", reason,
        task_info(index, true), run_ms, whole(static_cast<double>(run_ms) * 1e6 * stage.cpu_share),
        (plan_.stages[attempt.stage].spilled / stage.task_count).count(), whole(size.shuffle_blocks),
        whole(size.read, shuffled), whole(size.records, shuffled), whole(size.shuffle_written),
        whole(size.read, !shuffled), whole(size.records, !shuffled), whole(size.output));
  }

  const workload::Workload& job_;
  const whatif::Prediction& prediction_;
  const spark::Plan& plan_;
  const whatif::Timeline timeline_;
  std::vector<int>
      stage_ids_;  ///< Beside the plan's stages. Spark's ids are unique, where a union's steps' are not.
  std::vector<Job> jobs_;
  std::vector<int> attempt_numbers_;
  TextWriter text_;
};

}  // namespace

void write_event_log(const workload::Workload& job, const whatif::Prediction& prediction,
                     const WritePiece& write) {
  LogWriter(job, prediction, write).write();
}

}  // namespace gluesim::answers
