#include "models/predict/task_times.h"

#include <unordered_map>

#include "models/base/error.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/predict/residuals.h"
#include "models/spark/connections.h"
#include "sim/counted.h"

namespace gluesim::predict {
namespace {

using workload::Step, workload::TaskSize;

/// Spark's UI marks an executor whose garbage collection takes over this share of its tasks' time.
constexpr double heavy_gc_share = 0.1;

Duration bounded(double seconds) {
  // Keeps every sum of task times inside the engine's 64 bits.
  constexpr double most_seconds = 1e9;
  if (!(seconds <= most_seconds)) throw InputError("a task would run for over 30 years; ask for less data");
  return from_seconds(std::max(0.0, seconds));
}

/// Adds `seconds(i)` to the tasks of each entry i of the stage.
template <class Extra>
void lengthen(spark::Plan& plan, sim::StageIndex stage, Extra seconds) {
  std::size_t i = 0;
  for (Duration& task : plan.rows_of(plan.graph.durations, stage))
    task = bounded(to_seconds(task) + to_seconds(from_seconds(std::clamp(seconds(i++), -2e9, 2e9))));
}

/// The recorded run's work, over that of these tasks.
double recorded_share(const spark::Plan& plan, sim::StageIndex stage) {
  const Step& step = *plan.stages[stage].step;
  const double growth = plan.stages[stage].growth;
  if (growth <= 1 || plan.sizes_of(stage).empty()) return 1;
  const double all =
      1e-9 + plan.sum(stage, [&](const TaskSize& size) { return modelled_time(step.cost, size).count(); });
  const double for_tasks = plan.sum(stage, [&](const TaskSize& size) {
    return modelled_time(step.cost, {.files = size.files, .output_files = size.output_files}).count();
  });
  const double tasks =
      std::max<double>(1, step.recorded.samples.size()) / static_cast<double>(plan.tasks_in(stage));
  return std::min(1.0, (for_tasks * tasks + (all - for_tasks) / growth) / all);
}

void time_stage(const Site& site, spark::Plan& plan, sim::StageIndex stage) {
  spark::PlannedStage& planned = plan.stages[stage];
  planned.fetch_wait = {};
  const Step& step = *planned.step;
  const std::span<const TaskSize> sizes = plan.sizes_of(stage);
  const std::span<const sim::TaskIndex> counts = plan.counts_of(stage);
  workload::TaskCost cost = step.cost;
  double slowdown = cost.growth == 0 ? 1 : std::pow(planned.growth, cost.growth);
  if (step.recorded.concurrency > 0) {
    const int executors = site.cluster.hardware.executors;
    const double slots = 1.0 * executors * plan.slots_per_executor;
    const double at_once = cost.contention_doubt > 0
                               ? spark::connections_held(plan.sum(stage, spark::connects), slots)
                               : std::min(slots, static_cast<double>(plan.tasks_in(stage)));
    const double crowding = at_once / step.recorded.concurrency;
    const double contention = std::pow(crowding, cost.contention);
    slowdown *= contention;
    cost.fetch_wait_per_byte *=
        std::pow(crowding, cost.fetch_contention) / contention * spark::remote_share(executors) /
        spark::remote_share(site.workload.baseline.config.workers.value_or(executors + 1) - 1);
  }
  // What a cold JVM added to the recorded work, it adds only once.
  const double recorded = cost.prior_share > 0 ? recorded_share(plan, stage) : 1;
  const double cold = 1 + (cost.cold_factor - 1) * recorded;
  const double luck_kept = 1 - cost.prior_share * (1 - cost.cold_factor * recorded / std::max(1e-9, cold));
  slowdown *= cold;
  const bool carried = !step.recorded.samples.empty() && !planned.recorded_tasks;
  auto residuals = carried ? std::optional(Residuals(plan, stage)) : std::nullopt;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const double seconds = modelled_time(cost, sizes[i]).count();
    const double factor = carried                  ? residuals->next_factor(sizes[i].read, seconds, counts[i])
                          : planned.recorded_tasks ? step.recorded.samples[i].factor
                                                   : 1;
    plan.graph.durations.push_back(bounded(seconds * (1 + (factor - 1) * luck_kept) * slowdown));
    planned.fetch_wait += cost.fetch_wait_per_byte * (sizes[i].read * slowdown * counts[i]);
  }
}

/// Also refuses a plan whose sum of times the engine's 64 bits could not hold.
void apply_engine_speed(double speed, sim::TaskGraph& graph) {
  constexpr double most_seconds = 1e11;
  double seconds = 0;
  auto count = graph.counts.begin();
  for (Duration& duration : graph.durations) {
    seconds += to_seconds(duration) / speed * *count++;
    if (seconds > most_seconds)
      throw InputError("the job's tasks would take over 3,000 years in all; ask for less data");
    if (speed != 1) duration = from_seconds(to_seconds(duration) / speed);
  }
  for (sim::Stage& stage : graph.stages) stage.warmup = from_seconds(to_seconds(stage.warmup) / speed);
}

/// Glue's workers are slower than a developer's machine, and wait for S3 where it had a disk.
void move_to_glue(const Site& site, spark::Plan& plan) {
  const double slowdown = site.assumed("local_speed");
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    if (plan.stages[stage].step == nullptr) continue;
    Duration& warmup = plan.graph.stages[stage].warmup;
    warmup = bounded(to_seconds(warmup) * slowdown);
    const double wait = std::max(
        0.0, workload::s3_request.count() - slowdown * plan.stages[stage].step->cost.per_file.count());
    lengthen(plan, stage, [&](std::size_t i) {
      return to_seconds(plan.times_of(stage)[i]) * (slowdown - 1) + wait * plan.sizes_of(stage)[i].files;
    });
  }
}

