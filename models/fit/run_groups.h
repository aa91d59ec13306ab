#pragma once

#include <optional>
#include <vector>

#include "models/fit/history.h"
#include "models/workload/run_group.h"

/// The kinds of run that a job makes: its usual night, its month ends, its runs for another table.
namespace gluesim::fit {

using PastRuns = std::vector<const PastRun*>;  ///< Newest first.

/// Assumed: the lengths of like runs are no further apart than this.
inline constexpr double widest_ratio = 1.5;
/// Older runs than so many say little of today's job.
inline constexpr std::size_t recent_runs = 20;

/// Fills in the history's recurring arguments and kinds, and each run's kind. `arguments` are beside its
/// runs.
void sort_into_kinds(JobHistory& history, const std::vector<const recording::Properties*>& arguments);

/// Adds the runs, which stand in one list, to `groups` in sets of like length, the shortest first.
void split_by_length(PastRuns runs, std::vector<PastRuns>& groups);

/// The median billed time.
Duration usual_time(const PastRuns& runs);

/// "jr_0123 of 2026-03-01"
std::string name_of(const PastRun& run);

/// The runs that succeeded, by cluster, by the arguments that recur, and by length. The groups on the newest
/// run's cluster come first.
std::vector<PastRuns> group_runs(const JobHistory& history);

/// `with_evidence` are the runs that a log or metrics show. With none, the evidence is taken to be of a run
/// with the commonest arguments.
std::vector<workload::RunGroup> summarise_groups(const JobHistory& history, const PastRuns& with_evidence);

/// Of runs that succeed. Nothing where the records span under a day.
std::optional<double> good_runs_per_month(const JobHistory& history);

}  // namespace gluesim::fit
