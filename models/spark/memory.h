#pragma once

#include <span>
#include <vector>

#include "models/spark/cache.h"

namespace gluesim::spark {

/// The part of the heap that Spark sets aside for itself (UnifiedMemoryManager).
inline constexpr Bytes reserved_memory = mib(300);

/// What execution and storage share on one executor.
double unified_memory(const MemorySettings& memory);

/// What execution can reach while this much is cached, by evicting all that it may.
double execution_memory(const MemorySettings& memory, double cached);

/// The size of Spark's memory pages (MemoryManager.pageSizeBytes).
Bytes page_size(const MemorySettings& memory, int cores);

/// The memory that a task spills, and the need that would spill that much.
double spilled_memory(double need, double share);
double need_that_spills(double spilled, double share);

/// What each task's memory is in proportion to: the bytes that it reads or, where a stage makes its
/// own rows, its growth.
std::vector<double> memory_bases(const Plan& plan, sim::StageIndex stage);

/// The same for memory that can spill. A window holds its hot key's rows a second time (WindowExec).
std::vector<double> spillable_bases(const Plan& plan, sim::StageIndex stage);

/// A plan's memory on one cluster: what is cached while each stage runs, and what that leaves for tasks.
class MemoryModel {
 public:
  MemoryModel(const workload::CapacityEvidence& evidence, const Plan& plan);

  const CacheModel& cache() const { return cache_; }
  double execution_pool(sim::StageIndex stage) const;
  /// The execution memory that each of the stage's tasks can get.
  std::vector<double> shares(sim::StageIndex stage, std::span<const double> bases) const;
  /// The bytes that each task spills to disk, by entry. None when no task spills.
  std::vector<double> spills(sim::StageIndex stage) const;

 private:
  const Plan& plan_;

  CacheModel cache_;
};

/// Spill and evicted cache on one executor's disk.
struct Scratch {
  double bytes = 0;
  double of_one_task = 0;  ///< The part that no number of workers divides, if that task stands out.
};

/// What too little memory does to a plan, in bytes.
struct MemoryEffects {
  struct Spill {
    sim::StageIndex stage = 0;
    std::vector<double> by_task;
    Bytes total;
  };
  struct CacheMiss {
    sim::StageIndex stage = 0;
    std::vector<sim::StageIndex>
        fillers;  ///< Of what it reads, the earliest first. Or else the stage itself.
    double share = 0;
  };

  std::vector<Scratch> scratch;  ///< By stage. Or none.
  std::vector<Spill> spills;
  std::vector<CacheMiss> misses;
};

MemoryEffects memory_effects(const workload::Workload& workload, const Plan& plan);

}  // namespace gluesim::spark
