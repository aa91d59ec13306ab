#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>

#include "models/answers/inspect_scenario.h"
#include "models/answers/questions.h"
#include "models/answers/records.h"
#include "models/base/json_value.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/fit/cost/calibrate.h"
#include "models/fit/fit.h"
#include "models/inputs/input.h"
#include "models/platform/parallel.h"
#include "models/recording/excerpt.h"
#include "models/recording/totals.h"
#include "models/whatif/load.h"

namespace gluesim::answers {
namespace {

using recording::Ending;
using recording::Recording;
using recording::Stage;
using recording::TaskTotals;
using workload::Step;
using workload::Workload;

/// Past this many stages, finding the rules of those that are not shown would take a third of the time.
constexpr std::size_t most_stages_checked = 1000;

/// Each stage's rule, from the steps that were recovered from it.
class Rules {
 public:
  Rules() = default;
  /// `run` may be an excerpt, whose rules then stand for the same stages of the whole run.
  Rules(const Recording& run, const glue::Catalogue& catalogue, Notes& notes) {
    if (std::all_of(run.stages.begin(), run.stages.end(),
                    [](const Stage& one) { return one.tasks.empty(); })) {
      return;
    }
    // What happened is worth showing even for a run that cannot be modelled.
    try {
      workload_ = fit::recover_structure(run, catalogue);
    } catch (const InputError& error) {
      notes.add(Code::no_rules, error.what());
    }
    for (const workload::Step& step : workload::steps_of(workload_)) {
      if (step.recorded.stage) steps_[*step.recorded.stage].push_back(&step);
    }
  }

  const Workload& workload() const { return workload_; }

  /// Nothing for a retry, and for a stage that the model leaves out.
  std::optional<bool> fits(const Stage& stage) const {
    const std::span<const Step* const> steps = steps_of(stage);
    if (steps.empty()) return std::nullopt;
    return std::all_of(steps.begin(), steps.end(), [](const Step* step) { return step->recorded.rule_fits; });
  }

  std::optional<std::string> describe(const Stage& stage) const {
    if (steps_of(stage).empty()) return std::nullopt;
    return fit::describe_rule(workload_, steps_of(stage));
  }

  std::string name(const Stage& stage) const {
    const auto found = steps_.find(stage.id);
    return found == steps_.end() ? stage.name : found->second.front()->name;
  }

 private:
  std::span<const Step* const> steps_of(const Stage& stage) const {
    const auto found = steps_.find(stage.id);
    if (found == steps_.end() || stage.attempt > 0) return {};
    return found->second;
  }

