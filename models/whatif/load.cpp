#include "models/whatif/load.h"

#include <algorithm>

#include "models/base/progress.h"
#include "models/fit/cost/calibrate.h"
#include "models/inputs/input.h"
#include "models/inputs/scenario/pipeline_file.h"
#include "models/platform/parallel.h"

namespace gluesim::whatif {

using recording::Recording, recording::Records;

std::variant<LoadedJob, Records> load_evidence(std::span<const std::string> inputs,
                                               const glue::Catalogue& catalogue,
                                               const inputs::ReadOptions& options) {
  if (inputs.empty()) throw InputError("no input; give a Spark event log or a scenario");
  std::vector<Recording> logs;
  Records records;
  for (const std::string& path : inputs) {
    const inputs::InputSet set(path);
    if (set.names().empty())
      throw InputError(path + ": this folder is empty; give a Spark event log or a scenario");
    const std::size_t earlier = logs.size();
    for (const std::string& name : set.names()) {
      inputs::Input input = set.read(name, options);
      if (auto* log = std::get_if<Recording>(&input)) {
        logs.push_back(std::move(*log));
      } else if (auto* more = std::get_if<Records>(&input)) {
        records.append(std::move(*more));
      } else if (inputs.size() == 1 && set.names().size() == 1) {
        auto& scenario = std::get<workload::Scenario>(input);
        LoadedJob job{.for_check = scenario.for_check};
        job.workload = fit::calibrate(std::move(scenario), catalogue);
        return job;
      } else {
        throw InputError(name +
                         ": a scenario is a whole job, and takes no other input; give it alone, and list "
                         "real runs under \"observed\" in it");
      }
    }
    // In a folder, the newest run stands for today.
    std::stable_sort(logs.begin() + earlier, logs.end(), [](const Recording& a, const Recording& b) {
      return a.start_epoch_ms > b.start_epoch_ms;
    });
  }
  if (logs.empty()) return records;
  const Activity activity("Fitting the model");
  constexpr std::size_t worth_threads = 200;
  std::size_t stages = 0;
  for (const Recording& log : logs) stages += log.stages.size();
  const bool at_once = options.threads != 1 && stages > worth_threads;
  return fit::fit_job(std::move(logs), records, catalogue, on_all_cores(at_once));
}

LoadedJob load_job(std::span<const std::string> inputs, const glue::Catalogue& catalogue,
                   const inputs::ReadOptions& options) {
  auto evidence = load_evidence(inputs, catalogue, options);
  if (auto* job = std::get_if<LoadedJob>(&evidence)) return std::move(*job);
  throw InputError(inputs.front() +
                   ": run records do not show a job's tasks, so only inspect, predict, sweep, report and "
                   "fleet take them alone; "
                   "add the run's event log or driver log, which `gluesim fetch` brings");
}

workload::Pipeline pipeline_of(LoadedJob job) {
  return inputs::pipeline_of(std::move(job.workload), job.for_check);
}

workload::Pipeline load_pipeline(const JsonNode& document, const glue::Catalogue& catalogue) {
  return inputs::parse_pipeline(
      document, {[&](workload::Scenario job) { return fit::calibrate(std::move(job), catalogue); },
                 [&](std::span<const std::string> paths) {
                   return pipeline_of(load_job(paths, catalogue)).jobs.front();
                 }});
}

std::optional<workload::Pipeline> load_pipeline(std::span<const std::string> inputs,
                                                const glue::Catalogue& catalogue) {
  for (const std::string& path : inputs) {
    const std::optional<JsonNode> document = inputs::read_json_input(path, R"("jobs")");
    if (!document || !inputs::is_pipeline(*document)) continue;
    if (inputs.size() > 1) document->fail("a pipeline names its own inputs; give it alone");
    return load_pipeline(*document, catalogue);
  }
  return std::nullopt;
}

}  // namespace gluesim::whatif
