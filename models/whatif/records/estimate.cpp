#include "models/whatif/records/estimate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <variant>

#include "models/base/error.h"
#include "models/base/lists.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/fit/run_groups.h"
#include "models/whatif/heavy_runs.h"
#include "models/whatif/records/recommend.h"
#include "models/whatif/records/run_evidence.h"
#include "models/whatif/records/scaling_bounds.h"
#include "models/whatif/sweep/space.h"

namespace gluesim::whatif {
namespace {

using workload::Config;

/// Assumed: a heap or a disk that is fuller than this may run out.
constexpr double safe_share = 0.9;

using Runs = fit::PastRuns;

class Estimator {
 public:
  Estimator(const fit::JobHistory& history, const Config& shared, const glue::Catalogue& catalogue)
      : history_(history),
        catalogue_(catalogue),
        evidence_(history, shared, catalogue),
        today_(evidence_.today),
        todays_estimate_(from_runs(today_, evidence_.todays_runs())) {
    heavy_ = find_heavy_runs(fit::summarise_groups(history, evidence_.measured), today_,
                             [&](const workload::RunGroup& group) { return evidence_.expected(group); });
  }

  const HeavyRuns& heavy() const { return heavy_; }

  const Estimate& today() const { return todays_estimate_; }

  /// The counts that the records may have a figure for.
  std::pair<int, int> reach() const {
    if (evidence_.sizes.size() >= 2) return {2, 2 * evidence_.by_workers.rbegin()->first - 1};
    return {evidence_.measured.empty() ? today_.workers : 2, today_.workers};
  }

  /// An estimate, or why there is none. Throws InputError for what Glue refuses.
  std::variant<Estimate, std::string> at(const Config& config) const {
    const glue::Cluster cluster = glue::resolve_cluster(catalogue_, evidence_.baseline, config);
    const double data_scale = config.data_scale.value_or(1);
    // Metrics have the bytes of all sources together.
    const bool tells_of_data =
        evidence_.input_curve && evidence_.read && config.grow.empty() && config.source_sizes.empty();
    if (!differs_in_count_alone(cluster, today_) || (config.changes_data() && !tells_of_data) ||
        glue::assumed(cluster, "engine_speed") != 1) {
      return "run records can tell only of another number of workers; for another type, class, version, "
             "setting or amount of data, give an event log";
    }
    if (data_scale != 1 && !evidence_.input_curve->reaches(*evidence_.read * data_scale))
      return "the runs tell only of inputs from half the smallest that ran to twice the largest";
    std::optional<Estimate> found = by_size(cluster);
    if (!found) return why_no_figure();
    if (data_scale != 1) found = on_other_input(*found, *evidence_.read * data_scale);
    if (found->ruled_out) return *found;
    const Duration limit = glue::stopped_after(cluster);
    // The job lives with today's margin, however thin we think it.
    const bool is_no_closer =
        found->judged_time <= today().judged_time && limit >= glue::stopped_after(today_);
    const Duration slow = std::max({found->execution_time.high, heavy_.longest_run(found->judged_time)});
    if (heavy_.uncovered && cluster.workers < today_.workers) {
      found->ruled_out = "no metric shows what the heavy runs need";
    } else if (slow > limit && !is_no_closer) {
      found->ruled_out = fmt::format("it may outlast its timeout of {}", format_duration(limit));
    }
    return *found;
  }

  std::optional<std::string> trial() const {
    if (evidence_.sizes.size() >= 2 || !evidence_.measured.empty()) return std::nullopt;
    const int workers = today_.workers > 3 ? today_.workers / 2 + 1 : std::max(3, 2 * today_.workers - 1);
    return fmt::format(
        "Run it once on {} x {}, on the same input, with --enable-spark-ui true, --spark-event-logs-path "
        "s3://BUCKET/PREFIX/ and --enable-metrics. A trial writes output{}.",
        workers, today_.worker_type, history_.bookmarks ? " and moves bookmarks" : "");
  }

