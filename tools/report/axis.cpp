#include "tools/report/axis.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>

#include "models/base/quantities.h"

namespace gluesim::cli {
namespace {

constexpr double smallest_value = 1e-6;
/// In percent of the axis.
constexpr double least_gap = 19, last_place = 95;

constexpr double minute = 60, hour = 3600;
/// Each has the roundest first.
constexpr std::array second_steps = {240 * hour,  24 * hour,   12 * hour,  4 * hour,   2 * hour, hour,
                                     30 * minute, 10 * minute, 5 * minute, 2 * minute, minute,   30.0,
                                     10.0,        5.0,         2.0,        1.0,        0.5,      0.1};
constexpr std::array dollar_steps = {1e4, 5e3, 1e3,  500.0, 100.0, 50.0,  10.0,   5.0,   1.0,
                                     0.5, 0.1, 0.05, 0.01,  0.005, 0.001, 0.0005, 0.0001};

}  // namespace

Axis Axis::linear(Duration length) {
  return {0, std::max(smallest_value, to_seconds(length)), Unit::seconds};
}

Axis Axis::logarithmic(const std::vector<double>& values, Unit unit) {
  const double least = std::max(smallest_value, *std::min_element(values.begin(), values.end()));
  const double most = std::max(least, *std::max_element(values.begin(), values.end()));
  const double margin = std::max(1.12, std::pow(most / least, 0.14));
  return {least / margin, most * margin, unit};
}

double Axis::place(double value) const {
  if (least_ == 0) return 100 * value / most_;
  return 100 * std::log(std::max(value, smallest_value) / least_) / std::log(most_ / least_);
}

std::vector<Axis::Tick> Axis::ticks() const {
  constexpr int most_multiples = 40;
  constexpr std::size_t enough = 3;
  // Prices stand above one another, and times side by side.
  const double gap = unit_ == Unit::dollars ? least_gap / 2 : least_gap;
  std::vector<Tick> ticks;
  for (const double step : unit_ == Unit::seconds ? std::span<const double>(second_steps)
                                                  : std::span<const double>(dollar_steps)) {
    // A linear axis takes the finest step that fits, and a logarithmic one takes ticks of every step.
    if (least_ == 0 && place(step) < least_gap && !ticks.empty()) break;
    if (least_ == 0) ticks.clear();
    if (ticks.size() >= enough) break;
    for (int multiple = 0; multiple <= most_multiples; ++multiple) {
      const double value = multiple * step, at = place(value);
      const bool is_crowded = std::any_of(ticks.begin(), ticks.end(),
                                          [&](const Tick& tick) { return std::abs(tick.place - at) < gap; });
      if (value < least_ || at > last_place || is_crowded) continue;
      ticks.push_back(
          {at, unit_ == Unit::seconds ? format_duration(from_seconds(value)) : format_usd({value})});
    }
  }
  std::sort(ticks.begin(), ticks.end(), [](const Tick& a, const Tick& b) { return a.place < b.place; });
  return ticks;
}

}  // namespace gluesim::cli
