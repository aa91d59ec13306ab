#pragma once

#include <string>
#include <vector>

#include "tools/command.h"

namespace gluesim::cli {

/// A command's own options, then --format and --help.
std::vector<Option> all_options(const Command& command);

/// Throws InputError for anything that the command does not declare.
Arguments parse_arguments(const Command& command, const std::vector<std::string>& words);

/// The steps of parse_arguments(), for a front end that has no words to split: each option, and then the
/// whole.
void add_option(const Option& option, std::string value, Arguments& arguments);
void complete_arguments(const Command& command, Arguments& arguments);

}  // namespace gluesim::cli
