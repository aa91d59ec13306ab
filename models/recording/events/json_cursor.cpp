#include "models/recording/events/json_cursor.h"

#include <algorithm>
#include <limits>
#include <new>
#include <utility>

#include "models/base/text.h"
#include "models/recording/limits.h"

namespace gluesim::recording::events {
namespace {

template <class T>
T checked(simdjson::simdjson_result<T>&& result) {
  require(result.error() == simdjson::SUCCESS);
  return std::move(result).value_unsafe();
}

/// How far past the cut redact() may look, to see a secret that the cut would split.
constexpr std::size_t redaction_margin = 400;

std::string redacted(std::string_view text, std::size_t limit) {
  std::string safe = redact(text.substr(0, limit + redaction_margin));
  return safe.size() > limit ? shorten(safe, limit) : safe;
}

}  // namespace

bool Value::is_null() { return value_.raw_json_token().starts_with("null"); }

std::optional<std::int64_t> Value::number() {
  std::int64_t whole = 0;
  if (value_.get_int64().get(whole) == simdjson::SUCCESS) return whole;
  if (value_.get_int64_in_string().get(whole) == simdjson::SUCCESS) return whole;
  // Tools that hold JSON numbers as doubles write large ones as 1.7e+12.
  double real = 0;
  if (value_.get_double().get(real) == simdjson::SUCCESS && std::abs(real) < 9e18) return std::llrint(real);
  return std::nullopt;
}

int Value::id() {
  const std::int64_t whole = number().value_or(-1);
  require(whole >= 0 && whole < std::numeric_limits<int>::max());
  return static_cast<int>(whole);
}

std::int64_t Value::amount() {
  const std::optional<std::int64_t> whole = number();
  require(whole || is_null());
  require(whole.value_or(0) < largest_amount);
  return std::max<std::int64_t>(whole.value_or(0), 0);
}

Duration Value::milliseconds() {
  const Duration duration = std::chrono::milliseconds(amount());
  require(duration <= limits::run_time);
  return duration;
}

std::optional<Time> Value::timestamp() {
  const std::optional<std::int64_t> whole = number();
  require(whole || is_null());
  if (whole.value_or(-1) < 0) return std::nullopt;
  constexpr std::int64_t year_10000 = 253'402'300'800'000;
  require(*whole < year_10000);
  return std::chrono::milliseconds(*whole);
}

bool Value::flag() { return value_.raw_json_token().starts_with("true"); }

std::string_view Value::text() {
  const std::string_view token = value_.raw_json_token();
  if (!token.starts_with('"')) return {};
  const std::string_view written = token.substr(1, token.rfind('"') - 1);
  if (written.find('\\') == std::string_view::npos) {
    checked(value_.get_raw_json_string());
    return written;
  }
  // Spark can cut a string between the halves of a surrogate pair. Such a one keeps its escapes.
  std::string_view unescaped;
  return value_.get_string().get(unescaped) == simdjson::SUCCESS ? unescaped : written;
}

std::string Value::free_text(std::size_t limit) { return redacted(text(), limit); }

std::string Value::error_text() {
  constexpr std::size_t limit = 1000;
  std::string message;
  // Java and Python both indent their frames. What is left has the causes, and Python's last line.
  for (std::string_view rest = text(); !rest.empty() && message.size() < limit;) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.empty() || (!message.empty() && (line[0] == ' ' || line[0] == '\t'))) continue;
    message.append(message.empty() ? "" : " ").append(line.substr(0, limit + redaction_margin));
  }
  return redacted(message, limit);
}

Members Value::members() {
  simdjson::ondemand::object object;
  if (value_.get_object().get(object) == simdjson::SUCCESS) return Members(object);
  require(is_null());
  return {};
}

Items Value::items() {
  simdjson::ondemand::array array;
  if (value_.get_array().get(array) == simdjson::SUCCESS) return Items(array);
  require(is_null());
  return {};
}

Members::Members(simdjson::ondemand::object object) : position_(checked(object.begin())), open_(true) {}

bool Members::next() {
  if (!open_) return false;
  if (std::exchange(begun_, true)) ++position_;
  open_ = position_ != simdjson::ondemand::object_iterator();
  if (!open_) return false;
  simdjson::ondemand::field field = checked(*position_);
  key_ = field.key().raw();
  value_ = field.value();
  return true;
}

std::string_view Members::key() const {
  return {key_, static_cast<std::size_t>(std::strchr(key_, '"') - key_)};
}

Items::Items(simdjson::ondemand::array array) : position_(checked(array.begin())), open_(true) {}

bool Items::next() {
  if (!open_) return false;
  if (std::exchange(begun_, true)) ++position_;
  open_ = position_ != simdjson::ondemand::array_iterator();
  if (open_) value_ = checked(*position_);
  return open_;
}

Members JsonParser::parse(std::string_view json) {
  const auto start = [this](std::string_view text) {
    return parser_.iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING).get(document_);
  };
  simdjson::error_code error = start(json);
  if (error == simdjson::UTF8_ERROR) {
    // Spark 2 wrote names in the platform's character set, which the log does not name.
    mended_.assign(json).append(simdjson::SIMDJSON_PADDING, ' ');
    std::replace_if(
        mended_.begin(), mended_.end(), [](char byte) { return static_cast<unsigned char>(byte) > 127; },
        '?');
    error = start({mended_.data(), json.size()});
  }
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  require(error == simdjson::SUCCESS);
  return Members(checked(document_.get_object()));
}

}  // namespace gluesim::recording::events
