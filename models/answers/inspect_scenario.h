#pragma once

#include <cstddef>

#include "models/answers/answer.h"
#include "models/workload/workload.h"

namespace gluesim::answers {

/// Of `inspect`'s tables, for a log and a scenario alike.
constexpr int rows_shown = 20;
constexpr std::size_t name_width = 32;

AnyAnswer inspect_scenario(workload::Workload job, bool lists_all);

}  // namespace gluesim::answers
