#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/answers/advice.h"
#include "models/answers/questions.h"

namespace gluesim::answers {

inline constexpr const char* trial_warning =
    "A trial writes its output and moves job bookmarks, so point it at a scratch location and pause them.";

std::unique_ptr<const AnswerOf<whatif::Sweep>> sweep_job(const whatif::LoadedJob& job,
                                                         const SweepRequest& request,
                                                         const glue::Catalogue& catalogue);

/// The cluster, and whatever else differs from today's: "7 x G.1X, Glue 6.0, spark.task.cpus=2".
std::string label(const whatif::Prediction& candidate, const whatif::Prediction& today);

/// A run that the answer names beside the pick. It points into the sweep.
struct OtherChoice {
  std::string title;
  const whatif::Prediction* run = nullptr;
  std::optional<Note> against;
};

/// Without the pick, today's cluster and those that were passed over for their risk.
std::vector<OtherChoice> other_choices(const whatif::Sweep& sweep);

}  // namespace gluesim::answers
