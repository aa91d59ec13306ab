#include <gmock/gmock.h>

#include "tests/support/lab.h"

namespace gluesim::testing {
namespace {

/// Its scan claims far more bytes than its tasks could hold, and cutting those into splits took seconds.
TEST(Fuzzed, AScanThatOverstatesItsBytesKeepsItsTasks) {
  const workload::Workload job = fitted(inputs::read_event_log("tests/data/fuzzed/overstated-bytes.zstd"));
  EXPECT_THAT(task_counts(whatif::predict(job, {}, {.range = false})), ::testing::ElementsAre(1, 29, 12));
}

}  // namespace
}  // namespace gluesim::testing
