#include <fmt/core.h>

#include <map>
#include <set>

#include "models/base/text.h"
#include "models/inputs/aws/aws_json.h"
#include "models/inputs/templates/planned_job.h"

// The format is that of Terraform's "JSON Output Format" page.
namespace gluesim::inputs {
namespace {

using Node = std::optional<JsonNode>;

constexpr int largest_count = 1'000'000;

Node find(Node node, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) node = node ? node->find(key) : std::nullopt;
  return node;
}

std::vector<JsonNode> items(const Node& node) { return node ? node->items() : std::vector<JsonNode>{}; }

bool is_true(const Node& node) { return node && !node->is_object() && !node->is_list() && node->boolean(); }

/// The provider saves "" and 0 for what is not set.
std::optional<std::string> text_of(const Node& node) {
  if (!node || trim(node->scalar()).empty()) return std::nullopt;
  return std::string(trim(node->scalar()));
}

std::optional<int> count_in(const Node& node) {
  const int count = node ? static_cast<int>(node->count(0, largest_count)) : 0;
  return count > 0 ? std::optional(count) : std::nullopt;
}

/// The awscc provider has the same attributes, but its command is no list, and its arguments are JSON text.
bool is_glue_job(const JsonNode& resource) {
  const std::optional<std::string> type = text_of(resource.find("type"));
  return type == "aws_glue_job" || type == "awscc_glue_job";
}

JobVersion read_version(const JsonNode& values) {
  JobVersion version;
  glue::JobDefinition& job = version.definition;
  job.has_all_arguments = true;
  job.worker_type = text_of(values.find("worker_type"));
  job.workers = count_in(values.find("number_of_workers"));
  if (const Node capacity = values.find("max_capacity"); capacity && !job.workers && !job.worker_type) {
    if (const double dpu = capacity->number(0, largest_count); dpu > 0) job.max_capacity = dpu;
  }
  job.glue_version = text_of(values.find("glue_version"));
  job.execution_class = text_of(values.find("execution_class"));
  job.timeout_minutes = count_in(values.find("timeout"));
  job.max_retries = count_in(values.find("max_retries"));
  job.default_arguments = arguments_of(values, "default_arguments");
  job.non_overridable_arguments = arguments_of(values, "non_overridable_arguments");
  for (const JsonNode& command : items_of(values, "command")) {
    job.command = text_of(command.find("name"));
    version.script = text_of(command.find("script_location")).value_or("");
  }
  version.region = text_of(values.find("region"));
  return version;
}

/// The `resource` blocks of Glue jobs, and the module calls that lead to them.
class Configuration {
 public:
  explicit Configuration(const Node& root) {
    if (root) index(*root, "", {});
  }

  /// The provider computes a timeout, version or size that the block leaves out, and a plan shows those as
  /// unknown too. Only the block itself tells the two cases apart.
  bool leaves_out(const std::string& address, std::string_view attribute) const {
    const auto block = blocks_.find(without_instance_keys(address));
    if (block == blocks_.end()) return false;
    const auto& [resource, calls] = block->second;
    Variables seen;
    return !waits_for_apply(find(resource, {"expressions", attribute}), calls, calls.size(), seen);
  }

 private:
  using Calls = std::vector<JsonNode>;
  using Variables = std::set<std::pair<std::size_t, std::string>>;  ///< Each with the depth of its module.

  void index(const JsonNode& module, const std::string& prefix, const Calls& calls) {
    for (const JsonNode& resource : items(module.find("resources"))) {
      if (!is_glue_job(resource)) continue;
      blocks_.emplace(prefix + text_of(resource.find("address")).value_or(""), std::pair(resource, calls));
    }
    const Node children = module.find("module_calls");
    if (!children) return;
    for (const auto& [name, call] : children->members()) {
      Calls deeper = calls;
      deeper.push_back(call);
      if (const Node child = call.find("module"))
        index(*child, fmt::format("{}module.{}.", prefix, name), deeper);
    }
  }

