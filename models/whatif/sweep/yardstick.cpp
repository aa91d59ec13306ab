#include "models/whatif/sweep/yardstick.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "models/base/error.h"
#include "models/spark/growth.h"

namespace gluesim::whatif {

using workload::Config;

std::optional<std::string> why_not_judged(const workload::Workload& workload) {
  if (workload.notes.has(Code::streaming_query)) {
    throw InputError(
        "no cluster can be picked for a stream: the run has a streaming query, whose length follows the "
        "clock "
        "and not the cluster; `gluesim inspect` shows what it did");
  }
  if (workload.partial) return "Nothing is recommended from a partial run: " + *workload.partial;
  if (workload.notes.has(Code::observed_run_unexplained) || workload.notes.has(Code::observed_run_fails))
    return "Nothing is recommended: this scenario does not explain its observed runs, so check its steps";
  return std::nullopt;
}

Duration longest_time(const Prediction& run) {
  return run.on_largest_input.value_or(run.bill).execution_time;
}

Duration slow_time(const Prediction& run) {
  const Duration usual = run.bill.execution_time, slow = run.range ? run.range->execution_time.high : usual;
  return from_seconds(to_seconds(slow) * to_seconds(longest_time(run)) / to_seconds(usual));
}

Yardstick::Yardstick(const workload::Workload& workload, const Config& today, bool range,
                     const glue::Catalogue& catalogue)
    : workload_(workload),
      catalogue_(catalogue),
      seed_given_(today.seed || workload.changes.seed || workload.baseline.config.seed),
      recorded_(glue::resolve_cluster(catalogue, workload.baseline, {.price_per_dpu_hour = Usd()})),
      today_(simulate_today(today, range)),
      before_edit_(simulate_recorded()),
      heavy_(weigh_history()),
      safety_(workload, today_, heavy_) {}

Prediction Yardstick::simulate(Config config, bool range, bool stages,
                               const predict::Abridged* abridged) const {
  config.seed = 0;
  predict::PredictOptions options{.range = range, .stages = stages, .replay = false};
  if (abridged != nullptr) options.repeats = abridged->repeats;
  return predict(abridged != nullptr ? abridged->workload : workload_, config, options, catalogue_);
}

Prediction Yardstick::simulate_today(const Config& config, bool range) const {
  Prediction run = simulate(config, range, true);
  // Near the Timeout the range decides, so it is drawn whether or not it will be shown.
  const bool needs_range = !range && 3 * run.bill.execution_time > glue::stopped_after(run.cluster);
  return needs_range ? simulate(config, true, true) : run;
}

HeavyRuns Yardstick::weigh_history() const {
  const auto expected_of = [](const Prediction& run) {
    return Expected{run.bill.execution_time, longest_time(run)};
  };
  std::map<std::pair<std::string, int>, std::optional<Expected>> known;
  if (!today_.config.changes_data() && today_.config.assume.empty())
    known[{today_.cluster.worker_type, today_.cluster.workers}] = expected_of(today_);
  const bool has_records = !workload_.history.empty();
  HeavyRuns heavy = find_heavy_runs(
      has_records ? workload_.history : logged_runs(), today_.cluster, [&](const workload::RunGroup& group) {
        const auto [entry, is_new] = known.try_emplace({group.worker_type, group.workers});
        if (!is_new) return entry->second;
        Config ran{.worker_type = group.worker_type, .workers = group.workers};
        if (workload_.changes.data_scale) ran.data_scale = 1;
        try {
          entry->second = expected_of(simulate(ran, false));
        } catch (const InputError&) {
          entry->second = expected_of(today_);  // It ran, though the catalogue has no such cluster.
        }
        return entry->second;
      });
  if (!has_records) {
    // The logs that were given are no sample of a month.
    heavy.mean_run = 1;
    heavy.larger_share = heavy.unlike_share = 0;
  }
  const double scale = spark::input_scale(workload_, today_.config);
  if (heavy.uncovered && scale > 1) heavy.uncovered = from_seconds(to_seconds(*heavy.uncovered) * scale);
  for (const workload::ObservedRun& run : workload_.runs)
    heavy.longest_success = std::max(heavy.longest_success, billed_time(run));
  return heavy;
}

Duration Yardstick::billed_time(const workload::ObservedRun& run) const {
  return run.spark_time + (today_.bill.execution_time - today_.spark_time);
}

std::vector<workload::RunGroup> Yardstick::logged_runs() const {
  std::vector<workload::RunGroup> groups;
  if (workload_.runs.size() < 2 || workload_.evidence == workload::Evidence::calibrated_scenario)
    return groups;
  for (const workload::ObservedRun& run : workload_.runs) {
    if (run.slots != (before_edit_ ? *before_edit_ : today_).slots) continue;
    groups.push_back({.worker_type = recorded_.worker_type,
                      .workers = recorded_.workers,
                      .typical = billed_time(run),
                      .longest = billed_time(run),
                      .longest_run = "(one of the logs)",
                      .has_evidence = true});
  }
  return groups;
}

Figures Yardstick::weigh(const Prediction& run) const {
  const Prediction& recorded = before_edit_ ? *before_edit_ : today_;
  Duration time = run.bill.wall_time;
  double larger_ratio = 0;
  if (run.on_largest_input && today_.on_largest_input && recorded.on_largest_input) {
    // A cut that costs the usual night nothing may cost the month end hours.
    const glue::Bill& then = *run.on_largest_input;
    const double slowdown = to_seconds(then.wall_time) / to_seconds(today_.on_largest_input->wall_time);
    if (slowdown > 1) time = std::max(time, from_seconds(to_seconds(today_.bill.wall_time) * slowdown));
    if (const Usd before = recorded.on_largest_input->cost; before > Usd())
      larger_ratio = then.cost.dollars / before.dollars;
  }
  return {time, heavy_.weigh(run.cluster, run.bill.cost, recorded.cluster, recorded.bill.cost, larger_ratio)};
}

Savings Yardstick::saving(const Prediction& pick) const {
  return heavy_.saving(today_.bill.cost - pick.bill.cost, weigh(today_).cost, weigh(pick).cost);
}

bool Yardstick::is_today(const glue::Cluster& cluster) const {
  const auto terms = [](const glue::Cluster& of) {
    return std::tuple(of.region, of.price_per_dpu_hour, of.timeout, of.max_retries,
                      of.asked.data_scale.value_or(1), glue::assumed(of, "engine_speed"));
  };
  return glue::is_same(cluster, today_.cluster) && terms(cluster) == terms(today_.cluster);
}

/// Closer than this, some runs would be stopped: by Glue's noise alone, by as much doubt as today's range
/// shows, or for being heavier.
Duration Yardstick::safe_time(const glue::Cluster& cluster) const {
  double share = glue::assumed(cluster, "near_limit_share");
  if (today_.range)
    share = std::min(share, Seconds(today_.bill.execution_time) / today_.range->execution_time.high);
  const Duration limit = glue::stopped_after(cluster);
  const Duration safe = from_seconds(to_seconds(limit) * share / heavy_.stretch);
  if (!today_.succeeds() || limit < glue::stopped_after(today_.cluster))
    return heavy_.outlast(limit) ? Duration() : safe;
  // The job lives with today's margin, however thin we think it.
  return std::max(safe, longest_time(today_));
}

std::optional<Duration> Yardstick::earlier_time() const {
  if (before_edit_) return before_edit_->bill.wall_time;
  if (!heavy_.earlier) return std::nullopt;
  return from_seconds(to_seconds(today_.bill.wall_time) * *heavy_.earlier);
}

std::optional<Prediction> Yardstick::simulate_recorded() const {
  const glue::Cluster& now = today_.cluster;
  if (now.workers == recorded_.workers && now.worker_type == recorded_.worker_type &&
      now.auto_scaling == recorded_.auto_scaling) {
    return std::nullopt;
  }
  Config before =
      overlay(today_.config, {.workers = recorded_.workers, .auto_scaling = recorded_.auto_scaling});
  if (before.worker_type && recorded_.is_glue_type) before.worker_type = recorded_.worker_type;
  try {
    return simulate(before, false);
  } catch (const InputError&) {
    return std::nullopt;  // Today's other changes do not go with it.
  }
}

Config Yardstick::bad_end(const Config& config, bool of_type, bool of_auto_scaling) const {
  // Assumed: tasks on a type that no run shows may be this slow, and under Auto Scaling a worker may take
  // three times as long to come as the catalogue says, and twice as long to go as Spark's default.
  constexpr double slow_type = 0.95, late_arrival = 3;
  constexpr const char *idle_setting = "spark.dynamicAllocation.executorIdleTimeout", *late_release = "120s";
  const Config given = overlay(overlay(workload_.baseline.config, workload_.changes), config);
  const glue::Cluster& now = today_.cluster;
  Config bad;
  if (of_type && config.worker_type.value_or(now.worker_type) != recorded_.worker_type)
    bad.assume["engine_speed"] = slow_type;
  if (of_auto_scaling && config.auto_scaling.value_or(now.auto_scaling) && !recorded_.auto_scaling) {
    const glue::Assumption& arrival = catalogue_.assumption("scale_out_seconds");
    bad.assume["scale_out_seconds"] = std::min(arrival.max, late_arrival * arrival.value);
    if (!given.conf.contains(idle_setting)) bad.conf[idle_setting] = late_release;
  }
  std::erase_if(bad.assume, [&](const auto& value) { return given.assume.contains(value.first); });
  return bad;
}

Notes Yardstick::notes() const {
  Notes notes = heavy_.notes;
  if (seed_given_) notes.add(Code::seed_not_used);
  return notes;
}

}  // namespace gluesim::whatif
