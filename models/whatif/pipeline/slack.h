#pragma once

#include <vector>

#include "models/whatif/pipeline/pipeline.h"

namespace gluesim::whatif {

/// For each job of the run: how much longer it could take, were no other job to, before the pipeline ends
/// later. All are zero for a run that fails.
std::vector<Duration> slack_of(const Pipeline& pipeline, const PipelineRun& run);

}  // namespace gluesim::whatif
