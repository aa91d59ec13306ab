#include "models/predict/noisy_plan.h"

#include <algorithm>
#include <cmath>

#include "models/spark/connections.h"

namespace gluesim::predict {
namespace {

using sim::mix;

/// Luck evens out over the earlier waves of like tasks, so those keep their mean.
constexpr std::uint32_t waves_with_luck = 2, least_tasks_with_luck = 512;

/// The logarithm of a factor whose mean is one.
double log_luck(const Normals& table, double spread, std::uint64_t key, std::uint64_t task) {
  return spread * (table[mix(key, task) % table.size()] - spread / 2);
}

}  // namespace

Duration times(Duration duration, double factor) {
  return Duration(static_cast<Duration::rep>(std::min(1e16, static_cast<double>(duration.count()) * factor)));
}

NoisyPlan::NoisyPlan(const Simulated& point, std::uint32_t slots, std::uint64_t seed)
    : point_(point),
      seed_(seed),
      shared_(mix(seed, 0)),
      question_(mix(seed, 5)),
      graph_(point.plan.graph.has_groups()
                 ? sim::ungrouped(point.plan.graph, std::max(least_tasks_with_luck, waves_with_luck * slots))
                 : point.plan.graph),
      durations_(graph_.durations),
      copy_durations_(graph_.copy_durations) {}

/// A mechanism that is wrong is wrong in every stage at once.
double NoisyPlan::factor_of(sim::StageIndex stage, std::size_t number) const {
  const Doubt& doubt = point_.doubt;
  const double threshold = number % 4 < 2 ? doubt.past_threshold[number % 4] : 1;
  return threshold *
         std::exp(doubt.shared * shared_.normal(number) + doubt.stages[stage] * question_.normal(number));
}

std::uint64_t NoisyPlan::key_of(const workload::Step& step, std::size_t number) const {
  return mix(mix(mix(seed_, 3), static_cast<std::uint64_t>(step.id)), number + draw_count);
}

const sim::TaskGraph& NoisyPlan::draw(std::size_t number) {
  const Normals& table = normals();
  for (sim::StageIndex s = 0; s < graph_.stages.size(); ++s) {
    const sim::Stage& planned = point_.plan.graph.stages[s];
    sim::Stage& stage = graph_.stages[s];
    const double factor = factor_of(s, number);
    stage.driver_work = times(planned.driver_work, factor);
    stage.warmup = times(planned.warmup, factor);
    const workload::Step* step = point_.plan.stages[s].step;
    if (step == nullptr) continue;
    // A limit that a log showed is as doubtful as its task times. One that the user stated is not.
    if (!stage.demands.empty() && spark::has_measured_limit(point_.workload, *step)) {
      stage.demands = measured_.try_emplace(s, stage.demands).first->second;
      for (sim::Demand& demand : stage.demands) {
        if (graph_.resources[demand.resource].is_held) continue;
        for (double& units : demand.units) units *= factor;
      }
    }
    const double spread = step->cost.spread;
    const std::uint64_t key = key_of(*step, number);
    std::uint64_t task = 0;
    for (sim::TaskIndex entry = stage.first_task; entry < stage.first_task + stage.task_count; ++entry) {
      const bool has_luck = spread != 0 && graph_.counts[entry] == 1;
      graph_.durations[entry] =
          times(durations_[entry], has_luck ? factor * std::exp(log_luck(table, spread, key, task)) : factor);
      // A copy escapes its task's luck, but not the doubt.
      if (!copy_durations_.empty()) graph_.copy_durations[entry] = times(copy_durations_[entry], factor);
      task += graph_.counts[entry];
    }
  }
  return graph_;
}

/// For each draw, in seconds and with luck alone.
std::array<double, draw_count> NoisyPlan::longest_tasks(sim::StageIndex s, Duration longest) const {
  const workload::Step& step = *point_.plan.stages[s].step;
  const sim::Stage& stage = graph_.stages[s];
  const Normals& table = normals();
  std::array<std::uint64_t, draw_count> keys{};
  for (std::size_t d = 0; d < draw_count; ++d) keys[d] = key_of(step, d);
  std::array<double, draw_count> most{};
  most.fill(std::log(to_seconds(longest) / 2));
  std::uint64_t task = 0;
  for (sim::TaskIndex entry = stage.first_task; entry < stage.first_task + stage.task_count; ++entry) {
    if (graph_.counts[entry] == 1 && 2 * durations_[entry] > longest) {
      const double own = std::log(to_seconds(durations_[entry]));
      for (std::size_t d = 0; d < draw_count; ++d)
        most[d] = std::max(most[d], own + log_luck(table, step.cost.spread, keys[d], task));
    }
    task += graph_.counts[entry];
  }
  for (double& seconds : most) seconds = std::exp(seconds);
  return most;
}

std::array<double, draw_count> NoisyPlan::estimates() const {
  constexpr int telling = 50;  // The luck of a task under a fiftieth of the run is lost among the others'.
  const spark::Plan& plan = point_.plan;
  std::array<double, draw_count> estimates{};
  double covered = 0;
  for (sim::StageIndex s = 0; s < plan.stages.size(); ++s) {
    const sim::StageSpan& span = point_.run.stages[s];
    const double seconds = to_seconds(span.end - span.first_launch + plan.graph.stages[s].driver_work);
    if (seconds == 0) continue;
    const double runs = times_run(plan.stages[s], point_.repeats);
    covered += seconds * runs;
    const std::span<const Duration> tasks = plan.times_of(s);
    const Duration longest = tasks.empty() ? Duration() : *std::max_element(tasks.begin(), tasks.end());
    const bool is_lucky = longest * telling > point_.run.end && plan.stages[s].step->cost.spread != 0;
    const auto lucky = is_lucky ? longest_tasks(s, longest) : std::array<double, draw_count>();
    const double steady = is_lucky ? std::max(0.0, seconds - to_seconds(longest)) : seconds;
    for (std::size_t d = 0; d < draw_count; ++d) estimates[d] += (steady + lucky[d]) * runs * factor_of(s, d);
  }
  // What no stage covers is a wait for executors.
  for (double& seconds : estimates) seconds += std::max(1e-6, to_seconds(point_.run.end) - covered);
  return estimates;
}

}  // namespace gluesim::predict
