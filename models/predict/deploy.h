#pragma once

#include <string>
#include <vector>

#include "models/glue/cluster.h"
#include "models/predict/outcome.h"
#include "models/spark/plan.h"
#include "sim/simulate.h"

namespace gluesim::predict {

/// How a plan meets its workers.
struct Deployment {
  sim::Cluster cluster;          ///< For the run without noise.
  Verdict verdict;               ///< On memory and disk.
  bool is_recorded_run = false;  ///< Nothing was changed, so the recorded failures are replayed.
  Notes notes;
};

/// Builds the engine's cluster, and gives the plan its tasks' times and shared limits.
Deployment deploy(const workload::Workload& workload, const glue::Cluster& cluster, spark::Plan& plan,
                  bool replay = true);

/// Whether workers may be reclaimed or tasks fail.
bool has_mishaps(const glue::Cluster& cluster);

/// One draw of what chance does to a cluster: reclaimed workers and failed tasks.
sim::Cluster draw_mishaps(const Deployment& deployment, const glue::Cluster& cluster, Duration expected_time,
                          std::uint64_t seed);

}  // namespace gluesim::predict
