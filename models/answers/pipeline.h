#pragma once

#include <memory>
#include <string>

#include "models/answers/advice.h"
#include "models/answers/questions.h"
#include "models/whatif/pipeline/sweep.h"

namespace gluesim::answers {

AnyAnswer predict_jobs(const workload::Pipeline& pipeline, const workload::Config& config,
                       const glue::Catalogue& catalogue);
std::unique_ptr<const AnswerOf<whatif::PipelineSweep>> sweep_jobs(const workload::Pipeline& pipeline,
                                                                  const SweepRequest& request,
                                                                  const glue::Catalogue& catalogue);

/// "Critical path: sales, then report. At most 30 DPU at once."
std::string critical_path_text(const workload::Pipeline& pipeline, const whatif::PipelineRun& run);

}  // namespace gluesim::answers
