#include "models/fit/memory/cache.h"

#include "models/base/statistics.h"
#include "models/fit/memory/recorded_plan.h"
#include "models/fit/tuned.h"
#include "models/predict/predict.h"
#include "models/spark/memory.h"

namespace gluesim::fit {
namespace {

using namespace workload;

const StepEvidence& evidence_of(const Structure& structure, StepId id) {
  return structure.evidence[static_cast<std::size_t>(id)];
}

/// Each task's share of a cache, by what the task that filled its partition read.
std::vector<double> weights(const StepEvidence& reader, const Step& filler) {
  const std::vector<TaskSample>& filled = filler.recorded.samples;
  std::vector<double> shares;
  for (std::size_t i = 0; i < reader.tasks.size(); ++i) {
    const bool known = reader.tasks.size() == filled.size() && filler.read.bytes > Bytes(0);
    shares.push_back(known ? filled[i].read / filler.read.bytes : 1 / static_cast<double>(filled.size()));
  }
  return shares;
}

/// The time for the whole cache at the pace of each task that has a share of it, in seconds.
std::vector<double> paces(const StepEvidence& reader, const std::vector<double>& shares) {
  std::vector<double> all;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (shares[i] > 0) all.push_back(to_seconds(reader.tasks[i].held) / shares[i]);
  }
  return all;
}

/// A task counts the blocks that it finds as its input. The quicker tasks are the ones that found them.
double bytes_found(const StepEvidence& reader, const Step& filler) {
  const std::vector<double> shares = weights(reader, filler);
  const double quick = quantile(paces(reader, shares), tuned::surely_hits);
  double bytes = 0, share = 0;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (shares[i] <= 0 || to_seconds(reader.tasks[i].held) / shares[i] > quick) continue;
    bytes += reader.tasks[i].task->metrics().input.real();
    share += shares[i];
  }
  return share > 0 ? bytes / share : 0;
}

/// Returns whether any task was slow enough to have computed its partition again.
bool trim_misses(std::span<TaskRun> tasks, const StepEvidence& reader, const Step& filler,
                 const StepEvidence& filling, double missing) {
  const std::vector<double> shares = weights(reader, filler);
  const double again = quantile(paces(filling, weights(filling, filler)), tuned::surely_hits);
  double hit = quantile(paces(reader, shares), tuned::surely_hits * (1 - missing));
  if (missing > 1 - 1.0 / static_cast<double>(tasks.size()))
    hit = std::max(hit - again, tuned::least_unspilled * hit);
  bool any = false;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const double pace = shares[i] > 0 ? to_seconds(tasks[i].held) / shares[i] : 0;
    any |= pace >= hit + again / 2;
  }
  // A full heap and the waits for other executors' blocks slow the rest too, and end with the misses.
  for (std::size_t i = 0; any && i < tasks.size(); ++i) {
    const double most = std::min(hit + again / 2, tuned::slowest_hit * hit);
    if (shares[i] > 0 && to_seconds(tasks[i].held) >= most * shares[i])
      tasks[i].held = from_seconds(hit * shares[i]);
    tasks[i].waited = {};
  }
  return any;
}

}  // namespace

void fit_cache_sizes(const recording::Recording& run, Structure& structure) {
  if (structure.cache_fillers.empty()) return;
  const auto steps = steps_of(structure.workload);
  std::map<int, std::vector<const StepEvidence*>> readers;
  for (const StepEvidence& evidence : structure.evidence) {
    for (const int rdd : evidence.branch.cached) readers[rdd].push_back(&evidence);
  }
  // A stage may read a cache twice, or a source beside it, so the least that any reader found is nearest.
  std::map<int, double> sizes;
  for (const auto& [rdd, filled_by] : structure.cache_fillers) {
    Step& filler = steps[static_cast<std::size_t>(filled_by)];
    std::vector<double> found;
    for (const StepEvidence* reader : readers[rdd]) {
      double bytes = bytes_found(*reader, filler);
      for (const int other : reader->branch.cached) bytes -= sizes[other];
      if (bytes > 0) found.push_back(bytes);
    }
    sizes[rdd] = quantile(found, 0);
    for (const recording::Rdd* cached : evidence_of(structure, filled_by).branch.rdds) {
      if (cached->id != rdd || !cached->cached_in_memory) continue;
      filler.memory.cached += Bytes::nearest(std::min(sizes[rdd], 1e17));
      filler.memory.cache_spills_to_disk = cached->cached_on_disk;
    }
  }
  if (run.storage_memory == Bytes(0)) return;
  spark::MemorySettings memory = structure.settings.memory;
  memory.executor_heap = structure.workload.baseline.executor_heap.value_or(memory.executor_heap);
  structure.workload.capacity.storage_share =
      std::clamp(run.storage_memory.real() / spark::unified_memory(memory), 0.01, 100.0);
}

bool take_out_cache_misses(const recording::Recording& run, const spark::Hardware& hardware,
                           Structure& structure) {
  if (structure.cache_fillers.empty()) return false;
  Workload& workload = structure.workload;
  const spark::Plan plan = recorded_plan(run, workload, hardware);
  bool any = false;
  for (const spark::MemoryEffects::CacheMiss& miss : spark::memory_effects(workload, plan).misses) {
    const Step &step = *plan.stages[miss.stage].step, &filler = *plan.stages[miss.fillers.front()].step;
    if (plan.rewritten || filler.memory.cache_spills_to_disk || &step == &filler) continue;
    const StepEvidence& reader = evidence_of(structure, step.id);
    std::vector<TaskRun>& tasks =
        structure.stages.stages[reader.stage - structure.stages.stages.data()].tasks;
    any |= trim_misses(std::span(tasks).subspan(reader.tasks.data() - tasks.data(), reader.tasks.size()),
                       reader, filler, evidence_of(structure, filler.id), miss.share);
  }
  // Otherwise the cache fitted, or what it cost to read from disk stays in the recorded times.
  constexpr double shrink = 0.95;
  while (!any && !spark::memory_effects(workload, plan).misses.empty()) {
    workload.capacity.discounts[Capacity::cache] = workload.capacity.discount(Capacity::cache) * shrink;
  }
  return any;
}

void fit_miss_cost(Workload& workload, Duration recorded, const glue::Catalogue& catalogue) {
  double low = 0.05, high = 20;
  for (int round = 0; round < 10; ++round) {
    const double factor = std::sqrt(low * high);
    workload.capacity.miss_factor = factor;
    const bool quicker =
        predict::predict(workload, {.data_scale = 1}, {.range = false, .stages = false}, catalogue)
            .spark_time < recorded;
    (quicker ? low : high) = factor;
  }
}

}  // namespace gluesim::fit
