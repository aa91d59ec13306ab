#include "models/whatif/explain/findings/subject.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/error.h"
#include "models/base/quantities.h"
#include "models/base/text.h"

namespace gluesim::whatif::findings {
namespace {

const workload::Source* source_of(const workload::Workload& job, const workload::Step& step) {
  const std::optional<workload::SourceId> id = workload::source_of(step);
  return id ? &job.source(*id) : nullptr;
}

StepRun step_run(const workload::Workload& job, const Detail& detail, sim::StageIndex index,
                 const TaskTimes& times) {
  const spark::PlannedStage& planned = detail.plan.stages[index];
  const sim::Stage& stage = detail.plan.graph.stages[index];
  StepRun run{.step = planned.step,
              .source = source_of(job, *planned.step),
              .action = planned.action.value_or(0),
              .stage = planned.step->stage_id(),
              .tasks = stage.task_count,
              .start = detail.run.stages[index].submitted,
              .span = detail.run.stages[index].end - detail.run.stages[index].submitted,
              .driver_before = stage.driver_work,
              .times = times,
              .spilled = planned.spilled,
              .growth = planned.growth};
  Duration planned_time{};
  for (sim::TaskIndex task = stage.first_task; task < stage.first_task + stage.task_count; ++task) {
    const Bytes read = Bytes::nearest(detail.plan.sizes[task].read);
    run.read += read;
    run.largest_read = std::max(run.largest_read, read);
    planned_time += detail.plan.graph.durations[task];
    run.work += workload::modelled_time(run.step->cost, detail.plan.sizes[task]) - run.step->cost.fixed;
  }
  run.work *= 1 + (run.step->cost.cold_factor - 1) / std::max(1.0, planned.growth);
  run.held_back = std::max(Duration{}, times.total - planned_time);
  return run;
}

void add_source_spans(std::vector<StepRun>& steps, const std::vector<ActionRun>& actions) {
  std::map<const workload::Source*, Duration> spans;
  for (const StepRun& run : steps) {
    if (run.scan() != nullptr) spans[run.source] += actions[run.action].span;
  }
  std::map<const workload::Source*, StepRun*> first_scans;
  for (StepRun& run : steps) {
    if (run.scan() == nullptr || run.step->shape.role == workload::Role::schema_inference) continue;
    StepRun& first = *first_scans.try_emplace(run.source, &run).first->second;
    first.source_span = spans[run.source];
    first.rescanned = &first != &run;
  }
}

void count_stage_tasks(std::vector<StepRun>& steps) {
  std::map<int, std::int64_t> tasks;
  for (const StepRun& run : steps) {
    if (run.step->recorded.stage) tasks[run.stage] += run.tasks;
  }
  for (StepRun& run : steps) run.stage_tasks = run.step->recorded.stage ? tasks[run.stage] : run.tasks;
}

void add_evidence(std::vector<StepRun>& steps, const recording::RunSummary& log, bool as_recorded) {
  for (StepRun& run : steps) {
    const auto found = log.stages.find(run.stage);
    if (!run.step->recorded.stage || found == log.stages.end()) continue;
    if (as_recorded) run.recorded = found->second;
    run.never_succeeded = !found->second.any_succeeded;
    // The plan does not say which of a union's branches a filter is in.
    if (const auto rows = found->second.rows_kept;
        rows && run.step->read.records > 0 && run.tasks == run.stage_tasks)
      run.filter_keeps = std::min(1.0, static_cast<double>(*rows) / run.step->read.records);
  }
}

std::optional<Finding> failure_of(const workload::Workload& job, const Prediction& today) {
  Finding finding{.kind = FindingKind::memory,
                  .rule = "predicted_failure",
                  .title = "The job fails on this cluster",
                  .evidence = today.verdict.cause,
                  .advice = "Find the cheapest workers that hold it.",
                  .fix = "gluesim sweep INPUT --worker-type all",
                  .assumes = "This is about finishing at all, so there is no figure."};
  if (today.verdict.outcome == Outcome::out_of_memory || today.verdict.outcome == Outcome::out_of_disk)
    return finding;
  finding.kind = FindingKind::failure;
  // A Timeout that nobody gave is only an assumption.
  if (!today.succeeds() && (today.config.timeout || job.baseline.config.timeout)) {
    finding.rule = "timeout";
    finding.title = "The job runs past its Timeout";
    finding.advice = "Raise the Timeout, or find workers on which it ends in time.";
    finding.fix = "gluesim sweep INPUT";
    return finding;
  }
  for (const Note& note : job.notes.all()) {
    const bool says_failed = note.code == Code::run_failed || note.code == Code::run_failed_by_driver_log ||
                             note.code == Code::run_stopped_early || note.code == Code::record_says_failed;
    if (!says_failed || !job.partial) continue;
    finding.rule = "failed_run";
    finding.title = "The recorded run failed";
    finding.evidence = note.text();
    finding.advice = "Mend that first, and then explain a run that succeeds.";
    finding.fix = "gluesim inspect INPUT";
    return finding;
  }
  return std::nullopt;
}

}  // namespace

Subject::Subject(const LoadedJob& job, const Prediction& prediction, bool as_recorded,
                 const glue::Catalogue& catalogue)
    : workload(prediction.detail->plan.rewritten ? *prediction.detail->plan.rewritten : job.workload),
      today(prediction),
      job_(job.workload),
      catalogue_(catalogue) {
  const Detail& detail = *today.detail;
  for (const workload::Action& action : workload.actions) {
    const spark::Settings scripted = spark::with_properties(detail.plan.settings, action.settings);
    actions.push_back({.settings = spark::with_properties(scripted, today.config.conf)});
  }

  const std::vector<TaskTimes> times = task_times(simulated_timeline(today));
  std::vector<std::optional<Time>> starts(actions.size());
  for (sim::StageIndex index = 0; index < detail.plan.stages.size(); ++index) {
    const spark::PlannedStage& planned = detail.plan.stages[index];
    if (!planned.action) continue;
    ActionRun& action = actions[*planned.action];
    const Duration driver_work = detail.plan.graph.stages[index].driver_work;
    const sim::StageSpan& span = detail.run.stages[index];
    std::optional<Time>& start = starts[*planned.action];
    if (!start) start = span.submitted - driver_work;
    action.span = std::max(action.span, span.end - *start);
    if (planned.kind == spark::StageKind::planning) action.planning += driver_work;
    if (planned.kind == spark::StageKind::commit) action.commit += driver_work;
    if (planned.kind != spark::StageKind::tasks || planned.step == nullptr) continue;
    for (const workload::StepId input : inputs_of(*planned.step))
      steps[positions_.at(input)].readers.push_back(planned.step);
    positions_[planned.step->id] = steps.size();
    steps.push_back(step_run(workload, detail, index, times[index]));
  }
  add_source_spans(steps, actions);
  count_stage_tasks(steps);
  failure = failure_of(job.workload, today);
  for (const workload::Source& source : workload.sources) {
    if (source.dynamic_frame && first_frame == nullptr) first_frame = &source;
    if (source.format == "csv") text_formats[source.name] = source.format;
    if (source.format == "json") text_formats.try_emplace(source.name, source.format);
  }
  uses_kryo = job.only_run && job.only_run->uses_kryo;
  if (job.only_run) add_evidence(steps, *job.only_run, as_recorded);
}

bool Subject::can_auto_scale() const {
  return !today.cluster.auto_scaling && glue::may_change_scaling(today.cluster) &&
         today.cluster.workers >= fewest_workers_to_scale &&
         try_predict(job_, overlay(today.config, {.auto_scaling = true}), catalogue_);
}

std::optional<Prediction> try_predict(const workload::Workload& job, const workload::Config& config,
                                      const glue::Catalogue& catalogue) {
  try {
    return predict(job, config, {.range = false, .stages = false}, catalogue);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

const StepRun* Subject::find(workload::StepId id) const {
  const auto found = positions_.find(id);
  return found == positions_.end() ? nullptr : &steps[found->second];
}

std::vector<workload::StepId> inputs_of(const workload::Step& step) {
  const auto* cache = step.rule<workload::CacheRead>();
  return cache != nullptr ? std::vector{cache->filled_by} : workload::shuffle_writers(step);
}

std::string place_of(const StepRun& run) {
  const workload::Step& step = *run.step;
  const bool locates = !step.call_site.empty() && !step.name.ends_with(step.call_site) &&
                       !contains(step.call_site, "<unknown>") &&
                       !contains(step.call_site, "MethodAccessorImpl");
  return fmt::format("Stage {} ({}{})", run.stage, shorten(step.name, 80),
                     locates ? ", " + shorten(step.call_site, 120) : "");
}

std::string describe(const StepRun& run) {
  const bool logged = run.recorded.span.has_value();
  const std::int64_t tasks = logged ? run.recorded.tasks : run.stage_tasks;
  const Duration span = run.recorded.span.value_or(run.span);
  const TaskTimes& times = logged ? run.recorded.times : run.times;
  const std::string spread = tasks > 1 && (logged || run.tasks == tasks)
                                 ? fmt::format(" (median {}, longest {})", format_duration(times.median),
                                               format_duration(times.longest))
                                 : "";
  return fmt::format("{} {} {} in {}{}.", place_of(run), logged ? "ran" : "runs", count_of(tasks, "task"),
                     format_duration(span), spread);
}

}  // namespace gluesim::whatif::findings
