// What flags and single fields hold: units, times, schedules, --conf, --shard, and --source with its files.
#include <cmath>
#include <string>

#include "fuzz/support/scratch_file.h"
#include "fuzz/support/target.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/base/timestamp.h"
#include "models/inputs/aws/source_size.h"
#include "models/inputs/scenario/expectation.h"
#include "models/inputs/scenario/schedule.h"
#include "models/inputs/survey.h"
#include "models/platform/files.h"
#include "models/spark/settings.h"

namespace gluesim::fuzz {
namespace {

template <class Parse, class Check>
void try_parser(std::string_view input, Parse parse, Check check) {
  accepts([&] { expect(check(parse(input)), "a value is in its range, and can be shown"); });
}

void try_source(const std::string& text) {
  const auto [name, given] = inputs::read_source_size(text);
  expect(!name.empty() && given.size > Bytes() && given.files.value_or(1) > 0,
         "a source has a name and data");
}

}  // namespace

void try_input(std::string_view input) {
  const auto sound = [](double number) { return std::isfinite(number) && number >= 0; };
  for (const auto parse : {parse_number, inputs::parse_drift, inputs::runs_per_month})
    try_parser(input, parse, sound);
  try_parser(input, parse_count,
             [](std::int64_t count) { return count >= 0 && !format_count(count).empty(); });
  try_parser(input, parse_usd,
             [&](Usd amount) { return sound(amount.dollars) && !format_usd(amount).empty(); });
  try_parser(input, parse_size, [](Bytes size) { return size >= Bytes() && !format_size(size).empty(); });
  try_parser(input, parse_duration,
             [](Duration time) { return time >= Duration() && !format_duration(time).empty(); });
  try_parser(input, parse_epoch_ms, [](auto time) { return !time || !format_timestamp(*time).empty(); });
  try_parser(input, inputs::parse_shard, [](inputs::Shard shard) { return shard.number <= shard.count; });
  try_parser(input, spark::parse_conf,
             [](const auto& conf) { return spark::with_properties({}, conf).task_cpus > 0; });
  expect(shorten(redact(input), 10).size() <= 10, "shortened text is short");
  accepts([&] { parse_bool(input); });
  accepts([&] { decode_text(std::string(input), "input"); });
  if (input.starts_with('{')) {
    try_source("orders=" + scratch_file(input));
  } else if (!contains(input, "/")) {  // It must lead to no file outside the working folder.
    try_source(std::string(input));
  }
}

}  // namespace gluesim::fuzz
