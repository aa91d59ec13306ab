#include "models/whatif/check/subject.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/glue/used_settings.h"
#include "models/recording/driver_log.h"
#include "models/whatif/check/baseline.h"
#include "models/whatif/inputs/input.h"
#include "models/whatif/load.h"
#include "models/whatif/parallel.h"
#include "models/whatif/pipeline/file.h"
#include "models/workload/scenario.h"

namespace gluesim::whatif {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_cases = 1000;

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

void read_expectation(const JsonNode& node, const CheckRequest& request, Subject& subject) {
  constexpr double least_scale = 1e-6, most_scale = 1e6;
  JsonObject object(node);
  const Expectation expectation = read_limits(object);
  const auto on = object.find("on");
  const auto scales = object.find("data_scale");
  object.reject_other_keys();
  if (expectation.max_monthly_cost && !subject.pipeline.runs_per_month) {
    node.fail(R"("max_monthly_cost" needs the number of runs; add "runs_per_month" at the top of the file)");
  }

  std::vector<workload::Config> configs;
  if (!on) configs.emplace_back();
  for (const JsonNode& cluster : on ? at_least_one(*on) : std::vector<JsonNode>{}) {
    configs.push_back(workload::parse_config(cluster));
  }
  for (workload::Config& config : configs) {
    if (!scales) add_case(subject, config, expectation, request);
    for (const JsonNode& scale : scales ? at_least_one(*scales) : std::vector<JsonNode>{}) {
      config.data_scale = scale.number(least_scale, most_scale);
      add_case(subject, config, expectation, request);
    }
    if (subject.cases.size() > most_cases)
      node.fail(fmt::format("over {} configurations; split the file", most_cases));
  }
}

Pipeline load_other(const std::string& path, const glue::Catalogue& catalogue, Subject& subject) {
  LoadedJob loaded = load_job(std::span(&path, 1), catalogue);
  if (loaded.recordings.empty()) {
    subject.warnings.emplace_back(R"(A scenario's own "expect" is read only from a local file.)");
  }
  const auto job = std::make_shared<workload::Workload>(std::move(loaded.workload));
  return {.name = job->name, .jobs = {{.name = job->name, .workload = job}}};
}

bool has_json_name(const std::string& path) {
  const std::string extension = lowercase(fs::path(path).extension().string());
  return extension == ".json" || extension == ".jsonc";
}

bool is_log(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return true;  // A rolling folder, or an object in S3.
  recording::ByteStream stream = recording::ByteStream::open(path);
  const std::string_view start = stream.peek(recording::telling_prefix_size);
  return recording::looks_like_event_log(start) ||
         (!has_json_name(path) && recording::looks_like_driver_log(start));
}

/// False for a file in a folder that is no concern of `check`.
bool load(const CheckRequest& request, const glue::Catalogue& catalogue, Subject& subject) {
  const bool wants_logs = request.limits.has_limit() || request.update_baseline;
  if (subject.in_folder && !(is_log(subject.path) ? wants_logs : has_json_name(subject.path))) return false;

  const std::optional<JsonNode> document = read_json_input(subject.path);
  if (document && is_pipeline(*document)) {
    subject.pipeline = parse_pipeline(*document, fs::path(subject.path).parent_path(), catalogue);
  } else if (document && (workload::is_scenario(*document) || document->find("expect"))) {
    subject.pipeline = scenario_as_pipeline(*document, catalogue);
  } else if (document && is_baseline(*document)) {
    return false;  // A shell's *.json names it too.
  } else if (document && subject.in_folder) {
    subject.skipped = "It is neither a scenario nor a pipeline.";
    const auto schema = document->find("$schema");
    const bool is_schema = schema && contains(schema->dump(), "json-schema.org");
    return !is_schema && subject.path != (request.plan ? request.plan->file : "");
  } else {
    subject.pipeline = load_other(subject.path, catalogue, subject);
  }

  if (request.runs_per_month) subject.pipeline.runs_per_month = request.runs_per_month;
  if (const auto expect = document ? document->find("expect") : std::nullopt) {
    for (const JsonNode& node : at_least_one(*expect)) read_expectation(node, request, subject);
  }
  if (subject.pipeline.deadline) add_case(subject, {}, {.max_runtime = subject.pipeline.deadline}, request);
  if (request.limits.has_limit()) add_case(subject, {}, request.limits, request);
  return true;
}

}  // namespace

double parse_drift(std::string_view text) {
  text = trim(text);
  if (!text.ends_with('%'))
    throw InputError(fmt::format("{} needs a percent sign, as in \"10%\"", in_quotes(text)));
  return parse_number(trim(text.substr(0, text.size() - 1))) / 100;
}

int parse_percentile(std::string_view text) {
  const std::string word = lowercase(trim(text));
  if (word == "50" || word == "p50") return 50;
  if (word == "90" || word == "p90") return 90;
  throw InputError(fmt::format("{} is not on offer; use 90, or 50 for the predicted run", in_quotes(text)));
}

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
    const bool is_remote = contains(input, "://");
    for (std::string& path : is_remote ? std::vector{input} : std::vector(InputSet(input).names())) {
      const bool in_folder = path != input;
      if (seen.insert(fs::path(path).lexically_normal()).second)
        found.push_back({std::move(path), in_folder});
    }
  }
  for_each_index(found.size(), [&](std::size_t i) {
    try {
      if (!load(request, catalogue, found[i])) found[i].path.clear();
    } catch (const InputError& error) {
      found[i].error = error.what();
    }
  });
  std::erase_if(found, [](const Subject& subject) { return subject.path.empty() && !subject.error; });
  return found;
}

}  // namespace gluesim::whatif
