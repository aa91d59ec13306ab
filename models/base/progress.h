#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "models/base/ambient.h"
#include "models/base/units.h"

/// How long work is watched and stopped. No result depends on it, and with no watcher it does nothing.
///
///   Progress progress;
///   const Ambient watched(&progress);
///   whatif::sweep(job);  // Another thread may call progress.line() or progress.stop().
namespace gluesim {

/// Ends work that was told to stop. It is no std::exception, so that nothing takes it for one input's fault.
struct Stopped {};

/// Where one call stands. Every member is safe to call from any thread.
class Progress {
 public:
  /// `pulse` is for a caller with no thread to spare. The work calls it about ten times a second, and only on
  /// the thread that made this object.
  explicit Progress(std::function<void()> pulse = {});

  /// The work throws Stopped at its next checkpoint.
  void stop() { stopped_ = true; }
  /// "Auditing jobs: 12 of 300 (4s)". Empty for the first half second, which is not worth a line.
  std::string line() const;

 private:
  using Clock = std::chrono::steady_clock;
  friend class Activity;
  friend void checkpoint(bool);
  friend void count_simulation();

  std::function<void()> pulse_;
  const void* thread_;
  Clock::time_point started_ = Clock::now(), pulsed_ = started_;
  std::atomic<bool> stopped_ = false, in_bytes_ = false;
  std::atomic<const char*> doing_ = nullptr;
  std::atomic<std::int64_t> done_ = 0, total_ = 0, simulations_ = 0;
};

/// Throws Stopped if the work is to stop. It takes nanoseconds. After a signal, the pulse does not wait its
/// turn.
void checkpoint(bool after_signal = false);
/// A checkpoint before a simulation, which the line counts while no Activity has a name for the work.
void count_simulation();

/// Names a stretch of work. Where they nest, the outermost is shown.
class Activity {
 public:
  /// `doing` is a literal, or null for no name. A total of zero is unknown.
  explicit Activity(const char* doing, std::size_t total = 0);
  Activity(const char* doing, Bytes total);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  /// From any thread.
  void advance(std::int64_t amount = 1) const;

 private:
  Progress* shown_in_ = nullptr;
};

}  // namespace gluesim
