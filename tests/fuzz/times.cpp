// An input's first line is a format for `strptime` and `strftime`. Each further line is a value.

#include "base/utf8.h"
#include "data/text.h"
#include "expr/expr.h"
#include "format/local_text.h"
#include "fuzz/tables.h"
#include "fuzz/targets.h"
#include "sql/duration.h"

namespace tenon::fuzz {
namespace {

/// What the text spells, as it is printed. Requires that this spells the same.
std::optional<std::string> cast_text(std::string_view text, const Type& type) {
  Column column(type);
  if (!append_parsed(column, text)) return std::nullopt;
  std::string printed = value_text(column, 0);
  require(append_parsed(column, printed), "a printed value can be read", printed);
  require_same(printed, value_text(column, 1), "a printed value reads back");
  return printed;
}

/// The reader of files has short cuts, and takes more spellings than CAST. Where both take one they agree.
void check_against_file(const std::vector<std::string_view>& values, const Type& type) {
  std::string text;
  for (const std::string_view value : values) text.append(value).append("\n");
  const TableFile file{.bytes = text,
                       .options = {.encoding = format::Encoding::utf8,
                                   .date_order = format::DateOrder::day_first,
                                   .lone_cr = false,
                                   .separator = '\x01',
                                   .decimal_mark = '.',
                                   .quoting = false,
                                   .header = false,
                                   .skip_lines = 0}};
  format::Reader reader = file.open();
  reader.start({.columns = {{"t", type}}, .wanted = {true}});
  const format::Rows rows = reader.decode(reader.next(file.step));
  for (std::size_t row = 0; row < rows.batch.rows; ++row) {
    const std::string_view value = values.at(rows.lines[row] - 1);
    // In a file, a number is Unix time.
    if (const auto cast = cast_text(value, type); cast && !parse_scaled(trim_spaces(value), 0))
      require_same(*cast, value_text(*rows.batch.columns[0], row), "a file and CAST read a value alike");
  }
  rows_text(rows.batch);
}

void check_format(const std::string& pattern, const std::vector<std::string_view>& values) {
  const auto texts = make_column(Type::string());
  for (const std::string_view value : values) texts->append_text(value);
  const Batch batch{values.size(), {texts}};
  const expr::ExprPtr text = expr::column(0, Type::string(), "t");
  std::vector<expr::RowError> errors;
  const auto evaluate = [&](const char* function, const expr::ExprPtr& argument) {
    const expr::ExprPtr call = expr::call(function, {argument, expr::string_constant(pattern)});
    rows_text({batch.rows, {expr::evaluate(*call, batch, errors)}});
    return call;
  };
  evaluate("strftime", expr::try_cast(text, Type::timestamp(9)));
  evaluate("strftime", evaluate("strptime", text));
}

}  // namespace

void times_target(std::string_view input) try {
  const std::string valid = replace_invalid_utf8(input);
  std::string_view rest = valid;
  const std::string pattern(take_until(rest, "\n"));
  std::vector<std::string_view> values;
  while (!rest.empty()) values.push_back(take_until(rest, "\n"));
  if (values.empty()) return;
  for (const std::string_view value : values) {
    sql::parse_duration(value);
    if (const auto date = format::parse_local_date(value)) date->moment(format::DateOrder::month_first);
  }
  for (const Type& type : sample_types()) {
    if (type.is_instant() || type == Type::time() || type == Type::interval())
      check_against_file(values, type);
  }
  check_format(pattern, values);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is an answer.
}

}  // namespace tenon::fuzz
