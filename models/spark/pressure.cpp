#include "models/spark/pressure.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "models/spark/disk.h"
#include "models/spark/file_splits.h"

namespace gluesim::spark {
namespace {

using workload::Capacity;
using workload::MemoryDemand;

constexpr double no_limit = std::numeric_limits<double>::infinity();

/// The driver holds a result both as it arrived and decoded. An assumption.
constexpr double copies_of_a_result = 2;

/// The driver's heap for each file that a scan lists. In the AWS Glue Developer Guide ("Debugging OOM
/// exceptions and job abnormalities") about a million files exhaust 5 GiB, and fit once they are
/// grouped. How much less a grouped file takes is an assumption.
constexpr double bytes_per_listed_file = 5000;
constexpr double bytes_per_grouped_file = 1000;

struct Tenant {
  double bytes = 0;
  std::string_view what;
};

class Survey {
 public:
  Survey(const workload::Workload& workload, const Hardware& hardware, const Plan& plan)
      : hardware_(hardware), plan_(plan), model_(workload.capacity, plan) {}

  Pressures take() && {
    std::optional<std::uint32_t> action;
    for (stage_ = 0; stage_ < plan_.stages.size(); ++stage_) {
      const PlannedStage& planned = plan_.stages[stage_];
      if (!planned.step) continue;
      if (std::exchange(action, planned.action) != planned.action) broadcasts_ = 0;
      weigh_heaps(planned);
      if (planned.step->memory.unspillable_per_byte > 0) weigh_hash_tables(planned.step->memory);
      weigh(Capacity::cache, {{model_.cache().on_each(stage_), "cached blocks"}});
    }
    return found_;
  }

 private:
  /// The largest tenant gets the blame.
  void weigh(Capacity capacity, std::initializer_list<Tenant> tenants) {
    Tenant largest;
    double need = 0;
    for (const Tenant& tenant : tenants) {
      need += tenant.bytes;
      if (tenant.bytes > largest.bytes) largest = tenant;
    }
    if (need <= 0) return;
    found_.note(capacity, {need, limit_of(capacity, hardware_, plan_.settings.memory), stage_, largest.what});
  }

  void weigh_heaps(const PlannedStage& planned) {
    const MemoryDemand& demand = planned.step->memory;
    double emitted = planned.emitted_growth;
    // A log does not show a hint. A table that Spark could have chosen itself stops being broadcast as it
    // grows.
    if (const Bytes threshold = plan_.settings.broadcast_threshold;
        demand.broadcast > Bytes(0) && planned.step->recorded.stage && demand.result <= threshold) {
      emitted = std::min(emitted, threshold / std::max(demand.result, kib(1)));
    }
    const double broadcast = demand.broadcast.real() * emitted;
    const double group = demand.largest_group.real() * planned.growth;
    const double result = demand.result.real() * emitted;
    // A query's broadcast tables all stay until it ends.
    broadcasts_ += broadcast;
    weigh(Capacity::broadcast_size, {{broadcast, "a broadcast table"}});
    weigh(Capacity::result_size, {{result, "the result that it returns"}});
    weigh(Capacity::python_memory, {{demand.group_in_python ? group : 0, "one key's rows in pandas"}});
    weigh(Capacity::executor_heap, {{broadcasts_, "broadcast tables"},
                                    {demand.group_in_python ? 0 : group, "one key's rows gathered whole"}});
    // The driver builds a table beside the rows that it collected for it.
    weigh(Capacity::driver_heap, {{broadcasts_ + broadcast, "broadcast tables"},
                                  {broadcast > 0 ? 0 : result * copies_of_a_result, "the collected result"},
                                  {file_list(), "the list of input files"}});
  }

  double file_list() const {
    const auto* scan = plan_.stages[stage_].step->rule<workload::FileScan>();
    if (!scan) return 0;
    const double files = plan_.sum(stage_, [](const TaskSize& size) { return size.files; });
    return files * (splitting_of(*scan, files) == workload::Splitting::grouped ? bytes_per_grouped_file
                                                                               : bytes_per_listed_file);
  }

  void weigh_hash_tables(const MemoryDemand& demand) {
    const std::vector<double> bases = memory_bases(plan_, stage_);
    const std::vector<double> shares = model_.shares(stage_, bases);
    for (std::size_t i = 0; i < bases.size(); ++i) {
      found_.note(Capacity::execution_memory,
                  {bases[i] * demand.unspillable_per_byte, shares[i], stage_, "what one task cannot spill"});
    }
  }

  const Hardware& hardware_;
  const Plan& plan_;
  MemoryModel model_;
  sim::StageIndex stage_ = 0;
  double broadcasts_ = 0;
  Pressures found_;
};

double room(Bytes size) { return std::max(1.0, size.real()); }

}  // namespace

double limit_of(Capacity capacity, const Hardware& hardware, const MemorySettings& memory) {
  switch (capacity) {
    case Capacity::execution_memory:
    case Capacity::cache:
      return unified_memory(memory);
    case Capacity::executor_heap:
      return room(memory.executor_heap - reserved_memory);
    case Capacity::python_memory:
      return hardware.ram ? room(*hardware.ram - memory.executor_heap) : no_limit;
    case Capacity::driver_heap:
      return room(memory.driver_heap - reserved_memory);
    case Capacity::result_size:
      return memory.max_result_size > Bytes(0) ? memory.max_result_size.real() : no_limit;
    case Capacity::broadcast_size:
      return gib(8).real();  // BroadcastExchangeExec.MAX_BROADCAST_TABLE_BYTES
    case Capacity::disk:
      return hardware.free_disk ? room(*hardware.free_disk) : no_limit;
  }
  return no_limit;
}

std::string_view describe(Capacity capacity) {
  constexpr std::array<std::string_view, workload::capacity_names.size()> words = {
      "execution memory",
      "executor heap",
      "memory outside the heap",
      "driver heap",
      "spark.driver.maxResultSize",
      "Spark's broadcast limit",
      "disk",
      "storage memory"};
  return words[static_cast<std::size_t>(capacity)];
}

Pressures pressures(const workload::Workload& workload, const Hardware& hardware, const Plan& plan,
                    const sim::Run& run, const MemoryEffects& effects, bool shuffle_on_s3) {
  Pressures found = Survey(workload, hardware, plan).take();
  if (hardware.free_disk)
    found.note(Capacity::disk, disk_pressure(hardware, plan, run, effects, shuffle_on_s3));
  return found;
}

}  // namespace gluesim::spark
