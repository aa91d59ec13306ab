#include "models/answers/sweep.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "models/answers/advice.h"
#include "models/answers/prediction.h"
#include "models/answers/sweep_tables.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/glue/used_settings.h"

namespace gluesim::answers {
namespace {

using whatif::Candidate;

using whatif::Prediction;
using whatif::Sweep;

JsonValue run_json(const Prediction& run, std::optional<Duration> deadline) {
  JsonValue json = to_json(run);
  if (deadline) {
    const std::optional<double> chance = whatif::chance_within(run, *deadline);
    json.set("chance_of_meeting_deadline", chance ? JsonValue::rounded(*chance, 3) : JsonValue());
  }
  return json;
}

JsonValue comparison_json(const Sweep& sweep, const whatif::Comparison& comparison) {
  const whatif::Difference& difference = comparison.difference;
  return JsonValue::object(
      {{"candidate", label(sweep.candidates[comparison.candidate].prediction, sweep.today)},
       {"against", label(sweep.candidates[comparison.against].prediction, sweep.today)},
       {"wall_seconds", difference.time},
       {"cost_usd", difference.cost},
       {"range", JsonValue::object({{"wall_seconds", pair_json(difference.time_range)},
                                    {"cost_usd", pair_json(difference.cost_range)}})},
       {"time_too_close_to_call", difference.time_too_close},
       {"cost_too_close_to_call", difference.cost_too_close}});
}

std::string trouble(const whatif::Verdict& verdict) {
  if (verdict.cause.empty()) return "";
  return (verdict.near_limit ? ". It is close to a limit: " : ": ") + verdict.cause;
}

Table candidates_table(const Sweep& sweep) {
  std::vector<const Prediction*> predictions;
  predictions.reserve(sweep.candidates.size());
  for (const Candidate& candidate : sweep.candidates) predictions.push_back(&candidate.prediction);
  Table table = prediction_table(predictions);
  for (const char* key : {"label", "on_frontier", "recommended", "ruled_out"})
    table.columns.push_back({.key = key});
  for (std::size_t i = 0; i < sweep.candidates.size(); ++i) {
    const Candidate& candidate = sweep.candidates[i];
    table.rows[i].insert(
        table.rows[i].end(),
        {label(candidate.prediction, sweep.today), candidate.on_frontier ? "true" : "false",
         i == sweep.recommended ? "true" : "false", text_of(candidate.ruled_out).value_or("")});
  }
  return table;
}

JsonValue sweep_json(const Sweep& sweep, const std::string& job_name) {
  const auto candidate_json = [&](std::optional<std::size_t> position) {
    if (!position) return JsonValue();
    const Candidate& candidate = sweep.candidates[*position];
    JsonValue json = run_json(candidate.prediction, sweep.deadline);
    json.set("on_frontier", candidate.on_frontier)
        .set("ruled_out", text_of(candidate.ruled_out))
        .set("screened", candidate.screened);
    return json;
  };
  JsonValue candidates = JsonValue::array(), comparisons = JsonValue::array(), trial;
  for (std::size_t i = 0; i < sweep.candidates.size(); ++i) candidates.push(candidate_json(i));
  for (const whatif::Comparison& comparison : sweep.comparisons)
    comparisons.push(comparison_json(sweep, comparison));
  if (sweep.trial) {
    trial = JsonValue::object({{"run", candidate_json(sweep.trial->candidate)},
                               {"reason", sweep.trial->reason},
                               {"warning", trial_warning}});
  }
  JsonValue json =
      JsonValue::object({{"recommended", candidate_json(sweep.recommended)},
                         {"reason", sweep.reason},
                         {"today", run_json(sweep.today, sweep.deadline)},
                         {"same_type", candidate_json(sweep.same_type)},
                         {"nearly_as_fast", candidate_json(sweep.nearly_as_fast)},
                         {"cheapest", candidate_json(sweep.cheapest)},
                         {"fastest", candidate_json(sweep.fastest)},
                         {"plateau", candidate_json(sweep.plateau)},
                         {"flex", sweep.flex ? run_json(*sweep.flex, sweep.deadline) : JsonValue()},
                         {"suggested_timeout_seconds", sweep.suggested_timeout},
                         {"trial", trial},
                         {"comparisons", comparisons},
                         {"has_today", sweep.has_today},
                         {"bounded", sweep.bounded},
                         {"skipped", sweep.skipped},
                         {"warnings", sweep.notes.warnings()}});
  JsonValue alternatives = JsonValue::array(), change;
  for (const auto& [candidate, risk] : sweep.alternatives)
    alternatives.push(candidate_json(candidate).set("risk", risk.text()));
  if (sweep.recommended && !sweep.keeps_today)
    change = change_json(job_name, sweep.candidates[*sweep.recommended].prediction, sweep.today);
  set_saving(json, sweep.keeps_today, sweep.saving, sweep.runs_per_month)
      .set("change", change)
      .set("alternatives", alternatives)
      .set("assumptions", sweep.notes.assumptions())
      .set("candidates", std::move(candidates));
  return json;
}

std::string_view basis_of(workload::Evidence evidence) {
  switch (evidence) {
    case workload::Evidence::event_log:
      return "from an event log";
    case workload::Evidence::driver_log:
      return "from a driver log, which has no sizes";
    case workload::Evidence::calibrated_scenario:
      return "from a calibrated scenario";
    case workload::Evidence::given_durations:
      return "if the scenario's times are right";
    case workload::Evidence::default_rates:
      break;
  }
  return "from default rates and no run";
}

class SweepAnswer : public AnswerOf<Sweep> {
 public:
  SweepAnswer(Sweep sweep, const workload::Workload& job, const SweepRequest& request)
      : sweep_(std::move(sweep)), job_(job), details_(request.details) {
    notes = sweep_.notes;
    state_notes_on_runs(*this);
    for (const std::string& reason : sweep_.skipped) stated.add(Code::skipped, reason);
    // That none of a list is fast enough to replace today's configuration is an answer too.
    const bool is_free = !request.goal.deadline && !request.goal.budget;
    met = sweep_.recommended || sweep_.keeps_today ||
          (is_free && sweep_.is_judged && sweep_.today.succeeds() && !sweep_.frontier.empty());
  }

