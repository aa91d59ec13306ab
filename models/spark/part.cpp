#include "models/spark/part.h"

#include <fmt/core.h>

#include "models/base/error.h"

namespace gluesim::spark {

void check_task_count(double tasks) {
  if (tasks <= static_cast<double>(max_tasks)) return;
  throw InputError(
      fmt::format("the job would run {:.3g} tasks or more, and gluesim's limit is {}; ask for less data or "
                  "for larger partitions",
                  tasks, max_tasks));
}

double total_bytes(const Parts& parts) {
  double total = 0;
  for (const Part& part : parts) total += part.bytes;
  return total;
}

Parts merged(Parts parts, std::size_t count) {
  if (parts.size() <= count) return parts;
  Parts fewer(count);
  for (std::size_t i = 0; i < parts.size(); ++i) fewer[i * count / parts.size()] += parts[i];
  return fewer;
}

}  // namespace gluesim::spark
