#include "models/fit/structure/steps.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "models/base/text.h"
#include "models/fit/structure/combine.h"
#include "models/fit/structure/runtime_filters.h"
#include "models/fit/structure/scan_rule.h"
#include "models/fit/structure/shuffle_rule.h"
#include "models/fit/structure/step_description.h"
#include "models/fit/structure/table_formats.h"
#include "models/fit/tuned.h"
#include "models/spark/release_rules.h"
#include "models/spark/step_planner.h"

namespace gluesim::fit {
namespace {

using namespace workload;
using recording::Rdd;
using recording::Recording;

std::size_t index(StepId id) { return static_cast<std::size_t>(id); }

bool wants_cache(const Rdd& rdd) { return rdd.cached_in_memory || rdd.cached_on_disk; }

/// Sizes that are not logged leave a count a little open. The recorded tasks stand on their own cluster.
bool is_near(std::int64_t planned, std::int64_t recorded) {
  return std::abs(planned - recorded) <= std::max<std::int64_t>(recorded > 2 ? 1 : 0, recorded / 8);
}

/// A stage's steps, which have consecutive ids.
struct StepRange {
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  std::vector<StepId> ids() const {
    std::vector<StepId> all;
    for (std::uint32_t i = 0; i < count; ++i) all.push_back(StepId{first + i});
    return all;
  }
};

/// Turns stages into steps, in order, and checks each step's rule against what Spark really ran.
class StepBuilder {
 public:
  StepBuilder(const Recording& run, Structure& structure)
      : run_(run),
        structure_(structure),
        plans_(*structure.plans),
        sources_(structure.workload.sources),
        scans_(plans_, sources_),
        tables_(run, plans_),
        planner_(sources_, no_scales_, structure.all_sizes, counts_) {
    std::size_t tasks = 0;
    for (const StageRun& stage : structure.stages.stages) tasks += stage.tasks.size();
    planner_.reserve(structure.stages.stages.size(), tasks);
    for (const recording::Stage& stage : run.stages) {
      for (const Rdd& rdd : stage.rdds) {
        if (rdd.name == "ShuffledRowRDD" && !rdd.parents.empty())
          readers_.try_emplace(rdd.parents.front(), &stage);
      }
    }
  }

  void add_stage(const StageRun& run, const spark::Settings& settings, Action& action) {
    const recording::Stage& stage = *run.stage;
    std::vector<Branch> parts =
        branches(stage, [&](const Rdd& rdd) { return is_cached(rdd, stage.submitted); });
    if (run.tasks.size() != static_cast<std::size_t>(stage.task_count)) {
      parts.resize(1);
      parts.front().task_count = run.tasks.size();
    }
    std::vector<Operator> scans;
    for (const Operator& node : plans_.of_stage(stage.id)) {
      if (node.is_source_scan()) scans.push_back(node);
    }
    const auto with_source =
        std::count_if(parts.begin(), parts.end(), [](const Branch& b) { return !b.sources.empty(); });
    auto scan = with_source == std::ssize(scans) ? scans.begin() : scans.end();

    const StepRange range{static_cast<std::uint32_t>(facts_.size()),
                          static_cast<std::uint32_t>(parts.size())};
    const std::size_t first = action.steps.size();
    const auto shuffle_read = [](const recording::TaskMetrics& metrics) {
      return metrics.shuffle_read.real();
    };
    const double all_read = parts.size() > 1 ? StepEvidence{.tasks = run.tasks}.sum(shuffle_read) : 0;
    const bool has_scan = parts.size() > 1 && std::any_of(parts.begin(), parts.end(),
                                                          [](const Branch& b) { return b.shuffled.empty(); });
    for (Branch& branch : parts) {
      StepEvidence evidence{.stage = &run,
                            .tasks = std::span(run.tasks).subspan(branch.first_task, branch.task_count),
                            .settings = settings,
                            .beside_scan = has_scan};
      if (all_read > 0) evidence.union_share = evidence.sum(shuffle_read) / all_read;
      if (!branch.sources.empty() && scan != scans.end()) evidence.scan = *scan++;
      evidence.branch = std::move(branch);
      action.steps.push_back(new_step(evidence));
      structure_.evidence.push_back(std::move(evidence));
    }
    const std::span<Step> steps = std::span(action.steps).subspan(first);
    const auto reader = stage.rdds.empty() ? readers_.end() : readers_.find(stage.rdds.front().id);
    describe_exchange(plans_, stage, reader == readers_.end() ? nullptr : reader->second, steps);
    for (Step& step : steps) check_rule(step);
    by_stage_[stage.id] = {range};
    if (stage.rdds.empty()) return;
    by_rdd_[stage.rdds.front().id].push_back(range);
    for (const Step& step : steps) {
      const StepEvidence& evidence = structure_.evidence[index(step.id)];
      for (const Rdd* rdd : evidence.branch.rdds) {
        if (!wants_cache(*rdd) || !evidence.is_whole()) continue;
        // A union's largest branch stands for them all.
        StepId& filler = filled_by_.try_emplace(rdd->id, step.id).first->second;
        if (index(filler) >= range.first && steps[index(filler) - range.first].read.bytes < step.read.bytes)
          filler = step.id;
      }
    }
  }

