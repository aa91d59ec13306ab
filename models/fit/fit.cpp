#include "models/fit/fit.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/error.h"
#include "models/base/quantities.h"
#include "models/fit/cost/database.h"
#include "models/fit/cost/several_runs.h"
#include "models/fit/cost/task_cost.h"
#include "models/fit/memory/cache.h"
#include "models/fit/memory/memory.h"
#include "models/fit/same_job.h"
#include "models/fit/sample/recorded_work.h"
#include "models/fit/structure/scan_rule.h"
#include "models/fit/structure/structure.h"
#include "models/glue/cluster.h"
#include "models/workload/table_sizes.h"

namespace gluesim::fit {
namespace {

using namespace workload;
using recording::Ending;
using recording::Recording;

std::optional<std::string> why_partial(const Recording& run) {
  if (run.ending == Ending::failed) return "the run failed or was killed";
  if (run.ending == Ending::cut_off) return "the log ends before the run did";
  if (run.jobs_missing) return "a part of the log is missing";
  return std::nullopt;
}

Bytes growing_input(const Workload& workload) {
  TableSizes tables = table_sizes(workload.sources);
  for (const Source& source : workload.sources) {
    if (source.lookup) tables.erase(source.name);
  }
  return total_of(tables);
}

/// Under dynamic allocation, the executors that came before any stage had work for them were asked for at the
/// start.
void note_initial_executors(const Recording& run, Baseline& baseline) {
  if (!baseline.config.auto_scaling.value_or(false)) return;
  const auto wide = std::find_if(run.stages.begin(), run.stages.end(), [&](const recording::Stage& stage) {
    return stage.task_count > baseline.executor_cores;
  });
  const auto early =
      std::count_if(run.executors.begin(), run.executors.end(), [&](const recording::Executor& executor) {
        return wide == run.stages.end() || executor.added <= wide->submitted;
      });
  if (early > 1)
    baseline.config.conf.try_emplace("spark.dynamicAllocation.initialExecutors", std::to_string(early));
}

void note_kept_tasks(const Structure& structure, Workload& workload) {
  std::int64_t kept = 0;
  double kept_time = 0;
  double time = 0;
  for (const Step& step : steps_of(workload)) {
    double seconds = 0;
    for (const TaskRun& run : structure.evidence[static_cast<std::size_t>(step.id)].tasks)
      seconds += to_seconds(run.held);
    time += seconds;
    kept += step.recorded.rule_fits ? 0 : 1;
    kept_time += step.recorded.rule_fits ? 0 : seconds;
  }
  if (kept == 0 || time <= 0 || workload.evidence == Evidence::driver_log) return;
  workload.notes.add(Code::recorded_tasks_kept, count_of(kept, "stage"), 100 * kept_time / time);
}

}  // namespace

FittedRun fit_run(const Recording& run, const glue::Catalogue& catalogue, const Config& known,
                  const ForEach& for_each) {
  Structure structure = build_structure(run, catalogue, known, for_each);
  Workload& workload = structure.workload;

  const int slots_each = std::max(1, *workload.baseline.executor_cores / structure.settings.task_cpus);
  const spark::Hardware hardware = glue::resolve_cluster(catalogue, workload.baseline, {}).hardware;
  const int slots = slots_each * hardware.executors;
  for (Step& step : steps_of(workload))
    step.recorded.concurrency =
        static_cast<double>(std::min<std::int64_t>(slots, std::ssize(step.recorded.samples)));
  fit_memory(run, slots_each, for_each, structure);
  fit_cache_sizes(run, structure);
  if (take_out_cache_misses(run, hardware, structure))
    workload.capacity.miss_factor = 1;  // fit_capacity() fits it.
  fit_databases(structure);
  fit_task_costs(structure, for_each);
  mark_lookup_tables(workload);
  list_work(run, structure);
  std::vector<ColdTiming> timings = cold_timings(structure);
  note_initial_executors(run, workload.baseline);
  workload.runs = {{slots, 1, run.end}};
  workload.partial = why_partial(run);
  workload.notes.add(run.notes);
  note_kept_tasks(structure, workload);
  const Bytes input = growing_input(workload);
  return {&run, std::move(workload), input, std::move(timings)};
}

Workload fit(std::span<const Recording> runs, const glue::Catalogue& catalogue, const Config& known,
             const ForEach& for_each) {
  if (runs.empty()) throw InputError("there is no run to fit; give at least one log");
  const bool any_whole =
      std::any_of(runs.begin(), runs.end(), [](const Recording& run) { return !why_partial(run); });
  // With no whole run, the one that got furthest.
  const auto furthest = std::max_element(
      runs.begin(), runs.end(),
      [](const Recording& a, const Recording& b) { return a.stages.size() < b.stages.size(); });
  std::vector<const Recording*> used;
  Notes left_out;
  for (const Recording& run : runs) {
    if (any_whole ? why_partial(run).has_value() : &run != &*furthest) {
      left_out.add(Code::partial_run_left_out, run.path, *why_partial(run));
      continue;
    }
    used.push_back(&run);
  }
  std::vector<FittedRun> fitted(used.size());
  for_each(used.size(), [&](std::size_t r) {
    fitted[r] = fit_run(*used[r], catalogue, used[r] == runs.data() ? known : Config(), for_each);
  });
  require_same_job(fitted);
  FittedRun base = combine(std::move(fitted), catalogue);
  Workload& workload = base.workload;
  if (base.recording != runs.data()) {
    // What the job is billed as holds for every run. Its size is the typical run's own.
    Config billing = known;
    billing.worker_type.reset();
    billing.workers.reset();
    billing.auto_scaling.reset();
    billing.executor_cores.reset();
    billing.conf.clear();
    workload.baseline.config = overlay(workload.baseline.config, billing);
  }
  workload.notes.add(left_out);
  fit_capacity(workload, *base.recording, runs, catalogue);
  return std::move(workload);
}

Workload recover_structure(const Recording& run, const glue::Catalogue& catalogue) {
  return std::move(build_structure(run, catalogue, {}, in_order).workload);
}

}  // namespace gluesim::fit
