#pragma once

#include <cstdint>

namespace gluesim::sim {

/// Bits that depend on both keys, by SplitMix64.
inline std::uint64_t mix(std::uint64_t bits, std::uint64_t key) {
  bits += 0x9e3779b97f4a7c15 * (key + 1);
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// A number strictly between 0 and 1 that depends on its keys alone. Two simulations that ask in
/// different orders therefore still share their luck.
inline double keyed_uniform(std::uint64_t seed, std::uint64_t subject, std::uint64_t occasion) {
  const std::uint64_t bits = mix(mix(mix(0, seed), subject), occasion);
  return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52;
}

}  // namespace gluesim::sim
