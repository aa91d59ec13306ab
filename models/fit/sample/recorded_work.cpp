#include "models/fit/sample/recorded_work.h"

#include <algorithm>
#include <unordered_map>

#include "models/base/text.h"
#include "models/fit/sample/plan_text.h"
#include "models/fit/structure/step_description.h"
#include "models/fit/tuned.h"
#include "models/spark/step_work.h"

namespace gluesim::fit {
namespace {

using namespace workload;
using enum WorkKind;

constexpr float unknown_columns = 5;  // Assumed, where there is no plan.

constexpr std::string_view shuffled_rows = "shuffle records written";

/// Rows on their way through a step.
struct Stream {
  double rows = 0;
  float columns = unknown_columns;
  float row_bytes = 0;  ///< In a shuffle.

  void keep_columns(int count) {
    const auto kept = static_cast<float>(std::max(1, count));
    row_bytes = 3 + std::max(0.0F, row_bytes - 3) * kept / columns;
    columns = kept;
  }
};

/// A sort by one key can be a radix sort.
int further_keys(const Operator& node) { return std::clamp(items_after(node->text, "") - 1, 0, 1); }

bool writes_folders(const std::vector<Operator>& nodes) {
  const auto command = write_command(nodes);
  return command && (*command)->metric("number of dynamic part");
}

bool has_stage(const Operator& node, int stage) {
  return std::count(node->stage_ids.begin(), node->stage_ids.end(), stage) > 0;
}

bool ends_stage(const Operator& node) {
  return node->name.ends_with("Exchange") || node->name.ends_with("QueryStage") ||
         contains(node->name, "Subquery");
}

/// The nearest operator at or below this one that has run in some stage, by first children.
std::optional<Operator> nearest_run(std::optional<Operator> node) {
  while (node && (*node)->stage_ids.empty()) node = node->child(0);
  return node;
}

class WorkLister {
 public:
  WorkLister(const recording::Recording& run, Structure& structure)
      : run_(run), structure_(structure), steps_(steps_of(structure.workload)) {
    for (const Step& step : steps_) first_step_.try_emplace(*step.recorded.stage, step.id);
  }

  void list(Step& step) {
    step_ = &step;
    evidence_ = &structure_.evidence[static_cast<std::size_t>(step.id)];
    stage_ = *step.recorded.stage;
    if (!evidence_->is_whole() || (step.rule<TaskCount>() && !source_of(step))) return;
    const std::vector<Operator>& nodes = structure_.plans->of_stage(stage_);
    const double stage_rows = evidence_->stage->rows_read;
    share_ = evidence_->tasks.size() < evidence_->stage->tasks.size() && stage_rows > 0
                 ? step.read.records / stage_rows
                 : 1;

    start();
    const Operators& operators = step.shape.operators;
    if (!nodes.empty()) visit(top_of(nodes.front()), share_);
    if (step.shape.role != Role::schema_inference) {
      if (operators.has(Does::python_rdd)) {
        add(python, 1);
      } else if (nodes.empty() || operators.has(Does::rdd_code)) {
        add(code);
      }
    }
    end(nodes);
    spark::share_out_time(step, step.work);
  }

 private:
  Work& add(WorkKind kind, int count = 0, std::uint32_t form = plain_form) {
    return step_->work.emplace_back(Work{.kind = kind,
                                         .rows = stream_.rows,
                                         .columns = stream_.columns,
                                         .row_bytes = stream_.row_bytes,
                                         .count = static_cast<float>(count),
                                         .form = form});
  }

  /// A metric is a sum over the stages that ran the operator, and over a union's branches.
  static double rows_out(const Operator& node, double share) {
    return static_cast<double>(node->metric("number of output rows").value_or(0)) * share /
           static_cast<double>(std::max<std::size_t>(1, node->stage_ids.size()));
  }

  void emit(Work& work, double rows) {
    work.kept = work.rows > 0 ? static_cast<float>(rows / work.rows) : 0;
    stream_.rows = rows;
  }

