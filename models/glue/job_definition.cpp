#include "models/glue/job_definition.h"

#include <fmt/core.h>

#include <cmath>

#include "models/base/error.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/glue/used_settings.h"
#include "models/spark/settings.h"

// Names and precedence are from the AWS Glue Developer Guide, "Using job parameters in AWS Glue jobs".
namespace gluesim::glue {
namespace {

constexpr std::string_view conf_argument = "--conf";
constexpr std::string_view auto_scaling_argument = "--enable-auto-scaling";
constexpr std::string_view cores_argument = "--executor-cores";
constexpr std::string_view s3_shuffle_argument = "--write-shuffle-files-to-s3";
constexpr std::string_view lake_formation_argument = "--enable-lakeformation-fine-grained-access";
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

/// Nothing where the job's arguments are not all known.
std::optional<bool> switch_of(const JobDefinition& job, std::string_view key) {
  const auto value = argument_of(job, key);
  if (!value && !job.has_all_arguments) return std::nullopt;
  return value && lowercase(*value) == "true";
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
  if (job.execution_class) config.execution_class = workload::parse_execution_class(*job.execution_class);
  if (job.timeout_minutes) config.timeout = std::chrono::minutes(to_count(*job.timeout_minutes, "Timeout"));
  config.max_retries = job.max_retries;

  config.conf = all_conf(job);
  std::erase_if(config.conf, [](const auto& setting) { return !is_used_setting(setting.first); });
  if (const auto cores = argument_of(job, cores_argument)) config.executor_cores = to_cores(*cores);

  config.auto_scaling = switch_of(job, auto_scaling_argument);
  config.lake_formation = switch_of(job, lake_formation_argument);
  // Glue looks only for the key: even "false" turns it on.
  const bool s3_shuffle = argument_of(job, s3_shuffle_argument).has_value();
  if (s3_shuffle || job.has_all_arguments) config.s3_shuffle = s3_shuffle;
  return config;
}

bool is_modelled_argument(std::string_view key) {
  return key == conf_argument || key == auto_scaling_argument || key == cores_argument ||
         key == lake_formation_argument;
}

std::vector<std::string> unmodelled_conf_keys(const JobDefinition& job) {
  std::vector<std::string> keys;
  for (const auto& setting : all_conf(job)) {
    if (!is_used_setting(setting.first)) keys.push_back(setting.first);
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
