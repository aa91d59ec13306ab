#pragma once

#include "models/base/json_node.h"
#include "models/workload/workload.h"

namespace gluesim::workload {

/// A real run that a scenario lists, to calibrate it.
struct BilledRun {
  Config config;              ///< Where it differs from the scenario's cluster, and its data scale.
  Duration execution_time{};  ///< Glue's ExecutionTime.
  JsonNode place;
};

/// What a scenario says to `check` alone. Other commands pass over these, so they are not parsed yet.
struct CheckKeys {
  std::optional<JsonNode> expect, job;
};

struct Scenario {
  Workload workload;  ///< Before calibration, which fit::calibrate() does.
  std::vector<BilledRun> observed;
  CheckKeys for_check;
};

}  // namespace gluesim::workload