  void start() {
    Step& step = *step_;
    stream_ = {.rows = step.read.records, .row_bytes = spark::bytes_per_row(step.read)};
    if (const auto source = source_of(step)) {
      const WorkKind kind = scan_kind(structure_.workload.source(*source));
      if (evidence_->scan)
        stream_.columns = static_cast<float>(std::max(1, items_after((*evidence_->scan)->text, "")));
      add(kind);
      // Text is wider than its values, and holds columns that are not read.
      stream_.row_bytes = shuffled_row_bytes(
          stream_.columns,
          kind == scan_columns ? stream_.row_bytes : std::min(0.3F * stream_.row_bytes, 6 * stream_.columns));
      return;
    }
    const auto* cached = step.rule<CacheRead>();
    const std::vector<StepId> inputs =
        cached != nullptr ? std::vector{cached->filled_by} : shuffle_writers(step);
    double most = -1;
    for (const StepId id : inputs) {
      const std::vector<Work>& before = steps_[static_cast<std::size_t>(id)].get().work;
      if (before.empty() || before.back().rows <= most) continue;
      most = before.back().rows;
      stream_.columns = before.back().columns;
      if (cached == nullptr) continue;
      // Its own records are batches.
      const auto filling =
          std::find_if(before.begin(), before.end(), [](const Work& work) { return work.kind == cache; });
      if (filling != before.end()) stream_ = {filling->rows, filling->columns, filling->row_bytes};
    }
    add(cached != nullptr ? read_cache : shuffle_read);
  }

  void end(const std::vector<Operator>& nodes) {
    Step& step = *step_;
    const auto fills = [](const Work& work) { return work.kind == cache; };
    if (step.memory.cached > Bytes(0) && std::none_of(step.work.begin(), step.work.end(), fills)) add(cache);
    if (step.shape.role == Role::broadcast) add(broadcast);
    if (step.shuffle.volume.records > 0) {
      // With no plan, a shuffle is the script's own doing.
      if (nodes.empty()) add(repartition);
      stream_.rows = step.shuffle.volume.records;
      stream_.row_bytes = spark::bytes_per_row(step.shuffle.volume);
      add(shuffle_write);
    }
    if (!step.sink) return;
    const auto command = write_command(nodes);
    const bool is_text =
        command && (contains((*command)->text, ", JSON,") || contains((*command)->text, ", CSV,") ||
                    contains((*command)->text, ", Text,"));
    if (step.sink->volume.records > 0) stream_.rows = step.sink->volume.records;
    stream_.row_bytes = spark::bytes_per_row({step.sink->volume.bytes, stream_.rows});
    add(is_text ? write_text : write_columns, 0, writes_folders(nodes) ? form_of("folders") : plain_form);
  }

  Operator top_of(Operator node) const {
    while (!node.is_exchange()) {
      const auto above = node.parent();
      if (!above || ends_stage(*above)) break;
      const bool may_be_idle = (*above)->stage_ids.empty() && (*above)->name != "InMemoryTableScan";
      if (!may_be_idle && !has_stage(*above, stage_)) break;
      node = *above;
    }
    return node;
  }

  bool leads_to_input(const Operator& node) const {
    if (!evidence_->scan) {
      const std::vector<StepId> writers = shuffle_writers(*step_);
      const auto writer = writer_of(node);
      return writers.empty() || (writer && std::count(writers.begin(), writers.end(), *writer) > 0);
    }
    for (std::optional<Operator> at = evidence_->scan; at; at = at->parent()) {
      if (*at == node) return true;
    }
    return false;
  }

  static std::size_t build_side(const Operator& join) { return contains(join->text, "BuildLeft") ? 0 : 1; }

  /// Lists what is below the node, and then the node. Above a union, only `share` of its rows are this
  /// step's.
  void visit(const Operator& node, double share) {
    if (!node->stage_ids.empty() && !has_stage(node, stage_)) return;
    if (node.is_source_scan() || (ends_stage(node) && structure_.plans->exchange_of(stage_) != node)) return;
    const std::string& name = node->name;
    if (name == "InMemoryTableScan" && step_->rule<CacheRead>())
      return stream_.keep_columns(items_after(node->text, ""));
    const bool probes = name.starts_with("Broadcast"), merges = node.is_shuffled_join();
    Stream both{0, 0, 0}, larger;
    for (std::size_t i = 0; i < node->children.size(); ++i) {
      const Operator child = *node.child(i);
      if ((probes && i == build_side(node)) || (name == "Union" && !leads_to_input(child))) continue;
      if (merges) stream_ = side_of(child);
      visit(child, name == "Union" ? 1 : share);
      both = {both.rows + stream_.rows, both.columns + stream_.columns, both.row_bytes + stream_.row_bytes};
      if (stream_.rows >= larger.rows) larger = stream_;
      if (name == "Union") break;
    }
    if (merges) {
      stream_ = {both.rows, larger.columns, larger.row_bytes};
      if (name.starts_with("SortMerge")) add(presort, further_keys(node));
    }
    describe(node, share);
    if (merges) stream_ = {stream_.rows, both.columns, both.row_bytes};
  }