  /// Once no more steps can move the sizes.
  void finish() {
    std::size_t first = 0;
    for (const std::size_t end : size_ends_) {
      structure_.sizes.push_back(std::span(structure_.all_sizes).subspan(first, end - first));
      first = end;
    }
  }

 private:
  /// What later steps need to know of an earlier one.
  struct Facts {
    Bytes shuffle_written;
    std::optional<Bytes> table_size;  ///< What Spark would compare with the threshold, to broadcast its rows.
    Bytes threshold;
    bool is_broadcast = false;
  };

  bool is_cached(const Rdd& rdd, Time at) const {
    if (!wants_cache(rdd)) return false;
    const auto filled = filled_by_.find(rdd.id);
    return filled != filled_by_.end() && structure_.evidence[index(filled->second)].stage->end <= at;
  }

  Step new_step(const StepEvidence& evidence) {
    const recording::Stage& stage = *evidence.stage->stage;
    Step step = describe_step(evidence, stage.job ? &run_.jobs[*stage.job] : nullptr, plans_);
    step.id = static_cast<StepId>(facts_.size());
    // A driver log names reads and writes alike by their format. Only a single task is sure to be no scan.
    const bool unsure = run_.origin == recording::Origin::driver_log && step.recorded.samples.size() > 1;
    if (unsure && step.shape.role == Role::schema_inference) step.shape.role = Role::work;
    std::vector<SideEvidence> sides = sides_of(evidence);
    tables_.describe(evidence, sides, step);
    const Branch& branch = evidence.branch;
    for (const int rdd : branch.cached) add_once(step.shape.other_caches, filled_by_.at(rdd));
    if (!sides.empty() && evidence.is_whole()) {
      step.shape.aggregates = reads_into_aggregate(sides.front(), stage);
      ShuffleRead read = shuffle_rule(evidence, step, sides);
      estimate_sides(evidence.settings, read);
      step.cost.made_rows = made_rows(evidence, step);

      step.shape.partitioning = std::move(read);
      step.recorded.rule_fits = branch.sources.empty() && step.read.bytes > Bytes(0);
    } else if (!branch.cached.empty() && branch.sources.empty() && evidence.is_whole()) {
      step.shape.partitioning = CacheRead{step.shape.other_caches.front()};
      step.shape.other_caches.erase(step.shape.other_caches.begin());
    } else {
      for (const SideEvidence& side : sides)
        step.shape.after.insert(step.shape.after.end(), side.writers.begin(), side.writers.end());
      scans_.apply(evidence, step);
      find_writer(step);
    }
    tables_.amend_rule(evidence, sides, step);
    if (step.read.records == 0 && step.read.bytes == Bytes(0))
      step.read.records = static_cast<double>(step.recorded.samples.size());
    find_broadcast_joins(evidence, step);
    find_runtime_filters(evidence, step);
    if (step.sink && step.sink->files_per_task == 1 && !step.sink->name.empty())
      writers_[step.sink->name] = {step.id, step.sink->volume.bytes};
    facts_.push_back({step.shuffle.volume.bytes,
                      {},
                      evidence.settings.broadcast_threshold,
                      step.shape.role == Role::broadcast});
    if (const auto* read = step.rule<ShuffleRead>();
        read != nullptr && read->local && step.shape.role == Role::broadcast) {
      if (const auto exchange = exchange_of(read->sides.front().writers.front()))
        facts_.back().table_size = Bytes((*exchange)->metric("data size").value_or(0));
      facts_.back().threshold =
          evidence.settings.adaptive.broadcast_threshold.value_or(facts_.back().threshold);
    }
    if (const auto* scan = step.rule<FileScan>(); scan != nullptr && scan->splitting == Splitting::packed) {
      facts_.back().table_size =
          std::min(step.read.bytes, sources_[static_cast<std::size_t>(scan->source)].total_size());
    }
    return step;
  }

