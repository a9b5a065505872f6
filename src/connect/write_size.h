#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <limits>

#include "base/limits.h"

namespace tenon::connect {

/// Chooses how much of a file to write with each call, by what each size has cost.
///
/// The kernel caches a write in pieces of memory as large as the write, and a few large ones are the least
/// work. But a virtual machine may have given its large free pieces back to its host. To get one again takes
/// ten times as long as the write, while the smaller ones that lie between are at hand.
class WriteSize {
 public:
  /// It divides `limits::aligned_write_bytes`.
  std::size_t bytes() const { return sizes[rung_]; }

  /// After each stretch of the file, with its processor time.
  void note(std::size_t bytes, std::chrono::nanoseconds took);

 private:
  static constexpr std::array sizes = {limits::aligned_write_bytes / 16, limits::aligned_write_bytes / 4,
                                       limits::aligned_write_bytes};

  /// It starts at the smallest size, which is the measure of the others.
  std::size_t rung_ = 0;
  double best_smallest_ns_per_byte_ = std::numeric_limits<double>::infinity();
  /// The stretches since it came to this size.
  std::size_t stay_ = 0;
  /// For each size, how many stretches to write before the next is tried.
  std::array<std::size_t, sizes.size() - 1> waits_ = {1, 1};
};

}  // namespace tenon::connect
