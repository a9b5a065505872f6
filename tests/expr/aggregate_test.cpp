#include <gtest/gtest.h>

#include "data/compare.h"
#include "data/text.h"
#include "expr/accumulators.h"
#include "expr/notation.h"
#include "expr/ordered_bytes.h"

namespace tenon::expr {
namespace {

ColumnPtr values_of(std::string_view list) {
  return parse("array(" + std::string(list) + ")")->value->children[0];
}

Aggregate aggregate_of(std::string_view function, const Type& type) {
  const bool distinct = function.ends_with(" DISTINCT");
  return make_aggregate(function.substr(0, function.find(' ')), column(0, type, "x"), distinct);
}

/// The first answer, or its error.
std::string answer_of(const Aggregate& aggregate, const ColumnPtr& values, std::span<const FoldStep> steps,
                      const Time* times = nullptr) {
  std::vector<RowError> errors;
  const ColumnPtr arguments = evaluate(*aggregate.argument, {values->size, {values}}, errors);
  Column answers(aggregate.type);
  make_accumulators(aggregate)->run({steps, 3, arguments.get(), times}, {answers, errors});
  return errors.empty() ? value_text(answers, 0) : errors[0].message;
}

/// Adds the rows before `cut` to one partial and the rest to another, and answers from the two.
std::vector<FoldStep> merging_steps(std::size_t rows, std::size_t cut) {
  std::vector<FoldStep> steps;
  for (std::uint32_t row = 0; row < rows; ++row) steps.push_back({FoldOp::add_row, row < cut ? 1U : 2U, row});
  steps.insert(steps.end(), {{FoldOp::add_partial, 0, 1}, {FoldOp::add_partial, 0, 2}, {FoldOp::answer}});
  return steps;
}

struct Case {
  std::string_view function;
  std::string_view values;
  std::string_view type;
  std::string_view answer;
};

#define NINES "99999999999999999999999999999999999999"

constexpr auto cases = std::to_array<Case>({
    {"count", "1, null, 1", "BIGINT", "2"},
    {"count DISTINCT", "'a', null, 'a', ''", "BIGINT", "2"},
    {"count DISTINCT", "0e0, '-0'::DOUBLE, 'nan'::DOUBLE, 'nan'::DOUBLE", "BIGINT", "2"},
    {"count DISTINCT", "array(1), array(1, null), array(1)", "BIGINT", "2"},
    {"COUNTIF", "true, false, null, true", "BIGINT", "2"},
    {"approx_count_distinct", "1, 2, 2, null", "BIGINT", "2"},
    {"sum", "127::TINYINT, 127::TINYINT", "BIGINT", "254"},
    {"sum", "true, true, false", "BIGINT", "2"},
    {"sum", "null", "BIGINT", "NULL"},
    {"sum", "9223372036854775807, 1, -2", "BIGINT", "9223372036854775806"},
    {"sum", "9223372036854775807, 1", "BIGINT",
     "overflow: sum(x) is about 9.22337e+18, which does not fit BIGINT. Cast the values to DOUBLE"},
    {"sum", "9223372036854775807::UBIGINT, 2::UBIGINT", "UBIGINT", "9223372036854775809"},
    {"sum", "0.1, 0.2", "DECIMAL(38,1)", "0.3"},
    {"sum", NINES "," NINES ", -" NINES, "DECIMAL(38,0)", NINES},
    {"sum", NINES "," NINES "," NINES, "DECIMAL(38,0)",
     "overflow: sum(x) is about 3e+38, which does not fit DECIMAL(38, 0). Cast the values to DOUBLE"},
    {"sum", "0.5e0, 0.25e0", "DOUBLE", "0.75"},
    {"sum DISTINCT", "1, 2, 2, null", "BIGINT", "3"},
    {"mean", "1, 2, null", "DOUBLE", "1.5"},
    {"avg", "0.25, 0.50", "DOUBLE", "0.375"},
    {"avg", "9223372036854775807, 9223372036854775807, -9223372036854775807, -9223372036854775805", "DOUBLE",
     "0.5"},
    {"avg", "'2025-01-01'::DATE, '2025-01-02'::DATE", "TIMESTAMP", "2025-01-01 12:00:00"},
    {"avg DISTINCT", "1, 1, 4", "DOUBLE", "2.5"},
    {"min", "3, -1, null", "BIGINT", "-1"},
    {"min", "true, false", "BOOLEAN", "false"},
    {"min", "-0.5, 1.5", "DECIMAL(2,1)", "-0.5"},
    {"min", "array(1, 2), array(1), array(2)", "ARRAY<BIGINT>", "[1]"},
    {"max", "'18446744073709551615'::UBIGINT, 1::UBIGINT", "UBIGINT", "18446744073709551615"},
    {"max", "-2e0, -1e0", "DOUBLE", "-1.0"},
    {"max", "'z', 'é and more than fits a short string', ''", "STRING",
     "é and more than fits a short string"},
    {"first", "null, 'b', 'a'", "STRING", "b"},
    {"last", "array('a', null), array('', null), null", "ARRAY<STRING>", R"(["",null])"},
    {"median", "9, 1, null, 2", "DOUBLE", "2.0"},
    {"median", "9, 1, 4, -2", "DOUBLE", "2.5"},
    {"median", "1::UBIGINT, 2::UBIGINT", "DOUBLE", "1.5"},
    {"median", "-1e0, 4e0", "DOUBLE", "1.5"},
    {"median", "-1.01, -1.02", "DECIMAL(3,2)", "-1.01"},
    {"median", NINES "," NINES, "DECIMAL(38,0)", NINES},
    {"median", "'b', 'a'", "STRING", "a"},
    {"median DISTINCT", "1, 1, 1, 2", "DOUBLE", "1.5"},
    {"array_agg", "2, null, 1, 2", "ARRAY<BIGINT>", "[2,1,2]"},
    {"list", "null::INT", "ARRAY<INT>", "[]"},
    {"list DISTINCT", "'b', 'a', 'b'", "ARRAY<STRING>", R"(["a","b"])"},
    {"set", "5, 4, 3, 2, 1, 0, -1, -2, -3, -4, 5", "ARRAY<BIGINT>", "[-4,-3,-2,-1,0,1,2,3,4,5]"},
    {"var_pop", "1000000000000001, 1000000000000003", "DOUBLE", "1.0"},
    {"variance", "1, 3", "DOUBLE", "2.0"},
    {"var_samp", "1", "DOUBLE", "NULL"},
    {"stddev_pop", "0.1e0, 0.1e0, 0.1e0", "DOUBLE", "0.0"},
    {"stddev", "1, 3, 5", "DOUBLE", "2.0"},
});

TEST(Aggregates, GiveOneAnswerHoweverTheirRowsAreDivided) {
  for (const Case& one : cases) {
    SCOPED_TRACE(std::string(one.function) + " of " + std::string(one.values));
    const ColumnPtr values = values_of(one.values);
    const Aggregate aggregate = aggregate_of(one.function, values->type);
    EXPECT_EQ(aggregate.type.name(), parse_type(one.type).name());
    for (std::size_t cut = 0; cut <= values->size; ++cut) {
      EXPECT_EQ(answer_of(aggregate, values, merging_steps(values->size, cut)), one.answer);
    }
  }
}

TEST(Aggregates, RefuseArgumentsOfTheWrongType) {
  EXPECT_THROW(aggregate_of("sum", Type::string()), TypeError);
  EXPECT_THROW(aggregate_of("sum", Type::date()), TypeError);
  EXPECT_THROW(aggregate_of("count_if", Type::integer()), TypeError);
  EXPECT_THROW(aggregate_of("stddev", Type::timestamp()), TypeError);
  EXPECT_THROW(make_aggregate("max", nullptr, false), TypeError);
  EXPECT_THROW(make_aggregate("count", nullptr, true), TypeError);
  EXPECT_FALSE(is_aggregate_name("lower"));
}

TEST(Aggregates, GoByTimeAndThenByArrival) {
  const ColumnPtr values = values_of("1, 2, 3, 4, 5");
  const std::array<Time, 5> times = {30, 10, 30, 10, 20};
  for (const auto& [function, answer] : {std::pair("first", "2"), {"last", "3"}, {"list", "[2,4,5,1,3]"}}) {
    for (std::size_t cut = 0; cut <= times.size(); ++cut) {
      EXPECT_EQ(answer_of(aggregate_of(function, values->type), values, merging_steps(5, cut), times.data()),
                answer);
    }
  }
}

ColumnPtr numbers_below(std::int64_t end) {
  auto numbers = make_column(Type::integer());
  for (std::int64_t number = 0; number < end; ++number) numbers->append_value(number);
  return numbers;
}

TEST(Aggregates, AValueThatIsRemovedLeavesNoTrace) {
  const ColumnPtr values = numbers_below(1000);
  std::vector<FoldStep> steps = merging_steps(1000, 500);
  steps.back() = {FoldOp::add_row, 0, 7};
  steps.push_back({FoldOp::remove_partial, 0, 1});
  for (std::uint32_t row = 500; row < 999; ++row) steps.push_back({FoldOp::remove_row, 0, row});
  steps.push_back({FoldOp::answer});
  EXPECT_EQ(answer_of(aggregate_of("set", values->type), values, steps), "[7,999]");
}

TEST(Aggregates, TheApproximateCountIsExactWhileSmallAndThenClose) {
  for (const std::int64_t count : {1000, 1001, 20'000, 200'000}) {
    const ColumnPtr values = numbers_below(count);
    const Aggregate aggregate = aggregate_of("approx_count_distinct", values->type);
    const std::string answer = answer_of(aggregate, values, merging_steps(count, 0));
    EXPECT_NEAR(std::stod(answer), count, count <= 1000 ? 0 : count * 0.04);
    EXPECT_EQ(answer_of(aggregate, values, merging_steps(count, 600)), answer);
  }
}

TEST(Aggregates, CountTheMemoryOfTheirValues) {
  const ColumnPtr values = values_of("repeat('x', 100000)");
  for (const char* function : {"max", "list", "set"}) {
    const Aggregate aggregate = aggregate_of(function, values->type);
    const auto accumulators = make_accumulators(aggregate);
    Column answers(aggregate.type);
    std::vector<RowError> errors;
    accumulators->run({std::array{FoldStep{FoldOp::add_row}}, 1, values.get()}, {answers, errors});
    EXPECT_GT(accumulators->allocated_bytes(), 100'000U);
    accumulators->run({std::array{FoldStep{FoldOp::clear}}, 1}, {answers, errors});
    EXPECT_LT(accumulators->allocated_bytes(), 1000U);
  }
}

std::string bytes_of(const Column& values, std::size_t row) {
  Buffer<char> bytes;
  append_ordered_bytes(values, row, bytes);
  return {bytes.data(), bytes.size()};
}

TEST(OrderedBytes, OrderAsTheValuesDoAndGiveThemBack) {
  for (const char* list : {
           "true, false, null",
           "0, -1, 256, -9223372036854775807, null",
           "'18446744073709551615'::UBIGINT, 1::UBIGINT",
           "0e0, -1.5e0, '-0'::DOUBLE, 'nan'::DOUBLE, 'inf'::DOUBLE, '-inf'::DOUBLE",
           "0, -1, 1, 99999999999999999999999999999999999999, -99999999999999999999999999999999999999",
           "'', 'a', 'ab', 'é', '🙂', chr(0), ||('a', chr(0)), null",
           "array(1), array(1, null), array(1, 2), array(null::BIGINT), array(), null",
           "named_row('s', 'a', 'n', 2), named_row('s', 'ab', 'n', 1), named_row('s', 'a', 'n', null), null",
       }) {
    SCOPED_TRACE(list);
    const ColumnPtr values = values_of(list);
    Column copy(values->type);
    for (std::size_t a = 0; a < values->size; ++a) {
      const std::string bytes = bytes_of(*values, a);
      ByteReader in({bytes.data(), bytes.size()});
      read_ordered_bytes(in, copy);
      EXPECT_EQ(in.left(), 0);
      EXPECT_TRUE(std::is_eq(compare_values(*values, a, copy, a)));
      for (std::size_t b = 0; b < values->size; ++b) {
        EXPECT_TRUE((bytes <=> bytes_of(*values, b)) == compare_values(*values, a, *values, b))
            << a << ", " << b;
      }
    }
  }
}

}  // namespace
}  // namespace tenon::expr
