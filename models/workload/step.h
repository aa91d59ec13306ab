#pragma once

#include "models/base/lists.h"
#include "models/workload/memory_demand.h"
#include "models/workload/operators.h"
#include "models/workload/partitioning.h"
#include "models/workload/task_cost.h"
#include "models/workload/work.h"

namespace gluesim::workload {

struct Volume {
  Bytes bytes;
  double records = 0;
};

/// A recorded task, as evidence of what the cost model leaves out.
struct TaskSample {
  Bytes read;
  float factor = 1;  ///< Its time over the cost model's.
};

/// What a recorded task's failed attempts took before it succeeded. It is not the job's own work.
struct FailedAttempts {
  std::uint32_t task = 0;
  Duration time{};
};

enum class SinkKind : std::uint8_t { files, iceberg, jdbc, redshift, dynamodb, delta };

/// A copy-on-write MERGE, UPDATE or DELETE, which writes every file that it touches again.
struct Rewrite {
  StepId search{};     ///< The scan that finds those files,
  StepId scan{};       ///< and the one that reads them whole.
  double changed = 1;  ///< The share of the written rows that are new or different.
  Bytes located_row;   ///< A row's key, file and position, uncompressed. Iceberg shuffles these to merge on
                       ///< read.
};

struct Sink {
  std::string name;
  SinkKind kind = SinkKind::files;
  Volume volume;
  double files_per_task = 1;
  /// Set when the rows are shuffled by the folders' key, so that more tasks write no more files.
  std::optional<double> files;
  Seconds commit_per_file{};          ///< On the driver, once the action's tasks have ended.
  std::vector<std::uint32_t> limits;  ///< Positions in Workload::limits, of those that count what it writes.
  std::optional<Rewrite> rewrite;
  /// Set where only Iceberg's default puts a shuffle before the write: a task's files in releases that make
  /// none.
  std::optional<double> unshuffled_files_per_task;
};

/// What a step is for, where that changes how it is planned or explained.
enum class Role : std::uint8_t {
  work,
  listing,
  schema_inference,
  sampling,  ///< For a range partitioner.
  broadcast,
  resampling,    ///< Of the sampling step's largest tasks, as it was recorded.
  bloom_filter,  ///< Builds one that Spark added, to drop rows before a join's shuffle.
  table_log,     ///< Delta's own work on its transaction log.
};

/// What a step's rule gives on the recorded cluster. While it gives the same, the samples are the tasks.
struct RecordedLayout {
  std::int64_t tasks = 0;
  double largest_share = 0;
};

/// A join that Spark made a broadcast for its size, and would shuffle under a lower threshold.
struct BroadcastJoin {
  StepId build{};
  Bytes estimate;
};

/// An RDD that is not cached, and that an earlier step has computed from the same input.
struct Recomputation {
  StepId first{};
  int rdd = 0;
  std::string made_at;  ///< "map at Job.scala:71". Empty where the log names no line of the script.
};

/// What a step does, and where it stands among the others.
struct Shape {
  Operators operators;
  Role role = Role::work;
  std::uint32_t job = 0;      ///< Steps of one action with the same number are one Spark job.
  std::vector<StepId> after;  ///< Steps that it waits for besides those that it reads.
  Partitioning partitioning;
  std::optional<int> coalesce;  ///< coalesce(n) merges its tasks into at most n.
  std::vector<BroadcastJoin> broadcast_joins;
  std::vector<StepId> other_caches;  ///< The fillers of caches that it reads, besides its rule's.
  /// What it emits is one row a key, so that more data adds rows only while new keys appear.
  bool aggregates = false;
  std::vector<std::uint32_t> limits;  ///< Positions in Workload::limits, of those that count what it reads.
};

/// What a step hands to its exchange.
struct ShuffleOutput {
  Volume volume;    ///< As its readers' Step::read counts it.
  Bytes row_bytes;  ///< The same rows uncompressed, which AQE compares with the broadcast threshold.
  /// With a map-side combine, a task of n rows writes keys * (1 - exp(-n / keys)) of them.
  std::optional<double> combine_keys;
  /// Set where a few keys are common and most are rare. A task's keys then grow as its rows to this power.
  std::optional<double> combine_exponent;
  bool is_combined = false;  ///< The recorded tasks have combined `volume` already.
  /// A task writes its top rows only, so it writes all of its first `combine_keys` and no more.
  bool is_limited = false;
  double bloom_keeps = 1;  ///< The share of its rows that Spark's Bloom filters let through.
};

/// What a run showed of a step. Of a written one, only its task times may be known.
struct Recorded {
  std::optional<int> stage;  ///< The branches of a union are steps that share one.
  bool rule_fits = true;     ///< False when no rule gives the recorded count, so that its tasks are kept.
  std::optional<RecordedLayout> layout;
  std::vector<TaskSample> samples;  ///< In task order.
  std::vector<FailedAttempts> failures;
  double concurrency = 0;  ///< Tasks that ran at once.
  std::optional<Recomputation> recomputes;
};

/// The operators between two exchanges. Planning turns it into a stage, or fuses it into another step.
struct Step {
  StepId id{};
  std::string name;
  std::string call_site;
  Shape shape;

