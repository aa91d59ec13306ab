#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/spark/settings.h"
#include "models/workload/workload.h"

namespace gluesim::spark {

struct Rejoined {
  workload::Workload workload;
  std::vector<std::string> changes;
};

/// The Workload with each join as Spark's planner would choose it from the sides' estimated sizes
/// (JoinSelection), or nothing when no join changes. `settings` stands beside the actions.
std::optional<Rejoined> choose_joins(const workload::Workload& workload,
                                     const std::vector<Settings>& settings,
                                     const std::vector<double>& source_scales);

}  // namespace gluesim::spark
