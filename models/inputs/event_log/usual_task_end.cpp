#include "models/inputs/event_log/usual_task_end.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include "models/platform/limits.h"

namespace gluesim::inputs::events {
namespace {

/// Walks along a line. What it meets is known in advance, so a key costs one comparison. After a surprise it
/// goes on harmlessly, and only the end asks whether there was one.
class Walk {
 public:
  explicit Walk(std::string_view line) : at_(line.data()), end_(line.data() + line.size()) {}

  bool is_whole() const { return as_expected_ && at_ == end_; }

  /// Passes the text if it comes next.
  template <std::size_t size>
  [[gnu::always_inline]] bool passes(const char (&text)[size]) {
    if (rest().size() < size - 1 || std::memcmp(at_, text, size - 1) != 0) return false;
    at_ += size - 1;
    return true;
  }
  template <std::size_t size>
  [[gnu::always_inline]] Walk& past(const char (&text)[size]) {
    require(passes(text));
    return *this;
  }

  /// Of so few digits that it is a sound amount or timestamp, and so is a sum of two.
  std::int64_t number() {
    constexpr std::ptrdiff_t most_digits = 14;
    const char* const begin = at_;
    const char* const last = begin + std::min(most_digits, end_ - begin);
    const char* at = begin;
    std::int64_t value = 0;
    for (; at != last && *at >= '0' && *at <= '9'; ++at) value = 10 * value + (*at - '0');
    require(at != begin);
    at_ = at;
    return value;
  }
  int id() {
    const std::int64_t value = number();
    require(value < std::numeric_limits<int>::max());
    return static_cast<int>(value);
  }
  Bytes bytes() { return Bytes(number()); }
  Time timestamp() { return std::chrono::milliseconds(number()); }
  Duration nanoseconds() { return Duration(number() / 1000); }
  Duration milliseconds() {
    const Duration duration = std::chrono::milliseconds(number());
    require(duration <= limits::run_time);
    return duration;
  }

  /// Up to a string's closing quote. It must be short, and printable ASCII with no escapes.
  std::string_view word() {
    constexpr std::size_t longest = 100;
    const std::string_view most = rest().substr(0, longest);
    const auto ends = [](char letter) {
      return letter == '"' || letter == '\\' || letter < ' ' || letter > '~';
    };
    const std::string_view word = most.substr(0, std::find_if(most.begin(), most.end(), ends) - most.begin());
    require(!word.empty());
    at_ += word.size();
    return word;
  }

  /// To the brace that ends an object of numbers.
  void skip_numbers() {
    const std::size_t end = rest().find('}');
    require(rest().substr(0, end).find('{') == std::string_view::npos);
    skip(end);
  }
  /// To the end of the line's last list but one.
  void skip_list() {
    const std::size_t tail = std::string_view(R"("Updated Blocks":[]}})").size();
    const void* bracket = memrchr(at_, ']', rest().size() - std::min(rest().size(), tail));
    skip(bracket != nullptr ? static_cast<std::size_t>(static_cast<const char*>(bracket) - at_)
                            : rest().size());
  }

 private:
  std::string_view rest() const { return {at_, static_cast<std::size_t>(end_ - at_)}; }
  void require(bool holds) { as_expected_ &= holds; }
  void skip(std::size_t count) { at_ += std::min(count, rest().size()); }

