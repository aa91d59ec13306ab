#include "models/fit/memory/memory.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "models/base/statistics.h"
#include "models/base/text.h"
#include "models/fit/structure/structure.h"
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

  explicit Totals(const Stage& stage) {
    reads.reserve(stage.tasks.size());
    for (const recording::Task& task : stage.tasks) {
      if (task.end != recording::TaskEnd::succeeded) continue;
      const recording::TaskMetrics metrics = task.metrics();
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
  }

  double tasks() const { return static_cast<double>(reads.size()); }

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

/// Where each stage's operators are in the plan of its query.
class PlannedStages {
 public:
  struct Nodes {
    std::span<const recording::PlanNode> plan;
    std::vector<std::uint32_t> own;          ///< Those whose metrics it updated.
    std::optional<std::uint32_t> broadcast;  ///< The first exchange whose rows it made.
  };

  explicit PlannedStages(const recording::Recording& run);
  /// One of the run's own.
  const Nodes& of(const recording::Stage& stage) const { return nodes_[&stage - first_]; }

 private:
  const recording::Stage* first_;
  std::vector<Nodes> nodes_;  ///< Beside the run's stages.
};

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

/// What holds for a whole stage, found once however many branches its union has.
class StageMemory {
 public:
  StageMemory(const PlannedStages& plans, const Stage& stage, const spark::Settings& recorded,
              int slots_per_executor)
      : totals_(stage),
        few_pages_(4 * spark::page_size(recorded.memory, slots_per_executor * recorded.task_cpus).real()) {
    if (totals_.reads.empty()) return;
    const Operators operators(plans.of(stage), stage);
    shuffled_rows_ = operators.row_bytes();
    peak_ = std::max(0.0, totals_.peak - operators.broadcasts_probed() * totals_.tasks());
    hash_tables_ = operators.hash_tables();
    if (const PlanNode* gatherer = operators.gatherer(); gatherer && shuffled_rows_ > 0) {
      whole_.group_in_python = !gatherer->name.ends_with("Aggregate");
      const double groups =
          whole_.group_in_python ? 0 : Operators::metric(*gatherer, "number of output rows");
      const double share = std::max(totals_.hot_share(), groups > 0 ? 1 / groups : 0);
      whole_.largest_group = Bytes::nearest(shuffled_rows_ * share * copies_of_a_group);
    }
    whole_.broadcast = Bytes::nearest(operators.broadcast_built());
    if (!totals_.writes) whole_.result = Bytes::nearest(totals_.result);
  }

  /// Of a branch with this share of the tasks. Its `estimated_read` stands in where the tasks logged no
  /// bytes, as those that read a database do.
  MemoryDemand demand(double share, Bytes estimated_read) const {
    if (totals_.reads.empty()) return {};
    const double read = totals_.read == 0 && share > 0 ? (estimated_read * (1 / share)).real() : totals_.read;
    const double basis = read > 0 ? read : totals_.tasks();  // What spark::memory_bases() sums to.
    // Without a plan, these assumed upper bounds stand for the rows' uncompressed size.
    const double rows = shuffled_rows_ > 0 ? shuffled_rows_ : 10 * read + 100 * totals_.records;
    const auto without_slack = [&](double measured) {
      const double most = 3 * (rows + sorter_bytes_per_row * totals_.records);
      return measured < few_pages_ * totals_.tasks() ? std::min(measured, most) : measured;
    };

    MemoryDemand demand = whole_;
    const double spillable = std::max(without_slack(peak_), totals_.memory_spilled);
    demand.spillable_per_byte = spillable / basis;
    if (totals_.disk_spilled > 0) {
      demand.disk_per_spilled_byte =
          totals_.disk_spilled / std::max(totals_.memory_spilled, totals_.disk_spilled);
    } else if (spillable > 0) {
      // Spill is compressed as the input was.
      demand.disk_per_spilled_byte = std::clamp(read / spillable, 0.05, 1.0);
    }
    demand.unspillable_per_byte = without_slack(hash_tables_) * hash_table_while_growing / basis;
    for (Bytes* total : {&demand.broadcast, &demand.result}) *total = *total * share;
    return demand;
  }

 private:
  Totals totals_;
  double few_pages_;  ///< Memory is taken in whole pages, so a few say little of the data that is in them.
  double shuffled_rows_ = 0, peak_ = 0, hash_tables_ = 0;
  MemoryDemand whole_;
};

}  // namespace

void fit_memory(const recording::Recording& run, int slots_per_executor, const ForEach& for_each,
                Structure& structure) {
  const PlannedStages plans(run);
  const auto steps = steps_of(structure.workload);
  const std::vector<StepEvidence>& evidence = structure.evidence;  // In the same order.
  for_each(steps.size(), [&](std::size_t first) {
    const StageRun* stage = evidence[first].stage;
    if (first > 0 && evidence[first - 1].stage == stage) return;
    const StageMemory memory(plans, *stage->stage, evidence[first].settings, slots_per_executor);
    for (std::size_t s = first; s < steps.size() && evidence[s].stage == stage; ++s) {
      workload::Step& step = steps[s];
      step.memory = memory.demand(
          static_cast<double>(evidence[s].tasks.size()) / static_cast<double>(stage->tasks.size()),
          step.read.bytes);
    }
  });
}

}  // namespace gluesim::fit
