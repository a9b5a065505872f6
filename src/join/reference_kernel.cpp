#include "join/reference_kernel.h"

#include <algorithm>

namespace tenon::join {

void ReferenceKernel::push(Side side, const Arrivals& rows) {
  if (side == right) {
    std::size_t count = rows.size;
    for (std::size_t i = 0; rows.flags != nullptr && i < rows.size; ++i)
      count -= (rows.flags[i] & deletes) != 0 ? 1 : 0;
    ledger_.count_arrivals(right, count);
    apply(rows);
    return;
  }
  ledger_.count_arrivals(left, rows.size);
  if (is_loaded_) {
    answer(rows);
    return;
  }
  for (std::size_t i = 0; i < rows.size; ++i) wait(rows.keys[i], rows.rows[i], rows.flag(i));
}

void ReferenceKernel::wait(Key key, RowId row, std::uint8_t flags) {
  waiting_keys_.push_back(key);
  waiting_rows_.push_back(row);
  waiting_flags_.push_back(flags);
}

void ReferenceKernel::advance(const std::array<InputState, 2>& inputs) {
  frontier_.advance(inputs);
  if (!is_loaded_ && frontier_[right].caught_up) {
    is_loaded_ = true;
    answer({.size = waiting_rows_.size(),
            .rows = waiting_rows_.data(),
            .keys = waiting_keys_.data(),
            .flags = waiting_flags_.data()});
    waiting_keys_ = {};
    waiting_rows_ = {};
    waiting_flags_ = {};
  }
  if (frontier_.watermark() == end_of_time) release_table();
}

void ReferenceKernel::answer(const Arrivals& rows) {
  constexpr std::size_t tile_rows =
      256;  // The slots that they find are still in the first-level cache when marked.
  for (std::size_t first = 0; first < rows.size; first += tile_rows) {
    look_up(rows.part(first, std::min(tile_rows, rows.size - first)));
    settle_candidates();
  }
}

const std::uint8_t* ReferenceKernel::test_candidates() {
  for (Buffer<RowId>& rows : tested_) rows.clear();
  for (const Candidate& candidate : candidates_) {
    if (candidate.partner == nullptr) continue;
    tested_[left].push_back(candidate.left_row);
    tested_[right].push_back(candidate.partner->row());
  }
  return test(tested_[left], tested_[right]);
}

void ReferenceKernel::settle_candidates() {
  if (candidates_.empty()) return;
  const std::uint8_t* holds = has_condition_ ? test_candidates() : nullptr;
  for (const Candidate& candidate : candidates_) {
    ReferenceRow* partner = candidate.partner;
    if (partner != nullptr && (holds == nullptr || *holds++ != 0)) {
      if (!has_matched_) ledger_.settle(left, candidate.left_row, Reason::matched, partner->row());
      ledger_.count_match(right, partner->row(), candidate.left_row, !partner->has_matched());
      partner->mark();
      emitter_.pair(candidate.left_row, partner->row(), !has_matched_);
      has_matched_ = !candidate.is_rows_last;
    } else if (candidate.is_rows_last && !std::exchange(has_matched_, false)) {
      const bool is_refused = candidate.left_flags != 0 || partner != nullptr;
      settle_unmatched(left, candidate.left_row,
                       is_refused ? reason_for(candidate.left_flags) : Reason::no_partner,
                       partner != nullptr ? partner->row() : no_row);
    }
  }
  candidates_.clear();
}

Time ReferenceKernel::output_watermark(Side side) const {
  return side == left && waiting_rows_.empty() ? end_of_time : start_of_time;
}

std::size_t ReferenceKernel::allocated_bytes() const {
  return table_bytes() + waiting_keys_.allocated_bytes() + waiting_rows_.allocated_bytes() +
         waiting_flags_.allocated_bytes();
}

void ReferenceKernel::visit_part(std::size_t /*part*/, Side side, FunctionRef<void(RowId&)> visit) {
  if (side == left) {
    for (RowId& row : waiting_rows_) visit(row);
  } else {
    visit_table([visit](Key /*key*/, Key /*primary_key*/, ReferenceRow& row) { row.visit(visit); });
  }
}

void ReferenceKernel::visit_records(FunctionRef<void(const Record&)> visit) {
  for (std::size_t i = 0; i < waiting_rows_.size(); ++i) {
    visit({.side = left,
           .row_flags = waiting_flags_[i],
           .key = waiting_keys_[i],
           .sequence = i,
           .row = waiting_rows_[i]});
  }
  visit_table([visit](Key key, Key primary_key, const ReferenceRow& row) {
    visit({.side = right,
           .flags = row.record_flags(),
           .key = key,
           .primary_key = primary_key,
           .row = row.row()});
  });
}

void ReferenceKernel::restore(std::span<const Record> records) {
  std::vector<const Record*> waiting;
  for (const Record& record : records) {
    if (record.side == left) {
      waiting.push_back(&record);
    } else {
      restore_row(record.key, record.primary_key,
                  ReferenceRow(record.row, (record.flags & Record::matched) != 0));
    }
  }
  std::ranges::stable_sort(waiting, {}, &Record::sequence);
  for (const Record* record : waiting) wait(record->key, record->row, record->row_flags);
  is_loaded_ = frontier_[right].has_been_caught_up;
}

}  // namespace tenon::join
