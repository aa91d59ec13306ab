#include "models/whatif/fleet/trend.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "models/base/statistics.h"
#include "models/base/timestamp.h"

namespace gluesim::whatif {
namespace {

using Runs = std::span<const fit::PastRun* const>;
using Measure = double (*)(const fit::PastRun&);

/// Assumed: fewer runs, or a shorter time, show no trend.
constexpr std::size_t fewest_runs = 8;
constexpr double fewest_days = 14;

struct Point {
  double day = 0, value = 0;
};

Line fit_line(std::span<const Point> points) {
  const auto count = static_cast<double>(points.size());
  Point mean;
  for (const Point& point : points) mean = {mean.day + point.day / count, mean.value + point.value / count};
  double xx = 0, xy = 0, yy = 0;
  for (const Point& point : points) {
    const double x = point.day - mean.day, y = point.value - mean.value;
    xx += x * x;
    xy += x * y;
    yy += y * y;
  }
  if (xx <= 0) return {mean.value};
  const double slope = xy / xx, misfit = std::sqrt(std::max(0.0, yy - slope * xy) / std::max(1.0, count - 2));
  return {mean.value - slope * mean.day, slope, misfit, misfit / std::sqrt(xx)};
}

/// The median run of each twelfth of the runs, newest first. A month end or a slow night moves none of them.
std::vector<Point> usual_points(Runs runs, Measure measure) {
  const std::size_t count = std::min<std::size_t>(12, runs.size());
  std::vector<Point> points(count);
  for (std::size_t i = 0; i < count; ++i) {
    const Runs part = runs.first((i + 1) * runs.size() / count).subspan(i * runs.size() / count);
    std::vector<double> values;
    values.reserve(part.size());
    for (const fit::PastRun* run : part) values.push_back(measure(*run));
    points[i] = {days_from(*part[part.size() / 2], *runs.front()), std::max(1.0, median(std::move(values)))};
  }
  return points;
}

bool is_long_enough(Runs runs) {
  return runs.size() >= fewest_runs && -days_from(*runs.back(), *runs.front()) >= fewest_days;
}

std::optional<Trend> find_trend(Runs runs, Measure measure, bool may_fall) {
  // Assumed: real change is far above its error, is a tenth, and shows in both halves, as a step does not.
  constexpr double sure = 5, least_change = 0.1, least_in_each_half = 0.25;
  if (!is_long_enough(runs)) return std::nullopt;
  std::vector<Point> points = usual_points(runs, measure);
  const Line line = fit_line(points);
  const std::span<const Point> all(points);
  const std::size_t half = points.size() / 2;
  const double first_day = points.back().day;
  const double sign = may_fall && line.slope < 0 ? -1 : 1, slope = sign * line.slope;
  if (slope <= sure * line.slope_error || -slope * first_day < least_change * line.at(first_day) ||
      std::min(sign * fit_line(all.first(half)).slope, sign * fit_line(all.subspan(half)).slope) <
          least_in_each_half * slope) {
    return find_trend(runs.first(runs.size() / 2), measure, may_fall);  // It may have begun lately.
  }
  for (Point& point : points) point.value = std::log(point.value);
  const Line of_logs = fit_line(points);
  const bool compounds =
      2 * of_logs.misfit * line.at(first_day / 2) < line.misfit && sign * of_logs.slope > 0;
  return Trend{compounds ? of_logs : line, compounds, first_day};
}

double mean_of(std::span<const Point> points) {
  double sum = 0;
  for (const Point& point : points) sum += point.value;
  return sum / static_cast<double>(points.size());
}

/// The level of the newest points, where all of them lie far to one side of all the others.
std::optional<double> level_after_step(Runs runs, std::span<const Point> points) {
  // Assumed: this is well above Glue's noise, and a month end or a backfill is over within three weeks.
  constexpr double far = 1.25, lasting_days = 21;
  const auto range_of = [](std::span<const Point> part) {
    const auto ends = std::minmax_element(part.begin(), part.end(),
                                          [](const Point& a, const Point& b) { return a.value < b.value; });
    return std::pair(ends.first->value, ends.second->value);
  };
  for (std::size_t recent = 2; recent < points.size(); ++recent) {
    const std::size_t since = recent * runs.size() / points.size();
    if (since < fewest_runs || -days_from(*runs[since], *runs.front()) < lasting_days) continue;
    const auto now = range_of(points.first(recent)), before = range_of(points.subspan(recent));
    if (now.first > far * before.second || far * now.second < before.first)
      return mean_of(points.first(recent));
  }
  return std::nullopt;
}

}  // namespace

double days_from(const fit::PastRun& run, const fit::PastRun& newest) {
  return static_cast<double>(run.started_epoch_ms.value_or(0) - newest.started_epoch_ms.value_or(0)) / day_ms;
}

std::optional<Trend> rising_length(const fit::PastRuns& runs) {
  return find_trend(
      runs, [](const fit::PastRun& run) { return to_seconds(run.execution_time); }, /*may_fall=*/false);
}

double todays_level(const fit::PastRuns& runs) {
  if (!is_long_enough(runs)) return 1;
  const Measure billed = [](const fit::PastRun& run) { return run.dpu_seconds; };
  const std::vector<Point> points = usual_points(runs, billed);
  if (const auto trend = find_trend(runs, billed, /*may_fall=*/true)) {
    // A line can run on to what no run has cost, or to nothing.
    return std::clamp(trend->at(0), points.front().value / 2, points.front().value * 2) / mean_of(points);
  }
  return level_after_step(runs, points).value_or(mean_of(points)) / mean_of(points);
}

}  // namespace gluesim::whatif
