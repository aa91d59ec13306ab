// What the fuzzers found, cut down to its cause.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "models/base/timestamp.h"
#include "models/inputs/aws/records_file.h"
#include "models/inputs/aws/saved_records.h"
#include "models/inputs/aws/source_size.h"
#include "tests/support/errors.h"

namespace gluesim::inputs {
namespace {

TEST(Fuzzed, EveryTimeThatIsReadCanBeSavedAndReadAgain) {
  for (const char* time : {"1970-01-01T00:00:00Z", "2026-03-01T10:00:00.007Z", "4050-01-11T17:01:58+11:00"}) {
    const Records read =
        parse_records(fmt::format(R"({{"JobRunState": "FAILED", "StartedOn": "{}"}})", time), "run");
    EXPECT_EQ(parse_records(to_saved_json(read.runs), "saved").runs.at(0).started_epoch_ms,
              parse_epoch_ms(time));
  }
  EXPECT_FALSE(parse_epoch_ms("9999-12-31T23:00:00-05:00"));
  EXPECT_FALSE(parse_epoch_ms("1970-01-01T00:00:00+05:00"));
}

TEST(Fuzzed, APathWithAZeroByteOpensNoOtherFile) {
  const std::string path = std::string("tests/data/version_1.json") + '\0' + ".json";
  EXPECT_THAT(testing::refusal([&] { read_source_size(path); }), ::testing::HasSubstr("zero byte"));
}

}  // namespace
}  // namespace gluesim::inputs
