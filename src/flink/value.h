#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "expr/aggregate.h"
#include "expr/expr.h"
#include "flink/script.h"

// Expressions as Flink SQL, with the meaning that they have here.
namespace tenon::flink {

/// How tightly an expression holds together.
enum class Grip : std::uint8_t { or_, and_, not_, comparison, sum, product, atom };

enum class Bound : std::uint8_t { none, window_start, window_end };

struct Value {
  /// Empty for a column that nothing uses.
  std::string sql;
  Grip grip = Grip::atom;
  /// Flink may give it another type than ours, as INT to `1`.
  bool is_loose = false;
  /// What Flink knows as this value's event time, if anything: the value itself, or a copy cut to
  /// milliseconds.
  std::string clock;
  /// Whether Flink knows it as a bound of a window.
  Bound bound = Bound::none;
  /// For a row whose fields are at hand one by one.
  std::vector<Value> fields;

  /// In parentheses unless it holds together at least so tightly.
  std::string within(Grip needed) const { return grip < needed ? "(" + sql + ")" : sql; }
};

using Values = std::vector<Value>;

/// `columns` are those that the expression names by position.
Value value_of(const expr::Expr& expression, std::span<const Value> columns, Script& script);
Value constant_value(const Column& column, std::size_t row);
Value null_value(const Type& type);

/// With exactly that type, which is its own.
Value exact(const Value& value, const Type& type);
/// No longer an event time. A sink takes only one, and a union all or none.
Value without_clock(const Value& value);

Value cast_value(const Value& value, const Type& from, const Type& to, bool tries, Script& script);
/// Text such as `2025-01-31T09:30:00Z` in the form that Flink casts.
std::string plain_time_text(const std::string& text);

/// A call that is no operator and no cast.
Value function_value(const expr::Expr& call, const Values& arguments, Script& script);
/// The same for the functions and operators of times. Its text is empty if the call is none of them.
Value time_value(const expr::Expr& call, const Values& arguments);
[[noreturn]] void refuse_call(const expr::Expr& call, std::string_view why);

/// `argument` is empty for `count(*)`. `over` is the OVER clause with a space before it, or empty in a group.
Value aggregate_value(const expr::Aggregate& aggregate, const Value& argument, const std::string& over,
                      Script& script);
/// The aggregate over just the one row.
Value aggregate_of_one(const expr::Aggregate& aggregate, const Value& argument);

std::optional<std::int64_t> constant_word(const expr::Expr& value);
std::optional<std::string_view> constant_text(const expr::Expr& value);

}  // namespace tenon::flink
