#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "models/base/json_node.h"
#include "models/glue/catalogue.h"
#include "models/workload/config.h"

namespace gluesim::inputs {

/// What may be done to a job of a fleet, and what is asked of it.
struct Terms {
  std::optional<Duration> deadline;
  std::optional<double> max_slowdown;
  std::optional<std::vector<std::string>> worker_types;  ///< As the catalogue names them.
  std::optional<bool> leave_alone;
  std::optional<std::string> glue_version;
  std::optional<workload::ExecutionClass> execution_class;
};

class Policy {
 public:
  Policy() = default;
  explicit Policy(std::string file) : file_(std::move(file)) {}

  /// A pattern matches as in a shell: `*`, `?` and `[a-z]`. A name always matches itself.
  void add_rule(const std::vector<std::string>& patterns, Terms terms);

  const std::string& file() const { return file_; }
  /// Each term from the first rule that matches the job and gives it. A deadline and a slowdown are one term.
  Terms terms_of(const std::string& job) const;
  /// The patterns that match none of the jobs.
  std::vector<std::string> unused_patterns(const std::set<std::string>& jobs) const;

 private:
  std::string file_;
  std::vector<Terms> rules_;
  /// A policy may name each of thousands of jobs, so only the patterns with a wildcard are tried in turn.
  std::map<std::string, std::vector<std::size_t>> rules_by_pattern_;
  std::set<std::string> wildcards_;
};

/// `base`, and from `otherwise` the terms that it leaves open.
Terms with_defaults(Terms base, const Terms& otherwise);

/// The version that jobs are to move to, as the catalogue names it. Throws InputError for a retired one.
std::string target_version(const glue::Catalogue& catalogue, const std::string& name);

/// Throws InputError.
Policy parse_policy(const JsonNode& document, const glue::Catalogue& catalogue);
Policy read_policy(const std::string& path, const glue::Catalogue& catalogue);

}  // namespace gluesim::inputs
