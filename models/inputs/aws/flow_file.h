#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "models/base/json_node.h"
#include "models/inputs/recorded.h"

/// Pipelines as AWS defines them. Every reader here throws InputError.
namespace gluesim::inputs {

/// The "Workflow" of `aws glue get-workflow --include-graph`.
Flow read_workflow(const JsonNode& workflow);

/// A definition in the Amazon States Language.
Flow read_state_machine(const JsonNode& definition, std::string name);

/// Adds the pipelines that an answer defines, and says whether it is such an answer: one of get-workflow,
/// batch-get-workflows or describe-state-machine, a bare definition, or what to_saved_json() wrote.
bool read_flows(const JsonNode& answer, std::vector<Flow>& flows);

/// Only the order of its steps, since a definition holds arguments, which may be secrets.
std::string to_saved_json(const Flow& flow);

/// Whole seconds, up to a year, which is as long as a state machine can run.
Duration read_wait(const JsonNode& seconds);
/// JSONata, or a template's substitution.
bool is_expression(std::string_view text);
/// Of a request to start a job. Those that are known only when it is deployed or run are left out, and
/// `unused` gets their names, with those of other settings that would change the run.
Flow::Overrides read_overrides(const JsonNode& request, std::vector<std::string>& unused);

/// Adds the steps that `steps` lacks. Both are in order, and stay so.
void add_steps(std::vector<std::size_t>& steps, const std::vector<std::size_t>& more);

inline bool has_jobs(const Flow& flow) {
  return std::any_of(flow.steps.begin(), flow.steps.end(),
                     [](const Flow::Step& step) { return !step.job.empty(); });
}

}  // namespace gluesim::inputs
