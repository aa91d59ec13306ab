#include "models/whatif/explain/run_difference.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "models/base/error.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/fit/same_job.h"
#include "models/spark/growth.h"
#include "models/whatif/explain/findings/draft.h"
#include "models/whatif/predict.h"

namespace gluesim::whatif {
namespace {

using workload::Does, workload::Workload;

/// Sizes recovered from two logs of the same input differ by less.
constexpr double same_size = 0.02;

struct Failures {
  Duration time{};
  std::int64_t attempts = 0, executors = 0;
};

/// The same job and cluster, with no executor lost.
Workload without_losses(Workload job) {
  std::vector<workload::RecordedExecutor>& executors = job.baseline.executors;
  if (std::any_of(executors.begin(), executors.end(), [](const auto& executor) { return executor.lost; })) {
    const auto lost =
        std::count_if(executors.begin(), executors.end(), [](const auto& one) { return one.lost; });
    // The last to arrive replaced them, unless the cluster stayed short.
    const auto wanted =
        std::max<std::ptrdiff_t>(std::ssize(executors) - lost, job.baseline.config.workers.value_or(2) - 1);
    executors.resize(std::min(executors.size(), static_cast<std::size_t>(wanted)));
    for (workload::RecordedExecutor& executor : executors) {
      if (executor.lost) executor = {.arrived = executor.arrived, .cores = executor.cores};
    }
  }
  return job;
}

/// A fitted job holds only its own work, so what a run with failures took beyond that is theirs.
Failures failures_of(const LoadedJob& job, Duration clean_time) {
  if (!job.only_run) return {};
  Failures failures{.attempts = job.only_run->failed_attempts};
  for (const workload::RecordedExecutor& executor : job.workload.baseline.executors) {
    if (executor.lost) ++failures.executors;
  }
  if (failures.attempts + failures.executors > 0)
    failures.time = std::max(Duration{}, job.only_run->length - clean_time);
  return failures;
}

std::string describe(const Failures& failures) {
  return fmt::format("{} and {}", count_of(failures.attempts, "failed task"),
                     count_of(failures.executors, "lost executor"));
}

struct Growth {
  workload::Config config;
  std::string evidence = "The input is the same size.";
};

std::map<std::string, Bytes> sizes_by_name(const Workload& job) {
  std::map<std::string, Bytes> sizes;
  const std::vector<double> scales = spark::source_scales(job, job.changes);
  for (std::size_t i = 0; i < scales.size(); ++i) {
    Bytes& size = sizes[job.sources[i].name];
    size = std::max(size, job.sources[i].total_size() * scales[i]);
  }
  for (const workload::Step& step : steps_of(job)) {
    // A database has no files, so its rows stand for its size.
    const auto* count = step.rule<workload::TaskCount>();
    if (count == nullptr || !count->source) continue;
    const auto i = static_cast<std::size_t>(*count->source);
    if (job.sources[i].files.empty())
      sizes[job.sources[i].name] = std::max(step.read.bytes, Bytes::nearest(step.read.records)) * scales[i];
  }
  return sizes;
}

/// A source stays when the new run has one of its size: names may hold a date, so they cannot be compared.
Growth growth_between(const Workload& before, const Workload& after) {
  std::multiset<Bytes> unmatched;
  for (const auto& source : sizes_by_name(after)) unmatched.insert(source.second);
  Growth growth;
  Bytes old_size, new_size;
  for (const auto& [name, size] : sizes_by_name(before)) {
    const auto same = unmatched.lower_bound(size * (1 - same_size));
    if (same != unmatched.end() && *same <= size * (1 + same_size)) {
      unmatched.erase(same);
    } else {
      growth.config.grow.push_back(name);
      old_size += size;
    }
  }
  for (const Bytes size : unmatched) new_size += size;
  if (old_size == Bytes() || new_size == Bytes()) return {};
  growth.config.data_scale = before.changes.data_scale.value_or(1) * (new_size / old_size);
  growth.evidence = fmt::format("{} went from {} to {}.", shorten(list_of(growth.config.grow, "and"), 200),
                                format_size(old_size), format_size(new_size));
  return growth;
}

workload::Properties settings_of(const Workload& job) {
  workload::Properties settings = job.baseline.config.conf;
  for (const workload::Action& action : job.actions) {
    for (const auto& [key, value] : action.settings) settings[key] = value;
  }
  for (const auto& [key, value] : job.changes.conf) settings[key] = value;
  return settings;
}

void take_settings(Workload& job, const Workload& from) {
  job.baseline.config.conf = from.baseline.config.conf;
  job.changes.conf = from.changes.conf;
  for (std::size_t index = 0; index < job.actions.size() && !from.actions.empty(); ++index) {
    job.actions[index].settings = from.actions[index * from.actions.size() / job.actions.size()].settings;
  }
}

/// How often each operator runs, less those that come and go with AQE and the cluster's size.
std::map<std::string, int> operators_of(const Workload& job) {
  std::map<std::string, int> counts;
  for (const workload::Step& step : steps_of(job)) {
    if (step.shape.role == workload::Role::listing) continue;
    ++counts[step.shape.role == workload::Role::schema_inference ? "schema inference" : "stage"];
    if (step.shape.coalesce) ++counts[fmt::format("coalesce({})", *step.shape.coalesce)];
    const auto* shuffle = step.rule<workload::ShuffleRead>();
    if (shuffle != nullptr && shuffle->count == workload::Count::pinned) {
      ++counts[fmt::format("repartition({})", shuffle->partitions)];
    }
    for (const workload::Operators::One& one : step.shape.operators.all()) {
      for (const Does telling : {Does::join, Does::python, Does::window, Does::aggregate, Does::read_cache}) {
        if (one.does(telling)) ++counts[one.name];
      }
    }
  }
  return counts;
}

template <class Map, class Describe>
void list_changes(std::vector<std::string>& changes, Map before, Map after, Describe describe) {
  for (const auto& entry : before) after.try_emplace(entry.first);
  for (const auto& [key, value] : after) {
    if (before[key] != value) changes.push_back(describe(key, before[key], value));
  }
}

Workload without_hot_keys(Workload job) {
  for (workload::Step& step : steps_of(job)) findings::spread_hot_keys(step);
  return job;
}

double hottest_key(const Workload& job) {
  double share = 0;
  for (const workload::Step& step : steps_of(job)) {
    const auto* shuffle = step.rule<workload::ShuffleRead>();
    if (shuffle == nullptr) continue;
    for (const workload::ShuffleSide& side : shuffle->sides) {
      for (const workload::HotKey& key : side.hot_keys) share = std::max(share, key.share);
    }
  }
  return share;
}

std::string cluster_evidence(const glue::Cluster& before, const glue::Cluster& after) {
  const auto named = [](const glue::Cluster& cluster) {
    return fmt::format("{} on Glue {}", glue::describe(cluster), cluster.glue_version);
  };
  if (named(before) == named(after))
    return fmt::format("Both ran on {}. Arrival times count here.", named(after));
  return fmt::format("From {} to {}.", named(before), named(after));
}

}  // namespace

RunDifference run_difference(const LoadedJob& old_run, const LoadedJob& new_run,
                             const glue::Catalogue& catalogue) {
  if (old_run.recordings.size() > 1 || new_run.recordings.size() > 1) {
    throw InputError("‹baseline› compares one run with one other; give one log on each side");
  }
  if (!fit::may_be_one_job(old_run.workload, new_run.workload)) {
    throw InputError(
        fmt::format("‹baseline›: {} and {} have no table in common; give an earlier run of the same job",
                    in_quotes(old_run.workload.name), in_quotes(new_run.workload.name)));
  }
  const auto run = [&](const Workload& job, const workload::Config& config = {}) {
    return predict(job, config, {.range = false, .stages = false}, catalogue);
  };
  Workload moving = without_losses(old_run.workload);
  const Workload target = without_losses(new_run.workload);
  const Prediction first = run(moving);
  const Prediction last = run(target);
  RunDifference difference{.old_time = old_run.only_run ? old_run.only_run->length : first.spark_time,
                           .new_time = new_run.only_run ? new_run.only_run->length : last.spark_time};

  const workload::Properties old_conf = moving.baseline.config.conf;
  moving.baseline = target.baseline;
  moving.baseline.config.conf = old_conf;
  const workload::Config old_changes = std::exchange(moving.changes, target.changes);
  moving.changes.conf = old_changes.conf;
  moving.changes.data_scale = old_changes.data_scale;
  moving.changes.grow = old_changes.grow;
  const Duration on_new_cluster = run(moving).spark_time;

  const Growth growth = growth_between(moving, target);
  const Duration on_new_data = run(moving, growth.config).spark_time;

  std::vector<std::string> changes;
  list_changes(changes, settings_of(moving), settings_of(target),
               [](const auto& key, const auto& was, const auto& is) {
                 return fmt::format("{} from {} to {}", key, was.empty() ? "its default" : was,
                                    is.empty() ? "its default" : is);
               });
  const std::ptrdiff_t changed_settings = std::ssize(changes);
  list_changes(changes, operators_of(moving), operators_of(target), [](const auto& name, int was, int is) {
    return fmt::format("{} count from {} to {}", name, was, is);
  });
  take_settings(moving, target);
  const Duration on_new_settings = run(moving, growth.config).spark_time;

  const Duration old_even = run(without_hot_keys(moving), growth.config).spark_time;
  const Duration new_even = run(without_hot_keys(target)).spark_time;
  // What the steps so far leave open is the plan's if it changed. If not, the same work ran at another speed.
  const Duration replanned = std::ssize(changes) > changed_settings ? new_even - old_even : Duration{};
  const Duration hot_keys = (last.spark_time - new_even) - (on_new_settings - old_even);
  // A broadcast join hides its hot keys, so they are not new when it becomes a shuffled one.
  const auto joins = [](const Workload& job) {
    std::map<std::string, int> counts = operators_of(job);
    std::erase_if(counts,
                  [](const auto& entry) { return !workload::Operators{entry.first}.has(Does::join); });
    return counts;
  };
  const bool rejoined = joins(moving) != joins(target);
  const Duration skew = rejoined ? Duration{} : hot_keys;

  const Failures old_failures = failures_of(old_run, first.spark_time);
  const Failures new_failures = failures_of(new_run, last.spark_time);
  difference.parts = {
      {"cluster", on_new_cluster - first.spark_time, cluster_evidence(first.cluster, last.cluster)},
      {"data", on_new_data - on_new_cluster, growth.evidence},
      {"plan", on_new_settings - on_new_data + replanned + hot_keys - skew,
       changes.empty() ? "The same operators and settings."
                       : "Changed: " + shorten(join(changes, "; "), 400) + "."},
      {"skew", skew,
       rejoined ? "The joins changed, so what hot keys cost counts under the plan."
                : fmt::format("The hottest key went from {} to {} of its shuffle.",
                              format_percent(hottest_key(moving)), format_percent(hottest_key(target)))},
      {"failures", new_failures.time - old_failures.time,
       fmt::format("From {} to {}.", describe(old_failures), describe(new_failures))}};
  Duration rest = difference.new_time - difference.old_time;
  for (const DifferencePart& part : difference.parts) rest -= part.time;
  difference.parts.push_back({"other", rest, "Tasks or the driver ran at another speed, or the model errs."});
  std::stable_sort(difference.parts.begin(), difference.parts.end(), [](const auto& a, const auto& b) {
    return std::chrono::abs(a.time) > std::chrono::abs(b.time);
  });

  for (const Workload* job : {&old_run.workload, &new_run.workload}) {
    if (job->partial) difference.notes.add(Code::partial_run_compared, *job->partial);
  }
  return difference;
}

}  // namespace gluesim::whatif
