#include "models/whatif/pipeline/timetable.h"

#include <algorithm>

namespace gluesim::whatif {

Timetable::Timetable(std::vector<std::vector<std::size_t>> after, std::optional<double> dpu_quota)
    : after_(std::move(after)), followers_(after_.size()), dpu_quota_(dpu_quota) {
  for (std::size_t job = 0; job < size(); ++job) {
    for (const std::size_t earlier : after_[job]) followers_[earlier].push_back(job);
  }
}

std::vector<Time> Timetable::starts(std::span<const JobSize> jobs) const {
  if (dpu_quota_) return queued_starts(jobs, *dpu_quota_);
  std::vector<Time> starts(size());
  for (std::size_t job = 0; job < size(); ++job) {
    for (const std::size_t earlier : after_[job]) {
      starts[job] = std::max(starts[job], starts[earlier] + jobs[earlier].time);
    }
  }
  return starts;
}

std::vector<Time> Timetable::queued_starts(std::span<const JobSize> jobs, double quota) const {
  constexpr double rounding = 1e-9;
  std::vector<Time> starts(size());
  std::vector<std::size_t> unmet(size()), queue, running;
  queue.reserve(size());
  running.reserve(size());
  for (std::size_t job = 0; job < size(); ++job) {
    unmet[job] = after_[job].size();
    if (unmet[job] == 0) queue.push_back(job);
  }
  double room = quota + rounding;
  for (Time now{};;) {
    std::erase_if(queue, [&](std::size_t job) {
      if (jobs[job].dpu > room) return false;
      room -= jobs[job].dpu;
      starts[job] = now;
      running.push_back(job);
      return true;
    });
    if (running.empty()) return starts;

    now = Time::max();
    for (const std::size_t job : running) now = std::min(now, starts[job] + jobs[job].time);
    const auto waited = static_cast<std::ptrdiff_t>(queue.size());
    std::erase_if(running, [&](std::size_t job) {
      if (starts[job] + jobs[job].time > now) return false;
      room += jobs[job].dpu;
      for (const std::size_t follower : followers_[job]) {
        if (--unmet[follower] == 0) queue.push_back(follower);
      }
      return true;
    });
    std::sort(queue.begin() + waited, queue.end());
  }
}

Time Timetable::end(std::span<const JobSize> jobs) const {
  const std::vector<Time> begins = starts(jobs);
  Time last{};
  for (std::size_t job = 0; job < size(); ++job) last = std::max(last, begins[job] + jobs[job].time);
  return last;
}

}  // namespace gluesim::whatif
