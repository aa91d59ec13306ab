#pragma once

#include <array>
#include <vector>

#include "models/spark/part.h"
#include "models/workload/step.h"

/// Which of a step's tasks may share an entry of the plan.
namespace gluesim::spark {

/// Tasks that read nothing take after the recorded ones that read nothing, and the others after the others.
class SampleKinds {
 public:
  explicit SampleKinds(const workload::Step& step);

  /// 1 for those that read, and 0 for the others. All are of one kind if the samples are.
  std::size_t of(bool reads) const { return samples_[0] > 0 && (!reads || samples_[1] == 0) ? 0 : 1; }
  std::size_t samples(std::size_t kind) const { return samples_[kind]; }

 private:
  std::array<std::size_t, 2> samples_{};
};

bool can_group(const workload::Step& step, const Parts& parts);

/// The parts, cut wherever a later rule may treat two neighbours differently. `reads` is false for a step
/// that makes its own rows.
std::vector<Parts::Run> groups_of(const workload::Step& step, const Parts& parts, bool reads);

}  // namespace gluesim::spark
