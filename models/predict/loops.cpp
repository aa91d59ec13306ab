#include "models/predict/loops.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "models/predict/deploy.h"
#include "models/spark/memory.h"
#include "sim/draw.h"

namespace gluesim::predict {
namespace {

using namespace workload;

/// A job of fewer steps is quick to simulate whole.
constexpr std::size_t many_steps = 200;
/// Assumed: executors have arrived and warmed up after so many rounds, and this long.
constexpr std::size_t first_rounds = 4;
constexpr double first_seconds = 240;
/// Rounds of one kind are within this factor in their length, their work and their tasks.
constexpr double alike = 1.3;

struct Span {
  Time from = Time::max(), to{};
};

/// By action.
std::vector<Span> spans_of(const spark::Plan& plan, const sim::Run& run) {
  std::vector<Span> spans;
  for (sim::StageIndex s = 0; s < plan.stages.size(); ++s) {
    const std::optional<std::uint32_t> action = plan.stages[s].action;
    if (!action) continue;
    if (*action >= spans.size()) spans.resize(*action + 1);
    Span& span = spans[*action];
    span = {std::min(span.from, run.stages[s].submitted - plan.graph.stages[s].driver_work),
            std::max(span.to, run.stages[s].end)};
  }
  return spans;
}

Span span_of(const Repeat& round, const std::vector<Span>& spans) {
  Span whole;
  for (std::uint32_t a = round.first_action; a <= round.last_action; ++a)
    whole = {std::min(whole.from, spans[a].from), std::max(whole.to, spans[a].to)};
  return whole;
}

/// What fills memory and disk, each in its own unit.
using Needs = std::array<double, 7>;

void add_needs(const spark::Plan& plan, sim::StageIndex stage, Needs& needs) {
  const spark::PlannedStage& planned = plan.stages[stage];
  const MemoryDemand& memory = planned.step->memory;
  const std::vector<double> bases = spark::memory_bases(plan, stage);
  const double largest = bases.empty() ? 0 : *std::max_element(bases.begin(), bases.end());
  const Needs own = {largest * memory.unspillable_per_byte,
                     largest * memory.spillable_per_byte,
                     memory.largest_group.real() * planned.growth,
                     memory.broadcast.real() * planned.emitted_growth,
                     memory.result.real() * planned.emitted_growth,
                     plan.sum(stage, [](const TaskSize& size) { return size.shuffle_written; }),
                     plan.sum(stage, [](const TaskSize& size) { return size.files; })};
  for (std::size_t i = 0; i < needs.size(); ++i) needs[i] = std::max(needs[i], own[i]);
}

struct Round : Repeat {
  double seconds = 0, task_seconds = 0, tasks = 0;
  std::uint64_t shape = 0;
  Needs needs{};
};

std::vector<Round> rounds_of(const spark::Plan& plan, const sim::Run& run) {
  const std::vector<Span> spans = spans_of(plan, run);
  std::vector<Time> first_start(spans.size() + 1, Time::max());
  for (std::size_t a = spans.size(); a-- > 0;) first_start[a] = std::min(first_start[a + 1], spans[a].from);
  std::vector<Round> rounds;
  Time last_end{};
  for (std::uint32_t a = 0, first = 0; a < spans.size(); ++a) {
    last_end = std::max(last_end, spans[a].to);
    if (last_end > first_start[a + 1]) continue;
    rounds.push_back({{first, a}, to_seconds(last_end - first_start[first])});
    first = a + 1;
  }
  auto round = rounds.begin();
  for (sim::StageIndex s = 0; s < plan.stages.size(); ++s) {
    const spark::PlannedStage& stage = plan.stages[s];
    if (stage.step == nullptr || !stage.action) continue;
    while (*stage.action > round->last_action) ++round;
    round->task_seconds += plan.task_seconds(s);
    round->tasks += static_cast<double>(plan.tasks_in(s));
    const Shape& shape = stage.step->shape;
    add_needs(plan, s, round->needs);
    round->shape = sim::mix(round->shape, shape.partitioning.index());
    for (const std::uint32_t limit : limits_of(*stage.step)) round->shape = sim::mix(~round->shape, limit);
    for (const Operators::One& one : shape.operators.all()) round->shape = sim::mix(round->shape, one.kinds);
  }
  return rounds;
}

/// The round whose work is most usual for its length stands for the rest of its kind.
void weigh_by_kind(std::vector<Round>& rounds) {
  const auto level = [](double amount) { return std::lround(std::log1p(amount) / std::log(alike)); };
  std::map<std::tuple<std::uint64_t, long, long, long>, std::vector<Round*>> kinds;
  // The round that is likeliest to fail in each way is kept as it is.
  std::array<const Round*, std::tuple_size_v<Needs>> neediest{};
  for (std::size_t i = 0; i < neediest.size(); ++i) {
    neediest[i] = &*std::max_element(rounds.begin(), rounds.end(),
                                     [&](const Round& a, const Round& b) { return a.needs[i] < b.needs[i]; });
  }
  double start = 0;
  for (std::size_t r = 0; r < rounds.size(); start += rounds[r++].seconds) {
    if (r < first_rounds || start < first_seconds ||
        std::count(neediest.begin(), neediest.end(), &rounds[r]) > 0)
      continue;
    Round& round = rounds[r];
    kinds[{round.shape, level(round.seconds), level(round.task_seconds), level(round.tasks)}].push_back(
        &round);
  }
  for (const auto& [kind, members] : kinds) {
    double seconds = 0, task_seconds = 0;
    for (Round* round : members) {
      seconds += round->seconds;
      task_seconds += round->task_seconds;
      round->times = 0;
    }
    const auto oddness = [&](const Round* round) {
      return std::abs(round->task_seconds * seconds - task_seconds * round->seconds);
    };
    Round& usual = **std::min_element(members.rbegin(), members.rend(), [&](const Round* a, const Round* b) {
      return oddness(a) < oddness(b);
    });
    usual.times = usual.seconds > 0 ? seconds / usual.seconds : 1;
  }
}

/// The steps whose shuffle, cache, files or broadcast it needs.
std::vector<StepId> inputs_of(const Step& step) {
  std::vector<StepId> inputs = shuffle_writers(step);
  add_each_once(inputs, caches_read(step));
  if (const auto* scan = step.rule<FileScan>(); scan != nullptr && scan->written_by)
    inputs.push_back(*scan->written_by);
  inputs.insert(inputs.end(), step.shape.after.begin(), step.shape.after.end());
  return inputs;
}

/// Which rounds must be planned: those that count, and those that they read. The latter count for nothing.
std::vector<bool> rounds_needed(const Workload& workload, const std::vector<Round>& rounds) {
  std::unordered_map<StepId, std::size_t> round_of;
  for (std::size_t r = 0; r < rounds.size(); ++r) {
    for (std::uint32_t a = rounds[r].first_action; a <= rounds[r].last_action; ++a) {
      for (const Step& step : workload.actions[a].steps) round_of[step.id] = r;
    }
  }
  std::vector<bool> needed(rounds.size());
  for (std::size_t r = rounds.size(); r-- > 0;) {
    needed[r] = needed[r] || rounds[r].times > 0;
    for (std::uint32_t a = rounds[r].first_action; needed[r] && a <= rounds[r].last_action; ++a) {
      for (const Step& step : workload.actions[a].steps) {
        for (const StepId input : inputs_of(step)) needed[round_of.at(input)] = true;
      }
    }
  }
  return needed;
}

/// `previous` is where the last round that was kept begins.
void append(const Workload& workload, const Round& round, std::uint32_t previous,
            std::vector<Action>& actions) {
  const auto first = static_cast<std::uint32_t>(actions.size());
  for (std::uint32_t a = round.first_action; a <= round.last_action; ++a) {
    Action& action = actions.emplace_back(workload.actions[a]);
    const auto ended = static_cast<std::uint32_t>(
        std::erase_if(action.after, [&](std::uint32_t earlier) { return earlier < round.first_action; }));
    for (std::uint32_t& earlier : action.after) earlier = earlier - round.first_action + first;
    if (action.after_count) *action.after_count -= std::min(*action.after_count, ended);
    if (!action.after.empty() && action.after_count != 0) continue;
    action.after_count.reset();
    action.after.clear();
    for (std::uint32_t earlier = previous; earlier < first; ++earlier) action.after.push_back(earlier);
  }
}

}  // namespace

std::optional<Abridged> abridge(const Workload& workload, const Config& config,
                                const glue::Catalogue& catalogue) {
  const std::size_t steps = steps_of(workload).size();
  if (steps < many_steps) return std::nullopt;
  const glue::Cluster cluster = glue::resolve_cluster(catalogue, workload.baseline, config);
  spark::Plan plan = spark::plan(workload, cluster.hardware, config, spark::Entries::groups);
  const Deployment deployment = deploy(workload, cluster, plan, false);
  std::vector<Round> rounds = rounds_of(plan, run_plan(cluster, deployment, plan));
  weigh_by_kind(rounds);
  const std::vector<bool> needed = rounds_needed(workload, rounds);

  std::vector<Action> actions;
  std::vector<Repeat> repeats;
  std::uint32_t previous = 0;
  for (std::size_t r = 0; r < rounds.size(); ++r) {
    if (!needed[r]) continue;
    const auto first = static_cast<std::uint32_t>(actions.size());
    append(workload, rounds[r], std::exchange(previous, first), actions);
    if (rounds[r].times != 1)
      repeats.push_back({first, static_cast<std::uint32_t>(actions.size() - 1), rounds[r].times});
  }
  Abridged abridged{workload, std::move(repeats)};
  abridged.workload.actions = std::move(actions);
  if (2 * steps_of(abridged.workload).size() > steps) return std::nullopt;
  return abridged;
}

double times_run(const spark::PlannedStage& stage, std::span<const Repeat> repeats) {
  if (!stage.action) return 1;
  const auto found = std::partition_point(
      repeats.begin(), repeats.end(), [&](const Repeat& round) { return round.last_action < *stage.action; });
  return found != repeats.end() && found->first_action <= *stage.action ? found->times : 1;
}

void add_repeats(std::span<const Repeat> repeats, const spark::Plan& plan, sim::Run& run) {
  if (repeats.empty()) return;
  const std::vector<Span> spans = spans_of(plan, run);
  const std::vector<sim::ExecutorLife> lives = run.executors;
  for (const Repeat& round : repeats) {
    const auto again = [&](Duration once) { return std::chrono::round<Duration>(once * (round.times - 1)); };
    const Span span = span_of(round, spans);
    run.end += again(span.to - span.from);
    for (std::size_t e = 0; e < lives.size(); ++e) {
      const Duration alive = std::min(lives[e].left, span.to) - std::max(lives[e].arrived, span.from);
      run.executors[e].left += again(std::max(Duration(), alive));
    }
  }
  for (sim::StageIndex s = 0; s < plan.stages.size(); ++s)
    run.busy += std::chrono::round<Duration>(plan.task_time(s) * (times_run(plan.stages[s], repeats) - 1));
}

}  // namespace gluesim::predict
