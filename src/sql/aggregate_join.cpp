#include "sql/aggregate_join.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/names.h"
#include "data/text.h"
#include "sql/fault.h"
#include "sql/join_names.h"

namespace tenon::sql {
namespace {

bool is_aggregate(const ast::Join& join) { return join.method == ast::JoinMethod::aggregate; }

/// Whether only the first branch gives results.
bool check_types(std::span<const ast::Join> joins) {
  const bool single_sided = !joins.front().type.unmatched[join::right];
  for (const ast::Join& join : joins) {
    if (!join.type.pairs || !join.type.unmatched[join::left] ||
        join.type.unmatched[join::right] == single_sided) {
      fail(join.span,
           "Write FULL AGGREGATE JOIN for a result for each row of any input, or LEFT AGGREGATE JOIN "
           "for each row of the first; and the same for every branch.");
    }
    if (join.right->as_of) fail(join.right->as_of->span, "An AGGREGATE JOIN takes no FOR SYSTEM_TIME AS OF.");
    if (&join != &joins.back() && (join.within || !join.options.empty())) {
      fail(join.within ? join.within->span : join.options.front().span,
           "The branches share one WITHIN and one WITH, which follow the last of them. For a shorter length, "
           "write "
           "sum(x) WITHIN 5m.");
    }
  }
  return single_sided;
}

}  // namespace

const ast::JoinedTable* AggregateJoinBinder::find(const ast::TablePtr& from) {
  const auto* chain = from && !from->alias ? std::get_if<ast::JoinedTable>(&from->form) : nullptr;
  return chain != nullptr && !chain->joins.empty() && is_aggregate(chain->joins.back()) ? chain : nullptr;
}

AggregateJoinBinder::AggregateJoinBinder(Context& context, Scope scope, const ast::JoinedTable& chain)
    : context_(context) {
  std::size_t first = chain.joins.size();
  while (first > 0 && is_aggregate(chain.joins[first - 1])) --first;
  const std::span<const ast::Join> joins = std::span(chain.joins).subspan(first);
  span_ = joins.front().span;
  join_.single_sided = check_types(joins);

  add_branch(bind_joins(context, scope, chain, first, nullptr), chain.first->span);
  for (const ast::Join& join : joins) {
    const std::size_t earlier_symbols = symbols_.size();
    add_branch(bind_table(context, scope, *join.right), join.right->span);
    bind_condition(join, earlier_symbols);
  }
  bind_key(span_);
  bind_rules(joins, scope);
  add_row_symbols();
}

Binder AggregateJoinBinder::binder() const {
  return {.graph = &context_.graph, .symbols = symbols_, .origins = origins_, .preferred = row_symbols_};
}

void AggregateJoinBinder::add_branch(const Relation& input, Span span) {
  inputs_.push_back(input);
  first_columns_.push_back(origins_.size());
  append_symbols(symbols_, input.symbols, origins_.size(), span);
  const std::vector<Origins>& origins = context_.graph.facts(input.node).origins;
  origins_.insert(origins_.end(), origins.begin(), origins.end());
  join_.branches.push_back({.name = input.name.empty() ? "subquery" : input.name,
                            .time = event_time(context_.graph, input, span)});
}

void AggregateJoinBinder::bind_condition(const ast::Join& join, std::size_t earlier_symbols) {
  Binder all = binder();
  all.refuses_self_comparison = true;
  for (const ast::Expression* part : conjuncts_of(join.on)) {
    const Conjunct conjunct = bind_conjunct(all, first_columns_.back(), *part);
    if (conjunct.is_equality()) {
      add_to_key(conjunct);
    } else if (conjunct.reads[join::left] && conjunct.reads[join::right]) {
      fail(conjunct.span,
           "The branches of an AGGREGATE JOIN can only be tied by equalities. WITHIN bounds their times.");
    } else {
      const std::size_t branch = branch_of(*conjunct.whole, conjunct.span).value_or(inputs_.size() - 1);
      ExprPtr& condition = join_.branches[branch].condition;
      condition = conjunction({condition, to_branch(conjunct.whole, branch)});
    }
  }
  for (const auto& [earlier, own] : shared_columns(join, symbols_, earlier_symbols)) {
    add_to_key(compare_columns(all, "=", {symbols_[earlier].value, symbols_[own].value}, join.span));
    symbols_[own].shadowed = true;
  }
  if (std::ranges::any_of(key_, [&](const KeyPart& part) { return part.values.size() != inputs_.size(); })) {
    fail(join.span, "The branches share one key, so this condition needs an equality for each part of it.");
  }
}

void AggregateJoinBinder::add_to_key(const Conjunct& equality) {
  const auto& [earlier, own] = equality.operands;
  branch_of(*earlier, equality.span);
  const bool nulls_match = equality.comparison != "=";
  if (inputs_.size() == 2) return key_.push_back({{earlier, own}, nulls_match});
  bool is_known = false;
  for (KeyPart& part : key_) {
    if (part.nulls_match != nulls_match || !is_among(*earlier, part.values)) continue;
    if (part.values.size() < inputs_.size()) return part.values.push_back(own);
    is_known = is_known || expr::same_expression(*own, *part.values.back());
  }
  if (!is_known)
    fail(equality.span, "The branches share one key, and this is no part of the key in the first ON.");
}

void AggregateJoinBinder::bind_key(Span span) {
  for (const KeyPart& part : key_) {
    std::vector<ExprPtr> values = part.values;
    at(span, [&] { make_key_type(values); });
    if (values.front()->type.is_nested() && !part.values.front()->type.is_nested()) {
      // `key` needs a plain type. Any but DOUBLE, which would round, either holds a value or fails its row.
      Type common;
      for (const ExprPtr& value : part.values)
        common = expr::common_type(common, value->type).value_or(common);
      for (std::size_t i = 0; i < values.size() && common.kind() != Kind::real; ++i) {
        values[i] = expr::cast(part.values[i], common);
      }
    }
    for (std::size_t branch = 0; branch < values.size(); ++branch) {
      join_.branches[branch].key.push_back({to_branch(values[branch], branch), part.nulls_match});
    }
  }
}

void AggregateJoinBinder::bind_rules(std::span<const ast::Join> joins, Scope scope) {
  const ast::Join& last = joins.back();
  if (!last.within)
    fail(last.span, "An AGGREGATE JOIN needs a length after its condition, such as WITHIN 1h.");
  length_ns_ = bind_span_ns(*last.within, "WITHIN");
  if (length_ns_ < 0) fail(last.within->span, "WITHIN can't be negative.");

  StepOptions options(last.options, scope.settings, context_.environment);
  const std::optional<OptionValue> slice = options.take("slice");
  const std::int64_t slice_ns = slice ? slice->as_positive_span_ns() : 0;
  join_.wait = options.take_wait(join::Wait::caught_up);
  join_.on_late = options.take_on_late(false);
  options.finish("an aggregate join");

  std::vector<ExprPtr> times;
  for (const plan::JoinSide& branch : join_.branches) times.push_back(branch.time);
  // A length needs no finer ticks: rounded down, it holds the same rows.
  const Int128 slice_span = slice_ns;
  tick_ns_ = make_time_type(times, {&slice_span, 1});
  for (std::size_t i = 0; i < times.size(); ++i) join_.branches[i].time = times[i];
  join_.length = length_ns_ / tick_ns_;
  if (slice) join_.slice = slice_ns / tick_ns_;
}

void AggregateJoinBinder::add_row_symbols() {
  const auto add = [&](const std::string& name, const Type& type) {
    row_symbols_.push_back({.name = name, .value = expr::column(width(), type, name)});
  };
  add("event_time", join_.branches.front().time->type);
  add("branch", Type::string());
  std::vector<ExprPtr> parts;
  for (const plan::KeyPart& part : join_.branches.front().key) parts.push_back(part.value);
  if (!parts.empty()) add("key", whole_key(parts)->type);

  // `*` gives what describes the row: its own columns if there are any to select.
  for (std::size_t i = join_.single_sided ? inputs_.front().symbols.size() : 0; i < symbols_.size(); ++i) {
    symbols_[i].in_star = false;
  }
  if (join_.single_sided) return;
  Symbols described = row_symbols_;
  if (!parts.empty()) std::rotate(described.begin(), described.end() - 1, described.end());
  for (Symbol& symbol : described) symbol.shadowed = true;
  symbols_.insert(symbols_.end(), described.begin(), described.end());
}

ExprPtr AggregateJoinBinder::whole_key(std::vector<ExprPtr> parts) const {
  for (std::size_t i = 0; i < parts.size(); ++i) {
    // A key of both exact and floating-point numbers is held as a ROW, whose first field is the number.
    if (parts[i]->type.is_nested() && key_[i].values.front()->type.is_number()) {
      parts[i] =
          expr::call("field", {parts[i], expr::string_constant(parts[i]->type.children().front().name)});
    }
  }
  if (parts.size() == 1) return parts.front();
  Symbols fields;
  for (const KeyPart& part : key_) {
    const auto column = std::ranges::find(symbols_, part.values.front(), &Symbol::value);
    fields.push_back(
        {.name = column == symbols_.end() ? fmt::format("v{}", fields.size() + 1) : column->name});
  }
  make_names_unique(fields);
  std::vector<ExprPtr> arguments;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    arguments.push_back(expr::string_constant(fields[i].name));
    arguments.push_back(std::move(parts[i]));
  }
  return expr::call("named_row", std::move(arguments));
}

