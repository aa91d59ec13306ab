#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/whatif/pipeline/timetable.h"
#include "models/whatif/predict.h"
#include "models/workload/pipeline.h"

namespace gluesim::whatif {

using workload::Pipeline, workload::PipelineJob;

struct JobRun {
  std::string name;
  Prediction prediction;
  Time start{}, end{};
  Duration queued{};  ///< For room in the quota, after the jobs before it had ended.
};

struct PipelineRun {
  std::vector<JobRun> jobs;
  /// The first job that fails or cannot start, and why. The figures below then mean nothing.
  std::optional<std::string> failure;
  std::optional<std::string> partial;  ///< Why it covers only a part of some job.
  Duration wall_time{};
  Usd cost;
  /// With every job at its own 10th, and then its 90th, percentile. A slow day tends to slow them all.
  std::optional<Interval<Duration>> wall_range;
  std::optional<Interval<Usd>> cost_range;
  std::vector<std::size_t> critical_path;  ///< Each job is the one whose end let the next start.
  Duration waited{};                       ///< In waits on the critical path.
  double peak_dpu = 0;                     ///< Of the quota.
  Notes notes;                             ///< The pipeline's own, and not its jobs'.
};

/// `changes` applies to every job. Throws InputError for an impossible configuration.
PipelineRun predict_pipeline(const Pipeline& pipeline, const workload::Config& changes = {},
                             const PredictOptions& options = {},
                             const glue::Catalogue& catalogue = glue::built_in_catalogue());

/// The run that these predictions, one for each job, make.
PipelineRun assemble_run(const Pipeline& pipeline, std::vector<Prediction> predictions);

/// Of its steps, which are its jobs and its waits.
Timetable timetable_of(const Pipeline& pipeline);
inline JobSize size_of_wait(const workload::PipelineWait& wait) { return {.time = wait.time}; }
/// When the pipeline ends, if its jobs have these sizes.
Duration end_of(const Pipeline& pipeline, std::vector<JobSize> jobs);
/// Those of its steps, as the run predicts them.
std::vector<JobSize> step_sizes(const Pipeline& pipeline, const PipelineRun& run);

/// Its 90th percentile of wall time where it has a range, its cost, and what it holds of the quota.
JobSize cautious_size(const Prediction& prediction);

}  // namespace gluesim::whatif
