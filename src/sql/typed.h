#pragma once

#include <map>
#include <span>
#include <vector>

#include "expr/coerce.h"
#include "sql/compile.h"

// Work on typed expressions that several parts of the binder need.
namespace tenon::sql {

using expr::ExprPtr;

bool is_column(const expr::Expr& value);
bool is_among(const expr::Expr& value, std::span<const ExprPtr> candidates);
/// Whether it reads a column at `first` or after it.
bool reads_from(const expr::Expr& value, std::size_t first);
/// The expression over a row in which each of its columns stands `by` places later. Null stays null.
ExprPtr shift_columns(const ExprPtr& value, std::ptrdiff_t by);

/// All the conditions at once; null if there are none that can be false.
ExprPtr conjunction(std::vector<ExprPtr> conditions);
/// COALESCE, with the arguments of one inside it spliced in.
ExprPtr first_present(const ExprPtr& a, const ExprPtr& b);
/// Converts the values to the one type in which they are equal exactly when SQL holds them equal.
void make_key_type(std::span<ExprPtr> values);

/// The one row of an expression that reads no column.
ColumnPtr constant_value(const expr::Expr& value, Span span);
/// The value of a constant integer or interval, if it is one of that kind and not NULL.
std::optional<std::int64_t> constant_word(const expr::Expr& value, Kind kind);

/// Converts dates and timestamps to one timestamp type, whose digits also hold each of the spans. Gives the
/// length of its tick.
std::int64_t make_time_type(std::span<ExprPtr> times, std::span<const Int128> spans_ns);

/// Turns expressions over the input of a step that aggregates into expressions over its result.
class Substitution {
 public:
  /// `otherwise` ends the sentence "The column x ..." for a column that the result does not have.
  explicit Substitution(std::string otherwise) : otherwise_(std::move(otherwise)) {}

  void explain_missing(std::string otherwise) { otherwise_ = std::move(otherwise); }
  /// Of two for one expression, the first holds.
  void add(const ExprPtr& from, const ExprPtr& to);
  void add(std::size_t column, const ExprPtr& to) { columns_.emplace(column, to); }
  ExprPtr apply(const ExprPtr& value, Span span) const;

 private:
  std::map<std::size_t, ExprPtr> columns_;
  std::vector<std::pair<ExprPtr, ExprPtr>> calls_;
  std::string otherwise_;
};

}  // namespace tenon::sql
