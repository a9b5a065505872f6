#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"

namespace tenon::explain {

/// A join of a plan, of any kind.
struct JoinView {
  const plan::Node* node = nullptr;
  /// All but one of the three are null.
  const plan::Join* pairs = nullptr;
  const plan::AggregateJoin* aggregates = nullptr;
  const plan::Lookup* lookup = nullptr;
  std::span<const plan::JoinSide> sides;

  bool is(join::Family family) const { return pairs != nullptr && pairs->rules.family == family; }
  bool is_timed() const { return aggregates != nullptr || (pairs != nullptr && pairs->rules.is_timed()); }
  /// What is tested on a pair of rows; it may be null.
  expr::ExprPtr condition() const;

  /// Such as `the interval join of o and p`.
  std::string name() const;
  /// The names of the sides but this one.
  std::string others(std::size_t side) const;
  /// A part of a side's key, as SQL.
  std::string key_part(std::size_t side, std::size_t part) const;
  /// A span in the ticks of its times, for people.
  std::string span(Int128 ticks) const;
  /// How far apart two of its times are.
  std::string gap(Time a, Time b) const;
};

/// By their numbers.
std::vector<JoinView> joins_of(const plan::Plan& plan);

/// An expression as it may stand in a message.
std::string shown_sql(const expr::ExprPtr& expression);

/// An expression over a side's columns, with the side's name before each.
std::string qualified(const plan::JoinSide& side, const expr::ExprPtr& expression);

}  // namespace tenon::explain
