#pragma once

#include <map>
#include <span>
#include <vector>

#include "models/predict/doubt.h"
#include "models/predict/loops.h"
#include "models/predict/luck.h"

namespace gluesim::predict {

/// A run without noise, and all that it came from.
struct Simulated {
  const workload::Workload& workload;
  const spark::Plan& plan;
  const Deployment& deployment;
  const sim::Run& run;
  const Doubt& doubt;
  std::span<const Repeat> repeats;
};

/// Longer than any run that Glue allows, and safe to sum.
Duration times(Duration duration, double factor);

/// A plan under draws of its doubt and of its tasks' own variation.
class NoisyPlan {
 public:
  NoisyPlan(const Simulated& point, std::uint32_t slots, std::uint64_t seed);

  std::size_t entries() const { return graph_.durations.size(); }
  /// Good until the next draw.
  const sim::TaskGraph& draw(std::size_t number);
  /// For each draw, about how many seconds it takes: the stages as they ran, each stretched by its doubt and
  /// by the luck of its longest tasks.
  std::array<double, draw_count> estimates() const;

 private:
  double factor_of(sim::StageIndex stage, std::size_t number) const;
  std::uint64_t key_of(const workload::Step& step, std::size_t number) const;
  std::array<double, draw_count> longest_tasks(sim::StageIndex stage, Duration longest) const;

  const Simulated& point_;
  std::uint64_t seed_;
  Strata shared_, question_;
  sim::TaskGraph graph_;
  std::vector<Duration> durations_, copy_durations_;  ///< Without noise, like the next.
  std::map<sim::StageIndex, std::vector<sim::Demand>> measured_;
};

}  // namespace gluesim::predict
