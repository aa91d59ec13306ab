#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "models/base/lists.h"
#include "models/workload/workload.h"

namespace gluesim::workload {

inline std::optional<SourceId> source_of(const Step& step) {
  if (const auto* scan = std::get_if<FileScan>(&step.partitioning)) return scan->source;
  if (const auto* tasks = std::get_if<TaskCount>(&step.partitioning)) return tasks->source;
  return std::nullopt;
}

/// The steps whose shuffle output it reads.
inline std::vector<StepId> shuffle_writers(const Step& step) {
  std::vector<StepId> writers;
  if (const auto* read = std::get_if<ShuffleRead>(&step.partitioning)) {
    for (const ShuffleSide& side : read->sides)
      writers.insert(writers.end(), side.writers.begin(), side.writers.end());
  }
  return writers;
}

inline bool reads_shuffle_of(const Step& step, StepId writer) {
  const std::vector<StepId> writers = shuffle_writers(step);
  return std::find(writers.begin(), writers.end(), writer) != writers.end();
}

/// The limits on what it reads or writes, each once.
inline std::vector<std::uint32_t> limits_of(const Step& step) {
  std::vector<std::uint32_t> limits;
  add_each_once(limits, step.limits);
  if (step.sink) add_each_once(limits, step.sink->limits);
  return limits;
}

}  // namespace gluesim::workload
