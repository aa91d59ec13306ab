#include "models/inputs/event_log/relay.h"

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

namespace gluesim::inputs::events {
namespace {

class Relay {
 public:
  Relay(int threads, const Legs& legs) : legs_(legs), states_(threads * slots_per_thread) {}

  /// Thread 0 merges, and can do all the rest too, so it does not matter whether the others ever start.
  void work(std::size_t thread) {
    std::unique_lock lock(mutex_);
    try {
      while (!error_ && !(ended_ && (thread > 0 || order_.empty()))) {
        if (!(thread == 0 && merge_one(lock)) && !read_one(thread, lock)) wait(lock);
      }
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      if (!error_) error_ = std::current_exception();
      announce();
    }
  }

  void throw_error() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  using Lock = std::unique_lock<std::mutex>;
  enum class State : std::uint8_t { free, taken, parsed };

  bool merge_one(Lock& lock) {
    if (order_.empty() || states_[order_.front()] != State::parsed) return false;
    const std::size_t slot = order_.front();
    order_.pop_front();
    unlocked(lock, [&] { legs_.merge(slot); });
    states_[slot] = State::free;
    announce();
    return true;
  }

  bool read_one(std::size_t thread, Lock& lock) {
    const auto own = std::span(states_).subspan(thread * slots_per_thread, slots_per_thread);
    const auto free = std::find(own.begin(), own.end(), State::free);
    if (ended_ || reading_ || free == own.end()) return false;
    const auto slot = static_cast<std::size_t>(&*free - states_.data());
    *free = State::taken;
    reading_ = true;
    bool has_piece = false;
    unlocked(lock, [&] { has_piece = legs_.read(slot); });
    reading_ = false;
    ended_ = !has_piece;
    announce();
    if (!has_piece) return true;
    order_.push_back(slot);
    unlocked(lock, [&] { legs_.parse(slot); });
    *free = State::parsed;
    announce();
    return true;
  }

  template <class Step>
  void unlocked(Lock& lock, Step step) {
    lock.unlock();
    step();
    if (!spin_until([&] { return lock.try_lock(); })) lock.lock();
  }

  void announce() {
    ++changes_;
    changed_.notify_all();
  }

  void wait(Lock& lock) {
    const auto has_changed = [this, seen = changes_.load()] { return changes_ != seen; };
    unlocked(lock, [&] { spin_until(has_changed); });
    changed_.wait(lock, has_changed);
  }

  /// Most waits are for one step of some microseconds, and waking a thread that sleeps takes longer.
  template <class Condition>
  static bool spin_until(Condition holds) {
    if (holds()) return true;
    using namespace std::chrono_literals;
    const auto start = std::chrono::steady_clock::now();
    for (auto now = start; now < start + 100us; now = std::chrono::steady_clock::now()) {
      if (holds()) return true;
      if (now > start + 15us) std::this_thread::yield();  // The other thread may be waiting for this core.
    }
    return false;
  }

  const Legs& legs_;
  std::mutex mutex_;  ///< Over all that follows.
  std::condition_variable changed_;
  std::atomic<std::uint64_t> changes_ = 0;
  std::vector<State> states_;      ///< By slot.
  std::deque<std::size_t> order_;  ///< The slots that wait to be merged.
  bool reading_ = false, ended_ = false;
  std::exception_ptr error_;
};

}  // namespace

void relay(int threads, const Legs& legs) {
  Relay relay(threads, legs);
  tbb::task_arena(threads).execute([&] {
    tbb::task_group others;
    for (int thread = 1; thread < threads; ++thread) others.run([&relay, thread] { relay.work(thread); });
    relay.work(0);
    others.wait();
  });
  relay.throw_error();
}

}  // namespace gluesim::inputs::events
