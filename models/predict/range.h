#pragma once

#include "models/predict/noisy_plan.h"
#include "models/predict/predict.h"

namespace gluesim::predict {

/// Simulates the plan again under seeded draws of its doubt, the tasks' own variation, mishaps and
/// Glue's run-to-run noise. Draws are keyed by (seed, step, task), so configurations share them.
Range draw_range(const Simulated& simulated, const Prediction& point, std::uint64_t seed);

Duration executor_time(const sim::Run& run);
/// With each executor's minimum charge.
Duration billed_executor_time(const sim::Run& run);

}  // namespace gluesim::predict
