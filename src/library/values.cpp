#include "library/values.h"

#include <fmt/core.h>

#include "base/names.h"
#include "data/text.h"
#include "expr/convert.h"
#include "expr/ranges.h"
#include "format/unicode.h"

namespace tenon::detail {
namespace {

std::int64_t ticks_of(Duration span) { return span.count(); }
template <class Span>
std::int64_t ticks_of(std::chrono::sys_time<Span> time) {
  return time.time_since_epoch().count();
}

void append(Column& column, std::monostate /*null*/) { column.append_null(); }
void append(Column& column, bool value) { column.append_value<std::uint8_t>(value ? 1 : 0); }
void append(Column& column, std::string_view text) { column.append_text(text); }
template <class T>
  requires requires(T time) { ticks_of(time); }
void append(Column& column, T time) {
  column.append_value(ticks_of(time));
}
template <class Number>
  requires std::is_arithmetic_v<Number>
void append(Column& column, Number number) {
  column.append_value(number);
}

std::string misfit(const Column& column, std::size_t row, const Type& type) {
  return fmt::format("\"{}\" is not a {}", printable(value_text(column, row)), printable(type.name()));
}

}  // namespace

const SqlVariant& variant_of(const SqlValue& value) { return value.value_; }

std::string append_value(Column& column, const SqlValue& given) {
  return std::visit(
      [&column]<class T>(const T& value) -> std::string {
        if constexpr (std::is_same_v<T, std::string_view>) {
          if (!format::is_utf8(value)) return "the text is not valid UTF-8";
        }
        const Type own_type = type_of<T>();
        if constexpr (requires { ticks_of(value); }) {
          if (!expr::range_of(own_type).holds(ticks_of(value)))
            return "it is out of the range of " + own_type.name();
        }
        if (own_type == column.type || own_type.kind() == Kind::null) {
          append(column, value);
          return {};
        }
        const auto own = make_column(own_type);
        append(*own, value);
        bool fits = expr::converts(own_type, column.type) != expr::Converts::never;
        const ColumnPtr cast =
            fits ? expr::convert(own, column.type, [&fits](std::size_t) { fits = false; }) : nullptr;
        if (!fits) return misfit(*own, 0, column.type);
        column.append_rows(*cast, 0, 1);
        return {};
      },
      variant_of(given));
}

ColumnPtr converted(const ColumnPtr& column, const Type& type, std::string_view name) {
  if (column->type == type) return column;
  if (expr::converts(column->type, type) == expr::Converts::never) {
    throw Error(fmt::format("the column \"{}\" is {}, which can't be read as {}", printable(name),
                            printable(column->type.name()), type.name()));
  }
  return expr::convert(column, type, [&](std::size_t row) {
    throw Error(fmt::format("column \"{}\": {}", printable(name), misfit(*column, row, type)));
  });
}

}  // namespace tenon::detail
