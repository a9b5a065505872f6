#include "join/time_sorter.h"

#include <numeric>

namespace tenon::join {

std::span<const std::uint32_t> TimeOrder::sort() {
  const std::size_t count = times_.size();
  const Time* times = times_.data();
  for (Buffer<std::uint32_t>& order : order_) order.resize(count);
  std::iota(order_[0].begin(), order_[0].end(), 0);

  constexpr std::size_t fewest_for_radix = 64;
  if (count < fewest_for_radix) {
    std::ranges::sort(order_[0], {}, [times](std::uint32_t i) { return std::pair(times[i], i); });
    return order_[0];
  }

  // Only the bits that differ are sorted: those below the span, and above the coarsest unit.
  Time least = end_of_time;
  Time greatest = start_of_time;
  std::uint64_t differing = 0;
  for (std::size_t i = 0; i < count; ++i) {
    least = std::min(least, times[i]);
    greatest = std::max(greatest, times[i]);
    differing |= static_cast<std::uint64_t>(times[i] ^ times[0]);
  }
  if (differing == 0) return order_[0];
  const auto base = static_cast<std::uint64_t>(least);
  const int low = std::countr_zero(differing);
  const int bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(greatest) - base)) - low;
  const int widest_digit = std::min(static_cast<int>(std::bit_width(count)), 11);
  const int passes = (bits + widest_digit - 1) / widest_digit;
  const int digit_bits = (bits + passes - 1) / passes;
  const std::uint64_t mask = (std::uint64_t{1} << digit_bits) - 1;

  for (int pass = 0; pass < passes; ++pass) {
    const int shift = low + (pass * digit_bits);
    const auto digit = [=](std::size_t i) {
      return ((static_cast<std::uint64_t>(times[i]) - base) >> shift) & mask;
    };
    counts_.clear();
    counts_.resize(mask + 1, 0);
    std::uint32_t* next = counts_.data();
    for (std::size_t i = 0; i < count; ++i) ++next[digit(i)];
    std::exclusive_scan(counts_.begin(), counts_.end(), counts_.begin(), std::uint32_t{0});
    std::uint32_t* out = order_[1].data();
    for (const std::uint32_t i : order_[0]) out[next[digit(i)]++] = i;
    order_[0].swap(order_[1]);
  }
  return order_[0];
}

std::size_t TimeOrder::allocated_bytes() const {
  return times_.allocated_bytes() + order_[0].allocated_bytes() + order_[1].allocated_bytes() +
         counts_.allocated_bytes();
}

}  // namespace tenon::join
