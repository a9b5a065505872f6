// Tells which family a join belongs to, and divides its condition into keys, times and the rest.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/names.h"
#include "base/ordered_bits.h"
#include "data/text.h"
#include "sql/context.h"
#include "sql/fault.h"
#include "sql/join_condition.h"
#include "sql/join_names.h"
#include "sql/lookup.h"
#include "sql/retype.h"
#include "sql/windows.h"

namespace tenon::sql {
namespace {

using ast::JoinMethod;
using join::Family;
using join::Side;

constexpr std::array<std::string_view, 7> family_descriptions = {
    "a keyed join", "an interval join", "a window join",
    "an ASOF join", "a LATEST join",    "a join on the right input's primary key",
    "an ALL join"};

Time whole_tolerance(const OptionValue& tolerance) {
  Column exact(Type::integer());
  const double number = tolerance.as_number();
  if (append_parsed(exact, tolerance.text) && !(static_cast<double>(exact.values<Time>()[0]) > number)) {
    return exact.values<Time>()[0];
  }
  return saturate(static_cast<Int128>(std::min(std::floor(number), 0x1p63)));
}

/// Gives the two times of an ASOF join one type, and the rules their tolerance in it.
void convert_asof_times(std::array<ExprPtr, 2>& times, const std::optional<OptionValue>& tolerance,
                        join::Asof& rules, Span span) {
  const auto both = [&](const auto& test) { return test(times[0]->type) && test(times[1]->type); };
  const auto convert = [&](const Type& type) {
    for (ExprPtr& time : times) time = expr::cast(time, type);
  };
  if (both([](const Type& type) { return type.is_instant(); })) {
    const Int128 tolerance_ns = tolerance ? tolerance->as_span_ns() : 0;
    const std::int64_t tick_ns = make_time_type(times, {&tolerance_ns, 1});
    if (tolerance) rules.tolerance = saturate(tolerance_ns / tick_ns);
  } else if (both([](const Type& type) { return type.kind() == Kind::time; }) ||
             both([](const Type& type) { return type.kind() == Kind::interval; })) {
    if (tolerance) rules.tolerance = tolerance->as_span_ns();
  } else if (both([](const Type& type) { return type.kind() == Kind::integer; })) {
    convert(Type::integer());
    if (tolerance) rules.tolerance = whole_tolerance(*tolerance);
  } else if (both([](const Type& type) { return type.is_number(); })) {
    convert(Type::real());
    rules.real_times = true;
    if (tolerance) rules.tolerance = ordered_bits(tolerance->as_number());
  } else {
    fail(span,
         fmt::format("An ASOF join goes by two times or two numbers, but these are {} and {}. Declare the "
                     "columns as TIMESTAMP, or use CAST.",
                     printable(times[0]->type.name()), printable(times[1]->type.name())));
  }
}

class JoinBinder {
 public:
  JoinBinder(Context& context, Scope scope, const ast::Join& join, std::array<Relation, 2> inputs)
      : graph_(context.graph),
        text_(join),
        inputs_(std::move(inputs)),
        options_(join.options, scope.settings, context.environment),
        left_width_(graph_.width(inputs_[0].node)),
        symbols_(inputs_[0].symbols) {
    append_symbols(symbols_, inputs_[1].symbols, left_width_, join.right->span);
    for (const Side side : join::both_sides) {
      const Facts& facts = graph_.facts(inputs_[side].node);
      origins_.insert(origins_.end(), facts.origins.begin(), facts.origins.end());
      windows_[side] = facts.window;
      join_.sides[side].name = inputs_[side].name.empty() ? "subquery" : inputs_[side].name;
    }
    if (windows_[1]) {
      for (auto* ways : {&windows_[1]->starts, &windows_[1]->ends}) {
        for (ExprPtr& way : *ways) way = from_side(way, join::right);
      }
    }
    rules().type = join.type;
  }

  Relation run(Conjuncts* where) {
    const std::vector<SymbolPair> shared = shared_columns(text_, symbols_, inputs_[0].symbols.size());
    bind_condition(shared);
    if (where != nullptr && text_.method == JoinMethod::cross) take_from(*where);
    choose_family();
    if (join_.is_lookup) lookup_ = lookup_in(graph_, inputs_[1].node);
    if (lookup_) take_questions(*lookup_, conjuncts_, left_width_, text_.span);
    divide_condition();
    take_options();
    return add_to_graph(shared);
  }

