#include "models/whatif/fleet/fleet.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <set>
#include <tuple>
#include <utility>

#include "models/base/lists.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/fit/stray_dates.h"
#include "models/platform/parallel.h"
#include "models/whatif/fleet/audit.h"

namespace gluesim::whatif {
namespace {

using recording::Records;

/// A file that has the runs or the metrics of several jobs, read once for them all.
struct SharedRecords {
  Records rest;
  std::map<std::string, std::vector<recording::RunRecord>> runs_by_job;
  std::map<std::string, std::vector<recording::MetricSeries>> metrics_by_run;  ///< Those that name one.
};

class Auditor {
 public:
  Auditor(const inputs::Survey& survey, const inputs::InputSet& inputs, const FleetQuestion& question,
          const glue::Catalogue& catalogue)
      : survey_(survey), inputs_(inputs), question_(question), catalogue_(catalogue) {
    std::vector<std::int64_t> starts;
    for (const inputs::RecordFile& file : survey.record_files)
      starts.insert(starts.end(), file.newest_starts_ms.begin(), file.newest_starts_ms.end());
    newest_record_ms_ = fit::newest_believed(starts);
    for (const inputs::LoggedRun& log : survey.logs) starts.push_back(log.start_epoch_ms);
    newest_run_ms_ = std::max(newest_record_ms_, fit::newest_believed(std::move(starts)));
  }

  Fleet audit() && {
    fleet_ = {.problems = survey_.problems, .logs = survey_.logs.size()};
    Records defined = read_definitions();
    const Groups groups = group_by_job(survey_, std::move(defined.jobs));
    fleet_.duplicate_logs = groups.duplicate_logs;
    for (const inputs::Problem& problem : groups.problems) report(problem.input, problem.message);
    read_shared_records(groups);
    place_in_pipelines(defined.flows, groups);
    note_unused_patterns(groups);

    fleet_.jobs.resize(groups.jobs.size());
    for_each_index("Auditing jobs", groups.jobs.size(), [&](std::size_t i) {
      try {
        audit_one(groups.jobs[i], fleet_.jobs[i]);
      } catch (const InputError& error) {
        fleet_.jobs[i].notes.emplace_back(error.what());
      }
    });
    for (const auto& [input, message] : problems_) fleet_.problems.push_back({input, message});
    std::stable_sort(fleet_.problems.begin(), fleet_.problems.end(),
                     [](const inputs::Problem& a, const inputs::Problem& b) { return a.input < b.input; });
    return std::move(fleet_);
  }

 private:
  void report(const std::string& input, const std::string& message) {
    const std::lock_guard guard(lock_);
    problems_.emplace(input, message);
  }

  /// A survey reads little of each run, so a file can turn out to be bad only now.
  Records read_or_report(const std::string& name) {
    try {
      return read_again<Records>(inputs_, name);
    } catch (const InputError& error) {
      report(name, error.what());
      return {};
    }
  }

  Records read_definitions() {
    std::vector<Records> files(survey_.record_files.size());
    for_each_index(files.size(), [&](std::size_t i) {
      if (!survey_.record_files[i].has_definitions) return;
      Records read = read_or_report(survey_.record_files[i].input);
      files[i] = {.jobs = std::move(read.jobs), .flows = std::move(read.flows)};
    });
    Records all;
    for (Records& file : files) all.append(std::move(file));
    return all;
  }

  void read_shared_records(const Groups& groups) {
    std::map<std::string_view, int> readers;
    std::vector<std::pair<const std::string, SharedRecords>*> files;
    for (const JobFiles& job : groups.jobs) {
      for (const std::string& name : job.record_files) {
        if (++readers[name] == 2) files.push_back(&*shared_.try_emplace(name).first);
      }
    }
    for_each_index(files.size(), [&](std::size_t i) {
      SharedRecords& file = files[i]->second;
      file.rest = read_or_report(files[i]->first);
      for (recording::RunRecord& run : std::exchange(file.rest.runs, {}))
        file.runs_by_job[run.job_name].push_back(std::move(run));
      for (recording::MetricSeries& series : std::exchange(file.rest.metrics, {}))
        (series.run_id.empty() ? file.rest.metrics : file.metrics_by_run[series.run_id])
            .push_back(std::move(series));
    });
  }

