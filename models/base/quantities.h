#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "models/base/units.h"

/// Quantities as people type and read them. A parser throws InputError with the cause; its caller adds
/// the place. No parser returns a negative, infinite or overflowed value.
namespace gluesim {

double parse_number(std::string_view text);
std::int64_t parse_count(std::string_view text);
bool parse_bool(std::string_view text);
Usd parse_usd(std::string_view text);
/// "40 GB" (powers of 1000) or "128 MiB".
Bytes parse_size(std::string_view text);
/// "30m", "1h 30m" or "90 s".
Duration parse_duration(std::string_view text);

std::string format_size(Bytes size);
std::string format_duration(Duration duration);  ///< "26m 10s"
std::string format_usd(Usd amount);

}  // namespace gluesim
