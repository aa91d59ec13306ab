#pragma once

#include "models/spark/part.h"
#include "models/spark/settings.h"
#include "models/workload/partitioning.h"

/// How a scan's files become tasks. A part's bytes are those of the files, before column pruning.
namespace gluesim::spark {

/// Largest file split that Spark plans for a scan (FilePartition.maxSplitBytes).
Bytes max_split_size(Bytes total_size, std::int64_t file_count, const Settings& settings);

/// The settings as a scan sees them that is planned while Spark knows of this many cores.
Settings planned_for(int cores, Settings settings);

/// Glue groups a DynamicFrame's files by itself once they are many.
workload::Splitting splitting_of(const workload::FileScan& scan, double files);

Parts scan_parts(const workload::Source& source, const workload::FileScan& scan, const Settings& settings);
Parts scan_parts(const workload::Source& source, const workload::FileScan& scan, const Settings& settings,
                 Reordering& order);

/// The same source with `scale` times the data: more files of the same sizes, or a larger single file.
workload::Source scaled(const workload::Source& source, double scale);

/// The same source with `scale` times the data, in a file for each task that has a share of it.
workload::Source as_written(const workload::Source& source, double scale, const Runs<double>& shares);

}  // namespace gluesim::spark
