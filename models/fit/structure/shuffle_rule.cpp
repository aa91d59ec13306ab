#include "models/fit/structure/shuffle_rule.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "models/base/statistics.h"
#include "models/base/text.h"
#include "models/fit/structure/key_spread.h"
#include "models/fit/structure/rebalance.h"
#include "models/fit/structure/unplanned.h"
#include "models/fit/tuned.h"
#include "models/spark/adaptive.h"
#include "models/spark/release_rules.h"

namespace gluesim::fit {
namespace {

using namespace workload;

/// The AQE read above an exchange, if AQE changed its tasks.
std::optional<Operator> adaptive_read(const SideEvidence& side) {
  if (!side.exchange) return std::nullopt;
  for (auto above = side.exchange->parent(); above; above = above->parent()) {
    const std::string& name = (*above)->name;
    if (name == "AQEShuffleRead" || name == "CustomShuffleReader") return above;
    if (!name.ends_with("QueryStage") && name != "InputAdapter" && name != "ReusedExchange") break;
  }
  return std::nullopt;
}

/// The last number in "hashpartitioning(user#1, 36)" or "RoundRobinPartitioning(8)".
std::optional<int> reducers_of(const Operator& exchange) {
  if (contains(exchange->text, "SinglePartition")) return 1;
  if (const auto count = exchange->metric("number of partitions"))
    return static_cast<int>(std::min(*count, spark::max_tasks));
  const std::string& text = exchange->text;
  const std::size_t close = text.rfind("),");
  if (close == std::string::npos) return std::nullopt;
  const std::size_t start = text.find_last_not_of("0123456789", close - 1) + 1;
  if (start == close || close - start > 7) return std::nullopt;
  return std::stoi(text.substr(start, close - start));
}

/// What stands above the exchange: in its reader's stage, and whether a cache holds the result.
void describe_place(const StepEvidence& evidence, const SideEvidence& side, ShuffleRead& read) {
  read.union_share = evidence.union_share;
  read.beside_scan = evidence.beside_scan;
  // Where AQE changed the tasks although this release would not have, a setting or a vendor allowed it.
  const bool adapted = adaptive_read(side).has_value();
  bool in_stage = true;
  for (auto above = side.exchange ? side.exchange->parent() : std::nullopt; above; above = above->parent()) {
    const std::string& name = (*above)->name;
    in_stage = in_stage && (!name.ends_with("Exchange") || name == "ReusedExchange");
    read.explodes |= in_stage && (name == "BroadcastNestedLoopJoin" || name == "CartesianProduct");
    if (name != "InMemoryTableScan") continue;
    read.in_cache = true;
    if (adapted) read.in_cache = spark::for_read(read, evidence.settings).adaptive.enabled;
    read.adaptive = adapted || !in_stage;  // Spark keeps the partitioning of a cached plan's last stage.
    return;
  }
}

/// Without a plan, a local read shows in tasks that each fetch from one mapper, or from a few of their own.
bool fetches_by_mapper(const StepEvidence& evidence, const SideEvidence& side) {
  const auto tasks = std::ssize(evidence.tasks);
  const double blocks =
      evidence.sum([](const recording::TaskMetrics& m) { return static_cast<double>(m.shuffle_blocks); });
  const double rows = evidence.sum(
      [](const recording::TaskMetrics& m) { return static_cast<double>(m.shuffle_read_records); });
  return tasks > 2 && side.mappers > 2 && blocks <= static_cast<double>(std::max(tasks, side.mappers)) &&
         rows > static_cast<double>(tasks * side.mappers);
}

/// A repartition in Glue's own reader, which spreads a source of few partitions (GlueContext's
/// targetPartitions). Assumed to follow the cluster where it equals the cores; AWS documents only a default
/// of 20.
bool is_spread_by_glue(const recording::Rdd& reader) {
  return contains(reader.call_site, "DataSource.scala");
}

void choose_count(const StepEvidence& evidence, const std::vector<SideEvidence>& sides, ShuffleRead& read) {
  const recording::Rdd* reader = evidence.branch.shuffle_reader;
  const auto& exchange = sides.front().exchange;
  read.partitions = reader != nullptr ? reader->partitions : static_cast<int>(evidence.tasks.size());
  if (exchange && adaptive_read(sides.front()))
    read.partitions = reducers_of(*exchange).value_or(read.partitions);
  read.partitions = std::max(1, read.partitions);

  const bool sql = exchange || (reader != nullptr && reader->name == "ShuffledRowRDD");
  const std::string_view text = exchange ? std::string_view((*exchange)->text) : std::string_view();
  const bool by_number =
      contains(text, "REPARTITION_BY_NUM") || contains(text, "REPARTITION_WITH_NUM") ||
      contains(text, "SinglePartition") ||
      (reader != nullptr && (sql ? contains(reader->scope, "TakeOrdered") || reader->scope == "CollectLimit"
                                 : reader->scope == "repartition" || reader->scope == "coalesce"));
  read.count = sql ? Count::shuffle_partitions : Count::default_parallelism;
  const bool follows =
      spark::reducer_count(read, spark::for_read(read, evidence.settings)) == read.partitions;
  if (sql && !exchange && !follows && evidence.settings.adaptive.enabled && !by_number &&
      reader->scope != "Exchange") {
    read.partitions =
        spark::reducer_count(read, evidence.settings);  // AQE changed it, in a query with no plan.
  } else if (!follows || (by_number && (sql || !is_spread_by_glue(*reader)))) {
    const auto most = std::max_element(sides.begin(), sides.end(),
                                       [](const auto& a, const auto& b) { return a.mappers < b.mappers; });
    read.count = !sql && !by_number && most->mappers == read.partitions ? Count::inherited : Count::pinned;
  }
  read.adaptive = read.adaptive && sql && !by_number;
  read.balanced = contains(text, "RoundRobin") || contains(text, "rangepartitioning") || (by_number && !sql);
  if (const auto adaptive = adaptive_read(sides.front())) read.local = contains((*adaptive)->text, "local");
  if (!exchange && sides.size() == 1 && reader != nullptr && is_adapted(*reader))
    read.local = fetches_by_mapper(evidence, sides.front());
}

/// Whether something above the join, in its stage, relies on its partitioning.
bool partitioning_is_needed(const Operator& join) {
  for (auto above = join.parent(); above && !above->is_exchange(); above = above->parent()) {
    const bool feeds_exchange = above->consumer() && above->consumer()->first.is_exchange();
    const bool final_aggregate =
        above->is_aggregate() && !contains((*above)->text, "partial_") && !feeds_exchange;
    if (final_aggregate || above->is_shuffled_join() || (*above)->name == "Window") return true;
  }
  return false;
}

/// Orders the sides left and right, and sets what the join's type allows each.
void describe_join(const StepEvidence& evidence, std::vector<SideEvidence>& sides, ShuffleRead& read) {
  if (sides.size() != 2) return;
  if (!sides[0].exchange || !sides[1].exchange) {
    // A DataFrame that became an RDD, as for a DynamicFrame, logs no plan. Assumed: an inner or a left join
    // on its larger side.
    const recording::Rdd* reader = evidence.branch.shuffle_reader;
    read.sides[sides[0].bytes < sides[1].bytes ? 1 : 0].skew_can_split =
        reader != nullptr && reader->name == "ShuffledRowRDD";
    return;
  }
  const auto left = sides[0].exchange->consumer();
  const auto right = sides[1].exchange->consumer();
  if (!left || !right || left->first != right->first || !left->first.is_shuffled_join()) return;
  if (left->second > right->second) std::swap(sides[0], sides[1]);
  const std::string& text = left->first->text;
  const bool keeps_left = contains(text, "Left") && !contains(text, ", Inner");
  const bool keeps_right = contains(text, "RightOuter");
  const bool full = contains(text, "FullOuter");
  const bool needed = partitioning_is_needed(left->first);
  // A side may be cut up when the other may be copied to every piece.
  read.sides[1].can_broadcast = !full && !keeps_right && !needed;
  read.sides[0].can_broadcast = !full && !keeps_left && !needed;
  read.sides[0].skew_can_split = read.sides[1].can_broadcast;
  read.sides[1].skew_can_split = read.sides[0].can_broadcast;
}

/// Each side's bytes in each task. AQE logs them; otherwise what stands out goes to the larger side.
std::vector<Sizes> sizes_by_side(const Step& step, const std::vector<SideEvidence>& sides) {
  std::vector<Sizes> sizes(sides.size());
  bool logged = true;
  for (std::size_t s = 0; s < sides.size() && logged; ++s) {
    const auto adaptive = adaptive_read(sides[s]);
    logged = adaptive && (*adaptive)->partition_sizes.size() == step.recorded.samples.size();
    for (std::size_t i = 0; logged && i < step.recorded.samples.size(); ++i)
      sizes[s].push_back((*adaptive)->partition_sizes[i].real());
  }
  if (logged && sides.size() > 1) return sizes;

  Sizes totals;
  for (const TaskSample& sample : step.recorded.samples) totals.push_back(sample.read.real());
  const auto larger = static_cast<std::size_t>(
      std::max_element(sides.begin(), sides.end(),
                       [](const auto& a, const auto& b) { return a.bytes < b.bytes; }) -
      sides.begin());
  const double usual = tuned::even_reducer * median(totals);
  Sizes even = totals;
  for (double& size : even) size = usual > 0 ? std::min(size, usual) : size;
  const double even_bytes = std::max(1.0, sum(even));
  sizes.assign(sides.size(), Sizes(totals.size()));
  sizes[larger] = totals;
  for (std::size_t s = 0; s < sides.size(); ++s) {
    for (std::size_t i = 0; s != larger && i < totals.size(); ++i) {
      sizes[s][i] = std::min(sizes[larger][i], even[i] * sides[s].bytes.real() / even_bytes);
      sizes[larger][i] -= sizes[s][i];
    }
  }
  return sizes;
}

/// Which tasks read a further piece of the reducer before them. Pieces show as a run of tasks that read
/// the very same bytes of the other side.
std::vector<bool> pieces_by_size(const Sizes& other_side, std::int64_t skewed_reducers) {
  std::vector<std::pair<std::size_t, std::size_t>> runs;  // Length and start.
  for (std::size_t first = 0, last = 0; first < other_side.size(); first = last) {
    while (last < other_side.size() && other_side[last] == other_side[first]) ++last;
    if (last - first > 1) runs.emplace_back(last - first, first);
  }
  std::sort(runs.rbegin(), runs.rend());
  runs.resize(std::min<std::size_t>(runs.size(), skewed_reducers));
  std::vector<bool> continues(other_side.size());
  for (const auto& run : runs)
    std::fill_n(continues.begin() + static_cast<std::ptrdiff_t>(run.second + 1), run.first - 1, true);
  return continues;
}

/// The same where the sides' sizes are not logged: a piece fetches from only some of the mappers,
/// although it is not small.
std::vector<bool> pieces_by_blocks(std::span<const TaskRun> tasks, double least_bytes) {
  std::int64_t most_blocks = 0;
  for (const TaskRun& run : tasks) most_blocks = std::max(most_blocks, run.task->metrics().shuffle_blocks);
  const auto is_piece = [&](std::size_t i) {
    const recording::TaskMetrics metrics = tasks[i].task->metrics();
    return metrics.shuffle_read.real() > least_bytes && 8 * metrics.shuffle_blocks < 7 * most_blocks;
  };
  std::vector<bool> continues(tasks.size());
  for (std::size_t i = 1; i < tasks.size(); ++i) continues[i] = is_piece(i - 1) && is_piece(i);
  return continues;
}

/// Joins the pieces of skewed reducers again.
void undo_skew_splits(const StepEvidence& evidence, const std::vector<SideEvidence>& sides,
                      const ShuffleRead& read, std::vector<Sizes>& sizes) {
  const spark::AdaptiveSettings& rules = evidence.settings.adaptive;
  if (sides.size() != 2 || !rules.enabled || !rules.skew_join) return;
  for (const std::size_t cut : {0, 1}) {
    const auto adaptive = adaptive_read(sides[cut]);
    const auto skewed = adaptive ? (*adaptive)->metric("number of skewed partitions") : std::nullopt;
    const bool unplanned = !sides[cut].exchange && read.sides[cut].skew_can_split &&
                           evidence.branch.shuffle_reader->scope != "Exchange";
    if (!skewed && !unplanned) continue;
    const bool sized = skewed && !(*adaptive)->partition_sizes.empty();
    if (!sized && sizes[cut].size() != evidence.tasks.size()) continue;
    // AQE leaves no piece under a fifth of its target.
    const std::vector<bool> continues =
        sized ? pieces_by_size(sizes[1 - cut], *skewed)
              : pieces_by_blocks(evidence.tasks, rules.advisory_size.real() / 5);
    std::vector<Sizes> joined(2);
    for (std::size_t i = 0; i < continues.size(); ++i) {
      if (continues[i]) {
        joined[cut].back() += sizes[cut][i];
      } else {
        for (const std::size_t s : {0, 1}) joined[s].push_back(sizes[s][i]);
      }
    }
    sizes = std::move(joined);
  }
}

/// A sort's ranges are even only as far as its keys differ, since equal keys stay together.
bool has_uneven_ranges(const Step& step, const std::vector<SideEvidence>& sides, const ShuffleRead& read,
                       const spark::Settings& settings) {
  if (!sides.front().exchange || !contains((*sides.front().exchange)->text, "rangepartitioning"))
    return false;
  Sizes sizes;
  for (const TaskSample& sample : step.recorded.samples) sizes.push_back(sample.read.real());
  if (sizes.empty() || step.shape.coalesce) return false;
  const double bytes = sum(sizes);
  const Sizes even(read.partitions, bytes / read.partitions);
  const bool merged_where_even_would_not =
      sizes.size() < even.size() &&
      spark::coalesced_count(even, spark::coalescing_target(bytes, settings), settings) == even.size();
  constexpr double past_sampling_error = 2.5;  // Assumed.
  return merged_where_even_would_not ||
         *std::max_element(sizes.begin(), sizes.end()) > past_sampling_error * median(sizes);
}

/// A local read hides its reducers. But with fewer tasks than mappers it has one for each coalesced
/// partition, and fewer of those than even sizes give mean that reducers were empty.
void find_local_keys(const Step& step, const SideEvidence& side, const spark::Settings& settings,
                     ShuffleRead& read) {
  const auto tasks = std::ssize(step.recorded.samples);
  const Sizes even(read.partitions, side.bytes.real() / read.partitions);
  const std::size_t if_even =
      spark::coalesced_count(even, spark::coalescing_target(side.bytes.real(), settings), settings);
  if (tasks >= side.mappers || 4 * tasks > 3 * static_cast<std::int64_t>(if_even) || step.shape.coalesce)
    return;
  read.sides.front().keys =
      std::max(1.0, -read.partitions * std::log1p(-static_cast<double>(tasks) / read.partitions));
}

}  // namespace

ShuffleRead shuffle_rule(const StepEvidence& evidence, const Step& step, std::vector<SideEvidence> sides) {
  ShuffleRead read{.sides = std::vector<ShuffleSide>(sides.size())};
  describe_join(evidence, sides, read);
  describe_place(evidence, sides.front(), read);
  choose_count(evidence, sides, read);
  if (sides.size() == 1 && sides.front().exchange) describe_rebalance(*sides.front().exchange, read);
  const spark::Settings settings = spark::for_read(read, evidence.settings);
  double bytes = 0;
  for (std::size_t s = 0; s < sides.size(); ++s) {
    read.sides[s].writers = sides[s].writers;
    bytes += sides[s].bytes.real();
  }
  if (read.balanced && has_uneven_ranges(step, sides, read, settings)) read.balanced = false;
  if (read.local) find_local_keys(step, sides.front(), settings, read);
  if (read.local || read.balanced) return read;

  std::vector<Sizes> sizes = sizes_by_side(step, sides);
  const auto reducers = static_cast<std::size_t>(read.partitions);
  if (step.shape.coalesce && step.recorded.samples.size() < reducers) {
    // A task that stands out holds a hot key, in one of the reducers that it merged.
    for (std::size_t s = 0; s < sides.size(); ++s) {
      spread_keys(sizes[s], read.sides[s]);
      read.sides[s].unevenness.clear();
      for (HotKey& key : read.sides[s].hot_keys)
        key.partition = (2 * key.partition + 1) * reducers / (2 * step.recorded.samples.size());
    }
    return read;
  }
  undo_skew_splits(evidence, sides, read, sizes);
  if (const auto adaptive = adaptive_read(sides.front()); adaptive && read.rebalances)
    join_pieces(evidence, *adaptive, read, sides.front().mappers, sizes.front());
  Sizes totals(sizes.front().size());
  if (totals.size() > reducers) return read;
  for (const Sizes& side : sizes)
    std::transform(side.begin(), side.end(), totals.begin(), totals.begin(), std::plus<>());
  const auto counts = likely_reducers_per_task(totals, reducers, bytes, settings);
  for (std::size_t s = 0; s < sides.size(); ++s)
    spread_keys(by_reducer(sizes[s], counts, reducers), read.sides[s]);
  return read;
}

}  // namespace gluesim::fit
