#include "models/spark/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <memory_resource>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "models/base/error.h"

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/spark/file_splits.h"
#include "models/spark/growth.h"
#include "models/spark/iceberg_splits.h"
#include "models/spark/join_strategy.h"
#include "models/spark/placement.h"
#include "models/spark/release_rules.h"
#include "models/spark/step_planner.h"
#include "models/spark/write_shuffle.h"

namespace gluesim::spark {
namespace {

using namespace workload;

void sort_unique(std::vector<sim::StageIndex>& stages) {
  std::sort(stages.begin(), stages.end());
  stages.erase(std::unique(stages.begin(), stages.end()), stages.end());
}

bool is_only_for_filters(const Step& step, const Action& action) {
  return std::none_of(action.steps.begin(), action.steps.end(), [&](const Step& other) {
    return other.shape.role != Role::bloom_filter && reads_shuffle_of(other, step.id);
  });
}

std::size_t likely_entries(const Step& step) {
  constexpr std::size_t unrecorded = 16;
  return step.recorded.samples.empty() ? unrecorded : step.recorded.samples.size();
}

class GraphBuilder {
 public:
  GraphBuilder(const Workload& workload, const std::vector<double>& scales, Entries entries, bool may_reorder,
               Plan& plan)
      : workload_(workload),
        scales_(scales),
        plan_(plan),
        planner_(workload.sources, scales, plan.sizes, plan.graph.counts, entries, may_reorder) {
    std::size_t steps = 0, tasks = 0;
    for (const Action& action : workload.actions) {
      steps += action.steps.size();
      for (const Step& step : action.steps) tasks += likely_entries(step);
    }
    planner_.reserve(steps, tasks + tasks / 2);
    stage_of_.reserve(steps);
    const std::size_t stages = 1 + 3 * workload.actions.size() + steps;
    plan.stages.reserve(stages);
    plan.graph.stages.reserve(stages);
  }

  /// False if it must be built again, with every scan's tasks in their true order.
  bool build(const std::vector<Settings>& settings) {
    for (std::size_t a = 0; a < workload_.actions.size(); ++a) {
      add_action(workload_.actions[a], settings[a]);
      if (planner_.has_merged_out_of_order()) return false;
    }
    finish();
    return true;
  }

 private:
  void add_action(const Action& action, const Settings& settings) {
    action_ = static_cast<std::uint32_t>(action_ends_.size());
    std::vector<sim::StageIndex> before;
    for (const std::uint32_t earlier : action.after) before.push_back(action_ends_.at(earlier));
    sim::StageIndex start = add_driver(StageKind::driver_work, std::move(before), action.driver_before);
    plan_.graph.stages[start].after_count = action.after_count;
    if (action.planning > Duration::zero())
      start = add_driver(StageKind::planning, {start}, planning_time(action));
    if (action.external_wait > Duration::zero())
      start = add_driver(StageKind::external_wait, {start}, action.external_wait);

    std::vector<sim::StageIndex> all;
    all.reserve(1 + action.steps.size());
    all.push_back(start);
    std::pmr::map<std::uint32_t, std::uint32_t> jobs(&arena_);
    Seconds commit{};
    bool sampled_anew = false;
    for (const Step& step : action.steps) {
      if (step.shape.role == Role::resampling && sampled_anew) {
        stage_of_[step.id] = all.back();
        continue;
      }
      if (step.shape.role == Role::bloom_filter && !settings.bloom_filters &&
          is_only_for_filters(step, action)) {
        stage_of_[step.id] = start;
        continue;
      }
      const sim::TaskIndex first_task = next_task();
      sim::Stage& stage = add_step(step, start, settings);
      // AQE submits a query's last stage once its input is there, so it queues behind other threads' stages.
      // A log shows that itself.
      const bool is_own_job = settings.adaptive.enabled && !step.recorded.stage &&
                              &step == &action.steps.back() && step.rule<ShuffleRead>() != nullptr;
      stage.job = is_own_job ? job_count_ : jobs.try_emplace(step.shape.job, job_count_).first->second;
      job_count_ = std::max(job_count_, stage.job + 1);
      stage.pool = pool_of(action);
      if (step.shape.role == Role::sampling) {
        sampled_anew = !plan_.stages.back().recorded_tasks;
        if (sampled_anew) add_resampling(step);
      }
      all.push_back(stage_of_.at(step.id));
      for (std::size_t i = first_task; step.sink && i < plan_.sizes.size(); ++i) {
        commit += step.sink->commit_per_file * (plan_.sizes[i].output_files * plan_.graph.counts[i]);
      }
    }
    action_ends_.push_back(
        add_driver(StageKind::commit, std::move(all), action.driver_after + from_seconds(commit.count())));
  }

