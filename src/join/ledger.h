#pragma once

#include <cstdint>

namespace tenon::join {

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

}  // namespace tenon::join
