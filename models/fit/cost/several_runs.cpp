#include "models/fit/cost/several_runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>

#include "models/base/statistics.h"
#include "models/fit/cost/regression.h"
#include "models/fit/same_job.h"
#include "models/glue/cluster.h"
#include "models/spark/plan.h"

namespace gluesim::fit {
namespace {

using namespace workload;

/// The part of the step's time that is work, and the part that is fetch wait.
struct StepTime {
  double work = 0;
  double fetch_wait = 0;
  double growth = 1;
};

std::unordered_map<StepId, StepTime> step_times(const Workload& workload, const spark::Hardware& hardware,
                                                const Config& config) {
  const spark::Plan plan = spark::plan(workload, hardware, config);
  std::unordered_map<StepId, StepTime> times(plan.stages.size());
  for (std::size_t s = 0; s < plan.stages.size(); ++s) {
    const Step* step = plan.stages[s].step;
    if (step == nullptr) continue;
    StepTime& time = times[step->id];
    time.growth = plan.stages[s].growth;
    const sim::Stage& stage = plan.graph.stages[s];
    for (sim::TaskIndex t = stage.first_task; t < stage.first_task + stage.task_count; ++t) {
      const double fetch_wait = step->cost.fetch_wait_per_byte.count() * plan.sizes[t].read;
      time.fetch_wait += fetch_wait;
      time.work += modelled_time(step->cost, plan.sizes[t]).count() - fetch_wait;
    }
    // Runs divide their time differently between warm-up and work, so compare the sum.
    time.work += step->cost.warmup.count() *
                 std::min<double>(stage.task_count, hardware.executors * plan.slots_per_executor);
  }
  return times;
}

/// ln(true / predicted) = level + a ln(concurrency ratio) + b ln(growth), over the runs of one step.
class Trend {
 public:
  Trend() { observe(0, 0, 1, 1); }

  void observe(double log_crowding, double log_growth, double predicted, double real) {
    constexpr double least_seconds = 1e-3;
    if (predicted < least_seconds || real < least_seconds) return;
    rows_.push_back({log_crowding, log_growth, std::log(real / predicted)});
  }

  struct Fitted {
    double level = 1, crowding = 0, growth = 0;
  };

  /// `noise` is between like runs, and `doubt` is the prior's on each exponent.
  Fitted fit(double noise, Prior crowding, double growth_doubt) const {
    // regress() keeps coefficients above zero, so they are fitted as offsets from below their range.
    constexpr double offset = 10;
    Observations observations;
    for (const auto& row : rows_) {
      observations.x.insert(observations.x.end(), {1.0, row[0], row[1]});
      observations.y.push_back(row[2] + offset * (1 + row[0] + row[1]));
      observations.noise.push_back(noise);
    }
    const auto fitted = regress(
        observations, {{offset, 1}, {offset + crowding.value, crowding.deviation}, {offset, growth_doubt}});
    return {std::exp(fitted[0] - offset), fitted[1] - offset, fitted[2] - offset};
  }

