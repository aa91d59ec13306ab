#include "models/answers/pipeline.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/answers/advice.h"
#include "models/answers/prediction.h"
#include "models/answers/report/job_change.h"
#include "models/answers/sweep.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/whatif/load.h"
#include "models/whatif/pipeline/options.h"
#include "models/whatif/pipeline/slack.h"
#include "models/whatif/pipeline/sweep.h"
#include "models/whatif/sweep/space.h"

namespace gluesim::answers {
namespace {

using whatif::JobRun;
using whatif::Pipeline;
using whatif::PipelineRun;

bool is_critical(const PipelineRun& run, std::size_t job) {
  return std::count(run.critical_path.begin(), run.critical_path.end(), job) > 0;
}

std::vector<std::string> critical_names(const PipelineRun& run) {
  std::vector<std::string> names;
  names.reserve(run.critical_path.size());
  for (const std::size_t job : run.critical_path) names.push_back(run.jobs[job].name);
  return names;
}

std::optional<Usd> monthly_cost(const Pipeline& pipeline, const PipelineRun& run) {
  return pipeline.runs_per_month ? std::optional(run.cost * *pipeline.runs_per_month) : std::nullopt;
}

/// What every job assumes stands once. The rest is under its job's name.
Notes all_notes(const PipelineRun& run) {
  Notes notes = run.notes;
  notes.add(Code::pipeline_range);
  for (const JobRun& job : run.jobs) {
    for (const Note& note : job.prediction.notes.all()) {
      const auto has_it = [&](const JobRun& other) { return other.prediction.notes.has(note); };
      const bool is_shared =
          note.level() == NoteLevel::assumption && std::all_of(run.jobs.begin(), run.jobs.end(), has_it);
      notes.add(Notes().add(note), is_shared ? "" : job.name);
    }
  }
  return notes;
}

std::string run_summary(const Pipeline& pipeline, const PipelineRun& run) {
  if (run.failure) return *run.failure + (run.failure->ends_with('.') ? "" : ".");
  const std::optional<Usd> monthly = monthly_cost(pipeline, run);
  return fmt::format("{}{} end to end, {} {}{}.", format_duration(run.wall_time),
                     run.wall_range ? " (" + span_text(*run.wall_range) + ")" : "", format_usd(run.cost),
                     run.partial ? "for the recorded parts only" : "a run",
                     monthly && !run.partial ? fmt::format(", {} a month", format_usd(*monthly)) : "");
}

JsonValue run_json(const Pipeline& pipeline, const PipelineRun& run) {
  const auto figure = [&](const JsonValue& value) { return run.failure ? JsonValue() : value; };
  JsonValue jobs = JsonValue::array();
  std::string outcome = run.failure ? "cannot_start" : "succeeds";
  const std::vector<Duration> slack = whatif::slack_of(pipeline, run);
  for (std::size_t i = 0; i < run.jobs.size(); ++i) {
    const JobRun& job = run.jobs[i];
    const whatif::Outcome own = job.prediction.verdict.outcome;
    if (outcome == "cannot_start" && own != whatif::Outcome::succeeds) outcome = outcome_name(own);
    jobs.push(JsonValue::object({{"name", job.name},
                                 {"start_seconds", figure(job.start)},
                                 {"end_seconds", figure(job.end)},
                                 {"queued_seconds", figure(job.queued)},
                                 {"slack_seconds", figure(slack[i])},
                                 {"prediction", to_json(job.prediction)}}));
  }
  JsonValue range;
  if (run.wall_range && run.cost_range) {
    range = JsonValue::object(
        {{"wall_seconds", pair_json(*run.wall_range)}, {"cost_usd", pair_json(*run.cost_range)}});
  }
  return JsonValue::object({{"name", pipeline.name},
                            {"outcome", outcome},
                            {"cause", run.failure},
                            {"partial", run.partial},
                            {"wall_seconds", figure(run.wall_time)},
                            {"cost_usd", figure(run.cost)},
                            {"runs_per_month", pipeline.runs_per_month},
                            {"cost_usd_per_month", figure(monthly_cost(pipeline, run))},
                            {"range", range},
                            {"critical_path", critical_names(run)},
                            {"peak_dpu", figure(run.peak_dpu)},
                            {"dpu_quota", pipeline.dpu_quota},
                            {"jobs", jobs},
                            {"assumptions", Notes().add(Code::pipeline_range).texts()},
                            {"warnings", all_notes(run).warnings()}});
}

/// With `today`, a column of the clusters that these replace.
Table jobs_table(const PipelineRun& run, const PipelineRun* today = nullptr) {
  const bool queues = std::any_of(run.jobs.begin(), run.jobs.end(),
                                  [](const JobRun& job) { return job.queued > Duration{}; });
  Table table{.columns = {{"Job", "job"},
                          {"Cluster", "cluster"},
                          {"", "worker_type"},
                          {"", "workers"},
                          {"", "outcome"},
                          {"Runtime", "wall_seconds"},
                          {"Cost", "cost_usd"},
                          {run.failure ? "" : "Start", "start_seconds"},
                          {run.failure ? "" : "End", "end_seconds"},
                          {queues ? "Queued" : "", "queued_seconds"},
                          {"", "critical"}}};
  if (today != nullptr) table.columns.push_back({"Today", "today"});
  for (std::size_t i = 0; i < run.jobs.size(); ++i) {
    const JobRun& job = run.jobs[i];
    const whatif::Prediction& prediction = job.prediction;
    const bool fails = !prediction.succeeds();
    const auto timed = [&](Duration time) { return run.failure ? Cell() : Cell(time); };
    table.rows.push_back({job.name, glue::describe(prediction.cluster), prediction.cluster.worker_type,
                          Cell::count(prediction.cluster.workers), outcome_name(prediction.verdict.outcome),
                          fails ? Cell() : Cell(prediction.bill.wall_time),
                          fails ? Cell() : Cell(prediction.bill.cost), timed(job.start), timed(job.end),
                          timed(job.queued), is_critical(run, i) ? "true" : "false",
                          today != nullptr ? glue::describe(today->jobs[i].prediction.cluster) : ""});
  }
  return table;
}

Document& add_details(const Pipeline& pipeline, const PipelineRun& run, const PipelineRun* today,
                      Document& page) {
  page << Gap{} << jobs_table(run, today);
  if (run.partial) page << Gap{} << "Partial run: " + *run.partial;
  if (!run.failure) page << Gap{} << critical_path_text(pipeline, run);
  return page << Topic::assumptions << List{"Assumptions", all_notes(run).assumptions()};
}

struct RunAnswer : Answer {
  const Pipeline& pipeline;
  PipelineRun run;
  std::optional<Duration> judged_end;  ///< What its deadline is held against.

