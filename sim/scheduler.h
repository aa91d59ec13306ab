#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/queues.h"
#include "sim/task_graph.h"

namespace gluesim::sim {

/// Which stage gets the next free slot (Spark's SchedulingAlgorithm). FIFO is FAIR with one pool.
class Scheduler {
 public:
  explicit Scheduler(const TaskGraph& graph);

  /// Gives the stage its place in the order. Call it once, when the stage is submitted.
  void admit(StageIndex stage);
  /// The stage may have a task to launch. Saying so twice does no harm.
  void add(StageIndex stage);
  /// The stage that first() gave has none after all.
  void remove(StageIndex stage);

  bool empty() const { return waiting_pools_.empty(); }
  StageIndex first() const {
    const std::uint32_t pool = has_one_pool() ? waiting_pools_[0] : neediest_pool();
    return pools_[pool].waiting.top().second;
  }

  /// Whether first() stays the same, however many tasks start and stop.
  bool has_one_pool() const { return waiting_pools_.size() == 1; }

  void tasks_started(StageIndex stage, std::uint32_t count) { pools_[places_[stage].pool].running += count; }
  void tasks_stopped(StageIndex stage, std::uint32_t count) { pools_[places_[stage].pool].running -= count; }

 private:
  struct Place {
    std::uint32_t pool = 0;
    std::uint32_t job_rank = 0;
    bool waiting = false;
  };
  struct PoolState {
    MinHeap<std::pair<std::uint32_t, StageIndex>> waiting;  ///< By job rank.
    std::uint32_t running = 0;
  };

  std::uint32_t neediest_pool() const;

  const TaskGraph& graph_;
  std::vector<Place> places_;
  std::vector<PoolState> pools_;
  std::vector<std::uint32_t> waiting_pools_;
  std::unordered_map<std::uint32_t, std::uint32_t> job_ranks_;
};

}  // namespace gluesim::sim
