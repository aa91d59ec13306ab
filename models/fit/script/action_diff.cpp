#include "models/fit/script/action_diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/base/quantities.h"
#include "models/fit/script/operator_diff.h"
#include "models/spark/step_work.h"

namespace gluesim::fit {
namespace {

using namespace workload;
using enum WorkKind;

// Assumed.

constexpr double least_joined = 0.05;  ///< A new join that keeps less has met tables that were sampled apart.
constexpr double copies_of_a_group = 3;  ///< In what the tasks of a new aggregate write.

double rows_out(const Work& work) { return work.rows * work.kept; }

/// Of an aggregate, from its first half to its last. A union's branches each run the first.
double groups_per_row(const Outline& outline, Place place) {
  const Place end = outline.end_of(place);
  double rows = outline.at(place).rows;
  for (const std::size_t branch :
       end.step != place.step ? outline.other_branches(place.step) : std::vector<std::size_t>()) {
    const std::vector<Work>& work = outline.work[branch];
    const auto last =
        std::find_if(work.rbegin(), work.rend(), [](const Work& one) { return one.kind == aggregate; });
    if (last != work.rend()) rows += last->rows;
  }
  return rows_out(outline.at(end)) / std::max(1.0, rows);
}

/// Follows the sample's rows from operator to operator, and makes each difference where production has those
/// rows.
class ActionDiff {
 public:
  ActionDiff(const Workload& job, const Outline& production, const Workload& sample_job,
             const Outline& sample, FullSize& full_size, StepIds& ids, const TakeChange& take)
      : production_(production),

        sample_(sample),
        full_size_(full_size),
        take_(take),
        match_(match_items(production, sample)),
        edit_(production, ids),
        operators_(job, production, sample_job, sample, full_size, edit_, take),
        flows_(sample.work.size()) {}

  Action run() && {
    auto item = sample_.items.begin();
    for (std::size_t s = 0; s < sample_.work.size(); ++s) {
      Flow flow = start(s);
      for (; item != sample_.items.end() && item->place.step == s; ++item) {
        if (!match_.new_branches.contains(s)) follow(*item, flow);
      }
      const StepId id = sample_.action->steps[s].id;
      if (flow.anchor) full_size_.counterparts.try_emplace(id, edit_.step(flow.anchor->step).id);
      const auto reader = sample_.reader(s);
      const bool meets_no_join = reader &&
                                 sample_.action->steps[*reader].rule<ShuffleRead>()->sides.size() > 1 &&
                                 std::none_of(sample_.work[*reader].begin(), sample_.work[*reader].end(),
                                              [](const Work& work) { return work.kind == merge_join; });
      if (meets_no_join || (!reader && sample_.action->steps[s].shape.role != Role::broadcast))
        run_apart(flow, s);
      flows_[s] = flow;
    }
    for (const std::size_t branch : match_.new_branches) add_branch(branch);
    for (const Item* gone : match_.gone) drop(*gone);
    Action action = std::move(edit_).finish();
    return_rows(action);
    return action;
  }

 private:
  struct Flow {
    std::optional<Place> anchor;            ///< The operator in production after which these rows are.
    double scale = 1;                       ///< Production's rows for each of the sample's.
    double rows = 0;                        ///< In the sample.
    bool is_edited = false;                 ///< Production's rows are no longer a guide to their number.
    Tables new_tables;                      ///< Read for these rows, and in no step of production yet.
    std::optional<std::size_t> other_side;  ///< The step that writes the other side of its merge join.
  };

  Flow start(std::size_t s) const {
    const Step& step = sample_.action->steps[s];
    Flow flow{.rows = step.read.records};
    if (const auto source = source_of(step)) flow.scale = full_size_.scale_of(*source);
    if (const auto* cached = step.rule<CacheRead>()) flow.scale = full_size_.scale_after(cached->filled_by);
    const auto weight = [](const Flow& one) {
      return std::pair(one.anchor.has_value(), one.rows * one.scale);
    };
    std::optional<std::size_t> first;
    for (const StepId id : shuffle_writers(step)) {
      std::optional<std::size_t> writer = sample_.position(id);
      if (!writer) continue;
      if (!first || weight(flows_[*writer]) > weight(flows_[*first])) std::swap(first, writer);
      flow = flows_[*first];
      flow.other_side = writer;
    }
    return flow;
  }

  void follow(const Item& item, Flow& flow) {
    const Work& work = sample_.at(item.place);
    const bool is_added = match_.added.contains(item.place);
    if (const auto found = match_.in_production.find(item.place); found != match_.in_production.end()) {
      if (is_join(work.kind)) {
        if (const auto other = other_side(work, flow)) {
          flow.scale = std::max(flow.scale, flows_[*other].scale);
          flow.is_edited = flow.is_edited || flows_[*other].is_edited;
        }
      }
      run_apart(flow, item.place.step);
      compare(item, found->second, flow);
    } else if (is_join(work.kind)) {
      add_join(item, flow);
    } else if (is_added && is_scan(work.kind)) {
      flow.new_tables = item.tables;
    } else if (is_added && flow.anchor &&
               take_(fmt::format("{} now runs on {}", noun_of(work), where(item, sample_)))) {
      add(item.place, flow);
    }
    const Work& last = sample_.at(sample_.end_of(item.place));
    flow.rows = rows_out(last);
    if (work.kind == aggregate && (is_added || flow.is_edited || !production_.has_plan))
      flow.scale = std::pow(flow.scale, key_exponent(work.rows, flow.rows));
  }

