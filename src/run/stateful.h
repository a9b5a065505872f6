#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "run/fit.h"
#include "run/operator.h"

namespace tenon::run {

/// Set in the number of a left row whose result need not wait for those before it.
inline constexpr std::uint64_t overtaking_bit = std::uint64_t{1} << 62;

/// Takes a step's state: one head, and then any number of batches. If the step can be divided, a batch begins
/// with the two columns of `KeyDictionary::Speller`, and each of its rows concerns that key alone.
class Saver {
 public:
  virtual ~Saver() = default;

  /// What holds for all keys, such as the watermarks.
  virtual void head(std::string_view bytes) = 0;
  virtual void rows(Batch batch) = 0;
  /// Of a row that waits for its answer. If the join keeps its left rows in order, it has its number.
  virtual void waiting(std::uint64_t /*number*/) {}
};

/// A column of saved rows that `word_column` has made. Throws Damaged.
template <class Word>
std::span<const Word> saved_words(const Batch& batch, std::size_t column) {
  const ColumnPtr& words = batch.columns[column];
  ByteReader::require(words && words->type.layout() == Layout::word);
  return {words->values<Word>(), batch.rows};
}

inline const Column& saved_texts(const Batch& batch, std::size_t column) {
  const ColumnPtr& texts = batch.columns[column];
  ByteReader::require(texts && texts->type.layout() == Layout::text);
  return *texts;
}

/// The columns of saved rows from `first` on, as a batch of so many.
inline Batch saved_columns(const Batch& batch, std::size_t first, std::size_t count) {
  ByteReader::require(first + count <= batch.columns.size());
  const std::span columns = std::span(batch.columns).subspan(first, count);
  return {batch.rows, {columns.begin(), columns.end()}};
}

/// How a step's work falls into parts that know nothing of each other.
struct Division {
  /// For each input.
  std::vector<std::vector<expr::ExprPtr>> keys;
  bool nulls_match = false;
  /// Whether results keep the order of the left rows, and whether those of live rows need not.
  bool keeps_left_order = false;
  bool live_rows_overtake = false;
  bool has_left_been_caught_up = false;
  /// If a right row replaces the one that had this primary key, under whichever key that stood.
  std::vector<expr::ExprPtr> primary_key;
  /// If a right delete stands at the greatest time so far, over all keys.
  expr::ExprPtr version_time;
  Time greatest_version = start_of_time;
};

/// An operator whose state outlives a step, and so may have to move to disk. Its counts don't move: a new one
/// counts from 0, and a Keeper adds them up.
class Stateful : public Operator {
 public:
  virtual Fit fit() const = 0;
  /// None if it can't be divided, and then `memory_advice` says why.
  virtual std::optional<Division> division() const { return std::nullopt; }
  /// Whether a log of its input can stand in for its state: the same input must leave it the same.
  virtual bool takes_log() const { return true; }
  /// Whether a row that waits may be answered by the clock alone.
  virtual bool goes_by_clock() const { return false; }

  /// Always true between steps.
  virtual bool can_save() const { return true; }
  /// It may first give results that it has ready, of which it has none after a step that settles.
  virtual void save(Saver& saver, Outlet& outlet) = 0;

  /// For a new one: what one step has saved, or each of several parts in turn, and then `finish_loading`.
  virtual void load_head(ByteReader& head, Outlet& outlet) = 0;
  virtual void load_rows(Batch batch, Outlet& outlet) = 0;
  virtual void finish_loading(Outlet& /*outlet*/) {}
  /// Before it loads one part of a division: rows come with their `Slots::number`, and results have it.
  virtual void expect_numbers() {}

  /// Memory is short, and it can't be divided: lets go of what it can.
  virtual void shed(Outlet& /*outlet*/) {}
  /// What it has put on disk so.
  virtual std::uint64_t shed_bytes() const { return 0; }

  /// Asked after each batch, so it must be quick.
  virtual std::size_t state_bytes() const { return 0; }
  /// Sentences on what would bound the state, for when the memory limit is reached.
  virtual std::string memory_advice() const { return "Raise --memory."; }
};

/// For work whose results are not wanted.
class NoOutlet final : public Outlet {
 public:
  /// Some counts are kept as results are made.
  void emit(std::function<Batch()> make) override { make(); }
  void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> task) override {
    one_by_one(count, task);
  }
  void unwind_if_stopping() override {}
  void wait_for_batches() override {}
};

}  // namespace tenon::run
