#include "models/predict/range.h"

#include <algorithm>
#include <array>
#include <boost/random/mersenne_twister.hpp>
#include <boost/random/normal_distribution.hpp>
#include <cmath>

#include "models/base/progress.h"
#include "models/base/statistics.h"
#include "models/spark/connections.h"
#include "sim/draw.h"

namespace gluesim::predict {
namespace {

using sim::mix;

/// The third and the twenty-third of 25 stand at the 10th and 90th percentiles.
constexpr std::size_t draw_count = 25;
constexpr std::size_t low_rank = 2;

/// Quantiles of the standard normal distribution, so that a draw is a look-up by its key.
using Normals = std::array<double, 1024>;

const Normals& normals() {
  static const Normals table = [] {
    boost::random::mt19937 engine;
    boost::random::normal_distribution<double> normal;
    constexpr std::size_t half = std::tuple_size_v<Normals> / 2;
    Normals values{};
    for (std::size_t i = 0; i < half; ++i) values[half + i] = -(values[i] = normal(engine));
    std::sort(values.begin(), values.end());
    return values;
  }();
  return table;
}

double normal_at(double quantile) {
  return normals()[static_cast<std::size_t>(quantile * std::tuple_size_v<Normals>)];
}

/// A Latin hypercube: over the draws, each factor takes each twenty-fifth of its range once.
class Strata {
 public:
  explicit Strata(std::uint64_t key) {
    for (std::size_t i = 0; i < draw_count; ++i) {
      order_[i] = static_cast<std::uint8_t>(i);
      std::swap(order_[i], order_[mix(key, i) % (i + 1)]);
    }
  }
  double quantile(std::size_t draw) const { return (order_[draw] + 0.5) / draw_count; }
  double normal(std::size_t draw) const { return normal_at(quantile(draw)); }

 private:
  std::array<std::uint8_t, draw_count> order_{};
};

/// Longer than any run that Glue allows, and safe to sum.
Duration times(Duration duration, double factor) {
  return Duration(static_cast<Duration::rep>(std::min(1e16, static_cast<double>(duration.count()) * factor)));
}

class NoisyPlan {
 public:
  NoisyPlan(const workload::Workload& workload, const spark::Plan& plan, const Doubt& doubt,
            std::uint64_t seed)
      : workload_(workload),
        plan_(plan),
        doubt_(doubt),
        seed_(seed),
        shared_(mix(seed, 0)),
        question_(mix(seed, 5)),
        graph_(plan.graph) {}

  const sim::TaskGraph& draw(std::size_t number) {
    // A mechanism that is wrong is wrong in every stage at once.
    const double shared = doubt_.shared * shared_.normal(number), question = question_.normal(number);
    const double threshold = number % 4 < 2 ? doubt_.past_threshold[number % 4] : 1;
    const Normals& table = normals();
    for (std::size_t s = 0; s < graph_.stages.size(); ++s) {
      const sim::Stage& stage = plan_.graph.stages[s];
      const double factor = threshold * std::exp(shared + doubt_.stages[s] * question);
      graph_.stages[s].driver_work = times(stage.driver_work, factor);
      graph_.stages[s].warmup = times(stage.warmup, factor);
      const workload::Step* step = plan_.stages[s].step;
      if (step == nullptr) continue;
      // A limit that a log showed is as doubtful as its task times. One that the user stated is not.
      if (spark::has_measured_limit(workload_, *step)) {
        graph_.stages[s].demands = stage.demands;
        for (sim::Demand& demand : graph_.stages[s].demands) {
          for (double& units : demand.units) units *= factor;
        }
      }
      const double spread = step->cost.spread;
      const std::uint64_t key = mix(key_of(*step), number + draw_count);
      for (sim::TaskIndex t = 0; t < stage.task_count; ++t) {
        const double luck =
            spread == 0 ? 1 : std::exp(spread * (table[mix(key, t) % table.size()] - spread / 2));
        graph_.durations[stage.first_task + t] =
            times(plan_.graph.durations[stage.first_task + t], factor * luck);
      }
    }
    return graph_;
  }

 private:
  std::uint64_t key_of(const workload::Step& step) const {
    return mix(mix(seed_, 3), static_cast<std::uint64_t>(step.id));
  }

  const workload::Workload& workload_;
  const spark::Plan& plan_;
  const Doubt& doubt_;
  std::uint64_t seed_;
  Strata shared_, question_;
  sim::TaskGraph graph_;
};

/// The run without noise is always inside its range.
template <class T>
Interval<T> interval(std::vector<T> draws, T point) {
  std::sort(draws.begin(), draws.end());
  return {std::min(point, draws[low_rank]), std::max(point, draws[draw_count - 1 - low_rank])};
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

Range draw_range(const workload::Workload& workload, const spark::Plan& plan, const Deployment& deployment,
                 const Doubt& doubt, const Prediction& point, std::uint64_t seed) {
  const glue::Cluster& cluster = point.cluster;
  const double billed = std::max(1.0, to_seconds(point.bill.execution_time));
  constexpr double noisiest = 0.35;  // Public repeats of short Glue runs vary by this share.
  const double glue_noise =
      std::hypot(glue::assumed(cluster, "run_noise"),
                 std::min(noisiest, glue::assumed(cluster, "run_noise_seconds") / billed));
  const Strata glue_luck(mix(seed, 1));
  const Strata start_luck(mix(seed, 2));
  NoisyPlan noisy(workload, plan, doubt, seed);

  Range range{.doubts = doubt.amounts};
  std::vector<Duration> spark_times;
  std::vector<Duration> executor_times, billed_times;
  for (std::size_t d = 0; d < draw_count; ++d) {
    count_simulation();
    const std::uint64_t draw_seed = mix(mix(seed, 4), d);
    const sim::Run run = sim::simulate(
        noisy.draw(d), draw_mishaps(deployment, cluster, point.spark_time, draw_seed), {.seed = draw_seed});
    spark_times.push_back(run.end);
    executor_times.push_back(executor_time(run));
    billed_times.push_back(billed_executor_time(run));

    const double seconds = std::max(1e-6, to_seconds(run.end));
    const double allowance = std::max(0.0, billed - to_seconds(point.spark_time));
    const double factor = std::max(
        0.0, ((seconds + allowance) * std::exp(glue_noise * glue_luck.normal(d)) - allowance) / seconds);
    glue::Bill bill =
        glue::bill(cluster, times(run.end, factor),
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
