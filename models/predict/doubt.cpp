#include "models/predict/doubt.h"

#include <algorithm>
#include <cmath>

#include "models/glue/used_settings.h"
#include "models/predict/tuned.h"
#include "models/spark/connections.h"
#include "models/spark/growth.h"

namespace gluesim::predict {
namespace {

using workload::Evidence;

/// Beside tuned::causes.
using Amounts = std::array<double, tuned::causes.size()>;

consteval std::size_t cause(std::string_view name) {
  std::size_t position = 0;
  while (tuned::causes.at(position).name != name) ++position;
  return position;
}

/// Assumed.
double of_evidence(Evidence evidence) {
  switch (evidence) {
    case Evidence::event_log:
    case Evidence::given_durations:
      return 0;
    case Evidence::driver_log:
      return 0.02;
    case Evidence::calibrated_scenario:
      return 0.12;
    case Evidence::default_rates:
      return 0.55;  // A factor of two at the 10th and 90th percentiles.
  }
  return 0;
}

double distance(double now, double then) { return now > 0 && then > 0 ? std::abs(std::log(now / then)) : 0; }

/// With a few keys for each reducer, the longest task is a matter of which keys collide.
bool has_few_keys(const workload::Step& step) {
  const auto* read = step.rule<workload::ShuffleRead>();
  return read != nullptr && std::any_of(read->sides.begin(), read->sides.end(), [](const auto& side) {
           const auto far_from_mean = [](float size) { return std::abs(size - 1) > 0.3F; };
           return 3 * std::count_if(side.unevenness.begin(), side.unevenness.end(), far_from_mean) >
                  std::ssize(side.unevenness);
         });
}

/// Assumed. Python's workers slow one another where they share a machine, and past this many times as many a
/// cluster has more machines.
constexpr double most_python_crowding = 4;

/// How far the question is from the nearest recorded run, each as |ln ratio|.
struct Away {
  double slots = 0, data = 0;
};

Away nearest_run(const workload::Workload& workload, double slots, double scale) {
  std::optional<Away> nearest;
  for (const workload::ObservedRun& run : workload.runs) {
    const Away away{distance(slots, run.slots), distance(scale, run.data_scale)};
    if (!nearest || away.slots + away.data < nearest->slots + nearest->data) nearest = away;
  }
  return nearest.value_or(Away());
}

Amounts of_job(const workload::Workload& workload, const glue::Cluster& cluster, const spark::Plan& plan,
               Away away) {
  Amounts amounts{};
  amounts[cause("slots")] = away.slots;
  amounts[cause("data")] = away.data;
  amounts[cause("new_join")] =
      plan.notes.has(Code::join_changed) && plan.rewritten && workload.evidence == Evidence::event_log ? 1
                                                                                                       : 0;
  amounts[cause("scaling")] =
      cluster.auto_scaling != workload.baseline.config.auto_scaling.value_or(false) ? 1 : 0;
  const auto has_effect = [&](const auto& setting) {
    return setting.first == glue::cores_setting ||
           spark::is_modelled(setting.first, cluster.hardware.release);
  };
  amounts[cause("settings")] =
      std::any_of(cluster.asked.conf.begin(), cluster.asked.conf.end(), has_effect) ? 1 : 0;
  amounts[cause("recorded_misses")] = workload.capacity.miss_factor && away.slots + away.data > 0 ? 1 : 0;
  return amounts;
}

void add_stage(const spark::Plan& plan, sim::StageIndex stage, double slots, Away away, Amounts& amounts) {
  const spark::PlannedStage& planned = plan.stages[stage];
  const workload::Step& step = *planned.step;
  const workload::TaskCost& cost = step.cost;
  const double seconds = 1e-9 + plan.task_seconds(stage);
  const auto share = [&](Seconds part) { return std::min(1.0, part.count() / seconds); };
  const auto tasks = static_cast<double>(plan.tasks_in(stage));
  const double at_once = std::min(slots, tasks);
  const double crowding = std::min(away.slots + away.data, distance(at_once, step.recorded.concurrency));
  const double overhead =
      (cost.fixed * tasks + cost.warmup * at_once).count() / (seconds + cost.warmup.count() * at_once);
  const double python = step.shape.operators.has(workload::Does::python) ? 1 : 0;

  // Usual rates are as good at a thousand times the data as at ten.
  const double from_priors = cost.prior_share * (1 - 1 / std::max(1.0, planned.growth));
  amounts[cause("usual_rates")] = from_priors;
  amounts[cause("data")] *= 1 - from_priors;
  amounts[cause("crowded_python")] = std::min(crowding, std::log(most_python_crowding)) * python;
  amounts[cause("crowded_overhead")] = crowding * std::min(1.0, overhead);
  amounts[cause("cpu")] = away.slots + away.data > 0 ? cost.cpu_share : 0;
  amounts[cause("fetch_wait")] = share(planned.fetch_wait);
  amounts[cause("spill")] = share(planned.spilling);
  amounts[cause("cache_misses")] = away.slots + away.data > 0 ? share(planned.missing) : 0;
  amounts[cause("no_rule")] = step.recorded.rule_fits ? 0 : away.slots;
  if (planned.recorded_tasks || step.recorded.samples.empty()) return;
  amounts[cause("new_tasks")] = 1;
  amounts[cause("task_size")] =
      (1 - from_priors) * distance(tasks / planned.growth, static_cast<double>(step.recorded.samples.size()));
  amounts[cause("few_keys")] = has_few_keys(step) ? 1 : 0;
}

/// How much a guess at contention, as for a database, may be off at this many tasks at once.
double of_contention(const spark::Plan& plan, sim::StageIndex stage, double slots) {
  const workload::Step* step = plan.stages[stage].step;
  if (step == nullptr || step->cost.contention_doubt == 0) return 0;
  const double at_once = spark::connections_held(plan.sum(stage, spark::connects), slots);
  return step->cost.contention_doubt * distance(at_once, step->recorded.concurrency);
}

/// A busy database's rate differs from run to run, and with the number of connections.
double of_measured_limit(const workload::Workload& workload, const workload::Step* step, Away away) {
  constexpr double database_rate = 0.07;  // About the spread of the lab's runs against a busy PostgreSQL.
  return step != nullptr && away.slots + away.data > 0 && spark::has_measured_limit(workload, *step)
             ? database_rate
             : 0;
}

double deviation(const Amounts& amounts) {
  double variance = 0;
  for (std::size_t i = 0; i < amounts.size(); ++i)
    variance += std::pow(tuned::causes[i].weight * amounts[i], 2);
  return std::sqrt(variance);
}

}  // namespace

Doubt doubt_of(const workload::Workload& workload, const glue::Cluster& cluster, const spark::Plan& plan,
               const sim::Run& run) {
  const double slots = cluster.hardware.executors * plan.slots_per_executor;
  const Away away = nearest_run(workload, slots, spark::input_scale(workload, cluster.asked));
  const Amounts job = of_job(workload, cluster, plan, away);
  constexpr std::size_t like_runs = cause("like_runs");
  constexpr double other_machine = 0.4;   // Assumed. The published Glue runs alone differ by about this.
  constexpr double shared_machine = 0.1;  // Between repeats on the reference machine.
  const double machine = cluster.hardware.replaces_local ? other_machine
                         : workload.baseline.local       ? shared_machine
                                                         : 0;
  Doubt doubt{.shared = std::hypot(tuned::causes[like_runs].weight,
                                   std::hypot(of_evidence(workload.evidence), workload.misfit), machine)};
  Amounts sums{};
  double total = 1e-9;
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    Amounts amounts = job;
    double seconds = to_seconds(plan.graph.stages[stage].driver_work);
    if (plan.stages[stage].step != nullptr) {
      add_stage(plan, stage, slots, away, amounts);
      seconds += to_seconds(run.stages[stage].end - run.stages[stage].first_launch);
    }
    doubt.stages.push_back(std::hypot(deviation(amounts), of_contention(plan, stage, slots),
                                      of_measured_limit(workload, plan.stages[stage].step, away)));
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += seconds * amounts[i];
    total += seconds;
  }
  sums[like_runs] = total;
  for (std::size_t i = 0; i < sums.size(); ++i)
    doubt.amounts.emplace_back(tuned::causes[i].name, sums[i] / total);
  return doubt;
}

}  // namespace gluesim::predict
