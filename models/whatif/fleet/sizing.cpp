#include "models/whatif/fleet/sizing.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <unordered_set>

#include "models/base/lists.h"
#include "models/base/timestamp.h"
#include "models/whatif/explain/explain.h"
#include "models/whatif/records/estimate.h"

namespace gluesim::whatif {
namespace {

using recording::Recording;

FleetJob::Size size_of(const glue::Cluster& cluster, const glue::Bill& bill) {
  return {glue::describe(cluster), cluster.worker_type, cluster.workers, bill.wall_time, bill.cost};
}

class Sizer {
 public:
  Sizer(const SizingQuestion& question, FleetJob& job)
      : asked_(question), files_(question.files), history_(question.history), job_(job) {}

  Sizing size() && {
    if (!job_.not_modelled && !files_.logs.empty()) noting_errors([&] { size_from_logs(); });
    if (!job_.recommended && !job_.not_modelled && !history_.runs.empty())
      noting_errors([&] { size_from_records(); });
    if (!files_.logs.empty()) add_logged_runs();
    return std::move(sizing_);
  }

 private:
  template <class Work>
  void noting_errors(Work work) {
    try {
      work();
    } catch (const std::exception& error) {
      job_.notes.emplace_back(error.what());
    }
  }

  /// The newest whole log of the best kind and, since inputs vary, a recent one that is much longer.
  std::vector<const inputs::LoggedRun*> logs_to_fit() const {
    std::unordered_set<std::int64_t> failed;
    for (const fit::PastRun& run : history_.runs) {
      if (!run.succeeded()) failed.insert(inputs::stable_hash(run.id));
    }
    const auto worth = [&](const inputs::LoggedRun* log) {
      return std::pair(log->whole && !failed.contains(log->run), log->is_event_log);
    };
    const auto newest = std::max_element(
        files_.logs.begin(), files_.logs.end(),
        [&](const inputs::LoggedRun* a, const inputs::LoggedRun* b) { return worth(a) < worth(b); });
    // Assumed: a span that holds a month end, and a difference that is well above Glue's noise.
    const std::int64_t oldest_ms = (*newest)->start_epoch_ms - static_cast<std::int64_t>(35 * day_ms);
    constexpr double much_longer = 1.25;
    const inputs::LoggedRun* longest = *newest;
    for (auto log = newest; log != files_.logs.end() && (*log)->start_epoch_ms >= oldest_ms; ++log) {
      const bool alike = worth(*log) == worth(*newest) &&
                         (*log)->peak_executors == (*newest)->peak_executors &&
                         (*log)->cores == (*newest)->cores;
      if (alike && (*log)->length > longest->length) longest = *log;
    }
    if (longest->length > (*newest)->length * much_longer) return {*newest, longest};
    return {*newest};
  }

  workload::RunGroup group_of(const inputs::LoggedRun& log, const workload::Workload& job) const {
    const glue::Cluster cluster = glue::resolve_cluster(asked_.catalogue, job.baseline, asked_.pricing);
    const Duration billed = glue::bill(cluster, log.length, {}, job.baseline.unlogged_start).execution_time;
    return {cluster.worker_type, cluster.workers, 1, billed, billed, log.input};
  }

  LoadedJob fit_logs() {
    const std::vector<const inputs::LoggedRun*> chosen = logs_to_fit();
    job_.evidence = chosen.front()->is_event_log ? "event log" : "driver log";
    const auto read = [&](std::size_t count) {
      std::vector<Recording> logs;
      for (std::size_t i = 0; i < count; ++i)
        logs.push_back(read_again<Recording>(asked_.inputs, chosen[i]->input));
      return fit::fit_job(std::move(logs), asked_.records, asked_.catalogue);
    };
    try {
      return read(chosen.size());
    } catch (const InputError&) {
      if (chosen.size() == 1) throw;
      // The script has changed since the longer run, or takes another path on such days.
      LoadedJob loaded = read(1);
      if (loaded.workload.history.empty()) {
        loaded.workload.history = {group_of(*chosen.front(), loaded.workload),
                                   group_of(*chosen.back(), loaded.workload)};
        loaded.workload.history.front().runs = static_cast<int>(files_.logs.size()) - 1;
      }
      return loaded;
    }
  }

