#include "models/inputs/event_log/pipeline.h"

#include <fmt/core.h>
#include <oneapi/tbb/info.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <utility>

#include "models/base/progress.h"
#include "models/inputs/event_log/line_parser.h"
#include "models/inputs/event_log/relay.h"
#include "models/platform/limits.h"
#include "models/platform/parallel.h"

namespace gluesim::inputs::events {
namespace {

/// Small enough to stay in a core's cache between being read and being parsed.
constexpr std::size_t chunk_size = 256 << 10;
/// A longer line is parsed alone, so that a run of them does not take memory on every thread.
constexpr std::size_t long_line = 4 << 20;
/// Past this many, the parsers only wait for the one thread that reads.
constexpr int most_threads = 8;

/// Whole lines, and the events that they hold. Two share no cache line, since other threads fill them.
class alignas(64) Chunk {
 public:
  std::string_view text() const { return {bytes_.get(), size_}; }
  void truncate(std::size_t size) { size_ = size; }

  /// Room for more bytes at the end. realloc() moves a large block without copying it.
  char* extend(std::size_t count) {
    if (size_ + count > capacity_) {
      capacity_ = size_ + count + size_ / 8;
      void* grown = std::realloc(bytes_.get(), capacity_ + LineParser::padding);
      if (grown == nullptr) throw std::bad_alloc();
      static_cast<void>(bytes_.release());
      bytes_.reset(static_cast<char*>(grown));
    }
    return bytes_.get() + std::exchange(size_, size_ + count);
  }

  void parse() {
    std::memset(bytes_.get() + size_, ' ', LineParser::padding);
    events.clear();
    lines = parser_.parse({bytes_.get(), size_}, events);
  }

  std::vector<Event> events;
  std::int64_t lines = 0;

 private:
  std::unique_ptr<char, decltype(&std::free)> bytes_{nullptr, std::free};
  std::size_t size_ = 0, capacity_ = 0;
  LineParser parser_;
};

class Pipeline {
 public:
  Pipeline(ByteStream& text, const std::function<void(Event&)>& consume) : text_(text), consume_(consume) {}

  void run(int threads) {
    std::vector<Chunk> chunks(threads == 1 ? 1 : slots_per_thread * threads);
    // A log of one chunk is not worth starting threads for.
    if (fill(chunks[0], long_line)) finish(chunks[0]);
    while (!ended_) {
      if (unfinished_line_.size() >= long_line) {
        read_long_line();
      } else if (threads > 1) {
        // Until the end, or a long line.
        relay(threads, {.read = [&](std::size_t slot) { return fill(chunks[slot], long_line); },
                        .parse = [&](std::size_t slot) { chunks[slot].parse(); },
                        .merge = [&](std::size_t slot) { hand_over(chunks[slot]); }});
      } else if (fill(chunks[0], long_line)) {
        finish(chunks[0]);
      }
    }
  }

 private:
  /// False at the end, and when `limit` bytes have no line break. Those wait in unfinished_line_.
  bool fill(Chunk& chunk, std::size_t limit) {
    if (ended_) return false;
    chunk.truncate(0);
    unfinished_line_.copy(chunk.extend(unfinished_line_.size() + 1), unfinished_line_.size());
    chunk.truncate(unfinished_line_.size());
    while (chunk.text().size() < limit) {
      const std::size_t old_size = chunk.text().size();
      char* added = chunk.extend(chunk_size);
      const std::size_t count = text_.read(added, chunk_size);
      chunk.truncate(old_size + count);
      ended_ = count < chunk_size;
      if (ended_) return true;
      if (const auto* last_break = static_cast<const char*>(memrchr(added, '\n', count))) {
        const std::size_t whole = last_break + 1 - chunk.text().data();
        unfinished_line_ = chunk.text().substr(whole);
        chunk.truncate(whole);
        return true;
      }
    }
    if (limit == long_line) unfinished_line_ = chunk.text();
    return false;
  }

  void finish(Chunk& chunk) {
    chunk.parse();
    hand_over(chunk);
  }

  void hand_over(Chunk& chunk) {
    checkpoint();  // The other threads, which may do all the reading, have no Progress.
    for (Event& event : chunk.events) {
      if (auto* damaged = std::get_if<DamagedLine>(&event)) damaged->line += lines_;
      consume_(event);
    }
    lines_ += chunk.lines;
  }

  void read_long_line() {
    Chunk chunk;
    if (!fill(chunk, limits::line_size.count())) {
      throw UnreadableLog(
          fmt::format("line {} is longer than {} MiB, which is the limit; if it is a huge plan, set "
                      "spark.sql.maxPlanStringLength and run the job again",
                      lines_ + 1, limits::line_size.count() >> 20));
    }
    finish(chunk);
  }

  ByteStream& text_;
  const std::function<void(Event&)>& consume_;
  std::string unfinished_line_;
  bool ended_ = false;
  std::int64_t lines_ = 0;
};

}  // namespace

void read_events(ByteStream& text, int threads, const std::function<void(Event&)>& consume) {
  if (!can_use_threads()) threads = 1;
  if (threads != 1)
    threads =
        std::min({threads > 0 ? threads : most_threads, most_threads, tbb::info::default_concurrency()});
  Pipeline(text, consume).run(threads);
}

}  // namespace gluesim::inputs::events
