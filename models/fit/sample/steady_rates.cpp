#include "models/fit/sample/steady_rates.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>
#include <span>

#include "models/fit/structure/scan_rule.h"
#include "models/fit/tuned.h"
#include "models/spark/step_work.h"
#include "models/workload/work_rates.h"

namespace gluesim::fit {
namespace {

using namespace workload;

double usual_work(const Step& step) {
  double seconds = 0;
  for (const Work& work : step.work) seconds += usual_seconds(work);
  return seconds;
}

bool runs_python(const Step& step) {
  return std::any_of(step.work.begin(), step.work.end(),
                     [](const Work& work) { return in_python(work.kind); });
}

/// What a stage's cold tasks take besides their steady work: a start, and their first rows at a slower pace.
double warm_up(const ColdTiming& timing, double steady, double pace) {
  const double each = steady / std::max(1.0, timing.cold_tasks);
  const double compiling = -tuned::most_compiling * pace * std::expm1(-each / (tuned::compiled_after * pace));
  return timing.cold_tasks *
             (pace * (tuned::stage_start + tuned::operator_start * timing.new_to_jvm) + compiling) +
         (timing.tasks - timing.cold_tasks) * tuned::steady_task * pace;
}

/// How far the usual rates must fill in. Not at all where warm-up is a small part, the tasks mostly waited,
/// or later tasks show the rate themselves.
double prior_share(const Step& step, const ColdTiming& timing, double pace, bool is_local) {
  if (timing.seconds <= 0 || usual_work(step) <= 0 || timing.sizes.empty()) return 0;
  const double cold = warm_up(timing, timing.seconds / 2, pace) / timing.seconds;
  // The JVM's timer leaves Python out. On one machine there is little else to wait for.
  const double computing = is_local && runs_python(step) ? 1 : timing.cpu / timing.seconds;
  const auto ramp = [](double value, double from, double to) {
    return std::clamp((value - from) / (to - from), 0.0, 1.0);
  };
  return ramp(cold, tuned::little_warmup, tuned::much_warmup) *
         ramp(computing, tuned::mostly_waiting, tuned::partly_computing) *
         ramp(timing.warm_seconds / timing.cold_tasks, tuned::telling_warm_seconds,
              tuned::telling_warm_seconds / 3);
}

/// The machine's, from all its steps. Warm-up follows the processor as the rates do, so even a tiny run shows
/// it.
double pace_of(const Workload& workload, const std::vector<std::vector<ColdTiming>>& timings) {
  const double expected = workload.baseline.local ? 1 : glue_pace;
  double real = 0, usual = 0;
  for (const Step& step : steps_of(workload)) {
    const double work = usual_work(step);
    const bool is_usual = std::all_of(step.work.begin(), step.work.end(), [](const Work& one) {
      return usual_deviation(one.kind) <= usual_deviation(WorkKind::filter);
    });
    if (work <= 0 || !is_usual) continue;
    for (const ColdTiming& timing : timings[static_cast<std::size_t>(step.id)]) {
      // A neighbour's load stretches a task's time, and hardly its CPU time.
      real += timing.cpu > 0 ? std::min(timing.seconds, tuned::time_per_cpu * timing.cpu) : timing.seconds;
      usual += work * timing.scale + warm_up(timing, work * timing.scale, 1);
    }
  }
  if (real <= 0) return expected;
  const double trust = std::max(tuned::pace_trust, usual / (usual + tuned::telling_work));
  return std::clamp(expected * std::pow(real / usual / expected, trust), tuned::least_pace, tuned::most_pace);
}

/// Student's t, of 5 degrees.
double heavy_tailed(double z) {
  const double base = 1 + z * z / 5;
  return 1 / (base * base * base);
}

/// Of the step's runs, if this is its steady work. How far its warm-up is from the usual is the same in all
/// of them, so two sizes tell the two apart.
double likelihood(std::span<const ColdTiming> timings, double steady, double pace) {
  constexpr int points = 10;
  constexpr double reach = 6;  // In standard deviations.
  std::array<double, 2 * points + 1> weights{};
  static const auto levels = [] {
    std::array<double, 2 * points + 1> factors{};
    for (int i = -points; i <= points; ++i)
      factors[i + points] = std::exp(tuned::warmup_deviation * reach * i / points);
    return factors;
  }();
  for (int i = -points; i <= points; ++i) weights[i + points] = heavy_tailed(reach * i / points);
  for (const ColdTiming& timing : timings) {
    const double work = steady * timing.scale, cold = warm_up(timing, work, pace);
    for (std::size_t i = 0; i < weights.size(); ++i)
      weights[i] *= heavy_tailed(
          (timing.seconds / (work + cold * levels[i]) - (work + cold * levels[i]) / timing.seconds) / 2 /
          tuned::run_deviation);
  }
  return std::accumulate(weights.begin(), weights.end(), 0.0);
}

/// The steady seconds of the step: the mean of their logarithm, given the usual rates and what its runs took.
double steady_seconds(const Step& step, std::span<const ColdTiming> timings, double pace) {
  const double usual = pace * usual_work(step);
  double deviation = 0;
  for (const Work& work : step.work)
    deviation += usual_deviation(work.kind) * pace * usual_seconds(work) / usual;

  double sum = 0, weights = 0;
  constexpr int points = 60;
  const double least = std::log(std::min(usual, timings.front().seconds) / 20),
               most = std::log(1.5 * timings.front().seconds);
  for (int i = 0; i <= points; ++i) {
    const double log_seconds = least + (most - least) * i / points;
    const double weight = heavy_tailed((log_seconds - std::log(usual)) / deviation) *
                          likelihood(timings, std::exp(log_seconds), pace);
    sum += weight * log_seconds;
    weights += weight;
  }
  return weights > 0 ? std::exp(sum / weights) : usual;
}

/// Time beyond the usual goes to the operators whose rates are least sure.
void share_out(double steady, double pace, std::vector<Work>& work) {
  double usual = 0, unsure = 0;
  const auto doubt = [](const Work& one) {
    return usual_seconds(one) * std::pow(usual_deviation(one.kind), 2);
  };
  for (const Work& one : work) {
    usual += pace * usual_seconds(one);
    unsure += doubt(one);
  }
  for (Work& one : work) {
    one.seconds = static_cast<float>(pace * usual_seconds(one) * std::min(1.0, steady / usual) +
                                     std::max(0.0, steady - usual) * doubt(one) / unsure);
  }
}

/// A sample's keys fit the processor's cache, and where they are many, production's will not.
void outgrow_cache(double tasks, double pace, std::vector<Work>& work) {
  for (Work& one : work) {
    if (one.kind != WorkKind::aggregate && one.kind != WorkKind::merge_groups) continue;
    Work large = one;
    large.kept += (1 - std::min(1.0F, one.kept)) * static_cast<float>(tuned::like_new_keys) *
                  cache_miss_share(tuned::more_keys * one.rows * one.kept / tasks);
    one.seconds += static_cast<float>(pace * (usual_seconds(large) - usual_seconds(one)));
  }
}

void use_steady_rates(Step& step, std::span<const ColdTiming> timings, double share, bool is_local) {
  Step steady = step;
  TaskCost& cost = step.cost;
  share_out(steady_seconds(step, timings, cost.pace), cost.pace, steady.work);
  outgrow_cache(timings.front().tasks, cost.pace, steady.work);
  steady.cost.per_shuffle_written_byte = {};
  steady.cost.fixed = std::min(cost.fixed, Seconds(tuned::steady_task * cost.pace));
  for (Seconds* file : {&steady.cost.per_file, &steady.cost.per_output_file}) {
    if (is_local) *file = std::min(*file, Seconds(tuned::steady_task * cost.pace));
  }
  spark::set_rates(steady);

  const TaskCost recorded = cost;
  const auto blend = [&](auto& value, auto with) { value += (with - value) * share; };
  blend(cost.fixed, steady.cost.fixed);
  for (const CostTerm& term : cost_terms) blend(cost.*term.rate, steady.cost.*term.rate);
  for (std::size_t i = 0; i < step.work.size(); ++i)
    step.work[i].seconds += (steady.work[i].seconds - step.work[i].seconds) * static_cast<float>(share);
  blend(cost.growth, 0.0);
  blend(cost.cpu_share, std::max(cost.cpu_share, tuned::steady_cpu_share));
  cost.prior_share = share;

  const std::vector<TaskSize>& sizes = timings.front().sizes;
  double before = 0, now = 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    before += modelled_time(recorded, sizes[i]).count() * step.recorded.samples[i].factor;
    now += modelled_time(cost, sizes[i]).count();
  }
  cost.cold_factor = before / now;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    step.recorded.samples[i].factor *= static_cast<float>(modelled_time(recorded, sizes[i]) /
                                                          modelled_time(cost, sizes[i]) / cost.cold_factor);
  }
}

