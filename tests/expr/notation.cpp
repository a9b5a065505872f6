#include "expr/notation.h"

#include <gtest/gtest.h>

#include <map>

#include "data/gather.h"
#include "data/text_parse_cursor.h"

namespace tenon::expr {
namespace {

// More than one word of validity.
constexpr std::size_t batch_rows = 70;

bool is_null_row(std::size_t row) { return row == 1 || row == 65; }

class Parser {
 public:
  /// With a batch, literals become its columns.
  explicit Parser(std::string_view text, Batch* batch = nullptr) : cursor_(text), batch_(batch) {}

  ExprPtr expression() {
    cursor_.take_spaces();
    if (cursor_.take('$')) return column_reference();
    const bool stays_constant = cursor_.take('#');
    const bool is_text = cursor_.peek() == '\'';
    const std::string_view token = is_text ? quoted() : word();
    if (!is_text && cursor_.take('(')) return with_casts(call(token, arguments()));
    ExprPtr value = is_text ? string_constant(token) : literal(token);
    if (cursor_.rest().starts_with("::")) value = with_cast(value);  // A typed literal.
    const bool stays = stays_constant || batch_ == nullptr || value->form != Expr::Form::constant;
    return with_casts(stays ? value : as_column(*value));
  }

  Type type() {
    static const std::map<std::string_view, Type> plain{
        {"BOOLEAN", Type::boolean()},  {"TINYINT", Type::integer(8)},
        {"INT", Type::integer(32)},    {"UINTEGER", Type::integer(32, false)},
        {"BIGINT", Type::integer()},   {"UBIGINT", Type::integer(64, false)},
        {"DOUBLE", Type::real()},      {"STRING", Type::string()},
        {"DATE", Type::date()},        {"TIME", Type::time()},
        {"INTERVAL", Type::interval()}};
    const std::string_view name = cursor_.take_letters();
    if (plain.contains(name)) return plain.at(name);
    if (cursor_.take('<')) return nested_type(name);
    std::array sizes{6, 0};
    if (cursor_.take('(')) {
      for (int* size = sizes.data(); cursor_.take_number(1, 2, *size) && more(')');) ++size;
    }
    if (name == "DECIMAL") return Type::decimal(sizes[0], sizes[1]);
    if (name == "TIMESTAMP") return Type::timestamp(sizes[0]);
    if (name == "TIMESTAMPTZ") return Type::timestamptz(sizes[0]);
    throw std::logic_error("no such type");
  }

 private:
  std::string_view word() {
    return cursor_.take_while(
        [](char c) { return std::string_view("(),:? ").find(c) == std::string_view::npos; });
  }

  std::string_view quoted() {
    cursor_.take('\'');
    const std::string_view text = cursor_.take_while([](char c) { return c != '\''; });
    cursor_.take('\'');
    return text;
  }

  bool more(char closer) {
    if (cursor_.take(closer)) return false;
    if (!cursor_.take(',')) throw std::logic_error("a comma is missing");
    cursor_.take_spaces();
    return true;
  }

  static ExprPtr literal(std::string_view token) {
    if (token == "null") return null_constant();
    return token == "true" || token == "false" ? boolean_constant(token == "true") : number_constant(token);
  }

  std::vector<ExprPtr> arguments() {
    std::vector<ExprPtr> values;
    for (bool has_more = !cursor_.take(')'); has_more; has_more = more(')')) values.push_back(expression());
    return values;
  }

  Type nested_type(std::string_view name) {
    std::vector<Field> fields;
    for (bool has_more = true; has_more; has_more = more('>')) {
      const std::string_view field = name == "ROW" ? word() : "";
      cursor_.take_spaces();
      fields.push_back({std::string(field), type()});
    }
    if (name == "ROW") return Type::row(fields);
    return name == "MAP" ? Type::map(fields[0].type, fields[1].type) : Type::array(fields[0].type);
  }

  ExprPtr with_cast(const ExprPtr& value) {
    const bool tries = cursor_.take('?');
    cursor_.take_while([](char c) { return c == ':'; });
    return tries ? try_cast(value, type()) : cast(value, type());
  }

