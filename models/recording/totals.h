#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/recording/recording.h"

namespace gluesim::recording {

/// Sums over task attempts, the failed ones too.
struct TaskTotals {
  std::int64_t attempts = 0, failed = 0, killed = 0, speculative = 0;
  Seconds task_time{};
  Duration longest_task{};
  Bytes input, shuffle_read, shuffle_written, output, disk_spilled;

  void add(const Stage& stage);
};

/// The most executors that were there at once.
int peak_executors(const Recording& run);

/// "stage 4", or "stages 4, 7, 9 and 12 more".
std::string name_some(std::string_view noun, std::vector<int> ids);

}  // namespace gluesim::recording