  Volume read;  ///< Less than its source's size where columns or row groups are skipped.
  ShuffleOutput shuffle;
  std::optional<Sink> sink;

  Duration driver_before{};  ///< From the end of all that it waits for, or from the action's start.
  TaskCost cost;
  MemoryDemand memory;
  std::vector<Work> work;  ///< In the order that rows pass. Only a log gives it; see work_of().

  Recorded recorded;

  /// Null unless its tasks follow this kind of rule.
  template <class Rule>
  const Rule* rule() const {
    return std::get_if<Rule>(&shape.partitioning);
  }
  template <class Rule>
  Rule* rule() {
    return std::get_if<Rule>(&shape.partitioning);
  }
  /// The number that users see for its stage.
  int stage_id() const { return recorded.stage.value_or(static_cast<int>(id)); }
};

inline std::optional<SourceId> source_of(const Step& step) {
  if (const auto* scan = step.rule<FileScan>()) return scan->source;
  if (const auto* tasks = step.rule<TaskCount>()) return tasks->source;
  return std::nullopt;
}

/// Visits the steps whose shuffle output it reads.
template <class Visit>
void for_each_shuffle_writer(const Step& step, Visit visit) {
  const auto* read = step.rule<ShuffleRead>();
  if (read == nullptr) return;
  for (const ShuffleSide& side : read->sides) {
    for (const StepId writer : side.writers) visit(writer);
  }
}

inline std::vector<StepId> shuffle_writers(const Step& step) {
  std::vector<StepId> writers;
  for_each_shuffle_writer(step, [&](StepId writer) { writers.push_back(writer); });
  return writers;
}

inline bool reads_shuffle_of(const Step& step, StepId writer) {
  bool reads = false;
  for_each_shuffle_writer(step, [&](StepId other) { reads = reads || other == writer; });
  return reads;
}

/// The limits on what it reads or writes, each once.
inline std::vector<std::uint32_t> limits_of(const Step& step) {
  std::vector<std::uint32_t> limits;
  add_each_once(limits, step.shape.limits);
  if (step.sink) add_each_once(limits, step.sink->limits);
  return limits;
}

/// What a broadcast costs, whether a hint or Spark's planner chose it.
struct BroadcastCost {
  double table_per_row_byte = 2;          ///< Assumed: a hash table, over its rows' bytes.
  double driver_bytes_per_second = 50e6;  ///< Assumed: collecting the rows and sending the table.

  /// Has the step build a table of these rows. Returns the driver's time before the table can be probed.
  Seconds build(Step& step, Bytes rows, Bytes compressed) const {
    step.shape.role = Role::broadcast;
    step.memory.broadcast = rows * table_per_row_byte;
    step.memory.result = compressed;
    return Seconds(rows.real() / driver_bytes_per_second);
  }
};

/// The steps that filled the caches which it reads, the earliest first.
inline std::vector<StepId> caches_read(const Step& step) {
  std::vector<StepId> fillers = step.shape.other_caches;
  if (const auto* read = step.rule<CacheRead>()) add_once(fillers, read->filled_by);
  std::sort(fillers.begin(), fillers.end());
  return fillers;
}

}  // namespace gluesim::workload