  RunAnswer(const Pipeline& jobs, PipelineRun predicted, const glue::Catalogue& catalogue)
      : pipeline(jobs), run(std::move(predicted)) {
    notes = all_notes(run);
    if (pipeline.deadline && !run.partial) judged_end = whatif::end_with_heavy_runs(pipeline, run, catalogue);
  }

  JsonValue figures() const override {
    return run_json(pipeline, run)
        .set("deadline_seconds", pipeline.deadline)
        .set("meets_deadline", judged_end ? JsonValue(judged_end <= pipeline.deadline) : JsonValue());
  }

  Table table() const override { return jobs_table(run); }

  Document document() const override {
    std::string lead = pipeline.name + ": " + run_summary(pipeline, run);
    if (judged_end && pipeline.deadline && run.wall_range) {
      lead += fmt::format(" At the 90th percentile{} it {} its deadline of {}.",
                          judged_end > run.wall_range->high ? " of the heavy runs in its records" : "",
                          judged_end <= pipeline.deadline ? "meets" : "misses",
                          format_duration(*pipeline.deadline));
    }
    return add_details(pipeline, run, nullptr, Document() << lead);
  }
};

struct ChoiceAnswer : AnswerOf<whatif::PipelineSweep> {
  const Pipeline& pipeline;
  whatif::PipelineSweep swept;
  const std::optional<PipelineRun>& best = swept.recommended;
  workload::Config question;
  bool details;

  ChoiceAnswer(const Pipeline& jobs, whatif::PipelineSweep choice, const SweepRequest& request)
      : pipeline(jobs),
        swept(std::move(choice)),
        question(whatif::todays_config(request.space)),
        details(request.details) {
    notes = all_notes(best ? *best : swept.today).add(swept.notes);
    state_notes_on_runs(*this);
    met = best.has_value();
  }

  const whatif::PipelineSweep& result() const override { return swept; }

