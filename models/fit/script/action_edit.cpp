#include "models/fit/script/action_edit.h"

#include <algorithm>
#include <cmath>

#include "models/spark/step_work.h"

namespace gluesim::fit {
namespace {

using namespace workload;
using enum WorkKind;

bool changes_rows(WorkKind kind) {
  return kind == filter || kind == generate || kind == aggregate || kind == merge_groups || is_join(kind);
}

/// More rows on a join's other side can match the rows that it dropped, and are assumed to multiply none.
double most_matches(const Work& join) { return join.kept > 0 ? std::max(1.0, 1.0 / join.kept) : 1; }

double seconds_of(const std::vector<Work>& work) {
  double seconds = 1e-9;
  for (const Work& one : work) seconds += one.seconds;
  return seconds;
}

bool owns_next_shuffle(WorkKind kind) { return kind == aggregate || kind == order || kind == repartition; }

/// The same operator on more or wider rows.
Work resized(Work work, double rows, double width, double pace) {
  // Assumed. A few rows are mostly the overhead of their tasks and files, which says nothing of many.
  constexpr double few_rows = 10'000, widest_column = 12;
  if (work.rows < few_rows && work.rows * rows > few_rows) {
    work.row_bytes = std::min(work.row_bytes, static_cast<float>(widest_column) * work.columns);
    work.seconds = static_cast<float>(pace * usual_seconds(work));
  }
  const double usual = usual_seconds(work);
  work.columns = std::max(1.0F, work.columns * static_cast<float>(width));
  work.row_bytes *= static_cast<float>(width);
  work.seconds *= static_cast<float>(rows * (usual > 0 ? usual_seconds(work) / usual : 1));
  work.rows *= rows;
  return work;
}

/// Returns the factor on an aggregate's groups for this one on its rows. More data has no more groups for
/// each row than its sample. So where the sample has fewer, the new rows repeat old keys, as a join's copies
/// do.
double group_again(const ActionEdit::Slot& slot, double rows, Work& aggregate) {
  const double fresh = std::pow(rows, key_exponent(slot.work.rows, slot.work.rows * slot.work.kept));
  const double most = std::max(1.0, rows * slot.sampled_groups.value_or(1));
  if (fresh <= most || usual_seconds(aggregate) <= 0) return fresh;
  const double usual = usual_seconds(aggregate);
  aggregate.kept *= static_cast<float>(most / rows);
  aggregate.seconds *= static_cast<float>(usual_seconds(aggregate) / usual);
  return most;
}

/// The name by which findings and stages know a new operator.
std::string_view operator_name(WorkKind kind) {
  constexpr std::pair<WorkKind, std::string_view> names[] = {{python, "BatchEvalPython"},
                                                             {pandas, "ArrowEvalPython"},
                                                             {aggregate, "HashAggregate"},
                                                             {window, "Window"},
                                                             {hash_join, "BroadcastHashJoin"},
                                                             {filter, "Filter"},
                                                             {presort, "Sort"},
                                                             {sort, "Sort"},
                                                             {coalesce, "Coalesce"}};
  for (const auto& [named, name] : names) {
    if (named == kind) return name;
  }
  return {};
}

}  // namespace

ActionEdit::ActionEdit(const Outline& production, StepIds& ids)
    : outline_(production), ids_(ids), action_(*production.action) {
  for (const std::vector<Work>& work : production.work) {
    std::vector<Slot>& slots = slots_.emplace_back();
    for (const Work& one : work) slots.push_back({one});
  }
}

ActionEdit::Slot& ActionEdit::slot(Place place) {
  Slot& found = slots_[place.step][place.work];
  found.is_changed = true;
  return found;
}

/// The steps stay apart, since that moves no work. The reader gets back the tasks that any shuffle has.
void ActionEdit::free_shuffle(std::size_t writer) {
  if (slots_[writer].empty() || slots_[writer].back().work.kind != shuffle_write) return;
  slot({writer, slots_[writer].size() - 1}).is_gone = true;
  const auto reader = outline_.reader(writer);
  auto* read = reader ? step(*reader).rule<ShuffleRead>() : nullptr;
  if (read == nullptr) return;
  slot({*reader, 0}).is_gone = true;
  *read = {.sides = read->sides, .balanced = true};
  step(*reader).recorded.layout.reset();
  step(*reader).recorded.rule_fits = true;
}

void ActionEdit::drop(Place place) {
  const WorkKind kind = outline_.at(place).kind;
  slot(place).is_gone = true;
  Step& own = step(place.step);
  if (kind == coalesce) own.shape.coalesce.reset();
  if (kind == cache) own.memory.cached = {};
  if (owns_next_shuffle(kind)) {
    const Place end = outline_.end_of(place);
    if (end.step != place.step) free_shuffle(place.step);
    for (std::size_t i = end.step == place.step ? place.work : 0; i <= end.work; ++i)
      slot({end.step, i}).is_gone = true;
    own.shuffle.combine_keys.reset();
    step(end.step).shape.aggregates = false;
    for (const StepId id : kind == order ? own.shape.after : std::vector<StepId>()) {
      const auto before = outline_.position(id);
      if (before && step(*before).shape.role == Role::sampling) dropped_.insert(id);
    }
  } else if (place.work > 0 && outline_.at({place.step, place.work - 1}).kind == presort) {
    slot({place.step, place.work - 1}).is_gone = true;
    for (const StepId id : place.work == 2 ? shuffle_writers(own) : std::vector<StepId>()) {
      const auto writer = outline_.position(id);
      if (!writer) continue;
      const std::vector<Work>& work = outline_.work[*writer];
      if (work.size() < 2 || !owns_next_shuffle(work[work.size() - 2].kind)) free_shuffle(*writer);
    }
  }
}

/// Its scan and all its operators are gone, and those of the steps that it reads.
bool ActionEdit::is_dropped(std::size_t position) const {
  const std::vector<Slot>& slots = slots_[position];
  const std::vector<StepId> writers = shuffle_writers(action_.steps[position]);
  const auto stays = [](const Slot& slot) {
    return !slot.added.empty() || (is_scripted(slot.work.kind) && !slot.is_gone);
  };
  return !slots.empty() && std::none_of(slots.begin(), slots.end(), stays) &&
         action_.steps[position].memory.cached == Bytes(0) &&
         std::all_of(writers.begin(), writers.end(), [&](StepId id) { return dropped_.contains(id); });
}

/// How what it reads has changed, and how the rows that its join makes have. Takes dropped writers out.
std::pair<ActionEdit::Factor, double> ActionEdit::input_of(Step& step) const {
  auto* read = step.rule<ShuffleRead>();
  if (read == nullptr) return {{}, 1};
  double before = 1e-9, now = 1e-9, wide = 1e-9, joined = 1;
  for (ShuffleSide& side : read->sides) {
    double side_before = 1e-9, side_now = 1e-9;
    for (const StepId id : side.writers) {
      const auto writer = outline_.position(id);
      const double rows = writer ? outline_.action->steps[*writer].shuffle.volume.records : 1;
      const Factor factor = dropped_.contains(id)   ? Factor{0, 1}
                            : emitted_.contains(id) ? emitted_.at(id)
                                                    : Factor();
      side_before += rows;
      side_now += rows * factor.rows;
      wide += rows * factor.rows * factor.width;
    }
    before += side_before;
    now += side_now;
    joined *= side_now / side_before;
  }
  const auto is_dropped = [&](StepId id) { return dropped_.contains(id); };
  for (ShuffleSide& side : read->sides) std::erase_if(side.writers, is_dropped);
  std::erase_if(read->sides, [](const ShuffleSide& side) { return side.writers.empty(); });
  if (read->sides.empty()) step.shape.partitioning = TaskCount{.count = Count::default_parallelism};
  return {{now / before, std::abs(wide / now - 1) < 1e-6 ? 1 : wide / now}, joined};
}

void ActionEdit::recount(std::size_t position) {
  Step& own = step(position);
  const std::vector<Slot>& slots = slots_[position];
  const auto [input, joined] = input_of(own);
  Factor flow = input;
  bool is_changed = input.rows != 1 || input.width != 1;
  std::vector<Work> work;
  for (const Slot& slot : slots) {
    const WorkKind kind = slot.work.kind;
    flow.rows *= slot.rows;
    Work now =
        resized(slot.work, flow.rows, is_write(kind) || in_python(kind) ? 1 : flow.width, own.cost.pace);
    flow.width *= slot.width;
    if (slot.is_gone) {
      if (changes_rows(kind) && now.kept > 0) flow.rows /= now.kept;
      now.seconds = 0;
    } else if (kind == aggregate) {
      flow = {group_again(slot, flow.rows, now), 1};
    } else if (kind == merge_join) {
      flow.rows *= std::min(joined / input.rows, most_matches(now));
    } else if (now.build && emitted_.contains(*now.build)) {
      flow.rows *= std::min(emitted_.at(*now.build).rows, most_matches(now));
    }
    flow.rows *= slot.kept;
    if (!slot.is_gone || work.empty() || kind == shuffle_write) work.push_back(now);
    for (const Work& added : slot.added) {
      if (changes_rows(added.kind)) flow.rows *= added.kept;
      own.shape.operators.add(operator_name(added.kind));
      work.push_back(added);
    }
    flow.rows *= 1 + slot.more;
    is_changed = is_changed || slot.is_changed || flow.rows != 1;
  }
  emitted_[own.id] = flow;
  if (!is_changed || work.empty()) return;

  const Work& before = outline_.work[position].front();
  const double rows = before.rows > 0 ? work.front().rows / before.rows : 1;
  // The few tasks that these rows had, and their luck, were those of another amount of data.
  const bool is_recast = rows > 2 || rows < 0.5;
  if (is_recast) {
    own.recorded = {.stage = own.recorded.stage, .concurrency = own.recorded.concurrency};
    own.shuffle = {own.shuffle.volume, own.shuffle.row_bytes};
    own.cost.cold_factor = 1;
  }
  own.read = {
      own.read.bytes * (rows * (before.row_bytes > 0 ? work.front().row_bytes / before.row_bytes : 1)),
      own.read.records * rows};
  if (work.back().kind == shuffle_write) {
    own.shuffle.volume = spark::volume_of(work.back());
    own.shuffle.row_bytes = own.shuffle.row_bytes * (flow.rows * flow.width);
  }
  if (is_write(work.back().kind) && own.sink) own.sink->volume = spark::volume_of(work.back());
  if (!is_write(work.back().kind)) own.sink.reset();
  own.memory.broadcast = own.memory.broadcast * (flow.rows * flow.width);
  own.memory.result = own.memory.result * (flow.rows * flow.width);
  for (BroadcastJoin& join : own.shape.broadcast_joins) {
    if (emitted_.contains(join.build)) join.estimate = join.estimate * emitted_.at(join.build).width;
  }
  const auto holds = [](const Work& one) {
    return one.kind == sort || one.kind == presort || one.kind == aggregate || one.kind == merge_groups;
  };
  const auto held_before =
      std::count_if(outline_.work[position].begin(), outline_.work[position].end(), holds);
  // A cold JVM adds no more to new work than it did to the old.
  own.cost.cold_factor =
      1 + (own.cost.cold_factor - 1) * std::min(1.0, seconds_of(outline_.work[position]) / seconds_of(work));
  own.work = std::move(work);
  spark::set_rates(own);
  if (is_recast || std::count_if(own.work.begin(), own.work.end(), holds) != held_before)
    spark::set_spillable(own);
}

void ActionEdit::cut_at_new_shuffles(Step& step, std::vector<Step>& steps) {
  for (std::size_t at = 1; at < step.work.size(); ++at) {
    const Work shuffle = step.work[at];
    if (shuffle.kind != shuffle_read) continue;
    const bool is_order = step.work[at - 1].kind == order;
    const bool is_even =
        is_order || (step.work[at - 1].kind == repartition && step.work[at - 1].form != plain_form);
    Step first = spark::cut_before(step, at, ids_.next());
    if (is_order) {
      // RangePartitioner first runs the same operators to sample their keys.
      Step& sampling = steps.emplace_back(first);
      sampling.id = ids_.next();
      sampling.name = "sample for sort: " + sampling.name;
      sampling.shape.role = Role::sampling;
      sampling.shuffle = {};
      sampling.work.pop_back();
      first.shape.after.push_back(sampling.id);
    }
    steps.push_back(std::move(first));
    step.work.erase(step.work.begin() + 1);

    ShuffleRead& read = *step.rule<ShuffleRead>();
    read.balanced = is_even;
    if (shuffle.count > 0)
      read = {read.sides, Count::pinned, static_cast<int>(shuffle.count), false, is_even};
    spark::set_rates(step);
    spark::set_spillable(step);
    at = 0;
  }
}

/// A sort's sample runs the operators of the step that is sorted, so it changes as they do.
void ActionEdit::follow_sorted_step(std::size_t sampling) {
  std::vector<Slot>& own = slots_[sampling];
  for (std::size_t s = sampling + 1; s < slots_.size(); ++s) {
    const std::vector<StepId>& after = step(s).shape.after;
    const auto same_kind = [](const Slot& a, const Slot& b) { return a.work.kind == b.work.kind; };
    if (std::count(after.begin(), after.end(), step(sampling).id) == 0 || slots_[s].size() < own.size() ||
        !std::equal(own.begin(), own.end(), slots_[s].begin(), same_kind))
      continue;
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (!slots_[s][i].is_changed) continue;
      own[i] = slots_[s][i];
      // After a new shuffle, the sample would read that.
      std::vector<Work>& added = own[i].added;
      added.erase(std::find_if(added.begin(), added.end(),
                               [](const Work& work) { return work.kind == shuffle_read || work.build; }),
                  added.end());
    }
    return;
  }
}

