#include "pipeline/folding.h"

#include "pipeline/holdings.h"

namespace tenon::detail {

FoldRunner::FoldRunner(Node& node, std::shared_ptr<Accumulation> accumulation)
    : node_(node), accumulation_(std::move(accumulation)), store_(*accumulation_->type) {}

RowId FoldRunner::filled(std::uint32_t slot) {
  if (slots_[slot] == join::no_row) {
    slots_[slot] = store_.make([this](void* room) {
      accumulation_->make_empty(room);
      return true;
    });
  }
  return slots_[slot];
}

bool FoldRunner::add(void* accumulator, const void* item, FunctionRef<Subject()> subject) {
  const auto attempt = [&] { accumulation_->add(accumulator, item); };
  try {
    attempt();
    return true;
  } catch (...) {
    return node_.recover(attempt, subject());
  }
}

// To skip a merge would lose many items without a trace, so no policy allows it.
void FoldRunner::merge_into(std::uint32_t target, RowId later) {
  if (later == join::no_row) return;
  try {
    accumulation_->merge(store_[filled(target)], store_[later]);
  } catch (...) {
    node_.fail(std::current_exception());
  }
}

void FoldRunner::answer_and_clear(std::uint32_t slot) {
  answers_.push_back(filled(slot));
  slots_[slot] = join::no_row;
}

void FoldRunner::run(std::span<const FoldStep> steps, std::size_t slots,
                     FunctionRef<void(void*, std::uint32_t)> add_item) {
  if (slots_.size() < slots) slots_.resize(slots, join::no_row);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto [op, target, source] = steps[i];
    const bool is_cleared_next =
        i + 1 < steps.size() && steps[i + 1].op == FoldOp::clear && steps[i + 1].target == target;
    if (op == FoldOp::add_row) {
      add_item(store_[filled(target)], source);
    } else if (op == FoldOp::add_partial) {
      merge_into(target, slots_[source]);
    } else if (op == FoldOp::answer_first) {
      for (std::uint32_t slot = 0; slot < source; ++slot) answer_and_clear(slot);
    } else if (op == FoldOp::answer_and_clear || (op == FoldOp::answer && is_cleared_next)) {
      answer_and_clear(target);
    } else if (op == FoldOp::answer) {
      answers_.push_back(store_.keep(store_[filled(target)], false));
    } else if (slots_[target] != join::no_row) {
      assert(op == FoldOp::clear);
      store_.release(std::exchange(slots_[target], join::no_row));
    }
  }
}

void FoldRunner::clear_answers() {
  for (const RowId id : answers_) store_.release(id);
  answers_.clear();
}

void FoldRunner::save(HoldingsWriter& out, ByteWriter& record, std::uint32_t slot) {
  out.write_item(record, codec(), store_[filled(slot)]);
}

void FoldRunner::restore(ByteReader& record, std::uint32_t slot) {
  if (slots_.size() <= slot) slots_.resize(slot + 1, join::no_row);
  const RowId id = HoldingsReader::read_item(record, codec(), store_);
  if (slots_[slot] == join::no_row) {
    slots_[slot] = id;
    return;
  }
  merge_into(slot, id);
  store_.release(id);
}

Finisher::Finisher(Node& node, FunctionPtr finish, const KeyWords& words)
    : node_(node),
      finish_(node, std::move(finish), item_type<Totals>),
      words_(words),
      keys_(words.stored_type(), chunk_items),
      totals_(item_type<Totals>) {
  accumulators_.reserve(chunk_items * node.inputs.size());
}

Totals& Finisher::add(join::Key word, bool is_null, Time time, Time stamp) {
  auto* totals =
      ::new (totals_.end()) Totals{.key = words_.key_of(word, is_null, keys_[totals_.size()]).address,
                                   .accumulators = accumulators_.end()};
  totals_.grow(1);
  chunk_.add(totals, time, stamp);
  return *totals;
}

void Finisher::flush(FunctionRef<void(const Chunk&)> emit) {
  emit(finish_.apply(chunk_.take(true, node_.wants_times, false)).with(finish_.results().items()));
  finish_.clear();
  totals_.clear();
  accumulators_.clear();
}

}  // namespace tenon::detail
