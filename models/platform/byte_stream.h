#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "models/base/units.h"

namespace gluesim {

/// Bytes that are read once, front to back: a file, a pipe, a decoder's output or a member of an archive.
class ByteStream {
 public:
  /// Fills some of the buffer and returns how much, or zero at the end. May throw InputError.
  using Source = std::function<std::size_t(char* buffer, std::size_t capacity)>;

  explicit ByteStream(Source source, Bytes size = {});
  /// A file, one of the MemoryFiles, or standard input for "-". Throws InputError.
  static ByteStream open(const std::string& path);
  /// The descriptor stays the caller's. `name` is for messages.
  static ByteStream from_descriptor(int descriptor, const std::string& name);
  static ByteStream from_string(std::string bytes);

  /// The next bytes, which stay unread. Fewer than `count` only at the end. Valid until the next call.
  std::string_view peek(std::size_t count);
  /// Passes over bytes that peek() has shown.
  void skip(std::size_t count);
  /// Fills the buffer, or less of it at the end.
  std::size_t read(char* buffer, std::size_t capacity);

  Bytes size() const { return size_; }  ///< Zero when unknown.

 private:
  std::size_t pull(char* buffer, std::size_t capacity);

  Source source_;
  Bytes size_;
  std::string ahead_;
  std::size_t position_ = 0;  ///< Of the first unread byte in ahead_.
  bool ended_ = false;
};

}  // namespace gluesim
