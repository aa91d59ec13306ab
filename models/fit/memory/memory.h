#pragma once

#include <span>

#include "models/base/for_each.h"
#include "models/glue/catalogue.h"
#include "models/recording/recording.h"
#include "models/workload/workload.h"

namespace gluesim::fit {

struct Structure;

/// Gives each step what its stage's own metrics say of its memory. fit_capacity() then holds that to the
/// whole run.
void fit_memory(const recording::Recording& run, int slots_per_executor, const ForEach& for_each,
                Structure& structure);

/// The last step of a fit. It plans the job on the cluster of `recorded`, the run that the Workload's
/// baseline and recorded stages come from, and adjusts the estimates until they spill what that run
/// spilled and survive what it survived. If one of `all_runs` died for want of memory or disk, it records
/// the shortage, and warns which configurations cannot help and which may.
void fit_capacity(workload::Workload& workload, const recording::Recording& recorded,
                  std::span<const recording::Recording> all_runs, const glue::Catalogue& catalogue);

}  // namespace gluesim::fit
