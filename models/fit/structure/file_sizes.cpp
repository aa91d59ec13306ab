#include "models/fit/structure/file_sizes.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "models/base/lists.h"
#include "models/fit/structure/whole_files.h"
#include "models/fit/tuned.h"
#include "models/spark/file_splits.h"

namespace gluesim::fit {
namespace {

using workload::FileGroup;
using workload::Source;
using workload::usual_row_group_size;
using Files = std::vector<FileGroup>;

constexpr double beyond_a_split = 1.1;  ///< Assumed: no reader overshoots by this much.

/// Shares `count` pieces among tasks that packed them longest first. The longest piece is as short as
/// that order and full tasks allow, and pieces left over go wherever they fit, from the end.
std::vector<std::int64_t> pieces_per_task(const std::vector<double>& bytes, std::int64_t count, double split,
                                          double open_cost) {
  std::vector<std::int64_t> pieces(bytes.size());
  const auto most = [&](std::size_t i) {
    return 1 + static_cast<std::int64_t>(std::max(0.0, split - bytes[i]) / std::max(1.0, open_cost));
  };
  const auto left_over = [&](double longest, bool may_overdraw) {
    std::int64_t left = count;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      const auto later_tasks = static_cast<std::int64_t>(bytes.size() - i - 1);
      const auto limit = static_cast<double>(
          std::max<std::int64_t>(1, may_overdraw ? most(i) : std::min(most(i), left - later_tasks)));
      constexpr double slack = 1.03;  // What a task read is not exactly its files' size.
      const double in_order = std::ceil(bytes[i] / (slack * longest));
      double n = std::clamp(in_order, 1.0, limit);
      while (n < limit && later_tasks > 0 && bytes[i] + n * open_cost + bytes[i] / n <= split)
        n += std::max(1.0, std::floor(n / 64));
      pieces[i] = static_cast<std::int64_t>(std::min(n, limit));
      left -= pieces[i];
      longest = std::max(1.0, bytes[i] / static_cast<double>(pieces[i]));
    }
    return left;
  };
  double first = 1;  // The first task's pieces.
  for (double step = std::exp2(std::floor(std::log2(static_cast<double>(count)))); step >= 1; step /= 2) {
    if (first + step <= static_cast<double>(most(0)) &&
        left_over(std::max(1.0, bytes[0] / (first + step)), true) >= 0)
      first += step;
  }
  std::int64_t left = left_over(std::max(1.0, bytes[0] / first), false);
  for (std::size_t i = bytes.size(); i-- > 0 && left > 0;) {
    const std::int64_t more = std::clamp<std::int64_t>(most(i) - pieces[i], 0, left);
    pieces[i] += more;
    left -= more;
  }
  for (std::size_t i = bytes.size(); i-- > 0 && left > 0;) {
    const std::int64_t more = (left + static_cast<std::int64_t>(i)) / static_cast<std::int64_t>(i + 1);
    pieces[i] += more;
    left -= more;
  }
  return pieces;
}

/// Each task's pieces. They were sorted, so a task's few pieces fall from its neighbour's size on one side
/// towards that on the other.
Files last_pieces(const std::vector<double>& bytes, const std::vector<std::int64_t>& pieces) {
  constexpr std::int64_t few = 8;
  const auto mean = [&](std::size_t i) {
    return i < bytes.size() ? bytes[i] / static_cast<double>(pieces[i]) : 0;
  };
  Files files;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const double above = i == 0 ? HUGE_VAL : (mean(i - 1) - mean(i)) / 2;
    const double below = i + 1 == bytes.size() ? mean(i) : (mean(i) - mean(i + 1)) / 2;
    const double reach = pieces[i] > few || bytes.size() == 1
                             ? 0
                             : std::max(0.0, std::min(2 * above, (std::min(above, below) + below) / 2));
    const Files spread = spread_files(Bytes::nearest(bytes[i]), pieces[i], mean(i) > 0 ? reach / mean(i) : 0);
    files.insert(files.end(), spread.begin(), spread.end());
  }
  return files;
}

