#pragma once

#include <fstream>
#include <string>
#include <string_view>

#include "models/platform/private_folder.h"

namespace gluesim::fuzz {

/// The path of a file with this content, for the readers that take only a path. The next call replaces it.
inline std::string scratch_file(std::string_view content) {
  static const PrivateFolder folder;
  std::string path = (folder.path() / "input.json").string();
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

}  // namespace gluesim::fuzz