  Advice start_advice() const {
    Advice advice{.today = today(), .runs_per_month = fit::good_runs_per_month(history_), .trial = trial()};
    advice.notes.add(history_.notes).add(today_.notes.of(NoteLevel::assumption));
    advice.notes.add(Code::today_from_records, count_of(std::ssize(evidence_.todays_runs()), "run"),
                     glue::describe(today_));
    if (evidence_.sizes.size() >= 2) {
      advice.notes.add(Code::curve_from_records, evidence_.sizes.size(),
                       evidence_.input_curve    ? "have metrics of the bytes that they read"
                       : evidence_.same_input() ? "you say read the same input"
                                                : "read the same bytes, within 10%");
    }
    if (evidence_.input_curve)
      advice.notes.add(Code::input_from_records, evidence_.input_curve->power, evidence_.input_curve->least,
                       evidence_.input_curve->most);
    constexpr std::size_t most_named = 10;  // A job may load thousands of tables.
    std::size_t named = 0;
    for (const fit::PastRun* run : evidence_.measured) {
      if (++named <= most_named) {
        advice.notes.add(Code::bounds_from_metrics, run->id,
                         std::ceil(busiest(*run, today_.hardware.executors)),
                         count_of(today_.hardware.executors, "executor"));
      }
      if (!run->usage.peak_heap) advice.notes.add(Code::heap_not_measured);
    }
    if (evidence_.coarse != nullptr)
      advice.notes.add(Code::metrics_too_coarse, evidence_.coarse->id,
                       too_coarse(*evidence_.coarse).value_or(Duration()));
    advice.notes.add(today_.notes);
    if (!history_.runs.front().succeeded())
      advice.notes.add(Code::newest_run_failed, history_.runs.front().state);
    if (history_.defined && history_.defined->workers && history_.defined->workers != today_.workers) {
      advice.notes.add(Code::definition_changed, count_of(*history_.defined->workers, "worker"));
    }
    return advice;
  }

  std::string why_no_figure() const {
    if (evidence_.sizes.size() >= 2)
      return "the curve reaches only from a third of the smallest size that ran to twice the largest";
    if (!evidence_.measured.empty())
      return "metrics bound a cluster down to 40% of the executors that were busy, but not a larger one";
    if (today_.auto_scaling)
      return "under Auto Scaling, only an event log shows what another ceiling would do";
    if (evidence_.coarse != nullptr) return "the metrics' period is too coarse to bound another size";
    if (evidence_.by_workers.size() < 2)
      return "all good runs were on one size, and have no metrics of their load";
    if (evidence_.read_differs) return "the runs at other sizes read another amount of data";
    return "the records do not show whether the runs at other sizes read the same input; add their metrics "
           "or, if you know that they did, give predict or sweep ‹assume=same_input=1›";
  }

 private:
  Estimate on_other_input(const Estimate& now, Bytes read) const {
    const Bounds ratio = evidence_.input_curve->ratio(*evidence_.read, read);
    const double likely = to_seconds(now.bill.execution_time), high = to_seconds(now.judged_time);
    Estimate scaled = from_bounds(
        now.cluster, Basis::curve,
        {likely * std::min(1.0, likely / high) * ratio.low, likely * ratio.likely, high * ratio.high}, 1);
    scaled.ruled_out = now.ruled_out;
    if (!scaled.ruled_out && read > *evidence_.read &&
        (read > evidence_.input_curve->most || now.cluster.workers < today_.workers))
      scaled.ruled_out = "no run shows that so much data fits";
    return scaled;
  }

