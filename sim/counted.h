#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/task_graph.h"

namespace gluesim::sim {

/// A value that occurs so many times.
template <class T>
using Counted = std::pair<T, TaskIndex>;

/// What would stand at `rank`, from zero, were every occurrence listed in order. There must be that many.
template <class T>
T nth_of(std::vector<Counted<T>> values, std::uint64_t rank) {
  for (auto first = values.begin(), last = values.end();;) {
    const auto middle = first + (last - first) / 2;
    std::nth_element(first, middle, last, [](const auto& a, const auto& b) { return a.first < b.first; });
    std::uint64_t below = 0;
    for (auto value = first; value != middle; ++value) below += value->second;
    if (rank < below) {
      last = middle;
    } else if (rank < below + middle->second) {
      return middle->first;
    } else {
      rank -= below + middle->second;
      first = middle + 1;
    }
  }
}

}  // namespace gluesim::sim
