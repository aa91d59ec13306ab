#include "models/whatif/goal.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "models/base/error.h"
#include "models/base/quantities.h"
#include "models/base/text.h"

namespace gluesim::whatif {

bool Aim::allows(Duration time, Usd cost) const {
  return time <= time_limit.value_or(time) && microdollars(cost) <= microdollars(budget.value_or(cost));
}

std::pair<std::int64_t, std::int64_t> Aim::rank(Duration time, Usd cost) const {
  return fastest ? std::pair(time.count(), microdollars(cost)) : std::pair(microdollars(cost), time.count());
}

void Aim::tighten(double bound) {
  if (fastest) {
    time_limit = std::min(from_seconds(bound), time_limit.value_or(Duration::max()));
  } else {
    budget = std::min(Usd{bound}, budget.value_or(Usd{bound}));
  }
}

std::string Aim::reason_to_keep() const {
  const std::string gain = format_percent(least_gain);
  if (at_p90 || budget)
    return fmt::format("Keep today's, since it is {} and no safe change {}", limits,
                       fastest ? "is " + gain + " faster" : "saves " + gain);
  return fmt::format("Keep today's, since no safe change saves {}", gain);
}

Aim Goal::aim(std::optional<Duration> today, std::optional<Duration> earlier) const {
  if (deadline || budget) {
    if (max_slowdown) throw InputError("‹max_slowdown› is for a pick with no deadline or budget; keep one");
    std::vector<std::string> limits;
    if (deadline) limits.push_back(format_duration(*deadline));
    if (budget) limits.push_back(format_usd(*budget));
    return {deadline, deadline.has_value(), budget, !deadline, "within " + join(limits, " and ")};
  }
  if (!today) return {.limits = "that succeeds with room to spare"};
  const double now = to_seconds(*today), before = to_seconds(earlier.value_or(*today));
  // A job that is far slower than it was has been slowed on purpose, and not by an earlier pick.
  const double from = now <= before * (1 + 2 * slowdown()) ? std::min(now, before) : now;
  return {.time_limit = std::max(*today, from_seconds(from * (1 + slowdown()))),
          .limits = slowdown() > 0 ? fmt::format("that is at most {:g}% slower than today", 100 * slowdown())
                                   : "that is no slower than today"};
}

Ruling rule_on(const Merits& merits) {
  using Take = Ruling::Take;
  constexpr double none = std::numeric_limits<double>::infinity(), rounding = 1 + 1e-9;
  const double today = merits.today.value_or(none), plain = merits.plain.value_or(none);
  const double worth_a_change = today * (1 - least_gain) * rounding;
  const double worth_boldness = std::min(today, plain) * (1 - bold_margin) * rounding;
  const auto take = [](Take kind, double best, double bar) {
    return Ruling{kind, std::min(best * (1 + tie_margin), bar)};
  };
  if (merits.bold && *merits.bold < worth_boldness) return take(Take::bold, *merits.bold, worth_boldness);
  if (plain < worth_a_change) return take(Take::plain, plain, worth_a_change);
  return {merits.today ? Take::today : Take::nothing};
}

Change size_of_change(const glue::Cluster& today, const glue::Cluster& candidate) {
  const std::array differs = {
      candidate.worker_type != today.worker_type, candidate.auto_scaling != today.auto_scaling,
      candidate.execution_class != today.execution_class, candidate.glue_version != today.glue_version,
      !glue::differs_in_count_alone(candidate, today)};
  const double size = candidate.workers * candidate.dpu_per_worker / (today.workers * today.dpu_per_worker);
  return {static_cast<int>(std::count(differs.begin(), differs.end(), true)), std::abs(std::log(size))};
}

std::optional<Duration> timeout_for(Duration slow_run, Duration longest_success) {
  if (longest_success > glue::longest_timeout) return std::nullopt;
  const Duration wanted = std::max(2 * slow_run, longest_success * 5 / 4);
  return std::min<Duration>(std::chrono::ceil<std::chrono::minutes>(wanted), glue::longest_timeout);
}

}  // namespace gluesim::whatif
