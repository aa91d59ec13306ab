#pragma once

#include <functional>
#include <span>

#include "models/inputs/scenario/scenario_file.h"
#include "models/workload/pipeline.h"

/// Pipeline files. Every reader here throws InputError.
namespace gluesim::inputs {

/// Tells a pipeline, even a faulty one, from other JSON.
bool is_pipeline(const JsonNode& document);

/// What makes a Workload of a job's inputs. Both are called from many threads.
struct JobLoader {
  std::function<workload::Workload(workload::Scenario)> from_scenario;
  std::function<workload::PipelineJob(std::span<const std::string> paths)> from_paths;
};

/// A pipeline, whose paths are relative to its file, or a scenario as a pipeline of one job.
workload::Pipeline parse_pipeline(const JsonNode& document, const JobLoader& loader);

/// A pipeline of this job alone.
workload::Pipeline pipeline_of(workload::Workload job, const workload::CheckKeys& keys);

}  // namespace gluesim::inputs