  Workload workload_;
  std::unordered_map<int, std::vector<const Step*>> steps_;
};

TaskTotals totals_of(std::span<const Stage> stages) {
  TaskTotals totals;
  for (const Stage& stage : stages) totals.add(stage);
  return totals;
}

/// Its first task's launch.
Time start_of(const Stage& stage) {
  return stage.tasks.empty() ? stage.submitted : stage.tasks.front().launch;
}

Duration span_of(const Stage& stage, const Recording& run) {
  return std::max(stage.completed.value_or(run.end) - start_of(stage), Duration());
}

JsonValue& set_totals(JsonValue& json, const TaskTotals& totals) {
  return json.set("task_attempts", totals.attempts)
      .set("failed_attempts", totals.failed)
      .set("killed_attempts", totals.killed)
      .set("speculative_attempts", totals.speculative)
      .set("task_seconds", JsonValue::rounded(totals.task_time.count(), 3))
      .set("longest_task_seconds", totals.longest_task)
      .set("input_bytes", totals.input)
      .set("shuffle_read_bytes", totals.shuffle_read)
      .set("shuffle_written_bytes", totals.shuffle_written)
      .set("output_bytes", totals.output)
      .set("disk_spilled_bytes", totals.disk_spilled);
}

JsonValue to_json(const Stage& stage, const Rules& rules) {
  JsonValue json = JsonValue::object({{"id", stage.id},
                                      {"attempt", stage.attempt},
                                      {"name", rules.name(stage)},
                                      {"call_site", stage.name},
                                      {"tasks", stage.task_count},
                                      {"start_seconds", start_of(stage)},
                                      {"end_seconds", stage.completed},
                                      {"failure", stage.failure},
                                      {"rule", rules.describe(stage)},
                                      {"rule_fits", rules.fits(stage)}});
  set_totals(json, totals_of({&stage, 1}));
  return json;
}

/// Without its stages.
JsonValue to_json(const Recording& run, const TaskTotals& totals, const Rules& rules,
                  const std::vector<std::string>& warnings) {
  constexpr std::array endings = {"finished", "no_application_end", "cut_off", "failed"};
  const workload::Config& config = rules.workload().baseline.config;
  JsonValue settings = JsonValue::object();
  for (const auto& [key, value] : run.settings) settings.set(key, value);

  JsonValue json =
      JsonValue::object({{"kind", run.origin == recording::Origin::event_log ? "event_log" : "driver_log"},
                         {"name", run.app_name},
                         {"app_id", run.app_id},
                         {"spark_version", run.spark_version},
                         {"start_epoch_ms", run.start_epoch_ms},
                         {"spark_seconds", run.end},
                         {"ending", endings[static_cast<std::size_t>(run.ending)]},
                         {"complete", run.complete()},
                         {"partial", !run.covers_whole_job()},
                         {"worker_type", config.worker_type},
                         {"workers", config.workers},
                         {"executors", run.executors.size()},
                         {"peak_executors", recording::peak_executors(run)},
                         {"sql_executions", run.executions.size()},
                         {"jobs", run.jobs.size()}});
  set_totals(json, totals).set("warnings", warnings).set("settings", std::move(settings));
  return json;
}

std::string verdict(const Recording& run, const TaskTotals& totals) {
  if (totals.attempts == 0) return "No task ended in it, so there is nothing to predict from.";
  if (!run.covers_whole_job()) {
    return fmt::format("{}, so a prediction covers only the recorded part, and looks too cheap.",
                       run.ending == Ending::failed    ? "The run failed"
                       : run.ending == Ending::cut_off ? "The log is cut off"
                                                       : "A part of the log is missing");
  }
  if (run.origin == recording::Origin::driver_log)
    return "It is a driver log, which has times but few sizes.";
  return run.complete() ? "The log is complete, and can be trusted."
                        : "The log is usable, but some events are missing: see the warnings.";
}

std::string describe_executors(const Recording& run, const workload::Config& config) {
  if (run.executors.empty()) return "none";
  std::set<int> sizes;
  for (const recording::Executor& executor : run.executors) sizes.insert(executor.cores);
  std::string text = fmt::format("{}, of {}{}", format_count(std::ssize(run.executors)),
                                 sizes.size() > 1 ? fmt::format("{} to ", *sizes.begin()) : "",
                                 count_of(*sizes.rbegin(), "core"));
  if (const int peak = recording::peak_executors(run); peak < std::ssize(run.executors)) {
    text += fmt::format("; at most {} at once", format_count(peak));
  }
  if (config.worker_type && config.workers) {
    text += fmt::format(" (as on {} x {})", *config.workers, *config.worker_type);
  }
  return text;
}

std::string describe_work(const Recording& run, const TaskTotals& totals) {
  std::string text =
      fmt::format("{}, {}, {}", count_of(std::ssize(run.jobs), "job"),
                  count_of(std::ssize(run.stages), "stage"), count_of(totals.attempts, "task attempt"));
  std::vector<std::string> mishaps;
  if (totals.failed > 0) mishaps.push_back(format_count(totals.failed) + " failed");
  if (totals.killed > 0) mishaps.push_back(format_count(totals.killed) + " killed");
  if (totals.speculative > 0) mishaps.push_back(format_count(totals.speculative) + " speculative");
  return mishaps.empty() ? text : fmt::format("{} ({})", text, join(mishaps, ", "));
}

/// The longest stages, in the order in which they ran.
std::vector<const Stage*> longest_stages(const Recording& run, std::size_t count) {
  std::vector<const Stage*> stages;
  stages.reserve(run.stages.size());
  for (const Stage& stage : run.stages) stages.push_back(&stage);
  if (stages.size() <= count) return stages;
  const auto cut = stages.begin() + static_cast<std::ptrdiff_t>(count);
  std::nth_element(stages.begin(), cut, stages.end(), [&](const Stage* a, const Stage* b) {
    return std::pair(span_of(*b, run), a) < std::pair(span_of(*a, run), b);
  });
  stages.erase(cut, stages.end());
  std::sort(stages.begin(), stages.end());
  return stages;
}

std::string rule_cell(const Stage& stage, const Rules& rules) {
  std::string rule = rules.describe(stage).value_or(stage.attempt > 0 ? "a retry" : "not modelled");
  if (stage.failure) return "failed; " + rule;
  return stage.completed ? rule : "unfinished; " + rule;
}

bool checks_every_rule(const Recording& run, std::size_t most_rows) {
  return run.stages.size() <= std::max(most_rows, most_stages_checked);
}

void add_stages(const Recording& run, const Rules& rules, std::size_t most_rows, Document& page) {
  Table table{
      .columns = {{"Stage"}, {"Name"}, {"Start"}, {"Took"}, {"Longest task"}, {"Read"}, {"Tasks"}, {"Rule"}}};
  for (const Stage* stage : longest_stages(run, most_rows)) {
    const TaskTotals totals = totals_of({stage, 1});
    table.rows.push_back(
        {stage->attempt == 0 ? std::to_string(stage->id) : fmt::format("{}.{}", stage->id, stage->attempt),
         shorten(rules.name(*stage), name_width), start_of(*stage), span_of(*stage, run), totals.longest_task,
         run.origin == recording::Origin::event_log ? Cell(totals.input + totals.shuffle_read) : Cell(),
         Cell::count(stage->task_count), rule_cell(*stage, rules)});
  }
  page << Gap{} << table;
  if (table.rows.size() < run.stages.size()) {
    page << fmt::format("These are the {} longest of {}; ‹all› lists every one{}.", table.rows.size(),
                        count_of(std::ssize(run.stages), "stage"),
                        checks_every_rule(run, most_rows) ? "" : ", and checks its rule");
  }
  if (!checks_every_rule(run, most_rows)) return;
  std::vector<int> misfits;
  for (const Stage& stage : run.stages) {
    if (!rules.fits(stage).value_or(true)) misfits.push_back(stage.id);
  }
  if (misfits.empty()) return;
  page << Gap{}
       << fmt::format(
              "No rule gives the task count of {}. Such a stage keeps its recorded tasks on "
              "every cluster.",
              recording::name_some("stage", misfits));
}

Document describe(const Recording& run, const TaskTotals& totals, const Rules& rules, std::size_t most_rows) {
  Document page;
  page << fmt::format("{} ran for {}{}. {}", run.app_name.empty() ? "The application" : run.app_name,
                      format_duration(run.end),
                      run.spark_version.empty() ? "" : " on Spark " + run.spark_version,
                      verdict(run, totals));
  page << Gap{} << "Executors: " + describe_executors(run, rules.workload().baseline.config);
  page << "Work: " + describe_work(run, totals);
  if (run.stages.empty()) return page;
  if (run.origin == recording::Origin::event_log) {
    page << fmt::format("Data: {} read, {} shuffled, {} spilled to disk, {} written",
                        format_size(totals.input), format_size(totals.shuffle_written),
                        format_size(totals.disk_spilled), format_size(totals.output));
  }
  add_stages(run, rules, most_rows, page);
  return page;
}

/// A folder stands for its one log, or else for all its records.
inputs::Input read_one(const InspectRequest& request, const glue::Catalogue& catalogue) {
  std::error_code ignored;
  const std::string& path = request.input;
  if (!std::filesystem::is_directory(path, ignored)) return inputs::read_input(path, request.options);
  std::vector<std::string> names = inputs::InputSet(path).names();
  if (names.size() > 1 && std::none_of(names.begin(), names.end(), inputs::is_log)) {
    auto evidence = whatif::load_evidence(std::span(&path, 1), catalogue, request.options);
    if (auto* records = std::get_if<recording::Records>(&evidence)) return std::move(*records);
    return std::move(std::get<whatif::LoadedJob>(evidence).recordings.front());  // A driver's, as JSON.
  }
  if (names.size() > 1) std::erase_if(names, std::not_fn(inputs::is_log));
  return inputs::read_input(names.size() == 1 ? names.front() : path, request.options);
}

struct LogAnswer : Answer {
  Recording run;
  std::size_t most_rows;
  TaskTotals totals;
  Rules rules;

