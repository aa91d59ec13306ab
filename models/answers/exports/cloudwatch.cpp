#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "models/answers/exports/exports.h"
#include "models/answers/exports/text_writer.h"
#include "models/whatif/explain/timeline.h"

namespace gluesim::answers {
namespace {

constexpr Duration period = std::chrono::seconds(30);  // Glue reports this often.

/// AWS's "Monitoring with AWS Glue Observability metrics": 0 up to this ratio of the longest task to the
/// median, and 1 at twice the ratio.
constexpr double skewness_factor = 5;

using Periods = std::vector<whatif::Level::Period>;

/// Tasks that are running or pending.
Periods open_tasks(const whatif::Timeline& timeline, std::span<const Time> ends) {
  whatif::Level level(ends);
  for (const whatif::Timeline::Stage& stage : timeline.stages)
    level.change(stage.submitted, static_cast<double>(stage.tasks));
  for (const sim::Attempt& attempt : timeline.attempts) {
    if (attempt.end == sim::AttemptEnd::succeeded) level.change(attempt.finish, -1);
  }
  return level.periods();
}

Periods live_executors(const whatif::Timeline& timeline, std::span<const Time> ends) {
  whatif::Level level(ends);
  for (const whatif::Timeline::Executor& executor : timeline.executors)
    level.hold(executor.arrived, executor.left, 1);
  return level.periods();
}

/// For each period, the largest skewness of the stages that ran in it.
std::vector<double> skewness(const whatif::Timeline& timeline, std::size_t periods) {
  const std::vector<whatif::TaskTimes> times = task_times(timeline);
  std::vector<double> series(periods);
  for (std::size_t index = 0; index < times.size(); ++index) {
    if (times[index].median <= Duration{}) continue;
    const double skew = Seconds(times[index].longest) / times[index].median / skewness_factor - 1;
    const whatif::Timeline::Stage& stage = timeline.stages[index];
    for (std::int64_t row = stage.submitted / period; row <= stage.end / period && row < std::ssize(series);
         ++row) {
      series[static_cast<std::size_t>(row)] = std::max(series[static_cast<std::size_t>(row)], skew);
    }
  }
  return series;
}

}  // namespace

void write_cloudwatch_csv(const workload::Workload& /*job*/, const whatif::Prediction& prediction,
                          const WritePiece& write) {
  const whatif::Timeline timeline = whatif::simulated_timeline(prediction);
  std::vector<Time> ends;
  for (Time from{}; from < timeline.end; from += period)
    ends.push_back(std::min(from + period, timeline.end));
  const Periods busy = busy_slots(timeline, ends), slots = live_slots(timeline, ends);
  const Periods executors = live_executors(timeline, ends), open = open_tasks(timeline, ends);
  const std::vector<double> skew = skewness(timeline, ends.size());

  TextWriter csv(write);
  csv.add(
      "seconds,glue.driver.ExecutorAllocationManager.executors.numberAllExecutors,"
      "glue.driver.ExecutorAllocationManager.executors.numberMaxNeededExecutors,"
      "glue.driver.workerUtilization,glue.driver.skewness.stage\n");
  for (std::size_t row = 0; row < ends.size(); ++row) {
    const double tasks = std::max(open[row].last, busy[row].last);
    csv.format("{:.3f},{:.0f},{:.0f},{:.3f},{:.3f}\n", to_seconds(ends[row]), executors[row].last,
               std::ceil(tasks / prediction.detail->plan.slots_per_executor),
               slots[row].area > 0 ? busy[row].area / slots[row].area : 0.0, skew[row]);
  }
  csv.flush();
}

}  // namespace gluesim::answers
