// Adds up each key's items by window. It keeps accumulators, and no item.

#include "join/grouping.h"
#include "join/saved.h"
#include "pipeline/folding.h"
#include "pipeline/graph.h"
#include "pipeline/intake.h"
#include "pipeline/join_rules.h"
#include "pipeline/saving.h"
#include "pipeline/watermarks.h"

namespace tenon::detail {
namespace {

class AggregationNode final : public Node {
 public:
  AggregationNode(const AggregatedInput& input, const Windows& windows, const AggregateOptions& options,
                  const FunctionPtr& finish)
      : Node(input.input.node->graph, "aggregation", {input.input.node}, finish->result),
        asked_windows_(windows),
        windows_(kernel_windows(windows)),
        on_late_(options.on_late),
        watermarks_(*this),
        words_(*input.input.key.type, input.input.key.may_be_null),
        intake_(*this, 0, input.input.key, words_, true),
        folds_(*this, input.accumulation),
        finisher_(*this, finish, words_) {}

  Demand demand(std::size_t /*input*/) const override { return {.times = true}; }
  bool keeps_order() const override { return false; }
  bool has_ledger() const override { return true; }

  void prepare() override {
    check(*this, asked_windows_);
    refuse_unless(on_late_ == OnLate::drop || on_late_ == OnLate::fail,
                  "a late item is in no window, so on_late must be drop or fail");
    groups_.emplace(std::vector<join::Measure>{{.method = folds_.method()}},
                    merges() ? windows_.per_row() : 1);
  }

  void accept(std::size_t /*input*/, const Chunk& chunk) override {
    const join::Arrivals items = intake_.admit(watermarks_.stamp(0, chunk));
    counts_.rows += items.size;
    has_failed_.assign(items.size, false);
    for (std::uint32_t i = 0; i < items.size; ++i) {
      if (items.times[i] == no_time) {
        ++counts_.unmatched;
        continue;
      }
      const join::WindowRange windows =
          windows_.joined_by(items.times[i], items.stamp(i, watermarks_.least()));
      if (windows.empty()) {
        ++counts_.late;
        intake_.report_late(i, windows_.end(windows.last) - 1, on_late_);
        continue;
      }
      ++counts_.matched;
      if (merges()) enter(i, items.keys[i], windows);
      for (std::int64_t window = windows.first; !merges() && window <= windows.last; ++window)
        enter(i, items.keys[i], {window, window});
    }
    add_entered();
  }

  void advance() override {
    Progress own = watermarks_.advance();
    groups_->close_before(windows_.first_open(own.watermark), [this](const auto& results) { give(results); });
    words_.collect_if_due(context.has_backlog || !own.is_caught_up, groups_->slots(), [this](auto visit) {
      groups_->visit_groups([visit](join::Key key, const RowId& /*row*/) { visit(key); });
    });
    if (has_groups()) own.idle_since.reset();
    progress = own;
  }

  Time deadline() const override { return has_groups() ? watermarks_.next_tick() : end_of_time; }

  void count(NodeReport& report) const override {
    Node::count(report);
    report.sides[0] = counts_;
  }

  void describe(Traits& traits) const override {
    traits.add_type("accumulators", folds_.codec());
    traits.add("accumulators' merge", {merges()});
    words_.describe(traits);
    detail::describe(traits, windows_);
  }

  void save(ByteWriter& out) const override {
    watermarks_.save(out);
    put_counts(out, counts_);
  }

  void save_holdings(HoldingsWriter& out) override {
    groups_->export_panes([&](join::Key key, RowId /*row*/, join::WindowRange windows, std::uint32_t slot) {
      ByteWriter& record = out.record();
      record.put(words_.save(out, key), windows.first, windows.last);
      folds_.save(out, record, slot);
    });
  }

  void restore(Restoring& in) override {
    watermarks_.restore(in);
    counts_ = get_counts(in.state);
    in.holdings.for_each_record([&](ByteReader& record) {
      const join::Key key = words_.restore(in.holdings, record.get<std::uint64_t>());
      const join::WindowRange windows{record.get<std::int64_t>(), record.get<std::int64_t>()};
      join::require_possible(windows_, windows);
      folds_.restore(record, groups_->add({{&key, 1}, &windows})[0].target);
    });
  }

 private:
  /// If not, an item is added to each of its windows.
  bool merges() const { return folds_.method() == FoldMethod::merge; }
  bool has_groups() const { return groups_->has_window_before(end_of_time); }

  void enter(std::uint32_t position, join::Key key, join::WindowRange windows) {
    positions_.push_back(position);
    keys_.push_back(key);
    ranges_.push_back(windows);
    if (keys_.size() == chunk_items) add_entered();
  }

  void add_entered() {
    const std::span<const FoldStep> steps = groups_->add({keys_, ranges_.data()});
    folds_.run(steps, groups_->slots(), [this](void* accumulator, std::uint32_t entry) {
      const std::uint32_t position = positions_[entry];
      if (has_failed_[position]) return;
      const auto subject = [&] { return intake_.subject(position); };
      if (folds_.add(accumulator, intake_.chunk().items[position], subject)) return;
      has_failed_[position] = true;
      --counts_.matched;
      --counts_.rows;
    });
    positions_.clear();
    keys_.clear();
    ranges_.clear();
  }

  void give(const join::Grouping::Results& results) {
    const auto flush = [this] { finisher_.flush([this](const Chunk& chunk) { emit(chunk); }); };
    folds_.run(results.tape.tracks()[0].steps, results.tape.slots(), [](void*, std::uint32_t) {});
    for (std::size_t i = 0; i < results.keys.size(); ++i) {
      const std::int64_t window = results.windows[i];
      finisher_.add(results.keys[i], false, windows_.end(window) - 1, start_of_time).window =
          window_at(windows_, window);
      finisher_.add_accumulator(folds_.answer(i));
      if (finisher_.is_full()) flush();
    }
    flush();
    folds_.clear_answers();
  }

  const Windows asked_windows_;
  const join::Windows windows_;
  const OnLate on_late_;
  Watermarks watermarks_;
  KeyWords words_;
  Intake intake_;
  FoldRunner folds_;
  Finisher finisher_;
  std::optional<join::Grouping> groups_;
  Counts counts_;

  /// What is about to be added: items of the chunk in hand, with their keys and windows.
  Buffer<std::uint32_t> positions_;
  Buffer<join::Key> keys_;
  Buffer<join::WindowRange> ranges_;
  std::vector<bool> has_failed_;
};

}  // namespace

Node& add_aggregation(const AggregatedInput& input, const Windows& windows, const AggregateOptions& options,
                      const FunctionPtr& finish) {
  return input.input.node->graph.add<AggregationNode>(input, windows, options, finish);
}

}  // namespace tenon::detail
