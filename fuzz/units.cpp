#include <cmath>

#include "fuzz/target.h"
#include "models/base/quantities.h"
#include "models/base/text.h"

namespace gluesim::fuzz {
namespace {

template <class Parse, class Check>
void try_parser(std::string_view input, Parse parse, Check check) {
  try {
    expect(check(parse(input)), "a quantity is finite and not negative, and can be shown");
  } catch (const InputError&) {
    return;  // The next parser may take it.
  }
}

}  // namespace

void try_input(std::string_view input) {
  const auto sound = [](double number) { return std::isfinite(number) && number >= 0; };
  try_parser(input, parse_number, sound);
  try_parser(input, parse_count,
             [](std::int64_t count) { return count >= 0 && !format_count(count).empty(); });
  try_parser(input, parse_usd,
             [&](Usd amount) { return sound(amount.dollars) && !format_usd(amount).empty(); });
  try_parser(input, parse_size, [](Bytes size) { return size >= Bytes() && !format_size(size).empty(); });
  try_parser(input, parse_duration,
             [](Duration time) { return time >= Duration() && !format_duration(time).empty(); });
  expect(shorten(redact(input), 10).size() <= 10, "shortened text is short");
  parse_bool(input);
}

}  // namespace gluesim::fuzz
