#include "models/base/quantities.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <span>

#include "models/base/error.h"
#include "models/base/text.h"

namespace gluesim {
namespace {

// Far above real use, and low enough that sums of them cannot overflow.
constexpr double max_count = 1e15;
constexpr double max_bytes = 1e17;
constexpr double max_seconds = 366 * 86400.0;

struct Unit {
  std::string_view names;  ///< In lower case, each between spaces.
  double factor = 1;
};

constexpr Unit size_units[] = {{" b byte bytes ", 1}, {" kb ", 1e3},     {" mb ", 1e6},     {" gb ", 1e9},
                               {" tb ", 1e12},        {" pb ", 1e15},    {" kib ", 0x1p10}, {" mib ", 0x1p20},
                               {" gib ", 0x1p30},     {" tib ", 0x1p40}, {" pib ", 0x1p50}};
constexpr Unit count_units[] = {{" k thousand ", 1e3}, {" m million ", 1e6}, {" b bn billion ", 1e9}};
constexpr Unit time_units[] = {{" ns ", 1e-9},
                               {" us \xC2\xB5s ", 1e-6},
                               {" ms msec millisecond milliseconds ", 1e-3},
                               {" s sec secs second seconds ", 1},
                               {" m min mins minute minutes ", 60},
                               {" h hr hrs hour hours ", 3600},
                               {" d day days ", 86400}};

[[noreturn]] void refuse(std::string_view text, std::string_view cause) {
  throw InputError(fmt::format("{} {}", in_quotes(text), cause));
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Trimmed, with the no-break spaces of word processors made plain.
std::string plain(std::string_view text) {
  std::string result(text.substr(0, 200));
  if (result.size() < text.size()) refuse(text, "is too long for a quantity");
  for (const std::string_view space : {"\xC2\xA0", "\xE2\x80\xAF"}) {
    for (std::size_t at = 0; (at = result.find(space, at)) != std::string::npos;) {
      result.erase(at, space.size() - 1)[at] = ' ';
    }
  }
  return std::string(trim(result));
}

/// Drops commas that can only be separators of thousands. In a whole number, a single one is that too.
std::string without_separators(std::string_view number, bool whole, std::string_view text) {
  std::string digits(number);
  std::erase(digits, '_');
  if (!contains(digits, ",")) return digits;
  const std::size_t point = digits.find('.');
  const std::vector<std::string_view> groups = split(std::string_view(digits).substr(0, point), ',');
  const bool grouped =
      !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' && digits.rfind(',') < point &&
      std::all_of(groups.begin() + 1, groups.end(), [](std::string_view group) { return group.size() == 3; });
  if (!grouped || (!whole && groups.size() == 2 && point == std::string::npos)) {
    refuse(text, "has a comma that could mean either thing; write 1.5 for a fraction and 1500 for thousands");
  }
  std::erase(digits, ',');
  return digits;
}

/// Removes the number that `rest` starts with, and returns it.
double take_number(std::string_view& rest, std::string_view text, std::string_view kind, bool whole = false) {
  if (rest.starts_with('-') && rest.size() > 1 && is_digit(rest[1])) refuse(text, "must not be negative");
  if (rest.starts_with('+')) rest.remove_prefix(1);
  std::size_t end = std::min(rest.find_first_not_of("0123456789.,_"), rest.size());
  if (end + 1 < rest.size() && (rest[end] | 0x20) == 'e' &&
      rest.find_first_of("+-0123456789", end) == end + 1) {
    end = std::min(rest.find_first_not_of("0123456789", end + 2), rest.size());
  }
  const std::string digits = without_separators(rest.substr(0, end), whole, text);
  double value = 0;
  const std::from_chars_result read = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (read.ec == std::errc::result_out_of_range) refuse(text, "is out of range");
  if (read.ec != std::errc() || read.ptr != digits.data() + digits.size()) {
    refuse(text, fmt::format("is not {}", kind));
  }
  rest = trim(rest.substr(end));
  return value;
}

double only_number(std::string_view rest, std::string_view text, std::string_view kind, bool whole = false) {
  const double value = take_number(rest, text, kind, whole);
  if (!rest.empty()) refuse(text, fmt::format("is not {}", kind));
  return value;
}

std::optional<double> unit_factor(std::string_view name, std::span<const Unit> units) {
  const std::string key = ' ' + lowercase(name) + ' ';
  for (const Unit& unit : units) {
    if (!contains(name, " ") && contains(unit.names, key)) return unit.factor;
  }
  return std::nullopt;
}

double clock_seconds(std::string_view clock, std::string_view text) {
  const std::vector<std::string_view> parts = split(clock, ':');
  if (parts.size() != 3) refuse(text, "could be hours or minutes; write it as 1h 30m or 1m 30s");
  double seconds = 0;
  for (const std::string_view part : parts) seconds = seconds * 60 + only_number(part, text, "a duration");
  return seconds;
}

double summed_seconds(std::string_view rest, std::string_view text) {
  double seconds = 0;
  do {
    const double amount = take_number(rest, text, "a duration, such as 30m or 1h 30m");
    const std::string_view name = rest.substr(0, rest.find_first_of(" 0123456789"));
    const std::optional<double> factor = unit_factor(name, time_units);
    if (!factor && (amount != 0 || !name.empty())) {
      refuse(text, "needs a unit of time: ms, s, m, h or d, as in 30m");
    }
    seconds += amount * factor.value_or(0);
    rest = trim(rest.substr(name.size()));
  } while (!rest.empty());
  return seconds;
}

/// Three significant digits, without zeros at the end of a fraction.
std::string three_digits(double value) {
  return value >= 99.95 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

}  // namespace

double parse_number(std::string_view text) { return only_number(plain(text), text, "a number"); }

std::int64_t parse_count(std::string_view text) {
  const std::string clean = plain(text);
  std::string_view rest = clean;
  const bool has_unit = !clean.empty() && !is_digit(clean.back());
  double value = take_number(rest, text, "a whole number", !has_unit);
  if (!rest.empty()) {
    const std::optional<double> factor = unit_factor(rest, count_units);
    if (!factor) refuse(text, "is not a whole number");
    value = std::round(value * *factor);
  }
  if (value != std::floor(value)) refuse(text, "is not a whole number");
  if (value > max_count) refuse(text, "is too large");
  return std::llrint(value);
}

bool parse_bool(std::string_view text) {
  const std::string word = lowercase(plain(text));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  refuse(text, "is neither true nor false");
}

Usd parse_usd(std::string_view text) {
  const std::string lower = lowercase(plain(text));
  std::string_view amount = lower;
  for (const std::string_view mark : {"usd", "us$", "$"}) {
    if (amount.starts_with(mark)) amount = trim(amount.substr(mark.size()));
    if (amount.ends_with(mark)) amount = trim(amount.substr(0, amount.size() - mark.size()));
  }
  const double dollars = only_number(amount, text, "an amount in US dollars, such as 2.50");
  if (dollars > max_count) refuse(text, "is too large");
  return {dollars};
}

Bytes parse_size(std::string_view text) {
  const std::string clean = plain(text);
  std::string_view rest = clean;
  const double amount = take_number(rest, text, "a size, such as 40 GB or 128 MiB");
  const std::optional<double> factor = unit_factor(rest, size_units);
  if (!factor && (amount != 0 || !rest.empty())) {
    refuse(text, "needs a unit of size: B, KB, MB, GB or TB (powers of 1000), or KiB, MiB, GiB or TiB");
  }
  const double bytes = amount * factor.value_or(0);
  if (bytes > max_bytes) refuse(text, "is too large; the limit is 100 PB");
  return Bytes::nearest(bytes);
}

Duration parse_duration(std::string_view text) {
  const std::string clean = plain(text);
  const double seconds = contains(clean, ":") ? clock_seconds(clean, text) : summed_seconds(clean, text);
  if (seconds > max_seconds) refuse(text, "is too long; the limit is a year");
  return from_seconds(seconds);
}

std::string format_size(Bytes size) {
  double amount = size.real();
  for (const std::string_view unit : {"B", "KB", "MB", "GB", "TB"}) {
    if (std::abs(amount) < 999.5) return fmt::format("{} {}", three_digits(amount), unit);
    amount /= 1000;
  }
  return three_digits(amount) + " PB";
}

std::string format_duration(Duration duration) {
  const double seconds = std::abs(to_seconds(duration));
  const std::string_view sign = duration.count() < 0 ? "-" : "";
  if (seconds < 0.0005) return "0s";
  if (seconds < 0.9995) return fmt::format("{}{:.0f}ms", sign, seconds * 1000);
  if (seconds < 9.95) return fmt::format("{}{:.2g}s", sign, seconds);
  const std::int64_t whole = std::llround(seconds);
  const auto two_parts = [&](std::int64_t count, char large, char small) {
    return count % 60 == 0 ? fmt::format("{}{}{}", sign, count / 60, large)
                           : fmt::format("{}{}{} {}{}", sign, count / 60, large, count % 60, small);
  };
  if (whole < 60) return fmt::format("{}{}s", sign, whole);
  return whole < 3600 ? two_parts(whole, 'm', 's') : two_parts((whole + 30) / 60, 'h', 'm');
}

std::string format_usd(Usd amount) {
  const double dollars = std::abs(amount.dollars);
  const std::string_view sign = amount.dollars < 0 ? "-" : "";
  if (dollars < 0.00005) return "$0.00";
  if (dollars >= 999.995) return fmt::format("{}${}", sign, format_count(std::llround(dollars)));
  // Runs that cost cents are told apart by their third decimal.
  return fmt::format("{}${:.{}f}", sign, dollars, dollars < 0.00995 ? 4 : dollars < 0.0995 ? 3 : 2);
}

std::string format_count(std::int64_t count) {
  const std::string digits = std::to_string(count);
  std::string result;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    if (i > 0 && is_digit(digits[i - 1]) && (digits.size() - i) % 3 == 0) result += ',';
    result += digits[i];
  }
  return result;
}

std::string format_percent(double share) {
  const double percent = std::round(share * 1000) / 10;
  if (percent == 0) return "0%";
  return std::abs(percent) < 10 ? fmt::format("{:g}%", percent) : fmt::format("{:.0f}%", share * 100);
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

}  // namespace gluesim
