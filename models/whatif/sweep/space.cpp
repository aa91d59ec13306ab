#include "models/whatif/sweep/space.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "models/base/error.h"
#include "models/base/lists.h"
#include "models/base/quantities.h"
#include "models/base/text.h"

namespace gluesim::whatif {
namespace {

using workload::Config;

/// Nothing stands for the recorded shape.
using TypeName = std::optional<std::string>;

bool is_all(const std::string& type) { return equal_ignoring_case(type, "all"); }

bool lists_type(const SweepSpace& space, const std::string& type, const glue::Catalogue& catalogue) {
  return std::any_of(space.worker_types.begin(), space.worker_types.end(), [&](const std::string& name) {
    return !is_all(name) && catalogue.worker_type(name).name == type;
  });
}

std::vector<TypeName> types_of(const SweepSpace& space, const Yardstick& yardstick) {
  if (space.worker_types.empty() && (space.keeps_type || !is_open(space))) return {std::nullopt};
  const glue::Cluster& today = yardstick.today().cluster;
  const glue::Catalogue& catalogue = yardstick.catalogue();
  std::vector<TypeName> types;
  if (space.worker_types.empty()) {
    // A plain resize keeps the recorded heap. The type's own is a change, for a job that is short of memory.
    types.emplace_back();
    for (const glue::WorkerType& type : catalogue.worker_types) {
      const bool has_more_heap =
          type.heap > std::min(today.hardware.executor_heap, today.hardware.driver_heap);
      if (type.name == today.worker_type ? has_more_heap && !yardstick.today_is_sound()
                                         : glue::is_alternative(type, today, catalogue))
        types.emplace_back(type.name);
    }
  }
  for (const std::string& name : space.worker_types) {
    if (!is_all(name)) {
      add_once<TypeName>(types, catalogue.worker_type(name).name);
      continue;
    }
    for (const glue::WorkerType& type : catalogue.worker_types) {
      if (glue::is_alternative(type, today, catalogue)) add_once<TypeName>(types, type.name);
    }
  }
  return types;
}

/// Every small count, then steps of a few percent, as far as AWS's default limits allow or today's size
/// reaches.
std::vector<int> useful_counts(const Config& config, const TypeName& name, const glue::Cluster& today,
                               const glue::Catalogue& catalogue) {
  constexpr int largest_documented_limit = 299;
  const std::string wanted = name.value_or(today.worker_type);
  const glue::WorkerType* const type = catalogue.find_worker_type(wanted);
  const bool is_known = type != nullptr;
  const double dpu = is_known ? type->dpu : today.dpu_per_worker;
  const double quota = catalogue.dpu_quota(config.region.value_or(today.region));
  const int allowed =
      std::min((is_known ? type->max_workers : std::nullopt).value_or(largest_documented_limit),
               static_cast<int>(quota / dpu));
  const int as_today = static_cast<int>(std::ceil((today.workers - 1) * today.dpu_per_worker / dpu)) + 1;
  const int most = std::clamp(std::max(allowed, as_today), 2, glue::max_workers);
  // Under Auto Scaling the count is only a ceiling, and matters less.
  const int steps = config.auto_scaling.value_or(today.auto_scaling) ? 4 : 30;
  std::set<int> counts = {most, std::min(as_today, most)};
  for (int count = 2; count < most; count += std::max(1, count / steps)) counts.insert(count);
  return {counts.begin(), counts.end()};
}

/// The counts of today's type that run its heaviest stage in a few whole waves. Cost dips sharply at each.
std::vector<int> whole_wave_counts(const Prediction& today, int most) {
  constexpr std::int64_t most_waves = 4;
  const auto heaviest =
      std::max_element(today.stages.begin(), today.stages.end(),
                       [](const auto& a, const auto& b) { return a.task_time < b.task_time; });
  const std::int64_t slots_each = today.slots / std::max(1, today.cluster.workers - 1);
  std::vector<int> counts;
  for (std::int64_t waves = 1; heaviest != today.stages.end() && slots_each > 0 && waves <= most_waves;
       ++waves) {
    const std::int64_t workers = 1 + (heaviest->tasks + waves * slots_each - 1) / (waves * slots_each);
    if (workers >= 2 && workers < most) counts.push_back(static_cast<int>(workers));
  }
  return counts;
}

std::vector<Config> variants_of(const SweepSpace& space, const glue::Catalogue& catalogue) {
  std::vector<Config> variants = space.variants.empty() ? std::vector<Config>(1) : space.variants;
  for (Config& variant : variants) {
    if (variant.glue_version) variant.glue_version = catalogue.version(*variant.glue_version).name;
  }
  return variants;
}

}  // namespace

bool is_open(const SweepSpace& space) { return space.workers.empty() && space.candidates.empty(); }

Config todays_config(const SweepSpace& space) {
  if (space.variants.empty()) return {};
  const Config& first = space.variants.front();
  Config today{.data_scale = first.data_scale,
               .grow = first.grow,
               .region = first.region,
               .price_per_dpu_hour = first.price_per_dpu_hour,
               .assume = first.assume,
               .seed = first.seed,
               .source_sizes = first.source_sizes};
  for (const Config& variant : space.variants) {
    if (variant.data_scale.value_or(1) > today.data_scale.value_or(1)) today.data_scale = variant.data_scale;
    if (variant.region != first.region) today.region.reset();
    if (variant.price_per_dpu_hour != first.price_per_dpu_hour) today.price_per_dpu_hour.reset();
  }
  today.assume.erase("engine_speed");  // It describes the engine that the job would move to.
  return today;
}

bool admits_today(const SweepSpace& space, const Yardstick& yardstick) {
  const glue::Catalogue& catalogue = yardstick.catalogue();
  const Prediction& today = yardstick.today();
  if (!space.worker_types.empty() &&
      std::none_of(space.worker_types.begin(), space.worker_types.end(), is_all) &&
      !lists_type(space, today.cluster.worker_type, catalogue)) {
    return false;
  }
  const std::vector<Config> variants = variants_of(space, catalogue);
  return std::any_of(variants.begin(), variants.end(), [&](const Config& variant) {
    try {
      return yardstick.is_today(
          glue::resolve_cluster(catalogue, yardstick.workload().baseline, overlay(today.config, variant)));
    } catch (const InputError&) {
      return false;
    }
  });
}

std::vector<Series> lay_out(const SweepSpace& space, const Yardstick& yardstick, const Config& base) {
  const glue::Cluster& today = yardstick.today().cluster;
  const glue::Catalogue& catalogue = yardstick.catalogue();
  const std::set<int> counts(space.workers.begin(), space.workers.end());
  std::vector<Config> candidates;
  for (Config candidate : space.candidates) {
    if (candidate.worker_type) candidate.worker_type = catalogue.worker_type(*candidate.worker_type).name;
    add_once(candidates, candidate);
  }
  const std::vector<TypeName> types =
      candidates.empty() ? types_of(space, yardstick) : std::vector<TypeName>();
  const bool picks_type = is_open(space) && space.worker_types.empty();

  std::vector<Series> all;
  std::size_t size = 0;
  const auto add = [&](Series series) {
    size += series.workers.size();
    if (size > max_sweep_size) {
      throw InputError(fmt::format("the sweep has over {} configurations; shorten its lists",
                                   format_count(max_sweep_size)));
    }
    all.push_back(std::move(series));
  };
  const auto add_types = [&](const Config& variant, bool picks_scaling, bool is_flipped) {
    for (const TypeName& type : types) {
      const Config config = overlay(variant, {.worker_type = type});
      std::vector<int> workers(counts.begin(), counts.end()), telling;
      if (counts.empty()) workers = useful_counts(config, type, today, catalogue);
      if (counts.empty() && type.value_or(today.worker_type) == today.worker_type) {
        telling = whole_wave_counts(yardstick.today(), workers.back());
        add_each_once(workers, telling);
        std::sort(workers.begin(), workers.end());
      }
      add({.config = config,
           .workers = workers,
           .telling = telling,
           .is_bold = is_flipped || (picks_type && type && type != today.worker_type),
           .type_is_listed = type && lists_type(space, *type, catalogue),
           .bad_end = yardstick.bad_end(config, picks_type, picks_scaling)});
    }
  };
  for (const Config& asked : variants_of(space, catalogue)) {
    const Config variant = workload::overlay_scaling(base, asked);
    for (const Config& candidate : candidates) {
      add({.config = overlay(variant, candidate),
           .workers = {candidate.workers.value_or(today.workers)},
           .type_is_listed = true});
    }
    const bool picks_scaling = picks_type && !asked.auto_scaling && glue::may_change_scaling(today);
    add_types(variant, picks_scaling, false);
    if (picks_scaling) add_types(overlay(variant, {.auto_scaling = !today.auto_scaling}), true, true);
  }
  return all;
}

}  // namespace gluesim::whatif