  const Sweep& result() const override { return sweep_; }
  JsonValue figures() const override { return sweep_json(sweep_, job_.name); }
  Table table() const override { return candidates_table(sweep_); }

  Document document() const override {
    Screen screen(details_);
    decide(screen);
    if (const Prediction* changed = change()) screen.offer(change_to_make(*changed, sweep_.today));
    screen.offer_items({"Not picked, for its risk", alternatives()});
    screen.turn_to(Topic::comparison);
    // A short list is the user's own, and its figures are what was asked for.
    const bool has_table = tables_.shows_all() && screen.offer(tables_.frontier());
    screen.offer_items({"Skipped", sweep_.skipped});
    screen.offer_items({"Compared in pairs", tables_.comparisons()});
    if (sweep_.trial) {
      screen.turn_to(Topic::decision)
          .offer(
              Document() << Gap{}
                         << fmt::format("One trial run would settle it: {}. {} Give gluesim its log too. {}",
                                        tables_.name(sweep_.trial->candidate), sweep_.trial->reason,
                                        trial_warning));
    }
    screen.turn_to(Topic::comparison).offer_items({"Other choices", other_lines()});
    Document rest = has_table ? Document() : tables_.frontier();
    rest << tables_.chart() << List{"Ruled out", tables_.ruled_out()} << Topic::assumptions
         << List{"Assumptions", notes.assumptions()};
    return std::move(screen).finish(
        rest, fmt::format("the frontier, every other choice, what was {}ruled out, and the assumptions",
                          sweep_.skipped.empty() ? "" : "skipped or "));
  }

 private:
  const Prediction& run(std::size_t candidate) const { return tables_.run(candidate); }
  /// The pick, unless it is to change nothing.
  const Prediction* change() const {
    return sweep_.recommended && !sweep_.keeps_today ? &run(*sweep_.recommended) : nullptr;
  }

  std::string described(const Prediction& prediction) const {
    return summary(prediction, label(prediction, sweep_.today));
  }

