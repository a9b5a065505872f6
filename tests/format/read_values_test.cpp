#include <gtest/gtest.h>

#include "format/reading.h"

namespace tenon::format::testing {
namespace {

/// A file of one column.
std::string column_of(const std::vector<std::string>& values) {
  std::string text = "v\n";
  for (const std::string& value : values) text += '"' + value + "\"\n";
  return text;
}

Schema only(const Type& type) { return {{"v", type}}; }

TEST(ReadValues, InferenceDamagesNothing) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> examples = {
      {{"true", "FALSE", "NA"}, "BOOLEAN"},
      {{"yes", "no"}, "STRING"},
      {{"1", " -2 ", "N/A", "null", "\\N", "9223372036854775807"}, "BIGINT"},
      {{"NA"}, "STRING"},
      {{"1", "007"}, "STRING"},
      {{"+4930123456"}, "STRING"},
      {{"123 456 789"}, "STRING"},
      {{"9223372036854775808"}, "STRING"},
      {{"1", "0.5", "-1e300", "NaN", "-Infinity", ".5", "5e-324"}, "DOUBLE"},
      {{"10.357019999999999", "1.000000000000000056e-01", "9007199254740992"}, "DOUBLE"},
      {{"0.5", "9007199254740993"}, "STRING"},
      {{"12345678901234567.89"}, "STRING"},
      {{"0.12345678901234567890123"}, "STRING"},
      {{"1e999"}, "STRING"},
      {{"1e-999"}, "STRING"},
      {{"2310009E13"}, "STRING"},
      {{"Nan"}, "STRING"},
      {{"1,2", "3,4"}, "STRING"},
      {{"100,200"}, "STRING"},
      {{"1,234.5", "2,000"}, "DOUBLE"},
      {{"20250131"}, "BIGINT"},
      {{"2025-01-31", "31.01.2025", "31 Jan 2025"}, "DATE"},
      {{"2025-02-30"}, "STRING"},
      {{"25/03/2025", "03/25/2025"}, "STRING"},
      {{"1.2.10"}, "STRING"},
      {{"10:30", "23:59:59.5"}, "TIME"},
      {{"2025-01-31", "2025-01-31 10:00:00.1234560"}, "TIMESTAMP"},
      {{"2025-01-31T10:00:00.1234567"}, "TIMESTAMP(9)"},
      {{"2025-01-31T10:00:00.1234567", "9999-01-01"}, "STRING"},
      {{"2025-01-31T10:00:00.1234567891"}, "STRING"},
      {{"2025-01-31 10:00:00", "2025-01-31 10:00:00+02"}, "TIMESTAMPTZ"},
  };
  for (const auto& [values, type] : examples) {
    const std::string result = read({column_of(values)});
    EXPECT_TRUE(result.starts_with("v " + type + "\n2: ")) << values[0] << " gave " << result;
    EXPECT_EQ(result.find('!'), std::string::npos) << result;
  }
}

TEST(ReadValues, InferenceSpansFiles) {
  const Input first{"a,b\n1,x\n"};
  const Input empty{""};
  const Input second{"b;a\ny;0,5\n"};
  std::array readers = {reader_of(first), reader_of(empty), reader_of(second)};
  const std::array<Reader*, 3> all = {readers.data(), &readers[1], &readers[2]};
  EXPECT_EQ(declaration_of(infer_columns(all)), "a DOUBLE, b STRING");
}

TEST(ReadValues, ALaterValueAsksForAWiderType) {
  struct Widening {
    Type inferred;
    std::string json;
    std::string wider;
  };
  const Type row = Type::row({{"a", Type::integer()}});
  const std::vector<Widening> examples = {
      {Type::boolean(), "1", "STRING"},
      {Type::integer(), "1.5", "DOUBLE"},
      {Type::integer(), "\"7\"", "STRING"},
      {Type::integer(), "9223372036854775808", "STRING"},
      {Type::real(), "9007199254740993", "STRING"},
      {Type::real(), "0.1234567890123456789", "STRING"},
      {Type::date(), "\"2025-01-31 10:00:00\"", "TIMESTAMP"},
      {Type::timestamp(), "\"2025-01-31 10:00:00.1234567\"", "TIMESTAMP(9)"},
      {Type::timestamp(), "1735689600", "STRING"},
      {Type::timestamp(9), "\"9999-01-31 10:00:00\"", "STRING"},
      {row, R"({"a":1,"b":"x"})", "ROW<a BIGINT, b STRING>"},
      {row, "[1]", "STRING"},
      {Type::array(row), R"([{"a":0.5}])", "ARRAY<ROW<a DOUBLE>>"},
  };
  for (const Widening& example : examples) {
    try {
      read_as({.bytes = "{}\n{\"v\":" + example.json + "}\n", .format = InputFormat::jsonl},
              only(example.inferred));
      ADD_FAILURE() << example.json << " was read";
    } catch (const TypeTooNarrow& error) {
      EXPECT_EQ(error.column, "v");
      EXPECT_EQ(error.wider.name(), example.wider) << example.json;
      EXPECT_TRUE(matches(error.what(), "t:2: column \"v*(v " + example.wider + ")*")) << error.what();
    }
  }
  EXPECT_THROW(read_as({"v\n007\n"}, only(Type::integer())), TypeTooNarrow);
}

TEST(ReadValues, Nulls) {
  const Schema columns = {{"n", Type::integer()}, {"s", Type::string()}};
  check({
      {"words", {"n,s\nNA,NA\n\"\",null\n", columns}, "2: NULL|NA\n3: NULL|null\n"},
      {"an option", {"n,s\n-999,-999\n1,a\n", columns, {{"nulls", "-999"}}}, "2: NULL|NULL\n3: 1|a\n"},
      {"an option, in inference", {"n\n-\n1\n", {}, {{"nulls", "-"}}}, "n BIGINT\n2: NULL\n3: 1\n"},
  });
}

TEST(ReadValues, Numbers) {
  check({
      {"integers",
       {column_of({"007", "255", "12.0", "256", "-1"}), only(Type::integer(8, false))},
       "2: 7\n3: 255\n4: 12\n5! *out of range\n6! *out of range\n"},
      {"decimals",
       {column_of({"-1.5", "1.005", "999.99", "1000", "−2"}), only(Type::decimal(5, 2))},
       "2: -1.50\n3: 1.01\n4: 999.99\n5! *out of range\n6: -2.00\n"},
      {"booleans",
       {column_of({"true", "False", "y", "0", "truer"}), only(Type::boolean())},
       "2: true\n3: false\n4: true\n5: false\n6! *\n"},
      {"decimal commas",
       {"a;b\n1.234;3,50\n7;1.234,5\n8;1\u00A0000,25\n"},
       "a BIGINT, b DOUBLE\n2: 1234|3.5\n3: 7|1234.5\n4: 8|1000.25\n"},
      {"a later value settles", {"a\tb\n1,234\tx\n0,5\ty\n"}, "a DOUBLE, b STRING\n2: 1.234|x\n3: 0.5|y\n"},
      {"semicolons suggest commas", {"a;b\n1,234;x\n"}, "a DOUBLE, b STRING\n2: 1.234|x\n"},
      {"points among semicolons", {"a;b\n1.234;0.5\n"}, "a DOUBLE, b DOUBLE\n2: 1.234|0.5\n"},
      {"one column", {"a\n3,50\n4\n"}, "a DOUBLE\n2: 3.5\n3: 4.0\n"},
      {"quoted among commas", {"a,b\n\"3,50\",x\n"}, "a DOUBLE, b STRING\n2: 3.5|x\n"},
      {"two styles", {"v;w\n3,5;x\n2.5;y\n", only(Type::real())}, "2: 3.5\n3! *decimal_separator*\n"},
      {"unsettled", {column_of({"1,234"}), only(Type::real())}, "2! *decimal_separator*\n"},
      {"unsettled among integers", {"v;w\n1.000;x\n", only(Type::integer())}, "2! *decimal_separator*\n"},
      {"an option", {column_of({"1,234"}), only(Type::real()), {{"decimal_separator", "."}}}, "2: 1234.0\n"},
  });
}

TEST(ReadValues, LocalDates) {
  const Schema date = only(Type::date());
  check({
      {"spellings",
       {column_of({"31.01.2025", "1.2.25", "31-Jan-2025", "January 31, 2025", "2025/1/31"}), date},
       "2: 2025-01-31\n3: 2025-02-01\n4: 2025-01-31\n5: 2025-01-31\n6: 2025-01-31\n"},
      {"with times",
       {column_of({"1/31/2025 3:04 PM", "2/1/2025 12:00:01 am"})},
       "v TIMESTAMP\n2: 2025-01-31 15:04:00\n3: 2025-02-01 00:00:01\n"},
      {"runs of one spelling",
       {column_of({"01/31/2025 15:04:05", "02/01/2025 15:04:05.5", "03.04.2025 00:00:00"})},
       "v TIMESTAMP\n2: 2025-01-31 15:04:05\n3: 2025-02-01 15:04:05.500\n4: 2025-04-03 00:00:00\n"},
      {"another column settles", {"v,w\n03/04/2025,25/04/2025\n", date}, "2: 2025-04-03\n"},
      {"its own column first",
       {"v,w\n03/04/2025,25/04/2025\n04/25/2025,\n", date},
       "2: 2025-03-04\n3: 2025-04-25\n"},
      {"two orders",
       {column_of({"25/03/2025", "03/25/2025"}), date},
       "2: 2025-03-25\n3! *with the day first\n"},
      {"unsettled", {column_of({"01/01/2025", "03/04/2025"}), date}, "t:3: column \"v\": *date_order*"},
      {"each column by its own",
       {"a,b,c\n03/04/2025,03/04/2025,01/01/2025\n25/04/2025,03/04/2025,\n,04/25/2025,\n",
        {{"a", Type::date()}, {"b", Type::date()}}},
       "2: 2025-04-03|2025-03-04\n3: 2025-04-25|2025-03-04\n4: NULL|2025-04-25\n"},
      {"an option", {column_of({"03/04/2025"}), date, {{"date_order", "dmy"}}}, "2: 2025-04-03\n"},
  });
  const std::string settled_late =
      "v,w\n" + repeated("03/04/2025," + std::string(1000, 'x') + "\n", 1100) + "03/25/2025,x\n";
  EXPECT_TRUE(read({settled_late, date}).starts_with("2: 2025-03-04\n"));
  EXPECT_EQ(
      read({.bytes = "v\n03/04/2025\n25/04/2025\n", .columns = date, .block_bytes = 1, .is_pipe = true}),
      "2: 2025-04-03\n3: 2025-04-25\n");
}

TEST(ReadValues, Timestamps) {
  const Schema ms = only(Type::timestamp(3));
  const std::string quarter = ": 2025-01-01 00:00:00.250\n";
  check({
      {"Unix time by size",
       {column_of({"1735689600.25", "1735689600250", "1735689600250999", "1735689600250000000", "0"}), ms},
       "2" + quarter + "3" + quarter + "4" + quarter + "5" + quarter + "6: 1970-01-01 00:00:00\n"},
      {"numbers that could be days",
       {column_of({"45658.5", "20250131"}), ms},
       "2! *time_unit*\n3! *time_unit*\n"},
      {"a unit",
       {column_of({"45658", "-1"}), ms, {{"time_unit", "ms"}}},
       "2: 1970-01-01 00:00:45.658\n3: 1969-12-31 23:59:59.999\n"},
      {"a spreadsheet's days",
       {column_of({"45658.3333333333", "1"}), ms, {{"time_unit", "excel"}}},
       "2: 2025-01-01 08:00:00\n3: 1900-01-01 00:00:00\n"},
      {"days as dates",
       {column_of({"45658"}), only(Type::date()), {{"time_unit", "excel"}}},
       "2: 2025-01-01\n"},
      {"a zone",
       {column_of({"2025-01-15 12:00:00", "15.07.2025 12:00", "2025-07-15T12:00:00Z"}),
        {},
        {{"time_zone", "Europe/Berlin"}}},
       "v TIMESTAMPTZ\n2: 2025-01-15T11:00:00Z\n3: 2025-07-15T10:00:00Z\n4: 2025-07-15T12:00:00Z\n"},
      {"the range",
       {column_of({"1678-01-01", "2262-01-01"}), only(Type::timestamp(9))},
       "2: 1678-01-01 00:00:00\n3! *out of range\n"},
  });
}

}  // namespace
}  // namespace tenon::format::testing
