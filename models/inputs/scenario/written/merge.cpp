#include "models/inputs/scenario/written/merge.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "models/base/lists.h"
#include "models/inputs/scenario/written/sinks.h"

namespace gluesim::inputs::written {
namespace {

/// Assumed: the share of a row that the join's keys take.
constexpr double usual_key_share = 0.1;
/// Assumed: a row's position and file, whose path a shuffle compresses to almost nothing.
constexpr double address_bytes = 24;

class Merge {
 public:
  Merge(JsonObject& step, Table& target, FrameId changes, Frames& frames, Draft& draft)
      : step_(step),
        target_(target),
        changes_(changes),
        frames_(frames),
        draft_(draft),
        transforms_(draft, step.node()),
        table_(draft.workload.source(target.source)),
        key_share_(read_share(step, "key_columns", usual_key_share)) {
    if (const auto touches = step.find("touches")) {
      touches_ = read_share(*touches);
      if (touches_ == 0) touches->fail(R"(a merge that touches no file only adds rows; use a "write" step)");
    }
    if (key_share_ == 0) step.require("key_columns").fail("the keys must be read; give a share above zero");
  }

  /// Both formats first find the files that hold a match, and then join those whole and write them again.
  void copy_on_write() {
    const Flow changed = changes();
    const StepId search = find_files(changed);
    Flow rows = touched_files();
    const double written = std::max(rows.rows().count, changed.rows().count);
    join(rows, changed, "full", {written, written * width()});
    const StepId scan = rows.branches.front().step.rule<ShuffleRead>()->sides.front().writers.front();
    write(std::move(rows), Rewrite{search, scan, written > 0 ? changed.rows().count / written : 1,
                                   Bytes::nearest(is_delta() ? 0 : width() * key_share_ + address_bytes)});
  }

  /// Iceberg joins the keys of the whole table in one pass (RewriteMergeIntoTable.buildWriteDeltaPlan). Delta
  /// finds the files as before, and reads them once for the new rows and once for the vectors
  /// (MergeIntoCommand.runMerge).
  void merge_on_read() {
    const Flow changed = changes();
    Flow rows = keys_of(whole_table());
    if (is_delta()) {
      find_files(changed);
      rows = touched_files();
      match(rows, changed, ", write deletion vectors");
      wait(rows);
    }
    join(rows, changed, "right", {changed.rows().count, changed.rows().count * (width() + address_bytes)});
    write(std::move(rows), std::nullopt);
  }

 private:
  bool is_delta() const { return table_.format == "delta"; }
  double width() const { return target_.scan.rows.bytes / std::max(1.0, target_.scan.rows.count); }

  /// Delta keeps the changes, so that its passes see the same rows (MergeIntoMaterializeSource).
  Flow changes() {
    const JsonNode& place = step_.node();
    const FrameId table = frames_.add(std::nullopt, Scan{&target_}, place);
    if (is_delta()) changes_ = frames_.add(changes_, Cache{}, place);
    Flow both = frames_.compute(frames_.add(table, Union{changes_}, place));
    both.branches.erase(both.branches.begin());
    both.source = target_.source;
    both.estimate.reset();
    return both;
  }

  Flow whole_table() const { return {{target_.scan}, std::nullopt, target_.source}; }

  Flow keys_of(Flow flow) const {
    Branch& scan = flow.branches.front();
    scan.step.name = "keys: " + scan.step.name;
    scan.step.read.bytes = scan.step.read.bytes * key_share_;
    scan.rows.bytes = scan.rows.bytes * key_share_ + scan.rows.count * address_bytes;
    return flow;
  }

  /// Joins the keys of the table's rows to those of the changes, as the pass before the next. Returns the
  /// scan. Small changes are broadcast, and then none of the table is shuffled.
  StepId match(Flow rows, Flow changed, const char* purpose) {
    constexpr Bytes broadcast_threshold = mib(10);  // Spark's default.
    for (Branch& branch : changed.branches) branch.rows.bytes *= key_share_;
    const bool small =
        changed.rows().bytes / draft_.rates["columnar_expansion"] <= broadcast_threshold.real();
    Flow keys = keys_of(std::move(rows));
    transforms_.join({.strategy = small ? "broadcast" : "sort_merge", .type = "semi"}, keys,
                     std::move(changed));
    Step& last = keys.branches.front().step;
    last.name += purpose;
    const std::vector<StepId> scans = shuffle_writers(last);
    waits_for_ = transforms_.close(keys);
    return small ? waits_for_.front() : scans.front();
  }

  StepId find_files(const Flow& changed) { return match(whole_table(), changed, ", find touched files"); }

  Flow touched_files() {
    const Table part = part_of_table(target_, touches_, draft_);
    target_.parts.push_back(part.source);
    Flow flow{{part.scan}, std::nullopt, part.source};
    flow.branches.front().step.name = "scan the touched files of " + table_.name;
    wait(flow);
    return flow;
  }

  void wait(Flow& flow) const { add_each_once(flow.branches.front().step.shape.after, waits_for_); }

  void join(Flow& table, const Flow& changed, const char* type, Rows result) {
    transforms_.join({.strategy = "sort_merge", .type = type}, table, changed);
    table.branches.front().step.name = "merge";
    table.branches.front().add_operator("MergeRows", {});
    table.branches.front().rows = result;
  }

  void write(Flow rows, std::optional<Rewrite> rewrite) {
    const auto partitions = std::llrint(std::ceil(static_cast<double>(table_.partitions) * touches_));
    write_merged(step_, table_, std::max<std::int64_t>(1, partitions), rewrite, std::move(rows), draft_);
    draft_.action.name = "merge into " + table_.name;
  }

  JsonObject& step_;
  Table& target_;
  FrameId changes_;
  Frames& frames_;
  Draft& draft_;
  Transforms transforms_;
  const Source table_;  ///< A copy, since a merge adds sources.
  double key_share_;
  double touches_ = 1;
  std::vector<StepId> waits_for_;  ///< The pass before.
};

}  // namespace

void merge(JsonObject& step, Table& target, FrameId changes, Frames& frames, Draft& draft) {
  if (!draft.workload.source(target.source).is_table())
    step.require("merge").fail(
        R"(only a table can be merged into; give this source the format "iceberg" or "delta")");
  const bool on_read = read_word(step, "mode", {"copy_on_write", "merge_on_read"}, "") == "merge_on_read";
  const Source& table = draft.workload.source(target.source);
  for (const char* key : {"columns_read", "pushed_filter"}) {
    if (!target.place.has(key)) continue;
    step.require("merge").fail(
        fmt::format(R"(a merge reads whole rows, and "{}" of its target would shrink them; )"
                    R"(use "key_columns" or "partitions_read", and a second source for other reads)",
                    key));
  }
  // Iceberg's merge-on-read scans every file whichever hold a match, so the share tells only the partitions
  // written.
  if (!on_read || table.format != "iceberg" || (table.partitions > 1 && !step.node().has("partitions"))) {
    step.require("touches");
  } else if (step.node().has("touches")) {
    draft.workload.notes.add(Code::assumption_without_effect, R"("touches" of an Iceberg merge on read)");
  }
  Merge statement(step, target, changes, frames, draft);
  if (on_read) {
    statement.merge_on_read();
  } else {
    statement.copy_on_write();
  }
}

}  // namespace gluesim::inputs::written
