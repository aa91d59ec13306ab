#include "models/spark/join_strategy.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/workload/step_inputs.h"

namespace gluesim::spark {
namespace {

using namespace workload;

template <class Steps>
auto* find_step(Steps& steps, StepId id) {
  const auto found =
      std::find_if(steps.begin(), steps.end(), [&](const Step& step) { return step.id == id; });
  return found == steps.end() ? nullptr : &*found;
}

Seconds rate(Seconds time, double amount) { return amount > 0 ? time / amount : Seconds(0); }

/// Chooses the joins of one action.
class JoinChooser {
 public:
  JoinChooser(const Settings& settings, const std::vector<double>& scales)
      : settings_(settings), scales_(scales) {}

  /// The side of a shuffled join that is small enough to broadcast.
  std::optional<std::size_t> side_to_broadcast(const Action& action, const Step& join) const {
    const auto* read = std::get_if<ShuffleRead>(&join.partitioning);
    if (read == nullptr || read->sides.size() != 2) return std::nullopt;
    std::optional<std::size_t> best;
    for (const std::size_t s : {1, 0}) {
      const ShuffleSide& side = read->sides[s];
      if (!side.can_broadcast || !side.estimate || side.writers.size() != 1) continue;
      if (!fits(action, side.writers.front(), *side.estimate)) continue;
      if (!best || side.estimate < read->sides[*best].estimate) best = s;
    }
    if (!best) return std::nullopt;
    // A shuffle that something else reads too stays.
    for (const ShuffleSide& side : read->sides) {
      if (side.writers.size() != 1 || find_step(action.steps, side.writers.front()) == nullptr)
        return std::nullopt;
      const auto reads_it = [&](const Step& step) { return reads_shuffle_of(step, side.writers.front()); };
      if (std::count_if(action.steps.begin(), action.steps.end(), reads_it) > 1) return std::nullopt;
    }
    if (read->sides[0].writers == read->sides[1].writers) return std::nullopt;
    return best;
  }

  /// The first broadcast join of the step whose build side is too large.
  std::optional<std::size_t> join_to_shuffle(const Action& action, const Step& step) const {
    for (std::size_t j = 0; j < step.broadcast_joins.size(); ++j) {
      const BroadcastJoin& join = step.broadcast_joins[j];
      if (find_step(action.steps, join.build) != nullptr && !fits(action, join.build, join.estimate))
        return j;
    }
    return std::nullopt;
  }

 private:
  bool fits(const Action& action, StepId build, Bytes estimate) const {
    if (settings_.broadcast_threshold < Bytes(0)) return false;
    double scale = 1;
    if (const Step* step = find_step(action.steps, build)) {
      if (const auto source = source_of(*step)) scale = scales_.at(static_cast<std::size_t>(*source));
    }
    return estimate * scale <= settings_.broadcast_threshold;
  }

