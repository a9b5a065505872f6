#pragma once

#include <span>

#include "expr/coerce.h"
#include "expr/routine.h"

// How functions are listed, so that `call` can find them.
namespace tenon::expr {

/// A call whose arguments fit a signature, and have been converted to it.
struct Request {
  std::string_view name;
  std::vector<ExprPtr> arguments;

  const Type& type(std::size_t argument) const { return arguments[argument]->type; }
  /// Throws a TypeError that names `what` unless the argument is a string literal.
  std::string_view literal(std::size_t argument, std::string_view what) const;
  ExprPtr finish(Type result, Routine routine) {
    return make_call(name, std::move(result), std::move(arguments), std::move(routine));
  }
};

/// One signature of a function. The first that fits is taken.
///
/// `names` has the main spelling, then the others, with spaces between. `takes` lists the parameters, as
/// messages show them: BOOLEAN, STRING, DATE, TIME, INTERVAL, ARRAY, MAP and ROW take just that; BIGINT takes
/// any integer, DOUBLE any number and TIMESTAMP any timestamp or date, and convert it; `number`, `temporal`,
/// `scalar` and `any` take it as it is. `?` follows one that may be left out, and `...` one that may also be
/// repeated.
struct Function {
  using Bind = ExprPtr (*)(Request&);
  using PerRow = void (*)(Row&);

  /// One that works out its own type and routine.
  constexpr Function(std::string_view spellings, std::string_view parameters, Bind binder)
      : names(spellings), takes(parameters), bind(binder) {}
  /// One that always gives the default type of one kind, and NULL for a NULL.
  constexpr Function(std::string_view spellings, std::string_view parameters, Kind kind, PerRow function,
                     Fails may_fail = Fails::never)
      : names(spellings), takes(parameters), per_row(function), gives(kind), fails(may_fail) {}

  std::string_view names;
  std::string_view takes;
  Bind bind = nullptr;
  PerRow per_row = nullptr;
  Kind gives = Kind::null;
  Fails fails = Fails::never;
};

/// Removes the first of a list of names or parameters, and gives it.
std::string_view next_word(std::string_view& words);

std::span<const Function> arithmetic_functions();
std::span<const Function> comparison_functions();
std::span<const Function> logic_functions();
std::span<const Function> nested_functions();
std::span<const Function> number_functions();
std::span<const Function> pattern_functions();
std::span<const Function> text_functions();
std::span<const Function> time_functions();
std::span<const Function> time_arithmetic_functions();
std::span<const Function> time_format_functions();

}  // namespace tenon::expr