  double made_rows(const StepEvidence& evidence, const Step& step) const {
    double made = 0;
    for (const Operator& node : plans_.of_stage(evidence.stage->stage->id)) {
      if (node.is_shuffled_join()) made += node.output_rows().value_or(0);
    }
    return made > 0 ? made / (made + step.read.records) : 0;
  }

  /// Of a staging table, which the job wrote earlier and now reads whole.
  void find_writer(Step& step) const {
    auto* scan = step.rule<FileScan>();
    if (scan == nullptr) return;
    const Source& source = sources_[static_cast<std::size_t>(scan->source)];
    const auto writer = writers_.find(source.name);
    constexpr double checksums = 0.05;  // Some file systems count theirs as output.
    if (writer != writers_.end() && std::abs(source.total_size() / writer->second.second - 1) < checksums)
      scan->written_by = writer->second.first;
  }

  /// Under AQE a stage's parent ids name copies that never ran, so RDD ids come first.
  std::vector<SideEvidence> sides_of(const StepEvidence& evidence) const {
    const bool by_rdd = !evidence.branch.shuffled.empty() || !evidence.branch.cached.empty() ||
                        evidence.branch.rdds.size() > evidence.branch.sources.size();
    const auto& known = by_rdd ? by_rdd_ : by_stage_;
    std::vector<SideEvidence> sides;
    std::unordered_map<int, std::size_t> met;
    for (const int id : by_rdd ? evidence.branch.shuffled : evidence.stage->stage->parent_ids) {
      const auto writers = known.find(id);
      if (writers == known.end()) continue;
      // One RDD may be shuffled twice, as when it is joined with its own aggregate.
      const std::vector<StepRange>& shuffles = writers->second;
      SideEvidence side{.writers = shuffles[shuffles.size() - std::min(++met[id], shuffles.size())].ids()};
      for (const StepId writer : side.writers) side.bytes += facts_[index(writer)].shuffle_written;
      for (const StepId writer : side.writers)
        side.mappers += std::ssize(structure_.evidence[index(writer)].tasks);
      side.exchange = plans_.exchange_read(structure_.evidence[index(side.writers.front())].stage->stage->id,
                                           evidence.stage->stage->id, shuffles.size() == 1 ? met[id] - 1 : 0);
      sides.push_back(std::move(side));
    }
    return sides;
  }

  std::optional<Operator> exchange_of(StepId writer) const {
    return plans_.exchange_of(structure_.evidence[index(writer)].stage->stage->id);
  }

  static bool reads_into_aggregate(const SideEvidence& side, const recording::Stage& stage) {
    if (!side.exchange) return aggregates_its_shuffle(stage);
    const auto consumer = side.exchange->consumer();
    return consumer && consumer->first.is_aggregate();
  }

