#include "models/spark/part.h"

#include <fmt/core.h>
#include <algorithm>
#include <utility>

#include "models/base/error.h"
#include "models/base/quantities.h"

namespace gluesim::spark {

void check_task_count(double tasks) {
  if (tasks <= static_cast<double>(max_tasks)) return;
  throw InputError(fmt::format(
      "the job would run over {} tasks, which is gluesim's limit; ask for less data or for larger partitions",
      format_count(max_tasks)));
}

double total_bytes(const Parts& parts) {
  return parts.sum([](const Part& part) { return part.bytes; });
}

Parts merged(Parts parts, std::size_t count) {
  if (parts.size() <= count) return parts;
  Parts fewer;
  Part open;
  std::size_t taken = 0;
  for (auto [part, left] : parts.runs()) {
    while (left > 0) {
      const std::size_t full_at = ((fewer.size() + 1) * parts.size() + count - 1) / count;
      const std::size_t fitting = std::min(left, full_at - taken);
      open += part * static_cast<double>(fitting);
      left -= fitting;
      taken += fitting;
      if (taken == full_at) fewer.add(std::exchange(open, {}));
    }
  }
  return fewer;
}

}  // namespace gluesim::spark
