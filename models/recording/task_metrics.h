#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "models/base/units.h"

namespace gluesim::recording {

struct TaskMetrics {
  Duration deserialize{}, run{}, cpu{}, gc{}, fetch_wait{}, shuffle_write_time{};
  Bytes input, shuffle_read, shuffle_written, output, result;
  std::int64_t input_records = 0, shuffle_read_records = 0, shuffle_written_records = 0, output_records = 0;
  std::int64_t shuffle_blocks = 0;
  Bytes memory_spilled, disk_spilled, peak_memory;
};

/// The same without loss, in less room, since tasks are most of a large log. A job of millions of tasks has
/// few that take over an hour or move over 4 GB, so only those keep 64 bits for each figure.
class PackedMetrics {
 public:
  PackedMetrics() = default;
  explicit PackedMetrics(const TaskMetrics& metrics) {
    auto narrow = narrow_.begin();
    std::uint64_t bits = 0;
    for (const std::uint64_t figure : std::bit_cast<std::array<std::uint64_t, figures>>(metrics)) {
      *narrow++ = static_cast<std::uint32_t>(figure);
      bits |= figure;
    }
    if (bits >> 32 != 0) wide_ = std::make_shared<const TaskMetrics>(metrics);
  }

  /// Inlined, so that a caller pays only for the figures that it reads.
  [[gnu::always_inline]] TaskMetrics unpack() const {
    if (wide_) [[unlikely]]
      return *wide_;
    const std::uint32_t* n = narrow_.data();
    return {Duration(n[0]), Duration(n[1]), Duration(n[2]), Duration(n[3]), Duration(n[4]),
            Duration(n[5]), Bytes(n[6]),    Bytes(n[7]),    Bytes(n[8]),    Bytes(n[9]),
            Bytes(n[10]),   n[11],          n[12],          n[13],          n[14],
            n[15],          Bytes(n[16]),   Bytes(n[17]),   Bytes(n[18])};
  }

 private:
  static constexpr std::size_t figures = 19;

  std::shared_ptr<const TaskMetrics> wide_;
  std::array<std::uint32_t, figures> narrow_{};
};

}  // namespace gluesim::recording
