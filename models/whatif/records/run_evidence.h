#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "models/whatif/heavy_runs.h"
#include "models/whatif/records/scaling_bounds.h"

namespace gluesim::whatif {

/// A job may have only a few runs, so a share between two of them takes from both.
double interpolated_quantile(std::vector<double> values, double share);

template <class Measure>
double quantile_of(const fit::PastRuns& runs, double share, Measure measure) {
  std::vector<double> values;
  values.reserve(runs.size());
  for (const fit::PastRun* run : runs) values.push_back(measure(*run));
  return interpolated_quantile(std::move(values), share);
}

inline double billed_seconds(const fit::PastRun& run) { return to_seconds(run.execution_time); }

/// The runs that speak for today's job, and how far those at other sizes can be compared with them. It points
/// into the history.
struct RunEvidence {
  /// Of `shared`, only what leaves the run itself alone counts: its price and the assumptions. Throws
  /// InputError where no run succeeded, or the job is not modelled.
  RunEvidence(const fit::JobHistory& history, const workload::Config& shared,
              const glue::Catalogue& catalogue);

  const fit::PastRuns& todays_runs() const { return by_workers.at(today.workers); }
  bool same_input() const { return glue::assumed(today, "same_input") > 0; }
  /// With no model, a run is expected to take as long as the others on its cluster.
  std::optional<Expected> expected(const workload::RunGroup& group) const;

  workload::Baseline baseline;
  glue::Cluster today;
  std::map<int, fit::PastRuns> by_workers;
  fit::PastRuns
      measured;  ///< Of each kind of run on today's cluster, the newest whose metrics show its load.
  const fit::PastRun* coarse = nullptr;  ///< Where there is none, one whose metrics are too coarse.
  std::optional<Bytes> read;             ///< Today's usual input.
  std::optional<InputCurve> input_curve;
  double input_doubt = 1;            ///< From bringing the sizes' runs to that input.
  std::map<int, double> comparable;  ///< Seconds on that input, by workers.
  std::vector<SizedTime> sizes;      ///< Beside `comparable`.
  bool read_differs = false;

 private:
  void find_measured_runs(const fit::JobHistory& history);
  /// Finds each size's usual time on one input: that of today's runs.
  void find_comparable_sizes();
  /// What the run's time would be multiplied by on today's input. Nothing where that is not known.
  std::optional<Bounds> to_todays_input(const fit::PastRun& run) const;

  double longest_measured_ = 0;
};

}  // namespace gluesim::whatif
