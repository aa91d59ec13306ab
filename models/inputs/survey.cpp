#include "models/inputs/survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "models/base/json_node.h"
#include "models/base/json_value.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/fit/stray_dates.h"
#include "models/glue/billing.h"
#include "models/platform/files.h"
#include "models/platform/parallel.h"
#include "models/recording/run_identity.h"
#include "models/recording/totals.h"

namespace gluesim::inputs {
namespace {

constexpr int shard_file_version = 3;
constexpr int most_shards = 100'000;
constexpr std::int64_t largest_hash = (std::int64_t{1} << 53) - 1;

/// Digits are left out, since paths hold dates and call sites hold line numbers.
std::int64_t shape_of(const Recording& log) {
  std::set<std::string> parts;
  const auto add = [&](const std::string& text) { parts.insert(without_digits(text)); };
  for (const Stage& stage : log.stages) add(stage.name);
  for (const Execution& execution : log.executions) {
    for (const PlanNode& node : execution.plan) {
      if (const auto location = node.metadata.find("Location"); location != node.metadata.end())
        add(location->second);
    }
  }
  return stable_hash(fmt::format("{}\n{}", log.executions.size(), fmt::join(parts, "\n")));
}

LoggedRun logged_run(const Recording& log) {
  const std::string job = glue_job_of(log), id = run_id_of(log);
  LoggedRun run{.input = log.path,
                .name = !job.empty()           ? job
                        : log.app_name.empty() ? "unnamed"
                                               : log.app_name,
                .named_by_glue = !job.empty(),
                .has_run_id = !id.empty(),
                .run = stable_hash(
                    id.empty() ? fmt::format("{} {} {}", log.app_name, log.app_id, log.start_epoch_ms) : id),
                .shape = shape_of(log),
                .is_event_log = log.origin == Origin::event_log,
                .whole = log.covers_whole_job(),
                .start_epoch_ms = std::max<std::int64_t>(log.start_epoch_ms, 0),
                .length = log.end};
  for (const Executor& executor : log.executors) {
    run.executor_time += glue::billed_life(executor.removed.value_or(log.end) - executor.added);
    run.cores = std::max(run.cores, executor.cores);
  }
  run.peak_executors = peak_executors(log);
  return run;
}

RecordFile summarise(const Records& records, const std::string& input) {
  RecordFile file{.input = input,
                  .has_definitions = !records.jobs.empty() || !records.flows.empty(),
                  .has_metrics = !records.metrics.empty()};
  std::map<std::string, std::vector<std::int64_t>> runs;
  std::vector<std::int64_t> starts;
  for (const RunRecord& run : records.runs) {
    runs[run.job_name].push_back(stable_hash(run.id));
    if (run.started_epoch_ms > 0) starts.push_back(*run.started_epoch_ms);
  }
  file.newest_starts_ms = fit::newest_starts(std::move(starts));
  for (auto& [name, ids] : runs) file.jobs.push_back({name, std::move(ids)});
  std::set<std::int64_t> measured;
  for (const MetricSeries& series : records.metrics) {
    if (!series.run_id.empty()) measured.insert(stable_hash(series.run_id));
  }
  file.measured_runs.assign(measured.begin(), measured.end());
  return file;
}

void put_in_order(Survey& survey) {
  const auto by_input = [](const auto& a, const auto& b) { return a.input < b.input; };
  std::sort(survey.logs.begin(), survey.logs.end(), by_input);
  std::sort(survey.record_files.begin(), survey.record_files.end(), by_input);
  std::sort(survey.problems.begin(), survey.problems.end(), by_input);
}

std::vector<std::int64_t> counts_in(const JsonNode& list) {
  std::vector<std::int64_t> counts;
  for (const JsonNode& count : list.items()) counts.push_back(count.count(0, largest_hash));
  return counts;
}

LoggedRun read_logged_run(JsonObject log) {
  const auto count = [&](std::string_view key, std::int64_t most = largest_hash) {
    return log.require(key).count(0, most);
  };
  return {.input = log.require("input").text(),
          .name = log.require("name").text(),
          .named_by_glue = log.flag("named_by_glue"),
          .has_run_id = log.flag("has_run_id"),
          .run = count("run"),
          .shape = count("shape"),
          .is_event_log = log.flag("is_event_log"),
          .whole = log.flag("whole"),
          .start_epoch_ms = count("start_epoch_ms"),
          .length = Duration(count("microseconds")),
          .executor_time = Duration(count("executor_microseconds")),
          .peak_executors = static_cast<int>(count("peak_executors", 1'000'000)),
          .cores = static_cast<int>(count("cores", 1'000'000))};
}

RecordFile read_record_file(JsonObject entry) {
  RecordFile file{.input = entry.require("input").text(),
                  .has_definitions = entry.flag("has_definitions"),
                  .has_metrics = entry.flag("has_metrics"),
                  .newest_starts_ms = counts_in(entry.require("newest_starts_ms")),
                  .measured_runs = counts_in(entry.require("measured_runs"))};
  for (const auto& [name, runs] : entry.require("jobs").members())
    file.jobs.push_back({name, counts_in(runs)});
  return file;
}

}  // namespace

// FNV-1a, and then the finish of SplitMix64, since FNV's low bits follow the text's too closely to deal by.
std::int64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char letter : text) hash = (hash ^ letter) * 0x100000001b3;
  hash = (hash ^ (hash >> 30)) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ (hash >> 27)) * 0x94d049bb133111eb;
  return static_cast<std::int64_t>(hash >> 11);
}

