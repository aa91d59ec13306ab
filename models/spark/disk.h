#pragma once

#include "models/spark/pressure.h"

namespace gluesim::spark {

/// The most that shuffle files, spill and evicted cache take of one executor's free disk.
Pressure disk_pressure(const Hardware& hardware, const Plan& plan, const MemoryEffects& effects,
                       bool shuffle_on_s3);

/// What keeping shuffle files on S3 costs a task.
struct S3Shuffle {
  double bytes_per_second = 0;
  Seconds per_block{};
};

/// Adds that cost to every task that writes or reads a shuffle.
void add_s3_shuffle_time(const S3Shuffle& s3, Plan& plan);

}  // namespace gluesim::spark
