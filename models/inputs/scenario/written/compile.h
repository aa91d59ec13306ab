#pragma once

#include "models/inputs/scenario/scenario_file.h"

namespace gluesim::inputs::written {

/// Reads the keys of a written scenario, and rejects any other that was not asked for before.
workload::Scenario compile(JsonObject& document);

}  // namespace gluesim::inputs::written
