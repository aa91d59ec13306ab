#include "models/fit/cost/calibrate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/fit/tuned.h"
#include "models/glue/used_settings.h"
#include "models/predict/predict.h"

namespace gluesim::fit {
namespace {

using namespace workload;

// How far a scenario is expected to be off, as standard deviations. Both are assumed. They decide only
// what the runs leave open, such as how one run's time divides between starting and working.
constexpr double doubt_in_log_speed = 1.1;  // A factor of three.
constexpr double doubt_in_start_seconds = 60;

// Past these the steps are not the job's, and one factor on all of them would put its time in the wrong
// places. Both are assumed: two standard deviations of the speed, and a miss beyond a change of input.
constexpr double largest_slowdown = 10;
constexpr double largest_miss = 1.5;

[[noreturn]] void refuse(const BilledRun& run, std::string_view why) {
  run.place.fail(fmt::format(
      "this scenario does not explain the run: {}. Its sizes, steps or rates are not the job's; mend them, "
      "or give the run's event log",
      why));
}

/// The two things that billed times can tell.
struct Adjustment {
  double log_slowdown = 0;   ///< Of every task, and of the driver's planning and commits.
  double start_seconds = 0;  ///< Added to the driver's work before the first action.
};

/// The runs on one configuration.
struct Observation {
  const BilledRun* first = nullptr;
  double runs = 0;
  double mean_seconds = 0;
};

std::vector<Observation> group(const std::vector<BilledRun>& runs) {
  std::vector<Observation> observations;
  for (const BilledRun& run : runs) {
    auto like = std::find_if(observations.begin(), observations.end(),
                             [&run](const Observation& other) { return other.first->config == run.config; });
    if (like == observations.end()) like = observations.insert(like, {&run});
    like->mean_seconds += (to_seconds(run.execution_time) - like->mean_seconds) / ++like->runs;
  }
  return observations;
}

Workload adjusted(Workload workload, const Adjustment& adjustment) {
  const double slowdown = std::exp(adjustment.log_slowdown);
  for (Action& action : workload.actions) {
    if (action.after.empty()) {
      action.driver_before =
          std::max(Duration{}, action.driver_before + from_seconds(adjustment.start_seconds));
    }
    for (Duration* time : {&action.planning, &action.driver_after})
      *time = from_seconds(to_seconds(*time) * slowdown);
    for (Step& step : action.steps) {
      if (step.sink) step.sink->commit_per_file *= slowdown;
      scale_work(step.cost, slowdown);
      step.cost.per_spilled_byte *= slowdown;
    }
  }
  return workload;
}

/// They are dropped too, since one may hold a secret.
void warn_of_unmodelled_settings(Workload& workload) {
  std::set<std::string> keys;
  const auto sift = [&keys](Properties& settings) {
    std::erase_if(settings, [&keys](const auto& setting) {
      if (glue::is_used_setting(setting.first)) return false;
      keys.insert(setting.first);
      return true;
    });
  };
  sift(workload.baseline.config.conf);
  sift(workload.changes.conf);
  for (Action& action : workload.actions) sift(action.settings);
  for (const std::string& key : keys) {
    const std::string hint = did_you_mean(key, spark::modelled_keys());
    workload.notes.add(Code::unused_scenario_setting, in_quotes(key), hint.empty() ? "." : hint);
  }
}

class Calibration {
 public:
  Calibration(const Scenario& scenario, const glue::Catalogue& catalogue)
      : workload_(scenario.workload), catalogue_(catalogue), observations_(group(scenario.observed)) {
    for (const Action& action : workload_.actions) {
      if (action.after.empty()) least_start_ = std::max(least_start_, -to_seconds(action.driver_before));
    }
  }

