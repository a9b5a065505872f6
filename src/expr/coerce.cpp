#include "expr/coerce.h"

#include <fmt/core.h>

#include "base/names.h"
#include "data/compare.h"
#include "data/text_parse.h"
#include "expr/convert.h"
#include "expr/routine.h"

namespace tenon::expr {
namespace {

using Combine = std::optional<Type> (*)(const Type&, const Type&);

std::string shown(const Type& type) { return printable(type.name(), 200); }

std::string shown(const Expr& expression) {
  return fmt::format("{} ({})", printable(to_sql(expression)), shown(expression.type));
}

Type common_number(const Type& a, const Type& b) {
  if (a.kind() == Kind::real || b.kind() == Kind::real) return Type::real();
  if (a.kind() == Kind::integer && b.kind() == Kind::integer) {
    const bool is_signed = a.is_signed() || b.is_signed();
    const auto bits = [&](const Type& type) {
      return type.precision() * (type.is_signed() == is_signed ? 1 : 2);
    };
    if (std::max(bits(a), bits(b)) <= 64) return Type::integer(std::max(bits(a), bits(b)), is_signed);
  }
  return decimal_type(std::max(whole_digits(a), whole_digits(b)), std::max(a.scale(), b.scale()));
}

std::optional<Type> combine_rows(const Type& a, const Type& b, Combine combine) {
  if (a.children().size() < b.children().size()) return combine_rows(b, a, combine);
  const auto sources = field_sources(b, a);
  if (!sources) return std::nullopt;
  std::vector<Field> fields(a.children().begin(), a.children().end());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto source = (*sources)[i];
    const auto type = source ? combine(fields[i].type, b.children()[*source].type) : fields[i].type;
    if (!type) return std::nullopt;
    fields[i].type = *type;
  }
  return Type::row(std::move(fields));
}

std::optional<Type> combine_nested(const Type& a, const Type& b, Combine combine) {
  if (a.kind() != b.kind() || !a.is_nested()) return std::nullopt;
  if (a.kind() == Kind::row) return combine_rows(a, b, combine);
  const auto element = combine(a.element(), b.element());
  if (!element) return std::nullopt;
  if (a.kind() == Kind::array) return Type::array(*element);
  return Type::map(element->children()[0].type, element->children()[1].type);
}

// The common type, unless that would round or overflow. Then a ROW of a coarse part and what that leaves
// over, which orders as the values do, and which every value of either type has.
std::optional<Type> comparison_type(const Type& a, const Type& b) {
  if (a.is_nested() && b.is_nested()) return combine_nested(a, b, comparison_type);
  std::optional<Type> common = common_type(a, b);
  if (!common) return common;
  const auto is_long = [](const Type& type) {
    return type.kind() == Kind::integer && type.precision() == 64;
  };
  if (common->kind() == Kind::real && (is_long(a) || is_long(b))) {
    return Type::row({{"nearest", Type::real()}, {"rest", Type::integer()}});
  }
  if (converts(a, *common) == Converts::always && converts(b, *common) == Converts::always) return common;
  if (common->is_timestamp()) return Type::row({{"date", Type::date()}, {"time", Type::time()}});
  return Type::row({{"whole", Type::decimal(Type::max_decimal_digits, 0)}, {"fraction", *common}});
}

[[noreturn]] void refuse_comparison(const Expr& value, const Type& other_type, const Expr* other) {
  std::string advice;
  const bool value_is_text = value.type.kind() == Kind::string;
  if (value_is_text && !other_type.is_nested()) {
    advice = fmt::format(" Write CAST({} AS {}).", printable(to_sql(value)), shown(other_type));
  } else if (other_type.kind() == Kind::string && !value.type.is_nested()) {
    advice = other != nullptr
                 ? fmt::format(" Write CAST({} AS {}).", printable(to_sql(*other)), shown(value.type))
                 : fmt::format(" Write CAST({} AS STRING).", printable(to_sql(value)));
  } else if ((value.type.is_number() && other_type.is_timestamp()) ||
             (value.type.is_timestamp() && other_type.is_number())) {
    advice =
        " For Unix time, declare the column as a TIMESTAMP, or use to_timestamp(seconds) or epoch_ms(ms).";
  }
  throw TypeError(fmt::format("Cannot compare {} with {}.{}", shown(value),
                              other != nullptr ? shown(*other) : shown(other_type), advice));
}

void adapt_constant(ExprPtr& value, const Type& other) {
  if (!is_constant(*value) || other.kind() == Kind::null || other.is_nested()) return;
  if (is_string_literal(*value)) value = read_literal(value, other);
  if (same_representation(value->type, other) || !common_type(value->type, other)) return;
  if (value->type.kind() == Kind::real && other.kind() == Kind::decimal) return;  // They compare as DOUBLE.
  value = adopt_type(value, other);
}

std::string cast_advice(const Type& from, const Type& to) {
  if (from.is_number() && to.is_instant())
    return " For Unix time, use to_timestamp(seconds) or epoch_ms(milliseconds).";
  if (from.is_number() && to.kind() == Kind::interval) return " Use to_seconds(n), or multiply an interval.";
  if (to.is_number() && !from.is_nested()) return " Use epoch(...) or epoch_ms(...).";
  if (from.kind() == Kind::row && to.kind() == Kind::row)
    return " Each field needs a place, by name or by position.";
  return "";
}

std::string cast_problem(const Type& from, const Type& to) {
  if (from.is_nested()) return "a part of it does not convert";
  if (from.kind() == Kind::string) return fmt::format("it is not a valid {}", to.name());
  return fmt::format("it is out of the range of {}", to.name());
}

ExprPtr make_cast(ExprPtr value, const Type& type, Fails fails) {
  if (value->type == type) return value;
  const Converts outcome = converts(value->type, type);
  if (outcome == Converts::never) {
    throw TypeError(
        fmt::format("Cannot cast {} to {}.{}", shown(*value), shown(type), cast_advice(value->type, type)));
  }
  const auto run = [fails, problem = cast_problem(value->type, type)](const Call& call) {
    return convert(call[0].repeated(call.rows()), call.type(), [&](std::size_t row) {
      if (fails == Fails::sometimes) call.fail(row, problem);
    });
  };
  return make_call(fails == Fails::sometimes ? "cast" : "try_cast", type, {std::move(value)},
                   {run, outcome == Converts::always ? Fails::never : fails});
}

ExprPtr to_comparison_type(ExprPtr value, const Type& type) {
  if (same_representation(value->type, type)) return value;
  if (!type.is_nested()) return cast(std::move(value), type);
  return make_call("comparable", type, {std::move(value)}, {[](const Call& call) {
                     return convert(call[0].shared(), call.type(), [](std::size_t) {});
                   }});
}

}  // namespace

