#pragma once

#include <array>
#include <string_view>

#include "models/spark/memory.h"
#include "sim/simulate.h"

namespace gluesim::spark {

/// What one stage asks of a capacity.
struct Pressure {
  double need = 0;
  double limit = 1;
  sim::StageIndex stage = 0;
  std::string_view what;     ///< What takes the room, such as "broadcast tables".
  bool is_spill = false;     ///< Mostly. Known for the disk.
  bool of_one_task = false;  ///< Mostly, so that more workers do not help. Known for the disk.

  double share() const { return need / limit; }
};

/// The highest pressure on each capacity.
class Pressures {
 public:
  const Pressure& operator[](workload::Capacity capacity) const {
    return highest_[static_cast<std::size_t>(capacity)];
  }
  void note(workload::Capacity capacity, const Pressure& pressure) {
    Pressure& highest = highest_[static_cast<std::size_t>(capacity)];
    if (pressure.share() > highest.share()) highest = pressure;
  }

 private:
  std::array<Pressure, workload::capacity_names.size()> highest_;
};

/// The bytes of it that an executor or the driver has. Infinite where there is no limit, or none is known.
double limit_of(workload::Capacity capacity, const Hardware& hardware, const MemorySettings& memory);

/// The capacity in words: "executor heap".
std::string_view describe(workload::Capacity capacity);

/// Weighs all that cannot spill, and the disk, against the cluster. Discounts are not applied.
Pressures pressures(const workload::Workload& workload, const Hardware& hardware, const Plan& plan,
                    const sim::Run& run, const MemoryEffects& effects, bool shuffle_on_s3);

}  // namespace gluesim::spark
