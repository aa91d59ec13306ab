#include "models/spark/join_strategy.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "models/spark/growth.h"
#include "models/spark/step_work.h"
#include "models/workload/step_ids.h"

namespace gluesim::spark {
namespace {

using namespace workload;

template <class Steps>
auto* find_step(Steps& steps, StepId id) {
  const auto found =
      std::find_if(steps.rbegin(), steps.rend(), [&](const Step& step) { return step.id == id; });
  return found == steps.rend() ? nullptr : &*found;
}

using StepSet = std::unordered_set<StepId>;

/// Steps that must stay as they are: they fill a cache, or another action reads their shuffle.
StepSet steps_to_keep(const Workload& workload) {
  StepSet kept;
  for (const Action& action : workload.actions) {
    for (const Step& step : action.steps) {
      for (const StepId filler : caches_read(step)) kept.insert(filler);
      for_each_shuffle_writer(step, [&](StepId writer) {
        if (find_step(action.steps, writer) == nullptr) kept.insert(writer);
      });
    }
  }
  return kept;
}

bool is_local_read(const Step& step) {
  const auto* read = step.rule<ShuffleRead>();
  return read != nullptr && read->local;
}

/// Chooses the joins of one action.
class JoinChooser {
 public:
  JoinChooser(const Action& action, const Settings& settings, const std::vector<double>& scales,
              const StepSet& kept)
      : steps_(action.steps), settings_(settings), scales_(scales), kept_(kept) {}

  /// The side of a shuffled join that is small enough to broadcast.
  std::optional<std::size_t> side_to_broadcast(const Step& join) const {
    const auto* read = join.rule<ShuffleRead>();
    if (read == nullptr || read->sides.size() != 2) return std::nullopt;
    std::optional<std::size_t> best;
    for (const std::size_t s : {1, 0}) {
      const ShuffleSide& side = read->sides[s];
      if (!side.can_broadcast || !side.estimate || side.writers.size() != 1) continue;
      if (!fits(side.writers.front(), *side.estimate)) continue;
      if (!best || side.estimate < read->sides[*best].estimate) best = s;
    }
    if (!best || read->sides[0].writers == read->sides[1].writers) return std::nullopt;
    // A shuffle that something else reads too stays. A sort's sample of this very join is no such thing.
    const std::vector<StepId> writers = shuffle_writers(join);
    if (writers.size() > 2 && kept_.contains(join.id)) return std::nullopt;
    for (const StepId writer : writers) {
      const auto other_reader = [&](const Step& step) {
        return &step != &join && reads_shuffle_of(step, writer) && shuffle_writers(step) != writers;
      };
      if (kept_.contains(writer) || find_step(steps_, writer) == nullptr ||
          std::any_of(steps_.begin(), steps_.end(), other_reader))
        return std::nullopt;
    }
    return best;
  }

  bool is_too_large(const BroadcastJoin& join) const {
    return !fits(join.build, join.estimate) && find_step(steps_, join.build) != nullptr;
  }

  bool outgrows_a_broadcast(const Step& step) const {
    const auto& joins = step.shape.broadcast_joins;
    return std::any_of(joins.begin(), joins.end(), [&](const auto& join) { return is_too_large(join); });
  }

  bool changes(const Step& step) const { return side_to_broadcast(step) || outgrows_a_broadcast(step); }

  bool adapts_to(Bytes rows) const {
    return settings_.adaptive.enabled &&
           rows <= settings_.adaptive.broadcast_threshold.value_or(settings_.broadcast_threshold);
  }

  /// That of the first source above the step.
  double scale_of(const Step* step) const {
    while (step != nullptr && !source_of(*step)) {
      const std::vector<StepId> writers = shuffle_writers(*step);
      step = writers.empty() ? nullptr : find_step(steps_, writers.front());
    }
    return step != nullptr ? scales_.at(static_cast<std::size_t>(*source_of(*step))) : 1;
  }

 private:
  bool fits(StepId build, Bytes estimate) const {
    const Step* step = find_step(steps_, build);
    Bytes threshold = settings_.broadcast_threshold;
    if (step != nullptr && is_local_read(*step)) {  // AQE's own switch, made on the shuffle's true size.
      threshold =
          settings_.adaptive.enabled ? settings_.adaptive.broadcast_threshold.value_or(threshold) : Bytes(-1);
    }
    return estimate * scale_of(step) <= threshold;
  }

