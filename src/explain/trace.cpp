#include "explain/trace.h"

#include "run/rows.h"

namespace tenon::explain {
namespace {

// With their share of the tables that find them.
constexpr std::size_t visit_bytes = sizeof(Visit) + 56;
constexpr std::size_t key_bytes = 200;

const Column* origins_in(const Batch& batch) { return batch.columns[run::Slots::of(batch).origin()].get(); }

}  // namespace

void JoinTrace::add(const run::JoinArrivals& arrivals, const Origin* rows) {
  std::deque<Visit>& own = visits[arrivals.side];
  for (std::size_t i = 0; i < arrivals.rows.size; ++i) {
    *by_id_[arrivals.side].insert(arrivals.rows.rows[i]).first = static_cast<std::uint32_t>(own.size());
    own.push_back({.time = arrivals.rows.time(i),
                   .row = static_cast<std::uint32_t>(rows[i]),
                   .key = keys.number(arrivals.key, i),
                   .flags = arrivals.rows.flag(i)});
  }
}

std::uint32_t JoinTrace::position(std::size_t side, join::RowId id) { return *by_id_[side].find(id); }

void JoinTrace::decided(const join::Decision& decision) {
  Visit& visit = visits[decision.side][position(decision.side, decision.row)];
  visit.is_decided = true;
  visit.reason = decision.reason;
  if (decision.partner != join::no_row) visit.partner = position(1 - decision.side, decision.partner);
}

void JoinTrace::refused(join::RowId left_row, join::RowId right_row) {
  const std::array positions = {position(join::left, left_row), position(join::right, right_row)};
  for (const join::Side side : join::both_sides) {
    Visit& visit = visits[side][positions[side]];
    if (visit.is_decided || std::exchange(visit.was_refused, true)) continue;
    visit.partner = positions[join::other(side)];
  }
}

Trace::Trace(const plan::Plan& plan, sql::RowConditions picks, std::optional<InputLine> picked_line,
             std::uint64_t memory_bytes)
    : plan_(plan),
      picks_(std::move(picks)),
      picked_line_(std::move(picked_line)),
      budget_(memory_bytes),
      account_(budget_.open("the record of what became of each row",
                            "Raise --memory, or ask about a part of the input.")) {
  for (const JoinView& join : joins_of(plan)) joins_.emplace_back(join);
}

void Trace::charge(std::uint64_t bytes) { budget_.update(account_, bytes_ += bytes); }

std::span<const expr::ExprPtr> Trace::conditions(plan::NodeId node) const {
  const auto found = picks_.find(node);
  return found == picks_.end() ? std::span<const expr::ExprPtr>() : found->second;
}

Origin Trace::add(const Lineage& row) {
  if (rows_.size() == Visit::none) throw Error("why can follow at most 4 billion rows and results");
  rows_.push_back(row);
  return static_cast<Origin>(rows_.size() - 1);
}

// A row for which the condition fails is not picked.
void Trace::pick(plan::NodeId node, const Batch& batch, const Origin* rows) {
  std::vector<expr::RowError> errors;
  for (const expr::ExprPtr& condition : conditions(node)) {
    const ColumnPtr holds = expr::evaluate(*condition, batch, errors);
    for (std::size_t i = 0; i < batch.rows; ++i) {
      if (holds->values<std::uint8_t>()[i] != 0) rows_[rows[i]].is_picked = rows_[rows[i]].has_picked = true;
    }
  }
}

ColumnPtr Trace::read(plan::NodeId scan, const Batch& rows) {
  auto named = make_column(Type::integer());
  const std::string& input = plan_.sources[std::get<plan::Scan>(plan_.nodes[scan].step).source].name;
  for (const Origin place : std::span(origins_in(rows)->values<Origin>(), rows.rows)) {
    const bool is_picked =
        picked_line_ && picked_line_->line == run::line_of(place) && picked_line_->input == input;
    named->append_value(add({.place = place, .is_picked = is_picked, .has_picked = is_picked}));
  }
  const bool deletes = rows.columns[run::Slots::of(rows).deletes()] != nullptr;
  if (rows.rows > 0 && !deletes) pick(scan, rows, named->values<Origin>());
  charge(rows.rows * sizeof(Lineage));
  return named;
}

ColumnPtr Trace::joined(std::size_t join, const Column* left_origins, const Column* right_origins,
                        std::size_t rows) {
  auto named = make_column(Type::integer());
  for (std::size_t i = 0; i < rows; ++i) {
    const auto parent = [i](const Column* origins) {
      return origins == nullptr ? 0 : static_cast<std::uint32_t>(origins->values<Origin>()[i]);
    };
    Lineage result{.parents = {parent(left_origins), parent(right_origins)},
                   .join = static_cast<std::uint32_t>(join)};
    result.has_picked = rows_[result.parents[0]].has_picked || rows_[result.parents[1]].has_picked;
    named->append_value(add(result));
  }
  charge(rows * sizeof(Lineage));
  return named;
}

void Trace::arrived(const run::JoinArrivals& arrivals) {
  JoinTrace& join = joins_[arrivals.join];
  const Column* origins = origins_in(arrivals.batch);
  Buffer<Origin> rows(arrivals.rows.size);
  // A group's results come from no one row.
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i] = origins != nullptr ? origins->values<Origin>()[i] : 0;
    if (rows[i] == 0) rows[i] = add({});
  }
  const plan::NodeId input = join.join.node->inputs[arrivals.side];
  if (!std::holds_alternative<plan::Scan>(plan_.nodes[input].step)) pick(input, arrivals.batch, rows.data());
  const std::size_t keys_before = join.keys.size();
  join.add(arrivals, rows.data());
  charge((rows.size() * visit_bytes) + ((join.keys.size() - keys_before) * key_bytes));
}

void Trace::late(Origin row, const std::string& why) {
  if (rows_[row].has_picked) why_late_.try_emplace(static_cast<std::uint32_t>(row), why);
}

const std::string* Trace::why_late(std::uint32_t row) const {
  const auto found = why_late_.find(row);
  return found == why_late_.end() ? nullptr : &found->second;
}

void Trace::written(const Column& origins) {
  for (const Origin row : std::span(origins.values<Origin>(), origins.size)) rows_[row].is_written = true;
}

Origin Trace::place_of(Origin row) const {
  const Lineage& lineage = rows_[row];
  const auto [left, right] = lineage.parents;
  return left == 0 && right == 0 ? lineage.place : place_of(left != 0 ? left : right);
}

}  // namespace tenon::explain
