#include <fmt/core.h>

#include <algorithm>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/glue/used_settings.h"
#include "models/inputs/templates/planned_job.h"
#include "models/inputs/templates/template_values.h"
#include "models/platform/limits.h"
#include "models/spark/settings.h"

// The properties are those of the CloudFormation Template Reference, AWS::Glue::Job.
namespace gluesim::inputs {
namespace {

constexpr std::string_view job_type = "AWS::Glue::Job";

int parse_small_count(std::string_view text) {
  constexpr int largest = 1'000'000;
  const std::int64_t count = parse_count(text);
  if (count > largest) throw InputError(fmt::format("{} is more than Glue allows", count));
  return static_cast<int>(count);
}

std::string parse_word(std::string_view text) { return std::string(trim(text)); }

/// A chain often names a bucket that is not known yet, in a setting that the model does not use.
std::optional<std::string> unknown_in_conf(const std::string& chain) {
  if (!unknown_part(chain)) return std::nullopt;
  try {
    for (const auto& [key, value] : spark::parse_conf(chain)) {
      if (unknown_part(key)) return unknown_part(key);
      if (unknown_part(value) && glue::is_used_setting(key)) return unknown_part(value);
    }
    return std::nullopt;
  } catch (const InputError&) {
    return unknown_part(chain);
  }
}

class JobReader {
 public:
  JobReader(TemplateValues& values, JsonNode properties)
      : values_(values), properties_(std::move(properties)) {}

  JobVersion read() {
    glue::JobDefinition& job = version_.definition;
    job.has_all_arguments = true;
    job.worker_type = property("WorkerType", parse_word);
    job.workers = property("NumberOfWorkers", parse_small_count);
    job.max_capacity = property("MaxCapacity", parse_number);
    if (!job.max_capacity) job.max_capacity = property("AllocatedCapacity", parse_number);
    job.glue_version = property("GlueVersion", parse_word);
    job.execution_class = property("ExecutionClass", parse_word);
    job.timeout_minutes = property("Timeout", parse_small_count);
    job.max_retries = property("MaxRetries", parse_small_count);
    job.default_arguments = arguments("DefaultArguments");
    job.non_overridable_arguments = arguments("NonOverridableArguments");
    if (const auto command = object("Command")) {
      job.command = text(command->find("Name"));
      version_.script = text(command->find("ScriptLocation")).value_or("");
    }
    for (const auto& member : properties_.members()) {
      if (member.first.starts_with("Fn::")) mark_unknown("Properties", member.first);
    }
    reject_misspellings();
    return version_;
  }

  std::optional<std::string> name() {
    const std::optional<std::string> name = text(properties_.find("Name"));
    return name && !unknown_part(*name) ? name : std::nullopt;
  }

 private:
  std::optional<std::string> text(const std::optional<JsonNode>& node) {
    return node ? values_.text(*node) : std::nullopt;
  }

  void mark_unknown(std::string_view what, std::string_view cause) {
    version_.unknown.push_back(fmt::format("{} (from {})", what, cause));
  }

  template <class Parser>
  auto property(const std::string& key, Parser parse) -> std::optional<decltype(parse(""))> {
    read_keys_.push_back(key);
    const std::optional<JsonNode> node = properties_.find(key);
    // CloudFormation refuses it, and read as absent it would give Glue's default.
    if (!node && properties_.has(key))
      properties_.fail(fmt::format("{} is null; give it a value, or remove it", in_quotes(key)));
    const std::optional<std::string> value = text(node);
    if (!value) return std::nullopt;
    if (const auto cause = unknown_part(*value)) {
      mark_unknown(key, *cause);
      return std::nullopt;
    }
    try {
      return parse(*value);
    } catch (const InputError& error) {
      node->fail(error.what());
    }
  }

  std::optional<JsonNode> object(const std::string& key) {
    read_keys_.push_back(key);
    const std::optional<JsonNode> node = properties_.find(key);
    std::optional<JsonNode> value = node ? values_.resolve(*node) : std::nullopt;
    if (!value || !value->is_text()) return value;
    // A property of type Json may also be given as a string that holds it.
    const std::string written = value->text();
    if (trim(written).starts_with('{') && !trim(written).starts_with("{{")) {
      try {
        return JsonNode::parse(written, fmt::format("{}: {}", node->file(), key));
      } catch (const InputError&) {
        // Finding the place searches the template, so only a message pays for it.
        return JsonNode::parse(written, fmt::format("{}: {}", node->file(), node->path()));
      }
    }
    if (!unknown_part(written)) node->fail("expected keys and values");
    mark_unknown(key, *unknown_part(written));
    version_.definition.has_all_arguments = false;
    return std::nullopt;
  }

  workload::Properties arguments(const std::string& property) {
    workload::Properties arguments;
    const std::optional<JsonNode> map = object(property);
    if (!map) return arguments;
    for (const auto& [key, node] : map->members()) {
      const bool is_set = map->find(key).has_value();
      const bool is_plain = !node.is_list() && (glue::is_modelled_argument(key) || !node.is_object());
      const std::optional<std::string> value = !is_set ? "" : is_plain ? text(node) : opaque(node);
      if (!value) continue;
      const auto cause = key == "--conf" ? unknown_in_conf(*value) : unknown_part(*value);
      if (cause && glue::is_modelled_argument(key)) {
        mark_unknown(fmt::format("{}[\"{}\"]", property, key), *cause);
        version_.definition.has_all_arguments = false;
      } else {
        arguments[key] = *value;
      }
    }
    return arguments;
  }

  /// The value of a script's own argument, which matters only for whether it changed.
  std::optional<std::string> opaque(const JsonNode& node) {
    const std::optional<JsonNode> value = values_.resolve(node);
    if (!value) return std::nullopt;
    return value->is_text() ? value->text() : value->dump();
  }