/// Last pieces of all lengths mean that the files differ by more than a split. Left with the same number
/// of whole splits each, they would pack too well at twice the split size.
void vary_whole_splits(Bytes split, Files& files) {
  const auto [least, most] = std::minmax_element(
      files.begin(), files.end(), [](const FileGroup& a, const FileGroup& b) { return a.size < b.size; });
  if (most->size - least->size < split * tuned::uneven_last_pieces) return;
  for (std::size_t i = 0; i + 2 < files.size(); i += 4) {
    if (files[i].count != files[i + 2].count) continue;
    files[i].size = files[i].size - split;
    files[i + 2].size += split;
  }
}

/// Undoes the packing, given that the first `whole_splits` tasks each read one whole split. The other
/// tasks hold every file's last piece. Which files the splits belong to is not logged: they go to the
/// shortest pieces, which makes the files most alike.
Files unpacked_files(const ScanEvidence& scan, std::int64_t count, std::int64_t whole_splits, Bytes split,
                     Bytes open_cost) {
  std::vector<double> rest(scan.task_bytes.begin() + whole_splits, scan.task_bytes.end());
  const double rest_bytes = scan.total.real() - static_cast<double>(whole_splits) * split.real();
  const double read = std::accumulate(rest.begin(), rest.end(), 0.0);
  if (rest.empty() || std::ssize(rest) > count || rest_bytes <= 0 || read <= 0) return {};
  for (double& bytes : rest) bytes *= rest_bytes / read;
  const std::vector<std::int64_t> pieces = pieces_per_task(rest, count, split.real(), open_cost.real());
  Files files;
  std::int64_t without_extra = count - whole_splits % count;
  for (const FileGroup& last : last_pieces(rest, pieces)) {
    const Bytes size = (whole_splits > 0 ? std::min(last.size, split) : last.size) +
                       Bytes(split.count() * (whole_splits / count));
    const std::int64_t plain = std::min(last.count, without_extra);
    without_extra -= plain;
    if (plain > 0) files.push_back({size, plain});
    if (plain < last.count) files.push_back({size + split, last.count - plain});
  }
  if (whole_splits >= 2 * count) vary_whole_splits(split, files);
  return files;
}

/// Tries sets of files, and keeps the one whose tasks are most like the recorded ones.
class Search {
 public:
  Search(const ScanEvidence& scan, const spark::Settings& settings)
      : scan_(scan), settings_(settings), sorted_(scan.task_bytes) {
    std::sort(sorted_.begin(), sorted_.end(), std::greater<>());
  }

  /// `doubt` is the distance that this count starts with.
  void try_count(std::int64_t count, double doubt = 0) {
    if (is_settled(doubt)) return;
    const Bytes split = spark::max_split_size(scan_.total, count, settings_);
    const Bytes open_cost = settings_.scan.open_cost;
    const auto tasks = std::ssize(scan_.task_bytes);
    choose_row_groups(count);
    if (scan_.partitions == scan_.task_bytes.size()) {
      const double guessed = scan_.files ? 0 : 1;
      if (!scan_.columnar && sorted_.front() > beyond_a_split * split.real()) {
        try_files(unpacked_files(scan_, count, 0, split, open_cost), false,
                  doubt + guessed * tuned::unsplit_penalty);
      }
      const bool is_shown = scan_.files || static_cast<double>(count) == scan_.row_groups.count;
      if (is_shown && count > tasks && sorted_.back() > 0) try_whole_files(count, split, doubt);
      for (const std::int64_t whole : whole_split_counts(split, std::max<std::int64_t>(0, tasks - count))) {
        try_files(unpacked_files(scan_, count, whole, split, open_cost), true,
                  doubt + guessed * tuned::unpacked_penalty);
      }
    }
    for (int tenths = 0; tenths < (count > 1 ? 10 : 1); ++tenths)
      try_files(spread_files(scan_.total, count, tenths / 10.0), true, doubt);
  }

  /// Goes on with files that are `factor` times as large as so far.
  void enlarge(double factor) {
    scan_.total = scan_.total * factor;
    for (std::vector<double>* sizes : {&scan_.task_bytes, &sorted_}) {
      for (double& bytes : *sizes) bytes *= factor;
    }
  }

