#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "models/base/error.h"
#include "models/base/text.h"
#include "models/predict/site.h"

namespace gluesim::predict {
namespace {

using spark::TaskSize;
using workload::Step;

/// A limit that every job has, and that few reach.
struct CommonLimit {
  const char* assumption;
  std::string_view name;
  double capacity = 0;  ///< For each vCPU, or for each S3 prefix.
  bool chosen = false;
  bool reached = false;
};

class LimitAdder {
 public:
  LimitAdder(const Site& site, spark::Plan& plan) : site_(site), plan_(plan) {
    for (CommonLimit* limit : {&network_, &disk_, &s3_reads_, &s3_writes_}) {
      limit->capacity = site.assumed(limit->assumption);
      limit->chosen = site.chosen(limit->assumption);
    }
  }

  void add(sim::StageIndex stage) {
    stage_ = stage;
    step_ = plan_.stages[stage].step;
    if (!step_ || tasks().task_count == 0) return;
    task_seconds_ = plan_.task_seconds(stage);
    task_count_ = static_cast<double>(plan_.tasks_in(stage));
    const std::vector<workload::Limit>& limits = site_.workload.limits;
    for (const std::uint32_t limit : step_->shape.limits) add_rates(limits.at(limit), false);
    if (step_->sink) {
      for (const std::uint32_t limit : step_->sink->limits) add_rates(limits.at(limit), true);
    }
    for (const std::uint32_t limit : workload::limits_of(*step_)) {
      if (limits[limit].connections) add_connections(limits[limit]);
    }
    add_bandwidth();
    add_s3();
  }

  void explain(Deployment& deployment) const {
    for (const CommonLimit* limit : {&network_, &disk_, &s3_reads_, &s3_writes_}) {
      if (!limit->reached) continue;
      deployment.notes.add(Code::shared_limit_reached, limit->name, limit->assumption, limit->capacity);
    }
  }

 private:
  sim::Stage& tasks() { return plan_.graph.stages[stage_]; }

  /// `identity` is the address of what the resource stands for, so that stages share it.
  template <class Amount>
  void demand(const void* identity, sim::Resource resource, Amount amount) {
    const auto [known, is_new] = resources_.try_emplace(identity, plan_.graph.resources.size());
    if (is_new) plan_.graph.resources.push_back(resource);
    // A stage that reads from a database and writes to it makes one demand of both.
    std::vector<sim::Demand>& demands = tasks().demands;
    const sim::ResourceIndex index = known->second;
    auto same = std::find_if(demands.begin(), demands.end(),
                             [&](const sim::Demand& other) { return other.resource == index; });
    if (same == demands.end()) same = demands.insert(same, {index, std::vector<double>(tasks().task_count)});
    auto units = same->units.begin();
    for (const TaskSize& size : plan_.sizes_of(stage_)) *units++ += amount(size);
  }

  void add_rates(const workload::Limit& limit, bool on_writes) {
    const auto add_rate = [&](const std::optional<double>& rate, auto amount) {
      if (!rate) return;
      if (!(*rate > 0))
        throw InputError(fmt::format("the limit {} must be above zero", in_quotes(limit.name)));
      demand(&rate, {*rate}, amount);
    };
    const workload::Volume written = on_writes ? step_->sink->volume : workload::Volume{};
    const double rows_per_byte = written.bytes > Bytes(0) ? written.records / written.bytes.real() : 0;
    add_rate(limit.records_per_second, [&](const TaskSize& size) {
      return rows_per_byte > 0 ? size.output * rows_per_byte : size.records;
    });
    add_rate(limit.bytes_per_second,
             [&](const TaskSize& size) { return on_writes ? size.output : size.read; });
    add_rate(limit.requests_per_second,
             [&](const TaskSize& size) { return on_writes ? size.output_files : size.files; });
  }

  void add_connections(const workload::Limit& limit) {
    const auto most = static_cast<std::uint32_t>(std::max(1, *limit.connections));
    tasks().max_running = std::min(most, tasks().max_running.value_or(most));
    // Stages that run side by side divide the connections, each task wanting one for as long as it runs.
    demand(&limit.connections, {.units_per_second = static_cast<double>(most), .is_held = true},
           [](const TaskSize&) { return 1.0; });
  }

