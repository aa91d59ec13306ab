#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "models/base/json_node.h"
#include "models/whatif/pipeline.h"

/// Pipeline files. Every reader here throws InputError.
namespace gluesim::whatif {

/// Tells a pipeline, even a faulty one, from other JSON.
bool is_pipeline(const JsonNode& document);

/// Loads its jobs, whose paths are relative to `folder`. It passes over "expect", which is for `check`.
Pipeline parse_pipeline(const JsonNode& document, const std::filesystem::path& folder,
                        const glue::Catalogue& catalogue = glue::built_in_catalogue());

/// The pipeline, if that is what a command's inputs are. One among other inputs is an error.
std::optional<Pipeline> load_pipeline(std::span<const std::string> inputs,
                                      const glue::Catalogue& catalogue = glue::built_in_catalogue());

/// A scenario as a pipeline of one job, with its "job" and "runs_per_month".
Pipeline scenario_as_pipeline(const JsonNode& document, const glue::Catalogue& catalogue);

/// The document in a file that starts as JSON does. Nothing for an event log, a folder or a pipe.
std::optional<JsonNode> read_json_input(const std::string& path);

}  // namespace gluesim::whatif
