#pragma once

#include <span>
#include <variant>

#include "models/fit/with_records.h"
#include "models/inputs/event_log/event_log.h"
#include "models/workload/pipeline.h"

/// Everything here throws InputError.
namespace gluesim::whatif {

using fit::LoadedJob;

/// Tells each input's kind by its content, reads it, and fits one model. A folder or S3 prefix stands for
/// what it holds. Run records alone are refused, since they give no model of the job's tasks.
LoadedJob load_job(std::span<const std::string> inputs,
                   const glue::Catalogue& catalogue = glue::built_in_catalogue(),
                   const inputs::ReadOptions& options = {});

/// The same, but where there is no log or scenario it returns the records, for fit/history.h.
std::variant<LoadedJob, recording::Records> load_evidence(
    std::span<const std::string> inputs, const glue::Catalogue& catalogue = glue::built_in_catalogue(),
    const inputs::ReadOptions& options = {});

/// A pipeline of this job alone, with what its scenario expects.
workload::Pipeline pipeline_of(LoadedJob job);

/// A pipeline with its jobs' models, or a scenario as a pipeline of one job.
workload::Pipeline load_pipeline(const JsonNode& document,
                                 const glue::Catalogue& catalogue = glue::built_in_catalogue());
/// The pipeline, if that is what the inputs are. One among other inputs is an error.
std::optional<workload::Pipeline> load_pipeline(
    std::span<const std::string> inputs, const glue::Catalogue& catalogue = glue::built_in_catalogue());

}  // namespace gluesim::whatif
