#pragma once

#include <optional>

#include "models/glue/catalogue.h"
#include "models/whatif/sweep.h"
#include "tools/command.h"

/// `predict` and `sweep` for a pipeline file. Each gives nothing when its input is no pipeline.
namespace gluesim::cli {

std::optional<Status> predict_if_pipeline(const Arguments& arguments, const glue::Catalogue& catalogue);
std::optional<Status> sweep_if_pipeline(const Arguments& arguments, const whatif::SweepOptions& options,
                                        const glue::Catalogue& catalogue);

}  // namespace gluesim::cli
