#include "models/spark/file_splits.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <utility>

#include "models/spark/iceberg_splits.h"

namespace gluesim::spark {
namespace {

using workload::FileGroup;
using workload::Source;

/// Splits that are alike. It has no defaults, which sorting would write all over its buffer.
struct Pieces {
  std::int64_t length;
  double data;  ///< The bytes of the row groups that each holds.
  std::int64_t count;
};

/// The bytes of the row groups whose middle lies before `offset` (ParquetMetadataConverter).
double data_before(std::int64_t offset, Bytes file_size, std::optional<Bytes> row_group_size) {
  if (offset >= file_size.count()) return file_size.real();
  const auto position = static_cast<double>(offset);
  if (!row_group_size || row_group_size->count() <= 0) return position;
  const double group = row_group_size->real();
  const double whole_groups = std::floor(file_size.real() / group) * group;
  if (position > (whole_groups + file_size.real()) / 2) return file_size.real();
  return std::min(whole_groups, std::ceil(position / group - 0.5) * group);
}

/// Cuts files every `split` bytes, while more than `slop` splits remain.
std::vector<Pieces> cut(const Source& source, Bytes split, double slop) {
  if (source.splittable) check_task_count(source.total_size() / split);
  std::vector<Pieces> pieces;
  pieces.reserve(source.files.size());
  for (const FileGroup& group : source.files) {
    if (group.count <= 0) continue;
    std::int64_t offset = 0;
    double before = 0;
    const auto take = [&](std::int64_t length) {
      offset += length;
      const double until = data_before(offset, group.size, source.row_group_size);
      pieces.emplace_back() = {length, until - before, group.count};
      before = until;
    };
    while (source.splittable && static_cast<double>(group.size.count() - offset) > slop * split.real()) {
      take(split.count());
    }
    take(group.size.count() - offset);
  }
  return pieces;
}

/// Calls `visit(pieces, count)` in file order: a group's files each give their splits in turn.
template <class Visit>
void in_file_order(const std::vector<Pieces>& pieces, Reordering& order, Visit visit) {
  for (std::size_t first = 0, last = 0; first < pieces.size(); first = last) {
    bool are_alike = true;
    while (last < pieces.size() && pieces[last].length == pieces[first].length &&
           pieces[last].count == pieces[first].count) {
      are_alike = pieces[last++].data == pieces[first].data && are_alike;
    }

    order.repeat(last - first, are_alike, static_cast<std::size_t>(pieces[first].count),
                 [&](std::size_t files) {
                   for (std::size_t i = first; i < last; ++i)
                     visit(pieces[i], static_cast<std::int64_t>(files));
                 });
  }
}

/// Next fit, as in FilePartition.getFilePartitions. Like pieces go in together, so that the time follows
/// neither the tasks nor the files.
Parts pack(const std::vector<Pieces>& pieces, Bytes limit, Bytes open_cost, Reordering& order) {
  Parts parts;
  parts.reserve(pieces.size());
  Part open;
  std::int64_t filled = 0;
  in_file_order(pieces, order, [&](const Pieces& piece, std::int64_t count) {
    const std::int64_t padded = std::max<std::int64_t>(1, piece.length + open_cost.count());
    const Part one{piece.data, 1};
    const auto fitting = [&] {
      const std::int64_t room = limit.count() - filled - piece.length;
      return room < padded ? 1 : room / padded + 1;
    };
    while (count > 0) {
      if (filled > 0 && filled + piece.length > limit.count()) {
        parts.add(std::exchange(open, {}));
        filled = 0;
      }
      const std::int64_t most = fitting();
      if (filled == 0 && count > most) {
        const std::int64_t full = (count - 1) / most;
        check_task_count(static_cast<double>(parts.size()) + static_cast<double>(full));
        parts.add(one * static_cast<double>(most), static_cast<std::size_t>(full));
        count -= full * most;
      }
      const std::int64_t taken = std::min(count, most);
      open += one * static_cast<double>(taken);
      filled += taken * padded;
      count -= taken;
    }
  });
  if (filled > 0) parts.add(open);
  check_task_count(static_cast<double>(parts.size()));
  return parts;
}

Parts packed_parts(const Source& source, const Settings& settings, Reordering& order) {
  const ScanSettings& scan = settings.scan;
  const Bytes split = max_split_size(source.total_size(), source.file_count(), settings);
  std::vector<Pieces> pieces = cut(source, split, 1);
  const auto is_longer = [](const Pieces& a, const Pieces& b) { return a.length > b.length; };
  // Whole splits come first, and only the files' ends need sorting.
  const auto ends = std::stable_partition(pieces.begin(), pieces.end(), [&](const Pieces& piece) {
    return source.splittable && piece.length == split.count();
  });
  if (!std::is_sorted(ends, pieces.end(), is_longer)) std::stable_sort(ends, pieces.end(), is_longer);
  Parts parts = pack(pieces, split, scan.open_cost, order);
  if (!scan.max_partitions || std::ssize(parts) <= *scan.max_partitions) return parts;
  double padded = 0;
  for (const Pieces& piece : pieces) {
    padded += (static_cast<double>(piece.length) + scan.open_cost.real()) * static_cast<double>(piece.count);
  }
  return pack(pieces, Bytes::nearest(std::ceil(padded / *scan.max_partitions)), scan.open_cost, order);
}

/// The most bytes that one slot reads when the parts are handed out in order.
double busiest_slot(const Parts& parts, std::size_t slots) {
  std::vector<double> loads;
  loads.reserve(std::min(slots, parts.size()));
  bool is_heap = false;  // Not needed for a single wave.
  for (const Part& part : parts) {
    if (loads.size() < slots) {
      loads.push_back(part.bytes);
      continue;
    }
    if (!std::exchange(is_heap, true)) std::make_heap(loads.begin(), loads.end(), std::greater());
    std::pop_heap(loads.begin(), loads.end(), std::greater());
    loads.back() += part.bytes;
    std::push_heap(loads.begin(), loads.end(), std::greater());
  }
  return loads.empty() ? 0 : *std::max_element(loads.begin(), loads.end());
}

/// The same total in files that each differ a little, by a fixed low-discrepancy sequence.
Source nudged(Source source, double reach, int variant) {
  const Bytes total = source.total_size();
  double place = 0.37 * variant;
  for (FileGroup& group : source.files) {
    place = place + std::numbers::phi * (variant + 1) + 0.11;
    place -= std::floor(place);
    group.size = std::max(group.size / 2, group.size + Bytes::nearest(reach * (2 * place - 1)));
  }
  const double rest = total / source.total_size();
  for (FileGroup& group : source.files) group.size = group.size * rest;
  return source;
}

/// Packing aims at one task for each core and lands a few over or under, so whether a scan takes a
/// second wave turns on the exact sizes. Where those are a guess, this is the median of several like it.
Parts typical_packed_parts(const Source& source, const Settings& settings, Reordering& order) {
  Parts parts = packed_parts(source, settings, order);
  const auto slots = static_cast<std::size_t>(std::max(1, settings.default_parallelism / settings.task_cpus));
  constexpr std::size_t few_waves = 3;
  if (!source.guessed_at_split || parts.size() > few_waves * slots) return parts;
  const Bytes split = max_split_size(source.total_size(), source.file_count(), settings);
  const auto [least, most] =
      std::minmax_element(source.files.begin(), source.files.end(),
                          [](const FileGroup& a, const FileGroup& b) { return a.size < b.size; });
  constexpr double doubt = 0.1;  // Assumed, as a share of the sizes' range.
  const double reach = doubt * (most->size - least->size).real();
  if (std::abs(split / *source.guessed_at_split - 1) < 0.01 || reach < 0.01 * split.real()) return parts;

  constexpr int variants = 7;
  std::vector<std::pair<double, Parts>> outcomes;
  const auto weigh = [&](Parts outcome) {
    const double load = busiest_slot(outcome, slots);
    outcomes.emplace_back(load, std::move(outcome));
  };
  weigh(std::move(parts));
  for (int variant = 1; variant < variants; ++variant)
    weigh(packed_parts(nudged(source, reach, variant), settings, order));
  std::stable_sort(outcomes.begin(), outcomes.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  return std::move(outcomes[variants / 2].second);
}

/// One task for each split (FileInputFormat.getSplits).
Parts fixed_parts(const Source& source, Bytes split) {
  constexpr double split_slop = 1.1;
  check_task_count(static_cast<double>(source.file_count()));
  Parts parts;
  for (const Pieces& piece : cut(source, split, split_slop)) {
    parts.add({piece.data, 1}, static_cast<std::size_t>(piece.count));
  }
  return parts;
}

/// AWS says that the default group size follows the input's size and the cluster's cores, and gives no
/// formula. Assumed: one group for each core, up to the size of a DynamicFrame's split.
Parts grouped_parts(const Source& source, std::optional<Bytes> group_size, Bytes split, int cores) {
  const double even = std::ceil(source.total_size().real() / cores);
  const Bytes limit = group_size.value_or(std::clamp(Bytes::nearest(even), Bytes(1), split));
  Reordering none;
  Parts parts = pack(cut(source, std::max(limit, split), 1), limit, Bytes(0), none);
  return group_size || limit == split ? parts : merged(std::move(parts), cores);
}

}  // namespace

Bytes max_split_size(Bytes total_size, std::int64_t file_count, const Settings& settings) {
  const ScanSettings& scan = settings.scan;
  const double padded = total_size.real() + scan.open_cost.real() * static_cast<double>(file_count);
  const double for_each_core =
      std::floor(padded / scan.min_partitions.value_or(settings.default_parallelism));
  return Bytes::nearest(
      std::min(scan.max_partition_size.real(), std::max({1.0, scan.open_cost.real(), for_each_core})));
}

Settings planned_for(int cores, Settings settings) {
  settings.scan.min_partitions = settings.scan.min_partitions.value_or(cores);
  return settings;
}

workload::Splitting splitting_of(const workload::FileScan& scan, double files) {
  using workload::Splitting;
  if (!scan.groups_if_many) return scan.splitting;
  return files > workload::files_that_start_grouping ? Splitting::grouped : Splitting::fixed_splits;
}

Parts scan_parts(const Source& source, const workload::FileScan& scan, const Settings& settings) {
  Reordering none;
  return scan_parts(source, scan, settings, none);
}

Parts scan_parts(const Source& source, const workload::FileScan& scan, const Settings& settings,
                 Reordering& order) {
  using workload::dynamic_frame_split;
  const auto given = scan.split_size ? std::optional(std::max(*scan.split_size, Bytes(1))) : std::nullopt;
  switch (splitting_of(scan, static_cast<double>(source.file_count()))) {
    case workload::Splitting::packed:
      return scan.planned_for ? typical_packed_parts(source, planned_for(*scan.planned_for, settings), order)
                              : typical_packed_parts(source, settings, order);
    case workload::Splitting::fixed_splits:
      return fixed_parts(source, given.value_or(dynamic_frame_split));
    case workload::Splitting::grouped:
      return grouped_parts(source, scan.groups_if_many ? std::nullopt : given, dynamic_frame_split,
                           settings.default_parallelism);
    case workload::Splitting::bins:
    case workload::Splitting::fixed_bins:
      return iceberg_parts(source, scan, settings, order);
  }
  return {};
}

Source as_written(const Source& source, double scale, const Runs<double>& shares) {
  Source written{.splittable = source.splittable};
  if (source.row_group_size) written.row_group_size = workload::usual_row_group_size;
  const double total = source.total_size().real() * scale;
  for (const auto& [share, tasks] : shares.runs()) {
    if (share > 0)
      written.files.push_back(
          {std::max(Bytes(1), Bytes::nearest(total * share)), static_cast<std::int64_t>(tasks)});
  }
  return written;
}

Source scaled(const Source& source, double scale) {
  Source grown = source;
  grown.deletes.count = std::llrint(std::ceil(static_cast<double>(source.deletes.count) * scale));
  const auto files = static_cast<double>(source.file_count());
  if (files > 1 && !source.count_is_guessed) {
    // Files are drawn evenly from the sizes that are there.
    // With less data, rounding to a few files must not make each much larger than it was.
    const double fewest = scale < 1 ? std::ceil(files * scale / 1.05) : 1;
    const double ratio = std::max({1.0, fewest, std::round(files * scale)}) / files;
    std::int64_t seen = 0;
    std::int64_t made = 0;
    for (FileGroup& group : grown.files) {
      seen += group.count;
      group.count = std::llround(static_cast<double>(seen) * ratio) - made;
      made += group.count;
    }
    std::erase_if(grown.files, [](const FileGroup& group) { return group.count == 0; });
    // New files are not copies of the old, so a few groups are taken apart for nudged() to tell apart.
    constexpr std::int64_t few_files = 256;
    if (source.guessed_at_split && made <= few_files) {
      for (const FileGroup& group : std::exchange(grown.files, {}))
        grown.files.insert(grown.files.end(), group.count, {group.size, 1});
    }
  }
  if (grown.total_size() > Bytes(0)) {
    const double rest = scale * (source.total_size() / grown.total_size());
    for (FileGroup& group : grown.files) group.size = group.size * rest;
    if (files > 1 && !source.count_is_guessed && grown.row_group_size)
      grown.row_group_size = *grown.row_group_size * rest;
  }
  return grown;
}

}  // namespace gluesim::spark
