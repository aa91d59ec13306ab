#include "models/platform/byte_stream.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <system_error>
#include <utility>

#include "models/base/error.h"
#include "models/base/progress.h"
#include "models/base/text.h"
#include "models/platform/memory_files.h"

namespace gluesim {
namespace {

constexpr std::size_t read_ahead = 128 << 10;

[[noreturn]] void fail(const std::string& name) {
  const int code = errno;
  throw InputError(fmt::format("{}: cannot be read: {}; check the path and its permissions", name,
                               std::generic_category().message(code)));
}

std::size_t read_some(int descriptor, char* buffer, std::size_t capacity, const std::string& name) {
  while (true) {
    const ssize_t count = ::read(descriptor, buffer, capacity);
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR) fail(name);
    checkpoint(/*after_signal=*/true);
  }
}

Bytes size_of(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) ? Bytes(status.st_size) : Bytes();
}

struct OpenFile {
  explicit OpenFile(const std::string& path) : descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor < 0) fail(path);
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { close(descriptor); }

  int descriptor;
};

}  // namespace

ByteStream::ByteStream(Source source, Bytes size) : source_(std::move(source)), size_(size) {}

ByteStream ByteStream::open(const std::string& path) {
  // The system would open the file whose name ends there.
  if (path.find('\0') != std::string::npos)
    throw InputError(in_quotes(path) + ": a path cannot hold a zero byte");
  if (path == "-") return from_descriptor(STDIN_FILENO, "standard input");
  if (const std::optional<std::string_view> bytes = memory_file(path)) {
    const auto source = [rest = *bytes](char* buffer, std::size_t capacity) mutable {
      const std::size_t count = rest.copy(buffer, capacity);
      rest.remove_prefix(count);
      return count;
    };
    return ByteStream(source, Bytes(std::ssize(*bytes)));
  }
  const auto file = std::make_shared<OpenFile>(path);
  const auto source = [file, path](char* buffer, std::size_t capacity) {
    return read_some(file->descriptor, buffer, capacity, path);
  };
  return ByteStream(source, size_of(file->descriptor));
}

ByteStream ByteStream::from_descriptor(int descriptor, const std::string& name) {
  const auto source = [descriptor, name](char* buffer, std::size_t capacity) {
    return read_some(descriptor, buffer, capacity, name);
  };
  return ByteStream(source, size_of(descriptor));
}

ByteStream ByteStream::from_string(std::string bytes) {
  ByteStream stream({}, Bytes(std::ssize(bytes)));
  stream.ahead_ = std::move(bytes);
  stream.ended_ = true;
  return stream;
}

std::string_view ByteStream::peek(std::size_t count) {
  if (ahead_.size() - position_ < count && !ended_) {
    ahead_.erase(0, std::exchange(position_, 0));
    std::size_t filled = ahead_.size();
    ahead_.resize(std::max(count, read_ahead));
    while (filled < count && !ended_) filled += pull(&ahead_[filled], ahead_.size() - filled);
    ahead_.resize(filled);
  }
  return std::string_view(ahead_).substr(position_, count);
}

void ByteStream::skip(std::size_t count) { position_ = std::min(position_ + count, ahead_.size()); }

std::size_t ByteStream::read(char* buffer, std::size_t capacity) {
  std::size_t filled = ahead_.copy(buffer, capacity, position_);
  position_ += filled;
  while (filled < capacity && !ended_) filled += pull(buffer + filled, capacity - filled);
  return filled;
}

std::size_t ByteStream::pull(char* buffer, std::size_t capacity) {
  checkpoint();
  const std::size_t count = source_(buffer, capacity);
  ended_ = count == 0;
  return count;
}

}  // namespace gluesim