  const Source& best() const { return best_; }

 private:
  /// Whether the best so far is near enough that no candidate with this much doubt would predict better.
  bool is_settled(double doubt) const {
    constexpr double close = 0.015, as_good = 0.003;
    return least_distance_ <= std::max(close, doubt + as_good);
  }

  /// Packing these again would move a file on at the slightest error, so they are judged by their own misfit.
  void try_whole_files(std::int64_t count, Bytes split, double doubt) {
    const FilesPerTask found =
        files_per_task(scan_.task_bytes, count, split.real(), settings_.scan.open_cost.real());
    const double distance = doubt + found.misfit / scan_.total.real();
    if (distance >= least_distance_) return;
    Source source{.files = last_pieces(scan_.task_bytes, found.files), .row_group_size = row_groups_.front()};
    const auto tasks = std::ssize(scan_.task_bytes);
    if (std::abs(std::ssize(spark::scan_parts(source, {}, settings_)) - tasks) >
        std::max<std::int64_t>(1, tasks / 8))
      return;
    least_distance_ = distance;
    best_ = std::move(source);
  }

  std::vector<std::int64_t> whole_split_counts(Bytes split, std::int64_t least) const {
    const auto& bytes = scan_.task_bytes;
    const std::int64_t most = std::min(std::ssize(bytes) - 1, scan_.total.count() / split.count());
    std::vector<std::int64_t> counts;
    if (scan_.columnar) {
      const std::int64_t tries = scan_.files ? 12 : 4;
      for (std::int64_t k = least; k <= most; k += std::max<std::int64_t>(1, (most - least) / tries))
        counts.push_back(k);
      return counts;
    }
    const auto is_whole = [&](double size) {
      return std::abs(size - bytes.front()) <= tuned::equal_splits * size &&
             size > tuned::least_whole_split * split.real();
    };
    const std::int64_t seen = std::find_if_not(bytes.begin(), bytes.end(), is_whole) - bytes.begin();
    for (const std::int64_t k : {seen, seen - 1, least}) {
      if (k >= least && k <= most) counts.push_back(k);
    }
    return counts;
  }

  /// The likeliest size comes first.
  void choose_row_groups(std::int64_t count) {
    row_groups_ = {std::nullopt};
    if (!scan_.columnar) return;
    const auto files = static_cast<double>(count);
    const double groups = scan_.row_groups.count.value_or(0);
    const Bytes mean_file = scan_.total / count;
    // A file's last row group is part full, by half on average and not at all when files are alike.
    const auto size_of = [&](double unfilled) {
      return std::min(usual_row_group_size, scan_.total * (1 / (groups - unfilled * files)));
    };
    row_groups_ = {usual_row_group_size};
    if (groups > tuned::several_row_groups * files)
      row_groups_ = {size_of(0.25), size_of(0), size_of(0.5), usual_row_group_size};
    if (const auto share = scan_.row_groups.share) {
      const bool likeliest = !scan_.row_groups.count_is_exact && groups > tuned::one_row_group * files;
      row_groups_.emplace(likeliest ? row_groups_.begin() : row_groups_.end(),
                          std::max(Bytes(1), scan_.total * *share));
    }
    for (const int in_a_file : {2, 3, 4, 6, 10})
      row_groups_.emplace_back(std::max(Bytes(1), mean_file / in_a_file));
  }

