#include "models/inputs/aws/saved_records.h"

#include <fmt/core.h>

#include <map>

#include "models/base/json_value.h"
#include "models/base/text.h"
#include "models/base/timestamp.h"
#include "models/glue/arguments.h"
#include "models/glue/job_definition.h"

namespace gluesim::inputs {
namespace {

std::string modelled_chain(const std::string& chain) {
  return glue::conf_chain(
      glue::to_config({.default_arguments = {{"--conf", chain}}, .is_recorded = true}).conf);
}

/// Stands in for the values of arguments. Equal values get equal labels, so that runs can still be grouped.
class Labels {
 public:
  std::string of(const std::string& key, const std::string& value) {
    auto& seen = numbers_[key];
    return fmt::format("(value {})", seen.try_emplace(value, seen.size() + 1).first->second);
  }

 private:
  std::map<std::string, std::map<std::string, std::size_t>> numbers_;
};

JsonValue arguments_json(const Properties& arguments, Labels& labels) {
  JsonValue kept = JsonValue::object();
  for (const auto& [key, value] : arguments) {
    const bool is_switch = key.starts_with("--enable-") && (value == "true" || value == "false");
    if (key == "--conf") {
      kept.set(key, modelled_chain(value));
    } else if (glue::is_modelled_argument(key) || key == "--job-bookmark-option" ||
               key == glue::s3_shuffle_argument || is_switch) {
      kept.set(key, value);
    } else {
      kept.set(redact(key), labels.of(key, value));
    }
  }
  return kept;
}

void set_text(JsonValue& record, std::string_view key, const std::string& text) {
  if (!text.empty()) record.set(key, text);
}

template <class T>
void set_given(JsonValue& record, std::string_view key, const std::optional<T>& value) {
  if (value) record.set(key, *value);
}

void set_capacity(JsonValue& record, const Capacity& capacity) {
  set_text(record, "WorkerType", capacity.worker_type);
  set_given(record, "NumberOfWorkers", capacity.workers);
  set_given(record, "MaxCapacity", capacity.max_capacity);
  set_text(record, "GlueVersion", capacity.glue_version);
  set_text(record, "ExecutionClass", capacity.execution_class);
  set_given(record, "Timeout", capacity.timeout_minutes);
}

void set_time(JsonValue& record, std::string_view key, std::optional<std::int64_t> epoch_ms) {
  if (!epoch_ms) return;
  // As a number, only a time from 2001 to 2286 could be read again.
  std::string text = format_timestamp(*epoch_ms);
  record.set(key, text.insert(text.size() - 1, fmt::format(".{:03}", *epoch_ms % 1000)));
}

}  // namespace

std::string to_saved_json(const JobRecord& job) {
  Labels labels;
  JsonValue record =
      JsonValue::object({{"Name", job.name},
                         {"Command", JsonValue::object({{"Name", job.command}})},
                         {"DefaultArguments", arguments_json(job.default_arguments, labels)},
                         {"NonOverridableArguments", arguments_json(job.non_overridable_arguments, labels)}});
  set_capacity(record, job.capacity);
  set_given(record, "MaxRetries", job.max_retries);
  return JsonValue::object({{"Job", record}}).dump();
}

std::string to_saved_json(std::span<const RunRecord> runs) {
  JsonValue records = JsonValue::array();
  Labels labels;
  for (const RunRecord& run : runs) {
    JsonValue record = JsonValue::object({{"Id", run.id},
                                          {"JobName", run.job_name},
                                          {"Attempt", run.attempt},
                                          {"JobRunState", run.state},
                                          {"Arguments", arguments_json(run.arguments, labels)}});
    set_time(record, "StartedOn", run.started_epoch_ms);
    set_time(record, "CompletedOn", run.completed_epoch_ms);
    set_given(record, "ExecutionTime", run.execution_time);
    set_given(record, "DPUSeconds", run.dpu_seconds);
    set_text(record, "ErrorMessage", run.error);
    set_capacity(record, run.capacity);
    records.push(std::move(record));
  }
  return JsonValue::object({{"JobRuns", records}}).dump();
}

}  // namespace gluesim::inputs
