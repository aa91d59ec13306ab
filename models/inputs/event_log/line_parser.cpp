#include "models/inputs/event_log/line_parser.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "models/base/text.h"
#include "models/inputs/event_log/event_fields.h"
#include "models/inputs/event_log/usual_task_end.h"

// Four fifths of a log repeat other parts of it, or are of no use to the model. Spark writes its fields in a
// fixed order with no spaces, so a search for two keys finds such a stretch, and simdjson never sees it. A
// quote inside a JSON string is always escaped, so users' text cannot pass for a key. A line in any other
// layout is parsed whole.
namespace gluesim::inputs::events {
namespace {

static_assert(LineParser::padding >= simdjson::SIMDJSON_PADDING);

constexpr std::size_t npos = std::string_view::npos;

enum class Kind : std::uint8_t {
  ignored,
  log_start,
  environment,
  application_start,
  application_end,
  executor_added,
  executor_removed,
  heap_sample,
  storage_added,
  job_start,
  job_end,
  stage_submitted,
  stage_completed,
  task_end,
  execution_start,
  plan_update,
  driver_updates,
  execution_end,
  streaming_query,
};

Kind kind_of(std::string_view name) {
  static constexpr auto kinds = std::to_array<std::pair<std::string_view, Kind>>({
      {"SparkListenerTaskStart", Kind::ignored},
      {"SparkListenerTaskEnd", Kind::task_end},
      {"SparkListenerStageSubmitted", Kind::stage_submitted},
      {"SparkListenerStageCompleted", Kind::stage_completed},
      {"SparkListenerJobStart", Kind::job_start},
      {"SparkListenerJobEnd", Kind::job_end},
      {"SparkListenerSQLExecutionStart", Kind::execution_start},
      {"SparkListenerSQLAdaptiveExecutionUpdate", Kind::plan_update},
      {"SparkListenerDriverAccumUpdates", Kind::driver_updates},
      {"SparkListenerSQLExecutionEnd", Kind::execution_end},
      {"SparkListenerStageExecutorMetrics", Kind::heap_sample},
      {"SparkListenerExecutorMetricsUpdate", Kind::heap_sample},
      {"SparkListenerExecutorAdded", Kind::executor_added},
      {"SparkListenerExecutorRemoved", Kind::executor_removed},
      {"SparkListenerLogStart", Kind::log_start},
      {"DBCEventLoggingListenerMetadata", Kind::log_start},
      {"SparkListenerBlockManagerAdded", Kind::storage_added},
      {"SparkListenerEnvironmentUpdate", Kind::environment},
      {"SparkListenerApplicationStart", Kind::application_start},
      {"SparkListenerApplicationEnd", Kind::application_end},
      {"org.apache.spark.sql.streaming.StreamingQueryListener$QueryStartedEvent", Kind::streaming_query},
  });
  constexpr std::string_view sql_package = "org.apache.spark.sql.execution.ui.";
  if (name.starts_with(sql_package)) name.remove_prefix(sql_package.size());
  for (const auto& [known, kind] : kinds) {
    if (name == known) return kind;
  }
  return Kind::ignored;
}

/// `plan` is the text that holds the event's plan, if its kind has one.
void add_event(Kind kind, Members&& fields, std::string_view plan, std::vector<Event>& events) {
  const auto add = [&events](auto&& event) { events.emplace_back(std::forward<decltype(event)>(event)); };
  switch (kind) {
    case Kind::ignored:
      return;
    case Kind::log_start:
      return add(read_log_start(std::move(fields)));
    case Kind::environment:
      return add(read_environment(std::move(fields)));
    case Kind::application_start:
      return add(read_application_start(std::move(fields)));
    case Kind::application_end:
      return add(read_application_end(std::move(fields)));
    case Kind::executor_added:
      return add(read_executor_added(std::move(fields)));
    case Kind::executor_removed:
      return add(read_executor_removed(std::move(fields)));
    case Kind::storage_added:
      return add(read_storage_added(std::move(fields)));
    case Kind::heap_sample:
      return add(read_heap_sample(std::move(fields)));
    case Kind::job_start:
      return add(read_job_start(std::move(fields)));
    case Kind::job_end:
      return add(read_job_end(std::move(fields)));
    case Kind::stage_submitted:
    case Kind::stage_completed:
      return add(read_stage(std::move(fields)));
    case Kind::task_end:
      if (std::optional<TaskEnded> ended = read_task_end(std::move(fields))) add(std::move(*ended));
      return;
    case Kind::execution_start: {
      ExecutionStart start = read_execution_start(std::move(fields));
      add(PlanText{start.id, false, plan});
      return add(std::move(start));
    }
    case Kind::plan_update:
      return add(PlanText{read_execution_id(std::move(fields)), true, plan});
    case Kind::driver_updates:
      return add(read_driver_updates(std::move(fields)));
    case Kind::execution_end:
      return add(read_execution_end(std::move(fields)));
    case Kind::streaming_query:
      return add(StreamingQuery());
  }
}

/// Where the last `]` or `}` is that has `key` after it.
std::size_t find_last(std::string_view text, std::string_view bracket_and_key) {
  for (std::size_t end = text.size(); end > 0;) {
    const void* bracket = memrchr(text.data(), bracket_and_key.front(), end);
    if (bracket == nullptr) break;
    end = static_cast<const char*>(bracket) - text.data();
    if (text.substr(end).starts_with(bracket_and_key)) return end;
  }
  return npos;
}

/// Where the first `,"key":` is. The search is for the key's letters, which are rarer than quotes.
std::size_t find_member(std::string_view text, std::string_view key_and_colon, std::size_t from = 0) {
  for (std::size_t at = text.find(key_and_colon, std::max<std::size_t>(from, 2)); at != npos;
       at = text.find(key_and_colon, at + 1)) {
    if (text.substr(at - 2, 2) == ",\"") return at - 2;
  }
  return npos;
}

std::size_t after(std::size_t at) { return at == npos ? npos : at + 1; }

/// Copies a line without some stretches of it, which are given from left to right.
class Splice {
 public:
  Splice(std::string_view line, std::string& copy) : line_(line), copy_(copy) { copy_.clear(); }