  /// Spark did not broadcast these sides, so whatever it estimated was above its thresholds.
  void estimate_sides(const spark::Settings& settings, ShuffleRead& read) const {
    for (ShuffleSide& side : read.sides) {
      if (!side.can_broadcast) continue;
      const auto size =
          side.writers.size() == 1 ? facts_[index(side.writers.front())].table_size : std::nullopt;
      if (size)
        side.estimate = std::max(*size, settings.broadcast_threshold * tuned::unseen_estimate + Bytes(1));
      const auto row_bytes = (*exchange_of(side.writers.front()))->metric("data size");
      const Bytes threshold = settings.adaptive.broadcast_threshold.value_or(settings.broadcast_threshold);
      if (settings.adaptive.enabled && row_bytes && Bytes(*row_bytes) <= threshold)
        side.can_broadcast = false;  // A hint.
    }
  }

  /// The steps that built the broadcast at this node. An exchange that AQE broadcast names its writer too.
  std::optional<StepRange> builders_of(const std::optional<Operator>& broadcast) const {
    std::optional<StepRange> builders;
    for (const int stage : broadcast ? broadcast->first_stages_below() : std::vector<int>()) {
      const auto steps = by_stage_.find(stage);
      if (steps != by_stage_.end() && (!builders || facts_[steps->second.back().first].is_broadcast))
        builders = steps->second.back();
    }
    return builders;
  }

  /// A table above the threshold was broadcast by a hint or by statistics, and stays so.
  void find_broadcast_joins(const StepEvidence& evidence, Step& step) const {
    for (const Operator& node : plans_.of_stage(evidence.stage->stage->id)) {
      const bool hashed = node->name == "BroadcastHashJoin";
      if (!hashed && node->name != "BroadcastNestedLoopJoin") continue;
      const auto builders = builders_of(node.child(contains(node->text, "BuildLeft") ? 0 : 1));
      if (!builders) continue;
      const Facts& builder = facts_[builders->first];
      const bool one_branch = evidence.tasks.size() == evidence.stage->tasks.size() && builders->count == 1;
      if (hashed && one_branch && builder.table_size && *builder.table_size <= builder.threshold)
        step.shape.broadcast_joins.push_back({StepId{builders->first}, *builder.table_size});
      for (const StepId id : builders->ids()) step.shape.after.push_back(id);
    }
  }

  /// A filter that the settings rule out is a vendor's own, and stays as it ran.
  void find_runtime_filters(const StepEvidence& evidence, Step& step) const {
    if (evidence.settings.bloom_filters) {
      const std::vector<Operator>& nodes = plans_.of_stage(evidence.stage->stage->id);
      if (builds_bloom_filter(nodes)) step.shape.role = Role::bloom_filter;
      if (step.shuffle.volume.bytes > Bytes(0)) step.shuffle.bloom_keeps = share_through_bloom_filters(nodes);
    }
    auto* scan = step.rule<FileScan>();
    if (scan == nullptr || !evidence.scan) return;
    const auto builders = builders_of(pruning_subquery(*evidence.scan));
    if (!builders) return;
    step.shape.after.push_back(StepId{builders->first});
    if (evidence.settings.dynamic_pruning && facts_[builders->first].is_broadcast)
      scan->pruning = {StepId{builders->first}, share_not_pruned(*evidence.scan)};
  }

  void check_rule(Step& step) {
    const spark::Settings& settings = structure_.evidence[index(step.id)].settings;
    const auto recorded = std::ssize(step.recorded.samples);
    RecordedLayout layout = spark::summarise(planner_.lay_out(step, settings));
    auto* read = step.rule<ShuffleRead>();
    if (read != nullptr && read->adaptive && !read->rebalances && layout.tasks != recorded &&
        read->partitions == recorded &&
        (fills_cache(step) || (read->sides.size() == 1 && 2 * layout.tasks < recorded))) {
      read->adaptive =
          false;  // Spark keeps the partitioning of a cached plan, and of one that becomes an RDD.
      layout = spark::summarise(planner_.lay_out(step, settings));
    }
    auto* scan = step.rule<FileScan>();
    if (scan != nullptr && scan->written_by && layout.tasks != recorded) {
      scan->written_by.reset();
      layout = spark::summarise(planner_.lay_out(step, settings));
    }
    step.recorded.rule_fits = step.recorded.rule_fits && is_near(layout.tasks, recorded);
    step.recorded.layout = layout;
    planner_.add(step, settings);
    size_ends_.push_back(structure_.all_sizes.size());
  }

