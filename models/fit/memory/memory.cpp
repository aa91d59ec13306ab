#include "models/fit/memory/memory.h"

#include <algorithm>
#include <utility>

#include "models/base/statistics.h"
#include "models/base/text.h"
#include "models/spark/memory.h"

namespace gluesim::fit {
namespace {

using recording::PlanNode;
using recording::Stage;
using workload::MemoryDemand;

/// A hash table that doubles holds its old array and its new one at once (LongToUnsafeRowMap.grow).
constexpr double hash_table_while_growing = 1.5;
/// A gathered group exists as objects, as one array, and in a serialising buffer that doubles. The
/// count is an assumption, and is taken for pandas too.
constexpr double copies_of_a_group = 4;
/// A sorter's pointer, prefix and radix space for each row (UnsafeInMemorySorter).
constexpr double sorter_bytes_per_row = 32;
/// What a task returns besides its result: its metrics, or the names of the files it wrote. Assumed.
constexpr Bytes task_report = kib(16);

/// Sums over the stage's tasks that succeeded.
struct Totals {
  std::vector<double> reads;
  double read = 0, input = 0, records = 0, peak = 0, memory_spilled = 0, disk_spilled = 0, result = 0;
  bool writes = false;

  Totals(const Stage& stage, Bytes estimated_read) {
    reads.reserve(stage.tasks.size());
    for (const recording::Task& task : stage.tasks) {
      if (task.end != recording::TaskEnd::succeeded) continue;
      const recording::TaskMetrics& metrics = task.metrics;
      reads.push_back((metrics.input + metrics.shuffle_read).real());
      read += reads.back();
      input += metrics.input.real();
      records += static_cast<double>(metrics.input_records + metrics.shuffle_read_records);
      peak += metrics.peak_memory.real();
      memory_spilled += metrics.memory_spilled.real();
      disk_spilled += metrics.disk_spilled.real();
      result += std::max(Bytes(0), metrics.result - task_report).real();
      writes = writes || metrics.shuffle_written + metrics.output > Bytes(0);
    }
    if (read == 0) read = estimated_read.real();
  }

  double tasks() const { return static_cast<double>(reads.size()); }
  /// What spark::memory_bases() sums to.
  double basis() const { return read > 0 ? read : tasks(); }

  /// The share of the input by which one task stands out, which is then one key's.
  double hot_share() const {
    const double usual = median(reads);
    const double largest = quantile(reads, 1);
    return largest > 2 * usual ? (largest - usual) / read : 0;
  }
};

/// By first children.
template <class Wanted>
const PlanNode& descend(std::span<const PlanNode> plan, std::uint32_t position, Wanted wanted) {
  while (!wanted(plan[position]) && !plan[position].children.empty()) position = plan[position].children[0];
  return plan[position];
}

/// What the SQL plan says of one stage.
class Operators {
 public:
  Operators(const PlannedStages::Nodes& nodes, const Stage& stage)
      : stage_(stage), nodes_(nodes), plan_(nodes.plan) {}

  /// The shuffles that it reads, uncompressed.
  double row_bytes() const {
    return sum([&](const PlanNode& node) {
      const bool reads = node.name.ends_with("Exchange") &&
                         *std::min_element(node.stage_ids.begin(), node.stage_ids.end()) != stage_.id;
      return reads ? metric(node, "data size") : 0;
    });
  }

  double hash_tables() const {
    return sum([&](const PlanNode& node) { return metric(node, "data size of build side"); });
  }

  double broadcast_built() const {
    const auto broadcasts = [](const recording::Rdd& rdd) { return rdd.scope == "BroadcastExchange"; };
    if (std::none_of(stage_.rdds.begin(), stage_.rdds.end(), broadcasts)) return 0;
    return nodes_.broadcast ? metric(plan_[*nodes_.broadcast], "data size") : 0;
  }

  double broadcasts_probed() const {
    return sum([&](const PlanNode& node) {
      if (!node.name.starts_with("BroadcastHashJoin") || node.children.size() != 2) return 0.0;
      const auto is_exchange = [](const PlanNode& below) { return below.name.ends_with("Exchange"); };
      return metric(descend(plan_, node.children[contains(node.text, "BuildLeft") ? 0 : 1], is_exchange),
                    "data size");
    });
  }

  /// The operator that needs all of one key's rows at once, if there is one.
  const PlanNode* gatherer() const {
    for (const std::uint32_t position : nodes_.own) {
      const PlanNode& node = plan_[position];
      const bool collects = node.name.ends_with("Aggregate") && !contains(node.text, "partial_") &&
                            (contains(node.text, "collect_list(") || contains(node.text, "collect_set("));
      if (collects || contains(node.name, "GroupsIn") || node.name == "AggregateInPandas") return &node;
    }
    return nullptr;
  }