  /// Its own operators run beside production's, and its rows then join those of the branch that production
  /// has.
  void add_branch(std::size_t branch) {
    const auto own_part = [&](std::size_t step) {
      const std::vector<Work>& work = sample_.work[step];
      return static_cast<std::size_t>(
          std::find_if(work.begin(), work.end(), [](const Work& one) { return one.kind > generate; }) -
          work.begin());
    };
    const auto rows_of = [&](std::size_t step) {
      return rows_out(sample_.work[step][own_part(step) - 1]) * start(step).scale;
    };
    const auto scan = std::find_if(sample_.items.begin(), sample_.items.end(),
                                   [&](const Item& item) { return item.place.step == branch; });
    if (!take_("a union now also reads " + list_tables(scan->tables))) return;
    for (const std::size_t other : sample_.other_branches(branch)) {
      auto last = match_.in_production.lower_bound({other, own_part(other)});
      if (last == match_.in_production.begin() || (--last)->first.step != other || rows_of(other) <= 0)
        continue;
      edit_.slot(last->second).more += rows_of(branch) / rows_of(other);
      full_size_.copy(sample_, branch, edit_.new_steps, own_part(branch));
      return;
    }
    full_size_.copy(sample_, branch, edit_.new_steps);
  }

  /// collect() is no operator, but its rows must fit the driver.
  void return_rows(Action& action) const {
    constexpr Bytes small_result = mib(64);  // Assumed.
    const Step& last = sample_.action->steps.back();
    if (action.steps.empty() || last.sink || last.shape.role != Role::work || !flows_.back().anchor) return;
    const Bytes result = last.memory.result * flows_.back().scale;
    Bytes& known = action.steps.back().memory.result;
    if (result < small_result || result < known * 2 ||
        !take_(fmt::format("it now brings about {} to the driver", format_size(result))))
      return;
    known = result;
    action.driver_after += from_seconds(result.real() / BroadcastCost().driver_bytes_per_second);
  }

  /// A new table whose rows meet no join of production's runs beside them.
  void run_apart(Flow& flow, std::size_t step) {
    const Tables tables = std::exchange(flow.new_tables, {});
    if (tables.empty() || !take_("it now also reads " + list_tables(tables))) return;
    full_size_.copy(sample_, step, edit_.new_steps);
  }

  std::optional<std::size_t> other_side(const Work& join, const Flow& flow) const {
    return join.build ? sample_.position(*join.build) : flow.other_side;
  }

  void compare(const Item& item, Place place, Flow& flow) {
    flow.anchor = production_.end_of(place);
    flow.is_edited = operators_.compare(item, place) || flow.is_edited;
    if (!production_.has_plan) return;
    const double sampled = rows_out(sample_.at(sample_.end_of(item.place))),
                 full = rows_out(production_.at(*flow.anchor));
    if (item.kind == aggregate && sampled > 0 && full > 0)
      edit_.note_groups(place, groups_per_row(sample_, item.place) / groups_per_row(production_, place));
    if (!flow.is_edited && item.kind != scan_columns && sampled > 0 && full > 0) flow.scale = full / sampled;
  }

  void add(Place place, Flow& flow) {
    const Work& sampled = sample_.at(place);
    const Step& from = sample_.action->steps[place.step];
    const Place anchor = flow.anchor.value_or(Place());
    Work work = full_size_.work(sampled, flow.scale);
    std::vector<Work>& added = edit_.slot(anchor).added;
    Step& step = edit_.step(anchor.step);
    step.cost.pace = full_size_.pace();
    const auto shuffle = [&](const Work& rows, float partitions) {
      added.push_back(full_size_.added(shuffle_read, rows));
      added.back().count = partitions;
    };
    const Place end = sample_.end_of(place);
    if (place.work > 0 && sample_.at({place.step, place.work - 1}).kind == presort) {
      const bool is_shuffled = (added.empty() ? production_.at(anchor) : added.back()).kind == shuffle_read;
      if (place.work == 2 && from.rule<ShuffleRead>() && !is_shuffled) shuffle(work, 0);
      added.push_back(full_size_.added(presort, work, sample_.at({place.step, place.work - 1}).count));
    }
    if (work.kind == aggregate) {
      const double groups = rows_out(sample_.at(end));
      const auto kept = static_cast<float>(groups * std::pow(flow.scale, key_exponent(sampled.rows, groups)) /
                                           std::max(1.0, work.rows));
      work.kept = std::min(sampled.kept, static_cast<float>(copies_of_a_group) * kept);
      added.push_back(work);
      Work merged = sample_.at(end);
      merged = full_size_.work(merged, rows_out(work) / std::max(1.0, merged.rows));
      merged.kept = work.kept > 0 ? std::min(1.0F, kept / work.kept) : 1;
      if (end.step != place.step) shuffle(merged, 0);
      if (merged.kind == merge_groups) added.push_back(merged);
    } else {
      added.push_back(work);
    }
    if (work.kind == order || work.kind == repartition) shuffle(work, work.count);
    if (work.kind == order) added.push_back(full_size_.added(presort, work, sample_.at(end).count));
    if (work.kind == coalesce) step.shape.coalesce = static_cast<int>(work.count);
    if (work.kind == cache) step.memory.cached = from.memory.cached * flow.scale;
    if (is_write(work.kind)) step.sink = from.sink;
    flow.is_edited = flow.is_edited || work.kind == filter || work.kind == generate || work.kind == aggregate;
  }

