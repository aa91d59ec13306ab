#pragma once

#include "models/spark/plan.h"
#include "sim/simulate.h"

/// Which executors a stage gets. Auto Scaling may have started fewer than its ceiling, and then each holds
/// more.
namespace gluesim::spark {

/// The plan, with each stage on just the executors that Spark would ask for if it had no others.
Plan placed(const Hardware& hardware, Plan plan);

/// Puts each stage on those that it had in a run with sim::RunOptions::count_executors.
void place_as_in(const sim::Run& run, const Hardware& hardware, Plan& plan);

}  // namespace gluesim::spark
