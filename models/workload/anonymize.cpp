#include "models/workload/anonymize.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "models/base/text.h"

namespace gluesim::workload {
namespace {

/// Gives equal names equal numbers, so that what refers to a name still finds it.
class Aliases {
 public:
  explicit Aliases(std::string_view noun) : noun_(noun) {}

  void rename(std::string& name) {
    if (name.empty()) return;
    name = fmt::format("{} {}", noun_, numbers_.try_emplace(name, numbers_.size() + 1).first->second);
  }

  std::optional<std::string> find(const std::string& name) const {
    const auto known = numbers_.find(name);
    return known == numbers_.end() ? std::nullopt : std::optional(fmt::format("{} {}", noun_, known->second));
  }

 private:
  std::string_view noun_;
  std::map<std::string, std::size_t> numbers_;
};

/// Spark's operators and RDD classes are one CamelCase word, which a table or a path may follow.
std::string operator_class(std::string_view name) {
  const std::string_view word = name.substr(0, name.find(' '));
  const bool is_class =
      !word.empty() && std::isupper(static_cast<unsigned char>(word.front())) != 0 &&
      std::all_of(word.begin(), word.end(), [](unsigned char letter) { return std::isalnum(letter) != 0; });
  return is_class ? std::string(word) : std::string();
}

void anonymize_format(std::string& format) {
  for (const char* known :
       {"parquet", "orc", "avro", "csv", "json", "xml", "text", "iceberg", "delta", "hudi", "ion"}) {
    if (format == known) return;
  }
  format.clear();
}

/// Glue's own properties name the job and its script.
void drop_names(Properties& settings) {
  std::erase_if(settings, [](const auto& setting) {
    const auto& [key, value] = setting;
    return key.starts_with("spark.glue.") || key.starts_with("spark.app.") || key == "spark.scheduler.pool" ||
           contains(value, "/");
  });
}

}  // namespace

Workload anonymize(Workload workload) {
  workload.name = "job";
  Aliases sources("source"), limits("limit"), sinks("sink"), pools("pool"), steps("step"), actions("action");
  std::vector<std::string> growing;
  for (Source& source : workload.sources) {
    const bool grows = std::any_of(
        workload.baseline.config.grow.begin(), workload.baseline.config.grow.end(),
        [&](const std::string& part) { return lowercase(source.name).ends_with(lowercase(part)); });
    sources.rename(source.name);
    if (grows) growing.push_back(source.name);
    anonymize_format(source.format);
  }
  workload.baseline.config.grow = growing;
  for (Limit& limit : workload.limits) limits.rename(limit.name);
  for (Action& action : workload.actions) {
    actions.rename(action.name);
    pools.rename(action.pool);
    drop_names(action.settings);
    for (Step& step : action.steps) {
      steps.rename(step.name);
      step.call_site.clear();
      for (std::string& name : step.operators) name = operator_class(name);
      std::erase(step.operators, "");
      if (step.sink) sinks.rename(step.sink->name);
    }
  }
  drop_names(workload.baseline.config.conf);
  if (auto& shortage = workload.capacity.shortage)
    shortage->where = steps.find(shortage->where).value_or("a stage");
  // Messages quote paths, tables and errors.
  if (workload.partial) workload.partial = "the run failed, or its log was cut off";
  workload.assumptions.clear();
  workload.warnings.clear();
  return workload;
}

}  // namespace gluesim::workload
