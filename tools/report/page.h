#pragma once

#include <string>

#include "models/whatif/load.h"
#include "models/whatif/sweep.h"

namespace gluesim::cli {

/// One HTML file, which loads nothing. Its size does not grow with the job's tasks.
std::string report_page(const whatif::LoadedJob& job, const whatif::Sweep& sweep,
                        const glue::Catalogue& catalogue);

}  // namespace gluesim::cli
