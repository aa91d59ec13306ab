#include "models/inputs/event_log/kept_settings.h"

#include <algorithm>
#include <array>

#include "models/base/text.h"

namespace gluesim::inputs {
namespace {

/// Without "spark.". A trailing star stands for any ending.
constexpr auto kept_keys = std::to_array<std::string_view>({
    "buffer.pageSize",
    "default.parallelism",
    "driver.maxResultSize",
    "driver.memory",
    "dynamicAllocation.*",
    "executor.cores",
    "executor.instances",
    "executor.memory",
    "glue.GLUE_VERSION",
    "glue.JOB_NAME",
    "glue.JOB_RUN_ID",
    "locality.wait",
    "master",
    "memory.*",
    "scheduler.mode",
    "serializer",
    "shuffle.service.enabled",
    "shuffle.sort.io.plugin.class",
    "speculation*",
    "sql.adaptive.*",
    "sql.autoBroadcastJoinThreshold",
    "sql.files.*",
    "sql.leafNodeDefaultParallelism",
    "sql.optimizer.dynamicPartitionPruning.enabled",
    "sql.optimizer.runtime.bloomFilter.enabled",
    "sql.shuffle.partitions",
    "task.cpus",
    "task.maxFailures",
});

constexpr std::size_t longest_setting = 400;

std::string_view without_address(std::string_view master) {
  const bool local =
      master.starts_with("local[") && master.find_first_not_of("0123456789*, ]", 6) == std::string_view::npos;
  return local ? master : master.substr(0, master.find_first_of(":["));
}

}  // namespace

bool is_kept_setting(std::string_view key) {
  constexpr std::string_view prefix = "spark.";
  if (!key.starts_with(prefix) || key == prefix) return false;
  key.remove_prefix(prefix.size());
  return std::any_of(kept_keys.begin(), kept_keys.end(), [key](std::string_view kept) {
    if (kept.front() != key.front()) return false;
    return kept.back() == '*' ? key.starts_with(kept.substr(0, kept.size() - 1)) : key == kept;
  });
}

std::optional<std::string> kept_value(std::string_view key, std::string_view value) {
  if (key == "spark.master") value = without_address(value);
  if (key.size() + value.size() > longest_setting) return std::nullopt;
  const std::string pair = std::string(key).append("=").append(value);
  if (redact(pair) != pair) return std::nullopt;
  return std::string(value);
}

}  // namespace gluesim::inputs
