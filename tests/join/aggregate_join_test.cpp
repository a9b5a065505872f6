#include "join/aggregate_join.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "join/row_lists.h"
#include "join/short_keys.h"

namespace tenon::join {
namespace {

std::set<Key> keys_of(AggregateJoin& join) {
  std::set<Key> keys;
  join.visit_keys([&](Key key) { keys.insert(key); });
  return keys;
}

struct Row {
  std::size_t branch = 0;
  Key key = 0;
  Time time = 0;
  std::uint8_t flags = 0;
  bool is_late = false;
  bool is_answered = false;
  bool is_matched = false;
  std::vector<Reason> decisions;

  bool is_alone() const { return is_late || flags != 0; }
};

/// Feeds a join, and checks each result against all the rows so far. A row's name is its place among them.
class Checker final : Observer {
 public:
  Checker(const AggregateRules& rules, std::size_t shards, bool observes)
      : rules_(rules), observes_(observes) {
    start(shards);
  }

  void add(Row row) {
    const RowId name = rows_.size();
    row.is_late = (row.flags & null_time) == 0 && row.time < watermark_;
    rows_.push_back(row);
    bool is_reported = false;
    join_->add(row.branch, {1, &name, &row.key, &row.time, nullptr, &row.flags}, &name,
               [&](std::size_t /*position*/) { is_reported = true; });
    EXPECT_EQ(is_reported, row.is_late);
  }

  void advance(std::span<const InputState> inputs) {
    const Time promised = join_->output_watermark();
    watermark_ = std::ranges::min(inputs, {}, &InputState::watermark).watermark;
    const auto is_due = [&](const Row& row) {
      return row.is_alone() || std::ranges::all_of(inputs, [&](const InputState& input) {
               return input.watermark > row.time || (input.caught_up && rules_.wait == Wait::caught_up);
             });
    };
    join_->advance(inputs, one_by_one, [&](const AggregateResults& results) {
      for (const RowId ticket : results.tickets) {
        EXPECT_TRUE(is_due(rows_[ticket]));
        EXPECT_TRUE(rows_[ticket].is_alone() || rows_[ticket].time >= promised);
        EXPECT_FALSE(std::exchange(rows_[ticket].is_answered, true));
      }
      for (std::size_t i = 0; i < results.tickets.size(); ++i) {
        EXPECT_EQ(results.keys[i], rows_[results.tickets[i]].key);
        EXPECT_EQ(results.times[i], rows_[results.tickets[i]].time);
      }
      check(results);
    });
    if (std::ranges::none_of(inputs,
                             [](const InputState& input) { return input.caught_up && !input.ended(); }))
      return;
    for (const Row& row : rows_)
      ASSERT_EQ(row.is_answered, wants_result(row) && (row.is_answered || is_due(row)));
  }

  /// Moves the state to a new join.
  void reshard(std::size_t shards) {
    const std::unique_ptr<AggregateJoin> old = std::move(join_);
    auto old_lists = std::move(lists_);
    start(shards);
    join_->import_frontier(old->frontier());
    join_->import_counts(old->counts());
    for (std::size_t shard = 0; shard < old->shards(); ++shard) {
      old->export_shard(shard, [&](const AggregateRecord& record) {
        const std::uint32_t slot = join_->import_record(record);
        if (record.stage != AggregateRecord::Stage::slice) return;
        std::vector<RowLists>& lists = lists_[shard_of(record.key, shards)][record.branch];
        for (std::size_t i = 0; i < lists.size(); ++i) {
          lists[i].slot(slot) = old_lists[shard][record.branch][i].slot(record.handle);
        }
      });
    }
    EXPECT_EQ(join_->counts(), old->counts());
  }

  void finish() {
    advance(std::vector<InputState>(rules_.branches(), {end_of_time, false, true}));
    std::vector<Counts> expected(rules_.branches());
    for (const Row& row : rows_) {
      EXPECT_EQ(row.is_answered, wants_result(row));
      Counts& counts = expected[row.branch];
      ++counts.rows;
      ++(row.is_late ? counts.late : row.is_matched ? counts.matched : counts.unmatched);
      const Reason unmatched = row.flags != 0 ? reason_for(row.flags) : Reason::no_partner;
      const Reason reason = row.is_late ? Reason::late : row.is_matched ? Reason::matched : unmatched;
      EXPECT_EQ(row.decisions, std::vector<Reason>(observes_ ? 1 : 0, reason));
    }
    EXPECT_EQ(join_->counts(), expected);
    EXPECT_EQ(join_->held_entries(), 0U);
    EXPECT_TRUE(keys_of(*join_).empty());
    for (const auto& shard : lists_) {
      for (const auto& branch : shard) EXPECT_TRUE(std::ranges::all_of(branch, &RowLists::is_empty));
    }
  }

 private:
  void decided(const Decision& decision) override {
    rows_[decision.row].decisions.push_back(decision.reason);
  }
  void refused(RowId /*left_row*/, RowId /*right_row*/) override { ADD_FAILURE(); }

