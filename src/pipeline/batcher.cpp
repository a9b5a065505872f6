#include <fmt/core.h>

#include <algorithm>

#include "pipeline/graph.h"
#include "pipeline/saving.h"
#include "tenon/detail/nodes.h"

namespace tenon::detail {
namespace {

class Batcher final : public Node {
 public:
  Batcher(Node& input, BatchType batch, const BatchOptions& options)
      : Node(input.graph, "batcher", {&input}, batch.type),
        gather_(batch.gather),
        codec_(*batch.codec),
        options_(options),
        store_(*input.type),
        batch_(*type, 1) {}

  Demand demand(std::size_t /*input*/) const override {
    return {.appetite = {.takes = true}, .keeps_items = true};
  }

  void prepare() override {
    refuse_unless(options_.size > 0, "its size must be at least 1");
    refuse_unless(!options_.max_wait || *options_.max_wait > Duration::zero(),
                  "its max_wait must be positive");
    refuse_unless(!wants_times,
                  "a later step needs times, and a batch has none; call timed_by before that step");
    if (options_.max_wait) warn_of_mismatch(options_.max_wait->count());
  }

  void accept(std::size_t /*input*/, const Chunk& chunk) override {
    flush_full();
    for (std::size_t first = 0; first < chunk.size;) {
      if (ids_.empty() && options_.max_wait) due_ = shifted(context.clock_time(), options_.max_wait->count());
      const std::size_t count = std::min(chunk.size - first, options_.size - ids_.size());
      store_.keep(chunk.items + first, count, chunk.is_owned, ids_.room(count), items_.room(count));
      ids_.resize(ids_.size() + count);
      items_.resize(ids_.size());
      first += count;
      if (ids_.size() == options_.size) flush();
    }
  }

  void advance() override {
    const Progress& input = inputs[0]->progress;
    flush_full();
    if (input.has_ended() || due_ <= context.now) flush();
    progress = input.has_ended() ? input : Progress{.is_caught_up = input.is_caught_up && ids_.empty()};
  }

  Time deadline() const override { return due_; }
  void stop() override { flush(); }

  void describe(Traits& traits) const override { traits.add_type("items", codec_); }
  void save(ByteWriter& out) const override { out.put(due_); }
  void save_holdings(HoldingsWriter& out) override {
    for (const void* item : items_) out.write_item(out.record(), codec_, item);
  }

  void restore(Restoring& in) override {
    in.holdings.for_each_record([this](ByteReader& record) {
      ids_.push_back(HoldingsReader::read_item(record, codec_, store_));
      items_.push_back(store_[ids_.back()]);
    });
    const Time due = in.state.get<Time>();
    if (!ids_.empty() && options_.max_wait)
      due_ = std::min(due, shifted(context.now, options_.max_wait->count()));
  }

 private:
  // It may have had a greater size when it was saved.
  void flush_full() {
    while (ids_.size() >= options_.size) flush();
  }

  void warn_of_mismatch(Time wait) const {
    const bool is_hurried = options_.size > 100 && wait < ns_per_second;
    if (!is_hurried && !(options_.size < 10 && wait > 10 * ns_per_second)) return;
    warn(fmt::format(
        "a size of {} and a max_wait of {} suit different streams: {}", options_.size, span_text(wait),
        is_hurried ? "only a very fast one fills such a batch in time" : "a fast one gets tiny batches"));
  }

  void flush() {
    if (ids_.empty()) return;
    const std::size_t count = std::min(ids_.size(), options_.size);
    gather_(items_.data(), count, batch_.end());
    batch_.grow(1);
    for (const RowId id : std::span(ids_).first(count)) store_.release(id);
    ids_.set_end(std::shift_left(ids_.begin(), ids_.end(), static_cast<std::ptrdiff_t>(count)));
    items_.set_end(std::shift_left(items_.begin(), items_.end(), static_cast<std::ptrdiff_t>(count)));
    if (ids_.empty()) due_ = end_of_time;
    emit({batch_.items(), 1, true});
    batch_.clear();
  }

  decltype(BatchType::gather) gather_;
  const ItemCodec& codec_;
  BatchOptions options_;
  ItemStore store_;
  Buffer<RowId> ids_;
  Buffer<void*> items_;
  ItemBuffer batch_;
  Time due_ = end_of_time;
};

}  // namespace

Node& add_batcher(Node& input, BatchType batch, const BatchOptions& options) {
  return input.graph.add<Batcher>(input, batch, options);
}

}  // namespace tenon::detail
