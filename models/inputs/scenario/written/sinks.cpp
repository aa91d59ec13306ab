#include "models/inputs/scenario/written/sinks.h"

#include <fmt/core.h>
#include <algorithm>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/inputs/scenario/written/file_format.h"
#include "models/spark/write_shuffle.h"

namespace gluesim::inputs::written {
namespace {

/// How every task of a write behaves.
struct Writer {
  Sink sink;
  const char* operator_name = "WriteFiles";
  double bytes_per_row_byte = 1;
  Seconds per_row{};
  Seconds per_byte{};
};

void write_as(const FileFormat& format, Writer& writer) {
  writer.bytes_per_row_byte = 1 / format.expansion;
  writer.per_byte = format.per_written_byte;
}

/// The exchange that brings each partition's rows together, which every format makes in its own way.
ShuffleRead clustering(const Sink& sink, const std::string& codec, double partitions, bool merges) {
  if (sink.kind == SinkKind::iceberg) {
    // Files of 128 MiB, times what they shrink by beside an lz4 shuffle (SparkWriteConf,
    // SparkCompressionUtil).
    const bool light = codec == "none" || codec == "snappy" || codec == "lz4";
    return {.rebalances = true, .advisory_size = mib(light ? 256 : 384)};
  }
  if (sink.kind != SinkKind::delta || merges) return {};
  constexpr double most_reducers = 2000;  // optimizeWrite.maxShufflePartitions.
  return {.count = Count::pinned,
          .partitions = static_cast<int>(std::min(partitions, most_reducers)),
          .adaptive = false,
          .balanced = true,
          .rebalances = true,
          .advisory_size = delta_write_bin};
}

/// Whether a partitioned write shuffles unless told otherwise: Iceberg's write.distribution-mode, and Delta's
/// merge.repartitionBeforeWrite.
bool clusters_by_default(const Sink& sink, const JsonObject& step) {
  return sink.kind == SinkKind::iceberg || (sink.kind == SinkKind::delta && step.node().has("merge"));
}

void set_up_files(const std::string& format, std::int64_t usual_partitions, JsonObject& step, Writer& writer,
                  Flow& flow, Draft& draft) {
  constexpr std::int64_t max_partitions = 10'000'000;
  write_as(read_file_format(format, step, draft.rates), writer);
  const auto partitions =
      static_cast<double>(read_count(step, "partitions", max_partitions, usual_partitions));
  Sink& sink = writer.sink;
  if (format == "iceberg" || format == "delta") {
    sink.kind = format == "iceberg" ? SinkKind::iceberg : SinkKind::delta;
    if (format == "iceberg") writer.operator_name = "AppendData";
    sink.commit_per_file = draft.rates.seconds("manifest_file_seconds");
    draft.action.driver_after = from_seconds(draft.rates["iceberg_commit_seconds"]);
  } else {
    sink.commit_per_file = draft.rates.seconds("commit_file_seconds");
  }
  if (step.flag("cluster_first", partitions > 1 && clusters_by_default(sink, step))) {
    if (sink.kind == SinkKind::iceberg && !step.node().has("cluster_first")) {
      const auto each = step.find("partitions_per_task");
      sink.unshuffled_files_per_task = each ? each->number(1, partitions) : partitions;
    }
    const auto codec = step.find("codec");
    const ShuffleRead read =
        clustering(sink, codec ? lowercase(codec->scalar()) : "", partitions, step.node().has("merge"));
    const double shuffled = flow.rows().bytes / draft.rates["light_compression_ratio"];
    sink.files = std::max(partitions, read.advisory_size ? shuffled / read.advisory_size->real() : 0);
    Transforms(draft, step.node()).cluster(flow, partitions, read);
  } else if (const auto each = step.find("partitions_per_task")) {
    sink.files_per_task = each->number(1, partitions);
  } else {
    sink.files_per_task = partitions;
    if (partitions == 1) return;
    draft.workload.notes.add(Code::file_in_every_partition, format_count(std::llrint(partitions)), sink.name);
  }
}

void set_up_database(const std::string& format, JsonObject& step, Writer& writer, const Rates& rates) {
  writer.sink.kind = format == "jdbc" ? SinkKind::jdbc : SinkKind::dynamodb;
  writer.sink.files_per_task = 0;
  writer.operator_name = "SaveIntoDataSourceCommand";
  writer.per_row = read_row_time(step, rates.each("database_write_rows_per_second"));
}

/// Glue stages CSV on S3, and then waits while Redshift loads it. As a task, the wait grows with the data.
void copy_into_redshift(const Sink& sink, std::vector<StepId> writers, SourceId source, Draft& draft,
                        const JsonNode& place) {
  Step copy{.name = "COPY into " + sink.name,
            .shape = {.after = std::move(writers), .partitioning = TaskCount{.source = source}},
            .read = sink.volume,
            .driver_before = from_seconds(draft.rates["redshift_copy_seconds"]),
            .cost = {.cpu_share = 0}};
  copy.shape.limits = {draft.add_limit({.name = "Redshift's COPY into " + sink.name,
                                        .bytes_per_second = draft.rates["redshift_copy_bytes_per_second"]})};
  draft.add_step(std::move(copy), place);
}

void write(JsonObject& step, Writer writer, Flow flow, Draft& draft) {
  const JsonNode& place = step.node();
  const Rows rows = flow.rows();
  if (const auto size = step.find("size"); size && rows.bytes > 0) {
    writer.bytes_per_row_byte = size->size().real() / rows.bytes;
  }

  for (Branch& branch : flow.branches) {
    Step& last = branch.step;
    branch.add_operator(writer.operator_name, writer.per_row);
    last.name += ", write " + writer.sink.name;
    last.sink = writer.sink;
    last.sink->volume = {checked_size(branch.rows.bytes * writer.bytes_per_row_byte, place),
                         branch.rows.count};
    last.cost.per_output_byte = writer.per_byte;
    last.cost.per_output_file = draft.rates.seconds("write_file_seconds");
  }
  draft.action.name = "write " + writer.sink.name;
  std::vector<StepId> writers = Transforms(draft, place).close(flow);
  if (writer.sink.kind == SinkKind::redshift) {
    writer.sink.volume = {checked_size(rows.bytes * writer.bytes_per_row_byte, place), rows.count};
    copy_into_redshift(writer.sink, std::move(writers), flow.source, draft, place);
  }
}

}  // namespace

void write_out(JsonObject& step, Flow flow, Draft& draft) {
  Writer writer{
      .sink = {.name = shown_name(step.require("write").text()), .limits = draft.limits_named_in(step)}};
  const std::string format = read_word(
      step, "format",
      {"parquet", "orc", "iceberg", "delta", "csv", "json", "avro", "text", "jdbc", "redshift", "dynamodb"},
      "parquet");
  if (format == "jdbc" || format == "dynamodb") {
    set_up_database(format, step, writer, draft.rates);
  } else if (format == "redshift") {
    writer.sink.kind = SinkKind::redshift;
    write_as(file_format("csv", "none", draft.rates), writer);
  } else {
    set_up_files(format, 1, step, writer, flow, draft);
  }
  write(step, std::move(writer), std::move(flow), draft);
}

void write_merged(JsonObject& step, const Source& table, std::int64_t partitions,
                  std::optional<Rewrite> rewrite, Flow flow, Draft& draft) {
  Writer writer{.sink = {.name = table.name, .rewrite = rewrite}};
  set_up_files(table.format, partitions, step, writer, flow, draft);
  write(step, std::move(writer), std::move(flow), draft);
}

void count_rows(const JsonNode& place, Flow flow, Draft& draft) {
  draft.action.name = "count";
  Transforms(draft, place).close(flow);
}

void collect_rows(const JsonNode& place, Flow flow, Draft& draft) {
  draft.action.name = "collect";
  draft.action.driver_after =
      checked_time(draft.rates.each("driver_bytes_per_second") * flow.rows().bytes, place);
  for (Branch& branch : flow.branches) branch.step.memory.result = checked_size(branch.rows.bytes, place);
  Transforms(draft, place).close(flow);
}

}  // namespace gluesim::inputs::written
