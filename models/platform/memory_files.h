#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gluesim {

/// Inputs that a caller holds, by the names that stand in for their paths. While they are the Ambient ones,
/// every reader takes those names, and nothing of them reaches a disk. The bytes stay the caller's.
struct MemoryFiles {
  std::map<std::string, std::string_view, std::less<>> by_name;
};

std::optional<std::string_view> memory_file(std::string_view name);
/// The names that start with `folder` and a slash, in order.
std::vector<std::string> memory_files_in(const std::string& folder);
/// In memory or on disk, and no folder or pipe.
bool is_file(const std::string& path);

}  // namespace gluesim