  void size_from_logs() {
    LoadedJob loaded = fit_logs();
    if (loaded.workload.notes.has(Code::streaming_query)) {
      job_.not_modelled = "a streaming job";
      return;
    }
    workload::Config& recorded = loaded.workload.baseline.config;
    recorded = workload::overlay(recorded, asked_.pricing);
    const Sweep swept = sweep_allowed(loaded.workload);
    logged_config_ = recorded;
    logged_cluster_ = swept.today.cluster;
    unlogged_start_ = loaded.workload.baseline.unlogged_start;
    job_.today = size_of(swept.today.cluster, swept.today.bill);
    if (!history_.runs.empty() && resized_since(swept.today.cluster, history_.runs.front().tariff->config)) {
      job_.today.reset();
      job_.notes.push_back(fmt::format("its log is of {}, but it now runs on {}; fetch a newer one",
                                       glue::describe(swept.today.cluster),
                                       history_.runs.front().tariff->cluster));
      return;
    }
    add_warnings(swept.notes);
    if (!swept.recommended) {
      job_.notes.push_back(swept.reason);
      return;
    }
    const Prediction& pick = swept.candidates[*swept.recommended].prediction;
    job_.recommended = swept.keeps_today ? *job_.today : size_of(pick.cluster, pick.bill);
    sizing_.saving = swept.saving;
    sizing_.today = swept.today.cluster;
    if (!swept.keeps_today) sizing_.pick = pick.cluster;
    sizing_.reason = swept.reason;
    if (const auto finding = first_finding(loaded, {}, asked_.catalogue)) {
      job_.first_finding = {std::string(name_of(finding->kind)), finding->title};
    }
  }

  /// Those that bear on the size.
  void add_warnings(const Notes& notes) {
    for (const Note& note : notes.all()) {
      if (note.code == Code::heavy_runs_not_covered || note.code == Code::heavy_runs_failed ||
          note.code == Code::over_default_timeout)
        add_once(job_.notes, note.text());
    }
  }

  bool resized_since(const glue::Cluster& logged, const workload::Config& now) const {
    return !logged.auto_scaling && logged.is_glue_type && now.workers && now.worker_type &&
           (now.workers != logged.workers ||
            asked_.catalogue.worker_type(*now.worker_type).name != logged.worker_type);
  }

  void size_from_records() {
    const Advice advice = advise(history_, {.variants = {asked_.pricing}}, asked_.goal, asked_.catalogue);
    job_.today = size_of(advice.today.cluster, advice.today.bill);
    job_.evidence = "run records";
    add_warnings(advice.notes);
    sizing_.saving = advice.saving;
    if (!advice.recommended) {
      job_.notes.push_back(advice.reason);
      return;
    }
    const Estimate& pick = advice.candidates[*advice.recommended];
    job_.recommended = size_of(pick.cluster, pick.bill);
    sizing_.today = advice.today.cluster;
    if (!advice.keeps_today) sizing_.pick = pick.cluster;
    sizing_.reason = advice.reason;
    const auto by_metrics = [](const Estimate& estimate) { return estimate.basis == Basis::metrics; };
    if (std::any_of(advice.candidates.begin(), advice.candidates.end(), by_metrics))
      job_.evidence = "metrics";
  }

  bool is_allowed(const std::string& type) const {
    return !asked_.worker_types ||
           std::count(asked_.worker_types->begin(), asked_.worker_types->end(), type) > 0;
  }

