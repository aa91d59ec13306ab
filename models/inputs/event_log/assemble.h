#pragma once

#include "models/inputs/event_log/application.h"
#include "models/inputs/recorded.h"

namespace gluesim::inputs::events {

/// Links an application's events into a Recording, and judges what is missing. Throws UnreadableLog.
/// With `threads` at one it starts no other.
Recording assemble(Application app, int threads);

}  // namespace gluesim::inputs::events
