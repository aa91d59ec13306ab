#pragma once

#include "models/workload/scenario.h"

namespace gluesim::workload::written {

/// Reads the keys of a written scenario, and rejects any other that was not asked for before.
Scenario compile(JsonObject& document);

}  // namespace gluesim::workload::written
