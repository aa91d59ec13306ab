#include "models/spark/release_rules.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "models/base/error.h"
#include "models/spark/iceberg_splits.h"
#include "models/spark/write_shuffle.h"

namespace gluesim::spark {

using namespace workload;

Settings with_defaults_of(Release release, Settings settings) {
  settings.release = release;
  settings.bloom_filters = release >= Release{3, 4};
  settings.dynamic_pruning = release >= Release{3, 0};
  AdaptiveSettings& adaptive = settings.adaptive;
  if (release < Release{3, 2}) adaptive.min_partition_size = Bytes(1);
  if (release < Release{3, 0}) {
    // Its adaptive execution only merges partitions up to a target size (ExchangeCoordinator).
    adaptive.parallelism_first = adaptive.skew_join = adaptive.local_read = false;
    adaptive.broadcast_threshold = Bytes(-1);
  }
  return settings;
}

// InsertAdaptiveSparkPlan.supportAdaptive.
Settings for_pruning_query(Settings settings) {
  if (settings.dynamic_pruning && settings.release < Release{3, 2}) settings.adaptive.enabled = false;
  return settings;
}

Settings for_read(const ShuffleRead& read, Settings settings) {
  AdaptiveSettings& adaptive = settings.adaptive;
  // CacheManager.getOrCloneSessionWithConfigsOff.
  if (read.in_cache && settings.release < Release{3, 5}) adaptive.enabled = false;
  // The rest is CoalesceShufflePartitions.
  if (read.advisory_size && (!read.adaptive || settings.release >= first_adaptive_iceberg))
    adaptive.advisory_size = *read.advisory_size;
  if (read.explodes && settings.release >= Release{4, 0})
    adaptive.advisory_size = adaptive.min_partition_size;
  if (settings.release >= Release{3, 3}) {
    // A union's branches share the tasks that AQE aims at, by their size.
    adaptive.min_partitions =
        std::max(1, static_cast<int>(std::lround(least_coalesced(settings) * read.union_share)));
  } else if (read.beside_scan) {
    adaptive.min_partitions = std::numeric_limits<int>::max();  // Nothing is merged.
  } else if (read.union_share < 1) {
    // All branches are cut at the same places, by their summed sizes.
    adaptive.advisory_size = std::max(Bytes(1), adaptive.advisory_size * read.union_share);
  }
  return settings;
}

// CoalescedMapperPartitionSpec, which 3.1 lacks.
bool merges_local_reads(Release release) { return release >= Release{3, 2}; }

Unfiltered unfiltered(const Step& step, bool is_broadcast, const Settings& settings) {
  Unfiltered more{.shuffled = settings.bloom_filters ? 1 : 1 / step.shuffle.bloom_keeps};
  const auto* scan = step.rule<FileScan>();
  // Spark prunes only by a broadcast that the join needs anyway (dynamicPartitionPruning.reuseBroadcastOnly).
  if (scan == nullptr || !scan->pruning || (settings.dynamic_pruning && is_broadcast)) return more;
  more.read = 1 / scan->pruning->kept;
  if (!is_broadcast)
    more.shuffled *= more.read;  // The join that drops those rows now comes after the shuffle.
  return more;
}

Notes note_new_filters(const Workload& workload, const Settings& now, const Properties& asked) {
  Notes notes;
  const Baseline& baseline = workload.baseline;
  const Settings then = with_properties(
      with_defaults_of(baseline.spark_version.empty() ? now.release : release_of(baseline.spark_version), {}),
      baseline.config.conf);
  const auto any_source = [&](auto is) {
    return std::any_of(workload.sources.begin(), workload.sources.end(), is);
  };
  // spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold.
  const auto is_large = [](const Source& source) { return source.total_size() >= gib(10); };
  if (now.bloom_filters && !then.bloom_filters &&
      (asked.contains("spark.sql.optimizer.runtime.bloomFilter.enabled") || any_source(is_large)))
    notes.add(Code::runtime_filters_unknown, "Bloom filters");
  const auto has_partitions = [](const Source& source) { return source.partitions > 1; };
  if (now.dynamic_pruning && !then.dynamic_pruning &&
      (asked.contains("spark.sql.optimizer.dynamicPartitionPruning.enabled") || any_source(has_partitions)))
    notes.add(Code::runtime_filters_unknown, "dynamic partition pruning");
  return notes;
}

Notes note_kept_writes(const Workload& workload, const Settings& now, const Config& asked) {
  Notes notes;
  const Baseline& baseline = workload.baseline;
  if (!asked.glue_version || !baseline.config.glue_version) return notes;
  const bool distributes = now.release >= first_adaptive_iceberg;
  if (distributes == shuffles_before_writes(*baseline.config.glue_version)) return notes;
  for (const Step& step : steps_of(workload)) {
    if (!step.sink || step.sink->unshuffled_files_per_task) continue;
    const auto* read = step.rule<ShuffleRead>();
    if (!distributes && read != nullptr && read->rebalances &&
        (step.sink->kind == SinkKind::iceberg || step.sink->kind == SinkKind::delta)) {
      notes.add(Code::write_shuffle_kept, step.sink->name, *asked.glue_version);
    } else if (distributes && step.sink->kind == SinkKind::iceberg && step.sink->files_per_task > 1) {
      notes.add(Code::write_shuffle_not_added, step.sink->name, *asked.glue_version);
    }
  }
  return notes;
}

void refuse_delta_merges_on_read(const Workload& workload) {
  for (const Action& action : workload.actions) {
    if (action.steps.empty()) continue;
    const std::optional<Sink>& sink = action.steps.back().sink;
    if (!sink || sink->kind != SinkKind::delta || sink->rewrite) continue;
    for (const Step& step : action.steps) {
      const std::vector<std::string> names = step.shape.operators.names();
      if (std::count(names.begin(), names.end(), "MergeRows") == 0) continue;
      throw InputError(
          action.name +
          ": before Glue 5.0, Delta writes no deletion vectors; use Glue 5.0 or later, or copy_on_write");
    }
  }
}

}  // namespace gluesim::spark
