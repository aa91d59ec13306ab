#include "models/inputs/aws/records_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <span>

#include "models/base/text.h"
#include "models/inputs/aws/aws_json.h"
#include "models/inputs/aws/flow_file.h"
#include "models/inputs/aws/record_rules.h"

namespace gluesim::inputs {
namespace {

std::optional<int> count_in(const JsonNode& object, std::string_view key, std::int64_t most) {
  const auto member = object.find(key);
  return member ? std::optional(static_cast<int>(member->count(0, most))) : std::nullopt;
}

std::optional<double> number_in(const JsonNode& object, std::string_view key, double most) {
  const auto member = object.find(key);
  return member ? std::optional(member->number(0, most)) : std::nullopt;
}

std::optional<std::int64_t> time_in(const JsonNode& object, std::string_view key) {
  const auto member = object.find(key);
  return member ? std::optional(epoch_ms_of(*member)) : std::nullopt;
}

Capacity read_capacity(const JsonNode& record) {
  Capacity capacity{.worker_type = text_of(record, "WorkerType"),
                    .glue_version = text_of(record, "GlueVersion"),
                    .execution_class = text_of(record, "ExecutionClass"),
                    .workers = count_in(record, "NumberOfWorkers", most_workers),
                    .max_capacity = number_in(record, "MaxCapacity", most_capacity),
                    .timeout_minutes = count_in(record, "Timeout", most_timeout_minutes)};
  if (capacity.max_capacity.value_or(0) == 0) {
    capacity.max_capacity = number_in(record, "AllocatedCapacity", most_capacity);
  }
  drop_zeros(capacity);
  return capacity;
}

JobRecord read_job(const JsonNode& job) {
  const auto command = job.find("Command");
  JobRecord record{.name = text_of(job, "Name"),
                   .command = command ? lowercase(text_of(*command, "Name")) : "",
                   .capacity = read_capacity(job),
                   .max_retries = count_in(job, "MaxRetries", 1000),
                   .default_arguments = arguments_of(job, "DefaultArguments"),
                   .non_overridable_arguments = arguments_of(job, "NonOverridableArguments"),
                   .role = text_of(job, "Role"),
                   .security_configuration = text_of(job, "SecurityConfiguration")};
  if (record.name.empty()) job.fail("this job has no Name; save the whole answer of `aws glue get-job`");
  return record;
}

Properties studio_arguments(const JsonNode& job, std::string_view key) {
  Properties arguments;
  for (const JsonNode& parameter : items_of(job, key))
    arguments[text_of(parameter, "key")] = text_of(parameter, "value");
  return arguments;
}

/// The "jobConfig" of Glue Studio's "Export job". AWS does not document it; the keys are those of public
/// exports.
JobRecord read_studio_job(const JsonNode& job) {
  JsonObject object(job);
  JobRecord record{.name = object.require("name").scalar(),
                   .command = lowercase(text_of(job, "command")),
                   .capacity = {.worker_type = text_of(job, "workerType"),
                                .glue_version = text_of(job, "version"),
                                .execution_class = object.flag("flexExecution") ? "FLEX" : "STANDARD",
                                .workers = count_in(job, "numberOfWorkers", most_workers),
                                .max_capacity = number_in(job, "maxCapacity", most_capacity),
                                .timeout_minutes = count_in(job, "timeout", most_timeout_minutes)},
                   .max_retries = count_in(job, "maxRetries", 1000),
                   .default_arguments = studio_arguments(job, "jobParameters"),
                   .non_overridable_arguments = studio_arguments(job, "nonOverridableJobParameters")};
  drop_zeros(record.capacity);
  if (object.flag("etlAutoScaling")) record.default_arguments.emplace("--enable-auto-scaling", "true");
  if (job.find("bookmark"))
    record.default_arguments.emplace("--job-bookmark-option", text_of(job, "bookmark"));
  return record;
}

RunRecord read_run(const JsonNode& run) {
  RunRecord record{.id = text_of(run, "Id"),
                   .job_name = text_of(run, "JobName"),
                   .state = text_of(run, "JobRunState"),
                   .error = kept_error(text_of(run, "ErrorMessage")),
                   .attempt = count_in(run, "Attempt", most_attempts).value_or(0),
                   .capacity = read_capacity(run),
                   .arguments = arguments_of(run, "Arguments"),
                   .log_group = text_of(run, "LogGroupName"),
                   .started_epoch_ms = time_in(run, "StartedOn"),
                   .completed_epoch_ms = time_in(run, "CompletedOn"),
                   .dpu_seconds = number_in(run, "DPUSeconds", most_dpu_seconds),
                   .security_configuration = text_of(run, "SecurityConfiguration")};
  if (record.state.empty()) {
    run.fail("this run has no JobRunState; save the whole answer of `aws glue get-job-runs`");
  }
  for (char& letter : record.state)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (!is_state(record.state))
    run.fail(fmt::format("{} is no JobRunState; Glue writes SUCCEEDED, FAILED and the like",
                         in_quotes(record.state)));
  if (const auto seconds = number_in(run, "ExecutionTime", longest_run_seconds)) {
    record.execution_time = from_seconds(*seconds);
  }
  return record;
}

std::string letters_of(std::string_view text) {
  std::string letters = lowercase(text);
  std::erase_if(letters, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return letters;
}

/// An answer does not name its metrics, but its labels do unless the query set others, and ids often do.
const MetricName* recognise_metric(const JsonNode& result) {
  for (const char* key : {"Label", "Id"}) {
    const std::string written = letters_of(text_of(result, key));
    for (const MetricName& known : metric_names()) {
      if (contains(written, letters_of(known.telling_part))) return &known;
    }
  }
  return nullptr;
}

void read_metric(const JsonNode& result, Records& records) {
  const MetricName* const known = recognise_metric(result);
  if (known == nullptr) {
    constexpr std::size_t most_named = 20;
    if (records.notes.all().size() >= most_named) return;
    const std::string label = text_of(result, "Label");
    records.notes.add(Code::unused_metric, result.file(),
                      in_quotes(label.empty() ? text_of(result, "Id") : label));
    return;
  }
  MetricSeries series{.metric = known->metric, .run_id = find_run_id(text_of(result, "Label"))};
  const auto add = [&](const JsonNode& time, const JsonNode& value) {
    series.samples.push_back({epoch_ms_of(time), value.number(0, 1e17)});
  };
  const std::vector<JsonNode> times = items_of(result, "Timestamps"), values = items_of(result, "Values");
  if (times.size() != values.size()) {
    result.fail(
        fmt::format("it has {} Timestamps but {} Values; fetch it again", times.size(), values.size()));
  }
  for (std::size_t i = 0; i < times.size(); ++i) add(times[i], values[i]);
  for (const JsonNode& point : items_of(result, "Datapoints")) {
    const auto time = point.find("Timestamp");
    auto value = point.find(known->statistic);
    if (!value && known->statistic == "Maximum") value = point.find("Average");
    if (!time || !value) point.fail(fmt::format("ask CloudWatch for --statistics {}", known->statistic));
    add(*time, *value);
  }
  // AWS calls these percentages, but its samples of some of them are fractions.
  const bool in_percent = known->is_share && std::any_of(series.samples.begin(), series.samples.end(),
                                                         [](const MetricSample& at) { return at.value > 1; });
  for (MetricSample& sample : series.samples) {
    if (in_percent && sample.value > 100) {
      result.fail(fmt::format("{:g} is no share; ask for the statistic {}", sample.value, known->statistic));
    }
    if (in_percent) sample.value /= 100;
  }
  if (!series.samples.empty()) records.metrics.push_back(std::move(series));
}

void read_answer(const JsonNode& answer, Records& records) {
  if (answer.is_list()) {
    for (const JsonNode& item : answer.items()) read_answer(item, records);
    return;
  }
  if (read_flows(answer, records.flows)) return;
  bool known = false;
  const auto each = [&](std::string_view key, const auto& read) {
    known = known || answer.find(key);
    for (const JsonNode& item : items_of(answer, key)) read(item);
  };
  for (const char* key : {"Job", "Jobs"}) {
    each(key, [&](const JsonNode& job) { records.jobs.push_back(read_job(job)); });
  }
  for (const char* key : {"JobRun", "JobRuns"}) {
    each(key, [&](const JsonNode& run) { records.runs.push_back(read_run(run)); });
  }
  each("jobConfig", [&](const JsonNode& job) { records.jobs.push_back(read_studio_job(job)); });
  each("MetricDataResults", [&](const JsonNode& result) { read_metric(result, records); });
  // Step Functions hands on a failed run as JSON inside a string.
  each("Cause", [&](const JsonNode& cause) {
    records.runs.push_back(read_run(JsonNode::parse(cause.text(), cause.file() + ": Cause")));
  });
  if (known) return;
  // What --query leaves of an answer.
  if (answer.find("JobRunState")) {
    records.runs.push_back(read_run(answer));
  } else if (answer.find("Command")) {
    records.jobs.push_back(read_job(answer));
  } else if (answer.find("Datapoints") || answer.find("Timestamps")) {
    read_metric(answer, records);
  } else {
    answer.fail("this is no job, run or metric; save the whole answer of `aws glue get-job-runs`");
  }
}

constexpr std::string_view record_keys[] = {R"("JobRuns")",
                                            R"("Job")",
                                            R"("Jobs")",
                                            R"("JobRun")",
                                            R"("JobRunState")",
                                            R"("ScriptLocation")",
                                            R"("MetricDataResults")",
                                            R"("Datapoints")",
                                            R"("Timestamps")",
                                            R"("Cause")",
                                            R"("jobConfig")"};
constexpr std::string_view flow_keys[] = {R"("Workflow")",   R"("Workflows")", R"("Graph")",
                                          R"("StartAt")",    R"("States")",    R"("stateMachineArn")",
                                          R"("FlowVersion")"};

/// Where the first of these keys stands in JSON, or npos.
std::size_t first_key(std::string_view start, std::span<const std::string_view> keys) {
  if (!starts_as_json(start)) return std::string_view::npos;
  for (std::size_t at = start.find('"'); at != std::string_view::npos; at = start.find('"', at + 1)) {
    const std::string_view rest = start.substr(at);
    for (const std::string_view key : keys) {
      if (rest.starts_with(key) && trim(rest.substr(key.size())).starts_with(':')) return at;
    }
  }
  return std::string_view::npos;
}

}  // namespace

// AWS Glue Developer Guide, "Monitoring AWS Glue using Amazon CloudWatch metrics" and "Monitoring with AWS
// Glue Observability metrics".
const std::vector<MetricName>& metric_names() {
  static const std::vector<MetricName> names{
      {Metric::needed_executors, "glue.driver.ExecutorAllocationManager.executors.numberMaxNeededExecutors",
       "NeededExecutors", "gauge", "", "Maximum"},
      {Metric::utilisation, "glue.driver.workerUtilization", "workerUtilization", "gauge",
       "resource_utilization", "Average", true},
      {Metric::executor_heap, "glue.ALL.jvm.heap.usage", "ALL.jvm.heap.usage", "gauge", "", "Maximum", true},
      {Metric::executor_heap, "glue.ALL.memory.heap.used.percentage", "ALL.memory.heap.used.percentage",
       "gauge", "resource_utilization", "Maximum", true},
      {Metric::executor_disk, "glue.ALL.disk.used.percentage", "ALL.disk.used.percentage", "gauge",
       "resource_utilization", "Maximum", true},
      {Metric::bytes_read, "glue.driver.aggregate.bytesRead", "aggregate.bytesRead", "count", "", "Sum"},
  };
  return names;
}

bool looks_like_records(std::string_view start) {
  return first_key(start, record_keys) != std::string_view::npos || looks_like_flow(start);
}

bool looks_like_flow(std::string_view start) {
  // A workflow's nodes have runs, and a run's arguments may have any name.
  return first_key(start.substr(0, first_key(start, record_keys)), flow_keys) != std::string_view::npos;
}

CliOutput cli_output_of(std::string_view start) {
  const std::vector<std::string_view> lines = split(trim(start), '\n');
  const auto has_line = [&](std::initializer_list<std::string_view> leads) {
    return std::any_of(lines.begin(), lines.end(), [&](std::string_view line) {
      if (line.starts_with("- ")) line.remove_prefix(2);
      return std::any_of(leads.begin(), leads.end(),
                         [&](std::string_view lead) { return line.starts_with(lead); });
    });
  };
  if (has_line({"JobRuns:", "JobRun:", "JobRunState:", "Jobs:", "ScriptLocation:", "MetricDataResults:",
                "Datapoints:", "Workflow:", "StartAt:"}))
    return CliOutput::yaml;
  const bool is_table = lines.size() > 1 && lines[0].starts_with("--") &&
                        (contains(lines[1], "GetJob") || contains(lines[1], "GetMetric"));
  return is_table || has_line({"JOBRUNS\t", "JOBRUN\t", "JOBS\t", "JOB\t", "COMMAND\t", "METRICDATARESULTS\t",
                               "DATAPOINTS\t"})
             ? CliOutput::unlabelled
             : CliOutput::none;
}

Records parse_records(std::string_view text, const std::string& path, RunDetail detail) {
  if (auto runs = read_plain_runs(text, detail)) return {.runs = std::move(*runs), .has_last_page = true};
  Records records;
  const std::vector<JsonNode> pages = parse_pages(text, path);
  for (const JsonNode& page : pages) read_answer(page, records);
  // `--output yaml-stream` lists the pages.
  const std::vector<JsonNode> last = pages.back().one_or_more();
  if (last.empty()) return records;
  const bool lists_runs = last.back().has("JobRuns");
  if (text_of(last.back(), "NextToken").empty()) {
    records.has_last_page = lists_runs;
  } else {
    records.notes.add(lists_runs ? Code::older_runs_missing : Code::later_pages_missing, path);
  }
  return records;
}

}  // namespace gluesim::inputs
