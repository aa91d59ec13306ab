#pragma once

#include <string>

#include "models/base/json_value.h"
#include "models/whatif/predict.h"
#include "tools/table.h"

namespace gluesim::cli {

/// What `predict --format json` prints. It has "stages" only if the prediction does.
JsonValue to_json(const whatif::Prediction& prediction);

/// "succeeds", "out_of_memory", "out_of_disk" or "timeout".
std::string outcome_name(whatif::Outcome outcome);

/// "7 x G.1X, 26m 10s (24m 2s to 29m 0s), $1.34 a run", or how it fails. Not yet escaped.
std::string summary(const whatif::Prediction& prediction);

/// What `predict` prints, as text or Markdown.
std::string render(const whatif::Prediction& prediction, Format format);

Table stage_table(const whatif::Prediction& prediction);

}  // namespace gluesim::cli
