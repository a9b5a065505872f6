#pragma once

#include <vector>

#include "sql/group.h"
#include "sql/join_condition.h"

namespace tenon::sql {

/// An aggregate join is bound in two stages, because the SELECT above it says which aggregates it computes.
class AggregateJoinBinder {
 public:
  /// The chain, if FROM ends in an AGGREGATE JOIN.
  static const ast::JoinedTable* find(const ast::TablePtr& from);

  AggregateJoinBinder(Context& context, Scope scope, const ast::JoinedTable& chain);

  /// Over every branch's columns, and then `key`, `event_time` and `branch`.
  Binder binder() const;
  /// How many columns that is.
  std::size_t width() const { return origins_.size() + row_symbols_.size(); }

  Aggregated finish(const Aggregates& aggregates);

 private:
  /// One part of the key: its value on each branch so far, over all the branches' columns.
  struct KeyPart {
    std::vector<ExprPtr> values;
    bool nulls_match = false;
  };

  void add_branch(const Relation& input, Span span);
  void bind_condition(const ast::Join& join, std::size_t earlier_symbols);
  void add_to_key(const Conjunct& equality);
  void bind_rules(std::span<const ast::Join> joins, Scope scope);
  void bind_key(Span span);
  void add_row_symbols();

  /// The one branch that the expression reads, if it reads any.
  std::optional<std::size_t> branch_of(const expr::Expr& value, Span span) const;
  ExprPtr to_branch(const ExprPtr& value, std::size_t branch) const;
  /// The branches that an aggregate covers: one, or all for `count(*)`.
  std::vector<std::size_t> branches_of(const AggregateCall& call) const;
  std::int64_t length_ns(const ast::Expression& call) const;
  ExprPtr whole_key(std::vector<ExprPtr> parts) const;

  Context& context_;
  Span span_;
  std::vector<Relation> inputs_;
  std::vector<std::size_t> first_columns_;
  Symbols symbols_;
  std::vector<Origins> origins_;
  /// `event_time`, `branch` and, if there is one, `key`.
  Symbols row_symbols_;
  std::vector<KeyPart> key_;
  plan::AggregateJoin join_;
  std::int64_t length_ns_ = 0;
  std::int64_t tick_ns_ = 1;
};

}  // namespace tenon::sql
