#pragma once

#include "models/spark/pressure.h"

namespace gluesim::spark {

/// The most that shuffle files, spill and evicted cache take of one executor's free disk in a run of the
/// plan.
Pressure disk_pressure(const Hardware& hardware, const Plan& plan, const sim::Run& run,
                       const MemoryEffects& effects, bool shuffle_on_s3);

}  // namespace gluesim::spark
