#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/json_node.h"
#include "models/recording/recording.h"

namespace gluesim::inputs {

/// Whether the text starts with an object, a list, a comment, or Markdown's fence around one.
bool starts_as_json(std::string_view text);

/// The answers in a file that AWS's CLI wrote: one, or several pages one after another. A line break inside
/// a string is allowed, since AWS's own samples have them. Throws InputError.
std::vector<JsonNode> parse_pages(std::string_view text, const std::string& path);

/// A time in any spelling that AWS's CLI and SDKs use. Throws InputError.
std::int64_t epoch_ms_of(const JsonNode& time);

/// The member's text, or nothing where it is absent.
std::string text_of(const JsonNode& object, std::string_view key);

/// The member's items, or none where it is absent.
std::vector<JsonNode> items_of(const JsonNode& object, std::string_view key);

/// The member's names and values, without those that are null. They may also be JSON inside a string.
recording::Properties arguments_of(const JsonNode& object, std::string_view key);

}  // namespace gluesim::inputs
