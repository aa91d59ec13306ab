#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>

namespace gluesim {

/// All time is whole microseconds, so that a run never depends on the order of floating-point sums.
using Duration = std::chrono::microseconds;
/// An instant, as the time since the application started.
using Time = Duration;
/// For rates and fitted figures, which are not whole.
using Seconds = std::chrono::duration<double>;

constexpr double to_seconds(Duration duration) { return Seconds(duration).count(); }
inline Duration from_seconds(double seconds) { return Duration(std::llrint(seconds * 1e6)); }

}  // namespace gluesim