  std::string how_sure(const Prediction& pick) const {
    std::vector<std::string> parts;
    if (const std::string chance = tables_.chance(pick); !chance.empty())
      parts.push_back("the chance of meeting the deadline is " + chance);
    if (sweep_.saving && change() && pick.range) {
      const whatif::Difference by = whatif::difference(pick, sweep_.today);
      const auto money = [](Usd more) {
        return more > Usd() ? format_usd(more) + " more" : format_usd({std::abs(more.dollars)}) + " less";
      };
      parts.push_back(fmt::format("8 runs of 10 cost from {} to {} than today, and 9 of 10 take {}",
                                  money(by.cost_range.low), money(by.cost_range.high),
                                  by.time_range.high > Duration()
                                      ? "at most " + format_duration(by.time_range.high) + " longer"
                                      : "no longer"));
    }
    if (parts.empty()) parts.emplace_back("the time in brackets holds for 8 runs of 10");
    return fmt::format("How sure, {}: {}", basis_of(job_.evidence), join(parts, "; "));
  }

  Decision decision(const Prediction* pick) const {
    const Prediction& today = sweep_.today;
    Decision head{.name = job_.name,
                  .question = today.config,
                  .saving = sweep_.saving,
                  .runs_per_month = sweep_.runs_per_month,
                  .chance = tables_.chance(pick ? *pick : today),
                  .timeout = sweep_.suggested_timeout,
                  .has_today = sweep_.has_today};
    if (sweep_.has_today && !today.succeeds()) head.action = "Today's cluster fails";
    if (pick)
      head.action = (!sweep_.has_today ? "Use " : change() ? "Change to " : "Keep ") + label(*pick, today);
    if (sweep_.has_today && today.succeeds() && !today.partial)
      head.today = {today.bill.wall_time, today.bill.cost};
    if (pick && change()) head.pick = {pick->bill.wall_time, pick->bill.cost};
    if (!pick && !head.today) head.chance.clear();
    if (!pick && sweep_.deadline && sweep_.is_judged && sweep_.fastest) {
      const glue::Bill& bill = run(*sweep_.fastest).bill;
      head.nearest = {"Fastest choice", format_duration(bill.wall_time),
                      fmt::format("{}, {} a run", tables_.name(*sweep_.fastest), format_usd(bill.cost))};
    }
    return head;
  }

  void decide(Screen& screen) const {
    const Prediction& today = sweep_.today;
    const Prediction* const pick = sweep_.keeps_today ? &today : change();
    screen.head(decision(pick)).say(pick ? sweep_.reason + ": " + described(*pick) : sweep_.reason);
    if (job_.notes.has(Code::script_changed)) screen.say("All of this is with the sample's changed script");
    screen.say_today(today.config, sweep_.keeps_today || !sweep_.has_today,
                     summary(today) + trouble(today.verdict));
    if (change() && sweep_.saving)
      screen.say(saving_text(*sweep_.saving, today.bill.cost, sweep_.runs_per_month));
    if (pick) screen.say(how_sure(*pick));
    say_notes_on_runs(*this, screen);
    const bool waits = pick != nullptr && pick->cluster.execution_class == workload::ExecutionClass::flex;
    if (sweep_.suggested_timeout)
      screen.say(timeout_text(*sweep_.suggested_timeout) + (waits ? ", not counting the wait to start" : ""));
  }

  std::vector<std::string> alternatives() const {
    std::vector<std::string> lines;
    for (const auto& [candidate, risk] : sweep_.alternatives)
      lines.push_back(fmt::format("{}. {}", described(run(candidate)), risk.text()));
    return lines;
  }

  std::vector<std::string> other_lines() const {
    std::vector<std::string> choices;
    for (const auto& [title, choice, against] : other_choices(sweep_)) {
      const std::string chance = sweep_.flex && choice == &*sweep_.flex ? tables_.chance(*choice) : "";
      choices.push_back(
          fmt::format("{}: {}.{}{}", title, described(*choice), against ? ' ' + against->text() : "",
                      chance.empty() ? "" : " Its chance of meeting the deadline is " + chance + '.'));
    }
    if (sweep_.is_judged && sweep_.plateau) {
      choices.push_back(fmt::format("More workers buy nothing once there are {}, at {}.",
                                    tables_.name(*sweep_.plateau),
                                    format_duration(run(*sweep_.plateau).bill.wall_time)));
    }
    return choices;
  }