  std::optional<Estimate> by_size(const glue::Cluster& cluster) const {
    const int executors = cluster.hardware.executors, had = today_.hardware.executors;
    if (cluster.workers == today_.workers) return from_runs(cluster, evidence_.todays_runs());
    const auto curve = evidence_.sizes.size() >= 2 ? curve_bounds(evidence_.sizes, executors) : std::nullopt;
    // Other sizes are compared on one input, and then scaled to today's typical run.
    const double typical = quantile_of(evidence_.todays_runs(), 0.5, billed_seconds);
    if (curve) {
      const double scale = typical / evidence_.comparable.at(today_.workers);
      const Bounds bounds{curve->low / evidence_.input_doubt, curve->likely,
                          curve->high * evidence_.input_doubt};
      if (evidence_.comparable.contains(cluster.workers))
        return from_bounds(cluster, Basis::runs, bounds, scale);
      if (executors > evidence_.sizes.front().executors || evidence_.measured.empty()) {
        Estimate fitted = from_bounds(cluster, Basis::curve, bounds, scale);
        if (executors < evidence_.sizes.front().executors)
          fitted.ruled_out = "no run shows that it fits in so few workers";
        return fitted;
      }
    }
    if (evidence_.measured.empty() || executors > had) return std::nullopt;
    // The newest run gives the figures, and the one that suffers most gives the upper bound.
    std::optional<Bounds> slowdown;
    std::optional<std::string> ruled_out;
    for (const fit::PastRun* run : evidence_.measured) {
      const auto bounds = shrink_bounds(*run, had, executors);
      if (!bounds) return std::nullopt;
      const double took = billed_seconds(*run);
      if (!slowdown) slowdown = {bounds->low / took, bounds->likely / took, 1};
      slowdown->high = std::max(slowdown->high, bounds->high / took);
      if (!ruled_out) ruled_out = lack_of_room(*run, executors);
    }
    Estimate bounded = from_bounds(cluster, Basis::metrics, slowdown.value_or(Bounds()), typical);
    bounded.ruled_out = ruled_out;
    return bounded;
  }

  /// Glue's default partition counts follow the cluster, so fewer executors each hold more.
  std::optional<std::string> lack_of_room(const fit::PastRun& run, int executors) const {
    const double crowding = busiest(run, today_.hardware.executors) / executors;
    if (crowding <= 1) return std::nullopt;
    const double growth = crowding * heavy_.stretch;
    const fit::Usage& usage = run.usage;
    if (usage.peak_heap.value_or(0) * growth > safe_share) {
      return fmt::format("it may run out of memory: the heap already reached {}",
                         format_percent(*usage.peak_heap));
    }
    if (usage.peak_disk.value_or(0) * growth > safe_share) {
      return fmt::format("it may run out of disk, which already reached {}",
                         format_percent(*usage.peak_disk));
    }
    if (!usage.peak_heap) return "no metric shows that the heap has room";
    if (!usage.peak_disk) return "no metric shows that the disk has room";
    return std::nullopt;
  }

  Estimate from_bounds(const glue::Cluster& cluster, Basis basis, Bounds bounds, double scale) const {
    // The job's own runs show what its input does from night to night. Few runs cannot show Glue's noise.
    const Runs& runs = evidence_.todays_runs();
    const double typical = quantile_of(runs, 0.5, billed_seconds);
    const auto at = [&](double seconds, double sign, double share) {
      seconds *= scale;
      const double noise = noise_at_p90(cluster, seconds);
      const double seen = std::abs(quantile_of(runs, share, billed_seconds) / typical - 1) * seconds;
      const double billed = std::max(seconds / 4, seconds + sign * std::max(noise, seen));
      return bill_for(cluster, billed, share);
    };
    const glue::Bill low = at(bounds.low, -1, 0.1), high = at(bounds.high, 1, 0.9);
    return {.cluster = cluster,
            .basis = basis,
            .bill = at(bounds.likely, 0, 0.5),
            .execution_time = {low.execution_time, high.execution_time},
            .wall_time = {low.wall_time, high.wall_time},
            .cost = {low.cost, high.cost},
            .judged_time = from_seconds(bounds.high * scale)};
  }

  Estimate from_runs(const glue::Cluster& cluster, const Runs& runs) const {
    const double seconds = quantile_of(runs, 0.5, billed_seconds);
    return from_bounds(cluster, Basis::runs, {seconds, seconds, seconds}, 1);
  }

  glue::Bill bill_for(const glue::Cluster& cluster, double seconds, double wait_quantile) const {
    // Flex and Auto Scaling runs hold only some of their workers, and are taken to hold today's share.
    const double minimum = to_seconds(cluster.minimum_billed);
    const double held = quantile_of(evidence_.todays_runs(), 0.5, [&](const fit::PastRun& run) {
      return run.dpu_seconds /
             (today_.workers * today_.dpu_per_worker * std::max(billed_seconds(run), minimum));
    });
    const Duration time = std::chrono::ceil<std::chrono::seconds>(from_seconds(seconds));
    const Duration all_executors = std::max(time, cluster.minimum_billed) * (cluster.workers - 1);
    glue::Bill bill = glue::bill(cluster, time, all_executors, Duration());
    bill.dpu_seconds *= held;
    bill.cost = bill.cost * held;
    bill.wall_time =
        bill.execution_time +
        from_seconds(quantile_of(evidence_.todays_runs(), wait_quantile, [](const fit::PastRun& run) {
          return to_seconds(run.wall_time - run.execution_time);
        }));
    return bill;
  }

