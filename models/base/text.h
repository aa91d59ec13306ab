#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gluesim {

std::string lowercase(std::string_view text);
std::string_view trim(std::string_view text);
inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// `; did you mean "join"?`, or nothing when no known word is close.
std::string did_you_mean(std::string_view word, std::span<const std::string> known);

/// The text without passwords, tokens and keys in URLs and key=value pairs.
std::string redact(std::string_view text);

}  // namespace gluesim
