#include "data/text_parse.h"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "data/calendar.h"
#include "data/text.h"
#include "data/text_parse_quick.h"

namespace tenon {
namespace {

/// Pairs of a text and how its value prints; empty if it spells none.
void expect_parsed(const Type& type, const std::vector<std::pair<std::string, std::string>>& examples) {
  for (const auto& [text, expected] : examples) {
    Column column(type);
    const bool parsed = append_parsed(column, text);
    ASSERT_EQ(column.size, parsed ? 1U : 0U);
    EXPECT_EQ(parsed ? value_text(column, 0) : "", expected) << text << " as " << type.name();
  }
}

TEST(TextParse, Numbers) {
  expect_parsed(Type::boolean(), {{" TRUE ", "true"}, {"n", "false"}, {"2", ""}, {"", ""}});
  expect_parsed(Type::integer(8),
                {{"-128", "-128"}, {"+007", "7"}, {"128", ""}, {"1e2", "100"}, {"1.5", ""}, {"-", ""}});
  expect_parsed(Type::integer(), {{"-9223372036854775808", "-9223372036854775808"},
                                  {"9223372036854775808", ""},
                                  {"0e99999999999999999999", "0"},
                                  {"1e99999999999999999999", ""},
                                  {"1 2", ""}});
  expect_parsed(Type::integer(64, false),
                {{"18446744073709551615", "18446744073709551615"}, {"18446744073709551616", ""}, {"-1", ""}});
  expect_parsed(Type::real(), {{"+.5", "0.5"},
                               {"-inf", "-Infinity"},
                               {"NaN", "NaN"},
                               {"1e999", ""},
                               {"1e", ""},
                               {"+-1", ""},
                               {"", ""}});
  expect_parsed(Type::decimal(4, 2), {{"-1.005", "-1.01"},
                                      {"99.994", "99.99"},
                                      {"99.995", ""},
                                      {"5e-3", "0.01"},
                                      {"5e-4", "0.00"},
                                      {".", ""}});
  const std::string nines(38, '9');
  expect_parsed(Type::decimal(38, 0), {{nines, nines}, {nines + "9", ""}, {nines + ".5", ""}});
}

TEST(TextParse, Times) {
  expect_parsed(Type::date(), {{"2024-02-29", "2024-02-29"},
                               {"2025-02-29", ""},
                               {"2025-1-5", "2025-01-05"},
                               {"0000-01-01", ""},
                               {"2025-01-31 23:00:00", "2025-01-31"},
                               {"2025-01-31x", ""}});
  expect_parsed(Type::time(), {{"9:30", "09:30:00"},
                               {"12:00:00.5 AM", "00:00:00.500"},
                               {"13:00 PM", ""},
                               {"24:00", ""},
                               {"10:60", ""}});
  expect_parsed(Type::timestamp(3), {{"2025-01-31", "2025-01-31 00:00:00"},
                                     {"1969-12-31T23:59:59.9999", "1969-12-31 23:59:59.999"},
                                     {"2025-01-31 00:00:00,25 -0530", "2025-01-31 05:30:00.250"},
                                     {"20250131T100000Z", "2025-01-31 10:00:00"},
                                     {"2025-01-31 24:00:00", "2025-02-01 00:00:00"},
                                     {"9999-12-31 23:59:59 UTC", "9999-12-31 23:59:59"},
                                     {"0001-01-01 00:00:00+01", ""},
                                     {"2025-01-31 10:00:00 CET", ""},
                                     {"2025-01-31 10:00:00.", ""}});
  expect_parsed(Type::timestamp(9),
                {{"2261-12-31 23:59:59.999999999", "2261-12-31 23:59:59.999999999"}, {"1677-12-31", ""}});
}

TEST(TextParse, Intervals) {
  EXPECT_EQ(parse_interval("5 minutes"), 5 * ns_per_minute);
  EXPECT_EQ(parse_interval("1.5s"), 1500 * ns_per_ms);
  EXPECT_EQ(parse_interval("-1h30m"), -90 * ns_per_minute);
  EXPECT_EQ(parse_interval("100:30:00"), 6030 * ns_per_minute);
  EXPECT_EQ(parse_interval("-1 DAY 02:00:00"), -22 * ns_per_hour);
  for (const char* text : {"", "5", "1 month", "s", "1000000 days", "1.5:00"})
    EXPECT_FALSE(parse_interval(text)) << text;
}

/// The examples, and many texts that are a few edits away from one of them. Padding follows each.
template <class Check>
void for_texts_near(const std::vector<std::string>& examples, Check check) {
  std::mt19937 random(1);
  constexpr std::string_view characters = "00112345678999-+.,:/TZ e\xB0";
  for (int round = 0; round < 40'000; ++round) {
    std::string text = examples[random() % examples.size()];
    for (auto edits = random() % 4; edits > 0; --edits) {
      const std::size_t at = random() % (text.size() + 1);
      text.replace(at, random() % 2, random() % 2, characters[random() % characters.size()]);
    }
    const std::string padded = text + std::string(32, characters[random() % characters.size()]);
    check(std::string_view(padded).substr(0, text.size()));
  }
}

TEST(TextParse, ShortCutsForNumbersAgreeWithTheFullReading) {
  int taken = 0;
  for_texts_near({"0", "-7", "495.38", "12345678", "-1234567.8", "123456789.012345", "0.1234567890123456",
                  "9223372036854775807"},
                 [&](std::string_view text) {
                   if (std::int64_t value = 0; quick::integer(text, value)) {
                     EXPECT_EQ(std::to_string(value), text == "-0" ? "0" : text);
                   }
                   quick::Fixed number;
                   if (!quick::fixed(text, '.', number)) return;
                   ++taken;
                   const auto full = parse_scaled(text, static_cast<int>(number.scale));
                   const Int128 digits = number.digits;
                   EXPECT_TRUE(full && full->exact && full->value == (number.negative ? -digits : digits))
                       << text;
                   if (double value = 0; quick::real(number, value)) {
                     EXPECT_EQ(parse_real(text), value) << text;
                   }
                 });
  EXPECT_GT(taken, 20'000);
}

TEST(TextParse, ShortCutsForTimestampsAgreeWithTheFullReading) {
  TimeZone zone = TimeZone::find("America/New_York").value();
  for (const Type& type : {Type::timestamp(3), Type::timestamp(9)}) {
    quick::Timestamps short_cut(type, zone, true);
    int taken = 0;
    for_texts_near({"2024-02-29 23:59:59", "1969-12-31T00:00:00.123456789Z", "2025-03-09 02:30:00.5-05:30"},
                   [&](std::string_view text) {
                     std::int64_t ticks = 0;
                     if (!short_cut(text, ticks)) return;
                     ++taken;
                     const auto moment = parse_moment(text);
                     ASSERT_TRUE(moment) << text;
                     EXPECT_EQ(timestamp_ticks(utc_nanoseconds(*moment, zone), type), ticks) << text;
                   });
    EXPECT_GT(taken, 10'000);
  }
}

TEST(Calendar, CountsEveryDay) {
  EXPECT_EQ(days_from_civil({1970, 1, 1}), 0);
  EXPECT_EQ(day_of_week(-4), 0);
  std::int64_t days = days_from_civil({-1, 1, 1});
  for (int year = -1; year <= 2401; ++year) {
    for (int month = 1; month <= 12; ++month) {
      const int last = days_in_month(year, month);
      ASSERT_EQ(days_from_civil({year, month, 1}), days);
      ASSERT_EQ(civil_from_days(days), (CivilDate{year, month, 1}));
      ASSERT_EQ(civil_from_days(days + last - 1), (CivilDate{year, month, last}));
      days += last;
    }
  }
}

TEST(Calendar, ConvertsBetweenZones) {
  const auto at = [](CivilDate date, int minutes) {
    return (days_from_civil(date) * seconds_per_day) + (minutes * 60);
  };
  TimeZone berlin = TimeZone::find("europe/berlin").value();
  EXPECT_EQ(berlin.to_local(at({2025, 1, 15}, 0)), at({2025, 1, 15}, 60));
  EXPECT_EQ(berlin.to_utc(at({2025, 3, 30}, 150)), at({2025, 3, 30}, 90)) << "a time that is skipped";
  EXPECT_EQ(berlin.to_utc(at({2025, 10, 26}, 150)), at({2025, 10, 26}, 90)) << "a time that comes twice";
  EXPECT_EQ(berlin.to_local(at({2100, 7, 1}, 0)), at({2100, 7, 1}, 120)) << "summer time goes on";
  EXPECT_EQ(TimeZone::find("-05:30")->to_utc(0), 330 * 60);
  EXPECT_TRUE(TimeZone::find("UTC")->is_utc());
  EXPECT_FALSE(TimeZone::find("localtime"));
}

}  // namespace
}  // namespace tenon
