#include "models/spark/adaptive.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "models/base/statistics.h"
#include "models/spark/iceberg_splits.h"
#include "models/spark/reducers.h"
#include "models/spark/release_rules.h"

namespace gluesim::spark {
namespace {

using workload::ShuffleRead;

/// AQE sees each block rounded up to a power of 1.1 (MapStatus.compressSize). This is the mean effect.
constexpr double map_status_rounding = 1.049;

double true_bytes(Bytes threshold) { return threshold.real() / map_status_rounding; }

/// ShufflePartitionsUtil.coalescePartitions, on one run of reducers that are not skewed.
void coalesce(std::span<const double> sizes, double target, double least, Parts& parts) {
  double previous = 0, run = 0;
  const auto close = [&](bool into_previous) {
    if (into_previous && previous > 0) {
      previous += run;
    } else if (run > 0) {
      if (previous > 0) parts.add({previous});
      previous = run;
    }
    run = 0;
  };
  for (const double size : sizes) {
    if (run > 0 && run + size > target) {
      if (run >= least) {
        close(false);
      } else if (previous > 0 && previous < size) {
        close(true);
      }
    }
    run += size;
  }
  close(run < least);
  if (previous > 0) parts.add({previous});
}

/// Cuts one reducer between its mappers (ShufflePartitionsUtil.splitSizeListByTargetSize).
std::vector<double> split_by_mapper(double size, const MapOutput& output, double target,
                                    bool merges_small = true) {
  constexpr double merged_factor = 1.2;
  constexpr double small_factor = 0.2;
  std::vector<double> pieces;
  double piece = 0;
  const auto close = [&] {
    if (merges_small && !pieces.empty() &&
        (pieces.back() + piece < merged_factor * target ||
         std::min(pieces.back(), piece) < small_factor * target)) {
      pieces.back() += piece;
    } else {
      pieces.push_back(piece);
    }
    piece = 0;
  };
  for (const auto& [written, mappers] : output.mappers.runs()) {
    const double block = size * written / output.bytes;
    for (auto left = static_cast<double>(mappers); left > 0;) {
      if (piece > 0 && piece + block > target) close();
      const double taken = block > 0 ? std::clamp(std::floor((target - piece) / block), 1.0, left) : left;
      piece += block * taken;
      left -= taken;
    }
  }
  close();
  return pieces;
}

/// When a side's reducer counts as skewed, and the size of its pieces (OptimizeSkewedJoin).
struct SkewRule {
  double threshold = HUGE_VAL;
  double target = 0;
};

SkewRule skew_rule(const std::vector<double>& sizes, const AdaptiveSettings& adaptive) {
  constexpr double past_rounding = 1 + 1e-9;  // Spark splits only what is larger, and a tie must stay one.
  const double floor = true_bytes(adaptive.skew_threshold);
  if (*std::max_element(sizes.begin(), sizes.end()) <= floor) return {};
  const double threshold = std::max(floor, adaptive.skew_factor * median(sizes) * past_rounding);
  double sum = 0;
  double count = 0;
  for (const double size : sizes) {
    if (size > threshold) continue;
    sum += size;
    ++count;
  }
  return {threshold, std::max(true_bytes(adaptive.advisory_size), sum / std::max(1.0, count))};
}

Parts adaptive_parts(const ShuffleRead& read, const std::vector<MapOutput>& outputs,
                     const std::vector<std::vector<double>>& sides, std::span<const double> totals,
                     const Settings& settings) {
  const AdaptiveSettings& adaptive = settings.adaptive;
  double bytes = 0;
  for (const MapOutput& output : outputs) bytes += output.bytes;
  const double target = coalescing_target(bytes, settings);
  Parts parts;
  const auto add_run = [&](std::span<const double> run) {
    if (adaptive.coalesce) return coalesce(run, target, true_bytes(adaptive.min_partition_size), parts);
    for (const double size : run) parts.add({size});
  };

  std::size_t run_start = 0;
  if (adaptive.skew_join && sides.size() == 2) {
    SkewRule rules[2];
    for (const int s : {0, 1}) {
      if (read.sides[s].skew_can_split) rules[s] = skew_rule(sides[s], adaptive);
    }
    for (std::size_t i = 0; i < totals.size(); ++i) {
      if (sides[0][i] <= rules[0].threshold && sides[1][i] <= rules[1].threshold) continue;
      const auto pieces = [&](int s) {
        const double size = sides[s][i];
        return size > rules[s].threshold ? split_by_mapper(size, outputs[s], rules[s].target)
                                         : std::vector{size};
      };
      add_run(totals.subspan(run_start, i - run_start));
      run_start = i + 1;
      const std::vector<double> lefts = pieces(0);
      const std::vector<double> rights = pieces(1);
      check_task_count(static_cast<double>(parts.size() + lefts.size() * rights.size()));
      for (const double left : lefts) {
        for (const double right : rights) parts.add({left + right});
      }
    }
  }
  add_run(totals.subspan(run_start));
  if (parts.empty()) parts.add({});
  return parts;
}

/// A write's own exchange: large reducers are cut up (OptimizeSkewInRebalancePartitions), and AQE merges the
/// others. Delta's optimized write only cuts (DeltaOptimizedWriterExec.computeBins).
Parts rebalanced_parts(const ShuffleRead& read, const MapOutput& output, std::span<const double> sizes,
                       const Settings& settings) {
  const double limit = true_bytes(settings.adaptive.advisory_size),
               target = coalescing_target(output.bytes, settings);
  Parts parts;
  for (auto first = sizes.begin(); first != sizes.end();) {
    const bool merges = read.adaptive && settings.adaptive.coalesce;
    const auto last =
        merges ? std::find_if(first, sizes.end(), [&](double size) { return size > limit; }) : first;
    coalesce({first, last}, target, true_bytes(settings.adaptive.min_partition_size), parts);
    if (last == sizes.end()) break;
    if (*last > 0) {
      for (const double piece : split_by_mapper(*last, output, limit, read.adaptive)) parts.add({piece});
    }
    check_task_count(static_cast<double>(parts.size()));
    first = last + 1;
  }
  if (parts.empty()) parts.add({});
  return parts;
}

/// Tasks read whole mappers or even parts of one (OptimizeShuffleWithLocalRead.getPartitionSpecs).
Parts local_parts(const MapOutput& output, std::size_t wanted, Release release) {
  const std::size_t for_each =
      std::max<std::size_t>(1, wanted / std::max<std::size_t>(1, output.mappers.size()));
  Parts parts;
  for (const auto& [written, mappers] : output.mappers.runs())
    parts.add({written / static_cast<double>(for_each), 0, 1}, mappers * for_each);
  if (!merges_local_reads(release)) return parts;
  return merged(std::move(parts), wanted);
}

/// The side that streams, if AQE finds the other small enough to broadcast once both are written.
const MapOutput* streamed_side(const ShuffleRead& read, const std::vector<MapOutput>& outputs,
                               const Settings& settings) {
  if (read.local && !outputs.empty()) return &outputs.front();
  if (outputs.size() != 2) return nullptr;
  const double threshold =
      settings.adaptive.broadcast_threshold.value_or(settings.broadcast_threshold).real();
  for (const int s : {1, 0}) {
    const double size = outputs[s].row_bytes;
    if (read.sides[s].can_broadcast && size > 0 && size <= threshold) return &outputs[1 - s];
  }
  return nullptr;
}

double writing_mappers(const MapOutput& output) {
  return output.mappers.sum([](double size) { return size > 0 ? 1 : 0; });
}

/// A task fetches a block from each mapper that has a row for it.
void count_blocks(Parts& parts, const std::vector<MapOutput>& outputs) {
  const double bytes = total_bytes(parts);
  if (bytes <= 0) return;
  for (const MapOutput& output : outputs) {
    const double mappers = writing_mappers(output);
    parts.change_each(
        [&](Part& part) { part.blocks += std::min(mappers, output.records * part.bytes / bytes); });
  }
}

/// Each block is compressed on its own, so the same rows take more bytes in more blocks. AQE's thresholds are
/// moved by as much, since the rows' cost stays.
void allow_for_blocks(const std::vector<MapOutput>& outputs, int reducers, int recorded_reducers,
                      AdaptiveSettings& adaptive) {
  // LZ4's two headers take 42 bytes, and its first rows find nothing to repeat. The lab's logs show 45 to
  // 175.
  constexpr double block_overhead = 100;
  double bytes = 0, more = 0;
  for (const MapOutput& output : outputs) {
    bytes += output.bytes;
    if (output.recorded_mappers == 0 || output.bytes <= 0) continue;
    const auto filled = [&](double blocks) { return -blocks * std::expm1(-output.records / blocks); };
    const double recorded = std::max(1.0, filled(output.recorded_mappers * std::max(1, recorded_reducers)));
    const double each = std::min(block_overhead, output.bytes / 2 / recorded);
    more += each * (std::max(1.0, filled(std::max(1.0, writing_mappers(output)) * reducers)) - recorded);
  }
  if (more == 0) return;
  for (Bytes* size : {&adaptive.advisory_size, &adaptive.min_partition_size, &adaptive.skew_threshold})
    *size = *size * (bytes / (bytes + more));
}

}  // namespace

int reducer_count(const ShuffleRead& read, const Settings& settings) {
  if (!read.follows_a_setting()) return std::max(1, read.partitions);
  if (read.count == workload::Count::default_parallelism) return settings.default_parallelism;
  const AdaptiveSettings& adaptive = settings.adaptive;
  return adaptive.enabled && adaptive.coalesce
             ? adaptive.initial_partitions.value_or(settings.shuffle_partitions)
             : settings.shuffle_partitions;
}

double coalescing_target(double total_bytes, const Settings& settings) {
  const AdaptiveSettings& adaptive = settings.adaptive;

  return std::max(
      true_bytes(adaptive.min_partition_size),
      std::min(true_bytes(adaptive.advisory_size), std::ceil(total_bytes / least_coalesced(settings))));
}

std::size_t coalesced_count(std::span<const double> reducers, double target, const Settings& settings) {
  Parts parts;
  coalesce(reducers, target, true_bytes(settings.adaptive.min_partition_size), parts);
  return parts.size();
}

bool reads_locally(const ShuffleRead& read, const std::vector<MapOutput>& outputs, const Settings& settings) {
  const MapOutput* streamed = streamed_side(read, outputs, settings);
  return streamed != nullptr && !streamed->mappers.empty() && read.adaptive && settings.adaptive.local_read &&
         for_read(read, settings).adaptive.enabled;
}

Parts shuffle_parts(const ShuffleRead& read, const std::vector<MapOutput>& outputs,
                    const Settings& of_query) {
  Settings settings = for_read(read, of_query);
  int reducers = reducer_count(read, settings);
  if (read.count == workload::Count::inherited) {
    reducers = 1;
    for (const MapOutput& output : outputs)
      reducers = std::max(reducers, static_cast<int>(output.mappers.size()));
  }
  check_task_count(reducers);
  std::vector<std::vector<double>> sides;
  sides.reserve(outputs.size());
  std::vector<double> sums(outputs.size() == 1 ? 0 : reducers);
  for (std::size_t s = 0; s < outputs.size(); ++s) {
    const double bytes = outputs[s].bytes;
    sides.push_back(read.balanced ? std::vector<double>(reducers, bytes / reducers)
                                  : reducer_sizes(read.sides[s], bytes, reducers, read.partitions));
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += sides[s][i];
  }
  const std::vector<double>& totals = outputs.size() == 1 ? sides.front() : sums;

  Parts parts;
  const bool before_its_iceberg = read.advisory_size && settings.release < first_adaptive_iceberg;
  if (read.rebalances && outputs.size() == 1 &&
      (!read.adaptive || (settings.adaptive.enabled && !before_its_iceberg))) {
    parts = rebalanced_parts(read, outputs.front(), totals, settings);
  } else if (settings.adaptive.enabled && read.adaptive) {
    allow_for_blocks(outputs, reducers, read.partitions, settings.adaptive);
    parts = adaptive_parts(read, outputs, sides, totals, settings);
    if (reads_locally(read, outputs, settings))
      return local_parts(*streamed_side(read, outputs, settings), parts.size(), settings.release);
  } else {
    for (const double size : totals) parts.add({size});
  }
  count_blocks(parts, outputs);
  return parts;
}

}  // namespace gluesim::spark
