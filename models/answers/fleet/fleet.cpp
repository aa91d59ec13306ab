#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "models/answers/fleet/summary.h"
#include "models/base/quantities.h"

namespace gluesim::answers {
namespace {

std::string scope_of(const whatif::Fleet& fleet, const whatif::Goal& goal, const std::string& pricing) {
  std::string text = fmt::format(
      "Each size is what `sweep` picks: the cheapest {}, where that is safe and no policy or pipeline says "
      "otherwise. {} Read {}",
      goal.aim(Duration()).limits, pricing, count_of(static_cast<std::int64_t>(fleet.logs), "log"));
  if (fleet.duplicate_logs > 0) text += fmt::format(", of which {} repeated a run", fleet.duplicate_logs);
  return text + '.';
}

struct FleetAnswer : Answer {
  whatif::Fleet fleet;
  whatif::Goal goal;
  bool details = false;

  JsonValue figures() const override {
    JsonValue json = fleet_json(fleet, summarise(fleet));
    json.set("assumptions", notes.assumptions());
    return json;
  }
  Table table() const override { return job_table(fleet, false); }
  Document document() const override {
    Document page =
        fleet_document(fleet, summarise(fleet), scope_of(fleet, goal, notes.assumptions().front()), details);
    page.warnings = notes.warnings();
    return page;
  }
};

}  // namespace

whatif::Fleet audit(const FleetRequest& request, const glue::Catalogue& catalogue) {
  const workload::Config& config = request.config;
  whatif::FleetQuestion question{
      .pricing = {.region = config.region, .price_per_dpu_hour = config.price_per_dpu_hour},
      .terms = {.deadline = request.goal.deadline,
                .max_slowdown = request.goal.max_slowdown,
                .glue_version = config.glue_version,
                .execution_class = config.execution_class}};
  if (request.policy) question.policy = inputs::read_policy(*request.policy, catalogue);
  const std::string& first = request.inputs.front();
  const auto files =
      request.merges_shards ? inputs::InputSet() : inputs::InputSet(first, [](auto) { return true; });
  const inputs::Survey survey =
      request.merges_shards ? inputs::merge_shard_files(request.inputs) : inputs::survey(files);
  whatif::Fleet fleet = whatif::audit_fleet(survey, files, question, catalogue);
  const std::vector<inputs::Problem>& problems = fleet.problems;
  const bool has_nothing = std::all_of(fleet.jobs.begin(), fleet.jobs.end(),
                                       [](const whatif::FleetJob& job) { return job.runs == 0; });
  if (problems.size() == 1 && has_nothing && files.names().size() <= 1)
    throw InputError(problems.front().message);
  if (fleet.jobs.empty()) {
    throw InputError(fmt::format("{}: it holds no log or run record{}", first,
                                 problems.empty() ? "" : "; " + problems.front().message));
  }
  return fleet;
}

AnyAnswer fleet(const FleetRequest& request, const glue::Catalogue& catalogue) {
  auto answer = std::make_unique<FleetAnswer>();
  answer->goal = request.goal;
  answer->details = request.details;
  answer->fleet = audit(request, catalogue);
  answer->notes = answer->fleet.notes;
  for (const inputs::Problem& problem : answer->fleet.problems)
    answer->stated.add(Code::not_read, problem.message);
  if (const auto price = request.config.price_per_dpu_hour) {
    answer->notes.add(Code::fleet_price_given, format_usd(*price));
  } else {
    answer->notes.add(Code::fleet_prices, request.config.region.value_or(catalogue.default_region));
  }
  return answer;
}

File fleet_shard(const FleetRequest& request, inputs::Shard shard) {
  const inputs::InputSet files(request.inputs.front(),
                               [&](std::string_view path) { return shard.holds(path); });
  inputs::Survey survey = inputs::survey(files);
  survey.shard = shard;
  return {inputs::to_shard_file(survey)};
}

}  // namespace gluesim::answers
