#include "sql/join_names.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "sql/fault.h"

namespace tenon::sql {
namespace {

bool is_always_missing(const join::JoinType& type, join::Side side) {
  return !type.unmatched[side] && (!type.pairs || (side == join::right && type.first_pair_only));
}

/// The ways to say a value that both sides have, the plainest first.
std::vector<ExprPtr> either_side(const join::JoinType& type, const std::vector<ExprPtr>& left,
                                 const std::vector<ExprPtr>& right) {
  std::vector<ExprPtr> ways;
  if (is_always_there(type, join::left)) ways = left;
  if (is_always_there(type, join::right)) ways.insert(ways.end(), right.begin(), right.end());
  if (!left.empty() && !right.empty()) {
    ways.push_back(first_present(left.front(), right.front()));
    ways.push_back(first_present(right.front(), left.front()));
  }
  return ways;
}

std::vector<ast::Name> common_names(const ast::Join& join, std::span<const Symbol> left,
                                    std::span<const Symbol> right) {
  const auto counts = [](const Symbol& symbol) { return !symbol.hidden && !symbol.shadowed; };
  std::vector<ast::Name> names;
  for (const Symbol& symbol : left) {
    const auto is_partner = [&](const Symbol& other) {
      return counts(other) && same_name(other.name, symbol.name);
    };
    if (counts(symbol) && std::ranges::any_of(right, is_partner)) names.push_back({symbol.name, join.span});
  }
  if (names.empty())
    fail(join.span, "The inputs of this NATURAL join have no column name in common. Use JOIN with ON.");
  return names;
}

}  // namespace

bool is_always_there(const join::JoinType& type, join::Side side) {
  return !type.unmatched[join::other(side)] && !is_always_missing(type, side);
}

std::vector<SymbolPair> shared_columns(const ast::Join& join, const Symbols& symbols,
                                       std::size_t left_count) {
  const std::array sides = {std::span(symbols).first(left_count), std::span(symbols).subspan(left_count)};
  std::vector<SymbolPair> pairs;
  for (const ast::Name& name : join.natural ? common_names(join, sides[0], sides[1]) : join.using_columns) {
    SymbolPair pair = {};
    for (const join::Side side : join::both_sides) {
      const Symbol* symbol = find_symbol(sides[side], "", name);
      if (symbol == nullptr) {
        std::vector<std::string> known;
        for (const Symbol& other : sides[side]) known.push_back(other.name);
        fail(name.span, fmt::format("USING needs {} on both sides, and the {} has no such column.{}",
                                    in_quotes(name.text), side == join::left ? "left" : "right",
                                    did_you_mean(name.text, known)));
      }
      pair[side] = static_cast<std::size_t>(symbol - symbols.data());
    }
    if (std::ranges::find(pairs, pair) != pairs.end())
      fail(name.span, in_quotes(name.text) + " is named twice.");
    pairs.push_back(pair);
  }
  return pairs;
}

std::vector<SymbolPair> shared_bounds(const Symbols& symbols, std::size_t left_count,
                                      const std::array<CarriedWindow, 2>& windows) {
  std::vector<SymbolPair> pairs;
  for (const auto bound : {&CarriedWindow::starts, &CarriedWindow::ends}) {
    const auto is_bound = [&](std::size_t i, join::Side side) {
      return !symbols[i].shadowed && is_among(*symbols[i].value, windows[side].*bound);
    };
    for (std::size_t left = 0; left < left_count; ++left) {
      if (!is_bound(left, join::left)) continue;
      for (std::size_t right = left_count; right < symbols.size(); ++right) {
        if (is_bound(right, join::right) && same_name(symbols[left].name, symbols[right].name)) {
          pairs.push_back({left, right});
        }
      }
    }
  }
  return pairs;
}

CarriedWindow joined_window(const join::JoinType& type, const std::array<CarriedWindow, 2>& windows) {
  CarriedWindow window = {windows[0].spans, either_side(type, windows[0].starts, windows[1].starts),
                          either_side(type, windows[0].ends, windows[1].ends)};
  if (window.starts.empty() && window.ends.empty())
    window.starts = {first_present(windows[0].start(), windows[1].start())};
  return window;
}

Symbols result_symbols(const join::JoinType& type, Symbols symbols, std::size_t left_count,
                       const std::vector<SymbolPair>& columns, const std::vector<SymbolPair>& bounds) {
  std::map<std::size_t, Symbol> merged;
  const auto merge = [&](const SymbolPair& pair, bool replaces_both) {
    Symbol& left = symbols[pair[0]];
    Symbol& right = symbols[pair[1]];
    merged.emplace(pair[0], Symbol{.name = left.name,
                                   .value = either_side(type, {left.value}, {right.value}).front(),
                                   .hidden = left.hidden,
                                   .in_star = replaces_both});
    left.shadowed = right.shadowed = true;
    if (replaces_both) left.in_star = right.in_star = false;
  };
  for (const SymbolPair& pair : columns) merge(pair, true);
  for (const SymbolPair& pair : bounds) merge(pair, false);

  Symbols result;
  for (std::size_t i = 0; i < symbols.size(); ++i) {
    if (const auto both = merged.find(i); both != merged.end()) result.push_back(both->second);
    result.push_back(std::move(symbols[i]));
    if (is_always_missing(type, i < left_count ? join::left : join::right)) {
      result.back().in_star = false;
      result.back().shadowed = true;
    }
  }
  return result;
}

}  // namespace tenon::sql
