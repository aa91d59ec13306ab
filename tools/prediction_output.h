#pragma once

#include <string>
#include <vector>

#include "models/base/json_value.h"
#include "models/whatif/predict.h"
#include "tools/table.h"

namespace gluesim::cli {

/// What `predict --format json` prints. It has "stages" only if the prediction does.
JsonValue to_json(const whatif::Prediction& prediction);
JsonValue stages_json(const whatif::Prediction& prediction);

/// "succeeds", "out_of_memory", "out_of_disk" or "timeout".
std::string outcome_name(whatif::Outcome outcome);
std::string class_name(workload::ExecutionClass execution_class);

/// "24m to 29m"
std::string span_text(const whatif::Interval<Duration>& interval);
std::string span_text(const whatif::Interval<Usd>& interval);

/// "7 x G.1X, 26m 10s (24m 2s to 29m 0s), $1.34 a run", or how it fails. Not yet escaped.
std::string summary(const whatif::Prediction& prediction);

/// What `predict` prints, as text or Markdown.
std::string render(const whatif::Prediction& prediction, Format format);

/// For CSV: one row for each, with its configuration and figures.
Table prediction_table(const std::vector<const whatif::Prediction*>& predictions);

}  // namespace gluesim::cli
