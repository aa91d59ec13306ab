#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "sim/cluster.h"
#include "sim/queues.h"
#include "sim/task_graph.h"

namespace gluesim::sim {

/// Spark's ExecutorAllocationManager and ExecutorMonitor. It acts when something changes, where Spark
/// looks every 100 ms.
class Allocator {
 public:
  Allocator(const Cluster& cluster, std::size_t stages);

  void arrived(ExecutorIndex executor, Time now);
  void lost(ExecutorIndex executor);
  void became_busy(ExecutorIndex executor) { executors_[executor].idle_since.reset(); }
  void became_idle(ExecutorIndex executor, Time now);

  /// The executor has output that is needed until that stage ends.
  void hold(ExecutorIndex executor, StageIndex until);
  void stage_ended(StageIndex stage);

  /// It has asked for all that it may, so that fewer waiting tasks would not have it ask for less.
  bool is_at_ceiling() const { return settled_at_ceiling_; }
  /// At its ceiling with this much still to do, it has nothing to decide.
  bool is_saturated(std::uint64_t pending_tasks) const {
    return settled_at_ceiling_ && live_ == target_ && pending_tasks >= tasks_for_ceiling_;
  }

  /// Follows the load. Returns how many executors to ask for now.
  std::uint32_t update(Time now, std::uint64_t pending_tasks, std::uint64_t running_tasks);
  bool may_release(Time now) const {
    return has_spare() && !timeouts_.empty() && timeouts_.top().first <= now;
  }
  /// The executor that may_release() had in mind, if it has indeed idled long enough. It is then given up.
  std::optional<ExecutorIndex> release(Time now);
  /// When update() or release() would next act of their own accord.
  Time next_time() const {
    const bool is_watching = (has_spare() || initializing_) && !timeouts_.empty();
    return std::min(wanted_ > target_ ? next_raise_ : never, is_watching ? timeouts_.top().first : never);
  }

 private:
  struct Watched {
    std::optional<Time> idle_since;
    std::uint32_t holds = 0;
    bool queued = false;  ///< It has an entry in timeouts_, which may be too early.
  };

  void watch(ExecutorIndex executor);
  bool has_spare() const { return live_ > target_; }

  Allocation rules_;
  std::uint32_t slots_;
  std::uint64_t tasks_for_ceiling_;
  bool settled_at_ceiling_ = false;
  std::uint32_t live_ = 0;
  std::uint32_t on_their_way_;
  std::uint32_t target_;
  std::uint32_t wanted_ = 0;
  std::uint32_t step_ = 1;
  bool initializing_ = true;  ///< The first target stands until a task is seen or an executor times out.
  Time next_raise_ = never;
  std::vector<Watched> executors_;
  std::vector<std::vector<ExecutorIndex>> held_until_;
  MinHeap<std::pair<Time, ExecutorIndex>> timeouts_;
};

}  // namespace gluesim::sim
