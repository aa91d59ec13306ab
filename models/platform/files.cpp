#include "models/platform/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "models/base/error.h"

namespace gluesim {
namespace {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  int number() const { return number_; }

 private:
  int number_;
};

/// Holds back Ctrl-C and its kin, so that they cannot leave a temporary file behind.
class DelayedSignals {
 public:
  DelayedSignals() {
    sigset_t delayed;
    sigemptyset(&delayed);
    for (const int signal : stops) sigaddset(&delayed, signal);
    sigaddset(&delayed, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &delayed, &before_);
  }
  DelayedSignals(const DelayedSignals&) = delete;
  DelayedSignals& operator=(const DelayedSignals&) = delete;
  ~DelayedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  /// Whether one has come that the program would have acted on.
  bool holds_one() const {
    sigset_t pending;
    sigpending(&pending);
    return std::any_of(stops.begin(), stops.end(), [&](int signal) {
      struct sigaction action {};
      return sigismember(&pending, signal) == 1 && sigismember(&before_, signal) == 0 &&
             sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN;
    });
  }

 private:
  static constexpr std::array stops{SIGINT, SIGTERM, SIGHUP};
  sigset_t before_{};
};

[[noreturn]] void fail(const std::filesystem::path& path, int error) {
  throw InputError(
      fmt::format("{}: cannot write it: {}", path.string(), std::generic_category().message(error)));
}

void write_all(const Descriptor& file, const std::filesystem::path& path, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = write(file.number(), content.data(), content.size());
    if (written >= 0) {
      content.remove_prefix(written);
    } else if (errno != EINTR) {
      fail(path, errno);
    }
  }
}

}  // namespace

std::string read_text_file(const std::filesystem::path& path, TextLimit limit) {
  ByteStream stream = ByteStream::open(path.string());
  return read_all_text(stream, path.string(), limit);
}

std::string read_all_text(ByteStream& stream, std::string_view name, TextLimit limit) {
  constexpr std::size_t step = 1 << 16, large = 64 << 20;
  check_size(stream.size().count(), limit, name);
  std::string text;
  text.reserve(stream.size().count() + step);
  for (std::size_t got = step; got == step;) {
    // Doubling would hold the text twice. Pages that are never written take no memory.
    if (text.size() > large && text.size() + step > text.capacity()) text.reserve(limit.size.count() + step);
    text.resize(text.size() + step);
    got = stream.read(text.data() + text.size() - step, step);
    text.resize(text.size() - step + got);
    check_size(text.size(), limit, name);
  }
  return decode_text(std::move(text), name);
}

void check_size(std::size_t bytes, TextLimit limit, std::string_view name) {
  if (std::cmp_less_equal(bytes, limit.size.count())) return;
  throw InputError(fmt::format("{}: it is larger than {} MiB, the limit for {}", name,
                               limit.size.count() / mib(1).count(), limit.kind));
}

std::string decode_text(std::string bytes, std::string_view name) {
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  // Windows PowerShell's `>` writes UTF-16.
  if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF")) return bytes;
  std::string text(bytes.size() / 2 * 3, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size(), out_left = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &in, &in_left, &out, &out_left);
  const bool is_broken = in_left > 0 && errno != EINVAL;
  iconv_close(converter);
  if (is_broken) throw InputError(fmt::format("{}: broken UTF-16 text; save it as UTF-8", name));
  text.resize(text.size() - out_left);
  return decode_text(std::move(text), name);  // What PowerShell was given may have had a mark of its own.
}

void write_file(const std::filesystem::path& path, std::string_view content) {
  write_file(path, [content](const WritePiece& write) { write(content); });
}

void write_file(const std::filesystem::path& path, const std::function<void(const WritePiece&)>& produce) {
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {  // A pipe or a device is written to, never replaced.
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (file.number() < 0) fail(path, errno);
    return produce([&](std::string_view piece) { write_all(file, path, piece); });
  }
  const std::filesystem::path target = exists ? std::filesystem::canonical(path) : path;
  // glibc has gettid() only since 2.30.
  const std::filesystem::path temporary =
      target.parent_path() / fmt::format(".gluesim-{}.tmp", syscall(SYS_gettid));
  const DelayedSignals delayed;
  const Descriptor file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file.number() < 0) fail(path, errno);
  if (exists) fchmod(file.number(), old.st_mode & 0777);
  try {
    produce([&](std::string_view piece) {
      if (delayed.holds_one()) fail(path, EINTR);
      write_all(file, path, piece);
    });
    if (fsync(file.number()) != 0 || rename(temporary.c_str(), target.c_str()) != 0) fail(path, errno);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

}  // namespace gluesim
