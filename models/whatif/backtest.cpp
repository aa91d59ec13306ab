#include "models/whatif/backtest.h"

#include <fmt/core.h>

#include "models/base/error.h"
#include "models/base/progress.h"
#include "models/fit/cost/several_runs.h"
#include "models/fit/memory/memory.h"
#include "models/fit/same_job.h"
#include "models/platform/parallel.h"

namespace gluesim::whatif {

std::vector<BacktestRun> backtest(std::span<const recording::Recording> runs,
                                  const glue::Catalogue& catalogue) {
  if (runs.size() < 2)
    throw InputError("a backtest predicts each run from the others, so give two logs or more");
  std::vector<fit::FittedRun> fitted(runs.size());
  for_each_index("Fitting each run", runs.size(),
                 [&](std::size_t r) { fitted[r] = fit::fit_run(runs[r], catalogue, {}, in_order); });
  for (const fit::FittedRun& run : fitted) {
    if (run.workload.partial) {
      throw InputError(fmt::format("{}: {}, so its true runtime is unknown; leave it out",
                                   run.recording->path, *run.workload.partial));
    }
  }
  fit::require_same_job(fitted);

  std::vector<BacktestRun> results(runs.size());
  const Activity activity("Predicting each run", runs.size());
  fit::leave_each_out(fitted, catalogue, on_all_cores(), [&](std::size_t r, fit::FittedRun model) {
    fit::fit_capacity(model.workload, *model.recording, {model.recording, 1}, catalogue);
    const workload::Config question = fit::as_question(model, fitted[r]);
    BacktestRun& result = results[r];
    result = {runs[r].path, runs[r].end, *question.data_scale,
              predict(model.workload, question, {.stages = false}, catalogue)};
    result.error = to_seconds(result.prediction.spark_time) / std::max(1e-3, to_seconds(result.actual)) - 1;
    const Interval<Duration>& range = result.prediction.range->spark_time;
    result.in_range = range.low <= result.actual && result.actual <= range.high;
    activity.advance();
  });
  return results;
}

}  // namespace gluesim::whatif