  /// Read as absent, "NumberofWorkers" would give a prediction for Glue's default size.
  void reject_misspellings() const {
    for (const auto& [key, value] : properties_.members()) {
      if (std::count(read_keys_.begin(), read_keys_.end(), key) > 0) continue;
      if (const std::string hint = did_you_mean(key, read_keys_); !hint.empty()) {
        value.fail(fmt::format("{} has no property {}{}", job_type, in_quotes(key), hint));
      }
    }
  }

  TemplateValues& values_;
  JsonNode properties_;
  JobVersion version_;
  std::vector<std::string> read_keys_;
};

/// The job under each value of the conditions that only a deployment can settle. False if those are too many.
bool read_branches(TemplateValues& values, const JsonNode& properties, std::vector<JobVersion>& branches,
                   int depth = 0) {
  constexpr int most_conditions = 8;
  values.take_undecided();
  JobVersion version = JobReader(values, properties).read();
  const std::optional<std::string> condition = values.take_undecided();
  if (!condition) {
    branches.push_back(std::move(version));
    return true;
  }
  bool whole = depth < most_conditions;
  for (const bool holds : {true, false}) {
    values.suppose(*condition, holds);
    try {
      whole = whole && read_branches(values, properties, branches, depth + 1);
    } catch (const InputError&) {
      whole = false;  // The deployment may never take this branch.
    }
  }
  values.suppose(*condition, std::nullopt);
  return whole;
}

bool runs_alike(const JobVersion& a, const JobVersion& b) {
  if (a.unknown != b.unknown || a.definition.command != b.definition.command) return false;
  try {
    return glue::to_config(a.definition) == glue::to_config(b.definition);
  } catch (const InputError&) {
    return a.definition == b.definition;
  }
}

/// An unknown condition matters only if it changes what the model uses.
JobVersion read_job(TemplateValues& values, const JsonNode& properties) {
  values.take_undecided();
  JobVersion plain = JobReader(values, properties).read();
  const std::optional<std::string> condition = values.take_undecided();
  std::vector<JobVersion> branches;
  if (!condition || !read_branches(values, properties, branches)) return plain;
  if (std::all_of(branches.begin(), branches.end(),
                  [&](const JobVersion& branch) { return runs_alike(branch, branches.front()); })) {
    return branches.front();
  }
  if (plain.unknown.empty()) plain.unknown.push_back(fmt::format("its arguments (from {})", *condition));
  return plain;
}

struct ResourceReader {
  TemplateValues& values;
  InfrastructurePlan& plan;
  int seen = 0;

  void count(const JsonNode& place) {
    if (++seen > limits::template_resources)
      place.fail(fmt::format("it makes more resources than a stack holds; the limit is {}",
                             limits::template_resources));
  }

  void read_all(const JsonNode& resources) {
    for (const auto& [id, resource] : resources.members()) {
      count(resources);
      if (!id.starts_with("Fn::")) {
        read(values.filled_in(id), resource);
      } else if (id == "Fn::Transform") {
        add_hidden(id, "a macro");
      } else if (contains(resource.dump(), job_type)) {
        unroll(id, resource);
      }
    }
  }

  void add_hidden(const std::string& id, std::string_view cause) {
    JobVersion hidden{
        .unknown = {fmt::format("its definition (from {}; give the processed template)", cause)}};
    plan.jobs.push_back({.address = id, .after = std::move(hidden)});
  }

  /// CloudFormation Template Reference, "Fn::ForEach".
  void unroll(const std::string& id, const JsonNode& loop) {
    if (!id.starts_with("Fn::ForEach")) return add_hidden(id, "a macro");
    const std::vector<JsonNode> parts = loop.items();
    if (parts.size() != 3) loop.fail("expected an identifier, a collection and the resources");
    const std::optional<JsonNode> collection = values.resolve(parts[1]);
    if (!collection) return;
    for (const JsonNode& item : collection->one_or_more()) {
      const std::optional<std::string> value = values.text(item);
      if (!value) continue;
      if (const auto cause = unknown_part(*value)) return add_hidden(id, *cause);
      count(loop);
      values.bind(parts[0].scalar(), value);
      read_all(parts[2]);
      values.bind(parts[0].scalar(), std::nullopt);
    }
  }

  void read(const std::string& id, const JsonNode& resource) {
    JsonObject object(resource);
    const std::string type(trim(object.require("Type").scalar()));
    if (type == "AWS::CloudFormation::Stack" || type == "AWS::Serverless::Application") {
      plan.notes.add(Code::nested_stack, id);
    }
    if (!equal_ignoring_case(type, job_type)) return;
    if (const auto name = object.find("Condition"); name && values.condition(*name) == false) return;
    const JsonNode properties = object.require("Properties");
    plan.jobs.push_back(
        {.address = id, .name = JobReader(values, properties).name(), .after = read_job(values, properties)});
  }
};

}  // namespace

InfrastructurePlan parse_template(const JsonNode& document, const workload::Properties& parameters) {
  InfrastructurePlan plan{.file = document.file()};
  TemplateValues values(document, parameters);
  ResourceReader{values, plan}.read_all(JsonObject(document).require("Resources"));
  if (const auto region = parameters.find("AWS::Region"); region != parameters.end()) {
    for (PlannedJob& job : plan.jobs) {
      if (job.after) job.after->region = region->second;
    }
  }
  if (const auto& used = values.defaults_used(); !used.empty()) {
    plan.notes.add(Code::template_defaults, list_of(std::vector(used.begin(), used.end()), "and"));
  }
  return plan;
}

}  // namespace gluesim::inputs
