#include "run/aggregator.h"

#include <algorithm>

#include "data/gather.h"
#include "run/fit.h"

namespace tenon::run {
namespace {

using expr::AggregateKind;

template <class Value, class Equal>
std::size_t find_or_add(std::vector<Value>& values, const Value& value, Equal equal) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (equal(values[i], value)) return i;
  }
  values.push_back(value);
  return values.size() - 1;
}

bool is_same(const expr::ExprPtr& a, const expr::ExprPtr& b) {
  return a && b && expr::same_expression(*a, *b);
}

// Of a value that is only counted, a byte is enough to keep.
void narrow_counts(std::vector<Aggregator::Wanted>& all) {
  for (Aggregator::Wanted& wanted : all) {
    expr::Aggregate& count = wanted.aggregate;
    const auto reads_value = [&](const Aggregator::Wanted& other) {
      return other.aggregate.kind != AggregateKind::count &&
             is_same(other.aggregate.argument, count.argument);
    };
    if (count.kind != AggregateKind::count || !count.argument || std::ranges::any_of(all, reads_value))
      continue;
    count.kind = AggregateKind::count_if;
    count.argument = expr::call("is_not_null", {count.argument});
  }
}

}  // namespace

Aggregator::Aggregator(std::vector<Wanted> wanted, std::size_t shards) {
  narrow_counts(wanted);
  for (Wanted& one : wanted) {
    Item& item = items_.emplace_back(Item{std::move(one)});
    const expr::Aggregate& aggregate = item.wanted.aggregate;
    if (aggregate.argument) item.argument = find_or_add(arguments_, aggregate.argument, is_same);
    const bool is_bulky = aggregate.kind == AggregateKind::list || aggregate.kind == AggregateKind::set;
    item.measure =
        find_or_add(measures_, {item.wanted.length, expr::fold_method(aggregate), is_bulky}, std::equal_to());
    for (std::size_t shard = 0; shard < shards; ++shard)
      item.shards.push_back(expr::make_accumulators(aggregate));
  }
}

bool Aggregator::depends_on_arrival() const {
  return std::ranges::any_of(
      items_, [](const Item& item) { return expr::depends_on_arrival(item.wanted.aggregate); });
}

bool Aggregator::can_overflow() const {
  return std::ranges::any_of(items_,
                             [](const Item& item) { return expr::can_overflow(item.wanted.aggregate); });
}

const Column* Aggregator::Item::values(std::span<const ColumnPtr> arguments) const {
  return argument && !arguments.empty() ? arguments[*argument].get() : nullptr;
}

void Aggregator::update(std::size_t shard, expr::FoldWork work, std::span<const ColumnPtr> arguments) {
  Column no_answers(Type{});
  std::vector<expr::RowError> no_errors;
  for (Item& item : items_) {
    work.values = item.values(arguments);
    item.shards[shard]->run(work, {no_answers, no_errors});
  }
}

void Aggregator::run(std::size_t shard, const join::FoldTape& tape, std::span<const ColumnPtr> arguments,
                     AggregateAnswers& answers) {
  for (Item& item : items_) {
    auto column = make_column(item.wanted.aggregate.type);
    column->data.reserve(answers.batch.rows * value_bytes(column->type.layout()));
    item.shards[shard]->run({tape.tracks()[item.measure].steps, tape.slots(), item.values(arguments)},
                            {*column, answers.errors});
    answers.batch.columns[item.wanted.column] = std::move(column);
  }
}

void Aggregator::save(std::size_t shard, std::uint32_t slot, Column& out) const {
  ByteWriter saved;
  for (const Item& item : items_) item.shards[shard]->save(slot, saved);
  out.append_text(saved.view());
}

void Aggregator::merge_saved(std::size_t shard, std::uint32_t slot, std::string_view saved) {
  ByteReader in(saved);
  for (Item& item : items_) item.shards[shard]->merge_saved(slot, in);
}

std::string Aggregator::signature() const {
  std::string text;
  for (const Item& item : items_) text += run::signature(item.wanted.aggregate);
  return text;
}

std::string Aggregator::lengths() const {
  std::string text;
  for (const Item& item : items_) text += std::to_string(item.wanted.length) + ' ';
  return text;
}

std::size_t Aggregator::allocated_bytes() const {
  std::size_t bytes = 0;
  for (const Item& item : items_) {
    for (const auto& accumulators : item.shards) bytes += accumulators->allocated_bytes();
  }
  return bytes;
}

void emit_answers(AggregateAnswers answers, std::function<Batch()> others, Problems& problems,
                  Outlet& outlet) {
  if (answers.batch.rows == 0) return;
  outlet.emit([answers = std::move(answers), others = std::move(others), &problems] {
    Batch batch = others();
    for (std::size_t slot = 0; slot < batch.columns.size(); ++slot) {
      if (answers.batch.columns[slot]) batch.columns[slot] = answers.batch.columns[slot];
    }
    if (answers.errors.empty()) return batch;
    return take(batch, problems.bad_rows(batch, answers.errors, /*is_result=*/true));
  });
}

}  // namespace tenon::run
