#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <span>

#include "base/alignment.h"
#include "base/function_ref.h"

namespace tenon {

/// Cuts memory into pieces, from short free stretches before long ones, and merges a piece that comes back
/// with its free neighbours. If each size were recycled on its own, each would keep all that it needed at its
/// busiest moment, and a long run's memory would creep up as one size after another met that moment.
///
/// One thread at a time may use it.
class PiecePool {
 public:
  static constexpr std::size_t smallest_bytes = 2048;
  static constexpr std::size_t largest_bytes = std::size_t{2} << 20;

  /// The size of the piece that holds so many bytes, which are between the smallest and the largest.
  static constexpr std::size_t piece_bytes(std::size_t bytes) {
    return rounded_up(bytes, std::bit_floor(bytes) >> step_bits);
  }

  /// At least twice the smallest piece, in whole cache lines. If it starts where the last ended, they merge.
  void add(std::span<char> memory);

  /// The size is one that `piece_bytes` gives. Returns null if no free stretch is long enough.
  void* take(std::size_t bytes);
  void give_back(void* piece) noexcept;

  /// The pool keeps nothing of its own in these.
  void visit_free_stretches(FunctionRef<void(std::span<char>)> visit) const;

 private:
  struct Header;

  /// Eight sizes to each doubling, so that rounding up adds at most an eighth.
  static constexpr int step_bits = 3;
  static constexpr std::size_t doublings = std::countr_zero(largest_bytes / smallest_bytes);

  Header** list_for(std::size_t bytes);
  void link(Header& stretch);
  void unlink(Header& stretch);

  /// For each size of piece, the free stretches that hold it and no larger one, the last freed first.
  std::array<Header*, (doublings << step_bits) + 1> free_{};
  /// Marks the end of the memory that was added last.
  Header* end_ = nullptr;
};

}  // namespace tenon
