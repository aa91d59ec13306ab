#include "models/answers/prediction.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/glue/used_settings.h"

namespace gluesim::answers {
namespace {

using whatif::Interval;
using whatif::Prediction;

constexpr std::size_t stages_shown = 12;

Table figures_table(const Prediction& prediction) {
  const whatif::Range range = prediction.range.value_or(whatif::Range());
  Table table{.columns = {{" "}, {"Predicted"}}};
  if (prediction.range) table.columns.push_back({"8 runs of 10"});
  table.rows = {{"Spark application", prediction.spark_time, span_text(range.spark_time)},
                {"Billed time", prediction.bill.execution_time, span_text(range.execution_time)},
                {"With the wait to start", prediction.bill.wall_time, span_text(range.wall_time)},
                {"Cost", prediction.bill.cost, span_text(range.cost)},
                {"DPU-seconds", Cell::count(std::llround(prediction.bill.dpu_seconds))}};
  return table;
}

void add_longest_stages(std::vector<whatif::StagePrediction> stages, Document& page) {
  if (stages.empty()) return;
  const bool spills =
      std::any_of(stages.begin(), stages.end(), [](const auto& one) { return one.spilled > Bytes(); });
  if (stages.size() > stages_shown) {
    page << Gap{}
         << fmt::format("The {} longest of {}:", stages_shown, count_of(std::ssize(stages), "stage"));
    std::stable_sort(stages.begin(), stages.end(),
                     [](const auto& a, const auto& b) { return a.end - a.start > b.end - b.start; });
    stages.resize(stages_shown);
    std::sort(stages.begin(), stages.end(), [](const auto& a, const auto& b) { return a.start < b.start; });
  }
  Table table{{{"Stage"}, {"Tasks"}, {"Start"}, {"End"}, {"Task time"}, {spills ? "Spilled" : ""}, {"Name"}}};
  for (const whatif::StagePrediction& stage : stages) {
    table.rows.push_back({Cell::number(stage.id, std::to_string(stage.id)), Cell::count(stage.tasks),
                          stage.start, stage.end, stage.task_time, stage.spilled, shorten(stage.name, 60)});
  }
  page << Gap{} << table;
}

JsonValue stages_json(const Prediction& prediction) {
  JsonValue stages = JsonValue::array();
  for (const whatif::StagePrediction& stage : prediction.stages) {
    stages.push(JsonValue::object({{"id", stage.id},
                                   {"name", stage.name},
                                   {"tasks", stage.tasks},
                                   {"start_seconds", stage.start},
                                   {"end_seconds", stage.end},
                                   {"task_seconds", stage.task_time},
                                   {"spilled_bytes", stage.spilled}}));
  }
  return stages;
}

struct PredictionAnswer : Answer {
  Prediction run;
  std::optional<std::vector<whatif::ScriptCost>> script;
  std::optional<double> runs_per_month;

  explicit PredictionAnswer(Prediction predicted) : run(std::move(predicted)) { notes = run.notes; }

  JsonValue figures() const override {
    JsonValue json = to_json(run);
    if (run.stages.empty()) json.set("stages", JsonValue::array());
    if (script) json.set("script_changes", to_json(*script, runs_per_month));
    return json;
  }
  Table table() const override { return prediction_table({&run}); }