  const fit::JobHistory& history_;
  const glue::Catalogue& catalogue_;
  const RunEvidence evidence_;
  const glue::Cluster& today_;
  Estimate todays_estimate_;
  HeavyRuns heavy_;
};

std::vector<Config> configurations(const SweepSpace& space, const Estimator& estimator) {
  std::vector<Config> shapes = space.candidates;
  if (shapes.empty()) {
    std::vector<int> counts = space.workers;
    const auto [fewest, most] = estimator.reach();
    for (int workers = fewest; space.workers.empty() && workers <= most; ++workers) counts.push_back(workers);
    std::vector<std::optional<std::string>> types;
    for (const std::string& type : space.worker_types)
      types.push_back(lowercase(type) == "all" ? std::nullopt : std::optional(type));
    if (types.empty()) types.emplace_back();
    for (const auto& type : types) {
      for (const int workers : counts) shapes.push_back({.worker_type = type, .workers = workers});
    }
  }
  if (space.variants.empty()) return shapes;
  std::vector<Config> all;
  for (const Config& variant : space.variants) {
    for (const Config& shape : shapes) all.push_back(workload::overlay(variant, shape));
  }
  return all;
}

bool admits_today(SweepSpace space, const Estimator& estimator) {
  space.candidates.clear();
  space.workers = {estimator.today().cluster.workers};
  for (const Config& config : configurations(space, estimator)) {
    try {
      const auto answer = estimator.at(config);
      if (const auto* found = std::get_if<Estimate>(&answer); found != nullptr && !found->ruled_out)
        return true;
    } catch (const InputError&) {
      continue;  // It is listed as skipped.
    }
  }
  return false;
}

}  // namespace

Advice estimate(const fit::JobHistory& history, const Config& config, const glue::Catalogue& catalogue) {
  const Estimator estimator(history, config, catalogue);
  Advice advice = estimator.start_advice();
  auto answer = estimator.at(config);
  if (const auto* why = std::get_if<std::string>(&answer)) {
    throw InputError(fmt::format(
        "no figure for this configuration: {}. On {} the job takes {} and costs {} a run. {}", *why,
        glue::describe(advice.today.cluster), format_duration(advice.today.bill.execution_time),
        format_usd(advice.today.bill.cost), advice.trial.value_or("An event log would tell.")));
  }
  advice.candidates.push_back(std::get<Estimate>(std::move(answer)));
  return advice;
}

Advice advise(const fit::JobHistory& history, const SweepSpace& space, const Goal& goal,
              const glue::Catalogue& catalogue) {
  const Estimator estimator(history, space.variants.empty() ? Config() : space.variants.front(), catalogue);
  Advice advice = estimator.start_advice();
  advice.notes.add(estimator.heavy().notes);
  const auto skip = [&](const std::string& why) { add_once(advice.skipped, why); };
  if (std::any_of(space.worker_types.begin(), space.worker_types.end(),
                  [](const std::string& type) { return lowercase(type) == "all"; })) {
    skip("run records cannot tell of other worker types");
  }
  for (const Config& config : configurations(space, estimator)) {
    try {
      auto answer = estimator.at(config);
      if (auto* found = std::get_if<Estimate>(&answer)) {
        advice.candidates.push_back(std::move(*found));
      } else {
        skip(std::get<std::string>(answer));
      }
    } catch (const InputError& refusal) {
      skip(refusal.what());
    }
  }
  // That the records do not reach every count is no news to one who named none.
  if (is_open(space)) std::erase(advice.skipped, estimator.why_no_figure());
  if (advice.trial && !goal.deadline && !goal.budget) {
    advice.reason = "No recommendation: " + estimator.why_no_figure();
    std::erase(advice.skipped, estimator.why_no_figure());
  } else {
    recommend(advice, goal, estimator.heavy(), admits_today(space, estimator));
  }
  return advice;
}

}  // namespace gluesim::whatif
