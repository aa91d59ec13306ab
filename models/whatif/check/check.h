#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/glue/catalogue.h"
#include "models/inputs/scenario/expectation.h"
#include "models/inputs/templates/planned_job.h"
#include "models/whatif/check/measurement.h"
#include "models/whatif/script_costs.h"

namespace gluesim::whatif {

using inputs::Expectation;

struct CheckRequest {
  std::vector<std::string> inputs;  ///< Scenarios, pipelines, logs, and folders of them.
  Expectation limits;               ///< For every input, besides its own expectations.
  std::optional<int> percentile;    ///< Wins over every expectation's.
  workload::Config config;          ///< Wins over the plan's and every expectation's.
  std::optional<double> runs_per_month;
  /// What the one input holds, where that has been read already.
  std::optional<Pipeline> loaded;
  std::optional<std::string> sample;  ///< The log of the one input's new script.

  std::optional<std::filesystem::path> baseline;  ///< In place of the file beside each input.
  bool update_baseline = false;

  std::optional<inputs::InfrastructurePlan> plan;
  std::vector<std::string> ignored_jobs;  ///< Planned jobs that need no scenario.
  bool allow_unknown = false;             ///< A value that the plan lacks stays the scenario's.
};

/// Each is worse than those before it.
enum class Standing : std::uint8_t { skipped, passed, failed, error };

/// One limit, held against the prediction.
struct Criterion {
  std::string kind;  ///< outcome, runtime, cost, monthly_cost, runtime_drift, cost_drift or script_drift.
  bool met = true;
  std::string text;
  std::optional<double> value, limit;  ///< In seconds or dollars, or as a share.
  std::optional<int> percentile;
};

/// One input on one configuration, or one planned job that no input covers.
struct CheckResult {
  std::string subject;
  std::string label;  ///< The planned job and the configuration, where there are any.
  Standing standing = Standing::passed;
  std::optional<Measurement> measured;
  std::vector<Criterion> criteria;
  std::vector<std::string> reasons;  ///< Why it did not pass.
  std::optional<std::string> stage;  ///< In a failure, the stage that moved most, or else the longest.
  Notes notes;
  std::optional<std::vector<ScriptCost>> script;  ///< With a sample.
  std::optional<double> runs_per_month;
};

/// What a plan does to one job's bill.
struct CostChange {
  std::string job;
  std::optional<Measurement> before, after;  ///< Nothing for a job that is new, or deleted.
  std::optional<double> runs_per_month;
};

struct CheckReport {
  std::vector<CheckResult> results;
  std::vector<CostChange> changes;
  std::vector<std::string> saved;  ///< The baseline files that were written.
  Notes notes;

  Standing standing() const;
  int count(Standing standing) const;
};

/// An input that cannot be used is a result, so that it hides no other. Throws InputError when there is
/// nothing to check, or a baseline cannot be read or written.
CheckReport check(const CheckRequest& request, const glue::Catalogue& catalogue = glue::built_in_catalogue());

}  // namespace gluesim::whatif
