#pragma once

#include <cstddef>
#include <functional>

namespace gluesim::inputs::events {

/// Three steps that each piece of a stream goes through, in a slot that the caller keeps.
struct Legs {
  std::function<bool(std::size_t slot)> read;   ///< One at a time. False when there is no piece.
  std::function<void(std::size_t slot)> parse;  ///< Several at once.
  std::function<void(std::size_t slot)> merge;  ///< In the order of reading, on the calling thread.
};

inline constexpr std::size_t slots_per_thread = 3;

/// Runs until `read` has no more, and throws what a step threw. One thread reads and parses all that a slot
/// ever holds, and one merges. With TBB's pipeline, the slots and the merged state moved from one core's
/// cache to the other's, and two cores were hardly faster than one.
void relay(int threads, const Legs& legs);

}  // namespace gluesim::inputs::events
