#pragma once

#include <string>

#include "models/base/json_value.h"
#include "models/whatif/sweep.h"
#include "tools/command.h"

namespace gluesim::cli {

/// The summary, under the label that tells it from the other candidates.
std::string summary(const whatif::Prediction& candidate, const whatif::Prediction& today);

JsonValue to_json(const whatif::Sweep& sweep, const whatif::SweepGoal& goal);

/// What `sweep` prints: the answer as text or Markdown, or every candidate as CSV.
std::string render(const whatif::Sweep& sweep, const whatif::SweepGoal& goal, Format format);

/// The cluster, and whatever else differs from today's: "7 x G.1X, Glue 6.0, spark.task.cpus=2".
std::string label(const whatif::Prediction& candidate, const whatif::Prediction& today);

}  // namespace gluesim::cli
