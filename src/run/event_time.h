#pragma once

#include <vector>

#include "expr/expr.h"
#include "run/rows.h"

namespace tenon::run {

/// The watermark and the stamps of an expression over a node's columns. It has them if it is a column,
/// perhaps cast to another type of instant, shifted by a constant, or coalesced with others. Any other
/// expression's watermark stays at the start of time until its input ends.
class EventTime {
 public:
  /// The expression may be null.
  explicit EventTime(const expr::ExprPtr& expression);

  /// Adds what `stamps` reads. That also makes the sequencer read the input by its watermark.
  void add_needs(Needs& needs) const;

  Watermark watermark(const Progress& progress) const;
  /// Null if no row has one.
  ColumnPtr stamps(const Batch& batch) const;

  /// The column that it follows, if that is one.
  std::optional<std::size_t> column() const;
  /// What it follows, given what each column does.
  Clock clock(std::span<const Clock> columns) const;
  /// A watermark or a stamp of the expression, as one of that column.
  Watermark to_column(Watermark watermark) const;

 private:
  /// `column * multiplier + shift`.
  struct Term {
    std::size_t column = 0;
    Time multiplier = 1;
    Time shift = 0;

    Watermark apply(Watermark watermark) const;
  };

  static std::vector<Term> terms_of(const expr::Expr& expression);

  std::vector<Term> terms_;
};

}  // namespace tenon::run
