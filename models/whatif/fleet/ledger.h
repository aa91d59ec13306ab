#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "models/fit/run_groups.h"
#include "models/whatif/fleet/fleet_job.h"

namespace gluesim::whatif {

/// A job's runs, from records and logs alike, and the month that they make.
struct Ledger {
  struct Entry {
    const fit::PastRun* run = nullptr;
    bool recorded = true;  ///< False for a run that only a log shows.
    bool ended = true;
    bool on_left_cluster = false;  ///< The job has moved on from it.
    Usd monthly;                   ///< Its part of a month's cost, on today's cluster and data.

    bool failed() const { return recorded && ended && !run->succeeded(); }
    bool is_good_today() const { return recorded && !on_left_cluster && run->succeeded(); }
  };

  std::vector<Entry> entries;          ///< Newest first.
  const fit::Tariff* today = nullptr;  ///< Of the newest run that was billed.
  double days = 0;                     ///< From the first run to the last.
  Duration longest_success{};
  std::map<std::size_t, double> levels;  ///< By kind: what a good run costs today, over their mean, if not 1.

  double level_of(const fit::PastRun& run) const {
    const auto level = levels.find(run.kind);
    return level != levels.end() && run.succeeded() ? level->second : 1;
  }
};

/// Whether runs on both cost the same by the second.
bool same_size(const fit::Tariff& a, const fit::Tariff& b);

/// Fills in the job's counts, its bill and its month. `logged` are the runs that have no record, without a
/// tariff where they cannot be priced. `now_ms` is the fleet's newest run, so that a job which has stopped
/// running counts for less. The ledger points into the runs.
Ledger keep_ledger(const fit::JobHistory& history, const std::vector<fit::PastRun>& logged,
                   std::int64_t now_ms, FleetJob& job);

/// The good runs on today's cluster, by kind.
std::vector<fit::PastRuns> runs_by_kind(const Ledger& ledger);
/// Those of them that have a date.
std::vector<fit::PastRuns> dated_runs_by_kind(const Ledger& ledger);

Duration longest_of(const fit::PastRuns& runs);

/// The dearest few.
std::vector<JobLoad> find_loads(const Ledger& ledger);

}  // namespace gluesim::whatif
