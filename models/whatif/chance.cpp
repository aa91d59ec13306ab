#include "models/whatif/chance.h"

namespace gluesim::whatif {

double chance_of_meeting(const Prediction& prediction, Duration deadline) {
  if (prediction.verdict.outcome != Outcome::succeeds) return 0;
  if (!prediction.range || prediction.range->draws.empty())
    return prediction.bill.wall_time <= deadline ? 1 : 0;
  const Range& range = *prediction.range;
  double met = 0;
  for (std::size_t i = 0; i < range.draws.size(); ++i) {
    const bool failed = i < range.failed.size() && range.failed[i];
    if (!failed && range.draws[i].wall_time <= deadline) ++met;
  }
  return met / static_cast<double>(range.draws.size());
}

}  // namespace gluesim::whatif
