#include "data/row_packing.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>

namespace tenon {
namespace {

using Fit = RowPacking::Fit;

template <class T>
ColumnPtr column_of(Type type, const std::vector<T>& values) {
  auto column = make_column(std::move(type));
  for (const T& value : values) {
    if constexpr (std::is_same_v<T, std::string>) {
      column->append_text(value);
    } else {
      column->append_value(value);
    }
  }
  return column;
}
ColumnPtr integers(const std::vector<std::int64_t>& values) { return column_of(Type::integer(), values); }
ColumnPtr reals(const std::vector<double>& values) { return column_of(Type::real(), values); }
ColumnPtr texts(const std::vector<std::string>& values) { return column_of(Type::string(), values); }

/// Its very bits, so that 0.0 is not -0.0.
std::string bits_of(const Column& column, std::size_t row) {
  const std::string mark = column.is_null(row) ? "NULL " : "value ";
  if (column.type.layout() == Layout::text) return mark + std::string(column.text(row));
  const std::size_t bytes = value_bytes(column.type.layout());
  return mark + std::string(column.data.data() + (row * bytes), bytes);
}

/// Packs each batch, and expects all their rows back from one call, last first. Returns the packed bytes.
std::size_t round_trip(const std::vector<Type>& types, const std::vector<std::pair<Batch, Fit>>& batches,
                       bool keeps_positions) {
  std::vector<PackedColumn> columns(types.size());
  for (std::size_t i = 0; i < types.size(); ++i) columns[i] = {i, types[i]};
  const RowPacking packing(columns, keeps_positions);
  std::vector<PackedRows> packed;
  std::vector<const char*> rows;
  std::vector<const PackedCell*> cells;
  std::vector<std::pair<const Batch*, std::size_t>> sources;
  std::size_t bytes = 0;
  for (const auto& [batch, fit] : batches) {
    const PackedRows& own = packed.emplace_back(packing.pack(batch, fit));
    bytes += own.bytes.size();
    for (std::size_t row = batch.rows; row-- > 0;) {
      rows.push_back(own.bytes.data() + own.starts[row]);
      cells.push_back(packing.cells_of(own));
      sources.emplace_back(&batch, row);
    }
    EXPECT_EQ(std::ranges::adjacent_find(own.starts, std::greater_equal()), own.starts.end());
  }
  const bool has_tight = std::ranges::count(batches, Fit::tight, &std::pair<Batch, Fit>::second) > 0;
  const RowPacking::Located located{rows, has_tight ? cells.data() : nullptr};
  for (std::size_t column = 0; column < types.size(); ++column) {
    Column out(types[column]);
    packing.unpack(located, column, true, out);
    EXPECT_EQ(out.size, rows.size());
    for (std::size_t i = 0; i < out.size && !testing::Test::HasFailure(); ++i) {
      const ColumnPtr& given = sources[i].first->columns[column];
      EXPECT_EQ(bits_of(out, i),
                given ? bits_of(*given, sources[i].second) : bits_of(*null_column(types[column], 1), 0))
          << "column " << column << ", row " << i;
    }
  }
  for (std::size_t i = 0; keeps_positions && i < rows.size(); ++i)
    EXPECT_EQ(packing.position(located, i), sources[i].second);
  return bytes;
}

/// Of the tight rows, but for their texts.
std::size_t header_bytes(const std::vector<ColumnPtr>& columns) {
  std::vector<Type> types;
  std::size_t text_bytes = 0;
  for (const ColumnPtr& column : columns) {
    types.push_back(column->type);
    text_bytes += column->type.layout() == Layout::text ? column->data.size() : 0;
  }
  const Batch batch{columns[0]->size, columns};
  return (round_trip(types, {{batch, Fit::tight}}, false) - text_bytes) / batch.rows;
}

TEST(TightRows, TakeTheBytesThatTheRangeOfAnIntegerNeeds) {
  constexpr std::int64_t least = std::numeric_limits<std::int64_t>::min();
  for (std::size_t bytes = 1; bytes < 8; ++bytes) {
    const std::int64_t past = std::int64_t{1} << (8 * bytes);
    for (const std::int64_t base : {least, std::int64_t{-7}, std::int64_t{1} << 60}) {
      EXPECT_EQ(header_bytes({integers({base + past - 1, base})}), bytes);
      EXPECT_EQ(header_bytes({integers({base + past, base})}), bytes + 1);
    }
  }
  EXPECT_EQ(header_bytes({integers({least, 0, std::numeric_limits<std::int64_t>::max()})}), 8);
}

TEST(TightRows, TakeNothingForAConstantButStillHaveAddresses) {
  EXPECT_EQ(header_bytes({integers({9, 9}), integers({1, 300}), reals({0.5, 0.5})}), 2);
  EXPECT_EQ(header_bytes({integers({9, 9})}), 1);
}

TEST(TightRows, TakeABitForANullAndLeaveItOutOfTheRange) {
  auto column = make_column(Type::timestamp(9));
  column->append_null();
  EXPECT_EQ(header_bytes({column}), 1);
  for (const std::int64_t offset : {0, 1000}) column->append_value((std::int64_t{1} << 60) + offset);
  EXPECT_EQ(header_bytes({column}), 1 + 2);
}

TEST(TightRows, ShortenDoublesOnlyIfEveryBitComesBack) {
  EXPECT_EQ(header_bytes({reals({0.1, -1.15, 0.0, 499.99})}), 2);
  EXPECT_EQ(header_bytes({reals({0.1234, 499.99})}), 3);
  EXPECT_EQ(header_bytes({reals({52.520008, -13.404954})}), 4);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const double odd : {-0.0, 0.1 + 0.2, 1.0 / 3, 1e-320, 1e15, 1e308, -1e300, infinity, std::nan("5")}) {
    // The odd one comes after those that are sampled.
    std::vector<double> values(40, 2.5);
    values.push_back(odd);
    EXPECT_EQ(header_bytes({reals(values)}), 8) << odd;
  }
}

TEST(TightRows, TakeForATextsEndWhatTheTextsSoFarNeed) {
  const ColumnPtr numbers = integers({0, 1 << 30});
  const auto text = [](std::size_t length) { return texts({std::string(length, 'a'), ""}); };
  EXPECT_EQ(header_bytes({numbers, text(255)}), 4 + 1);
  EXPECT_EQ(header_bytes({numbers, text(256)}), 4 + 2);
  EXPECT_EQ(header_bytes({numbers, text(0), text(200), text(56), text(70'000)}), 4 + 0 + 1 + 2 + 3);
  EXPECT_EQ(header_bytes({texts({"a", "bc"}), texts({"def", "g"})}), 1 + 4);
}

ColumnPtr random_column(const Type& type, std::size_t rows, std::mt19937_64& dice) {
  auto column = make_column(type);
  const std::uint64_t base = dice();
  const std::uint64_t mask = ~std::uint64_t{0} >> (dice() % 64);
  const double scale = std::pow(10.0, static_cast<double>(dice() % 9));
  const std::size_t longest = std::size_t{1} << (dice() % 10);
  const bool has_nulls = dice() % 2 == 0;
  while (column->size < rows) {
    const std::uint64_t word = dice() & mask;
    if (has_nulls && dice() % 4 == 0) {
      column->append_null();
    } else if (type.layout() == Layout::text) {
      column->append_text(std::string(dice() % longest, static_cast<char>('a' + (word % 26))));
    } else if (type.layout() == Layout::byte) {
      column->append_value(static_cast<std::uint8_t>(word % 2));
    } else if (type.layout() == Layout::wide) {
      column->append_value(Int128{static_cast<std::int64_t>(base)} * (word / 2));
    } else if (type.kind() == Kind::real) {
      column->append_value((static_cast<double>(word) - 1000) / scale);
    } else {
      column->append_value(base + word);
    }
  }
  return column;
}

TEST(PackedRows, OfAnyLayoutsComeBackTogether) {
  const std::array choices = {Type::integer(), Type::integer(64, false), Type::real(),     Type::string(),
                              Type::boolean(), Type::decimal(38, 2),     Type::timestamp()};
  std::mt19937_64 dice(1);
  for (int round = 0; round < 200 && !HasFailure(); ++round) {
    std::vector<Type> types(1 + (dice() % (round % 2 == 0 ? 3 : 20)));
    for (Type& type : types) type = choices[dice() % choices.size()];
    std::vector<std::pair<Batch, Fit>> batches(3);
    for (auto& [batch, fit] : batches) {
      batch.rows = 1 + (dice() % 300);
      for (const Type& type : types)
        batch.columns.push_back(dice() % 8 == 0 ? nullptr : random_column(type, batch.rows, dice));
      fit = dice() % 2 == 0 ? Fit::tight : Fit::plain;
    }
    SCOPED_TRACE(round);
    round_trip(types, batches, dice() % 2 == 0);
  }
}

}  // namespace
}  // namespace tenon
