#pragma once

#include <optional>
#include <string_view>

#include "models/workload/workload.h"

/// Iceberg's write.distribution-mode, whose default was none in the releases before Glue 5.0. A written
/// scenario has that shuffle for every version, and a plan takes it out.
namespace gluesim::spark {

/// Whether this version's Iceberg shuffles by partition before a write, unless the table says otherwise.
bool shuffles_before_writes(std::string_view glue_version);

/// The job with each such write done by the steps that fed its shuffle. Nothing if it has none.
std::optional<workload::Workload> without_write_shuffles(const workload::Workload& job, Notes& notes);

/// The job as today's Glue version runs it, whatever version is asked about later.
workload::Workload with_todays_writes(workload::Workload job);

}  // namespace gluesim::spark
