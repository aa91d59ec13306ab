#include "models/predict/predict.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "models/base/error.h"
#include "models/base/progress.h"
#include "models/base/quantities.h"
#include "models/predict/median_run.h"
#include "models/predict/range.h"
#include "models/predict/sample_limits.h"

namespace gluesim::predict {
namespace {

using workload::Config;
using workload::Workload;

Load load_of(const spark::Plan& plan, const sim::Run& run, std::int64_t slots,
             std::span<const Repeat> repeats) {
  constexpr std::int64_t few_waves = 10;
  Load load{.idle = run.idle};
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    const auto time =
        std::chrono::round<Duration>(plan.task_time(stage) * times_run(plan.stages[stage], repeats));
    load.task_time += time;
    if (plan.tasks_in(stage) < few_waves * slots) load.in_few_waves += time;
  }
  load.task_time = std::min(load.task_time, run.busy);  // A speculative copy may be quicker than its task.
  return load;
}

/// A union's branches are one stage again.
std::vector<StagePrediction> stages_of(const spark::Plan& plan, const sim::Run& run) {
  std::vector<StagePrediction> stages;
  const workload::Step* previous = nullptr;
  for (sim::StageIndex s = 0; s < plan.stages.size(); ++s) {
    const workload::Step* step = plan.stages[s].step;
    if (step == nullptr) continue;
    if (previous == nullptr || previous == step || !step->recorded.stage ||
        step->recorded.stage != previous->recorded.stage) {
      stages.push_back({.id = step->stage_id(),
                        .name = previous == step ? "sample again" : step->name,
                        .start = run.stages[s].first_launch});
    }
    previous = step;
    StagePrediction& stage = stages.back();
    stage.tasks += plan.tasks_in(s);
    stage.start = std::min(stage.start, run.stages[s].first_launch);
    stage.end = std::max(stage.end, run.stages[s].end);
    stage.spilled += plan.stages[s].spilled;
    stage.task_time += plan.task_time(s);
  }
  return stages;
}

/// With few waves of like tasks, one task more costs a whole wave.
void note_thin_waves(const spark::Plan& plan, const sim::Run& run, std::int64_t slots, Notes& notes) {
  constexpr std::int64_t few = 20;  // A twentieth of the slots, and of the run.
  for (sim::StageIndex s = 0; s < plan.stages.size(); ++s) {
    const std::int64_t tasks = plan.tasks_in(s), waves = tasks / slots, over = tasks % slots;
    if (waves == 0 || over == 0 || (over - 1) * few > slots) continue;
    const Duration took = run.stages[s].end - run.stages[s].first_launch;
    const double even = plan.task_seconds(s) / static_cast<double>(slots);
    const Duration last = plan.times_of(s).back();
    if (last * few > run.end && to_seconds(took - last / 2) > even)
      notes.add(Code::thin_last_wave, plan.stages[s].step->name, tasks, slots);
  }
}

/// A thread pool's item waited only for those that had ended when it was released.
void keep_edges_taken(const sim::Run& run, sim::TaskGraph& graph) {
  for (sim::Stage& stage : graph.stages) {
    if (!stage.after_count) continue;
    std::stable_sort(stage.after.begin(), stage.after.end(), [&](sim::StageIndex a, sim::StageIndex b) {
      return run.stages[a].end < run.stages[b].end;
    });
    stage.after.resize(std::min<std::size_t>(stage.after.size(), *stage.after_count));
    stage.after_count.reset();
  }
}

Prediction predict_one(const Workload& workload, const Config& config, const PredictOptions& options,
                       const glue::Catalogue& catalogue);

/// Sizes are not known to a tenth, and AQE's skew test is a cliff. Returns Doubt::past_threshold.
std::array<double, 2> past_skew_threshold(const Workload& workload, const Config& config,
                                          const spark::Plan& plan, std::span<const Repeat> repeats,
                                          Prediction& point, const glue::Catalogue& catalogue) {
  const auto may_split = [](const spark::PlannedStage& stage) {
    const auto* read = stage.step != nullptr && !(stage.recorded_tasks && stage.growth == 1)
                           ? stage.step->rule<workload::ShuffleRead>()
                           : nullptr;
    return read != nullptr && std::any_of(read->sides.begin(), read->sides.end(), [](const auto& side) {
             return side.skew_can_split && (side.keys || !side.hot_keys.empty());
           });
  };
  if (std::none_of(plan.stages.begin(), plan.stages.end(), may_split)) return {1, 1};
  const spark::AdaptiveSettings& adaptive = plan.settings.adaptive;
  const auto ratio_at = [&](double nudge) {
    Config nudged = config;
    nudged.conf["spark.sql.adaptive.skewJoin.skewedPartitionFactor"] =
        fmt::to_string(std::max(1.0, adaptive.skew_factor * nudge));
    nudged.conf["spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes"] =
        fmt::format("{:.0f}", std::min(1e18, adaptive.skew_threshold.real() * nudge));
    const Duration time =
        predict_one(workload, nudged, {.range = false, .stages = false, .repeats = repeats}, catalogue)
            .spark_time;
    const double ratio = to_seconds(time) / std::max(1e-9, to_seconds(point.spark_time));
    constexpr double noticeable = 0.02;
    if (std::abs(ratio - 1) < noticeable) return 1.0;
    point.notes.add(Code::near_skew_threshold);
    return ratio;
  };
  return {ratio_at(1.1), ratio_at(1 / 1.1)};
}

Prediction predict_one(const Workload& workload, const Config& config, const PredictOptions& options,
                       const glue::Catalogue& catalogue) {
  count_simulation();
  Prediction prediction{.config = config,
                        .cluster = glue::resolve_cluster(catalogue, workload.baseline, config),
                        .partial = workload.partial};
  const glue::Cluster& cluster = prediction.cluster;
  spark::Plan plan = spark::plan(workload, cluster.hardware, config, spark::Entries::groups);
  Deployment deployment = deploy(workload, cluster, plan, options.replay);
  sim::Run run = run_plan(cluster, deployment, plan, options.detail);
  prediction.verdict =
      judge_capacity(pressures_in(run, workload, cluster, plan, deployment), workload, cluster, plan);
  run = median_run(std::move(run), plan.graph, cluster, deployment, options.detail);
  add_repeats(options.repeats, plan, run);

  prediction.slots = cluster.hardware.executors * plan.slots_per_executor;
  prediction.spark_time = run.end;
  prediction.executor_time = executor_time(run);
  prediction.peak_running_tasks = run.peak_running_tasks;
  prediction.load = load_of(plan, run, prediction.slots, options.repeats);
  prediction.bill = glue::bill(cluster, run.end, billed_executor_time(run), workload.baseline.unlogged_start);

  if (prediction.succeeds() && prediction.bill.execution_time > glue::stopped_after(cluster)) {
    prediction.verdict = {
        Outcome::timeout, false,
        fmt::format("it needs {}, and its Timeout is {}", format_duration(prediction.bill.execution_time),
                    format_duration(glue::stopped_after(cluster)))};
  } else if (prediction.succeeds() && prediction.bill.execution_time > cluster.timeout) {
    prediction.notes.add(Code::over_default_timeout, prediction.bill.execution_time, cluster.timeout);
  }
  prediction.notes.add(workload.notes).add(cluster.notes).add(plan.notes).add(deployment.notes);
  note_sample_limits(workload, plan, prediction);
  if (options.stages) {
    prediction.stages = stages_of(plan, run);
    note_thin_waves(plan, run, prediction.slots, prediction.notes);
  }
  if (options.range) {
    const std::uint64_t seed = config.seed.value_or(workload.baseline.config.seed.value_or(0));
    Doubt doubt = doubt_of(workload, cluster, plan, run);
    doubt.past_threshold =
        past_skew_threshold(workload, config, plan, options.repeats, prediction, catalogue);
    prediction.range =
        draw_range({workload, plan, deployment, run, doubt, options.repeats}, prediction, seed);
  }
  if (options.detail) {
    spark::ungroup(plan);
    keep_edges_taken(run, plan.graph);
    prediction.detail = std::make_shared<const Detail>(
        Detail{std::move(plan), std::move(deployment.cluster), std::move(run)});
  }
  return prediction;
}

/// With bookmarks each night's input differs. The typical night is priced, and the largest must fit.
void judge_on_largest(const Prediction& largest, double scale, Prediction& typical) {
  if (typical.succeeds() && (!largest.succeeds() || largest.verdict.near_limit)) {
    typical.verdict = largest.verdict;
    typical.verdict.cause = "on the largest recorded input, " + largest.verdict.cause;
  }
  typical.notes.add(Code::judged_on_largest_input, scale);
  typical.on_largest_input = largest.bill;
  if (!typical.range) return;
  Range& range = *typical.range;
  range.wall_time.high = std::max(range.wall_time.high, largest.range->wall_time.high);
  range.failed = largest.range->failed;
  for (std::size_t d = 0; d < range.draws.size(); ++d)
    range.draws[d].wall_time = largest.range->draws[d].wall_time;
}

bool is_same_answer(const Prediction& a, const Prediction& b) {
  const auto figures = [](const Prediction& run) {
    const Range range = run.range.value_or(Range());
    return std::tuple(run.spark_time, run.bill.wall_time, run.bill.cost, run.verdict.cause,
                      run.verdict.near_limit, range.wall_time.low, range.wall_time.high, range.cost.high);
  };
  return figures(a) == figures(b);
}

}  // namespace

