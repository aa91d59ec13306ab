#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/inputs/input.h"

/// The first pass over a fleet: what each file is, in a few hundred bytes, so that no log stays in memory.
namespace gluesim::inputs {

/// One of `count` parts, from 1. Inputs are dealt by a hash of their path below the folder.
struct Shard {
  int number = 1, count = 1;

  bool holds(std::string_view relative_path) const;
};

/// "2/8". Throws InputError.
Shard parse_shard(std::string_view text);

/// The same on every machine, and small enough for JSON.
std::int64_t stable_hash(std::string_view text);

struct LoggedRun {
  std::string input;
  std::string name;  ///< Of its Glue job, or else of the application.
  bool named_by_glue = false;
  bool has_run_id = false;
  std::int64_t run = 0;    ///< A hash of Glue's run id, or else of the application's name, id and start.
  std::int64_t shape = 0;  ///< A hash of its call sites and sources, which tells jobs of one name apart.
  bool is_event_log = true;
  bool whole = true;  ///< It shows all of a run that succeeded.
  std::int64_t start_epoch_ms = 0;
  Duration length{};
  Duration executor_time{};  ///< As Auto Scaling bills it.
  int peak_executors = 0, cores = 0;
};

struct RecordFile {
  struct Job {
    std::string name;
    std::vector<std::int64_t> runs;  ///< Hashes of run ids.
  };
  std::string input;
  bool has_definitions = false;  ///< Of jobs or of pipelines.
  bool has_metrics = false;
  std::vector<std::int64_t> newest_starts_ms;  ///< Enough of them to tell a stray date.
  std::vector<Job> jobs;                       ///< Those of which it has runs.
  std::vector<std::int64_t> measured_runs;     ///< Those that its metrics name.
};

struct Problem {
  std::string input, message;
};

struct Survey {
  Shard shard;
  std::vector<LoggedRun> logs;  ///< Each list is in order of input.
  std::vector<RecordFile> record_files;
  std::vector<Problem> problems;
};

/// Reads every input, on all cores. One that cannot be read becomes a Problem.
Survey survey(const InputSet& inputs);

std::string to_shard_file(const Survey& survey);

/// The survey of the whole, from the file of every shard. Throws InputError for a missing or repeated one.
Survey merge_shard_files(std::span<const std::string> paths);

}  // namespace gluesim::inputs
