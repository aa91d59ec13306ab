#include "models/fit/with_records.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/error.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/fit/fit.h"
#include "models/fit/history.h"
#include "models/fit/run_groups.h"
#include "models/recording/run_identity.h"

namespace gluesim::fit {
namespace {

using recording::Ending;
using recording::Origin;
using recording::Recording;
using recording::Records;
using recording::RunRecord;
using workload::Workload;

/// Keeps each run once, in its fullest log, and no driver log beside an event log.
void drop_repeats(std::vector<Recording>& logs, Notes& notes) {
  const auto fullness = [](const Recording& log) {
    return std::tuple(log.origin == Origin::event_log, log.complete(), log.end);
  };
  std::vector<Recording> kept;
  for (Recording& log : logs) {
    const auto twin = std::find_if(kept.begin(), kept.end(),
                                   [&](const Recording& other) { return recording::same_run(log, other); });
    if (twin == kept.end()) {
      kept.push_back(std::move(log));
      continue;
    }
    if (fullness(log) > fullness(*twin)) std::swap(log, *twin);
    notes.add(Code::repeated_run, log.path, twin->path);
  }
  if (std::any_of(kept.begin(), kept.end(),
                  [](const Recording& log) { return log.origin == Origin::event_log; })) {
    std::erase_if(kept, [&](const Recording& log) {
      if (log.origin == Origin::driver_log) notes.add(Code::driver_log_left_out, log.path);
      return log.origin == Origin::driver_log;
    });
  }
  logs = std::move(kept);
}

/// The job in the records that the log is of. Nothing where they name no job.
std::optional<std::string> job_in(const Records& records, const Recording& log) {
  if (const RunRecord* run = recording::find_run(records, log); run != nullptr && !run->job_name.empty())
    return run->job_name;
  const std::vector<std::string> names = job_names(records);
  if (names.empty()) return std::nullopt;
  const std::string logged = recording::glue_job_of(log);
  if (std::find(names.begin(), names.end(), logged.empty() ? log.app_name : logged) != names.end())
    return logged.empty() ? log.app_name : logged;
  if (names.size() == 1 && (logged.empty() || names.front().empty())) return names.front();
  throw InputError(
      fmt::format("{}: the log is of {}, but the records are of {}; give the records of its own job",
                  log.path, in_quotes(logged.empty() ? log.app_name : logged),
                  names.size() == 1 ? in_quotes(names.front()) : count_of(std::ssize(names), "other job")));
}

const RunRecord* record_of(const Records& records, const Recording& log, bool only_log) {
  if (const RunRecord* run = recording::find_run(records, log)) return run;
  // One log and one record that nothing sets apart were given as a pair.
  return only_log && records.runs.size() == 1 && recording::run_id_of(log).empty() ? &records.runs.front()
                                                                                   : nullptr;
}

/// Glue uploads a log every 30 seconds, so a healthy run's may lack its end, and a failed run's its failure.
void settle_ending(Recording& log, const RunRecord& run) {
  if (run.state == "SUCCEEDED" && log.ending == Ending::no_application_end) {
    log.ending = Ending::finished;
    log.notes.remove(Code::log_has_no_end);
    log.notes.remove(Code::driver_log_has_no_end);
  } else if (run.state == "SUCCEEDED" && log.ending == Ending::failed && log.complete()) {
    log.ending = Ending::finished;  // The script caught the failure of its last Spark job.
    log.notes.remove(Code::run_failed);
    log.notes.remove(Code::run_failed_by_driver_log);
  } else if (run.state == "FAILED" || run.state == "TIMEOUT" || run.state == "STOPPED" ||
             run.state == "ERROR") {
    if (log.ending != Ending::cut_off) log.ending = Ending::failed;
    // When the driver dies its log just stops, and only the record says why.
    if (!run.error.empty() && !log.jobs.empty() && !log.jobs.back().failure)
      log.jobs.back().failure = run.error;
    log.notes.add(Code::record_says_failed, run.state, run.error.empty() ? "" : ": ", run.error);
  } else if (run.state == "RUNNING" && log.ending == Ending::no_application_end) {
    log.ending = Ending::cut_off;
  }
}

/// What the records add to a log. On settings the log is believed, since the job may have changed since.
workload::Config known_of(const glue::JobDefinition& definition, bool of_this_run, const Recording& log,
                          const glue::Catalogue& catalogue, Notes& notes) {
  workload::Config known = glue::to_config(definition);
  if (known.glue_version == glue::automatic_version) known.glue_version.reset();  // The log tells which ran.
  const glue::GlueVersion* version = catalogue.find_version(known.glue_version.value_or(""));
  if (version != nullptr && !log.spark_version.empty()) {
    if (glue::release_line(version->spark) != glue::release_line(log.spark_version)) {
      if (of_this_run) {
        notes.add(Code::record_has_other_version, log.path, *known.glue_version, log.spark_version);
      }
      known.glue_version.reset();
    }
  }
  const auto setting = log.settings.find("spark.dynamicAllocation.enabled");
  const bool scaled = setting != log.settings.end() && lowercase(setting->second) == "true";
  const int cores =
      known.executor_cores.value_or(known.worker_type ? glue::default_cores(catalogue, known) : 0);
  const bool other_shape =
      known.worker_type && !log.executors.empty() && log.executors.front().cores != cores;
  if (log.origin == Origin::event_log) known.conf.clear();
  if (log.origin == Origin::event_log || scaled || !of_this_run) known.auto_scaling.reset();
  if (of_this_run) {
    if (other_shape) {
      notes.add(Code::record_has_other_cores, log.path, count_of(log.executors.front().cores, "core"),
                *known.worker_type, cores);
    }
    return known;
  }
  known.executor_cores.reset();
  known.lake_formation.reset();
  known.glue_version.reset();
  if (other_shape) known.worker_type.reset();
  if (other_shape || !scaled) known.workers.reset();
  if (other_shape) known.execution_class.reset();
  return known;
}

void take_unlogged_start(const RunRecord& run, const Recording& log, workload::Workload& workload) {
  if (!run.execution_time || run.state != "SUCCEEDED" || log.ending != Ending::finished || log.jobs_missing)
    return;
  const Duration unlogged = *run.execution_time - log.end;
  // ExecutionTime is in whole seconds. The longest usual start-up is assumed, and decides only a warning.
  constexpr Duration rounding = std::chrono::seconds(1), usual_at_most = std::chrono::minutes(2);
  if (unlogged < -rounding) {
    workload.notes.add(Code::record_shorter_than_log, log.path, *run.execution_time);
    return;
  }
  workload.baseline.unlogged_start = std::max(unlogged, Duration());
  workload.notes.add(Code::recorded_startup, *workload.baseline.unlogged_start);
  if (unlogged > usual_at_most) {
    workload.notes.add(Code::long_startup, log.path, unlogged);
  }
}

/// What the job's other runs are like, so that advice is for the job and not for the nights that were logged.
void take_history(const JobHistory& history, const Records& records, const std::vector<Recording>& logs,
                  Workload& workload) {
  PastRuns logged;
  for (const Recording& log : logs) {
    const RunRecord* record = log.covers_whole_job() ? record_of(records, log, logs.size() == 1) : nullptr;
    if (record == nullptr) continue;
    for (const PastRun& run : history.runs) {
      if (run.id == record->id && run.started_epoch_ms == record->started_epoch_ms) logged.push_back(&run);
    }
  }
  workload.history = summarise_groups(history, logged);
  workload.runs_per_month = good_runs_per_month(history);
}

}  // namespace

LoadedJob fit_job(std::vector<Recording> logs, const Records& records, const glue::Catalogue& catalogue,
                  const ForEach& for_each) {
  Notes notes = records.notes;
  drop_repeats(logs, notes);
  for (Recording& log : logs) {
    if (const RunRecord* run = record_of(records, log, logs.size() == 1)) settle_ending(log, *run);
  }
  const Recording& first = logs.front();
  const RunRecord* const run = record_of(records, first, logs.size() == 1);
  const std::optional<std::string> name = job_in(records, first);
  const glue::JobDefinition definition = definition_of(name ? find_job(records, *name) : nullptr, run);
  if (const auto kind = glue::why_not_modelled(definition)) {
    throw InputError(
        fmt::format("{}: its records say that it is {}, which gluesim does not model", first.path, *kind));
  }
  if (!records.runs.empty() && recording::find_run(records, first) == nullptr) {
    notes.add(run == nullptr ? Code::no_record_of_run : Code::record_taken_for_run, first.path);
  }
  workload::Config known;
  try {
    known = known_of(definition, run != nullptr, first, catalogue, notes);
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("the records of job {}: {}", in_quotes(name.value_or("")), redact(error.what())));
  }

  workload::Workload workload;
  std::optional<recording::RunSummary> only_run;
  for_each(logs.size() == 1 ? 2 : 1, [&](std::size_t part) {
    if (part == 0) workload = fit(logs, catalogue, known, for_each);
    if (part == 1) only_run = recording::summarise(first);
  });
  if (name && !name->empty()) workload.name = *name;
  if (run != nullptr) take_unlogged_start(*run, first, workload);
  // A run that cannot be priced must not stop a job whose log is sound.
  if (name)
    take_history(history_of(records, *name, catalogue, {}, {.lenient = true}), records, logs, workload);
  for (const Recording& log : logs) {
    std::optional<Bytes>& peak = workload.capacity.driver_peak_heap;
    if (log.driver_peak_heap > peak.value_or(Bytes())) peak = log.driver_peak_heap;
  }
  if (uses_bookmarks(definition)) {
    for (workload::Source& source : workload.sources)
      source.bookmarks = source.bookmarks || source.dynamic_frame;
  }
  if (first.origin == Origin::driver_log) notes.add(Code::driver_log);
  workload.notes.add(notes);

  return {std::move(workload), std::move(logs), std::move(only_run)};
}

}  // namespace gluesim::fit
