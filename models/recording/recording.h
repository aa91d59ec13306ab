#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/note.h"
#include "models/base/units.h"
#include "models/recording/task_metrics.h"

/// What happened in one run, with no interpretation. Every Time counts from the application's start.
/// Free text has passed through redact().
namespace gluesim::recording {

using Properties = std::map<std::string, std::string, std::less<>>;

struct Executor {
  std::string id;
  int cores = 0;
  Time added{};
  std::optional<Time> removed;
  std::string removal_reason;
  Bytes peak_heap;  ///< Zero when the log has no executor metrics.
};

enum class TaskEnd : std::uint8_t { succeeded, failed, fetch_failed, executor_lost, killed };

struct Task {
  Time launch{}, finish{};
  std::uint32_t index = 0;     ///< Within its stage attempt.
  std::uint32_t executor = 0;  ///< A position in Recording::executors.
  [[no_unique_address]] PackedMetrics packed;
  TaskEnd end = TaskEnd::succeeded;
  bool speculative = false;
  bool local = true;  ///< False for RACK_LOCAL and ANY.

  [[gnu::always_inline]] TaskMetrics metrics() const { return packed.unpack(); }
};

struct Rdd {
  int id = 0;
  std::string name;   ///< Its class, or the path that it reads. At most 300 bytes.
  std::string scope;  ///< The name of the operation that made it.
  std::string call_site;
  std::vector<int> parents;
  int partitions = 0;
  bool cached_in_memory = false, cached_on_disk = false;
};

struct PlanMetric {
  std::string name;
  std::int64_t value = 0;  ///< Summed over tasks and the driver's updates.
};

/// One attempt of a stage that was submitted. Skipped stages are left out.
struct Stage {
  int id = 0, attempt = 0;
  std::string name;
  std::string script_line;  ///< The first frame of its stack that is the user's, if there is one.
  bool in_library = false;  ///< MLlib or GraphX made it.
  bool in_hudi = false;
  int task_count = 0;
  std::vector<int> parent_ids;
  std::vector<Rdd> rdds;             ///< The stage's own RDD comes first.
  std::optional<std::uint32_t> job;  ///< The position of the job that submitted it.
  Time submitted{};
  std::optional<Time> completed;
  std::optional<std::string> failure;
  std::vector<std::string> task_errors;  ///< The first few distinct ones, cut short.
  std::vector<Task> tasks;               ///< Attempts that ended, by launch. Dropped ones are absent.
  /// What it added to a few of Spark SQL's metrics, where no plan names them. In the order of their
  /// accumulators, which puts an operator's before those of its input.
  std::vector<PlanMetric> unplanned_metrics;
};

struct Job {
  int id = 0;
  Time submitted{};
  std::optional<Time> ended;
  std::optional<std::string> failure;
  std::vector<int> stage_ids;              ///< Skipped ones too.
  std::optional<std::uint32_t> execution;  ///< A position in Recording::executions.
  std::string description, pool;
  Properties settings;  ///< Only kept settings that differ from the start-up ones.
};

struct PlanNode {
  std::string name;
  std::string text;                 ///< simpleString, at most 400 bytes.
  Properties metadata;              ///< Location, Format, PartitionFilters and PushedFilters, cut likewise.
  std::vector<PlanMetric> metrics;  ///< Those above zero.
  std::vector<std::uint32_t> children;  ///< Positions in Execution::plan.
  std::vector<int> stage_ids;           ///< Stages that updated one of its metrics.
  std::vector<Bytes> partition_sizes;   ///< An AQE read's "partition data size", one for each task.

  std::optional<std::int64_t> metric(std::string_view wanted) const {
    for (const PlanMetric& known : metrics) {
      if (known.name == wanted) return known.value;
    }
    return std::nullopt;
  }
};

struct Execution {
  std::int64_t id = 0;
  std::optional<std::int64_t> root_id;
  std::string description;
  Time started{};
  std::optional<Time> ended;
  std::optional<std::string> failure;
  Properties settings;         ///< The kept part of modifiedConfigs.
  std::vector<PlanNode> plan;  ///< Its last plan, parents before children.
};

enum class Origin : std::uint8_t { event_log, driver_log };

enum class Ending : std::uint8_t {
  finished,
  no_application_end,  ///< Every job ended, so the log is usable.
  cut_off,
  failed,  ///< Its last job failed or was killed, or it exited with an error.
};

struct Recording {
  std::string path;  ///< As the user named it.
  Origin origin = Origin::event_log;
  std::string spark_version, app_name, app_id;
  std::int64_t start_epoch_ms = 0;
  Time end{};  ///< The application's end, or else the last event.
  Ending ending = Ending::finished;
  bool jobs_missing = false;  ///< A part of the log is gone, with the jobs in it.
  Properties settings;        ///< Start-up values of the settings that the model uses.
  Bytes driver_peak_heap;
  Bytes storage_memory;  ///< What an executor's block manager can cache. Zero when the log does not say.
  std::vector<Executor> executors;    ///< By arrival. In local mode, the driver.
  std::vector<Execution> executions;  ///< By start.
  std::vector<Job> jobs;              ///< By submission.
  std::vector<Stage> stages;          ///< By submission.
  Notes notes;

  /// False when events are missing.
  bool complete() const { return notes.of(NoteLevel::gap).all().empty(); }
  bool covers_whole_job() const {
    return !jobs_missing && (ending == Ending::finished || ending == Ending::no_application_end);
  }
};

}  // namespace gluesim::recording
