#pragma once

#include "models/predict/site.h"

namespace gluesim::predict {

/// Gives every task its time. Nothing else writes a plan's durations.
void time_tasks(const Site& site, spark::Plan& plan, Deployment& deployment);

/// Its first step alone: the cost model's times, with what the samples show that it leaves out.
void time_by_cost_model(const Site& site, spark::Plan& plan);

}  // namespace gluesim::predict
