#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string_view>

/// Reading JSON files. This header is slow to compile and is not installed: include it from .cpp files only.
namespace gluesim {

using Json = nlohmann::json;

constexpr int max_json_depth = 200;

/// Comments are allowed. Throws InputError, with `name` and the line, for bad syntax, a key that is given
/// twice, or nesting past max_json_depth.
Json parse_json(std::string_view text, std::string_view name);

/// parse_json() of read_text_file().
Json read_json_file(const std::filesystem::path& path);

}  // namespace gluesim
