#include "models/whatif/records/run_evidence.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/base/error.h"
#include "models/base/statistics.h"
#include "models/base/text.h"
#include "models/whatif/sweep/space.h"

namespace gluesim::whatif {
namespace {

using Runs = fit::PastRuns;

/// Assumed: inputs this close count as the same.
constexpr double input_tolerance = 0.1;

}  // namespace

double interpolated_quantile(std::vector<double> values, double share) {
  std::sort(values.begin(), values.end());
  const double place = share * static_cast<double>(values.size() - 1);
  return std::lerp(values[static_cast<std::size_t>(place)],
                   values[static_cast<std::size_t>(std::ceil(place))], place - std::floor(place));
}

RunEvidence::RunEvidence(const fit::JobHistory& history, const workload::Config& shared,
                         const glue::Catalogue& catalogue) {
  if (history.not_modelled) {
    throw InputError(fmt::format("{} is {}, which gluesim does not model; `gluesim inspect` gives its cost",
                                 in_quotes(history.name), *history.not_modelled));
  }
  const fit::PastRun* newest = nullptr;
  for (const fit::PastRun& run : history.runs) {
    if (!run.succeeded() || run.execution_time <= Duration() || !run.workers()) continue;
    if (newest == nullptr) newest = &run;
    if (run.tariff != newest->tariff && !differs_in_count_alone(*run.workers(), *newest->workers())) continue;
    if (Runs& runs = by_workers[run.workers()->workers]; runs.size() < fit::recent_runs) runs.push_back(&run);
  }
  if (newest == nullptr) {
    throw InputError(fmt::format(
        "the records hold no run of {} that succeeded; add `aws glue get-job-runs`, or a run's event log",
        in_quotes(history.name)));
  }
  baseline = {.config = newest->tariff->config, .unlogged_start = Duration()};
  today = glue::resolve_cluster(
      catalogue, baseline,
      {.region = shared.region, .price_per_dpu_hour = shared.price_per_dpu_hour, .assume = shared.assume});
  find_measured_runs(history);
  find_comparable_sizes();
}

std::optional<Expected> RunEvidence::expected(const workload::RunGroup& group) const {
  const auto runs = by_workers.find(group.workers);
  if (group.worker_type != today.worker_type || runs == by_workers.end()) return std::nullopt;
  double seconds = quantile_of(runs->second, 0.5, billed_seconds);
  // Metrics speak for runs like their own, which may be lighter than most.
  if (group.workers == today.workers && !measured.empty()) seconds = std::min(seconds, longest_measured_);
  return Expected{from_seconds(seconds), from_seconds(seconds)};
}

void RunEvidence::find_measured_runs(const fit::JobHistory& history) {
  if (today.auto_scaling) return;
  const bool any = std::any_of(history.runs.begin(), history.runs.end(), shows_load);
  for (const Runs& group : any ? fit::group_runs(history) : std::vector<Runs>()) {
    if (!glue::is_same(*group.front()->workers(), *todays_runs().front()->workers())) continue;
    const auto run =
        std::find_if(group.begin(), group.end(), [](const fit::PastRun* one) { return shows_load(*one); });
    if (run != group.end()) measured.push_back(*run);
  }
  std::sort(measured.begin(), measured.end());
  if (!measured.empty()) longest_measured_ = quantile_of(measured, 1, billed_seconds);
  for (const fit::PastRun* run : todays_runs()) {
    if (measured.empty() && coarse == nullptr && too_coarse(*run)) coarse = run;
  }
}

void RunEvidence::find_comparable_sizes() {
  if (today.auto_scaling) return;
  std::vector<Bytes> reads;
  for (const fit::PastRun* run : todays_runs()) {
    if (run->usage.read > Bytes()) reads.push_back(*run->usage.read);
  }
  if (!reads.empty()) {
    read = median(reads);
    // Another table is other work, whatever its size.
    std::map<std::pair<int, std::size_t>, Runs> alike;
    for (const auto& [workers, runs] : by_workers) {
      for (const fit::PastRun* run : runs) alike[{workers, run->kind}].push_back(run);
    }
    std::vector<Runs> groups;
    groups.reserve(alike.size());
    for (auto& entry : alike) groups.push_back(std::move(entry.second));
    input_curve = fit_input_curve(groups);
  }
  for (const auto& [workers, runs] : by_workers) {
    std::vector<double> times;
    double doubt = 1;
    for (const fit::PastRun* run : runs) {
      const auto ratio = to_todays_input(*run);
      read_differs = read_differs || (!ratio && read && run->usage.read && workers != today.workers);
      if (!ratio) continue;
      times.push_back(billed_seconds(*run) * ratio->likely);
      doubt = times.size() == 1 ? ratio->high / ratio->likely : std::min(doubt, ratio->high / ratio->likely);
    }
    if (times.empty()) continue;
    input_doubt = std::max(input_doubt, doubt);
    sizes.push_back({runs.front()->workers()->hardware.executors, interpolated_quantile(times, 0.5)});
    comparable[workers] = sizes.back().seconds;
  }
}

std::optional<Bounds> RunEvidence::to_todays_input(const fit::PastRun& run) const {
  const Bounds same{1, 1, 1};
  if (!read || run.usage.read <= Bytes()) return same_input() ? std::optional(same) : std::nullopt;
  const Bytes its = run.usage.read.value_or(Bytes());
  if (std::abs(its / *read - 1) <= input_tolerance) return same;
  // A smaller cluster that held far less data says nothing of whether today's fits in it.
  const bool says_nothing = run.workers()->workers < today.workers && its * 2 < *read;
  return input_curve && !says_nothing ? std::optional(input_curve->ratio(its, *read)) : std::nullopt;
}

}  // namespace gluesim::whatif
