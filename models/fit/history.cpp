#include "models/fit/history.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "models/base/error.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/fit/run_groups.h"
#include "models/fit/stray_dates.h"
#include "models/glue/arguments.h"

namespace gluesim::fit {
namespace {

using recording::Metric;
using recording::MetricSample;
using recording::Records;
using recording::RunRecord;
using std::chrono::milliseconds;

constexpr std::string_view bookmark_argument = "--job-bookmark-option";
constexpr Duration finest_period = std::chrono::seconds(30);  // Glue reports this often.

std::optional<std::string> given(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

void lay_over(glue::JobDefinition& definition, const recording::Capacity& capacity) {
  if (!capacity.worker_type.empty() || capacity.workers || capacity.max_capacity) {
    definition.worker_type = given(capacity.worker_type);
    definition.workers = capacity.workers;
    definition.max_capacity = capacity.max_capacity;
  }
  if (!capacity.glue_version.empty()) definition.glue_version = capacity.glue_version;
  if (!capacity.execution_class.empty()) definition.execution_class = capacity.execution_class;
  if (capacity.timeout_minutes) definition.timeout_minutes = capacity.timeout_minutes;
}

bool has_ended(const RunRecord& run) {
  for (const std::string_view state : {"STARTING", "RUNNING", "STOPPING", "WAITING"}) {
    if (run.state == state) return false;
  }
  return true;
}

void take_traits(const glue::JobDefinition& definition, JobHistory& history) {
  if (!history.not_modelled) history.not_modelled = glue::why_not_modelled(definition);
  history.streams = history.streams || definition.command == "gluestreaming";
  history.bookmarks = history.bookmarks || uses_bookmarks(definition);
}

/// Whether two runs agree in all that decides how they are set up.
bool set_up_alike(const RunRecord& a, const RunRecord& b) {
  if (a.capacity != b.capacity) return false;
  const auto within = [](const RunRecord& one, const RunRecord& other) {
    return std::all_of(one.arguments.begin(), one.arguments.end(), [&](const auto& argument) {
      const auto& read = glue::read_arguments;
      if (argument.first != bookmark_argument && std::count(read.begin(), read.end(), argument.first) == 0)
        return true;
      const auto twin = other.arguments.find(argument.first);
      return twin != other.arguments.end() && twin->second == argument.second;
    });
  };
  return within(a, b) && within(b, a);
}

/// Prices a job's runs. A year of them has only a few setups, so each is worked out once.
class Biller {
 public:
  Biller(const recording::JobRecord* job, const glue::Catalogue& catalogue, const workload::Config& pricing,
         JobHistory& history)
      : job_(job),
        catalogue_(catalogue),
        pricing_{.region = pricing.region, .price_per_dpu_hour = pricing.price_per_dpu_hour},
        history_(history) {}

  void bill(const RunRecord& record, PastRun& run) {
    Setup& setup = setup_of(record);
    const workload::Config& config = setup.tariff->config;
    const double seconds = to_seconds(run.execution_time);
    bool elastic = config.execution_class == workload::ExecutionClass::flex || config.auto_scaling == true;
    // A run's own arguments need not repeat its job's, but its bill shows that it held fewer workers.
    constexpr double nearly_all = 0.9;  // Assumed.
    const bool scaled =
        !elastic && record.dpu_seconds > 0 && record.dpu_seconds < nearly_all * setup.tariff->dpu * seconds;
    if (scaled && !setup.scaled)
      setup.scaled = new_tariff(workload::overlay(config, {.auto_scaling = true}), setup.tariff->dpu);
    run.tariff = scaled ? setup.scaled : setup.tariff;
    if (seconds == 0 && record.dpu_seconds.value_or(0) == 0) return;  // It never started.
    elastic = (elastic || scaled) && record.dpu_seconds > 0;
    const Tariff& tariff = *run.tariff;
    const double minimum = to_seconds(tariff.minimum);
    run.dpu_seconds = elastic
                          ? std::max(*record.dpu_seconds, tariff.least_dpu * minimum)
                          : std::max(record.dpu_seconds.value_or(0), tariff.dpu * std::max(seconds, minimum));
    run.cost = tariff.price_per_dpu_hour * (run.dpu_seconds / 3600);
  }

 private:
  struct Setup {
    const RunRecord* sample = nullptr;
    std::shared_ptr<const Tariff> tariff, scaled;
  };

  Setup& setup_of(const RunRecord& record) {
    // Only the latest are searched, since a --conf that holds the date makes every run a setup of its own.
    constexpr std::size_t searched = 32;
    const std::size_t first = setups_.size() - std::min(setups_.size(), searched);
    for (std::size_t i = setups_.size(); i > first; --i) {
      if (set_up_alike(*setups_[i - 1].sample, record)) return setups_[i - 1];
    }
    const glue::JobDefinition definition = definition_of(job_, &record);
    take_traits(definition, history_);
    workload::Config config = glue::to_config(definition);
    for (std::size_t i = first; i < setups_.size(); ++i) {
      if (setups_[i].sample->capacity == record.capacity && setups_[i].tariff->config == config)
        return setups_.emplace_back(Setup{&record, setups_[i].tariff, setups_[i].scaled});
    }
    return setups_.emplace_back(Setup{&record, new_tariff(std::move(config), definition.max_capacity)});
  }

  std::shared_ptr<const Tariff> new_tariff(workload::Config config, std::optional<double> capacity) {
    const bool has_workers = config.workers && config.worker_type;
    if (!has_workers && !capacity) {
      throw InputError(
          "it has neither WorkerType and NumberOfWorkers nor MaxCapacity; give `aws glue get-job` too");
    }
    // Python shell jobs, and old streaming ones, are billed by capacity at the standard price.
    glue::Cluster cluster =
        glue::resolve_cluster(catalogue_, {.config = has_workers ? config : workload::Config()}, pricing_);
    history_.notes.add(glue::guesses_in(cluster));
    const double dpu = has_workers ? cluster.workers * cluster.dpu_per_worker : capacity.value_or(0);
    Tariff tariff{std::move(config),
                  has_workers ? glue::describe(cluster) : fmt::format("{:g} DPU", dpu),
                  dpu,
                  has_workers ? 2 * cluster.dpu_per_worker : dpu,
                  cluster.minimum_billed,
                  cluster.price_per_dpu_hour};
    if (has_workers) tariff.workers = std::move(cluster);
    return std::make_shared<const Tariff>(std::move(tariff));
  }

  const recording::JobRecord* job_;
  const glue::Catalogue& catalogue_;
  workload::Config pricing_;
  JobHistory& history_;
  std::vector<Setup> setups_;
};

/// Pages may overlap, so each time counts once.
using Samples = std::map<std::int64_t, double>;

Usage::Series to_series(const Samples& samples) {
  Usage::Series series{.period = std::chrono::minutes(1)};
  std::optional<Duration> least_gap;
  for (auto sample = samples.begin(); sample != samples.end(); ++sample) {
    series.values.push_back(sample->second);
    if (sample == samples.begin()) continue;
    least_gap = std::min<Duration>(least_gap.value_or(Duration::max()),
                                   milliseconds(sample->first - std::prev(sample)->first));
  }
  if (least_gap) series.period = std::max(*least_gap, finest_period);
  return series;
}

class MetricIndex {
 public:
  explicit MetricIndex(const Records& records) {
    for (const recording::MetricSeries& series : records.metrics) {
      Samples& samples = samples_[{series.run_id, series.metric}];
      for (const MetricSample& sample : series.samples) {
        double& value = samples[sample.epoch_ms];
        value = std::max(value, sample.value);
      }
    }
  }

  Usage usage_of(const RunRecord& run) {
    if (samples_.empty() || (!samples_.begin()->first.first.empty() && !names(run))) return {};
    Usage usage{.needed_executors = to_series(of(run, Metric::needed_executors)),
                .utilisation = to_series(of(run, Metric::utilisation))};
    for (const auto& sample : of(run, Metric::executor_heap))
      usage.peak_heap = std::max(usage.peak_heap.value_or(0), sample.second);
    for (const auto& sample : of(run, Metric::executor_disk))
      usage.peak_disk = std::max(usage.peak_disk.value_or(0), sample.second);
    double read = 0;
    for (const auto& sample : of(run, Metric::bytes_read)) read += sample.second;
    // Sources such as JDBC report no bytes, which says nothing of their size.
    if (read > 0) usage.read = Bytes::nearest(std::min(read, 1e18));
    return usage;
  }

  bool unused() const { return !samples_.empty() && !used_; }

 private:
  bool names(const RunRecord& run) const {
    const auto next = samples_.lower_bound({run.id, Metric{}});
    return next != samples_.end() && next->first.first == run.id;
  }

  /// The run's own series, or else the part of an unnamed one that falls within the run.
  Samples of(const RunRecord& run, Metric metric) {
    Samples found;
    const auto named = run.id.empty() ? samples_.end() : samples_.find({run.id, metric});
    const auto unnamed = samples_.find({"", metric});
    if (named != samples_.end()) {
      found = named->second;
    } else if (unnamed != samples_.end() && run.started_epoch_ms &&
               run.completed_epoch_ms >= run.started_epoch_ms) {
      constexpr std::int64_t minute_ms = 60'000;  // A sample bears the start of its period.
      found.insert(unnamed->second.lower_bound(*run.started_epoch_ms / minute_ms * minute_ms),
                   unnamed->second.upper_bound(*run.completed_epoch_ms));
    }
    used_ = used_ || !found.empty();
    return found;
  }

  std::map<std::pair<std::string_view, Metric>, Samples> samples_;
  bool used_ = false;
};

PastRun to_past_run(const RunRecord& record, Duration execution_time, Biller& biller) {
  PastRun run{.id = record.id,
              .state = record.state,
              .error = record.error,
              .attempt = record.attempt,
              .started_epoch_ms = record.started_epoch_ms,
              .execution_time = execution_time};
  if (record.started_epoch_ms && record.completed_epoch_ms > record.started_epoch_ms) {
    run.wall_time = milliseconds(*record.completed_epoch_ms - *record.started_epoch_ms);
  }
  if (!record.execution_time && run.succeeded())
    throw InputError("it has no ExecutionTime; save the whole record");
  run.wall_time = std::max(run.wall_time, run.execution_time);
  biller.bill(record, run);
  return run;
}

Duration time_so_far(const RunRecord& record, std::optional<std::int64_t> now_ms) {
  if (record.execution_time > Duration()) return *record.execution_time;
  if (!record.started_epoch_ms || now_ms <= record.started_epoch_ms) return {};
  const Duration since = milliseconds(*now_ms - *record.started_epoch_ms);
  const std::optional<int> timeout = record.capacity.timeout_minutes;
  return timeout ? std::min<Duration>(since, std::chrono::minutes(*timeout)) : since;
}

/// The hashes that several ids have, in order. Few do, and a table of all the ids would outgrow the
/// processor's cache.
std::vector<std::size_t> repeated_hashes(const std::vector<const RunRecord*>& runs) {
  std::vector<std::size_t> hashes, repeated;
  hashes.reserve(runs.size());
  for (const RunRecord* run : runs) hashes.push_back(std::hash<std::string>()(run->id));
  std::sort(hashes.begin(), hashes.end());
  for (std::size_t i = 1; i < hashes.size(); ++i) {
    if (hashes[i] == hashes[i - 1]) repeated.push_back(hashes[i]);
  }
  return repeated;
}

/// The job's records, newest first and each run once. Pages may list a run both before and after its end.
std::vector<const RunRecord*> runs_of(const Records& records, const std::string& name) {
  std::vector<const RunRecord*> runs;
  for (const RunRecord& record : records.runs) {
    if (record.job_name == name || record.job_name.empty()) runs.push_back(&record);
  }
  if (const std::vector<std::size_t> repeated = repeated_hashes(runs); !repeated.empty()) {
    std::unordered_map<std::string_view, std::size_t> places(repeated.size());
    for (const RunRecord* record : std::exchange(runs, {})) {
      const bool may_repeat = !record->id.empty() && std::binary_search(repeated.begin(), repeated.end(),
                                                                        std::hash<std::string>()(record->id));
      const std::size_t place =
          may_repeat ? places.try_emplace(record->id, runs.size()).first->second : runs.size();
      if (place == runs.size()) {
        runs.push_back(record);
      } else if (!has_ended(*runs[place]) &&
                 (has_ended(*record) || record->execution_time > runs[place]->execution_time)) {
        runs[place] = record;
      }
    }
  }
  const auto is_newer = [](const RunRecord* a, const RunRecord* b) {
    return a->started_epoch_ms > b->started_epoch_ms;
  };
  if (!std::is_sorted(runs.begin(), runs.end(), is_newer))
    std::stable_sort(runs.begin(), runs.end(), is_newer);
  return runs;
}

std::vector<std::int64_t> starts_of(const std::vector<const RunRecord*>& runs) {
  std::vector<std::int64_t> starts;
  for (const RunRecord* run : runs) {
    if (run->started_epoch_ms) starts.push_back(*run->started_epoch_ms);
  }
  return starts;
}

}  // namespace

std::vector<std::string> job_names(const Records& records) {
  std::set<std::string> names;
  for (const recording::JobRecord& job : records.jobs) names.insert(job.name);
  for (const RunRecord& run : records.runs) names.insert(run.job_name);
  if (names.size() > 1) names.erase("");
  return {names.begin(), names.end()};
}

glue::JobDefinition definition_of(const recording::JobRecord* job, const RunRecord* run) {
  glue::JobDefinition definition{.is_recorded = job != nullptr || run != nullptr};
  if (job != nullptr) {
    definition.command = given(job->command);
    definition.max_retries = job->max_retries;
    definition.default_arguments = job->default_arguments;
    definition.non_overridable_arguments = job->non_overridable_arguments;
    definition.has_all_arguments = true;
    lay_over(definition, job->capacity);
  }
  if (run != nullptr) {
    definition.run_arguments = run->arguments;
    lay_over(definition, run->capacity);
  }
  // A run does not name its command, but only these jobs can be so small.
  if (!definition.command && definition.worker_type == "G.025X") definition.command = "gluestreaming";
  if (!definition.command && !definition.worker_type && definition.max_capacity.value_or(2) <= 1) {
    definition.command = "pythonshell";
  }
  return definition;
}

bool uses_bookmarks(const glue::JobDefinition& definition) {
  return lowercase(argument_of(definition, bookmark_argument).value_or("")) == "job-bookmark-enable";
}

bool logs_events(const glue::JobDefinition& definition) {
  return lowercase(argument_of(definition, "--enable-spark-ui").value_or("")) == "true" &&
         !argument_of(definition, "--spark-event-logs-path").value_or("").empty();
}

const recording::JobRecord* find_job(const Records& records, std::string_view name) {
  for (const recording::JobRecord& job : records.jobs) {
    if (job.name == name) return &job;
  }
  return nullptr;
}

JobHistory history_of(const Records& records, const std::string& name, const glue::Catalogue& catalogue,
                      const workload::Config& pricing, const HistoryOptions& options) {
  JobHistory history{.name = name, .notes = records.notes};
  const recording::JobRecord* const job = find_job(records, name);
  if (job != nullptr) {
    const glue::JobDefinition definition = definition_of(job, nullptr);
    take_traits(definition, history);
    try {
      history.defined = glue::to_config(definition);
    } catch (const InputError& error) {
      throw InputError(fmt::format("job {}: {}", in_quotes(name), redact(error.what())));
    }
  }
  Biller biller(job, catalogue, pricing, history);
  MetricIndex metrics(records);
  std::vector<const recording::Properties*> arguments;
  std::vector<std::string> unpriced;
  const std::vector<const RunRecord*> runs = runs_of(records, name);
  history.runs.reserve(runs.size());
  for (const RunRecord* record : runs) {
    const bool ended = has_ended(*record);
    if (!ended && (record->state == "STARTING" || record->state == "WAITING")) continue;
    try {
      const Duration time =
          ended ? record->execution_time.value_or(Duration()) : time_so_far(*record, options.now_epoch_ms);
      (ended ? history.runs : history.running).push_back(to_past_run(*record, time, biller));
    } catch (const InputError& error) {
      unpriced.push_back(fmt::format("run {}: {}", shorten(record->id, 100), redact(error.what())));
      if (ended && !options.lenient)
        throw InputError(fmt::format("job {}, {}", in_quotes(name), unpriced.back()));
      continue;
    }
    if (!ended) continue;
    history.runs.back().usage = metrics.usage_of(*record);
    arguments.push_back(&record->arguments);
  }
  const std::int64_t present_ms =
      options.now_epoch_ms ? *options.now_epoch_ms : newest_believed(starts_of(runs));
  for (auto* list : {&history.runs, &history.running}) redate_strays(*list, present_ms, history.notes);
  sort_into_kinds(history, arguments);
  if (!unpriced.empty())
    history.notes.add(Code::runs_not_priced, count_of(std::ssize(unpriced), "run"), unpriced.front());
  if (metrics.unused()) history.notes.add(Code::metrics_of_no_run);
  return history;
}

}  // namespace gluesim::fit
