#include <fmt/core.h>

#include <bit>

#include "base/limits.h"
#include "base/names.h"
#include "data/gather.h"
#include "expr/routine.h"

namespace tenon::expr {
namespace {

Operand evaluate_reached(const Expr& expression, const Batch& batch, const std::uint8_t* reached,
                         std::vector<RowError>& errors) {
  switch (expression.form) {
    case Expr::Form::constant: return Operand(expression.value);
    case Expr::Form::column: {
      const ColumnPtr& values = batch.columns[expression.column];
      return Operand(values ? values : null_column(expression.type, 1));
    }
    case Expr::Form::call: break;
  }
  return Operand(expression.routine->run(Call(expression, batch, reached, errors)));
}

// A failure deep in an expression is a NULL there, which COALESCE and its kin would hide.
ColumnPtr without_failed_rows(const Column& values, std::span<const RowError> errors) {
  const ColumnPtr null = null_column(values.type, 1);
  const std::array parts{null.get(), &values};
  Buffer<RowAddress> rows(values.size);
  for (std::size_t row = 0; row < values.size; ++row) rows[row] = row_address(1, row);
  for (const RowError& error : errors) rows[error.row] = row_address(0, 0);
  return gather(values.type, parts, rows, Nulls::anywhere);
}

std::string out_of_range(const Type& type) {
  return fmt::format("overflow: the result is out of the range of {}", type.name());
}

void clear_value(Column& column, std::size_t row) {
  switch (column.type.layout()) {
    case Layout::byte: column.values<std::uint8_t>()[row] = 0; break;
    case Layout::wide: column.values<Int128>()[row] = 0; break;
    default: column.values<std::int64_t>()[row] = 0;
  }
}

}  // namespace

ColumnPtr Operand::repeated(std::size_t rows) const {
  return column_->size == rows ? column_ : take(*column_, Buffer<std::uint32_t>(rows, 0));
}

Call::Call(const Expr& expression, const Batch& batch, const std::uint8_t* reached,
           std::vector<RowError>& errors)
    : expression_(expression), batch_(batch), reached_(reached), errors_(errors) {
  if (expression.routine->is_lazy) return;
  arguments_.reserve(argument_count());
  for (const ExprPtr& argument : expression.arguments) {
    arguments_.push_back(evaluate_reached(*argument, batch, reached, errors));
  }
}

Buffer<std::uint8_t> Call::reached() const {
  Buffer<std::uint8_t> copy(rows());
  if (reached_ == nullptr) {
    std::memset(copy.data(), 1, rows());
  } else {
    std::memcpy(copy.data(), reached_, rows());
  }
  return copy;
}

Operand Call::evaluate(std::size_t argument, const Buffer<std::uint8_t>& reached) const {
  return evaluate_reached(*expression_.arguments[argument], batch_, reached.data(), errors_);
}

bool Call::has_null(std::size_t row) const {
  return std::ranges::any_of(arguments_, [row](const Operand& argument) { return argument.is_null(row); });
}

void Call::fail(std::size_t row, std::string_view reason) const {
  if (!reaches(row)) return;
  constexpr std::size_t longest_part = 200;
  std::string values;
  for (std::size_t i = 0; i < arguments_.size() && values.size() < longest_part; ++i) {
    if (expression_.arguments[i]->form == Expr::Form::constant) continue;
    values += values.empty() ? " for " : " and ";
    values += printable(literal_text(arguments_[i].column(), arguments_[i].at(row)));
  }
  errors_.push_back(
      {static_cast<std::uint32_t>(row),
       fmt::format("{} fails{}: {}", printable(to_sql(expression_), longest_part), values, reason)});
}

void Call::reject(Column& result, std::size_t row, Fault fault) const {
  result.set_null(row);
  clear_value(result, row);
  if (reaches(row) && !has_null(row))
    fail(row, fault == Fault::overflow ? out_of_range(type()) : "division by zero");
}

void inherit_nulls(Column& result, std::span<const Operand> operands) {
  const std::size_t words = (result.size + 63) / 64;
  for (const Operand& operand : operands) {
    const Buffer<std::uint64_t>& validity = operand.column().validity;
    if (validity.empty() || (operand.is_constant() && !operand.is_null(0))) continue;
    result.validity.resize(words, ~std::uint64_t{0});
    const std::size_t known = operand.is_constant() ? words : std::min(words, validity.size());
    for (std::size_t word = 0; word < known; ++word)
      result.validity[word] &= operand.is_constant() ? 0 : validity[word];
  }
  if (result.validity.size() == words && result.size % 64 != 0) {
    result.validity.back() |= ~std::uint64_t{0} << (result.size % 64);
  }
  for (std::size_t word = 0; word < result.validity.size(); ++word) {
    for (std::uint64_t nulls = ~result.validity[word]; nulls != 0; nulls &= nulls - 1) {
      clear_value(result, (word * 64) + std::countr_zero(nulls));
    }
  }
}

Int128 Row::exact(std::size_t argument) const {
  const Type& type = column(argument).type;
  if (type.kind() == Kind::decimal) return value<Int128>(argument);
  return type.is_uint64() ? Int128{value<std::uint64_t>(argument)} : Int128{integer(argument)};
}

void Row::give_text(std::string_view value) {
  if (has_room(value.size())) result_.append_text(value);
}

void Row::give_exact(Int128 value) {
  if (!range_of(result_.type).holds(value)) {
    overflow();
  } else if (result_.type.kind() == Kind::decimal) {
    result_.append_value(value);
  } else {
    result_.append_value(static_cast<std::int64_t>(value));
  }
}

void Row::give_nanoseconds(Int128 value) { give_exact(floor_div<Int128>(value, result_.type.tick_ns())); }

bool Row::has_room(Int128 bytes) {
  if (bytes <= limits::record_bytes) return true;
  fail(fmt::format("the result would pass the limit of {} bytes for a value", limits::record_bytes));
  return false;
}

void Row::overflow() { fail(out_of_range(result_.type)); }

ColumnPtr map_rows(const Call& call, FunctionRef<void(Row&)> function, OnNull on_null) {
  const bool skips_nulls =
      on_null == OnNull::give_null && std::ranges::any_of(call.arguments(), [](const Operand& argument) {
        return argument.column().may_have_nulls();
      });
  auto result = make_column(call.type());
  Row row(call, *result);
  for (std::size_t index = 0; index < call.rows(); ++index) {
    if (call.reaches(index) && !(skips_nulls && call.has_null(index))) {
      row.move_to(index);
      function(row);
    }
    if (result->size == index) result->append_null();
  }
  return result;
}

Routine row_routine(std::function<void(Row&)> function, Fails fails, OnNull on_null) {
  return {[function = std::move(function), on_null](const Call& call) {
            return map_rows(call, function, on_null);
          },
          fails};
}

ColumnPtr evaluate(const Expr& expression, const Batch& batch, std::vector<RowError>& errors) {
  if (batch.rows == 0) return make_column(expression.type);
  const std::size_t earlier = errors.size();
  ColumnPtr values = evaluate_reached(expression, batch, nullptr, errors).repeated(batch.rows);
  if (errors.size() == earlier) return values;
  return without_failed_rows(*values, std::span(errors).subspan(earlier));
}

}  // namespace tenon::expr