ExprPtr cast(ExprPtr value, const Type& type) {
  const ColumnPtr literal = is_string_literal(*value) ? value->value : nullptr;
  ExprPtr result = make_cast(std::move(value), type, Fails::sometimes);
  if (literal && !is_constant(*result)) {
    throw TypeError(fmt::format("'{}' is not a valid {}.", printable(literal->text(0)), type.name()));
  }
  return result;
}

ExprPtr try_cast(ExprPtr value, const Type& type) { return make_cast(std::move(value), type, Fails::never); }

ExprPtr widen(ExprPtr value, const Type& type) {
  return same_representation(value->type, type) ? std::move(value) : cast(std::move(value), type);
}

std::optional<Type> common_type(const Type& a, const Type& b) {
  if (a == b || b.kind() == Kind::null) return a;
  if (a.kind() == Kind::null) return b;
  if (a.is_number() && b.is_number()) return common_number(a, b);
  if (a.is_instant() && b.is_instant()) {
    const int precision = std::max(a.precision(), b.precision());
    const bool has_zone = a.kind() == Kind::timestamptz || b.kind() == Kind::timestamptz;
    return has_zone ? Type::timestamptz(precision) : Type::timestamp(precision);
  }
  return combine_nested(a, b, common_type);
}

ExprPtr read_literal(const ExprPtr& literal, const Type& family) {
  const std::string_view text = trim_spaces(literal->value->text(0));
  if (family.is_instant()) {
    const auto moment = parse_moment(text);
    const int precision = moment && moment->clock_ns % ns_per_us != 0 ? 9 : 6;
    return cast(literal, family.kind() == Kind::timestamptz ? Type::timestamptz(precision)
                                                            : Type::timestamp(precision));
  }
  if (family.is_number() && family.kind() != Kind::real && parse_real(text)) return number_constant(text);
  return cast(literal, family);
}

