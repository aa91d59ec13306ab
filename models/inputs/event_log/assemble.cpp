#include "models/inputs/event_log/assemble.h"

#include <algorithm>
#include <charconv>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "models/base/text.h"
#include "models/inputs/event_log/gaps.h"
#include "models/inputs/event_log/kept_settings.h"
#include "models/inputs/event_log/task_order.h"
#include "models/platform/parallel.h"

namespace gluesim::inputs::events {
namespace {

using namespace std::chrono_literals;

Properties parse_settings(const SettingLines& lines) {
  Properties settings;
  for (const std::string_view line : split(lines, '\n')) {
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view key = line.substr(0, equals);
    if (auto value = kept_value(key, line.substr(equals + 1))) settings.emplace(key, std::move(*value));
  }
  return settings;
}

std::string_view setting(const Recording& run, std::string_view key) {
  const auto found = run.settings.find(key);
  return found == run.settings.end() ? std::string_view() : found->second;
}

/// The number that the text starts with, or zero.
int leading_count(std::string_view text) {
  std::uint16_t count = 0;
  std::from_chars(text.data(), text.data() + text.size(), count);
  return count;
}

/// Every time but the tasks', and the application's own start and end.
template <class Visit>
void for_each_time(Application& app, Visit visit) {
  const auto visit_known = [&](std::optional<Time>& time) {
    if (time) visit(*time);
  };
  for (ExecutorRecord& executor : app.executors.all) {
    visit_known(executor.added);
    visit_known(executor.removed);
  }
  for (JobRecord& job : app.jobs.all) {
    if (job.start) visit_known(job.start->time);
    if (job.end) visit_known(job.end->time);
  }
  for (ExecutionRecord& execution : app.executions.all) {
    if (execution.start) visit(execution.start->time);
    if (execution.end) visit(execution.end->time);
  }
  for (StageRecord& record : app.stages.all) {
    visit_known(record.submitted);
    visit_known(record.stage.completed);
  }
}

void count_from(Time origin, Time& time) { time = std::max(time - origin, Time()); }

/// Makes every time but the tasks' count from the application's start, and returns that.
Time set_clock(Application& app, Recording& run) {
  Time first = app.first_launch, last = app.last_finish;
  for_each_time(app, [&](Time time) {
    first = std::min(first, time);
    last = std::max(last, time);
  });
  const bool active = first <= last;
  if (!app.start && !active) {
    throw UnreadableLog("the log ends before the application starts; copy it again once the run has ended");
  }
  const Time start = app.start ? app.start->time : first;
  Time origin = start;
  // A clock that is corrected in mid-run moves by far less than this.
  if (active && app.start && (first < start - 1min || (app.end && first > app.end->time + 1min))) {
    origin = first;
    run.notes.add(Code::log_clock_set);
  }
  const Time last_event = active ? std::max(last - origin, Time()) : Time();
  run.start_epoch_ms = std::chrono::duration_cast<std::chrono::milliseconds>(start).count();
  run.end = app.end && app.end->time >= start ? app.end->time - start : last_event;
  if (std::max(run.end, last_event) > limits::run_time) {
    throw UnreadableLog("its timestamps span more than a year, which is the limit; copy the log again");
  }
  for_each_time(app, [origin](Time& time) { count_from(origin, time); });
  return origin;
}

/// Moves the items into the order of their keys.
template <class Item, class Key>
void sort_by(std::vector<Item>& items, Key key) {
  const auto is_after = [&](const Item& a, const Item& b) { return key(a) > key(b); };
  if (std::adjacent_find(items.begin(), items.end(), is_after) == items.end()) return;
  std::vector<std::tuple<Time, std::int64_t, std::size_t>> order;
  order.reserve(items.size());
  for (const Item& item : items) order.push_back(std::tuple_cat(key(item), std::tuple(order.size())));
  std::sort(order.begin(), order.end());
  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (const auto& entry : order) sorted.push_back(std::move(items[std::get<2>(entry)]));
  items = std::move(sorted);
}

void add_stages(Application& app, Time origin, Recording& run, Inferred& inferred) {
  std::int64_t inferred_tasks = 0;
  run.stages.reserve(app.stages.all.size());
  for (StageRecord& record : app.stages.all) {
    Stage& stage = record.stage;
    // Spark reports a stage that had nothing left to compute as completed, with no submission time.
    if (!record.submitted && stage.tasks.empty()) continue;
    for (Task& task : stage.tasks) {
      count_from(origin, task.launch);
      count_from(origin, task.finish);
    }
    order_tasks(stage.tasks);
    stage.submitted = record.submitted.value_or(Time::max());
    if (!stage.tasks.empty()) stage.submitted = std::min(stage.submitted, stage.tasks.front().launch);
    if (stage.completed) stage.completed = std::max(*stage.completed, stage.submitted);
    if (!record.described) {
      inferred.stages.push_back(stage.id);
      stage.name = fmt::format("stage {}", stage.id);
    }
    const int declared = stage.task_count;
    for (const Task& task : stage.tasks) {
      stage.task_count = std::max(stage.task_count, static_cast<int>(task.index) + 1);
    }
    check_task_count(inferred_tasks += stage.task_count - declared);
    run.stages.push_back(std::move(stage));
  }
  app.stages = {};
  sort_by(run.stages, [](const Stage& stage) {
    return std::tuple(stage.submitted, std::int64_t{stage.id} << 32 | stage.attempt);
  });
}

/// The most tasks that ran at once. A slot is free before its task's finish is stamped.
int peak_running(const std::vector<const Task*>& tasks) {
  std::vector<std::pair<Time, int>> changes;
  for (const Task* task : tasks) {
    const Duration busy = task->metrics().deserialize + task->metrics().run;
    changes.emplace_back(task->launch, 1);
    changes.emplace_back(busy > Duration() ? std::min(task->finish, task->launch + busy) : task->finish, -1);
  }
  std::sort(changes.begin(), changes.end());
  int running = 0, peak = 1;
  for (const auto& change : changes) peak = std::max(peak, running += change.second);
  return peak;
}

bool is_driver(std::string_view executor_id) {
  return executor_id == "driver" || executor_id == "<driver>" || executor_id == "localhost";
}

/// For an executor that no event announced, as in local mode.
int infer_cores(const Recording& run, bool driver, const std::vector<const Task*>& tasks) {
  constexpr std::string_view local = "local[";
  const std::string_view master = setting(run, "spark.master");
  const int stated = !driver                     ? leading_count(setting(run, "spark.executor.cores"))
                     : master.starts_with(local) ? leading_count(master.substr(local.size()))
                                                 : 0;
  if (stated > 0) return stated;
  const int task_cpus = std::clamp(leading_count(setting(run, "spark.task.cpus")), 1, 128);
  return peak_running(tasks) * task_cpus;
}

void add_executors(Application& app, Recording& run, Inferred& inferred) {
  const std::string_view master = setting(run, "spark.master");
  const bool idle_local = run.stages.empty() && (master == "local" || master.starts_with("local["));
  if (idle_local) app.executors.position("driver");

  std::vector<ExecutorRecord>& records = app.executors.all;
  std::vector<std::vector<const Task*>> unannounced_tasks(records.size());
  for (const Stage& stage : run.stages) {
    for (const Task& task : stage.tasks) {
      if (records[task.executor].cores == 0) unannounced_tasks[task.executor].push_back(&task);
    }
  }
  run.storage_memory = app.storage_memory;
  std::vector<std::uint32_t> joined;
  for (std::uint32_t at = 0; at < records.size(); ++at) {
    ExecutorRecord& record = records[at];
    const std::vector<const Task*>& tasks = unannounced_tasks[at];
    const bool driver = is_driver(record.key);
    if (driver) run.driver_peak_heap = std::max(run.driver_peak_heap, record.peak_heap);
    // Cluster managers also report the loss of executors that never registered.
    if (!record.added && tasks.empty() && !(driver && idle_local)) continue;
    if (record.cores == 0) record.cores = infer_cores(run, driver, tasks);
    if (!record.added) {
      record.added = driver ? Time() : Time::max();
      for (const Task* task : tasks) record.added = std::min(*record.added, task->launch);
      if (!driver) ++inferred.executors;
    }
    joined.push_back(at);
  }
  sort_by(joined, [&](std::uint32_t at) {
    return std::tuple(*records[at].added, std::int64_t{leading_count(records[at].key)});
  });

  std::vector<std::uint32_t> positions(records.size());
  for (const std::uint32_t at : joined) {
    ExecutorRecord& record = records[at];
    positions[at] = static_cast<std::uint32_t>(run.executors.size());
    if (record.removed) record.removed = std::max(*record.removed, *record.added);
    run.executors.push_back({redact(record.key), record.cores, *record.added, record.removed,
                             std::move(record.removal_reason), record.peak_heap});
  }
  for (Stage& stage : run.stages) {
    for (Task& task : stage.tasks) task.executor = positions[task.executor];
  }
}

void add_executions(Application& app, Recording& run, Inferred& inferred) {
  app.settle_plans();
  std::stable_sort(app.accumulations.begin(), app.accumulations.end(),
                   [](const Accumulation& a, const Accumulation& b) { return a.id < b.id; });
  std::unordered_map<std::int64_t, Time> first_jobs;
  for (const JobRecord& job : app.jobs.all) {
    if (!job.start || !job.start->execution_id || !job.start->time) continue;
    Time& first = first_jobs.try_emplace(*job.start->execution_id, Time::max()).first->second;
    first = std::min(first, *job.start->time);
  }
  for (ExecutionRecord& record : app.executions.all) {
    Execution execution{.id = record.key};
    if (record.start) {
      execution.root_id = record.start->root_id;
      execution.description = std::move(record.start->description);
      execution.started = record.start->time;
      execution.settings = parse_settings(record.start->settings);
    } else {
      ++inferred.execution_starts;
      if (!first_jobs.contains(record.key)) continue;
      execution.started = first_jobs[record.key];
    }
    if (record.end) {
      execution.ended = std::max(record.end->time, execution.started);
      if (record.end->error && !record.end->error->empty()) execution.failure = record.end->error;
    }
    execution.plan = with_metrics(std::move(record.plan), app.accumulations, app.plan_parser);
    run.executions.push_back(std::move(execution));
  }
  sort_by(run.executions,
          [](const Execution& execution) { return std::tuple(execution.started, execution.id); });
}

using StagesById = std::unordered_map<int, std::vector<Stage*>>;

template <class Visit>
void for_each_attempt(const Job& job, const StagesById& stages, Visit visit) {
  for (const int id : job.stage_ids) {
    if (const auto found = stages.find(id); found != stages.end()) {
      for (Stage* stage : found->second) visit(*stage);
    }
  }
}

/// A stage that no job lists belongs to a job whose start was lost: the first that ends after it.
void adopt_stages(Application& app, const Recording& run, Inferred& inferred) {
  std::vector<std::tuple<Time, std::int64_t, std::size_t>> ends;
  for (std::size_t at = 0; at < app.jobs.all.size(); ++at) {
    const JobRecord& job = app.jobs.all[at];
    if (job.start) continue;
    inferred.job_starts.push_back(job.key);
    if (job.end->time) ends.emplace_back(*job.end->time, job.key, at);
  }
  if (ends.empty()) return;
  std::sort(ends.begin(), ends.end());
  std::set<int> listed;
  for (const JobRecord& job : app.jobs.all) {
    if (job.start) listed.insert(job.start->stage_ids.begin(), job.start->stage_ids.end());
  }
  for (const Stage& stage : run.stages) {
    const Time last = stage.completed.value_or(stage.submitted);
    const auto end = std::partition_point(ends.begin(), ends.end(),
                                          [&](const auto& one) { return std::get<0>(one) < last; });
    if (end == ends.end() || !listed.insert(stage.id).second) continue;
    JobRecord& job = app.jobs.all[std::get<2>(*end)];
    if (!job.start) {
      job.start = JobStart();
      job.settings = app.setting_sets.position("");
    }
    job.start->stage_ids.push_back(stage.id);
  }
}

void add_jobs(Application& app, Recording& run, const StagesById& stages) {
  std::vector<Properties> changed_settings;
  for (const SettingSet& set : app.setting_sets.all) {
    std::erase_if(changed_settings.emplace_back(parse_settings(set.key)),
                  [&](const auto& entry) { return setting(run, entry.first) == entry.second; });
  }
  std::unordered_map<std::int64_t, std::uint32_t> executions;
  for (std::uint32_t at = 0; at < run.executions.size(); ++at) executions[run.executions[at].id] = at;

  Time latest{};
  for (JobRecord& record : app.jobs.all) {
    if (!record.start) continue;
    JobStart& start = *record.start;
    Job job{.id = record.key,
            .stage_ids = std::move(start.stage_ids),
            .description = std::move(start.description),
            .pool = std::move(start.pool),
            .settings = changed_settings[record.settings]};
    if (const auto found = executions.find(start.execution_id.value_or(-1)); found != executions.end()) {
      job.execution = found->second;
    }
    Time first = Time::max(), last{};
    for_each_attempt(job, stages, [&](const Stage& stage) {
      // An earlier job may have run the stages that this one skips.
      if (stage.submitted >= latest) first = std::min(first, stage.submitted);
      last = std::max(last, stage.completed.value_or(stage.submitted));
    });
    job.submitted = start.time.value_or(std::min(first, last));
    if (record.end) {
      job.ended = std::max(record.end->time.value_or(last), job.submitted);
      job.failure = std::move(record.end->failure);
      if (!record.end->time) latest = *job.ended;
    }
    run.jobs.push_back(std::move(job));
  }
  sort_by(run.jobs, [](const Job& job) { return std::tuple(job.submitted, std::int64_t{job.id}); });
}

/// Of the jobs that list a stage, Spark runs it for the first that is active
/// (DAGScheduler.activeJobForStage).
void link_stages_to_jobs(Recording& run, const StagesById& stages) {
  const auto active = [](const Job& job, const Stage& stage) {
    return !job.ended || *job.ended > stage.submitted || *job.ended >= stage.completed.value_or(Time::max());
  };
  for (std::uint32_t at = 0; at < run.jobs.size(); ++at) {
    const Job& job = run.jobs[at];
    for_each_attempt(job, stages, [&](Stage& stage) {
      if (!stage.job || (job.submitted <= stage.submitted && !active(run.jobs[*stage.job], stage))) {
        stage.job = at;
      }
    });
  }
}

}  // namespace

Recording assemble(Application app, int threads) {
  Recording run;
  run.spark_version = app.spark_version;
  if (app.start) {
    run.app_name = app.start->name;
    run.app_id = app.start->id;
  }
  run.settings = parse_settings(app.settings.value_or(""));
  app.settle_stages();
  const Time origin = set_clock(app, run);

  Inferred inferred;
  // The two halves share nothing.
  const auto add_half = [&](std::size_t half) {
    if (half == 1) return add_executions(app, run, inferred);
    add_stages(app, origin, run, inferred);
    add_executors(app, run, inferred);
  };
  constexpr std::size_t worth_a_thread = 10'000;
  const bool at_once = threads != 1 && app.accumulations.size() > worth_a_thread;
  on_all_cores(at_once)(2, add_half);
  add_unplanned_metrics(app.accumulations, run);
  StagesById stages;
  for (Stage& stage : run.stages) stages[stage.id].push_back(&stage);
  adopt_stages(app, run, inferred);
  add_jobs(app, run, stages);
  link_stages_to_jobs(run, stages);
  judge_gaps(run, app, inferred);
  return run;
}

}  // namespace gluesim::inputs::events