  LogAnswer(Recording log, const InspectRequest& request, const glue::Catalogue& catalogue)
      : run(std::move(log)), most_rows(request.lists_all ? SIZE_MAX : rows_shown) {
    notes = run.notes;
    if (run.origin == recording::Origin::driver_log) notes.add(Code::driver_log);
    const bool at_once = request.options.threads != 1 && run.stages.size() > most_stages_checked;
    on_all_cores(at_once)(2, [&](std::size_t part) {
      if (part == 1) {
        totals = totals_of(run.stages);
      } else if (request.checks_all || checks_every_rule(run, most_rows)) {
        rules = Rules(run, catalogue, notes);
      } else {
        rules = Rules(recording::excerpt(run, longest_stages(run, most_rows)), catalogue, notes);
      }
    });
  }

  JsonValue figures() const override { return to_json(run, totals, rules, notes.warnings()); }
  Document document() const override { return describe(run, totals, rules, most_rows); }

  /// The stages come last, one a line, so that a long run's never have to be in memory as JSON all at once.
  void write_json(OptionSpelling spelling,
                  const std::function<void(std::string_view)>& write) const override {
    constexpr std::size_t piece = 64 << 10;
    std::string text = json(spelling).dump();
    text.replace(text.rfind("\n}"), std::string::npos, ",\n  \"stages\": [");
    for (const Stage& stage : run.stages) {
      text.append(&stage == run.stages.data() ? "\n    " : ",\n    ")
          .append(to_json(stage, rules).dump_compact());
      if (text.size() > piece) write(std::exchange(text, std::string()));
    }
    write(text + "\n  ]\n}\n");
  }
};

}  // namespace

AnyAnswer inspect(const InspectRequest& request, const glue::Catalogue& catalogue) {
  inputs::Input input = read_one(request, catalogue);
  if (auto* records = std::get_if<recording::Records>(&input))
    return inspect_records({{request.input}, std::move(*records)}, catalogue);
  if (auto* scenario = std::get_if<workload::Scenario>(&input))
    return inspect_scenario(fit::calibrate(std::move(*scenario), catalogue), request.lists_all);
  return std::make_unique<LogAnswer>(std::get<Recording>(std::move(input)), request, catalogue);
}

}  // namespace gluesim::answers
