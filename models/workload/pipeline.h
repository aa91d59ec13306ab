#pragma once

#include <memory>

#include "models/base/json_node.h"
#include "models/workload/workload.h"

namespace gluesim::workload {

struct PipelineJob {
  std::string name;
  std::shared_ptr<const Workload> workload;
  Config config;                   ///< Its cluster, where that differs from the workload's own.
  std::vector<std::size_t> after;  ///< Positions of earlier steps that must end first.
  bool resize = true;              ///< A sweep may give it another cluster.
  /// Its names or addresses in infrastructure code. None means `name`.
  std::vector<std::string> deployed_as;
};

/// A fixed time in which the pipeline runs nothing of Glue's, as in a Wait state.
struct PipelineWait {
  std::size_t position = 0;  ///< Among the steps.
  Duration time{};
  std::vector<std::size_t> after;
};

/// Jobs with dependencies, each on its own cluster. Its steps are the jobs, with the waits between them.
struct Pipeline {
  std::string name;
  std::vector<PipelineJob> jobs;  ///< Each after those that it waits for.
  std::optional<double> dpu_quota;
  std::optional<Duration> deadline;
  std::optional<double> runs_per_month;
  std::vector<PipelineWait> waits;  ///< By position.
  std::optional<JsonNode> expect;   ///< For `check`, which parses it.

  /// A value for each step, from one for each job and `of_wait(wait)`.
  template <class T, class OfWait>
  std::vector<T> with_waits(std::vector<T> of_jobs, OfWait of_wait) const {
    for (const PipelineWait& wait : waits) of_jobs.insert(of_jobs.begin() + wait.position, of_wait(wait));
    return of_jobs;
  }
  /// A value for each job, from one for each step.
  template <class T>
  std::vector<T> without_waits(std::vector<T> of_steps) const {
    for (auto wait = waits.rbegin(); wait != waits.rend(); ++wait)
      of_steps.erase(of_steps.begin() + wait->position);
    return of_steps;
  }
};

}  // namespace gluesim::workload
