#pragma once

#include <memory>

#include "models/answers/advice.h"
#include "models/answers/questions.h"
#include "models/whatif/records/estimate.h"

/// Answers from run records and metrics, with no log.
namespace gluesim::answers {

AnyAnswer inspect_records(const Subject& subject, const glue::Catalogue& catalogue);
AnyAnswer predict_records(const Subject& subject, const workload::Config& config,
                          const glue::Catalogue& catalogue);
std::unique_ptr<const AnswerOf<whatif::Advice>> sweep_records(const Subject& subject,
                                                              const SweepRequest& request,
                                                              const glue::Catalogue& catalogue);

/// Its cluster, bill and range. Nothing was simulated, so it has no draws and no stages.
whatif::Prediction as_prediction(const whatif::Estimate& estimate);

}  // namespace gluesim::answers