  const std::vector<Step>& steps_;
  const Settings& settings_;
  const std::vector<double>& scales_;
  const StepSet& kept_;
};

Volume operator*(const Volume& volume, double share) {
  return {volume.bytes * share, volume.records * share};
}

/// The streamed step, doing its `share` of the join's work in place of writing its shuffle.
/// `follows` is how the rows that the join makes change besides, with the other side.
Step fuse(Step fused, const Step& join, double share, double follows) {
  TaskCost& cost = fused.cost;
  const double rows = join.read.records * share * (1 - join.cost.made_rows * (1 - follows));
  share *= follows;
  if (fused.read.records > 0) {
    cost.per_record += join.cost.per_record * (rows / fused.read.records);
    cost.udf_per_record += join.cost.udf_per_record * (rows / fused.read.records);
  }
  cost.per_shuffle_written_byte = join.cost.per_shuffle_written_byte;
  cost.per_output_byte = join.cost.per_output_byte;
  cost.per_output_file = join.cost.per_output_file;
  cost.warmup = std::max(cost.warmup, join.cost.warmup);
  fused.shape.role = join.shape.role;
  fused.shape.job = join.shape.job;
  fused.shape.after.insert(fused.shape.after.end(), join.shape.after.begin(), join.shape.after.end());
  fused.shape.operators.add("BroadcastHashJoin");
  fused.shuffle = join.shuffle;
  fused.shuffle.volume = join.shuffle.volume * share;
  fused.shuffle.row_bytes = join.shuffle.row_bytes * share;
  fused.sink = join.sink;
  if (fused.sink) fused.sink->volume = fused.sink->volume * share;
  if (join.shape.coalesce) fused.shape.coalesce = join.shape.coalesce;
  fused.shape.limits.insert(fused.shape.limits.end(), join.shape.limits.begin(), join.shape.limits.end());
  fused.memory.cached += join.memory.cached * share;
  fused.memory.result += join.memory.result * share;
  fused.memory.broadcast += join.memory.broadcast * share;
  fused.work.clear();
  return fused;
}

/// Edits a copy of a Workload's actions, to have their joins chosen anew.
class Rewriter {
 public:
  explicit Rewriter(const Workload& workload) : workload_(workload) {}

  /// `copies` are of the action's steps.
  std::vector<Step> rewrite(const Action& action, std::vector<Step> copies, const JoinChooser& chooser,
                            JoinChanges& changes) {
    steps_.clear();
    steps_.reserve(copies.size());
    shuffled_.clear();
    StepSet fused_away;
    for (std::size_t i = 0; i < copies.size(); ++i) {
      const Step& original = action.steps[i];
      Step& step = copies[i];
      follow_splits(step);
      const auto side = chooser.side_to_broadcast(original);
      if (!side && !chooser.outgrows_a_broadcast(original)) {
        steps_.push_back(std::move(step));
        continue;
      }
      if (step.shape.role != Role::sampling) {
        changes.insert({step.name, side ? "a broadcast" : "shuffled"});
      }
      if (side) {
        broadcast(step, *side, chooser, fused_away);
        continue;
      }
      step.work = work_of(workload_, action, original);
      std::vector<BroadcastJoin> joins = original.shape.broadcast_joins;
      std::erase_if(joins, [&](const BroadcastJoin& join) { return !chooser.is_too_large(join); });
      std::stable_sort(joins.begin(), joins.end(), [&](const BroadcastJoin& a, const BroadcastJoin& b) {
        return position_of(step, a.build) < position_of(step, b.build);
      });
      for (const BroadcastJoin& join : joins) {
        const Step& build = *find_step(action.steps, join.build);
        if (is_local_read(step) && is_local_read(build)) {
          undo_switch(step, build, fused_away);
        } else {
          shuffle(action, step, build, chooser);
        }
      }
      steps_.push_back(std::move(step));
    }
    std::erase_if(steps_, [&](const Step& step) { return fused_away.contains(step.id); });
    gone_.merge(fused_away);
    // Others waited for those only by the order of events.
    for (Step& step : steps_) std::erase_if(step.shape.after, [&](StepId id) { return gone_.contains(id); });
    return std::move(steps_);
  }