  /// Constants and the root's variables are known at plan time, so an expression of those alone was null.
  static bool waits_for_apply(const Node& expression, const Calls& calls, std::size_t depth,
                              Variables& seen) {
    for (const JsonNode& reference : items(find(expression, {"references"}))) {
      const std::string target = without_instance_keys(reference.text());
      if (!target.starts_with("var.")) return true;
      const std::string variable(split(target, '.')[1]);
      if (depth == 0 || !seen.emplace(depth, variable).second) continue;
      if (waits_for_apply(find(calls[depth - 1], {"expressions", variable}), calls, depth - 1, seen))
        return true;
    }
    return false;
  }

  std::map<std::string, std::pair<JsonNode, Calls>> blocks_;
};

void mark_unknown(const std::string& address, const Node& unknown, const Configuration& configuration,
                  JobVersion& version) {
  for (const char* attribute : {"worker_type", "number_of_workers", "max_capacity", "glue_version",
                                "execution_class", "timeout", "max_retries"}) {
    const std::string_view name = attribute;
    // A job is sized one way or the other, and the provider computes the rest.
    if (name == "max_capacity" && (version.definition.workers || version.definition.worker_type)) continue;
    if ((name == "worker_type" || name == "number_of_workers") && version.definition.max_capacity &&
        !version.definition.worker_type) {
      continue;
    }
    if (is_true(find(unknown, {name})) && !configuration.leaves_out(address, name)) {
      version.unknown.emplace_back(name);
    }
  }
  for (const bool overridable : {true, false}) {
    const std::string name = overridable ? "default_arguments" : "non_overridable_arguments";
    const Node map = find(unknown, {name});
    if (is_true(map) && !configuration.leaves_out(address, name)) {
      version.unknown.push_back(name);
      version.definition.has_all_arguments = false;
    }
    if (!map || !map->is_object()) continue;
    glue::JobDefinition& job = version.definition;
    for (const auto& [key, is_unknown] : map->members()) {
      if (!is_true(is_unknown)) continue;
      if (glue::is_modelled_argument(key)) {
        version.unknown.push_back(fmt::format("{}[\"{}\"]", name, key));
        job.has_all_arguments = false;
      } else {
        (overridable ? job.default_arguments : job.non_overridable_arguments)[key] = "(known after apply)";
      }
    }
  }
}

/// arn:aws:glue:REGION:ACCOUNT:job/NAME
std::optional<std::string> region_in(const Node& arn) {
  const std::string text = text_of(arn).value_or("");
  const auto parts = split(text, ':');
  return parts.size() > 3 && !parts[3].empty() ? std::optional(std::string(parts[3])) : std::nullopt;
}

PlannedJob read_change(const JsonNode& resource, const Configuration& configuration) {
  PlannedJob job;
  JsonObject object(resource);
  job.address = object.require("address").text();
  const JsonNode change = object.require("change");
  const Node before = change.find("before");
  const Node after = change.find("after");
  job.name = text_of(find(after ? after : before, {"name"}));
  if (before) job.before = read_version(*before);
  if (after) {
    job.after = read_version(*after);
    mark_unknown(job.address, change.find("after_unknown"), configuration, *job.after);
  }
  for (std::optional<JobVersion>* side : {&job.before, &job.after}) {
    if (*side && !(*side)->region) (*side)->region = region_in(find(before, {"arn"}));
  }
  return job;
}

}  // namespace

InfrastructurePlan parse_terraform_plan(const JsonNode& document) {
  if (const Node version = document.find("format_version")) {
    const std::string text = version->scalar();
    if (const std::string_view major = split(text, '.').front(); major != "0" && major != "1") {
      version->fail(
          fmt::format("format {} is newer than this gluesim reads; upgrade gluesim", in_quotes(text)));
    }
  }
  if (is_true(document.find("errored"))) {
    document.fail("Terraform stopped with an error, so the plan is not whole; mend that and plan again");
  }

  InfrastructurePlan plan{.file = document.file(), .has_history = true};
  if (const Node complete = document.find("complete"); complete && !complete->boolean()) {
    plan.notes.add(Code::plan_is_partial);
  }
  const Configuration configuration(find(document, {"configuration", "root_module"}));
  for (const JsonNode& resource : items(document.find("resource_changes"))) {
    if (text_of(resource.find("mode")) == "data" || resource.find("deposed")) continue;
    if (is_glue_job(resource)) plan.jobs.push_back(read_change(resource, configuration));
  }
  return plan;
}

}  // namespace gluesim::inputs
