#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

/// Parsing JSON. This header is slow to compile: include it from .cpp files only.
namespace gluesim {

using Json = nlohmann::json;

constexpr int max_json_depth = 200;

/// Comments are allowed. Throws InputError, with `name` and the line, for bad syntax, a key that is given
/// twice, or nesting past max_json_depth.
Json parse_json(std::string_view text, std::string_view name);

}  // namespace gluesim