  /// The first step of the stage that wrote the nearest shuffle below the node.
  std::optional<StepId> writer_of(const Operator& node) const {
    const auto exchange = node.down_to_metric(shuffled_rows);
    if (!exchange || (*exchange)->stage_ids.empty()) return std::nullopt;
    const auto writer =
        first_step_.find(*std::min_element((*exchange)->stage_ids.begin(), (*exchange)->stage_ids.end()));
    return writer == first_step_.end() ? std::nullopt : std::optional(writer->second);
  }

  /// The rows that one side of a join reads from its shuffle.
  Stream side_of(const Operator& side) const {
    const auto writer = writer_of(side);
    const auto exchange = side.down_to_metric(shuffled_rows);
    if (!writer || !exchange || steps_[static_cast<std::size_t>(*writer)].get().work.empty()) return stream_;
    const Work& written = steps_[static_cast<std::size_t>(*writer)].get().work.back();
    return {static_cast<double>((*exchange)->metric(shuffled_rows).value_or(0)), written.columns,
            written.row_bytes};
  }

  void describe(const Operator& node, double share) {
    const std::string &name = node->name, &text = node->text;
    if (name.starts_with("WholeStage") || name == "InputAdapter" || name == "ColumnarToRow") return;
    const Operators does{name};
    if (name == "Project" || name == "Filter" || name == "Generate") {
      if (const int calls = costly_calls(text)) add(function, calls);
    }
    if (name == "Project") {
      stream_.keep_columns(items_after(text, ""));
    } else if (name == "Filter") {
      if (const auto form = filter_form(text, run_.start_epoch_ms)) {
        add(filter, 0, form->form).dated_form = form->dated;
        emit(step_->work.back(), rows_out(node, share));
      }
      stream_.rows = rows_out(node, share);
    } else if (name == "Generate" || name == "Expand") {
      emit(add(generate), rows_out(node, share));
    } else if (node.is_aggregate()) {
      describe_aggregate(node, share);
    } else if (does.has(Does::join) || name == "CartesianProduct") {
      describe_join(node, share);
    } else if (does.has(Does::python) || does.has(Does::pandas)) {
      add(does.has(Does::pandas) ? pandas : python, contains(name, "Eval") ? items_after(text, "") : 1);
    } else if (name == "Window") {
      add(window, items_after(text, ""));
    } else if (name == "Sort") {
      describe_sort(node);
    } else if (name == "Coalesce") {
      add(coalesce, step_->shape.coalesce.value_or(0));
    } else if (name == "InMemoryTableScan") {
      add(cache);
    } else if (node.is_exchange() && contains(text, "rangepartitioning")) {
      add(order);
    } else if (node.is_exchange() && (contains(text, "REPARTITION") || contains(text, "REBALANCE"))) {
      const bool is_pinned = contains(text, "_NUM");
      add(repartition, is_pinned ? static_cast<int>(node->metric("number of partitions").value_or(0)) : 0,
          contains(text, "hashpartitioning") ? plain_form : form_of("even"));
    }
  }

  void describe_sort(const Operator& node) {
    const auto consumer = node.consumer();
    const std::string_view above = consumer ? std::string_view(consumer->first->name) : std::string_view();
    const bool is_needed = contains(node->text, "], true,") || contains(above, "Window") ||
                           contains(above, "Aggregate") || contains(above, "Pandas") ||
                           (above == "WriteFiles" && writes_folders(structure_.plans->of_stage(stage_)));
    // A join's sorts are listed as one, with the join.
    if (!contains(above, "Join")) add(is_needed ? presort : sort, further_keys(node));
  }

  void describe_aggregate(const Operator& node, double share) {
    const std::string& text = node->text;
    const int keys = items_after(text, "key"), functions = items_after(text, "functions=");

    const WorkKind last = step_->work.back().kind;
    const bool follows_its_half = last == aggregate || last == shuffle_read || last == presort;
    const bool begins = contains(text, "partial_") ? !contains(text, "merge_")
                        : functions == 0           ? !follows_its_half || is_before_exchange(node)
                                                   : false;
    const bool is_sparks = contains(text, "bloom_filter_agg");
    emit(add(begins && !is_sparks ? aggregate : merge_groups, functions,
             keys == 0        ? total_form
             : functions == 0 ? distinct_form
                              : plain_form),
         rows_out(node, share));
    step_->work.back().keys = static_cast<float>(keys);
    stream_.keep_columns(keys + functions);
  }