void add_failed_attempts(spark::Plan& plan, Deployment& deployment) {
  Duration lost{};
  for (std::size_t s = 0; s < plan.stages.size(); ++s) {
    if (!plan.stages[s].recorded_tasks) continue;
    const sim::Stage& stage = plan.graph.stages[s];
    for (const workload::FailedAttempts& failed : plan.stages[s].step->recorded.failures) {
      if (failed.task >= stage.task_count) continue;
      plan.graph.durations[stage.first_task + failed.task] += failed.time;
      lost += failed.time;
    }
  }
  if (lost == Duration::zero()) return;
  deployment.notes.add(Code::failed_attempts_replayed, lost);
}

/// How much sooner a copy of each task would end. It has the same data, so it escapes only the
/// slowness that the task's size does not explain.
std::vector<Duration> gains_of_copies(const spark::Plan& plan) {
  std::vector<Duration> gains(plan.graph.durations.size());
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    const auto sizes = plan.sizes_of(stage);
    if (sizes.empty()) continue;
    const sim::TaskIndex first = plan.graph.stages[stage].first_task;
    const std::span<const Duration> durations = plan.times_of(stage);
    std::vector<sim::Counted<double>> bytes, times;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const sim::TaskIndex count = plan.counts_of(stage)[i];
      bytes.emplace_back(1 + sizes[i].read + sizes[i].shuffle_written + sizes[i].output, count);
      times.emplace_back(to_seconds(durations[i]), count);
    }
    const auto middle = static_cast<std::uint64_t>(plan.tasks_in(stage) - 1) / 2;
    const double usual_bytes = sim::nth_of(bytes, middle), usual_time = sim::nth_of(std::move(times), middle);
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const double explained = usual_time * std::max(1.0, bytes[i].first / usual_bytes);
      gains[first + i] = from_seconds(std::max(0.0, to_seconds(durations[i]) - explained));
    }
  }
  return gains;
}

/// The collector runs about as often as the heap fills, so its time beyond the usual follows the heap
/// that each slot has. Past a factor of four that is no longer a safe guess.
void add_garbage_collection(const Site& site, spark::Plan& plan, Notes& notes) {
  const std::optional<Bytes> recorded = site.workload.capacity.heap_per_slot;
  const Bytes heap_per_slot = plan.settings.memory.executor_heap / plan.slots_per_executor;
  if (!recorded || heap_per_slot == *recorded) return;
  const double tighter = std::min(4.0, recorded->real() / std::max(1.0, heap_per_slot.real()));
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    const double heavy =
        plan.stages[stage].step ? plan.stages[stage].step->cost.gc_share - heavy_gc_share : 0;
    if (heavy <= 0) continue;
    lengthen(plan, stage,
             [&](std::size_t i) { return to_seconds(plan.times_of(stage)[i]) * heavy * (tighter - 1); });
    notes.add(Code::heavy_gc);
  }
}

double seconds_per_spilled_byte(const Site& site, const Step& step, Notes& notes) {
  if (site.chosen("spill_bytes_per_second")) return 1 / site.assumed("spill_bytes_per_second");
  if (step.cost.per_spilled_byte <= Seconds(0)) notes.add(Code::assumed_spill_rate);
  return (step.cost.per_spilled_byte > Seconds(0) ? step.cost.per_spilled_byte.count()
                                                  : 1 / site.assumed("spill_bytes_per_second")) /
         site.assumed("engine_speed");
}

void add_spill(const Site& site, const spark::MemoryEffects& effects, spark::Plan& plan, Notes& notes) {
  for (const spark::MemoryEffects::Spill& spill : effects.spills) {
    const double rate = seconds_per_spilled_byte(site, *plan.stages[spill.stage].step, notes);
    lengthen(plan, spill.stage, [&](std::size_t i) { return spill.by_task[i] * rate; });
    plan.stages[spill.stage].spilled = spill.total;
    plan.stages[spill.stage].spilling = Seconds(spill.total.real() * rate);
  }
}

