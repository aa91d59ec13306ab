#pragma once

#include "models/spark/part.h"
#include "models/spark/settings.h"
#include "models/workload/partitioning.h"

/// How Iceberg turns a scan's files into tasks. The classes named are those of Iceberg 1.7.1.
namespace gluesim::spark {

/// Iceberg adapts its splits and sets a write's advisory size from 1.4, and only on Spark 3.4 and later.
constexpr Release first_adaptive_iceberg{3, 4};

/// The size of a bin (SparkScan.adjustSplitSize).
Bytes iceberg_split_size(const workload::Source& source, const workload::FileScan& scan,
                         const Settings& settings);

/// A part's files are the runs of one data file that it reads, and the delete files that it opens.
Parts iceberg_parts(const workload::Source& source, const workload::FileScan& scan, const Settings& settings,
                    Reordering& order);

}  // namespace gluesim::spark
