#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/whatif/pipeline.h"
#include "models/whatif/sweep_search.h"

namespace gluesim::whatif {

/// The clusters that one job of a pipeline may take. A range costs tens of simulations, so in a large space
/// counts are tried, and ranges drawn, only around those that the pipeline's search picks.
class JobOptions {
 public:
  /// It keeps references to all but `space`. Throws InputError when Glue allows no cluster of the space.
  JobOptions(const PipelineJob& job, const Prediction& today, const SweepSpace& space, bool exhaustive,
             std::optional<double> dpu_quota, const glue::Catalogue& catalogue);

  /// The options so far, at their 90th percentile. With `estimates`, also those whose range is not drawn.
  std::vector<JobSize> list(bool estimates);
  /// These two take a position in the last list. The second says whether it learnt anything.
  const Prediction& prediction(std::size_t position) const { return *listed_[position]; }
  bool look_closer(std::size_t position);

  /// Why the list is empty.
  std::string why_none();
  /// What Glue refuses, of a space that the user gave.
  const std::vector<std::string>& skipped() const { return skipped_; }

 private:
  bool fits(const Prediction& prediction) const;

  const Prediction& today_;
  std::optional<double> dpu_quota_;
  Search search_;
  bool today_is_option_ = false;
  std::vector<const Prediction*> listed_;
  std::vector<std::string> skipped_;
};

}  // namespace gluesim::whatif
