#include "models/inputs/scenario/scenario_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "models/inputs/scenario/saved_format.h"
#include "models/inputs/scenario/written/compile.h"

namespace gluesim::inputs {

bool is_scenario(const JsonNode& document) {
  constexpr std::array keys = {"steps", "stages", "actions", "sources", "cluster", "scenario_version"};
  return std::any_of(keys.begin(), keys.end(), [&document](const char* key) { return document.has(key); });
}

workload::Scenario parse_scenario(const JsonNode& document) {
  JsonObject object(document);
  if (const auto version = object.find("scenario_version")) {
    const std::int64_t number = version->count(1, std::numeric_limits<int>::max());
    if (number > saved::format_version) {
      version->fail(
          fmt::format("this is version {}, and this gluesim reads up to version {}; upgrade gluesim", number,
                      saved::format_version));
    }
  }
  for (const char* key : {"$schema", "description", "runs_per_month"}) object.find(key);
  const workload::CheckKeys for_check{object.find("expect"), object.find("job")};
  if (document.find("actions")) {
    // People write these two in a saved scenario.
    for (const char* key : {"cluster", "expect"}) {
      if (const auto written = document.find(key)) written->reject_nulls();
    }
    return {.workload = saved::read_workload(object), .for_check = for_check};
  }
  document.reject_nulls();
  workload::Scenario scenario = written::compile(object);
  scenario.for_check = for_check;
  if (const auto runs = document.find("runs_per_month"))
    scenario.workload.runs_per_month = runs->number(0, most_runs_per_month);
  return scenario;
}

}  // namespace gluesim::inputs