 private:
  /// Most rewrites need none, and the first takes a pass over the whole job.
  StepId new_id() { return (ids_ ? *ids_ : ids_.emplace(workload_)).next(); }

  /// A join over a union became one step for each of the union's branches.
  void follow_splits(Step& step) const {
    if (siblings_.empty()) return;
    const auto extend = [&](std::vector<StepId>& ids) {
      for (const StepId id : std::vector(ids)) {
        if (const auto more = siblings_.find(id); more != siblings_.end())
          ids.insert(ids.end(), more->second.begin(), more->second.end());
      }
    };
    extend(step.shape.after);
    if (auto* read = step.rule<ShuffleRead>()) {
      for (ShuffleSide& side : read->sides) extend(side.writers);
    }
  }

  /// The join's work moves into the tasks that read its streamed side, and neither side is shuffled.
  void broadcast(const Step& join, std::size_t build_side, const JoinChooser& chooser, StepSet& fused_away) {
    const auto& sides = std::get<ShuffleRead>(join.shape.partitioning).sides;
    Seconds transfer{};
    for (const StepId id : sides[build_side].writers) {
      Step& build = *find_step(steps_, id);
      const ShuffleOutput rows = std::exchange(build.shuffle, {});
      transfer +=
          BroadcastCost().build(build, std::max(rows.row_bytes, rows.volume.bytes), rows.volume.bytes) *
          chooser.scale_of(&build);
    }
    const std::vector<StepId>& streamed = sides[1 - build_side].writers;
    double bytes = 0;
    for (const StepId id : streamed) bytes += find_step(steps_, id)->shuffle.volume.bytes.real() + 1;
    for (const StepId id : streamed) {
      const Step& writer = *find_step(steps_, id);
      const double own = chooser.scale_of(&writer),
                   other = chooser.scale_of(find_step(steps_, sides[build_side].writers.front()));
      Step fused = fuse(writer, join, (writer.shuffle.volume.bytes.real() + 1) / bytes,
                        joined_growth(own, other) / own);
      fused.id = id == streamed.front() ? join.id : siblings_[join.id].emplace_back(new_id());
      fused.shape.after.insert(fused.shape.after.end(), sides[build_side].writers.begin(),
                               sides[build_side].writers.end());
      fused.driver_before = std::max(fused.driver_before, from_seconds(transfer.count()));
      steps_.push_back(std::move(fused));
      fused_away.insert(id);
    }
  }

  /// Both sides were shuffled before AQE switched, so the join just reads them.
  static void undo_switch(Step& join, const Step& build, StepSet& fused_away) {
    auto& read = std::get<ShuffleRead>(join.shape.partitioning);
    read.local = false;
    read.sides.push_back({.writers = shuffle_writers(build)});
    read_too(join, build.read);
    merge_sides(join, find_or_add_probe(join, build.id));
    join.recorded.layout.reset();
    join.recorded.rule_fits = true;
    fused_away.insert(build.id);
  }

  /// Of the operator that probes this table, or past the last if none does.
  static std::size_t position_of(const Step& join, StepId build) {
    const auto probes = [&](const Work& work) { return work.build == build; };
    return std::find_if(join.work.begin(), join.work.end(), probes) - join.work.begin();
  }

  /// The plan of a scenario that was edited by hand may not name the join.
  static std::size_t find_or_add_probe(Step& join, StepId build) {
    const std::size_t at = position_of(join, build);
    if (at == join.work.size()) {
      join.work.push_back({.kind = WorkKind::hash_join,
                           .rows = join.read.records,
                           .row_bytes = bytes_per_row(join.read),
                           .build = build});
    }
    return at;
  }

  static void read_too(Step& join, const Volume& side) {
    const double more = 1 + side.records / std::max(1.0, join.read.records);
    Work& reading = join.work.front();
    reading.seconds *= static_cast<float>(1 + side.bytes.real() / std::max(1.0, join.read.bytes.real()));
    if (join.shuffle.combine_keys) *join.shuffle.combine_keys *= more;
    join.read = {join.read.bytes + side.bytes, join.read.records + side.records};
    reading.rows = join.read.records;
    reading.row_bytes = bytes_per_row(join.read);
    set_rates(join);
  }

