#include "models/predict/deploy.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/error.h"
#include "models/base/text.h"
#include "models/predict/site.h"
#include "models/predict/task_times.h"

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

}  // namespace

Deployment deploy(const workload::Workload& workload, const glue::Cluster& cluster, spark::Plan& plan,
                  bool replay) {
  const Site site{workload, cluster, replay};
  check_heaps(site, plan.settings.memory);
  Deployment deployment;
  place_executors(site, plan, deployment);
  prepare_for_failures(site, plan, deployment);
  const spark::MemoryEffects effects = spark::memory_effects(workload, plan);
  time_tasks(site, effects, plan, deployment);
  warn_of_idle_settings(cluster, deployment);
  add_shared_limits(site, plan, deployment);
  deployment.verdict = judge_capacity(site, plan, effects);
  return deployment;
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
