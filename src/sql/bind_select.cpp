// One SELECT. Every clause is first bound over the input; each step that aggregates then restates them over
// its result.

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "sql/aggregate_join.h"
#include "sql/fault.h"
#include "sql/group.h"
#include "sql/select_list.h"

namespace tenon::sql {
namespace {

using Form = ast::Expression::Form;

std::uint64_t bind_row_count(const ast::Expression& count, std::string_view clause) {
  const std::optional<std::int64_t> value = constant_word(*bind_constant(count), Kind::integer);
  if (!value || *value < 0)
    fail(count.span, fmt::format("{} needs a whole number that is not negative.", clause));
  return static_cast<std::uint64_t>(*value);
}

class SelectBinder {
 public:
  SelectBinder(Context& context, Scope scope, const ast::Query& query)
      : context_(context), graph_(context.graph), scope_(scope), query_(query) {}

  Relation select(const ast::Select& select) {
    if (const ast::JoinedTable* chain = AggregateJoinBinder::find(select.from)) {
      from_aggregate_join(select, *chain);
    } else {
      from_rows(select);
    }
    if (select.distinct) remove_repeats(select.span);
    return finish();
  }

  Relation reorder(const Relation& input) {
    node_ = input.node;
    for (const Symbol& symbol : input.symbols)
      (symbol.hidden ? list_.hidden : list_.columns).push_back(symbol);
    list_.spans.resize(list_.columns.size(), query_.span);
    bind_order(binder_for(graph_, input));
    return finish();
  }

 private:
  void from_rows(const ast::Select& select) {
    Conjuncts where = conjuncts_of(select.where);
    const Relation input = select.from ? bind_table(context_, scope_, *select.from, &where)
                                       : one_row(graph_, context_.lines, select.span);
    aggregates_.first_column = graph_.width(input.node);
    Binder rows = binder_for(graph_, input);
    Binder results = with_aggregates(rows);
    list_ = bind_select_list(results, select.items, context_.script);
    expect_all_columns(rows);
    rows.aliases = results.aliases = list_.aliases;

    node_ = input.node;
    if (select.where) {
      Binder conditions = rows;
      conditions.refuses_self_comparison =
          select.from && std::holds_alternative<ast::JoinedTable>(select.from->form);
      node_ = graph_.add_filter(node_, bind_where(conditions, select.where, where), select.where->span);
    }

    std::vector<ExprPtr> keys = bind_group_keys(rows, select);
    const bool says_so = !select.group_by.empty() || select.group_by_all || select.having;
    // Once rows are grouped, `total` in `sum(total) AS total ... HAVING total > 1` can only mean the sum.
    Symbols aggregate_aliases = list_.aliases;
    std::erase_if(aggregate_aliases, [&](const Symbol& alias) { return !has_aggregate(alias.value); });
    results.preferred = aggregate_aliases;
    const ExprPtr having = select.having ? results.bind_condition(*select.having) : nullptr;
    bind_order(results);
    if (!says_so && aggregates_.calls.empty()) return;

    const Aggregated groups = add_group(context_, scope_, node_, std::move(keys), aggregates_, select.span);
    restate(groups);
    if (having) filter_results(groups, having, select.having->span);
  }

  void from_aggregate_join(const ast::Select& select, const ast::JoinedTable& chain) {
    if (!select.group_by.empty() || select.group_by_all) {
      fail(select.group_by_all ? select.span : select.group_by.front()->span,
           "An AGGREGATE JOIN gives one result for each row, with no GROUP BY. To group its results, put it "
           "in a "
           "subquery.");
    }
    AggregateJoinBinder join(context_, scope_, chain);
    aggregates_.first_column = join.width();
    Binder results = with_aggregates(join.binder());
    list_ = bind_select_list(results, select.items, context_.script);
    results.aliases = list_.aliases;
    std::vector<std::pair<ExprPtr, Span>> conditions;
    for (const ast::ExpressionPtr& condition : {select.where, select.having}) {
      if (condition) conditions.emplace_back(results.bind_condition(*condition), condition->span);
    }
    bind_order(results);
    const Aggregated joined = join.finish(aggregates_);
    restate(joined);
    for (const auto& [condition, span] : conditions) filter_results(joined, condition, span);
  }

  /// A file's hidden column is still at hand exactly where stars have led from the file to here.
  void expect_all_columns(const Binder& rows) const {
    for (const Symbol& symbol : list_.hidden) {
      for (const Origin& origin : origins_of(*symbol.value, rows.origins)) {
        if (const auto& options = graph_.sources()[origin.source].options)
          context_.catalog.expect_all_columns(*options);
      }
    }
  }

  Binder with_aggregates(Binder binder) {
    binder.aggregates = &aggregates_;
    return binder;
  }

  bool has_aggregate(const ExprPtr& value) const { return reads_from(*value, aggregates_.first_column); }

  /// The parts that joins have taken are bound too, because a later input may make a name ambiguous.
  ExprPtr bind_where(const Binder& rows, const ast::ExpressionPtr& whole, const Conjuncts& remaining) const {
    std::vector<ExprPtr> conditions;
    auto next = remaining.begin();
    for (const ast::Expression* part : conjuncts_of(whole)) {
      ExprPtr condition = rows.bind_condition(*part);
      if (has_aggregate(condition)) fail(part->span, "WHERE can't name an aggregate. Use HAVING.");
      if (next == remaining.end() || *next != part) continue;
      conditions.push_back(std::move(condition));
      ++next;
    }
    return conjunction(std::move(conditions));
  }

