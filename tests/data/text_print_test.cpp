#include "data/text_print.h"

#include <gtest/gtest.h>

#include <charconv>
#include <limits>
#include <random>

#include "data/text.h"

namespace tenon {
namespace {

constexpr std::int64_t least_integer = std::numeric_limits<std::int64_t>::min();
constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
std::string printed(const Type& type, T value) {
  Column column(type);
  column.append_value(value);
  return value_text(column, 0);
}

std::string json_of(const Column& column, std::size_t row = 0) {
  Buffer<char> json;
  append_json(column, row, json);
  return {json.begin(), json.end()};
}

TEST(PrintValue, IntegersOfEveryLength) {
  for (std::int64_t power = 1; power <= 100'000'000'000'000'000; power *= 10) {
    for (const std::int64_t value : {power - 1, power, (power * 10) + 7, -power, 1 - power}) {
      EXPECT_EQ(printed(Type::integer(), value), std::to_string(value));
    }
  }
  EXPECT_EQ(printed(Type::integer(), least_integer), "-9223372036854775808");
  EXPECT_EQ(printed(Type::integer(64, false), ~std::uint64_t{0}), "18446744073709551615");
}

TEST(PrintValue, DoublesLookLikeDoubles) {
  const std::vector<std::pair<double, std::string>> cases = {{0.0, "0.0"},
                                                             {-0.0, "-0.0"},
                                                             {5, "5.0"},
                                                             {-153.2, "-153.2"},
                                                             {0.1 + 0.2, "0.30000000000000004"},
                                                             {0.0001, "0.0001"},
                                                             {0.00001, "1e-5"},
                                                             {-1.5e-7, "-1.5e-7"},
                                                             {-73.985664, "-73.985664"},
                                                             {99999999.9999, "99999999.9999"},
                                                             {1e8, "100000000.0"},
                                                             {123456789012.5, "123456789012.5"},
                                                             {9007199254740992.0, "9007199254740992.0"},
                                                             {1e16, "1e16"},
                                                             {1e300, "1e300"},
                                                             {5e-324, "5e-324"},
                                                             {infinity, "Infinity"},
                                                             {-infinity, "-Infinity"},
                                                             {std::nan(""), "NaN"}};
  for (const auto& [value, text] : cases) EXPECT_EQ(printed(Type::real(), value), text);
}

TEST(PrintValue, ShortDecimalsAndTheirNeighboursAreTheShortestText) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20'000; ++i) {
    const auto whole = static_cast<double>(1 + (random() >> (11 + (random() % 53))));
    const double decimal = whole / std::pow(10.0, static_cast<double>(random() % 10));
    for (const double value : {decimal, -std::nextafter(decimal, 0), std::nextafter(decimal, infinity)}) {
      if (std::fabs(value) < 1e-4) continue;
      std::array<char, 64> text{};
      std::string shortest(text.data(),
                           std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed).ptr);
      if (shortest.find('.') == std::string::npos) shortest += ".0";
      ASSERT_EQ(printed(Type::real(), value), shortest);
    }
  }
}

TEST(PrintValue, DecimalsKeepTheirScale) {
  EXPECT_EQ(printed(Type::decimal(12, 2), Int128{1050}), "10.50");
  EXPECT_EQ(printed(Type::decimal(12, 2), Int128{-5}), "-0.05");
  EXPECT_EQ(printed(Type::decimal(12, 0), Int128{0}), "0");
  EXPECT_EQ(printed(Type::decimal(12, 8), Int128{1}), "0.00000001");
  EXPECT_EQ(printed(Type::decimal(38, 38), Int128{-12}), "-0." + std::string(36, '0') + "12");
  Int128 nines = 0;
  for (int i = 0; i < 38; ++i) nines = (nines * 10) + 9;
  EXPECT_EQ(printed(Type::decimal(38, 2), -nines), '-' + std::string(36, '9') + ".99");
  EXPECT_EQ(printed(Type::decimal(38, 0), (nines + 1) / 10), '1' + std::string(37, '0'));
}

