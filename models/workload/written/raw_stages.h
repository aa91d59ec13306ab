#pragma once

#include "models/workload/written/draft.h"

namespace gluesim::workload::written {

/// Adds a "stages" list, a graph of tasks whose times are given, to the draft's action.
void add_raw_stages(const JsonNode& list, Draft& draft);

}  // namespace gluesim::workload::written
