#include "models/spark/step_planner.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "models/spark/entries.h"
#include "models/spark/file_splits.h"
#include "models/spark/growth.h"

namespace gluesim::spark {
namespace {

using namespace workload;

bool has_read(const TaskSample& sample) { return sample.read > Bytes(0); }

std::size_t samples_that_read(const Step& step) {
  return static_cast<std::size_t>(
      std::count_if(step.recorded.samples.begin(), step.recorded.samples.end(), has_read));
}

double sampled_bytes(const Step& step) {
  double total = 0;
  for (const TaskSample& sample : step.recorded.samples) total += sample.read.real();
  return total;
}

bool is_recorded_layout(const Step& step, const Parts& parts) {
  if (!step.recorded.layout || step.recorded.samples.empty()) return false;
  const RecordedLayout now = summarise(parts);
  constexpr double tolerance = 0.02;
  return now.tasks == step.recorded.layout->tasks &&
         std::abs(now.largest_share - step.recorded.layout->largest_share) <= tolerance * now.largest_share;
}

/// Visits `count` tasks with the samples' sizes, round and round. A log does not give each task's files and
/// blocks, so those come from the rule.
template <class Visit>
void for_each_sampled(const Step& step, const Parts& by_rule, std::size_t count, Visit visit) {
  const std::vector<TaskSample>& samples = step.recorded.samples;
  auto sample = samples.begin();
  const auto take = [&](std::size_t tasks, double files, double blocks) {
    for (; tasks > 0; --tasks) {
      visit(Part{sample->read.real(), files, blocks});
      if (++sample == samples.end()) sample = samples.begin();
    }
  };
  if (by_rule.size() == count && step.recorded.rule_fits) {
    for (const auto& [part, tasks] : by_rule.runs()) take(tasks, part.files, part.blocks);
    return;
  }
  const auto tasks = static_cast<double>(count);
  take(count, by_rule.sum([](const Part& part) { return part.files; }) / tasks,
       by_rule.sum([](const Part& part) { return part.blocks; }) / tasks);
}

Parts sampled_parts(const Step& step, const Parts& by_rule, std::size_t count) {
  Parts parts;
  parts.reserve(std::min(count, step.recorded.samples.size()));
  for_each_sampled(step, by_rule, count, [&](Part part) { parts.add(part); });
  return parts;
}

Parts coalesced(const Step& step, Parts parts) {
  if (step.shape.coalesce) return merged(std::move(parts), std::max(1, *step.shape.coalesce));
  return parts;
}

/// Splits that read nothing are smaller than a row group. If as many read something as did in the run, they
/// hold the same groups, whose sizes the run showed.
void keep_row_groups(const Step& step, Parts& parts) {
  const std::vector<TaskSample>& samples = step.recorded.samples;

  const std::size_t groups = samples_that_read(step);
  const auto reads = [](const Part& part) { return part.bytes > 0; };
  if (groups == std::min(parts.size(), samples.size()) || parts.sum(reads) != static_cast<double>(groups))
    return;
  auto next = samples.begin();
  for (Part part : std::exchange(parts, {})) {
    if (reads(part)) {
      next = std::find_if(next, samples.end(), has_read);
      part.bytes = (next++)->read.real();
    }
    parts.add(part);
  }
}

std::size_t grown_count(std::size_t count, double growth) {
  const double grown = std::max(1.0, std::round(static_cast<double>(count) * growth));
  check_task_count(grown);
  return static_cast<std::size_t>(grown);
}

/// The keys that appear among `rows`, in units of the step's combine_keys.
double keys_seen(double rows, const Step& step, double keys) {
  if (step.shuffle.is_limited) return std::min(1.0, rows / keys);
  return step.shuffle.combine_exponent ? std::pow(rows / keys, *step.shuffle.combine_exponent)
                                       : -std::expm1(-rows / keys);
}

/// A side of a join: its rows in the Workload, and how they grow.
struct SideRows {
  double count = 0, growth = 1;
  bool is_kept = false;  ///< As AQE sees it: both sides of an inner join, and neither of a full one.
};

bool merges_rows(const Step& step) {
  const auto& operators = step.shape.operators.all();
  const auto merges = [](const Operators::One& one) { return one.name == std::string_view("MergeRows"); };
  return std::get<ShuffleRead>(step.shape.partitioning).sides.size() == 2 &&
         std::any_of(operators.begin(), operators.end(), merges);
}

/// A MERGE matches each row once at most. So its rows follow the side that an outer join keeps, or the larger
/// one where it keeps both, however much the other grows.
std::optional<double> merged_growth(const std::vector<SideRows>& sides) {
  if (sides.size() != 2) return std::nullopt;
  const SideRows &a = sides.front(), &b = sides.back();
  if (a.is_kept != b.is_kept) return a.is_kept ? a.growth : b.growth;
  if (a.is_kept || a.count + b.count <= 0) return std::nullopt;
  return std::max(a.count * a.growth, b.count * b.growth) / std::max(a.count, b.count);
}

void write_output(const Sink& sink, double growth, std::span<const double> shares,
                  std::span<TaskSize> sizes) {
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    sizes[i].output = sink.volume.bytes.real() * growth * shares[i];
    // A task with no rows writes no file (FileFormatWriter). An RDD's save, which has no name, writes an
    // empty one.
    const double rows = sink.volume.records * growth * shares[i];
    const double has_rows =
        sink.name.empty() || sink.volume.records == 0 ? shares[i] > 0 : -std::expm1(-rows);
    sizes[i].output_files = sink.files ? *sink.files * shares[i] : has_rows * sink.files_per_task;
  }
}

}  // namespace

