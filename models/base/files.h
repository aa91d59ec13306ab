#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace gluesim {

/// A small text file, whole, as UTF-8.
std::string read_text_file(const std::filesystem::path& path);

/// Replaces the file in one step: a failure or an interrupt leaves the old one whole.
void write_file(const std::filesystem::path& path, std::string_view content);

}  // namespace gluesim
