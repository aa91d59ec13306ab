#pragma once

#include <span>
#include <string>

#include "models/recording/run_records.h"

/// Records as AWS writes them, but with only what gluesim reads: other arguments may be secrets.
namespace gluesim::whatif {

std::string to_saved_json(const recording::JobRecord& job);
std::string to_saved_json(std::span<const recording::RunRecord> runs);

}  // namespace gluesim::whatif
