#include "models/answers/records.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/answers/advice.h"
#include "models/answers/prediction.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/base/timestamp.h"
#include "models/whatif/records/estimate.h"

namespace gluesim::answers {
namespace {

using fit::JobHistory;
using fit::PastRun;
using whatif::Advice;
using whatif::Estimate;

constexpr std::size_t rows_shown = 20;

std::vector<std::string> names_in(const Subject& subject) {
  const auto& records = std::get<recording::Records>(subject.evidence);
  std::vector<std::string> names = fit::job_names(records);
  if (!names.empty()) return names;
  if (!records.flows.empty())
    throw InputError(subject.inputs.front() +
                     ": it defines a pipeline; make a pipeline file of it with `gluesim import`");
  throw InputError(
      subject.inputs.front() +
      (records.metrics.empty() && records.notes.warnings().empty()
           ? ": it lists no job and no run"
           : ": metrics do not say what cluster they are of; add the answer of `aws glue get-job-run`"));
}

JobHistory named_history(const Subject& subject, const std::string& name, const glue::Catalogue& catalogue) {
  try {
    return fit::history_of(std::get<recording::Records>(subject.evidence), name, catalogue);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", join(subject.inputs, ", "), error.what()));
  }
}

JobHistory one_history(const Subject& subject, const glue::Catalogue& catalogue) {
  const auto& records = std::get<recording::Records>(subject.evidence);
  std::vector<std::string> names = names_in(subject);
  // The answer of get-jobs may stand beside one job's runs.
  if (names.size() > 1 && !records.runs.empty()) names = fit::job_names({.runs = records.runs});
  if (names.size() > 1) {
    throw InputError(
        fmt::format("{}: these records are of {}, such as {} and {}; give one job's, or use `gluesim fleet`",
                    subject.inputs.front(), count_of(std::ssize(names), "job"), in_quotes(names[0]),
                    in_quotes(names[1])));
  }
  return named_history(subject, names.front(), catalogue);
}

std::string basis_name(whatif::Basis basis) {
  constexpr const char* names[] = {"runs", "curve", "metrics"};
  return names[static_cast<int>(basis)];
}

/// The fields of a prediction. Those that only a log can tell are null.
JsonValue to_json(const Estimate& estimate) {
  const glue::Cluster& cluster = estimate.cluster;

  const JsonValue range = JsonValue::object({{"spark_seconds", JsonValue()},
                                             {"execution_seconds", pair_json(estimate.execution_time)},
                                             {"wall_seconds", pair_json(estimate.wall_time)},
                                             {"cost_usd", pair_json(estimate.cost)}});
  return JsonValue::object(
      {{"config", config_json(cluster, cluster.hardware.executors * cluster.hardware.cores)},
       {"basis", basis_name(estimate.basis)},
       {"outcome", estimate.ruled_out ? JsonValue() : JsonValue("succeeds")},
       {"ruled_out", estimate.ruled_out},
       {"spark_seconds", JsonValue()},
       {"execution_seconds", estimate.bill.execution_time},
       {"wall_seconds", estimate.bill.wall_time},
       {"executor_seconds", JsonValue()},
       {"dpu_seconds", JsonValue::rounded(estimate.bill.dpu_seconds, 3)},
       {"cost_usd", estimate.bill.cost},
       {"range", range}});
}

std::string summary(const Estimate& estimate) {
  return fmt::format("{}, {} ({}), {} a run", glue::describe(estimate.cluster),
                     format_duration(estimate.bill.wall_time), span_text(estimate.wall_time),
                     format_usd(estimate.bill.cost));
}

/// People get a sample of a long list, with the rows that the answer names.
Table estimate_table(const Advice& advice, bool every_row) {
  const bool prices_differ =
      std::any_of(advice.candidates.begin(), advice.candidates.end(), [&](const Estimate& row) {
        return row.cluster.region != advice.today.cluster.region ||
               row.cluster.price_per_dpu_hour != advice.today.cluster.price_per_dpu_hour;
      });
  Table table{.columns = {{"Cluster"},
                          {"", "worker_type"},
                          {"", "workers"},
                          {prices_differ ? "Region" : "", "region"},
                          {prices_differ ? "DPU-hour" : "", "usd_per_dpu_hour"},
                          {"Billed", "execution_seconds"},
                          {"Time", "wall_seconds"},
                          {"Range"},
                          {"", "wall_seconds_p10"},
                          {"", "wall_seconds_p90"},
                          {"Cost", "cost_usd"},
                          {"From", "basis"},
                          {"Ruled out", "ruled_out"}}};
  const std::size_t step = every_row ? 1 : advice.candidates.size() / rows_shown + 1;
  for (std::size_t i = 0; i < advice.candidates.size(); ++i) {
    const Estimate& row = advice.candidates[i];
    if (i % step != 0 && i != advice.recommended && row.basis != whatif::Basis::runs) continue;
    table.rows.push_back({glue::describe(row.cluster), row.cluster.worker_type,
                          Cell::count(row.cluster.workers), row.cluster.region,
                          row.cluster.price_per_dpu_hour, row.bill.execution_time, row.bill.wall_time,
                          span_text(row.wall_time), row.wall_time.low, row.wall_time.high, row.bill.cost,
                          basis_name(row.basis), row.ruled_out.value_or("")});
  }
  return table;
}

std::optional<std::string> start_of(const PastRun& run) {
  return run.started_epoch_ms ? std::optional(format_timestamp(*run.started_epoch_ms)) : std::nullopt;
}

Usd total_cost(const JobHistory& history) {
  Usd total;
  for (const PastRun& run : history.runs) total = total + run.cost;
  return total;
}

std::optional<double> peak(const fit::Usage::Series& series) {
  return series.values.empty() ? std::nullopt
                               : std::optional(*std::max_element(series.values.begin(), series.values.end()));
}

JsonValue to_json(const JobHistory& history) {
  JsonValue runs = JsonValue::array();
  for (const PastRun& run : history.runs) {
    runs.push(JsonValue::object({{"id", run.id},
                                 {"state", run.state},
                                 {"attempt", run.attempt},
                                 {"started", start_of(run)},
                                 {"cluster", run.tariff->cluster},
                                 {"execution_seconds", run.execution_time},
                                 {"wall_seconds", run.wall_time},
                                 {"dpu_seconds", JsonValue::rounded(run.dpu_seconds, 3)},
                                 {"cost_usd", run.cost},
                                 {"bytes_read", run.usage.read},
                                 {"peak_needed_executors", peak(run.usage.needed_executors)},
                                 {"peak_utilisation", peak(run.usage.utilisation)},
                                 {"peak_heap_share", run.usage.peak_heap},
                                 {"error", run.error}}));
  }
  const workload::Config defined = history.defined.value_or(workload::Config());
  return JsonValue::object({{"name", history.name},
                            {"not_modelled", history.not_modelled},
                            {"worker_type", defined.worker_type},
                            {"workers", defined.workers},
                            {"glue_version", defined.glue_version},
                            {"bookmarks", history.bookmarks},
                            {"cost_usd", total_cost(history)},
                            {"runs", runs}});
}

Document& describe(const JobHistory& history, Document& page) {
  const auto succeeded = std::count_if(history.runs.begin(), history.runs.end(),
                                       [](const PastRun& run) { return run.succeeded(); });
  std::string lead = fmt::format("{}: {}", history.name, count_of(std::ssize(history.runs), "ended run"));
  lead += history.runs.empty() ? "."
                               : fmt::format(", of which {} succeeded, costing {} in all.", succeeded,
                                             format_usd(total_cost(history)));
  if (history.defined && history.defined->workers) {
    lead += fmt::format(" It is defined as {} x {}.", *history.defined->workers,
                        history.defined->worker_type.value_or("G.1X"));
  }
  if (history.not_modelled) lead += fmt::format(" It is {}, which is not modelled.", *history.not_modelled);
  if (history.runs.empty()) return page << lead;
  Table table{.columns = {{"Started"}, {"Run"}, {"State"}, {"Cluster"}, {"Billed"}, {"Cost"}, {"Read"}}};
  for (const PastRun& run : history.runs) {
    if (table.rows.size() == rows_shown) break;
    const std::string retry = run.attempt > 0 ? fmt::format(" (retry {})", run.attempt) : "";
    table.rows.push_back({start_of(run).value_or(""), shorten(run.id, 14) + retry, run.state,
                          run.tariff->cluster, run.execution_time, run.cost,
                          run.usage.read ? Cell(*run.usage.read) : Cell()});
  }
  if (history.runs.size() > rows_shown) lead += fmt::format(" These are the newest {}.", rows_shown);
  return page << lead << Gap{} << table << Gap{};
}

struct HistoryAnswer : Answer {
  std::vector<JobHistory> jobs;

