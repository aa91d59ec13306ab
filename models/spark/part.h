#pragma once

#include <cstdint>

#include "models/spark/runs.h"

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
  Part operator*(double times) const { return {bytes * times, files * times, blocks * times}; }
  bool operator==(const Part&) const = default;
};

using Parts = Runs<Part>;

/// A stage of fewer tasks is planned and simulated one task at a time.
constexpr std::size_t many_tasks = 128;

/// Lets a scan's like tasks stand together where each file gives unlike ones, such as a row group and then an
/// empty split. The last tasks keep their order, since it decides when the stage ends.
struct Reordering {
  bool allowed = false;
  bool happened = false;

  /// For a pattern of `tasks` that comes `times` in a row: calls `take(n)` to have n of each of its tasks in
  /// turn.
  template <class Take>
  void repeat(std::size_t tasks, bool are_alike, std::size_t times, Take take) {
    while (times > 0) {
      const bool in_bulk = !are_alike && allowed && times > 3 && times * tasks > many_tasks;
      const std::size_t at_once = are_alike ? times : in_bulk ? times / 2 : 1;
      happened = happened || in_bulk;
      take(at_once);
      times -= at_once;
    }
  }
};

/// Far above real jobs, whose event logs reach tens of gigabytes at a few million tasks.
constexpr std::int64_t max_tasks = 10'000'000;

/// Throws InputError past max_tasks.
void check_task_count(double tasks);

double total_bytes(const Parts& parts);

/// Neighbours merged into at most `count` parts, as coalesce() does.
Parts merged(Parts parts, std::size_t count);

}  // namespace gluesim::spark
