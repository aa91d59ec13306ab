#include "models/answers/report/job_change.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/glue/arguments.h"
#include "models/glue/used_settings.h"
#include "models/whatif/sweep/yardstick.h"

namespace gluesim::answers {
namespace {

using whatif::Prediction;
using workload::Config;

void change_arguments(const glue::Cluster& from, const glue::Cluster& to, JobChange& change) {
  const auto set = [&](std::string_view key, std::string value) {
    change.arguments.emplace(key, std::move(value));
  };
  change.arguments = glue::scaling_arguments(from, to);
  if (to.lake_formation != from.lake_formation)
    set(glue::lake_formation_argument, to.lake_formation ? "true" : "false");
  if (to.s3_shuffle && !from.s3_shuffle) set(glue::s3_shuffle_argument, "true");
  if (from.s3_shuffle && !to.s3_shuffle)
    change.steps.push_back(
        fmt::format("Remove {} from the job's arguments first.", glue::s3_shuffle_argument));
  if (to.asked.executor_cores && to.asked.executor_cores != from.asked.executor_cores)
    set(glue::cores_argument, std::to_string(*to.asked.executor_cores));
}

/// The job's own cores and heap would follow it to a type that was simulated without them.
void drop_own_shape(const glue::Cluster& from, const glue::Cluster& to, JobChange& change) {
  const bool sets_cores = to.asked.executor_cores || to.asked.conf.contains(glue::cores_setting);
  const bool had_own_cores = from.hardware.cores != from.hardware.vcpus && to.worker_type != from.worker_type;
  if (to.notes.has(Code::cores_dropped) ||
      (had_own_cores && !sets_cores && to.hardware.cores == to.hardware.vcpus))
    change.steps.emplace_back("Remove any setting of executor cores from the job's arguments first.");
  if (from.has_own_heap && !to.has_own_heap && !to.conf.contains("spark.executor.memory"))
    change.steps.emplace_back("Remove any setting of executor or driver memory from the job's --conf first.");
}

void change_settings(const Prediction& today, const Prediction& choice, JobChange& change) {
  const std::vector<Note>& notes = choice.notes.all();
  for (const auto& setting : glue::used_settings(choice.config)) {
    const auto& [key, value] = setting;
    const bool pinned = std::any_of(notes.begin(), notes.end(), [&](const Note& note) {
      return note.code == Code::script_pins_setting && !note.facts.empty() &&
             note.facts.front() == Note::Fact(setting.first);
    });
    const auto now = today.cluster.conf.find(key);
    if (pinned) {
      change.steps.push_back(fmt::format("The script sets {} itself: make it {} there.", key, value));
    } else if (now == today.cluster.conf.end() || now->second != value) {
      change.conf.insert(setting);
    }
  }
}

/// The job may well have Glue's default Timeout, which would stop a slow run of this slower choice.
std::optional<Duration> timeout_past_default(const Prediction& today, const Prediction& choice) {
  const Duration slow = whatif::slow_time(choice);
  if (!choice.cluster.timeout_is_assumed || slow <= choice.cluster.timeout ||
      choice.bill.execution_time <= today.bill.execution_time)
    return std::nullopt;
  return whatif::timeout_for(slow, Duration());
}

auto minutes_in(Duration time) { return std::chrono::ceil<std::chrono::minutes>(time).count(); }

}  // namespace

std::optional<JobChange> change_between(const Prediction& today, const Prediction& choice) {
  const glue::Cluster &from = today.cluster, &to = choice.cluster;
  if (!to.is_glue_type && !to.notes.has(Code::unknown_worker_type)) return std::nullopt;
  // Today's value may only be assumed, so one that was asked for is set even where it looks the same.
  const auto is_asked = [&](auto member) {
    return choice.config.*member && choice.config.*member != today.config.*member;
  };
  JobChange change{.worker_type = to.worker_type, .workers = to.workers};
  if (to.execution_class != from.execution_class || is_asked(&Config::execution_class))
    change.execution_class = to.execution_class == workload::ExecutionClass::flex ? "FLEX" : "STANDARD";
  if (to.glue_version != from.glue_version || is_asked(&Config::glue_version))
    change.glue_version = to.glue_version;
  if (is_asked(&Config::timeout))
    change.timeout_minutes = minutes_in(to.timeout);
  else if (const std::optional<Duration> needed = timeout_past_default(today, choice))
    change.timeout_minutes = minutes_in(*needed);
  if (is_asked(&Config::max_retries)) change.max_retries = to.max_retries;
  change_arguments(from, to, change);
  drop_own_shape(from, to, change);
  change_settings(today, choice, change);
  if (!from.record && !from.notes.has(Code::graviton) && glue::at_least(from.glue_version, "6.1"))
    change.steps.emplace_back(
        "A log does not show Graviton: if the job's type ends in .GRAVITON, keep that ending.");
  return change;
}

}  // namespace gluesim::answers
