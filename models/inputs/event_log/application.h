#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "models/inputs/event_log/event.h"
#include "models/inputs/event_log/plan.h"
#include "models/platform/limits.h"

namespace gluesim::inputs::events {

/// Throws UnreadableLog past the limit.
void check_task_count(std::int64_t count);

/// Records in the order of their first mention. Any event about one creates it.
template <class Key, class Record>
class Records {
 public:
  std::uint32_t position(const Key& key) {
    const auto [entry, added] = positions_.try_emplace(key, static_cast<std::uint32_t>(all.size()));
    if (added) {
      if (all.size() == limits::records) {
        throw UnreadableLog(fmt::format("it has more than {} {}, which is the limit; use a shorter run",
                                        limits::records, Record::plural));
      }
      all.emplace_back().key = key;
    }
    return entry->second;
  }
  Record& operator[](const Key& key) { return all[position(key)]; }

  std::vector<Record> all;

 private:
  std::unordered_map<Key, std::uint32_t> positions_;
};

struct ExecutorRecord {
  static constexpr const char* plural = "executors";
  std::string key;
  std::optional<Time> added, removed;
  int cores = 0;
  std::string removal_reason;
  Bytes peak_heap;
};

struct StageRecord {
  static constexpr const char* plural = "stages";
  std::int64_t key = 0;
  Stage stage;  ///< Its tasks' executors are positions in Application::executors.
  std::optional<Time> submitted;
  bool described = false;  ///< By its submission or its completion.
  std::string submission;  ///< Its line, which needs parsing only if no completion follows.
};

struct JobRecord {
  static constexpr const char* plural = "jobs";
  int key = 0;
  std::optional<JobStart> start;  ///< Its settings have moved to Application::setting_sets.
  std::optional<JobEnd> end;
  std::uint32_t settings = 0;
};

struct ExecutionRecord {
  static constexpr const char* plural = "SQL executions";
  std::int64_t key = 0;
  std::optional<ExecutionStart> start;
  std::optional<ExecutionEnd> end;
  std::string plan_text;                  ///< The latest, while another may still come.
  std::optional<std::int64_t> plan_part;  ///< The part of the log that had the latest update.
  Plan plan;
};

struct SettingSet {
  static constexpr const char* plural = "sets of settings";
  SettingLines key;
};

/// One file of a log.
struct Part {
  std::string name;        ///< Empty when it is the whole input.
  std::int64_t order = 0;  ///< Later parts have larger ones.
};

/// What the reading itself shows to be wrong with a log.
struct Damage {
  std::int64_t lines = 0;
  std::string first_line;  ///< "line 4 of events_2"
  std::int64_t plans = 0;
  std::set<std::int64_t> cut_parts;  ///< By their order.
  Notes missing_parts;
  bool cut_at_end = false;
};

/// The events of one application. They may come in any order: Spark's queues do not keep one, and an archive
/// holds the parts of a rolling log in any.
class Application {
 public:
  /// Throws UnreadableLog past a limit.
  void add(Event& event, const Part& part);
  /// Parses the plans that still wait for their execution's end.
  void settle_plans();
  /// Parses the submissions of stages that never completed.
  void settle_stages();

  std::int64_t event_count = 0;
  std::string spark_version;
  bool log_started = false;  ///< It has the line that a log begins with.
  std::set<std::int64_t> rollovers;
  std::optional<SettingLines> settings;
  std::optional<ApplicationStart> start;
  std::optional<ApplicationEnd> end;
  bool streaming = false;
  Bytes storage_memory;
  Time first_launch = Time::max(), last_finish = Time::min();  ///< Of all tasks.
  Records<std::string, ExecutorRecord> executors;
  Records<std::int64_t, StageRecord> stages;
  Records<int, JobRecord> jobs;
  Records<std::int64_t, ExecutionRecord> executions;
  Records<SettingLines, SettingSet> setting_sets;
  std::vector<Accumulation> accumulations;
  PlanParser plan_parser;
  Damage damage;

 private:
  friend struct EventVisitor;
  void settle_plan(ExecutionRecord& execution);
  void parse_plan(ExecutionRecord& execution, std::string_view json);

  std::int64_t settings_part_ = 0;
  std::int64_t declared_tasks_ = 0, ended_tasks_ = 0;
  double metrics_total_ = 0;
  std::int64_t driver_updates_ = 0;
  std::size_t waiting_plan_bytes_ = 0;
};

}  // namespace gluesim::inputs::events
