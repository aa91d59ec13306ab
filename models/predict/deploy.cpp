#include "models/predict/deploy.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/error.h"
#include "models/base/text.h"
#include "models/predict/site.h"
#include "models/predict/task_times.h"
#include "models/spark/placement.h"

namespace gluesim::predict {
namespace {

void check_heaps(const Site& site, const spark::MemorySettings& memory) {
  const std::optional<Bytes>& ram = site.cluster.hardware.ram;
  for (const auto& [key, heap] : {std::pair("spark.executor.memory", memory.executor_heap),
                                  std::pair("spark.driver.memory", memory.driver_heap)}) {
    const bool set_by_user = site.cluster.asked.conf.contains(key) ||
                             (!site.from_log() && site.workload.baseline.config.conf.contains(key));
    if (!set_by_user) continue;
    if (ram && heap >= *ram) {
      throw InputError(
          fmt::format("{} of {:g} GiB does not fit in the {:g} GiB of {}; lower it, or use a larger type",
                      key, heap / gib(1), *ram / gib(1), site.cluster.worker_type));
    }
  }
}

double losses_per_hour(const glue::Cluster& cluster) {
  const bool flex = cluster.execution_class == workload::ExecutionClass::flex;
  return glue::assumed(cluster, "worker_losses_per_hour") +
         (flex ? glue::assumed(cluster, "flex_reclaims_per_worker_hour") : 0);
}

void prepare_for_failures(const Site& site, const spark::Plan& plan, Deployment& deployment) {
  sim::Failures& failures = deployment.cluster.failures;
  failures.max_task_failures =
      static_cast<std::uint32_t>(std::max(1, plan.settings.retries.max_task_failures));
  failures.restarts = static_cast<std::uint32_t>(site.cluster.max_retries);
  failures.restart_delay = from_seconds(site.assumed("retry_delay_seconds"));
  if (const double losses = losses_per_hour(site.cluster); losses > 0) {
    deployment.notes.add(Code::workers_lost, losses);
  }
  if (site.assumed("task_failure_rate") > 0) {
    deployment.notes.add(Code::task_failures);
  }
}

void warn_of_idle_settings(const glue::Cluster& cluster, Deployment& deployment) {
  for (const auto& setting : cluster.asked.conf) {
    if (!deployment.cluster.allocation && setting.first.starts_with("spark.dynamicAllocation.") &&
        spark::is_modelled(setting.first)) {
      deployment.notes.add(Code::setting_needs_auto_scaling, setting.first);
    }
    if (!deployment.cluster.speculation && setting.first.starts_with("spark.speculation.") &&
        spark::is_modelled(setting.first))
      deployment.notes.add(Code::setting_needs_speculation, setting.first);
  }
}

/// Whether a spill or a cache miss might go away, were a stage to find more executors there than it asks for.
bool turns_on_placement(const spark::MemoryEffects& effects, const spark::Plan& plan, int ceiling) {
  const auto could_have_more = [&](sim::StageIndex stage) { return plan.stages[stage].executors < ceiling; };
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    const workload::Step* step = plan.stages[stage].step;
    const bool caches = step != nullptr && step->memory.cached > Bytes(0);
    if (caches && could_have_more(stage)) return !effects.misses.empty() || !effects.spills.empty();
  }
  return std::any_of(effects.spills.begin(), effects.spills.end(),
                     [&](const auto& spill) { return could_have_more(spill.stage); });
}

/// Task times need them, and they need the executors that Auto Scaling has at each stage. A rehearsal breaks
/// that circle.
spark::MemoryEffects memory_effects(const Site& site, const Deployment& deployment, spark::Plan& plan) {
  spark::MemoryEffects at_worst = spark::memory_effects(site.workload, plan);
  if (!turns_on_placement(at_worst, plan, site.cluster.hardware.executors)) return at_worst;
  time_by_cost_model(site, plan);
  run_plan(site.cluster, deployment, plan);
  return spark::memory_effects(site.workload, plan);
}

}  // namespace

Deployment deploy(const workload::Workload& workload, const glue::Cluster& cluster, spark::Plan& plan,
                  bool replay) {
  const Site site{workload, cluster, replay};
  check_heaps(site, plan.settings.memory);
  Deployment deployment;
  place_executors(site, plan, deployment);
  prepare_for_failures(site, plan, deployment);
  deployment.effects = memory_effects(site, deployment, plan);
  time_tasks(site, plan, deployment);
  warn_of_idle_settings(cluster, deployment);
  add_shared_limits(site, plan, deployment);
  return deployment;
}

sim::Run run_plan(const glue::Cluster& cluster, const Deployment& deployment, spark::Plan& plan,
                  bool keep_timeline) {
  try {
    sim::Run run = sim::simulate(plan.graph, deployment.cluster,
                                 {.keep_timeline = keep_timeline, .count_executors = cluster.auto_scaling});
    spark::place_as_in(run, cluster.hardware, plan);
    return run;
  } catch (const sim::Stalled& stalled) {
    throw InputError(fmt::format("the job cannot finish on this cluster: {}", stalled.what()));
  }
}

bool has_mishaps(const glue::Cluster& cluster) {
  return losses_per_hour(cluster) > 0 || glue::assumed(cluster, "task_failure_rate") > 0;
}

sim::Cluster draw_mishaps(const Deployment& deployment, const glue::Cluster& cluster, Duration expected_time,
                          std::uint64_t seed) {
  // A run that is this many times late has missed any deadline, and need lose no more workers.
  constexpr int hopeless = 10;
  sim::Cluster drawn = deployment.cluster;
  drawn.failures.task_rate = glue::assumed(cluster, "task_failure_rate");
  drawn.failures.executor_losses_per_second = losses_per_hour(cluster) / 3600;
  drawn.failures.losses_until =
      std::min(cluster.timeout, hopeless * std::min(expected_time, cluster.timeout));
  drawn.failures.seed = seed;
  return drawn;
}

}  // namespace gluesim::predict
