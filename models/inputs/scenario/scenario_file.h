#pragma once

#include <string>
#include <vector>

#include "models/workload/scenario.h"

/// Scenario files. One that a person writes has "steps" or "stages"; one that `import` saves has "actions".
/// Every reader here throws InputError.
namespace gluesim::inputs {

inline constexpr double most_runs_per_month = 1e7;

/// Tells a scenario, even a faulty one, from other JSON.
bool is_scenario(const JsonNode& document);

workload::Scenario parse_scenario(const JsonNode& document);

/// The versioned JSON that parse_scenario() turns back into the same Workload.
std::string to_scenario(workload::Workload workload, OptionSpelling spelling = nullptr);

/// A "cluster" object, whose keys are the names of Config's fields.
workload::Config parse_config(const JsonNode& cluster);

/// The same keys from an object that has others too. The caller rejects those that nobody asked for.
workload::Config read_config_keys(JsonObject& object);

}  // namespace gluesim::inputs
