#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <map>
#include <optional>

#include "models/base/lists.h"
#include "models/base/text.h"
#include "models/inputs/aws/aws_json.h"
#include "models/inputs/aws/flow_file.h"
#include "models/platform/limits.h"

// The Amazon States Language, and the Step Functions Developer Guide, "Start an AWS Glue job with Step
// Functions".
namespace gluesim::inputs {
namespace {

using Steps = std::vector<std::size_t>;

struct State {
  JsonNode json;
  std::string name, type;
  bool has_job = false;      ///< It starts one, or a machine inside it does.
  std::vector<State*> next;  ///< In a good run, and without the ways back.
  bool visiting = false, visited = false;
  std::bitset<limits::flow_steps> jobs_ahead;  ///< Those that can follow it, itself included.
  Steps after;
};

bool starts_job(const JsonNode& state) { return contains(text_of(state, "Resource"), ":glue:startJobRun"); }

/// The machines inside a Parallel or a Map state.
std::vector<JsonNode> parts_of(const JsonNode& state) {
  for (const char* key : {"Branches", "ItemProcessor", "Iterator"}) {
    if (state.find(key)) return items_of(state, key);
  }
  return {};
}

bool holds_job(const JsonNode& state) {
  for (const JsonNode& part : parts_of(state)) {
    for (const auto& inner : JsonObject(part).require("States").members()) {
      if (holds_job(inner.second)) return true;
    }
  }
  return starts_job(state);
}

/// One "States" object: the whole machine, a branch of a Parallel state, or the body of a Map.
class Scope {
 public:
  /// `outer` is the scope around it, or null.
  Scope(const JsonNode& machine, const Scope* outer, Flow& flow, std::size_t& states_seen)
      : is_inner_(outer != nullptr),
        chooses_(outer != nullptr && outer->chooses_),
        flow_(flow),
        states_seen_(states_seen) {
    JsonObject fields(machine);
    for (const auto& [name, json] : fields.require("States").members()) {
      if (++states_seen > limits::flow_steps)
        machine.fail(fmt::format("the limit is {} states", limits::flow_steps));
      states_.emplace(
          name, State{json, name, lowercase(trim(JsonObject(json).require("Type").text())), holds_job(json)});
    }
    visit(find(fields.require("StartAt")));
    std::reverse(order_.begin(), order_.end());
  }

  /// Adds its steps after those given, and returns the steps that end it.
  Steps place(Steps after) {
    order_.front()->after = std::move(after);
    Steps ends;
    for (State* state : order_) {
      const Steps done = place(*state);
      for (State* next : state->next) add_steps(next->after, done);
      if (state->next.empty() && state->type != "fail") add_steps(ends, done);
    }
    for (const auto& [name, state] : states_) {
      if (!state.visited && state.has_job) leave_out(state, "is not reached in a good run");
    }
    return ends;
  }

 private:
  State& find(const JsonNode& name) {
    const auto found = states_.find(name.text());
    if (found == states_.end()) name.fail(fmt::format("no state here is named {}", in_quotes(name.text())));
    return found->second;
  }

  void leave_out(const State& state, std::string_view why, bool keeps_order = true) {
    add_once(flow_.unmapped, fmt::format("the state {} {}", in_quotes(state.name), why));
    flow_.exact = flow_.exact && keeps_order;
  }

  void visit(State& state) {
    state.visiting = state.visited = true;
    chooses_ = chooses_ || state.type == "choice";
    path_.push_back(&state);
    std::vector<JsonNode> targets;
    for (const JsonNode& choice : items_of(state.json, "Choices"))
      targets.push_back(JsonObject(choice).require("Next"));
    for (const char* key : {"Next", "Default"}) {
      if (const auto target = state.json.find(key)) targets.push_back(*target);
    }
    for (const JsonNode& target : targets) {
      State& next = find(target);
      if (next.visiting) {
        // A loop that only polls a crawler leaves the jobs in their order.
        const bool repeats_job = std::any_of(std::find(path_.begin(), path_.end(), &next), path_.end(),
                                             [](const State* looped) { return looped->has_job; });
        leave_out(next, "starts a loop, which is taken once", !repeats_job);
        add_once(loops_, &state);
        continue;
      }
      if (!next.visited) visit(next);
      add_once(state.next, &next);
      state.jobs_ahead |= next.jobs_ahead;
    }
    if (state.has_job) state.jobs_ahead.set(order_.size());
    path_.pop_back();
    state.visiting = false;
    order_.push_back(&state);
  }

