#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "models/base/units.h"

namespace gluesim::recording {

/// The order in which a Glue workflow or a Step Functions state machine runs Glue jobs.
struct Flow {
  /// What a state starts its job with, in place of the job's own.
  struct Overrides {
    std::string worker_type, execution_class;
    std::optional<int> workers, timeout_minutes;

    bool has_size() const { return workers || !worker_type.empty(); }
  };
  struct Step {
    std::string name;
    std::string job;                 ///< Empty for what is no Glue job.
    std::vector<std::size_t> after;  ///< Positions of earlier steps, each once.
    Duration wait{};                 ///< The time that such a step takes. Zero where it is not known.
    bool varies = false;             ///< A run may skip that wait, or repeat it.
    Overrides overrides;
  };

  std::string name;
  std::string schedule;     ///< As its trigger has it, or empty.
  std::vector<Step> steps;  ///< Each after those that it waits for.
  /// Every run takes every step once, when all before it have ended. Only then does a job have known slack.
  bool exact = true;
  std::vector<std::string> unmapped;  ///< What the steps leave out, a sentence for each.
};

}  // namespace gluesim::recording
