#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/base/quantities.h"
#include "models/base/statistics.h"
#include "models/base/timestamp.h"
#include "models/whatif/fleet/audit.h"
#include "models/whatif/fleet/trend.h"

// Runs that keep getting longer, and when they will be too long.
namespace gluesim::whatif {
namespace {

/// Assumed: no trend holds for over a year.
constexpr double horizon_days = 365;

/// The heavy runs over the usual ones of their day, or 1 where there are none.
double heavy_ratio(const fit::PastRuns& runs, const Trend& trend) {
  std::vector<double> ratios;
  for (const fit::PastRun* run : runs) {
    const double day = std::max(days_from(*run, *runs.front()), trend.first_day);
    const double ratio = to_seconds(run->execution_time) / std::max(1.0, trend.at(day));
    if (ratio > fit::widest_ratio) ratios.push_back(ratio);
  }
  return ratios.size() < 2 ? 1 : median(std::move(ratios));
}

}  // namespace

Duration length_in_a_year(const Ledger& ledger) {
  double seconds = 0;
  for (const fit::PastRuns& runs : dated_runs_by_kind(ledger)) {
    if (const auto trend = rising_length(runs))
      seconds = std::max(seconds, trend->at(horizon_days) * heavy_ratio(runs, *trend));
  }
  // Growth that compounds can pass what a Duration holds.
  return from_seconds(std::min(seconds, horizon_days * day_ms / 1000));
}

void find_growth(Audit& audit) {
  if (audit.history.streams) return;
  const std::optional<Duration> timeout = audit.change.timeout ? audit.change.timeout : audit.timeout();
  const std::optional<Duration> deadline = audit.terms.deadline;
  const bool by_deadline = deadline && (!timeout || deadline < timeout);
  const std::optional<Duration> limit = by_deadline ? deadline : timeout;
  if (!limit) return;
  std::optional<FleetFinding> first;
  for (const fit::PastRuns& runs : dated_runs_by_kind(audit.ledger)) {
    const std::optional<Trend> trend = rising_length(runs);
    if (!trend) continue;
    const double heavy = heavy_ratio(runs, *trend), now = trend->at(0);
    const double days = std::max(0.0, trend->day_of(to_seconds(*limit) / heavy / audit.slowdown));
    if (days > horizon_days) continue;
    const std::int64_t due = runs.front()->started_epoch_ms.value_or(0) + std::llround(days * day_ms);
    if (first && first->due_epoch_ms <= due) continue;
    first = FleetFinding{
        .kind = FleetFinding::Kind::growth,
        .title = fmt::format("it outgrows its {} of {} about {}", by_deadline ? "deadline" : "Timeout",
                             format_duration(*limit), format_day(due)),
        .evidence = fmt::format(
            "A usual run grew from {} to {} in {}, and the next month adds {}.{}",
            format_duration(from_seconds(std::max(1.0, trend->at(trend->first_day)))),
            format_duration(from_seconds(now)), count_of(std::llround(-trend->first_day), "day"),
            format_duration(from_seconds(trend->at(days_per_month) - now)),
            heavy > 1 ? fmt::format(" Its heavy runs take {:.1f} times as long, and get there first.", heavy)
                      : ""),
        .fix = by_deadline ? "Have it read only new data, or give it more workers before then."
                           : "Have it read only new data, or raise its Timeout before then.",
        .due_epoch_ms = due};
  }
  if (first) audit.add(std::move(*first));
}

}  // namespace gluesim::whatif