  ExprPtr with_casts(ExprPtr value) {
    while (cursor_.peek() == ':' || cursor_.peek() == '?') value = with_cast(value);
    return value;
  }

  ExprPtr column_reference() {
    int index = 0;
    cursor_.take_number(1, 1, index);
    cursor_.take_while([](char c) { return c == ':'; });
    return with_casts(column(index, type(), std::string(1, static_cast<char>('a' + index))));
  }

  ExprPtr as_column(const Expr& literal) {
    auto values = make_column(literal.type);
    for (std::size_t row = 0; row < batch_rows; ++row) {
      is_null_row(row) ? values->append_null() : values->append_rows(*literal.value, 0, 1);
    }
    batch_->columns.push_back(values);
    return column(batch_->columns.size() - 1, literal.type, "c");
  }

  TextCursor cursor_;
  Batch* batch_;
};

void check_layout(const Column& values, const Type& type, std::size_t rows) {
  ASSERT_EQ(values.type, type);
  ASSERT_EQ(values.size, rows);
  const std::size_t bytes = value_bytes(type.layout());
  for (std::size_t row = 0; row < rows + 64; ++row) {
    if (!values.is_null(row)) continue;
    ASSERT_LT(row, rows);
    if (!values.offsets.empty()) {
      EXPECT_EQ(values.length(row), 0);
    } else if (bytes != 0) {
      EXPECT_EQ(std::string(values.data.data() + (row * bytes), bytes), std::string(bytes, '\0'));
    } else {
      for (const auto& field : values.children) EXPECT_TRUE(field->is_null(row));
    }
  }
  for (std::size_t i = 0; i < values.children.size(); ++i) {
    check_layout(*values.children[i], type.children()[i].type,
                 values.offsets.empty() ? rows : values.offsets.back());
  }
}

std::string outcome(std::string_view notation, bool as_columns) {
  Batch batch{.rows = batch_rows};
  ExprPtr expression;
  try {
    expression = Parser(notation, as_columns ? &batch : nullptr).expression();
    check_constants(*expression);
  } catch (const TypeError& error) {
    return std::string("error: ") + error.what();
  }
  std::vector<RowError> errors;
  const ColumnPtr values = evaluate(*expression, batch, errors);
  check_layout(*values, expression->type, batch_rows);
  EXPECT_EQ(shown(*values, 0), shown(*values, batch_rows - 1));
  EXPECT_TRUE(errors.empty() || can_fail(*expression));
  for (const RowError& error : errors) EXPECT_TRUE(values->is_null(error.row));
  const auto first = std::ranges::find(errors, 0, &RowError::row);
  return first == errors.end() ? shown(*values, 0) : "error: " + first->message;
}

void check_case(std::string_view line) {
  SCOPED_TRACE(line);
  constexpr std::string_view arrow = " => ";
  constexpr std::string_view error = "error: ";
  const std::string_view expected = line.substr(line.find(arrow) + arrow.size());
  for (const bool as_columns : {false, true}) {
    const std::string actual = outcome(line.substr(0, line.find(arrow)), as_columns);
    const bool is_the_error = expected.starts_with(error) && actual.starts_with(error) &&
                              actual.find(expected.substr(error.size())) != std::string::npos;
    EXPECT_TRUE(is_the_error || actual == expected)
        << (as_columns ? "columns give " : "constants give ") << actual;
  }
}

}  // namespace

ExprPtr parse(std::string_view notation) { return Parser(notation).expression(); }

Type parse_type(std::string_view name) { return Parser(name).type(); }

std::string shown(const Column& column, std::size_t row) {
  return to_sql(*constant(take(column, std::array{static_cast<std::uint32_t>(row)})));
}

void check_cases(std::string_view table) {
  for (TextCursor lines(table); !lines.at_end(); lines.take('\n')) {
    const std::string_view line = trim_spaces(lines.take_while([](char c) { return c != '\n'; }));
    if (!line.empty()) check_case(line);
  }
}

}  // namespace tenon::expr