/// So small a run holds whole pages for a few rows, and has met only some of its keys.
void use_steady_sizes(Step& step, double tasks) {
  const bool has_plan = std::none_of(step.work.begin(), step.work.end(),
                                     [](const Work& work) { return work.kind == WorkKind::code; });
  if (has_plan && step.cost.per_spilled_byte == Seconds(0)) spark::set_spillable(step);
  // AQE gives a small shuffle to one task whatever its keys, which then looks like one hot key.
  if (auto* read = step.rule<ShuffleRead>();
      read != nullptr && read->adaptive && step.recorded.samples.size() == 1 &&
      step.read.bytes < spark::AdaptiveSettings().min_partition_size * tuned::merged_whole) {
    for (ShuffleSide& side : read->sides) side.hot_keys.clear();
  }
  if (step.work.size() < 2 || step.work.back().kind != WorkKind::shuffle_write ||
      step.shuffle.combine_exponent)
    return;
  const Work& combine = step.work[step.work.size() - 2];
  if (combine.kind != WorkKind::aggregate || !step.shuffle.combine_keys) return;
  step.shuffle.combine_exponent = key_exponent(combine.rows / tasks, step.work.back().rows / tasks);
}

}  // namespace

std::vector<ColdTiming> cold_timings(const Structure& structure) {
  std::vector<ColdTiming> timings;
  std::set<WorkKind> met;
  bool loaded_code = false;
  for (const Step& step : steps_of(structure.workload)) {
    const auto s = static_cast<std::size_t>(step.id);
    ColdTiming& timing = timings.emplace_back();
    for (const Work& work : step.work)
      timing.new_to_jvm +=
          met.insert(work.kind).second ? 1 + (in_python(work.kind) ? tuned::python_start_operators : 0) : 0;
    for (const TaskRun& run : structure.evidence[s].tasks) {
      const recording::TaskMetrics metrics = run.task->metrics();
      if (metrics.input_records + metrics.shuffle_read_records == 0) continue;
      timing.seconds += to_seconds(run.held - metrics.fetch_wait);
      timing.cpu += to_seconds(metrics.cpu);
      timing.tasks += 1;
      timing.cold_tasks += run.first_of_stage ? 1 : 0;
      timing.warm_seconds += run.first_of_stage ? 0 : to_seconds(run.held);
      loaded_code = loaded_code || metrics.deserialize > Duration();
    }
    if (loaded_code && timing.warm_seconds < tuned::telling_warm_seconds * timing.cold_tasks)
      timing.sizes.assign(structure.sizes[s].begin(), structure.sizes[s].end());
  }
  return timings;
}

void fit_steady_rates(Workload& workload, const std::vector<std::vector<ColdTiming>>& timings) {
  const double pace = pace_of(workload, timings);
  const bool is_local = workload.baseline.local.has_value();
  bool is_sample = true;
  for (Step& step : steps_of(workload)) {
    const std::vector<ColdTiming>& runs = timings[static_cast<std::size_t>(step.id)];
    step.cost.pace = pace;
    const double share = runs.front().sizes.size() == step.recorded.samples.size()
                             ? prior_share(step, runs.front(), pace, is_local)
                             : 0;
    if (share > 0) use_steady_rates(step, runs, share, is_local);
    if (share > 0.5) use_steady_sizes(step, runs.front().tasks);
    is_sample = is_sample && (share > 0.5 || runs.front().seconds < 1);
  }
  const auto steps = steps_of(workload);
  if (is_sample &&
      std::any_of(steps.begin(), steps.end(), [](const Step& step) { return step.cost.prior_share > 0.5; }))
    mark_lookup_tables(workload, /*by_size_alone=*/true);
}

}  // namespace gluesim::fit
