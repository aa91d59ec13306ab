#pragma once

#include <cstddef>
#include <span>
#include <unordered_map>

#include "models/fit/cost/several_runs.h"

namespace gluesim::fit {

/// By a hash.
using Signatures = std::unordered_map<std::size_t, const workload::Step*>;

/// What a step is, apart from ids and sizes: its table, its operators, and the steps that it reads.
/// Like steps are told apart by their order.
Signatures by_signature(const workload::Workload& workload);

/// Throws InputError when one is not a run of the same job as the first.
void require_same_job(std::span<const FittedRun> runs);

/// By name or by a table, however its script has changed.
bool may_be_one_job(const workload::Workload& a, const workload::Workload& b);

}  // namespace gluesim::fit
