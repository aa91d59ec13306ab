#include "models/answers/questions.h"

#include "models/answers/pipeline.h"
#include "models/answers/prediction.h"
#include "models/answers/records.h"
#include "models/answers/sweep.h"

namespace gluesim::answers {

Subject load(const std::vector<std::string>& inputs, const glue::Catalogue& catalogue,
             const inputs::ReadOptions& options) {
  if (auto pipeline = whatif::load_pipeline(inputs, catalogue)) return {inputs, std::move(*pipeline)};
  return std::visit(
      [&](auto evidence) {
        return Subject{inputs, std::move(evidence)};
      },
      whatif::load_evidence(inputs, catalogue, options));
}

std::optional<workload::Pipeline> pipeline_of(const Subject& subject) {
  if (const auto* job = std::get_if<whatif::LoadedJob>(&subject.evidence))
    return whatif::pipeline_of({.workload = job->workload, .for_check = job->for_check});
  const auto* pipeline = std::get_if<workload::Pipeline>(&subject.evidence);
  return pipeline != nullptr ? std::optional(*pipeline) : std::nullopt;
}

void use_sample(Subject& subject, const std::string& log, const glue::Catalogue& catalogue,
                const inputs::ReadOptions& options) {
  auto* job = std::get_if<whatif::LoadedJob>(&subject.evidence);
  if (job == nullptr)
    throw InputError(subject.inputs.front() +
                     ": ‹sample› needs one job's event log or scenario, and not records alone or a pipeline");
  whatif::use_sample(*job, log, catalogue, options);
}

AnyAnswer predict(const Subject& subject, const workload::Config& config, const glue::Catalogue& catalogue) {
  if (const auto* job = std::get_if<whatif::LoadedJob>(&subject.evidence))
    return predict_job(*job, config, catalogue);
  if (const auto* pipeline = std::get_if<workload::Pipeline>(&subject.evidence))
    return predict_jobs(*pipeline, config, catalogue);
  return predict_records(subject, config, catalogue);
}

AnyAnswer sweep(const Subject& subject, const SweepRequest& request, const glue::Catalogue& catalogue) {
  if (const auto* job = std::get_if<whatif::LoadedJob>(&subject.evidence))
    return sweep_job(*job, request, catalogue);
  if (const auto* pipeline = std::get_if<workload::Pipeline>(&subject.evidence))
    return sweep_jobs(*pipeline, request, catalogue);
  return sweep_records(subject, request, catalogue);
}

}  // namespace gluesim::answers
