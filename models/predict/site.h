#pragma once

#include <string_view>

#include "models/predict/deploy.h"
#include "models/spark/memory.h"

/// The parts of deploy().
namespace gluesim::predict {

struct Site {
  const workload::Workload& workload;
  const glue::Cluster& cluster;
  bool replay = true;  ///< See PredictOptions.

  double assumed(std::string_view name) const { return glue::assumed(cluster, name); }
  /// Whether the user gave the assumption a value, which then wins over what a log shows.
  bool chosen(std::string_view name) const {
    return cluster.asked.assume.contains(name) || workload.baseline.config.assume.contains(name) ||
           assumed(name) != glue::built_in_catalogue().assumption(name).value;
  }
  bool from_log() const {
    return workload.evidence == workload::Evidence::event_log ||
           workload.evidence == workload::Evidence::driver_log;
  }
};

/// Sets the executors, their arrivals and delays, and Auto Scaling.
void place_executors(const Site& site, const spark::Plan& plan, Deployment& deployment);

/// Adds the Workload's limits, and those of S3, the network and the disk where they could bind.
void add_shared_limits(const Site& site, spark::Plan& plan, Deployment& deployment);

}  // namespace gluesim::predict
