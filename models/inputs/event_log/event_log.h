#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "models/inputs/recorded.h"
#include "models/platform/byte_stream.h"

namespace gluesim::inputs {

struct ReadOptions {
  /// The most threads to use. Zero means one for each core. The result does not depend on it.
  int threads = 0;
};

/// Reads a file, rolling folder or archive, or standard input for "-". Throws InputError.
Recording read_event_log(const std::string& path, const ReadOptions& options = {});

/// The same from an open stream, which may have been peeked at. `name` is for messages.
Recording read_event_log(ByteStream stream, const std::string& name, const ReadOptions& options = {});

/// How much of an input looks_like_event_log() wants to see.
inline constexpr std::size_t telling_prefix_size = 4096;

/// Whether an input that starts so is for read_event_log(): Spark's events or an archive, compressed or not.
/// Compressed bytes get the benefit of the doubt when too few of them are given to unpack any.
bool looks_like_event_log(std::string_view first_bytes);

/// Whether a file of this name belongs to a rolling log, so that its folder is the input to read.
bool is_rolling_part(std::string_view file_name);

}  // namespace gluesim::inputs
