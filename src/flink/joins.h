#pragma once

#include <array>

#include "flink/select.h"
#include "flink/uses.h"

namespace tenon::flink {

using Sides = std::array<Select, 2>;

Select join_select(const plan::Join& join, Sides sides, Script& script);
Select lookup_select(const plan::Lookup& lookup, Select left, Script& script);
Select aggregate_join_select(const plan::AggregateJoin& join, std::vector<Select> branches, const Uses& uses,
                             const Schema& schema, Script& script);

/// Two sides on their way to one FROM clause.
class Pairing {
 public:
  /// `kind` is such as "keyed".
  Pairing(std::string_view kind, const std::array<plan::JoinSide, 2>& planned, join::JoinType type,
          Sides inputs, Script& script);

  /// Makes each side a table or a view, and gives it its alias. `as_of` is a column of the left side.
  void name_sides(std::optional<std::size_t> as_of = std::nullopt);
  /// From here on the sides are named.
  Value value(join::Side side, const plan::ExprPtr& expression) const;
  void compare_keys();
  /// Those of each side, and then the one over both.
  void add_conditions(const plan::ExprPtr& on_pair);
  void add_pair_condition(const plan::ExprPtr& on_pair);
  void drop_clocks(join::Side side);
  Select finish();

  /// As the subject of a sentence.
  const std::string step;
  join::JoinType type;
  Sides sides;
  std::vector<std::string> conditions;
  /// For each side, a column that is never NULL in a pair.
  std::array<std::optional<std::size_t>, 2> markers;
  /// How many of each side's columns are the plan's. Any others are the export's own.
  std::array<std::size_t, 2> widths;

 private:
  Values pair_columns() const;

  const std::array<plan::JoinSide, 2>& planned_;
  Script& script_;
};

/// ASOF, LATEST and ALL joins, and those on a primary key.
Select enrichment_select(const plan::Join& join, Pairing pairing, Script& script);

}  // namespace tenon::flink
