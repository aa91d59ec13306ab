#pragma once

#include <array>
#include <vector>

#include "models/spark/entries.h"
#include "models/spark/plan.h"

namespace gluesim::predict {

/// Carries the recorded tasks' departures from the cost model over to other tasks.
class Residuals {
 public:
  Residuals(const spark::Plan& plan, sim::StageIndex stage);

  /// Call it for each entry in turn, with the cost model's time.
  double next_factor(double read, double seconds, std::size_t count);

 private:
  struct Kind {
    std::vector<workload::TaskSample> samples;
    std::size_t tasks = 0, seen = 0;
  };

  Kind& kind_of(double read) { return kinds_[sorter_.of(read > 0)]; }

  spark::SampleKinds sorter_;
  std::array<Kind, 2> kinds_;
  workload::TaskSample largest_;
  bool sized_ = false;
  double fixed_ = 0, per_byte_ = 0, hot_task_ = 0, hot_sample_ = 0;
};

}  // namespace gluesim::predict
