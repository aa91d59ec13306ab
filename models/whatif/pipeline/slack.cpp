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
  if (run.failure) return std::vector<Duration>(run.jobs.size());
  const Timetable timetable = timetable_of(pipeline);
  const std::vector<JobSize> sizes = step_sizes(pipeline, run);
  const std::vector<Time> starts = timetable.starts(sizes);
  std::vector<Duration> slack(sizes.size());
  for (std::size_t step = slack.size(); step-- > 0;) {
    Time latest_end = run.wall_time;
    for (const std::size_t next : timetable.followers(step))
      latest_end = std::min(latest_end, starts[next] + slack[next]);
    slack[step] = latest_end - starts[step] - sizes[step].time;
  }
  const double all_at_once = std::accumulate(sizes.begin(), sizes.end(), 0.0,
                                             [](double sum, const JobSize& size) { return sum + size.dpu; });
  for_each_index(all_at_once > pipeline.dpu_quota.value_or(all_at_once) ? slack.size() : 0,
                 [&](std::size_t step) {
                   if (slack[step] > Duration())
                     slack[step] = within_quota(timetable, sizes, step, slack[step], run.wall_time);
                 });
  slack = pipeline.without_waits(std::move(slack));
  for (const std::size_t job : run.critical_path) slack[job] = {};
  return slack;
}

}  // namespace gluesim::whatif
