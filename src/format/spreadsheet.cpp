#include "format/spreadsheet.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/text.h"

namespace tenon::format {
namespace {

bool starts_formula(std::string_view text) {
  // Some locales take the full-width forms too.
  constexpr std::array<std::string_view, 8> signs = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n\""), text.size()));
  return std::ranges::any_of(signs, [text](std::string_view sign) { return text.starts_with(sign); });
}

// A spreadsheet that expects semicolons heeds no quote that opens within its field, so a cell may begin
// there.
std::string guarded(std::string_view text) {
  std::string safe;
  while (true) {
    if (starts_formula(text)) safe.push_back('\'');
    const std::size_t end = text.find_first_of(";\r\n");
    if (end == std::string_view::npos) return safe.append(text);
    const std::size_t next = std::min(text.find_first_not_of(";\r\n", end), text.size());
    safe.append(text.substr(0, next));
    text.remove_prefix(next);
  }
}

/// A negative number is no formula, but `-Infinity` and `-5s` would be taken for one.
bool is_text(const Column& column, std::size_t row) {
  const Kind kind = column.type.kind();
  if (kind == Kind::real) return std::isinf(column.values<double>()[row]);
  return kind == Kind::string || kind == Kind::interval || column.type.is_nested();
}

}  // namespace

Batch without_formulas(Batch batch, char decimal_mark) {
  for (ColumnPtr& column : batch.columns) {
    std::size_t first_text = 0;
    while (first_text < batch.rows && !is_text(*column, first_text)) ++first_text;
    if (first_text == batch.rows) continue;
    auto safe = make_column(Type::string());
    for (std::size_t row = 0; row < batch.rows; ++row) {
      if (column->is_null(row)) {
        safe->append_null();
      } else {
        std::string text = value_text(*column, row);
        if (column->type.kind() == Kind::real) std::ranges::replace(text, '.', decimal_mark);
        safe->append_text(is_text(*column, row) ? guarded(text) : text);
      }
    }
    column = std::move(safe);
  }
  return batch;
}

}  // namespace tenon::format
