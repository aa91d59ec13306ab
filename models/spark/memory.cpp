#include "models/spark/memory.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_map>

#include "models/base/error.h"
#include "models/base/statistics.h"

namespace gluesim::spark {
namespace {

using workload::Step;

/// Spark spills a whole share at once, as soon as a task's need passes it. The need is known only
/// roughly, so the model climbs to that at this many bytes for each byte too much (an assumption).
constexpr double spill_onset = 3;

/// Spark's UI marks an executor whose garbage collection takes over this share of its tasks' time.
constexpr double heavy_gc_share = 0.1;

/// For each stage that reads a cache, the stage that filled it.
std::unordered_map<sim::StageIndex, sim::StageIndex> cache_fillers(const Plan& plan) {
  std::unordered_map<workload::StepId, sim::StageIndex> filling;
  std::unordered_map<sim::StageIndex, sim::StageIndex> fillers;
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    const Step* step = plan.stages[stage].step;
    if (!step) continue;
    if (step->memory.cached > Bytes(0)) filling[step->id] = stage;
    const auto* read = std::get_if<workload::CacheRead>(&step->partitioning);
    if (read && filling.contains(read->filled_by)) fillers[stage] = filling[read->filled_by];
  }
  return fillers;
}

/// A cache counts from the stage that fills it to the last that reads it. After that it is evicted first.
std::vector<double> cached_by_stage(const Plan& plan, int executors, double discount) {
  std::vector<double> change;
  std::vector<sim::StageIndex> last_use;
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    const PlannedStage& planned = plan.stages[stage];
    if (!planned.step || planned.step->memory.cached <= Bytes(0)) continue;
    if (change.empty()) {
      change.resize(plan.stages.size() + 1);
      last_use.resize(plan.stages.size());
      for (const auto& [reader, filler] : cache_fillers(plan)) {
        last_use[filler] = std::max(last_use[filler], reader);
      }
    }
    const double holders = std::clamp<double>(plan.graph.stages[stage].task_count, 1, executors);
    const double each = planned.step->memory.cached.real() * planned.growth * discount / holders;
    change[stage] += each;
    change[std::max(stage, last_use[stage]) + 1] -= each;
  }
  std::partial_sum(change.begin(), change.end(), change.begin());
  return change;
}

std::span<Duration> durations_of(Plan& plan, sim::StageIndex stage) {
  const sim::Stage& tasks = plan.graph.stages[stage];
  return std::span(plan.graph.durations).subspan(tasks.first_task, tasks.task_count);
}

class EffectAdder {
 public:
  EffectAdder(const workload::Workload& workload, const Hardware& hardware, Seconds assumed, Plan& plan)
      : evidence_(workload.capacity),
        executors_(hardware.executors),
        assumed_(assumed),
        plan_(plan),
        model_(workload.capacity, hardware, plan) {}

  MemoryEffects add() && {
    for (sim::StageIndex stage = 0; stage < plan_.stages.size(); ++stage) {
      if (!plan_.stages[stage].step) continue;
      add_garbage_collection(stage);
      add_spill(stage);
      if (model_.cache_misses(stage) > 0) add_cache_misses(stage);
    }
    return std::move(effects_);
  }

 private:
  double seconds_per_spilled_byte(const Step& step) {
    if (step.cost.per_spilled_byte > Seconds(0)) return step.cost.per_spilled_byte.count();
    effects_.spill_time_assumed = true;
    return assumed_.count();
  }

  void use_disk(sim::StageIndex stage, const Scratch& more) {
    effects_.scratch.resize(plan_.stages.size());
    effects_.scratch[stage].bytes += more.bytes;
    effects_.scratch[stage].of_one_task += more.of_one_task;
  }

  /// The collector runs about as often as the heap fills, so its time beyond the usual follows the heap
  /// that each slot has. Past a factor of four that is no longer a safe guess.
  void add_garbage_collection(sim::StageIndex stage) {
    const double heavy = plan_.stages[stage].step->cost.gc_share - heavy_gc_share;
    if (heavy <= 0 || !evidence_.heap_per_slot) return;
    const Bytes heap_per_slot = plan_.settings.memory.executor_heap / plan_.slots_per_executor;
    if (heap_per_slot == *evidence_.heap_per_slot) return;
    const double tighter =
        std::min(4.0, evidence_.heap_per_slot->real() / std::max(1.0, heap_per_slot.real()));
    for (Duration& task : durations_of(plan_, stage))
      add_time(task, to_seconds(task) * heavy * (tighter - 1));
    effects_.garbage_collection_changed = true;
  }

  void add_spill(sim::StageIndex stage) {
    const std::vector<double> spills = model_.spills(stage);
    if (spills.empty()) return;
    const double seconds_per_byte = seconds_per_spilled_byte(*plan_.stages[stage].step);
    const std::span<Duration> tasks = durations_of(plan_, stage);
    for (std::size_t i = 0; i < tasks.size(); ++i) add_time(tasks[i], spills[i] * seconds_per_byte);
    const double total = std::accumulate(spills.begin(), spills.end(), 0.0);
    plan_.stages[stage].spilled = Bytes::nearest(std::min(total, 1e18));
    // A task's spill files go when it ends, so a disk holds those of the tasks that run together.
    const auto count = static_cast<double>(tasks.size());
    const double beside = std::clamp<double>(count / executors_, 1, plan_.slots_per_executor) - 1;
    const double largest = *std::max_element(spills.begin(), spills.end());
    const double usual = (total - largest) / std::max(1.0, count - 1);
    use_disk(stage, {largest + beside * usual, largest - usual});
  }

