#pragma once

#include <cstddef>
#include <functional>

#include "models/base/for_each.h"

namespace gluesim {

/// Calls `work` for 0 to count - 1, on all cores. If calls throw, it throws what the lowest of them threw,
/// so that an error does not depend on timing. Each call is a checkpoint of the caller's Progress.
void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work);
/// The same, as an Activity of this name.
void for_each_index(const char* doing, std::size_t count, const std::function<void(std::size_t)>& work);

/// for_each_index() as a value, or a plain loop for work that is not worth starting threads for.
ForEach on_all_cores(bool is_worth_it = true);

/// Calls `work`, whose parallel loops then use this many threads. Zero leaves them as they are.
void with_threads(int threads, const std::function<void()>& work);

/// Ask before any use of oneTBB. It is false in a process that was forked after such a use: the threads are
/// gone there, and a lock that one of them held stays held.
bool can_use_threads();

}  // namespace gluesim
