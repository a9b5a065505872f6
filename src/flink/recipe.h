#pragma once

#include <span>
#include <string_view>

#include "flink/value.h"

namespace tenon::flink {

/// How Flink says one signature of a function.
struct Recipe {
  std::string_view function;
  /// A letter for each argument: `s` text, `i` an integer, `n` a number, `t` a timestamp or a date, `d` a
  /// date, `v` an interval, `a` an array, `m` a map, `.` anything; `+` a constant above zero, `c` a constant
  /// text that is not empty.
  std::string_view takes;
  /// `$0` is the first argument, `#0` the same as an operand, and `@0` the same as an INT.
  std::string_view sql;
  Grip grip = Grip::atom;
};

/// By the first recipe that fits the call, were it named `function`. Its text is empty if none does.
Value follow_recipe(std::span<const Recipe> recipes, std::string_view function, const expr::Expr& call,
                    const Values& arguments);

}  // namespace tenon::flink