  const char* at_;
  const char* end_;
  bool as_expected_ = true;
};

void read_info(Walk& walk, TaskEnded& ended) {
  Task& task = ended.task;
  walk.past(R"("Task ID":)").number();
  task.index = static_cast<std::uint32_t>(walk.past(R"(,"Index":)").id());
  walk.past(R"(,"Attempt":)").number();
  if (walk.passes(R"(,"Partition ID":)")) walk.number();
  task.launch = walk.past(R"(,"Launch Time":)").timestamp();
  ended.executor = walk.past(R"(,"Executor ID":")").word();
  walk.past(R"(","Host":")").word();
  task.local = is_local(walk.past(R"(","Locality":")").word());
  task.speculative = walk.past(R"(","Speculative":)").passes("true");
  if (!task.speculative) walk.past("false");
  walk.past(R"(,"Getting Result Time":)").number();
  task.finish = walk.past(R"(,"Finish Time":)").timestamp();
  walk.past(R"(,"Failed":false,"Killed":false,"Accumulables":[)").skip_list();
}

void read_shuffle_read(Walk& walk, TaskMetrics& metrics) {
  metrics.shuffle_blocks = walk.past(R"("Remote Blocks Fetched":)").number();
  metrics.shuffle_blocks += walk.past(R"(,"Local Blocks Fetched":)").number();
  metrics.fetch_wait = walk.past(R"(,"Fetch Wait Time":)").milliseconds();
  metrics.shuffle_read = walk.past(R"(,"Remote Bytes Read":)").bytes();
  walk.past(R"(,"Remote Bytes Read To Disk":)").number();
  metrics.shuffle_read += walk.past(R"(,"Local Bytes Read":)").bytes();
  metrics.shuffle_read_records = walk.past(R"(,"Total Records Read":)").number();
  if (!walk.passes(R"(,"Remote Requests Duration":)")) return;
  walk.number();
  walk.past(R"(,"Push Based Shuffle":{)").skip_numbers();
  walk.past("}");
}

TaskMetrics read_metrics(Walk& walk) {
  TaskMetrics metrics;
  metrics.deserialize = walk.past(R"("Executor Deserialize Time":)").milliseconds();
  walk.past(R"(,"Executor Deserialize CPU Time":)").number();
  metrics.run = walk.past(R"(,"Executor Run Time":)").milliseconds();
  metrics.cpu = walk.past(R"(,"Executor CPU Time":)").nanoseconds();
  metrics.peak_memory = walk.past(R"(,"Peak Execution Memory":)").bytes();
  if (walk.passes(R"(,"Peak On Heap Execution Memory":)")) {
    walk.number();
    walk.past(R"(,"Peak Off Heap Execution Memory":)").number();
  }
  metrics.result = walk.past(R"(,"Result Size":)").bytes();
  metrics.gc = walk.past(R"(,"JVM GC Time":)").milliseconds();
  walk.past(R"(,"Result Serialization Time":)").number();
  metrics.memory_spilled = walk.past(R"(,"Memory Bytes Spilled":)").bytes();
  metrics.disk_spilled = walk.past(R"(,"Disk Bytes Spilled":)").bytes();
  read_shuffle_read(walk.past(R"(,"Shuffle Read Metrics":{)"), metrics);
  metrics.shuffle_written = walk.past(R"(},"Shuffle Write Metrics":{"Shuffle Bytes Written":)").bytes();
  metrics.shuffle_write_time = walk.past(R"(,"Shuffle Write Time":)").nanoseconds();
  metrics.shuffle_written_records = walk.past(R"(,"Shuffle Records Written":)").number();
  metrics.input = walk.past(R"(},"Input Metrics":{"Bytes Read":)").bytes();
  metrics.input_records = walk.past(R"(,"Records Read":)").number();
  metrics.output = walk.past(R"(},"Output Metrics":{"Bytes Written":)").bytes();
  metrics.output_records = walk.past(R"(,"Records Written":)").number();
  return metrics;
}

}  // namespace

std::optional<TaskEnded> read_usual_task_end(std::string_view line) {
  Walk walk(line);
  TaskEnded ended;
  ended.stage_id = walk.past(R"({"Event":"SparkListenerTaskEnd","Stage ID":)").id();
  ended.stage_attempt = walk.past(R"(,"Stage Attempt ID":)").id();
  walk.past(R"(,"Task Type":")").word();
  if (!walk.passes(R"(","Task End Reason":{"Reason":"Success"},"Task Info":{)")) return std::nullopt;
  read_info(walk, ended);
  if (!walk.passes(R"(]},"Task Executor Metrics":{"JVMHeapMemory":)")) return std::nullopt;
  ended.heap = walk.bytes();
  walk.past(",").skip_numbers();
  ended.task.packed = recording::PackedMetrics(read_metrics(walk.past(R"(},"Task Metrics":{)")));
  if (!walk.past(R"(},"Updated Blocks":[]}})").is_whole() || ended.task.finish < ended.task.launch)
    return std::nullopt;
  return ended;
}

}  // namespace gluesim::inputs::events
