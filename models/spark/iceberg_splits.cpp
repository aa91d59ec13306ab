#include "models/spark/iceberg_splits.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace gluesim::spark {
namespace {

using namespace workload;

/// First fit among the last ten bins, of which the fullest is closed first (BinPacking.PackingIterator).
class Bins {
 public:
  explicit Bins(double size) : size_(size) {}

  /// Adds `count` like pieces. They are row groups of the current file, or else each is a file.
  void add(double bytes, double weight, double count, bool of_one_file) {
    const auto fill = [&](Bin& bin, double most) {
      const double taken = std::min(count, most);
      if (taken < 1) return;
      bin.part += {bytes * taken, !of_one_file ? taken : bin.last_file == file_ ? 0 : 1};
      bin.weight += weight * taken;
      bin.last_file = file_;
      count -= taken;
    };
    for (Bin& bin : open_) fill(bin, std::floor((size_ - bin.weight) / weight));
    const double in_a_bin = std::max(1.0, std::floor(size_ / weight));
    check_task_count(static_cast<double>(closed_.size()) + count / in_a_bin);
    for (std::size_t opened = 1; count >= 1; ++opened) {
      fill(open_.emplace_back(), in_a_bin);
      // By now all fuller bins are gone, and each new one pushes out one of its own kind.
      if (opened > 2 * lookback && count > in_a_bin) {
        const double full = std::floor(count / in_a_bin);
        closed_.add(open_.back().part, static_cast<std::size_t>(full));
        count -= full * in_a_bin;
      }
      if (open_.size() <= lookback) continue;
      const auto fullest = std::max_element(open_.begin(), open_.end(),
                                            [](const Bin& a, const Bin& b) { return a.weight < b.weight; });
      closed_.add(fullest->part);
      open_.erase(fullest);
    }
  }

  /// Calls `add_file` for each of these like files. Once the open bins are as they were some files ago, the
  /// bins that were closed since then just come again.
  template <class AddFile>
  void add_files(std::size_t files, Reordering& order, AddFile add_file) {
    Parts earlier = std::exchange(closed_, {});
    std::vector<Bin> before = open_;
    for (std::size_t since = 1, patience = 1; files > 0; ++since) {
      ++file_;
      add_file();
      --files;
      const bool repeats = open_ == before;
      if (!repeats && since < patience) continue;
      earlier.add_all(closed_);
      if (repeats) {
        order.repeat(closed_.size(), closed_.runs().size() <= 1, files / since, [&](std::size_t times) {
          for (const auto& [part, count] : closed_.runs()) earlier.add(part, count * times);
        });
        files %= since;
      }
      closed_ = {};
      before = open_;
      since = 0;
      patience *= 2;
    }
    earlier.add_all(closed_);
    closed_ = std::move(earlier);
  }

  Parts finish() {
    for (const Bin& bin : open_) closed_.add(bin.part);
    return std::move(closed_);
  }

 private:
  static constexpr std::size_t lookback = 10;  ///< read.split.planning-lookback.

  struct Bin {
    Part part;
    double weight = 0;
    std::int64_t last_file = -1;

    bool operator==(const Bin& other) const { return part == other.part && weight == other.weight; }
  };

  double size_;
  std::vector<Bin> open_;
  Parts closed_;
  std::int64_t file_ = 0;
};

/// Each split opens its delete files, but newer executors keep what they have loaded (SparkExecutorCache), so
/// that only a slot's first task waits for one that many share.
void add_delete_files(const DeleteFiles& deletes, const Settings& settings, Parts& parts) {
  const double splits = parts.sum([](const Part& part) { return part.files; });
  double opened = splits * deletes.for_each_file;
  if (opened == 0) return;
  if (settings.release >= first_adaptive_iceberg)
    opened = std::min(opened, static_cast<double>(deletes.count) * settings.default_parallelism);
  parts.change_each([&](Part& part) { part.files *= 1 + opened / splits; });
}

double delete_bytes_for_each(const Source& source) {
  return source.deletes.size.real() * source.deletes.for_each_file;
}

}  // namespace

Bytes iceberg_split_size(const Source& source, const FileScan& scan, const Settings& settings) {
  const Bytes target = std::max(Bytes(1), scan.split_size.value_or(iceberg_split));
  if (scan.splitting == Splitting::fixed_bins || settings.release < first_adaptive_iceberg) return target;
  const double size =
      source.total_size().real() + delete_bytes_for_each(source) * static_cast<double>(source.file_count());
  const int parallelism = std::max(settings.default_parallelism, settings.shuffle_partitions);
  if (std::ceil(size / target.real()) >= parallelism) return target;
  constexpr Bytes least = mib(16);  // TableScanUtil.MIN_SPLIT_SIZE.
  return std::max(Bytes::nearest(std::floor(size / parallelism)), std::min(least, target));
}

Parts iceberg_parts(const Source& source, const FileScan& scan, const Settings& settings, Reordering& order) {
  const Bytes split = iceberg_split_size(source, scan, settings);
  const double least_weight =
      (1 + source.deletes.for_each_file) * scan.open_cost.value_or(iceberg_open_cost).real();
  Bins bins(split.real());
  const auto add = [&](double bytes, double count, bool of_one_file) {
    // TableScanUtil.planTaskGroups.
    bins.add(bytes, std::max({1.0, bytes + delete_bytes_for_each(source), least_weight}), count, of_one_file);
  };
  // A file is cut at every row group, or by size where the manifest has no offsets
  // (BaseContentScanTask.split).
  const double piece = std::max(1.0, source.row_group_size.value_or(split).real());
  for (const FileGroup& group : source.files) {
    const auto files = static_cast<double>(group.count);
    const double whole = std::floor(group.size.real() / piece), rest = group.size.real() - whole * piece;
    // Files that are much smaller than a bin go in whole, so that the time follows the tasks and not the
    // files.
    constexpr double many_in_a_bin = 64;
    if (group.size.real() <= piece || !source.splittable) {
      add(group.size.real(), files, false);
    } else if (const double weight =
                   std::max(group.size.real(), std::ceil(group.size.real() / piece) * least_weight);
               weight * many_in_a_bin < split.real()) {
      bins.add(group.size.real(), weight, files, false);
    } else {
      check_task_count(files * group.size.real() / std::max(piece, split.real()));
      bins.add_files(static_cast<std::size_t>(group.count), order, [&] {
        add(piece, whole, true);
        if (rest > 0) add(rest, 1, true);
      });
    }
  }
  Parts parts = bins.finish();
  add_delete_files(source.deletes, settings, parts);
  return parts;
}

}  // namespace gluesim::spark
