#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "models/base/lists.h"
#include "models/base/text.h"
#include "models/inputs/aws/aws_json.h"
#include "models/inputs/aws/flow_file.h"
#include "models/platform/limits.h"

// AWS Glue API Reference, "Workflows" and "Triggers". Edges lead from a trigger to what it starts, and from a
// job or crawler to the triggers that watch it.
namespace gluesim::inputs {
namespace {

struct Node {
  JsonNode json;
  std::string type, name;
  std::vector<std::size_t> sources;
  bool visiting = false, visited = false;
  /// The steps that have ended once it has. Nothing where a good run of the workflow never reaches it.
  std::optional<std::vector<std::size_t>> ends;
};

class WorkflowReader {
 public:
  WorkflowReader(const JsonNode& graph, Flow& flow) : flow_(flow) {
    std::map<std::string, std::size_t> places;
    for (const JsonNode& node : items_of(graph, "Nodes")) {
      if (nodes_.size() == limits::flow_steps)
        graph.fail(fmt::format("the limit is {} nodes", limits::flow_steps));
      JsonObject fields(node);
      places[fields.require("UniqueId").text()] = nodes_.size();
      nodes_.push_back({node, lowercase(trim(fields.require("Type").text())), fields.require("Name").text()});
    }
    for (const JsonNode& edge : items_of(graph, "Edges")) {
      const auto place = [&](std::string_view key) {
        const JsonNode id = JsonObject(edge).require(key);
        const auto found = places.find(id.text());
        if (found == places.end()) id.fail("no node has this UniqueId; save the whole answer");
        return found->second;
      };
      add_once(nodes_[place("DestinationId")].sources, place("SourceId"));
    }
    for (Node& node : nodes_) visit(node);
  }

 private:
  void visit(Node& node) {
    if (node.visited) return;
    if (node.visiting)
      node.json.fail(fmt::format("{} waits for itself; remove one link", in_quotes(node.name)));
    node.visiting = true;
    for (const std::size_t source : node.sources) visit(nodes_[source]);
    node.visited = true;
    node.type == "trigger" ? place_trigger(node) : place_step(node);
  }

  void leave_out(std::string sentence) { flow_.unmapped.push_back(std::move(sentence)); }

  static JsonNode trigger_of(const Node& node) {
    const auto details = node.json.find("TriggerDetails");
    return details ? details->find("Trigger").value_or(node.json) : node.json;
  }

  void take_overrides(const Node& trigger, Flow::Step& step) {
    for (const JsonNode& action : items_of(trigger_of(trigger), "Actions")) {
      if (text_of(action, "JobName") != step.job) continue;
      std::vector<std::string> unused;
      step.overrides = read_overrides(action, unused);
      for (const std::string& key : unused)
        leave_out(fmt::format("the trigger {} gives {} its own {}", in_quotes(trigger.name),
                              in_quotes(step.job), key));
    }
  }

  void place_trigger(Node& node) {
    const JsonNode trigger = trigger_of(node);
    const JsonNode predicate = trigger.find("Predicate").value_or(trigger);
    const bool on_any = lowercase(text_of(predicate, "Logical")) == "any";
    const std::string name = "the trigger " + in_quotes(node.name);
    if (equal_ignoring_case(text_of(trigger, "State"), "DEACTIVATED") && !node.sources.empty())
      return leave_out(name + " is deactivated");
    if (flow_.schedule.empty()) flow_.schedule = text_of(trigger, "Schedule");

    std::vector<std::size_t> ends;
    std::size_t met = 0;
    for (const std::size_t source : node.sources) {
      const Node& earlier = nodes_[source];
      if (!earlier.ends || !waits_for_success(predicate, earlier.name)) continue;
      ++met;
      add_steps(ends, *earlier.ends);
    }
    if (met < node.sources.size() && (met == 0 || !on_any))
      return leave_out(name + " does not fire in a good run");
    if (on_any && met > 1) {
      flow_.exact = false;
      leave_out(name + " fires on any one of its conditions, and is taken to wait for all");
    }
    node.ends = std::move(ends);
  }

  static bool waits_for_success(const JsonNode& predicate, const std::string& watched) {
    bool named = false;
    for (const JsonNode& condition : items_of(predicate, "Conditions")) {
      if (text_of(condition, "JobName") != watched && text_of(condition, "CrawlerName") != watched) continue;
      if (equal_ignoring_case(text_of(condition, "State") + text_of(condition, "CrawlState"), "SUCCEEDED"))
        return true;
      named = true;
    }
    return !named;
  }

  void place_step(Node& node) {
    const bool is_job = node.type == "job";
    const std::string name = fmt::format("the {} {}", shorten(node.type, 20), in_quotes(node.name));
    Flow::Step step{node.name, is_job ? node.name : ""};
    std::size_t starts = 0;
    for (const std::size_t source : node.sources) {
      if (!nodes_[source].ends) continue;
      ++starts;
      add_steps(step.after, *nodes_[source].ends);
      if (is_job) take_overrides(nodes_[source], step);
    }
    if (starts == 0 && !node.sources.empty()) return leave_out(name + " is not started in a good run");
    if (starts > 1) {
      flow_.exact = false;
      leave_out(name + " is started by several triggers, and is taken to run once after them all");
    }
    if (!is_job) leave_out(name + " takes a time that is not known");
    node.ends = std::vector{flow_.steps.size()};
    flow_.steps.push_back(std::move(step));
  }

  Flow& flow_;
  std::vector<Node> nodes_;
};

}  // namespace

Flow read_workflow(const JsonNode& workflow) {
  const auto graph = workflow.find("Graph");
  if (!graph) workflow.fail("it has no Graph; save the answer of `aws glue get-workflow --include-graph`");
  Flow flow{.name = text_of(workflow, "Name")};
  const WorkflowReader reader(*graph, flow);
  return flow;
}

}  // namespace gluesim::inputs
