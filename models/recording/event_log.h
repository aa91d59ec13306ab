#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "models/recording/recording.h"

namespace gluesim::recording {

struct ReadOptions {
  /// Called now and then with the bytes read and the input's size, which is zero when unknown.
  std::function<void(Bytes done, Bytes total)> progress;
};

/// Reads a file, rolling folder or archive, or standard input for "-". Throws InputError.
Recording read_event_log(const std::string& path, const ReadOptions& options = {});

}  // namespace gluesim::recording
