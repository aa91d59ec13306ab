#include <gmock/gmock.h>

#include "tests/support/lab.h"
#include "tests/support/scenarios.h"

namespace gluesim::whatif {
namespace {

using namespace std::chrono_literals;
using namespace scenario_test;

Interval<Duration> range_of(const Workload& job, const Config& config = {}) {
  return predict(job, config).range.value_or(gluesim::predict::Range()).spark_time;
}

const std::string window =
    R"({"cluster": {"worker_type": "G.2X", "workers": 40}, "sources": {"a": {"format": "parquet", "size": "400 GB"}},
  "steps": [{"read": "a"}, {"window": true}, {"write": "out"}], "observed": [{"execution_time": ["20m", "20m 10s", "19m 50s"]}]})";

TEST(Doubt, ObservedRunsAreInTheMiddleOfTheRangeThoughAStageIsOneWave) {
  const Interval<Duration> range = range_of(from_text(window));
  EXPECT_LT(range.low, 18min);
  EXPECT_GT(range.high, 22min);
  EXPECT_LT(range.high, 25min);
}

TEST(Doubt, ASettingThatChangesNothingAddsNone) {
  const Workload job = from_text(window);
  EXPECT_EQ(range_of(job, {.conf = {{"spark.foo", "1"}}}).high, range_of(job).high);
  EXPECT_TRUE(
      run(job, {.conf = {{"spark.speculation.quantile", "0.5"}}}).notes.has(Code::setting_needs_speculation));
}

TEST(Doubt, ConnectionsForEverySlotLeaveTheRangeAsItIs) {
  const std::string text =
      R"({"cluster": {"worker_type": "G.1X", "workers": 6}, "limits": {"db": {"connections": 20}},
    "sources": {"a": {"format": "parquet", "size": "20 GB"}}, "steps": [{"read": "a"}, {"write": "out", "format": "jdbc", "limit": "db"}]})";
  EXPECT_NEAR(
      Seconds(range_of(from_text(text)).low) / range_of(from_text(replaced(text, ": 20}", ": 2000}"))).low, 1,
      0.01);
}

TEST(Doubt, ThatOfPythonDoesNotGrowWithEveryMachine) {
  const Workload job = testing::fitted(testing::held_out_run("python_counts/days24"));
  const Prediction large = predict(job, {.worker_type = "G.2X", .workers = 100, .data_scale = 1000});
  EXPECT_LT(large.range.value_or(gluesim::predict::Range()).spark_time.high, 5 * large.spark_time);
}

}  // namespace

}  // namespace gluesim::whatif
