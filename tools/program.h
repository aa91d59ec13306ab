#pragma once

#include <string>
#include <vector>

namespace gluesim::cli {

/// The whole of the gluesim program, from the words after its name to its exit status. Call it once, on the
/// main thread: it takes over the signals, and leaves its memory for the exit to free.
int run_program(const std::vector<std::string>& words);

}  // namespace gluesim::cli