RecordedLayout summarise(const Parts& parts) {
  double largest = 0;
  for (const Parts::Run& run : parts.runs()) largest = std::max(largest, run.value.bytes);
  return {std::ssize(parts), largest > 0 ? largest / total_bytes(parts) : 0};
}

void StepPlanner::reserve(std::size_t steps, std::size_t entries) {
  outputs_.reserve(steps);
  sizes_.reserve(entries);
  counts_.reserve(entries);
  shares_.reserve(entries);
}

double StepPlanner::scale_of(SourceId source) const {
  const auto position = static_cast<std::size_t>(source);
  return position < scales_.size() ? scales_[position] : 1;
}

Unfiltered StepPlanner::unfiltered_of(const Step& step, const Settings& settings) const {
  const auto* scan = step.rule<FileScan>();
  const auto builder = scan != nullptr && scan->pruning ? outputs_.find(scan->pruning->by) : outputs_.end();
  return unfiltered(step, builder == outputs_.end() || builder->second.is_broadcast, settings);
}

StepPlanner::Growth StepPlanner::growth_of(const Step& step) const {
  double growth = 1;
  if (const auto* scan = step.rule<FileScan>()) {
    growth = scale_of(scan->source);
  } else if (const auto* tasks = step.rule<TaskCount>()) {
    if (tasks->source) growth = scale_of(*tasks->source);
  } else if (const auto* cache = step.rule<CacheRead>()) {
    growth = emitted_growth(cache->filled_by);
  } else {
    double now = 0;
    double before = 0;
    std::optional<double> emitted;  // A union's rows follow the sum of its branches.
    std::vector<SideRows> sides;
    const bool merges = merges_rows(step);
    for (const ShuffleSide& side : std::get<ShuffleRead>(step.shape.partitioning).sides) {
      double rows = 0;
      double weight = 0;
      double records = 0;
      for (const StepId id : side.writers) {
        const Output& writer = outputs_.at(id);
        records += writer.shuffle.records;
        now += writer.shuffle.bytes;
        before += writer.workload_bytes;
        rows +=
            (writer.workload_bytes + 1) * (step.shape.aggregates ? writer.key_growth : writer.emitted_growth);
        weight += writer.workload_bytes + 1;
      }
      if (weight == 0) continue;
      emitted = joined_growth(emitted.value_or(rows / weight), rows / weight);
      if (merges) sides.push_back({records * weight / rows, rows / weight, side.skew_can_split});
    }
    if (const auto merged = merged_growth(sides)) emitted = merged;
    return {before > 0 ? now / before : emitted.value_or(1), emitted.value_or(1)};
  }
  return {growth, growth};
}

Runs<double> StepPlanner::shares_of(const Output& output) const {
  Runs<double> shares;
  for (std::size_t i = output.first; i < output.end; ++i) shares.add(shares_[i], counts_[i]);
  return shares;
}

