#include "models/answers/inspect_scenario.h"

#include <fmt/core.h>

#include <memory>
#include <utility>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/fit/fit.h"
#include "models/spark/write_shuffle.h"

namespace gluesim::answers {
namespace {

using workload::Step;
using workload::Workload;

struct ScenarioAnswer : Answer {
  Workload job;
  bool lists_all;

  ScenarioAnswer(Workload fitted, bool all) : job(std::move(fitted)), lists_all(all) { notes = job.notes; }

  JsonValue figures() const override {
    JsonValue steps = JsonValue::array();
    for (const workload::Action& action : job.actions) {
      for (const Step& step : action.steps) {
        steps.push(JsonValue::object({{"action", action.name},
                                      {"name", step.name},
                                      {"read_bytes", step.read.bytes},
                                      {"rule", fit::describe_rule(job, step)},
                                      {"rule_fits", step.recorded.rule_fits}}));
      }
    }
    const workload::Config today = overlay(job.baseline.config, job.changes);
    return JsonValue::object({{"kind", "scenario"},
                              {"name", job.name},
                              {"partial", job.partial.has_value()},
                              {"worker_type", today.worker_type},
                              {"workers", today.workers},
                              {"warnings", notes.warnings()},
                              {"steps", steps}});
  }

  Document document() const override {
    Table table{.columns = {{"Action"}, {"Step"}, {"Read"}, {"Rule"}}};
    std::int64_t steps = 0;
    for (const workload::Action& action : job.actions) {
      for (const Step& step : action.steps) {
        if (steps++ >= rows_shown && !lists_all) continue;
        table.rows.push_back({shorten(action.name, name_width), shorten(step.name, name_width),
                              step.read.bytes, fit::describe_rule(job, step)});
      }
    }
    Document page;
    page << fmt::format(
        "{} is a scenario with {}, {} and {}. {}", job.name, count_of(std::ssize(job.sources), "source"),
        count_of(std::ssize(job.actions), "action"), count_of(steps, "step"),
        job.partial ? "It covers only a part of a run: " + *job.partial : "Run predict for its times.");
    if (steps > 0) page << Gap{} << table;
    if (steps > std::ssize(table.rows)) page << "These are the first steps; ‹all› lists every one.";
    return page;
  }
};

}  // namespace

AnyAnswer inspect_scenario(Workload job, bool lists_all) {
  return std::make_unique<ScenarioAnswer>(spark::with_todays_writes(std::move(job)), lists_all);
}

}  // namespace gluesim::answers