  /// Gauss-Newton, with the simulation as the function.
  Adjustment fit(double doubt_in_start) const {
    constexpr int most_rounds = 20;
    constexpr double nudge = 0.02;
    Adjustment best;
    for (int round = 0; round < most_rounds; ++round) {
      const Workload now = adjusted(workload_, best);
      const Workload slower = adjusted(now, {nudge, 0});
      // The normal equations. A second more at the start is a second more in all.
      double speed_speed = 1 / std::pow(doubt_in_log_speed, 2);
      double start_start = 1 / std::pow(doubt_in_start, 2);
      double speed_start = 0;
      double speed_pull = -best.log_slowdown * speed_speed;
      double start_pull = -best.start_seconds * start_start;
      for (const Observation& seen : observations_) {
        const predict::Prediction prediction = simulate(now, seen);
        const double slope = to_seconds(simulate(slower, seen).spark_time - prediction.spark_time) / nudge;
        const double weight = seen.runs / variance(prediction.cluster, seen.mean_seconds);
        const double miss = seen.mean_seconds - billed_seconds(prediction);
        speed_speed += weight * slope * slope;
        speed_start += weight * slope;
        start_start += weight;
        speed_pull += weight * slope * miss;
        start_pull += weight * miss;
      }
      const double free_start = (start_pull * speed_speed - speed_pull * speed_start) /
                                (speed_speed * start_start - speed_start * speed_start);
      const double start_step = std::max(free_start, least_start_ - best.start_seconds);
      const double speed_step = (speed_pull - speed_start * start_step) / speed_speed;
      // Time is exponential in the step, so a long one would overshoot.
      const double stride = 1 / std::max(1.0, std::abs(speed_step));
      best = {best.log_slowdown + speed_step * stride, best.start_seconds + start_step * stride};
      if (std::abs(speed_step) < 2e-3 && std::abs(start_step) < 0.2) break;
    }
    return best;
  }

  /// Runs that gain less from more workers than the steps would show work that the steps lack. That goes to
  /// the start, the one part that no cluster speeds up.
  Adjustment best_fit() const {
    const Adjustment usual = fit(doubt_in_start_seconds);
    if (explains_all(usual) || !tells_start_from_work()) return usual;
    double longest = doubt_in_start_seconds;
    for (const Observation& seen : observations_) longest = std::max(longest, seen.mean_seconds);
    const Adjustment serial = fit(longest);
    return explains_all(serial) ? serial : usual;
  }

  /// Throws InputError where the fit takes rates that are out of all reason.
  void check(const Adjustment& adjustment) const {
    if (std::abs(adjustment.log_slowdown) <= std::log(largest_slowdown)) return;
    const Observation& seen = observations_.front();
    refuse(*seen.first,
           fmt::format(
               "it took {}, and the scenario gives {}, whose work would have to take {:.2g} times as long",
               format_duration(from_seconds(seen.mean_seconds)),
               format_duration(simulate(workload_, seen).bill.execution_time),
               std::exp(adjustment.log_slowdown)));
  }

  /// Lists the runs in the Workload, and warns of a small miss. Throws InputError for a large one.
  void record(Workload& fitted) const {
    for (const Observation& seen : observations_) {
      predict::Prediction prediction = simulate(fitted, seen);
      // The size of a shuffle is a guess, which a run that finished overrules.
      if (prediction.verdict.outcome == predict::Outcome::out_of_disk) {
        fitted.capacity.discounts[Capacity::disk] =
            fitted.capacity.discount(Capacity::disk) * tuned::disproved_share / prediction.verdict.fullness;
        prediction = simulate(fitted, seen);
      }
      if (!prediction.succeeds())
        refuse(*seen.first, "it finished, but by the scenario it fails: " + prediction.verdict.cause);
      const double miss = seen.mean_seconds - billed_seconds(prediction);
      fitted.runs.push_back({prediction.slots, prediction.config.data_scale.value_or(1),
                             std::max(Duration{}, prediction.spark_time + from_seconds(miss))});
      if (explains(prediction, seen)) continue;
      const Duration took = from_seconds(seen.mean_seconds);
      const double misfit = std::abs(std::log(seen.mean_seconds / std::max(1.0, billed_seconds(prediction))));
      if (misfit > std::log(largest_miss)) {
        refuse(*seen.first, fmt::format("it took {}, and the best fit gives {}", format_duration(took),
                                        format_duration(prediction.bill.execution_time)));
      }
      fitted.misfit = std::max(fitted.misfit, misfit);
      const JsonNode& place = seen.first->place;
      fitted.notes.add(Code::observed_run_unexplained, place.file(), place.path(), took,
                       prediction.bill.execution_time);
    }
  }

