#include "data/row_store.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numeric>
#include <thread>

#include "base/limits.h"
#include "data/compare.h"
#include "data/text.h"

namespace tenon {
namespace {

// Row n is (n, 'text n', [n]), and its text is NULL where n is a multiple of 7.
Batch numbered_rows(std::int64_t first, std::size_t count) {
  auto numbers = make_column(Type::integer());
  auto texts = make_column(Type::string());
  auto arrays = make_column(Type::array(Type::integer()));
  for (std::int64_t n = first; numbers->size < count; ++n) {
    numbers->append_value(n);
    if (n % 7 == 0) {
      texts->append_null();
    } else {
      texts->append_text(std::string(n % 50, 'x') + std::to_string(n));
    }
    arrays->children[0]->append_value(n);
    arrays->finish_nested();
  }
  return {count, {numbers, texts, arrays, nullptr}};
}

void expect_row(const Batch& batch, std::size_t row, std::int64_t number) {
  const Batch expected = numbered_rows(number, 1);
  for (std::size_t column = 0; column < 3; ++column) {
    EXPECT_EQ(value_text(*batch.columns[column], row), value_text(*expected.columns[column], 0));
  }
}

TEST(RowStore, GathersAcrossSegmentsAndGivesNullsForAddressZero) {
  RowStore store(4);
  const RowAddress first = store.append(numbered_rows(1, 5));
  const RowAddress second = store.append(numbered_rows(100, 50));
  const std::vector<RowAddress> rows = {second + 49, 0, first + 1, second + 5};
  const Batch batch = store.view().gather(rows);
  expect_row(batch, 0, 149);
  expect_row(batch, 2, 2);
  expect_row(batch, 3, 105);
  for (std::size_t column = 0; column < 3; ++column) EXPECT_TRUE(batch.columns[column]->is_null(1));
  EXPECT_EQ(batch.columns[3], nullptr);
}

TEST(RowStore, GathersRunsOfRowsWithGapsAndAddressZeroBetween) {
  RowStore store(4);
  const RowAddress first = store.append(numbered_rows(1, 100));
  const RowAddress second = store.append(numbered_rows(200, 100));
  std::vector<RowAddress> rows = {0};
  for (RowAddress row = 3; row < 100; ++row) rows.push_back(second + row);
  for (RowAddress row = 0; row < 100; row += row == 40 ? 2 : 1) rows.push_back(first + row);
  ASSERT_EQ(as_runs(rows).value_or(Buffer<RowRun>()).size(), 4);
  const Batch batch = store.view().gather(rows);
  ASSERT_EQ(batch.rows, rows.size());
  for (std::size_t column = 0; column < 3; ++column) EXPECT_TRUE(batch.columns[column]->is_null(0));
  for (std::size_t i = 1; i < rows.size(); ++i)
    expect_row(batch, i, (part_of(rows[i]) == part_of(first) ? 1 : 200) + row_of(rows[i]));
}

TEST(RowStore, OneSurvivorDoesNotPinItsSegmentAndOldViewsStayValid) {
  RowStore store(4);
  std::vector<RowAddress> held;
  for (std::int64_t segment = 0; segment < 40; ++segment) {
    const RowAddress survivor = store.append(numbered_rows(segment * 1000, 1000)) + 3;
    held.insert(held.end(), {survivor, survivor});
  }
  const std::vector<RowAddress> old_addresses = held;
  const RowStore::View old_view = store.view();
  const std::size_t bytes = store.allocated_bytes();
  ASSERT_TRUE(store.wants_collection());

  store.collect([&](FunctionRef<void(RowAddress&)> visit) { std::ranges::for_each(held, visit); });
  EXPECT_LT(store.allocated_bytes(), bytes / 100);
  store.append(numbered_rows(500, 10));
  for (const Batch& batch : {store.view().gather(held), old_view.gather(old_addresses)}) {
    for (std::size_t i = 0; i < held.size(); ++i)
      expect_row(batch, i, static_cast<std::int64_t>(i / 2 * 1000) + 3);
  }
  EXPECT_EQ(held[0], held[1]);
}

TEST(RowStore, KeepsWhatAnyHolderHoldsAndASharedRowOnce) {
  RowStore store(4);
  // Holder h has row h of each segment, and all have row 9.
  std::array<std::vector<RowAddress>, 3> held;
  for (std::int64_t segment = 0; segment < 40; ++segment) {
    const RowAddress first = store.append(numbered_rows(segment * 1000, 1000));
    for (std::size_t holder = 0; holder < held.size(); ++holder)
      held[holder].insert(held[holder].end(), {first + holder, first + 9});
  }
  const std::size_t bytes = store.allocated_bytes();

  const auto visit = [&](std::size_t holder, FunctionRef<void(RowAddress&)> each) {
    std::ranges::for_each(held[holder], each);
  };
  const auto all_at_once = [](std::size_t count, FunctionRef<void(std::size_t)> task) {
    std::vector<std::jthread> threads(count);
    for (std::size_t index = 0; index < count; ++index) threads[index] = std::jthread(task, index);
  };
  store.collect({held.size(), visit, all_at_once});
  EXPECT_LT(store.allocated_bytes(), bytes / 50);
  for (std::size_t holder = 0; holder < held.size(); ++holder) {
    const Batch batch = store.view().gather(held[holder]);
    for (std::size_t i = 0; i < batch.rows; ++i)
      expect_row(batch, i, static_cast<std::int64_t>((i / 2 * 1000) + (i % 2 == 0 ? holder : 9)));
    EXPECT_EQ(held[holder][1], held[0][1]);
  }
}

TEST(RowStore, AsksNoHolderWhileEveryRowIsHeldForCertain) {
  RowStore store(4);
  std::vector<RowAddress> held(1000);
  std::iota(held.begin(), held.end(), store.append(numbered_rows(0, 1000)));
  const std::size_t bytes = store.allocated_bytes();
  int visits = 0;
  const auto visit = [&](std::size_t /*holder*/, FunctionRef<void(RowAddress&)> each) {
    ++visits;
    std::ranges::for_each(held, each);
  };
  store.collect({1, visit, one_by_one, held.size()});
  EXPECT_EQ(visits, 0);
  expect_row(store.view().gather(held), 999, 999);

  store.append(numbered_rows(1000, 1));
  store.collect({1, visit, one_by_one, held.size()});
  EXPECT_EQ(visits, 1);
  EXPECT_EQ(store.allocated_bytes(), bytes);
}

TEST(RowStore, TrimsWhatCameBeforeEveryHoldersOldestRow) {
  RowStore store(4);
  std::vector<RowAddress> firsts;
  std::vector<std::size_t> sizes;
  const auto append = [&] {
    const std::size_t before = store.allocated_bytes();
    firsts.push_back(store.append(numbered_rows(std::ssize(firsts) * 1000, 1000)));
    sizes.push_back(store.allocated_bytes() - before);
  };
  const auto bytes_from = [&sizes](int segment) { return std::reduce(sizes.begin() + segment, sizes.end()); };
  while (firsts.size() < 10) append();
  const RowStore::View old_view = store.view();
  ASSERT_TRUE(store.wants_trim());

  store.trim(std::array<RowAddress, 3>{firsts[7] + 5, 0, firsts[4] + 999});
  EXPECT_EQ(store.allocated_bytes(), bytes_from(4));
  EXPECT_FALSE(store.wants_trim());
  expect_row(old_view.gather(firsts), 0, 0);

  // These take the places of the first four, and are still the newest.
  while (firsts.size() < 14) append();
  store.trim(std::array{firsts[9]});
  EXPECT_EQ(store.allocated_bytes(), bytes_from(9));
  const Batch rest = store.view().gather(std::span(firsts).last(5));
  for (std::size_t i = 0; i < rest.rows; ++i) expect_row(rest, i, static_cast<std::int64_t>(9 + i) * 1000);

  store.trim(std::array{RowAddress{0}});
  EXPECT_EQ(store.allocated_bytes(), 0);
}

TEST(RowStore, DoesNotTakeAMovedRowForANewOne) {
  RowStore store(4);
  std::vector<RowAddress> held(1040);
  for (std::size_t i = 0; i < 40; ++i)
    held[i] = store.append(numbered_rows(static_cast<std::int64_t>(i) * 1000, 1000));
  std::iota(held.begin() + 40, held.end(), store.append(numbered_rows(40'000, 1000)));
  store.collect([&](FunctionRef<void(RowAddress&)> visit) { std::ranges::for_each(held, visit); });
  const std::size_t bytes = store.allocated_bytes();

  store.trim(std::array{held.front()});
  ASSERT_EQ(store.allocated_bytes(), bytes);
  expect_row(store.view().gather(held), held.size() - 1, 40'999);
}

TEST(RowStore, NeedsNoCollectionWhileTrimsKeepUp) {
  RowStore store(4);
  // A collection that finds so much would put the next off, if trims did not lower its measure.
  for (int segment = 0; segment < 300; ++segment) store.append(numbered_rows(0, 1000));
  store.collect({1, [](std::size_t, FunctionRef<void(RowAddress&)>) {}, one_by_one, 300'000});
  for (std::int64_t segment = 0; segment < 200; ++segment) {
    store.trim(std::array{store.append(numbered_rows(segment * 1000, 1000))});
    ASSERT_FALSE(store.wants_collection());
  }
  for (int segment = 0; segment < 100; ++segment) store.append(numbered_rows(0, 1000));
  EXPECT_TRUE(store.wants_collection());
}

/// Its numbers and texts are packed, and its arrays are not.
class PackedStore : public testing::Test {
 protected:
  static constexpr std::size_t segment_rows = 100;

  /// Returns whether the rows were packed.
  bool keep(Batch batch) {
    RowStore::Segment segment = store_.prepare(std::move(batch));
    const bool is_packed = !segment.packed.starts.empty();
    for (const RowAddress row : store_.keep(std::move(segment))) held_.push_back(row);
    return is_packed;
  }
  bool keep_numbered() {
    for (std::size_t i = 0; i < segment_rows; ++i) numbers_.push_back(next_++);
    return keep(numbered_rows(numbers_[held_.size()], segment_rows));
  }

  /// Lets go of all but one in so many rows.
  void thin_out(std::size_t period) {
    const auto thin = [period](auto& values) {
      for (std::size_t i = 0; i < values.size(); i += period) values[i / period] = values[i];
      values.resize((values.size() + period - 1) / period);
    };
    thin(held_);
    thin(numbers_);
    store_.collect([&](FunctionRef<void(RowAddress&)> visit) { std::ranges::for_each(held_, visit); });
  }

  /// Gathers the row of NULLs, and then the held rows from `end` back to `begin`.
  void expect_held(std::size_t begin, std::size_t end) const {
    std::vector<RowAddress> rows = {0};
    for (std::size_t i = end; i-- > begin;) rows.push_back(held_[i]);
    const Batch batch = store_.view().gather(rows);
    ASSERT_EQ(batch.rows, rows.size());
    for (std::size_t column = 0; column < 3; ++column) EXPECT_TRUE(batch.columns[column]->is_null(0));
    for (std::size_t i = 1; i < rows.size(); ++i) expect_row(batch, i, numbers_[end - i]);
    EXPECT_EQ(batch.columns[3], nullptr);
  }

  RowStore store_{4, std::make_shared<const RowPacking>(
                         std::array<PackedColumn, 2>{{{0, Type::integer()}, {1, Type::string()}}}, true)};
  std::vector<RowAddress> held_;
  std::vector<std::int64_t> numbers_;
  std::int64_t next_ = 0;
};

TEST_F(PackedStore, PacksOnlyWhileRowsLastAndGathersBothForms) {
  EXPECT_TRUE(keep_numbered());
  thin_out(20);
  EXPECT_FALSE(keep_numbered());
  expect_held(0, 5);
  expect_held(5, held_.size());
  expect_held(0, held_.size());

  thin_out(1);
  EXPECT_TRUE(keep_numbered());
  expect_held(0, held_.size());
}

TEST_F(PackedStore, SurvivorsOfBothFormsAreCopiedOutTogether) {
  // The first round's survivors are packed, and the second's new rows are not.
  for (const bool is_first_round : {true, false}) {
    for (int segment = 0; segment < 30; ++segment) EXPECT_EQ(keep_numbered(), is_first_round);
    const std::size_t bytes = store_.allocated_bytes();
    thin_out(20);
    EXPECT_LT(store_.allocated_bytes(), bytes / 4);
    expect_held(0, held_.size());
  }
}

TEST_F(PackedStore, PacksTightlyWhileItIsLargeAndGathersBothFits) {
  const auto is_tight = [this](std::size_t rows) {
    return !store_.prepare(numbered_rows(0, rows)).packed.tight_cells.empty();
  };
  keep_numbered();
  EXPECT_FALSE(is_tight(segment_rows));
  Batch large = numbered_rows(0, 1);
  large.columns[1] = repeated_text(std::string(limits::tight_store_bytes, 'x'), 1);
  store_.keep(store_.prepare(std::move(large)));
  EXPECT_TRUE(is_tight(segment_rows));
  EXPECT_FALSE(is_tight(3));
  for (int segment = 0; segment < 3; ++segment) keep_numbered();
  expect_held(0, held_.size());

  thin_out(1);
  keep_numbered();
  EXPECT_FALSE(is_tight(segment_rows));
  expect_held(0, held_.size());
}

TEST_F(PackedStore, AColumnThatABatchLacksIsNullThoughRowsDoNotLast) {
  keep_numbered();
  thin_out(100);
  Batch batch = numbered_rows(1, 1);
  batch.columns[1] = nullptr;
  keep(std::move(batch));
  const Batch found = store_.view().gather(std::span(held_).last(1));
  EXPECT_EQ(value_text(*found.columns[0], 0), "1");
  ASSERT_NE(found.columns[1], nullptr);
  EXPECT_TRUE(found.columns[1]->is_null(0));
}

TEST(Column, TruncatesAndConcatenatesWithItsNulls) {
  const Batch whole = concatenate(std::vector{slice(numbered_rows(0, 200), 60, 10), numbered_rows(70, 100)});
  for (std::size_t row = 0; row < whole.rows; ++row)
    expect_row(whole, row, static_cast<std::int64_t>(row) + 60);

  Column texts(Type::string());
  texts.append_rows(*whole.columns[1], 0, 20);
  texts.truncate(3);
  texts.append_text("after");
  EXPECT_EQ(value_text(texts, 3), "after");  // Row 63 was NULL there.
}

TEST(KeyBytes, AreEqualExactlyWhenValuesAre) {
  Column reals(Type::real());
  for (const double value : {0.0, -0.0, std::nan("1"), -std::nan("2"), 1.0, -1.0}) reals.append_value(value);
  reals.append_null();
  const auto bytes = [&](std::size_t row) {
    Buffer<char> out;
    append_key_bytes(reals, row, out);
    return std::string(out.data(), out.size());
  };
  for (std::size_t a = 0; a < reals.size; ++a) {
    for (std::size_t b = 0; b < reals.size; ++b) {
      const bool is_equal = a == b || (a < 4 && b < 4 && a / 2 == b / 2);
      EXPECT_EQ(bytes(a) == bytes(b), is_equal) << a << " " << b;
      EXPECT_EQ(std::is_eq(compare_values(reals, a, reals, b)), is_equal) << a << " " << b;
    }
  }
}

}  // namespace
}  // namespace tenon
