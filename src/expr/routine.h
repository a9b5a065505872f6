#pragma once

#include <functional>
#include <span>

#include "expr/expr.h"
#include "expr/ranges.h"

// What a function sees while it runs.
namespace tenon::expr {

/// An argument's values: one for each row, or one for all of them, so that a constant is never repeated.
class Operand {
 public:
  explicit Operand(ColumnPtr column)
      : column_(std::move(column)), mask_(column_->size == 1 ? 0 : ~std::size_t{0}) {}

  const Column& column() const { return *column_; }
  const ColumnPtr& shared() const { return column_; }
  const Type& type() const { return column_->type; }
  bool is_constant() const { return mask_ == 0; }
  /// A row's position in the column is `row & mask()`.
  std::size_t mask() const { return mask_; }
  std::size_t at(std::size_t row) const { return row & mask_; }
  bool is_null(std::size_t row) const { return column_->is_null(at(row)); }
  /// The column with a value for each row.
  ColumnPtr repeated(std::size_t rows) const;

 private:
  ColumnPtr column_;
  std::size_t mask_;
};

enum class Fault : std::uint8_t { none, overflow, division_by_zero };

/// One call at work on one batch, which has at least one row.
///
/// A branch of CASE and its kin is given the whole batch, with a byte for each row that says whether the row
/// reaches it. So nothing is copied: a cheap function computes every row, a costly one skips those that do
/// not reach it, and neither reports their failures.
class Call {
 public:
  /// `reached` is null if every row is.
  Call(const Expr& expression, const Batch& batch, const std::uint8_t* reached,
       std::vector<RowError>& errors);

  const Type& type() const { return expression_.type; }
  std::size_t rows() const { return batch_.rows; }
  std::size_t argument_count() const { return expression_.arguments.size(); }
  bool reaches(std::size_t row) const { return reached_ == nullptr || reached_[row] != 0; }
  /// A byte for each row: 1 if it reaches this call.
  Buffer<std::uint8_t> reached() const;

  /// The arguments of a routine that is not lazy.
  const Operand& operator[](std::size_t argument) const { return arguments_[argument]; }
  std::span<const Operand> arguments() const { return arguments_; }
  /// An argument of a lazy routine, for the rows that reach it.
  Operand evaluate(std::size_t argument, const Buffer<std::uint8_t>& reached) const;

  bool has_null(std::size_t row) const;
  void fail(std::size_t row, std::string_view reason) const;
  /// Makes a row of a fixed-size result NULL, and fails it unless an argument is NULL there.
  void reject(Column& result, std::size_t row, Fault fault) const;

 private:
  const Expr& expression_;
  const Batch& batch_;
  const std::uint8_t* reached_;
  std::vector<RowError>& errors_;
  std::vector<Operand> arguments_;
};

enum class Fails : std::uint8_t { never, sometimes };

class Routine {
 public:
  /// Gives a value for each row, or one for all.
  std::function<ColumnPtr(const Call&)> run;
  Fails fails = Fails::never;
  /// It evaluates its arguments itself, and only the first is sure to be reached.
  bool is_lazy = false;
};

/// A call, or its value if it reads no column and does not fail.
ExprPtr make_call(std::string_view name, Type type, std::vector<ExprPtr> arguments, Routine routine);

/// Makes a fixed-size result NULL wherever an operand is.
void inherit_nulls(Column& result, std::span<const Operand> operands);

/// The hot loop for one argument. `Fault operation(A, Result&)` also sees the zeros that NULLs hold.
template <class Result, class A, class Operation>
ColumnPtr map_values(const Call& call, Operation operation) {
  auto result = make_column(call.type());
  const std::size_t rows = call.rows();
  Result* out = result->resize<Result>(rows);
  const A* a = call[0].column().values<A>();
  const std::size_t a_mask = call[0].mask();
  for (std::size_t row = 0; row < rows; ++row) {
    const Fault fault = operation(a[row & a_mask], out[row]);
    if (fault != Fault::none) [[unlikely]] {
      call.reject(*result, row, fault);
    }
  }
  inherit_nulls(*result, call.arguments());
  return result;
}

/// The hot loop for two arguments: `Fault operation(A, B, Result&)`.
template <class Result, class A, class B, class Operation>
ColumnPtr map_pairs(const Call& call, Operation operation) {
  auto result = make_column(call.type());
  const std::size_t rows = call.rows();
  Result* out = result->resize<Result>(rows);
  const A* a = call[0].column().values<A>();
  const B* b = call[1].column().values<B>();
  const std::size_t a_mask = call[0].mask();
  const std::size_t b_mask = call[1].mask();
  for (std::size_t row = 0; row < rows; ++row) {
    const Fault fault = operation(a[row & a_mask], b[row & b_mask], out[row]);
    if (fault != Fault::none) [[unlikely]] {
      call.reject(*result, row, fault);
    }
  }
  inherit_nulls(*result, call.arguments());
  return result;
}

/// One row of a call, for functions whose work outweighs an indirect call. The function gives one result or
/// fails; if it does neither, the result is NULL.
class Row {
 public:
  Row(const Call& call, Column& result) : call_(call), result_(result) {}

  std::size_t argument_count() const { return call_.argument_count(); }
  const Column& column(std::size_t argument) const { return call_[argument].column(); }
  /// The row's position in an argument's column.
  std::size_t at(std::size_t argument) const { return call_[argument].at(index_); }
  bool is_null(std::size_t argument) const { return call_[argument].is_null(index_); }
  std::string_view text(std::size_t argument) const { return column(argument).text(at(argument)); }
  std::int64_t integer(std::size_t argument) const { return value<std::int64_t>(argument); }
  double real(std::size_t argument) const { return value<double>(argument); }
  /// An integer of any type, or a decimal without its point.
  Int128 exact(std::size_t argument) const;
  /// A date, time, timestamp or interval.
  Int128 nanoseconds(std::size_t argument) const {
    return Int128{integer(argument)} * column(argument).type.tick_ns();
  }

  /// An empty string whose memory lasts from row to row.
  std::string& scratch() {
    scratch_.clear();
    return scratch_;
  }

  /// For a function that appends its result itself.
  Column& result() { return result_; }
  void give_boolean(bool value) { result_.append_value<std::uint8_t>(value ? 1 : 0); }
  void give_integer(std::int64_t value) { result_.append_value(value); }
  void give_real(double value) { result_.append_value(value); }
  /// These three fail if the result's type cannot hold the value.
  void give_text(std::string_view value);
  void give_exact(Int128 value);
  /// Rounds down to the result's tick.
  void give_nanoseconds(Int128 value);
  /// Whether a text of this size may be made. If not, the row fails.
  bool has_room(Int128 bytes);
  void fail(std::string_view reason) { call_.fail(index_, reason); }
  void overflow();

  std::size_t index() const { return index_; }
  void move_to(std::size_t index) { index_ = index; }

 private:
  template <class T>
  T value(std::size_t argument) const {
    return column(argument).values<T>()[at(argument)];
  }

  const Call& call_;
  Column& result_;
  std::size_t index_ = 0;
  std::string scratch_;
};

enum class OnNull : std::uint8_t { give_null, call };

/// Runs a function on each row that reaches the call.
ColumnPtr map_rows(const Call& call, FunctionRef<void(Row&)> function, OnNull on_null = OnNull::give_null);
Routine row_routine(std::function<void(Row&)> function, Fails fails, OnNull on_null = OnNull::give_null);

/// A value as a SQL literal.
std::string literal_text(const Column& column, std::size_t row);

}  // namespace tenon::expr
