#pragma once

#include <optional>

#include "models/glue/cluster.h"

namespace gluesim::glue {

struct Bill {
  Duration execution_time{};  ///< Glue's ExecutionTime, in whole seconds.
  Duration wall_time{};       ///< With the unbilled wait to start.
  double dpu_seconds = 0;
  Usd cost;
};

/// The bill for one attempt. `executor_time` counts only under Auto Scaling.
/// `unlogged_start` replaces the assumed start-up allowance where a run record gave the real one.
Bill bill(const Cluster& cluster, Duration spark_time, Duration executor_time,
          std::optional<Duration> unlogged_start);

/// The unbilled wait to start, Flex's too, that this share of runs stays under. bill() adds the median.
Duration start_wait(const Cluster& cluster, double quantile);

}  // namespace gluesim::glue
