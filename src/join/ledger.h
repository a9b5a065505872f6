#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "join/arrivals.h"
#include "tenon/rules.h"

namespace tenon::join {

using tenon::Counts;

/// Why a row was counted as it was. All but the first three count it as unmatched.
enum class Reason : std::uint8_t {
  matched,
  late,
  duplicate,
  null_key,
  null_time,
  condition_false,
  capacity,
  no_partner,  ///< It was released, or looked for a partner once, and had none.
  no_version_yet,
  outside_tolerance,
};

constexpr const char* reason_name(Reason reason) {
  constexpr std::array names = {
      "matched",         "late",     "duplicate",  "null_key",       "null_time",
      "condition_false", "capacity", "no_partner", "no_version_yet", "outside_tolerance"};
  return names[static_cast<std::size_t>(reason)];
}

/// Why a row with one of the flags that bar it from matching is unmatched.
constexpr Reason reason_for(std::uint8_t flags) {
  if ((flags & null_key) != 0) return Reason::null_key;
  return (flags & null_time) != 0 ? Reason::null_time : Reason::condition_false;
}

struct Decision {
  std::size_t side = 0;
  RowId row = no_row;
  Reason reason = Reason::matched;
  /// The row that it matched or only just missed, where the kernel knows of one.
  RowId partner = no_row;
};

/// Is told each decision of a kernel as it is taken. The shards of a kernel may call it at the same time.
class Observer {
 public:
  virtual ~Observer() = default;

  /// Once for each row, when the ledger counts it.
  virtual void decided(const Decision& decision) = 0;
  /// Two rows met in key and time, and failed the rest of ON.
  virtual void refused(RowId left_row, RowId right_row) = 0;
};

class Ledger {
 public:
  Ledger(std::size_t sides, Observer* observer) : counts_(sides), observer_(observer) {}

  void count_arrivals(std::size_t side, std::size_t rows) { counts_[side].rows += rows; }

  void settle(std::size_t side, RowId row, Reason reason, RowId partner = no_row) {
    Counts& counts = counts_[side];
    switch (reason) {
      case Reason::matched: ++counts.matched; break;
      case Reason::late: ++counts.late; break;
      case Reason::duplicate: ++counts.duplicate; break;
      default: ++counts.unmatched;
    }
    if (observer_ != nullptr) [[unlikely]] {
      observer_->decided({side, row, reason, partner});
    }
  }

  /// Counts a match if it is the row's first, with no branch on that, which would be hard to predict.
  void count_match(std::size_t side, RowId row, RowId partner, bool is_first) {
    counts_[side].matched += is_first ? 1 : 0;
    if (observer_ != nullptr) [[unlikely]] {
      if (is_first) observer_->decided({side, row, Reason::matched, partner});
    }
  }

  /// Counts an unmatched row if it never matched, likewise.
  void count_release(std::size_t side, RowId row, bool is_counted) {
    counts_[side].unmatched += is_counted ? 0 : 1;
    if (observer_ != nullptr) [[unlikely]] {
      if (!is_counted) observer_->decided({side, row, Reason::no_partner});
    }
  }

  /// For hot loops, which may count in bulk when no one observes.
  Counts& operator[](std::size_t side) { return counts_[side]; }
  Observer* observer() const { return observer_; }
  std::span<const Counts> counts() const { return counts_; }

 private:
  std::vector<Counts> counts_;
  Observer* observer_;
};

}  // namespace tenon::join
