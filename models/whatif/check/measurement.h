#pragma once

#include <map>
#include <optional>
#include <string>

#include "models/whatif/pipeline.h"

namespace gluesim::whatif {

/// What `check` keeps of a prediction, to judge it and to save it in a baseline.
struct Measurement {
  std::string cluster;
  Outcome outcome = Outcome::succeeds;
  std::optional<std::string> failure;  ///< With one, the figures below mean nothing.
  std::optional<std::string> partial;
  Duration runtime{};  ///< Wall time.
  std::optional<Duration> runtime_p90;
  Usd cost;
  /// From each stage's first launch to its last end, and the time when no stage runs.
  std::map<std::string, Duration> stages;
};

Measurement measure(const PipelineRun& run);

struct Blame {
  std::string stage;
  std::string text;
};

/// The stage that did most to move the runtime. `since` says what `before` is: "the baseline".
/// Nothing when no stage moved.
std::optional<Blame> stage_that_moved(const Measurement& before, const Measurement& now,
                                      std::string_view since);

std::optional<Blame> longest_stage(const Measurement& now);

}  // namespace gluesim::whatif
