#include "run/lookup_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "base/limits.h"
#include "base/names.h"
#include "data/compare.h"
#include "data/gather.h"
#include "data/text.h"

namespace tenon::run {
namespace {

using join::left;
using join::Reason;
using join::right;

bool is_true(const ColumnPtr& column, std::size_t row) { return column->values<std::uint8_t>()[row] != 0; }

bool has_null(std::span<const ColumnPtr> parts, std::size_t row) {
  return std::ranges::any_of(parts, [row](const ColumnPtr& part) { return part->is_null(row); });
}

/// Numbers the distinct keys of the rows that have no flag, and returns the first row of each.
Buffer<std::uint32_t> number_keys(std::span<const ColumnPtr> parts, AskedRows& rows) {
  Buffer<char> bytes;
  Buffer<std::size_t> ends(1, 0);
  for (std::size_t row = 0; row < rows.batch.rows; ++row) {
    for (const ColumnPtr& part : parts) append_key_bytes(*part, row, bytes);
    ends.push_back(bytes.size());
  }
  Buffer<std::uint32_t> firsts;
  std::unordered_map<std::string_view, std::uint32_t> numbers(rows.batch.rows);
  rows.question_of.resize(rows.batch.rows, AskedRows::no_key);
  for (std::uint32_t row = 0; row < rows.batch.rows; ++row) {
    if (rows.flags[row] != 0 || has_null(parts, row)) continue;
    const std::string_view key(bytes.data() + ends[row], bytes.data() + ends[row + 1]);
    const auto [known, is_new] = numbers.try_emplace(key, firsts.size());
    if (is_new) firsts.push_back(row);
    rows.question_of[row] = known->second;
  }
  return firsts;
}

}  // namespace

void LookupRows::Pairs::add(std::size_t left_row, std::uint32_t right_row) {
  rows[left].push_back(static_cast<std::uint32_t>(left_row));
  rows[right].push_back(right_row);
}

void LookupRows::Pairs::clear() {
  for (Buffer<std::uint32_t>& side : rows) side.clear();
}

LookupRows::LookupRows(const plan::Lookup& lookup, const Context& context)
    : lookup_(lookup),
      context_(context),
      left_width_(context.input_schema(0).size()),
      gives_deletes_(lookup.left_changes && context.needs.has(context.slots().deletes())),
      tested_(context.slots().width),
      ledger_(2, context.observer(lookup.number)) {
  tested_.add(lookup.condition);
  for (const plan::KeyPart& part : lookup.sides[left].key) on_left_.push_back(part.value);
  for (const plan::Lookup::Question& question : lookup.questions) on_left_.push_back(question.value);
  on_left_.push_back(lookup.sides[left].condition);
  const bool gives_right = lookup.type.pairs && !lookup.type.first_pair_only;
  for (std::size_t column = left_width_; column < context.slots().width; ++column) {
    const bool is_used = tested_.has(column) || (gives_right && context.needs.has(column));
    on_right_.push_back(is_used ? lookup.columns[column - left_width_] : nullptr);
  }
}

Needs LookupRows::needs() const {
  Needs needs(left_width_);
  needs.add_passed(context_.needs);
  needs.add_per_row(context_.needs);
  needs.add_passed(tested_);
  for (const expr::ExprPtr& expression : on_left_) needs.add(expression);
  needs.add_origin();
  add_needs_of(context_.problems.tracer(), context_.node.inputs[0], needs);
  return needs;
}

std::vector<bool> LookupRows::store_columns() const {
  std::vector<bool> used(lookup_.store.columns.size());
  const auto add = [&used](const expr::ExprPtr& value) {
    if (value) expr::for_each_column(*value, [&used](std::size_t column) { used[column] = true; });
  };
  std::ranges::for_each(on_right_, add);
  add(lookup_.sides[right].condition);
  if (!lookup_.store.store->only_by.empty()) {
    for (const plan::Lookup::Question& question : lookup_.questions) used[question.column] = false;
  }
  return used;
}

void LookupRows::find_questions(AskedRows& rows) const {
  const std::vector<ColumnPtr> values =
      context_.problems.evaluate(on_left_, rows.batch, context_.input_facts(0).is_result);
  const std::span key = std::span(values).first(lookup_.questions.size());
  const std::span asked = std::span(values).subspan(key.size(), key.size());
  const ColumnPtr& deletes = rows.batch.columns[Slots{left_width_}.deletes()];
  rows.key.assign(key.begin(), key.end());
  rows.flags.resize(rows.batch.rows, 0);
  for (std::size_t row = 0; row < rows.batch.rows; ++row) {
    if (has_null(key, row)) rows.flags[row] |= join::null_key;
    if (values.back() && !is_true(values.back(), row)) rows.flags[row] |= join::fails_condition;
    if (deletes && is_true(deletes, row)) rows.flags[row] |= join::deletes;
  }
  rows.questions = take(Batch{rows.batch.rows, {asked.begin(), asked.end()}}, number_keys(asked, rows));
}

LookupRows::Found LookupRows::decode(const AskedRows& rows, const Store& store) const {
  Found found;
  Buffer<char> records;
  // No record is on line 0.
  Buffer<std::uint32_t> question_at_line(1, 0);
  for (std::uint32_t question = 0; question < rows.answers.size(); ++question) {
    const Answer& answer = rows.answers[question]->answer;
    found.failures.push_back(answer.failure);
    records.append(answer.records);
    question_at_line.resize(question_at_line.size() + std::ranges::count(answer.records, '\n'), question);
  }
  Decoded decoded = store.decode(std::move(records));
  for (BadRecord& bad : decoded.bad) found.failures[question_at_line[bad.line]] = std::move(bad.message);
  Buffer<std::uint32_t> question_of(decoded.lines.size());
  std::ranges::transform(decoded.lines, question_of.begin(),
                         [&](auto line) { return question_at_line[line]; });
  for (std::size_t part = 0; !lookup_.store.store->only_by.empty() && part < lookup_.questions.size(); ++part)
    decoded.batch.columns[lookup_.questions[part].column] = take(*rows.questions.columns[part], question_of);

  const auto evaluate = [&](const expr::Expr& value) {
    std::vector<expr::RowError> errors;
    ColumnPtr values = expr::evaluate(value, decoded.batch, errors);
    for (expr::RowError& error : errors) found.failures[question_of[error.row]] = std::move(error.message);
    return values;
  };
  if (const expr::ExprPtr& condition = lookup_.sides[right].condition) {
    const Buffer<std::uint32_t> kept = true_rows(*evaluate(*condition));
    decoded.batch = take(decoded.batch, kept);
    for (std::size_t row = 0; row < kept.size(); ++row) question_of[row] = question_of[kept[row]];
    question_of.resize(kept.size());
  }
  found.rows.rows = decoded.batch.rows;
  for (const expr::ExprPtr& column : on_right_)
    found.rows.columns.push_back(column ? evaluate(*column) : nullptr);
  found.starts.resize(rows.answers.size() + 1, 0);
  for (const std::uint32_t question : question_of) ++found.starts[question + 1];
  std::partial_sum(found.starts.begin(), found.starts.end(), found.starts.begin());
  return found;
}

Batch LookupRows::make_batch(const AskedRows& rows, const Found& found, const Pairs& pairs,
                             const Needs& needs) const {
  Batch out = context_.slots().empty_batch(rows.batch.rows);
  pass_columns(rows.batch, out);
  pass_per_row(rows.batch, out);
  needs.prune(out);
  out = take(out, pairs.rows[left]);

  // The second part is missing, which makes its rows NULL.
  Buffer<RowAddress> partners(pairs.size());
  std::ranges::transform(pairs.rows[right], partners.begin(), [](std::uint32_t row) {
    return row == no_partner ? row_address(1, 0) : row_address(0, row);
  });
  for (std::size_t column = left_width_; column < context_.slots().width; ++column) {
    if (!needs.has(column)) continue;
    const std::array<const Column*, 2> parts = {found.rows.columns[column - left_width_].get(), nullptr};
    out.columns[column] = gather(context_.node.schema[column].type, parts, partners, Nulls::anywhere);
  }
  return out;
}

void LookupRows::visit_pairs(const AskedRows& rows, const Found& found, std::size_t first, std::size_t end,
                             bool reports_errors, VisitPair visit) const {
  Pairs pairs;
  const auto test = [&] {
    Buffer<std::uint8_t> holds(pairs.size(), 1);
    if (lookup_.condition && pairs.size() > 0) {
      const Batch batch = make_batch(rows, found, pairs, tested_);
      std::vector<expr::RowError> errors;
      std::copy_n(expr::evaluate(*lookup_.condition, batch, errors)->values<std::uint8_t>(), batch.rows,
                  holds.begin());
      for (const expr::RowError& error : errors) holds[error.row] = 0;
      if (reports_errors && !errors.empty()) context_.problems.bad_rows(batch, std::move(errors), true);
    }
    for (std::size_t i = 0; i < pairs.size(); ++i)
      visit(pairs.rows[left][i], pairs.rows[right][i], holds[i] != 0);
    pairs.clear();
  };
  for (std::size_t row = first; row < end; ++row) {
    const std::uint32_t question = rows.question_of[row];
    if (question == AskedRows::no_key || found.failures[question]) continue;
    for (std::uint32_t partner = found.starts[question]; partner < found.starts[question + 1]; ++partner) {
      pairs.add(row, partner);
      if (pairs.size() == limits::chunk_rows) test();
    }
  }
  test();
}

Buffer<std::uint32_t> LookupRows::without_partner(const AskedRows& rows, const Found& found,
                                                  std::size_t first) const {
  std::vector<bool> has_partner(rows.batch.rows);
  visit_pairs(rows, found, first, rows.batch.rows, false, [&](std::uint32_t row, std::uint32_t, bool holds) {
    if (holds) has_partner[row] = true;
  });
  Buffer<std::uint32_t> lonely;
  for (auto row = static_cast<std::uint32_t>(first); row < rows.batch.rows; ++row) {
    const std::uint32_t question = rows.question_of[row];
    if (!has_partner[row] && question != AskedRows::no_key && !found.failures[question])
      lonely.push_back(row);
  }
  return lonely;
}

void LookupRows::emit(const AskedRows& rows, const Found& found, std::size_t first, std::size_t end,
                      Outlet& outlet) {
  auto current = static_cast<std::uint32_t>(first);
  bool has_matched = false;
  const auto give_if_full = [&] {
    if (results_.size() >= limits::chunk_rows) give(rows, found, outlet);
  };
  const auto finish_rows_before = [&](std::size_t row) {
    for (; current < row; ++current) {
      finish_row(rows, found, current, std::exchange(has_matched, false));
      give_if_full();
    }
  };
  visit_pairs(rows, found, first, end, true, [&](std::uint32_t row, std::uint32_t partner, bool holds) {
    finish_rows_before(row);
    join::Counts& partners = ledger_[right];
    ++partners.rows;
    ++(holds ? partners.matched : partners.unmatched);
    if (!holds) return;
    const bool is_first = !std::exchange(has_matched, true);
    if (!lookup_.type.pairs || (lookup_.type.first_pair_only && !is_first)) return;
    add_result(row, lookup_.type.first_pair_only ? no_partner : partner);
    give_if_full();
  });
  finish_rows_before(end);
  give(rows, found, outlet);
}

void LookupRows::finish_row(const AskedRows& rows, const Found& found, std::uint32_t row, bool has_matched) {
  const std::uint8_t flags = rows.flags[row];
  if ((flags & join::deletes) != 0) return add_result(row, no_partner, true);
  Reason reason = flags != 0 ? join::reason_for(flags) : Reason::no_partner;
  if (const std::uint32_t question = rows.question_of[row]; question != AskedRows::no_key) {
    if (const std::optional<std::string>& failure = found.failures[question]) {
      ++failed_;
      return context_.problems.lookup_failed(rows.batch, row, failure_text(rows, row, *failure),
                                             context_.input_facts(0).is_result);
    }
    if (found.starts[question] < found.starts[question + 1])
      reason = has_matched ? Reason::matched : Reason::condition_false;
  }
  decided_.push_back(row);
  reasons_.push_back(reason);
  const bool has_result = has_matched ? lookup_.type.pairs : lookup_.type.unmatched[left];
  if (has_result ? !has_matched : gives_deletes_) add_result(row, no_partner, !has_result);
}

void LookupRows::add_result(std::uint32_t left_row, std::uint32_t right_row, bool is_delete) {
  results_.add(left_row, right_row);
  deletes_.push_back(is_delete ? 1 : 0);
  emitted_ += is_delete ? 0 : 1;
}

void LookupRows::give(const AskedRows& rows, const Found& found, Outlet& outlet) {
  count(rows, decided_, reasons_);
  decided_.clear();
  reasons_.clear();
  if (results_.size() == 0) return outlet.unwind_if_stopping();

  const Slots slots = context_.slots();
  Batch out = make_batch(rows, found, results_, context_.needs);
  if (gives_deletes_) {
    auto deletes = make_column(Type::boolean());
    std::ranges::copy(deletes_, deletes->resize<std::uint8_t>(out.rows));
    out.columns[slots.deletes()] = std::move(deletes);
  }
  if (Tracer* tracer = context_.problems.tracer())
    out.columns[slots.origin()] =
        tracer->joined(lookup_.number, out.columns[slots.origin()].get(), nullptr, out.rows);
  results_.clear();
  deletes_.clear();
  outlet.emit([out = std::move(out)] { return out; });
}

// A row arrives only now, since one whose lookup has failed is no row of the join.
void LookupRows::count(const AskedRows& rows, std::span<const std::uint32_t> positions,
                       std::span<const Reason> reasons) {
  Buffer<join::RowId> ids(positions.size());
  std::iota(ids.begin(), ids.end(), ledger_[left].rows + 1);
  if (Witness* witness = context_.problems.witness(); witness != nullptr && !ids.empty()) {
    const bool is_traced = context_.problems.tracer() != nullptr;
    const Batch batch = is_traced ? take(rows.batch, positions) : Slots{left_width_}.empty_batch(ids.size());
    const Batch key = take(Batch{rows.batch.rows, rows.key}, positions);
    Buffer<std::uint8_t> flags(ids.size());
    std::ranges::transform(positions, flags.begin(), [&](std::uint32_t row) { return rows.flags[row]; });
    witness->arrived({lookup_.number,
                      left,
                      batch,
                      key.columns,
                      {.size = ids.size(), .rows = ids.data(), .flags = flags.data()}});
  }
  ledger_.count_arrivals(left, ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    ledger_.settle(left, ids[i], reasons[i]);
    if (reasons[i] == Reason::matched || !context_.problems.logs_unmatched()) continue;
    context_.problems.unmatched(rows.batch, positions[i], reasons[i],
                                {.join = lookup_.number, .side = lookup_.sides[left].name});
  }
}

std::string LookupRows::failure_text(const AskedRows& rows, std::uint32_t row,
                                     const std::string& cause) const {
  std::string key;
  for (const ColumnPtr& part : rows.key)
    key += fmt::format("{}\"{}\"", key.empty() ? "" : ", ", printable(value_text(*part, row)));
  return fmt::format("the lookup of {} in {} failed: {}", key, printable(lookup_.store.name), cause);
}

JoinReport LookupRows::report() const {
  return {.number = lookup_.number,
          .kind = "lookup",
          .emitted = emitted_,
          .sides = {{lookup_.sides[left].name, ledger_.counts()[left]},
                    {lookup_.sides[right].name, ledger_.counts()[right]}},
          .store = StoreReport{.failed = failed_}};
}

}  // namespace tenon::run
