#include <fmt/core.h>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/glue/cluster.h"

namespace gluesim::glue {
namespace {

const GlueVersion* version_with_spark(const Catalogue& catalogue, std::string_view spark) {
  const GlueVersion* newest = nullptr;
  for (const GlueVersion& version : catalogue.versions) {
    if (at_least(version.spark, spark) && at_least(spark, version.spark)) newest = &version;
  }
  return newest;
}

/// The first that a job could move to: Spark's defaults change between release lines, seldom within them.
const GlueVersion& nearest_version(const Catalogue& catalogue, std::string_view spark) {
  const GlueVersion* nearest = nullptr;
  for (const GlueVersion& version : catalogue.versions) {
    if (version.retired || !at_least(version.spark, release_line(spark))) continue;
    if (!nearest || at_least(spark, version.spark)) nearest = &version;
  }
  return nearest ? *nearest : catalogue.versions.back();
}

std::string infer_version(const Catalogue& catalogue, workload::Baseline& baseline) {
  const std::string spark = shorten(baseline.spark_version, 40);
  if (spark.empty()) {
    baseline.config.glue_version = catalogue.default_version;
    return fmt::format("The log names no Spark version, so Glue {} is assumed.", catalogue.default_version);
  }
  if (const GlueVersion* exact = version_with_spark(catalogue, spark)) {
    baseline.config.glue_version = exact->name;
    return fmt::format("Glue {} is inferred from Spark {}.", exact->name, spark);
  }
  const GlueVersion& nearest = nearest_version(catalogue, spark);
  baseline.config.glue_version = nearest.name;
  return fmt::format("No Glue version has Spark {}. The nearest, Glue {} with Spark {}, is assumed.", spark,
                     nearest.name, nearest.spark);
}

/// From the best to the worst.
enum class Match : std::uint8_t { exact, cores_set, holds_it, heap_set, none };

/// A job on Glue may have set its own cores or heap. A log from elsewhere must fit a type as it comes.
Match match(const WorkerType& type, const GlueVersion& version, int cores, Bytes heap, bool on_glue) {
  if (!at_least(version.name, type.since)) return Match::none;
  const bool same_cores = cores == default_cores(type, version);
  if (type.use == Use::legacy && same_cores && heap == type.heap && !version.elastic) return Match::exact;
  if (type.use != Use::batch) return Match::none;
  if (heap == type.heap && same_cores) return Match::exact;
  if (heap == type.heap && on_glue && cores <= 2 * type.vcpus) return Match::cores_set;
  if (!same_cores || type.memory_optimized) return Match::none;
  if (heap < type.heap) return Match::holds_it;
  return on_glue && heap < type.ram ? Match::heap_set : Match::none;
}

std::optional<std::string> infer_type(const Catalogue& catalogue, workload::Baseline& baseline, int cores,
                                      bool on_glue) {
  workload::Config& config = baseline.config;
  const GlueVersion& version = catalogue.version(config.glue_version.value_or(catalogue.default_version));
  const WorkerType* best = nullptr;
  Match best_match = Match::none;
  for (const WorkerType& type : catalogue.worker_types) {
    const Match found = match(type, version, cores, baseline.executor_heap.value_or(Bytes()), on_glue);
    if (found < best_match) {
      best = &type;
      best_match = found;
    }
  }
  if (!best) return std::nullopt;
  config.worker_type = best->name;
  // The log's count was its executors and the driver, which here share workers.
  if (best->executors > 1 && config.workers) {
    config.workers = (*config.workers + best->executors - 1) / best->executors + 1;
  }
  const std::string inferred =
      fmt::format("{} is inferred from executors of {}", best->name, count_of(cores, "core"));
  if (!baseline.executor_heap) return inferred + '.';
  const double heap = *baseline.executor_heap / gib(1);
  if (*baseline.executor_heap == best->heap) return fmt::format("{} and {:g} GiB of heap.", inferred, heap);
  return fmt::format("{}. The log's heap is {:.3g} GiB, where Glue's would be {:g} GiB.", inferred, heap,
                     best->heap / gib(1));
}

}  // namespace

std::vector<std::string> infer_glue_shape(const Catalogue& catalogue, workload::Baseline& baseline) {
  std::vector<std::string> how;
  const bool on_glue =
      baseline.config.glue_version ||
      (contains(baseline.spark_version, "amzn") && version_with_spark(catalogue, baseline.spark_version));
  if (!baseline.config.glue_version) how.push_back(infer_version(catalogue, baseline));
  if (!baseline.config.worker_type && baseline.executor_cores) {
    if (auto sentence = infer_type(catalogue, baseline, *baseline.executor_cores, on_glue)) {
      how.push_back(std::move(*sentence));
    }
  }
  return how;
}

}  // namespace gluesim::glue