  void start(std::size_t shards) {
    join_ =
        std::make_unique<AggregateJoin>(rules_, shards, observes_ ? static_cast<Observer*>(this) : nullptr);
    lists_.assign(shards, {});
    for (auto& shard : lists_) {
      for (const auto& measures : rules_.measures) shard.emplace_back(measures.size());
    }
  }

  bool wants_result(const Row& row) const {
    return rules_.gives_results(row.branch) && (!row.is_late || rules_.on_late == OnLate::unmatched);
  }

  RowLists::List seen_by(RowId name, std::size_t branch, Time length) const {
    const Row& own = rows_[name];
    if (own.is_alone()) return branch == own.branch ? RowLists::List{name} : RowLists::List{};
    const Time slice = rules_.slices.size.value_or(1);
    const Time start = floor_div(own.time - length, slice) * slice;
    RowLists::List seen;
    for (RowId other = 0; other < rows_.size(); ++other) {
      const Row& row = rows_[other];
      if (row.branch != branch || row.key != own.key || row.time < start || row.time > own.time) continue;
      if (!row.is_alone()) seen.push_back(other);
    }
    std::ranges::stable_sort(seen, {}, [&](RowId row) { return rows_[row].time; });
    return seen;
  }

  void check(const AggregateResults& results) {
    for (std::size_t branch = 0; branch < rules_.branches(); ++branch) {
      const FoldTape& tape = results.tapes[branch];
      for (std::size_t i = 0; i < tape.tracks().size(); ++i) {
        const Measure& measure = rules_.measures[branch][i];
        auto answers = lists_[results.shard][branch][i].run(tape.tracks()[i].steps, tape.rows());
        ASSERT_EQ(answers.size(), results.tickets.size());
        for (std::size_t result = 0; result < answers.size(); ++result) {
          RowLists::List expected = seen_by(results.tickets[result], branch, measure.length);
          if (measure.method == FoldMethod::slide) {
            std::ranges::sort(expected);
            std::ranges::sort(answers[result]);
          }
          ASSERT_EQ(answers[result], expected) << "the result of row " << results.tickets[result];
        }
      }
      for (const RowId ticket : results.tickets) note_matches(ticket, branch);
    }
  }

  void note_matches(RowId ticket, std::size_t branch) {
    if (branch == rows_[ticket].branch) return;
    for (const RowId seen : seen_by(ticket, branch, rules_.length)) {
      rows_[ticket].is_matched = true;
      if (!rules_.gives_results(branch)) rows_[seen].is_matched = true;
    }
  }

  AggregateRules rules_;
  bool observes_;
  std::unique_ptr<AggregateJoin> join_;
  /// By shard, branch and measure.
  std::vector<std::vector<std::vector<RowLists>>> lists_;
  std::vector<Row> rows_;
  Time watermark_ = start_of_time;
};

void check_random_join(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](Time bound) {
    return static_cast<Time>(random() % static_cast<std::uint64_t>(bound));
  };
  AggregateRules rules{.length = below(60),
                       .single_sided = below(2) == 0,
                       .wait = below(3) == 0 ? Wait::watermark : Wait::caught_up,
                       .on_late = below(4) == 0 ? OnLate::drop : OnLate::unmatched};
  if (below(2) == 0) rules.slices.size = 1 + below(15);
  rules.measures.resize(2 + below(2));
  for (auto& measures : rules.measures) {
    for (Time count = below(4); count > 0; --count) {
      measures.push_back(
          {below(2) == 0 ? rules.length : below(rules.length + 1), static_cast<FoldMethod>(below(3))});
    }
  }

  Checker checker(rules, 1 + below(3), below(4) == 0);
  const Time keys = below(2) == 0 ? 1 : 1 + below(8);
  const Time disorder = 1 + below(25);
  const Time delay = below(30);
  const Time rows_per_step = 1 + below(20);
  // Some joins get keys that share a chain.
  const bool collide = below(3) == 0;
  std::vector<Key> words{0};
  for (Key word = 1; std::ssize(words) < keys; ++word) {
    if (!collide || ShortKeys::hash(word) >> 52 == ShortKeys::hash(0) >> 52) words.push_back(word);
  }
  std::vector<InputState> inputs(rules.branches(), {start_of_time, true, false});
  Time now = -100;
  for (int row = 0; row < 250 && !testing::Test::HasFailure(); ++row) {
    now += below(80) == 0 ? below(100) : below(2);
    const auto branch = static_cast<std::size_t>(below(std::ssize(inputs)));
    const Time time = now - below(disorder) + (below(200) == 0 ? 1000 : 0);
    const std::uint8_t flags = below(30) == 0 ? 1 + below(3) : 0;
    checker.add({branch, words[below(keys)], time, flags});
    inputs[branch].watermark = std::max(inputs[branch].watermark, time - delay);
    if (below(rows_per_step) != 0) continue;
    for (InputState& input : inputs) input.caught_up = below(4) != 0;
    checker.advance(inputs);
    if (below(40) == 0) checker.reshard(1 + below(4));
  }
  checker.finish();
}

TEST(AggregateJoin, AgreesWithAScanOfAllRows) {
  for (unsigned seed = 0; seed < 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    check_random_join(seed);
  }
}

/// A join of two live branches that is only counted.
struct Meter {
  explicit Meter(AggregateRules rules) : join(std::move(rules), 1, nullptr) {}

