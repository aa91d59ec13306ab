#include <string>

#include "fuzz/support/target.h"
#include "models/inputs/scenario/expectation.h"
#include "models/inputs/scenario/scenario_file.h"

void gluesim::fuzz::try_input(std::string_view input) {
  const JsonNode document = JsonNode::parse(input, "input");
  if (const auto expected = document.find("expect"))
    accepts([&] { inputs::read_expectations(*expected, document.has("runs_per_month")); });
  workload::Workload workload = inputs::parse_scenario(document).workload;
  // Saving the thousands of actions that a loop can make is sound but slow.
  if (workload.actions.size() > 50) return;
  const std::string saved = inputs::to_scenario(std::move(workload));
  reopened([&] { return inputs::parse_scenario(JsonNode::parse(saved, "saved")); });
}
