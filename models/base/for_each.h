#pragma once

#include <cstddef>
#include <functional>

namespace gluesim {

/// Calls the work for 0 to count - 1, in any order and perhaps at once. If calls throw, it throws what the
/// lowest of them threw. The layers that have no threads take one from their caller: on_all_cores().
using ForEach = std::function<void(std::size_t count, const std::function<void(std::size_t)>& work)>;

inline void in_order(std::size_t count, const std::function<void(std::size_t)>& work) {
  for (std::size_t index = 0; index < count; ++index) work(index);
}

}  // namespace gluesim