  void finish() {
    action_.reset();
    const sim::StageIndex end = add_driver(StageKind::driver_work, action_ends_, workload_.driver_end);
    // Shuffle files and cached blocks hold their executors until the driver's garbage collector drops
    // them (ContextCleaner), which a batch job rarely lives to see.
    for (const sim::StageIndex holder : holders_) plan_.graph.stages[holder].output_needed_until = end;
    if (pools_.size() > 1) plan_.graph.pools.resize(pools_.size());
  }

  sim::StageIndex add(sim::Stage&& stage, const PlannedStage& planned) {
    sort_unique(stage.after);
    sort_unique(stage.shuffle_parents);
    plan_.graph.stages.push_back(std::move(stage));
    plan_.stages.push_back(planned);
    return static_cast<sim::StageIndex>(plan_.stages.size() - 1);
  }

  sim::TaskIndex next_task() const { return static_cast<sim::TaskIndex>(plan_.sizes.size()); }

  sim::StageIndex add_driver(StageKind kind, std::vector<sim::StageIndex> after, Duration work) {
    return add({.after = std::move(after), .driver_work = work, .first_task = next_task()}, {kind, action_});
  }

  sim::Stage& add_step(const Step& step, sim::StageIndex start, const Settings& settings) {
    const sim::TaskIndex first = next_task();
    const StepTasks tasks = planner_.add(step, settings);
    task_count_ = std::accumulate(plan_.graph.counts.begin() + first, plan_.graph.counts.end(), task_count_);
    check_task_count(static_cast<double>(task_count_));
    sim::Stage stage{.driver_work = step.driver_before,
                     .first_task = first,
                     .task_count = next_task() - first,
                     .warmup = from_seconds(step.cost.warmup.count()),
                     .cpu_share = step.cost.cpu_share};
    for_each_shuffle_writer(step, [&](StepId id) { stage.shuffle_parents.push_back(stage_of_.at(id)); });
    stage.after.reserve(1 + stage.shuffle_parents.size() + step.shape.after.size());
    stage.after.push_back(start);
    stage.after.insert(stage.after.end(), stage.shuffle_parents.begin(), stage.shuffle_parents.end());
    for (const StepId id : step.shape.after) stage.after.push_back(stage_of_.at(id));
    holders_.insert(holders_.end(), stage.shuffle_parents.begin(), stage.shuffle_parents.end());
    for (const StepId filler : caches_read(step)) {
      // A change of join strategy may have replaced the filler.
      if (!stage_of_.contains(filler)) continue;
      stage.after.push_back(stage_of_.at(filler));
      holders_.push_back(stage.after.back());
    }
    if (const auto* scan = step.rule<FileScan>()) note_grouping(*scan);
    if (tasks.unfiltered.read != 1)
      plan_.notes.add(Code::pruning_lost, step.name, tasks.unfiltered.read);
    else if (tasks.unfiltered.shuffled != 1)
      plan_.notes.add(Code::bloom_filter_lost, step.name, tasks.unfiltered.shuffled);
    if (tasks.switched && step.recorded.layout)
      plan_.notes.add(Code::join_changed, step.name, "a broadcast");
    else if (tasks.growth != 1)
      note_skew_split(step, first);

    const sim::StageIndex index =
        add(std::move(stage), {StageKind::tasks, action_, &step, tasks.growth, tasks.emitted_growth});
    plan_.stages.back().recorded_tasks = tasks.recorded;
    if (step.memory.cached > Bytes(0)) holders_.push_back(index);
    stage_of_[step.id] = index;
    return plan_.graph.stages.back();
  }

