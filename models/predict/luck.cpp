#include "models/predict/luck.h"

#include <algorithm>
#include <boost/random/mersenne_twister.hpp>
#include <boost/random/normal_distribution.hpp>

namespace gluesim::predict {

const Normals& normals() {
  static const Normals table = [] {
    boost::random::mt19937 engine;
    boost::random::normal_distribution<double> normal;
    constexpr std::size_t half = std::tuple_size_v<Normals> / 2;
    Normals values{};
    for (std::size_t i = 0; i < half; ++i) values[half + i] = -(values[i] = normal(engine));
    std::sort(values.begin(), values.end());
    return values;
  }();
  return table;
}

Strata::Strata(std::uint64_t key) {
  for (std::size_t i = 0; i < draw_count; ++i) {
    order_[i] = static_cast<std::uint8_t>(i);
    std::swap(order_[i], order_[sim::mix(key, i) % (i + 1)]);
  }
}

}  // namespace gluesim::predict
