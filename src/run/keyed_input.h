#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "join/arrivals.h"
#include "join/key_shards.h"
#include "run/event_time.h"
#include "run/keys.h"
#include "run/operator.h"

namespace tenon::run {

/// A batch with all that a kernel needs of it.
struct KeyedRows : Parcel {
  /// The key's parts, then the values of the input's further expressions.
  std::vector<ColumnPtr> values;
  KeyWords keys;
  /// Null if the step has no times. Words, whatever the column's type says.
  ColumnPtr times;
  /// In the ticks of `times`; null if no row has one.
  ColumnPtr stamps;
  /// RowFlags; empty if no row has one.
  Buffer<std::uint8_t> flags;
  /// Filled by `KeyedInput::arrive`.
  Buffer<Time> stamp_times;
  std::optional<join::KeyShards> key_shards;

  /// Fills `key_shards`, if there are several shards, once every key has its word.
  void find_shards(std::size_t count);

  /// Without `rows`, which the caller adds. The keys must have been numbered.
  join::Arrivals arrivals() const;
};

/// One input of a join or a group: works out the keys, times and flags of its rows, and reports the late
/// ones.
class KeyedInput {
 public:
  /// `further`: more expressions to evaluate, such as the arguments of aggregates. Any may be null.
  /// `name` is for messages.
  KeyedInput(const plan::JoinSide& side, std::vector<expr::ExprPtr> further, const KeyDictionary& dictionary,
             const Context& context, std::size_t input, std::string name);

  /// What `prepare` and `report_late` read.
  Needs needs() const;

  /// On any thread. Rows for which an expression fails are reported and left out, so none may remain.
  std::unique_ptr<KeyedRows> prepare(Batch batch) const;

  /// Stamps the rows that are behind the step's watermark at their arrival, in `rows.stamps` and in the
  /// batch, so that they stay late downstream.
  void arrive(KeyedRows& rows, Watermark watermark) const;

  /// To the witness, if there is one, before the kernel gets the rows.
  void show(const KeyedRows& rows, std::size_t join, std::size_t side, const join::Arrivals& arrivals) const;
  void report_late(const KeyedRows& rows, std::size_t row, Time in_time_until, join::OnLate policy) const;

  const EventTime& time() const { return time_; }
  join::InputState state(const Progress& progress) const;

 private:
  void flag_rows(KeyedRows& rows, const Column* condition) const;

  std::vector<plan::KeyPart> key_;
  /// The key's parts, the further expressions, the time, the condition.
  std::vector<expr::ExprPtr> expressions_;
  EventTime time_;
  const KeyDictionary& dictionary_;
  Problems& problems_;
  const Facts& facts_;
  plan::NodeId node_;
  std::size_t width_;
  std::string name_;
};

bool any_nulls_match(std::span<const plan::KeyPart> key);
std::vector<expr::ExprPtr> values_of(std::span<const plan::KeyPart> key);
/// The column may be null.
ColumnPtr as_kernel_times(ColumnPtr times);

}  // namespace tenon::run
