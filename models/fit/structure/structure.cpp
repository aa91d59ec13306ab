#include "models/fit/structure/structure.h"

#include <utility>

#include "models/fit/structure/baseline.h"
#include "models/fit/structure/combine.h"
#include "models/fit/structure/control_flow.h"
#include "models/fit/structure/driver_time.h"
#include "models/fit/structure/rdd_links.h"
#include "models/fit/structure/scan_rule.h"
#include "models/fit/structure/steps.h"
#include "models/fit/structure/table_formats.h"

namespace gluesim::fit {
namespace {

using namespace workload;

using recording::Recording;

/// Job properties repeat the start-up values, so only a value that differs was set by the script.
Properties pinned_settings(const Recording& run, const ActionRun& action) {
  recording::Properties changed =
      action.first_job != nullptr ? action.first_job->settings : recording::Properties();
  if (action.execution != nullptr)
    changed.insert(action.execution->settings.begin(), action.execution->settings.end());
  std::erase_if(changed, [&](const auto& setting) {
    const auto at_start = run.settings.find(setting.first);
    return !setting.first.starts_with("spark.sql.") ||
           (at_start != run.settings.end() && at_start->second == setting.second);
  });
  return usable_settings(changed);
}

/// A listing with one task for each file of the scan after it grows with that scan's source.
void link_listings(Workload& workload) {
  std::vector<TaskCount*> listings;
  for (Step& step : steps_of(workload)) {
    auto* tasks = step.rule<TaskCount>();
    if (step.shape.role == Role::listing && tasks != nullptr) listings.push_back(tasks);
    const auto* scan = step.rule<FileScan>();
    if (scan == nullptr) continue;
    const std::int64_t files = workload.source(scan->source).file_count();
    for (TaskCount* listing : std::exchange(listings, {})) {
      if (listing->tasks == files) *listing = {Count::pinned, listing->tasks, scan->source, true};
    }
  }
}

}  // namespace

Structure build_structure(const Recording& run, const glue::Catalogue& catalogue, const Config& known,
                          const ForEach& for_each) {
  Structure structure;
  Workload& workload = structure.workload;
  const auto job_name = run.settings.find("spark.glue.JOB_NAME");
  workload.name = job_name == run.settings.end() ? run.app_name : job_name->second;
  workload.evidence = run.origin == recording::Origin::event_log ? Evidence::event_log : Evidence::driver_log;
  structure.settings = recover_baseline(run, catalogue, known, workload);
  for_each(2, [&](std::size_t part) {
    if (part == 0) structure.stages = stage_runs(run, structure.settings.task_cpus);
    if (part == 1) structure.plans = std::make_unique<QueryPlans>(run);
  });
  workload.baseline.slot_delay = structure.stages.slot_delay;
  workload.baseline.launch_interval = structure.stages.launch_interval;

  const std::vector<ActionRun> runs = action_runs(run, structure.stages.stages);

  for (const ActionRun& action_run : runs) {
    Action& action = workload.actions.emplace_back();
    action.name = action_run.execution != nullptr ? action_run.execution->description
                                                  : action_run.stages.back()->stage->name;
    action.after = action_run.pool_items.empty() ? action_run.after : action_run.pool_items;
    action.after_count = action_run.freed_after;
    action.settings = pinned_settings(run, action_run);
    if (action_run.first_job != nullptr) action.pool = action_run.first_job->pool;
  }
  add_steps(run, runs, structure);
  link_rdds(structure);
  link_listings(workload);
  link_tables(structure);
  find_unplanned_combines(structure);
  recover_driver_time(run, runs, structure);
  return structure;
}

}  // namespace gluesim::fit
