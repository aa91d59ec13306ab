#include "models/fit/structure/table_formats.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <string_view>

#include "models/base/quantities.h"
#include "models/base/statistics.h"
#include "models/base/text.h"
#include "models/fit/structure/step_description.h"
#include "models/fit/structure/written_files.h"

namespace gluesim::fit {
namespace {

using namespace workload;
using recording::Rdd;

bool has_rdd(const StepEvidence& evidence, std::string_view start) {
  const std::vector<Rdd>& rdds = evidence.stage->stage->rdds;
  return std::any_of(rdds.begin(), rdds.end(), [&](const Rdd& rdd) { return rdd.name.starts_with(start); });
}

bool is_optimized_write(const StepEvidence& evidence) { return has_rdd(evidence, "DeltaOptimizedWriterRDD"); }

/// Hudi is in the stack of the script's own query too, since it is what runs that.
bool is_hudis_own(const StepEvidence& evidence) {
  return evidence.stage->stage->in_hudi && !has_rdd(evidence, "SQLExecutionRDD") &&
         !has_rdd(evidence, "ShuffledRowRDD") && !has_rdd(evidence, "FileScanRDD") &&
         !has_rdd(evidence, "JDBCRDD") && !has_rdd(evidence, "DataSourceRDD");
}

bool works_on_delta_log(const StepEvidence& evidence, std::string_view description) {
  return has_rdd(evidence, "Delta Table State") ||
         (evidence.scan && evidence.scan->metadata("Location").starts_with("DeltaLogFileIndex")) ||
         contains(description, "Compute snapshot for version") ||
         contains(description, "Filtering files for query");
}

/// Whether the rows were shuffled for the write, so that more tasks only share out the same files.
bool is_distributed(const std::vector<SideEvidence>& sides) {
  const std::optional<Operator> exchange = sides.size() == 1 ? sides.front().exchange : std::nullopt;
  return exchange && !contains((*exchange)->text, "RoundRobin") &&
         (!contains((*exchange)->text, "ENSURE_REQUIREMENTS") ||
          contains((*exchange)->text, "rangepartitioning"));
}

Operator root_of(Operator node) {
  while (const auto above = node.parent()) node = *above;
  return node;
}

/// Delta's own reader of the shuffle reports nothing, so each task's part is that of the rows it wrote.
void size_by_output(const StepEvidence& evidence, Bytes shuffled, Step& step) {
  step.read = {shuffled, step.sink.value().volume.records};
  for (std::size_t i = 0; i < evidence.tasks.size(); ++i)
    step.recorded.samples[i].read =
        shuffled *
        (static_cast<double>(evidence.tasks[i].task->metrics().output_records) / step.read.records);
}

/// A reducer that got several partitions looks like a hot key. Only what it holds beyond that many usual ones
/// stays together on another cluster. `keys` has each task's number of them.
void undo_collisions(const std::vector<double>& keys, const Step& step, ShuffleSide& side) {
  std::vector<double> shares, for_a_key;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    shares.push_back(step.recorded.samples[i].read.real() / std::max(1.0, step.read.bytes.real()));
    if (keys[i] > 0) for_a_key.push_back(shares.back() / keys[i]);
  }
  double even = 1;
  for (const HotKey& key : side.hot_keys) even -= key.share;
  if (side.unevenness.empty() || shares.empty() || even <= 0) return;
  const double usual_key = median(for_a_key),
               usual_reducer = even / static_cast<double>(side.unevenness.size());
  for (HotKey& key : side.hot_keys) {
    float& rest = side.unevenness.at(key.partition);
    const double whole = key.share + usual_reducer * rest;
    const auto task = std::min_element(shares.begin(), shares.end(), [&](double a, double b) {
      return std::abs(a - whole) < std::abs(b - whole);
    });
    constexpr double same_size = 0.02;
    if (std::abs(*task - whole) > same_size * whole) continue;  // AQE cut it up, or merged it.
    const double beyond = *task - keys[task - shares.begin()] * usual_key;
    const double kept = beyond > usual_key / 2 ? std::min(beyond, key.share) : 0;
    rest += static_cast<float>((key.share - kept) / usual_reducer);
    key.share = kept;
  }
  std::erase_if(side.hot_keys, [](const HotKey& key) { return key.share == 0; });
  const float mean = std::accumulate(side.unevenness.begin(), side.unevenness.end(), 0.0F) /
                     static_cast<float>(side.unevenness.size());
  for (float& size : side.unevenness) size /= mean;
}

/// Delta's queries have no node for the write. The command around them, or its jobs, name the format.
bool suggests_delta(const recording::Execution& query) {
  const std::string_view command = query.plan.empty() ? "" : std::string_view(query.plan.front().name);
  return query.description.starts_with("Delta:") || contains(query.description, "recordDeltaOperation") ||
         command.ends_with("SaveIntoDataSourceCommand") || command.ends_with("ExecV1");
}

/// The rows that a search for touched files found, which it then groups by file.
double rows_found(const Operator& scan) {
  double rows = 0;
  for (std::optional<Operator> node = scan; node && !node->is_aggregate(); node = node->parent()) {
    const bool thins = contains((*node)->name, "Join") || (*node)->name == "Filter" || *node == scan;
    if (thins) rows = static_cast<double>((*node)->metric("number of output rows").value_or(0));
  }
  return rows;
}

/// `scans` are those of the write's action so far. The last with chosen files reads what is written again.
void find_rewrite(const Structure& structure, const std::vector<const Step*>& scans, Sink& sink) {
  const auto node_of = [&](const Step* step) {
    return structure.evidence[static_cast<std::size_t>(step->id)].scan.value();
  };
  const auto name_of = [&](const Step* step) {
    return structure.workload.source(source_of(*step).value()).name;
  };
  const auto touched = std::find_if(scans.rbegin(), scans.rend(), [&](const Step* step) {
    const Operator node = node_of(step);
    return sink.kind == SinkKind::delta ? node.metadata("Location").starts_with("TahoeBatchFileIndex")
                                        : !node->children.empty() && root_of(node)->name == "ReplaceData";
  });
  if (touched == scans.rend()) return;
  sink.name = name_of(*touched);
  const auto search = std::find_if(std::next(touched), scans.rend(), [&](const Step* step) {
    return name_of(step) == sink.name && node_of(step) != node_of(*touched);
  });
  if (search == scans.rend()) return;
  const double copied = (*touched)->read.records - rows_found(node_of(*search));
  if (copied <= 0 || copied > sink.volume.records) return;
  // From the lab's merge on read, whose rows are a long key, a path, a position and a partition.
  constexpr Bytes located_row(170);
  sink.rewrite = Rewrite{(*search)->id, (*touched)->id, 1 - copied / sink.volume.records,
                         sink.kind == SinkKind::iceberg ? located_row : Bytes(0)};
}

void add_notes(const StepEvidence& evidence, const Step& step, Workload& workload) {
  const auto id = source_of(step);
  const Source* source = id ? &workload.source(*id) : nullptr;
  if (evidence.stage->stage->in_hudi || (source != nullptr && source->format == "hudi"))
    workload.notes.add(Code::hudi_replayed);
  if (source == nullptr || source->format != "iceberg") return;
  const auto* scan = step.rule<FileScan>();
  if (scan == nullptr) {
    workload.notes.add(Code::unsized_table_scan, source->name);
  } else if (scan->split_size && step.recorded.rule_fits) {
    workload.notes.add(Code::own_split_size, source->name, format_size(*scan->split_size));
  }
}

}  // namespace

