#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "models/glue/catalogue.h"
#include "models/recording/recording.h"
#include "models/spark/settings.h"
#include "models/workload/workload.h"

namespace gluesim::fit {

/// Where each stage's operators are in the plan of its query.
class PlannedStages {
 public:
  struct Nodes {
    std::span<const recording::PlanNode> plan;
    std::vector<std::uint32_t> own;          ///< Those whose metrics it updated.
    std::optional<std::uint32_t> broadcast;  ///< The first exchange whose rows it made.
  };

  explicit PlannedStages(const recording::Recording& run);
  /// One of the run's own.
  const Nodes& of(const recording::Stage& stage) const { return nodes_[&stage - first_]; }

 private:
  const recording::Stage* first_;
  std::vector<Nodes> nodes_;  ///< Beside the run's stages.
};

/// What the stage's own metrics say of its memory. fit_capacity() then holds that to the whole run.
/// `estimated_read` stands in where the tasks logged no bytes, as those that read a database do.
workload::MemoryDemand fit_memory(const PlannedStages& plans, const recording::Stage& stage,
                                  const spark::Settings& recorded, int slots_per_executor,
                                  Bytes estimated_read);

/// The last step of a fit. It plans the job on the cluster of `recorded`, the run that the Workload's
/// baseline and recorded stages come from, and adjusts the estimates until they spill what that run
/// spilled and survive what it survived. If one of `all_runs` died for want of memory or disk, it records
/// the shortage, and warns which configurations cannot help and which may.
void fit_capacity(workload::Workload& workload, const recording::Recording& recorded,
                  std::span<const recording::Recording> all_runs, const glue::Catalogue& catalogue);

}  // namespace gluesim::fit
