#include "explain/joins.h"

#include <fmt/core.h>

#include <cmath>

#include "base/names.h"
#include "base/ordered_bits.h"

namespace tenon::explain {
namespace {

constexpr std::size_t longest_expression = 400;

std::string listed(std::span<const plan::JoinSide> sides, const plan::JoinSide* except,
                   std::string_view last_word) {
  std::vector<std::string> names;
  for (const plan::JoinSide& side : sides) {
    if (&side != except) names.push_back(printable(side.name));
  }
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i)
    text.append(i == 0 ? "" : i + 1 == names.size() ? last_word : ", ").append(names[i]);
  return text;
}

}  // namespace

expr::ExprPtr JoinView::condition() const {
  if (lookup != nullptr) return lookup->condition;
  return pairs != nullptr ? pairs->condition : nullptr;
}

std::string JoinView::name() const {
  return fmt::format("the {} join of {}",
                     pairs != nullptr    ? pairs->kind()
                     : lookup != nullptr ? "lookup"
                                         : "aggregate",
                     listed(sides, nullptr, " and "));
}

std::string JoinView::others(std::size_t side) const { return listed(sides, &sides[side], " or "); }

std::string JoinView::key_part(std::size_t side, std::size_t part) const {
  return qualified(sides[side], sides[side].key[part].value);
}

std::string JoinView::span(Int128 ticks) const {
  const Type& type = sides[0].time->type;
  if (type.kind() == Kind::real) return fmt::format("{}", from_ordered_bits(static_cast<Time>(ticks)));
  if (type.kind() == Kind::decimal)
    return fmt::format("{}", static_cast<double>(ticks) / std::pow(10.0, type.scale()));
  return type.is_number() ? fmt::format("{}", ticks) : span_text(ticks * type.tick_ns());
}

std::string JoinView::gap(Time a, Time b) const {
  if (sides[0].time->type.kind() == Kind::real)
    return span(ordered_bits(std::fabs(from_ordered_bits(a) - from_ordered_bits(b))));
  const Int128 ticks = Int128{std::max(a, b)} - std::min(a, b);
  if (sides[0].time->type.is_number() || ticks == 0) return span(ticks);
  // A gap is seldom round, and 50m 15s reads better than 3015s.
  Int128 rest_ns = ticks * sides[0].time->type.tick_ns();
  std::string text;
  for (const std::int64_t unit_ns : {ns_per_day, ns_per_hour, ns_per_minute, std::int64_t{1}}) {
    if (rest_ns >= unit_ns) text += (text.empty() ? "" : " ") + span_text(rest_ns - (rest_ns % unit_ns));
    rest_ns %= unit_ns;
  }
  return text;
}

std::vector<JoinView> joins_of(const plan::Plan& plan) {
  std::vector<JoinView> joins;
  for (const plan::Node& node : plan.nodes) {
    const JoinView view{&node, std::get_if<plan::Join>(&node.step),
                        std::get_if<plan::AggregateJoin>(&node.step), std::get_if<plan::Lookup>(&node.step),
                        plan::join_sides(node)};
    if (view.sides.empty()) continue;
    const std::size_t number = view.pairs != nullptr    ? view.pairs->number
                               : view.lookup != nullptr ? view.lookup->number
                                                        : view.aggregates->number;
    joins.resize(std::max(joins.size(), number + 1));
    joins[number] = view;
  }
  return joins;
}

std::string shown_sql(const expr::ExprPtr& expression) {
  return printable(expr::to_sql(*expression), longest_expression);
}

std::string qualified(const plan::JoinSide& side, const expr::ExprPtr& expression) {
  const auto with_name = [&side](const expr::Expr& column) {
    const bool has_one = !column.table.empty() || side.name.find_first_of(" .,") != std::string::npos;
    return expr::column(column.column, column.type, column.name, has_one ? column.table : side.name);
  };
  return shown_sql(expr::replace_columns(expression, with_name));
}

}  // namespace tenon::explain
