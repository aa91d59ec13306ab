#include "models/answers/report/pictures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>
#include <span>
#include <string_view>
#include <utility>

#include "models/base/quantities.h"
#include "models/base/text.h"

namespace gluesim::answers {
namespace {

using whatif::Timeline;
using Spans = std::vector<whatif::Interval<Time>>;

constexpr std::size_t periods = 120, most_rows = 30, leading_rows = 8;
/// A gap under this part of the axis is too short to draw.
constexpr int finest_part = 100;

/// In order, and with no overlap.
Spans merged(Spans spans) {
  std::sort(spans.begin(), spans.end(), [](const auto& a, const auto& b) { return a.low < b.low; });
  Spans joined;
  for (const auto& span : spans) {
    if (joined.empty() || span.low > joined.back().high) joined.push_back(span);
    joined.back().high = std::max(joined.back().high, span.high);
  }
  return joined;
}

Duration length_of(const Spans& spans) {
  Duration sum{};
  for (const auto& span : spans) sum += span.high - span.low;
  return sum;
}

std::vector<Schedule::Bar> bars_of(const Spans& spans, Duration least_gap) {
  std::vector<Schedule::Bar> bars;
  Duration filled{};
  for (const auto& [from, to] : spans) {
    if (bars.empty() || from >= bars.back().to + least_gap) {
      bars.push_back({from, to});
      filled = to - from;
      continue;
    }
    filled += to - from;
    bars.back().to = to;
    bars.back().density = Seconds(filled) / (to - bars.back().from);
  }
  return bars;
}

/// Calls `add` with each period that the interval touches, and the share of the period that it covers.
template <class Add>
void over_periods(Time from, Time to, SlotUse& use, Add add) {
  const double first = Seconds(from) / use.length * periods;
  const double last = std::min<double>(periods, Seconds(to) / use.length * periods);
  for (auto period = static_cast<std::size_t>(std::max(0.0, first)); static_cast<double>(period) < last;
       ++period) {
    const auto left = static_cast<double>(period);
    add(use.periods[period], std::min(last, left + 1) - std::max(first, left));
  }
}

/// Skew is worth a word where the stage waits for it, and the run would feel that. These bounds are assumed.
bool is_skewed(const whatif::TaskTimes& times, std::int64_t stages, Duration running, Duration run) {
  const Duration excess = stages * (times.longest - times.median);
  return times.longest >= 3 * times.median && 4 * excess >= running && 20 * excess >= run;
}

}  // namespace

StagePictures::StagePictures(const whatif::Prediction& run)
    : detail_(run.detail), timeline_(whatif::simulated_timeline(run)) {
  const std::vector<Timeline::Stage>& stages = timeline_.stages;
  by_name_ = std::count_if(stages.begin(), stages.end(), [](const auto& one) { return one.tasks > 0; }) >
             static_cast<std::ptrdiff_t>(most_rows);
  std::map<std::string_view, std::size_t> named;
  std::vector<std::size_t> group_of(stages.size());
  for (sim::StageIndex index = 0; index < stages.size(); ++index) {
    if (stages[index].tasks == 0) continue;
    group_of[index] =
        by_name_ ? named.try_emplace(stages[index].name, groups_.size()).first->second : groups_.size();
    if (group_of[index] == groups_.size()) groups_.emplace_back();
    groups_[group_of[index]].stages.push_back(index);
    groups_[group_of[index]].submitted.push_back({stages[index].submitted, stages[index].end});
  }
  for (const sim::Attempt& attempt : timeline_.attempts)
    groups_[group_of[attempt.stage]].running.push_back({attempt.launch, attempt.finish});
  for (Group& group : groups_) {
    group.submitted = merged(std::move(group.submitted));
    group.running = merged(std::move(group.running));
  }
  std::stable_sort(groups_.begin(), groups_.end(), [](const Group& a, const Group& b) {
    return length_of(a.running) > length_of(b.running);
  });
  for (std::size_t colour = 0; colour < std::min(stage_colours, groups_.size()); ++colour) {
    for (const sim::StageIndex index : groups_[colour].stages) colours_.try_emplace(stages[index].id, colour);
  }
}

std::string StagePictures::name_of(const Group& group) const {
  const Timeline::Stage& first = timeline_.stages[group.stages.front()];
  return fmt::format("{}: {}",
                     group.stages.size() == 1 ? fmt::format("Stage {}", first.id)
                                              : count_of(std::ssize(group.stages), "stage"),
                     shorten(first.name, 120));
}

/// Of the stages that it waits for, through the driver's work too, the one that ends last.
std::string StagePictures::last_parent(sim::StageIndex stage) const {
  const std::vector<Timeline::Stage>& stages = timeline_.stages;
  do {
    const auto& after = detail_->plan.graph.stages[stage].after;
    if (after.empty()) return "";
    stage = *std::max_element(after.begin(), after.end(),
                              [&](auto a, auto b) { return stages[a].end < stages[b].end; });
  } while (stages[stage].tasks == 0);
  return fmt::format(", after stage {}", stages[stage].id);
}

Schedule StagePictures::schedule(const std::vector<sim::StageIndex>& critical_path) const {
  const std::set<sim::StageIndex> critical(critical_path.begin(), critical_path.end());
  const std::vector<whatif::TaskTimes> times = whatif::task_times(timeline_);
  const Duration least_gap = timeline_.end / finest_part;
  Schedule schedule{.noun = "stage", .wait_for = "slots", .length = timeline_.end, .leading = leading_rows};
  for (const Group& group : std::span(groups_).first(std::min(most_rows, groups_.size()))) {
    Schedule::Row row{.name = name_of(group),
                      .time = length_of(group.running),
                      .running = bars_of(group.running, least_gap)};
    std::int64_t tasks = 0;
    sim::StageIndex slowest = group.stages.front();
    for (const sim::StageIndex index : group.stages) {
      tasks += timeline_.stages[index].tasks;
      row.is_critical = row.is_critical || critical.contains(index);
      if (times[index].longest > times[slowest].longest) slowest = index;
    }
    const whatif::TaskTimes& spread = times[slowest];
    row.detail = count_of(tasks, "task");
    if (is_skewed(spread, std::ssize(group.stages), row.time, timeline_.end)) {
      row.caution = fmt::format("Skew: the longest task takes {}, and the median {}.",
                                format_duration(spread.longest), format_duration(spread.median));
    } else if (tasks > 1 && group.stages.size() == 1) {
      const std::string median = format_duration(spread.median), longest = format_duration(spread.longest);
      row.detail += fmt::format(
          " of {}", median == longest ? median : fmt::format("typically {} and at most {}", median, longest));
    }
    if (group.stages.size() == 1) row.detail += last_parent(slowest);
    if (const Duration waited = length_of(group.submitted) - row.time; waited > least_gap) {
      row.detail += fmt::format(". Waits {} for slots", format_duration(waited));
      row.waiting = bars_of(group.submitted, least_gap);
    }
    row.detail += '.';
    schedule.rows.push_back(std::move(row));
  }
  std::int64_t others = 0;
  for (std::size_t at = most_rows; at < groups_.size(); ++at) others += std::ssize(groups_[at].stages);
  if (others > 0) {
    schedule.rest = fmt::format("Not shown: {}, of at most {} each.", count_of(others, "stage"),
                                format_duration(length_of(groups_[most_rows].running)));
  }
  return schedule;
}

std::vector<std::string> StagePictures::legend() const {
  std::vector<std::string> names;
  for (std::size_t colour = 0; colour < std::min(stage_colours + 1, groups_.size()); ++colour)
    names.push_back(colour == stage_colours ? "Other stages" : shorten(name_of(groups_[colour]), 60));
  return names;
}

SlotUse StagePictures::slot_use(std::string title, const Timeline& run) const {
  SlotUse use{.title = std::move(title),
              .length = std::max(run.end, Time(1)),
              .periods = std::vector<SlotUse::Period>(periods)};
  double offered = 0, busy = 0;
  for (const Timeline::Executor& executor : run.executors) {
    offered += executor.slots * to_seconds(executor.left - executor.arrived);
    over_periods(executor.arrived, executor.left, use,
                 [&](SlotUse::Period& period, double share) { period.offered += share * executor.slots; });
  }
  std::vector<std::size_t> colour_of;
  colour_of.reserve(run.stages.size());
  for (const Timeline::Stage& stage : run.stages) {
    const auto found = colours_.find(stage.id);
    colour_of.push_back(found == colours_.end() ? stage_colours : found->second);
  }
  for (const sim::Attempt& attempt : run.attempts) {
    busy += to_seconds(attempt.finish - attempt.launch);
    over_periods(attempt.launch, attempt.finish, use, [&](SlotUse::Period& period, double share) {
      period.busy[colour_of[attempt.stage]] += share;
    });
  }
  for (const SlotUse::Period& period : use.periods) use.most = std::max(use.most, period.offered);
  use.caption = fmt::format("Spark runs for {}, on up to {} that are {} busy.", format_duration(run.end),
                            count_of(std::llround(use.most), "task slot"),
                            format_percent(offered > 0 ? std::min(1.0, busy / offered) : 0));
  return use;
}

}  // namespace gluesim::answers
