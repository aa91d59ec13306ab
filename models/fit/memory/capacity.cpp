#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <unordered_map>

#include "models/fit/memory/cache.h"
#include "models/fit/memory/death.h"
#include "models/fit/memory/memory.h"
#include "models/fit/memory/recorded_plan.h"
#include "models/fit/tuned.h"
#include "models/glue/cluster.h"
#include "models/predict/task_times.h"
#include "models/spark/pressure.h"

namespace gluesim::fit {
namespace {

using workload::Capacity;
using workload::Step;

/// As tuned::disproved_share, for a task that was estimated to spill and did not.
constexpr double unspilled_share = 0.9;

/// The disk bytes that each task of each stage spilled, for the stages that spilled.
std::map<int, std::vector<double>> recorded_spills(const recording::Recording& run) {
  std::map<int, std::vector<double>> spills;
  for (const recording::Stage& stage : run.stages) {
    if (spills.contains(stage.id)) continue;
    for (const recording::Task& task : stage.tasks) {
      if (task.end != recording::TaskEnd::succeeded || task.metrics().disk_spilled <= Bytes(0)) continue;
      std::vector<double>& tasks = spills[stage.id];
      tasks.resize(std::max(1, stage.task_count));
      if (task.index < tasks.size()) tasks[task.index] = task.metrics().disk_spilled.real();
    }
  }
  return spills;
}

/// The Workload, and its plan on the recorded cluster.
class Calibration {
 public:
  Calibration(workload::Workload& workload, const recording::Recording& run, glue::Cluster cluster)
      : workload_(workload),
        cluster_(std::move(cluster)),
        hardware_(cluster_.hardware),
        plan_(recorded_plan(run, workload, hardware_)) {
    predict::time_by_cost_model({workload, cluster_}, plan_);
    for (workload::Step& step : steps_of(workload)) steps_[step.id] = &step;
  }

  void fit_spill(const recording::Recording& run) {
    const std::map<int, std::vector<double>> spills = recorded_spills(run);
    // The branches of a union are stages here, and were one stage in the log.
    std::unordered_map<int, std::size_t> planned_tasks, tasks_before;
    for_each_step([&](sim::StageIndex stage, Step& step) {
      planned_tasks[step.recorded.stage.value_or(-1)] += plan_.graph.stages[stage].task_count;
    });
    const spark::MemoryModel model(workload_.capacity, plan_);
    for_each_step([&](sim::StageIndex stage, Step& step) {
      const auto recorded = spills.find(step.recorded.stage.value_or(-1));
      if (recorded == spills.end() && step.memory.spillable_per_byte <= 0) return;
      const std::vector<double> bases = spark::spillable_bases(plan_, stage);
      const std::vector<double> shares = model.shares(stage, bases);
      if (recorded == spills.end()) return keep_in_memory(step.memory, bases, shares);
      const std::vector<double>& all = recorded->second;
      const std::size_t planned = planned_tasks[recorded->first];
      std::vector<double> spilled;
      for (std::size_t i = 0; i < bases.size(); ++i) {
        spilled.push_back(all[tasks_before[recorded->first]++ * all.size() / planned] *
                          static_cast<double>(all.size()) / static_cast<double>(planned));
      }
      spill_as_recorded(step.memory, bases, shares, spilled);
    });
    price_spill(spills);
  }

  /// Tasks that shared their vCPUs were timed doing so, and cannot have computed for more than their part.
  void fit_cpu() {
    const double most = 1.0 * hardware_.vcpus / plan_.slots_per_executor;
    for_each_step(
        [&](sim::StageIndex, Step& step) { step.cost.cpu_share = std::min(step.cost.cpu_share, most); });
    workload_.capacity.heap_per_slot = plan_.settings.memory.executor_heap / plan_.slots_per_executor;
  }

  /// Returns the pressures that remain.
  spark::Pressures discount_disproved(std::optional<Capacity> died_of) {
    const spark::Pressures estimated = replayed_pressures();
    double largest_survived = 1;
    for (const workload::ObservedRun& run : workload_.runs) {
      if (run.slots <= workload_.runs.front().slots)
        largest_survived = std::max(largest_survived, run.data_scale);
    }
    spark::Pressures remaining;
    for (std::size_t i = 0; i < workload::capacity_names.size(); ++i) {
      const auto capacity = static_cast<Capacity>(i);
      spark::Pressure pressure = estimated[capacity];
      const double share = pressure.share() * largest_survived;
      if (share > glue::assumed(cluster_, "near_limit_share") && share > tuned::disproved_share &&
          capacity != Capacity::cache && capacity != died_of) {
        workload_.capacity.discounts[capacity] = tuned::disproved_share / share;
      }
      pressure.need *= workload_.capacity.discount(capacity);
      remaining.note(capacity, pressure);
    }
    return remaining;
  }

  double limit_of(Capacity capacity) const {
    return spark::limit_of(capacity, hardware_, plan_.settings.memory);
  }

 private:
  /// As a prediction of the recorded run finds them.
  spark::Pressures replayed_pressures() const {
    spark::Plan plan = plan_;
    const predict::Deployment deployment = predict::deploy(workload_, cluster_, plan);
    const sim::Run run = predict::run_plan(cluster_, deployment, plan);
    return predict::pressures_in(run, workload_, cluster_, plan, deployment);
  }

  template <class Visit>
  void for_each_step(Visit visit) {
    for (sim::StageIndex stage = 0; stage < plan_.stages.size(); ++stage) {
      const Step* planned = plan_.stages[stage].step;
      const auto found = planned ? steps_.find(planned->id) : steps_.end();
      if (found != steps_.end()) visit(stage, *found->second);
    }
  }

