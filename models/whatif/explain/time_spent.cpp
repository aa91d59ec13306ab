#include "models/whatif/explain/time_spent.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "models/whatif/explain/timeline.h"

namespace gluesim::whatif {
namespace {

constexpr std::array<CauseNames, 11> cause_names{{
    {"start_up", "Start-up", "Idle: start-up"},
    {"planning", "Planning and listing", "Idle: planning and listing"},
    {"driver_work", "Driver work", "Idle: driver work"},
    {"external_wait", "Waiting for other services", "Idle: other services"},
    {"commit", "Committing output", "Idle: committing output"},
    {"tasks", "Tasks on the critical path", "Running tasks"},
    {"too_few_tasks", "", "Idle: too few tasks"},
    {"stragglers", "", "Idle: stragglers"},
    {"last_wave", "", "Idle: last waves and scheduling"},
    {"driver_worker", "", "The driver's worker"},
    {"minimum_charge", "", "Minimum charge"},
}};

template <class Amount>
struct ByCause {
  std::array<Amount, cause_names.size()> amounts{};
  Amount& operator[](Cause cause) { return amounts[static_cast<std::size_t>(cause)]; }
};

/// A stretch of the critical path.
struct Stretch {
  Time from{}, to{};
  Cause time = Cause::tasks;
  Cause idle = Cause::tasks;  ///< Why slots are empty during it.
};

std::vector<sim::StageIndex> critical_path(const Detail& detail) {
  const std::vector<sim::StageSpan>& spans = detail.run.stages;
  std::vector<sim::StageIndex> candidates(spans.size());
  std::iota(candidates.begin(), candidates.end(), 0);
  std::vector<sim::StageIndex> path;
  while (!candidates.empty()) {
    path.push_back(*std::max_element(candidates.begin(), candidates.end(), [&](auto a, auto b) {
      return std::pair(spans[a].end, a) < std::pair(spans[b].end, b);
    }));
    candidates = detail.plan.graph.stages[path.back()].after;
  }
  std::reverse(path.begin(), path.end());
  return path;
}

Cause driver_cause(spark::StageKind kind) {
  switch (kind) {
    case spark::StageKind::driver_work:
      return Cause::driver_work;
    case spark::StageKind::external_wait:
      return Cause::external_wait;
    case spark::StageKind::commit:
      return Cause::commit;
    default:
      return Cause::planning;
  }
}

Cause idle_cause(const Timeline::Stage& stage, const TaskTimes& times, int slots) {
  if (are_too_few(stage.tasks, slots)) return Cause::too_few_tasks;
  return times.longest > 2 * times.median ? Cause::stragglers : Cause::last_wave;
}

/// Stretches that cover the run once, from its start to its end.
std::vector<Stretch> stretches(const Prediction& prediction, const Timeline& timeline,
                               const std::vector<sim::StageIndex>& path) {
  const std::vector<TaskTimes> times = task_times(timeline);
  Time first_executor = timeline.end;
  for (const Timeline::Executor& executor : timeline.executors) {
    first_executor = std::min(first_executor, executor.arrived);
  }
  std::vector<Stretch> all;
  const auto until = [&](Time to, Cause time, Cause idle) {
    const Time from = all.empty() ? Time{} : all.back().to;
    all.push_back({from, std::clamp(to, from, timeline.end), time, idle});
  };
  for (const sim::StageIndex index : path) {
    const spark::PlannedStage& planned = prediction.detail->plan.stages[index];
    const Timeline::Stage& stage = timeline.stages[index];
    until(stage.submitted, driver_cause(planned.kind), driver_cause(planned.kind));
    if (stage.tasks == 0) continue;
    until(first_executor, Cause::start_up, Cause::start_up);
    const bool plans =
        planned.step != nullptr && (planned.step->shape.role == workload::Role::listing ||
                                    planned.step->shape.role == workload::Role::schema_inference);
    until(stage.end, plans ? Cause::planning : Cause::tasks,
          plans ? Cause::planning : idle_cause(stage, times[index], prediction.slots));
  }
  until(timeline.end, Cause::driver_work, Cause::driver_work);
  return all;
}

/// Shares the bill among the slots' seconds, the driver, and what is billed outside them.
std::vector<Part<Usd>> priced(const Prediction& prediction, ByCause<double> slot_seconds) {
  const glue::Cluster& cluster = prediction.cluster;
  const glue::Bill& bill = prediction.bill;
  const double dpu_per_slot = cluster.dpu_per_worker / cluster.executors_per_worker *
                              cluster.hardware.executors / std::max(1, prediction.slots);
  ByCause<double> dpu_seconds = slot_seconds;
  for (double& amount : dpu_seconds.amounts) amount *= dpu_per_slot;
  dpu_seconds[Cause::driver_worker] = cluster.dpu_per_worker * to_seconds(bill.execution_time);
  const auto total = [&] {
    return std::accumulate(dpu_seconds.amounts.begin(), dpu_seconds.amounts.end(), 0.0);
  };
  if (bill.execution_time < cluster.minimum_billed) {
    dpu_seconds[Cause::minimum_charge] =
        std::clamp(bill.dpu_seconds - total(), 0.0,
                   bill.dpu_seconds * (1 - Seconds(bill.execution_time) / cluster.minimum_billed));
  }
  if (cluster.auto_scaling) {
    // Each worker is billed for a minute at least.
    dpu_seconds[Cause::minimum_charge] =
        std::max(0.0, bill.dpu_seconds - cluster.dpu_per_worker *
                                             to_seconds(bill.execution_time + prediction.executor_time));
  }
  // Workers are billed before their executors register.
  dpu_seconds[Cause::start_up] += std::max(0.0, bill.dpu_seconds - total());

  std::vector<Part<Usd>> parts;
  for (std::size_t cause = 0; cause < cause_names.size(); ++cause) {
    const double amount = dpu_seconds.amounts[cause];
    if (amount > 1e-6) parts.push_back({static_cast<Cause>(cause), bill.cost * (amount / total())});
  }
  return parts;
}

}  // namespace

const CauseNames& names_of(Cause cause) { return cause_names.at(static_cast<std::size_t>(cause)); }

TimeSpent time_spent(const Prediction& prediction) {
  const Timeline timeline = simulated_timeline(prediction);

  TimeSpent spent{.critical_path = critical_path(*prediction.detail)};
  ByCause<Duration> time;
  ByCause<double> slot_seconds;
  time[Cause::start_up] = prediction.bill.execution_time - timeline.end;
  const std::vector<Stretch> all = stretches(prediction, timeline, spent.critical_path);
  std::vector<Time> ends;
  ends.reserve(all.size());
  for (const Stretch& stretch : all) ends.push_back(stretch.to);
  const std::vector<Level::Period> busy = busy_slots(timeline, ends), live = live_slots(timeline, ends);
  double offered = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Stretch& stretch = all[i];
    const double worked = busy[i].area;
    offered += live[i].area;
    time[stretch.time] += stretch.to - stretch.from;
    slot_seconds[Cause::tasks] += worked;
    slot_seconds[stretch.idle] += std::max(0.0, live[i].area - worked);
  }
  for (std::size_t cause = 0; cause < cause_names.size(); ++cause) {
    if (time.amounts[cause] > Duration{})
      spent.time.push_back({static_cast<Cause>(cause), time.amounts[cause]});
  }
  spent.cost = priced(prediction, slot_seconds);
  if (offered > 0) spent.busy_share = slot_seconds[Cause::tasks] / offered;
  return spent;
}

}  // namespace gluesim::whatif