  Records records_of(const JobFiles& job) {
    Records all;
    std::vector<const SharedRecords*> with_metrics;
    for (const std::string& name : job.record_files) {
      const auto file = shared_.find(name);
      if (file == shared_.end()) {
        all.append(read_or_report(name));
        continue;
      }
      const Records& rest = file->second.rest;
      Records own{.metrics = rest.metrics, .notes = rest.notes, .has_last_page = rest.has_last_page};
      if (const auto runs = file->second.runs_by_job.find(job.name); runs != file->second.runs_by_job.end())
        own.runs = runs->second;
      all.append(std::move(own));
      if (!file->second.metrics_by_run.empty()) with_metrics.push_back(&file->second);
    }
    std::erase_if(all.runs, [&](const recording::RunRecord& run) { return run.job_name != job.name; });
    for (const SharedRecords* file : with_metrics) {
      for (const recording::RunRecord& run : all.runs) {
        if (const auto series = file->metrics_by_run.find(run.id); series != file->metrics_by_run.end())
          all.metrics.insert(all.metrics.end(), series->second.begin(), series->second.end());
      }
    }
    all.jobs.clear();
    if (job.definition) all.jobs.push_back(*job.definition);
    return all;
  }

  fit::JobHistory history_of(const Records& records, const std::string& name,
                             std::vector<std::string>& notes) const {
    try {
      return fit::history_of(records, name, catalogue_, question_.pricing,
                             {.lenient = true, .now_epoch_ms = newest_record_ms_});
    } catch (const InputError& error) {
      notes.emplace_back(error.what());
      return {.name = name};
    }
  }

  std::optional<UsualTime> usual_time_of(const JobFiles& files) {
    FleetJob scratch;
    const fit::JobHistory history = history_of(records_of(files), files.name, scratch.notes);
    std::vector<fit::PastRuns> kinds = runs_by_kind(keep_ledger(history, {}, newest_record_ms_, scratch));
    std::optional<UsualTime> usual;
    for (fit::PastRuns& runs : kinds) {
      const Duration longest = longest_of(runs);
      runs.resize(std::min(runs.size(), fit::recent_runs));
      const Duration time = fit::usual_time(runs) + runs.front()->wall_time - runs.front()->execution_time;
      // On such a night the slack of a usual one is not there.
      const bool has_heavy_runs = longest > time * fit::widest_ratio;
      if (!usual || time < usual->wall_time) usual = UsualTime{time, kinds.size() > 1 || has_heavy_runs};
    }
    if (!usual && !files.logs.empty() && files.logs.front()->whole)
      usual = UsualTime{files.logs.front()->length};
    return usual;
  }

  void place_in_pipelines(const std::vector<recording::Flow>& flows, const Groups& groups) {
    std::set<std::string_view> members;
    for (const recording::Flow& flow : flows) {
      for (const recording::Flow::Step& step : flow.steps) members.insert(step.job);
    }
    std::map<std::string, UsualTime> times;
    for_each_index(flows.empty() ? 0 : groups.jobs.size(), [&](std::size_t i) {
      const auto time = members.contains(groups.jobs[i].name) ? usual_time_of(groups.jobs[i]) : std::nullopt;
      const std::lock_guard guard(lock_);
      if (time) times[groups.jobs[i].name] = *time;
    });
    for (const recording::Flow& flow : flows) {
      const FleetPipeline& pipeline = fleet_.pipelines.emplace_back(find_slack(flow, times));
      for (const FleetPipeline::Member& member : pipeline.members) {
        const Room here{pipeline.name, member.stretch};
        Room& room = rooms_.try_emplace(member.job, here).first->second;
        if (here.stretch < room.stretch) room = here;
      }
    }
  }

  void note_unused_patterns(const Groups& groups) {
    constexpr std::size_t most_named = 10;
    std::set<std::string> names;
    for (const JobFiles& job : groups.jobs) names.insert(job.name);
    const std::vector<std::string> unused = question_.policy.unused_patterns(names);
    const auto note = [&](const std::string& what) {
      fleet_.notes.add(Code::pattern_not_used, question_.policy.file(), what);
    };
    for (std::size_t i = 0; i < std::min(unused.size(), most_named); ++i) note(in_quotes(unused[i]));
    if (unused.size() > most_named)
      note(count_of(static_cast<std::int64_t>(unused.size() - most_named), "other pattern"));
  }

