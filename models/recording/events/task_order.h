#pragma once

#include <vector>

#include "models/recording/recording.h"

namespace gluesim::recording::events {

/// Sorts a stage's tasks by launch, and drops repeats, which come from a part of a log that is there twice.
void order_tasks(std::vector<Task>& tasks);

}  // namespace gluesim::recording::events
