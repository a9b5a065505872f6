#include <algorithm>
#include <numeric>

#include "expr/cells.h"
#include "expr/fold.h"
#include "expr/tally.h"

namespace tenon::expr {
namespace {

/// `min`, `max`, `first` and `last`: each keeps one value.
template <class Cells>
struct Choice {
  struct State {
    typename Cells::Cell cell{};
    Time time = 0;
    bool is_set = false;

    std::size_t heap_bytes() const { return heap_bytes_of(cell); }
    void clear() { is_set = false; }
    void save(ByteWriter& out) const {
      save_cell(cell, out);
      out.put(time, is_set);
    }
    void load(ByteReader& in) {
      cell = load_cell<typename Cells::Cell>(in);
      in.into(time, is_set);
    }
  };

  void add(State& state, const Column* values, std::size_t row, Time time) {
    offer(state, cells.read(*values, row), time);
  }
  void merge(State& state, const State& more) const {
    if (more.is_set) offer(state, more.cell, more.time);
  }
  void answer(const State& state, FoldAnswers answers) const {
    if (state.is_set) {
      cells.write(state.cell, answers.column);
    } else {
      answers.column.append_null();
    }
  }

  void offer(State& state, typename Cells::View value, Time time) const {
    if (state.is_set && !replaces(state, value, time)) return;
    state.cell = value;
    state.time = time;
    state.is_set = true;
  }
  bool replaces(const State& state, typename Cells::View value, Time time) const {
    switch (kind) {
      case AggregateKind::min: return value < state.cell;
      case AggregateKind::max: return value > state.cell;
      case AggregateKind::first: return time < state.time;
      default: return time >= state.time;
    }
  }

  Cells cells;
  AggregateKind kind;
};

/// `min` and `max` of words. Which value wins can't be predicted, so nothing jumps on it.
template <bool is_real>
struct Extreme {
  struct State {
    /// It orders as the values do for `max`, and the other way round for `min`.
    std::int64_t best = INT64_MIN;
    std::int64_t count = 0;
  };

  void add(State& state, const Column* values, std::size_t row, Time /*time*/) const {
    const std::int64_t word = values->values<std::int64_t>()[row];
    merge(state, {(is_real ? ordered_bits(std::bit_cast<double>(word)) : word) ^ flip, 1});
  }
  static void merge(State& state, const State& more) {
    state = {std::max(state.best, more.best), state.count + more.count};
  }
  static bool has_value(const State& state) { return state.count != 0; }
  std::int64_t value(const State& state) const {
    const std::int64_t word = (state.best ^ flip) & -static_cast<std::int64_t>(has_value(state));
    return is_real ? std::bit_cast<std::int64_t>(from_ordered_bits(word)) : word;
  }

  std::int64_t flip;
};

std::unique_ptr<Accumulators> make_extreme(const Aggregate& aggregate) {
  const Type& type = aggregate.argument->type;
  const std::int64_t flip =
      (aggregate.kind == AggregateKind::min ? -1 : 0) ^ (type.is_uint64() ? INT64_MIN : 0);
  return type.kind() == Kind::real ? accumulators_of(Extreme<true>{flip})
                                   : accumulators_of(Extreme<false>{flip});
}

// The value halfway between the two middle ones, where the type has such a thing, and else the lower.
void append_middle(const Type& type, std::int64_t low, std::int64_t high, Column& out) {
  if (type.kind() == Kind::real) {
    out.append_value(std::midpoint(from_ordered_bits(low), from_ordered_bits(high)));
  } else if (type.kind() == Kind::integer) {
    const Int128 bias = type.is_uint64() ? Int128{1} << 64 : 0;
    out.append_value(static_cast<double>(bias + low + high) / 2);
  } else {
    out.append_value(std::midpoint(high, low));
  }
}

void append_middle(const Type& /*type*/, Int128 low, Int128 high, Column& out) {
  // Their sum may not fit. Like their sum's half, this rounds towards zero.
  const Int128 below = (low & high) + ((low ^ high) >> 1);
  out.append_value(below + (below < 0 ? (low ^ high) & 1 : 0));
}

void append_middle(const Type& /*type*/, const std::string& low, const std::string& /*high*/, Column& out) {
  ByteCells::write(low, out);
}

/// `list` and `median`: each keeps every value.
template <class Cells>
struct Collection {
  struct Item {
    typename Cells::Cell cell;
    Time time;
  };
  struct State {
    std::vector<Item> items;
    std::size_t cell_bytes = 0;

    std::size_t heap_bytes() const { return (items.capacity() * sizeof(Item)) + cell_bytes; }
    void clear() {
      items.clear();
      cell_bytes = 0;
    }
    void save(ByteWriter& out) const {
      out.count(items.size());
      for (const Item& item : items) {
        save_cell(item.cell, out);
        out.put(item.time);
      }
    }
    void load(ByteReader& in) {
      for (std::size_t left = in.count(); left > 0; --left) {
        items.push_back({load_cell<typename Cells::Cell>(in), in.get<Time>()});
        cell_bytes += heap_bytes_of(items.back().cell);
      }
    }
  };

