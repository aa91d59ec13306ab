#pragma once

#include <filesystem>
#include <string>

#include "models/workload/workload.h"

namespace gluesim::workload {

/// Reads a scenario, written by a person or saved by `import`. Throws InputError.
Workload read_scenario(const std::filesystem::path& path);

/// The versioned JSON that read_scenario() turns back into the same Workload.
std::string to_scenario(const Workload& workload);

}  // namespace gluesim::workload
