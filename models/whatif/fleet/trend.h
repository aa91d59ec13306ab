#pragma once

#include <cmath>
#include <optional>

#include "models/fit/run_groups.h"

/// How a job's runs change over time. Every list of runs here is dated, and newest first.
namespace gluesim::whatif {

struct Line {
  double at_zero = 0, slope = 0;
  double misfit = 0;  ///< The root of the mean squared residual.
  double slope_error = 0;

  double at(double day) const { return at_zero + slope * day; }
};

/// Days count from the newest run, so those of the past are below zero.
struct Trend {
  Line line;
  bool compounds = false;  ///< The line is of the logarithm.
  double first_day = 0;

  double at(double day) const { return compounds ? std::exp(line.at(day)) : line.at(day); }
  double day_of(double value) const {
    return ((compounds ? std::log(value) : value) - line.at_zero) / line.slope;
  }
};

double days_from(const fit::PastRun& run, const fit::PastRun& newest);

/// The billed seconds of a usual run, where they keep growing.
std::optional<Trend> rising_length(const fit::PastRuns& runs);

/// What a usual run costs today, over what one did on average. It is 1 unless their cost follows a trend, or
/// has stepped to a level that lasts.
double todays_level(const fit::PastRuns& runs);

}  // namespace gluesim::whatif
