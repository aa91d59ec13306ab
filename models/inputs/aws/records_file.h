#pragma once

#include "models/inputs/aws/quick_runs.h"
#include "models/inputs/recorded.h"

namespace gluesim::inputs {

/// A metric that gluesim uses, as CloudWatch's namespace Glue has it.
struct MetricName {
  Metric metric;
  std::string_view name;
  std::string_view telling_part;  ///< What a label must hold to stand for it.
  std::string_view type, observability_group, statistic;
  bool is_share = false;
};

const std::vector<MetricName>& metric_names();

/// Whether a file that starts so is an answer of get-job, get-jobs, get-job-run, get-job-runs,
/// get-metric-data or get-metric-statistics, or defines a pipeline.
bool looks_like_records(std::string_view start);
/// Whether it is of those that define a pipeline.
bool looks_like_flow(std::string_view start);

/// The CLI's other output formats. Its text and tables leave out or cut the names of fields.
enum class CliOutput : std::uint8_t { none, yaml, unlabelled };

/// Which of them a file that starts so is, if it is one of those answers.
CliOutput cli_output_of(std::string_view start);

/// Reads one answer, or several pages one after another. `path` is for messages. Throws InputError.
Records parse_records(std::string_view text, const std::string& path, RunDetail detail = RunDetail::all);

}  // namespace gluesim::inputs