bool Shard::holds(std::string_view relative_path) const {
  return stable_hash(relative_path) % count == number - 1;
}

Shard parse_shard(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '/');
  const std::int64_t number = parts.size() == 2 ? parse_count(parts[0]) : 0;
  const std::int64_t count = parts.size() == 2 ? parse_count(parts[1]) : 0;
  if (number < 1 || number > count || count > most_shards) {
    throw InputError(fmt::format("{} is no shard; they count from 1, so those of three are 1/3, 2/3 and 3/3",
                                 in_quotes(text)));
  }
  return {static_cast<int>(number), static_cast<int>(count)};
}

Survey survey(const InputSet& inputs) {
  Survey found;
  std::mutex lock;
  for_each_index("Reading", inputs.names().size(), [&](std::size_t i) {
    const std::string& name = inputs.names()[i];
    const auto keep = [&](auto& list, auto summary) {
      const std::lock_guard guard(lock);
      list.push_back(std::move(summary));
    };
    try {
      const Input input = inputs.read(name, {.threads = 1}, RunDetail::identity);
      if (const auto* log = std::get_if<Recording>(&input)) return keep(found.logs, logged_run(*log));
      if (const auto* records = std::get_if<Records>(&input))
        return keep(found.record_files, summarise(*records, name));
      keep(found.problems, Problem{name, name + ": a scenario has no runs to count"});
    } catch (const std::exception& error) {
      keep(found.problems, Problem{name, error.what()});
    }
  });
  put_in_order(found);
  return found;
}

std::string to_shard_file(const Survey& survey) {
  // Entry by entry, since a tree of them all would take many times the survey's own memory.
  const auto list = [](const auto& entries, const auto& to_json) {
    std::string text;
    for (const auto& entry : entries) text += (text.empty() ? "\n" : ",\n") + to_json(entry).dump_compact();
    return text;
  };
  const std::string logs = list(survey.logs, [](const LoggedRun& log) {
    return JsonValue::object({{"input", log.input},
                              {"name", log.name},
                              {"named_by_glue", log.named_by_glue},
                              {"has_run_id", log.has_run_id},
                              {"run", log.run},
                              {"shape", log.shape},
                              {"is_event_log", log.is_event_log},
                              {"whole", log.whole},
                              {"start_epoch_ms", log.start_epoch_ms},
                              {"microseconds", log.length.count()},
                              {"executor_microseconds", log.executor_time.count()},
                              {"peak_executors", log.peak_executors},
                              {"cores", log.cores}});
  });
  const std::string records = list(survey.record_files, [](const RecordFile& file) {
    JsonValue jobs = JsonValue::object();
    for (const RecordFile::Job& job : file.jobs) jobs.add(job.name, job.runs);
    return JsonValue::object({{"input", file.input},
                              {"has_definitions", file.has_definitions},
                              {"has_metrics", file.has_metrics},
                              {"newest_starts_ms", file.newest_starts_ms},
                              {"jobs", jobs},
                              {"measured_runs", file.measured_runs}});
  });
  const std::string problems = list(survey.problems, [](const Problem& problem) {
    return JsonValue::object({{"input", problem.input}, {"message", problem.message}});
  });
  return fmt::format(
      "{{\"fleet_shard_version\": {}, \"shard\": \"{}/{}\",\n\"logs\": [{}],\n\"records\": "
      "[{}],\n\"problems\": [{}]}}\n",
      shard_file_version, survey.shard.number, survey.shard.count, logs, records, problems);
}

Survey merge_shard_files(std::span<const std::string> paths) {
  Survey whole;
  std::set<int> seen;
  std::optional<int> count;
  for (const std::string& path : paths) {
    JsonObject file(JsonNode::parse(read_text_file(path), path));
    const auto version = file.find("fleet_shard_version");
    if (!version || version->count(0, 1000) != shard_file_version) {
      throw InputError(
          path + ": this is not what this version of `gluesim fleet --shard` writes; run that shard again");
    }
    const Shard shard = file.require("shard").parsed(parse_shard);
    if (count.value_or(shard.count) != shard.count || !seen.insert(shard.number).second) {
      throw InputError(
          fmt::format("{}: shard {}/{} overlaps one given before it; give each shard of one split once", path,
                      shard.number, shard.count));
    }
    count = shard.count;
    for (const JsonNode& log : file.require("logs").items())
      whole.logs.push_back(read_logged_run(JsonObject(log)));
    for (const JsonNode& entry : file.require("records").items())
      whole.record_files.push_back(read_record_file(JsonObject(entry)));
    for (const JsonNode& entry : file.require("problems").items()) {
      JsonObject problem(entry);
      whole.problems.push_back({problem.require("input").text(), problem.require("message").text()});
    }
  }
  for (int number = 1; number <= count.value_or(1); ++number) {
    if (!seen.contains(number))
      throw InputError(
          fmt::format("shard {}/{} is missing; give the file of every shard", number, count.value_or(1)));
  }
  put_in_order(whole);
  return whole;
}

}  // namespace gluesim::inputs
