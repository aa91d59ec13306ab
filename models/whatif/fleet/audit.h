#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/inputs/scenario/policy_file.h"
#include "models/whatif/fleet/ledger.h"
#include "models/whatif/fleet/sizing.h"

namespace gluesim::whatif {

/// A job's place in the pipeline that leaves it the least room.
struct Room {
  std::string pipeline;
  double stretch = 1;
};

/// One job, as its findings see it. Each finding takes its saving from what those before it have left of
/// each run's cost, so that no dollar is saved twice.
struct Audit {
  const fit::JobHistory& history;
  const Sizing& sizing;
  const inputs::Terms& terms;
  const std::optional<Room>& room;
  const workload::Config& pricing;
  const glue::Catalogue& catalogue;
  std::int64_t now_ms = 0;
  Ledger ledger;
  FleetJob& job;

  std::vector<Usd> left;  ///< Beside the ledger's entries.
  PlannedChange change;
  double slowdown = 1;  ///< A run's time on the size that is picked, over today's.

  /// What a month would save, if each run cost less by the share that `share_of` gives for its entry.
  template <class Share>
  Usd price(Share share_of) const {
    Usd sum;
    for (std::size_t i = 0; i < left.size(); ++i) sum = sum + left[i] * share_of(ledger.entries[i]);
    return sum;
  }
  /// The same, and no later finding can save it again.
  template <class Share>
  Usd take(Share share_of) {
    const Usd sum = price(share_of);
    for (std::size_t i = 0; i < left.size(); ++i) left[i] = left[i] * (1 - share_of(ledger.entries[i]));
    return sum;
  }

  Duration hung_after = Duration::max();  ///< A run that lasted longer is a hang, and not also a failure.

  Usd month() const { return job.monthly_cost.value_or(Usd()); }
  /// As the newest run had it or, with none, as the job is defined. Null for neither.
  const workload::Config* config() const;
  /// What stops a run today, where the records say.
  std::optional<Duration> timeout() const;
  void add(FleetFinding finding);
};

/// How long its heavy runs will take a year from now, on today's size. Zero where no run grows.
Duration length_in_a_year(const Ledger& ledger);

/// Takes out of the month the waste that has ended: failures that ceased, and time past today's Timeout.
void drop_past_waste(Audit& audit);

// In the order that they are applied: the safe ones first, so that the safe saving stands by itself.
void find_hangs(Audit& audit);
void find_resize(Audit& audit);
void apply_asked_class(Audit& audit);
void find_failures(Audit& audit);
void judge_last_change(Audit& audit);
void find_short_runs(Audit& audit);
void offer_flex(Audit& audit);
void review_version(Audit& audit);
void find_growth(Audit& audit);
void check_terms(Audit& audit);

/// Applies them all, and fills in the job's findings, savings, what-if and change. A job that is left alone
/// gets only its month.
void audit_job(Audit audit);

}  // namespace gluesim::whatif
