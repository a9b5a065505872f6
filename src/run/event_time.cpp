#include "run/event_time.h"

#include <algorithm>

namespace tenon::run {
namespace {

// A cast to fewer digits moves a time by an amount that no single term describes.
bool keeps_every_digit(const Type& from, const Type& to) {
  return from.is_instant() && to.is_timestamp() &&
         (!from.is_timestamp() || to.precision() >= from.precision());
}

bool is_constant_span(const expr::Expr& expression) {
  return expression.form == expr::Expr::Form::constant && expression.type.kind() == Kind::interval &&
         !expression.value->is_null(0);
}

}  // namespace

Watermark EventTime::Term::apply(Watermark watermark) const {
  if (is_finite(watermark.time)) watermark.time = saturate((Int128{watermark.time} * multiplier) + shift);
  return watermark;
}

std::vector<EventTime::Term> EventTime::terms_of(const expr::Expr& expression) {
  if (!expression.type.is_instant()) return {};
  if (expression.form == expr::Expr::Form::column) return {{expression.column}};
  if (expression.arguments.empty()) return {};
  if (expression.name == "coalesce") {
    std::vector<Term> terms;
    for (const expr::ExprPtr& argument : expression.arguments) {
      const std::vector<Term> more = terms_of(*argument);
      if (more.empty()) return {};
      terms.insert(terms.end(), more.begin(), more.end());
    }
    return terms;
  }

  const expr::Expr& inner = *expression.arguments[0];
  const bool is_shift =
      (expression.name == "+" || expression.name == "-") && is_constant_span(*expression.arguments[1]);
  if ((!is_shift && expression.name != "cast") || !keeps_every_digit(inner.type, expression.type)) return {};
  const Time scale = inner.type.tick_ns() / expression.type.tick_ns();
  const Time span =
      is_shift ? expression.arguments[1]->value->values<Time>()[0] / expression.type.tick_ns() : 0;
  std::vector<Term> terms = terms_of(inner);
  for (Term& term : terms) {
    term.multiplier *= scale;
    term.shift = saturate((Int128{term.shift} * scale) + (expression.name == "-" ? -span : span));
  }
  return terms;
}

EventTime::EventTime(const expr::ExprPtr& expression) {
  if (expression) terms_ = terms_of(*expression);
}

void EventTime::add_needs(Needs& needs) const {
  for (const Term& term : terms_) {
    needs.add(needs.slots().stamp(term.column));
    if (terms_.size() > 1) needs.add(term.column);
  }
}

Watermark EventTime::watermark(const Progress& progress) const {
  if (terms_.empty()) return {progress.ended ? end_of_time : start_of_time};
  Watermark least{end_of_time};
  for (const Term& term : terms_) least = earlier(least, term.apply(progress.watermark(term.column)));
  return least;
}

ColumnPtr EventTime::stamps(const Batch& batch) const {
  const Slots slots = Slots::of(batch);
  const auto stamps_of = [&](const Term& term) -> const ColumnPtr& {
    return batch.columns[slots.stamp(term.column)];
  };
  if (std::ranges::none_of(terms_, [&](const Term& term) { return stamps_of(term) != nullptr; }))
    return nullptr;
  if (terms_.size() == 1 && terms_[0].multiplier == 1 && terms_[0].shift == 0) return stamps_of(terms_[0]);

  auto stamps = make_stamps();
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const auto gives_value = [&](const Term& term) { return !batch.columns[term.column]->is_null(row); };
    const Term& term = *std::find_if(terms_.begin(), terms_.end() - 1, gives_value);
    append_stamp(*stamps, term.apply(stamp_at(stamps_of(term).get(), row)));
  }
  return stamps;
}

std::optional<std::size_t> EventTime::column() const {
  return terms_.size() == 1 ? std::optional(terms_[0].column) : std::nullopt;
}

Clock EventTime::clock(std::span<const Clock> columns) const {
  if (terms_.empty()) return Clock::none;
  Clock clock = terms_.size() == 1 && terms_[0].shift == 0 ? Clock::reading : Clock::derived;
  for (const Term& term : terms_) clock = std::min(clock, columns[term.column]);
  return clock;
}

Watermark EventTime::to_column(Watermark watermark) const {
  if (!is_finite(watermark.time)) return watermark;
  // Rounded up: a value of the column is below the result exactly when the expression is below the watermark.
  const Term& term = terms_[0];
  watermark.time = saturate(-floor_div<Int128>(Int128{term.shift} - watermark.time, term.multiplier));
  return watermark;
}

}  // namespace tenon::run