std::optional<std::size_t> AggregateJoinBinder::branch_of(const expr::Expr& value, Span span) const {
  std::optional<std::size_t> branch;
  expr::for_each_column(value, [&](std::size_t column) {
    const auto found = static_cast<std::size_t>(std::ranges::upper_bound(first_columns_, column) -
                                                first_columns_.begin() - 1);
    if (column >= origins_.size() || (branch && *branch != found)) {
      fail(span, "This must name the columns of one branch alone: an AGGREGATE JOIN pairs no rows.");
    }
    branch = found;
  });
  return branch;
}

ExprPtr AggregateJoinBinder::to_branch(const ExprPtr& value, std::size_t branch) const {
  return shift_columns(value, -static_cast<std::ptrdiff_t>(first_columns_[branch]));
}

std::vector<std::size_t> AggregateJoinBinder::branches_of(const AggregateCall& call) const {
  const ast::Expression& text = *call.call;
  const ExprPtr& argument = call.aggregate.argument;
  std::vector<std::size_t> read;
  if (const auto branch = branch_of(argument ? *argument : expr::Expr(), text.span)) read = {*branch};
  if (!text.arguments.empty() && text.arguments[0]->form == ast::Expression::Form::star &&
      !text.arguments[0]->path.empty()) {
    const ast::Name& table = text.arguments[0]->path.front();
    for (std::size_t branch = 0; branch < inputs_.size(); ++branch) {
      if (!has_table(inputs_[branch].symbols, table.text)) continue;
      if (!read.empty() && read.front() != branch)
        fail(text.span, "FILTER must name the columns of the branch that is counted.");
      return {branch};
    }
    fail_no_table(symbols_, table);
  }
  if (!read.empty()) return read;
  if (call.aggregate.kind != expr::AggregateKind::count) {
    fail(text.span, "In an AGGREGATE JOIN an aggregate must name a column, so that it has a branch.");
  }
  std::vector<std::size_t> all(inputs_.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::int64_t AggregateJoinBinder::length_ns(const ast::Expression& call) const {
  if (!call.within) return length_ns_;
  const std::int64_t own_ns = bind_span_ns(*call.within, "WITHIN");
  if (own_ns < 0 || own_ns > length_ns_) {
    fail(call.within->span,
         fmt::format("An aggregate's WITHIN must be from 0s to the join's {}.", span_text(length_ns_)));
  }
  return own_ns;
}

Aggregated AggregateJoinBinder::finish(const Aggregates& aggregates) {
  Schema schema;
  const auto add_column = [&](const std::string& name, const Type& type) {
    schema.push_back({name, type});
    return expr::column(schema.size() - 1, type, name);
  };
  Substitution results(
      join_.single_sided
          ? "must be inside an aggregate, such as last(...). Only the first input's columns can "
            "be selected as they are."
          : "must be inside an aggregate, such as last(...). A FULL AGGREGATE JOIN gives "
            "aggregates, key, event_time and branch; LEFT AGGREGATE JOIN also gives the first "
            "input's columns.");
  std::vector<ExprPtr> parts;
  for (const plan::KeyPart& part : join_.branches.front().key)
    parts.push_back(add_column("key", part.value->type));
  for (std::size_t i = 0; i < 2; ++i)
    results.add(row_symbols_[i].value, add_column(row_symbols_[i].name, row_symbols_[i].value->type));
  if (!parts.empty()) results.add(row_symbols_.back().value, whole_key(parts));

  for (std::size_t i = 0; i < aggregates.calls.size(); ++i) {
    const AggregateCall& call = aggregates.calls[i];
    ExprPtr total;
    for (const std::size_t branch : branches_of(call)) {
      expr::Aggregate aggregate = call.aggregate;
      aggregate.argument = to_branch(aggregate.argument, branch);
      join_.aggregates.push_back({branch, std::move(aggregate), length_ns(*call.call) / tick_ns_});
      const ExprPtr column = add_column(call.call->text, call.aggregate.type);
      total = total ? expr::call("+", {total, column}) : column;
    }
    results.add(aggregates.first_column + i, total);
  }

  if (join_.single_sided) {
    const Schema& own = context_.graph.node(inputs_.front().node).schema;
    for (std::size_t i = 0; i < own.size(); ++i) results.add(i, add_column(own[i].name, own[i].type));
  }
  for (std::size_t i = 0; i < key_.size(); ++i) {
    for (const ExprPtr& value : key_[i].values) {
      if (value->type == parts[i]->type) results.add(value, parts[i]);
    }
  }
  std::vector<NodeId> inputs;
  for (const Relation& input : inputs_) inputs.push_back(input.node);
  return {context_.graph.add({std::move(join_), std::move(inputs), std::move(schema)}, span_),
          std::move(results)};
}

}  // namespace tenon::sql
