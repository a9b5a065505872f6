#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/function_ref.h"
#include "data/column.h"

namespace tenon::expr {

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;

/// What a call does to a batch, with whatever it worked out beforehand, such as a compiled pattern.
class Routine;

/// A typed expression over the columns of a batch. It is constant, and any thread may evaluate it.
struct Expr {
  enum class Form : std::uint8_t { column, constant, call };

  Form form = Form::constant;
  Type type;
  /// A column's name, for people; a call's function in lower case, under its main spelling.
  std::string name;
  /// The input that a column is known by, if any.
  std::string table;
  std::size_t column = 0;
  /// A constant's one row.
  ColumnPtr value;
  /// Already converted to types that the function takes.
  std::vector<ExprPtr> arguments;
  std::shared_ptr<const Routine> routine;
};

/// An unknown function, or arguments that it does not take. The front end adds the place.
class TypeError : public UsageError {
 public:
  using UsageError::UsageError;
};

ExprPtr column(std::size_t index, Type type, std::string name, std::string table = {});
ExprPtr constant(ColumnPtr one_row);
ExprPtr null_constant(Type type = {});
ExprPtr boolean_constant(bool value);
ExprPtr integer_constant(std::int64_t value);
ExprPtr string_constant(std::string_view value);
ExprPtr interval_constant(std::int64_t span_ns);
/// A number as SQL writes it: BIGINT if it is whole and fits, DECIMAL if it has no exponent and fits, else
/// DOUBLE.
ExprPtr number_constant(std::string_view digits);

/// Resolves a function, converts its arguments and folds constants. A string constant converts to any type
/// that it spells. Besides the functions that have names in SQL there are:
///
///     + - * / // % || = <> < <= > >= is_not_distinct  (two arguments)
///     negate not is_null is_not_null  (one)
///     and or coalesce array row  (any number)
///     like(text, pattern [, escape])    ilike(text, pattern [, escape])
///     in(value, candidates...)          case(when, then, when, then..., otherwise)
///     field(row, 'name')                subscript(array or map, index or key)
///     named_row('name', value...)       map{}(key, value...), which is MAP {key: value}
///     add_months(time, months)          timezone('zone', time), which is AT TIME ZONE
///     date_part('part', time), which is EXTRACT
///
/// A string constant that does not spell its type is a TypeError at once. Any other constant that fails stays
/// a call, because it may yet be put in a branch that no row reaches: see `check_constants`.
ExprPtr call(std::string_view function, std::vector<ExprPtr> arguments);

/// Every spelling that `call` takes.
std::vector<std::string> function_names();

/// Throws a TypeError if a constant that every row would reach fails, such as `1 // 0`. It is for a whole
/// expression, not for a part of one.
void check_constants(const Expr& expression);

/// The call "cast", or the value itself if it has the type. A row that does not convert is an error.
ExprPtr cast(ExprPtr value, const Type& type);
ExprPtr try_cast(ExprPtr value, const Type& type);

/// The type that holds the values of both, as UNION ALL and CASE need it, if there is one.
std::optional<Type> common_type(const Type& a, const Type& b);

/// Converts both to one type in which they are equal exactly when they are equal as SQL values, as `=` does.
/// Types that hold their values alike, such as INTEGER and BIGINT, are left as they are. Where no plain type
/// holds both exactly, as for BIGINT and DOUBLE, the one type is a ROW of two parts that orders as they do.
void make_comparable(ExprPtr& a, ExprPtr& b);

/// Calls back with each column that it reads.
void for_each_column(const Expr& expression, FunctionRef<void(std::size_t)> visit);
/// The expression with each column replaced by another expression of the same type.
ExprPtr replace_columns(const ExprPtr& expression, FunctionRef<ExprPtr(const Expr& column)> replacement);
bool same_expression(const Expr& a, const Expr& b);
/// Whether some row could make it fail.
bool can_fail(const Expr& expression);
std::string to_sql(const Expr& expression);

/// A row for which an expression has no value, such as an overflow. The message shows the values at fault.
struct RowError {
  std::uint32_t row = 0;
  std::string message;
};

/// One value for each row. A row that fails is NULL in the result, and is added to `errors`, perhaps more
/// than once. CASE, COALESCE, AND and OR do not fail in an argument that the row does not reach. A
/// column that the batch leaves out is NULL.
ColumnPtr evaluate(const Expr& expression, const Batch& batch, std::vector<RowError>& errors);

}  // namespace tenon::expr
