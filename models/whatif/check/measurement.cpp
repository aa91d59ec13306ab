#include "models/whatif/check/measurement.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/quantities.h"
#include "models/base/text.h"

namespace gluesim::whatif {
namespace {

// Baseline files hold these names, so they must stay as they are.
constexpr std::string_view outside_stages = "start-up and driver work";

void add_stages(const Prediction& prediction, const std::string& prefix,
                std::map<std::string, Duration>& spans) {
  std::map<std::string, int> seen;
  std::vector<std::pair<Time, Time>> busy;
  for (const StagePrediction& stage : prediction.stages) {
    const int repeat = ++seen[stage.name];
    spans[prefix + stage.name + (repeat > 1 ? fmt::format(" #{}", repeat) : "")] = stage.end - stage.start;
    busy.emplace_back(stage.start, stage.end);
  }
  std::sort(busy.begin(), busy.end());
  Duration idle = prediction.bill.wall_time;
  Time covered{};
  for (const auto& [start, end] : busy) {
    idle -= std::max(end, covered) - std::max(start, covered);
    covered = std::max(end, covered);
  }
  spans[prefix + std::string(outside_stages)] = std::max(idle, Duration{});
}

}  // namespace

Measurement measure(const PipelineRun& run) {
  Measurement measured{
      {.runtime = run.wall_time, .cost = run.cost}, Outcome::succeeds, run.failure, run.partial};
  const bool is_alone = run.jobs.size() == 1;
  const glue::Cluster& first = run.jobs.front().prediction.cluster;
  measured.cluster = is_alone ? fmt::format("{}, Glue {}", glue::describe(first), first.glue_version)
                              : count_of(static_cast<std::int64_t>(run.jobs.size()), "job");
  if (run.wall_range) measured.runtime_p90 = run.wall_range->high;
  for (const JobRun& job : run.jobs) {
    if (measured.outcome == Outcome::succeeds) measured.outcome = job.prediction.verdict.outcome;
    if (!run.failure) add_stages(job.prediction, is_alone ? "" : job.name + ": ", measured.stages);
  }
  return measured;
}

std::optional<Blame> stage_that_moved(const SavedRun& before, const SavedRun& now, std::string_view since) {
  std::map<std::string, Duration> changes = now.stages;
  for (const auto& [name, span] : before.stages) changes[name] -= span;
  const int direction = now.runtime < before.runtime ? -1 : 1;
  const auto most = std::max_element(changes.begin(), changes.end(), [&](const auto& a, const auto& b) {
    return a.second * direction < b.second * direction;
  });
  // Billed time is whole seconds, so less than one can be rounding alone.
  if (most == changes.end() || most->second * direction < std::chrono::seconds(1)) return std::nullopt;

  const auto span_in = [&](const SavedRun& measured) {
    const auto found = measured.stages.find(most->first);
    return found == measured.stages.end() ? "no such stage" : format_duration(found->second);
  };
  return Blame{most->first, fmt::format("Against {}, {} moved most: from {} to {}.", since,
                                        in_quotes(most->first), span_in(before), span_in(now))};
}

std::optional<Blame> longest_stage(const SavedRun& now) {
  const auto longest = std::max_element(now.stages.begin(), now.stages.end(),
                                        [](const auto& a, const auto& b) { return a.second < b.second; });
  if (longest == now.stages.end()) return std::nullopt;
  return Blame{longest->first, fmt::format("The longest part is {}, at {}.", in_quotes(longest->first),
                                           format_duration(longest->second))};
}

}  // namespace gluesim::whatif
