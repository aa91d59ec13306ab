#pragma once

#include <algorithm>
#include <cstdint>

#include "models/workload/workload.h"

namespace gluesim::workload {

/// Hands out the ids of new steps: above every step's id and its stage's, since a new step's id is also the
/// number that users see for it.
class StepIds {
 public:
  explicit StepIds(const Workload& job) {
    for (const Step& step : steps_of(job)) {
      next_ = std::max(
          {next_, static_cast<std::uint32_t>(step.id) + 1, static_cast<std::uint32_t>(step.stage_id()) + 1});
    }
  }
  StepId next() { return StepId{next_++}; }

 private:
  std::uint32_t next_ = 0;
};

}  // namespace gluesim::workload
