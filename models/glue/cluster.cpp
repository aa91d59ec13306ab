#include "models/glue/cluster.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/error.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/glue/arguments.h"
#include "models/glue/question.h"
#include "models/glue/used_settings.h"
#include "models/spark/settings.h"

namespace gluesim::glue {
namespace {

using workload::Config;
using workload::ExecutionClass;

constexpr int vcpus_per_dpu = 4;

std::string types_with(const Catalogue& catalogue, bool WorkerType::*feature) {
  std::vector<std::string> names;
  for (const WorkerType& type : catalogue.worker_types) {
    if (type.*feature && type.use == Use::batch) names.push_back(type.name);
  }
  return list_of(names, "or");
}

void require_elastic(const Question& question, std::string_view feature) {
  if (question.version.elastic || (question.is_as_recorded() && !question.asked.executor_cores)) return;
  throw InputError(fmt::format("Glue {} has no {}; it needs Glue 3.0 or later (‹glue_version›)",
                               question.version.name, feature));
}

void check_type(const Question& question, const Cluster& cluster) {
  if (question.is_as_recorded()) return;
  const WorkerType& type = *question.type;
  const Use recorded_use = question.recorded_type ? question.recorded_type->use : Use::batch;
  if (recorded_use == Use::ray && type.use != Use::ray) {
    throw InputError(
        fmt::format("a Ray job cannot run on {}; use {}", type.name, question.recorded_type->name));
  }
  if ((type.use == Use::ray || type.use == Use::streaming) && type.use != recorded_use) {
    throw InputError(fmt::format("{} is for {} jobs only; a Spark batch job runs on {}", type.name,
                                 type.use == Use::ray ? "Ray" : "streaming",
                                 types_with(question.catalogue, &WorkerType::auto_scaling)));
  }
  if (!at_least(question.version.name, type.since)) {
    throw InputError(fmt::format("{} needs Glue {} or later, and the job is on {}; add ‹glue_version={}›",
                                 type.name, type.since, question.version.name, type.since));
  }
  if (cluster.execution_class == ExecutionClass::flex && !type.flex) {
    throw InputError(fmt::format("{} cannot run as Flex; use {}, or ‹execution_class=standard›", type.name,
                                 types_with(question.catalogue, &WorkerType::flex)));
  }
  if (cluster.auto_scaling && !type.auto_scaling) {
    throw InputError(fmt::format("{} has no Auto Scaling; use {}, or ‹auto_scaling=false›", type.name,
                                 types_with(question.catalogue, &WorkerType::auto_scaling)));
  }
  // A type that the job already ran on is on offer, whatever the catalogue says.
  const bool proven = question.type == question.recorded_type && !question.asked.region;
  if (!proven && !type.regions.empty() &&
      std::find(type.regions.begin(), type.regions.end(), cluster.region) == type.regions.end()) {
    throw InputError(fmt::format("{} is not offered in {}, only in {}", type.name,
                                 shorten(cluster.region, 40), list_of(type.regions, "and")));
  }
}

int count_executors(const Question& question, Cluster& cluster) {
  const bool proven = question.is_as_recorded() && cluster.workers == question.baseline.config.workers;
  // A job of 1 x Standard succeeded on Glue 5.0 (github.com/umccr/orcahouse).
  if (cluster.workers == 1 && (proven || cluster.executors_per_worker > 1)) {
    cluster.notes.add(Code::shared_worker);
    return 1;
  }
  if (cluster.workers < 2) {
    throw InputError(fmt::format("{} cannot run a job, since the driver takes one; use 2 or more",
                                 count_of(cluster.workers, "worker")));
  }
  if (cluster.workers > max_workers) {
    throw InputError(fmt::format("{} is past the limit of {}", count_of(cluster.workers, "worker"),
                                 format_count(max_workers)));
  }
  int workers = cluster.workers - 1;
  if (cluster.lake_formation) {
    if (!proven && (!at_least(question.version.name, "5.0") || cluster.workers < 4)) {
      throw InputError("Lake Formation's fine-grained access needs Glue 5.0 or later, and 4 or more workers");
    }
    // AWS Glue Developer Guide, "Using AWS Glue with AWS Lake Formation for fine-grained access control".
    const int for_user_code = (cluster.workers - 2 + 9) / 10;
    workers = std::max(1, cluster.workers - 2 - for_user_code);
    cluster.notes.add(Code::lake_formation);
  }
  // Where a worker holds two executors, one worker runs YARN and the driver takes an executor's place.
  return cluster.executors_per_worker > 1 ? workers * cluster.executors_per_worker - 1 : workers;
}

std::optional<std::int64_t> cores_set_by(const Config& config) {
  const auto setting = config.conf.find(cores_setting);
  if (setting == config.conf.end()) return config.executor_cores;
  try {
    const std::int64_t cores = parse_count(setting->second);
    if (config.executor_cores.value_or(cores) != cores) throw InputError("it differs from ‹executor_cores›");
    return cores;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", cores_setting, error.what()));
  }
}

void choose_cores(const Question& question, Cluster& cluster) {
  spark::Hardware& hardware = cluster.hardware;
  const bool same_shape = question.type == question.recorded_type &&
                          question.version.slots_per_vcpu == question.recorded_version.slots_per_vcpu;
  std::optional<std::int64_t> cores = cores_set_by(question.asked);
  if (!cores && same_shape && question.baseline.executor_cores) {
    hardware.cores = *question.baseline.executor_cores;
    return;
  }
  if (const auto recorded = cores_set_by(question.baseline.config); recorded && !cores) {
    const bool locked =
        is_locked(cluster, question.baseline.config.executor_cores ? cores_argument : conf_argument);
    if (same_shape && cluster.record) {
      hardware.cores = static_cast<int>(std::clamp<std::int64_t>(*recorded, 1, 10'000));
    } else if (same_shape || locked) {
      cores = recorded;
    } else {
      cluster.notes.add(Code::cores_dropped, *recorded, cluster.worker_type, hardware.cores);
    }
  }
  if (!cores) return;
  if (question.asked.executor_cores) require_elastic(question, "‹executor_cores›");
  const int most = std::max(2 * hardware.vcpus, hardware.cores);
  if (*cores < 1 || *cores > most) {
    throw InputError(fmt::format("{} allows 1 to {} executor cores, twice its vCPUs, and not {}",
                                 cluster.worker_type, most, *cores));
  }
  hardware.cores = static_cast<int>(*cores);
}

void use_type(const Question& question, Cluster& cluster) {
  const WorkerType& type = *question.type;
  cluster.worker_type = type.name;
  cluster.is_glue_type = !question.is_stand_in();
  if (type.use == Use::graviton) cluster.notes.add(Code::graviton, type.name);
  cluster.dpu_per_worker = type.dpu;
  cluster.executors_per_worker = type.executors;
  spark::Hardware& hardware = cluster.hardware;
  hardware.vcpus = std::max(1, type.vcpus / type.executors);
  hardware.cores = default_cores(type, question.version);
  hardware.ram = type.ram / type.executors;
  hardware.free_disk = type.free_disk / type.executors;
  hardware.executor_heap = hardware.driver_heap = type.heap;

  const workload::Baseline& baseline = question.baseline;
  // A log from elsewhere is matched to a type by its cores. Asking for that type asks for its real heap.
  const bool own_heap = question.type == question.recorded_type && baseline.executor_heap &&
                        (!question.asked.worker_type || *baseline.executor_heap > type.heap / 2);
  if (own_heap) {
    cluster.has_own_heap = *baseline.executor_heap != type.heap;
    hardware.executor_heap = *baseline.executor_heap;
    hardware.driver_heap = baseline.driver_heap.value_or(type.heap);
  } else if (!type.heap_documented) {
    cluster.notes.add(Code::assumed_heap, type.name, type.heap / gib(1));
  }
}

void use_recorded_shape(const Question& question, Cluster& cluster) {
  const workload::Baseline& baseline = question.baseline;
  const int cores = std::max(1, baseline.executor_cores.value_or(1));
  cluster.is_glue_type = false;
  cluster.worker_type = fmt::format("{}-core", cores);
  cluster.dpu_per_worker = static_cast<double>(cores) / vcpus_per_dpu;
  spark::Hardware& hardware = cluster.hardware;
  hardware.cores = hardware.vcpus = cores;
  hardware.executor_heap = baseline.executor_heap.value_or(gib(1));  // Spark's default.
  hardware.driver_heap = baseline.driver_heap.value_or(hardware.executor_heap);
  cluster.notes.add(Code::no_glue_type, count_of(cores, "core"), hardware.executor_heap / gib(1),
                    cluster.dpu_per_worker);
}

void choose_price(const Question& question, Cluster& cluster) {
  const Catalogue& catalogue = question.catalogue;
  const bool flex = cluster.execution_class == ExecutionClass::flex;
  const std::optional<Usd>& given = question.given(&Config::price_per_dpu_hour);
  bool scaled = false;
  if (given) {
    if (!(given->dollars >= 0 && given->dollars <= 1e6)) {
      throw InputError("the price of a DPU-hour must be from 0 to a million dollars");
    }
    cluster.price_per_dpu_hour = *given;
  } else if (const auto region = catalogue.regions.find(cluster.region); region != catalogue.regions.end()) {
    const bool memory = question.type && question.type->memory_optimized;
    const Prices& prices = catalogue.prices;
    const Usd base = memory ? prices.memory_optimized : flex ? prices.flex : prices.standard;
    const double cut = question.version.price_factor;
    cluster.price_per_dpu_hour = base * (region->second * cut);
    if (catalogue.unpriced_regions.contains(cluster.region))
      cluster.notes.add(Code::region_price_assumed, cluster.region, cluster.price_per_dpu_hour.dollars);
    scaled = (region->second != 1 && (flex || memory || cut != 1)) || (memory && cut != 1);
  } else {
    std::vector<std::string> known;
    for (const auto& entry : catalogue.regions) known.push_back(entry.first);
    throw InputError(fmt::format("no price is known for the region {} (give one with ‹price_per_dpu_hour›){}",
                                 in_quotes(cluster.region), did_you_mean(cluster.region, known)));
  }
  cluster.notes.add(scaled ? Code::scaled_price : Code::price, cluster.price_per_dpu_hour.dollars,
                    flex ? "Flex" : "standard", cluster.region, cluster.glue_version,
                    given ? "as given" : "catalogue of " + catalogue.date);
}

void choose_assumptions(const Question& question, Cluster& cluster) {
  for (const auto& [name, assumption] : question.catalogue.assumptions) {
    cluster.assumed.emplace_hint(cluster.assumed.end(), name, assumption.value);
  }
  auto chosen = question.asked.assume;
  chosen.insert(question.baseline.config.assume.begin(), question.baseline.config.assume.end());
  for (const auto& [name, value] : chosen) {
    const Assumption& known = question.catalogue.assumption(name);
    if (!(value >= known.min && value <= known.max)) {
      throw InputError(
          fmt::format("{} must be from {:g} to {:g}, and not {:g}", name, known.min, known.max, value));
    }
    cluster.assumed[name] = value;
    cluster.notes.add(Code::assumption_given, name, value, known.value);
  }
  if (!question.baseline.unlogged_start) {
    cluster.notes.add(Code::assumed_startup, assumed(cluster, "startup_seconds"));
  } else if (question.asked.assume.contains("startup_seconds")) {
    cluster.notes.add(Code::startup_not_used);
  }
  if (cluster.execution_class == ExecutionClass::flex) {
    cluster.notes.add(Code::flex_wait, from_seconds(assumed(cluster, "flex_wait_seconds")),
                      from_seconds(assumed(cluster, "flex_wait_p90_seconds")));
  }
  if (&question.version != &question.recorded_version && assumed(cluster, "engine_speed") == 1) {
    cluster.notes.add(Code::engine_speed_kept, question.version.name, question.recorded_version.name);
  }
}

void choose_run_limits(const Question& question, Cluster& cluster) {
  cluster.timeout = question.given(&Config::timeout).value_or(question.version.timeout);
  cluster.timeout_is_assumed = !question.given(&Config::timeout);
  if (cluster.timeout <= Duration() || question.asked.timeout.value_or(Duration()) > longest_timeout) {
    throw InputError("the timeout must be above zero, and at most 7 days (10080 minutes)");
  }
  cluster.max_retries = question.given(&Config::max_retries).value_or(0);
  if (cluster.record && !question.asked.max_retries)
    cluster.max_retries = std::min(cluster.max_retries, most_retries);
  if (cluster.max_retries < 0 || cluster.max_retries > most_retries) {
    throw InputError(
        fmt::format("Glue allows 0 to {} retries, and not {}", most_retries, cluster.max_retries));
  }
}

void note_arguments(const Question& question, Cluster& cluster) {
  for (const auto& setting : cluster.conf) {
    if (spark::is_modelled(setting.first) && !spark::is_modelled(setting.first, cluster.hardware.release))
      cluster.notes.add(Code::setting_needs_newer_spark, cluster.glue_version, cluster.spark_version,
                        setting.first);
  }
  if (!cluster.record) return;
  const workload::AwsRecord& record = *cluster.record;
  if (!record.unread.empty()) cluster.notes.add(Code::unread_arguments, list_of(record.unread, "and"));
  if (record.scaling_profile && cluster.auto_scaling) cluster.notes.add(Code::scaling_profile);
  const Config& today = question.baseline.config;
  const auto warn = [&](std::string_view argument, bool changes) {
    if (changes && is_locked(cluster, argument)) cluster.notes.add(Code::locked_argument, argument);
  };
  warn(record.scaling_profile ? scaling_profile_argument : auto_scaling_argument,
       cluster.auto_scaling != today.auto_scaling.value_or(false));
  warn(conf_argument, cluster.conf != today.conf);
  warn(cores_argument, question.given(&Config::executor_cores) != today.executor_cores);
  warn(s3_shuffle_argument, cluster.s3_shuffle != today.s3_shuffle.value_or(false));
}

void warn_of_limits(const Question& question, Cluster& cluster) {
  if (question.version.retired) {
    cluster.notes.add(Code::retired_version, question.version.name);
  }
  if (!question.type) return;
  const double quota = question.catalogue.dpu_quota(cluster.region);
  const double dpu = cluster.workers * cluster.dpu_per_worker;
  if (cluster.workers > question.type->max_workers.value_or(max_workers)) {
    cluster.notes.add(Code::over_worker_limit, *question.type->max_workers, cluster.worker_type);
  } else if (dpu > quota) {
    cluster.notes.add(Code::over_dpu_quota, dpu, quota, cluster.region);
  }
}

}  // namespace

int default_cores(const WorkerType& type, const GlueVersion& version) {
  return version.slots_per_vcpu == 1 ? type.cores : type.vcpus / type.executors * version.slots_per_vcpu;
}

int default_cores(const Catalogue& catalogue, const Config& recorded) {
  const workload::Baseline baseline{.config = recorded};
  const Config nothing;
  const Question question(catalogue, baseline, nothing);
  return default_cores(*question.type, question.version);
}

bool is_locked(const Cluster& cluster, std::string_view argument) {
  return cluster.record &&
         std::count(cluster.record->locked.begin(), cluster.record->locked.end(), argument) > 0;
}

bool may_change_scaling(const Cluster& cluster) {
  return !is_locked(cluster, auto_scaling_argument) && !is_locked(cluster, scaling_profile_argument);
}

bool is_alternative(const WorkerType& type, const Cluster& today, const Catalogue& catalogue) {
  const WorkerType* own = catalogue.find_worker_type(today.worker_type);
  return &type == own ||
         type.use == (own != nullptr && own->use == Use::graviton ? Use::graviton : Use::batch);
}

Notes guesses_in(const Cluster& cluster) {
  Notes guesses;
  for (const Note& note : cluster.notes.all()) {
    if (note.code == Code::unknown_version || note.code == Code::unknown_worker_type ||
        note.code == Code::unread_arguments)
      guesses.add(note);
  }
  return guesses;
}

std::string describe(const Cluster& cluster) {
  const bool flex = cluster.execution_class == ExecutionClass::flex;
  const std::string size = fmt::format("{} x {}", cluster.workers, cluster.worker_type);
  if (cluster.auto_scaling) return fmt::format("up to {} (Auto Scaling{})", size, flex ? ", Flex" : "");
  return flex ? size + " (Flex)" : size;
}

double assumed(const Cluster& cluster, std::string_view name) {
  const auto found = cluster.assumed.find(name);
  if (found == cluster.assumed.end()) throw std::logic_error(fmt::format("the catalogue lacks {}", name));
  return found->second;
}

Cluster resolve_cluster(const Catalogue& catalogue, const workload::Baseline& baseline,
                        const Config& config) {
  const Question question(catalogue, baseline, config);
  Cluster cluster;
  cluster.record = baseline.config.record;
  cluster.notes = question.notes;
  cluster.asked = config;
  cluster.workers = question.given(&Config::workers).value_or(catalogue.default_workers);
  cluster.glue_version = question.version.name;
  cluster.spark_version = question.version.spark;
  cluster.region = lowercase(trim(question.given(&Config::region).value_or(catalogue.default_region)));
  cluster.execution_class = question.given(&Config::execution_class).value_or(ExecutionClass::standard);
  cluster.s3_shuffle = question.given(&Config::s3_shuffle).value_or(false);
  cluster.lake_formation = question.given(&Config::lake_formation).value_or(false);
  cluster.conf = config.conf;
  cluster.conf.insert(baseline.config.conf.begin(), baseline.config.conf.end());
  cluster.minimum_billed = question.version.minimum_billed;
  // Glue 2.0 ignores a job's argument that turns Auto Scaling on.
  cluster.auto_scaling = config.auto_scaling.value_or(baseline.config.auto_scaling.value_or(false) &&
                                                      question.recorded_version.elastic);
  if (cluster.auto_scaling) require_elastic(question, "Auto Scaling");
  if (cluster.execution_class == ExecutionClass::flex) require_elastic(question, "Flex");

  choose_price(question, cluster);
  if (question.type) {
    check_type(question, cluster);
    use_type(question, cluster);
  } else {
    use_recorded_shape(question, cluster);
  }
  cluster.hardware.replaces_local = baseline.local && question.type != nullptr;
  cluster.hardware.adaptive_by_default = question.version.adaptive;
  cluster.hardware.release = spark::release_of(cluster.spark_version);
  cluster.hardware.executors = count_executors(question, cluster);
  cluster.hardware.auto_scaling = cluster.auto_scaling;
  choose_cores(question, cluster);
  choose_run_limits(question, cluster);
  choose_assumptions(question, cluster);
  note_arguments(question, cluster);
  if (cluster.hardware.replaces_local) {
    cluster.notes.add(Code::local_on_glue, assumed(cluster, "local_speed"));
  } else if (baseline.local) {
    cluster.notes.add(Code::local_machine);
  }
  warn_of_limits(question, cluster);
  return cluster;
}

bool differs_in_count_alone(const Cluster& a, const Cluster& b) {
  const auto setup = [](const Cluster& of) {
    return std::tie(of.worker_type, of.hardware.cores, of.glue_version, of.execution_class, of.auto_scaling,
                    of.s3_shuffle, of.lake_formation, of.conf);
  };
  return setup(a) == setup(b);
}

}  // namespace gluesim::glue
