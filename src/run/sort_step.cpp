#include <algorithm>
#include <numeric>

#include "base/limits.h"
#include "data/row_store.h"
#include "expr/ordered_bytes.h"
#include "run/byte_order.h"
#include "run/held_values.h"
#include "run/saved_rows.h"
#include "run/sorted_runs.h"
#include "run/steps.h"

namespace tenon::run {
namespace {

struct SortRows : Parcel {
  /// For each row, bytes that order as the rows must.
  ColumnPtr ranks;
};

ColumnPtr ranks_of(std::span<const plan::SortKey> keys, std::span<const ColumnPtr> values, std::size_t rows) {
  auto ranks = make_column(Type::string());
  Buffer<char>& bytes = ranks->data;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const std::size_t first = bytes.size();
      expr::append_ordered_bytes(*values[i], row, bytes);
      if (keys[i].descending) {
        for (char& byte : std::span(bytes).subspan(first)) byte = static_cast<char>(~byte);
      }
      bytes[first] = values[i]->is_null(row) == keys[i].nulls_first ? 0 : 1;
    }
    ranks->offsets.push_back(checked_offset(bytes.size()));
  }
  ranks->size = rows;
  return ranks;
}

/// The `count` rows that come first, in the order in which they stand.
Buffer<std::uint32_t> first_rows(const Column& ranks, std::size_t count) {
  Buffer<std::uint32_t> rows(ranks.size);
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::nth_element(rows, rows.begin() + count, {},
                           [&](std::uint32_t row) { return std::pair(ranks.text(row), row); });
  rows.resize(count);
  std::ranges::sort(rows);
  return rows;
}

class SortStep final : public Stateful {
 public:
  SortStep(const plan::Sort& sort, const Context& context)
      : sort_(sort),
        needs_(context.needs),
        problems_(context.problems),
        is_result_(context.input_facts(0).is_result),
        tasks_(context.shards),
        schema_(context.node.schema),
        store_(context.slots().count()),
        runs_(context.storage, context.slots().count()) {
    for (const plan::SortKey& key : sort.keys) keys_.push_back(key.value);
  }

  std::string name() const override { return "the ORDER BY"; }

  Needs needs(std::size_t /*input*/) const override {
    Needs needs = needs_;
    for (const expr::ExprPtr& key : keys_) needs.add(key);
    return needs;
  }

  Reading reading() const override { return {.ordered = {true}}; }

  std::unique_ptr<Parcel> prepare(std::size_t /*input*/, Batch batch) const override {
    const std::vector<ColumnPtr> values = problems_.evaluate(keys_, batch, is_result_);
    needs_.prune(batch);
    auto rows = std::make_unique<SortRows>();
    rows->ranks = ranks_of(sort_.keys, values, batch.rows);
    rows->batch = std::move(batch);
    if (sort_.keep && rows->batch.rows / 2 > *sort_.keep) {
      const Buffer<std::uint32_t> kept = first_rows(*rows->ranks, *sort_.keep);
      rows->batch = take(rows->batch, kept);
      rows->ranks = take(*rows->ranks, kept);
    }
    return rows;
  }

  void accept(std::size_t /*input*/, std::unique_ptr<Parcel> parcel, Outlet& outlet) override {
    auto& rows = static_cast<SortRows&>(*parcel);
    if (rows.batch.rows > 0) hold(std::move(rows.batch), std::move(rows.ranks));
    const bool has_enough = rows_ > limits::chunk_rows || ranks_.size() > most_small_batches;
    if (sort_.keep && has_enough && rows_ / 2 > *sort_.keep) drop_unwanted(outlet);
  }

  Progress finish_step(std::span<const Progress> inputs, Outlet& outlet) override {
    if (inputs[0].ended && !runs_.empty()) {
      shed(outlet);
      merge_runs(outlet);
    } else if (inputs[0].ended) {
      const Buffer<RowAddress> order = wanted_order(outlet);
      const RowStore::View store = store_.view();
      for (std::size_t first = 0; first < order.size(); first += limits::chunk_rows) {
        outlet.emit([store, rows = stored_at(chunk_at(order, first))] { return store.gather(rows); });
      }
      forget_rows();
    }
    return combined(inputs, needs_.slots().width);
  }

  std::size_t state_bytes() const override { return store_.allocated_bytes() + rank_bytes_; }
  std::string memory_advice() const override {
    return "Add a LIMIT, select fewer columns, or raise --memory.";
  }

  Fit fit() const override {
    std::string order = std::to_string(sort_.keep.value_or(0)) + signature(keys_);
    for (const plan::SortKey& key : sort_.keys)
      order += std::string(key.descending ? "d" : "a") + (key.nulls_first ? "f" : "l");
    Fit fit{
        .shape = {{"kind", "sort"}, {"order", order}, {"input's columns", std::to_string(schema_.size())}}};
    list_columns(needs_, schema_, 0, fit.kept);
    return fit;
  }