  /// All that the step reads is sorted and merged, in place of probing a table.
  static void merge_sides(Step& join, std::size_t at) {
    const Work rows = join.work.front();
    const Work sort = new_work(WorkKind::presort, rows, join.cost.pace, join.work[at].keys > 1 ? 1 : 0);
    join.work[at] = new_work(WorkKind::merge_join, rows, join.cost.pace);
    join.work.insert(join.work.begin() + static_cast<std::ptrdiff_t>(at), sort);
    join.shape.operators.add("SortMergeJoin");
    set_rates(join);
    set_spillable(join);
  }

  /// The step is cut in two at the join, and both sides are shuffled.
  void shuffle(const Action& action, Step& join, const Step& recorded_build, const JoinChooser& chooser) {
    Step& build = *find_step(steps_, recorded_build.id);
    if (build.shape.role == Role::broadcast) {
      if (!chooser.changes(recorded_build)) build.work = work_of(workload_, action, recorded_build);
      build.shape.role = Role::work;
      if (constexpr std::string_view last = ", broadcast"; build.name.ends_with(last))
        build.name.resize(build.name.size() - last.size());
      build.memory.broadcast = build.memory.result = {};
      const Work table = build.work.empty() ? Work() : build.work.back();
      if (table.kind == WorkKind::broadcast) build.work.pop_back();
      end_in_shuffle(build, table);
    }
    const ShuffleOutput table = build.shuffle;
    const StepId build_id = build.id;
    // AQE sees a side's real size once it is shuffled, which a filter may have made small.
    // An aggregate is mostly joined on its keys, and then has no shuffle of its own to measure.
    const bool switches =
        !build.shape.aggregates && chooser.adapts_to(table.row_bytes * chooser.scale_of(&recorded_build));

    std::erase(join.shape.after, build_id);
    const bool is_sample = join.shape.role == Role::sampling;
    const auto sampled = shuffled_.find(build_id);
    const bool reuses = !is_sample && sampled != shuffled_.end();
    const std::size_t at = find_or_add_probe(join, build_id);
    Step streamed = cut_before(join, at, reuses ? sampled->second : new_id());
    if (is_sample) shuffled_[build_id] = streamed.id;
    if (reuses) shuffled_.erase(sampled);
    if (!reuses) steps_.push_back(std::move(streamed));

    join.rule<ShuffleRead>()->sides.push_back({.writers = {build_id}, .can_broadcast = switches});
    read_too(join, table.volume);
    if (!switches) merge_sides(join, 1);
  }

  const Workload& workload_;
  std::optional<StepIds> ids_;
  /// By its table's builder, the streamed side that a sort's sample has shuffled, and the sort reads again.
  std::unordered_map<StepId, StepId> shuffled_;
  std::vector<Step> steps_;
  std::unordered_map<StepId, std::vector<StepId>> siblings_;
  StepSet gone_;
};

}  // namespace

std::optional<Rejoined> choose_joins(const Workload& workload, const std::vector<Settings>& settings,
                                     const std::vector<double>& source_scales) {
  StepSet kept;  // Found only if some join might change.
  bool any_change = false;
  for (std::size_t a = 0; a < workload.actions.size() && !any_change; ++a) {
    const Action& action = workload.actions[a];
    const JoinChooser chooser(action, settings[a], source_scales, kept);
    any_change = std::any_of(action.steps.begin(), action.steps.end(),
                             [&](const Step& step) { return chooser.changes(step); });
  }
  if (!any_change) return std::nullopt;

  kept = steps_to_keep(workload);
  Rejoined result{workload};
  Rewriter rewriter(workload);
  for (std::size_t a = 0; a < workload.actions.size(); ++a) {
    const Action& action = workload.actions[a];
    std::vector<Step>& steps = result.workload.actions[a].steps;
    steps = rewriter.rewrite(action, std::move(steps), JoinChooser(action, settings[a], source_scales, kept),
                             result.changes);
  }
  if (result.changes.empty()) return std::nullopt;

  return result;
}

}  // namespace gluesim::spark