void note_idle_assumptions(const Workload& workload, const Config& question, const glue::Catalogue& catalogue,
                           Prediction& prediction) {
  for (const auto& [name, value] : question.assume) {
    Config without = question;
    without.assume.erase(name);
    const Prediction other =
        predict(workload, without, {.range = prediction.range.has_value(), .stages = false}, catalogue);
    if (glue::assumed(other.cluster, name) == value || !is_same_answer(prediction, other)) continue;
    prediction.notes.remove(Note{Code::assumption_given, {name, value, catalogue.assumption(name).value}});
    prediction.notes.add(Code::assumption_without_effect, name);
  }
}

Prediction predict(const Workload& workload, const Config& question, const PredictOptions& options,
                   const glue::Catalogue& catalogue) {
  const Config config = overlay(workload.changes, question);
  Prediction prediction = predict_one(workload, config, options, catalogue);
  double largest = 1;
  for (const workload::ObservedRun& run : workload.runs) largest = std::max(largest, run.data_scale);
  constexpr double same_input = 1.02;  // Assumed: inputs this close count as one.
  if (largest > same_input && !config.data_scale && config.source_sizes.empty() &&
      workload.evidence == workload::Evidence::event_log) {
    Config on_largest = config;
    on_largest.data_scale = largest;
    judge_on_largest(
        predict_one(
            workload, on_largest,
            {.range = options.range, .stages = false, .replay = options.replay, .repeats = options.repeats},
            catalogue),
        largest, prediction);
  }
  return prediction;
}

}  // namespace gluesim::predict
