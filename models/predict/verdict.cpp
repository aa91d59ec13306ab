#include <fmt/core.h>

#include <algorithm>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/predict/site.h"
#include "models/spark/growth.h"
#include "models/spark/pressure.h"

namespace gluesim::predict {
namespace {

using workload::Capacity;

struct Strain {
  Capacity capacity = Capacity::executor_heap;
  spark::Pressure pressure;
  std::string where;
};

Strain strain_of(const workload::Shortage& shortage, const Site& site, const spark::Plan& plan) {
  const spark::Hardware& hardware = site.cluster.hardware;
  const double more_data =
      std::max(1.0, spark::input_scale(site.workload, site.cluster.asked) / shortage.data_scale);
  double need = shortage.on_each(hardware.executors, plan.slots_per_executor) * more_data;
  const bool moved_to_s3 =
      site.cluster.s3_shuffle && !site.workload.baseline.config.s3_shuffle.value_or(false);
  if (shortage.capacity == Capacity::disk && moved_to_s3) need = 0;
  const double limit = spark::limit_of(shortage.capacity, hardware, plan.settings.memory);
  return {shortage.capacity, {need, limit, 0, "the work that killed a recorded run"}, shortage.where};
}

std::string_view mend(const Strain& strain) {
  switch (strain.capacity) {
    case Capacity::result_size:
      return "raise that setting, or write the result out";
    case Capacity::broadcast_size:
      return "no worker type lifts that, so shuffle the join";
    case Capacity::disk:
      if (strain.pressure.of_one_task) {
        return "most of it is one task's, so more workers do not help; use a larger type, or split that task";
      }
      return strain.pressure.is_spill ? "add workers, or use a type with more disk or memory"
                                      : "add workers, use a type with more disk, or keep the shuffle on S3";
    default:
      return "use a type with more memory";
  }
}

std::string describe(const Strain& strain) {
  const auto size = [](double bytes) { return format_size(Bytes::nearest(std::min(bytes, 9e18))); };
  return fmt::format("{} needs {} for {}, and has {} ({}); {}", strain.where, size(strain.pressure.need),
                     strain.pressure.what, size(strain.pressure.limit), spark::describe(strain.capacity),
                     mend(strain));
}

}  // namespace

spark::Pressures pressures_in(const sim::Run& run, const workload::Workload& workload,
                              const glue::Cluster& cluster, const spark::Plan& plan,
                              const Deployment& deployment) {
  return spark::pressures(workload, cluster.hardware, plan, run, deployment.effects, cluster.s3_shuffle);
}

Verdict judge_capacity(const spark::Pressures& pressures, const workload::Workload& workload,
                       const glue::Cluster& cluster, const spark::Plan& plan) {
  const Site site{workload, cluster};
  const workload::CapacityEvidence& evidence = workload.capacity;
  Strain worst;
  if (evidence.shortage) worst = strain_of(*evidence.shortage, site, plan);
  for (std::size_t i = 0; i < workload::capacity_names.size(); ++i) {
    const auto capacity = static_cast<Capacity>(i);
    spark::Pressure pressure = pressures[capacity];
    pressure.need *= evidence.discount(capacity);
    if (capacity == Capacity::cache || pressure.share() <= worst.pressure.share()) continue;
    worst = {capacity, pressure, "the stage " + in_quotes(plan.stages[pressure.stage].step->name)};
  }
  const double share = worst.pressure.share();
  if (share > 1) {
    return {worst.capacity == Capacity::disk ? Outcome::out_of_disk : Outcome::out_of_memory, false,
            describe(worst), share};
  }
  if (share > site.assumed("near_limit_share")) return {Outcome::succeeds, true, describe(worst), share};
  return {.fullness = share};
}

}  // namespace gluesim::predict
