#pragma once

#include "models/base/units.h"

namespace gluesim::workload {

/// What a step holds in memory. Ratios are per byte that a task reads.
struct MemoryDemand {
  double spillable_per_byte = 0;     ///< Sorts and aggregations.
  double disk_per_spilled_byte = 0;  ///< Bytes on disk for each byte of memory that spills.
  double unspillable_per_byte = 0;   ///< Hash-join sides and groups that are gathered whole.
  Bytes broadcast;                   ///< The table that it builds, on the driver and on every executor.
  Bytes result;                      ///< What it returns to the driver.
  Bytes cached;                      ///< What it leaves in the cache.
  bool cache_spills_to_disk = true;
};

}  // namespace gluesim::workload
