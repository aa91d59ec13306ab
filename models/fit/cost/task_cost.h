#pragma once

#include "models/fit/structure/structure.h"

namespace gluesim::fit {

/// Fits every step's TaskCost and its samples' factors, and the executors' warm-up.
void fit_task_costs(Structure& structure, const ForEach& for_each);

}  // namespace gluesim::fit