  Document document() const override {
    const glue::Cluster& cluster = run.cluster;
    Document page;
    page << summary(run) + '.';
    if (!run.verdict.cause.empty())
      page << (run.verdict.near_limit ? "Close to a limit: " : "") + run.verdict.cause;
    if (!run.succeeds()) page << "The figures below are for a run that went on to its end.";
    if (run.partial) page << "Partial run: " + *run.partial;
    page << fmt::format("{} with {}, {:g} DPU, Glue {}, {} class, {}.",
                        count_of(cluster.hardware.executors, "executor"), count_of(run.slots, "task slot"),
                        cluster.workers * cluster.dpu_per_worker, cluster.glue_version,
                        workload::name_of(cluster.execution_class), cluster.region);
    if (2 * run.load.idle > run.spark_time)
      page << fmt::format("No task runs for {} of it; `gluesim explain` says why.",
                          format_duration(run.load.idle));
    if (script) page << script_list("The sample's script differs", *script, runs_per_month);
    add_longest_stages(run.stages, page << Gap{} << figures_table(run));
    return page << List{"Assumptions", notes.assumptions()};
  }
};

}  // namespace

std::string outcome_name(whatif::Outcome outcome) {
  return whatif::outcome_names.at(static_cast<std::size_t>(outcome));
}

std::string span_text(const Interval<Duration>& interval) {
  return format_duration(interval.low) + " to " + format_duration(interval.high);
}

std::string span_text(const Interval<Usd>& interval) {
  return format_usd(interval.low) + " to " + format_usd(interval.high);
}

JsonValue to_json(const Prediction& prediction) {
  JsonValue range;
  if (prediction.range) {
    range = JsonValue::object({{"spark_seconds", pair_json(prediction.range->spark_time)},
                               {"execution_seconds", pair_json(prediction.range->execution_time)},
                               {"wall_seconds", pair_json(prediction.range->wall_time)},
                               {"executor_seconds", pair_json(prediction.range->executor_time)},
                               {"cost_usd", pair_json(prediction.range->cost)}});
  }
  const whatif::Verdict& verdict = prediction.verdict;
  JsonValue json =
      JsonValue::object({{"config", config_json(prediction.cluster, prediction.slots)},
                         {"outcome", outcome_name(verdict.outcome)},
                         {"near_limit", verdict.near_limit},
                         {"cause", verdict.cause.empty() ? JsonValue() : JsonValue(verdict.cause)},
                         {"partial", prediction.partial},
                         {"spark_seconds", prediction.spark_time},
                         {"execution_seconds", prediction.bill.execution_time},
                         {"wall_seconds", prediction.bill.wall_time},
                         {"executor_seconds", prediction.executor_time},
                         {"dpu_seconds", JsonValue::rounded(prediction.bill.dpu_seconds, 3)},
                         {"cost_usd", prediction.bill.cost},
                         {"range", range}});
  if (!prediction.stages.empty()) json.set("stages", stages_json(prediction));
  if (!prediction.stages.empty() && prediction.range) {
    JsonValue doubts = JsonValue::object({});
    for (const auto& [cause, amount] : prediction.range->doubts) {
      if (amount > 0) doubts.set(std::string(cause), JsonValue::rounded(amount, 4));
    }
    json.set("doubts", doubts);
  }
  json.set("assumptions", prediction.notes.assumptions());
  json.set("warnings", prediction.notes.warnings());
  return json;
}

JsonValue to_json(const std::vector<whatif::ScriptCost>& costs, std::optional<double> runs_per_month) {
  JsonValue list = JsonValue::array();
  for (const whatif::ScriptCost& cost : costs) {
    list.push(JsonValue::object(
        {{"change", cost.change},
         {"adds_seconds", cost.time},
         {"adds_usd", cost.cost},
         {"adds_usd_per_month", runs_per_month ? JsonValue(cost.cost * *runs_per_month) : JsonValue()}}));
  }
  return list;
}

List script_list(std::string title, const std::vector<whatif::ScriptCost>& costs,
                 std::optional<double> runs_per_month) {
  List list{std::move(title)};
  for (const whatif::ScriptCost& cost : costs) list.items.push_back(describe(cost, runs_per_month));
  return list;
}

std::string summary(const Prediction& prediction, const std::optional<std::string>& label) {
  const std::string cluster = label.value_or(glue::describe(prediction.cluster));
  if (!prediction.succeeds()) {
    return fmt::format("{} fails ({})", cluster, outcome_name(prediction.verdict.outcome));
  }
  return fmt::format("{}, {}{}, {} {}", cluster, format_duration(prediction.bill.wall_time),
                     prediction.range ? " (" + span_text(prediction.range->wall_time) + ')' : "",
                     format_usd(prediction.bill.cost),
                     prediction.partial ? "for the recorded part only" : "a run");
}

Table prediction_table(const std::vector<const Prediction*>& predictions) {
  Table table;
  for (const char* key : {"worker_type",
                          "workers",
                          "auto_scaling",
                          "execution_class",
                          "glue_version",
                          "region",
                          "slots",
                          "data_scale",
                          "conf",
                          "outcome",
                          "partial",
                          "spark_seconds",
                          "execution_seconds",
                          "wall_seconds",
                          "dpu_seconds",
                          "cost_usd",
                          "wall_seconds_p10",
                          "wall_seconds_p90",
                          "cost_usd_p10",
                          "cost_usd_p90"}) {
    table.columns.push_back({.key = key});
  }
  for (const Prediction* prediction : predictions) {
    const glue::Cluster& cluster = prediction->cluster;
    const glue::Bill& bill = prediction->bill;
    std::vector<std::string> conf;
    for (const auto& [key, value] : glue::used_settings(prediction->config))
      conf.push_back(fmt::format("{}={}", key, value));
    std::vector<Cell> row = {cluster.worker_type,
                             Cell::count(cluster.workers),
                             cluster.auto_scaling ? "true" : "false",
                             workload::name_of(cluster.execution_class),
                             cluster.glue_version,
                             cluster.region,
                             Cell::count(prediction->slots),
                             Cell::number(prediction->config.data_scale.value_or(1), ""),
                             join(conf, " "),
                             outcome_name(prediction->verdict.outcome),
                             prediction->partial.value_or(""),
                             prediction->spark_time,
                             bill.execution_time,
                             bill.wall_time,
                             Cell::number(bill.dpu_seconds, ""),
                             bill.cost};
    if (const auto& range = prediction->range) {
      row.insert(row.end(), {range->wall_time.low, range->wall_time.high, range->cost.low, range->cost.high});
    }
    row.resize(table.columns.size());
    table.rows.push_back(std::move(row));
  }
  return table;
}

JsonValue config_json(const glue::Cluster& cluster, int slots) {
  JsonValue conf = JsonValue::object();
  for (const auto& [key, value] : glue::used_settings(cluster.asked)) conf.set(key, value);
  JsonValue sizes = JsonValue::object();
  for (const auto& [name, given] : cluster.asked.source_sizes)
    sizes.set(name, JsonValue::object({{"bytes", given.size}, {"files", given.files}}));
  return JsonValue::object({{"worker_type", cluster.worker_type},
                            {"workers", cluster.workers},
                            {"executors", cluster.hardware.executors},
                            {"slots", slots},
                            {"executor_cores", cluster.hardware.cores},
                            {"dpu", cluster.workers * cluster.dpu_per_worker},
                            {"auto_scaling", cluster.auto_scaling},
                            {"execution_class", workload::name_of(cluster.execution_class)},
                            {"glue_version", cluster.glue_version},
                            {"region", cluster.region},
                            {"price_per_dpu_hour", cluster.price_per_dpu_hour},
                            {"timeout_seconds", cluster.timeout},
                            {"max_retries", cluster.max_retries},
                            {"s3_shuffle", cluster.s3_shuffle},
                            {"data_scale", cluster.asked.data_scale.value_or(1)},
                            {"source_sizes", sizes},
                            {"conf", conf}});
}

AnyAnswer predict_job(const whatif::LoadedJob& job, const workload::Config& config,
                      const glue::Catalogue& catalogue) {
  Prediction prediction = whatif::predict(job.workload, config, {}, catalogue);
  whatif::note_idle_assumptions(job.workload, config, catalogue, prediction);
  auto answer = std::make_unique<PredictionAnswer>(std::move(prediction));
  if (!job.script.empty()) answer->script = whatif::price_changes(job.script, config, catalogue);
  answer->runs_per_month = job.workload.runs_per_month;
  return answer;
}

}  // namespace gluesim::answers
