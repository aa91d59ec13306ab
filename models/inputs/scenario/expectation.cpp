#include "models/inputs/scenario/expectation.h"

#include <fmt/format.h>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/inputs/scenario/scenario_file.h"

namespace gluesim::inputs {
namespace {

using predict::Outcome, predict::outcome_names;

constexpr std::size_t most_cases = 1000;

Expectation read_limits(JsonObject& object) {
  static const std::vector<std::string> outcomes(outcome_names.begin(), outcome_names.end());
  Expectation expectation;
  if (const auto node = object.find("max_runtime")) expectation.max_runtime = node->duration();
  if (const auto node = object.find("max_cost")) expectation.max_cost = node->usd();
  if (const auto node = object.find("max_monthly_cost")) expectation.max_monthly_cost = node->usd();
  if (const auto node = object.find("max_drift")) expectation.max_drift = node->parsed(parse_drift);
  if (const auto node = object.find("percentile")) expectation.percentile = node->parsed(parse_percentile);
  if (const auto node = object.find("outcome")) {
    expectation.outcome = static_cast<Outcome>(node->choice(outcomes));
    if (expectation.outcome != Outcome::succeeds && expectation.has_limit()) {
      node->fail("a run that fails has no runtime or cost to limit; remove the limits or the outcome");
    }
  }
  return expectation;
}

std::vector<JsonNode> at_least_one(const JsonNode& node) {
  std::vector<JsonNode> items = node.one_or_more();
  if (items.empty()) node.fail("the list is empty, so nothing would be checked; fill it or remove it");
  if (items.size() > most_cases)
    node.fail(fmt::format("the list has over {} items; split the file", most_cases));
  return items;
}

void read_expectation(const JsonNode& node, bool has_runs_per_month, Expectations& all) {
  constexpr double least_scale = 1e-6, most_scale = 1e6;
  JsonObject object(node);
  const Expectation expectation = read_limits(object);
  const auto on = object.find("on");
  const auto scales = object.find("data_scale");
  object.reject_other_keys();
  if (expectation.max_monthly_cost && !has_runs_per_month) {
    node.fail(R"("max_monthly_cost" needs the number of runs; add "runs_per_month" at the top of the file)");
  }

  std::vector<workload::Config> configs;
  if (!on) configs.emplace_back();
  for (const JsonNode& cluster : on ? at_least_one(*on) : std::vector<JsonNode>{}) {
    configs.push_back(parse_config(cluster));
  }
  for (workload::Config& config : configs) {
    if (!scales) all.emplace_back(config, expectation);
    for (const JsonNode& scale : scales ? at_least_one(*scales) : std::vector<JsonNode>{}) {
      config.data_scale = scale.number(least_scale, most_scale);
      all.emplace_back(config, expectation);
    }
    if (all.size() > most_cases) node.fail(fmt::format("over {} configurations; split the file", most_cases));
  }
}

}  // namespace

double parse_drift(std::string_view text) {
  text = trim(text);
  if (!text.ends_with('%'))
    throw InputError(fmt::format("{} needs a percent sign, as in \"10%\"", in_quotes(text)));
  return parse_number(trim(text.substr(0, text.size() - 1))) / 100;
}

double parse_slowdown(std::string_view text) {
  const double share = parse_drift(text);
  if (share > 100) throw InputError(in_quotes(text) + " is out of range; use 0% to 10000%");
  return share;
}

int parse_percentile(std::string_view text) {
  const std::string word = lowercase(trim(text));
  if (word == "50" || word == "p50") return 50;
  if (word == "90" || word == "p90") return 90;
  throw InputError(fmt::format("{} is not on offer; use 90, or 50 for the predicted run", in_quotes(text)));
}

Expectations read_expectations(const JsonNode& expect, bool has_runs_per_month) {
  Expectations all;
  for (const JsonNode& node : at_least_one(expect)) read_expectation(node, has_runs_per_month, all);
  return all;
}

}  // namespace gluesim::inputs
