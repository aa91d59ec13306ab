#pragma once

#include "models/workload/workload.h"

namespace gluesim::workload {

/// The same job without the user's own words: names, paths, SQL, call sites and messages. Sizes, times and
/// Spark's settings stay, so it predicts the same.
Workload anonymize(Workload workload);

}  // namespace gluesim::workload