 private:
  static bool explains(const predict::Prediction& prediction, const Observation& seen) {
    constexpr double most_deviations = 3;
    return std::abs(seen.mean_seconds - billed_seconds(prediction)) <=
           most_deviations * std::sqrt(variance(prediction.cluster, seen.mean_seconds));
  }

  bool explains_all(const Adjustment& adjustment) const {
    const Workload fitted = adjusted(workload_, adjustment);
    return std::all_of(observations_.begin(), observations_.end(),
                       [&](const Observation& seen) { return explains(simulate(fitted, seen), seen); });
  }

  /// Between runs with nearly the same data for each slot, a difference is luck.
  bool tells_start_from_work() const {
    constexpr double telling_ratio = 1.5;  // Assumed.
    std::set<double> loads;
    for (const Observation& seen : observations_) {
      const predict::Prediction prediction = simulate(workload_, seen);
      loads.insert(prediction.config.data_scale.value_or(1) / prediction.slots);
    }
    return *loads.rbegin() >= telling_ratio * *loads.begin();
  }

  predict::Prediction simulate(const Workload& workload, const Observation& seen) const {
    Config config = seen.first->config;
    config.timeout = glue::longest_timeout;  // So that a slow first guess runs to its end.
    config.max_retries = 0;
    try {
      return predict::predict(workload, config, {.range = false, .stages = false}, catalogue_);
    } catch (const InputError& error) {
      seen.first->place.fail(error.what());
    }
  }

  /// ExecutionTime before it is rounded.
  static double billed_seconds(const predict::Prediction& prediction) {
    return to_seconds(prediction.spark_time) + glue::assumed(prediction.cluster, "startup_seconds");
  }

  static double variance(const glue::Cluster& cluster, double seconds) {
    return std::max(1.0, std::pow(glue::assumed(cluster, "run_noise") * seconds, 2) +
                             std::pow(glue::assumed(cluster, "run_noise_seconds"), 2));
  }

  const Workload& workload_;
  const glue::Catalogue& catalogue_;
  std::vector<Observation> observations_;
  double least_start_ = -HUGE_VAL;
};

}  // namespace

Workload calibrate(Scenario scenario, const glue::Catalogue& catalogue) {
  warn_of_unmodelled_settings(scenario.workload);
  // A saved scenario always opens, so one that was saved with such a miss is marked, and nothing is judged on
  // it.
  if (scenario.workload.misfit > std::log(largest_miss) && !scenario.workload.partial)
    scenario.workload.partial = "this scenario does not explain the runs that it was calibrated on";
  if (scenario.observed.empty()) return std::move(scenario.workload);
  const Calibration calibration(scenario, catalogue);
  const Adjustment adjustment = calibration.best_fit();
  calibration.check(adjustment);
  Workload fitted = adjusted(scenario.workload, adjustment);
  calibration.record(fitted);

  fitted.evidence = Evidence::calibrated_scenario;
  fitted.notes.remove(Code::default_rates);
  fitted.notes.add(
      Code::calibrated, count_of(std::ssize(scenario.observed), "observed run"),
      std::exp(adjustment.log_slowdown), std::abs(adjustment.start_seconds),
      adjustment.start_seconds < 0 ? "sooner" : "later",
      fitted.runs.size() > 1 ? "" : " A run on another cluster or data size would tell the two apart.");
  return fitted;
}

}  // namespace gluesim::fit
