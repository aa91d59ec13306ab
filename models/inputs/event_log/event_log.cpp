#include "models/inputs/event_log/event_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <new>
#include <utility>
#include <vector>

#include "models/base/progress.h"
#include "models/base/text.h"
#include "models/inputs/event_log/log_set.h"
#include "models/platform/archives.h"
#include "models/platform/codecs.h"
#include "models/platform/limits.h"

namespace gluesim::inputs {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

bool has_bare_carriage_returns(std::string_view text) { return contains(text, "}\r{\"Event\""); }

bool starts_with_event(std::string_view text) {
  if (has_bare_carriage_returns(text)) return false;
  constexpr std::string_view key = R"("Event")";
  text = trim(without_byte_order_mark(text));
  const std::size_t at = text.find(key);
  if (at == std::string_view::npos || (text.front() != '{' && text.front() != '[')) return false;
  // Spark writes this key first. A tool that rewrote the log may not have.
  const bool first = text.find('"') == at;
  return first || contains(text.substr(at, key.size() + 20), "\"SparkListener");
}

/// Why a form that people plausibly have a log in cannot be read.
std::optional<std::string> unsupported_form(std::string_view first_bytes) {
  if (first_bytes.starts_with("\xff\xfe{\0\"\0E\0v\0"sv) ||
      first_bytes.starts_with("\xfe\xff\0{\0\"\0E\0v"sv)) {
    return "it was saved as UTF-16, as PowerShell's > does; copy the log again, or convert it to UTF-8";
  }
  if (has_bare_carriage_returns(first_bytes)) {
    return "its lines end in a carriage return alone; copy the log again, or convert them to line feeds";
  }
  constexpr auto programs =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"BZh9", "bzip2"},
                                                                    {"\xfd\x37zXZ", "xz"},
                                                                    {"7z\xbc\xaf", "7-Zip"},
                                                                    {"\x04\x22\x4d\x18", "the lz4 program"}});
  for (const auto& [magic, program] : programs) {
    if (first_bytes.starts_with(magic)) return fmt::format("it was packed with {}; unpack it first", program);
  }
  return std::nullopt;
}

/// Checksums, macOS's resource forks and the like.
bool is_hidden(std::string_view path) { return path.substr(path.rfind('/') + 1).starts_with('.'); }

void require_size_within_limit(Bytes size) {
  if (size <= limits::unpacked_size) return;
  throw UnreadableLog(fmt::format("it holds more than {} GiB, which is the limit; use a shorter run",
                                  limits::unpacked_size.count() >> 30));
}

/// Opens folders, archives and codecs down to the text of each log.
class Unpacker {
 public:
  Unpacker(const ReadOptions& options, Bytes total) : reading_("Reading", total), logs_(options.threads) {
    require_size_within_limit(total);
  }

  void read_file(ByteStream file, const std::string& name) {
    const auto counted = [&](char* buffer, std::size_t capacity) {
      const std::size_t count = file.read(buffer, capacity);
      require_size_within_limit(read_ += Bytes(static_cast<std::int64_t>(count)));
      reading_.advance(static_cast<std::int64_t>(count));
      return count;
    };
    bool cut = false;
    unpack(ByteStream(counted), name, 0, cut);
  }

  Recording finish() && {
    if (logs_.empty()) throw UnreadableLog(refusal_);
    Recording run = std::move(logs_).finish();
    if (archive_cut_) {
      run.notes.add(Code::archive_cut_short);
    }
    return run;
  }

 private:
  /// `name` is the path inside the input, and empty for the input itself.
  void unpack(ByteStream stream, const std::string& name, int depth, bool& cut) {
    const std::string_view first_bytes = stream.peek(telling_prefix_size);
    const std::optional<Codec> codec = codec_of(first_bytes);
    if (!is_hidden(name) && starts_with_event(first_bytes)) return logs_.read(name, stream, cut);
    if (is_hidden(name) || (!codec && !is_archive(first_bytes))) return pass_over(first_bytes, name, cut);
    if (depth == limits::containers) {
      throw UnreadableLog(
          fmt::format("it is packed more than {} times over; unpack it first", limits::containers));
    }
    if (codec) {
      ByteStream content = decompress(*codec, std::move(stream), &cut);
      return unpack(limited(content, depth), name, depth + 1, cut);
    }
    refusal_ = "the archive holds no Spark event log; give the file or folder that Spark wrote";
    const bool whole = for_each_member(stream, [&](const std::string& member, ByteStream content) {
      require_size_within_limit(content.size());
      bool member_cut = false;
      unpack(limited(content, depth), name.empty() ? member : name + "/" + member, depth + 1, member_cut);
      // Skipping a member unpacks it too, so it is read here, under the limits.
      for (ByteStream rest = limited(content, depth); !rest.peek(1).empty();)
        rest.skip(rest.peek(1 << 16).size());
    });
    archive_cut_ |= !whole;
  }

