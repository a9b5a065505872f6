#pragma once

#include <span>
#include <vector>

#include "base/fold_step.h"
#include "pipeline/call.h"
#include "pipeline/key_words.h"
#include "tenon/detail/nodes.h"

// What the windowed aggregation and the aggregate join share: a kernel says which items belong together, and
// these run its steps on a user's accumulators.
namespace tenon::detail {

class FoldRunner {
 public:
  FoldRunner(Node& node, std::shared_ptr<Accumulation> accumulation);

  FoldMethod method() const { return accumulation_->can_merge ? FoldMethod::merge : FoldMethod::scan; }

  /// `add_item` is given an accumulator and the source of a step, and calls `add`.
  void run(std::span<const FoldStep> steps, std::size_t slots,
           FunctionRef<void(void*, std::uint32_t)> add_item);
  /// Under the node's error policy. Returns false if the item was given up.
  bool add(void* accumulator, const void* item, FunctionRef<Subject()> subject);

  /// The accumulators that the steps have given as answers, until `clear_answers`.
  void* answer(std::size_t number) const { return store_[answers_[number]]; }
  void clear_answers();

  const ItemCodec& codec() const { return *accumulation_->codec; }
  void save(HoldingsWriter& out, ByteWriter& record, std::uint32_t slot);
  /// It follows what the slot has.
  void restore(ByteReader& record, std::uint32_t slot);

 private:
  RowId filled(std::uint32_t slot);
  void merge_into(std::uint32_t target, RowId later);
  void answer_and_clear(std::uint32_t slot);

  Node& node_;
  std::shared_ptr<Accumulation> accumulation_;
  ItemStore store_;
  /// An empty slot has no accumulator.
  Buffer<RowId> slots_;
  Buffer<RowId> answers_;
};

/// Makes results from answers, a chunk at a time.
class Finisher {
 public:
  Finisher(Node& node, FunctionPtr finish, const KeyWords& words);

  bool is_full() const { return totals_.is_full(); }
  /// The caller fills in the rest, but for the accumulators.
  Totals& add(join::Key word, bool is_null, Time time, Time stamp);
  /// For each input in turn.
  void add_accumulator(void* accumulator) { accumulators_.push_back(accumulator); }
  void flush(FunctionRef<void(const Chunk&)> emit);

 private:
  const Node& node_;
  Call finish_;
  const KeyWords& words_;
  Room keys_;
  ItemBuffer totals_;
  Buffer<void*> accumulators_;
  ChunkBuilder chunk_;
};

}  // namespace tenon::detail
