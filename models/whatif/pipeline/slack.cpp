#include "models/whatif/pipeline/slack.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <numeric>

#include "models/platform/parallel.h"

namespace gluesim::whatif {
namespace {

/// A job that runs longer holds its share of the quota longer, which can delay jobs that do not wait for it.
Duration within_quota(const Timetable& timetable, std::vector<JobSize> sizes, std::size_t job, Duration most,
                      Time end) {
  const Duration own = sizes[job].time;
  const auto ends_in_time = [&](Duration delay) {
    sizes[job].time = own + delay;
    return timetable.end(sizes) <= end;
  };
  if (ends_in_time(most)) return most;
  constexpr Duration step = std::chrono::seconds(1);
  if (most <= step || !ends_in_time(step)) return {};
  Duration least = step;
  while (most - least > step) {
    const Duration middle = (least + most) / 2;
    (ends_in_time(middle) ? least : most) = middle;
  }
  return least;
}

}  // namespace

std::vector<Duration> slack_of(const Pipeline& pipeline, const PipelineRun& run) {
  std::vector<Duration> slack(run.jobs.size());
  if (run.failure) return slack;
  const Timetable timetable = timetable_of(pipeline);
  std::vector<JobSize> sizes(slack.size());
  for (std::size_t job = slack.size(); job-- > 0;) {
    const JobRun& own = run.jobs[job];
    Time latest_end = run.wall_time;
    for (const std::size_t next : timetable.followers(job))
      latest_end = std::min(latest_end, run.jobs[next].start + slack[next]);
    slack[job] = latest_end - own.end;
    sizes[job] = {.time = own.end - own.start, .dpu = cautious_size(own.prediction).dpu};
  }
  for (const std::size_t job : run.critical_path) slack[job] = {};
  const double all_at_once = std::accumulate(sizes.begin(), sizes.end(), 0.0,
                                             [](double sum, const JobSize& size) { return sum + size.dpu; });
  if (all_at_once <= pipeline.dpu_quota.value_or(all_at_once)) return slack;
  for_each_index(slack.size(), [&](std::size_t job) {
    if (slack[job] > Duration()) slack[job] = within_quota(timetable, sizes, job, slack[job], run.wall_time);
  });
  return slack;
}

}  // namespace gluesim::whatif
