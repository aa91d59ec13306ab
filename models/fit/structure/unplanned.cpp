#include "models/fit/structure/unplanned.h"

#include <algorithm>
#include <string>
#include <unordered_map>

#include "models/base/text.h"

namespace gluesim::fit {
namespace {

using recording::PlanMetric;
using recording::Stage;

bool has_plan(const recording::Recording& run, const Stage& stage) {
  return stage.job && run.jobs[*stage.job].execution;
}

/// A broadcast, a subquery's result or a sort's sample: the driver needs it to go on with its query.
bool serves_the_driver(const Stage& stage) {
  const std::string& scope = stage.rdds.front().scope;
  if (scope == "BroadcastExchange" || scope == "Exchange") return true;
  // From Spark 4 every stage of a query has this name.
  return contains(stage.name, "withThreadLocalCaptured") && stage.tasks.size() == 1 &&
         stage.tasks.front().metrics().output_records == 0;
}

}  // namespace

std::optional<double> unplanned_metric(const Stage& stage, std::string_view name) {
  std::optional<double> value;
  for (const PlanMetric& metric : stage.unplanned_metrics) {
    if (metric.name != name) continue;
    if (value) return std::nullopt;
    value = static_cast<double>(metric.value);
  }
  return value;
}

std::vector<AggregateRows> unplanned_aggregates(const Stage& stage) {
  const std::vector<PlanMetric>& metrics = stage.unplanned_metrics;
  const auto rows_at = [&](std::size_t i) {
    return i < metrics.size() && metrics[i].name == "number of output rows"
               ? std::optional(static_cast<double>(metrics[i].value))
               : std::nullopt;
  };
  std::vector<AggregateRows> aggregates;
  for (std::size_t i = 0; i + 1 < metrics.size(); ++i) {
    const auto output = rows_at(i);
    if (output && metrics[i + 1].name == "time in aggregation build")
      aggregates.push_back({*output, rows_at(i + 2)});
  }
  return aggregates;
}

bool is_adapted(const recording::Rdd& reader) {
  return contains(reader.scope, "ShuffleRead");  // AQEShuffleRead, or CustomShuffleReader before Spark 3.2.
}

std::vector<std::size_t> final_stages(const recording::Recording& run, const std::vector<StageRun>& stages) {
  std::vector<std::size_t> finals(stages.size());
  std::unordered_map<int, std::size_t> first_readers;  // By the RDD that is shuffled.
  for (std::size_t s = stages.size(); s-- > 0;) {
    const Stage& stage = *stages[s].stage;
    finals[s] = s;
    if (stage.rdds.empty() || has_plan(run, stage)) continue;
    if (const auto reader = first_readers.find(stage.rdds.front().id); reader != first_readers.end()) {
      finals[s] = finals[reader->second];
    } else if (serves_the_driver(stage)) {
      // Nothing names the stage that waited for it. Assumed: the next to start.
      const auto next =
          std::partition_point(stages.begin() + static_cast<std::ptrdiff_t>(s + 1), stages.end(),
                               [&](const StageRun& later) { return later.stage->submitted < stages[s].end; });
      if (next != stages.end() && !has_plan(run, *next->stage)) finals[s] = finals[next - stages.begin()];
    }
    for (const recording::Rdd& rdd : stage.rdds) {
      if (rdd.name == "ShuffledRowRDD" && !rdd.parents.empty()) first_readers[rdd.parents.front()] = s;
    }
  }
  return finals;
}

}  // namespace gluesim::fit
