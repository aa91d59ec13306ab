#pragma once

#include "models/inputs/scenario/written/draft.h"

namespace gluesim::inputs::written {

/// Declares the document's sources, and runs through its steps or stages as the driver would. Says whether
/// any task's time came from the rates.
bool run_script(JsonObject& document, Draft& draft);

}  // namespace gluesim::inputs::written
