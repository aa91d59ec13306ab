#include "models/fit/memory/death.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/fit/fit.h"
#include "models/glue/cluster.h"
#include "models/spark/pressure.h"

namespace gluesim::fit {
namespace {

using recording::Recording;
using recording::Stage;
using workload::Capacity;
using workload::NeededBy;

struct Sign {
  std::string_view words;
  Capacity capacity;
};

/// The more telling come first: a full heap also crashes Python workers, and has its container killed.
constexpr Sign signs[] = {
    {"No space left on device", Capacity::disk},
    {"spark.driver.maxResultSize", Capacity::result_size},
    {"Cannot broadcast the table that is larger than", Capacity::broadcast_size},
    {"Not enough memory to build and broadcast", Capacity::driver_heap},
    {"memory to build hash", Capacity::execution_memory},
    {"SparkOutOfMemoryError", Capacity::execution_memory},
    {"UNABLE_TO_ACQUIRE_MEMORY", Capacity::execution_memory},
    {"OutOfMemoryError: Direct buffer memory", Capacity::python_memory},
    {"OutOfMemoryError", Capacity::executor_heap},
    {"exited with code 52", Capacity::executor_heap},  // SparkExitCode.OOM
    {"exit code 52", Capacity::executor_heap},
    {"Exit status: 52", Capacity::executor_heap},
    {"MemoryError", Capacity::python_memory},
    {"Container killed by YARN for exceeding", Capacity::python_memory},
    {"OOMKilled", Capacity::python_memory},
    {"exited with code 137", Capacity::python_memory},
    {"exit code 137", Capacity::python_memory},
    {"Python worker exited unexpectedly", Capacity::python_memory},
};

/// A dead run needed more than it had. With a good run to go by, it is given at least this much more.
constexpr double bare_excess = 1.01;
constexpr double least_excess = 1.25;

std::optional<Death> first_sign(std::span<const std::string_view> messages) {
  for (const Sign& sign : signs) {
    for (const std::string_view message : messages) {
      if (!contains(message, sign.words)) continue;
      return Death{sign.capacity,
                   sign.capacity == Capacity::disk ? NeededBy::whole_cluster : NeededBy::one_process,
                   "the driver", std::string(sign.words)};
    }
  }
  return std::nullopt;
}

bool is_on_driver(Capacity capacity) {
  return capacity == Capacity::driver_heap || capacity == Capacity::result_size ||
         capacity == Capacity::broadcast_size;
}

/// The last stage that had trouble and did not get over it.
const Stage* fatal_stage(const Recording& run) {
  std::set<int> recovered;
  for (auto stage = run.stages.rbegin(); stage != run.stages.rend(); ++stage) {
    if (stage->completed && !stage->failure) recovered.insert(stage->id);
    if (!recovered.contains(stage->id) && (stage->failure || !stage->task_errors.empty())) return &*stage;
  }
  return nullptr;
}

/// Whether the stage's tasks were short all together, and not one or a few that stand out.
bool crowded_out(const Recording& run, int stage_id) {
  int tasks = 0;
  int succeeded = 0;
  for (const Stage& attempt : run.stages) {
    if (attempt.id != stage_id) continue;
    tasks = std::max(tasks, attempt.task_count);
    for (const recording::Task& task : attempt.tasks)
      succeeded += task.end == recording::TaskEnd::succeeded ? 1 : 0;
  }
  return tasks > 1 && 2 * succeeded < tasks;
}

std::optional<Death> death_in_stage(const Recording& run, const Stage& fatal) {
  std::vector<std::string_view> messages;
  Time began = fatal.submitted;
  for (const Stage& attempt : run.stages) {
    if (attempt.id != fatal.id) continue;
    began = std::min(began, attempt.submitted);
    if (attempt.failure) messages.emplace_back(*attempt.failure);
    messages.insert(messages.end(), attempt.task_errors.begin(), attempt.task_errors.end());
  }
  for (const recording::Executor& executor : run.executors) {
    if (executor.removed >= began) messages.emplace_back(executor.removal_reason);
  }
  std::optional<Death> death = first_sign(messages);
  if (!death) return std::nullopt;
  death->where = fmt::format("stage {}", fatal.id);
  if (!is_on_driver(death->capacity) && death->capacity != Capacity::disk && crowded_out(run, fatal.id)) {
    death->needed_by = NeededBy::every_slot;
  }
  return death;
}

/// The bytes that each stage read from its sources and shuffled, in the order of the stages' ids.
std::vector<double> volumes(const Recording& run) {
  std::map<int, double> by_id;
  for (const Stage& stage : run.stages) {
    if (stage.failure || !stage.completed) break;
    for (const recording::Task& task : stage.tasks) {
      if (task.end != recording::TaskEnd::succeeded) continue;
      by_id[stage.id] += (task.metrics().input + task.metrics().shuffle_written).real();
    }
  }
  std::vector<double> in_order;
  in_order.reserve(by_id.size());
  for (const auto& entry : by_id) in_order.push_back(entry.second);
  return in_order;
}

/// The dead run's data over the good run's, in the stages that both completed.
double data_growth(const Recording& dead, const Recording& good) {
  const std::vector<double> now = volumes(dead);
  const std::vector<double> before = volumes(good);
  double now_total = 0;
  double before_total = 0;
  for (std::size_t i = 0; i < std::min(now.size(), before.size()); ++i) {
    now_total += now[i];
    before_total += before[i];
  }
  return before_total > 0 ? std::max(1.0, now_total / before_total) : 1;
}

/// The types that have enough, at the dead run's number of workers.
std::string types_that_may_help(const workload::Shortage& shortage, const glue::Cluster& dead,
                                const spark::Settings& settings, const glue::Catalogue& catalogue) {
  std::vector<std::string> names;
  std::size_t on_offer = 0;
  for (const glue::WorkerType& type : catalogue.worker_types) {
    if (type.use != glue::Use::batch || !glue::at_least(dead.glue_version, type.since)) continue;
    ++on_offer;
    spark::MemorySettings memory = settings.memory;
    memory.executor_heap = memory.driver_heap = type.heap;
    const spark::Hardware hardware{.ram = type.ram, .free_disk = type.free_disk};
    const double need =
        shortage.on_each(dead.hardware.executors, std::max(1, type.cores / settings.task_cpus));
    if (need < spark::limit_of(shortage.capacity, hardware, memory)) names.push_back(type.name);
  }
  if (names.size() == on_offer) return "any worker type at its full size";
  return names.empty() ? "no worker type" : list_of(names, "or");
}

std::string advice(const workload::Shortage& shortage, const std::string& types) {
  switch (shortage.capacity) {
    case Capacity::result_size:
      return "No worker count or type can help. Raising spark.driver.maxResultSize may, or writing the "
             "result out.";
    case Capacity::broadcast_size:
      return "No worker count or type can help. Shuffle the join: drop its broadcast hint, or lower "
             "spark.sql.autoBroadcastJoinThreshold.";
    case Capacity::driver_heap:
      return fmt::format(
          "More workers cannot help. What may: {}, or collecting, broadcasting or listing less.", types);
    case Capacity::disk:
      return fmt::format(
          "Fewer workers cannot help, nor more memory. What may: more workers, unless one task "
          "filled the disk; the S3 shuffle plugin; or {}.",
          types);
    default:
      break;
  }
  if (shortage.needed_by == NeededBy::every_slot) {
    return fmt::format(
        "Most tasks were short, so a type with the same memory for each slot cannot help. What may: "
        "{}; fewer slots (spark.task.cpus=2); or more partitions.",
        types);
  }
  return fmt::format(
      "One task or a few were short, so more workers cannot help. What may: {}, or splitting the hot key.",
      types);
}

}  // namespace

std::optional<Death> read_error(std::string_view message) {
  std::optional<Death> death = first_sign({&message, 1});
  if (!death || is_on_driver(death->capacity)) return death;
  if (contains(message, "Lost task") || contains(message, "stage failure") || contains(message, "xecutor ")) {
    death->where = "an executor";
  } else if (death->capacity != Capacity::disk) {
    death->capacity = Capacity::driver_heap;
  }
  return death;
}

std::optional<Death> find_death(const Recording& run) {
  const bool last_query_failed = !run.executions.empty() && run.executions.back().failure;
  if (run.ending != recording::Ending::failed && run.ending != recording::Ending::cut_off &&
      !last_query_failed) {
    return std::nullopt;
  }
  if (const Stage* fatal = fatal_stage(run)) {
    if (auto death = death_in_stage(run, *fatal)) return death;
  }
  if (last_query_failed) {
    if (auto death = read_error(*run.executions.back().failure)) return death;
  }
  return run.jobs.empty() || !run.jobs.back().failure ? std::nullopt : read_error(*run.jobs.back().failure);
}

void record_death(workload::Workload& workload, const Death& death, const Recording& dead,
                  const std::optional<GoodRun>& good, const glue::Catalogue& catalogue) {
  const workload::Baseline baseline = good ? recover_structure(dead, catalogue).baseline : workload.baseline;
  const glue::Cluster cluster = glue::resolve_cluster(catalogue, baseline, {});
  const spark::Settings settings =
      spark::with_properties(spark::default_settings(cluster.hardware), baseline.config.conf);
  const double had = spark::limit_of(death.capacity, cluster.hardware, settings.memory);
  const std::string died =
      fmt::format("{} ran out of {} in {} ({}).", good ? dead.path : "The run",
                  spark::describe(death.capacity), death.where, in_quotes(death.evidence));
  if (!std::isfinite(had)) {
    workload.notes.add(Code::died_with_unknown_limit, died);
    return;
  }

  workload::Shortage shortage{.capacity = death.capacity, .needed_by = death.needed_by, .where = death.where};
  double excess = bare_excess;
  std::string bound = "That is only a lower bound, and its later stages are unknown.";
  if (good) {
    shortage.data_scale = data_growth(dead, good->run);
    // The good run fitted, so in proportion to the data this much would have done.
    const double enough = shortage.data_scale * (std::isfinite(good->limit) ? good->limit / had : 1);
    const double estimated = enough * good->share;
    excess = std::max(least_excess, estimated > 1 ? estimated : enough);
    bound = fmt::format("Going by the good run it needs about {}, which every prediction now allows for.",
                        format_size(Bytes::nearest(std::min(had * excess, 1e18))));
    const auto grows = [](const workload::Source& source) { return !source.lookup; };
    if (shortage.data_scale > 1.1 && std::any_of(workload.sources.begin(), workload.sources.end(), grows)) {
      // The cluster is for the run that died, which a Timeout that suits the good run would stop.
      workload.changes.data_scale = shortage.data_scale;
      bound += fmt::format(
          " It had {:.3g} times the data, and so do the figures; ‹data_scale=1› gives the good run's.",
          shortage.data_scale);
    }
  }
  double need = had * excess;
  if (death.needed_by == NeededBy::every_slot)
    need /= std::max(1, cluster.hardware.cores / settings.task_cpus);
  if (death.needed_by == NeededBy::whole_cluster) need *= cluster.hardware.executors;
  shortage.need = Bytes::nearest(std::min(need, 1e18));
  workload.notes.add(Code::died_of_shortage, died, Bytes::nearest(had), bound,
                     advice(shortage, types_that_may_help(shortage, cluster, settings, catalogue)));
  workload.capacity.shortage = std::move(shortage);
}

}  // namespace gluesim::fit
