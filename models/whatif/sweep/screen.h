#pragma once

#include <array>

#include "models/whatif/sweep/yardstick.h"

namespace gluesim::whatif {

/// A quicker stand-in for a job that loops: a few of its rounds. It serves only where it
/// has matched the whole job on clusters far from today's.
class Screen {
 public:
  explicit Screen(const Yardstick& yardstick);

  /// What to simulate in place of the job, if anything.
  const predict::Abridged* stand_in_for(const workload::Config& config) const;
  /// The most that it was off on those, as a share.
  double error() const { return error_; }

 private:
  const Yardstick& yardstick_;
  predict::Abridged abridged_;
  std::array<bool, 2> holds_{};  ///< Without Auto Scaling, and with it.
  double error_ = 0;
};

/// How far a screened run's time or cost is from the whole one's, as a share.
double screening_error(const glue::Bill& screened, const glue::Bill& whole);

}  // namespace gluesim::whatif
