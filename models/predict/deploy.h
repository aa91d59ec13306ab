#pragma once

#include <string>
#include <vector>

#include "models/glue/cluster.h"
#include "models/predict/outcome.h"
#include "models/spark/plan.h"
#include "models/spark/pressure.h"
#include "sim/simulate.h"

namespace gluesim::predict {

/// How a plan meets its workers.
struct Deployment {
  sim::Cluster cluster;  ///< For the run without noise.
  spark::MemoryEffects effects;
  bool is_recorded_run = false;  ///< Nothing was changed, so the recorded failures are replayed.
  Notes notes;
};

/// Builds the engine's cluster, and gives the plan its tasks' times and shared limits.
Deployment deploy(const workload::Workload& workload, const glue::Cluster& cluster, spark::Plan& plan,
                  bool replay = true);

/// The run without noise or mishaps. The plan learns from it which executors its stages had. Throws
/// InputError if it stalls.
sim::Run run_plan(const glue::Cluster& cluster, const Deployment& deployment, spark::Plan& plan,
                  bool keep_timeline = false);

/// What that run asks of memory and disk, and whether they suffice.
spark::Pressures pressures_in(const sim::Run& run, const workload::Workload& workload,
                              const glue::Cluster& cluster, const spark::Plan& plan,
                              const Deployment& deployment);
Verdict judge_capacity(const spark::Pressures& pressures, const workload::Workload& workload,
                       const glue::Cluster& cluster, const spark::Plan& plan);

/// Whether workers may be reclaimed or tasks fail.
bool has_mishaps(const glue::Cluster& cluster);

/// One draw of what chance does to a cluster: reclaimed workers and failed tasks.
sim::Cluster draw_mishaps(const Deployment& deployment, const glue::Cluster& cluster, Duration expected_time,
                          std::uint64_t seed);

}  // namespace gluesim::predict
