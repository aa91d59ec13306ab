#pragma once

#include <optional>

#include "models/glue/cluster.h"

namespace gluesim::glue {

struct Bill {
  Duration execution_time{};  ///< Glue's ExecutionTime.
  Duration wall_time{};       ///< With the unbilled wait to start.
  double dpu_seconds = 0;
  Usd cost;
};

/// `unlogged_start` replaces the assumed start-up allowance where a run record gave the real one.
Bill bill(const Cluster& cluster, Duration spark_time, Duration executor_time,
          std::optional<Duration> unlogged_start);

}  // namespace gluesim::glue