  /// A partition with over three times the mean number of rows is sampled again, in a job of its own
  /// (RangePartitioner.rangeBounds).
  void add_resampling(const Step& step) {
    constexpr double imbalanced = 3.03;  // The sample's size is rounded up.
    const sim::StageIndex sampled = stage_of_.at(step.id);
    const sim::Stage first = plan_.graph.stages[sampled];
    const double mean_rows =
        plan_.sum(sampled, std::mem_fn(&TaskSize::records)) / static_cast<double>(plan_.tasks_in(sampled));
    sim::Stage again = first;
    PlannedStage planned = plan_.stages[sampled];
    again.first_task = next_task();
    for (sim::TaskIndex t = first.first_task; t < again.first_task; ++t) {
      if (plan_.sizes[t].records <= imbalanced * mean_rows) continue;
      plan_.graph.counts.push_back(plan_.graph.counts[t]);
      plan_.sizes.push_back(plan_.sizes[t]);
      planned.repeats.push_back(t);
    }
    again.task_count = next_task() - again.first_task;
    if (again.task_count == 0) return;
    plan_.notes.add(Code::sampled_again, step.name);
    again.after.push_back(sampled);
    stage_of_[step.id] = add(std::move(again), planned);
  }

  /// Growth keeps a hot key's share, so its task's share moves only when AQE decides otherwise.
  void note_skew_split(const Step& step, sim::TaskIndex first) {
    const auto* read = step.rule<ShuffleRead>();
    const auto splits = [](const ShuffleSide& side) { return side.skew_can_split && !side.hot_keys.empty(); };
    if (read == nullptr || !step.recorded.layout ||
        std::none_of(read->sides.begin(), read->sides.end(), splits))
      return;
    double largest = 0, all = 1e-9;
    for (std::size_t i = first; i < plan_.sizes.size(); ++i) {
      largest = std::max(largest, plan_.sizes[i].read);
      all += plan_.sizes[i].read * plan_.graph.counts[i];
    }
    const double now = largest / all, before = step.recorded.layout->largest_share;
    if (now > 2 * before || 2 * now < before)
      plan_.notes.add(Code::skew_split_changes, now < before ? "splits" : "does not split", step.name);
  }

  void note_grouping(const FileScan& scan) {
    const Source& source = workload_.source(scan.source);
    const auto files = static_cast<double>(source.file_count());
    const Splitting now = splitting_of(scan, files * scales_[static_cast<std::size_t>(scan.source)]);
    if (now == splitting_of(scan, files)) return;
    const bool groups = now == Splitting::grouped;
    plan_.notes.add(Code::grouping_changes, source.name, groups ? "over" : "at most",
                    format_count(files_that_start_grouping), groups ? "begins to group" : "no longer groups");
  }

  Duration planning_time(const Action& action) const {
    double files = 0;
    double grown = 0;
    for (const Step& step : action.steps) {
      const auto source = source_of(step);
      if (!source || action.planning_growth == 0) continue;
      const auto position = static_cast<std::size_t>(*source);
      const auto count = static_cast<double>(workload_.sources[position].file_count());
      files += count;
      grown += count * scales_[position];
    }
    const double more = files > 0 ? grown / files - 1 : 0;
    return from_seconds(to_seconds(action.planning) * (1 + action.planning_growth * more));
  }

  std::uint32_t pool_of(const Action& action) {
    if (!plan_.settings.fair_scheduling) return 0;
    return pools_.try_emplace(action.pool, pools_.size()).first->second;
  }

  const Workload& workload_;
  const std::vector<double>& scales_;

