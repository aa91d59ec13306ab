#pragma once

#include "models/recording/run_records.h"
#include "models/whatif/sweep.h"
#include "tools/command.h"

/// What inspect, predict and sweep print when their inputs are run records and metrics, with no log.
namespace gluesim::cli {

Status inspect_records(const recording::Records& records, const glue::Catalogue& catalogue,
                       const Arguments& arguments);

Status predict_from_records(const recording::Records& records, const workload::Config& config,
                            const glue::Catalogue& catalogue, const Arguments& arguments);

Status sweep_from_records(const recording::Records& records, const whatif::SweepSpace& space,
                          const whatif::SweepGoal& goal, const glue::Catalogue& catalogue,
                          const Arguments& arguments);

}  // namespace gluesim::cli
