#pragma once

#include <map>
#include <optional>
#include <string>

#include "models/inputs/scenario/baseline_file.h"
#include "models/whatif/pipeline/pipeline.h"

namespace gluesim::whatif {

using inputs::SavedRun;

/// What `check` keeps of a prediction to judge it.
struct Measurement : SavedRun {
  Outcome outcome = Outcome::succeeds;
  std::optional<std::string> failure;  ///< With one, the figures mean nothing.
  std::optional<std::string> partial;
  std::optional<Duration> runtime_p90;
  bool of_heavy_runs = false;  ///< The 90th percentile is that of the heavy runs in the job's records.
};

Measurement measure(const PipelineRun& run);

struct Blame {
  std::string stage;
  std::string text;
};

/// The stage that did most to move the runtime. `since` says what `before` is: "the baseline".
/// Nothing when no stage moved.
std::optional<Blame> stage_that_moved(const SavedRun& before, const SavedRun& now, std::string_view since);

std::optional<Blame> longest_stage(const SavedRun& now);

}  // namespace gluesim::whatif
