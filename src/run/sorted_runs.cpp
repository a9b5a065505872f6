#include "run/sorted_runs.h"

#include <algorithm>

#include "base/limits.h"
#include "data/gather.h"
#include "run/state_tape.h"

namespace tenon::run {
namespace {

constexpr std::size_t most_merged_runs = 64;

/// Where a merge stands in one run.
struct RunHead {
  state::Tape::Reader frames;
  Batch batch;
  std::size_t row = 0;
  /// The batch's number among those that the next result is gathered from.
  std::optional<std::size_t> part;

  bool read() {
    std::optional<TapeEntry> entry = read_entry(frames);
    batch = entry ? std::move(entry->batch) : Batch{};
    row = 0;
    part.reset();
    return entry.has_value();
  }
};

}  // namespace

// A merge holds a frame of each run.
void SortedRuns::add(const Batch& rows) {
  if (!tape_) tape_ = storage_->scratch.new_tape();
  const std::uint64_t frame_bytes = std::clamp<std::uint64_t>(
      storage_->budget.share_bytes() / (8 * most_merged_runs), 4096, limits::block_bytes);
  const std::size_t frame_rows =
      std::max<std::size_t>(rows.rows * frame_bytes / (allocated_bytes(rows) + 1), 1);
  const std::uint64_t before = tape_->size();
  for (std::size_t first = 0; first < rows.rows; first += frame_rows)
    write_rows(*tape_, slice(rows, first, std::min(frame_rows, rows.rows - first)));
  storage_->spilled_bytes += tape_->size() - before;
}

void SortedRuns::end_run() {
  if (bytes() > open_run_begin_) runs_.push_back({tape_, std::exchange(open_run_begin_, bytes()), bytes()});
}

void SortedRuns::add_run(state::TapePtr tape) {
  const std::uint64_t end = tape->size();
  runs_.push_back({std::move(tape), 0, end});
}

void SortedRuns::visit(FunctionRef<void(Batch)> give) const {
  for (const Run& run : runs_) {
    for (RunHead head{run.tape->read(run.begin, run.end)}; head.read();) give(std::move(head.batch));
  }
}

void SortedRuns::merge(FunctionRef<bool(Batch)> give) {
  end_run();
  while (runs_.size() > most_merged_runs) {
    SortedRuns longer(*storage_, key_column_);
    for (std::size_t first = 0; first < runs_.size(); first += most_merged_runs) {
      merge_at_once(std::span(runs_).subspan(first, std::min(most_merged_runs, runs_.size() - first)),
                    [&longer](const Batch& rows) {
                      longer.add(rows);
                      return true;
                    });
      longer.end_run();
    }
    *this = std::move(longer);
  }
  merge_at_once(runs_, give);
  *this = SortedRuns(*storage_, key_column_);
}

void SortedRuns::merge_at_once(std::span<const Run> runs, FunctionRef<bool(Batch)> give) const {
  std::vector<RunHead> heads;
  heads.reserve(runs.size());
  std::vector<RunHead*> heap;
  for (const Run& run : runs) {
    heads.push_back({run.tape->read(run.begin, run.end)});
    if (heads.back().read()) heap.push_back(&heads.back());
  }
  if (heap.empty()) return;
  const bool is_text = heap[0]->batch.columns[key_column_]->type.layout() == Layout::text;
  const auto is_later = [is_text, key = key_column_](const RunHead* a, const RunHead* b) {
    const Column& own = *a->batch.columns[key];
    const Column& other = *b->batch.columns[key];
    return is_text ? std::pair(own.text(a->row), a) > std::pair(other.text(b->row), b)
                   : std::pair(own.values<std::uint64_t>()[a->row], a) >
                         std::pair(other.values<std::uint64_t>()[b->row], b);
  };
  std::ranges::make_heap(heap, is_later);

  std::vector<Batch> parts;
  Buffer<RowAddress> rows;
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, is_later);
    RunHead& head = *heap.back();
    if (!head.part) {
      head.part = parts.size();
      parts.push_back(head.batch);
    }
    rows.push_back(row_address(*head.part, head.row));
    if (++head.row < head.batch.rows || head.read()) {
      std::ranges::push_heap(heap, is_later);
    } else {
      heap.pop_back();
    }
    if (rows.size() < limits::chunk_rows && parts.size() < 2 * most_merged_runs && !heap.empty()) continue;
    if (!give(gather(parts, rows))) return;
    rows.clear();
    parts.clear();
    for (RunHead& each : heads) each.part.reset();
  }
}

}  // namespace tenon::run
