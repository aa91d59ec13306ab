#pragma once

#include <vector>

#include "models/fit/structure/control_flow.h"
#include "models/fit/structure/structure.h"

namespace gluesim::fit {

/// Gives the Workload's actions, which stand beside `runs`, their steps, with the sources, evidence and
/// sizes.
void add_steps(const recording::Recording& run, const std::vector<ActionRun>& runs, Structure& structure);

}  // namespace gluesim::fit
