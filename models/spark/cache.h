#pragma once

#include <unordered_map>

#include "models/spark/plan.h"

namespace gluesim::spark {

/// What is cached while each stage of a plan runs, and how much of it fits. A cache counts from the stage
/// that fills it to the last that reads it. After that it is evicted first.
class CacheModel {
 public:
  CacheModel(const workload::CapacityEvidence& evidence, const Plan& plan);

  /// The bytes on each executor, if they all fitted.
  double on_each(sim::StageIndex stage) const { return live_.empty() ? 0 : live_[stage].on_each; }
  /// The share of the cached partitions that do not fit.
  double misses(sim::StageIndex stage) const;
  /// The stages that filled what this one reads, the earliest first.
  std::vector<sim::StageIndex> fillers(sim::StageIndex stage) const;

 private:
  struct Live {
    double bytes = 0, on_each = 0;
    double partition = 0;  ///< One of each cache.
    int executors = 1;     ///< The most that any was filled on.
  };

  const Plan& plan_;

  double room_;
  std::unordered_map<workload::StepId, sim::StageIndex> filled_in_;
  std::vector<Live> live_;  ///< By stage. None when the job caches nothing.
};

}  // namespace gluesim::spark
