#include <fmt/core.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <random>

#include "data/text_print.h"
#include "format/bulk_parse.h"
#include "format/bulk_print.h"
#include "format/lanes.h"

namespace tenon::format {
namespace {

#ifdef __x86_64__
const bool has_bulk = lanes::has_lanes();
#else
const bool has_bulk = false;
#endif

class Bulk : public ::testing::Test {
 protected:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  std::string digits(std::size_t count) {
    std::string text;
    for (const char usual = "09xx"[below(4)]; text.size() < count;) {
      text += usual != 'x' && below(4) != 0 ? usual : static_cast<char>('0' + below(10));
    }
    return text;
  }

  std::string number(std::size_t most_digits, char mark) {
    const std::string text = (below(3) == 0 ? "-" : "") + digits(below(most_digits + 1));
    return mark == 0 || below(4) == 0 ? text : text + mark + digits(below(most_digits + 1));
  }

  /// Now and then with a wrong character, or cut short.
  std::string spoiled(std::string text) {
    constexpr std::string_view near = "0123456789-+.,:/eZ T\x80\xB0";
    if (!text.empty() && below(8) == 0) text[below(text.size())] = near[below(near.size())];
    if (!text.empty() && below(32) == 0) text.resize(below(text.size()));
    return text;
  }

  /// Checks the bits of each value that `read` takes, from both kinds of cells. Digits follow each cell.
  template <class T, class Read>
  void check_reading(const std::function<std::string()>& make,
                     const std::function<std::optional<T>(std::string_view)>& expected, Read read) {
    std::string text;
    std::vector<std::uint32_t> ends = {~0U};
    for (std::size_t count = 2 * below(70); count > 0; --count) {
      text += count % 2 == 0 ? spoiled(make()) : digits(below(3));
      ends.push_back(static_cast<std::uint32_t>(text.size()));
      text += "7,"[below(2)];
    }
    text.append(buffer_padding, '1');
    const PlainCells plain{text.data(), ends.data(), 2, ends.size() / 2};
    Buffer<Cell> listed;
    plain.list(listed);
    const auto check = [&](auto cells) {
      std::vector<T> values(cells.size());
      bulk::Places rest;
      read(cells, values.data(), rest);
      ASSERT_TRUE(std::ranges::is_sorted(rest));
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const std::optional<T> value = expected(cells[i].text());
        sound_ += value ? 1 : 0;
        if (std::ranges::binary_search(rest, i)) continue;
        ++taken_;
        ASSERT_TRUE(value) << cells[i].text();
        ASSERT_EQ(std::bit_cast<std::int64_t>(values[i]), std::bit_cast<std::int64_t>(*value))
            << cells[i].text();
      }
    };
    check(plain);
    check(std::span<Cell>(listed));
  }

  /// Checks that each line has its value's text, or is as it was.
  template <class T, class Print>
  void check_printing(const Type& type, const std::function<T()>& make, std::string_view tail, Print print) {
    constexpr std::size_t slot_bytes = 16 + scalar_text_bytes;
    Column column(type);
    std::string slots(64 * slot_bytes, '?');
    std::vector<char*> ends;
    for (const std::size_t count = below(2) == 0 ? 64 : 1 + below(64); column.size < count;) {
      ends.push_back(&slots[column.size * slot_bytes]);
      column.append_value(make());
    }
    const std::string_view lead("abcdefghijklmnop", below(17));
    const std::uint64_t rows = (below(2) == 0 ? random_() : ~std::uint64_t{0}) >> (64 - column.size);
    const std::uint64_t printed = print(column.values<T>(), {ends.data(), column.size, rows, lead});
    ASSERT_EQ(printed & ~rows, 0U);
    sound_ += static_cast<std::size_t>(std::popcount(rows));
    taken_ += static_cast<std::size_t>(std::popcount(printed));
    for (std::size_t row = 0; row < column.size; ++row) {
      std::array<char, scalar_text_bytes> text{};
      const std::string_view value(text.data(), print_scalar(text.data(), column, row));
      ASSERT_EQ(std::string(&slots[row * slot_bytes], ends[row]),
                ((printed >> row) & 1) != 0 ? fmt::format("{}{}{}", lead, value, tail) : "");
    }
  }

  void repeat(const std::function<void()>& round) const {
    for (int i = 0; i < 3000 && !HasFailure(); ++i) round();
    EXPECT_EQ(taken_ > sound_ / 4, has_bulk) << taken_ << " of " << sound_;
  }

  Type any_timestamp() {
    const auto precision = static_cast<int>(below(10));
    return below(2) == 0 ? Type::timestamp(precision) : Type::timestamptz(precision);
  }

