#include <cmath>
#include <numeric>

#include "data/compare.h"
#include "data/gather.h"
#include "expr/convert.h"
#include "expr/function.h"

namespace tenon::expr {
namespace {

/// Every comparison is one of two tests, perhaps of swapped operands, perhaps negated.
struct Test {
  bool is_equality = false;
  bool swaps = false;
  bool negates = false;
};

constexpr Test equality{.is_equality = true};

template <class A, class B>
bool is_less(A a, B b) {
  return a < b;
}

template <class A, class B>
bool is_equal(A a, B b) {
  return a == b;
}

// NaN is one value, above all others.
bool is_less(double a, double b) { return !(a >= b) && !std::isnan(a); }
bool is_equal(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

// Rounding keeps order, so the integer's own digits matter only when its nearest double is a tie.
bool is_less(std::int64_t a, double b) {
  const auto nearest = static_cast<double>(a);
  return nearest == b ? a < static_cast<Int128>(b) : is_less(nearest, b);
}
bool is_less(double a, std::int64_t b) {
  const auto nearest = static_cast<double>(b);
  return a == nearest ? static_cast<Int128>(a) < b : a < nearest;
}
bool is_equal(std::int64_t a, double b) { return static_cast<double>(a) == b && a == static_cast<Int128>(b); }
bool is_equal(double a, std::int64_t b) { return is_equal(b, a); }

template <class T>
auto reader(const Operand& operand) {
  const Column& column = operand.column();
  if constexpr (std::is_same_v<T, std::string_view>) {
    return [bytes = column.data.data(), offsets = column.offsets.data(),
            mask = operand.mask()](std::size_t row) {
      return T(bytes + offsets[row & mask], offsets[(row & mask) + 1] - offsets[row & mask]);
    };
  } else {
    return
        [values = column.values<T>(), mask = operand.mask()](std::size_t row) { return values[row & mask]; };
  }
}

template <class A, class B = A>
void test_rows(const Operand& left, const Operand& right, Test test, std::span<std::uint8_t> out) {
  const auto a = reader<A>(left);
  const auto b = reader<B>(right);
  if (test.is_equality) {
    for (std::size_t row = 0; row < out.size(); ++row) out[row] = is_equal(a(row), b(row)) != test.negates;
  } else {
    for (std::size_t row = 0; row < out.size(); ++row) out[row] = is_less(a(row), b(row)) != test.negates;
  }
}

void test_alike(const Operand& a, const Operand& b, Test test, std::span<std::uint8_t> out) {
  switch (a.type().layout()) {
    case Layout::byte: return test_rows<std::uint8_t>(a, b, test, out);
    case Layout::wide: return test_rows<Int128>(a, b, test, out);
    case Layout::text: return test_rows<std::string_view>(a, b, test, out);
    case Layout::word:
      if (a.type().kind() == Kind::real) return test_rows<double>(a, b, test, out);
      return a.type().is_uint64() ? test_rows<std::uint64_t>(a, b, test, out)
                                  : test_rows<std::int64_t>(a, b, test, out);
    default: break;
  }
  for (std::size_t row = 0; row < out.size(); ++row) {
    const auto order = compare_values(a.column(), a.at(row), b.column(), b.at(row));
    out[row] = (test.is_equality ? std::is_eq(order) : std::is_lt(order)) != test.negates;
  }
}

// Tests the values in a type that `prepare_comparison` gave, and pays no heed to NULLs.
std::shared_ptr<Column> test_values(const Operand& a, const Operand& b, const Type& type, Test test,
                                    std::size_t rows) {
  if (test.swaps) return test_values(b, a, type, {test.is_equality, false, test.negates}, rows);
  auto result = make_column(Type::boolean());
  const std::span out(result->resize<std::uint8_t>(rows), rows);
  const auto is_int64 = [](const Operand& operand) {
    return same_representation(operand.type(), Type::integer());
  };
  if (is_int64(a) && b.type().kind() == Kind::real) {
    test_rows<std::int64_t, double>(a, b, test, out);
  } else if (a.type().kind() == Kind::real && is_int64(b)) {
    test_rows<double, std::int64_t>(a, b, test, out);
  } else {
    test_alike(Operand(as_comparable(a.shared(), type)), Operand(as_comparable(b.shared(), type)), test, out);
  }
  return result;
}

// An equality's arguments can serve as keys. The others keep their own types where no plain one holds both.
Type prepare(Request& request, Test test) {
  Type type = prepare_comparison(request.arguments[0], request.arguments[1]);
  if ((test.is_equality && !test.negates) || !type.is_nested())
    make_comparable(request.arguments[0], request.arguments[1]);
  return type;
}

ExprPtr bind_comparison(Request& request) {
  const std::string_view name = request.name;
  const Test test{.is_equality = name == "=" || name == "<>",
                  .swaps = name == ">" || name == "<=",
                  .negates = name == "<>" || name == "<=" || name == ">="};
  const auto run = [test, type = prepare(request, test)](const Call& call) -> ColumnPtr {
    auto result = test_values(call[0], call[1], type, test, call.rows());
    inherit_nulls(*result, call.arguments());
    return result;
  };
  return request.finish(Type::boolean(), {run});
}

ExprPtr bind_not_distinct(Request& request) {
  const auto run = [type = prepare(request, equality)](const Call& call) -> ColumnPtr {
    auto result = test_values(call[0], call[1], type, equality, call.rows());
    auto* out = result->values<std::uint8_t>();
    for (std::size_t row = 0; row < call.rows(); ++row) {
      if (call[0].is_null(row) || call[1].is_null(row))
        out[row] = call[0].is_null(row) == call[1].is_null(row);
    }
    return result;
  };
  return request.finish(Type::boolean(), {run});
}

/// The candidates of IN. Constants of the value's own type are searched; each other is compared in turn.
class Candidates {
 public:
  explicit Candidates(Request& request) {
    constexpr std::size_t fewest_to_search = 16;
    const Type type = request.type(0);
    const auto constants = make_column(type);
    for (std::size_t i = 1; i < request.arguments.size(); ++i) {
      Type compared = prepare_comparison(request.arguments[i], type);
      const Expr& candidate = *request.arguments[i];
      if (request.arguments.size() > fewest_to_search && is_literal(candidate) &&
          same_representation(candidate.type, type)) {
        constants->append_rows(*candidate.value, 0, 1);
      } else {
        others_.push_back({i, std::move(compared)});
      }
    }
    order_.resize(constants->size);
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, [&](std::uint32_t a, std::uint32_t b) {
      return std::is_lt(compare_values(*constants, a, *constants, b));
    });
    constants_ = constants;
  }

  ColumnPtr operator()(const Call& call) const {
    auto result = make_column(Type::boolean());
    auto* found = result->resize<std::uint8_t>(call.rows());
    for (std::size_t row = 0; row < call.rows(); ++row)
      found[row] = !order_.empty() && holds(call[0].column(), call[0].at(row));
    for (const Other& other : others_) {
      const auto equal = test_values(call[0], call[other.argument], other.type, equality, call.rows());
      inherit_nulls(*equal, call.arguments().subspan(other.argument, 1));
      const auto* is_it = equal->values<std::uint8_t>();
      for (std::size_t row = 0, rows = call.rows(); row < rows; ++row) found[row] |= is_it[row];
    }
    for (const Other& other : others_) {
      if (!call[other.argument].column().may_have_nulls()) continue;
      for (std::size_t row = 0; row < call.rows(); ++row) {
        if (found[row] == 0 && call[other.argument].is_null(row)) result->set_null(row);
      }
    }
    inherit_nulls(*result, call.arguments().first(1));
    return result;
  }

 private:
  struct Other {
    std::size_t argument;
    Type type;
  };

  bool holds(const Column& values, std::size_t row) const {
    const auto order = [&](std::uint32_t constant) {
      return compare_values(*constants_, constant, values, row);
    };
    const auto at =
        std::ranges::partition_point(order_, [&](std::uint32_t i) { return std::is_lt(order(i)); });
    return at != order_.end() && std::is_eq(order(*at));
  }

  ColumnPtr constants_;
  std::vector<std::uint32_t> order_;
  std::vector<Other> others_;
};

ExprPtr bind_in(Request& request) {
  // A literal is read as what it is sought among: '2025-01-01' IN (shipped, paid).
  if (is_string_literal(*request.arguments[0])) prepare_comparison(request.arguments[0], request.type(1));
  Candidates candidates(request);
  return request.finish(Type::boolean(), {std::move(candidates)});
}

ExprPtr bind_nullif(Request& request) {
  const auto run = [type = prepare_comparison(request.arguments[1], request.type(0))](const Call& call) {
    const auto equal = test_values(call[0], call[1], type, equality, call.rows());
    inherit_nulls(*equal, call.arguments());
    const ColumnPtr null = null_column(call.type(), 1);
    Buffer<RowAddress> rows(call.rows());
    for (std::size_t row = 0; row < call.rows(); ++row) {
      rows[row] =
          equal->values<std::uint8_t>()[row] != 0 ? row_address(0, 0) : row_address(1, call[0].at(row));
    }
    return ColumnPtr(gather(call.type(), std::array{null.get(), &call[0].column()}, rows, Nulls::anywhere));
  };
  return request.finish(request.type(0), {run});
}

ExprPtr bind_extreme(Request& request) {
  const Type type = unify(request.arguments, "The arguments of " + std::string(request.name));
  const auto pick = [wants_least = request.name == "least"](Row& row) {
    std::size_t best = 0;
    for (std::size_t i = 1; i < row.argument_count(); ++i) {
      if (row.is_null(i)) continue;
      const auto order = compare_values(row.column(i), row.at(i), row.column(best), row.at(best));
      if (row.is_null(best) || (wants_least ? std::is_lt(order) : std::is_gt(order))) best = i;
    }
    row.result().append_rows(row.column(best), row.at(best), 1);
  };
  return request.finish(type, row_routine(pick, Fails::never, OnNull::call));
}

constexpr auto comparison_table = std::to_array<Function>({
    {"=", "any, any", bind_comparison},
    {"<> !=", "any, any", bind_comparison},
    {"<", "any, any", bind_comparison},
    {"<=", "any, any", bind_comparison},
    {">", "any, any", bind_comparison},
    {">=", "any, any", bind_comparison},
    {"is_not_distinct", "any, any", bind_not_distinct},
    {"in", "any, any, any...", bind_in},
    {"nullif", "any, any", bind_nullif},
    {"greatest", "any, any...", bind_extreme},
    {"least", "any, any...", bind_extreme},
});

}  // namespace

std::span<const Function> comparison_functions() { return comparison_table; }

}  // namespace tenon::expr
