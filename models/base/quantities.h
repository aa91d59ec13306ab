#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "models/base/units.h"

/// Quantities as people type and read them. A parser throws InputError with the cause; its caller adds
/// the place. No parser returns a negative, infinite or overflowed value.
namespace gluesim {

/// "2.5", "1e6" or "1,000,000". A lone comma, as in "1,5" or "1,500", is ambiguous and is refused.
double parse_number(std::string_view text);
/// "5,000,000", "5M" or "2.5 billion".
std::int64_t parse_count(std::string_view text);
bool parse_bool(std::string_view text);
Usd parse_usd(std::string_view text);
/// "40 GB" (powers of 1000) or "128 MiB".
Bytes parse_size(std::string_view text);
/// "30m", "1h 30m", "90 s" or "1:30:00". Only zero needs no unit.
Duration parse_duration(std::string_view text);

std::string format_size(Bytes size);             ///< "1.5 GB"
std::string format_duration(Duration duration);  ///< "26m 10s"
std::string format_usd(Usd amount);              ///< "$1.34", "$0.029", "$1,250"
std::string format_count(std::int64_t count);    ///< "12,345"
std::string format_percent(double share);        ///< "12%" for 0.12
/// "1 task" or "1,200 tasks", for a noun whose plural ends in s.
std::string count_of(std::int64_t count, std::string_view noun);

}  // namespace gluesim
