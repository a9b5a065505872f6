// The nodes that keep no item from one chunk to the next.

#include "pipeline/event_clock.h"
#include "pipeline/graph.h"
#include "pipeline/saving.h"
#include "pipeline/watermarks.h"
#include "tenon/detail/nodes.h"

namespace tenon::detail {
namespace {

class CallingNode : public Node {
 public:
  CallingNode(const char* its_kind, Node& input, FunctionPtr function, const ItemType* its_type)
      : Node(input.graph, its_kind, {&input}, its_type), call_(*this, std::move(function), *input.type) {}

  Demand demand(std::size_t /*input*/) const override {
    return {.appetite = call_.appetite(), .times = wants_times};
  }
  bool has_state() const override { return false; }

 protected:
  Call call_;
};

class MapNode final : public CallingNode {
 public:
  MapNode(Node& input, const FunctionPtr& function) : CallingNode("map", input, function, function->result) {}

  void accept(std::size_t /*input*/, const Chunk& chunk) override {
    emit(call_.apply(chunk).with(call_.results().items()));
    call_.clear();
  }
};

class FilterNode final : public CallingNode {
 public:
  FilterNode(Node& input, FunctionPtr test) : CallingNode("filter", input, std::move(test), input.type) {}

  bool passes_items() const override { return true; }

  void accept(std::size_t /*input*/, const Chunk& chunk) override {
    const Chunk tested = call_.apply(chunk);
    const bool* passes = call_.results().data<bool>();
    for (std::size_t i = 0; i < tested.size; ++i) {
      if (passes[i]) passed_.add(tested, i);
    }
    emit(passed_.take_like(chunk));
  }

 private:
  ChunkBuilder passed_;
};

class SinkNode final : public CallingNode {
 public:
  SinkNode(Node& input, FunctionPtr function) : CallingNode("sink", input, std::move(function), nullptr) {}

  void accept(std::size_t /*input*/, const Chunk& chunk) override { emitted_ += call_.apply(chunk).size; }
};

class FlatMapNode final : public CallingNode, private Collector {
 public:
  FlatMapNode(Node& input, const Expansion& expansion, const char* its_kind)
      : CallingNode(its_kind, input, expansion.function, expansion.element), store_(*type) {
    *expansion.collector = this;
  }

  void accept(std::size_t /*input*/, const Chunk& chunk) override {
    for (std::size_t i = 0; i < chunk.size; ++i) {
      if (call_.apply({chunk.items + i, 1, chunk.is_owned}).size == 0) begin();
      for (const RowId id : made_) {
        results_.add(store_[id], chunk.time(i), chunk.stamp(i));
        waiting_.push_back(id);
        if (results_.is_full()) flush(chunk);
      }
      made_.clear();
    }
    flush(chunk);
  }

 private:
  // An attempt that failed leaves nothing behind.
  void begin() override { release(made_); }
  void add(void* item) override { made_.push_back(store_.keep(item, true)); }

  void flush(const Chunk& from) {
    emit(results_.take(true, from.times != nullptr, from.is_live));
    release(waiting_);
  }

  void release(Buffer<RowId>& ids) {
    for (const RowId id : ids) store_.release(id);
    ids.clear();
  }

  ItemStore store_;
  /// By the item in hand, and by those before it.
  Buffer<RowId> made_;
  Buffer<RowId> waiting_;
  ChunkBuilder results_;
};

class MergeNode final : public Node {
 public:
  explicit MergeNode(const std::vector<Node*>& its_inputs)
      : Node(its_inputs[0]->graph, "merge", its_inputs, its_inputs[0]->type), watermarks_(*this) {}

  bool passes_items() const override { return true; }
  void accept(std::size_t input, const Chunk& chunk) override { emit(watermarks_.stamp(input, chunk)); }
  void advance() override { progress = watermarks_.advance(); }
  void save(ByteWriter& out) const override { watermarks_.save(out); }
  void restore(Restoring& in) override { watermarks_.restore(in); }

 private:
  Watermarks watermarks_;
};

class TimingNode final : public Node {
 public:
  TimingNode(Node& input, FunctionPtr time_of, const TimeOptions& options)
      : Node(input.graph, "timed_by", {&input}, input.type),
        time_of_(std::move(time_of)),
        options_(options) {}

  Demand demand(std::size_t /*input*/) const override { return {.order = true}; }
  bool passes_items() const override { return true; }

  void prepare() override {
    check(*this, options_);
    clock_.emplace(*this, time_of_, options_);
  }

  void accept(std::size_t /*input*/, const Chunk& chunk) override { emit(clock_->assign(chunk)); }

  void advance() override {
    const Progress& input = inputs[0]->progress;
    progress = input.has_ended() ? input : clock_->progress(input.is_caught_up, input.is_caught_up);
  }
  Time deadline() const override { return clock_->deadline(); }
  void save(ByteWriter& out) const override { clock_->save(out); }
  void restore(Restoring& in) override { clock_->restore(EventClock::read(in)); }

 private:
  FunctionPtr time_of_;
  TimeOptions options_;
  std::optional<EventClock> clock_;
};

}  // namespace

Node& add_map(Node& input, const FunctionPtr& function) { return input.graph.add<MapNode>(input, function); }

Node& add_filter(Node& input, FunctionPtr test) {
  return input.graph.add<FilterNode>(input, std::move(test));
}

Node& add_flat_map(Node& input, const Expansion& expansion, const char* kind) {
  return input.graph.add<FlatMapNode>(input, expansion, kind);
}

Node& add_sink(Node& input, FunctionPtr function) {
  return input.graph.add<SinkNode>(input, std::move(function));
}

Node& add_merge(const std::vector<Node*>& inputs) { return inputs[0]->graph.add<MergeNode>(inputs); }

Node& add_timing(Node& input, FunctionPtr time, const TimeOptions& options) {
  return input.graph.add<TimingNode>(input, std::move(time), options);
}

}  // namespace tenon::detail
