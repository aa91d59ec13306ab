#pragma once

#include "models/base/note.h"
#include "models/spark/settings.h"
#include "models/workload/workload.h"

/// Where Spark's release lines plan one query differently. Read in the sources of 3.1.1, 3.3.0, 3.5.4
/// and 4.1.1.
namespace gluesim::spark {

/// Sets the release, and the defaults in which it differs from the newest.
Settings with_defaults_of(Release release, Settings settings);

/// The settings as they act on a query that prunes partitions dynamically.
Settings for_pruning_query(Settings settings);

/// The settings as they act on one shuffle read, given what else its stage does.
Settings for_read(const workload::ShuffleRead& read, Settings settings);

/// Whether one task may read several mappers' output in a local read.
bool merges_local_reads(Release release);

/// How many times as much a step handles where Spark does without the runtime filters that it had.
struct Unfiltered {
  double read = 1;
  double shuffled = 1;
};

/// `is_broadcast` says whether the step that pruned its scan still builds a broadcast.
Unfiltered unfiltered(const workload::Step& step, bool is_broadcast, const Settings& settings);

/// Names the runtime filters that `now` allows and the recorded run's settings did not, where they may apply.
/// `asked` is what the user set.
Notes note_new_filters(const workload::Workload& workload, const Settings& now,
                       const workload::Properties& asked);

/// Names the table writes whose shuffle the Glue version that is asked for may add or remove. A log does not
/// say whether the table asked for it, so a plan does neither.
Notes note_kept_writes(const workload::Workload& workload, const Settings& now,
                       const workload::Config& asked);

/// For releases before Glue 5.0's, whose Delta writes no deletion vectors. Throws InputError.
void refuse_delta_merges_on_read(const workload::Workload& workload);

}  // namespace gluesim::spark