  static double metric(const PlanNode& node, std::string_view name) {
    return static_cast<double>(node.metric(name).value_or(0));
  }

 private:
  template <class Amount>
  double sum(Amount amount) const {
    double total = 0;
    for (const std::uint32_t position : nodes_.own) total += amount(plan_[position]);
    return total;
  }

  const Stage& stage_;
  const PlannedStages::Nodes& nodes_;
  std::span<const PlanNode> plan_;
};

}  // namespace

PlannedStages::PlannedStages(const recording::Recording& run)
    : first_(run.stages.data()), nodes_(run.stages.size()) {
  std::vector<std::vector<std::pair<int, Nodes*>>> by_query(run.executions.size());
  for (const Stage& stage : run.stages) {
    if (const auto query = stage.job ? run.jobs[*stage.job].execution : std::nullopt)
      by_query[*query].emplace_back(stage.id, &nodes_[&stage - first_]);
  }
  const auto has_run = [](const PlanNode& node) { return !node.stage_ids.empty(); };
  for (std::size_t query = 0; query < by_query.size(); ++query) {
    const std::vector<PlanNode>& plan = run.executions[query].plan;
    std::vector<std::pair<int, Nodes*>>& stages = by_query[query];
    std::sort(stages.begin(), stages.end());
    for (const auto& stage : stages) stage.second->plan = plan;
    const auto each_stage_of = [&](const PlanNode& node, auto visit) {
      for (const int id : node.stage_ids) {
        auto stage = std::partition_point(stages.begin(), stages.end(),
                                          [id](const auto& one) { return one.first < id; });
        for (; stage != stages.end() && stage->first == id; ++stage) visit(*stage->second);
      }
    };
    for (std::uint32_t n = 0; n < plan.size(); ++n) {
      each_stage_of(plan[n], [n](Nodes& nodes) { nodes.own.push_back(n); });
      if (plan[n].name != "BroadcastExchange" || plan[n].children.empty()) continue;
      each_stage_of(descend(plan, plan[n].children[0], has_run),
                    [n](Nodes& nodes) { nodes.broadcast = nodes.broadcast.value_or(n); });
    }
  }
}

MemoryDemand fit_memory(const PlannedStages& plans, const Stage& stage, const spark::Settings& recorded,
                        int slots_per_executor, Bytes estimated_read) {
  const Totals totals(stage, estimated_read);
  if (totals.reads.empty()) return {};
  const Operators operators(plans.of(stage), stage);
  // Without a plan, these assumed upper bounds stand for the rows' uncompressed size.
  const double shuffled_rows = operators.row_bytes();
  const double rows = shuffled_rows > 0 ? shuffled_rows : 10 * totals.read + 100 * totals.records;

  // Memory is taken in whole pages, so a few pages say little of the data that is in them.
  const double few_pages =
      4 * spark::page_size(recorded.memory, slots_per_executor * recorded.task_cpus).real();
  const auto without_slack = [&](double measured) {
    const double most = 3 * (rows + sorter_bytes_per_row * totals.records);
    return measured < few_pages * totals.tasks() ? std::min(measured, most) : measured;
  };

  MemoryDemand demand;
  const double peak = std::max(0.0, totals.peak - operators.broadcasts_probed() * totals.tasks());
  const double spillable = std::max(without_slack(peak), totals.memory_spilled);
  demand.spillable_per_byte = spillable / totals.basis();
  if (totals.disk_spilled > 0) {
    demand.disk_per_spilled_byte = totals.disk_spilled / std::max(totals.memory_spilled, totals.disk_spilled);
  } else if (spillable > 0) {
    // Spill is compressed as the input was.
    demand.disk_per_spilled_byte = std::clamp(totals.read / spillable, 0.05, 1.0);
  }
  demand.unspillable_per_byte =
      without_slack(operators.hash_tables()) * hash_table_while_growing / totals.basis();

  if (const PlanNode* gatherer = operators.gatherer(); gatherer && shuffled_rows > 0) {
    demand.group_in_python = !gatherer->name.ends_with("Aggregate");
    const double groups = demand.group_in_python ? 0 : Operators::metric(*gatherer, "number of output rows");
    const double share = std::max(totals.hot_share(), groups > 0 ? 1 / groups : 0);
    demand.largest_group = Bytes::nearest(shuffled_rows * share * copies_of_a_group);
  }
  demand.broadcast = Bytes::nearest(operators.broadcast_built());
  if (!totals.writes) demand.result = Bytes::nearest(totals.result);
  return demand;
}

}  // namespace gluesim::fit
