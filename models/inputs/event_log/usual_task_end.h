#pragma once

#include <optional>
#include <string_view>

#include "models/inputs/event_log/event.h"

namespace gluesim::inputs::events {

/// Reads a whole line that tells of a task's success, if it is laid out exactly as Spark 3.0 to 4.1 write it.
/// Gives what read_task_end() would, several times as fast, or nothing for any other line.
std::optional<TaskEnded> read_usual_task_end(std::string_view line);

}  // namespace gluesim::inputs::events