  bool fills_cache(const Step& step) const {
    const auto& rdds = structure_.evidence[index(step.id)].branch.rdds;
    return std::any_of(rdds.begin(), rdds.end(), [](const Rdd* rdd) { return wants_cache(*rdd); });
  }

  const Recording& run_;
  Structure& structure_;
  const QueryPlans& plans_;
  std::vector<Source>& sources_;
  const std::vector<double> no_scales_;
  ScanRules scans_;
  TableFormats tables_;
  std::vector<sim::TaskIndex> counts_;
  spark::StepPlanner planner_;
  std::vector<std::size_t> size_ends_;  ///< Of each step, in Structure::all_sizes.
  std::vector<Facts> facts_;
  std::unordered_map<int, std::vector<StepRange>> by_rdd_, by_stage_;  ///< The latest last.
  std::unordered_map<int, const recording::Stage*> readers_;           ///< The first of each shuffled RDD.
  std::map<int, StepId>& filled_by_ = structure_.cache_fillers;
  std::unordered_map<std::string, std::pair<StepId, Bytes>> writers_;  ///< By path, with what each wrote.
};

/// "scan sales, join, write", since call sites often name only the action.
std::string name_of(const Step& step, const std::vector<Source>& sources) {
  std::vector<std::string> words;
  if (step.shape.role == Role::listing) return "list files";
  if (step.shape.role == Role::schema_inference) words.emplace_back("infer schema");
  if (step.shape.role == Role::resampling) return "sample again";
  if (step.shape.role == Role::sampling) words.emplace_back("sample");
  if (const auto source = source_of(step)) {
    const std::string& name = sources[static_cast<std::size_t>(*source)].name;
    words.push_back("scan " + name.substr(name.find_last_of('/', name.size() - 2) + 1));
  }
  if (step.rule<CacheRead>()) words.emplace_back("read cache");
  for (const auto& [kind, verb] :
       {std::pair(Does::join, "join"), std::pair(Does::window, "window"), std::pair(Does::python, "Python"),
        std::pair(Does::aggregate, "aggregate")}) {
    if (step.shape.operators.has(kind)) words.emplace_back(verb);
  }
  if (step.shape.role == Role::bloom_filter) words.emplace_back("Bloom filter");
  if (step.shape.role == Role::broadcast) words.emplace_back("broadcast");
  if (step.sink) words.emplace_back("write");
  return words.empty() ? step.name : join(words, ", ");
}

}  // namespace

void add_steps(const Recording& run, const std::vector<ActionRun>& runs, Structure& structure) {
  Workload& workload = structure.workload;
  structure.evidence.reserve(structure.stages.stages.size());
  StepBuilder builder(run, structure);
  for (std::size_t a = 0; a < runs.size(); ++a) {
    const ActionRun& action_run = runs[a];
    Action& action = workload.actions[a];
    action.steps.reserve(action_run.stages.size());
    spark::Settings settings = spark::with_properties(structure.settings, action.settings);
    for (const StageRun* stage : action_run.stages) {
      for (const Operator& node : structure.plans->of_stage(stage->stage->id)) {
        if (pruning_subquery(node)) settings = spark::for_pruning_query(settings);
      }
    }
    for (const StageRun* stage : action_run.stages) builder.add_stage(*stage, settings, action);
    for (Step& step : action.steps) step.name = name_of(step, workload.sources);
  }
  builder.finish();
}

}  // namespace gluesim::fit
