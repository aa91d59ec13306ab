#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "models/inputs/recorded.h"

/// What is kept of each line of an event log. Here a Time counts from the Unix epoch.
namespace gluesim::inputs::events {

/// Kept settings as "key=value" lines, so that the many jobs with the same ones cost little.
using SettingLines = std::string;

struct Accumulated {
  std::int64_t id = 0;
  std::int64_t value = 0;
  const char* name = nullptr;  ///< Only of the metrics that are of use without a plan.
};

struct LogStart {
  std::string spark_version;
  std::optional<std::int64_t> rollover;  ///< Databricks starts every part of a log so, counting from zero.
};

struct Environment {
  SettingLines settings;
};

struct ApplicationStart {
  std::string name, id, attempt;
  Time time{};
};

struct ApplicationEnd {
  Time time{};
  std::int64_t exit_code = 0;
};

/// A block manager's room for cached blocks.
struct StorageAdded {
  bool on_driver = false;
  Bytes memory;
};

struct ExecutorAdded {
  std::string id;
  Time time{};
  int cores = 0;
};

struct ExecutorRemoved {
  std::string id, reason;
  Time time{};
};

struct HeapSample {
  std::string executor;
  Bytes heap;
};

/// Jobs have no times before Spark 1.3.
struct JobStart {
  int id = 0;
  std::optional<Time> time;
  std::vector<int> stage_ids;
  std::optional<std::int64_t> execution_id;
  std::string description, pool;
  SettingLines settings;
};

struct JobEnd {
  int id = 0;
  std::optional<Time> time;
  std::optional<std::string> failure;
};

/// A stage's submission or its completion, which repeats all that the submission said.
struct StageInfo {
  Stage stage;
  std::optional<Time> submitted;
  std::vector<Accumulated> accumulated;
  /// A submission's line, if only its ids and task count were parsed. It lasts as long as its chunk.
  std::string_view unparsed;
};

inline bool is_local(std::string_view locality) { return locality != "RACK_LOCAL" && locality != "ANY"; }

struct TaskEnded {
  int stage_id = 0, stage_attempt = 0;
  std::string executor;
  std::string error;
  Bytes heap;
  Task task;
};

struct ExecutionStart {
  std::int64_t id = 0;
  std::optional<std::int64_t> root_id;
  std::string description;
  Time time{};
  SettingLines settings;
};

/// A plan that is not parsed yet, because AQE will probably replace it.
struct PlanText {
  std::int64_t execution_id = 0;
  bool update = false;
  std::string_view json;  ///< An object with a "sparkPlanInfo" member. It lasts as long as its line.
};

struct DriverUpdates {
  std::vector<Accumulated> accumulated;
};

struct ExecutionEnd {
  std::int64_t id = 0;
  Time time{};
  std::optional<std::string> error;  ///< Empty after a success. Spark logs it from 3.4 on.
};

struct StreamingQuery {};

struct DamagedLine {
  std::int64_t line = 0;
};

/// The file stops inside a line, or inside a compressed block.
struct Cut {
  bool in_application_end = false;
};

using Event =
    std::variant<LogStart, Environment, ApplicationStart, ApplicationEnd, ExecutorAdded, ExecutorRemoved,
                 HeapSample, StorageAdded, JobStart, JobEnd, StageInfo, TaskEnded, ExecutionStart, PlanText,
                 DriverUpdates, ExecutionEnd, StreamingQuery, DamagedLine, Cut>;

}  // namespace gluesim::inputs::events
