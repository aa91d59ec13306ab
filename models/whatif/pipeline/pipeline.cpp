#include "models/whatif/pipeline/pipeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "models/base/error.h"
#include "models/base/text.h"
#include "models/base/timestamp.h"
#include "models/platform/parallel.h"

namespace gluesim::whatif {
namespace {

constexpr double seconds_per_month = days_per_month * 86400;

/// Flex runs draw on a quota of their own (AWS General Reference, "AWS Glue endpoints and quotas").
/// Under Auto Scaling a run is assumed to hold its ceiling.
double quota_held(const glue::Cluster& cluster) {
  const bool is_flex = cluster.execution_class == workload::ExecutionClass::flex;
  return is_flex ? 0 : cluster.workers * cluster.dpu_per_worker;
}

std::optional<std::string> failure_of(const JobRun& job, std::optional<double> quota) {
  const Prediction& prediction = job.prediction;
  if (!prediction.succeeds()) {
    return fmt::format("{} fails on {}: {}", job.name, glue::describe(prediction.cluster),
                       prediction.verdict.cause);
  }
  if (const double dpu = quota_held(prediction.cluster); quota && dpu > *quota) {
    return fmt::format("{} cannot start: {} is {:g} DPU, and the quota is {:g}", job.name,
                       glue::describe(prediction.cluster), dpu, *quota);
  }
  return std::nullopt;
}

std::vector<std::size_t> critical_steps(const Timetable& timetable, const std::vector<Time>& starts,
                                        const std::vector<Time>& ends) {
  std::vector<std::size_t> path{
      static_cast<std::size_t>(std::max_element(ends.begin(), ends.end()) - ends.begin())};
  while (starts[path.back()] > Time{}) {
    const Time start = starts[path.back()];
    // One that it waits for or, failing that, the one that made room in the quota.
    std::vector<std::size_t> suspects = timetable.after(path.back());
    for (std::size_t step = 0; step < starts.size(); ++step) suspects.push_back(step);
    path.push_back(*std::find_if(suspects.begin(), suspects.end(), [&](std::size_t step) {
      return ends[step] == start && starts[step] < start;
    }));
  }
  std::reverse(path.begin(), path.end());
  return path;
}

void place_jobs(const Pipeline& pipeline, PipelineRun& run) {
  const Timetable timetable = timetable_of(pipeline);
  const std::vector<JobSize> sizes = step_sizes(pipeline, run);
  const std::vector<Time> starts = timetable.starts(sizes);
  std::vector<Time> ends(starts.size());
  for (std::size_t step = 0; step < ends.size(); ++step) ends[step] = starts[step] + sizes[step].time;
  std::vector<std::size_t> steps(starts.size());
  std::iota(steps.begin(), steps.end(), 0);
  steps = pipeline.without_waits(std::move(steps));
  for (std::size_t i = 0; i < run.jobs.size(); ++i) {
    JobRun& job = run.jobs[i];
    job.queued = job.start = starts[steps[i]];
    job.end = ends[steps[i]];
    for (const std::size_t earlier : timetable.after(steps[i]))
      job.queued = std::min(job.queued, job.start - ends[earlier]);
    double held = 0;
    for (std::size_t other = 0; other < sizes.size(); ++other) {
      if (starts[other] <= job.start && job.start < ends[other]) held += sizes[other].dpu;
    }
    run.peak_dpu = std::max(run.peak_dpu, held);
    run.cost = run.cost + job.prediction.bill.cost;
  }
  run.wall_time = *std::max_element(ends.begin(), ends.end());
  for (const std::size_t step : critical_steps(timetable, starts, ends)) {
    if (const auto job = std::find(steps.begin(), steps.end(), step); job != steps.end()) {
      run.critical_path.push_back(job - steps.begin());
    } else {
      run.waited += sizes[step].time;
    }
  }
}

void add_ranges(const Pipeline& pipeline, PipelineRun& run) {
  std::vector<JobSize> fast, slow;
  Interval<Usd> cost;
  for (const JobRun& job : run.jobs) {
    const std::optional<Range>& range = job.prediction.range;
    if (!range) return;
    slow.push_back(cautious_size(job.prediction));
    fast.push_back({.time = range->wall_time.low, .dpu = slow.back().dpu});
    cost = {cost.low + range->cost.low, cost.high + range->cost.high};
  }
  run.wall_range = {end_of(pipeline, std::move(fast)), end_of(pipeline, std::move(slow))};
  run.cost_range = cost;
}

void add_warnings(const Pipeline& pipeline, PipelineRun& run) {
  std::vector<std::string> queued;
  for (const JobRun& job : run.jobs) {
    if (job.queued > Duration{}) queued.push_back(job.name);
  }
  if (!queued.empty()) {
    run.notes.add(Code::held_by_quota, list_of(queued, "and"));
  }
  if (pipeline.jobs.size() > 1 &&
      to_seconds(run.wall_time) * pipeline.runs_per_month.value_or(0) > seconds_per_month) {
    run.notes.add(Code::runs_overlap);
  }
}

}  // namespace

Timetable timetable_of(const Pipeline& pipeline) {
  std::vector<std::vector<std::size_t>> after;
  after.reserve(pipeline.jobs.size());
  for (const PipelineJob& job : pipeline.jobs) after.push_back(job.after);
  return {
      pipeline.with_waits(std::move(after), [](const workload::PipelineWait& wait) { return wait.after; }),
      pipeline.dpu_quota};
}

Duration end_of(const Pipeline& pipeline, std::vector<JobSize> jobs) {
  return timetable_of(pipeline).end(pipeline.with_waits(std::move(jobs), size_of_wait));
}

std::vector<JobSize> step_sizes(const Pipeline& pipeline, const PipelineRun& run) {
  std::vector<JobSize> sizes;
  for (const JobRun& job : run.jobs) {
    const Prediction& prediction = job.prediction;
    sizes.push_back({prediction.bill.wall_time, prediction.bill.cost, quota_held(prediction.cluster)});
  }
  return pipeline.with_waits(std::move(sizes), size_of_wait);
}

JobSize cautious_size(const Prediction& prediction) {
  return {prediction.range ? prediction.range->wall_time.high : prediction.bill.wall_time,
          prediction.bill.cost, quota_held(prediction.cluster)};
}

PipelineRun assemble_run(const Pipeline& pipeline, std::vector<Prediction> predictions) {
  PipelineRun run;
  for (std::size_t i = 0; i < predictions.size(); ++i) {
    run.jobs.push_back({pipeline.jobs[i].name, std::move(predictions[i])});
    const JobRun& job = run.jobs.back();
    if (!run.failure) run.failure = failure_of(job, pipeline.dpu_quota);
    if (!run.partial && job.prediction.partial)
      run.partial = fmt::format("{}: {}", job.name, *job.prediction.partial);
  }
  if (run.failure || run.jobs.empty()) return run;
  place_jobs(pipeline, run);
  add_ranges(pipeline, run);
  add_warnings(pipeline, run);
  return run;
}

PipelineRun predict_pipeline(const Pipeline& pipeline, const workload::Config& changes,
                             const PredictOptions& options, const glue::Catalogue& catalogue) {
  std::vector<Prediction> predictions(pipeline.jobs.size());
  for_each_index(pipeline.jobs.size(), [&](std::size_t i) {
    const PipelineJob& job = pipeline.jobs[i];
    try {
      predictions[i] =
          predict(*job.workload, workload::overlay_scaling(job.config, changes), options, catalogue);
    } catch (const InputError& error) {
      throw InputError(fmt::format("job {}: {}", in_quotes(job.name), error.what()));
    }
  });
  return assemble_run(pipeline, std::move(predictions));
}

}  // namespace gluesim::whatif
