#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "models/base/units.h"

namespace gluesim::whatif {

/// A job on one cluster, as a pipeline sees it.
struct JobSize {
  Duration time{};
  Usd cost;
  double dpu = 0;  ///< What it holds of the quota, from start to end.
};

/// When a pipeline's jobs run. A job is ready once those before it have ended. Ready jobs queue in that
/// order, and each starts as soon as the quota has room for it, past larger ones if need be.
class Timetable {
 public:
  /// `after[job]` holds the positions of earlier jobs, each once.
  Timetable(std::vector<std::vector<std::size_t>> after, std::optional<double> dpu_quota);

  /// No job may need more than the quota.
  std::vector<Time> starts(std::span<const JobSize> jobs) const;
  Time end(std::span<const JobSize> jobs) const;

  std::size_t size() const { return after_.size(); }
  const std::vector<std::size_t>& after(std::size_t job) const { return after_[job]; }
  const std::vector<std::size_t>& followers(std::size_t job) const { return followers_[job]; }
  std::optional<double> dpu_quota() const { return dpu_quota_; }
  Timetable without_quota() const { return {after_, std::nullopt}; }

 private:
  std::vector<Time> queued_starts(std::span<const JobSize> jobs, double quota) const;

  std::vector<std::vector<std::size_t>> after_, followers_;
  std::optional<double> dpu_quota_;
};

}  // namespace gluesim::whatif