ExprPtr adopt_type(const ExprPtr& expression, const Type& type) {
  if (!is_constant(*expression) || converts(expression->type, type) == Converts::never) return expression;
  const auto ignore = [](std::size_t) {};
  const ColumnPtr there = convert(expression->value, type, ignore);
  if (expression->value->is_null(0)) return constant(there);
  const ColumnPtr back = convert(there, expression->type, ignore);
  return std::is_eq(compare_values(*back, 0, *expression->value, 0)) ? constant(there) : expression;
}

Type unify(std::span<ExprPtr* const> values, std::string_view what) {
  Type type;
  const auto include = [&](const Expr& value) {
    const auto common = common_type(type, value.type);
    if (!common) {
      throw TypeError(fmt::format("{} need one type, but {} does not go with {}. Convert one with CAST.",
                                  what, shown(value), shown(type)));
    }
    type = *common;
  };
  // Literals come last, so that they take the others' type where they can: COALESCE(small, 0) stays small.
  const auto is_whole = [](const Expr& value) {
    return is_literal(value) && value.type.kind() == Kind::integer;
  };
  for (const ExprPtr* value : values) {
    if (!is_whole(**value) && !is_string_literal(**value)) include(**value);
  }
  for (const ExprPtr* value : values) {
    if (is_whole(**value)) include(type.is_number() ? *adopt_type(*value, type) : **value);
  }
  for (ExprPtr* value : values) {
    if (!is_string_literal(**value)) continue;
    if (type.is_number() || type.is_instant()) {
      *value = adopt_type(read_literal(*value, type), type);
    } else if (type.kind() != Kind::null) {
      *value = cast(*value, type);
    }
    include(**value);
  }
  for (ExprPtr* value : values) *value = widen(*value, type);
  return type;
}

Type unify(std::vector<ExprPtr>& values, std::string_view what) {
  std::vector<ExprPtr*> pointers;
  pointers.reserve(values.size());
  for (ExprPtr& value : values) pointers.push_back(&value);
  return unify(pointers, what);
}

Type prepare_comparison(ExprPtr& value, const Type& other) {
  adapt_constant(value, other);
  const auto type = comparison_type(other, value->type);
  if (!type) refuse_comparison(*value, other, nullptr);
  return *type;
}

Type prepare_comparison(ExprPtr& a, ExprPtr& b) {
  adapt_constant(b, a->type);
  adapt_constant(a, b->type);
  const auto type = comparison_type(a->type, b->type);
  if (!type) refuse_comparison(*a, b->type, b.get());
  return *type;
}

ColumnPtr as_comparable(const ColumnPtr& values, const Type& type) {
  return same_representation(values->type, type) ? values : convert(values, type, [](std::size_t) {});
}

void make_comparable(ExprPtr& a, ExprPtr& b) {
  const Type type = prepare_comparison(a, b);
  a = to_comparison_type(a, type);
  b = to_comparison_type(b, type);
}

}  // namespace tenon::expr