Action ActionEdit::finish() && {
  std::vector<Step> steps = std::move(new_steps);
  for (std::size_t position = 0; position < slots_.size(); ++position) {
    if (step(position).shape.role == Role::sampling) follow_sorted_step(position);
    if (is_dropped(position)) dropped_.insert(step(position).id);
    if (dropped_.contains(step(position).id)) continue;
    recount(position);
    cut_at_new_shuffles(step(position), steps);
    steps.push_back(step(position));
  }
  action_.steps = std::move(steps);
  return std::move(action_);
}

void forget_missing_steps(Workload& job) {
  std::set<StepId> seen;
  const auto is_missing = [&](StepId id) { return !seen.contains(id); };
  for (Step& step : steps_of(job)) {
    std::erase_if(step.shape.after, is_missing);
    std::erase_if(step.shape.other_caches, is_missing);
    std::erase_if(step.shape.broadcast_joins, [&](const BroadcastJoin& join) {
      return is_missing(join.build) ||
             (!step.work.empty() && std::none_of(step.work.begin(), step.work.end(),
                                                 [&](const Work& work) { return work.build == join.build; }));
    });
    for (Work& work : step.work) {
      if (work.build && is_missing(*work.build)) work.build.reset();
    }
    if (step.recorded.recomputes && is_missing(step.recorded.recomputes->first))
      step.recorded.recomputes.reset();
    if (auto* scan = step.rule<FileScan>();
        scan != nullptr && scan->written_by && is_missing(*scan->written_by))
      scan->written_by.reset();
    const std::vector<StepId> inputs = step.rule<CacheRead>() ? caches_read(step) : shuffle_writers(step);
    if (std::any_of(inputs.begin(), inputs.end(), is_missing))
      step.shape.partitioning = TaskCount{.count = Count::default_parallelism};
    seen.insert(step.id);
  }
}

}  // namespace gluesim::fit
