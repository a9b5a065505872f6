#pragma once

#include <cstdint>

// The choices and the counts that a join has, whether it is written in SQL or in C++.
namespace tenon {

/// What else happens to a late row, which is always counted, and goes to the dead letters if there are any.
enum class OnLate : std::uint8_t {
  unmatched,  ///< It matches nothing, and comes out at once if its side is preserved.
  match,      ///< In an interval join, it pairs with the rows that are still held.
  drop,
  fail,
};

/// What becomes of a second row of one key in a one-to-one join.
enum class OnDuplicate : std::uint8_t { drop, dead_letter, unmatched };

/// When a row is answered: once the other inputs have nothing more to give for now, or only once their
/// watermarks prove that the answer is final.
enum class Wait : std::uint8_t { caught_up, watermark };

/// Where an ASOF join looks for a partner. `nearest` looks both ways, and back on a tie.
enum class Direction : std::uint8_t { back, ahead, nearest };

/// What has become of the rows of one side of a join. Each row is counted once.
struct Counts {
  std::uint64_t rows = 0;
  std::uint64_t matched = 0;
  std::uint64_t unmatched = 0;
  std::uint64_t late = 0;
  std::uint64_t duplicate = 0;

  /// The rows that have not matched yet, and still can.
  std::uint64_t held() const { return rows - matched - unmatched - late - duplicate; }

  Counts& operator+=(const Counts& more) {
    rows += more.rows;
    matched += more.matched;
    unmatched += more.unmatched;
    late += more.late;
    duplicate += more.duplicate;
    return *this;
  }
  bool operator==(const Counts&) const = default;
};

}  // namespace tenon