 private:
  join::Rules& rules() { return join_.rules; }
  std::string_view description() const {
    return join_.is_lookup ? "a LOOKUP join"
                           : family_descriptions[static_cast<std::size_t>(join_.rules.family)];
  }
  Binder pair() const {
    return {.graph = &graph_, .symbols = symbols_, .origins = origins_, .refuses_self_comparison = true};
  }
  /// From an expression over the pair to one over a side's own columns, and back.
  ExprPtr to_side(const ExprPtr& value, Side side) const {
    return shift_columns(value, side == join::left ? 0 : -static_cast<std::ptrdiff_t>(left_width_));
  }
  ExprPtr from_side(const ExprPtr& value, Side side) const {
    return shift_columns(value, side == join::left ? 0 : static_cast<std::ptrdiff_t>(left_width_));
  }
  void set_times(const std::array<ExprPtr, 2>& times) {
    for (const Side side : join::both_sides) join_.sides[side].time = to_side(times[side], side);
  }

  void bind_condition(const std::vector<SymbolPair>& shared) {
    for (const ast::Expression* part : conjuncts_of(text_.on))
      conjuncts_.push_back(bind_conjunct(pair(), left_width_, *part));
    for (std::size_t i = 0; i < shared.size(); ++i) {
      const bool is_time = text_.method == JoinMethod::asof && !text_.right->as_of && i + 1 == shared.size();
      conjuncts_.push_back(compare_columns(pair(), is_time ? ">=" : "=",
                                           {symbols_[shared[i][0]].value, symbols_[shared[i][1]].value},
                                           text_.natural ? text_.span : text_.using_columns[i].span));
    }
  }

  void take_from(Conjuncts& where) {
    std::erase_if(where, [&](const ast::Expression* part) {
      try {
        Conjunct conjunct = bind_conjunct(pair(), left_width_, *part);
        if (!conjunct.reads[join::left] || !conjunct.reads[join::right]) return false;
        conjuncts_.push_back(std::move(conjunct));
        return true;
      } catch (const Fault&) {
        return false;  // It names a later input, or has a fault that WHERE itself will report.
      }
    });
  }

  void choose_family() {
    const bool is_plain = text_.method == JoinMethod::plain || text_.method == JoinMethod::cross;
    join_.is_lookup = text_.method == JoinMethod::lookup;
    if (join_.is_lookup) {
      if (text_.right->as_of)
        fail(text_.span, "A LOOKUP join asks for the rows as they are now. Leave out FOR SYSTEM_TIME AS OF.");
      rules().family = graph_.facts(inputs_[1].node).primary_key.empty() ? Family::latest : Family::current;
    } else if (text_.right->as_of) {
      if (text_.one_to_one || text_.method == JoinMethod::latest || text_.method == JoinMethod::all) {
        fail(text_.span,
             "FOR SYSTEM_TIME AS OF makes an ASOF join, which can't be LATEST, ALL or ONE TO ONE.");
      }
      bind_system_time();
    } else if (text_.method == JoinMethod::asof) {
      bind_asof();
    } else if (!is_plain) {
      rules().family = text_.method == JoinMethod::latest ? Family::latest : Family::all;
    } else if (windows_[0] && windows_[1]) {
      bind_windows();
    } else if (const std::optional<TimeRange> range = take_time_range(pair(), conjuncts_)) {
      bind_interval(*range);
    } else if (!graph_.facts(inputs_[1].node).primary_key.empty() && !text_.one_to_one &&
               !text_.type.unmatched[join::right]) {
      rules().family = Family::current;
    }
    if (rules().enriches() && text_.type.unmatched[join::right]) {
      fail(text_.span,
           fmt::format("In {} only left rows give results, so it can't be RIGHT or FULL. Use INNER, "
                       "LEFT, LEFT ANTI or LEFT SEMI, or swap the inputs.",
                       description()));
    }
    if (rules().family == Family::latest || rules().family == Family::current) {
      for (const std::size_t part : graph_.facts(inputs_[1].node).primary_key) {
        join_.sides[1].primary_key.push_back(graph_.column(inputs_[1].node, part));
      }
    }
  }

  void bind_interval(const TimeRange& range) {
    const auto& [lower, upper] = range;
    std::array<ExprPtr, 2> times = lower.times;
    const std::int64_t tick_ns = make_time_type(times, std::array{lower.span_ns, upper.span_ns});
    set_times(times);
    rules().family = Family::interval;
    rules().interval = {saturate(lower.span_ns / tick_ns), saturate(upper.span_ns / tick_ns), lower.is_open,
                        upper.is_open};
  }

  void bind_asof() {
    const auto first = std::ranges::find_if(conjuncts_, &Conjunct::is_inequality);
    if (first == conjuncts_.end()) {
      fail(text_.span,
           "An ASOF join needs an inequality between a time of each side in ON, such as a.ts >= b.ts.");
    }
    const Conjunct inequality = std::move(*first);
    conjuncts_.erase(first);
    bind_asof_rules(inequality.comparison, inequality.operands, inequality.span);
  }

