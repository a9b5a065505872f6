// A kernel whose state is moved in mid-stream, again and again and into other numbers of shards, must say
// exactly what one that is left alone says.

#include <gtest/gtest.h>

#include <random>

#include "join/harness.h"

namespace tenon::join {
namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  int below(int count) { return static_cast<int>(engine_() % static_cast<unsigned>(count)); }
  bool one_in(int count) { return below(count) == 0; }

 private:
  std::mt19937 engine_;
};

void roll_two_sided(Rules& rules, Dice& dice) {
  rules.type = {!dice.one_in(4), {dice.one_in(2), dice.one_in(2)}};
  if (dice.one_in(6)) rules.type = {.first_pair_only = true};
  rules.interval.lower = dice.below(20) - 10;
  rules.interval.upper = rules.interval.lower + dice.below(20);
  rules.windows.slide = 1 + dice.below(5);
  rules.windows.size = rules.windows.slide * (dice.one_in(8) ? 70 : 1 + dice.below(3)) + dice.below(2);
  if (dice.one_in(4)) rules.max_capacity = dice.below(10);
  if (dice.one_in(4)) rules.one_to_one = {static_cast<OnDuplicate>(dice.below(3))};
  if (rules.one_to_one && dice.one_in(2)) rules.one_to_one->max_matched_keys = dice.below(4);
  if (rules.family == Family::interval && dice.one_in(6)) rules.on_late = OnLate::match;
}

Setup roll_setup(Family family, Dice& dice) {
  Setup setup{.rules = {.family = family}, .has_condition = dice.one_in(3)};
  Rules& rules = setup.rules;
  if (dice.one_in(3)) rules.on_late = OnLate::drop;
  if (!rules.enriches()) {
    roll_two_sided(rules, dice);
    return setup;
  }
  rules.type = {!dice.one_in(4), {dice.one_in(2), false}};
  setup.has_primary_key = family == Family::current || (family == Family::latest && dice.one_in(2));
  rules.asof.direction = static_cast<Direction>(dice.below(3));
  rules.asof.strict = rules.asof.direction != Direction::nearest && dice.one_in(2);
  rules.asof.wait = static_cast<Wait>(dice.below(2));
  if (dice.one_in(2)) rules.asof.tolerance = dice.below(10);
  if (dice.one_in(4)) rules.grace_ns = 1 + dice.below(20);
  if (dice.one_in(4)) rules.asof.keep_versions = 1 + dice.below(3);
  return setup;
}

/// Two inputs that are a little out of order, stored at first and perhaps live later.
class Inputs {
 public:
  Inputs(const Rules& rules, Dice& dice) : rules_(rules), dice_(dice), is_live_(dice.one_in(2)) {}

  std::vector<TestRow> next_rows(Side side) {
    std::vector<TestRow> rows(static_cast<std::size_t>(1 + dice_.below(6)));
    for (TestRow& row : rows) {
      row = {++id_, static_cast<Key>(dice_.below(12)), greatest_[side] + dice_.below(12) - 8};
      row.primary_key = static_cast<Key>(dice_.below(20));
      if (!caught_up_) row.stamp = watermark(side);
      if (dice_.one_in(15)) row.flags = null_key;
      if (side == right && rules_.enriches() && dice_.one_in(10)) row.flags = deletes;
      greatest_[side] = std::max(greatest_[side], row.time);
    }
    return rows;
  }

  std::array<InputState, 2> state() {
    caught_up_ |= is_live_ && dice_.one_in(20);
    const auto state = [&](Side side) {
      return InputState{watermark(side), is_live_, caught_up_, caught_up_, now_ns_};
    };
    ++now_ns_;
    return {state(left), state(right)};
  }

 private:
  Time watermark(Side side) const { return rules_.is_timed() ? greatest_[side] - 6 : start_of_time; }

  const Rules& rules_;
  Dice& dice_;
  bool is_live_;
  bool caught_up_ = false;
  std::int64_t now_ns_ = 0;
  RowId id_ = 0;
  std::array<Time, 2> greatest_ = {0, 0};
};

template <class T>
std::vector<T> sorted(std::vector<T> values) {
  std::ranges::sort(values);
  return values;
}

void expect_accounted_for(const Harness& join) {
  const Tally tally = join.kernel->tally();
  EXPECT_EQ(tally.emitted, join.results.size());
  EXPECT_EQ(join.decisions.size(), tally.counts[left].rows + tally.counts[right].rows);
  for (const auto& [row, decision] : join.decisions) EXPECT_EQ(join.decisions.count(row), 1) << "row " << row;
  for (const Side side : both_sides) {
    EXPECT_EQ(tally.counts[side].held(), 0);
    EXPECT_EQ(join.held(side), std::vector<RowId>());
  }
  EXPECT_TRUE(join.snapshot().records.empty());
}

class StateTransfer : public testing::TestWithParam<Family> {};

TEST_P(StateTransfer, ChangesNothing) {
  for (unsigned seed = 0; seed < 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Dice dice(seed);
    const join::Setup setup = roll_setup(GetParam(), dice);
    Harness undisturbed(setup);
    Harness moved(setup);
    Inputs inputs(setup.rules, dice);
    for (int step = 0; step < 60; ++step) {
      const std::array<InputState, 2> state = inputs.state();
      const Side side = dice.one_in(2) ? left : right;
      const std::vector<TestRow> rows = inputs.next_rows(side);
      for (Harness* join : {&undisturbed, &moved}) join->advance(state);
      if (dice.one_in(5)) moved.move_state(1 + dice.below(3), 1 + dice.below(5));
      for (Harness* join : {&undisturbed, &moved}) join->push(side, rows);
      if (dice.one_in(10)) moved.move_state(1 + dice.below(3), 1 + dice.below(5));
    }
    for (Harness* join : {&undisturbed, &moved}) join->advance(end_of_time, end_of_time);

    EXPECT_EQ(sorted(moved.results), sorted(undisturbed.results));
    const Asof& asof = setup.rules.asof;
    const bool may_overtake =
        GetParam() == Family::asof && asof.direction != Direction::back && !asof.tolerance;
    if (setup.rules.enriches() && !may_overtake) {
      EXPECT_EQ(moved.results, undisturbed.results);
    }
    EXPECT_EQ(moved.kernel->tally(), undisturbed.kernel->tally());
    EXPECT_EQ(sorted(moved.late_rows), sorted(undisturbed.late_rows));
    EXPECT_EQ(moved.duplicates, undisturbed.duplicates);
    expect_accounted_for(moved);
  }
}

TEST(LowerCap, OnMatchedKeysHoldsAtOnce) {
  const auto remembering = [](std::uint64_t keys) {
    return join::Setup{.rules = {.one_to_one = OneToOne{OnDuplicate::dead_letter, keys}}};
  };
  Harness before(remembering(3));
  before.push(left, {{1, 1}, {2, 2}, {3, 3}});
  before.push(right, {{11, 1}, {12, 2}, {13, 3}});
  Harness after(remembering(1));
  after.kernel->import_state(before.snapshot());
  after.push(left, {{4, 1}, {5, 2}, {6, 3}});
  EXPECT_EQ(after.duplicates, std::vector<RowId>{6});
  EXPECT_EQ(after.held(left), (std::vector<RowId>{4, 5}));
}

INSTANTIATE_TEST_SUITE_P(Families, StateTransfer,
                         testing::Values(Family::keyed, Family::interval, Family::window, Family::asof,
                                         Family::latest, Family::current, Family::all));

}  // namespace
}  // namespace tenon::join
