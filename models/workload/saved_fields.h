#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "models/workload/workload.h"

/// The keys of a saved scenario: one table for each struct, which both reading and writing follow.
///
/// To save a new field, add its line; the build fails until a struct's table has all its members.
/// A file leaves out values that equal the struct's defaults, and every release must open version 1.
/// So never rename a key or a word, never change a default, and add to a row only at its end.
namespace gluesim::workload::saved {

template <class T>
using Of = std::type_identity<T>;

/// What a number may be. The type's own range applies too.
struct Bounds {
  double least = 0;
  double most = 1e18;
};

constexpr Bounds share{0, 1};
constexpr Bounds some_share{1e-6, 1};
constexpr Bounds at_least_one{1};
constexpr Bounds above_zero{1e-12};
constexpr Bounds exponent{-10, 10};
constexpr Bounds ratio{0, 1e12};

/// Structs that come by the thousand are saved as rows: lists of values in the table's order.
template <class T>
constexpr bool is_row = std::is_same_v<T, TaskSample> || std::is_same_v<T, FileGroup>;

/// The words for an enum's values, and for a variant's alternatives, in their order.
using Words = std::vector<std::string>;

inline Words words(Of<ExecutionClass>) { return {"standard", "flex"}; }
inline Words words(Of<SourceKind>) { return {"files", "jdbc", "dynamodb", "generated"}; }
inline Words words(Of<Splitting>) { return {"packed", "fixed_splits", "grouped", "bins", "fixed_bins"}; }
inline Words words(Of<Count>) { return {"pinned", "shuffle_partitions", "default_parallelism", "inherited"}; }
inline Words words(Of<Partitioning>) { return {"task_count", "file_scan", "shuffle_read", "cache_read"}; }
inline Words words(Of<SinkKind>) { return {"files", "iceberg", "jdbc", "redshift", "dynamodb", "delta"}; }
inline Words words(Of<Role>) {
  return {"work",      "listing",    "schema_inference", "sampling",
          "broadcast", "resampling", "bloom_filter",     "table_log"};
}
inline Words words(Of<Capacity>) { return {capacity_names.begin(), capacity_names.end()}; }
inline Words words(Of<WorkKind>) { return {work_names.begin(), work_names.end()}; }
inline Words words(Of<NeededBy>) { return {"one_process", "every_slot", "whole_cluster"}; }
inline Words words(Of<Evidence>) {
  return {"event_log", "driver_log", "calibrated_scenario", "given_durations", "default_rates"};
}

constexpr void fields(Of<AwsRecord>, auto&& field) {
  field("locked", &AwsRecord::locked);
  field("passed", &AwsRecord::passed);
  field("unread", &AwsRecord::unread);
  field("sized_by_capacity", &AwsRecord::sized_by_capacity);
  field("scaling_profile", &AwsRecord::scaling_profile);
  field("dpu_per_worker", &AwsRecord::dpu_per_worker, Bounds{0.01, 1000});
}

constexpr void fields(Of<SourceSize>, auto&& field) {
  field("size", &SourceSize::size, at_least_one);
  field("files", &SourceSize::files, Bounds{1, 1e10});
}

constexpr void fields(Of<Config>, auto&& field) {
  field("worker_type", &Config::worker_type);
  field("workers", &Config::workers, at_least_one);
  field("glue_version", &Config::glue_version);
  field("auto_scaling", &Config::auto_scaling);
  field("execution_class", &Config::execution_class);
  field("region", &Config::region);
  field("price_per_dpu_hour", &Config::price_per_dpu_hour);
  field("executor_cores", &Config::executor_cores, at_least_one);
  field("timeout", &Config::timeout);
  field("max_retries", &Config::max_retries);
  field("s3_shuffle", &Config::s3_shuffle);
  field("lake_formation", &Config::lake_formation);
  field("conf", &Config::conf);
  field("data_scale", &Config::data_scale, above_zero);
  field("grow", &Config::grow);
  field("assume", &Config::assume);
  field("seed", &Config::seed, Bounds{0, 1e19});
  field("record", &Config::record);
  field("source_sizes", &Config::source_sizes);
}

constexpr void fields(Of<RecordedExecutor>, auto&& field) {
  field("arrived", &RecordedExecutor::arrived);
  field("left", &RecordedExecutor::left);
  field("cores", &RecordedExecutor::cores, Bounds{0, 10'000});
  field("lost", &RecordedExecutor::lost);
  field("silent_for", &RecordedExecutor::silent_for);
}

constexpr void fields(Of<LocalRun>, auto&& field) {
  field("default_partitions", &LocalRun::default_partitions);
}

constexpr void fields(Of<Baseline>, auto&& field) {
  field("recorded_on", &Baseline::config);
  field("spark_version", &Baseline::spark_version);
  field("executor_cores", &Baseline::executor_cores, Bounds{1, 10'000});
  field("executor_heap", &Baseline::executor_heap);
  field("driver_heap", &Baseline::driver_heap);
  field("slot_delay", &Baseline::slot_delay);
  field("launch_interval", &Baseline::launch_interval);
  field("executor_warmup", &Baseline::executor_warmup);
  field("arrival_delay", &Baseline::arrival_delay);
  field("unlogged_start", &Baseline::unlogged_start);
  field("local", &Baseline::local);
  field("executors", &Baseline::executors);
}

constexpr void fields(Of<FileGroup>, auto&& field) {
  field("size", &FileGroup::size);
  field("count", &FileGroup::count, Bounds{0, 1e10});
}

constexpr void fields(Of<DeleteFiles>, auto&& field) {
  field("count", &DeleteFiles::count, Bounds{0, 1e10});
  field("size", &DeleteFiles::size, Bounds{0, 1e12});
  field("for_each_file", &DeleteFiles::for_each_file, Bounds{0, 1e6});
}

constexpr void fields(Of<Source>, auto&& field) {
  field("name", &Source::name);
  field("kind", &Source::kind);
  field("format", &Source::format);
  field("guessed_at_split", &Source::guessed_at_split);
  field("count_is_guessed", &Source::count_is_guessed);
  field("splittable", &Source::splittable);
  field("row_group_size", &Source::row_group_size, at_least_one);
  field("partitions", &Source::partitions);
  field("partition_filter", &Source::partition_filter);
  field("dynamic_frame", &Source::dynamic_frame);
  field("bookmarks", &Source::bookmarks);
  field("lookup", &Source::lookup);
  field("deletes", &Source::deletes);
  field("files", &Source::files);
}

constexpr void fields(Of<Limit>, auto&& field) {
  field("name", &Limit::name);
  field("records_per_second", &Limit::records_per_second, above_zero);
  field("bytes_per_second", &Limit::bytes_per_second, above_zero);
  field("requests_per_second", &Limit::requests_per_second, above_zero);
  field("connections", &Limit::connections, at_least_one);
  field("measured", &Limit::measured);
}

constexpr void fields(Of<TaskCount>, auto&& field) {
  field("count", &TaskCount::count);
  field("tasks", &TaskCount::tasks);
  field("source", &TaskCount::source);
  field("grows_in_number", &TaskCount::grows_in_number);
}

constexpr void fields(Of<DynamicPruning>, auto&& field) {
  field("by", &DynamicPruning::by);
  field("kept", &DynamicPruning::kept, some_share);
}

constexpr void fields(Of<FileScan>, auto&& field) {
  field("source", &FileScan::source);
  field("splitting", &FileScan::splitting);
  field("split_size", &FileScan::split_size, at_least_one);
  field("groups_if_many", &FileScan::groups_if_many);
  field("written_by", &FileScan::written_by);
  field("planned_for", &FileScan::planned_for, at_least_one);
  field("pruning", &FileScan::pruning);
  field("open_cost", &FileScan::open_cost);
}

constexpr void fields(Of<HotKey>, auto&& field) {
  field("share", &HotKey::share, share);
  field("partition", &HotKey::partition);
}

constexpr void fields(Of<ShuffleSide>, auto&& field) {
  field("writers", &ShuffleSide::writers);
  field("hot_keys", &ShuffleSide::hot_keys);
  field("skew_can_split", &ShuffleSide::skew_can_split);
  field("can_broadcast", &ShuffleSide::can_broadcast);
  field("estimate", &ShuffleSide::estimate);
  field("keys", &ShuffleSide::keys, at_least_one);
  field("unevenness", &ShuffleSide::unevenness, ratio);
}

constexpr void fields(Of<ShuffleRead>, auto&& field) {
  field("count", &ShuffleRead::count);
  field("partitions", &ShuffleRead::partitions, at_least_one);
  field("adaptive", &ShuffleRead::adaptive);
  field("balanced", &ShuffleRead::balanced);
  field("local", &ShuffleRead::local);
  field("union_share", &ShuffleRead::union_share, share);
  field("beside_scan", &ShuffleRead::beside_scan);
  field("in_cache", &ShuffleRead::in_cache);
  field("explodes", &ShuffleRead::explodes);
  field("rebalances", &ShuffleRead::rebalances);
  field("advisory_size", &ShuffleRead::advisory_size, at_least_one);
  field("sides", &ShuffleRead::sides);
}

constexpr void fields(Of<CacheRead>, auto&& field) { field("filled_by", &CacheRead::filled_by); }

constexpr void fields(Of<Volume>, auto&& field) {
  field("bytes", &Volume::bytes);
  field("records", &Volume::records);
}

constexpr void fields(Of<Rewrite>, auto&& field) {
  field("search", &Rewrite::search);
  field("scan", &Rewrite::scan);
  field("changed", &Rewrite::changed, share);
  field("located_row", &Rewrite::located_row);
}

constexpr void fields(Of<Sink>, auto&& field) {
  field("name", &Sink::name);
  field("kind", &Sink::kind);
  field("volume", &Sink::volume);
  field("files_per_task", &Sink::files_per_task, ratio);
  field("files", &Sink::files, ratio);
  field("commit_per_file", &Sink::commit_per_file);
  field("limits", &Sink::limits);
  field("rewrite", &Sink::rewrite);
  field("unshuffled_files_per_task", &Sink::unshuffled_files_per_task, ratio);
}

constexpr void fields(Of<TaskCost>, auto&& field) {
  field("fixed", &TaskCost::fixed);
  for (const CostTerm& term : cost_terms) field(term.key, term.rate);
  field("per_spilled_byte", &TaskCost::per_spilled_byte);
  field("warmup", &TaskCost::warmup);
  field("cpu_share", &TaskCost::cpu_share, share);
  field("gc_share", &TaskCost::gc_share, share);
  field("spread", &TaskCost::spread, Bounds{0, 10});
  field("contention", &TaskCost::contention, exponent);
  field("contention_doubt", &TaskCost::contention_doubt, share);
  field("fetch_contention", &TaskCost::fetch_contention, exponent);
  field("growth", &TaskCost::growth, exponent);
  field("made_rows", &TaskCost::made_rows, share);
  field("cold_factor", &TaskCost::cold_factor, ratio);
  field("prior_share", &TaskCost::prior_share, share);
  field("pace", &TaskCost::pace, ratio);
}

constexpr void fields(Of<Work>, auto&& field) {
  field("kind", &Work::kind);
  field("rows", &Work::rows);
  field("kept", &Work::kept, ratio);
  field("columns", &Work::columns, Bounds{1, 1e6});
  field("row_bytes", &Work::row_bytes, ratio);
  field("count", &Work::count, ratio);
  field("seconds", &Work::seconds, ratio);
  field("keys", &Work::keys, ratio);
  field("form", &Work::form);
  field("dated_form", &Work::dated_form);
  field("build", &Work::build);
}

constexpr void fields(Of<MemoryDemand>, auto&& field) {
  field("spillable_per_byte", &MemoryDemand::spillable_per_byte, ratio);
  field("disk_per_spilled_byte", &MemoryDemand::disk_per_spilled_byte, ratio);
  field("unspillable_per_byte", &MemoryDemand::unspillable_per_byte, ratio);
  field("spillable_factors", &MemoryDemand::spillable_factors, ratio);
  field("largest_group", &MemoryDemand::largest_group);
  field("group_in_python", &MemoryDemand::group_in_python);
  field("broadcast", &MemoryDemand::broadcast);
  field("result", &MemoryDemand::result);
  field("cached", &MemoryDemand::cached);
  field("cache_spills_to_disk", &MemoryDemand::cache_spills_to_disk);
}

constexpr void fields(Of<TaskSample>, auto&& field) {
  field("read", &TaskSample::read);
  field("factor", &TaskSample::factor, ratio);
}

constexpr void fields(Of<FailedAttempts>, auto&& field) {
  field("task", &FailedAttempts::task);
  field("time", &FailedAttempts::time);
}

constexpr void fields(Of<RecordedLayout>, auto&& field) {
  field("tasks", &RecordedLayout::tasks);
  field("largest_share", &RecordedLayout::largest_share, ratio);
}

constexpr void fields(Of<BroadcastJoin>, auto&& field) {
  field("build", &BroadcastJoin::build);
  field("estimate", &BroadcastJoin::estimate);
}

constexpr void fields(Of<Recomputation>, auto&& field) {
  field("first", &Recomputation::first);
  field("rdd", &Recomputation::rdd);
  field("made_at", &Recomputation::made_at);
}

/// A file has a step's groups as one flat object.
constexpr auto in(auto group, auto member) {
  return [=](auto& step) -> auto& { return step.*group.*member; };
}

constexpr void fields(Of<Step>, auto&& field) {
  field("id", &Step::id);
  field("name", &Step::name);
  field("call_site", &Step::call_site);
  field("operators", in(&Step::shape, &Shape::operators));
  field("role", in(&Step::shape, &Shape::role));
  field("recorded_stage", in(&Step::recorded, &Recorded::stage));
  field("job", in(&Step::shape, &Shape::job));
  field("after", in(&Step::shape, &Shape::after));
  field("driver_before", &Step::driver_before);
  field("partitioning", in(&Step::shape, &Shape::partitioning));
  field("coalesce", in(&Step::shape, &Shape::coalesce), at_least_one);
  field("rule_fits", in(&Step::recorded, &Recorded::rule_fits));
  field("recorded_layout", in(&Step::recorded, &Recorded::layout));
  field("broadcast_joins", in(&Step::shape, &Shape::broadcast_joins));
  field("other_caches", in(&Step::shape, &Shape::other_caches));
  field("read", &Step::read);
  field("shuffle_written", in(&Step::shuffle, &ShuffleOutput::volume));
  field("shuffle_row_bytes", in(&Step::shuffle, &ShuffleOutput::row_bytes));
  field("combine_keys", in(&Step::shuffle, &ShuffleOutput::combine_keys), above_zero);
  field("combine_exponent", in(&Step::shuffle, &ShuffleOutput::combine_exponent), share);
  field("is_limited", in(&Step::shuffle, &ShuffleOutput::is_limited));
  field("bloom_keeps", in(&Step::shuffle, &ShuffleOutput::bloom_keeps), some_share);
  field("aggregates", in(&Step::shape, &Shape::aggregates));
  field("sink", &Step::sink);
  field("limits", in(&Step::shape, &Shape::limits));
  field("cost", &Step::cost);
  field("memory", &Step::memory);
  field("work", &Step::work);
  field("failures", in(&Step::recorded, &Recorded::failures));
  field("concurrency", in(&Step::recorded, &Recorded::concurrency), ratio);
  field("recomputes", in(&Step::recorded, &Recorded::recomputes));
  field("samples", in(&Step::recorded, &Recorded::samples));
}

constexpr void fields(Of<Action>, auto&& field) {
  field("name", &Action::name);
  field("after", &Action::after);
  field("after_count", &Action::after_count);
  field("driver_before", &Action::driver_before);
  field("planning", &Action::planning);
  field("planning_growth", &Action::planning_growth, share);
  field("external_wait", &Action::external_wait);
  field("driver_after", &Action::driver_after);
  field("settings", &Action::settings);
  field("pool", &Action::pool);
  field("pruned", &Action::pruned);
  field("steps", &Action::steps);
}

constexpr void fields(Of<ObservedRun>, auto&& field) {
  field("slots", &ObservedRun::slots);
  field("data_scale", &ObservedRun::data_scale, above_zero);
  field("spark_time", &ObservedRun::spark_time);
}

constexpr void fields(Of<RunGroup>, auto&& field) {
  field("worker_type", &RunGroup::worker_type);
  field("workers", &RunGroup::workers, at_least_one);
  field("runs", &RunGroup::runs, Bounds{1, 1e6});
  field("typical", &RunGroup::typical);
  field("longest", &RunGroup::longest);
  field("longest_run", &RunGroup::longest_run);
  field("other_arguments", &RunGroup::other_arguments);
  field("has_evidence", &RunGroup::has_evidence);
  field("lapsed", &RunGroup::lapsed);
  field("failed", &RunGroup::failed);
}

constexpr void fields(Of<Shortage>, auto&& field) {
  field("capacity", &Shortage::capacity);
  field("need", &Shortage::need);
  field("needed_by", &Shortage::needed_by);
  field("where", &Shortage::where);
  field("data_scale", &Shortage::data_scale, above_zero);
}

constexpr void fields(Of<CapacityEvidence>, auto&& field) {
  field("discounts", &CapacityEvidence::discounts, share);
  field("heap_per_slot", &CapacityEvidence::heap_per_slot, at_least_one);
  field("shortage", &CapacityEvidence::shortage);
  field("driver_peak_heap", &CapacityEvidence::driver_peak_heap);
  field("storage_share", &CapacityEvidence::storage_share, Bounds{0.01, 100});
  field("miss_factor", &CapacityEvidence::miss_factor, Bounds{0, 100});
}

constexpr void fields(Of<Workload>, auto&& field) {
  field("name", &Workload::name);
  field("cluster", &Workload::changes);
  field("evidence", &Workload::evidence);
  field("partial", &Workload::partial);
  field("notes", &Workload::notes);
  field("baseline", &Workload::baseline);
  field("runs", &Workload::runs);
  field("history", &Workload::history);
  field("runs_per_month", &Workload::runs_per_month, ratio);
  field("misfit", &Workload::misfit, Bounds{0, 10});
  field("capacity", &Workload::capacity);
  field("sources", &Workload::sources);
  field("limits", &Workload::limits);
  field("actions", &Workload::actions);
  field("driver_end", &Workload::driver_end);
}

}  // namespace gluesim::workload::saved