  /// The side that production lacks is broadcast, and the planner shuffles it if it is too large for that.
  void add_join(const Item& item, Flow& flow) {
    const Work& sampled = sample_.at(item.place);
    const auto other = other_side(sampled, flow);
    if (!other) return;
    const bool is_swapped = !flow.anchor && flows_[*other].anchor;
    const Flow side = is_swapped ? std::exchange(flow, flows_[*other]) : flows_[*other];
    if (!flow.anchor) flow.new_tables.insert(side.new_tables.begin(), side.new_tables.end());
    if (!flow.anchor || !match_.added.contains(item.place) ||
        !take_("a join now runs on " + list_tables(item.tables)))
      return;

    const Place anchor = *flow.anchor;
    const std::size_t ends_at = is_swapped ? item.place.step : *other;
    const std::size_t end =
        is_swapped ? item.place.work : std::max<std::size_t>(2, sample_.work[*other].size()) - 1;
    const StepId built = full_size_.copy(sample_, ends_at, edit_.new_steps, end);
    Step& build = edit_.new_steps.back();
    // A table that the script made itself has no operators, and does not grow.
    const std::vector<Work>& made = sample_.work[ends_at];
    if (made.empty()) build.work.clear();
    const Work table = full_size_.added(
        broadcast,
        made.empty() ? Work{.rows = 1} : full_size_.work(made[std::min(end, made.size() - 1)], side.scale));
    build.work.push_back(table);
    BroadcastCost().build(build, Bytes::nearest(table.rows * memory_row_bytes(table)),
                          spark::volume_of(table).bytes);

    Work rows = is_swapped || !sampled.build ? production_.at(anchor) : sampled;
    rows.rows = flow.rows * flow.scale;
    Work probe = full_size_.added(hash_join, rows, cache_miss_share(table.rows));
    probe.keys = sampled.keys;
    const double kept = rows_out(sampled) / std::max(1.0, flow.rows);
    probe.kept = static_cast<float>(kept < least_joined ? 1 : kept);
    probe.build = built;
    edit_.slot(anchor).added.push_back(probe);
    Step& step = edit_.step(anchor.step);
    step.cost.pace = full_size_.pace();
    step.shape.after.push_back(built);
    step.shape.broadcast_joins.push_back({built, sampled.build ? build.read.bytes : gib(1024)});
    flow.is_edited = true;
  }

  void drop(const Item& item) {
    const Work& work = production_.at(item.place);
    const bool is_of_dropped_table =
        std::none_of(item.tables.begin(), item.tables.end(),
                     [&](const std::string& table) { return sample_.tables.contains(table); });
    if (is_scan(work.kind)) {
      drops_tables_ = take_(is_of_dropped_table ? "it no longer reads " + list_tables(item.tables)
                                                : "one scan of " + list_tables(item.tables) + " is gone");
      if (!drops_tables_) return;
      scan_is_gone_.insert(item.place.step);
    } else if (is_of_dropped_table || (work.kind != read_cache && scan_is_gone_.contains(item.place.step)) ||
               (is_join(work.kind) && drops_tables_)) {
      if (!drops_tables_) return;
    } else if (!take_(fmt::format("{} no longer runs on {}", noun_of(work), where(item, production_)))) {
      return;
    }
    edit_.drop(item.place);
    if (work.kind == filter) operators_.read_skipped_rows(item.place);
  }

  const Outline& production_;

  const Outline& sample_;
  FullSize& full_size_;
  const TakeChange& take_;
  ItemMatch match_;
  ActionEdit edit_;
  OperatorDiff operators_;
  std::vector<Flow> flows_;             ///< At the end of each of the sample's steps.
  std::set<std::size_t> scan_is_gone_;  ///< By production's step.
  bool drops_tables_ = false;
};

}  // namespace

Action change_action(const Workload& job, const Outline& production, const Workload& sample_job,
                     const Outline& sample, FullSize& full_size, StepIds& ids, const TakeChange& take) {
  return ActionDiff(job, production, sample_job, sample, full_size, ids, take).run();
}

}  // namespace gluesim::fit