/// Nothing unless the step reads a shuffle.
std::vector<MapOutput> StepPlanner::written_for(const Step& step) const {
  const auto* read = step.rule<ShuffleRead>();
  std::vector<MapOutput> sides(read != nullptr ? read->sides.size() : 0);
  for (std::size_t s = 0; s < sides.size(); ++s) {
    for (const StepId id : read->sides[s].writers) {
      const Output& writer = outputs_.at(id);
      const MapOutput& written = writer.shuffle;
      if (sides[s].mappers.empty()) sides[s].mappers.reserve(writer.end - writer.first);
      for (std::size_t i = writer.first; i < writer.end; ++i)
        sides[s].mappers.add(sizes_[i].shuffle_written, counts_[i]);
      sides[s].bytes += written.bytes;
      sides[s].records += written.records;
      sides[s].row_bytes += written.row_bytes;
      sides[s].recorded_mappers += written.recorded_mappers;
    }
  }
  return sides;
}

Parts StepPlanner::rule_parts(const Step& step, const Settings& settings,
                              const std::vector<MapOutput>& written) const {
  if (const auto* scan = step.rule<FileScan>()) {
    const Source& source = sources_.at(static_cast<std::size_t>(scan->source));
    const double scale = scale_of(scan->source) * unfiltered_of(step, settings).read;
    // A change of join strategy may have replaced the writer.
    if (const auto writer = scan->written_by ? outputs_.find(*scan->written_by) : outputs_.end();
        writer != outputs_.end()) {
      return scan_parts(as_written(source, scale, shares_of(writer->second)), *scan, settings, order_);
    }
    return scale == 1 ? scan_parts(source, *scan, settings, order_)
                      : scan_parts(scaled(source, scale), *scan, settings, order_);
  }
  if (const auto* read = step.rule<ShuffleRead>()) return shuffle_parts(*read, written, settings);
  if (const auto* cache = step.rule<CacheRead>()) {
    Parts parts;
    const Output& filler = outputs_.at(cache->filled_by);
    parts.reserve(filler.end - filler.first);
    for (std::size_t i = filler.first; i < filler.end; ++i) parts.add({shares_[i]}, counts_[i]);
    return parts;
  }
  const auto& tasks = std::get<TaskCount>(step.shape.partitioning);
  std::size_t count = tasks.count == Count::pinned                ? tasks.tasks
                      : tasks.count == Count::default_parallelism ? settings.default_parallelism
                                                                  : settings.shuffle_partitions;
  double growth = tasks.grows_in_number ? growth_of(step).input : 1;
  // Less data leaves Iceberg's last bin part full, and never makes the others larger.
  if (growth < 1 && tasks.source && sources_.at(static_cast<std::size_t>(*tasks.source)).is_table())
    growth = std::ceil(static_cast<double>(count) * growth) / static_cast<double>(count);
  count = grown_count(count, growth);
  if (step.shape.role == Role::listing) count = std::min<std::size_t>(count, most_listing_tasks);
  const bool sampled = tasks.count == Count::pinned && !step.recorded.samples.empty();
  return sampled ? sampled_parts(step, {}, count) : Parts(count, {1});
}

Parts StepPlanner::lay_out(const Step& step, const Settings& settings) const {
  return coalesced(step, rule_parts(step, settings, written_for(step)));
}

