#pragma once

#include <vector>

#include "models/answers/questions.h"
#include "tools/command.h"

namespace gluesim::cli {

/// Every CONFIG flag, and --catalogue.
std::vector<Option> config_options();
/// Only the flags of these names.
std::vector<Option> config_options(const std::vector<std::string>& names);
workload::Config read_config(const Arguments& arguments);

Option sample_option();

Option max_slowdown_option();
/// Of --deadline, --budget and --max-slowdown.
whatif::Goal read_goal(const Arguments& arguments);

/// The same flags as a sweep takes them, with lists and ranges, and --candidates and those of the goal.
std::vector<Option> sweep_options();
answers::SweepRequest read_sweep_request(const Arguments& arguments);

/// For a command that prices runs but takes no CONFIG.
Option catalogue_option();

}  // namespace gluesim::cli
