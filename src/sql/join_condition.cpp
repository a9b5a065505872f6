#include "sql/join_condition.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "data/text.h"
#include "sql/fault.h"
#include "sql/retype.h"

namespace tenon::sql {
namespace {

std::array<bool, 2> sides_read(const expr::Expr& value, std::size_t left_width) {
  std::array<bool, 2> reads = {false, false};
  expr::for_each_column(value, [&](std::size_t column) { reads[column < left_width ? 0 : 1] = true; });
  return reads;
}

std::optional<join::Side> only_side(const expr::Expr& value, std::size_t left_width) {
  const std::array<bool, 2> reads = sides_read(value, left_width);
  if (reads[join::left] == reads[join::right]) return std::nullopt;
  return reads[join::left] ? join::left : join::right;
}

std::string turned(std::string comparison) {
  if (comparison != "<>" && (comparison[0] == '<' || comparison[0] == '>')) {
    comparison[0] = comparison[0] == '<' ? '>' : '<';
  }
  return comparison;
}

/// A sum of times and constant spans, each with its sign.
class TimeSum {
 public:
  TimeSum(const Binder& pair, std::size_t left_width) : pair_(pair), left_width_(left_width) {}

  /// False if the expression is no such sum.
  bool add(const ast::Expression& expression, int sign) {
    if (expression.duration.months != 0) return false;
    const ExprPtr value = pair_.bind(expression);
    if (const auto span_ns = constant_word(*value, Kind::interval)) {
      shift_ns_ += Int128{sign} * *span_ns;
      return true;
    }
    // The comparison has its types checked, so a whole number here is a count of days beside a DATE.
    if (const auto days = constant_word(*value, Kind::integer)) {
      shift_ns_ += Int128{sign} * *days * ns_per_day;
      return true;
    }
    if (expression.calls("+") || expression.calls("-")) {
      const TimeSum before = *this;
      if (add(*expression.arguments[0], sign) &&
          add(*expression.arguments[1], expression.calls("-") ? -sign : sign)) {
        return true;
      }
      // Such as `day + clock`: a time of its own.
      times_ = before.times_;
      signs_ = before.signs_;
      shift_ns_ = before.shift_ns_;
    }
    const std::optional<join::Side> side = only_side(*value, left_width_);
    if (!value->type.is_instant() || !side || times_[*side]) return false;
    times_[*side] = value;
    signs_[*side] = sign;
    return true;
  }

  /// What `sum < 0`, or `sum <= 0`, says.
  std::optional<TimeBound> below_zero(bool is_open) const {
    if (signs_[join::left] * signs_[join::right] != -1) return std::nullopt;
    const bool is_upper = signs_[join::right] > 0;
    return TimeBound{times_, is_upper ? -shift_ns_ : shift_ns_, is_upper, is_open};
  }