TableFormats::TableFormats(const recording::Recording& run, const QueryPlans& plans)
    : run_(run),
      plans_(plans),
      uses_delta_(std::any_of(run.executions.begin(), run.executions.end(), suggests_delta)) {}

void TableFormats::describe(const StepEvidence& evidence, const std::vector<SideEvidence>& sides,
                            Step& step) const {
  const recording::Stage& stage = *evidence.stage->stage;
  if (works_on_delta_log(evidence, stage.job ? std::string_view(run_.jobs[*stage.job].description) : "")) {
    step.shape.role = Role::table_log;
    return;
  }
  if (is_hudis_own(evidence)) step.shape.operators.add("HoodieStage");
  if (!step.sink || step.sink->volume.records == 0) return;
  Sink& sink = *step.sink;
  if (is_optimized_write(evidence)) {
    sink.kind = SinkKind::delta;
    sink.name = "a Delta table";
    if (sides.size() == 1) size_by_output(evidence, sides.front().bytes, step);
    return;
  }
  const std::vector<Operator>& nodes = plans_.of_stage(stage.id);
  if (nodes.empty()) return;
  const Operator root = root_of(nodes.front());
  constexpr std::string_view iceberg = "IcebergWrite(table=";
  if (const std::size_t at = root->text.find(iceberg); at != std::string::npos) {
    sink.kind = SinkKind::iceberg;
    sink.name = split(std::string_view(root->text).substr(at + iceberg.size()), ',').front();
  } else if (root->name == "ReplaceData" || root->name == "WriteDelta") {
    sink.kind = SinkKind::iceberg;
    sink.name = "an Iceberg table";
  } else if (uses_delta_ && stage.job && run_.jobs[*stage.job].execution && sink.volume.bytes > Bytes(0) &&
             !write_command(nodes)) {
    sink.kind = SinkKind::delta;
    sink.name = "a Delta table";
  } else {
    return;
  }
  if (root->name == "WriteDelta") return;  // Its shuffle is by the files that it deletes from.
  if (is_distributed(sides)) {
    const std::vector<double> each = files_of_each(evidence, nodes, sink.kind);
    if (!each.empty()) sink.files = std::accumulate(each.begin(), each.end(), 0.0);
    return;
  }
  constexpr Bytes full_file = mib(32);  // Assumed: larger ones were cut for their size.
  const double files = files_per_task(evidence, nodes, sink.kind);
  if (sink.volume.bytes.real() < full_file.real() * files * static_cast<double>(evidence.tasks.size()))
    sink.files_per_task = files;
}