/// A missing partition is read from disk or computed again, and so are the missing ones that it came from.
void add_cache_misses(const Site& site, const spark::MemoryEffects& effects, spark::Plan& plan,
                      Notes& notes) {
  std::unordered_map<sim::StageIndex, double> filling;
  for (const spark::MemoryEffects::CacheMiss& miss : effects.misses) {
    for (const sim::StageIndex filler : miss.fillers) {
      if (!filling.contains(filler)) filling[filler] = plan.task_seconds(filler);
    }
  }
  double most = 0;
  for (const spark::MemoryEffects::CacheMiss& miss : effects.misses) {
    double seconds = 0, of_parents = 0;
    for (const sim::StageIndex stage : miss.fillers) {
      const spark::PlannedStage& filler = plan.stages[stage];
      const workload::MemoryDemand& cache = filler.step->memory;
      // The filler writes the blocks and each reader reads them: half of a spill each.
      const double own = cache.cache_spills_to_disk
                             ? cache.cached.real() * filler.emitted_growth *
                                   seconds_per_spilled_byte(site, *filler.step, notes) / 2
                         : stage == miss.stage ? 0
                                               : filling[stage];
      const bool derived = !cache.cache_spills_to_disk && !caches_read(*filler.step).empty();
      seconds += own + (derived ? of_parents : 0);
      of_parents = std::max(of_parents, own);
    }
    // Spark runs the tasks whose blocks it has first.
    const double tasks = static_cast<double>(plan.tasks_in(miss.stage)),
                 each = seconds * site.workload.capacity.miss_factor.value_or(1) / tasks;
    double hits = (1 - miss.share) * tasks;
    lengthen(plan, miss.stage, [&](std::size_t i) {
      const double count = plan.counts_of(miss.stage)[i];
      hits -= count;
      return each * std::clamp(-hits / count, 0.0, 1.0);
    });
    plan.stages[miss.stage].missing = Seconds(each * miss.share * tasks);
    most = std::max(most, miss.share);
  }
  if (most > 0) notes.add(Code::cache_overflows, format_percent(std::max(most, 0.01)));
  if (most == 0 && site.workload.capacity.miss_factor) notes.add(Code::cache_now_fits);
}

void add_s3_shuffle(const Site& site, spark::Plan& plan, Notes& notes) {
  const bool recorded = site.from_log() && site.workload.baseline.config.s3_shuffle.value_or(false);
  if (recorded != site.cluster.s3_shuffle)
    notes.add(recorded ? Code::s3_shuffle_times_kept : Code::s3_shuffle);
  if (recorded || !site.cluster.s3_shuffle) return;
  const double rate = site.assumed("s3_shuffle_bytes_per_second"),
               block = site.assumed("s3_shuffle_block_seconds");
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    const bool reads = !plan.graph.stages[stage].shuffle_parents.empty();
    lengthen(plan, stage, [&](std::size_t i) {
      const TaskSize& size = plan.sizes_of(stage)[i];
      return (size.shuffle_written + (reads ? size.read : 0)) / rate + block * size.shuffle_blocks;
    });
  }
}

/// `gains` are from before spill was added, which a copy does not escape.
void add_speculation(const Site& site, const std::vector<Duration>& gains, spark::Plan& plan,
                     Deployment& deployment) {
  const spark::RetrySettings& retries = plan.settings.retries;
  deployment.cluster.speculation = spark::speculation_of(retries, site.cluster.spark_version);
  std::vector<Duration>& copies = plan.graph.copy_durations = plan.graph.durations;
  const workload::Properties& recorded = site.workload.baseline.config.conf;
  const auto setting = recorded.find("spark.speculation");
  // A run that speculated has recorded its winners, so their gains are already in its task times.
  if (site.from_log() && setting != recorded.end() && equal_ignoring_case(setting->second, "true")) return;
  for (std::size_t i = 0; i < copies.size(); ++i) copies[i] -= std::min(copies[i], gains[i]);
  deployment.notes.add(Code::speculative_copies);
}

}  // namespace

void time_by_cost_model(const Site& site, spark::Plan& plan) {
  std::vector<Duration>& durations = plan.graph.durations;
  durations.clear();
  durations.reserve(plan.sizes.size());
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    const spark::PlannedStage& planned = plan.stages[stage];
    for (const sim::TaskIndex task : planned.repeats) durations.push_back(durations[task]);
    if (planned.step && planned.repeats.empty()) time_stage(site, plan, stage);
  }
}

void time_tasks(const Site& site, spark::Plan& plan, Deployment& deployment) {
  time_by_cost_model(site, plan);
  apply_engine_speed(site.assumed("engine_speed"), plan.graph);
  if (deployment.is_recorded_run) add_failed_attempts(plan, deployment);
  const bool speculates = plan.settings.retries.speculation;
  const std::vector<Duration> gains = speculates ? gains_of_copies(plan) : std::vector<Duration>();
  add_garbage_collection(site, plan, deployment.notes);
  add_spill(site, deployment.effects, plan, deployment.notes);
  add_cache_misses(site, deployment.effects, plan, deployment.notes);
  if (site.cluster.hardware.replaces_local) move_to_glue(site, plan);
  add_s3_shuffle(site, plan, deployment.notes);
  if (speculates) add_speculation(site, gains, plan, deployment);
}

}  // namespace gluesim::predict