TEST(PrintValue, TimesHaveAsManyThousandthsAsTheyNeed) {
  constexpr std::int64_t five_past = 1'735'689'900;
  EXPECT_EQ(printed(Type::timestamp(3), five_past * 1'000'000), "2025-01-01 00:05:00");
  EXPECT_EQ(printed(Type::timestamp(), (five_past * 1'000'000) + 250'000), "2025-01-01 00:05:00.250");
  EXPECT_EQ(printed(Type::timestamptz(), (five_past * 1'000'000) + 10), "2025-01-01T00:05:00.000010Z");
  EXPECT_EQ(printed(Type::timestamp(9), std::int64_t{-1}), "1969-12-31 23:59:59.999999999");
  EXPECT_EQ(printed(Type::timestamp(), std::int64_t{-62'135'596'800'000'000}), "0001-01-01 00:00:00");
  EXPECT_EQ(printed(Type::date(), std::int64_t{2'932'896}), "9999-12-31");
  EXPECT_EQ(printed(Type::time(), ns_per_day - ns_per_ms), "23:59:59.999");
}

TEST(PrintValue, TheKeptMinuteNeverServesAnother) {
  for (const Type& type : {Type::timestamp(), Type::timestamptz(9)}) {
    TimestampPrinter print(type);
    const Time minute = ns_per_minute / type.tick_ns();
    for (const Time time :
         {Time{0}, minute - 1, minute, minute - 1, Time{-1}, end_of_time, start_of_time, end_of_time}) {
      std::array<char, scalar_text_bytes> text{};
      EXPECT_EQ(std::string(text.data(), print(text.data(), time)), printed(type, time));
    }
  }
}

TEST(PrintValue, SpansTakeTheLargestUnitThatIsExact) {
  EXPECT_EQ(span_text(0), "0s");
  EXPECT_EQ(span_text(Int128{90} * ns_per_second), "90s");
  EXPECT_EQ(span_text(Int128{-1500} * ns_per_ms), "-1500ms");
  EXPECT_EQ(span_text(Int128{1'000'000} * ns_per_day), "1000000d");
  EXPECT_EQ(span_text(1001), "1001ns");
}

TEST(PrintValue, WhatIsPrintedIsParsedBack) {
  std::mt19937_64 random(2);
  const auto within = [&](std::int64_t bound) { return static_cast<std::int64_t>(random()) % bound; };
  const std::vector<std::pair<Type, std::int64_t>> bounds = {
      {Type::integer(), end_of_time},
      {Type::real(), 0x7FF0'0000'0000'0000},
      {Type::date(), 700'000},
      {Type::timestamp(), 60'000'000'000'000'000},
      {Type::timestamptz(9), 9'000'000'000'000'000'000},
      {Type::interval(), ns_per_day}};
  for (const auto& [type, bound] : bounds) {
    for (int i = 0; i < 1000; ++i) {
      const std::int64_t bits = type.kind() == Kind::real ? std::abs(within(bound)) : within(bound);
      const std::string text = printed(type, bits);
      Column parsed(type);
      ASSERT_TRUE(append_parsed(parsed, text)) << text;
      ASSERT_EQ(parsed.values<std::int64_t>()[0], bits) << text;
    }
  }
}

TEST(PrintJson, EscapesTextAndQuotesWhatIsNoNumber) {
  Column text(Type::string());
  text.append_text("\"é\\\n\x01");
  text.append_null();
  EXPECT_EQ(json_of(text), R"("\"é\\\n\u0001")");
  EXPECT_EQ(json_of(text, 1), "null");
  EXPECT_EQ(value_text(text, 1), "NULL");
  Column real(Type::real());
  real.append_value(-infinity);
  EXPECT_EQ(json_of(real), R"("-Infinity")");
}

TEST(PrintJson, AMapIsAnObjectWhoseKeysAreText) {
  Column map(Type::map(Type::integer(), Type::array(Type::row({{"a\"b", Type::boolean()}}))));
  Column& entries = *map.children[0];
  Column& array = *entries.children[1];
  Column& rows = *array.children[0];
  rows.children[0]->append_value<std::uint8_t>(1);
  rows.finish_nested();
  rows.append_null();
  for (const std::int64_t key : {7, 8}) {
    entries.children[0]->append_value(key);
    array.finish_nested();
    entries.finish_nested();
  }
  map.finish_nested();
  EXPECT_EQ(value_text(map, 0), R"({"7":[{"a\"b":true},null],"8":[]})");
}

}  // namespace
}  // namespace tenon
