#include "models/answers/report/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <utility>
#include <variant>

#include "models/answers/explanation.h"
#include "models/answers/pipeline.h"
#include "models/answers/prediction.h"
#include "models/answers/records.h"
#include "models/answers/sweep.h"
#include "models/base/quantities.h"
#include "models/platform/parallel.h"
#include "models/whatif/pipeline/slack.h"
#include "models/whatif/sweep/space.h"

namespace gluesim::answers {
namespace {

using whatif::Finding, whatif::Prediction;

Report report_of(const Answer& answer, const glue::Catalogue& catalogue) {
  return {answer.document(), answer.notes, catalogue.date};
}

/// The run that the sweep simulated, with its timeline.
Prediction in_detail(const whatif::LoadedJob& job, const workload::Config& config,
                     const glue::Catalogue& catalogue) {
  return whatif::predict(job.workload, config,
                         {.range = false, .stages = false, .detail = true, .replay = false}, catalogue);
}

/// Takes out what `explain` says of other clusters. It judges them by another rule, and the page has one
/// pick.
void leave_cluster_to_sweep(whatif::Explanation& explanation, bool is_judged) {
  if (explanation.together) explanation.together->resized.reset();
  // Resizing is the last finding, so the others keep their numbers.
  std::erase_if(explanation.findings,
                [](const Finding& one) { return one.kind == whatif::FindingKind::capacity; });
  for (Finding& finding : explanation.findings) {
    if (finding.fix.starts_with("gluesim sweep") || finding.fix.starts_with("--enable-auto-scaling")) {
      finding.fix.clear();
      if (is_judged) finding.advice += " The choices above compare clusters.";
    }
  }
}

/// The run that a page looks into.
struct ShownRun {
  const Prediction& run;
  std::string name;   ///< "Today"
  const char* words;  ///< "today's cluster"
};

ShownRun run_to_show(const whatif::Sweep& sweep) {
  if (sweep.has_today) return {sweep.today, today_name(sweep.today.config), "today's cluster"};
  if (!sweep.recommended) return {sweep.today, "The smallest cluster", "the smallest cluster"};
  return {sweep.candidates[*sweep.recommended].prediction, "Recommended", "the recommended cluster"};
}

Diagnosis diagnose(const whatif::LoadedJob& job, const whatif::Sweep& sweep, const whatif::SweepSpace& space,
                   const glue::Catalogue& catalogue) {
  const ShownRun shown = run_to_show(sweep);
  // A run on one machine has no cluster, so it takes the one that the sweep gave it.
  whatif::Explanation explanation = whatif::explain(
      job, job.workload.baseline.local ? shown.run.config : whatif::todays_config(space), catalogue);
  leave_cluster_to_sweep(explanation, sweep.is_judged);
  std::vector<Finding>& findings = explanation.findings;
  if (!shown.run.succeeds()) {
    explanation.together.reset();
    for (Finding& finding : findings) finding.saving.reset();
  }
  Diagnosis diagnosis;
  const bool saves = std::any_of(findings.begin(), findings.end(),
                                 [](const Finding& one) { return one.saving.has_value(); });
  diagnosis.caption =
      findings.empty()
          ? "As far as the input shows, nothing in the script or its settings holds the job back."
          : fmt::format("These are on {}, {}.{}", shown.words, glue::describe(shown.run.cluster),
                        saves ? " No saving here adds to another, or to that of another cluster." : "");
  if (findings.size() > 1 && explanation.together)
    diagnosis.remarks.push_back(describe_together(explanation));
  const std::vector<std::string> said = sweep.notes.texts();
  for (const std::string& sentence : explanation.unseen) {
    if (std::count(said.begin(), said.end(), sentence) == 0) diagnosis.remarks.push_back(sentence);
  }
  diagnosis.findings = std::move(findings);
  return diagnosis;
}

void add_shares(const whatif::TimeSpent& spent, const glue::Bill& bill, Diagnosis& diagnosis) {
  for (const auto& [cause, time] : spent.time) {
    diagnosis.time.push_back({std::string(whatif::names_of(cause).as_time), format_duration(time),
                              Seconds(time) / bill.execution_time});
  }
  for (const auto& [cause, cost] : spent.cost) {
    diagnosis.cost.push_back({std::string(whatif::names_of(cause).as_cost), format_usd(cost),
                              bill.cost > Usd() ? cost.dollars / bill.cost.dollars : 0});
  }
}

void add_slot_use(const whatif::LoadedJob& job, const whatif::Sweep& sweep, const StagePictures& pictures,
                  const glue::Catalogue& catalogue, Choices& choices) {
  const Prediction& today = sweep.today;
  const SlotUse simulated = pictures.slot_use(today_name(today.config) + ", simulated", pictures.timeline());
  // A recorded run says nothing beside one of other data or another script.
  if (!job.recordings.empty() && !today.config.changes_data() &&
      !job.workload.notes.has(Code::script_changed)) {
    choices.before = pictures.slot_use("The recorded run", whatif::recorded_timeline(job.recordings.front()));
  } else if (sweep.has_today && today.succeeds()) {
    choices.before = simulated;
  }
  choices.legend = pictures.legend();
  for_each_index("Drawing the choices", choices.list.size(), [&](std::size_t index) {
    Choices::Choice& choice = choices.list[index];
    if (!choice.spot) {
      if (choice.is_today) choice.slots = choices.before;
      return;
    }
    choice.slots =
        choice.is_today
            ? simulated
            : pictures.slot_use(choice.cluster + ", simulated",
                                whatif::simulated_timeline(in_detail(job, choice.config, catalogue)));
  });
}

Report job_report(const whatif::LoadedJob& job, const SweepRequest& request,
                  const glue::Catalogue& catalogue) {
  const auto answer = sweep_job(job, request, catalogue);
  const whatif::Sweep& sweep = answer->result();
  const ShownRun shown = run_to_show(sweep);
  const Prediction today = in_detail(job, shown.run.config, catalogue);
  const whatif::TimeSpent spent = whatif::time_spent(today);
  const StagePictures pictures(today);

  Report report = report_of(*answer, catalogue);
  add_slot_use(job, sweep, pictures, catalogue,
               report.choices.emplace(choices_of(sweep, job.workload.name, request.goal)));
  Diagnosis& diagnosis = report.diagnosis.emplace(diagnose(job, sweep, request.space, catalogue));
  if (shown.run.succeeds()) add_shares(spent, today.bill, diagnosis);
  Schedule& stages = report.schedules.emplace_back(pictures.schedule(spent.critical_path));
  stages.title = "The longest stages";
  stages.caption = fmt::format("{}: {}, as simulated{}.", shown.name, glue::describe(today.cluster),
                               !shown.run.succeeds() ? " for a run that went on past its failure"
                               : today.partial       ? " for the recorded part only"
                                                     : "");
  return report;
}

/// `today` is null where the run is today's own.
Schedule job_schedule(const workload::Pipeline& pipeline, const whatif::PipelineRun& run,
                      const whatif::PipelineRun* today) {
  const std::vector<Duration> slack = whatif::slack_of(pipeline, run);
  Schedule schedule{
      .noun = "job", .wait_for = "the quota", .length = run.wall_time, .leading = run.jobs.size()};
  for (std::size_t i = 0; i < run.jobs.size(); ++i) {
    const whatif::JobRun& job = run.jobs[i];
    const Prediction& before = today != nullptr ? today->jobs[i].prediction : job.prediction;
    const std::string from = label(before, before), to = label(job.prediction, before);
    std::string detail = fmt::format("{}{}, {} a run.", to, from != to ? ", in place of " + from : "",
                                     format_usd(job.prediction.bill.cost));
    if (job.queued > Duration())
      detail += fmt::format(" Waits {} for the quota.", format_duration(job.queued));
    if (slack[i] > Duration()) detail += fmt::format(" Slack: {}.", format_duration(slack[i]));
    schedule.rows.push_back(
        {.name = job.name,
         .time = job.end - job.start,
         .detail = std::move(detail),
         .is_critical = std::count(run.critical_path.begin(), run.critical_path.end(), i) > 0,

         .running = {{job.start, job.end}},
         .slack = slack[i]});
    if (job.queued > Duration()) schedule.rows.back().waiting = {{job.start - job.queued, job.start}};
  }
  std::stable_sort(schedule.rows.begin(), schedule.rows.end(), [](const auto& a, const auto& b) {
    return a.running.front().from < b.running.front().from;
  });
  schedule.caption =
      fmt::format("{} end to end{}. {}", format_duration(run.wall_time),
                  run.partial ? ", for the recorded parts only" : "", critical_path_text(pipeline, run));
  return schedule;
}

std::vector<JobPick> job_picks(const whatif::PipelineSweep& sweep) {
  std::vector<JobPick> picks;
  for (std::size_t i = 0; sweep.recommended && i < sweep.today.jobs.size(); ++i) {
    const whatif::JobRun& job = sweep.recommended->jobs[i];
    const Prediction& today = sweep.today.jobs[i].prediction;
    const std::string cluster = label(job.prediction, today);
    if (cluster == label(today, today)) continue;
    JobPick& pick = picks.emplace_back(JobPick{.title = job.name + ": " + summary(job.prediction, cluster),
                                               .snippets = snippets_for(job.name, job.prediction, today)});
    for (const Note& note : sweep.notes.all()) {
      if (note.code == Code::pick_has_risk && note.about == job.name) pick.caution = note.text();
    }
  }
  return picks;
}

Report pipeline_report(const workload::Pipeline& pipeline, const SweepRequest& request,
                       const glue::Catalogue& catalogue) {
  const auto answer = sweep_jobs(pipeline, request, catalogue);
  const whatif::PipelineSweep& sweep = answer->result();
  Report report = report_of(*answer, catalogue);
  report.picks = job_picks(sweep);
  if (sweep.recommended && !report.picks.empty())
    report.schedules.emplace_back(job_schedule(pipeline, *sweep.recommended, &sweep.today)).title =
        "As recommended";
  if (!sweep.today.failure) {
    report.schedules.emplace_back(job_schedule(pipeline, sweep.today, nullptr)).title =
        today_name(whatif::todays_config(request.space));
  }
  // Both have one axis.
  Duration length{};
  for (const Schedule& schedule : report.schedules) length = std::max(length, schedule.length);
  for (Schedule& schedule : report.schedules) {
    schedule.length = length;
    schedule.deadline = request.goal.deadline ? request.goal.deadline : pipeline.deadline;
  }
  return report;
}

Report any_report(const Subject& subject, const SweepRequest& request, const glue::Catalogue& catalogue) {
  if (const auto* job = std::get_if<whatif::LoadedJob>(&subject.evidence))
    return job_report(*job, request, catalogue);
  if (const auto* pipeline = std::get_if<workload::Pipeline>(&subject.evidence))
    return pipeline_report(*pipeline, request, catalogue);
  const auto answer = sweep_records(subject, request, catalogue);
  Report report = report_of(*answer, catalogue);
  report.choices = choices_of(answer->result(), report.answer.title, request.goal);
  return report;
}

}  // namespace

Report report(const Subject& subject, const SweepRequest& request, const glue::Catalogue& catalogue) {
  SweepRequest whole = request;
  whole.details = true;
  Report result;
  with_threads(request.options.threads, [&] { result = any_report(subject, whole, catalogue); });
  result.answer.warnings = result.notes.warnings();
  return result;
}

}  // namespace gluesim::answers
