#include "models/whatif/check/criteria.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "models/base/quantities.h"

namespace gluesim::whatif {
namespace {

Criterion judge_outcome(const Measurement& measured, Outcome expected) {
  constexpr std::array<std::string_view, 4> verbs{"succeed", "run out of memory", "run out of disk",
                                                  "time out"};
  const bool met = expected == Outcome::succeeds ? !measured.failure : measured.outcome == expected;
  std::string text = measured.failure.value_or("It succeeds");
  if (text.ends_with('.')) text.pop_back();
  if (expected != Outcome::succeeds)
    text += fmt::format("; it is expected to {}", verbs[static_cast<int>(expected)]);
  return {.kind = "outcome", .met = met, .text = text + "."};
}

std::string_view side(bool met) { return met ? "within" : "over"; }

Criterion judge_runtime(const Measurement& measured, Duration limit, int percentile) {
  const Duration time = percentile == 90 ? measured.runtime_p90.value_or(measured.runtime) : measured.runtime;
  const bool met = time <= limit;
  // Two times can round to the same minute.
  const bool looks_equal = !met && format_duration(time) == format_duration(limit);
  return {
      "runtime",
      met,
      fmt::format("Runtime is {} at the {}th percentile{}, {}{} the limit of {}.", format_duration(time),
                  percentile,
                  percentile == 90 && measured.of_heavy_runs ? " of the heavy runs in its records" : "",
                  looks_equal ? format_duration(time - limit) + " " : "", side(met), format_duration(limit)),
      to_seconds(time),
      to_seconds(limit),
      percentile};
}

Criterion judge_cost(const char* kind, std::string_view period, Usd cost, Usd limit) {
  const bool met = cost <= limit;
  // Two amounts can round to the same cents.
  const bool looks_equal = !met && format_usd(cost) == format_usd(limit);
  return {kind, met,
          fmt::format("Cost is {} a {}, {} the limit of {}.",
                      looks_equal ? fmt::format("${:.6f}", cost.dollars) : format_usd(cost), period,
                      side(met), format_usd(limit)),
          cost.dollars, limit.dollars};
}

struct Figure {
  double value = 0;
  std::string shown;
};

/// `saved_to` is the precision of the figure in a baseline file.
Criterion judge_drift(const char* kind, std::string_view what, const Figure& before, const Figure& now,
                      double saved_to, double limit) {
  const double change = std::abs(now.value - before.value) <= saved_to ? 0 : now.value - before.value;
  const double drift = change / std::max(before.value, saved_to);
  const bool met = std::abs(drift) <= limit;
  return {kind, met,
          fmt::format("{} went from {} in the baseline to {} ({:+.1f}%), {} the allowed drift of {:g}%.",
                      what, before.shown, now.shown, 100 * drift, side(met), 100 * limit),
          drift, limit};
}

Figure figure(Duration time) { return {to_seconds(time), format_duration(time)}; }
Figure figure(Usd cost) { return {cost.dollars, format_usd(cost)}; }

}  // namespace

std::vector<Criterion> judge(const Measurement& measured, const Expectation& expectation,
                             const SavedRun* baseline, std::optional<double> runs_per_month) {
  std::vector<Criterion> criteria{judge_outcome(measured, expectation.outcome)};
  if (measured.failure) return criteria;
  if (const auto limit = expectation.max_runtime)
    criteria.push_back(judge_runtime(measured, *limit, expectation.percentile));
  if (const auto limit = expectation.max_cost)
    criteria.push_back(judge_cost("cost", "run", measured.cost, *limit));
  if (const auto limit = expectation.max_monthly_cost; limit && runs_per_month) {
    criteria.push_back(judge_cost("monthly_cost", "month", measured.cost * *runs_per_month, *limit));
  }
  if (const auto limit = expectation.max_drift; limit && baseline != nullptr) {
    criteria.push_back(judge_drift("runtime_drift", "Runtime", figure(baseline->runtime),
                                   figure(measured.runtime), 1e-3, *limit));
    criteria.push_back(
        judge_drift("cost_drift", "Cost", figure(baseline->cost), figure(measured.cost), 1e-6, *limit));
  }
  return criteria;
}

void judge_script(const std::vector<ScriptCost>& changes, Duration spark_time, double limit,
                  std::vector<Criterion>& criteria) {
  Duration before = spark_time;
  for (const ScriptCost& change : changes) before -= change.time;
  const double drift = to_seconds(spark_time) / std::max(1e-3, to_seconds(before)) - 1;
  if (drift < 0)
    std::erase_if(criteria, [](const Criterion& other) {
      return !other.met && other.kind.ends_with("drift") && other.value < 0;
    });
  criteria.push_back(
      {"script_drift", drift <= limit,
       fmt::format("The script takes Spark's time from {} to {} ({:+.1f}%), {} the allowed drift of {:g}%.",
                   format_duration(before), format_duration(spark_time), 100 * drift, side(drift <= limit),
                   100 * limit),
       drift, limit});
}

}  // namespace gluesim::whatif