  Plan& plan_;
  StepPlanner planner_;
  std::optional<std::uint32_t> action_;
  std::uint32_t job_count_ = 0;
  std::int64_t task_count_ = 0;
  std::vector<sim::StageIndex> action_ends_;
  std::vector<sim::StageIndex> holders_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<StepId, sim::StageIndex> stage_of_{&arena_};
  std::map<std::string, std::uint32_t> pools_;
};

/// A DataFrame that became an RDD logs no plan, so nothing tells what kind of join a stage is.
bool has_unknown_join(const Workload& workload) {
  for (const Step& step : steps_of(workload)) {
    const auto* read = step.rule<ShuffleRead>();
    if (read != nullptr && read->sides.size() == 2 && !step.shape.operators.has(Does::join)) return true;
  }
  return false;
}

bool prunes_dynamically(const Step& step) {
  const auto* scan = step.rule<FileScan>();
  return scan != nullptr && scan->pruning;
}

void review_conf(const Workload& workload, const Properties& conf, Plan& plan) {
  for (const auto& setting : conf) {
    const std::string& key = setting.first;
    if (key == "spark.executor.cores") continue;  // It shapes the Hardware.
    if (!is_modelled(key)) {
      plan.notes.add(Code::unused_setting, key, did_you_mean(key, modelled_keys()));
      continue;
    }
    if (key.ends_with("autoBroadcastJoinThreshold") && has_unknown_join(workload)) {
      plan.notes.add(Code::unplanned_joins, key);
    }
    for (const Action& action : workload.actions) {
      const auto pinned = action.settings.find(key);
      if (pinned == action.settings.end() || pinned->second == setting.second) continue;
      plan.notes.add(Code::script_pins_setting, key, pinned->second);
      break;
    }
  }
}

}  // namespace

Duration Plan::task_time(sim::StageIndex stage) const {
  const std::span<const Duration> times = times_of(stage);
  return std::inner_product(times.begin(), times.end(), counts_of(stage).begin(), Duration());
}

void ungroup(Plan& plan) {
  if (!plan.graph.has_groups()) return;
  auto count = plan.graph.counts.begin();
  for (const TaskSize& size : std::exchange(plan.sizes, {}))
    plan.sizes.insert(plan.sizes.end(), *count++, size);
  plan.graph = sim::ungrouped(plan.graph);
}

Plan plan(const Workload& workload, const Hardware& hardware, const Config& config, Entries entries) {
  Plan plan;
  Settings at_start = with_properties(default_settings(hardware), workload.baseline.config.conf);
  if (hardware.replaces_local && workload.baseline.local->default_partitions)
    at_start.shuffle_partitions = default_settings(hardware).shuffle_partitions;
  plan.settings = with_properties(at_start, config.conf);
  plan.slots_per_executor = hardware.cores / plan.settings.task_cpus;
  if (plan.slots_per_executor == 0) {
    throw InputError(
        fmt::format("spark.task.cpus={} is more than an executor's {} cores, so no task could run",
                    plan.settings.task_cpus, hardware.cores));
  }
  review_conf(workload, config.conf, plan);
  std::vector<Settings> settings;
  settings.reserve(workload.actions.size());
  const Action* previous = nullptr;
  Settings scripted = plan.settings;
  for (const Action& action : workload.actions) {
    if (previous == nullptr ? !action.settings.empty() : action.settings != previous->settings)
      scripted = with_properties(with_properties(at_start, action.settings), config.conf);
    previous = &action;
    settings.push_back(scripted);
    if (std::any_of(action.steps.begin(), action.steps.end(), prunes_dynamically))
      settings.back() = for_pruning_query(settings.back());
  }
  plan.notes.add(note_new_filters(workload, plan.settings, config.conf));
  plan.notes.add(note_kept_writes(workload, plan.settings, config));

  const std::vector<double> scales = source_scales(workload, config);
  if (config.changes_data()) plan.notes.add(notes_on_growth(workload, scales, config));
  if (plan.settings.release < first_adaptive_iceberg) {
    if (workload.evidence != Evidence::event_log) refuse_delta_merges_on_read(workload);
    if (auto unshuffled = without_write_shuffles(workload, plan.notes))
      plan.rewritten = std::make_shared<const Workload>(std::move(*unshuffled));
  }
  if (auto refiled = with_file_counts(plan.rewritten ? *plan.rewritten : workload, config))
    plan.rewritten = std::make_shared<const Workload>(std::move(*refiled));
  if (auto rejoined = choose_joins(plan.rewritten ? *plan.rewritten : workload, settings, scales)) {
    for (const auto& [step, how] : rejoined->changes) plan.notes.add(Code::join_changed, step, how);
    plan.rewritten = std::make_shared<const Workload>(std::move(rejoined->workload));
  }
  const Workload& planned = plan.rewritten ? *plan.rewritten : workload;

  if (entries == Entries::groups) {
    if (Plan quick = plan; GraphBuilder(planned, scales, entries, true, quick).build(settings))
      return placed(hardware, std::move(quick));
  }
  GraphBuilder(planned, scales, entries, false, plan).build(settings);
  return placed(hardware, std::move(plan));
}

}  // namespace gluesim::spark
