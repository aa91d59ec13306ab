#include <algorithm>
#include <string>
#include <tuple>

#include "fuzz/support/target.h"
#include "models/base/json_node.h"
#include "models/inputs/aws/records_file.h"
#include "models/inputs/aws/saved_records.h"

namespace gluesim::fuzz {
namespace {

using inputs::RunDetail, recording::RunRecord;

auto identity_of(const RunRecord& run) { return std::tie(run.id, run.job_name, run.started_epoch_ms); }

auto rest_of(const RunRecord& run) {
  return std::tie(run.state, run.error, run.attempt, run.capacity, run.arguments, run.log_group,
                  run.completed_epoch_ms, run.execution_time, run.dpu_seconds, run.security_configuration);
}

void compare_readers(std::string_view input) {
  const auto quick = inputs::read_plain_runs(input, RunDetail::all);
  if (!quick) return;
  const auto brief = inputs::read_plain_runs(input, RunDetail::identity);
  expect(brief && std::ranges::equal(*brief, *quick, {}, identity_of, identity_of),
         "a survey sees the same runs");
  // Only the careful reader takes a list of pages.
  recording::Records careful;
  if (!accepts([&] { careful = inputs::parse_records('[' + std::string(input) + ']', "input"); })) {
    // The quick reader does not look into the fields that nothing uses.
    expect(!accepts([&] { JsonNode::parse('[' + std::string(input) + ']', "input"); }),
           "the quick reader takes no value that the careful one refuses");
    return;
  }
  expect(std::ranges::equal(careful.runs, *quick, {}, identity_of, identity_of) &&
             std::ranges::equal(careful.runs, *quick, {}, rest_of, rest_of),
         "both readers give the same runs");
}

}  // namespace

void try_input(std::string_view input) {
  inputs::looks_like_records(input);
  inputs::cli_output_of(input);
  compare_readers(input);
  const recording::Records records = inputs::parse_records(input, "input");
  const std::string saved = inputs::to_saved_json(records.runs);
  expect(reopened([&] { return inputs::parse_records(saved, "saved"); }).runs.size() == records.runs.size(),
         "every run is saved");
  for (const recording::JobRecord& job : records.jobs) inputs::to_saved_json(job);
}

}  // namespace gluesim::fuzz
