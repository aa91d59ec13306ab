#pragma once

#include <span>
#include <string>
#include <vector>

#include "models/base/for_each.h"
#include "models/glue/catalogue.h"
#include "models/recording/recording.h"
#include "models/workload/workload.h"

namespace gluesim::fit {

/// One model from one or more runs of a job. `known` is what run records say of the first run's cluster.
/// Throws InputError for runs of different jobs.
workload::Workload fit(std::span<const recording::Recording> runs,
                       const glue::Catalogue& catalogue = glue::built_in_catalogue(),
                       const workload::Config& known = {}, const ForEach& for_each = in_order);

/// The actions, steps and partitioning rules of one run, without task costs. Quicker than fit().
workload::Workload recover_structure(const recording::Recording& run,
                                     const glue::Catalogue& catalogue = glue::built_in_catalogue());

/// Why the step has the tasks that it has, in a few words.
std::string describe_rule(const workload::Workload& workload, const workload::Step& step);
/// The same for a stage, whose steps are the branches of a union. Like scans count their files together.
std::string describe_rule(const workload::Workload& workload,
                          std::span<const workload::Step* const> branches);

}  // namespace gluesim::fit
