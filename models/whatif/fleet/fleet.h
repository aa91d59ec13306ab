#pragma once

#include <cstddef>
#include <vector>

#include "models/inputs/scenario/policy_file.h"
#include "models/inputs/survey.h"
#include "models/whatif/fleet/fleet_job.h"
#include "models/whatif/fleet/slack.h"

namespace gluesim::whatif {

struct FleetQuestion {
  workload::Config pricing;  ///< The region and the price count.
  inputs::Terms terms;       ///< For every job, where the policy is silent.
  inputs::Policy policy;
};

struct Fleet {
  std::vector<FleetJob> jobs;  ///< By safe saving, then by other waste, then by cost.
  std::vector<FleetPipeline> pipelines;
  std::vector<inputs::Problem> problems;
  std::size_t logs = 0, duplicate_logs = 0;
  Notes notes;
};

/// Bills, sizes and audits each job, on all cores. It reads the jobs' records and chosen logs again, through
/// `inputs`. The result does not depend on the threads.
Fleet audit_fleet(const inputs::Survey& survey, const inputs::InputSet& inputs,
                  const FleetQuestion& question = {},
                  const glue::Catalogue& catalogue = glue::built_in_catalogue());

}  // namespace gluesim::whatif
