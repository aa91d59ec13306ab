#include "models/spark/memory.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_map>

namespace gluesim::spark {
namespace {

/// Spark spills a whole share at once, as soon as a task's need passes it. The need is known only
/// roughly, so the model climbs to that at this many bytes for each byte too much (an assumption).
constexpr double spill_onset = 3;

std::vector<std::uint32_t> by_size(std::span<const double> sizes) {
  std::vector<std::uint32_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](std::uint32_t a, std::uint32_t b) { return sizes[a] < sizes[b]; });
  return order;
}

/// How many tasks share each task's executor, itself included, and so divide its execution memory
/// (ExecutionMemoryPool). A task that outlasts the rest of its stage has the executor to itself.
std::vector<double> sharers(const Plan& plan, sim::StageIndex stage, std::span<const double> sizes) {
  const std::span<const sim::TaskIndex> counts = plan.counts_of(stage);
  std::vector<double> sharers(sizes.size());
  double smaller = 0;
  auto no_smaller = static_cast<double>(plan.tasks_in(stage));
  for (const std::uint32_t entry : by_size(sizes)) {
    // Over this task's life, a task of half its size counts as half.
    const double size = sizes[entry];
    const double beside = no_smaller + (size > 0 ? smaller / size : 0);
    no_smaller -= counts[entry];
    smaller += size * counts[entry];
    sharers[entry] = std::clamp<double>(beside / plan.stages[stage].executors, 1, plan.slots_per_executor);
  }
  return sharers;
}

double median_size(const Plan& plan, sim::StageIndex stage, std::span<const double> sizes) {
  std::int64_t below = (plan.tasks_in(stage) - 1) / 2;
  for (const std::uint32_t entry : by_size(sizes)) {
    below -= plan.counts_of(stage)[entry];
    if (below < 0) return sizes[entry];
  }
  return 0;
}

}  // namespace

double unified_memory(const MemorySettings& memory) {
  return std::max(1.0, (memory.executor_heap - reserved_memory).real() * memory.fraction);
}

double execution_memory(const MemorySettings& memory, double cached) {
  const double unified = unified_memory(memory);
  return std::max(1.0, unified - std::clamp(cached, 0.0, unified * memory.storage_fraction));
}

Bytes page_size(const MemorySettings& memory, int cores) {
  const double pool = execution_memory(memory, unified_memory(memory));
  const auto fitting = std::bit_ceil(static_cast<std::uint64_t>(pool / std::max(1, cores) / 16));
  return memory.page_size.value_or(std::clamp(Bytes(static_cast<std::int64_t>(fitting)), mib(1), mib(64)));
}

double spilled_memory(double need, double share) {
  // The last run stays in memory, and fills half of the share on average.
  return need <= share ? 0 : std::min(spill_onset * (need - share), need - share / 2);
}

double need_that_spills(double spilled, double share) {
  return std::max(share + spilled / spill_onset, spilled + share / 2);
}

std::vector<double> memory_bases(const Plan& plan, sim::StageIndex stage) {
  const PlannedStage& planned = plan.stages[stage];
  const bool reads = planned.step->read.bytes > Bytes(0);
  std::vector<double> bases;
  bases.reserve(plan.graph.stages[stage].task_count);
  for (const TaskSize& size : plan.sizes_of(stage)) {
    bases.push_back(reads || size.read > 0 ? size.read : planned.growth);
  }
  return bases;
}

std::vector<double> spillable_bases(const Plan& plan, sim::StageIndex stage) {
  std::vector<double> bases = memory_bases(plan, stage);
  if (bases.empty() || !plan.stages[stage].step->shape.operators.has(workload::Does::buffer_window))
    return bases;
  const double usual = median_size(plan, stage, bases);
  for (double& basis : bases) basis += std::max(0.0, basis - usual);
  return bases;
}

MemoryModel::MemoryModel(const workload::CapacityEvidence& evidence, const Plan& plan)
    : plan_(plan), cache_(evidence, plan) {}

double MemoryModel::execution_pool(sim::StageIndex stage) const {
  return execution_memory(plan_.settings.memory, cache_.on_each(stage));
}

std::vector<double> MemoryModel::shares(sim::StageIndex stage, std::span<const double> bases) const {
  std::vector<double> shares = sharers(plan_, stage, bases);
  const double pool = execution_pool(stage);
  for (double& share : shares) share = pool / share;
  return shares;
}

std::vector<double> MemoryModel::spills(sim::StageIndex stage) const {
  const workload::MemoryDemand& demand = plan_.stages[stage].step->memory;
  if (demand.spillable_per_byte <= 0 || demand.disk_per_spilled_byte <= 0) return {};
  const std::vector<double> bases = spillable_bases(plan_, stage);
  const bool factored = std::ssize(demand.spillable_factors) == plan_.tasks_in(stage);
  const auto need = [&](std::size_t task) {
    return bases[task] * demand.spillable_per_byte * (factored ? demand.spillable_factors[task] : 1);
  };
  double largest = 0;
  for (std::size_t i = 0; i < bases.size(); ++i) largest = std::max(largest, need(i));
  if (largest * plan_.slots_per_executor <= execution_pool(stage)) return {};

  std::vector<double> spills = shares(stage, bases);
  for (std::size_t i = 0; i < spills.size(); ++i) {
    spills[i] = spilled_memory(need(i), spills[i]) * demand.disk_per_spilled_byte;
  }
  if (*std::max_element(spills.begin(), spills.end()) == 0) spills.clear();
  return spills;
}

MemoryEffects memory_effects(const workload::Workload& workload, const Plan& plan) {
  const MemoryModel model(workload.capacity, plan);
  MemoryEffects effects;
  const auto scratch = [&](sim::StageIndex stage) -> Scratch& {
    effects.scratch.resize(plan.stages.size());
    return effects.scratch[stage];
  };
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    if (!plan.stages[stage].step) continue;
    if (std::vector<double> spills = model.spills(stage); !spills.empty()) {
      // A task's spill files go when it ends, so a disk holds those of the tasks that run together.
      const auto count = static_cast<double>(plan.tasks_in(stage));
      const double beside =
          std::clamp<double>(count / plan.stages[stage].executors, 1, plan.slots_per_executor) - 1;
      const double total =
          std::inner_product(spills.begin(), spills.end(), plan.counts_of(stage).begin(), 0.0);
      const double largest = *std::max_element(spills.begin(), spills.end());
      const double usual = (total - largest) / std::max(1.0, count - 1);
      scratch(stage) = {largest + beside * usual, largest - usual};
      effects.spills.push_back({stage, std::move(spills), Bytes::nearest(std::min(total, 1e18))});
    }
    const double missing = model.cache().misses(stage);
    if (missing <= 0) continue;
    std::vector<sim::StageIndex> fillers = model.cache().fillers(stage);
    if (fillers.empty() && plan.stages[stage].step->memory.cached > Bytes(0)) fillers = {stage};
    if (fillers.empty()) continue;
    if (plan.stages[fillers.front()].step->memory.cache_spills_to_disk)
      scratch(stage).bytes += model.cache().on_each(stage) * missing;
    effects.misses.push_back({stage, std::move(fillers), missing});
  }
  return effects;
}

}  // namespace gluesim::spark