  void bind_system_time() {
    const ast::Expression& as_of = *text_.right->as_of;
    const ExprPtr right_time = event_time(graph_, inputs_[1], text_.right->span);
    bind_asof_rules(">=", {binder_for(graph_, inputs_[0]).bind(as_of), from_side(right_time, join::right)},
                    as_of.span);
  }

  void bind_asof_rules(std::string_view comparison, std::array<ExprPtr, 2> times, Span span) {
    rules().family = Family::asof;
    for (const ExprPtr& time : times) retype_blank(pair(), *time, Type::timestamp());
    join::Asof& asof = rules().asof;
    asof.direction = comparison[0] == '>' ? join::Direction::back : join::Direction::ahead;
    asof.strict = comparison.size() == 1;
    if (const std::optional<OptionValue> direction = options_.take("direction")) {
      direction->as_choice({"nearest"});
      if (comparison != ">=")
        fail(direction->span, "direction = 'nearest' needs the condition left time >= right time.");
      asof.direction = join::Direction::nearest;
    }
    const bool needs_proof = text_.right->as_of || asof.direction != join::Direction::back;
    asof.wait = options_.take_wait(needs_proof ? join::Wait::watermark : join::Wait::caught_up);
    asof.keep_versions = options_.take_count("keep_versions");
    convert_asof_times(times, options_.take("tolerance"), asof, span);
    set_times(times);
    join_.deletes_have_times = graph_.is_insert_time(origins_of(*times[1], origins_));
  }

  void bind_windows() {
    const CarriedWindow& left = *windows_[0];
    const CarriedWindow& right = *windows_[1];
    if (left.spans != right.spans) {
      fail(text_.span,
           fmt::format("Two windowed inputs join within one window, but the left has {} and the right "
                       "{}. Give both the same.",
                       describe(left.spans), describe(right.spans)));
    }
    rules().family = Family::window;
    std::erase_if(conjuncts_, [&](const Conjunct& conjunct) {
      if (conjunct.comparison != "=") return false;
      const auto& [a, b] = conjunct.operands;
      return (is_among(*a, left.starts) && is_among(*b, right.starts)) ||
             (is_among(*a, left.ends) && is_among(*b, right.ends));
    });
    if (assign_windows_here()) return;
    join_.inherits_windows = true;
    std::array times = {left.start(), right.start()};
    make_time_type(times, {});
    set_times(times);
    conjuncts_.push_back(compare_columns(pair(), "=", {left.end(), right.end()}, text_.span));
  }

  /// Makes the join assign the windows itself, if its inputs and its condition allow that.
  bool assign_windows_here() {
    const std::array plain = {without_windows(graph_, inputs_[0].node),
                              without_windows(graph_, inputs_[1].node)};
    if (!plain[0] || !plain[1]) return false;
    std::array times = {plain[0]->time, plain[1]->time};
    const join::Windows windows = windows_in_ticks(windows_[0]->spans, times);

    const auto side_of = [&](std::size_t column) { return column < left_width_ ? join::left : join::right; };
    const auto position_of = [&](std::size_t column) {
      return plain[side_of(column)]->positions[column - (side_of(column) * left_width_)];
    };
    const auto is_bound = [&](std::size_t column) {
      return position_of(column) >= plain[side_of(column)]->width;
    };
    bool reads_window = false;
    for (const Conjunct& conjunct : conjuncts_) {
      expr::for_each_column(*conjunct.whole,
                            [&](std::size_t column) { reads_window = reads_window || is_bound(column); });
    }
    if (reads_window) return false;

    const std::size_t new_left_width = plain[0]->width + 2;
    const auto move_column = [&](const expr::Expr& column) {
      const Side side = side_of(column.column);
      return expr::column(position_of(column.column) + (side * new_left_width),
                          is_bound(column.column) ? times[side]->type : column.type, column.name,
                          column.table);
    };
    // A window's bound may change its type, and is only ever a bare column here.
    const auto move = [&](ExprPtr& value) {
      if (value) value = is_column(*value) ? move_column(*value) : expr::replace_columns(value, move_column);
    };
    for (Conjunct& conjunct : conjuncts_) {
      move(conjunct.whole);
      std::ranges::for_each(conjunct.operands, move);
    }
    for (Symbol& symbol : symbols_) move(symbol.value);
    for (const Side side : join::both_sides) {
      std::ranges::for_each(windows_[side]->starts, move);
      std::ranges::for_each(windows_[side]->ends, move);
      inputs_[side].node = plain[side]->node;
      join_.sides[side].time = times[side];
    }
    left_width_ = new_left_width;
    rules().windows = windows;
    return true;
  }

