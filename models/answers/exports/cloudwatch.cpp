#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/answers/exports/exports.h"
#include "models/answers/exports/text_writer.h"
#include "models/whatif/explain/timeline.h"

namespace gluesim::answers {
namespace {

constexpr Duration period = std::chrono::seconds(30);  // Glue reports this often.

/// AWS's "Monitoring with AWS Glue Observability metrics": 0 up to this ratio of the longest task to the
/// median, and 1 at twice the ratio.
constexpr double skewness_factor = 5;

/// Tasks that are running or pending.
whatif::Level open_tasks(const whatif::Timeline& timeline) {
  std::vector<whatif::Level::Change> changes;
  changes.reserve(timeline.stages.size() + timeline.attempts.size());
  for (const whatif::Timeline::Stage& stage : timeline.stages) {
    changes.push_back({stage.submitted, static_cast<double>(stage.tasks)});
  }
  for (const sim::Attempt& attempt : timeline.attempts) {
    if (attempt.end == sim::AttemptEnd::succeeded) changes.push_back({attempt.finish, -1});
  }
  return whatif::Level(std::move(changes));
}

whatif::Level live_executors(const whatif::Timeline& timeline) {
  std::vector<whatif::Level::Change> changes;
  for (const whatif::Timeline::Executor& executor : timeline.executors) {
    changes.push_back({executor.arrived, 1});
    changes.push_back({executor.left, -1});
  }
  return whatif::Level(std::move(changes));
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
  const whatif::Level busy = busy_slots(timeline);
  const whatif::Level slots = live_slots(timeline);
  const whatif::Level executors = live_executors(timeline);
  const whatif::Level open = open_tasks(timeline);
  const std::vector<double> skew =
      skewness(timeline, static_cast<std::size_t>((timeline.end + period - Duration(1)) / period));

  TextWriter csv(write);
  csv.add(
      "seconds,glue.driver.ExecutorAllocationManager.executors.numberAllExecutors,"
      "glue.driver.ExecutorAllocationManager.executors.numberMaxNeededExecutors,"
      "glue.driver.workerUtilization,glue.driver.skewness.stage\n");
  Time from{};
  for (const double stage_skewness : skew) {
    const Time to = std::min(from + period, timeline.end);
    const Time sampled = to - Duration(1);
    const double tasks = std::max(open.at(sampled), busy.at(sampled));
    const double offered = slots.area(from, to);
    csv.format("{:.3f},{:.0f},{:.0f},{:.3f},{:.3f}\n", to_seconds(to), executors.at(sampled),
               std::ceil(tasks / prediction.detail->plan.slots_per_executor),
               offered > 0 ? std::max(0.0, busy.area(from, to)) / offered : 0.0, stage_skewness);
    from = to;
  }
  csv.flush();
}

}  // namespace gluesim::answers
