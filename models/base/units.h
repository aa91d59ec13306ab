#pragma once

#include <cmath>
#include <compare>
#include <cstdint>

#include "sim/time.h"

namespace gluesim {

class Bytes {
 public:
  constexpr Bytes() = default;
  constexpr explicit Bytes(std::int64_t count) : count_(count) {}
  static Bytes nearest(double count) { return Bytes(std::llrint(count)); }

  constexpr std::int64_t count() const { return count_; }
  constexpr double real() const { return static_cast<double>(count_); }

  constexpr auto operator<=>(const Bytes&) const = default;
  constexpr Bytes& operator+=(Bytes other) { return *this = *this + other; }
  friend constexpr Bytes operator+(Bytes a, Bytes b) { return Bytes(a.count_ + b.count_); }
  friend constexpr Bytes operator-(Bytes a, Bytes b) { return Bytes(a.count_ - b.count_); }
  friend Bytes operator*(Bytes size, double factor) { return nearest(size.real() * factor); }
  /// Truncates, as Spark's arithmetic on longs does.
  friend constexpr Bytes operator/(Bytes size, std::int64_t parts) { return Bytes(size.count_ / parts); }
  friend constexpr double operator/(Bytes a, Bytes b) { return a.real() / b.real(); }

 private:
  std::int64_t count_ = 0;
};

constexpr Bytes kib(std::int64_t count) { return Bytes(count << 10); }
constexpr Bytes mib(std::int64_t count) { return Bytes(count << 20); }
constexpr Bytes gib(std::int64_t count) { return Bytes(count << 30); }

struct Usd {
  double dollars = 0;

  constexpr auto operator<=>(const Usd&) const = default;
  friend constexpr Usd operator+(Usd a, Usd b) { return {a.dollars + b.dollars}; }
  friend constexpr Usd operator-(Usd a, Usd b) { return {a.dollars - b.dollars}; }
  friend constexpr Usd operator*(Usd price, double factor) { return {price.dollars * factor}; }
};

}  // namespace gluesim