  static void keep_in_memory(workload::MemoryDemand& demand, std::span<const double> bases,
                             std::span<const double> shares) {
    for (std::size_t i = 0; i < bases.size(); ++i) {
      if (bases[i] * demand.spillable_per_byte <= shares[i]) continue;
      demand.spillable_per_byte = unspilled_share * shares[i] / bases[i];
    }
  }

  static void spill_as_recorded(workload::MemoryDemand& demand, std::span<const double> bases,
                                std::span<const double> shares, std::span<const double> spilled) {
    if (demand.disk_per_spilled_byte <= 0) demand.disk_per_spilled_byte = 1;
    std::vector<double> needs;
    double total_need = 0;
    double total_basis = 0;
    for (std::size_t i = 0; i < bases.size(); ++i) {
      needs.push_back(spilled[i] > 0
                          ? spark::need_that_spills(spilled[i] / demand.disk_per_spilled_byte, shares[i])
                          : std::min(bases[i] * demand.spillable_per_byte, unspilled_share * shares[i]));
      total_need += needs.back();
      total_basis += bases[i];
    }
    if (total_need <= 0 || total_basis <= 0) return;
    demand.spillable_per_byte = total_need / total_basis;
    demand.spillable_factors.clear();
    for (std::size_t i = 0; i < bases.size(); ++i) {
      const double expected = bases[i] * demand.spillable_per_byte;
      demand.spillable_factors.push_back(expected > 0 ? static_cast<float>(needs[i] / expected) : 1);
    }
  }

  /// Spill is serialised, compressed and written as a shuffle is, and then read back. So where no step
  /// spilled, a byte of it costs twice what the quickest stage with a shuffle took for a byte. A stage that
  /// moved less than one of AQE's partitions says more of its overheads, and moves the assumed rate only a
  /// little.
  Seconds spill_cost_from_shuffles() {
    const double assumed = 1 / glue::assumed(cluster_, "spill_bytes_per_second");
    std::optional<double> quickest;
    double most_bytes = 0;
    for_each_step([&](sim::StageIndex stage, Step& step) {
      double bytes = 0;
      for (const spark::TaskSize& size : plan_.sizes_of(stage))
        bytes += size.read + size.shuffle_written + size.output;
      const bool shuffles = !plan_.graph.stages[stage].shuffle_parents.empty() ||
                            2 * step.shuffle.volume.bytes.real() > step.read.bytes.real();
      if (!shuffles || bytes <= 0 || plan_.task_seconds(stage) <= 0) return;
      quickest = std::min(quickest.value_or(HUGE_VAL), 2 * plan_.task_seconds(stage) / bytes);
      most_bytes = std::max(most_bytes, bytes);
    });
    const double trust =
        std::min(1.0, most_bytes / std::max(1.0, plan_.settings.adaptive.advisory_size.real()));
    return Seconds(quickest && trust > tuned::least_trust ? assumed * std::pow(*quickest / assumed, trust)
                                                          : 0);
  }

  void price_spill(const std::map<int, std::vector<double>>& spills) {
    Seconds fitted{};
    int count = 0;
    for_each_step([&](sim::StageIndex, Step& step) {
      fitted += step.cost.per_spilled_byte;
      count += step.cost.per_spilled_byte > Seconds(0) ? 1 : 0;
    });
    const Seconds usual = count > 0 ? fitted / count : spill_cost_from_shuffles();
    for_each_step([&](sim::StageIndex, Step& step) {
      const bool can_spill = step.memory.spillable_per_byte > 0 || step.memory.cached > Bytes(0);
      if (!can_spill || step.cost.per_spilled_byte > Seconds(0)) return;
      // A step whose spill was found to cost nothing has all its time in its other terms.
      constexpr Seconds next_to_nothing{1e-15};
      step.cost.per_spilled_byte =
          spills.contains(step.recorded.stage.value_or(-1)) ? next_to_nothing : usual;
    });
  }

  workload::Workload& workload_;
  glue::Cluster cluster_;
  const spark::Hardware& hardware_;
  spark::Plan plan_;
  std::unordered_map<workload::StepId, Step*> steps_;
};

}  // namespace

void fit_capacity(workload::Workload& workload, const recording::Recording& recorded,
                  std::span<const recording::Recording> all_runs, const glue::Catalogue& catalogue) {
  Calibration calibration(workload, recorded, glue::resolve_cluster(catalogue, workload.baseline, {}));
  calibration.fit_spill(recorded);
  calibration.fit_cpu();
  if (workload.capacity.miss_factor) fit_miss_cost(workload, recorded.end, catalogue);
  const std::optional<Death> own_death = find_death(recorded);
  const spark::Pressures pressures =
      calibration.discount_disproved(own_death ? std::optional(own_death->capacity) : std::nullopt);
  if (own_death) return record_death(workload, *own_death, recorded, std::nullopt, catalogue);

  // Of several runs that died, the last is the one to get past.
  const recording::Recording* last_dead = nullptr;
  for (const recording::Recording& run : all_runs) {
    if ((!last_dead || run.start_epoch_ms >= last_dead->start_epoch_ms) && find_death(run)) last_dead = &run;
  }
  if (!last_dead) return;
  const Death death = *find_death(*last_dead);
  record_death(workload, death, *last_dead,
               GoodRun{recorded, calibration.limit_of(death.capacity), pressures[death.capacity].share()},
               catalogue);
}

}  // namespace gluesim::fit