 private:
  std::vector<std::array<double, 3>> rows_;
};

/// The first of the runs whose input is about the median. An event log beats a driver log.
std::size_t typical_run(std::span<const FittedRun> runs, std::optional<std::size_t> left_out = {}) {
  const auto counts = [&](std::size_t r) {
    return r != left_out && runs[r].workload.evidence == Evidence::event_log;
  };
  std::vector<double> inputs;
  for (std::size_t r = 0; r < runs.size(); ++r) {
    if (counts(r)) inputs.push_back(runs[r].input.real());
  }
  const double middle = median(std::move(inputs));
  for (std::size_t r = 0; r < runs.size(); ++r) {
    if (counts(r) && std::abs(runs[r].input.real() - middle) <= 0.02 * middle) return r;
  }
  return left_out == 0U ? 1 : 0;
}

double relative_input(const FittedRun& base, const FittedRun& other) {
  return base.input > Bytes(0) && other.input > Bytes(0) ? other.input / base.input : 1;
}

/// The settings that the script gave one value wherever it set them.
Properties pinned_throughout(const Workload& workload) {
  Properties pinned;
  std::set<std::string> varying;
  for (const Action& action : workload.actions) {
    for (const auto& setting : action.settings) {
      if (pinned.insert(setting).first->second != setting.second) varying.insert(setting.first);
    }
  }
  for (const std::string& key : varying) pinned.erase(key);
  return pinned;
}

/// What another run shows of one of the base's steps.
struct Match {
  StepId id{};
  ColdTiming timing;
  double crowding = 0;
  StepTime ours, theirs;  ///< As the base predicts that run, and as it ran.
  bool we_are_limited = false, they_are_limited = false;
  std::optional<SourceId> does_not_split;
};

std::vector<Match> compare(const FittedRun& base, const Signatures& steps, const FittedRun& other,
                           const glue::Catalogue& catalogue) {
  const double base_remote =
      spark::remote_share(glue::resolve_cluster(catalogue, base.workload.baseline, {}).hardware.executors);
  const spark::Hardware hardware = glue::resolve_cluster(catalogue, other.workload.baseline, {}).hardware;
  const auto real = step_times(other.workload, hardware, {});
  const auto predicted = step_times(base.workload, hardware, as_question(base, other));
  std::vector<Match> matches;
  matches.reserve(steps.size());
  for (const auto& [signature, theirs] : by_signature(other.workload)) {
    const auto found = steps.find(signature);
    if (found == steps.end() || !predicted.contains(found->second->id) || !real.contains(theirs->id))
      continue;
    const Step& ours = *found->second;
    Match& match = matches.emplace_back(
        Match{ours.id, other.timings[static_cast<std::size_t>(theirs->id)],
              std::log(theirs->recorded.concurrency / ours.recorded.concurrency), predicted.at(ours.id),
              real.at(theirs->id), !limits_of(ours).empty(), !limits_of(*theirs).empty()});
    match.timing.scale = theirs->read.records / std::max(1.0, ours.read.records);
    match.timing.sizes.clear();
    match.ours.fetch_wait = match.ours.fetch_wait * spark::remote_share(hardware.executors) / base_remote;
    // One run with a task larger than any split settles that the files do not split.
    const auto* scan = ours.rule<FileScan>();
    const auto their_source = source_of(*theirs);
    if (scan != nullptr && their_source && !other.workload.source(*their_source).splittable &&
        base.workload.source(scan->source).file_count() >= std::ssize(ours.recorded.samples))
      match.does_not_split = scan->source;
  }
  return matches;
}

/// A run to learn from, and how it compares with the base, if that is known already.
struct Other {
  const FittedRun* run = nullptr;
  const std::vector<Match>* matches = nullptr;
};

void learn_from(FittedRun& base, std::span<const Other> others, const glue::Catalogue& catalogue,
                std::vector<std::vector<ColdTiming>>& timings) {
  const Signatures steps = by_signature(base.workload);
  struct Lessons {
    Trend work, fetch_wait;
    double widest = 0;
    bool saturated = false;
  };
  std::vector<Lessons> by_step(timings.size());
  bool is_changed = false;
  for (const Other& other : others) {
    const bool is_known = other.matches != nullptr && !is_changed;
    const std::vector<Match> anew =
        is_known ? std::vector<Match>() : compare(base, steps, *other.run, catalogue);
    for (const Match& match : is_known ? *other.matches : anew) {
      if (match.timing.seconds > 0) timings[static_cast<std::size_t>(match.id)].push_back(match.timing);
      // Behind a measured limit, task times are those of an idle database, and the limit has the rest.
      if (match.we_are_limited) continue;
      Lessons& lessons = by_step[static_cast<std::size_t>(match.id)];
      if (match.they_are_limited) {
        lessons.saturated = true;
        continue;
      }
      lessons.widest = std::max(lessons.widest, std::abs(match.crowding));
      lessons.work.observe(match.crowding, std::log(match.ours.growth), match.ours.work, match.theirs.work);
      lessons.fetch_wait.observe(match.crowding, 0, match.ours.fetch_wait, match.theirs.fetch_wait);
      if (match.does_not_split)
        is_changed |= std::exchange(base.workload.source(*match.does_not_split).splittable, false);
    }
  }
  for (Step& step : steps_of(base.workload)) {
    // Assumed: like runs differ by 5% in work, and by 30% in fetch wait, which others' traffic moves.
    constexpr double noise = 0.05;
    const Lessons& lessons = by_step[static_cast<std::size_t>(step.id)];
    double& doubt = step.cost.contention_doubt;
    const Prior contention =
        lessons.saturated ? Prior{1, 0.08} : Prior{step.cost.contention, std::max(0.08, doubt)};
    const Trend::Fitted working = lessons.work.fit(noise, contention, 0.08);
    if (doubt > 0 && (lessons.saturated || lessons.widest * doubt > noise)) {
      doubt = std::min(doubt, noise / std::max(noise, lessons.widest));
      base.workload.notes.remove(Code::database_unknown);
    }
    const Seconds fetch_rate = step.cost.fetch_wait_per_byte;
    scale_work(step.cost, working.level);
    step.cost.contention = std::clamp(working.crowding, -0.1, 1.0);
    step.cost.growth = std::clamp(working.growth, -0.3, 0.5);
    const Trend::Fitted waiting = lessons.fetch_wait.fit(0.3, {step.cost.fetch_contention, 0.5}, 0);
    step.cost.fetch_wait_per_byte = fetch_rate * waiting.level;
    step.cost.fetch_contention = std::clamp(waiting.crowding, 0.0, 1.0);
  }
}

FittedRun combined(FittedRun base, std::span<const Other> others, const glue::Catalogue& catalogue) {
  std::vector<std::vector<ColdTiming>> timings;
  for (ColdTiming& timing : base.timings) timings.emplace_back().push_back(std::move(timing));
  if (!others.empty()) learn_from(base, others, catalogue, timings);
  fit_steady_rates(base.workload, timings);
  if (!others.empty()) base.workload.notes.add(Code::several_runs, others.size() + 1);
  for (const Other& other : others) {
    base.workload.runs.push_back(other.run->workload.runs.front());
    base.workload.runs.back().data_scale = relative_input(base, *other.run);
  }
  return base;
}

}  // namespace

FittedRun combine(std::vector<FittedRun> runs, const glue::Catalogue& catalogue) {
  FittedRun& base = runs[typical_run(runs)];
  std::vector<Other> others;
  for (const FittedRun& run : runs) {
    if (&run != &base) others.push_back({&run});
  }
  return combined(std::move(base), others, catalogue);
}

void leave_each_out(std::span<const FittedRun> runs, const glue::Catalogue& catalogue,
                    const ForEach& for_each, const std::function<void(std::size_t, FittedRun)>& use) {
  // Whichever run is left out, the typical one is among the same few, so each comparison is made once.
  std::vector<std::size_t> bases(runs.size());
  for (std::size_t r = 0; r < runs.size(); ++r) bases[r] = typical_run(runs, r);
  std::map<std::size_t, std::vector<std::vector<Match>>> comparisons;
  for (const std::size_t base : std::set(bases.begin(), bases.end())) {
    if (std::count(bases.begin(), bases.end(), base) < 2) continue;
    const Signatures steps = by_signature(runs[base].workload);
    std::vector<std::vector<Match>>& matches = comparisons.try_emplace(base, runs.size()).first->second;
    for_each(runs.size(), [&](std::size_t r) {
      if (r != base) matches[r] = compare(runs[base], steps, runs[r], catalogue);
    });
  }
  for_each(runs.size(), [&](std::size_t left_out) {
    const auto known = std::as_const(comparisons).find(bases[left_out]);
    std::vector<Other> others;
    for (std::size_t r = 0; r < runs.size(); ++r) {
      if (r != left_out && r != bases[left_out])
        others.push_back({&runs[r], known != comparisons.cend() ? &known->second[r] : nullptr});
    }
    use(left_out, combined(runs[bases[left_out]], others, catalogue));
  });
}

Config as_question(const FittedRun& base, const FittedRun& other) {
  const Baseline& ours = base.workload.baseline;
  const Baseline& theirs = other.workload.baseline;
  Config config{.workers = theirs.config.workers,
                .conf = theirs.config.conf,
                .data_scale = relative_input(base, other),
                .auto_scaling = theirs.config.auto_scaling};
  if (theirs.local) config.workers.reset();
  if (theirs.config.worker_type != ours.config.worker_type) config.worker_type = theirs.config.worker_type;
  if (!config.worker_type && theirs.executor_cores != ours.executor_cores)
    config.executor_cores = theirs.executor_cores;
  if (theirs.config.glue_version != ours.config.glue_version)
    config.glue_version = theirs.config.glue_version;
  if (config.worker_type || theirs.executor_heap != ours.executor_heap) {
    config.conf["spark.executor.memory"] = fmt::format("{}b", theirs.executor_heap->count());
  }
  for (const auto& pinned : pinned_throughout(other.workload))
    config.conf.insert_or_assign(pinned.first, pinned.second);
  // What only the base set goes back to its default.
  const int cores = (*theirs.config.workers - 1) * *theirs.executor_cores;
  for (const Properties& set : {ours.config.conf, pinned_throughout(base.workload)}) {
    for (const auto& setting : set) {
      if (const auto value = spark::default_value(setting.first, cores))
        config.conf.try_emplace(setting.first, *value);
    }
  }
  return config;
}

}  // namespace gluesim::fit