  void divide_condition() {
    const bool tests_right_on_pair = rules().enriches() && rules().family != Family::asof;
    std::array<std::vector<ExprPtr>, 2> on_side;
    std::vector<ExprPtr> on_pair;
    for (Conjunct& conjunct : conjuncts_) {
      const Side named = conjunct.reads[join::left] ? join::left : join::right;
      if (conjunct.is_equality() && !lookup_) {
        at(conjunct.span, [&] { make_key_type(conjunct.operands); });
        for (const Side side : join::both_sides) {
          join_.sides[side].key.push_back(
              {to_side(conjunct.operands[side], side), conjunct.comparison != "="});
        }
      } else if (conjunct.reads[0] == conjunct.reads[1] || (named == join::right && tests_right_on_pair)) {
        on_pair.push_back(conjunct.whole);
      } else {
        on_side[named].push_back(to_side(conjunct.whole, named));
      }
    }
    for (const Side side : join::both_sides)
      join_.sides[side].condition = conjunction(std::move(on_side[side]));
    join_.condition = conjunction(std::move(on_pair));
  }

  void take_options() {
    if (rules().is_timed()) rules().on_late = options_.take_on_late(rules().family == Family::interval);
    if (!rules().enriches()) rules().max_capacity = options_.take_count("max_capacity");
    if (const auto grace = rules().enriches() ? options_.take("grace") : std::nullopt)
      rules().grace_ns = grace->as_span_ns();
    if (text_.one_to_one) rules().one_to_one = options_.take_one_to_one();
    // A table in memory takes them too, so that a file can stand in for a database.
    if (join_.is_lookup)
      asking_ = options_.take_asking(lookup_ ? lookup_->store.store->asking : plan::Asking());
    const bool is_many_to_many = !rules().enriches() && !text_.one_to_one;
    options_.finish(fmt::format("{}{}", description(), is_many_to_many ? ", many to many" : ""));
  }

  Relation add_to_graph(const std::vector<SymbolPair>& shared) {
    const bool joins_windows = rules().family == Family::window;
    Schema schema;
    for (const Side side : join::both_sides) {
      const Schema& own = graph_.node(inputs_[side].node).schema;
      schema.insert(schema.end(), own.begin(), own.end());
      if (!joins_windows || join_.inherits_windows) continue;
      for (const char* bound : {"window_start", "window_end"})
        schema.push_back({bound, join_.sides[side].time->type});
    }

    const std::size_t left_count = inputs_[0].symbols.size();
    std::optional<CarriedWindow> window;
    std::vector<SymbolPair> bounds;
    if (joins_windows) {
      window = joined_window(text_.type, {*windows_[0], *windows_[1]});
      bounds = shared_bounds(symbols_, left_count, {*windows_[0], *windows_[1]});
    } else if (windows_[0] && is_always_there(text_.type, join::left)) {
      window = windows_[0];
    } else if (!rules().enriches() && is_always_there(text_.type, join::right)) {
      window = windows_[1];
    }
    Relation result = {
        .symbols =
            at(text_.span, [&] { return result_symbols(text_.type, symbols_, left_count, shared, bounds); }),
        .name = join_.sides[0].name + "+" + join_.sides[1].name};
    result.node = graph_.add(make_node(std::move(schema)), text_.span);
    graph_.carry_window(result.node, std::move(window));
    return result;
  }

  plan::Node make_node(Schema schema) {
    if (!lookup_) return {std::move(join_), {inputs_[0].node, inputs_[1].node}, std::move(schema)};
    for (const Side side : join::both_sides) lookup_->sides[side].name = join_.sides[side].name;
    lookup_->sides[join::left].condition = join_.sides[join::left].condition;
    lookup_->condition = join_.condition;
    lookup_->type = rules().type;
    lookup_->grace_ns = rules().grace_ns;
    lookup_->asking = asking_;
    return {std::move(*lookup_), {inputs_[0].node}, std::move(schema)};
  }

  Graph& graph_;
  const ast::Join& text_;
  std::array<Relation, 2> inputs_;
  StepOptions options_;
  plan::Join join_;
  /// If the right side is a store to ask. It then takes the place of `join_`.
  std::optional<plan::Lookup> lookup_;
  plan::Asking asking_;

  // All of these are over the left side's columns, then the right's.
  std::size_t left_width_;
  Symbols symbols_;
  std::vector<Origins> origins_;
  std::array<std::optional<CarriedWindow>, 2> windows_;
  /// The parts of the condition that have not found their place yet.
  std::vector<Conjunct> conjuncts_;
};

}  // namespace

Relation bind_join(Context& context, Scope scope, const ast::Join& join, Relation left, Relation right,
                   Conjuncts* where) {
  return JoinBinder(context, scope, join, {std::move(left), std::move(right)}).run(where);
}

}  // namespace tenon::sql
