#pragma once

#include "models/spark/plan.h"

namespace gluesim::spark {

/// The plan, with the level and the executors of each stage. Memory and disk need them before any task has a
/// time.
Plan placed(const Hardware& hardware, Plan plan);

}  // namespace gluesim::spark
