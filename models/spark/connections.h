#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "models/workload/task_cost.h"
#include "models/workload/workload.h"

namespace gluesim::spark {

/// Only a task with rows uses a database.
inline bool connects(const workload::TaskSize& size) { return size.records > 0; }

/// How many of so many tasks that connect do so at once, on average over their waves.
inline double connections_held(double tasks, double slots) {
  const double count = std::max(1.0, tasks);
  return count / std::ceil(count / slots);
}

/// Whether each of its tasks holds a connection to a database for which the user stated no limit.
inline bool uses_unlimited_database(const workload::Workload& workload, const workload::Step& step) {
  const std::optional<workload::SourceId> source = workload::source_of(step);
  const bool reads = source && workload.source(*source).kind == workload::SourceKind::jdbc;
  // A log names no format for save(), but only a database takes rows and no bytes (JdbcUtils.savePartition).
  const bool writes =
      step.sink &&
      (step.sink->kind == workload::SinkKind::jdbc ||
       (step.recorded.stage && step.sink->volume.bytes == Bytes() && step.sink->volume.records > 0));
  const auto none_stated = [&](const std::vector<std::uint32_t>& limits) {
    return std::all_of(limits.begin(), limits.end(),
                       [&](std::uint32_t limit) { return workload.limits[limit].measured; });
  };
  return (reads && none_stated(step.shape.limits)) || (writes && none_stated(step.sink->limits));
}

/// Whether its speed rests on the rate that a database gave in the recorded run.
inline bool has_measured_limit(const workload::Workload& workload, const workload::Step& step) {
  const auto limits = workload::limits_of(step);
  return std::any_of(limits.begin(), limits.end(),
                     [&](std::uint32_t limit) { return workload.limits[limit].measured; });
}

}  // namespace gluesim::spark
