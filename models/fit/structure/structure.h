#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "models/base/for_each.h"
#include "models/fit/structure/step_evidence.h"
#include "models/glue/catalogue.h"
#include "models/spark/plan.h"
#include "models/workload/workload.h"

namespace gluesim::fit {

/// A Workload without costs, beside the evidence for each of its steps. It points into its Recording.
struct Structure {
  workload::Workload workload;
  spark::Settings settings;  ///< At start-up.
  StageRuns stages;
  std::unique_ptr<QueryPlans> plans;
  std::map<int, workload::StepId> cache_fillers;  ///< By the id of the cached RDD.
  /// These two are indexed by StepId.
  std::vector<StepEvidence> evidence;
  std::vector<std::span<const spark::TaskSize>> sizes;
  std::vector<spark::TaskSize> all_sizes;  ///< What `sizes` points into.
};

Structure build_structure(const recording::Recording& run, const glue::Catalogue& catalogue,
                          const workload::Config& known, const ForEach& for_each);

}  // namespace gluesim::fit