  /// The selected column that a number in GROUP BY or ORDER BY means.
  ExprPtr at_position(const ast::Expression& number) const {
    const std::optional<std::int64_t> position = constant_word(*bind_constant(number), Kind::integer);
    if (!position || *position < 1 || *position > std::ssize(list_.columns)) {
      fail(number.span,
           fmt::format("A number here is a position in SELECT, from 1 to {}.", list_.columns.size()));
    }
    return list_.columns[static_cast<std::size_t>(*position - 1)].value;
  }

  std::vector<ExprPtr> bind_group_keys(const Binder& rows, const ast::Select& select) const {
    std::vector<ExprPtr> keys;
    for (const Symbol& column : list_.columns) {
      if (select.group_by_all && !has_aggregate(column.value) && !is_constant(*column.value))
        keys.push_back(column.value);
    }
    for (const ast::ExpressionPtr& key : select.group_by) {
      const ExprPtr value = key->form == Form::number ? at_position(*key) : rows.bind(*key);
      if (has_aggregate(value)) fail(key->span, "GROUP BY can't name an aggregate.");
      keys.push_back(value);
    }
    return keys;
  }

  ExprPtr bind_order_key(const Binder& binder, const ast::Expression& key) const {
    if (key.form == Form::number) return at_position(key);
    if (key.form == Form::name && key.path.size() == 1) {
      if (const Symbol* selected = find_symbol(list_.columns, "", key.path.front())) return selected->value;
    }
    if (key.form == Form::string)
      fail(key.span, "This is text, which sorts nothing. A name needs double quotes.");
    return binder.bind(key);
  }

  void bind_order(const Binder& binder) {
    for (const ast::OrderKey& key : query_.order_by) {
      if (key.value) {
        order_.push_back({bind_order_key(binder, *key.value), key.descending, key.nulls_first});
      } else {
        for (const Symbol& column : list_.columns)
          order_.push_back({column.value, key.descending, key.nulls_first});
      }
      order_spans_.resize(order_.size(), key.value ? key.value->span : query_.span);
    }
  }

  void restate(const Aggregated& step) {
    node_ = step.node;
    list_.hidden.clear();
    for (std::size_t i = 0; i < list_.columns.size(); ++i) {
      list_.columns[i].value = step.results.apply(list_.columns[i].value, list_.spans[i]);
    }
    for (std::size_t i = 0; i < order_.size(); ++i)
      order_[i].value = step.results.apply(order_[i].value, order_spans_[i]);
  }

  void filter_results(const Aggregated& step, const ExprPtr& condition, Span span) {
    node_ = graph_.add_filter(node_, conjunction({step.results.apply(condition, span)}), span);
  }

  void remove_repeats(Span span) {
    std::vector<ExprPtr> keys;
    for (const Symbol& column : list_.columns) keys.push_back(column.value);
    Aggregated groups = add_group(context_, scope_, node_, std::move(keys), {}, span);
    groups.results.explain_missing("must be selected, because the rows are DISTINCT.");
    restate(groups);
  }

  Relation finish() {
    plan::Limit limit;
    if (query_.limit) limit.count = bind_row_count(*query_.limit, "LIMIT");
    if (query_.offset) limit.offset = bind_row_count(*query_.offset, "OFFSET");
    if (!order_.empty()) {
      plan::Sort sort = {.keys = std::move(order_)};
      if (limit.count) sort.keep = *limit.count + limit.offset;
      node_ = graph_.add({std::move(sort), {node_}, graph_.node(node_).schema}, order_spans_.front());
    }
    if (limit.count || limit.offset > 0) {
      node_ = graph_.add({limit, {node_}, graph_.node(node_).schema},
                         (query_.limit ? query_.limit : query_.offset)->span);
    }
    for (const Symbol& hidden : list_.hidden) {
      const auto has_name = [&](const Symbol& other) { return same_name(other.name, hidden.name); };
      if (std::ranges::none_of(list_.columns, has_name) &&
          std::ranges::count_if(list_.hidden, has_name) == 1) {
        list_.columns.push_back(hidden);
      }
    }
    return project(graph_, node_, list_.columns, query_.span);
  }

  Context& context_;
  Graph& graph_;
  Scope scope_;
  const ast::Query& query_;
  Aggregates aggregates_;

  /// The last step so far, and the clauses that are still to be applied to its rows.
  NodeId node_ = 0;
  SelectList list_;
  std::vector<plan::SortKey> order_;
  std::vector<Span> order_spans_;
};

}  // namespace

Relation bind_select(Context& context, Scope scope, const ast::Select& select, const ast::Query& query) {
  return SelectBinder(context, scope, query).select(select);
}

Relation bind_order_and_limit(Context& context, Scope scope, const Relation& input, const ast::Query& query) {
  return SelectBinder(context, scope, query).reorder(input);
}

}  // namespace tenon::sql
