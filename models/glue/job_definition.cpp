#include "models/glue/job_definition.h"

#include <fmt/core.h>

#include <cmath>

#include "models/base/error.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/spark/settings.h"

// Names and precedence are from the AWS Glue Developer Guide, "Using job parameters in AWS Glue jobs".
namespace gluesim::glue {
namespace {

constexpr std::string_view conf_argument = "--conf";
constexpr std::string_view auto_scaling_argument = "--enable-auto-scaling";
constexpr std::string_view cores_argument = "--executor-cores";
constexpr std::string_view s3_shuffle_argument = "--write-shuffle-files-to-s3";
constexpr double largest_count = 1e6;

workload::Properties all_conf(const JobDefinition& job) {
  const auto chain = argument_of(job, conf_argument);
  return chain && !chain->empty() ? spark::parse_conf(*chain) : workload::Properties{};
}

int to_count(double value, std::string_view what) {
  if (!(value >= 1 && value <= largest_count) || value != std::floor(value)) {
    throw InputError(fmt::format("{} is {}; use a whole number from 1 to {}", what, value, largest_count));
  }
  return static_cast<int>(value);
}

int to_cores(std::string_view text) {
  try {
    return to_count(parse_number(text), "it");
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", cores_argument, error.what()));
  }
}

workload::ExecutionClass to_execution_class(std::string_view text) {
  const std::string name = lowercase(trim(text));
  if (name == "standard") return workload::ExecutionClass::standard;
  if (name == "flex") return workload::ExecutionClass::flex;
  throw InputError(fmt::format("the execution class is {}; use STANDARD or FLEX", in_quotes(text)));
}

/// MaxCapacity alone meant Standard workers up to Glue 1.0, and means G.1X since. Each is one DPU.
void size_by_capacity(const JobDefinition& job, double capacity, workload::Config& config) {
  const bool legacy = job.glue_version == "0.9" || job.glue_version == "1.0" || !job.glue_version;
  config.worker_type = legacy ? "Standard" : "G.1X";
  config.workers = to_count(capacity, "MaxCapacity");
}

}  // namespace

std::optional<std::string> argument_of(const JobDefinition& job, std::string_view key) {
  for (const auto* map : {&job.non_overridable_arguments, &job.run_arguments, &job.default_arguments}) {
    if (const auto found = map->find(key); found != map->end()) return std::string(trim(found->second));
  }
  return std::nullopt;
}

workload::Config to_config(const JobDefinition& job) {
  workload::Config config;
  config.worker_type = job.worker_type;
  config.workers = job.workers;
  if (job.max_capacity && !job.worker_type && !job.workers && !why_not_modelled(job)) {
    size_by_capacity(job, *job.max_capacity, config);
  }
  config.glue_version = job.glue_version;
  if (job.execution_class) config.execution_class = to_execution_class(*job.execution_class);
  if (job.timeout_minutes) config.timeout = std::chrono::minutes(to_count(*job.timeout_minutes, "Timeout"));
  config.max_retries = job.max_retries;

  config.conf = all_conf(job);
  std::erase_if(config.conf, [](const auto& setting) { return !spark::is_modelled(setting.first); });
  if (const auto cores = argument_of(job, cores_argument)) config.executor_cores = to_cores(*cores);

  const auto scaling = argument_of(job, auto_scaling_argument);
  if (scaling || job.has_all_arguments) config.auto_scaling = scaling && lowercase(*scaling) == "true";
  // Glue looks only for the key: even "false" turns it on.
  const bool s3_shuffle = argument_of(job, s3_shuffle_argument).has_value();
  if (s3_shuffle || job.has_all_arguments) config.s3_shuffle = s3_shuffle;
  return config;
}

bool is_modelled_argument(std::string_view key) {
  return key == conf_argument || key == auto_scaling_argument || key == cores_argument;
}

std::vector<std::string> unmodelled_conf_keys(const JobDefinition& job) {
  std::vector<std::string> keys;
  for (const auto& setting : all_conf(job)) {
    if (!spark::is_modelled(setting.first)) keys.push_back(setting.first);
  }
  return keys;
}

std::optional<std::string> why_not_modelled(const JobDefinition& job) {
  const std::string command = lowercase(job.command.value_or(""));
  if (command == "gluestreaming") return "a streaming job";
  if (command == "pythonshell") return "a Python shell job";
  return std::nullopt;
}

}  // namespace gluesim::glue
