#include "run/join_rows.h"

#include <algorithm>

#include "run/saved_rows.h"

namespace tenon::run {
namespace {

using join::left;
using join::right;
using join::Side;

static_assert(join::no_row == RowAddress{0}, "a missing side must gather the store's row of NULLs");

bool assigns_windows(const plan::Join& join) {
  return join.rules.family == join::Family::window && !join.inherits_windows;
}

Needs needs_of(const expr::ExprPtr& condition, std::size_t width) {
  Needs needs(width);
  needs.add(condition);
  return needs;
}

// Null where a row is a single value, which takes one cache miss as it is.
std::shared_ptr<const RowPacking> packing_for(const Schema& schema, const Needs& kept,
                                              bool has_further_columns) {
  std::vector<PackedColumn> columns;
  for (const std::size_t slot : kept.list()) {
    const bool is_flat = slot < schema.size() && !schema[slot].type.is_nested();
    if (is_flat) columns.push_back({slot, schema[slot].type});
    has_further_columns |= !is_flat;
  }
  if (columns.empty() || (columns.size() == 1 && columns[0].type.layout() != Layout::text)) return nullptr;
  return std::make_shared<const RowPacking>(columns, has_further_columns);
}

// A result has its left row's origin, or its right row's if it has no left one.
void choose_origins(const std::array<Batch, 2>& sides, std::span<const join::RowId> left_rows, Batch& out) {
  const Slots slots = Slots::of(out);
  std::array<Batch, 2> origins;
  for (const Side side : join::both_sides) {
    const Slots own = Slots::of(sides[side]);
    origins[side] = {out.rows, {sides[side].columns[own.origin()], sides[side].columns[own.record()]}};
  }
  if (origins[right].columns[0]) {
    Buffer<RowAddress> chosen(out.rows);
    for (std::size_t i = 0; i < out.rows; ++i)
      chosen[i] = row_address(left_rows[i] == join::no_row ? right : left, i);
    origins[left] = gather(origins, chosen);
  }
  out.columns[slots.origin()] = origins[left].columns[0];
  out.columns[slots.record()] = origins[left].columns[1];
}

}  // namespace

bool passes_changes(const Context& context) {
  return context.input_facts(left).changes && context.needs.has(context.slots().deletes());
}

JoinRows::SideRows::SideRows(const plan::Join& join, const Context& context, Side side, const Needs& tested)
    : first_column(side == left ? 0 : context.input_schema(left).size() + (assigns_windows(join) ? 2 : 0)),
      kept(context.input_schema(side).size()),
      store(kept.slots().count() + 1) {
  const auto slots_for = [&](const Needs& needs, bool gives_origin) {
    Needs own(kept.slots().width);
    own.add_passed(needs, first_column);
    if (gives_origin && needs.has(needs.slots().origin())) own.add_origin();
    kept.add(own);
    return own.list();
  };
  const bool is_traced = context.problems.tracer() != nullptr;
  output_slots = slots_for(context.needs, side == left || join.rules.type.unmatched[right] || is_traced);
  tested_slots = slots_for(tested, side == left);
  if (context.problems.logs_unmatched() && (side == left || !join.rules.enriches())) kept.add_origin();
  if (side == left && passes_changes(context)) {
    kept.add(kept.slots().deletes());
    output_slots.push_back(kept.slots().deletes());
  }
  if (side == left && join.rules.enriches()) output_slots.push_back(kept.slots().number());
  if (assigns_windows(join)) {
    const std::size_t start_column = first_column + kept.slots().width;
    windows.emplace(join.rules.windows, context.node.schema[start_column].type, context.needs, start_column);
    if (windows->needs_stamps()) output_slots.push_back(time_stamps_slot());
  }
  // The left rows of an enrichment join are fetched in their order.
  if (side == right || !join.rules.enriches()) {
    store = RowStore(time_stamps_slot() + 1,
                     packing_for(context.input_schema(side), kept, windows && windows->needs_stamps()));
  }
}

JoinRows::JoinRows(const plan::Join& join, const Context& context)
    : join_(join),
      context_(context),
      tested_(needs_of(join.condition, context.slots().width)),
      sides_{SideRows(join, context, left, tested_), SideRows(join, context, right, tested_)} {}

RowStore::Segment JoinRows::prepare(Side side, const KeyedRows& rows) const {
  Batch batch = rows.batch;
  batch.columns.push_back(rows.stamps);
  return segment_of(side, std::move(batch));
}

RowStore::Segment JoinRows::segment_of(Side side, Batch payloads) const {
  const SideRows& own = sides_[side];
  ColumnPtr numbers = side == left ? payloads.columns[own.kept.slots().number()] : nullptr;
  own.kept.prune(payloads);
  payloads.columns[own.kept.slots().number()] = std::move(numbers);
  if (!own.windows || !own.windows->needs_stamps()) payloads.columns.back().reset();
  return own.store.prepare(std::move(payloads));
}

Batch JoinRows::payloads(Side side, std::span<const join::RowId> rows) const {
  if (std::ranges::all_of(rows, [](join::RowId row) { return row == join::no_row; }))
    return {rows.size(), std::vector<ColumnPtr>(payload_slots(side))};
  return sides_[side].store.view().gather(rows);
}

Buffer<join::RowId> JoinRows::keep_payloads(Side side, Batch payloads) {
  require_rows(saved_columns(payloads, 0, kept(side).slots().count()), context_.input_schema(side),
               kept(side));
  require_stamps(payloads.columns.back().get());
  return keep(side, segment_of(side, std::move(payloads)));
}

std::function<Batch()> JoinRows::defer(join::Results results) const {
  return [this, views = views(), chunk = std::make_shared<const join::Results>(std::move(results))] {
    return make_batch(views, *chunk);
  };
}

void JoinRows::place(Side side, const Batch& gathered, const Needs& needs, Batch& out) const {
  const std::size_t first = sides_[side].first_column;
  pass_columns(gathered, out, first);
  // A side that has given no row yet has no columns to gather from.
  for (std::size_t column = first; column < first + Slots::of(gathered).width; ++column) {
    if (needs.has(column) && !out.columns[column])
      out.columns[column] = null_column(context_.node.schema[column].type, out.rows);
  }
}

Batch JoinRows::make_batch(const Views& views, const join::Results& results) const {
  Batch out = context_.slots().empty_batch(results.size());
  const join::JoinType& type = join_.rules.type;
  const bool has_changes = passes_changes(context_);
  Buffer<join::RowId> none;
  if (has_changes && (!type.pairs || type.first_pair_only)) none.resize(results.size(), join::no_row);
  std::array<Batch, 2> gathered;
  for (const Side side : join::both_sides) {
    const SideRows& own = sides_[side];
    gathered[side] =
        views[side].gather(side == right && !none.empty() ? none : results.rows[side], own.output_slots);
    const ColumnPtr time_stamps = std::move(gathered[side].columns.back());
    gathered[side].columns.pop_back();
    place(side, gathered[side], context_.needs, out);
    if (!own.windows || !(own.windows->needs_values() || own.windows->needs_stamps())) continue;
    Buffer<std::int64_t> numbers(results.size());
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      numbers[i] = results.rows[side][i] == join::no_row ? join::no_window : results.windows[i];
    }
    own.windows->fill(out, numbers, time_stamps.get());
  }
  out.columns[context_.slots().number()] = gathered[left].columns[Slots::of(gathered[left]).number()];
  if (has_changes) {
    out.columns[context_.slots().deletes()] = gathered[left].columns[Slots::of(gathered[left]).deletes()];
    make_deletes(out, [&](std::size_t i) {
      return results.rows[right][i] == join::no_row ? !type.unmatched[left] : !type.pairs;
    });
    deletes_made_ += count_deletes(out);
  }
  if (Tracer* tracer = context_.problems.tracer()) {
    const auto origins = [&](Side side) {
      return gathered[side].columns[Slots::of(gathered[side]).origin()].get();
    };
    out.columns[context_.slots().origin()] =
        tracer->joined(join_.number, origins(left), origins(right), out.rows);
  } else {
    choose_origins(gathered, results.rows[left], out);
  }
  return out;
}

