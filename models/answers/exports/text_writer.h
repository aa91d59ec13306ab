#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string_view>
#include <utility>

#include "models/base/pieces.h"
#include "models/base/progress.h"

namespace gluesim::answers {

/// Gathers short texts into pieces that are worth a system call.
class TextWriter {
 public:
  explicit TextWriter(const WritePiece& write) : write_(write) {}

  void add(std::string_view text) {
    text_.append(text);
    if (text_.size() >= piece_size) flush();
  }
  template <class... Values>
  void format(fmt::format_string<Values...> pattern, Values&&... values) {
    fmt::format_to(fmt::appender(text_), pattern, std::forward<Values>(values)...);
    if (text_.size() >= piece_size) flush();
  }
  /// Call it at the end too.
  void flush() {
    checkpoint();
    write_({text_.data(), text_.size()});
    text_.clear();
  }

 private:
  static constexpr std::size_t piece_size = 256 << 10;

  const WritePiece& write_;
  fmt::memory_buffer text_;
};

}  // namespace gluesim::answers
