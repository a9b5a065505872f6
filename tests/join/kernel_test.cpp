// What only a kernel's own interface shows: when state goes, what the observer hears, and how results are
// chunked. Their answers are compared with a reference in tests/property.

#include <gtest/gtest.h>

#include "base/limits.h"
#include "join/harness.h"
#include "join/row_ring.h"

namespace tenon::join {
namespace {

using Ids = std::vector<RowId>;
using ResultList = std::vector<Result>;

constexpr JoinType left_join{.unmatched = {true, false}};

Reason reason_of(const Harness& join, RowId row) {
  EXPECT_EQ(join.decisions.count(row), 1) << "row " << row;
  return join.decisions.contains(row) ? join.decisions.find(row)->second.reason : Reason::matched;
}

TEST(IntervalKernel, ReleasesARowOnceTheWatermarkHasPassedItsDeadline) {
  for (const bool has_cap : {false, true}) {
    Rules rules{.family = Family::interval, .type = left_join, .interval = {0, 10}};
    if (has_cap) rules.max_capacity = 100;
    Harness join({rules});
    join.advance(0, 0);
    join.push(left, {{1, 7, 50}, {2, 7, 20}});
    join.advance(30, 30);
    EXPECT_EQ(join.held(left), (Ids{1, 2}));
    EXPECT_EQ(join.kernel->output_watermark(left), 20);

    // Row 2 goes although row 1, which came first, stays.
    join.advance(31, 99);
    EXPECT_EQ(join.held(left), Ids{1});
    EXPECT_EQ(join.results, (ResultList{{2, no_row, no_window}}));
    EXPECT_EQ(join.kernel->tally().counts[left].held(), 1);
  }
}

TEST(KeyedKernel, FindsRowsByTheirNewNamesAndRemembersWhichHaveMatched) {
  Harness join({{.type = left_join}});
  join.push(left, {{1, 7}, {2, 8}, {3, 9}});
  join.push(right, {{10, 7}});
  // Each name is wider than the last.
  join.kernel->visit_rows(left, [](RowId& row) { row <<= 20 * row; });
  join.push(right, {{11, 8}});
  join.advance(end_of_time, end_of_time);
  EXPECT_EQ(
      join.results,
      (ResultList{{1, 10, no_window}, {RowId{2} << 40, 11, no_window}, {RowId{3} << 60, no_row, no_window}}));
}

TEST(IntervalKernel, NamesTheRowThatCameFirstOfThoseThatItHolds) {
  Harness join({{.family = Family::interval, .interval = {0, 10}}});
  join.push(left, {{1, 7, 20}, {2, 8, 50}, {3, 9, 30}, {4, 7, 60}});
  for (const auto& [watermark, oldest] : {std::pair<Time, RowId>{0, 1}, {31, 2}, {61, 4}, {71, no_row}}) {
    join.advance(watermark, watermark);
    EXPECT_EQ(join.kernel->oldest_row(0, left), oldest);
    EXPECT_EQ(join.kernel->oldest_row(0, right), no_row);
  }
}

TEST(IntervalKernel, FindsEveryPartnerInARingThatFitsNoCache) {
  constexpr RowId held = (limits::vast_table_bytes / sizeof(RingEntry)) + 1;
  Harness join({{.family = Family::interval}});
  std::vector<TestRow> rows;
  for (RowId row = 1; row <= held; ++row) rows.push_back({row, row / 2, 0});
  join.push(left, rows);

  rows.clear();
  ResultList expected;
  for (Key key = 1; key < held; key += 499) {
    rows.push_back({held + key, key, 0});
    for (RowId row = 2 * key; row <= std::min((2 * key) + 1, held); ++row)
      expected.emplace_back(row, held + key, no_window);
  }
  join.push(right, rows);
  std::ranges::sort(join.results);
  EXPECT_EQ(join.results, expected);
}

TEST(IntervalKernel, KeepsNoStoredRowThatTheOtherSideHasPassed) {
  Harness join({{.family = Family::interval, .interval = {0, 10}}});
  join.push(left, {{1, 7, 50}});
  join.advance({{{100}, {start_of_time}}});
  join.push(right, {{2, 7, 55}, {3, 7, 100}});
  EXPECT_EQ(join.results, (ResultList{{1, 2, no_window}}));
  EXPECT_EQ(join.held(right), Ids{3});
}

TEST(IntervalKernel, ARowFarAheadDoesNotPinTheOthers) {
  Harness join({{.family = Family::interval, .interval = {0, 10}}});
  join.push(left, {{1, 1, 1'000'000'000}});
  std::vector<TestRow> rows(1000);
  for (Time time = 0; time < 300'000;) {
    for (TestRow& row : rows) {
      ++time;
      row = {static_cast<RowId>(time + 1), static_cast<Key>(time), time};
    }
    join.push(left, rows);
    join.advance({{{time}, {time}}});
    join.decisions.clear();
  }
  EXPECT_LT(join.kernel->allocated_bytes(), 500'000);
  EXPECT_EQ(join.held(left).front(), 1);
}

TEST(WindowKernel, GivesAnUnmatchedRowAsEachOfItsWindowsCloses) {
  Harness join({{.family = Family::window, .type = left_join, .windows = {.size = 30, .slide = 10}}});
  join.push(left, {{1, 7, 25}});
  join.push(right, {{2, 7, 45}});
  EXPECT_EQ(join.results, (ResultList{{1, 2, 2}}));
  join.advance(30, 30);
  EXPECT_EQ(join.results, (ResultList{{1, 2, 2}, {1, no_row, 0}}));
  EXPECT_EQ(join.kernel->output_watermark(left), 10);
  join.advance(50, 50);
  EXPECT_EQ(join.results, (ResultList{{1, 2, 2}, {1, no_row, 0}, {1, no_row, 1}}));
  EXPECT_EQ(join.held(left), Ids{});
  EXPECT_EQ(join.held(right), Ids{2});
}

TEST(Kernels, GiveAHotKeysPartnersInBoundedChunks) {
  for (const Family family : {Family::keyed, Family::all}) {
    Harness join({{.family = family}});
    std::vector<TestRow> rows;
    for (RowId id = 2; id < 50'000; ++id) rows.push_back({id, 7});
    join.push(right, rows);
    join.advance(start_of_time, start_of_time);
    join.push(left, {{1, 7}});
    EXPECT_EQ(join.results.size(), rows.size());
    EXPECT_LE(join.largest_chunk, 3 * limits::chunk_rows);
  }
}

// So many rows are linked in halves, and a ring links the second lot into the chains that it has.
void expect_every_row_of_large_backlog(Family family) {
  constexpr Key keys = 1000;
  constexpr RowId first_probe = 1'000'000;
  Harness join({{.family = family}});
  RowId next = 1;
  for (const std::size_t backlog : {360'000, 300'000}) {
    std::vector<TestRow> rows;
    for (; rows.size() < backlog; ++next) rows.push_back({next, next % keys});
    join.push(right, rows);
    rows.clear();
    for (Key key = 0; key < keys; ++key) rows.push_back({first_probe + key, key});
    join.results.clear();
    join.push(left, rows);

    std::vector<bool> is_found(next);
    for (const auto& [probe, row, window] : join.results) is_found[row] = probe == first_probe + (row % keys);
    EXPECT_EQ(join.results.size(), next - 1);
    EXPECT_EQ(std::ranges::count(is_found, true), next - 1);
  }
}

TEST(Kernels, FindEveryRowOfALargeBacklog) {
  for (const Family family : {Family::keyed, Family::interval}) expect_every_row_of_large_backlog(family);
}

TEST(KeyedKernel, HoldsASideUntilTheOtherEndsAndThenNothing) {
  Harness join({{.family = Family::keyed, .type = left_join}});
  join.push(left, {{1, 7}, {2, 8}});
  join.push(right, {{3, 7}});
  join.advance({{{end_of_time}, {start_of_time}}});
  join.push(right, {{4, 9}, {5, 7}});
  EXPECT_EQ(join.held(right), Ids{});
  EXPECT_EQ(join.kernel->oldest_row(0, left), 1);
  EXPECT_EQ(join.kernel->oldest_row(0, right), no_row);
  EXPECT_EQ(join.kernel->output_watermark(left), start_of_time);
  EXPECT_EQ(join.kernel->output_watermark(right), end_of_time);

  join.advance({{{end_of_time}, {end_of_time}}});
  EXPECT_EQ(join.results, (ResultList{{1, 3, no_window}, {1, 5, no_window}, {2, no_row, no_window}}));
  EXPECT_EQ(join.kernel->allocated_bytes(), 0);
}

TEST(AsofKernel, KeepsOnlyTheVersionsThatALeftRowCanNeed) {
  Harness join({{.family = Family::asof}});
  join.push(right, {{1, 7, 10}, {2, 7, 20}, {3, 7, 30}, {4, 8, 5}});
  join.advance(25, 30);
  EXPECT_EQ(join.held(right), (Ids{2, 3, 4}));
  join.advance(1000, 1000);
  EXPECT_EQ(join.held(right), (Ids{3, 4}));

  Harness tolerant({{.family = Family::asof, .asof = {.tolerance = 15}}});
  tolerant.push(right, {{1, 7, 10}, {2, 8, 5}});
  tolerant.advance(25, 25);
  EXPECT_EQ(tolerant.held(right), Ids{1});
}

// Rows that come with no flags and no stamps take a shorter way.
TEST(AsofKernel, APlainVersionIsLateJustBeforeTheWatermark) {
  for (const Time watermark : {Time{-5}, Time{100}, end_of_time - 2, end_of_time - 1}) {
    for (const bool strict : {false, true}) {
      Harness join({{.family = Family::asof, .asof = {.strict = strict}}});
      join.advance(-10, watermark);
      const Ids rows{1, 2};
      const std::array<Key, 2> keys{7, 7};
      const std::array<Time, 2> times{watermark, watermark - 1};
      join.kernel->push(right, {rows.size(), rows.data(), keys.data(), times.data()});
      join.kernel->flush();
      EXPECT_EQ(join.late_rows, Ids{2}) << watermark << (strict ? ", strict" : "");
    }
  }
}

// With no observer, slots are looked up ahead of their rows.
TEST(AsofKernel, KeepsOldKeysUpToDateWhileNewOnesGrowItsTable) {
  const Rules rules{.family = Family::asof, .asof = {.wait = Wait::watermark}};
  Harness join({rules});
  join.kernel = make_kernel({.rules = rules, .host = &join});
  join.advance(0, 0);
  std::array<std::vector<TestRow>, 2> rows;
  ResultList expected;
  // Each step has a new key, a version of one of 50 old keys, and a left row for the version of 49 steps ago.
  for (RowId id = 300; id < 3000; id += 3) {
    const auto time = static_cast<Time>(id);
    rows[right].insert(rows[right].end(), {{id, id, time}, {id + 1, id % 150, time}});
    if (id < 450) continue;
    rows[left].push_back({id + 2, (id + 3) % 150, time});
    expected.emplace_back(id + 2, id + 1 - 147, no_window);
  }
  for (const Side side : {left, right}) join.push(side, rows[side]);
  join.advance(3000, 3000);
  EXPECT_EQ(join.results, expected);
}

TEST(AsofKernel, ALookAheadIsAnsweredWhenNoCloserVersionCanCome) {
  Harness join({{.family = Family::asof, .asof = {.direction = Direction::ahead, .wait = Wait::watermark}}});
  join.advance(0, 0);
  join.push(left, {{1, 9, 10}, {2, 7, 10}});
  join.push(right, {{3, 7, 20}});
  join.advance(10, 20);
  EXPECT_EQ(join.results, ResultList{});
  // With no tolerance row 1 may wait for ever, so the live row after it does not.
  join.advance(10, 21);
  EXPECT_EQ(join.results, (ResultList{{2, 3, no_window}}));
}

TEST(OneToOneKernel, APairReleasesBothRows) {
  Harness join({{.one_to_one = OneToOne{OnDuplicate::dead_letter}}});
  join.push(left, {{1, 7}, {2, 7}});
  join.push(right, {{3, 7}, {4, 7}});
  EXPECT_EQ(join.held(left), Ids{});
  EXPECT_EQ(join.held(right), Ids{});
  EXPECT_EQ(join.duplicates, (Ids{2, 4}));
  EXPECT_EQ(reason_of(join, 4), Reason::duplicate);
}

TEST(Observer, HearsWhyEachRowOfAnIntervalJoinWasCounted) {
  Harness join({.rules = {.family = Family::interval, .interval = {0, 10}}, .has_condition = true});
  join.push(left, {{1, 7, 10},
                   {2, 7, 10},
                   {3, 7, 10, 11},
                   {4, 0, 10, 0, null_key},
                   {5, 7, 0, 0, null_time},
                   {6, 7, 10, 0, fails_condition}});
  join.push(right, {{7, 7, 15}});
  join.advance(end_of_time, end_of_time);
  EXPECT_EQ(reason_of(join, 1), Reason::matched);
  EXPECT_EQ(join.decisions.find(1)->second.partner, 7);
  EXPECT_EQ(reason_of(join, 2), Reason::no_partner);
  EXPECT_EQ(join.refusals, (std::vector<std::pair<RowId, RowId>>{{2, 7}}));
  EXPECT_EQ(reason_of(join, 3), Reason::late);
  EXPECT_EQ(reason_of(join, 4), Reason::null_key);
  EXPECT_EQ(reason_of(join, 5), Reason::null_time);
  EXPECT_EQ(reason_of(join, 6), Reason::condition_false);
}

TEST(Observer, HearsOfTheVersionThatAnAsofRowMissed) {
  Harness join({{.family = Family::asof, .asof = {.tolerance = 5}}});
  join.push(right, {{10, 7, 20}});
  join.push(left, {{1, 7, 19}, {2, 7, 26}, {3, 8, 20}});
  join.advance(end_of_time, end_of_time);
  EXPECT_EQ(reason_of(join, 1), Reason::no_version_yet);
  EXPECT_EQ(reason_of(join, 2), Reason::outside_tolerance);
  EXPECT_EQ(join.decisions.find(2)->second.partner, 10);
  EXPECT_EQ(reason_of(join, 3), Reason::no_partner);
}

TEST(Observer, HearsOfARowThatFoundNoRoom) {
  Harness join({{.max_capacity = 1}});
  join.push(left, {{1, 7}, {2, 8}});
  EXPECT_EQ(reason_of(join, 2), Reason::capacity);
  EXPECT_FALSE(join.decisions.contains(1));
}

}  // namespace
}  // namespace tenon::join
