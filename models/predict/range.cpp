#include "models/predict/range.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "models/base/progress.h"
#include "models/base/statistics.h"
#include "sim/draw.h"

namespace gluesim::predict {
namespace {

using sim::mix;

/// Of a plan with more entries, only two draws are simulated.
constexpr std::size_t many_entries = 2000;

struct Drawn {
  Duration spark_time{}, executor_time{}, billed_executor_time{};
  bool aborted = false;
};
constexpr std::array figures{&Drawn::spark_time, &Drawn::executor_time, &Drawn::billed_executor_time};
using Draws = std::array<Drawn, draw_count>;

Drawn simulate_draw(const Simulated& simulated, const Prediction& point, NoisyPlan& noisy, std::uint64_t seed,
                    std::size_t number) {
  count_simulation();
  const std::uint64_t draw_seed = mix(mix(seed, 4), number);
  sim::Run run = sim::simulate(noisy.draw(number),
                               draw_mishaps(simulated.deployment, point.cluster, point.spark_time, draw_seed),
                               {.seed = draw_seed});
  add_repeats(simulated.repeats, simulated.plan, run);
  return {run.end, executor_time(run), billed_executor_time(run), run.aborted};
}

/// In a large plan, chance in the order of tasks evens out, and a draw's time follows its estimate. So the
/// two that are estimated to bound the range are simulated, and the rest are placed by theirs.
Draws simulate_draws(const Simulated& simulated, const Prediction& point, std::uint64_t seed) {
  NoisyPlan noisy(simulated, static_cast<std::uint32_t>(point.slots), seed);
  Draws draws;
  if (noisy.entries() <= many_entries || has_mishaps(point.cluster)) {
    for (std::size_t d = 0; d < draw_count; ++d) draws[d] = simulate_draw(simulated, point, noisy, seed, d);
    return draws;
  }
  const std::array<double, draw_count> estimates = noisy.estimates();
  std::array<std::size_t, draw_count> order{};
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return estimates[a] < estimates[b]; });
  const double low = estimates[order[low_rank]], high = estimates[order[high_rank]];
  const Drawn quick = simulate_draw(simulated, point, noisy, seed, order[low_rank]),
              slow = simulate_draw(simulated, point, noisy, seed, order[high_rank]);
  for (std::size_t d = 0; d < draw_count; ++d) {
    const double place =
        high > low ? std::clamp(std::log(estimates[d] / low) / std::log(high / low), -1.0, 2.0) : 1;
    for (const auto figure : figures) {
      const double ratio = quick.*figure > Duration() ? Seconds(slow.*figure) / quick.*figure : 1;
      draws[d].*figure = times(quick.*figure, std::pow(ratio, place));
    }
  }
  return draws;
}

/// A scenario was calibrated on runs that had their stragglers, so its prediction is the median already, and
/// its tasks' luck must not add them again.
void centre_on(Duration point, Draws& draws) {
  std::vector<Duration> all;
  for (const Drawn& draw : draws) all.push_back(draw.spark_time);
  const Duration middle = median(std::move(all));
  if (middle <= point) return;
  for (Drawn& draw : draws) {
    for (const auto figure : figures) draw.*figure = times(draw.*figure, Seconds(point) / middle);
  }
}

/// The run without noise is always inside its range.
template <class T>
Interval<T> interval(std::vector<T> draws, T point) {
  std::sort(draws.begin(), draws.end());
  return {std::min(point, draws[low_rank]), std::max(point, draws[high_rank])};
}

template <class T>
Interval<T> interval(const std::vector<glue::Bill>& bills, T glue::Bill::*field, const glue::Bill& point) {
  std::vector<T> draws;
  draws.reserve(bills.size());
  for (const glue::Bill& bill : bills) draws.push_back(bill.*field);
  return interval(std::move(draws), point.*field);
}

template <class T>
void widen(Interval<T>& interval, T value) {
  interval = {std::min(interval.low, value), std::max(interval.high, value)};
}

}  // namespace

Duration executor_time(const sim::Run& run) {
  Duration total{};
  for (const sim::ExecutorLife& life : run.executors) total += life.left - life.arrived;
  return total;
}

Duration billed_executor_time(const sim::Run& run) {
  Duration total{};
  for (const sim::ExecutorLife& life : run.executors) total += glue::billed_life(life.left - life.arrived);
  return total;
}

Range draw_range(const Simulated& simulated, const Prediction& point, std::uint64_t seed) {
  const workload::Workload& workload = simulated.workload;
  const glue::Cluster& cluster = point.cluster;
  const double billed = std::max(1.0, to_seconds(point.bill.execution_time));
  constexpr double noisiest = 0.35;  // Public repeats of short Glue runs vary by this share.
  const double glue_noise =
      std::hypot(glue::assumed(cluster, "run_noise"),
                 std::min(noisiest, glue::assumed(cluster, "run_noise_seconds") / billed));
  const Strata glue_luck(mix(seed, 1));
  const Strata start_luck(mix(seed, 2));
  Draws draws = simulate_draws(simulated, point, seed);
  if (workload.evidence == workload::Evidence::calibrated_scenario) centre_on(point.spark_time, draws);

  Range range{.doubts = simulated.doubt.amounts};
  std::vector<Duration> spark_times;
  std::vector<Duration> executor_times, billed_times;
  for (std::size_t d = 0; d < draw_count; ++d) {
    const Drawn& run = draws[d];
    spark_times.push_back(run.spark_time);
    executor_times.push_back(run.executor_time);
    billed_times.push_back(run.billed_executor_time);

    const double seconds = std::max(1e-6, to_seconds(run.spark_time));
    const double allowance = std::max(0.0, billed - to_seconds(point.spark_time));
    const double factor = std::max(
        0.0, ((seconds + allowance) * std::exp(glue_noise * glue_luck.normal(d)) - allowance) / seconds);
    glue::Bill bill =
        glue::bill(cluster, times(run.spark_time, factor),
                   times(executor_times.back(), factor) + billed_times.back() - executor_times.back(),
                   workload.baseline.unlogged_start);
    bill.wall_time = bill.execution_time + glue::start_wait(cluster, start_luck.quantile(d));
    range.draws.push_back(bill);
    range.failed.push_back(run.aborted || bill.execution_time > glue::stopped_after(cluster));
  }
  range.spark_time = interval(std::move(spark_times), point.spark_time);
  range.executor_time = interval(std::move(executor_times), point.executor_time);
  range.execution_time = interval(range.draws, &glue::Bill::execution_time, point.bill);
  range.wall_time = interval(range.draws, &glue::Bill::wall_time, point.bill);
  range.cost = interval(range.draws, &glue::Bill::cost, point.bill);
  const Interval<Duration> billed_range = interval(billed_times, median(billed_times));
  // Among so few draws, Glue's noise may happen to cancel the model's doubt, though it can only add to it.
  for (const auto end : {&Interval<Duration>::low, &Interval<Duration>::high}) {
    const glue::Bill bill =
        glue::bill(cluster, range.spark_time.*end, billed_range.*end, workload.baseline.unlogged_start);
    widen(range.execution_time, bill.execution_time);
    widen(range.wall_time, bill.wall_time);
    widen(range.cost, bill.cost);
  }
  return range;
}

}  // namespace gluesim::predict
