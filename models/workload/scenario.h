#pragma once

#include <string>
#include <vector>

#include "models/base/json_node.h"
#include "models/workload/workload.h"

/// Scenario files. One that a person writes has "steps" or "stages"; one that `import` saves has "actions".
/// Every reader here throws InputError.
namespace gluesim::workload {

/// A real run that a scenario lists, to calibrate it.
struct BilledRun {
  Config config;              ///< Where it differs from the scenario's cluster, and its data scale.
  Duration execution_time{};  ///< Glue's ExecutionTime.
  JsonNode place;
};

struct Scenario {
  Workload workload;  ///< Before calibration, which whatif::calibrate() does.
  std::vector<BilledRun> observed;
};

/// Among a written scenario's assumptions, until calibration replaces it.
constexpr std::string_view default_rates_assumption =
    "Task times come from default rates, not from a run of this job, so the range is wide. List real runs "
    "under \"observed\", or give gluesim an event log, to narrow it.";

/// Tells a scenario, even a faulty one, from other JSON.
bool is_scenario(const JsonNode& document);

/// It passes over "expect", "job" and "runs_per_month", which are for `check`.
Scenario parse_scenario(const JsonNode& document);

/// The versioned JSON that parse_scenario() turns back into the same Workload.
std::string to_scenario(Workload workload);

/// A "cluster" object, whose keys are the names of Config's fields.
Config parse_config(const JsonNode& cluster);

/// The same keys from an object that has others too. The caller rejects those that nobody asked for.
Config read_config_keys(JsonObject& object);

}  // namespace gluesim::workload
