// Glue workflows and Step Functions state machines.
#include <set>
#include <string>

#include "fuzz/support/target.h"
#include "models/inputs/aws/flow_file.h"
#include "models/inputs/aws/records_file.h"

void gluesim::fuzz::try_input(std::string_view input) {
  for (const recording::Flow& flow : inputs::parse_records(input, "input").flows) {
    for (std::size_t i = 0; i < flow.steps.size(); ++i) {
      const std::set<std::size_t> after(flow.steps[i].after.begin(), flow.steps[i].after.end());
      expect(after.size() == flow.steps[i].after.size(), "a step waits for another once");
      expect(after.empty() || *after.rbegin() < i, "a step waits only for earlier ones");
    }
    const std::string saved = inputs::to_saved_json(flow);
    const recording::Records again = reopened([&] { return inputs::parse_records(saved, "saved"); });
    expect(again.flows.size() == 1 && again.flows[0].steps.size() == flow.steps.size(),
           "every step is saved");
  }
}