  void audit_one(const JobFiles& files, FleetJob& job) {
    job.name = files.name;
    job.evidence = "run records";
    const Records records = records_of(files);
    const fit::JobHistory history = history_of(records, files.name, job.notes);
    add_each_once(job.notes, history.notes.warnings());
    job.not_modelled = history.not_modelled;
    job.logs_events = files.definition && fit::logs_events(fit::definition_of(&*files.definition, nullptr));

    const inputs::Terms own = question_.policy.terms_of(files.name),
                        terms = with_defaults(own, question_.terms);
    const auto place = rooms_.find(files.name);
    const std::optional<Room> room = place == rooms_.end() ? std::nullopt : std::optional(place->second);
    Goal goal{.deadline = terms.deadline, .max_slowdown = terms.max_slowdown};
    // The fleet's slowdown is that of a pipeline's end. A policy's is the job's own.
    if (room && room->stretch > 1 && !terms.deadline && !own.max_slowdown)
      goal.max_slowdown = std::floor(100 * (room->stretch * (1 + goal.slowdown()) - 1) + 1e-9) / 100;
    const std::size_t notes_on_records = job.notes.size();
    Sizing sizing = size_job(
        {files, records, history, inputs_, question_.pricing, catalogue_, goal, terms.worker_types}, job);
    job.left_alone = terms.leave_alone.value_or(false);
    if (job.left_alone) {
      job.recommended.reset();
      job.first_finding.reset();
      job.notes.resize(notes_on_records);
    }

    Notes strays;
    fit::redate_strays(sizing.logged_runs, newest_run_ms_, strays);
    add_each_once(job.notes, strays.warnings());
    const std::int64_t now_ms =
        history.runs.empty() && history.running.empty() ? newest_run_ms_ : newest_record_ms_;
    Ledger ledger = keep_ledger(history, sizing.logged_runs, now_ms, job);
    if (job.runs == 0 && job.notes.empty()) job.notes.emplace_back("no run of it is here");
    if (history.streams && ledger.today != nullptr && ledger.today->config.auto_scaling == true)
      job.notes.emplace_back("a stream's record does not say how many workers it held, so all are billed");
    job.loads = find_loads(ledger);
    for (const std::string& name : history.recurring_arguments) job.load_arguments.push_back(redact(name));
    audit_job({history, sizing, terms, room, question_.pricing, catalogue_, now_ms, std::move(ledger), job});
  }

  const inputs::Survey& survey_;
  const inputs::InputSet& inputs_;
  const FleetQuestion& question_;
  const glue::Catalogue& catalogue_;
  std::int64_t newest_record_ms_ = 0;
  std::int64_t newest_run_ms_ = 0;  ///< Of records and logs alike.
  std::map<std::string, SharedRecords> shared_;
  std::map<std::string, Room> rooms_;
  std::mutex lock_;
  std::map<std::string, std::string> problems_;  ///< By input.
  Fleet fleet_;
};

std::tuple<Usd, Usd, Usd> rank_of(const FleetJob& job) {
  Usd waste;
  for (const FleetFinding& finding : job.findings) {
    if (!finding.safe && !finding.is_offer()) waste = waste + finding.saves.value_or(Usd());
  }
  return {job.monthly_saving.value_or(Usd()), waste, job.monthly_cost.value_or(Usd())};
}

}  // namespace

Fleet audit_fleet(const inputs::Survey& survey, const inputs::InputSet& inputs, const FleetQuestion& question,
                  const glue::Catalogue& catalogue) {
  // A question that cannot be asked is one error, and not one for each job.
  glue::resolve_cluster(catalogue, {}, question.pricing);
  Goal{.deadline = question.terms.deadline, .max_slowdown = question.terms.max_slowdown}.aim(Duration());
  if (question.terms.glue_version) inputs::target_version(catalogue, *question.terms.glue_version);

  Fleet fleet = Auditor(survey, inputs, question, catalogue).audit();
  std::stable_sort(fleet.jobs.begin(), fleet.jobs.end(),
                   [](const FleetJob& a, const FleetJob& b) { return rank_of(a) > rank_of(b); });
  return fleet;
}

}  // namespace gluesim::whatif
