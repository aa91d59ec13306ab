#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "models/base/pieces.h"
#include "models/base/units.h"
#include "models/platform/byte_stream.h"
#include "models/platform/limits.h"

namespace gluesim {

/// A small text file, whole, as UTF-8 without a byte-order mark. "-" is standard input.
std::string read_text_file(const std::filesystem::path& path, TextLimit limit = limits::json);
/// The same of what is left in a stream. `name` is for messages.
std::string read_all_text(ByteStream& stream, std::string_view name, TextLimit limit);

/// Throws InputError past the limit. It is for a kind that only the text tells, before that is parsed.
void check_size(std::size_t bytes, TextLimit limit, std::string_view name);

/// A file's bytes as UTF-8: a byte-order mark is dropped, and one that says UTF-16 is obeyed. They may be
/// only its start, so a character that is cut off at the end is dropped.
std::string decode_text(std::string bytes, std::string_view name);

/// Replaces the file in one step: a failure or an interrupt leaves the old one whole.
void write_file(const std::filesystem::path& path, std::string_view content);
/// The same for the pieces that `produce` gives. If it throws, the old file stays too.
void write_file(const std::filesystem::path& path, const std::function<void(const WritePiece&)>& produce);

}  // namespace gluesim
