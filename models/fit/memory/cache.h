#pragma once

#include "models/fit/structure/structure.h"

namespace gluesim::fit {

/// Sets what each step leaves in the cache, and the room that the executors had for it.
void fit_cache_sizes(const recording::Recording& run, Structure& structure);

/// Where the cache did not fit, takes what its misses cost out of the tasks' times, so that planning can put
/// in as many as each cluster has. Where the run shows none, the estimate of its size is lowered. Returns
/// whether any were taken out.
bool take_out_cache_misses(const recording::Recording& run, const spark::Hardware& hardware,
                           Structure& structure);

/// Scales the cost of a miss until the recorded cluster takes as long as the run did.
void fit_miss_cost(workload::Workload& workload, Duration recorded, const glue::Catalogue& catalogue);

}  // namespace gluesim::fit
