#include "models/whatif/script_costs.h"

#include <fmt/core.h>

#include <cctype>

#include "models/base/quantities.h"
#include "models/spark/write_shuffle.h"
#include "models/whatif/predict.h"

namespace gluesim::whatif {

void use_sample(fit::LoadedJob& job, const std::string& log, const glue::Catalogue& catalogue,
                const inputs::ReadOptions& options) {
  const LoadedJob sample = load_job(std::span(&log, 1), catalogue, options);
  try {
    if (job.workload.evidence == workload::Evidence::driver_log)
      throw InputError("a driver log does not show production's operators; give its event log or a scenario");
    if (sample.recordings.empty())
      throw InputError("this is a scenario; give the event log of the run on the sample");
    job.script = fit::follow_script(spark::with_todays_writes(job.workload), sample.workload);
  } catch (const InputError& error) {
    throw InputError(fmt::format("‹sample› {}: {}", log, error.what()));
  }
  job.workload = *job.script.back().job;
  // What the log showed of each stage is of the old script.
  if (job.script.size() > 1) job.only_run.reset();
}

std::vector<ScriptCost> price_changes(const std::vector<fit::ScriptVersion>& script,
                                      const workload::Config& config, const glue::Catalogue& catalogue) {
  std::vector<ScriptCost> costs;
  std::optional<std::pair<Duration, Usd>> before;
  for (const fit::ScriptVersion& version : script) {
    const Prediction run = predict(*version.job, config, {.range = false, .stages = false}, catalogue);
    if (before)
      costs.push_back({version.change, run.spark_time - before->first, run.bill.cost - before->second});
    before = {run.spark_time, run.bill.cost};
  }
  return costs;
}

std::string describe(const ScriptCost& cost, std::optional<double> runs_per_month) {
  std::string change = cost.change;
  change.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(change.front())));
  const Usd amount = cost.cost * runs_per_month.value_or(1);
  return fmt::format("{}: {}{}, {}{} a {}.", change, cost.time < Duration() ? '-' : '+',
                     format_duration(std::chrono::abs(cost.time)), amount < Usd() ? '-' : '+',
                     format_usd({std::abs(amount.dollars)}), runs_per_month ? "month" : "run");
}

}  // namespace gluesim::whatif
