#include "models/fit/structure/scan_rule.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "models/base/text.h"
#include "models/fit/structure/table_scan.h"
#include "models/fit/structure/unplanned.h"
#include "models/fit/tuned.h"
#include "models/spark/file_splits.h"
#include "models/workload/table_sizes.h"

namespace gluesim::fit {
namespace {

using namespace workload;
using recording::Rdd;

/// JDBC and generated rows have no size in a log. Assumed, and used only for proportions.
constexpr double nominal_row_bytes = 100;

bool is_columnar(std::string_view format) { return format == "parquet" || format == "orc"; }

bool has_filters(std::string_view list) { return !list.empty() && list != "[]"; }

/// "Scan parquet db.sales" names a table, and "InMemoryFileIndex(1 paths)[s3://lake/sales]" a path.
std::string name_of(const Operator& scan) {
  constexpr std::string_view jdbc = "JDBCRelation(";
  if (const std::size_t at = scan->name.find(jdbc); at != std::string::npos) {
    const std::string table = scan->name.substr(at + jdbc.size());
    return shorten(table.substr(0, table.rfind(')')), 80);
  }
  const std::vector<std::string_view> words = split(trim(scan->name), ' ');
  if (words.size() > 2) return std::string(words.back());
  const std::string_view location = scan.metadata("Location");
  const std::size_t open = location.find('[');
  if (open == std::string_view::npos) return std::string(trim(scan->name));
  return std::string(location.substr(open + 1, location.find_first_of(",]", open) - open - 1));
}

bool is_glue_code(const Rdd& rdd) {
  return contains(rdd.call_site, "DynamicFrame") || contains(rdd.call_site, "DataSource.scala") ||
         contains(rdd.call_site, "GlueContext") || contains(rdd.name, "Dynamic") ||
         contains(rdd.name, "Glue");
}

void describe(const Operator& scan, Source& source) {
  source.name = name_of(scan);
  source.format = lowercase(scan.metadata("Format"));
  source.partitions = scan->metric("number of partitions read").value_or(0);
  source.partition_filter = has_filters(scan.metadata("PartitionFilters"));
}

/// Schema inference reads CSV and JSON as text, so only its call site tells which it is.
void name_text_format(const StepEvidence& evidence, Source& source) {
  const std::string& call_site = evidence.stage->stage->name;
  const std::string call = call_site.substr(0, call_site.find(' '));
  if ((source.format.empty() || source.format == "text") && (call == "csv" || call == "json") &&
      evidence.sum([](const recording::TaskMetrics& m) { return m.output.real(); }) == 0)
    source.format = call;
}

Source source_of(const StepEvidence& evidence) {
  const Rdd& leaf = *evidence.branch.sources.front();
  Source source;
  source.name = contains(leaf.name, "/") || leaf.scope.empty() ? leaf.name : std::string(trim(leaf.scope));
  if (source.name.starts_with("Scan ")) source.name.erase(0, source.name.find(' ') + 1);
  if (!contains(source.name, "/")) source.name += fmt::format(" (RDD {})", leaf.id);
  if (const auto words = split(leaf.scope, ' '); words.size() > 1 && words.front() == "Scan")
    source.format = lowercase(words[1]);
  // After toDF() the plan has only "Scan ExistingRDD", and the RDD still names the path.
  if (evidence.scan && !contains((*evidence.scan)->name, "ExistingRDD")) describe(*evidence.scan, source);
  const auto& rdds = evidence.branch.rdds;
  source.dynamic_frame =
      std::any_of(rdds.begin(), rdds.end(), [](const Rdd* rdd) { return is_glue_code(*rdd); });
  const std::string words = lowercase(leaf.name + leaf.scope + leaf.call_site);
  if (contains(words, "jdbc") && !contains(leaf.name, "/")) source.kind = SourceKind::jdbc;
  if (contains(words, "dynamodb") && !contains(leaf.name, "/")) source.kind = SourceKind::dynamodb;
  return source;
}

RowGroups row_groups(const StepEvidence& evidence) {
  std::optional<double> batches;
  if (evidence.tasks.size() == evidence.stage->tasks.size())
    batches = unplanned_metric(*evidence.stage->stage, "number of input batches");
  int steps = 0;
  for (auto above = evidence.scan ? evidence.scan->parent() : std::nullopt; above && !batches && ++steps <= 2;
       above = above->parent()) {
    if (const auto all = (*above)->metric("number of input batches"))
      batches = static_cast<double>(*all) / std::max(1.0, static_cast<double>((*above)->stage_ids.size()));
  }
  std::vector<std::int64_t> rows;
  for (const TaskRun& run : evidence.tasks) rows.push_back(run.task->metrics().input_records);
  const auto totals = evidence.scan ? file_totals(*evidence.scan) : std::nullopt;
  return find_row_groups(rows, batches, totals ? static_cast<double>(totals->count) : 0);
}

std::vector<double> task_bytes(const Step& step, double scale) {
  std::vector<double> bytes;
  bytes.reserve(step.recorded.samples.size());
  for (const TaskSample& sample : step.recorded.samples) bytes.push_back(sample.read.real() * scale);
  return bytes;
}

/// Every task of a columnar scan reads footers, so only its rows show its part of the data. Small whole files
/// take more bytes for a row than large ones, which `by_bytes` of the weight then allows for.
void size_by_rows(const StepEvidence& evidence, Step& step, double by_bytes = 0) {
  for (std::size_t i = 0; i < step.recorded.samples.size(); ++i) {
    const auto rows = static_cast<double>(evidence.tasks[i].task->metrics().input_records);
    Bytes& read = step.recorded.samples[i].read;
    read = read * by_bytes + step.read.bytes * ((1 - by_bytes) * rows / step.read.records);
  }
}

}  // namespace

SourceId ScanRules::add(Source source) {
  sources_.push_back(std::move(source));
  return static_cast<SourceId>(sources_.size() - 1);
}

void ScanRules::apply(const StepEvidence& evidence, Step& step) {
  const Branch& branch = evidence.branch;
  TaskCount tasks{.tasks = static_cast<int>(step.recorded.samples.size())};
  step.shape.partitioning = tasks;
  if (!evidence.is_whole()) return;
  if (branch.sources.empty()) {
    step.recorded.rule_fits = false;
    return;
  }

  const Rdd& leaf = *branch.sources.front();
  Source source = source_of(evidence);
  name_text_format(evidence, source);
  const bool has_bytes = step.read.bytes > Bytes(0);
  const std::string table_format = evidence.scan ? table_format_of(*evidence.scan) : "";
  if (table_format == "iceberg" && branch.sources.size() == 1 && binned_scan(evidence, source, step)) return;
  const bool packed = leaf.name == "FileScanRDD" || (evidence.scan && evidence.scan->is_file_scan());
  if (branch.sources.size() == 1 && source.kind == SourceKind::files) {
    if (packed && has_bytes) return packed_scan(evidence, std::move(source), step);
    const bool hadoop = contains(leaf.name, "HadoopRDD") || contains(leaf.name, "/") || source.dynamic_frame;
    if (hadoop && has_bytes) return split_scan(evidence, std::move(source), step);
  }

  const bool generated = leaf.name == "ParallelCollectionRDD" && branch.sources.size() == 1;
  step.recorded.rule_fits = generated || source.kind != SourceKind::files || source.format == "iceberg";
  if (generated && step.shape.role != Role::listing && !branch.coalesced &&
      tasks.tasks == evidence.settings.default_parallelism) {
    tasks.count = Count::default_parallelism;
  }
  if (has_bytes || step.read.records > 0) {
    if (generated) source.kind = SourceKind::generated;
    if (!has_bytes) {
      step.read.bytes = Bytes::nearest(step.read.records * nominal_row_bytes);
      size_by_rows(evidence, step);
    }
    // Other readers of files cut more data into more splits of the same size.
    tasks.grows_in_number = source.kind == SourceKind::files && !branch.coalesced;
    const std::int64_t pieces = tasks.grows_in_number ? tasks.tasks : 1;
    source.files = {{step.read.bytes / pieces, pieces}};
    tasks.source = add(std::move(source));
  }
  step.shape.partitioning = tasks;
}

bool ScanRules::binned_scan(const StepEvidence& evidence, Source& source, Step& step) {
  source.name = iceberg_table_of(evidence.scan.value());
  source.format = "iceberg";
  source.kind = SourceKind::files;
  if (step.read.records == 0) return false;
  // Iceberg's own S3 client may count no bytes.
  if (step.read.bytes == Bytes(0)) step.read.bytes = Bytes::nearest(step.read.records * nominal_row_bytes);
  size_by_rows(evidence, step);
  std::optional<FileScan> rule = iceberg_rule(evidence, task_bytes(step, 1 / step.read.bytes.real()), source);
  if (!rule) return false;
  rule->source = add(source);
  step.shape.partitioning = *rule;
  return true;
}

void ScanRules::packed_scan(const StepEvidence& evidence, Source source, Step& step) {
  std::optional<Operator> node = evidence.scan;
  // Schema inference has no plan, but the query after it reads the same files.
  if (!node && !is_columnar(source.format)) node = plans_.scan_of_size(step.read.bytes);
  if (node && !evidence.scan) describe(*node, source);
  name_text_format(evidence, source);
  const auto totals = node ? file_totals(*node) : std::nullopt;

  ScanEvidence scan{.partitions = static_cast<std::size_t>(evidence.branch.sources.front()->partitions),
                    .total = totals ? totals->size : step.read.bytes,
                    .columnar = is_columnar(source.format)};
  if (totals) scan.files = totals->count;

  const Bytes split = spark::max_split_size(scan.total, scan.files.value_or(1), evidence.settings);
  if (scan.columnar && step.read.records > 0) {
    scan.row_groups = row_groups(evidence);
    const auto has_rows = [](const TaskRun& run) { return run.task->metrics().input_records > 0; };
    const bool whole_files = scan.files >= std::ssize(evidence.tasks) &&
                             scan.total / scan.files.value_or(1) < split &&
                             std::all_of(evidence.tasks.begin(), evidence.tasks.end(), has_rows);
    size_by_rows(evidence, step, whole_files ? 0.5 : 0);
  }
  scan.task_bytes = task_bytes(step, scan.total / step.read.bytes);
  scan.partitions = std::max(scan.partitions, scan.task_bytes.size());

  const auto known = recovered_.find(scan.total);
  const bool seen = known != recovered_.end() && known->second.split == split &&
                    known->second.evidence.files == scan.files &&
                    known->second.evidence.task_bytes.size() == scan.task_bytes.size() &&
                    known->second.evidence.partitions == scan.partitions;
  FileScan rule = seen ? known->second.scan : FileScan();
  if (seen) {
    const Source& same = sources_[static_cast<std::size_t>(rule.source)];
    source.files = same.files;
    source.splittable = same.splittable;
    source.row_group_size = same.row_group_size;
  } else {
    rule.planned_for = recover_packed_files(scan, evidence.settings, source);
  }
  // Many files for each task are a guess that only explains the split size, and more of them would be one
  // too.
  source.count_is_guessed = !totals && source.splittable &&
                            source.file_count() > tuned::many_guessed_files * std::ssize(scan.task_bytes);
  if (source.splittable && source.files.size() > 1)
    source.guessed_at_split =
        spark::max_split_size(source.total_size(), source.file_count(), evidence.settings);
  if (std::string table = node ? table_format_of(*node) : ""; !table.empty())
    source.format = std::move(table);
  rule.source = add(std::move(source));
  if (!seen) recovered_.insert_or_assign(scan.total, Recovered{scan, split, rule});
  step.shape.partitioning = rule;
}

void ScanRules::split_scan(const StepEvidence& evidence, Source source, Step& step) {
  const auto splits = static_cast<std::int64_t>(evidence.branch.sources.front()->partitions);
  const auto tasks = std::ssize(step.recorded.samples);
  FileScan scan{.splitting = Splitting::fixed_splits};
  const auto named_group = [](const Rdd* rdd) { return contains(lowercase(rdd->name), "group"); };
  const auto& rdds = evidence.branch.rdds;
  const bool grouped =
      source.dynamic_frame && (splits > tasks || std::any_of(rdds.begin(), rdds.end(), named_group));
  if (grouped || splits > tasks) {
    // Without a count of files, many small ones: grouping exists for those.
    const std::int64_t files = splits > tasks ? splits : tasks * 100;
    source.files = {{std::max(Bytes(1), step.read.bytes / files), files}};
    source.splittable = false;
  } else {
    scan.split_size = recover_split_files(task_bytes(step, 1), source);
    // Files of equal size look like splits too, but only by chance like those of a block's size.
    const double power = std::log2(scan.split_size->real());
    source.count_is_guessed =
        tasks >= 2 * source.file_count() && std::abs(power - std::round(power)) < tuned::reader_buffer;
  }
  const bool by_cores = grouped && std::ssize(spark::scan_parts(source, {.splitting = Splitting::grouped},
                                                                evidence.settings)) == tasks;
  if (grouped && (by_cores || !evidence.branch.coalesced)) {
    scan.splitting = Splitting::grouped;
    if (!by_cores)
      scan.split_size = source.files.front().size *
                        std::ceil(static_cast<double>(source.file_count()) / static_cast<double>(tasks));
    step.shape.coalesce.reset();
  }
  scan.groups_if_many = source.dynamic_frame && !grouped && source.file_count() <= files_that_start_grouping;
  scan.source = add(std::move(source));
  step.shape.partitioning = scan;
}

void mark_lookup_tables(Workload& workload, bool by_size_alone) {
  const TableSizes tables = table_sizes(workload.sources);
  const Bytes input = total_of(tables);
  Bytes largest;
  for (const auto& table : tables) largest = std::max(largest, table.second);
  std::unordered_set<std::string_view> streamed;
  std::unordered_map<std::string_view, Seconds> reading;
  Seconds all_reading{}, longest_reading{};
  for (const Step& step : steps_of(workload)) {
    const auto source = workload::source_of(step);
    if (!source) continue;
    const std::string& name = workload.source(*source).name;
    if (step.shape.role != Role::broadcast) streamed.insert(name);
    const Seconds time =
        modelled_time(step.cost, {.read = step.read.bytes.real(), .records = step.read.records});
    all_reading += time;
    longest_reading = std::max(longest_reading, reading[name] += time);
  }
  for (Source& source : workload.sources) {
    // A log has no bytes for a database's table, so that must be quick to read too.
    const bool is_small = is_lookup_size(tables.at(source.name), input, largest) &&
                          (source.kind != SourceKind::jdbc ||
                           is_lookup_size(reading[source.name], all_reading, longest_reading));
    source.lookup = is_small || (!by_size_alone && !streamed.contains(source.name));
  }
}

}  // namespace gluesim::fit
