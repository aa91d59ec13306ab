#include "models/base/timestamp.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>

#include "models/base/text.h"

namespace gluesim {
namespace {

class Cursor {
 public:
  explicit Cursor(std::string_view text) : text_(text) {}

  std::size_t position() const { return at_; }

  bool take_one_of(std::string_view choices) {
    if (at_ == text_.size() || std::count(choices.begin(), choices.end(), text_[at_]) == 0) return false;
    ++at_;
    return true;
  }

  /// Takes exactly `count` digits, or nothing.
  bool take_digits(std::size_t count, int& value) {
    if (text_.size() - at_ < count) return false;
    int read = 0;
    for (const char digit : text_.substr(at_, count)) {
      if (digit < '0' || digit > '9') return false;
      read = read * 10 + (digit - '0');
    }
    at_ += count;
    value = read;
    return true;
  }

 private:
  std::string_view text_;
  std::size_t at_ = 0;
};

std::optional<int> take_milliseconds(Cursor& cursor) {
  Cursor ahead = cursor;
  const bool comma = ahead.take_one_of(",");
  if (!comma && !ahead.take_one_of(".")) return std::nullopt;
  int milliseconds = 0, digits = 0;
  for (int digit = 0, weight = 100; ahead.take_digits(1, digit); weight /= 10, ++digits) {
    milliseconds += digit * weight;
  }
  // In a CSV row, the comma may lead to a field that starts with a date.
  if (digits == 0 || (comma && digits != 3 && ahead.take_one_of("/-"))) return std::nullopt;
  cursor = ahead;
  return milliseconds;
}

int take_offset_minutes(Cursor& cursor) {
  Cursor ahead = cursor;
  ahead.take_one_of(" ");
  const int sign = ahead.take_one_of("+") ? 1 : ahead.take_one_of("-") ? -1 : 0;
  int hours = 0, minutes = 0;
  if (sign == 0 || !ahead.take_digits(2, hours)) {
    cursor.take_one_of("Zz");
    return 0;
  }
  ahead.take_one_of(":");
  ahead.take_digits(2, minutes);
  cursor = ahead;
  return sign * (hours * 60 + minutes);
}

}  // namespace

std::optional<Timestamp> leading_timestamp(std::string_view text) {
  Cursor cursor(text);
  int year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0;
  if (!cursor.take_digits(4, year)) {
    if (!cursor.take_digits(2, year) || !Cursor(cursor).take_one_of("/")) return std::nullopt;
    year += 2000;
  }
  if (!(cursor.take_one_of("-/") && cursor.take_digits(2, month) && cursor.take_one_of("-/") &&
        cursor.take_digits(2, day) && cursor.take_one_of("Tt ") && cursor.take_digits(2, hour) &&
        cursor.take_one_of(":") && cursor.take_digits(2, minute) && cursor.take_one_of(":") &&
        cursor.take_digits(2, second))) {
    return std::nullopt;
  }
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok() || year < 1970 || hour > 23 || minute > 59 || second > 60) return std::nullopt;
  const std::optional<int> milliseconds = take_milliseconds(cursor);
  const auto time = std::chrono::sys_days(date) + std::chrono::hours(hour) +
                    std::chrono::minutes(minute - take_offset_minutes(cursor)) +
                    std::chrono::seconds(second) + std::chrono::milliseconds(milliseconds.value_or(0));
  // An offset can carry it out of the years that are written so.
  if (time.time_since_epoch().count() < 0 || time >= std::chrono::sys_days(std::chrono::year(10'000) / 1 / 1))
    return std::nullopt;
  return Timestamp{time.time_since_epoch().count(), !milliseconds, cursor.position()};
}

std::optional<std::int64_t> parse_epoch_ms(std::string_view text) {
  text = trim(text);
  if (const auto written = leading_timestamp(text)) {
    const std::string_view rest = trim(text.substr(written->length));
    return rest.empty() || rest == "UTC" ? std::optional(written->epoch_ms) : std::nullopt;
  }
  double number = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr != end) return std::nullopt;
  return epoch_ms_from(number);
}

std::optional<std::int64_t> epoch_ms_from(double number) {
  // From 2001 to 2286, a time has ten digits in seconds and thirteen in milliseconds.
  if (number >= 1e9 && number < 1e10) return std::llrint(number * 1000);
  if (number >= 1e12 && number < 1e13) return std::llrint(number);
  return std::nullopt;
}

std::string format_timestamp(std::int64_t epoch_ms) {
  return fmt::format("{:%FT%TZ}", fmt::gmtime(epoch_ms / 1000));
}

}  // namespace gluesim
