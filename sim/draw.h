#pragma once

#include <cstdint>
#include <initializer_list>

namespace gluesim::sim {

/// A number strictly between 0 and 1 that depends on its keys alone. Two simulations that ask in
/// different orders therefore still share their luck. The mixing is SplitMix64's.
inline double keyed_uniform(std::uint64_t seed, std::uint64_t subject, std::uint64_t occasion) {
  std::uint64_t bits = 0;
  for (const std::uint64_t key : {seed, subject, occasion}) {
    bits += key + 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    bits ^= bits >> 31;
  }
  return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52;
}

}  // namespace gluesim::sim
