#include "models/inputs/scenario/written/compile.h"

#include <fmt/core.h>

#include <filesystem>
#include <utility>
#include <vector>

#include "models/base/text.h"
#include "models/inputs/scenario/scenario_file.h"
#include "models/inputs/scenario/written/script.h"

namespace gluesim::inputs::written {
namespace {

std::vector<BilledRun> read_observed(const JsonNode& list) {
  constexpr std::size_t max_runs = 1000;
  const std::vector<JsonNode> items = list.one_or_more();
  if (items.size() > max_runs) list.fail(fmt::format("list at most {} runs", max_runs));
  std::vector<BilledRun> runs;
  for (const JsonNode& node : items) {
    JsonObject object(node);
    const Config config = read_config_keys(object);
    const JsonNode times = object.require("execution_time");
    for (const JsonNode& time : times.one_or_more()) {
      runs.push_back({config, checked_time(time.duration(), time), node});
      if (runs.back().execution_time < std::chrono::seconds(1)) time.fail("a run takes at least a second");
    }
    object.reject_other_keys();
  }
  return runs;
}

void state_evidence(bool uses_rates, Draft& draft, const JsonNode& place) {
  Workload& workload = draft.workload;
  workload.evidence = uses_rates ? Evidence::default_rates : Evidence::given_durations;
  if (!uses_rates) return;
  const Duration start = from_seconds(draft.rates["script_start_seconds"]);
  for (Action& action : workload.actions) {
    if (action.after.empty()) action.driver_before = checked_time(action.driver_before + start, place);
  }
  workload.notes.add(Code::default_rates, start);
}

}  // namespace

Scenario compile(JsonObject& document) {
  const auto name = document.find("name");
  const auto cluster = document.find("cluster");
  const auto rates = document.find("rates");
  const auto limits = document.find("limits");
  const auto sources = document.find("sources");
  const auto steps = document.find("steps");
  const auto stages = document.find("stages");
  const auto observed = document.find("observed");
  document.reject_other_keys();
  if (steps && stages) stages->fail(R"(beside "steps", put these in a step of their own: {"stages": [...]})");

  Draft draft;
  Workload& workload = draft.workload;
  workload.name =
      name ? shown_name(name->scalar()) : std::filesystem::path(document.node().file()).stem().string();
  if (cluster) workload.baseline.config = parse_config(*cluster);
  // The baseline is the job at the sizes that its sources state.
  std::swap(workload.changes.data_scale, workload.baseline.config.data_scale);
  std::swap(workload.changes.grow, workload.baseline.config.grow);
  std::swap(workload.changes.source_sizes, workload.baseline.config.source_sizes);
  if (rates) draft.rates.replace(*rates);
  if (limits) draft.declare_limits(*limits);
  if (sources && equal_ignoring_case(workload.baseline.config.worker_type.value_or(""), "Z.2X")) {
    sources->fail(R"(Z.2X runs Ray, not Spark; describe the job's tasks with "stages")");
  }

  const bool uses_rates = run_script(document, draft);
  draft.warn_of_unused_limits();
  if (rates && !uses_rates) draft.warn(*rates, Code::unused_rates);
  state_evidence(uses_rates, draft, document.node());
  return {std::move(workload), observed ? read_observed(*observed) : std::vector<BilledRun>{}};
}

}  // namespace gluesim::inputs::written