  /// Types that are listed compete freely, so they are listed only where the usual rule picks another.
  Sweep sweep_allowed(const workload::Workload& workload) const {
    const auto over = [&](std::vector<std::string> types) {
      return sweep(workload, {.worker_types = std::move(types)}, asked_.goal,
                   {.ranges = false, .effort = 0, .threads = 1}, asked_.catalogue);
    };
    Sweep swept = over({});
    if (!asked_.worker_types || !swept.recommended ||
        is_allowed(swept.candidates[*swept.recommended].prediction.cluster.worker_type))
      return swept;
    const std::string& own = swept.today.cluster.worker_type;
    return over(is_allowed(own) ? std::vector{own} : *asked_.worker_types);
  }

  fit::PastRun to_run(const inputs::LoggedRun& log) {
    fit::PastRun run{.state = log.whole ? "SUCCEEDED" : "INCOMPLETE_LOG",
                     .started_epoch_ms = log.start_epoch_ms};
    if (!logged_cluster_) return run;
    glue::Cluster cluster = *logged_cluster_;
    const bool is_todays = log.cores == cluster.hardware.cores &&
                           (cluster.auto_scaling || log.peak_executors == cluster.hardware.executors);
    cluster.dpu_per_worker *= static_cast<double>(log.cores) / cluster.hardware.cores;
    cluster.workers += (log.peak_executors - cluster.hardware.executors) / cluster.executors_per_worker;
    const glue::Bill bill = glue::bill(cluster, log.length, log.executor_time, unlogged_start_);
    const std::string label = is_todays
                                  ? glue::describe(*logged_cluster_)
                                  : fmt::format("{} executors of {} cores", log.peak_executors, log.cores);
    std::shared_ptr<const fit::Tariff>& tariff = tariffs_[label];
    if (!tariff) {
      tariff = std::make_shared<const fit::Tariff>(
          fit::Tariff{.config = is_todays ? logged_config_ : workload::Config(),
                      .cluster = label,
                      .dpu = cluster.workers * cluster.dpu_per_worker,
                      .minimum = cluster.minimum_billed,
                      .price_per_dpu_hour = cluster.price_per_dpu_hour,
                      .workers = is_todays ? logged_cluster_ : std::nullopt});
    }
    run.tariff = tariff;
    run.execution_time = bill.execution_time;
    run.wall_time = bill.wall_time;
    run.cost = bill.cost;
    return run;
  }

  void add_logged_runs() {
    std::unordered_set<std::int64_t> recorded;
    for (const auto* runs : {&history_.runs, &history_.running}) {
      for (const fit::PastRun& run : *runs) recorded.insert(inputs::stable_hash(run.id));
    }
    // Logs outlive records, and those few that are left from before would thin out the month.
    constexpr auto kept_ms = static_cast<std::int64_t>(90 * day_ms);
    const std::int64_t oldest_ms =
        history_.runs.empty() ? 0 : history_.runs.front().started_epoch_ms.value_or(0) - kept_ms;
    for (const inputs::LoggedRun* log : files_.logs) {
      if (log->start_epoch_ms < oldest_ms) break;
      const auto before = std::partition_point(
          history_.runs.begin(), history_.runs.end(),
          [&](const fit::PastRun& run) { return run.started_epoch_ms > log->start_epoch_ms; });
      const bool during_a_run =
          before != history_.runs.end() && before->started_epoch_ms &&
          std::chrono::milliseconds(log->start_epoch_ms - *before->started_epoch_ms) <= before->wall_time;
      if (log->has_run_id ? recorded.contains(log->run) : during_a_run) continue;
      sizing_.logged_runs.push_back(to_run(*log));
    }
  }

  const SizingQuestion& asked_;
  const JobFiles& files_;
  const fit::JobHistory& history_;
  FleetJob& job_;
  Sizing sizing_;
  std::optional<glue::Cluster> logged_cluster_;
  workload::Config logged_config_;
  std::optional<Duration> unlogged_start_;
  std::map<std::string, std::shared_ptr<const fit::Tariff>> tariffs_;
};

}  // namespace

Sizing size_job(const SizingQuestion& question, FleetJob& job) { return Sizer(question, job).size(); }

}  // namespace gluesim::whatif
