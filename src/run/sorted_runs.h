#pragma once

#include <vector>

#include "base/function_ref.h"
#include "data/column.h"
#include "run/storage.h"

namespace tenon::run {

/// Stretches of rows on disk that are each in the order of one column, a word or a text, and their merge.
class SortedRuns {
 public:
  SortedRuns(Storage& storage, std::size_t key_column) : storage_(&storage), key_column_(key_column) {}

  /// The rows follow those of the run that is open.
  void add(const Batch& rows);
  void end_run();
  /// A tape of `write_rows` that is one run.
  void add_run(state::TapePtr tape);

  bool empty() const { return runs_.empty(); }
  std::uint64_t bytes() const { return tape_ ? tape_->size() : 0; }

  /// Gives the rows as they were added.
  void visit(FunctionRef<void(Batch)> give) const;
  /// Gives them in order, and those that are equal as they were added, for as long as `give` returns true.
  /// Nothing is left afterwards.
  void merge(FunctionRef<bool(Batch)> give);

 private:
  struct Run {
    state::TapePtr tape;
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
  };

  void merge_at_once(std::span<const Run> runs, FunctionRef<bool(Batch)> give) const;

  Storage* storage_;
  std::size_t key_column_;
  std::vector<Run> runs_;
  state::TapePtr tape_;
  std::uint64_t open_run_begin_ = 0;
};

}  // namespace tenon::run
