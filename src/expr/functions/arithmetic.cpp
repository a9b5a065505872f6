#include <fmt/core.h>

#include <cmath>

#include "expr/function.h"

namespace tenon::expr {
namespace {

Fault overflow_if(bool overflows) { return overflows ? Fault::overflow : Fault::none; }

// Each operator on exact numbers, then on doubles.
struct Add {
  template <class T>
  Fault operator()(T a, T b, T& out) const {
    return overflow_if(__builtin_add_overflow(a, b, &out));
  }
  Fault operator()(double a, double b, double& out) const {
    out = a + b;
    return Fault::none;
  }
};

struct Subtract {
  template <class T>
  Fault operator()(T a, T b, T& out) const {
    return overflow_if(__builtin_sub_overflow(a, b, &out));
  }
  Fault operator()(double a, double b, double& out) const {
    out = a - b;
    return Fault::none;
  }
};

struct Multiply {
  template <class T>
  Fault operator()(T a, T b, T& out) const {
    return overflow_if(__builtin_mul_overflow(a, b, &out));
  }
  Fault operator()(double a, double b, double& out) const {
    out = a * b;
    return Fault::none;
  }
};

// The processor traps on the least BIGINT divided by -1, even for the remainder.
template <class T>
bool is_minus_one(T value) {
  return std::is_same_v<T, std::int64_t> && value == static_cast<T>(-1);
}

struct Quotient {
  template <class T>
  Fault operator()(T a, T b, T& out) const {
    if (b == 0) return Fault::division_by_zero;
    if (is_minus_one(b)) return Subtract()(T{0}, a, out);
    out = a / b;
    return Fault::none;
  }
};

struct Remainder {
  template <class T>
  Fault operator()(T a, T b, T& out) const {
    if (b == 0) return Fault::division_by_zero;
    out = is_minus_one(b) ? 0 : a % b;
    return Fault::none;
  }
  Fault operator()(double a, double b, double& out) const {
    out = std::fmod(a, b);
    return Fault::none;
  }
};

template <class Operation>
ColumnPtr run(const Call& call) {
  const Type& type = call.type();
  if (type.kind() == Kind::real) return map_pairs<double, double, double>(call, Operation());
  if (type.is_uint64()) return map_pairs<std::uint64_t, std::uint64_t, std::uint64_t>(call, Operation());
  if (type.kind() == Kind::integer)
    return map_pairs<std::int64_t, std::int64_t, std::int64_t>(call, Operation());
  return map_pairs<Int128, Int128, Int128>(call, [range = range_of(type)](Int128 a, Int128 b, Int128& out) {
    const Fault fault = Operation()(a, b, out);
    return fault != Fault::none ? fault : overflow_if(!range.holds(out));
  });
}

bool has(const Request& request, Kind kind) {
  return request.type(0).kind() == kind || request.type(1).kind() == kind;
}

// The type for two operands of which neither is a decimal, or one is a double.
Type plain_type(Request& request) {
  if (has(request, Kind::real)) return Type::real();
  if (!request.type(0).is_uint64() && !request.type(1).is_uint64()) return Type::integer();
  Type uint64 = Type::integer(64, false);
  for (ExprPtr& argument : request.arguments) argument = adopt_type(argument, uint64);
  if (request.type(0).is_signed() || request.type(1).is_signed())
    return Type::decimal(Type::max_decimal_digits, 0);
  return uint64;
}

bool is_decimal(const Request& request) { return has(request, Kind::decimal) && !has(request, Kind::real); }

ExprPtr finish_in(Request& request, const Type& type, Routine routine) {
  for (ExprPtr& argument : request.arguments) argument = widen(argument, type);
  return request.finish(type, std::move(routine));
}

Fails fails_unless_real(const Type& type) {
  return type.kind() == Kind::real ? Fails::never : Fails::sometimes;
}

// Only a decimal that has been cut to 38 digits can overflow.
Fails overflows(const Type& type) {
  const bool has_room = type.kind() == Kind::decimal && type.precision() < Type::max_decimal_digits;
  return has_room ? Fails::never : fails_unless_real(type);
}

Type aligned_type(Request& request, int carry) {
  if (!is_decimal(request)) return plain_type(request);
  const Type& a = request.type(0);
  const Type& b = request.type(1);
  return decimal_type(std::max(whole_digits(a), whole_digits(b)) + carry, std::max(a.scale(), b.scale()));
}

template <class Operation>
ExprPtr bind_sum(Request& request) {
  const Type type = aligned_type(request, 1);
  return finish_in(request, type, {run<Operation>, overflows(type)});
}

ExprPtr bind_product(Request& request) {
  if (!is_decimal(request)) return bind_sum<Multiply>(request);
  const int scale = request.type(0).scale() + request.type(1).scale();
  if (scale > Type::max_decimal_digits) {
    throw TypeError(
        fmt::format("The product of {} and {} would have {} digits after the point, and the limit is {}. "
                    "Round one of them, or CAST it to DOUBLE.",
                    request.type(0).name(), request.type(1).name(), scale, Type::max_decimal_digits));
  }
  const Type type = decimal_type(whole_digits(request.type(0)) + whole_digits(request.type(1)), scale);
  for (ExprPtr& factor : request.arguments) {
    factor = widen(factor, decimal_type(whole_digits(factor->type), factor->type.scale()));
  }
  return request.finish(type, {run<Multiply>, overflows(type)});
}

ExprPtr bind_division(Request& request) {
  return request.finish(Type::real(), {[](const Call& call) {
                          return map_pairs<double, double, double>(call, [](double a, double b, double& out) {
                            out = a / b;
                            return Fault::none;
                          });
                        }});
}

ExprPtr bind_quotient(Request& request) {
  const Type type = has(request, Kind::decimal) ? Type::real() : plain_type(request);
  return finish_in(request, type, {run<Quotient>, Fails::sometimes});
}

ExprPtr bind_remainder(Request& request) {
  const Type type = aligned_type(request, 0);
  return finish_in(request, type, {run<Remainder>, fails_unless_real(type)});
}

template <class T>
ColumnPtr negate(const Call& call) {
  return map_values<T, T>(call, [](T value, T& out) {
    if constexpr (std::is_same_v<T, std::int64_t>) return Subtract()(T{0}, value, out);
    out = -value;
    return Fault::none;
  });
}

ExprPtr bind_negation(Request& request) {
  const Type type = request.type(0);
  if (type.kind() == Kind::real) return request.finish(type, {negate<double>});
  if (type.kind() == Kind::decimal || type.is_uint64()) {
    return finish_in(request, decimal_type(whole_digits(type), type.scale()), {negate<Int128>});
  }
  return request.finish(Type::integer(), {negate<std::int64_t>, Fails::sometimes});
}

constexpr auto arithmetic_table = std::to_array<Function>({
    {"+", "number, number", bind_sum<Add>},
    {"-", "number, number", bind_sum<Subtract>},
    {"*", "number, number", bind_product},
    {"/", "DOUBLE, DOUBLE", bind_division},
    {"//", "number, number", bind_quotient},
    {"% mod", "number, number", bind_remainder},
    {"negate", "number", bind_negation},
});

}  // namespace

std::span<const Function> arithmetic_functions() { return arithmetic_table; }

}  // namespace tenon::expr
