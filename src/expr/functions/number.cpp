#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "expr/function.h"

namespace tenon::expr {
namespace {

enum class Rounding : std::uint8_t { nearest, down, up, towards_zero };

double round_whole(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::nearest: return std::round(value);
    case Rounding::down: return std::floor(value);
    case Rounding::up: return std::ceil(value);
    default: return std::trunc(value);
  }
}

double round_real(double value, std::int64_t digits, Rounding rounding) {
  if (digits == 0 || !std::isfinite(value)) return round_whole(value, rounding);
  const double factor = std::pow(10.0, std::fabs(static_cast<double>(digits)));
  const double rounded = digits > 0 ? round_whole(value * factor, rounding) / factor
                                    : round_whole(value / factor, rounding) * factor;
  if (std::isfinite(rounded)) return rounded;
  return digits > 0 ? value : 0;
}

Int128 divide(Int128 value, Int128 divisor, Rounding rounding) {
  switch (rounding) {
    case Rounding::nearest: return rounded_div(value, divisor);
    case Rounding::down: return floor_div(value, divisor);
    case Rounding::up: return -floor_div(-value, divisor);
    default: return value / divisor;
  }
}

void round_exact(Row& row, std::int64_t digits, Rounding rounding) {
  const int scale = row.column(0).type.scale();
  if (digits >= scale) return row.give_exact(row.exact(0));
  if (digits < scale - Type::max_decimal_digits) return row.give_exact(0);
  const Int128 kept = divide(row.exact(0), powers_of_ten[scale - digits], rounding);
  row.give_exact(digits < 0 ? kept * powers_of_ten[-digits] : kept);
}

Type widest(const Type& number) {
  return number.kind() == Kind::integer && !number.is_uint64() ? Type::integer() : number;
}

template <Rounding How>
ExprPtr bind_rounding(Request& request) {
  Type type = widest(request.type(0));
  const bool has_digits = request.arguments.size() > 1;
  if (type.kind() == Kind::integer && !has_digits) return request.arguments[0];
  if (type.kind() == Kind::decimal) {
    if (has_digits && !is_constant(*request.arguments[1])) {
      throw TypeError(fmt::format(
          "\"{}\" of a DECIMAL needs a constant number of digits. CAST the value to DOUBLE.", request.name));
    }
    const std::int64_t digits = has_digits ? request.arguments[1]->value->values<std::int64_t>()[0] : 0;
    type = decimal_type(whole_digits(type) + 1,
                        static_cast<int>(std::clamp<std::int64_t>(digits, 0, type.scale())));
  }
  const bool is_real = type.kind() == Kind::real;
  const auto round = [has_digits, is_real](Row& row) {
    const std::int64_t digits = has_digits ? row.integer(1) : 0;
    is_real ? row.give_real(round_real(row.real(0), digits, How)) : round_exact(row, digits, How);
  };
  return request.finish(type, row_routine(round, is_real || !has_digits ? Fails::never : Fails::sometimes));
}

template <class T>
ColumnPtr run_abs(const Call& call) {
  return map_values<T, T>(call, [](T value, T& out) {
    if constexpr (std::is_same_v<T, double>) {
      out = std::fabs(value);
      return Fault::none;
    } else {
      return __builtin_mul_overflow(value, value < 0 ? -1 : 1, &out) ? Fault::overflow : Fault::none;
    }
  });
}

ExprPtr bind_abs(Request& request) {
  const Type type = widest(request.type(0));
  if (!request.type(0).is_signed()) return request.arguments[0];
  if (type.kind() == Kind::integer) return request.finish(type, {run_abs<std::int64_t>, Fails::sometimes});
  return request.finish(type, {type.kind() == Kind::real ? run_abs<double> : run_abs<Int128>});
}

void logarithm(Row& row) { row.give_real(std::log10(row.real(1)) / std::log10(row.real(0))); }

constexpr auto number_table = std::to_array<Function>({
    {"abs", "number", bind_abs},
    {"sign", "DOUBLE", Kind::integer,
     [](Row& row) { row.give_integer(int{row.real(0) > 0} - int{row.real(0) < 0}); }},
    {"round", "number, BIGINT?", bind_rounding<Rounding::nearest>},
    {"trunc", "number, BIGINT?", bind_rounding<Rounding::towards_zero>},
    {"floor", "number", bind_rounding<Rounding::down>},
    {"ceil ceiling", "number", bind_rounding<Rounding::up>},
    {"sqrt", "DOUBLE", Kind::real, [](Row& row) { row.give_real(std::sqrt(row.real(0))); }},
    {"cbrt", "DOUBLE", Kind::real, [](Row& row) { row.give_real(std::cbrt(row.real(0))); }},
    {"pow power", "DOUBLE, DOUBLE", Kind::real,
     [](Row& row) { row.give_real(std::pow(row.real(0), row.real(1))); }},
    {"exp", "DOUBLE", Kind::real, [](Row& row) { row.give_real(std::exp(row.real(0))); }},
    {"ln", "DOUBLE", Kind::real, [](Row& row) { row.give_real(std::log(row.real(0))); }},
    {"log10 log", "DOUBLE", Kind::real, [](Row& row) { row.give_real(std::log10(row.real(0))); }},
    {"log2", "DOUBLE", Kind::real, [](Row& row) { row.give_real(std::log2(row.real(0))); }},
    {"log", "DOUBLE, DOUBLE", Kind::real, logarithm},
    {"pi", "", Kind::real, [](Row& row) { row.give_real(std::numbers::pi); }},
    {"sin", "DOUBLE", Kind::real, [](Row& row) { row.give_real(std::sin(row.real(0))); }},
    {"cos", "DOUBLE", Kind::real, [](Row& row) { row.give_real(std::cos(row.real(0))); }},
    {"tan", "DOUBLE", Kind::real, [](Row& row) { row.give_real(std::tan(row.real(0))); }},
    {"asin", "DOUBLE", Kind::real, [](Row& row) { row.give_real(std::asin(row.real(0))); }},
    {"acos", "DOUBLE", Kind::real, [](Row& row) { row.give_real(std::acos(row.real(0))); }},
    {"atan", "DOUBLE", Kind::real, [](Row& row) { row.give_real(std::atan(row.real(0))); }},
    {"atan2", "DOUBLE, DOUBLE", Kind::real,
     [](Row& row) { row.give_real(std::atan2(row.real(0), row.real(1))); }},
    {"radians", "DOUBLE", Kind::real,
     [](Row& row) { row.give_real(row.real(0) * (std::numbers::pi / 180)); }},
    {"degrees", "DOUBLE", Kind::real,
     [](Row& row) { row.give_real(row.real(0) * (180 / std::numbers::pi)); }},
    {"isnan", "DOUBLE", Kind::boolean, [](Row& row) { row.give_boolean(std::isnan(row.real(0))); }},
    {"isinf", "DOUBLE", Kind::boolean, [](Row& row) { row.give_boolean(std::isinf(row.real(0))); }},
    {"isfinite", "DOUBLE", Kind::boolean, [](Row& row) { row.give_boolean(std::isfinite(row.real(0))); }},
});

}  // namespace

std::span<const Function> number_functions() { return number_table; }

}  // namespace tenon::expr
