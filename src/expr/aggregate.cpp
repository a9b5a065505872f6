#include "expr/aggregate.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/names.h"

namespace tenon::expr {
namespace {

struct Spelling {
  std::string_view name;
  AggregateKind kind;
};

using enum AggregateKind;

constexpr auto spellings = std::to_array<Spelling>({
    {"count", count},
    {"count_if", count_if},
    {"countif", count_if},
    {"approx_count_distinct", approx_count_distinct},
    {"sum", sum},
    {"min", min},
    {"max", max},
    {"avg", avg},
    {"mean", avg},
    {"median", median},
    {"first", first},
    {"any_value", first},
    {"arbitrary", first},
    {"last", last},
    {"list", list},
    {"array_agg", list},
    {"set", set},
    {"stddev_pop", stddev_pop},
    {"stddev_samp", stddev_samp},
    {"stddev", stddev_samp},
    {"var_pop", var_pop},
    {"var_samp", var_samp},
    {"variance", var_samp},
});

const Spelling* find_spelling(std::string_view function) {
  const auto* found =
      std::ranges::find_if(spellings, [&](const Spelling& known) { return same_name(known.name, function); });
  return found == spellings.end() ? nullptr : found;
}

[[noreturn]] void refuse(std::string_view function, std::string_view wanted, const Expr& argument) {
  throw TypeError(fmt::format("{} takes {}, but {} is {}. Convert it with CAST.", function, wanted,
                              printable(to_sql(argument)), argument.type.name()));
}

bool is_on_a_clock(const Type& type) { return type.is_instant() || type.kind() == Kind::time; }

/// The argument in the type that the function works in.
ExprPtr converted(const Spelling& function, ExprPtr argument) {
  const Type type = argument->type;
  const bool is_untyped = type.kind() == Kind::null;
  switch (function.kind) {
    case count_if:
      if (type.kind() != Kind::boolean && !is_untyped) refuse(function.name, "a condition", *argument);
      return cast(std::move(argument), Type::boolean());
    case sum:
    case avg:
      if (is_untyped || type.kind() == Kind::boolean) return cast(std::move(argument), Type::integer());
      if (function.kind == avg && is_on_a_clock(type)) break;
      if (!type.is_number() && type.kind() != Kind::interval) {
        refuse(function.name, "a number or an interval", *argument);
      }
      return argument;
    case median: break;
    case stddev_pop:
    case stddev_samp:
    case var_pop:
    case var_samp:
      if (!type.is_number() && !is_untyped) refuse(function.name, "a number", *argument);
      return cast(std::move(argument), Type::real());
    default: return argument;
  }
  // The middle of two dates may be a noon.
  return type.kind() == Kind::date ? cast(std::move(argument), Type::timestamp()) : argument;
}

/// The type of a value that may lie between two of this type's.
Type with_every_digit(const Type& type) {
  if (!type.is_timestamp()) return type;
  const int digits = type.precision() > 6 ? 9 : 6;
  return type.kind() == Kind::timestamp ? Type::timestamp(digits) : Type::timestamptz(digits);
}

Type result_type(AggregateKind kind, const Type& argument) {
  switch (kind) {
    case count:
    case count_if:
    case count_distinct:
    case approx_count_distinct: return Type::integer();
    case sum:
      if (argument.kind() == Kind::decimal) return Type::decimal(Type::max_decimal_digits, argument.scale());
      return argument.kind() == Kind::integer && !argument.is_uint64() ? Type::integer() : argument;
    case avg: return argument.is_number() ? Type::real() : with_every_digit(argument);
    case median: return argument.kind() == Kind::integer ? Type::real() : with_every_digit(argument);
    case list:
    case set: return Type::array(argument);
    default: return argument;
  }
}

/// One spelling for each meaning: DISTINCT stays only where it changes a result and no other kind says it.
void settle_distinct(Aggregate& aggregate) {
  switch (aggregate.kind) {
    case count: aggregate.kind = count_distinct; break;
    case list: aggregate.kind = set; break;
    case approx_count_distinct:
    case min:
    case max:
    case first:
    case last:
    case set: break;
    default: aggregate.distinct = true;
  }
}

}  // namespace

bool is_aggregate_name(std::string_view function) { return find_spelling(function) != nullptr; }

Aggregate make_aggregate(std::string_view function, ExprPtr argument, bool distinct) {
  const Spelling* spelling = find_spelling(function);
  if (spelling == nullptr) throw TypeError(fmt::format("\"{}\" is not an aggregate.", printable(function)));
  Aggregate aggregate{.kind = spelling->kind, .type = Type::integer()};
  if (!argument) {
    if (spelling->kind == count && !distinct) return aggregate;
    throw TypeError(fmt::format("{0}({1}*) has no meaning. Name a value, as in {0}({1}amount).",
                                spelling->name, distinct ? "DISTINCT " : ""));
  }
  aggregate.argument = converted(*spelling, std::move(argument));
  if (distinct) settle_distinct(aggregate);
  aggregate.type = result_type(aggregate.kind, aggregate.argument->type);
  return aggregate;
}

}  // namespace tenon::expr