  ByteStream limited(ByteStream& content, int depth) {
    return ByteStream([this, &content, depth](char* buffer, std::size_t capacity) {
      const std::size_t count = content.read(buffer, capacity);
      Bytes& unpacked = unpacked_[depth];
      require_size_within_limit(unpacked += Bytes(static_cast<std::int64_t>(count)));
      if (unpacked > limits::expansion_allowance + read_ * limits::expansion) {
        throw UnreadableLog(
            fmt::format("it unpacks to more than {} times its size, which is the limit; if it is a real log, "
                        "unpack it first",
                        limits::expansion));
      }
      return count;
    });
  }

  void pass_over(std::string_view first_bytes, const std::string& name, bool cut) {
    logs_.note_other_file(name);
    if (!name.empty()) return;
    if (const std::optional<std::string> cause = unsupported_form(first_bytes)) {
      refusal_ = *cause;
    } else if (cut || trim(without_byte_order_mark(first_bytes)).empty()) {
      refusal_ = fmt::format("it {}; copy the log again once the run has ended",
                             cut ? "ends before its first event" : "is empty");
    } else {
      refusal_ = R"(it is not a Spark event log, whose lines start with {"Event":; give the file that Glue )"
                 "wrote under --spark-event-logs-path";
    }
  }

  Activity reading_;
  Bytes read_;
  std::array<Bytes, limits::containers> unpacked_{};  ///< By depth.
  events::LogSet logs_;
  std::string refusal_ = "the folder holds no Spark event log; give the file or folder that Spark wrote";
  bool archive_cut_ = false;
};

Recording read_folder(const fs::path& folder, const ReadOptions& options) {
  std::vector<std::string> files;
  Bytes total;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    files.push_back(entry.path().lexically_relative(folder).string());
    total += Bytes(static_cast<std::int64_t>(entry.file_size()));
  }
  std::sort(files.begin(), files.end());
  Unpacker unpacker(options, total);
  for (const std::string& file : files) {
    try {
      unpacker.read_file(ByteStream::open((folder / file).string()), file);
    } catch (const UnreadableLog& error) {
      throw UnreadableLog(fmt::format("at {}, {}", file, error.what()));
    }
  }
  return std::move(unpacker).finish();
}

template <class Read>
Recording read_named(const std::string& name, Read read) {
  const auto failure = [&](std::string_view cause) {
    return InputError(fmt::format("{}: {}", name == "-" ? "standard input" : name, cause));
  };
  try {
    Recording run = read();
    run.path = name;
    return run;
  } catch (const UnreadableLog& error) {
    throw failure(error.what());
  } catch (const fs::filesystem_error& error) {
    throw failure(fmt::format("cannot be read: {}; check its permissions", error.code().message()));
  } catch (const std::bad_alloc&) {
    throw failure("there is not enough memory to read it; allow more, or use a shorter run");
  }
}

}  // namespace

Recording read_event_log(const std::string& path, const ReadOptions& options) {
  if (std::error_code unknown; path == "-" || !fs::is_directory(path, unknown)) {
    return read_event_log(ByteStream::open(path), path, options);
  }
  return read_named(path, [&] { return read_folder(path, options); });
}

Recording read_event_log(ByteStream stream, const std::string& name, const ReadOptions& options) {
  return read_named(name, [&] {
    Unpacker unpacker(options, stream.size());
    unpacker.read_file(std::move(stream), "");
    return std::move(unpacker).finish();
  });
}

bool is_rolling_part(std::string_view file_name) { return events::names_rolling_part(file_name); }

bool looks_like_event_log(std::string_view first_bytes) {
  std::string text(first_bytes);
  for (int depth = 0; depth < limits::containers; ++depth) {
    const std::optional<Codec> codec = codec_of(text);
    if (!codec) return starts_with_event(text) || is_archive(text) || unsupported_form(text);
    try {
      text = std::string(decompress(*codec, ByteStream::from_string(text)).peek(telling_prefix_size));
    } catch (const UnreadableLog&) {
      break;
    }
    if (text.empty()) break;
  }
  return true;
}

}  // namespace gluesim::inputs
