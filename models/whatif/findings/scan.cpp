#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/whatif/findings/rules.h"

namespace gluesim::whatif::findings {
namespace {

using workload::Role;

/// The share of the rows read that a scan passes on, where that can be told.
std::optional<double> share_kept(const StepRun& run) {
  if (run.filter_keeps) return run.filter_keeps;
  const workload::Step& step = *run.step;
  const bool combined = (step.combine_keys || run.runs("Aggregate")) && !step.samples.empty();
  const double emitted = step.shuffle_written.records + (step.sink ? step.sink->volume.records : 0);
  const bool may_filter = run.runs("Filter") || run.runs("filter") || run.source->dynamic_frame;
  if (!may_filter || combined || emitted <= 0 || step.read.records <= 0) return std::nullopt;
  return emitted / step.read.records;
}

std::optional<Proposal> missing_pruning(const Subject& subject, const StepRun& run) {
  if (run.scan() == nullptr || run.step->role != Role::work) return std::nullopt;
  const workload::Source& source = *run.source;
  const std::optional<double> kept = share_kept(run);
  const bool partitioned = source.partitions > 1;
  // Partitioning a table anew is a large change, so it takes a sharper filter to suggest it.
  const double sharp = partitioned || source.dynamic_frame ? 0.5 : 0.1;
  if (!kept || *kept > sharp || source.partition_filter) return std::nullopt;

  const double share = std::max(*kept, partitioned ? 1.0 / static_cast<double>(source.partitions) : 0.001);
  Finding finding{
      .title = "A scan reads far more than it keeps",
      .evidence = fmt::format("It reads {} of {}{} with no partition filter, and keeps {} of the rows.",
                              format_size(run.read), source.name,
                              partitioned ? " in " + count_of(source.partitions, "partition") : "",
                              format_percent(*kept)),
      .advice = partitioned || source.dynamic_frame
                    ? "Filter on the table's partition columns as it is read."
                    : "Partition the table by the column that the job filters on, and filter on that column.",
      .fix = source.dynamic_frame
                 ? "glueContext.create_dynamic_frame.from_catalog(\n"
                   "    database=database, table_name=table, transformation_ctx=\"source\",\n"
                   "    push_down_predicate=\"day >= '2025-01-01'\")  # your partition column"
                 : "df = spark.table(table).where(\"day >= '2025-01-01'\")  # your partition column",
      .assumes =
          fmt::format("The rows that are kept lie in {} of the files, and partition columns can select them.",
                      format_percent(share)),
      .caution = bookmark_caution(&source, "keep its transformation_ctx, or it reads everything again.")};
  Proposal proposal = about(
      run, std::move(finding),
      [id = run.step->id, action = run.action, share](Draft& draft) { prune(draft, action, id, share); });
  proposal.at_stake += subject.actions[run.action].planning;
  return proposal;
}

bool is_schema_pass(const StepRun& run) {
  return run.step->role == Role::schema_inference && run.source != nullptr && run.read > Bytes();
}

Edit skipping(const StepRun& run) {
  return [id = run.step->id](Draft& draft) { skip(draft.step(id)); };
}

std::optional<Proposal> schema_inference(const Subject& /*subject*/, const StepRun& run) {
  if (!is_schema_pass(run) || run.source->dynamic_frame) return std::nullopt;
  return about(
      run,
      {.title = "The input is read once just to infer its schema",
       .evidence = fmt::format("It reads {} of {}.", format_size(run.read), run.source->name),
       .advice = "Give the reader the schema.",
       .fix = fmt::format("schema = \"id long, name string\"  # df.schema.simpleString() shows yours\n"
                          "df = spark.read.schema(schema).{}(path)",
                          run.source->format == "csv" ? "csv" : "json"),
       .assumes = "The schema is known and stable."},
      skipping(run));
}

/// A DynamicFrame computes its schema with a pass that emits nothing, before the pass that does the work.
std::vector<Proposal> dynamic_frame_schema(const Subject& subject) {
  std::map<std::string_view, const StepRun*> last_scan;
  for (const StepRun& run : subject.steps) {
    if (run.source != nullptr && run.source->dynamic_frame) last_scan[run.source->name] = &run;
  }
  std::vector<Proposal> proposals;
  for (const StepRun& run : subject.steps) {
    if (run.source == nullptr || !run.source->dynamic_frame) continue;
    const workload::Step& step = *run.step;
    const bool emits = step.sink || step.shuffle_written.bytes > Bytes() || step.memory.cached > Bytes();
    const bool named = contains(lowercase(step.call_site + step.name), "schema") ||
                       contains(step.call_site + step.name, "DynamicFrame");
    const bool unmarked = step.role == Role::work && !emits && named && last_scan[run.source->name] != &run;
    if (!is_schema_pass(run) && !unmarked) continue;
    proposals.push_back(about(
        run,
        {.title = "A DynamicFrame is read again to compute its schema",
         .evidence =
             fmt::format("It reads {} of {} and writes nothing.", format_size(run.read), run.source->name),
         .advice =
             "State the schema with apply_mapping before toDF() or a write, drop calls to schema() and "
             "printSchema(), and write Parquet with Glue's own writer, which needs no schema in advance.",
         .fix = "frame = frame.apply_mapping([(\"id\", \"long\", \"id\", \"long\")])  # every column\n"
                "glueContext.write_dynamic_frame.from_options(\n"
                "    frame, \"s3\", {\"path\": path}, \"parquet\", {\"useGlueParquetWriter\": True})",
         .assumes = "Nothing else in the script needs this pass.",
         .caution =
             bookmark_caution(run.source, "keep reading through the DynamicFrame. spark.read ignores them.")},
        skipping(run)));
  }
  return proposals;
}

constexpr std::array rules{
    Rule{"missing_pruning", FindingKind::scan, each_step<missing_pruning>},
    Rule{"schema_inference", FindingKind::scan, each_step<schema_inference>},
    Rule{"dynamic_frame_schema", FindingKind::scan, dynamic_frame_schema},
};

}  // namespace

std::span<const Rule> scan_rules() { return rules; }

}  // namespace gluesim::whatif::findings
