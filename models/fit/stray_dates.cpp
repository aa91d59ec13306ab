#include "models/fit/stray_dates.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/base/quantities.h"
#include "models/base/timestamp.h"
#include "models/fit/run_groups.h"

namespace gluesim::fit {

std::vector<std::int64_t> newest_starts(std::vector<std::int64_t> starts_ms) {
  std::vector<std::int64_t> newest;
  std::make_heap(starts_ms.begin(), starts_ms.end());
  for (auto end = starts_ms.end(); end != starts_ms.begin() && newest.size() < telling_starts; --end) {
    if (newest.empty() || newest.back() != starts_ms.front()) newest.push_back(starts_ms.front());
    std::pop_heap(starts_ms.begin(), end);
  }
  return newest;
}

std::int64_t newest_believed(std::vector<std::int64_t> starts_ms) {
  // Assumed: a few runs, after a silence of over 90 days and of twice any pause before it, show no habit.
  constexpr std::size_t most_strays = 3;
  constexpr auto least_silence_ms = static_cast<std::int64_t>(90 * day_ms);
  const std::vector<std::int64_t> starts = newest_starts(std::move(starts_ms));
  if (starts.empty()) return 0;
  for (std::size_t strays = std::min(most_strays, (starts.size() - 1) / 3); strays > 0; --strays) {
    std::int64_t pause = 0;
    for (std::size_t i = strays + 1; i < starts.size(); ++i)
      pause = std::max(pause, starts[i - 1] - starts[i]);
    if (starts[strays - 1] - starts[strays] > std::max(least_silence_ms, 2 * pause)) return starts[strays];
  }
  return starts.front();
}

std::int64_t oldest_believed(std::vector<std::int64_t> starts_ms) {
  for (std::int64_t& start : starts_ms) start = -start;
  return -newest_believed(std::move(starts_ms));
}

void redate_strays(std::vector<PastRun>& runs, std::int64_t present_ms, Notes& notes) {
  for (PastRun& run : runs) {
    if (run.started_epoch_ms <= present_ms) continue;
    const double days = static_cast<double>(run.started_epoch_ms.value_or(0) - present_ms) / day_ms;
    notes.add(Code::run_dated_ahead, name_of(run), count_of(std::llround(days), "day"),
              format_day(present_ms));
    run.started_epoch_ms = present_ms;
  }
}

}  // namespace gluesim::fit
