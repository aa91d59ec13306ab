#include <gtest/gtest.h>

#include <numeric>
#include <stdexcept>
#include <vector>

#include "models/inputs/event_log/relay.h"

namespace gluesim::inputs::events {
namespace {

/// Counts to 2,000 through the relay, and returns what was merged. Each step throws at its own number.
std::vector<int> counted(int threads, int bad_read = -1, int bad_parse = -1, int bad_merge = -1) {
  std::vector<int> slots(threads * slots_per_thread), merged;
  int next = 0;
  const auto checked = [](int number, int bad) {
    return number == bad ? throw std::runtime_error("bad") : number;
  };
  relay(threads, {.read = [&](std::size_t slot) { return (slots[slot] = checked(next++, bad_read)) < 2000; },
                  .parse = [&](std::size_t slot) { slots[slot] = -checked(slots[slot], bad_parse); },
                  .merge = [&](std::size_t slot) { merged.push_back(checked(-slots[slot], bad_merge)); }});
  return merged;
}

TEST(Relay, ThreadsMergeEveryPieceOnceAndInOrder) {
  std::vector<int> all(2000);
  std::iota(all.begin(), all.end(), 0);
  for (const int threads : {1, 2}) EXPECT_EQ(counted(threads), all);
}

TEST(Relay, ThreadsStopAtAnErrorInAnyStep) {
  for (int bad = 0; bad < 2000; bad += 333) {
    EXPECT_THROW(counted(2, bad), std::runtime_error);
    EXPECT_THROW(counted(2, -1, bad), std::runtime_error);
    EXPECT_THROW(counted(2, -1, -1, bad), std::runtime_error);
  }
}

}  // namespace

}  // namespace gluesim::inputs::events
