#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "models/base/error.h"
#include "models/base/units.h"

namespace gluesim {

/// Why a log cannot be read. Whoever knows the file's name puts it before the message.
struct UnreadableLog : InputError {
  using InputError::InputError;
};

/// How large a file may be that is read whole.
struct TextLimit {
  Bytes size;
  std::string_view kind;  ///< As a message names it.
};

/// Our own choices, each well above real use. The manual lists them.
namespace limits {

inline constexpr Bytes line_size = mib(256);
inline constexpr Bytes unpacked_size = gib(64);
/// Past the allowance, an input may unpack to this many times its size. Real logs reach about 50.
inline constexpr std::int64_t expansion = 150;
inline constexpr Bytes expansion_allowance = mib(512);
inline constexpr int containers = 4;  ///< Folders, archives and codecs, one inside another.
inline constexpr int plan_depth = 2'000;
inline constexpr std::int64_t tasks = 10'000'000;
inline constexpr std::size_t records = 1'000'000;  ///< Stages, jobs, SQL executions or executors.
inline constexpr std::int64_t damaged_lines = 10'000;
inline constexpr Duration run_time = std::chrono::days(366);

// Parsed JSON takes about ten times its size. A kind that also limits its items is kept small enough for
// that limit to be reached in seconds, and within a gigabyte.

/// A driver logs about 450 bytes a task, so this is two million tasks.
inline constexpr TextLimit driver_log{mib(900), "a driver log"};
inline constexpr TextLimit json{mib(256), "a JSON file"};
inline constexpr TextLimit baseline{mib(64), "a baseline"};
inline constexpr TextLimit written{mib(32), "a written scenario or a pipeline"};
/// AWS takes a state machine's definition, or a template, of up to 1 MB.
inline constexpr TextLimit flow{mib(16), "a workflow or a state machine"};
inline constexpr TextLimit cloudformation{mib(16), "a template"};
inline constexpr TextLimit yaml{mib(4), "YAML; give it as JSON"};
inline constexpr TextLimit policy{mib(1), "a policy"};
inline constexpr TextLimit catalogue{mib(1), "a catalogue"};

inline constexpr std::size_t pipeline_jobs = 1000;
inline constexpr std::size_t flow_steps = 1000;  ///< A workflow's nodes, or a state machine's states.
inline constexpr std::size_t policy_patterns = 10'000;
inline constexpr int template_resources = 5000;  ///< With the rounds of loops. A stack holds 500.
inline constexpr std::size_t schedule_length = 256;

}  // namespace limits
}  // namespace gluesim
