#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <unordered_map>

#include "models/workload/source.h"

namespace gluesim::workload {

using TableSizes = std::unordered_map<std::string_view, Bytes>;

/// Each scan has a Source of its own, and the largest stands for its table. The names point into `sources`.
inline TableSizes table_sizes(std::span<const Source> sources) {
  TableSizes tables;
  for (const Source& source : sources) {
    Bytes& size = tables[source.name];
    size = std::max(size, source.total_size());
  }
  return tables;
}

inline Bytes total_of(const TableSizes& tables) {
  Bytes total;
  for (const auto& table : tables) total += table.second;
  return total;
}

}  // namespace gluesim::workload
