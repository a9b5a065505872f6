#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "sql/binder.h"

// The parts of a join's condition. Their expressions are over the left input's columns, then the right's.
namespace tenon::sql {

/// One bound of `right time - left time`.
struct TimeBound {
  std::array<ExprPtr, 2> times;
  Int128 span_ns = 0;
  bool is_upper = false;
  bool is_open = false;
};

/// One of the parts that AND joins.
struct Conjunct {
  Span span;
  ExprPtr whole;
  /// Whether it reads each side.
  std::array<bool, 2> reads = {false, false};
  /// If it compares a value of the left with one of the right: the comparison, turned so that the left comes
  /// first, and the two values before they are converted.
  std::string comparison;
  std::array<ExprPtr, 2> operands;
  /// What it says about the gap between two times, if that is all that it says.
  std::vector<TimeBound> bounds;

  bool is_equality() const { return comparison == "=" || comparison == "is_not_distinct"; }
  bool is_inequality() const { return !comparison.empty() && !is_equality() && comparison != "<>"; }
};

Conjunct bind_conjunct(const Binder& pair, std::size_t left_width, const ast::Expression& condition);
/// A comparison that USING stands for.
Conjunct compare_columns(const Binder& pair, std::string comparison, std::array<ExprPtr, 2> operands,
                         Span span);

/// The tightest bounds on the gap between one time of each side.
struct TimeRange {
  TimeBound lower;
  TimeBound upper;
};

/// Takes out the conjuncts that bound a pair of times above and below, if some do. Of several pairs it takes
/// the one with the most watermarks. Refuses bounds that enclose nothing.
std::optional<TimeRange> take_time_range(const Binder& pair, std::vector<Conjunct>& conjuncts);

}  // namespace tenon::sql
