#pragma once

#include <array>
#include <cstdint>

#include "sim/draw.h"

namespace gluesim::predict {

/// The third and the twenty-third of 25 stand at the 10th and 90th percentiles.
constexpr std::size_t draw_count = 25;
constexpr std::size_t low_rank = 2, high_rank = draw_count - 1 - low_rank;

/// Quantiles of the standard normal distribution, so that a draw is a look-up by its key.
using Normals = std::array<double, 1024>;
const Normals& normals();

/// A Latin hypercube: over the draws, each factor takes each twenty-fifth of its range once.
class Strata {
 public:
  explicit Strata(std::uint64_t key);
  double quantile(std::size_t draw) const { return (order_[draw] + 0.5) / draw_count; }
  double normal(std::size_t draw) const {
    return normals()[static_cast<std::size_t>(quantile(draw) * std::tuple_size_v<Normals>)];
  }

 private:
  std::array<std::uint8_t, draw_count> order_{};
};

}  // namespace gluesim::predict