  Decision decision(std::size_t changed) const {
    Decision head{.name = pipeline.name,
                  .question = question,
                  .saving = swept.saving,
                  .runs_per_month = pipeline.runs_per_month};
    if (!swept.today.failure && !swept.today.partial) head.today = {swept.today.wall_time, swept.today.cost};
    if (swept.today.failure) head.action = "The pipeline fails";
    if (best) head.action = "Keep every job's cluster";
    if (best && changed > 0) {
      head.action = fmt::format("Change {} of {}", changed, count_of(std::ssize(best->jobs), "job"));
      head.pick = {best->wall_time, best->cost};
    }
    return head;
  }

  std::vector<std::string> changes() const {
    std::vector<std::string> lines;
    for (std::size_t i = 0; best && i < best->jobs.size(); ++i) {
      const whatif::Prediction& today = swept.today.jobs[i].prediction;
      const std::string from = label(today, today), to = label(best->jobs[i].prediction, today);
      if (from == to) continue;
      const auto timeout =
          change_between(today, best->jobs[i].prediction).value_or(JobChange()).timeout_minutes;
      lines.push_back(fmt::format("{}: from {} to {}{}", best->jobs[i].name, from, to,
                                  timeout ? fmt::format(", with a Timeout of {} minutes", *timeout) : ""));
    }
    return lines;
  }

  JsonValue figures() const override {
    JsonValue json = JsonValue::object({{"recommended", best ? run_json(pipeline, *best) : JsonValue()},
                                        {"reason", swept.reason},
                                        {"deadline_seconds", swept.deadline},
                                        {"proved_cheapest", best && !swept.least_possible},
                                        {"least_possible_usd", swept.least_possible},
                                        {"today", run_json(pipeline, swept.today)},
                                        {"skipped", swept.skipped}});
    return set_saving(json, swept.keeps_today, swept.saving, pipeline.runs_per_month);
  }

  Table table() const override {
    Table jobs = jobs_table(best.value_or(PipelineRun{}), &swept.today);
    jobs.why_empty = swept.reason;
    return jobs;
  }

  Document document() const override {
    Screen screen(details);
    const std::vector<std::string> changed = changes();
    screen.head(decision(changed.size()))
        .say(swept.reason + (best ? ": " + run_summary(pipeline, *best) : ""));
    screen.say_today(question, swept.keeps_today, run_summary(pipeline, swept.today));
    if (swept.saving && !swept.keeps_today)
      screen.say(saving_text(*swept.saving, swept.today.cost, pipeline.runs_per_month));
    if (best) screen.say("How sure: the time in brackets has every job at its own 10th and 90th percentile");
    if (best && swept.least_possible) {
      screen.say(
          fmt::format("The search stopped short of a proof. No choice that is as fast costs less than {}",
                      format_usd(*swept.least_possible)));
    }
    say_notes_on_runs(*this, screen);

    screen.offer_items(
        {fmt::format("The change to make, in {}", count_of(std::ssize(changed), "job")), changed});
    screen.turn_to(Topic::comparison).offer_items({"Skipped", swept.skipped});
    Document rest;
    return std::move(screen).finish(
        add_details(pipeline, best ? *best : swept.today, best ? &swept.today : nullptr, rest),
        "every job, the critical path and the assumptions");
  }
};

}  // namespace

std::string critical_path_text(const Pipeline& pipeline, const PipelineRun& run) {
  std::string path = join(critical_names(run), ", then ");
  if (run.waited > Duration())
    path += fmt::format("{}{} of waiting", path.empty() ? "" : ", with ", format_duration(run.waited));
  return fmt::format("Critical path: {}. At most {:g} DPU at once{}.", path, run.peak_dpu,
                     pipeline.dpu_quota ? fmt::format(", of a quota of {:g}", *pipeline.dpu_quota) : "");
}

AnyAnswer predict_jobs(const Pipeline& pipeline, const workload::Config& config,
                       const glue::Catalogue& catalogue) {
  return std::make_unique<RunAnswer>(pipeline, whatif::predict_pipeline(pipeline, config, {}, catalogue),
                                     catalogue);
}

std::unique_ptr<const AnswerOf<whatif::PipelineSweep>> sweep_jobs(const Pipeline& pipeline,
                                                                  const SweepRequest& request,
                                                                  const glue::Catalogue& catalogue) {
  return std::make_unique<ChoiceAnswer>(
      pipeline, whatif::sweep_pipeline(pipeline, request.space, request.goal, request.options, catalogue),
      request);
}

}  // namespace gluesim::answers