  /// Does nothing, and returns false, if either end was not found.
  bool leave_out(std::size_t begin, std::size_t end) {
    if (begin < copied_ || begin >= end || end == npos) return false;
    copy_.append(line_.substr(copied_, begin - copied_));
    copied_ = end;
    return true;
  }

  /// Padded for simdjson.
  std::string_view result() {
    if (copied_ == 0) return line_;
    copy_.append(line_.substr(copied_)).append(LineParser::padding, ' ');
    return std::string_view(copy_).substr(0, copy_.size() - LineParser::padding);
  }

 private:
  std::string_view line_;
  std::string& copy_;
  std::size_t copied_ = 0;
};

/// The brace that ends an object of numbers, from a place inside it.
std::size_t end_of_flat_object(std::string_view line, std::size_t from) {
  const std::size_t end = line.find('}', from);
  return line.substr(0, end).find('{', from) == npos ? end : npos;
}

void splice_task_end(std::string_view line, Splice& splice) {
  // The accumulables end the task's info. Its metrics come next, with or without the executor's.
  const std::size_t tail = after(find_last(line, R"(]},"Task )"));
  if (!splice.leave_out(find_member(line, R"(Accumulables":)"), tail)) return;
  // Of the executor's metrics only the first is used.
  constexpr std::string_view heap = R"(},"Task Executor Metrics":{"JVMHeapMemory":)";
  std::size_t at = tail;
  if (line.substr(at).starts_with(heap)) {
    at = end_of_flat_object(line, tail + heap.size());
    splice.leave_out(line.find(',', tail + heap.size()), at);
  }
  constexpr std::string_view push = R"(Push Based Shuffle":{)";
  at = find_member(line, push, at);
  if (at != npos) splice.leave_out(at, after(end_of_flat_object(line, at + 2 + push.size())));
}

/// Returns where the stretch that holds the plan begins, if there is one.
std::optional<std::size_t> splice_event(Kind kind, std::string_view line, Splice& splice) {
  const std::size_t closing_brace = line.size() - 1;
  if (kind == Kind::task_end) {
    splice_task_end(line, splice);
  } else if (kind == Kind::job_start) {
    splice.leave_out(find_member(line, R"(Stage Infos":)"), after(find_last(line, R"(],"Stage IDs":)")));
  } else if (kind == Kind::stage_submitted) {
    const std::size_t end_of_info = find_last(line, R"(},"Properties":)");
    if (splice.leave_out(find_member(line, R"(RDD Info":)"), end_of_info)) {
      splice.leave_out(end_of_info + 1, closing_brace);
    }
  } else if (kind == Kind::execution_start) {
    const std::size_t begin = find_member(line, R"(details":)");
    if (splice.leave_out(begin, after(find_last(line, R"(},"time":)")))) return begin;
  } else if (kind == Kind::plan_update) {
    const std::size_t begin = find_member(line, R"(physicalPlanDescription":)");
    if (splice.leave_out(begin, closing_brace)) return begin;
  }
  return std::nullopt;
}

bool is_blank(char byte) { return byte == ' ' || byte == '\r' || byte == '\t' || byte == '\n'; }

std::span<char> trimmed(std::span<char> line) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (std::string_view(line.data(), line.size()).starts_with(byte_order_mark)) {
    line = line.subspan(byte_order_mark.size());
  }
  while (!line.empty() && is_blank(line.back())) line = line.first(line.size() - 1);
  while (!line.empty() && is_blank(line.front())) line = line.subspan(1);
  return line;
}

}  // namespace

LineParser::LineParser() : json_(std::make_unique<JsonParser>()) {}
LineParser::~LineParser() = default;

std::int64_t LineParser::parse(std::span<char> text, std::vector<Event>& events) {
  std::int64_t count = 0;
  while (!text.empty()) {
    ++count;
    if (text.front() == '\n') {
      text = text.subspan(1);
      continue;
    }
    const std::size_t length = std::string_view(text.data(), text.size()).find('\n');
    const bool ended = length != npos;
    const std::span<char> line = trimmed(ended ? text.first(length) : text);
    text = ended ? text.subspan(length + 1) : std::span<char>();
    const std::string_view view(line.data(), line.size());
    // A cut line can end in a brace too, so only parsing all of it shows whether it is whole.
    if (line.empty() || (ended && parse_quickly(line, events)) || parse_whole(view, events)) continue;
    if (ended) {
      events.emplace_back(DamagedLine{count});
    } else {
      events.emplace_back(Cut{view.starts_with(R"({"Event":"SparkListenerApplicationE)")});
    }
  }
  return count;
}

bool LineParser::parse_quickly(std::span<char> line, std::vector<Event>& events) {
  constexpr std::string_view opening = R"({"Event":")";
  const std::string_view text(line.data(), line.size());
  if (!text.starts_with(opening) || !text.ends_with('}')) return false;
  const std::string_view rest = text.substr(opening.size());
  const Kind kind = kind_of(rest.substr(0, rest.find('"')));
  if (kind == Kind::ignored) return true;
  if (kind == Kind::task_end) {
    if (std::optional<TaskEnded> ended = read_usual_task_end(text)) {
      events.emplace_back(std::move(*ended));
      return true;
    }
  }

  Splice splice(text, spliced_);
  std::size_t plan = 0;
  if (const std::optional<std::size_t> left_out = splice_event(kind, text, splice)) {
    // A plan's description is full of letters and has few quotes.
    plan = text.find(R"("sparkPlanInfo":)", *left_out);
    if (plan == npos || text[--plan] != ',') return false;
  }
  try {
    add_event(kind, json_->parse(splice.result()), text.substr(plan), events);
  } catch (const Malformed&) {
    return false;
  }
  if (kind == Kind::stage_submitted) std::get<StageInfo>(events.back()).unparsed = text;
  line[plan] = '{';  // The rest of the line is now an object of its own.
  return true;
}

bool LineParser::parse_whole(std::string_view line, std::vector<Event>& events) {
  try {
    std::optional<Kind> kind;
    for (Members field = json_->parse(line); field.next();) {
      if (!field.is("Event")) continue;
      if (const std::string_view name = field.text(); !name.empty()) kind = kind_of(name);
    }
    add_event(required(kind), json_->parse(line), line, events);
    return true;
  } catch (const Malformed&) {
    return false;
  }
}

}  // namespace gluesim::inputs::events