  void add_cache_misses(sim::StageIndex stage) {
    const double missing = model_.cache_misses(stage);
    if (fillers_.empty()) fillers_ = cache_fillers(plan_);
    const auto found = fillers_.find(stage);
    const sim::StageIndex filler = found == fillers_.end() ? stage : found->second;
    const Step& filling = *plan_.stages[filler].step;
    if (filling.memory.cached <= Bytes(0)) return;
    effects_.cache_misses = std::max(effects_.cache_misses, missing);

    double seconds = 0;
    if (filling.memory.cache_spills_to_disk) {
      use_disk(stage, {model_.cached(stage) * missing});
      // The filler writes the blocks and each reader reads them: half of a spill each.
      seconds =
          filling.memory.cached.real() * plan_.stages[filler].growth * seconds_per_spilled_byte(filling) / 2;
    } else if (filler != stage) {
      for (const Duration task : durations_of(plan_, filler)) seconds += to_seconds(task);
    }
    const std::span<Duration> tasks = durations_of(plan_, stage);
    for (Duration& task : tasks) add_time(task, seconds * missing / static_cast<double>(tasks.size()));
  }

  const workload::CapacityEvidence& evidence_;
  int executors_;
  Seconds assumed_;
  Plan& plan_;
  MemoryModel model_;
  std::unordered_map<sim::StageIndex, sim::StageIndex> fillers_;
  MemoryEffects effects_;
};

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

std::vector<double> sharers(std::span<const double> task_sizes, int executors, int slots_per_executor) {
  std::vector<std::uint32_t> by_size(task_sizes.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::sort(by_size.begin(), by_size.end(),
            [&](std::uint32_t a, std::uint32_t b) { return task_sizes[a] < task_sizes[b]; });
  std::vector<double> counts(task_sizes.size());
  double smaller = 0;
  auto no_smaller = static_cast<double>(task_sizes.size());
  for (const std::uint32_t task : by_size) {
    // Over this task's life, a task of half its size counts as half.
    const double size = task_sizes[task];
    const double beside = no_smaller-- + (size > 0 ? smaller / size : 0);
    smaller += size;
    counts[task] = std::clamp<double>(beside / executors, 1, slots_per_executor);
  }
  return counts;
}

double spilled_memory(double need, double share) {
  // The last run stays in memory, and fills half of the share on average.
  return need <= share ? 0 : std::min(spill_onset * (need - share), need - share / 2);
}

double need_that_spills(double spilled, double share) {
  return std::max(share + spilled / spill_onset, spilled + share / 2);
}

std::span<const TaskSize> sizes_of(const Plan& plan, sim::StageIndex stage) {
  const sim::Stage& tasks = plan.graph.stages[stage];
  return std::span(plan.sizes).subspan(tasks.first_task, tasks.task_count);
}

std::vector<double> memory_bases(const Plan& plan, sim::StageIndex stage) {
  const PlannedStage& planned = plan.stages[stage];
  const bool reads = planned.step->read.bytes > Bytes(0);
  std::vector<double> bases;
  bases.reserve(plan.graph.stages[stage].task_count);
  for (const TaskSize& size : sizes_of(plan, stage)) {
    bases.push_back(reads || size.read > 0 ? size.read : planned.growth);
  }
  return bases;
}

std::vector<double> spillable_bases(const Plan& plan, sim::StageIndex stage) {
  std::vector<double> bases = memory_bases(plan, stage);
  const std::vector<std::string>& operators = plan.stages[stage].step->operators;
  if (bases.empty() || std::find(operators.begin(), operators.end(), "Window") == operators.end()) {
    return bases;
  }
  const double usual = median(bases);
  for (double& basis : bases) basis += std::max(0.0, basis - usual);
  return bases;
}

MemoryModel::MemoryModel(const workload::CapacityEvidence& evidence, const Hardware& hardware,
                         const Plan& plan)
    : plan_(plan),
      executors_(hardware.executors),
      cached_(cached_by_stage(plan, hardware.executors, evidence.discount(workload::Capacity::cache))) {}

double MemoryModel::cache_misses(sim::StageIndex stage) const {
  if (cached(stage) < 1) return 0;
  return std::max(0.0, 1 - unified_memory(plan_.settings.memory) / cached(stage));
}

double MemoryModel::execution_pool(sim::StageIndex stage) const {
  return execution_memory(plan_.settings.memory, cached(stage));
}

std::vector<double> MemoryModel::shares(sim::StageIndex stage, std::span<const double> bases) const {
  std::vector<double> shares = sharers(bases, executors_, plan_.slots_per_executor);
  const double pool = execution_pool(stage);
  for (double& share : shares) share = pool / share;
  return shares;
}

std::vector<double> MemoryModel::spills(sim::StageIndex stage) const {
  const workload::MemoryDemand& demand = plan_.stages[stage].step->memory;
  if (demand.spillable_per_byte <= 0 || demand.disk_per_spilled_byte <= 0) return {};
  const std::vector<double> bases = spillable_bases(plan_, stage);
  const bool factored = demand.spillable_factors.size() == bases.size();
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

MemoryEffects add_memory_effects(const workload::Workload& workload, const Hardware& hardware,
                                 Seconds assumed_per_spilled_byte, Plan& plan) {
  return EffectAdder(workload, hardware, assumed_per_spilled_byte, plan).add();
}

void add_time(Duration& task, double seconds) {
  constexpr double most_seconds = 1e9;
  if (!(to_seconds(task) + seconds <= most_seconds)) {
    throw InputError("spill and shuffle would keep a task running for over 30 years; ask for less data");
  }
  task = std::max(Duration::zero(), task + from_seconds(seconds));
}

}  // namespace gluesim::spark