StepTasks StepPlanner::add(const Step& step, const Settings& settings) {
  Growth growth = growth_of(step);
  if (step.shape.operators.has(Does::limit)) growth.emitted = std::min(1.0, growth.emitted);
  const Unfiltered more = unfiltered_of(step, settings);
  growth.input *= more.read;
  const std::vector<MapOutput> written = written_for(step);
  Parts parts = coalesced(step, rule_parts(step, settings, written));
  StepTasks tasks{.growth = growth.input, .emitted_growth = growth.emitted, .unfiltered = more};
  double bytes = step.read.bytes.real() * growth.input;
  if (!step.recorded.samples.empty() && (!step.recorded.rule_fits || is_recorded_layout(step, parts))) {
    const auto* counted = step.rule<TaskCount>();
    const bool reads_files = counted != nullptr ? counted->grows_in_number : step.rule<FileScan>() != nullptr;
    const bool more_files = !step.recorded.rule_fits && reads_files && !step.shape.coalesce;
    const std::size_t count = grown_count(step.recorded.samples.size(), more_files ? growth.input : 1);
    tasks.recorded = count == step.recorded.samples.size();
    if (!tasks.recorded) parts = sampled_parts(step, parts, count);
  } else if (const auto* read = step.rule<ShuffleRead>()) {
    tasks.switched = read->sides.size() == 2 && reads_locally(*read, written, settings);
    bytes = total_bytes(parts);  // A skew join reads its other side more than once.
  } else if (step.rule<FileScan>() && growth.input == 1) {
    keep_row_groups(step, parts);
  }
  const auto* fetch = step.rule<ShuffleRead>();
  if (order_.happened && (step.shape.coalesce || tasks.switched || (fetch != nullptr && fetch->local)))
    merged_out_of_order_ = true;
  const double made = step.cost.made_rows;
  const double records =
      step.read.records *
      ((1 - made) * (step.read.bytes > Bytes(0) ? bytes / step.read.bytes.real() : growth.input) +
       made * growth.emitted);

  Output& output = outputs_[step.id];
  output = {.first = sizes_.size(),
            .emitted_growth = growth.emitted,
            .key_growth = growth.emitted,
            .is_broadcast = step.shape.role == Role::broadcast};
  shares_.resize(sizes_.size());  // The caller may have added entries of its own.
  const double weight = tasks.recorded ? sampled_bytes(step) : total_bytes(parts);
  const std::size_t task_count = tasks.recorded ? step.recorded.samples.size() : parts.size();
  const auto add_entry = [&](const Part& part, std::size_t count) {
    const double share = weight > 0 ? part.bytes / weight : 1 / static_cast<double>(task_count);
    shares_.push_back(share);
    counts_.push_back(static_cast<sim::TaskIndex>(count));
    TaskSize& size = sizes_.emplace_back();
    size.read = bytes * share;
    size.records = records * share;
    size.files = part.files;
    size.shuffle_blocks = part.blocks;
  };
  if (tasks.recorded) {
    for_each_sampled(step, parts, task_count, [&](const Part& part) { add_entry(part, 1); });
  } else if (entries_ == Entries::groups && can_group(step, parts)) {
    for (const auto& [part, count] : groups_of(step, parts, bytes > 0)) add_entry(part, count);
  } else {
    for (const Part& part : parts) add_entry(part, 1);
  }
  output.end = sizes_.size();
  write_shuffle(step, growth.emitted * more.shuffled, output);
  if (step.sink) {
    write_output(*step.sink, growth.emitted, std::span(shares_).subspan(output.first),
                 std::span(sizes_).subspan(output.first));
  }
  return tasks;
}

void StepPlanner::write_shuffle(const Step& step, double growth, Output& output) {
  const Volume& written = step.shuffle.volume;
  output.workload_bytes = written.bytes.real();
  MapOutput& shuffle = output.shuffle;
  double total = 0;
  // `written_by(share)` is a task's multiple of what the Workload says.
  const auto write = [&](auto written_by) {
    for (std::size_t i = output.first; i < output.end; ++i) {
      const double multiple = written_by(shares_[i]);
      total += multiple * counts_[i];
      sizes_[i].shuffle_written = multiple * written.bytes.real();
    }
  };
  const bool combined = step.shuffle.is_combined;
  const double rows = !combined ? written.records : step.read.records;
  if (step.shuffle.combine_keys && *step.shuffle.combine_keys > 0 && rows > 0) {
    const double keys = *step.shuffle.combine_keys;
    const double sampled = sampled_bytes(step);
    double before = !combined ? rows / keys : step.recorded.samples.empty() ? keys_seen(rows, step, keys) : 0;
    for (const TaskSample& sample : step.recorded.samples) {
      const double share =
          sampled > 0 ? sample.read.real() / sampled : 1 / static_cast<double>(step.recorded.samples.size());
      before += keys_seen(rows * share, step, keys);
    }
    write([&](double share) { return keys_seen(rows * growth * share, step, keys) / before; });
    output.key_growth = keys_seen(rows * growth, step, keys) / keys_seen(rows, step, keys);
  } else {
    write([&](double share) { return share * growth; });
  }
  shuffle.bytes = written.bytes.real() * total;
  shuffle.records = written.records * total;
  shuffle.row_bytes = step.shuffle.row_bytes.real() * total;
  shuffle.recorded_mappers = static_cast<double>(samples_that_read(step));
}

}  // namespace gluesim::spark
