#pragma once

#include <span>

#include "models/recording/recording.h"

namespace gluesim::recording {

/// The run with only some of its stages, and all that decides how Spark planned them: their whole queries,
/// and whatever wrote a shuffle or filled a cache for those. `wanted` points into `run`.
Recording excerpt(const Recording& run, std::span<const Stage* const> wanted);

}  // namespace gluesim::recording
