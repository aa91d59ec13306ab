#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/whatif/sweep/safety.h"

namespace gluesim::whatif {

/// Why no cluster can be picked for the job, if none can. Throws InputError for a stream.
std::optional<std::string> why_not_judged(const workload::Workload& workload);

/// The billed time, on the largest input that is known.
Duration longest_time(const Prediction& run);
/// The same at the high end of its range.
Duration slow_time(const Prediction& run);

/// A run's time and cost, raised by what the job's other runs would make of its cluster.
struct Figures {
  Duration time{};
  Usd cost;
};

/// Today's run of one job, and all that its rivals are measured by. It keeps references to the workload and
/// the catalogue.
class Yardstick {
 public:
  Yardstick(const workload::Workload& workload, const workload::Config& today, bool range,
            const glue::Catalogue& catalogue);
  Yardstick(const Yardstick&) = delete;
  Yardstick& operator=(const Yardstick&) = delete;

  const workload::Workload& workload() const { return workload_; }
  const glue::Catalogue& catalogue() const { return catalogue_; }
  const Prediction& today() const { return today_; }
  const HeavyRuns& heavy() const { return heavy_; }
  const Safety& safety() const { return safety_; }
  bool today_is_sound() const { return today_.succeeds() && !today_.verdict.near_limit; }

  /// As today's was simulated: by the cluster's rules with none of the recorded run's luck, and with draws
  /// that no seed moves. `abridged` stands in for the job, if it is given.
  Prediction simulate(workload::Config config, bool range, bool stages = false,
                      const predict::Abridged* abridged = nullptr) const;
  Figures weigh(const Prediction& run) const;
  Savings saving(const Prediction& pick) const;
  /// Whether choosing it changes nothing.
  bool is_today(const glue::Cluster& cluster) const;
  /// A run that takes longer than this is too close to the cluster's Timeout.
  Duration safe_time(const glue::Cluster& cluster) const;
  /// The wall time on the cluster that the job had before today's, if one is known.
  std::optional<Duration> earlier_time() const;
  /// What to lay over a configuration to put the assumptions of an unrecorded type, or of Auto Scaling where
  /// none is recorded, at their bad end. Those that the user gave stay.
  workload::Config bad_end(const workload::Config& config, bool of_type, bool of_auto_scaling) const;
  /// The heavy runs' notes, and one for a seed that was given.
  Notes notes() const;

 private:
  Prediction simulate_today(const workload::Config& config, bool range) const;
  std::optional<Prediction> simulate_recorded() const;
  HeavyRuns weigh_history() const;
  Duration billed_time(const workload::ObservedRun& run) const;
  /// Those on the recorded cluster, which stand for the history where there are no records.
  std::vector<workload::RunGroup> logged_runs() const;

  const workload::Workload& workload_;
  const glue::Catalogue& catalogue_;
  bool seed_given_;
  glue::Cluster recorded_;
  Prediction today_;
  std::optional<Prediction> before_edit_;  ///< On the recorded cluster, where today's is another.
  HeavyRuns heavy_;
  Safety safety_;
};

}  // namespace gluesim::whatif