  Sweep sweep_;
  SweepTables tables_{sweep_};
  const workload::Workload& job_;
  bool details_;
};

}  // namespace

std::string label(const Prediction& candidate, const Prediction& today) {
  const glue::Cluster &cluster = candidate.cluster, &now = today.cluster;
  const workload::Config& asked = candidate.config;
  std::vector<std::string> parts = {glue::describe(cluster)};
  // A log's own heap is worth a word only where it is what the job lacks.
  if (cluster.worker_type == now.worker_type && (!today.succeeds() || today.verdict.near_limit)) {
    const spark::Hardware &has = cluster.hardware, &had = now.hardware;
    if (has.executor_heap != had.executor_heap || has.driver_heap != had.driver_heap) {
      const Bytes before = has.executor_heap != had.executor_heap ? had.executor_heap : had.driver_heap;
      parts.push_back(fmt::format("with its full heap of {:.3g} GiB and not {:.3g} GiB",
                                  has.executor_heap / gib(1), before / gib(1)));
    }
  }
  if (cluster.glue_version != now.glue_version) parts.push_back("Glue " + cluster.glue_version);
  if (cluster.region != now.region) parts.push_back(cluster.region);
  if (asked.executor_cores) parts.push_back(count_of(*asked.executor_cores, "core"));
  if (cluster.s3_shuffle != now.s3_shuffle)
    parts.emplace_back(cluster.s3_shuffle ? "S3 shuffle" : "disk shuffle");
  if (asked.timeout) parts.push_back("timeout " + format_duration(*asked.timeout));
  if (cluster.max_retries != now.max_retries)
    parts.push_back(fmt::format("MaxRetries {}", cluster.max_retries));
  if (asked.price_per_dpu_hour != today.config.price_per_dpu_hour)
    parts.push_back(format_usd(cluster.price_per_dpu_hour) + " a DPU-hour");
  if (asked.data_scale != today.config.data_scale)
    parts.push_back(fmt::format("data x {:g}", asked.data_scale.value_or(1)));
  for (const auto& [key, value] : glue::used_settings(asked))
    parts.push_back(fmt::format("{}={}", key, value));
  return join(parts, ", ");
}

std::vector<OtherChoice> other_choices(const Sweep& sweep) {
  std::vector<OtherChoice> choices;
  if (!sweep.is_judged) return choices;
  std::vector<std::optional<std::size_t>> named = {sweep.recommended};
  for (const whatif::Alternative& alternative : sweep.alternatives) named.emplace_back(alternative.candidate);
  const auto add = [&](const char* title, std::optional<std::size_t> position) {
    if (!position || std::count(named.begin(), named.end(), position) > 0) return;
    named.push_back(position);
    const Candidate& candidate = sweep.candidates[*position];
    if (!sweep.has_today || label(candidate.prediction, sweep.today) != label(sweep.today, sweep.today))
      choices.push_back({title, &candidate.prediction, candidate.ruled_out});
  };
  add("Changing only the worker count", sweep.same_type);
  add("Nearly as fast, for less", sweep.nearly_as_fast);
  if (sweep.flex) choices.push_back({"If it can wait to start, and lose a worker", &*sweep.flex});
  // Today's may be on no list that the user gave.
  const bool today_is_cheaper =
      sweep.keeps_today && sweep.cheapest &&
      sweep.today.bill.cost < sweep.candidates[*sweep.cheapest].prediction.bill.cost;
  add(today_is_cheaper ? "Cheapest of the others" : "Cheapest", sweep.cheapest);
  add("Fastest", sweep.fastest);
  return choices;
}

std::unique_ptr<const AnswerOf<Sweep>> sweep_job(const whatif::LoadedJob& job, const SweepRequest& request,
                                                 const glue::Catalogue& catalogue) {
  return std::make_unique<SweepAnswer>(
      whatif::sweep(job.workload, request.space, request.goal, request.options, catalogue), job.workload,
      request);
}

}  // namespace gluesim::answers
