#include "models/whatif/fleet/slack.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/base/lists.h"
#include "models/base/text.h"
#include "models/whatif/pipeline/timetable.h"

namespace gluesim::whatif {

FleetPipeline find_slack(const recording::Flow& flow, const std::map<std::string, UsualTime>& times) {
  FleetPipeline pipeline{.name = flow.name, .unmapped = flow.unmapped};
  const std::size_t count = flow.steps.size();
  if (count == 0) return pipeline;
  std::vector<std::vector<std::size_t>> after(count);
  // A step of unknown length takes an instant, so that the critical path still passes through it.
  std::vector<JobSize> sizes(count, {.time = Duration(1)});
  std::vector<bool> unknown(count, true);
  for (std::size_t i = 0; i < count; ++i) {
    const recording::Flow::Step& step = flow.steps[i];
    if (step.overrides.has_size())
      add_once(pipeline.unmapped,
               fmt::format("the state {} gives its job a size of its own", in_quotes(step.name)));
    after[i] = step.after;
    if (step.wait > Duration() && !step.varies) {
      sizes[i].time = step.wait;
      unknown[i] = false;
    }
    if (step.job.empty()) continue;
    if (const auto time = times.find(step.job); time != times.end()) {
      sizes[i].time = std::max(sizes[i].time, time->second.wall_time);
      unknown[i] = time->second.varies;
    } else {
      add_once(pipeline.unmapped, fmt::format("the job {} has no good run here", in_quotes(step.job)));
    }
  }
  const Timetable timetable(std::move(after), std::nullopt);
  const std::vector<Time> starts = timetable.starts(sizes);
  const Duration length = pipeline.wall_time = timetable.end(sizes);

  std::vector<Duration> rest(count);  // From a step's start to the pipeline's end.
  for (std::size_t i = count; i-- > 0;) {
    for (const std::size_t next : timetable.followers(i)) rest[i] = std::max(rest[i], rest[next]);
    rest[i] += sizes[i].time;
  }
  // Time that is added on the critical path only makes more slack elsewhere.
  for (std::size_t at = std::find(rest.begin(), rest.end(), length) - rest.begin();;) {
    unknown[at] = false;
    if (!flow.steps[at].job.empty()) pipeline.critical_path.push_back(flow.steps[at].job);
    const std::vector<std::size_t>& next = timetable.followers(at);
    if (next.empty()) break;
    at = *std::max_element(next.begin(), next.end(),
                           [&](std::size_t a, std::size_t b) { return rest[a] < rest[b]; });
  }
  std::vector<bool> follows_unknown = unknown, precedes_unknown = unknown;
  for (std::size_t i = 0, back = count - 1; i < count; ++i, --back) {
    for (const std::size_t earlier : timetable.after(i))
      follows_unknown[i] = follows_unknown[i] || follows_unknown[earlier];
    for (const std::size_t next : timetable.followers(back))
      precedes_unknown[back] = precedes_unknown[back] || precedes_unknown[next];
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (flow.steps[i].job.empty()) continue;
    FleetPipeline::Member& member = pipeline.members.emplace_back(FleetPipeline::Member{flow.steps[i].job});
    if (times.contains(member.job)) member.wall_time = sizes[i].time;
    if (!flow.exact || follows_unknown[i] || precedes_unknown[i]) continue;
    // No path is longer than the longest through any of its jobs, so with these factors none outgrows the
    // end.
    const Duration through = starts[i] + rest[i];
    member.slack = std::chrono::floor<std::chrono::seconds>(length - through);
    member.stretch = to_seconds(through + member.slack) / to_seconds(through);
  }
  return pipeline;
}

}  // namespace gluesim::whatif
