#pragma once

#include <vector>

#include "models/whatif/sweep.h"

namespace gluesim::whatif {

/// Configurations that differ in their worker count alone.
struct Series {
  workload::Config config;
  std::vector<int> workers;  ///< In rising order.
};

/// The question that `today` answers: the recorded cluster, with the data, prices and assumptions of the
/// space.
workload::Config todays_config(const SweepSpace& space);

/// Whether the space leaves the worker counts to the sweep.
bool is_open(const SweepSpace& space);

/// Throws InputError for an unknown type or version, and for a space past max_sweep_size.
std::vector<Series> lay_out(const SweepSpace& space, const glue::Cluster& today,
                            const glue::Catalogue& catalogue);

}  // namespace gluesim::whatif