void TableFormats::amend_rule(const StepEvidence& evidence, const std::vector<SideEvidence>& sides,
                              Step& step) const {
  auto* read = step.rule<ShuffleRead>();
  if (read != nullptr && is_optimized_write(evidence)) {
    read->count = Count::pinned;
    read->rebalances = true;
    // No recorded bin may be cut again, by the rounded sizes that the driver sees.
    read->advisory_size = delta_write_bin;
    for (const TaskSample& sample : step.recorded.samples)
      read->advisory_size = std::max(*read->advisory_size, sample.read * 1.1);
  }
  if (read != nullptr && !read->balanced && step.sink && step.sink->kind != SinkKind::files &&
      step.sink->files) {
    read->sides.front().keys = step.sink->files;
    undo_collisions(files_of_each(evidence, plans_.of_stage(evidence.stage->stage->id), step.sink->kind),
                    step, read->sides.front());
  }
  if (!step.shape.operators.has(Does::hudi)) return;
  // Hudi takes its input's number of partitions, unless one of its own parallelism options is set.
  if (read != nullptr && read->count == Count::default_parallelism)
    read->count = std::any_of(sides.begin(), sides.end(),
                              [&](const SideEvidence& side) { return side.mappers == read->partitions; })
                      ? Count::inherited
                      : Count::pinned;
  if (auto* tasks = step.rule<TaskCount>()) tasks->count = Count::pinned;
}

void link_tables(Structure& structure) {
  Workload& workload = structure.workload;
  for (Action& action : workload.actions) {
    std::vector<const Step*> scans;
    for (Step& step : action.steps) {
      const StepEvidence& evidence = structure.evidence[static_cast<std::size_t>(step.id)];
      add_notes(evidence, step, workload);
      if (const auto source = source_of(step); source && evidence.scan && workload.source(*source).is_table())
        scans.push_back(&step);
      if (step.sink && (step.sink->kind == SinkKind::iceberg || step.sink->kind == SinkKind::delta))
        find_rewrite(structure, scans, *step.sink);
      if (step.shape.role == Role::table_log) step.name = "Delta's log";
      if (step.shape.operators.has(Does::hudi)) step.name = "Hudi: " + step.name;
    }
  }
}

}  // namespace gluesim::fit