  /// Adds the demand only if the `at_once` tasks that share it would ask for more than there is. What
  /// `proven` tasks got in a recorded run can be had again, whatever is assumed.
  template <class Amount>
  void add_common(CommonLimit& limit, const void* identity, sim::Resource resource, double at_once,
                  double proven, Amount amount) {
    const bool trust_log = site_.from_log() && !limit.chosen;
    if (task_seconds_ <= 0 || (trust_log && at_once <= proven)) return;
    const double rate = plan_.sum(stage_, amount) / task_seconds_;
    if (rate * at_once <= resource.units_per_second) return;
    const double discount = trust_log ? std::min(1.0, resource.units_per_second / (rate * proven)) : 1;
    demand(identity, resource, [&](const TaskSize& size) { return amount(size) * discount; });
    limit.reached = true;
  }

  void add_bandwidth() {
    const spark::Hardware& hardware = site_.cluster.hardware;
    const double at_once =
        std::min<double>(plan_.slots_per_executor, std::ceil(task_count_ / plan_.stages[stage_].executors));
    const workload::Baseline& baseline = site_.workload.baseline;
    const bool same_type = site_.cluster.worker_type == baseline.config.worker_type;
    const double proven = std::max(hardware.vcpus, same_type ? baseline.executor_cores.value_or(0) : 0);
    const bool reads_shuffle = !tasks().shuffle_parents.empty();
    const bool reads_cache = step_->rule<workload::CacheRead>();
    const double on_s3 = site_.cluster.s3_shuffle ? 1 : 0;
    const double remote = reads_cache ? 0 : reads_shuffle ? std::max(on_s3, 1 - 1.0 / hardware.executors) : 1;
    add_common(network_, &network_, {network_.capacity * hardware.vcpus, true}, at_once, proven,
               [&](const TaskSize& size) {
                 return size.read * remote + size.output + size.shuffle_written * on_s3;
               });

    // An executor serves about as much shuffle data from its disk as it fetches.
    const double spill = 2 * plan_.stages[stage_].spilled.real() / task_count_;
    add_common(disk_, &disk_, {disk_.capacity * hardware.vcpus, true}, at_once, proven,
               [&](const TaskSize& size) {
                 return (size.shuffle_written + (reads_shuffle ? size.read : 0)) * (1 - on_s3) + spill;
               });
  }

  void add_s3() {
    const double slots = 1.0 * plan_.slots_per_executor * site_.cluster.hardware.executors;
    const double at_once = std::min(slots, task_count_);
    const double proven = std::max(1.0, step_->recorded.concurrency);
    if (const auto* scan = step_->rule<workload::FileScan>()) {
      const workload::Source& source = site_.workload.source(scan->source);
      const auto prefixes = static_cast<double>(std::max<std::int64_t>(1, source.partitions));
      // A scan that no plan describes may lie under any number of prefixes.
      if (!source.format.empty() || s3_reads_.chosen) {
        add_common(s3_reads_, &source, {s3_reads_.capacity * prefixes}, at_once, proven,
                   [](const TaskSize& size) { return size.files; });
      }
    }
    if (step_->sink) {
      add_common(s3_writes_, &step_->sink, {s3_writes_.capacity}, at_once, proven,
                 [](const TaskSize& size) { return size.output_files; });
    }
  }

  const Site& site_;
  spark::Plan& plan_;
  CommonLimit network_{"network_bytes_per_vcpu_second", "their executor's network"};
  CommonLimit disk_{"disk_bytes_per_vcpu_second", "their executor's disk"};
  CommonLimit s3_reads_{"s3_reads_per_second", "the reads that an S3 prefix serves"};
  CommonLimit s3_writes_{"s3_writes_per_second", "the writes that an S3 prefix takes"};
  std::map<const void*, sim::ResourceIndex> resources_;
  sim::StageIndex stage_ = 0;
  const Step* step_ = nullptr;
  double task_seconds_ = 0, task_count_ = 0;
};

}  // namespace

void add_shared_limits(const Site& site, spark::Plan& plan, Deployment& deployment) {
  LimitAdder adder(site, plan);
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) adder.add(stage);
  adder.explain(deployment);
}

}  // namespace gluesim::predict
