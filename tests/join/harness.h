#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "join/kernel.h"

namespace tenon::join {

struct TestRow {
  RowId id = no_row;
  Key key = 0;
  Time time = 0;
  Time stamp = start_of_time;
  std::uint8_t flags = 0;
  Key primary_key = 0;
};

/// Left row, right row, window.
using Result = std::tuple<RowId, RowId, std::int64_t>;

/// Feeds a kernel rows and watermarks, and records all that it says.
class Harness final : public Host, public Observer {
 public:
  explicit Harness(Setup setup) : setup_(setup) {
    setup_.host = this;
    setup_.observer = this;
    kernel = make_kernel(setup_);
  }

  void push(Side side, const std::vector<TestRow>& rows) const {
    const auto column = [&rows]<class T>(T TestRow::* member) {
      std::vector<T> values;
      values.reserve(rows.size());
      for (const TestRow& row : rows) values.push_back(row.*member);
      return values;
    };
    kernel->push(side, {rows.size(), column(&TestRow::id).data(), column(&TestRow::key).data(),
                        setup_.rules.is_timed() ? column(&TestRow::time).data() : nullptr,
                        column(&TestRow::stamp).data(), column(&TestRow::flags).data(),
                        column(&TestRow::primary_key).data()});
    kernel->flush();
  }

  void advance(const std::array<InputState, 2>& inputs) const {
    kernel->advance(inputs);
    kernel->flush();
  }
  /// Both inputs are live and caught up.
  void advance(Time left_watermark, Time right_watermark) const {
    advance({{{left_watermark, true, true}, {right_watermark, true, true}}});
  }

  /// Its records come range by range of the key hash, as they do from the parts of a spill.
  Snapshot snapshot(std::size_t ranges = 1) const {
    Snapshot state{kernel->inputs(), kernel->tally(), {}};
    kernel->visit_records([&state](const Record& record) { state.records.push_back(record); });
    std::ranges::stable_sort(state.records, {},
                             [ranges](const Record& record) { return shard_of(record.key, ranges); });
    return state;
  }

  /// Goes on with a new kernel, which gets the old one's state in so many hash ranges.
  void move_state(std::size_t ranges, std::size_t shards) {
    const Snapshot state = snapshot(ranges);
    setup_.shards = shards;
    kernel = make_kernel(setup_);
    kernel->import_state(state);
    kernel->flush();
  }

  std::vector<RowId> held(Side side) const {
    std::vector<RowId> rows;
    kernel->visit_rows(side, [&](const RowId& row) { rows.push_back(row); });
    std::ranges::sort(rows);
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    return rows;
  }

  std::unique_ptr<Kernel> kernel;
  std::vector<Result> results;
  std::size_t largest_chunk = 0;
  std::multimap<RowId, Decision> decisions;
  std::vector<std::pair<RowId, RowId>> refusals;
  std::vector<RowId> late_rows;
  std::vector<RowId> duplicates;

 private:
  void deliver(Results& chunk) override {
    largest_chunk = std::max(largest_chunk, chunk.size());
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      results.emplace_back(chunk.rows[left][i], chunk.rows[right][i],
                           chunk.windows.empty() ? no_window : chunk.windows[i]);
    }
  }
  /// The rest of ON refuses the pairs whose ids add up to a multiple of three.
  void test(std::span<const RowId> left_rows, std::span<const RowId> right_rows,
            std::uint8_t* holds) override {
    for (std::size_t i = 0; i < left_rows.size(); ++i)
      holds[i] = (left_rows[i] + right_rows[i]) % 3 != 0 ? 1 : 0;
  }
  /// Backwards, since no task may count on another's having run.
  void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> task) override {
    while (count > 0) task(--count);
  }
  void late(Side /*side*/, RowId row, Time /*in_time_until*/) override { late_rows.push_back(row); }
  void duplicate(Side /*side*/, RowId row) override { duplicates.push_back(row); }
  void decided(const Decision& decision) override { decisions.emplace(decision.row, decision); }
  void refused(RowId left_row, RowId right_row) override { refusals.emplace_back(left_row, right_row); }

  Setup setup_;
};

}  // namespace tenon::join