  Steps add_unknown(const State& state) {
    flow_.steps.push_back({state.name, "", state.after});
    return {flow_.steps.size() - 1};
  }

  Steps place(const State& state) {
    if (state.type == "choice") check_choice(state);
    if (state.type == "parallel" || (state.type == "map" && state.has_job)) {
      if (state.type == "map") leave_out(state, "repeats its jobs for each item, and is taken once", false);
      Steps ends;
      for (const JsonNode& part : parts_of(state.json))
        add_steps(ends, Scope(part, this, flow_, states_seen_).place(state.after));
      return ends;
    }
    for (const std::string_view instant : {"pass", "choice", "succeed", "fail"}) {
      if (state.type == instant) return state.after;
    }
    if (starts_job(state.json)) return place_job(state);
    if (const auto seconds = state.json.find("Seconds");
        state.type == "wait" && seconds && seconds->is_number()) {
      const Duration wait = read_wait(*seconds);
      if (wait == Duration()) return state.after;
      flow_.steps.push_back({state.name, "", state.after, wait, chooses_});
      return {flow_.steps.size() - 1};
    }
    leave_out(state, "is no Glue job, and takes a time that is not known");
    return add_unknown(state);
  }

  Steps place_job(const State& state) {
    const JsonNode request =
        state.json.find("Parameters").value_or(state.json.find("Arguments").value_or(state.json));
    const std::string job = text_of(request, "JobName");
    if (job.empty() || is_expression(job)) {
      leave_out(state, "gets its job's name only when it is deployed or run");
      return add_unknown(state);
    }
    if (!contains(text_of(state.json, "Resource"), ".sync"))
      leave_out(state, "does not wait for its job, and is taken to", false);
    // A job that spent its slack could pass this limit, which its records do not show.
    if (state.json.find("TimeoutSeconds") || state.json.find("TimeoutSecondsPath"))
      leave_out(state, "gives its job a time limit of its own", false);
    std::vector<std::string> unused;
    flow_.steps.push_back(
        {.name = state.name, .job = job, .after = state.after, .overrides = read_overrides(request, unused)});
    for (const std::string& key : unused) leave_out(state, fmt::format("gives its job its own {}", key));
    return {flow_.steps.size() - 1};
  }

  /// Ways that fail, poll again or end the whole machine early change nothing for the jobs that do run.
  void check_choice(const State& state) {
    for (const State* way : state.next) {
      const bool polls = std::count(loops_.begin(), loops_.end(), way) > 0;
      const bool is_aside = way->jobs_ahead.none() && (!is_inner_ || polls || way->type == "fail");
      if (!is_aside && way->jobs_ahead != state.jobs_ahead)
        return leave_out(state, "chooses between jobs, which are all taken to run", false);
    }
  }

  bool is_inner_;
  bool chooses_;  ///< It, or a scope around it, has a Choice state.
  Flow& flow_;
  std::size_t& states_seen_;
  std::map<std::string, State> states_;
  std::vector<State*> order_, path_;
  std::vector<const State*> loops_;  ///< The states that lead back.
};

}  // namespace

Flow read_state_machine(const JsonNode& definition, std::string name) {
  Flow flow{.name = std::move(name)};
  std::size_t states_seen = 0;
  Scope(definition, nullptr, flow, states_seen).place(Steps());
  return flow;
}

}  // namespace gluesim::inputs
