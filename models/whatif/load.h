#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/glue/catalogue.h"
#include "models/recording/event_log.h"
#include "models/workload/workload.h"

namespace gluesim::whatif {

/// What a command's inputs say of one job.
struct LoadedJob {
  workload::Workload workload;
  std::vector<recording::Recording> recordings;  ///< None for a scenario.
};

/// Tells each input's kind by its content, reads it, and fits one model. Throws InputError.
LoadedJob load_job(std::span<const std::string> inputs,
                   const glue::Catalogue& catalogue = glue::built_in_catalogue(),
                   const recording::ReadOptions& options = {});

}  // namespace gluesim::whatif