  void add(std::size_t branch, Key key, Time time) {
    const RowId name = ++rows;
    join.add(branch, {1, &name, &key, &time}, &name, [](std::size_t /*position*/) { ADD_FAILURE(); });
  }
  void advance(Time watermark) {
    join.advance(std::vector<InputState>(2, {watermark, true, true}), one_by_one,
                 [&](const AggregateResults& results) {
                   for (const FoldTape& tape : results.tapes) {
                     for (const FoldTape::Track& track : tape.tracks()) steps += track.steps.size();
                     slots = std::max(slots, tape.slots());
                   }
                 });
  }

  AggregateJoin join;
  std::size_t rows = 0;
  std::size_t steps = 0;
  std::size_t slots = 0;
};

AggregateRules rules_of(Time length, FoldMethod method) {
  return {.measures = {{{length, method}}, {{length, method}}}, .length = length};
}

TEST(AggregateJoin, StepsPerRowDoNotGrowWithTheRange) {
  for (const FoldMethod method : {FoldMethod::merge, FoldMethod::slide}) {
    for (const Time disorder : {1, 8}) {
      for (const bool single_sided : {false, true}) {
        AggregateRules rules = rules_of(2000, method);
        rules.single_sided = single_sided;
        Meter meter(rules);
        std::mt19937 random(1);
        for (Time now = 0; now < 6000; ++now) {
          meter.add(random() % 2, 7, now - static_cast<Time>(random() % disorder));
          meter.advance(now - disorder);
        }
        EXPECT_LT(meter.steps / meter.rows, 15 + (2 * disorder));
      }
    }
  }
}

TEST(AggregateJoin, KeepsOnePartialForEachSlice) {
  AggregateRules rules = rules_of(2000, FoldMethod::merge);
  rules.slices.size = 200;
  Meter meter(rules);
  for (Time now = 0; now < 6000; ++now) {
    meter.add(now % 2, 7, now);
    meter.advance(now);
    // The 25 links that showed the key to be long take room until they leave the range.
    ASSERT_LE(meter.join.held_entries(), now < 2300 ? 40U + 25U : 40U);
  }
  EXPECT_LE(meter.slots, FoldTape::scratch_slots + 40);
}

TEST(AggregateJoin, AKeyDiesWithItsLastRow) {
  Meter meter(rules_of(10, FoldMethod::merge));
  meter.add(0, 1, 100);
  for (int row = 0; row < 50; ++row) meter.add(1, 2, 105);
  for (const auto& [watermark, keys] : {std::pair(110, 2U), {111, 1U}, {115, 1U}, {116, 0U}}) {
    meter.advance(watermark);
    EXPECT_EQ(keys_of(meter.join).size(), keys) << "at " << watermark;
  }
  EXPECT_EQ(meter.join.held_entries(), 0U);
}

TEST(AggregateJoin, ALiveRowFarAheadKeepsNoOtherAlive) {
  Meter meter(rules_of(10, FoldMethod::merge));
  meter.add(0, 1, 1'000'000);
  for (Time now = 0; now < 2000; ++now) {
    meter.add(now % 2, now + 2, now);
    meter.advance(now);
    ASSERT_LE(meter.join.held_entries(), 60U);
  }
}

TEST(AggregateJoin, VisitsWhatItHolds) {
  AggregateRules rules = rules_of(10, FoldMethod::scan);
  rules.wait = Wait::watermark;
  Meter meter(rules);
  meter.add(0, 1, 80);
  meter.add(0, 2, 95);
  for (int row = 0; row < 40; ++row) meter.add(1, 3, 96);
  meter.add(0, 4, 100);
  meter.advance(100);

  std::vector<std::uint64_t> seen;
  const auto note = [&](std::uint64_t word) { seen.push_back(word); };
  const auto taken = [&] {
    std::ranges::sort(seen);
    return std::exchange(seen, {});
  };
  EXPECT_EQ(keys_of(meter.join), (std::set<Key>{2, 3, 4}));
  meter.join.visit_tickets(note);
  EXPECT_EQ(taken(), std::vector<RowId>{43});
  meter.join.visit_rows(0, note);
  EXPECT_EQ(taken(), (std::vector<RowId>{2, 43}));
  meter.join.visit_rows(1, note);
  EXPECT_EQ(taken().size(), 40U);
}

}  // namespace
}  // namespace tenon::join
