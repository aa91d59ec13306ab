#pragma once

#include "models/recording/recording.h"
#include "models/spark/plan.h"

namespace gluesim::fit {

/// The plan on the recorded cluster, with each stage on the executors that the log shows for it.
spark::Plan recorded_plan(const recording::Recording& run, const workload::Workload& workload,
                          const spark::Hardware& hardware);

}  // namespace gluesim::fit
