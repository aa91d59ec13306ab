#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/base/units.h"

namespace gluesim::cli {

/// From seconds or dollars to a percentage of a picture's width or height.
class Axis {
 public:
  enum class Unit : std::uint8_t { seconds, dollars };
  struct Tick {
    double place = 0;
    std::string text;
  };

  /// From zero to `length`.
  static Axis linear(Duration length);
  /// With a margin around the values. There must be one.
  static Axis logarithmic(const std::vector<double>& values, Unit unit);

  /// It lies outside 0 to 100 for a value that is off the axis.
  double place(double value) const;
  double place(Duration time) const { return place(to_seconds(time)); }
  double place(Usd cost) const { return place(cost.dollars); }
  /// At round values, far enough apart for their words on a phone.
  std::vector<Tick> ticks() const;

 private:
  Axis(double least, double most, Unit unit) : least_(least), most_(most), unit_(unit) {}

  double least_, most_;  ///< An axis from zero is linear.
  Unit unit_;
};

}  // namespace gluesim::cli
