#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/whatif/exports/exports.h"
#include "models/whatif/timeline.h"

namespace gluesim::whatif {
namespace {

constexpr Duration period = std::chrono::seconds(30);  // Glue reports this often.

/// AWS's "Monitoring with AWS Glue Observability metrics": 0 up to this ratio of the longest task to the
/// median, and 1 at twice the ratio.
constexpr double skewness_factor = 5;

/// Tasks that are running or pending.
Level open_tasks(const Timeline& timeline) {
  std::vector<Level::Change> changes;
  for (const Timeline::Stage& stage : timeline.stages) {
    changes.push_back({stage.submitted, static_cast<double>(stage.tasks)});
  }
  for (const sim::Attempt& attempt : timeline.attempts) {
    if (attempt.end == sim::AttemptEnd::succeeded) changes.push_back({attempt.finish, -1});
  }
  return Level(std::move(changes));
}

Level live_executors(const Timeline& timeline) {
  std::vector<Level::Change> changes;
  for (const Timeline::Executor& executor : timeline.executors) {
    changes.push_back({executor.arrived, 1});
    changes.push_back({executor.left, -1});
  }
  return Level(std::move(changes));
}

/// For each period, the largest skewness of the stages that ran in it.
std::vector<double> skewness(const Timeline& timeline, std::size_t periods) {
  const std::vector<TaskTimes> times = task_times(timeline);
  std::vector<double> series(periods);
  for (std::size_t index = 0; index < times.size(); ++index) {
    if (times[index].median <= Duration{}) continue;
    const double skew = Seconds(times[index].longest) / times[index].median / skewness_factor - 1;
    const Timeline::Stage& stage = timeline.stages[index];
    for (std::int64_t row = stage.submitted / period; row <= stage.end / period && row < std::ssize(series);
         ++row) {
      series[static_cast<std::size_t>(row)] = std::max(series[static_cast<std::size_t>(row)], skew);
    }
  }
  return series;
}

}  // namespace

std::string to_cloudwatch_csv(const workload::Workload& /*job*/, const Prediction& prediction) {
  const Timeline timeline = simulated_timeline(prediction);
  const Level busy = busy_slots(timeline);
  const Level slots = live_slots(timeline);
  const Level executors = live_executors(timeline);
  const Level open = open_tasks(timeline);
  const std::vector<double> skew =
      skewness(timeline, static_cast<std::size_t>((timeline.end + period - Duration(1)) / period));

  std::string csv =
      "seconds,glue.driver.ExecutorAllocationManager.executors.numberAllExecutors,"
      "glue.driver.ExecutorAllocationManager.executors.numberMaxNeededExecutors,"
      "glue.driver.workerUtilization,glue.driver.skewness.stage\n";
  Time from{};
  for (const double stage_skewness : skew) {
    const Time to = std::min(from + period, timeline.end);
    const Time sampled = to - Duration(1);
    const double tasks = std::max(open.at(sampled), busy.at(sampled));
    const double offered = slots.area(from, to);
    csv += fmt::format("{:.3f},{:.0f},{:.0f},{:.3f},{:.3f}\n", to_seconds(to), executors.at(sampled),
                       std::ceil(tasks / prediction.detail->plan.slots_per_executor),
                       offered > 0 ? std::max(0.0, busy.area(from, to)) / offered : 0.0, stage_skewness);
    from = to;
  }
  return csv;
}

}  // namespace gluesim::whatif
