#pragma once

#include "models/recording/events/application.h"
#include "models/recording/recording.h"

namespace gluesim::recording::events {

/// Links an application's events into a Recording, and judges what is missing. Throws UnreadableLog.
Recording assemble(Application app);

}  // namespace gluesim::recording::events