  void try_files(Files files, bool splittable, double doubt) {
    if (files.empty()) return;
    Source source{.files = std::move(files), .splittable = splittable};
    const Bytes split = spark::max_split_size(source.total_size(), source.file_count(), settings_);
    // A damaged log can claim far more bytes than its tasks could hold, and cutting those is slow.
    constexpr double far_too_many = 4;
    if (splittable && !best_.files.empty() && !settings_.scan.max_partitions &&
        source.total_size() / split >
            far_too_many * static_cast<double>(scan_.partitions + settings_.default_parallelism))
      return;
    const bool any_split = std::any_of(source.files.begin(), source.files.end(),
                                       [&](const FileGroup& group) { return group.size > split; });
    for (std::size_t r = 0; r < (any_split ? row_groups_.size() : 1) && !is_settled(doubt); ++r) {
      source.row_group_size = row_groups_[r];
      spark::Parts parts = spark::scan_parts(source, {}, settings_);
      const double miscount =
          std::abs(static_cast<double>(parts.size()) - static_cast<double>(scan_.partitions));
      double distance =
          doubt +
          (miscount == 0 ? 0 : tuned::miscount_penalty + miscount / static_cast<double>(scan_.partitions));
      if (distance >= least_distance_) return;  // Row groups do not change the count.
      distance += difference(scan_, std::move(parts));
      if (r > 0)
        distance +=
            tuned::other_group_penalty +
            tuned::far_group_penalty * std::min(2.0, std::abs(std::log(*row_groups_[r] / *row_groups_[0])));
      if (distance >= least_distance_) continue;
      least_distance_ = distance;
      best_ = source;
    }
  }

  ScanEvidence scan_;
  const spark::Settings& settings_;
  std::vector<double> sorted_;
  std::vector<std::optional<Bytes>> row_groups_;
  Source best_;
  double least_distance_ = HUGE_VAL;
};

Source likeliest_files(const ScanEvidence& evidence, const spark::Settings& settings, bool one_file_first) {
  Search search(evidence, settings);
  if (evidence.files) {
    search.try_count(*evidence.files);
    return search.best();
  }
  const auto tasks = static_cast<double>(evidence.partitions);
  const double largest_split = settings.scan.max_partition_size.real();
  const RowGroups& groups = evidence.row_groups;
  double most = tasks * largest_split / std::max(settings.scan.open_cost, kib(1)).real();
  if (groups.count_is_exact || groups.share) most = std::min(most, 1.1 * groups.count.value_or(most));
  // A scan of many waves hardly depends on its files, and gets a coarse search.
  constexpr double few_tasks = 256;
  const double step = tasks <= few_tasks ? 1.25 : 1.4;
  std::vector<double> counts;
  if (one_file_first) counts.push_back(1);
  if (groups.count_is_exact && groups.count) add_once(counts, *groups.count);
  if (tasks <= most) add_once(counts, tasks);
  for (std::int64_t count = 1; count == 1 || static_cast<double>(count) <= most;
       count = std::max<std::int64_t>(count + 1, std::llround(static_cast<double>(count) * step)))
    add_once(counts, static_cast<double>(count));
  // The columns that a scan skips count towards its splits all the same, and no metric shows them.
  const int enlargements = evidence.columnar && tasks <= few_tasks ? 8 : 0;
  for (int enlarged = 0; enlarged <= enlargements; ++enlarged) {
    const double factor = std::pow(std::numbers::sqrt2, enlarged);
    if (enlarged > 0 && evidence.total.real() * factor > tasks * largest_split) break;
    for (const double count : counts) {
      search.try_count(std::llround(count), tuned::more_files_penalty * std::log(count) +
                                                tuned::unread_penalty * std::log(factor));
    }
    search.enlarge(std::numbers::sqrt2);
  }
  return search.best();
}

/// Spark sizes splits for the executors that have registered, and for two cores before any has
/// (CoarseGrainedSchedulerBackend.defaultParallelism). A task of just the size that fewer cores give is such
/// a split, and no file that cannot be split.
std::optional<int> cores_at_planning(const ScanEvidence& evidence, const spark::Settings& settings) {
  if (evidence.columnar || evidence.task_bytes.size() < 2 ||
      evidence.partitions != evidence.task_bytes.size())
    return std::nullopt;
  const double largest = *std::max_element(evidence.task_bytes.begin(), evidence.task_bytes.end());
  for (int cores = settings.default_parallelism; cores >= 1; --cores) {
    const double split =
        spark::max_split_size(evidence.total, evidence.files.value_or(1), spark::planned_for(cores, settings))
            .real();
    if (cores == settings.default_parallelism && largest <= beyond_a_split * split) break;
    if (std::abs(largest - split) <= tuned::equal_splits * split) return cores;
    if (split > largest) break;
  }
  return std::nullopt;
}