void JoinRows::test(std::span<const join::RowId> left_rows, std::span<const join::RowId> right_rows,
                    std::uint8_t* holds) const {
  Batch pairs = context_.slots().empty_batch(left_rows.size());
  for (const Side side : join::both_sides) {
    Batch gathered =
        sides_[side].store.view().gather(side == left ? left_rows : right_rows, sides_[side].tested_slots);
    gathered.columns.pop_back();
    place(side, gathered, tested_, pairs);
    if (side == left) pass_per_row(gathered, pairs);
  }
  std::vector<expr::RowError> errors;
  const ColumnPtr verdicts = expr::evaluate(*join_.condition, pairs, errors);
  std::copy_n(verdicts->values<std::uint8_t>(), pairs.rows, holds);
  for (const expr::RowError& error : errors) holds[error.row] = 0;
  if (!errors.empty()) context_.problems.bad_rows(pairs, std::move(errors), true);
}

Batch JoinRows::places(Side side, std::span<const join::RowId> rows) const {
  const Slots slots = kept(side).slots();
  Batch places =
      sides_[side].store.view().gather(rows, std::array{slots.origin(), slots.record(), slots.deletes()});
  places.columns.pop_back();
  return places;
}

void JoinRows::trim(join::Kernel& kernel) {
  for (const Side side : join::both_sides) {
    if (!sides_[side].store.wants_trim()) continue;
    std::vector<RowAddress> oldest_rows;
    for (std::size_t part = 0; part < kernel.parts(); ++part) {
      const std::optional<join::RowId> row = kernel.oldest_row(part, side);
      if (!row) return;
      oldest_rows.push_back(*row);
    }
    sides_[side].store.trim(oldest_rows);
  }
}

bool JoinRows::wants_collection() const {
  return sides_[left].store.wants_collection() || sides_[right].store.wants_collection();
}

void JoinRows::collect(join::Kernel& kernel, ParallelFor parallel_for) {
  for (const Side side : join::both_sides) {
    if (!sides_[side].store.wants_collection()) continue;
    const auto visit_part = [&](std::size_t part, FunctionRef<void(RowAddress&)> visit) {
      kernel.visit_part(part, side, visit);
    };
    sides_[side].store.collect(
        {kernel.parts(), visit_part, parallel_for, kernel.tally().counts[side].held()});
  }
}

std::size_t JoinRows::allocated_bytes() const {
  return sides_[left].store.allocated_bytes() + sides_[right].store.allocated_bytes();
}

}  // namespace tenon::run
