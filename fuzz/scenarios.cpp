#include "fuzz/target.h"
#include "models/workload/scenario.h"

void gluesim::fuzz::try_input(std::string_view input) {
  const auto parse = [](std::string_view text) {
    return workload::parse_scenario(JsonNode::parse(text, "input")).workload;
  };
  const std::string saved = workload::to_scenario(parse(input));
  try {
    parse(saved);
  } catch (const InputError& error) {
    expect(false, error.what());
  }
}
