#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/whatif/pipeline/pipeline.h"
#include "models/whatif/sweep/search.h"

namespace gluesim::whatif {

struct OptionRules {
  std::optional<double> dpu_quota;
  bool at_p90 = false;  ///< An option's time is its 90th percentile, and not its prediction.
  bool exhaustive = false;
};

/// The clusters that one job of a pipeline may take. A range costs tens of simulations, so in a large space
/// counts are tried, and ranges drawn, only around those that the pipeline's search picks.
class JobOptions {
 public:
  /// It keeps a reference to `yardstick`. Throws InputError when Glue allows no cluster of the space.
  JobOptions(const PipelineJob& job, const Yardstick& yardstick, const SweepSpace& space,
             const OptionRules& rules);

  /// The options so far that take no safety away, at their bad end. Each costs more by what the rule asks a
  /// change of its kind to gain, so that no job is changed for less. With `estimates`, also those whose time
  /// needs a range that is not drawn yet.
  std::vector<JobSize> list(bool estimates);
  /// Tries counts near an option of the last list. Says whether it learnt anything.
  bool look_closer(std::size_t position);
  /// An option of the last list as it is predicted, with its range.
  Prediction prediction_of(std::size_t position);
  /// The most that any option's cost was raised by, as a factor.
  double most_handicap() const { return most_handicap_; }

  /// Why the list is empty.
  std::string why_none();
  /// What Glue refuses, of a space that the user gave.
  const std::vector<std::string>& skipped() const { return skipped_; }

 private:
  bool fits(const Prediction& prediction) const;
  /// Whether it is known only at its bad end.
  bool is_unchecked(const Point* option) const;
  const Prediction& run_of(const Point* option) const { return option ? *option->prediction : today_; }
  JobSize size_of(const Point* option, std::optional<Duration> estimated_p90 = {});

  const Yardstick& yardstick_;
  const Prediction& today_;
  OptionRules rules_;
  std::vector<Series> series_;  ///< As asked. The search has them at their bad end.
  Search search_;
  bool today_is_option_ = false;
  double most_handicap_ = 1;
  /// Options with a bad end, as they are predicted. Only those that a search has picked are here.
  std::map<const Point*, Prediction> as_assumed_;
  std::vector<Point*> listed_;  ///< Null stands for today.
  std::vector<std::string> skipped_;
};

/// How long the pipeline must allow for a job whose predicted run takes `time`, since some runs are heavier.
Duration with_heavy_runs(Duration time, const Yardstick& yardstick);

/// What a limit on time is held against: the end with every job at its 90th percentile, and with the heavy
/// runs in its records. Nothing for a run with no range.
std::optional<Duration> end_with_heavy_runs(const Pipeline& pipeline, const PipelineRun& run,
                                            const glue::Catalogue& catalogue);

}  // namespace gluesim::whatif
