#include "models/inputs/templates/planned_job.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "models/base/text.h"
#include "models/inputs/templates/template_yaml.h"
#include "models/platform/files.h"

namespace gluesim::inputs {
namespace {

JsonNode read_document(const std::filesystem::path& path) {
  const std::string text = read_text_file(path);
  const std::string_view start = trim(text);
  const auto refuse = [&](std::string_view what) {
    return InputError(
        fmt::format("{}: {}; give a CloudFormation template, or run `terraform plan -out plan.bin` and then "
                    "`terraform show -json plan.bin > plan.json`",
                    path.string(), what));
  };
  if (start.empty()) throw refuse("it is empty");
  if (start.starts_with("PK\x03\x04")) throw refuse("it is Terraform's binary plan");
  if (start.starts_with("{\"@level\"")) throw refuse("it is the log of `terraform plan -json`");
  if (!contains(text, R"("resource_changes")") && !contains(text, R"("terraform_version")"))
    check_size(text.size(), limits::cloudformation, path.string());
  const bool is_json = start.starts_with('{') || start.starts_with('/');
  JsonNode document = JsonNode::parse(is_json ? text : yaml_to_json(text, path.string()), path.string());
  if (document.find("Resources") || document.find("planned_values") || document.find("resource_changes")) {
    return document;
  }
  throw refuse(document.find("terraform_version") ? "it is Terraform's state, which proposes nothing"
                                                  : "it has neither \"Resources\" nor \"resource_changes\"");
}

/// Jobs pair up by logical id, as they do when CloudFormation updates a stack.
void add_history(InfrastructurePlan& plan, InfrastructurePlan deployed) {
  plan.has_history = true;
  for (PlannedJob& old : deployed.jobs) {
    const auto same = std::find_if(plan.jobs.begin(), plan.jobs.end(),
                                   [&](const PlannedJob& job) { return job.address == old.address; });
    if (same != plan.jobs.end()) {
      same->before = std::move(old.after);
    } else {
      std::swap(old.before, old.after);
      plan.jobs.push_back(std::move(old));
    }
  }
}

void reject_unused_parameters(const JsonNode& document, const workload::Properties& parameters) {
  std::vector<std::string> declared;
  if (const auto section = document.find("Parameters")) {
    for (const auto& member : section->members()) declared.push_back(member.first);
  }
  for (const auto& [name, value] : parameters) {
    if (name.starts_with("AWS::") || std::count(declared.begin(), declared.end(), name) > 0) continue;
    document.fail(fmt::format("it has no parameter {}{}", in_quotes(name), did_you_mean(name, declared)));
  }
}

}  // namespace

InfrastructurePlan read_plan(const std::filesystem::path& path, const TemplateInputs& inputs) {
  const JsonNode document = read_document(path);
  InfrastructurePlan plan;
  if (document.find("Resources")) {
    reject_unused_parameters(document, inputs.parameters);
    workload::Properties parameters = inputs.parameters;
    if (inputs.region) parameters.emplace("AWS::Region", *inputs.region);
    plan = parse_template(document, parameters);
    if (inputs.deployed) add_history(plan, parse_template(read_document(*inputs.deployed), parameters));
  } else if (inputs.deployed || !inputs.parameters.empty()) {
    document.fail("a Terraform plan has its own variables and history; drop ‹parameter› and ‹deployed›");
  } else {
    plan = parse_terraform_plan(document);
  }
  if (plan.jobs.empty()) {
    document.fail(fmt::format("it has no Glue job; give the plan or template that defines the jobs{}{}",
                              plan.notes.warnings().empty() ? "" : ". ", join(plan.notes.warnings(), " ")));
  }
  return plan;
}

std::string without_instance_keys(std::string_view address) {
  std::string plain;
  bool in_key = false;
  bool in_string = false;
  for (std::size_t i = 0; i < address.size(); ++i) {
    const char letter = address[i];
    if (in_string) {
      if (letter == '\\') ++i;
      in_string = letter != '"';
    } else if (in_key) {
      in_string = letter == '"';
      in_key = letter != ']';
    } else if (letter == '[') {
      in_key = true;
    } else {
      plain += letter;
    }
  }
  return plain;
}

bool is_named_by(const PlannedJob& job, std::string_view pattern) {
  std::string glob;
  for (const char letter : trim(pattern)) {
    if (letter == '[' || letter == '?' || letter == '\\') glob += '\\';
    glob += letter;
  }
  const auto matches = [&](const std::string& text, const char* tail) {
    return fnmatch((glob + tail).c_str(), text.c_str(), 0) == 0;
  };
  if (job.name && matches(*job.name, "")) return true;
  // With no dot it is a name or a logical id: a job called "module" does not hold every module.
  if (!contains(pattern, ".")) return matches(job.address, "");
  const std::string plain = without_instance_keys(job.address);
  return matches(job.address, "") || matches(job.address, ".*") || matches(job.address, "\\[*") ||
         matches(plain, "") || matches(plain, ".*");
}

bool is_changed(const PlannedJob& job) { return job.before != job.after; }

}  // namespace gluesim::inputs
