#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <functional>
#include <queue>
#include <vector>

#include "sim/time.h"

namespace gluesim::sim {

inline constexpr Time never = Time::max();

using ExecutorIndex = std::uint32_t;
/// Names an attempt while it runs, and is then used again.
using AttemptId = std::uint32_t;

template <class T>
using MinHeap = std::priority_queue<T, std::vector<T>, std::greater<>>;

/// When each running attempt will end. It is a tournament tree rather than a heap, because an end can
/// then be moved or cancelled in place, and no step of an update is a branch to mispredict.
class FinishQueue {
 public:
  Time next_time() const { return Time(nodes_[1].time); }
  AttemptId next() const { return static_cast<AttemptId>(nodes_[1].attempt); }

  void cancel(AttemptId attempt) { set(attempt, never); }

  /// Quicker than set() for an attempt that has no end yet. Most lose their first or second match.
  void add(AttemptId attempt, Time finish) {
    while (attempt >= leaves_) grow();
    const Node added{finish.count(), attempt};
    for (std::size_t at = leaves_ + attempt; at > 0 && added.time < nodes_[at].time; at /= 2)
      nodes_[at] = added;
  }

  void set(AttemptId attempt, Time finish) {
    while (attempt >= leaves_) grow();
    Node* const nodes = nodes_.data();
    Node winner{finish.count(), attempt};
    std::size_t at = leaves_ + attempt;
    for (; at > 1; at /= 2) {
      nodes[at] = winner;
      const Node rival = nodes[at ^ 1];
      const std::int64_t rival_wins = -static_cast<std::int64_t>(rival.time < winner.time);
      winner.attempt ^= (winner.attempt ^ rival.attempt) & rival_wins;
      winner.time = std::min(winner.time, rival.time);
    }
    nodes[1] = winner;
  }

  /// For attempts that have an end. A crowd's matches are played once, rather than once for each of them.
  template <class FinishOf>
  void set_each(const std::vector<AttemptId>& attempts, FinishOf finish_of) {
    constexpr std::size_t usual_depth = 8;
    if (attempts.size() * usual_depth < leaves_) {
      for (const AttemptId attempt : attempts) set(attempt, finish_of(attempt));
      return;
    }
    for (const AttemptId attempt : attempts)
      nodes_[leaves_ + attempt] = {finish_of(attempt).count(), attempt};
    for (std::size_t at = leaves_; --at > 0;)
      nodes_[at] = nodes_[2 * at + (nodes_[2 * at + 1].time < nodes_[2 * at].time ? 1 : 0)];
  }

 private:
  struct Node {
    std::int64_t time = never.count();
    std::int64_t attempt = 0;
  };

  /// The old tree becomes the left half of the new one.
  void grow() {
    std::vector<Node> larger(4 * leaves_);
    for (std::size_t width = 1; width <= leaves_; width *= 2) {
      std::copy_n(&nodes_[width], width, &larger[2 * width]);
    }
    larger[1] = nodes_[1];
    nodes_ = std::move(larger);
    leaves_ *= 2;
  }

  std::size_t leaves_ = 8;
  std::vector<Node> nodes_ = std::vector<Node>(2 * leaves_);
};

/// The order of timers at one instant. Attempts end before any of them, so that a task which ends as its
/// executor leaves has succeeded. Tasks are launched after all of them.
enum class TimerKind : std::uint8_t {
  executor_arrives,
  executor_leaves,  ///< After arrivals, so that an executor with no life takes no task.
  stage_submitted,
  speculation_check,
};

struct Timer {
  Time time{};
  TimerKind kind{};
  std::uint32_t subject = 0;  ///< An executor or a stage.

  auto operator<=>(const Timer&) const = default;
};

/// A first-in, first-out queue that stops allocating once it has reached its working size.
template <class T>
class Fifo {
 public:
  bool empty() const { return head_ == tail_; }
  std::size_t size() const { return tail_ - head_; }
  const T& front() const { return ring_[head_ & mask_]; }
  T pop() { return ring_[head_++ & mask_]; }

  void push(T item) {
    if (size() == ring_.size()) grow();
    ring_[tail_++ & mask_] = item;
  }

 private:
  void grow() {
    std::vector<T> larger(std::max<std::size_t>(64, 2 * ring_.size()));
    const std::size_t count = size();
    for (std::size_t i = 0; i < count; ++i) larger[i] = pop();
    ring_ = std::move(larger);
    mask_ = ring_.size() - 1;
    head_ = 0;
    tail_ = count;
  }

  std::vector<T> ring_;
  std::size_t head_ = 0, tail_ = 0, mask_ = 0;
};

/// Timers that are set in their own order, as a cluster's arrivals are, never touch the heap.
class TimerQueue {
 public:
  Time next_time() const { return next_time_; }

  void push(Timer timer) {
    if (in_order_.empty() || latest_ < timer) {
      in_order_.push(timer);
      latest_ = timer;
    } else {
      others_.push(timer);
    }
    next_time_ = std::min(next_time_, timer.time);
  }

  Timer pop() {
    Timer first;
    if (others_.empty() || (!in_order_.empty() && in_order_.front() < others_.top())) {
      first = in_order_.pop();
    } else {
      first = others_.top();
      others_.pop();
    }
    next_time_ = std::min(in_order_.empty() ? never : in_order_.front().time,
                          others_.empty() ? never : others_.top().time);
    return first;
  }

 private:
  Fifo<Timer> in_order_;
  Timer latest_;
  MinHeap<Timer> others_;
  Time next_time_ = never;
};

}  // namespace gluesim::sim
