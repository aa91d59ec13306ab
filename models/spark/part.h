#pragma once

#include <cstdint>
#include <vector>

namespace gluesim::spark {

/// One task's part of a step's input.
struct Part {
  double bytes = 0;
  double files = 0;   ///< Files or splits that it opens.
  double blocks = 0;  ///< Shuffle blocks that it fetches.

  Part& operator+=(const Part& other) {
    bytes += other.bytes;
    files += other.files;
    blocks += other.blocks;
    return *this;
  }
};

using Parts = std::vector<Part>;

/// Far above real jobs, whose event logs reach tens of gigabytes at a few million tasks.
constexpr std::int64_t max_tasks = 10'000'000;

/// Throws InputError past max_tasks.
void check_task_count(double tasks);

double total_bytes(const Parts& parts);

/// Neighbours merged into at most `count` parts, as coalesce() does.
Parts merged(Parts parts, std::size_t count);

}  // namespace gluesim::spark
