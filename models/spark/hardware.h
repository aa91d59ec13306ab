#pragma once

#include <compare>
#include <optional>

#include "models/base/units.h"

namespace gluesim::spark {

/// The first two numbers of a version of Spark. By default, one that has every setting.
struct Release {
  int major = 1000, minor = 0;

  auto operator<=>(const Release&) const = default;
};

/// The cluster as Spark sees it.
struct Hardware {
  int executors = 1;  ///< The ceiling under Auto Scaling.
  int cores = 1;      ///< spark.executor.cores.
  int vcpus = 1;      ///< For each executor.
  Bytes executor_heap;
  Bytes driver_heap;
  /// For each executor. Unknown for a shape that is no Glue type.
  std::optional<Bytes> ram;
  std::optional<Bytes> free_disk;
  bool adaptive_by_default = true;
  Release release;
  bool auto_scaling = false;
  bool replaces_local = false;  ///< It is Glue's, and the job was recorded on one machine.
};

/// The share of a shuffle that crosses the network. One executor's fetch wait is its disk's, so it is no
/// basis for an infinite ratio.
inline double remote_share(double executors) { return 1 - 1 / std::max(2.0, executors); }

}  // namespace gluesim::spark
