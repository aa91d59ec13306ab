#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/base/units.h"

namespace gluesim::workload {

/// A position in Workload::sources.
enum class SourceId : std::uint32_t {};

/// Files of one size.
struct FileGroup {
  Bytes size;
  std::int64_t count = 1;
};

/// parquet.block.size.
constexpr Bytes usual_row_group_size = mib(128);

enum class SourceKind : std::uint8_t { files, jdbc, dynamodb, generated };

/// The delete files that an Iceberg scan applies to its data files.
struct DeleteFiles {
  std::int64_t count = 0;
  Bytes size;                ///< Of one.
  double for_each_file = 0;  ///< How many apply to one data file. One may apply to many.
};

/// What one scan reads, after partition pruning.
struct Source {
  std::string name;  ///< Its table or path.
  SourceKind kind = SourceKind::files;
  std::string format;  ///< Lower case: parquet, json, iceberg. Empty when unknown.
  std::vector<FileGroup> files;
  /// Set when the sizes are a guess, made to fit the tasks that a log had at this split size.
  std::optional<Bytes> guessed_at_split;
  bool count_is_guessed = false;  ///< More data then makes its files larger, since their number is not known.
  bool splittable = true;
  /// A split reads the row groups whose middle it holds, so some splits read nothing.
  std::optional<Bytes> row_group_size;
  std::int64_t partitions = 0;  ///< Catalog partitions or folders read.
  bool partition_filter = false;
  bool dynamic_frame = false;
  bool bookmarks = false;
  bool lookup = false;  ///< It stays the same size when the data grows.
  DeleteFiles deletes;

  /// Its files are named by the table's own metadata, so nothing lists them, and only the format rewrites
  /// them.
  bool is_table() const { return format == "iceberg" || format == "delta" || format == "hudi"; }
  Bytes total_size() const {
    Bytes total;
    for (const FileGroup& group : files) total += Bytes(group.size.count() * group.count);
    return total;
  }
  std::int64_t file_count() const {
    std::int64_t total = 0;
    for (const FileGroup& group : files) total += group.count;
    return total;
  }
};

/// Whether a table of this size, in bytes or in the time to read it, is taken for a lookup table. Among many
/// of like size, each is a small share of the input and none is one.
template <class Size>
bool is_lookup_size(Size size, Size all_tables, Size largest_table) {
  constexpr double lookup_share = 0.15;  // An assumption.
  return size < std::min(all_tables * lookup_share, largest_table * (2 * lookup_share));
}

}  // namespace gluesim::workload