  JsonValue figures() const override {
    JsonValue list = JsonValue::array(), json = JsonValue::object({{"kind", "run_records"}});
    for (const JobHistory& history : jobs) list.push(to_json(history));
    for (const char* key : {"spark_version", "spark_seconds", "complete", "executors", "task_attempts"})
      json.set(key, {});
    return json.set("jobs", list).set("assumptions", notes.assumptions()).set("warnings", notes.warnings());
  }

  Document document() const override {
    Document page;
    for (const JobHistory& history : jobs) describe(history, page);
    return page << notes.assumptions().back();
  }
};

struct AdviceAnswer : AnswerOf<Advice> {
  Advice advice;
  JsonValue json;

  explicit AdviceAnswer(Advice given) : advice(std::move(given)) { notes = advice.notes; }

  const Advice& result() const override { return advice; }

  JsonValue figures() const override {
    return JsonValue(json)
        .set("trial", advice.trial)
        .set("assumptions", advice.notes.assumptions())
        .set("warnings", advice.notes.warnings());
  }

  Table table() const override { return estimate_table(advice, true); }
};

constexpr const char* not_simulated = "This is from run records, with no log, and is not simulated.";

struct EstimateAnswer : AdviceAnswer {
  using AdviceAnswer::AdviceAnswer;

