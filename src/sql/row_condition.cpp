#include "sql/row_condition.h"

#include <algorithm>

#include "base/names.h"
#include "sql/binder.h"
#include "sql/fault.h"
#include "sql/parser.h"

namespace tenon::sql {
namespace {

struct Input {
  std::string name;
  plan::NodeId node;
};

std::vector<Input> inputs_of(const plan::Plan& plan) {
  std::vector<Input> inputs;
  for (const plan::Node& node : plan.nodes) {
    const std::span<const plan::JoinSide> sides = plan::join_sides(node);
    for (std::size_t side = 0; side < std::min(sides.size(), node.inputs.size()); ++side)
      inputs.push_back({sides[side].name, node.inputs[side]});
  }
  for (plan::NodeId id = 0; id < plan.nodes.size(); ++id) {
    if (const auto* scan = std::get_if<plan::Scan>(&plan.nodes[id].step))
      inputs.push_back({plan.sources[scan->source].name, id});
  }
  return inputs;
}

bool qualifies(const std::vector<Token>& tokens, std::string_view name) {
  return std::ranges::adjacent_find(tokens, [name](const Token& token, const Token& next) {
           return same_name(token.text, name) && next.kind == TokenKind::symbol && next.text == ".";
         }) != tokens.end();
}

ExprPtr bind_to(const plan::Plan& plan, const Input& input, const ast::Expression& condition) {
  Symbols symbols;
  for (const Field& field : plan.nodes[input.node].schema)
    symbols.push_back({input.name, field.name, expr::column(symbols.size(), field.type, field.name)});
  return Binder{.symbols = symbols}.bind_condition(condition);
}

/// Adds the condition to the scans that the node's rows come from. False if a step on the way makes its
/// columns.
bool push_down(const plan::Plan& plan, plan::NodeId id, const ExprPtr& condition, RowConditions& scans) {
  const plan::Node& node = plan.nodes[id];
  if (std::holds_alternative<plan::Scan>(node.step)) {
    scans[id].push_back(condition);
    return true;
  }
  if (const auto* project = std::get_if<plan::Project>(&node.step)) {
    const auto computed = [project](const expr::Expr& column) { return project->columns[column.column]; };
    return push_down(plan, node.inputs[0], expr::replace_columns(condition, computed), scans);
  }
  const bool passes_columns = std::holds_alternative<plan::Filter>(node.step) ||
                              std::holds_alternative<plan::Union>(node.step) ||
                              std::holds_alternative<plan::Limit>(node.step);
  return passes_columns && std::ranges::all_of(node.inputs, [&](plan::NodeId input) {
           return push_down(plan, input, condition, scans);
         });
}

RowConditions bind(const plan::Plan& plan, std::string_view text) {
  Tokens tokens(text);
  const ast::ExpressionPtr condition = parse_expression(tokens);
  if (!tokens.sees(TokenKind::end)) tokens.fail_expected("the end of the condition");

  std::vector<Input> inputs = inputs_of(plan);
  const auto is_unnamed = [words = tokenize(text)](const Input& input) {
    return !qualifies(words, input.name);
  };
  if (!std::ranges::all_of(inputs, is_unnamed)) std::erase_if(inputs, is_unnamed);

  RowConditions on_scans;
  RowConditions on_results;
  std::optional<Fault> first_fault;
  for (const Input& input : inputs) {
    try {
      const ExprPtr bound = bind_to(plan, input, *condition);
      RowConditions scans;
      if (!push_down(plan, input.node, bound, scans)) {
        on_results[input.node].push_back(bound);
        continue;
      }
      for (auto& [scan, conditions] : scans)
        std::ranges::move(conditions, std::back_inserter(on_scans[scan]));
    } catch (const Fault& fault) {
      if (!first_fault) first_fault = fault;
    }
  }
  if (!on_scans.empty()) return on_scans;
  if (!on_results.empty()) return on_results;

  std::vector<std::string> names;
  std::string hint;
  for (const Input& input : inputs_of(plan)) {
    if (std::ranges::count(names, input.name) > 0) continue;
    hint += (names.empty() ? " A condition is about one input: " : ", ") + in_quotes(input.name);
    names.push_back(input.name);
  }
  fail(first_fault->diagnostic.span, first_fault->diagnostic.message + hint + ".");
}

}  // namespace

RowConditions bind_row_condition(const plan::Plan& plan, std::string_view name, std::string_view text) {
  try {
    return bind(plan, text);
  } catch (const Fault& fault) {
    throw ScriptError(name, text, {fault.diagnostic});
  }
}

}  // namespace tenon::sql
