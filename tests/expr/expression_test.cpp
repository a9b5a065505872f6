#include <gtest/gtest.h>

#include "data/text.h"
#include "expr/notation.h"

namespace tenon::expr {
namespace {

/// A null pointer is NULL.
ColumnPtr column_of(std::string_view type, std::initializer_list<const char*> texts) {
  auto values = make_column(parse_type(type));
  for (const char* text : texts) {
    if (text == nullptr) {
      values->append_null();
    } else {
      EXPECT_TRUE(append_parsed(*values, text));
    }
  }
  return values;
}

/// Each row's value, or `!` if it failed.
std::string results(std::string_view notation, const Batch& batch) {
  std::vector<RowError> errors;
  const ColumnPtr values = evaluate(*parse(notation), batch, errors);
  std::string text;
  for (std::size_t row = 0; row < values->size; ++row) {
    const bool failed = std::ranges::find(errors, row, &RowError::row) != errors.end();
    text += (row == 0 ? "" : " ") + (failed ? "!" : shown(*values, row));
  }
  return text;
}

TEST(Evaluate, EachRowTakesItsOwnBranch) {
  const Batch batch{4,
                    {column_of("BIGINT", {"0", "2", nullptr, "-3"}), nullptr,
                     column_of("STRING", {"7", "x", "y", nullptr})}};
  const std::pair<const char*, const char*> cases[] = {
      {"//(6, $0::BIGINT)", "! 3 NULL -2"},
      {"case(=($0::BIGINT, 0), 9, //(6, $0::BIGINT))", "9 3 NULL -2"},
      {"case(>($0::BIGINT, 0), //(1, 0), 5)", "5 ! 5 5"},
      {"case(>=($0::BIGINT, 0), case(=($0::BIGINT, 0), $2::STRING::INT, 1), 2)", "7 1 2 2"},
      {"and(<>($0::BIGINT, 0), >(//(6, $0::BIGINT), 0))", "false true NULL false"},
      {"or(=($0::BIGINT, 0), >(//(6, $0::BIGINT), 0))", "true true NULL false"},
      {"coalesce($0::BIGINT, $2::STRING::INT)", "0 2 ! -3"},
      {"coalesce(nullif($0::BIGINT, 0), $2::STRING?:INT, 8)", "7 2 8 -3"},
      {"array('1', $2::STRING)::ARRAY<INT>", "[1, 7] ! ! [1, NULL]"},
      {"in(2, $0::BIGINT, 5)", "false true NULL false"},
      {"like('x', $2::STRING)", "false true false NULL"},
      {"regexp_matches('xy', $2::STRING)", "false true true NULL"},
      {"coalesce($1::BIGINT, $0::BIGINT)", "0 2 NULL -3"},
      {"+(1, 2)", "3 3 3 3"},
  };
  for (const auto& [notation, expected] : cases) EXPECT_EQ(results(notation, batch), expected) << notation;
}

TEST(Evaluate, AnEmptyBatchGivesNoRows) {
  EXPECT_EQ(results("//($0::BIGINT, 0)", {0, {column_of("BIGINT", {})}}), "");
}

TEST(Evaluate, AnErrorShowsTheValues) {
  std::vector<RowError> errors;
  evaluate(*parse("*($0::BIGINT, 9223372036854775807)"), {2, {column_of("BIGINT", {"1", "10"})}}, errors);
  evaluate(*parse("$0::STRING::INT"), {1, {column_of("STRING", {"a\nb"})}}, errors);
  ASSERT_EQ(errors.size(), 2);
  EXPECT_EQ(errors[0].row, 1);
  EXPECT_EQ(errors[0].message,
            "a * 9223372036854775807 fails for 10: overflow: the result is out of the range of BIGINT");
  EXPECT_EQ(errors[1].message, "CAST(a AS INTEGER) fails for 'a\\nb': it is not a valid INTEGER");
}

TEST(Evaluate, ColumnsAndFieldsAreNotCopied) {
  const Batch batch{2, {column_of("INT", {"1", "2"})}};
  std::vector<RowError> errors;
  for (const char* notation : {"$0::INT", "field(row(5, $0::INT), 'f2')", "coalesce($0::INT, 0)"}) {
    EXPECT_EQ(evaluate(*parse(notation), batch, errors), batch.columns[0]) << notation;
  }
}

TEST(Comparable, TypesThatAreHeldAlikeStayAsTheyAre) {
  const std::pair<const char*, const char*> pairs[] = {{"INT", "BIGINT"},
                                                       {"TIMESTAMP(3)", "TIMESTAMPTZ"},
                                                       {"DECIMAL(5, 2)", "DECIMAL(30, 2)"},
                                                       {"ARRAY<INT>", "ARRAY<BIGINT>"}};
  for (const auto& [left, right] : pairs) {
    ExprPtr a = column(0, parse_type(left), "a");
    ExprPtr b = column(1, parse_type(right), "b");
    make_comparable(a, b);
    EXPECT_EQ(a->form, Expr::Form::column) << left;
    EXPECT_EQ(b->form, Expr::Form::column) << right;
  }
}

TEST(Comparable, OthersGetOneTypeAndNeverFail) {
  const std::pair<const char*, const char*> pairs[] = {{"BIGINT", "DOUBLE"},
                                                       {"BIGINT", "UBIGINT"},
                                                       {"TIMESTAMP", "TIMESTAMP(9)"},
                                                       {"DECIMAL(38, 0)", "DECIMAL(5, 2)"},
                                                       {"ARRAY<BIGINT>", "ARRAY<DOUBLE>"}};
  for (const auto& [left, right] : pairs) {
    ExprPtr a = column(0, parse_type(left), "a");
    ExprPtr b = column(1, parse_type(right), "b");
    make_comparable(a, b);
    EXPECT_EQ(a->type, b->type) << left;
    EXPECT_FALSE(can_fail(*a) || can_fail(*b)) << left;
  }
}

TEST(Shape, EventTimesCanBeFollowed) {
  const ExprPtr shifted = parse("+('1h'::INTERVAL, $0::DATE)");
  EXPECT_EQ(shifted->name, "+");
  EXPECT_EQ(shifted->arguments[0]->name, "cast");
  EXPECT_EQ(shifted->arguments[1]->form, Expr::Form::constant);
  EXPECT_EQ(parse("-($0::TIMESTAMP(3), '1us'::INTERVAL)")->type, Type::timestamp(6));
  EXPECT_EQ(parse("-($0::TIMESTAMP(3), '1ns'::INTERVAL)")->type, Type::timestamp(9));
  EXPECT_EQ(parse("ifnull($0::TIMESTAMP(3), $1::TIMESTAMP)")->name, "coalesce");
}

TEST(Shape, ColumnsCanBeListedAndReplaced) {
  const ExprPtr sum = parse("+($2::BIGINT, abs($0::BIGINT))");
  std::vector<std::size_t> columns;
  for_each_column(*sum, [&](std::size_t index) { columns.push_back(index); });
  EXPECT_EQ(columns, (std::vector<std::size_t>{2, 0}));
  EXPECT_EQ(to_sql(*replace_columns(sum, [](const Expr&) { return integer_constant(4); })), "8");
}

TEST(Shape, SpellingsOfOneFunctionAreTheSame) {
  EXPECT_TRUE(same_expression(*parse("SUBSTR($0::STRING, +(1, 1))"), *parse("substring($0::STRING, 2)")));
  EXPECT_TRUE(same_expression(*parse("year($0::DATE)"), *parse("date_part('years', $0::DATE)")));
  EXPECT_FALSE(same_expression(*parse("substr($0::STRING, 1)"), *parse("substr($0::STRING, 2)")));
  EXPECT_FALSE(same_expression(*parse("$0::STRING::INT"), *parse("$0::STRING?:INT")));
}

TEST(Shape, OnlySomeCallsCanFail) {
  for (const char* safe :
       {"=(lower($0::STRING), 'a')", "$0::INT::DOUBLE", "$0::STRING?:INT", "/($0::INT, 0)"}) {
    EXPECT_FALSE(can_fail(*parse(safe))) << safe;
  }
}

TEST(Shape, SqlHasOnlyTheParenthesesThatItNeeds) {
  const std::pair<const char*, const char*> cases[] = {
      {"*(+($0::INT, 1), -($1::INT, -($0::INT, 2)))", "(a + 1) * (b - (a - 2))"},
      {"and(or($0::BOOLEAN, is_null($1::INT)), not(in($1::INT, 1, 2)))",
       "(a OR b IS NULL) AND NOT b IN (1, 2)"},
      {"=($0::BIGINT, $1::DOUBLE)", "a = b"},
      {"like($0::STRING, 'x!%', '!')", "a LIKE 'x!%' ESCAPE '!'"},
      {"if($0::BOOLEAN, 1, null)", "CASE WHEN a THEN 1 ELSE NULL END"},
      {"field(subscript($0::ARRAY<ROW<zone INT>>, 1), 'ZONE')", "a[1].zone"},
      {">(+($0::TIMESTAMP, '90s'::INTERVAL), '2025-01-01')", "a + 90s > TIMESTAMP '2025-01-01 00:00:00'"},
  };
  for (const auto& [notation, expected] : cases) EXPECT_EQ(to_sql(*parse(notation)), expected);
}

}  // namespace
}  // namespace tenon::expr
