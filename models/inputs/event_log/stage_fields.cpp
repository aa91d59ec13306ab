#include <algorithm>
#include <array>
#include <utility>

#include "models/base/text.h"
#include "models/inputs/event_log/event_fields.h"

namespace gluesim::inputs::events {
namespace {

constexpr std::size_t npos = std::string_view::npos;

std::vector<int> read_ids(Items&& item) {
  std::vector<int> ids;
  while (item.next()) ids.push_back(item.id());
  return ids;
}

/// A scope is JSON in a string: {"id":"7","name":"Exchange"}, and perhaps its parent's after that.
std::string scope_name(std::string_view scope) {
  constexpr std::string_view key = R"("name":)";
  const std::size_t named = scope.find(key);
  const std::size_t begin = named == npos ? npos : scope.find('"', named + key.size());
  if (begin == npos) return {};
  std::string name;
  for (std::size_t at = begin + 1; at < scope.size() && scope[at] != '"'; ++at) {
    if (name.size() == 2 * longest_name) break;
    if (scope[at] == '\\' && at + 1 < scope.size() && (scope[at + 1] == '"' || scope[at + 1] == '\\')) ++at;
    name += scope[at];
  }
  return shorten(redact(name), longest_name);
}

Rdd read_rdd(Members&& field) {
  Rdd rdd;
  while (field.next()) {
    if (field.is("RDD ID")) rdd.id = field.id();
    if (field.is("Name")) rdd.name = field.free_text(longest_name);
    if (field.is("Scope")) rdd.scope = scope_name(field.text());
    if (field.is("Callsite")) rdd.call_site = field.free_text(longest_name);
    if (field.is("Parent IDs")) rdd.parents = read_ids(field.items());
    if (field.is("Number of Partitions")) rdd.partitions = field.id();
    if (field.is("Storage Level")) {
      for (Members level = field.members(); level.next();) {
        if (level.is("Use Disk")) rdd.cached_on_disk = level.flag();
        if (level.is("Use Memory")) rdd.cached_in_memory = level.flag();
      }
    }
  }
  return rdd;
}

/// "Job.scala:69", from the first frame outside Spark, Glue and the JVM.
std::string_view first_user_frame(std::string_view stack) {
  constexpr auto libraries = std::to_array<std::string_view>(
      {"org.apache.", "java.", "jdk.", "sun.", "py4j.", "scala.", "com.amazon", "com.databricks.",
       "com.google.", "io.delta.", "org.sparkproject."});
  while (!stack.empty()) {
    const std::string_view frame = stack.substr(0, stack.find('\n'));
    stack.remove_prefix(std::min(frame.size() + 1, stack.size()));
    if (std::any_of(libraries.begin(), libraries.end(),
                    [frame](std::string_view library) { return frame.starts_with(library); })) {
      continue;
    }
    const std::size_t open = frame.rfind('(');
    if (open != npos && frame.ends_with(')') && frame.find(':', open) != npos) {
      return frame.substr(open + 1, frame.size() - open - 2);
    }
  }
  return {};
}

/// A stage's stack opens with the method of Spark's that was called, and then its caller.
bool called_by_library(std::string_view stack) {
  const std::string_view caller = stack.substr(stack.find('\n') + 1);
  return caller.starts_with("org.apache.spark.ml") || caller.starts_with("org.apache.spark.graphx");
}

/// The JVM's stack has no Python in it, but some calls name their line: "collect at job.py:40".
std::string_view python_line(std::string_view stage_name) {
  const std::size_t at = stage_name.rfind(" at ");
  return at != npos && contains(stage_name.substr(at), ".py:") ? stage_name.substr(at + 4) : "";
}

/// Null for any other name, since a script names its own accumulators.
const char* known_metric(std::string_view name) {
  static constexpr std::array<std::string_view, 5> known{"number of output rows", "number of input batches",
                                                         "data size", "time in aggregation build",
                                                         "task commit time"};
  const auto found = std::find(known.begin(), known.end(), name);
  return found == known.end() ? nullptr : found->data();
}

void read_accumulated(Items&& item, std::vector<Accumulated>& accumulated) {
  while (item.next()) {
    std::optional<std::int64_t> id, value;
    const char* known = nullptr;
    for (Members field = item.members(); field.next();) {
      if (field.is("ID")) id = field.number();
      if (field.is("Value")) value = field.number();
      if (!field.is("Name")) continue;
      const std::string_view name = field.text();
      // These are sums of the tasks' own metrics, which no plan refers to.
      if (name.starts_with("internal.")) {
        id.reset();
        break;
      }
      known = known_metric(name);
    }
    if (id && value) accumulated.push_back({*id, *value, known});
  }
}

StageInfo read_stage_info(Members&& field) {
  StageInfo info;
  Stage& stage = info.stage;
  std::optional<int> id, task_count;
  while (field.next()) {
    if (field.is("Stage ID")) id = field.id();
    if (field.is("Stage Attempt ID")) stage.attempt = field.id();
    if (field.is("Stage Name")) stage.name = field.free_text(longest_name);
    if (field.is("Number of Tasks")) task_count = field.id();
    if (field.is("Parent IDs")) stage.parent_ids = read_ids(field.items());
    if (field.is("Details")) {
      const auto& stack = field.text();
      stage.script_line = shorten(redact(first_user_frame(stack)), longest_name);
      stage.in_library = called_by_library(stack);
      stage.in_hudi = contains(stack, "\norg.apache.hudi.");
    }
    if (field.is("Submission Time")) info.submitted = field.timestamp();
    if (field.is("Completion Time")) stage.completed = field.timestamp();
    if (field.is("Failure Reason")) {
      if (std::string reason = field.error_text(); !reason.empty()) stage.failure = std::move(reason);
    }
    if (field.is("Accumulables")) read_accumulated(field.items(), info.accumulated);
    if (field.is("RDD Info")) {
      for (Items rdd = field.items(); rdd.next();) stage.rdds.push_back(read_rdd(rdd.members()));
    }
  }
  stage.id = required(id);
  stage.task_count = required(task_count);
  if (stage.script_line.empty()) stage.script_line = python_line(stage.name);
  return info;
}

void read_shuffle_read(Members&& field, TaskMetrics& metrics) {
  while (field.next()) {
    if (field.is("Remote Blocks Fetched") || field.is("Local Blocks Fetched")) {
      metrics.shuffle_blocks += field.amount();
    } else if (field.is("Remote Bytes Read") || field.is("Local Bytes Read")) {
      metrics.shuffle_read += field.bytes();
    } else if (field.is("Fetch Wait Time")) {
      metrics.fetch_wait = field.milliseconds();
    } else if (field.is("Total Records Read")) {
      metrics.shuffle_read_records = field.amount();
    }
    require(metrics.shuffle_blocks < largest_amount && metrics.shuffle_read < Bytes(largest_amount));
  }
}

void read_shuffle_write(Members&& field, TaskMetrics& metrics) {
  while (field.next()) {
    if (field.is("Shuffle Bytes Written")) metrics.shuffle_written = field.bytes();
    if (field.is("Shuffle Write Time")) metrics.shuffle_write_time = field.nanoseconds();
    if (field.is("Shuffle Records Written")) metrics.shuffle_written_records = field.amount();
  }
}

void read_volume(Members&& field, Bytes& bytes, std::int64_t& records) {
  while (field.next()) {
    if (field.is("Bytes Read") || field.is("Bytes Written")) bytes = field.bytes();
    if (field.is("Records Read") || field.is("Records Written")) records = field.amount();
  }
}

void read_task_metrics(Members&& field, TaskMetrics& metrics) {
  while (field.next()) {
    if (field.is("Executor Deserialize Time")) metrics.deserialize = field.milliseconds();
    if (field.is("Executor Run Time")) metrics.run = field.milliseconds();
    if (field.is("Executor CPU Time")) metrics.cpu = field.nanoseconds();
    if (field.is("JVM GC Time")) metrics.gc = field.milliseconds();
    if (field.is("Result Size")) metrics.result = field.bytes();
    if (field.is("Peak Execution Memory")) metrics.peak_memory = field.bytes();
    if (field.is("Memory Bytes Spilled")) metrics.memory_spilled = field.bytes();
    if (field.is("Disk Bytes Spilled")) metrics.disk_spilled = field.bytes();
    if (field.is("Shuffle Read Metrics")) read_shuffle_read(field.members(), metrics);
    if (field.is("Shuffle Write Metrics")) read_shuffle_write(field.members(), metrics);
    if (field.is("Input Metrics")) read_volume(field.members(), metrics.input, metrics.input_records);
    if (field.is("Output Metrics")) read_volume(field.members(), metrics.output, metrics.output_records);
  }
}

void read_task_info(Members&& field, TaskEnded& ended) {
  Task& task = ended.task;
  std::optional<int> index;
  std::optional<Time> launch;
  while (field.next()) {
    if (field.is("Index")) index = field.id();
    if (field.is("Launch Time")) launch = field.timestamp();
    if (field.is("Finish Time")) task.finish = field.timestamp().value_or(Time());
    if (field.is("Executor ID")) ended.executor = field.executor_id();
    if (field.is("Speculative")) task.speculative = field.flag();
    if (field.is("Locality")) task.local = is_local(field.text());
  }
  task.index = static_cast<std::uint32_t>(required(index));
  task.launch = required(launch);
}

/// Returns the reason's name.
std::string_view read_end_reason(Members&& field, TaskEnded& ended) {
  std::string_view reason;
  std::string exception, detail;
  while (field.next()) {
    if (field.is("Reason")) reason = field.text();
    if (field.is("Class Name")) exception = field.free_text(longest_name);
    if (field.is("Description") || field.is("Message") || field.is("Loss Reason"))
      detail = field.error_text();
  }
  if (reason == "Success") return reason;
  if (reason == "TaskKilled" || reason == "TaskCommitDenied") {
    ended.task.end = TaskEnd::killed;
    return reason;
  }
  ended.task.end = reason == "FetchFailed"           ? TaskEnd::fetch_failed
                   : reason == "ExecutorLostFailure" ? TaskEnd::executor_lost
                                                     : TaskEnd::failed;
  ended.error = exception.empty() ? shorten(redact(reason), longest_name) : exception;
  if (!detail.empty()) ended.error.append(": ").append(detail);
  return reason;
}

}  // namespace

StageInfo read_stage(Members&& field) {
  std::optional<StageInfo> info;
  while (field.next()) {
    if (field.is("Stage Info")) info = read_stage_info(field.members());
  }
  require(info.has_value());
  return std::move(*info);
}

std::optional<TaskEnded> read_task_end(Members&& field) {
  TaskEnded ended;
  std::optional<int> stage_id;
  std::string_view reason;
  TaskMetrics metrics;
  while (field.next()) {
    if (field.is("Stage ID")) stage_id = field.id();
    if (field.is("Stage Attempt ID")) ended.stage_attempt = field.id();
    if (field.is("Task End Reason")) reason = read_end_reason(field.members(), ended);
    if (field.is("Task Info")) read_task_info(field.members(), ended);
    if (field.is("Task Executor Metrics")) ended.heap = read_heap(field.members());
    if (field.is("Task Metrics")) read_task_metrics(field.members(), metrics);
  }
  require(!reason.empty() && !ended.executor.empty());
  if (reason == "Resubmitted") return std::nullopt;
  ended.stage_id = required(stage_id);
  // A task that was lost has no finish time, and the driver's clock can step back.
  Task& task = ended.task;
  if (task.finish < task.launch) task.finish = task.launch + metrics.deserialize + metrics.run;
  task.packed = recording::PackedMetrics(metrics);
  return ended;
}

}  // namespace gluesim::inputs::events