  const Settings& settings_;
  const std::vector<double>& scales_;
};

void replace_references(Workload& workload, StepId from, StepId to) {
  for (Action& action : workload.actions) {
    for (Step& step : action.steps) std::replace(step.after.begin(), step.after.end(), from, to);
  }
}

/// The join's work moves into the tasks that read its streamed side, and neither side is shuffled.
void broadcast(Workload& workload, Action& action, std::size_t position, std::size_t build_side) {
  Step& join = action.steps[position];
  const auto sides = std::get<ShuffleRead>(join.partitioning).sides;
  Step& build = *find_step(action.steps, sides[build_side].writers.front());
  build.role = Role::broadcast;
  build.memory.broadcast = std::max(build.shuffle_row_bytes, build.shuffle_written.bytes);
  build.shuffle_written = {};

  Step fused = *find_step(action.steps, sides[1 - build_side].writers.front());
  const StepId streamed = fused.id;
  TaskCost& cost = fused.cost;
  const Seconds computing = join.cost.per_record * join.read.records;
  if (fused.read.records > 0) {
    cost.per_record += rate(computing, fused.read.records);
    cost.udf_per_record += rate(join.cost.udf_per_record * join.read.records, fused.read.records);
  } else {
    cost.per_read_byte += rate(computing, fused.read.bytes.real());
  }
  cost.per_shuffle_written_byte = join.cost.per_shuffle_written_byte;
  cost.per_output_byte = join.cost.per_output_byte;
  cost.per_output_file = join.cost.per_output_file;
  cost.warmup = std::max(cost.warmup, join.cost.warmup);
  fused.id = join.id;
  fused.job = join.job;
  fused.after.push_back(build.id);
  fused.after.insert(fused.after.end(), join.after.begin(), join.after.end());
  std::erase(fused.after, streamed);
  fused.operators.emplace_back("BroadcastHashJoin");
  fused.shuffle_written = join.shuffle_written;
  fused.shuffle_row_bytes = join.shuffle_row_bytes;
  fused.combine_keys = join.combine_keys;
  fused.sink = join.sink;
  if (join.coalesce) fused.coalesce = join.coalesce;
  fused.limits.insert(fused.limits.end(), join.limits.begin(), join.limits.end());
  fused.memory.cached += join.memory.cached;
  fused.memory.result += join.memory.result;
  fused.memory.broadcast += join.memory.broadcast;
  const StepId joined = join.id;
  join = std::move(fused);
  // Steps between the two only waited for the streamed side by the order of events.
  for (std::size_t i = 0; i < position; ++i) std::erase(action.steps[i].after, streamed);
  std::erase_if(action.steps, [&](const Step& step) { return step.id == streamed; });
  replace_references(workload, streamed, joined);
}

/// The step is cut in two at the join, and both sides are shuffled. A log has no size for rows that were
/// never shuffled: assumed to be what each side read.
void shuffle(Action& action, std::size_t position, std::size_t join_index, StepId new_id) {
  Step& join = action.steps[position];
  Step& build = *find_step(action.steps, join.broadcast_joins[join_index].build);
  join.broadcast_joins.erase(join.broadcast_joins.begin() + static_cast<std::ptrdiff_t>(join_index));
  build.role = Role::work;
  build.memory.broadcast = {};
  build.shuffle_written = build.read;

  Step streamed = join;
  streamed.id = new_id;
  streamed.recorded_stage.reset();
  std::erase(streamed.after, build.id);
  streamed.shuffle_written = streamed.read;
  streamed.shuffle_row_bytes = {};
  streamed.combine_keys.reset();
  streamed.sink.reset();
  streamed.coalesce.reset();
  streamed.memory = {};
  streamed.role = Role::work;

  join.partitioning = ShuffleRead{.sides = {{.writers = {streamed.id}}, {.writers = {build.id}}}};
  join.read = {streamed.read.bytes + build.read.bytes, streamed.read.records + build.read.records};
  join.cost.per_read_byte = join.cost.per_shuffle_written_byte;
  join.cost.per_record = join.cost.udf_per_record = {};
  join.operators.emplace_back("SortMergeJoin");
  join.after.clear();
  join.driver_before = {};
  join.broadcast_joins.clear();
  join.samples.clear();
  join.combine_keys.reset();
  join.rule_fits = true;
  action.steps.insert(action.steps.begin() + static_cast<std::ptrdiff_t>(position), std::move(streamed));
}

}  // namespace

std::optional<Rejoined> choose_joins(const Workload& workload, const std::vector<Settings>& settings,
                                     const std::vector<double>& source_scales) {
  std::optional<Rejoined> result;
  std::uint32_t next_id = 0;
  for (const Action& action : workload.actions) {
    for (const Step& step : action.steps)
      next_id = std::max(next_id, static_cast<std::uint32_t>(step.id) + 1);
  }
  for (std::size_t a = 0; a < workload.actions.size(); ++a) {
    const JoinChooser chooser(settings[a], source_scales);
    for (std::size_t s = 0;;) {
      const Action& action = (result ? result->workload : workload).actions[a];
      if (s == action.steps.size()) break;
      const auto side = chooser.side_to_broadcast(action, action.steps[s]);
      const auto join = side ? std::nullopt : chooser.join_to_shuffle(action, action.steps[s]);
      if (!side && !join) {
        ++s;
        continue;
      }
      const std::string change = fmt::format("The join in \"{}\" is {} at this size and threshold.",
                                             action.steps[s].name, side ? "a broadcast" : "shuffled");
      if (!result) result = Rejoined{workload};
      result->changes.push_back(change);
      if (side) {
        broadcast(result->workload, result->workload.actions[a], s, *side);
        --s;
      } else {
        shuffle(result->workload.actions[a], s, *join, StepId{next_id++});
      }
    }
  }
  return result;
}

}  // namespace gluesim::spark
