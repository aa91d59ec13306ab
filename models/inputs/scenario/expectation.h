#pragma once

#include "models/base/json_node.h"
#include "models/predict/outcome.h"
#include "models/workload/config.h"

namespace gluesim::inputs {

/// What must hold of a job or pipeline on one configuration.
struct Expectation {
  std::optional<Duration> max_runtime;  ///< Wall time, at `percentile`.
  std::optional<Usd> max_cost;          ///< Of the predicted run, since a bill adds many of them up.
  std::optional<Usd> max_monthly_cost;
  std::optional<double> max_drift;  ///< Of runtime and cost, either way, as a share of the baseline's.
  predict::Outcome outcome = predict::Outcome::succeeds;
  int percentile = 90;  ///< 90, or 50 for the predicted run.

  bool has_limit() const { return max_runtime || max_cost || max_monthly_cost || max_drift; }
};

/// "10%". Throws InputError with the cause.
double parse_drift(std::string_view text);
/// The same, up to 10000%.
double parse_slowdown(std::string_view text);

/// "50", "90" or "p90". Throws InputError with the cause.
int parse_percentile(std::string_view text);

/// What a file expects, with the configuration that it is expected on.
using Expectations = std::vector<std::pair<workload::Config, Expectation>>;

/// Reads a scenario's or a pipeline's "expect". Throws InputError.
Expectations read_expectations(const JsonNode& expect, bool has_runs_per_month);

}  // namespace gluesim::inputs