  static bool is_before_exchange(const Operator& node) {
    const auto consumer = node.consumer();
    const auto above = consumer && consumer->first.is_exchange() ? consumer->first.consumer() : std::nullopt;
    return above && above->first.is_aggregate() &&
           items_after(above->first->text, "key") == items_after(node->text, "key") &&
           items_after(above->first->text, "functions=") == 0;
  }

  void describe_join(const Operator& node, double share) {
    const bool probes = node->name.starts_with("Broadcast");
    Work& join = add(probes ? hash_join : merge_join, 0,
                     contains(node->text, "LeftAnti") ? anti_join_form : plain_form);
    join.keys = static_cast<float>(items_after(node->text, ""));
    const auto side = probes ? nearest_run(node.child(build_side(node))) : std::nullopt;
    const auto builder = side ? first_step_.find((*side)->stage_ids.front()) : first_step_.end();
    if (builder != first_step_.end() && builder->second < step_->id) {
      // Under AQE's own switch, the table is built by the step that reads that stage's shuffle.
      join.build = builder->second;
      for (const StepId id : step_->shape.after) {
        const Step& other = steps_[static_cast<std::size_t>(id)];
        if (other.shape.role == Role::broadcast && reads_shuffle_of(other, builder->second)) join.build = id;
      }
      note_choice(*join.build);
    }
    emit(join, rows_out(node, share));
    const std::vector<Work>* table =
        join.build ? &steps_[static_cast<std::size_t>(*join.build)].get().work : nullptr;
    if (table != nullptr && !table->empty()) {
      join.count = cache_miss_share(table->back().rows);
      stream_.columns += table->back().columns;
      stream_.row_bytes += std::max(0.0F, table->back().row_bytes - 3);
    }
  }

  /// Spark's estimate of an aggregate is that of its input (SizeInBytesOnlyStatsPlanVisitor), so a table that
  /// comes from a small scan is broadcast only while that scan is small.
  void note_choice(StepId build) {
    auto& joins = step_->shape.broadcast_joins;
    const auto is_known = [&](const BroadcastJoin& join) { return join.build == build; };
    const Step* scan = &steps_[static_cast<std::size_t>(build)].get();
    if (std::any_of(joins.begin(), joins.end(), is_known) || scan->shape.role != Role::broadcast ||
        share_ < 1)
      return;
    while (shuffle_writers(*scan).size() == 1)
      scan = &steps_[static_cast<std::size_t>(shuffle_writers(*scan).front())].get();
    const auto* files = scan->rule<FileScan>();
    if (files == nullptr || files->splitting != Splitting::packed) return;
    // It scales a file's size by the default widths of the columns that are read, which a log does not show.
    const Source& source = structure_.workload.source(files->source);
    const bool may_be_narrowed =
        scan_kind(source) != scan_columns || scan->read.bytes < source.total_size() * tuned::some_columns;
    const Bytes threshold = evidence_->settings.broadcast_threshold;
    if (scan->read.bytes <= threshold * (may_be_narrowed ? tuned::most_narrowed : 1))
      joins.push_back({build, std::min(scan->read.bytes, threshold)});
  }

  const recording::Recording& run_;
  Structure& structure_;
  std::vector<std::reference_wrapper<Step>> steps_;
  std::unordered_map<int, StepId> first_step_;  ///< By stage.
  Step* step_ = nullptr;
  const StepEvidence* evidence_ = nullptr;
  int stage_ = 0;
  double share_ = 1;
  Stream stream_;
};

bool was_pruned(const recording::Recording& run, const Structure& structure, const Action& action) {
  if (action.steps.empty()) return false;
  const auto& job = structure.evidence[static_cast<std::size_t>(action.steps.front().id)].stage->stage->job;
  if (!job || !run.jobs[*job].execution) return false;
  const auto& plan = run.executions[*run.jobs[*job].execution].plan;
  // A script's own empty frame leaves the rest of its plan in place.
  const bool lost_a_plan = std::any_of(action.steps.begin(), action.steps.end(), [&](const Step& step) {
    return structure.plans->of_stage(*step.recorded.stage).empty();
  });
  return std::any_of(plan.begin(), plan.end(), [&](const recording::PlanNode& node) {
    return node.name == "EmptyRelation" || (lost_a_plan && node.text.starts_with("LocalTableScan <empty>"));
  });
}

}  // namespace

void list_work(const recording::Recording& run, Structure& structure) {
  if (run.origin != recording::Origin::event_log) return;
  WorkLister lister(run, structure);
  for (Action& action : structure.workload.actions) {
    for (Step& step : action.steps) lister.list(step);
    action.pruned = was_pruned(run, structure, action);
  }
}

}  // namespace gluesim::fit
