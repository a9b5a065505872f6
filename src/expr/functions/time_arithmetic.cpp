#include <cmath>

#include "expr/function.h"

namespace tenon::expr {
namespace {

// The result of two times is worked out in 128 bits, where nothing overflows, and then checked.
template <class Operation>
ColumnPtr map_times(const Call& call, Operation operation) {
  return map_pairs<Time, Time, Time>(call,
                                     [operation, range = range_of(call.type())](Time a, Time b, Time& out) {
                                       const Int128 result = operation(a, b);
                                       out = static_cast<Time>(result);
                                       return range.holds(result) ? Fault::none : Fault::overflow;
                                     });
}

int sign_of(const Request& request) { return request.name == "-" ? -1 : 1; }

// Adds or subtracts an amount that is in the result's own ticks.
ExprPtr bind_sum(Request& request, Type type) {
  const auto run = [sign = sign_of(request)](const Call& call) {
    return map_times(call, [sign](Time a, Time b) { return a + (Int128{b} * sign); });
  };
  return request.finish(std::move(type), {run, Fails::sometimes});
}

ExprPtr bind_shift(Request& request) { return bind_sum(request, request.type(0)); }

ExprPtr bind_timestamp_shift(Request& request) {
  const Expr& span = *request.arguments[1];
  const bool needs_nanoseconds = is_constant(span) && span.value->values<Time>()[0] % ns_per_us != 0;
  const int precision = needs_nanoseconds || request.type(0).tick_ns() == 1 ? 9 : 6;
  const Type type =
      request.type(0).kind() == Kind::timestamp ? Type::timestamp(precision) : Type::timestamptz(precision);
  request.arguments[0] = widen(request.arguments[0], type);
  if (precision == 9) return bind_sum(request, type);
  const auto run = [sign = sign_of(request)](const Call& call) {
    return map_times(call,
                     [sign](Time time, Time span_ns) { return Int128{time} + (span_ns / ns_per_us * sign); });
  };
  return request.finish(type, {run, Fails::sometimes});
}

ExprPtr bind_clock_shift(Request& request) {
  const auto run = [sign = sign_of(request)](const Call& call) {
    return map_times(call, [sign](Time clock, Time span) {
      return floor_mod(clock + (span % ns_per_day * sign), ns_per_day);
    });
  };
  return request.finish(Type::time(), {run});
}

ExprPtr bind_date_and_time(Request& request) {
  return request.finish(Type::timestamp(), {[](const Call& call) {
                          return map_times(call, [](Time day, Time clock) {
                            return (Int128{day} * (ns_per_day / ns_per_us)) + (clock / ns_per_us);
                          });
                        }});
}

ExprPtr bind_days_between(Request& request) { return bind_sum(request, Type::integer()); }

ExprPtr bind_span_between(Request& request) {
  const auto run = [](const Call& call) {
    return map_times(call, [a_tick = call[0].type().tick_ns(), b_tick = call[1].type().tick_ns()](
                               Time a, Time b) { return (Int128{a} * a_tick) - (Int128{b} * b_tick); });
  };
  return request.finish(Type::interval(), {run, Fails::sometimes});
}

// Exact for an integer or a decimal, to the nearest nanosecond.
void scale_span(Row& row, bool divides) {
  const Int128 span = row.integer(0);
  const Type& type = row.column(1).type;
  if (divides && (type.kind() == Kind::real ? row.real(1) == 0 : row.exact(1) == 0))
    return row.fail("division by zero");
  if (type.kind() == Kind::real) {
    const double scaled =
        divides ? static_cast<double>(span) / row.real(1) : static_cast<double>(span) * row.real(1);
    return std::fabs(scaled) < 0x1p63 ? row.give_exact(std::llround(scaled)) : row.overflow();
  }
  Int128 numerator = row.exact(1);
  Int128 denominator = powers_of_ten[type.scale()];
  if (divides) std::swap(numerator, denominator);
  if (__builtin_mul_overflow(denominator < 0 ? -span : span, numerator, &numerator)) return row.overflow();
  row.give_exact(rounded_div(numerator, denominator < 0 ? -denominator : denominator));
}

void multiply_span(Row& row) { scale_span(row, false); }
void divide_span(Row& row) { scale_span(row, true); }
void negate_span(Row& row) { row.give_exact(-row.nanoseconds(0)); }
void span_size(Row& row) { row.give_exact(row.integer(0) < 0 ? -row.nanoseconds(0) : row.nanoseconds(0)); }

ExprPtr bind_swapped(Request& request) {
  return call(request.name, {request.arguments[1], request.arguments[0]});
}

void is_within(Row& row) {
  const Int128 gap = row.nanoseconds(1) - row.nanoseconds(2);
  row.give_boolean((gap < 0 ? -gap : gap) <= row.integer(0));
}

constexpr auto time_arithmetic_table = std::to_array<Function>({
    {"+ date_add", "TIMESTAMP, INTERVAL", bind_timestamp_shift},
    {"+", "INTERVAL, TIMESTAMP", bind_swapped},
    {"+ date_add", "DATE, BIGINT", bind_shift},
    {"+", "BIGINT, DATE", bind_swapped},
    {"+", "DATE, TIME", bind_date_and_time},
    {"+", "TIME, DATE", bind_swapped},
    {"+", "TIME, INTERVAL", bind_clock_shift},
    {"+", "INTERVAL, TIME", bind_swapped},
    {"+", "INTERVAL, INTERVAL", bind_shift},
    {"-", "DATE, DATE", bind_days_between},
    {"-", "TIMESTAMP, TIMESTAMP", bind_span_between},
    {"-", "TIMESTAMP, INTERVAL", bind_timestamp_shift},
    {"-", "DATE, BIGINT", bind_shift},
    {"-", "TIME, TIME", bind_span_between},
    {"-", "TIME, INTERVAL", bind_clock_shift},
    {"-", "INTERVAL, INTERVAL", bind_shift},
    {"*", "INTERVAL, number", Kind::interval, multiply_span, Fails::sometimes},
    {"*", "number, INTERVAL", bind_swapped},
    {"/", "INTERVAL, number", Kind::interval, divide_span, Fails::sometimes},
    {"negate", "INTERVAL", Kind::interval, negate_span, Fails::sometimes},
    {"abs", "INTERVAL", Kind::interval, span_size, Fails::sometimes},
    {"date_diff_within", "INTERVAL, TIMESTAMP, TIMESTAMP", Kind::boolean, is_within},
});

}  // namespace

std::span<const Function> time_arithmetic_functions() { return time_arithmetic_table; }

}  // namespace tenon::expr
