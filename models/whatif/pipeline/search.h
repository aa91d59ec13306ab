#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "models/whatif/pipeline/timetable.h"

namespace gluesim::whatif {

using SizeOptions = std::vector<std::vector<JobSize>>;  ///< For each job, those that it may take.

struct SizeChoice {
  /// For each job, a position in its options. Nothing when no choice was found to meet the deadline.
  std::optional<std::vector<std::size_t>> picks;
  Usd cost;
  /// The search ran to its end: nothing is cheaper or, with no picks, nothing meets the deadline.
  bool proved = true;
  Usd least_possible;  ///< No choice that meets the deadline costs less.
};

/// The cheapest size for every job that ends the pipeline by the deadline.
///
/// That is NP-hard (the discrete time-cost trade-off), so the work is capped, in steps rather than time to
/// keep the answer the same on every machine. `effort` scales the cap.
SizeChoice cheapest_sizes(const Timetable& timetable, const SizeOptions& options, Duration deadline,
                          double effort = 1);

}  // namespace gluesim::whatif
