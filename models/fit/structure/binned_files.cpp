#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "models/fit/structure/file_sizes.h"
#include "models/fit/tuned.h"
#include "models/spark/file_splits.h"
#include "models/spark/iceberg_splits.h"

namespace gluesim::fit {
namespace {

using namespace workload;
using Files = std::vector<FileGroup>;

/// Iceberg packs files in the order of their manifests, which owes nothing to their sizes.
Files scattered(const Files& sorted) {
  std::size_t stride = sorted.size() * 3 / 8 + 1;
  while (std::gcd(stride, sorted.size()) != 1) ++stride;
  Files files;
  files.reserve(sorted.size());
  for (std::size_t i = 0; i < sorted.size(); ++i) files.push_back(sorted[i * stride % sorted.size()]);
  return files;
}

/// Where no file was cut, each task holds whole files: assumed to be as many in each.
Files files_of_tasks(const ScanEvidence& scan, std::int64_t count) {
  const auto tasks = std::ssize(scan.task_bytes);
  Files files;
  for (std::int64_t t = 0; t < tasks; ++t) {
    const std::int64_t own = count / tasks + (t < count % tasks ? 1 : 0);
    if (own == 0 || scan.task_bytes[t] < static_cast<double>(own)) return {};
    files.push_back({Bytes::nearest(scan.task_bytes[t]) / own, own});
  }
  return files;
}

/// Tries rules and sets of files, and keeps those whose tasks are most like the recorded ones.
class Search {
 public:
  Search(const ScanEvidence& scan, std::int64_t splits, const spark::Settings& settings, Source& source)
      : scan_(scan), splits_(static_cast<double>(splits)), settings_(settings), best_(source) {
    const std::int64_t count = scan.files.value_or(1);
    constexpr std::size_t many_tasks = 2000;  // Their waves hide what the files' sizes would change.
    for (int tenths = 0; tenths<10; tenths += scan.partitions> many_tasks ? 5 : 1) {
      file_sets_.push_back(scattered(spread_files(scan.total, count, tenths / 10.0)));
      if (tenths > 0 && scan.partitions <= many_tasks)
        file_sets_.push_back(spread_files(scan.total, count, tenths / 10.0));
    }
    if (Files own = files_of_tasks(scan, count); splits == count && !own.empty())
      file_sets_.push_back(std::move(own));
    for (const int in_a_file : {2, 3, 4, 6, 8, 12, 20}) {
      if (splits > count)
        row_groups_.push_back(std::max(Bytes(1), scan.total / (count * in_a_file) + Bytes(1)));
    }
  }

  void try_rule(const FileScan& rule, double penalty) {
    Source source = best_;
    for (const Bytes row_group : row_groups_) {
      const double unlikely = penalty + (row_group == usual_row_group_size ? 0 : tuned::other_group_penalty);
      for (std::size_t f = 0; f < file_sets_.size() && unlikely + close < least_distance_; ++f) {
        source.files = file_sets_[f];
        source.row_group_size = row_group;
        const double distance = unlikely + distance_of(source, rule);
        if (distance >= least_distance_) continue;
        least_distance_ = distance;
        best_ = source;
        rule_ = rule;
      }
    }
  }

  const FileScan& rule() const { return rule_; }

 private:
  static constexpr double close = 0.015;  ///< Near enough that no other candidate would predict better.

  double distance_of(const Source& source, const FileScan& rule) const {
    spark::Parts parts = spark::scan_parts(source, rule, settings_);
    const double miscount =
        std::abs(static_cast<double>(parts.size()) / static_cast<double>(scan_.partitions) - 1);
    double splits = 0;
    for (const spark::Part& part : parts) splits += part.files;
    const double miscut = source.deletes.count > 0 ? 0 : std::abs(splits / splits_ - 1) / 4;
    return (miscount == 0 ? 0 : tuned::miscount_penalty + 2 * miscount) + miscut +
           difference(scan_, std::move(parts));
  }

  const ScanEvidence& scan_;
  double splits_;
  const spark::Settings& settings_;
  std::vector<Files> file_sets_;
  std::vector<Bytes> row_groups_{usual_row_group_size};
  Source& best_;
  FileScan rule_;
  double least_distance_ = HUGE_VAL;
};

}  // namespace

FileScan recover_binned_files(const ScanEvidence& evidence, std::int64_t splits,
                              const spark::Settings& settings, Source& source) {
  Search search(evidence, splits, settings, source);
  search.try_rule({.splitting = Splitting::bins}, 0);

  // A log has no table properties. Bins of a table's own size hold the mean task, by its bytes or by its
  // opens.
  constexpr double own_size_penalty = 0.25,
                   own_cost_penalty = 0.02;  // Assumed: most tables keep the defaults.
  const auto tasks = static_cast<double>(evidence.partitions);
  const double in_a_task = static_cast<double>(splits) / tasks, deletes = source.deletes.for_each_file;
  const double bytes = evidence.total.real() / tasks + in_a_task * deletes * source.deletes.size.real();
  const double opens = in_a_task * (1 + deletes) * iceberg_open_cost.real();
  for (const bool own_cost : {false, true}) {
    const double mean = std::max({1.0, bytes, own_cost ? 0 : opens});
    const double power = std::exp2(std::ceil(std::log2(mean)));
    for (const double size : {power, 2 * power, 1.2 * mean}) {
      for (const Splitting splitting : {Splitting::bins, Splitting::fixed_bins}) {
        FileScan rule{.splitting = splitting, .split_size = Bytes::nearest(size)};
        if (own_cost) rule.open_cost = *rule.split_size * (iceberg_open_cost / iceberg_split);
        search.try_rule(rule, own_size_penalty + (own_cost ? own_cost_penalty : 0));
      }
    }
  }
  return search.rule();
}

}  // namespace gluesim::fit
