#include "models/inputs/aws/flow_file.h"

#include <fmt/core.h>

#include <filesystem>
#include <iterator>
#include <utility>

#include "models/base/json_value.h"
#include "models/base/lists.h"
#include "models/base/text.h"
#include "models/glue/arguments.h"
#include "models/inputs/aws/aws_json.h"
#include "models/inputs/aws/record_rules.h"
#include "models/platform/limits.h"

namespace gluesim::inputs {
namespace {

constexpr int saved_version = 1;

/// "nightly" of "flows/nightly.asl.json".
std::string name_in(const std::string& path) {
  const std::string file = std::filesystem::path(path).filename().string();
  return file.substr(0, file.find('.', 1));
}

Flow read_saved(JsonObject saved) {
  saved.require("FlowVersion").count(saved_version, saved_version);
  Flow flow{.name = saved.require("Name").text(),
            .schedule = text_of(saved.node(), "Schedule"),
            .exact = saved.flag("Exact")};
  const JsonNode steps = saved.require("Steps");
  for (const JsonNode& item : steps.items()) {
    if (flow.steps.size() == limits::flow_steps)
      steps.fail(fmt::format("the limit is {} steps", limits::flow_steps));
    Flow::Step step{JsonObject(item).require("Name").text(), text_of(item, "Job")};
    if (const auto seconds = item.find("Seconds")) step.wait = read_wait(*seconds);
    step.varies = JsonObject(item).flag("Varies");
    step.overrides = read_overrides(item, flow.unmapped);
    for (const JsonNode& earlier : items_of(item, "After"))
      add_once(step.after, static_cast<std::size_t>(earlier.count(0, std::ssize(flow.steps) - 1)));
    flow.steps.push_back(std::move(step));
  }
  for (const JsonNode& sentence : items_of(saved.node(), "Unmapped"))
    flow.unmapped.push_back(sentence.text());
  return flow;
}

}  // namespace

bool read_flows(const JsonNode& answer, std::vector<Flow>& flows) {
  if (answer.find("Workflow") || answer.find("Workflows")) {
    for (const char* key : {"Workflow", "Workflows"}) {
      for (const JsonNode& workflow : items_of(answer, key)) flows.push_back(read_workflow(workflow));
    }
  } else if (answer.find("Graph")) {
    flows.push_back(read_workflow(answer));
  } else if (answer.find("StartAt") || answer.find("States")) {
    flows.push_back(read_state_machine(answer, name_in(answer.file())));
  } else if (const auto definition = answer.find("definition")) {
    flows.push_back(read_state_machine(
        definition->is_text() ? JsonNode::parse(definition->text(), answer.file() + ": definition")
                              : *definition,
        answer.find("name") ? text_of(answer, "name") : name_in(answer.file())));
  } else if (answer.find("FlowVersion")) {
    flows.push_back(read_saved(JsonObject(answer)));
  } else {
    return false;
  }
  return true;
}

std::string to_saved_json(const Flow& flow) {
  JsonValue steps = JsonValue::array();
  for (const Flow::Step& step : flow.steps) {
    JsonValue saved = JsonValue::object({{"Name", step.name}, {"Job", step.job}, {"After", step.after}});
    if (step.wait > Duration())
      saved.set("Seconds", step.wait / std::chrono::seconds(1)).set("Varies", step.varies);
    const Flow::Overrides& own = step.overrides;
    if (!own.worker_type.empty()) saved.set("WorkerType", own.worker_type);
    if (!own.execution_class.empty()) saved.set("ExecutionClass", own.execution_class);
    if (own.workers) saved.set("NumberOfWorkers", *own.workers);
    if (own.timeout_minutes) saved.set("Timeout", *own.timeout_minutes);
    steps.push(std::move(saved));
  }
  return JsonValue::object({{"FlowVersion", saved_version},
                            {"Name", flow.name},
                            {"Schedule", flow.schedule},
                            {"Exact", flow.exact},
                            {"Steps", steps},
                            {"Unmapped", flow.unmapped}})
      .dump();
}

Duration read_wait(const JsonNode& seconds) {
  return std::chrono::seconds(seconds.count(0, limits::run_time / std::chrono::seconds(1)));
}

Flow::Overrides read_overrides(const JsonNode& request, std::vector<std::string>& unused) {
  const auto note = [&](const JsonNode& object, std::string_view key) {
    if (object.has(key) || object.has(std::string(key) + ".$")) unused.emplace_back(key);
  };
  for (const char* key : {"MaxCapacity", "AllocatedCapacity"}) note(request, key);
  if (const auto arguments = request.find("Arguments"); arguments && arguments->is_object()) {
    for (const std::string_view key : glue::read_arguments) note(*arguments, key);
  }
  const auto literal = [&](const std::string& key) {
    const std::string text = text_of(request, key);
    const bool varies = request.find(key + ".$") || is_expression(text);
    if (varies) unused.push_back(key);
    return varies ? std::string() : text;
  };
  const auto count = [&](const std::string& key, std::int64_t most) {
    return literal(key).empty()
               ? std::nullopt
               : std::optional(static_cast<int>(JsonObject(request).require(key).count(1, most)));
  };
  return {literal("WorkerType"), literal("ExecutionClass"), count("NumberOfWorkers", most_workers),
          count("Timeout", most_timeout_minutes)};
}

bool is_expression(std::string_view text) { return text.starts_with("{%") || contains(text, "${"); }

void add_steps(std::vector<std::size_t>& steps, const std::vector<std::size_t>& more) {
  std::vector<std::size_t> both;
  std::set_union(steps.begin(), steps.end(), more.begin(), more.end(), std::back_inserter(both));
  steps = std::move(both);
}

}  // namespace gluesim::inputs
