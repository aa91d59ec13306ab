#include "models/spark/reducers.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gluesim::spark {
namespace {

/// Below this many keys for each reducer, a key's own size limits how evenly they divide.
constexpr double lumpy_below = 8;

/// The typical outcome of hashing few keys: Poisson quantiles, in a scattered order.
std::vector<double> few_keys(double keys_per_reducer, std::size_t reducers) {
  std::size_t stride = std::max<std::size_t>(1, reducers * 5 / 8);
  while (std::gcd(stride, reducers) != 1) ++stride;
  std::vector<double> keys(reducers);
  double chance = std::exp(-keys_per_reducer);
  double below = chance;
  int count = 0;
  for (std::size_t rank = 0; rank < reducers; ++rank) {
    while (below < (static_cast<double>(rank) + 0.5) / static_cast<double>(reducers)) {
      chance *= keys_per_reducer / ++count;
      below += chance;
    }
    keys[rank * stride % reducers] = rank + 1 == reducers ? std::max(count, 1) : count;
  }
  return keys;
}

/// Keys fall on reducers at random, so their sizes vary as the root of their number.
std::vector<double> relative_sizes(const std::vector<float>& recorded, std::size_t reducers) {
  if (recorded.size() == reducers) return {recorded.begin(), recorded.end()};
  std::vector<double> sizes(reducers, 1.0);
  if (recorded.size() < 2) return sizes;
  double variance = 0;
  for (const double size : recorded) variance += (size - 1) * (size - 1);
  variance /= static_cast<double>(recorded.size() - 1);
  const double ratio = static_cast<double>(reducers) / static_cast<double>(recorded.size());
  if (variance * ratio > 1 / lumpy_below) return few_keys(1 / (variance * ratio), reducers);
  const double widening = std::sqrt(ratio);
  for (std::size_t i = 0, from = 0; i < reducers; ++i, from = from + 1 == recorded.size() ? 0 : from + 1) {
    sizes[i] = std::max(0.0, 1 + (recorded[from] - 1) * widening);
  }
  return sizes;
}

/// A hash modulo a divisor of the recorded count is known. Otherwise any reducer is as likely.
std::size_t reducer_of(const workload::HotKey& key, std::size_t reducers, std::size_t recorded) {
  if (recorded % reducers == 0) return key.partition % reducers;
  return std::min(reducers - 1, (2 * std::size_t{key.partition} + 1) * reducers / (2 * recorded));
}

}  // namespace

std::vector<double> reducer_sizes(const workload::ShuffleSide& side, double bytes, int reducers,
                                  int recorded_reducers) {
  const bool as_recorded = std::ssize(side.unevenness) == reducers;
  std::vector<double> sizes = side.keys && *side.keys < lumpy_below * reducers && !as_recorded
                                  ? few_keys(*side.keys / reducers, reducers)
                                  : relative_sizes(side.unevenness, reducers);
  double hot_share = 0;
  for (const workload::HotKey& key : side.hot_keys) hot_share += key.share;
  const double sum = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  const double even_bytes = bytes * std::max(0.0, 1 - hot_share);
  for (double& size : sizes) size = sum > 0 ? size * even_bytes / sum : even_bytes / reducers;
  for (const workload::HotKey& key : side.hot_keys) {
    sizes[reducer_of(key, reducers, std::max(1, recorded_reducers))] += bytes * key.share;
  }
  return sizes;
}

}  // namespace gluesim::spark
