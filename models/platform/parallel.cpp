#include "models/platform/parallel.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <vector>

#include "models/base/progress.h"
#include "models/platform/memory_files.h"

namespace gluesim {

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work) {
  for_each_index(nullptr, count, work);
}

void for_each_index(const char* doing, std::size_t count, const std::function<void(std::size_t)>& work) {
  if (count == 1) return work(0);
  const Activity activity(doing, count);
  Progress* const progress = Ambient<Progress>::current();
  const MemoryFiles* const files = Ambient<const MemoryFiles>::current();
  std::vector<std::exception_ptr> errors(count);
  std::atomic<bool> stopped = false;
  const auto attempt = [&](std::size_t index) {
    if (stopped) return;
    const Ambient watched(progress);
    const Ambient readable(files);
    try {
      checkpoint();
      work(index);
    } catch (const Stopped&) {
      stopped = true;
    } catch (...) {
      errors[index] = std::current_exception();
    }
    activity.advance();
  };
  if (can_use_threads()) {
    tbb::parallel_for(std::size_t{0}, count, attempt);
  } else {
    for (std::size_t index = 0; index < count; ++index) attempt(index);
  }
  if (stopped) throw Stopped();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

ForEach on_all_cores(bool is_worth_it) {
  if (!is_worth_it) return in_order;
  return [](std::size_t count, const std::function<void(std::size_t)>& work) { for_each_index(count, work); };
}

void with_threads(int threads, const std::function<void()>& work) {
  if (threads <= 0 || !can_use_threads()) return work();
  // This limit is the whole process's, and another caller's work may be under way. So it is only ever raised.
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                  std::max(threads, tbb::info::default_concurrency()));
  tbb::task_arena(threads).execute(work);
}

bool can_use_threads() {
  static std::atomic<bool> forked = false;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { forked = true; });
  return !forked;
}

}  // namespace gluesim
