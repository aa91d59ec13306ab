#pragma once

#include "models/whatif/predict.h"

namespace gluesim::whatif {

/// The share of a Prediction's draws that succeed with a wall time within the deadline. Without a range
/// it is 0 or 1, by the run without noise.
double chance_of_meeting(const Prediction& prediction, Duration deadline);

}  // namespace gluesim::whatif
