#include <gtest/gtest.h>

#include <vector>

#include "models/whatif/explain/timeline.h"

namespace gluesim::whatif {
namespace {

using namespace std::chrono_literals;

TEST(Level, AChangeAtAPeriodsEndBelongsToTheNext) {
  const std::vector<Time> ends{10s, 10s, 20s, 25s};
  Level level(ends);
  level.hold(18s, 40s, 1);
  level.hold(4s, 10s, 2);
  std::vector<double> areas, lasts;
  for (const Level::Period& period : level.periods()) {
    areas.push_back(period.area);
    lasts.push_back(period.last);
  }
  EXPECT_EQ(areas, (std::vector<double>{12, 0, 2, 5}));
  EXPECT_EQ(lasts, (std::vector<double>{2, 2, 1, 1}));
}

}  // namespace

}  // namespace gluesim::whatif
