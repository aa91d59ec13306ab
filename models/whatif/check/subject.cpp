#include "models/whatif/check/subject.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "models/base/text.h"
#include "models/glue/used_settings.h"
#include "models/inputs/input.h"
#include "models/inputs/scenario/baseline_file.h"
#include "models/inputs/scenario/pipeline_file.h"
#include "models/inputs/scenario/scenario_file.h"
#include "models/platform/parallel.h"
#include "models/whatif/load.h"

namespace gluesim::whatif {
namespace {

namespace fs = std::filesystem;

/// Baseline files hold these labels, so a field's spelling and place must stay as they are.
std::string label_of(const workload::Config& config) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view key, const auto& value) {
    if (value) parts.push_back(fmt::format("{}={}", key, *value));
  };
  add("worker_type", config.worker_type);
  add("workers", config.workers);
  add("data_scale", config.data_scale);
  if (!config.grow.empty()) parts.push_back("grow=" + join(config.grow, ","));
  for (const auto& [name, given] : config.source_sizes)
    parts.push_back(fmt::format("source={}={}{}", name, given.size.count(),
                                given.files ? fmt::format(",{}", *given.files) : ""));
  add("auto_scaling", config.auto_scaling);
  if (config.execution_class) {
    const bool is_flex = config.execution_class == workload::ExecutionClass::flex;
    parts.emplace_back(is_flex ? "execution_class=flex" : "execution_class=standard");
  }
  add("glue_version", config.glue_version);
  add("region", config.region);
  if (config.price_per_dpu_hour) parts.push_back(fmt::format("price={}", config.price_per_dpu_hour->dollars));
  add("executor_cores", config.executor_cores);
  if (config.timeout) parts.push_back(fmt::format("timeout={}s", to_seconds(*config.timeout)));
  add("max_retries", config.max_retries);
  add("s3_shuffle", config.s3_shuffle);
  add("lake_formation", config.lake_formation);
  add("seed", config.seed);
  for (const auto& [key, value] : config.assume) parts.push_back(fmt::format("{}={}", key, value));
  for (const auto& [key, value] : glue::used_settings(config))
    parts.push_back(fmt::format("{}={}", key, value));
  return parts.empty() ? std::string(own_cluster) : join(parts, " ");
}

bool has_packed_json_name(const fs::path& path) {
  const std::string extension = lowercase(path.extension().string());
  return (extension == ".gz" || extension == ".zst" || extension == ".zstd") &&
         inputs::has_json_name(path.stem().string());
}

/// False for a file in a folder that is no concern of `check`.
bool load(const CheckRequest& request, const glue::Catalogue& catalogue, Subject& subject) {
  const bool wants_logs = request.limits.has_limit() || request.update_baseline;
  const bool is_found_log = subject.in_folder && inputs::is_log(subject.path);
  const bool is_found_packed = subject.in_folder && !is_found_log && has_packed_json_name(subject.path);
  if (subject.in_folder &&
      !(is_found_log ? wants_logs : is_found_packed || inputs::has_json_name(subject.path)))
    return false;

  const std::optional<JsonNode> document =
      request.loaded ? std::nullopt : inputs::read_json_input(subject.path);
  if (is_found_packed && !document) return false;
  if (request.loaded) {
    subject.pipeline = *request.loaded;
  } else if (document &&
             (inputs::is_pipeline(*document) || inputs::is_scenario(*document) || document->find("expect"))) {
    subject.pipeline = load_pipeline(*document, catalogue);
  } else if (document && inputs::is_baseline(*document)) {
    return false;  // A shell's *.json names it too.
  } else if (document && subject.in_folder) {
    subject.skipped = "It is neither a scenario nor a pipeline.";
    const auto schema = document->find("$schema");
    const bool is_schema = schema && contains(schema->dump(), "json-schema.org");
    return !is_schema && subject.path != (request.plan ? request.plan->file : "");
  } else {
    subject.pipeline = pipeline_of(load_job(std::span(&subject.path, 1), catalogue));
  }

  if (request.runs_per_month) subject.pipeline.runs_per_month = request.runs_per_month;
  if (const std::optional<JsonNode>& expect = subject.pipeline.expect) {
    for (const auto& [config, expectation] :
         inputs::read_expectations(*expect, subject.pipeline.runs_per_month.has_value()))
      add_case(subject, config, expectation, request);
  }
  if (subject.pipeline.deadline) add_case(subject, {}, {.max_runtime = subject.pipeline.deadline}, request);
  if (request.limits.has_limit()) add_case(subject, {}, request.limits, request);
  return true;
}

void take_sample(const std::string& log, const glue::Catalogue& catalogue, std::vector<Subject>& subjects) {
  if (subjects.size() == 1 && subjects.front().error) return;
  if (subjects.size() != 1 || subjects.front().pipeline.jobs.size() != 1)
    throw InputError("‹sample› is one job's script; check that job's log or scenario alone");
  PipelineJob& job = subjects.front().pipeline.jobs.front();
  LoadedJob loaded{.workload = *job.workload};
  use_sample(loaded, log, catalogue);
  job.workload = loaded.script.back().job;
  subjects.front().script = std::move(loaded.script);
}

}  // namespace

void add_case(Subject& subject, const workload::Config& config, Expectation expectation,
              const CheckRequest& request) {
  expectation.percentile = request.percentile.value_or(expectation.percentile);
  workload::Config asked = workload::overlay(config, request.config);
  const auto same = std::find_if(subject.cases.begin(), subject.cases.end(),
                                 [&](const Case& other) { return other.config == asked; });
  if (same != subject.cases.end()) return same->expectations.push_back(expectation);
  subject.cases.push_back({label_of(asked), label_of(config), std::move(asked), {expectation}});
}

std::vector<Subject> read_subjects(const CheckRequest& request, const glue::Catalogue& catalogue) {
  std::vector<Subject> found;
  std::set<fs::path> seen;
  for (const std::string& input : request.inputs) {
    const bool is_whole = request.loaded || contains(input, "://");
    for (std::string& path : is_whole ? std::vector{input} : std::vector(inputs::InputSet(input).names())) {
      const bool in_folder = path != input;
      if (seen.insert(fs::path(path).lexically_normal()).second)
        found.push_back({std::move(path), in_folder});
    }
  }
  for_each_index("Reading", found.size(), [&](std::size_t i) {
    try {
      if (!load(request, catalogue, found[i])) found[i].path.clear();
    } catch (const InputError& error) {
      found[i].error = error.what();
    }
  });
  std::erase_if(found, [](const Subject& subject) { return subject.path.empty() && !subject.error; });
  if (request.sample) take_sample(*request.sample, catalogue, found);
  return found;
}

}  // namespace gluesim::whatif
