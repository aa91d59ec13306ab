#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "models/fit/structure/lineage.h"
#include "models/fit/structure/query_plans.h"
#include "models/fit/structure/stage_runs.h"
#include "models/spark/settings.h"

namespace gluesim::fit {

/// All that a log says of one step.
struct StepEvidence {
  const StageRun* stage = nullptr;
  std::span<const TaskRun> tasks;
  Branch branch;
  std::optional<Operator> scan;  ///< The plan's node for its source.
  spark::Settings settings;      ///< As they were when it ran.

  double union_share = 1;    ///< Its part of the shuffle bytes that its stage read.
  bool beside_scan = false;  ///< A branch of its stage reads no shuffle.

  template <class Amount>
  double sum(Amount amount) const {
    double total = 0;
    for (const TaskRun& run : tasks) total += amount(run.task->metrics());
    return total;
  }

  /// It ran every partition, unlike take() or a stage that failed.
  bool is_whole() const {
    const recording::Stage& first = *stage->stage;
    const auto prunes = [](const recording::Rdd* rdd) { return rdd->name == "PartitionPruningRDD"; };
    return stage->finished && std::none_of(branch.rdds.begin(), branch.rdds.end(), prunes) &&
           (first.rdds.empty() || first.task_count == first.rdds.front().partitions);
  }
};

}  // namespace gluesim::fit
