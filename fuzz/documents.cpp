// gluesim's own small files: pipelines, policies, baselines and the shards of a fleet.
#include <algorithm>
#include <string>
#include <vector>

#include "fuzz/support/scratch_file.h"
#include "fuzz/support/target.h"
#include "models/inputs/scenario/baseline_file.h"
#include "models/inputs/scenario/pipeline_file.h"
#include "models/inputs/scenario/policy_file.h"
#include "models/inputs/survey.h"

namespace gluesim::fuzz {
namespace {

void try_pipeline(const JsonNode& document) {
  const inputs::JobLoader loader{[](workload::Scenario scenario) { return std::move(scenario.workload); },
                                 [](std::span<const std::string>) { return workload::PipelineJob(); }};
  const workload::Pipeline pipeline = inputs::parse_pipeline(document, loader);
  for (std::size_t i = 0; i < pipeline.jobs.size(); ++i) {
    expect(std::ranges::all_of(pipeline.jobs[i].after,
                               [&](std::size_t earlier) { return earlier < i + pipeline.waits.size(); }),
           "a job waits only for earlier ones");
  }
}

void try_policy(const JsonNode& document) {
  const inputs::Terms terms = inputs::parse_policy(document, glue::built_in_catalogue()).terms_of("nightly");
  expect(!terms.deadline || !terms.max_slowdown, "a deadline and a slowdown are one term");
}

void try_shard(std::string_view input) {
  const std::string saved =
      inputs::to_shard_file(inputs::merge_shard_files(std::vector{scratch_file(input)}));
  reopened([&] { return inputs::merge_shard_files(std::vector{scratch_file(saved)}); });
}

}  // namespace

void try_input(std::string_view input) {
  const JsonNode document = JsonNode::parse(input, "none/input");
  if (inputs::is_baseline(document)) {
    inputs::Baselines({"job.json"}, scratch_file(input)).find("job.json", "default");
  } else if (document.has("fleet_shard_version")) {
    try_shard(input);
  } else if (document.has("version")) {
    try_policy(document);
  } else if (input.find_first_of("/\\") == std::string_view::npos) {  // Its paths must lead to no real file.
    try_pipeline(document);
  }
}

}  // namespace gluesim::fuzz
