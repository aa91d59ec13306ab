#include "models/fit/structure/step_description.h"

#include <algorithm>
#include <charconv>

#include "models/base/text.h"

namespace gluesim::fit {
namespace {

using namespace workload;
using recording::Rdd;
using recording::TaskMetrics;

void add_operator(std::string_view name, Operators& operators) {
  name = name.substr(0, name.find_first_of(" ("));
  const bool wrapper = name == "WholeStageCodegen" || name == "InputAdapter" || name == "ColumnarToRow";
  if (!wrapper) operators.add(name);
}

Operators operators_of(const StepEvidence& evidence, const std::vector<Operator>& nodes) {
  Operators operators;
  const bool one_branch = evidence.tasks.size() == evidence.stage->tasks.size();
  for (const Operator& node : nodes) {
    if (one_branch || node.is_aggregate()) add_operator(node->name, operators);
  }
  for (const Rdd* rdd : evidence.branch.rdds)
    add_operator(rdd->name == "PythonRDD" ? rdd->name : rdd->scope, operators);
  // A library that runs the script's query is named in that query's stages too.
  if (evidence.stage->stage->in_library && !operators.has(Does::exchange)) operators.add("SparkLibrary");
  return operators;
}

Role role_of(const StepEvidence& evidence, const recording::Job* job, const Step& step) {
  const recording::Stage& stage = *evidence.stage->stage;
  const std::string_view description =
      job != nullptr ? std::string_view(job->description) : std::string_view();
  const std::string_view scope = stage.rdds.empty() ? std::string_view() : stage.rdds.front().scope;
  if (description.starts_with("Listing leaf files")) return Role::listing;
  if (step.shuffle.volume.records > 0 || step.sink) return Role::work;
  if (contains(scope, "BroadcastExchange") || description.starts_with("broadcast exchange") ||
      stage.name.starts_with("run at ThreadPoolExecutor")) {
    return Role::broadcast;
  }
  // A subquery's result has the scope of the exchange that waits for it too, but on its last RDD alone.
  const auto samples = [](const Rdd& rdd) { return rdd.scope == "Exchange" && rdd.name != "ShuffledRowRDD"; };
  if (scope == "Exchange" && step.read.records > 0 &&
      std::count_if(stage.rdds.begin(), stage.rdds.end(), samples) > 1) {
    const auto prunes = [](const Rdd& rdd) { return rdd.name == "PartitionPruningRDD"; };
    return std::any_of(stage.rdds.begin(), stage.rdds.end(), prunes) ? Role::resampling : Role::sampling;
  }
  const bool in_query = job != nullptr && job->execution;
  return is_reader_call(stage.name) && !in_query && evidence.branch.shuffled.empty() ? Role::schema_inference
                                                                                     : Role::work;
}

std::optional<Sink> sink_of(const StepEvidence& evidence, const std::vector<Operator>& nodes) {
  Sink sink;
  sink.volume = {Bytes::nearest(evidence.sum([](const TaskMetrics& m) { return m.output.real(); })),
                 evidence.sum([](const TaskMetrics& m) { return static_cast<double>(m.output_records); })};
  if (sink.volume.bytes == Bytes(0) && sink.volume.records == 0) return std::nullopt;
  const std::string& stage_name = evidence.stage->stage->name;
  // A log names no format for save(), but only a database takes rows and no bytes (JdbcUtils.savePartition).
  if (sink.volume.bytes == Bytes(0) &&
      (contains(lowercase(stage_name), "jdbc") || stage_name.starts_with("save at"))) {
    sink.kind = SinkKind::jdbc;
    sink.files_per_task = 0;
  }
  const auto command = write_command(nodes);
  if (!command) return sink;
  const std::vector<std::string_view> words = split((*command)->text, ' ');
  if (words.size() > 2) sink.name = words[2].substr(0, words[2].find(','));
  const auto files = static_cast<double>((*command)->metric("number of written files").value_or(0));
  const auto folders = static_cast<double>((*command)->metric("number of dynamic part").value_or(0));
  const auto& all = evidence.stage->tasks;
  const auto writers = static_cast<double>(evidence.stage->writers);
  if (files > 0 && writers > 0) sink.files_per_task = files / writers;
  if (files > 0 && files == folders && writers > 1)
    sink.files = files * static_cast<double>(evidence.tasks.size()) / static_cast<double>(all.size());
  return sink;
}

/// The n of coalesce(n). When there were no more partitions than that, only the plan has it.
std::optional<int> coalesce_of(const StepEvidence& evidence, const std::vector<Operator>& nodes) {
  const Rdd* upstream =
      evidence.branch.sources.empty() ? evidence.branch.shuffle_reader : evidence.branch.sources.front();
  const auto tasks = static_cast<int>(evidence.tasks.size());
  if (upstream == nullptr || upstream->partitions > tasks) return tasks;
  constexpr std::string_view name = "Coalesce ";
  for (auto node = nodes.empty() ? std::nullopt : nodes.back().parent(); node && !node->is_exchange();
       node = node->parent()) {
    const std::string& text = (*node)->text;
    if (int most = 0;
        text.starts_with(name) &&
        std::from_chars(text.data() + name.size(), text.data() + text.size(), most).ec == std::errc()) {
      return std::max(tasks, most);
    }
  }
  return tasks == 1 && upstream->name != "ShuffledRDD" ? std::optional(1) : std::nullopt;
}

}  // namespace

bool is_reader_call(std::string_view call_site) {
  const std::string_view call = call_site.substr(0, call_site.find(' '));
  return call == "json" || call == "csv" || call == "parquet" || call == "orc" || call == "load";
}

std::optional<Operator> write_command(const std::vector<Operator>& operators) {
  if (operators.empty()) return std::nullopt;
  for (std::optional<Operator> above = operators.front(); above; above = above->parent()) {
    if ((*above)->metric("number of written files")) return above;
  }
  return std::nullopt;
}

Step describe_step(const StepEvidence& evidence, const recording::Job* job, const QueryPlans& plans) {
  const recording::Stage& stage = *evidence.stage->stage;
  const std::vector<Operator>& nodes = plans.of_stage(stage.id);
  Step step;
  step.name = stage.name;
  step.call_site = stage.script_line.empty() ? stage.name : stage.script_line;
  step.recorded.stage = stage.id;
  step.shape.job = stage.job.value_or(0);
  step.shape.operators = operators_of(evidence, nodes);
  step.recorded.samples.reserve(evidence.tasks.size());
  for (const TaskRun& run : evidence.tasks) {
    const TaskMetrics metrics = run.task->metrics();
    if (run.failed > Duration::zero())
      step.recorded.failures.push_back(
          {static_cast<std::uint32_t>(step.recorded.samples.size()), run.failed});
    step.recorded.samples.push_back({metrics.input + metrics.shuffle_read});
    step.read.bytes += step.recorded.samples.back().read;
    step.read.records += static_cast<double>(metrics.input_records + metrics.shuffle_read_records);
    step.shuffle.volume.bytes += metrics.shuffle_written;
    step.shuffle.volume.records += static_cast<double>(metrics.shuffle_written_records);
  }
  step.sink = sink_of(evidence, nodes);
  step.shape.role = role_of(evidence, job, step);
  if (evidence.branch.coalesced) step.shape.coalesce = coalesce_of(evidence, nodes);
  return step;
}

}  // namespace gluesim::fit