 private:
  std::mt19937_64 random_{1};
  std::size_t sound_ = 0;
  std::size_t taken_ = 0;
};

/// An inferred column must see these, as they show that it holds text.
bool has_leading_zero(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return text.size() > 1 && text[0] == '0' && is_digit(text[1]);
}

TEST_F(Bulk, ReadsIntegersAsTheFullParserDoes) {
  repeat([&] {
    const std::int64_t limit = below(4) == 0 ? 999 : std::numeric_limits<std::int64_t>::max();
    const bulk::NumberRules rules{.least = below(4) == 0 ? 0 : -limit, .greatest = limit};
    check_reading<std::int64_t>(
        [&, most = 1 + below(19)] { return number(most, 0); },
        [&](std::string_view text) -> std::optional<std::int64_t> {
          const auto full = parse_scaled(text, 0);
          if (!full || !full->exact || has_leading_zero(text)) return std::nullopt;
          if (full->value < rules.least || full->value > rules.greatest) return std::nullopt;
          return static_cast<std::int64_t>(full->value);
        },
        [&](auto cells, auto* values, auto& rest) { bulk::read_integers(cells, rules, values, rest); });
  });
}

TEST_F(Bulk, ReadsRealsAsTheFullParserDoes) {
  repeat([&] {
    const char mark = ".,"[below(2)];
    check_reading<double>(
        [&, most = 1 + below(below(2) == 0 ? 3 : 17)] { return number(most, mark); },
        [&](std::string_view text) {
          std::string plain(text);
          for (char& c : plain) c = c == mark ? '.' : (c == '.' ? '?' : c);
          return has_leading_zero(text) ? std::nullopt : parse_real(plain);
        },
        [&](auto cells, auto* values, auto& rest) { bulk::read_reals(cells, {.mark = mark}, values, rest); });
  });
}

TEST_F(Bulk, DeclinesTheRefusedForm) {
  const std::string text = '1' + std::string(buffer_padding, ' ');
  std::vector<Cell> cells(4, {.start = text.data(), .size = 1, .form = Form::literal, .closeness = 2});
  cells[1].form = Form::string;
  std::array<double, 4> values{};
  bulk::Places rest;
  bulk::read_reals(std::span(cells), {.refused = Form::string}, values.data(), rest);
  EXPECT_TRUE(std::ranges::binary_search(rest, 1U));
  EXPECT_EQ(rest.size(), has_bulk ? 1U : 4U);
}

TEST_F(Bulk, ReadsTimestampsAsTheFullParserDoes) {
  repeat([&] {
    const Type type = any_timestamp();
    TimeZone utc;
    quick::Timestamps reader(type, utc, true);
    const std::string date =
        fmt::format("{}-{:02}-{:02}{}", 1690 + below(520), 1 + below(12), 1 + below(31), " T"[below(2)]);
    const char* const offset = std::array{"", "", "Z", "+05:30", "-11:00"}[below(5)];
    const std::size_t places = below(static_cast<std::size_t>(type.precision()) + 2);
    check_reading<std::int64_t>(
        [&] {
          const std::string fraction = digits(below(8) == 0 ? below(12) : places);
          return fmt::format("{}{:02}:{:02}:{:02}{}{}{}", date, below(25), below(61), below(61),
                             fraction.empty() ? "" : ".", fraction, offset);
        },
        [&](std::string_view text) {
          const auto moment = parse_moment(text);
          return moment ? timestamp_ticks(utc_nanoseconds(*moment, utc), type) : std::nullopt;
        },
        [&](auto cells, auto* values, auto& rest) { bulk::read_timestamps(cells, reader, values, rest); });
  });
}

TEST_F(Bulk, PrintsIntegersAsOneByOne) {
  using Limits = std::numeric_limits<std::int64_t>;
  repeat([&] {
    const auto make = [&, most = 1 + below(18)]() -> std::int64_t {
      if (below(200) == 0) return below(2) == 0 ? Limits::min() : Limits::max();
      return (std::stoll(digits(1 + below(most))) + (below(4) == 0 ? 1 : 0)) * (below(3) == 0 ? -1 : 1);
    };
    check_printing<std::int64_t>(Type::integer(), make, "", bulk::print_integers);
  });
}

TEST_F(Bulk, PrintsRealsAsOneByOne) {
  const std::array edges = {0.0, -0.0, 1e-4, 9e-5, 1e7, 1e300, 5e-324, HUGE_VAL, -HUGE_VAL, std::nan("")};
  repeat([&] {
    const auto make = [&] {
      if (below(20) == 0) return edges[below(edges.size())];
      const double value = parse_real(number(9, '.')).value_or(1);
      return below(10) == 0 ? std::nextafter(value, below(2) == 0 ? 0 : 1e9) : value;
    };
    check_printing<double>(Type::real(), make, "", bulk::print_reals);
  });
}

TEST_F(Bulk, PrintsTimestampsAsOneByOne) {
  repeat([&] {
    const Type type = any_timestamp();
    const std::int64_t day_ticks = ns_per_day / type.tick_ns();
    const std::size_t days = type.tick_ns() == 1 || below(2) == 0 ? 100'000 : 4'000'000;
    const auto day = static_cast<std::int64_t>(below(2 * days) - days);
    const auto make = [&]() -> Time {
      if (below(200) == 0) return below(2) == 0 ? start_of_time : end_of_time;
      const std::size_t step = below(4) == 0 ? 60'000'000 : quick::powers_of_ten[below(11)];
      const std::size_t ticks = below(static_cast<std::size_t>(day_ticks + (day_ticks / 20))) / step * step;
      return (day * day_ticks) + static_cast<std::int64_t>(ticks) - (below(4) == 0 ? 1 : 0);
    };
    const bool quoted = below(2) == 0;
    check_printing<Time>(type, make, quoted ? "\"" : "", [&](const Time* values, const bulk::Lines& lines) {
      return bulk::print_timestamps(values, type, quoted, lines);
    });
  });
}

}  // namespace
}  // namespace tenon::format
