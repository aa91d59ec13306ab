#pragma once

#include <span>

#include "models/fit/structure/structure.h"

/// Within one stage, bytes read, rows and bytes written rise together, so its tasks cannot say which of
/// them costs the time. Spark's own timers and the job's other stages can.
namespace gluesim::fit {

/// Where a step's task time goes, in seconds summed over its tasks.
struct TimeBudget {
  double fixed = 0, files = 0, blocks = 0, output_files = 0;
  double computing = 0, python = 0, reading = 0, shuffle_writing = 0, output = 0, spilling = 0;
  /// Also for a step that writes no shuffle, in case another plan makes it.
  Seconds per_shuffle_byte{};
};

/// `work` is each step's task time without warm-up and fetch wait. Both it and the result are by StepId.
std::vector<TimeBudget> budget_time(const Structure& structure, std::span<const double> work);

spark::TaskSize total_size(std::span<const spark::TaskSize> sizes);

}  // namespace gluesim::fit
