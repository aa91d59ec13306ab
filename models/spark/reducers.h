#pragma once

#include <vector>

#include "models/workload/partitioning.h"

namespace gluesim::spark {

/// The bytes that each of `reducers` gets from one side of a shuffle. The even part divides; a hot key
/// stays whole.
std::vector<double> reducer_sizes(const workload::ShuffleSide& side, double bytes, int reducers,
                                  int recorded_reducers);

}  // namespace gluesim::spark
