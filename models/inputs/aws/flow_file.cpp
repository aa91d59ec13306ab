#include "models/inputs/aws/flow_file.h"

#include <fmt/core.h>

#include <filesystem>
#include <iterator>
#include <utility>

#include "models/base/json_value.h"
#include "models/base/lists.h"
#include "models/inputs/aws/aws_json.h"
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

void add_steps(std::vector<std::size_t>& steps, const std::vector<std::size_t>& more) {
  std::vector<std::size_t> both;
  std::set_union(steps.begin(), steps.end(), more.begin(), more.end(), std::back_inserter(both));
  steps = std::move(both);
}

}  // namespace gluesim::inputs