 private:
  const Binder& pair_;
  std::size_t left_width_;
  std::array<ExprPtr, 2> times_;
  std::array<int, 2> signs_ = {0, 0};
  Int128 shift_ns_ = 0;
};

/// `plus - minus < limit`, or `<=`; `minus` may be null.
struct Inequality {
  const ast::Expression* plus = nullptr;
  const ast::Expression* minus = nullptr;
  const ast::Expression* limit = nullptr;
  bool is_open = false;
  /// Whether it holds for the opposite difference too.
  bool is_absolute = false;
};

std::optional<Inequality> as_inequality(const ast::Expression& condition) {
  const auto argument = [&](std::size_t i) { return condition.arguments[i].get(); };
  if (condition.calls("date_diff_within"))
    return Inequality{argument(1), argument(2), argument(0), false, true};
  const bool is_less = condition.calls("<") || condition.calls("<=");
  if (!is_less && !condition.calls(">") && !condition.calls(">=")) return std::nullopt;
  const ast::Expression* lesser = argument(is_less ? 0 : 1);
  const bool is_absolute = lesser->calls("abs");
  return Inequality{.plus = is_absolute ? lesser->arguments.front().get() : lesser,
                    .limit = argument(is_less ? 1 : 0),
                    .is_open = condition.text.size() == 1,
                    .is_absolute = is_absolute};
}

std::vector<TimeBound> bounds_of(const Binder& pair, std::size_t left_width, const Inequality& inequality) {
  std::vector<TimeBound> bounds;
  for (const int sign : {1, -1}) {
    TimeSum sum(pair, left_width);
    const bool is_sum = sum.add(*inequality.plus, sign) && sum.add(*inequality.limit, -1) &&
                        (inequality.minus == nullptr || sum.add(*inequality.minus, -sign));
    const std::optional<TimeBound> bound = is_sum ? sum.below_zero(inequality.is_open) : std::nullopt;
    if (!bound) return {};
    bounds.push_back(*bound);
    if (!inequality.is_absolute) break;
  }
  return bounds;
}

bool bounds_same_times(const TimeBound& a, const TimeBound& b) {
  return expr::same_expression(*a.times[0], *b.times[0]) && expr::same_expression(*a.times[1], *b.times[1]);
}

void tighten(std::optional<TimeBound>& known, const TimeBound& bound) {
  const bool is_tighter =
      !known ||
      (bound.span_ns == known->span_ns ? bound.is_open : (bound.span_ns < known->span_ns) == bound.is_upper);
  if (is_tighter) known = bound;
}

std::optional<TimeRange> range_of(const TimeBound& times, const std::vector<Conjunct>& conjuncts) {
  std::optional<TimeBound> lower;
  std::optional<TimeBound> upper;
  for (const Conjunct& conjunct : conjuncts) {
    for (const TimeBound& bound : conjunct.bounds) {
      if (bounds_same_times(bound, times)) tighten(bound.is_upper ? upper : lower, bound);
    }
  }
  if (!lower || !upper) return std::nullopt;
  return TimeRange{*lower, *upper};
}

void refuse_if_empty(const TimeRange& range, Span span) {
  const auto& [lower, upper] = range;
  if (lower.span_ns < upper.span_ns || (lower.span_ns == upper.span_ns && !lower.is_open && !upper.is_open))
    return;
  fail(span,
       fmt::format(
           "These bounds enclose nothing: {} - {} would be {} {} and {} {}. Are they the wrong way round?",
           printable(expr::to_sql(*lower.times[1])), printable(expr::to_sql(*lower.times[0])),
           lower.is_open ? "above" : "at least", span_text(lower.span_ns),
           upper.is_open ? "below" : "at most", span_text(upper.span_ns)));
}

}  // namespace

Conjunct bind_conjunct(const Binder& pair, std::size_t left_width, const ast::Expression& condition) {
  Conjunct conjunct = {.span = condition.span, .whole = pair.bind_condition(condition)};
  conjunct.reads = sides_read(*conjunct.whole, left_width);
  if (!conjunct.reads[join::left] || !conjunct.reads[join::right]) return conjunct;
  if (const auto inequality = as_inequality(condition))
    conjunct.bounds = bounds_of(pair, left_width, *inequality);
  if (!is_comparison(condition)) return conjunct;

  const std::array operands = {pair.bind(*condition.arguments[0]), pair.bind(*condition.arguments[1])};
  const std::optional<join::Side> first = only_side(*operands[0], left_width);
  if (first && only_side(*operands[1], left_width)) {
    conjunct.comparison = *first == join::left ? condition.text : turned(condition.text);
    conjunct.operands = {operands[*first], operands[join::other(*first)]};
  }

  return conjunct;
}

Conjunct compare_columns(const Binder& pair, std::string comparison, std::array<ExprPtr, 2> operands,
                         Span span) {
  if (operands[0]->type != operands[1]->type) retype_blank_among(pair, comparison, operands);
  if (comparison == "=") retype_for_equality(pair, operands[0], operands[1]);
  ExprPtr whole = at(span, [&] { return expr::call(comparison, {operands[0], operands[1]}); });
  return {span, std::move(whole), {true, true}, std::move(comparison), std::move(operands)};
}

std::optional<TimeRange> take_time_range(const Binder& pair, std::vector<Conjunct>& conjuncts) {
  std::optional<TimeRange> best;
  std::ptrdiff_t most_watermarks = -1;
  Span span;
  std::vector<const TimeBound*> tried;
  for (const Conjunct& conjunct : conjuncts) {
    if (conjunct.bounds.empty()) continue;
    const TimeBound& bound = conjunct.bounds.front();
    if (std::ranges::any_of(tried, [&](const TimeBound* other) { return bounds_same_times(*other, bound); }))
      continue;
    tried.push_back(&bound);
    const std::ptrdiff_t watermarks = std::ranges::count_if(bound.times, [&](const ExprPtr& time) {
      return pair.graph->has_watermark(origins_of(*time, pair.origins));
    });
    const std::optional<TimeRange> range =
        watermarks > most_watermarks ? range_of(bound, conjuncts) : std::nullopt;
    if (!range) continue;
    best = range;
    most_watermarks = watermarks;
    span = conjunct.span;
  }
  if (!best) return std::nullopt;
  refuse_if_empty(*best, span);
  std::erase_if(conjuncts, [&](const Conjunct& conjunct) {
    return !conjunct.bounds.empty() && bounds_same_times(conjunct.bounds.front(), best->lower);
  });
  return best;
}

}  // namespace tenon::sql
