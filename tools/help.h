#pragma once

#include <string>
#include <vector>

#include "tools/command.h"

namespace gluesim::cli {

inline constexpr const char* program_summary =
    "predict the runtime and cost of an AWS Glue job on another cluster";
inline constexpr const char* about_inputs =
    "An INPUT is a Spark event log (a file, a rolling folder, an archive, an s3:// URL, or - for standard "
    "input), a driver log, a scenario, or the JSON of `aws glue get-job`, `get-job-run` or `get-job-runs`.";
inline constexpr const char* about_status =
    "The exit status is 0 when done, 1 when a check failed or no configuration meets the constraints, 2 for "
    "bad usage or unusable input, and 3 for a fault in gluesim.";

std::string version();
std::string usage(const Command& command);
/// "-o, --output FILE"
std::string spelling(const Option& option);
std::vector<std::string> paragraphs(const std::string& description);

std::string overview(const std::vector<Command>& commands);
std::string help(const Command& command);

}  // namespace gluesim::cli
