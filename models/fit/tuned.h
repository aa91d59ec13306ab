#pragma once

/// Constants with no source but the errors that they gave. To fit one again, change it and run
/// bench/accuracy/measure.py.
namespace gluesim::fit::tuned {

// Recovering structure. Chosen by the share of stages in bench/accuracy/logs and bench/lab/logs whose task
// count comes back on another cluster.
constexpr double no_copies = 1.001;  ///< Combined rows over keys, up to which no key was in two tasks.
constexpr double lone_task_reduction =
    0.3;  ///< One task shows a combine if it keeps under this share of its rows.
constexpr double sure_combine =
    0.1;  ///< An RDD's tasks that write under this share of their rows hold every key.
constexpr double uneven_last_pieces =
    0.6;  ///< Last pieces that span this share of a split mean files of all sizes.
constexpr double equal_splits = 0.002;      ///< Packed whole splits differ by less than this share.
constexpr double least_whole_split = 0.85;  ///< The share of a whole split that its task reads at least.
constexpr double several_row_groups =
    1.5;                                  ///< For each file, from which the count of row groups is believed.
constexpr double one_row_group = 1.2;     ///< The same, where the tasks show how many rows a group has.
constexpr double miscount_penalty = 0.1;  ///< The distance of files that give another task count.
constexpr double other_group_penalty = 0.005;  ///< The same for another row group size than the likeliest,
constexpr double far_group_penalty = 0.02;     ///< and for each e-fold that it is away.
constexpr double unlike_files = 0.02;          ///< In splits of misfit, for a file an e-fold from the mean.
constexpr double more_files_penalty = 0.005;   ///< Without a plan, the distance for each e-fold of files,
constexpr double unread_penalty = 0.01;        ///< and of their size over the bytes that were read.
constexpr double unpacked_penalty =
    0.02;  ///< The same for files cut to fit each task, which fit at any count,
constexpr double unsplit_penalty = 0.03;     ///< and for files that cannot be split, which fit any tasks.
constexpr double weight_of_sizes = 0.7;      ///< Of tasks' sizes in that distance,
constexpr double weight_of_order = 0.3;      ///< and of their order.
constexpr double longest_last_split = 1.12;  ///< Over a whole split.
constexpr double reader_buffer = 0.01;       ///< Fixed splits differ by less than this share.
constexpr double mostly_short_batches =
    0.7;                                  ///< Under this share of full batches, each batch is a row group.
constexpr double even_reducer = 1.25;     ///< Over the median, up to which a task holds no hot key.
constexpr double most_merged = 1.25;      ///< Over AQE's target, up to which a task may be merged reducers,
constexpr double likely_unmerged = 1.1;   ///< and from which it likely is not.
constexpr double key_collisions = 3.5;    ///< Standard deviations of keys on one reducer.
constexpr double one_key = 1.5;           ///< Over the smallest reducer, up to which one holds a single key.
constexpr double hot_key_deviations = 4;  ///< A hot key stands this far above the median,
constexpr double hot_key_excess = 0.25;   ///< and by this share of it.
constexpr double unseen_estimate = 1.5;   ///< Over the threshold, for a side that Spark did not broadcast.

// Dividing task time. Chosen by the errors of the resize, settings and growth suites on the same logs.
constexpr double most_executor_warmup = 0.6;  ///< Of an executor's shorter first tasks.
constexpr double cold_deserializing = 0.9;    ///< The share of it that is warm-up, in a stage of one wave.
constexpr double least_unspilled = 0.05;      ///< Of a task's time.
constexpr double most_stage_warmup = 0.8;     ///< Of a stage's shorter first tasks.
constexpr double python_start = 0.7;          ///< Of the time in Python, in a stage of one wave.
constexpr double fixed_doubt = 0.1;           ///< Of the mean task, like the next two.
constexpr double python_warmup_doubt = 0.2;
constexpr double jvm_warmup_doubt = 0.03;
constexpr double task_noise = 0.04;          ///< As a share of its time,
constexpr double task_noise_seconds = 0.01;  ///< and besides.
constexpr double most_spread = 0.3;

/// An estimate that a run has disproved is taken to have been this share of the limit: near enough that
/// more data soon tells, and not so near as to rule out the cluster that the job runs on. An assumption.
constexpr double disproved_share = 0.75;
constexpr double luck_in_residuals = 0.5;  ///< The rest belongs to the task, and would recur.
constexpr double most_fixed = 0.95;        ///< Of a step's time.
constexpr double most_for_requests = 0.7;  ///< Of a step's waiting.
constexpr double stage_noise = 0.1;
constexpr double channel_doubt = 0.7;             ///< Of a channel's prior rate,
constexpr double least_channel_rate = 0.1;        ///< and the least of it that stays.
constexpr double most_for_bytes_in_python = 0.9;  ///< Of a step's waiting.
constexpr double rate_doubt = 0.3;                ///< Of a rate that Spark's timers gave.

// Warm-up, caches and small samples. Chosen on the public logs of real clusters that docs/accuracy.md lists.
constexpr double jit_per_loading = 3;       ///< Compiling code takes this many times as long as loading it.
constexpr double waiting_per_loading = 10;  ///< The same for a new JVM's first connections and libraries.
constexpr double new_jvm_loading = 0.3;     ///< Seconds of deserializing, from which a JVM is new.
constexpr double most_cold_waiting = 0.85;  ///< Of a new JVM's waiting.
constexpr double like_size = 1.3;           ///< Tasks within this ratio compare.
constexpr double telling_warm_tasks = 1;    ///< This many weigh as much as the estimate.
constexpr double task_overhead = 0.2;       ///< Seconds. A task much shorter than this is mostly overhead.
constexpr double dearest_bytes =
    10;  ///< A small stage's bytes and rows cost at most this many times the job's,
constexpr double most_small_fixed = 2;  ///< and up to this many seconds of each task are fixed.
constexpr double surely_hits = 0.3;     ///< The quickest share of a cache's readers.
constexpr double slowest_hit = 2;       ///< Over their pace, where the cache overflowed.
constexpr int many_guessed_files = 4;   ///< For each task.
constexpr double least_trust = 0.05;    ///< In a spill rate from shuffles. Below it the assumed rate stands.

// Samples. Chosen on the first half of bench/lab/sample_jobs.py, and on the samples suite. Times are seconds
// on the reference machine, for each cold task.
constexpr double stage_start = 0.17;
constexpr double operator_start = 0.08;       ///< For each operator that the JVM runs for the first time,
constexpr double python_start_operators = 4;  ///< and starting Python counts as this many more.
constexpr double most_compiling = 0.6;        ///< Lost to code that is not yet compiled,
constexpr double compiled_after = 0.3;        ///< which it mostly is after this much steady work.
constexpr double warmup_deviation = 0.3;      ///< Of its logarithm, like the next.
constexpr double run_deviation = 0.12;
constexpr double steady_task = 0.02;
constexpr double steady_cpu_share = 0.8;
constexpr double telling_warm_seconds = 3;  ///< For each slot, after its first task.
constexpr double more_keys = 3;             ///< In a task at full size, over a sample's.
constexpr double like_new_keys = 0.5;       ///< The share of rows that then cost as much as a new key.
constexpr double little_warmup = 0.1, much_warmup = 0.3;        ///< Shares of a stage's time.
constexpr double mostly_waiting = 0.1, partly_computing = 0.2;  ///< Shares of it on the CPU.
constexpr double time_per_cpu = 1.8;
constexpr double pace_trust = 0.6;    ///< In the pace of a tiny run,
constexpr double telling_work = 10;   ///< and the seconds from which it counts for more.
constexpr double some_columns = 0.8;  ///< Of its files, below which a scan has left columns out,
constexpr double most_narrowed = 4;   ///< and how far under what it read Spark's estimate then may be.
constexpr double merged_whole =
    2.5;  ///< Times AQE's least partition, up to which one task may get a whole shuffle.
constexpr double least_pace = 0.3, most_pace = 6;

}  // namespace gluesim::fit::tuned