/// The block of a local file system, S3A, EMRFS or HDFS: a power of two from 32 MiB.
bool is_block_size(double bytes) {
  const double block = std::exp2(std::round(std::log2(std::max(1.0, bytes))));
  return block >= mib(32).real() && block <= mib(256).real() &&
         std::abs(bytes - block) <= tuned::equal_splits * block;
}

}  // namespace

Files spread_files(Bytes total, std::int64_t count, double spread) {
  const std::int64_t groups = spread == 0 ? 1 : std::min<std::int64_t>(count, 200);
  Files files;
  for (std::int64_t g = 0; g < groups; ++g) {
    const double place =
        groups == 1 ? 0 : 1 - 2 * (static_cast<double>(g) + 0.5) / static_cast<double>(groups);
    files.push_back({total * ((1 + spread * place) / static_cast<double>(count)),
                     (g + 1) * count / groups - g * count / groups});
  }
  return files;
}

double difference(const ScanEvidence& evidence, spark::Parts parts) {
  std::vector<double> recorded = evidence.task_bytes, sizes(recorded.size());
  parts = spark::merged(std::move(parts), recorded.size());
  std::transform(parts.begin(), parts.end(), sizes.begin(),
                 [](const spark::Part& part) { return part.bytes; });
  const auto apart = [&] {
    return std::inner_product(sizes.begin(), sizes.end(), recorded.begin(), 0.0, std::plus<>(),
                              [](double a, double b) { return std::abs(a - b); });
  };
  const double in_order = apart();
  for (auto* list : {&sizes, &recorded}) std::sort(list->begin(), list->end(), std::greater<>());
  return (tuned::weight_of_sizes * apart() + tuned::weight_of_order * in_order) / evidence.total.real();
}

std::optional<int> recover_packed_files(const ScanEvidence& evidence, const spark::Settings& settings,
                                        Source& source) {
  Source found = likeliest_files(evidence, settings, false);
  const std::optional<int> cores = found.splittable ? std::nullopt : cores_at_planning(evidence, settings);
  if (cores) found = likeliest_files(evidence, spark::planned_for(*cores, settings), true);
  source.files = std::move(found.files);
  source.splittable = found.splittable;
  source.row_group_size = found.row_group_size;
  return cores;
}

Bytes recover_split_files(const std::vector<double>& task_bytes, Source& source) {
  // Whole splits are alike to within a reader's buffer, and a file's last may be a tenth longer.
  const double largest = *std::max_element(task_bytes.begin(), task_bytes.end());
  std::vector<double> long_ones;
  std::copy_if(task_bytes.begin(), task_bytes.end(), std::back_inserter(long_ones),
               [&](double size) { return size * tuned::longest_last_split >= largest; });
  std::sort(long_ones.begin(), long_ones.end());
  const double split = std::max(1.0, long_ones[long_ones.size() / 2]);
  const auto is_whole = [&](double size) { return std::abs(size - split) <= tuned::reader_buffer * split; };
  const bool gzipped = source.name.ends_with(".gz");
  source.splittable = !gzipped && (std::count_if(long_ones.begin(), long_ones.end(), is_whole) > 1 ||
                                   (task_bytes.size() > 1 && is_block_size(split)));

  source.files.clear();
  double file = 0;
  for (std::size_t i = 0; i < task_bytes.size(); ++i) {
    const bool whole = source.splittable && is_whole(task_bytes[i]);
    file += whole ? std::floor(split) : task_bytes[i];
    // A piece under a tenth of a split would have joined the one before it, so it is a file of its own.
    if (whole && i + 1 < task_bytes.size() && task_bytes[i + 1] > 0.1 * split) continue;
    source.files.push_back({Bytes::nearest(file), 1});
    file = 0;
  }
  // Files that were each read whole are either compressed or under the split size, which is then unknown.
  constexpr Bytes usual_split = mib(64);
  if (source.splittable) return Bytes::nearest(std::floor(split));
  source.splittable = !gzipped && largest < usual_split.real();
  return usual_split;
}

}  // namespace gluesim::fit