  // A row on disk has its rank after its slots.
  void save(Saver& saver, Outlet& /*outlet*/) override {
    saver.head("");
    runs_.visit([&saver](Batch rows) { saver.rows(std::move(rows)); });
    for (std::size_t part = 0; part < ranks_.size(); ++part) {
      Batch rows = store_.view().gather(addresses_from(first_rows_[part], ranks_[part]->size));
      rows.columns.push_back(ranks_[part]);
      saver.rows(std::move(rows));
    }
  }

  void load_head(ByteReader& /*head*/, Outlet& /*outlet*/) override {}

  void load_rows(Batch batch, Outlet& /*outlet*/) override {
    Batch rows = saved_columns(batch, 0, needs_.slots().count() + 1);
    saved_texts(rows, needs_.slots().count());
    ColumnPtr ranks = std::move(rows.columns.back());
    rows.columns.pop_back();
    require_rows(rows, schema_, needs_);
    needs_.prune(rows);
    hold(std::move(rows), std::move(ranks));
  }

  void shed(Outlet& outlet) override {
    visit_in_order(outlet, [this](Batch rows, ColumnPtr ranks) {
      rows.columns.push_back(std::move(ranks));
      runs_.add(rows);
    });
    runs_.end_run();
    forget_rows();
  }
  std::uint64_t shed_bytes() const override { return runs_.bytes(); }

 private:
  static constexpr std::size_t most_small_batches = 64;
  /// What `byte_order` will take.
  static constexpr std::size_t sorting_bytes_per_row = 3 * sizeof(RowAddress);

  static std::span<const RowAddress> chunk_at(std::span<const RowAddress> order, std::size_t first) {
    return order.subspan(first, std::min(limits::chunk_rows, order.size() - first));
  }

  void hold(Batch batch, ColumnPtr ranks) {
    rows_ += batch.rows;
    rank_bytes_ += ranks->allocated_bytes() + (batch.rows * sorting_bytes_per_row);
    first_rows_.push_back(store_.append(std::move(batch)));
    ranks_.push_back(std::move(ranks));
  }

  void forget_rows() {
    store_ = RowStore(needs_.slots().count());
    first_rows_.clear();
    ranks_.clear();
    rows_ = 0;
    rank_bytes_ = 0;
  }

  /// By their addresses in `ranks_`.
  Buffer<RowAddress> wanted_order(Outlet& outlet) const {
    Buffer<RowAddress> order = byte_order(ranks_, tasks_, in_parallel(outlet));
    order.resize(std::min<std::uint64_t>(rows_, sort_.keep.value_or(rows_)));
    return order;
  }

  std::vector<RowAddress> stored_at(std::span<const RowAddress> ranked) const {
    std::vector<RowAddress> rows;
    rows.reserve(ranked.size());
    for (const RowAddress row : ranked) rows.push_back(first_rows_[part_of(row)] + row_of(row));
    return rows;
  }

  void visit_in_order(Outlet& outlet, FunctionRef<void(Batch, ColumnPtr ranks)> visit) const {
    if (rows_ == 0) return;
    const Buffer<RowAddress> order = wanted_order(outlet);
    std::vector<const Column*> ranks;
    for (const ColumnPtr& part : ranks_) ranks.push_back(part.get());
    const RowStore::View store = store_.view();
    for (std::size_t first = 0; first < order.size(); first += limits::chunk_rows) {
      const std::span<const RowAddress> rows = chunk_at(order, first);
      visit(store.gather(stored_at(rows)), gather(Type::string(), ranks, rows, Nulls::none));
    }
  }

  void drop_unwanted(Outlet& outlet) {
    std::vector<std::pair<Batch, ColumnPtr>> kept;
    visit_in_order(outlet, [&kept](Batch rows, ColumnPtr ranks) {
      kept.emplace_back(std::move(rows), std::move(ranks));
    });
    forget_rows();
    for (auto& [batch, batch_ranks] : kept) hold(std::move(batch), std::move(batch_ranks));
  }

  void merge_runs(Outlet& outlet) {
    std::uint64_t wanted = sort_.keep.value_or(~std::uint64_t{0});
    runs_.merge([&](Batch rows) {
      rows.columns.pop_back();
      const std::size_t count = std::min<std::uint64_t>(wanted, rows.rows);
      outlet.emit([kept = slice(rows, 0, count)] { return kept; });
      return (wanted -= count) > 0;
    });
  }

  const plan::Sort& sort_;
  const Needs& needs_;
  Problems& problems_;
  bool is_result_;
  std::size_t tasks_;
  const Schema& schema_;
  std::vector<expr::ExprPtr> keys_;

  RowStore store_;
  /// For each batch, in the order of their arrival.
  std::vector<RowAddress> first_rows_;
  std::vector<ColumnPtr> ranks_;
  std::size_t rows_ = 0;
  std::size_t rank_bytes_ = 0;
  /// Of rows that came before all of those.
  SortedRuns runs_;
};

}  // namespace

std::unique_ptr<Stateful> make_step(const plan::Sort& sort, const Context& context) {
  return std::make_unique<SortStep>(sort, context);
}

}  // namespace tenon::run
