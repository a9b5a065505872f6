#pragma once

#include <string_view>

#include "expr/expr.h"

namespace tenon::expr {

enum class AggregateKind : std::uint8_t {
  count,
  count_if,
  count_distinct,
  approx_count_distinct,
  sum,
  min,
  max,
  avg,
  median,
  first,
  last,
  list,
  set,
  stddev_pop,
  stddev_samp,
  var_pop,
  var_samp,
};

struct Aggregate {
  AggregateKind kind = AggregateKind::count;
  /// Null for `count(*)`.
  ExprPtr argument;
  /// Whether equal values count once, as in `sum(DISTINCT x)`.
  bool distinct = false;
  Type type;
};

bool is_aggregate_name(std::string_view function);

/// Throws a TypeError if the function does not take the argument.
Aggregate make_aggregate(std::string_view function, ExprPtr argument, bool distinct);

}  // namespace tenon::expr