  void add(State& state, const Column* values, std::size_t row, Time time) {
    state.items.push_back({typename Cells::Cell(cells.read(*values, row)), time});
    state.cell_bytes += heap_bytes_of(state.items.back().cell);
  }
  static void merge(State& state, const State& more) {
    state.items.insert(state.items.end(), more.items.begin(), more.items.end());
    state.cell_bytes += more.cell_bytes;
  }
  void answer(State& state, FoldAnswers answers) {
    if (kind == AggregateKind::list) {
      append_list(state.items, answers.column);
    } else if (state.items.empty()) {
      answers.column.append_null();
    } else {
      append_median(state.items, answers.column);
    }
  }

  void append_list(const std::vector<Item>& items, Column& out) {
    order.clear();
    for (std::size_t i = 0; i < items.size(); ++i) order.emplace_back(items[i].time, i);
    if (!std::ranges::is_sorted(order)) std::ranges::sort(order);
    for (const auto& [time, i] : order) cells.write(items[i].cell, *out.children[0]);
    out.finish_nested();
  }
  void append_median(std::vector<Item>& items, Column& out) const {
    const auto low = items.begin() + static_cast<std::ptrdiff_t>((items.size() - 1) / 2);
    std::ranges::nth_element(items, low, {}, &Item::cell);
    const auto high =
        items.size() % 2 == 1 ? low : std::ranges::min_element(low + 1, items.end(), {}, &Item::cell);
    append_middle(type, low->cell, high->cell, out);
  }

  Cells cells;
  AggregateKind kind;
  Type type;
  std::vector<std::pair<Time, std::size_t>> order;
};

/// `count(DISTINCT)`, `set`, and any other aggregate over distinct values.
template <class Cells>
class Distinct {
 public:
  using State = Tally<Cells>;

  Distinct(Cells cells, Aggregate aggregate)
      : cells_(std::move(cells)), kind_(aggregate.kind), values_(aggregate.argument->type) {
    if (std::exchange(aggregate.distinct, false)) inner_ = make_accumulators(aggregate);
  }

  void add(State& tally, const Column* values, std::size_t row, Time /*time*/) {
    tally.add(cells_.read(*values, row), 1);
  }
  void remove(State& tally, const Column* values, std::size_t row) {
    tally.add(cells_.read(*values, row), -1);
  }
  static void merge(State& tally, const State& more) {
    more.for_each([&](const Cell& cell, std::int64_t count) { tally.add(cell, count); });
  }
  static void unmerge(State& tally, const State& less) {
    less.for_each([&](const Cell& cell, std::int64_t count) { tally.add(cell, -count); });
  }

  void answer(const State& tally, FoldAnswers answers) {
    if (kind_ == AggregateKind::count_distinct) {
      answers.column.append_value(static_cast<std::int64_t>(tally.size()));
    } else if (kind_ == AggregateKind::set) {
      append_in_order(tally, *answers.column.children[0]);
      answers.column.finish_nested();
    } else {
      values_.truncate(0);
      append_in_order(tally, values_);
      steps_.clear();
      for (std::uint32_t row = 0; row < values_.size; ++row) steps_.push_back({FoldOp::add_row, 0, row});
      steps_.push_back({FoldOp::answer_and_clear});
      inner_->run({.steps = steps_, .slots = 1, .values = &values_}, answers);
    }
  }

 private:
  using Cell = typename Cells::Cell;

  void append_in_order(const State& tally, Column& out) {
    order_.clear();
    tally.for_each([&](const Cell& cell, std::int64_t /*count*/) { order_.push_back(&cell); });
    std::sort(order_.begin(), order_.end(), [](const Cell* a, const Cell* b) { return *a < *b; });
    for (const Cell* cell : order_) cells_.write(*cell, out);
  }

  Cells cells_;
  AggregateKind kind_;
  Buffer<const Cell*> order_;
  /// The aggregate without its DISTINCT, and what it is given.
  std::unique_ptr<Accumulators> inner_;
  Column values_;
  Buffer<FoldStep> steps_;
};

template <class Cells>
std::unique_ptr<Accumulators> accumulators_over(Cells cells, const Aggregate& aggregate) {
  switch (fold_method(aggregate)) {
    case FoldMethod::merge: return accumulators_of(Choice<Cells>{std::move(cells), aggregate.kind});
    case FoldMethod::slide: return accumulators_of(Distinct<Cells>(std::move(cells), aggregate));
    default:
      return accumulators_of(Collection<Cells>{std::move(cells), aggregate.kind, aggregate.argument->type});
  }
}

}  // namespace

std::unique_ptr<Accumulators> make_value_accumulators(const Aggregate& aggregate) {
  switch (aggregate.argument->type.layout()) {
    case Layout::word:
      if (aggregate.kind == AggregateKind::min || aggregate.kind == AggregateKind::max)
        return make_extreme(aggregate);
      return accumulators_over(WordCells{.are_compared = !depends_on_arrival(aggregate)}, aggregate);
    case Layout::wide: return accumulators_over(WideCells(), aggregate);
    default: return accumulators_over(ByteCells(), aggregate);
  }
}

}  // namespace tenon::expr
