#pragma once

#include <span>

#include <vector>

#include "models/spark/part.h"
#include "models/spark/settings.h"
#include "models/workload/partitioning.h"

/// How a shuffle's reducers become tasks, with adaptive query execution or without.
namespace gluesim::spark {

/// What the mappers wrote for one side.
struct MapOutput {
  Runs<double> mappers;  ///< Bytes. Empty mappers too.
  double bytes = 0;
  double records = 0;
  double row_bytes = 0;  ///< Uncompressed. Zero when unknown.
  /// The mappers that wrote in the recorded run, whose blocks' overhead `bytes` holds. Zero without a log.
  double recorded_mappers = 0;
};

int reducer_count(const workload::ShuffleRead& read, const Settings& settings);

/// The size up to which AQE merges neighbouring reducers, in true bytes
/// (ShufflePartitionsUtil.coalescePartitions).
double coalescing_target(double total_bytes, const Settings& settings);

/// `outputs` stands beside `read.sides`.
Parts shuffle_parts(const workload::ShuffleRead& read, const std::vector<MapOutput>& outputs,
                    const Settings& of_query);

/// Whether AQE turns the join into a broadcast once both sides are written, so that tasks read by mapper.
bool reads_locally(const workload::ShuffleRead& read, const std::vector<MapOutput>& outputs,
                   const Settings& settings);

/// How many tasks AQE makes of reducers of these sizes.
std::size_t coalesced_count(std::span<const double> reducers, double target, const Settings& settings);

}  // namespace gluesim::spark
