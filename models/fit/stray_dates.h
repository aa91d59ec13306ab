#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "models/fit/history.h"

/// The library has no clock: the newest run stands for today. One wrong date must not move that.
namespace gluesim::fit {

/// How many of the newest starts decide which of them can be believed.
inline constexpr std::size_t telling_starts = 16;

/// Those starts, newest first and each once.
std::vector<std::int64_t> newest_starts(std::vector<std::int64_t> starts_ms);

/// The newest start, but for up to three that lie far beyond all the others. Zero for none.
std::int64_t newest_believed(std::vector<std::int64_t> starts_ms);
/// The same at the other end.
std::int64_t oldest_believed(std::vector<std::int64_t> starts_ms);

/// Dates the runs that started after `present_ms` at that time, each with a note.
void redate_strays(std::vector<PastRun>& runs, std::int64_t present_ms, Notes& notes);

}  // namespace gluesim::fit