  Document document() const override {
    Document page;
    page << summary(advice.candidates.front()) + '.' << not_simulated << Gap{}
         << estimate_table(advice, false);
    if (advice.trial) page << Gap{} << "The trial to make: " + *advice.trial;
    return page << List{"Assumptions", notes.assumptions()};
  }
};

struct SizeAnswer : AdviceAnswer {
  using AdviceAnswer::AdviceAnswer;

  std::string name;
  bool details = false;

  /// The pick, unless it is to change nothing.
  const Estimate* change() const {
    return advice.recommended && !advice.keeps_today ? &advice.candidates[*advice.recommended] : nullptr;
  }

  Document document() const override {
    Screen screen(details);
    const Estimate* const pick = advice.keeps_today ? &advice.today : change();
    Decision head{.name = name,
                  .today = {{advice.today.bill.wall_time, advice.today.bill.cost}},
                  .saving = advice.saving,
                  .runs_per_month = advice.runs_per_month,
                  .timeout = advice.suggested_timeout};
    if (pick != nullptr)
      head.action = (advice.keeps_today ? "Keep " : "Change to ") + glue::describe(pick->cluster);
    if (pick != nullptr && !advice.keeps_today) head.pick = {pick->bill.wall_time, pick->bill.cost};
    screen.head(head).say(pick != nullptr ? advice.reason + ": " + summary(*pick) : advice.reason);
    if (!advice.keeps_today) screen.say("Today: " + summary(advice.today));
    if (change() != nullptr && advice.saving) {
      screen.say(saving_text(*advice.saving, advice.today.bill.cost, advice.runs_per_month));
      screen.say(fmt::format(
          "How sure, from its {}: a usual run is billed {} at most, against {} today, noise aside",
          basis_name(change()->basis), format_duration(change()->judged_time),
          format_duration(advice.today.judged_time)));
    }
    screen.say(not_simulated);
    say_notes_on_runs(*this, screen);
    if (advice.suggested_timeout) screen.say(timeout_text(*advice.suggested_timeout));
    if (change() != nullptr)
      screen.offer(change_to_make(as_prediction(*change()), as_prediction(advice.today)));
    if (advice.trial) screen.offer(Document() << Gap{} << "The trial to make: " + *advice.trial);
    screen.offer_items({"Not answered", advice.skipped});
    Document rest;
    if (!advice.candidates.empty()) rest << Gap{} << estimate_table(advice, false);
    return std::move(screen).finish(rest << Topic::assumptions << List{"Assumptions", notes.assumptions()},
                                    "every size and the assumptions");
  }
};

}  // namespace

whatif::Prediction as_prediction(const Estimate& estimate) {
  return {.config = estimate.cluster.asked,
          .cluster = estimate.cluster,
          .bill = estimate.bill,
          .range = whatif::Range{.wall_time = estimate.wall_time, .cost = estimate.cost}};
}

AnyAnswer inspect_records(const Subject& subject, const glue::Catalogue& catalogue) {
  auto answer = std::make_unique<HistoryAnswer>();
  for (const std::string& name : names_in(subject))
    answer->notes.add(answer->jobs.emplace_back(named_history(subject, name, catalogue)).notes);
  answer->notes.add(Code::history_prices, catalogue.default_region);
  return answer;
}

AnyAnswer predict_records(const Subject& subject, const workload::Config& config,
                          const glue::Catalogue& catalogue) {
  auto answer =
      std::make_unique<EstimateAnswer>(whatif::estimate(one_history(subject, catalogue), config, catalogue));
  const Estimate& estimate = answer->advice.candidates.front();
  if (estimate.ruled_out) answer->notes.add(Code::estimate_ruled_out, *estimate.ruled_out);
  answer->json = to_json(estimate).set("stages", JsonValue::array());
  return answer;
}

std::unique_ptr<const AnswerOf<Advice>> sweep_records(const Subject& subject, const SweepRequest& request,
                                                      const glue::Catalogue& catalogue) {
  const JobHistory history = one_history(subject, catalogue);
  auto answer = std::make_unique<SizeAnswer>(whatif::advise(history, request.space, request.goal, catalogue));
  answer->name = history.name;
  answer->details = request.details;
  state_notes_on_runs(*answer);
  const Advice& advice = answer->advice;
  const Estimate* const pick = advice.recommended ? &advice.candidates[*advice.recommended] : nullptr;
  JsonValue candidates = JsonValue::array();
  for (const Estimate& candidate : advice.candidates) candidates.push(to_json(candidate));
  answer->json = JsonValue::object({{"recommended", pick != nullptr ? to_json(*pick) : JsonValue()},
                                    {"reason", advice.reason},
                                    {"today", to_json(advice.today)},
                                    {"candidates", candidates},
                                    {"skipped", advice.skipped}});
  set_saving(answer->json, advice.keeps_today, advice.saving, advice.runs_per_month)
      .set("suggested_timeout_seconds", advice.suggested_timeout)
      .set("change", answer->change() == nullptr ? JsonValue()
                                                 : change_json(history.name, as_prediction(*answer->change()),
                                                               as_prediction(advice.today)));
  // With no goal, that no listed size is better than today's is an answer. That the records cannot tell is
  // none.
  answer->met = pick != nullptr || advice.keeps_today ||
                !(request.goal.deadline || request.goal.budget || advice.trial);
  return answer;
}

}  // namespace gluesim::answers
