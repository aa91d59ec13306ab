#include "models/inputs/scenario/policy_file.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "models/base/text.h"
#include "models/inputs/scenario/expectation.h"
#include "models/platform/files.h"

namespace gluesim::inputs {
namespace {

constexpr int policy_version = 1;

template <class Read>
std::vector<std::string> texts_of(const JsonNode& list, Read read) {
  std::vector<std::string> texts;
  for (const JsonNode& item : list.one_or_more()) {
    if (trim(item.text()).empty()) item.fail("it is empty; give it a value, or remove it");
    texts.push_back(item.parsed([&](const std::string& text) { return read(trim(text)); }));
  }
  if (texts.empty()) list.fail("the list is empty; name one at least");
  return texts;
}

bool matches(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE) == 0;
}

Terms read_terms(JsonObject& rule, const glue::Catalogue& catalogue) {
  Terms terms;
  if (const auto node = rule.find("deadline")) {
    terms.deadline = node->duration();
    if (terms.deadline == Duration()) node->fail("no run ends within no time; give a deadline above zero");
  }
  if (const auto node = rule.find("max_slowdown")) {
    if (terms.deadline) node->fail(R"(it is for a job with no "deadline"; keep one of the two)");
    terms.max_slowdown = node->parsed(parse_slowdown);
  }
  if (const auto node = rule.find("worker_types"))
    terms.worker_types =
        texts_of(*node, [&](std::string_view type) { return catalogue.worker_type(type).name; });
  if (const auto node = rule.find("leave_alone")) terms.leave_alone = node->boolean();
  if (const auto node = rule.find("glue_version"))
    terms.glue_version =
        node->parsed([&](const std::string& name) { return target_version(catalogue, name); });
  if (const auto node = rule.find("execution_class"))
    terms.execution_class = node->parsed(workload::parse_execution_class);
  rule.find("description");
  rule.reject_other_keys();
  return terms;
}

}  // namespace

Terms with_defaults(Terms base, const Terms& otherwise) {
  if (!base.deadline && !base.max_slowdown) {
    base.deadline = otherwise.deadline;
    base.max_slowdown = otherwise.max_slowdown;
  }
  if (!base.worker_types) base.worker_types = otherwise.worker_types;
  if (!base.leave_alone) base.leave_alone = otherwise.leave_alone;
  if (!base.glue_version) base.glue_version = otherwise.glue_version;
  if (!base.execution_class) base.execution_class = otherwise.execution_class;
  return base;
}

std::string target_version(const glue::Catalogue& catalogue, const std::string& name) {
  const glue::GlueVersion& version = catalogue.version(name);
  if (version.retired)
    throw InputError(fmt::format("Glue {} can start no runs; give a later ‹glue_version›", version.name));
  return version.name;
}

void Policy::add_rule(const std::vector<std::string>& patterns, Terms terms) {
  for (const std::string& pattern : patterns) {
    rules_by_pattern_[pattern].push_back(rules_.size());
    if (pattern.find_first_of("*?[") != std::string::npos) wildcards_.insert(pattern);
  }
  rules_.push_back(std::move(terms));
}

Terms Policy::terms_of(const std::string& job) const {
  std::set<std::size_t> matching;
  const auto take = [&](const std::string& pattern) {
    const auto rules = rules_by_pattern_.find(pattern);
    if (rules != rules_by_pattern_.end()) matching.insert(rules->second.begin(), rules->second.end());
  };
  take(job);
  for (const std::string& pattern : wildcards_) {
    if (matches(pattern, job)) take(pattern);
  }
  Terms terms;
  for (const std::size_t rule : matching) terms = with_defaults(std::move(terms), rules_[rule]);
  return terms;
}

std::vector<std::string> Policy::unused_patterns(const std::set<std::string>& jobs) const {
  std::vector<std::string> unused;
  for (const auto& entry : rules_by_pattern_) {
    const std::string& pattern = entry.first;
    const auto is_match = [&](const std::string& job) { return matches(pattern, job); };
    if (!jobs.contains(pattern) &&
        (!wildcards_.contains(pattern) || std::none_of(jobs.begin(), jobs.end(), is_match)))
      unused.push_back(pattern);
  }
  return unused;
}

Policy parse_policy(const JsonNode& document, const glue::Catalogue& catalogue) {
  document.reject_nulls();
  JsonObject object(document);
  const JsonNode version = object.require("version");
  if (version.count(1, 1'000'000) > policy_version)
    version.fail(fmt::format("this gluesim reads policies up to version {}; upgrade it", policy_version));
  const JsonNode rules = object.require("jobs");
  for (const char* key : {"description", "$schema"}) object.find(key);
  object.reject_other_keys();
  Policy policy(document.file());
  std::size_t count = 0;
  for (const JsonNode& node : rules.items()) {
    JsonObject rule(node);
    const auto patterns =
        texts_of(rule.require("match"), [](std::string_view text) { return std::string(text); });
    policy.add_rule(patterns, read_terms(rule, catalogue));
    count += patterns.size();
    if (count > limits::policy_patterns)
      rules.fail(fmt::format("the limit is {} patterns; use * in them", limits::policy_patterns));
  }
  return policy;
}

Policy read_policy(const std::string& path, const glue::Catalogue& catalogue) {
  return parse_policy(JsonNode::parse(read_text_file(path, limits::policy), path), catalogue);
}

}  // namespace gluesim::inputs
