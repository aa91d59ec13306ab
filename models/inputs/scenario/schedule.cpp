#include "models/inputs/scenario/schedule.h"

#include <fmt/core.h>

#include <bitset>
#include <string>

#include "models/base/error.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/base/timestamp.h"
#include "models/platform/limits.h"

// The cron fields are those of the AWS Glue Developer Guide, "Time-based schedules for jobs and crawlers".
namespace gluesim::inputs {
namespace {

struct Field {
  std::string_view meaning;
  int first = 0, last = 0;
  std::string_view names;  ///< Three letters each, from `first`.
};

constexpr Field minutes{"minute", 0, 59};
constexpr Field hours{"hour", 0, 23};
constexpr Field days{"day of the month", 1, 31};
constexpr Field months{"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"};
constexpr Field weekdays{"day of the week", 1, 7, "sunmontuewedthufrisat"};

int value_of(std::string_view text, const Field& field) {
  for (int value = field.first; value <= field.last; ++value) {
    const bool named = !field.names.empty() && field.names.substr(3 * (value - field.first), 3) == text;
    if (named || text == std::to_string(value) || text == fmt::format("{:02}", value)) return value;
  }
  throw InputError(
      fmt::format("{} is no {}; use {} to {}", in_quotes(text), field.meaning, field.first, field.last));
}

std::bitset<64> expand(std::string_view text, const Field& field) {
  std::bitset<64> chosen;
  for (const std::string_view part : split(text, ',')) {
    const auto stepped = split(part, '/');
    const auto ends = split(stepped.front(), '-');
    if (stepped.size() > 2 || ends.size() > 2)
      throw InputError(fmt::format("{} is no range", in_quotes(part)));
    const bool all = ends.front() == "*" || ends.front() == "?";
    const int from = all ? field.first : value_of(ends.front(), field);
    const int to = ends.size() > 1 ? value_of(ends[1], field) : all || stepped.size() > 1 ? field.last : from;
    const int step = stepped.size() > 1 ? value_of(stepped[1], {"step", 1, field.last + 1}) : 1;
    const int size = field.last - field.first + 1;
    // A range such as FRI-MON or 22-2 wraps round.
    for (int offset = 0; offset <= (to - from + size) % size; offset += step) {
      chosen.set(field.first + (from - field.first + offset) % size);
    }
  }
  return chosen;
}

/// The mean number of days that match, in a month of this length.
double days_matched(std::string_view day, std::string_view weekday, int length) {
  const auto is_open = [](std::string_view field) { return field == "*" || field == "?"; };
  if (!is_open(day) && !is_open(weekday)) {
    throw InputError("it names both a day of the month and a day of the week; put ? in one of them");
  }
  if (is_open(weekday)) {
    if (day == "l" || day == "lw") return 1;
    if (day.ends_with('w')) day.remove_suffix(1);
    return static_cast<double>((expand(day, days) << (63 - length)).count());
  }
  if (weekday == "l") return length / 7.0;
  const auto nth = split(weekday, '#');
  if (nth.size() == 2) {
    value_of(nth[0], weekdays);
    return value_of(nth[1], {"week of the month", 1, 5}) < 5 ? 1 : (length - 28) / 7.0;
  }
  if (weekday.ends_with('l')) {
    value_of(weekday.substr(0, weekday.size() - 1), weekdays);
    return 1;
  }
  return static_cast<double>(expand(weekday, weekdays).count()) * length / 7;
}

double runs_of_cron(std::string_view expression) {
  auto fields = split(expression, ' ');
  std::erase(fields, "");
  if (fields.size() != 6) {
    throw InputError(
        "Glue's cron has six fields, as in cron(0 2 * * ? *): minutes, hours, day of the month, "
        "month, day of the week and year");
  }
  // The months of the chosen years are all alike.
  if (fields[5].find_first_not_of("0123456789*?,-/") != std::string_view::npos)
    throw InputError(fmt::format("{} is no year; use * or 1970 to 2199", in_quotes(fields[5])));
  const auto chosen_months = expand(fields[3], months);
  double days_in_four_years = 0;
  using namespace std::chrono_literals;
  for (auto month = 2024y / 1; month < 2028y / 1; month += std::chrono::months(1)) {
    if (!chosen_months[static_cast<unsigned>(month.month())]) continue;
    days_in_four_years +=
        days_matched(fields[2], fields[4], static_cast<unsigned>((month / std::chrono::last).day()));
  }
  const std::size_t runs_a_day = expand(fields[0], minutes).count() * expand(fields[1], hours).count();
  return static_cast<double>(runs_a_day) * days_in_four_years / 48;
}

double runs_of_rate(std::string_view period) {
  const Duration every = parse_duration(period);
  if (every < std::chrono::minutes(1)) throw InputError("a schedule fires at most once a minute");
  return days_per_month * 86400 / to_seconds(every);
}

}  // namespace

double runs_per_month(std::string_view schedule) {
  const std::string text = lowercase(trim(schedule));
  if (text.size() > limits::schedule_length)
    throw InputError(fmt::format("a schedule has at most {} characters", limits::schedule_length));
  if (text == "hourly") return days_per_month * 24;
  if (text == "daily" || text == "nightly") return days_per_month;
  if (text == "weekdays") return days_per_month * 5 / 7;
  if (text == "weekly") return days_per_month / 7;
  if (text == "monthly") return 1;
  if (const std::size_t open = text.find('('); open != std::string::npos && text.ends_with(')')) {
    const std::string_view kind = trim(std::string_view(text).substr(0, open));
    const std::string inside = text.substr(open + 1, text.size() - open - 2);
    if (kind == "cron") return runs_of_cron(inside);
    if (kind == "rate") return runs_of_rate(inside);
  }
  throw InputError(fmt::format(
      "{} is no schedule; use hourly, daily, weekdays, weekly, monthly, rate(6 hours) or cron(0 2 * * ? *)",
      in_quotes(schedule)));
}

}  // namespace gluesim::inputs
