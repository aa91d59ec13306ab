#include "models/platform/memory_files.h"

#include <filesystem>

#include "models/base/ambient.h"

namespace gluesim {

std::optional<std::string_view> memory_file(std::string_view name) {
  const MemoryFiles* files = Ambient<const MemoryFiles>::current();
  if (files == nullptr) return std::nullopt;
  const auto found = files->by_name.find(name);
  return found == files->by_name.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> memory_files_in(const std::string& folder) {
  std::vector<std::string> names;
  if (const MemoryFiles* files = Ambient<const MemoryFiles>::current()) {
    for (const auto& file : files->by_name) {
      if (file.first.starts_with(folder + '/')) names.push_back(file.first);
    }
  }
  return names;
}

bool is_file(const std::string& path) {
  std::error_code ignored;
  return memory_file(path) || std::filesystem::is_regular_file(path, ignored);
}

}  // namespace gluesim
