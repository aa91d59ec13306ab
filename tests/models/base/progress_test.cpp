#include "models/base/progress.h"

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "models/platform/parallel.h"
#include "models/whatif/load.h"
#include "models/whatif/sweep.h"

namespace gluesim {
namespace {

using ::testing::StartsWith;

TEST(Progress, ItsLineNamesTheOutermostWorkOfAParallelLoop) {
  Progress progress;
  const Ambient watched(&progress);
  const Activity reading("Reading", Bytes(3'000'000));
  for_each_index("Hidden", 10, [&](std::size_t /*index*/) { reading.advance(100'000); });
  while (progress.line().empty()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_THAT(progress.line(), StartsWith("Reading: 1 MB of 3 MB ("));
}

TEST(Progress, AStopEndsAParallelLoopAndWinsOverItsErrors) {
  Progress progress;
  const Ambient watched(&progress);
  std::atomic<int> begun = 0;
  const auto work = [&](std::size_t /*index*/) {
    ++begun;
    progress.stop();
    throw InputError("bad");
  };
  EXPECT_THROW(for_each_index(100'000, work), Stopped);
  EXPECT_LT(begun, 1000);
}

TEST(Progress, AStopEndsReadingAndASweepButNoLaterWork) {
  const std::vector<std::string> log = {"bench/accuracy/logs/star_join/G.1Xx5.zstd"};
  const whatif::LoadedJob job = whatif::load_job(log);
  {
    Progress progress;
    const Ambient watched(&progress);
    progress.stop();
    EXPECT_THROW(whatif::load_job(log), Stopped);
    EXPECT_THROW(whatif::sweep(job.workload), Stopped);
  }
  EXPECT_TRUE(whatif::predict(job.workload, {}).succeeds());
}

}  // namespace
}  // namespace gluesim
