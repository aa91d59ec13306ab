#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/whatif/check/check.h"

namespace gluesim::whatif {

/// The label of the case that changes nothing.
inline constexpr std::string_view own_cluster = "default";

/// One configuration, and all that is expected on it.
struct Case {
  /// What the configuration changes: "workers=20 data_scale=2". Baselines are keyed by it.
  std::string label;
  std::string label_without_flags;  ///< Whose baseline stands in, so that a flag can be tried against it.
  workload::Config config;
  std::vector<Expectation> expectations;
};

/// An input of `check`. A scenario or a log is a pipeline of one job.
struct Subject {
  std::string path;
  bool in_folder = false;  ///< It was found, rather than named.
  Pipeline pipeline;
  std::vector<Case> cases;
  std::optional<std::string> error;
  std::optional<std::string> skipped;  ///< Why a JSON file in a folder is not checked.
  std::vector<fit::ScriptVersion> script;
};

/// The request's inputs, in order, each with its own expectations and the request's.
std::vector<Subject> read_subjects(const CheckRequest& request, const glue::Catalogue& catalogue);

/// Adds an expectation, to the case that has its configuration already if there is one.
void add_case(Subject& subject, const workload::Config& config, Expectation expectation,
              const CheckRequest& request);

}  // namespace gluesim::whatif
