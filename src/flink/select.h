#pragma once

#include <string>
#include <vector>

#include "flink/value.h"
#include "plan/plan.h"

namespace tenon::flink {

/// What is known of a step's rows, however they are spelled.
struct Traits {
  /// What makes Flink take rows back, as the subject of a sentence. Empty if nothing does.
  std::string retracted_by;
  /// The source whose rows these are, through filters and projections alone.
  const plan::Source* source = nullptr;
  bool is_filtered = false;
  bool is_endless = false;
};

/// One SELECT while it grows. It takes step after step, and becomes a view when the next one does not fit.
struct Select {
  /// The clauses that it has so far. No step may add one that comes before the last.
  enum class Stage : std::uint8_t { table, from, grouped, computed, sorted, limited };

  Stage stage = Stage::table;
  std::string from;
  std::vector<std::string> where;
  std::vector<std::string> having;
  /// GROUP BY or WINDOW.
  std::string grouping;
  /// ORDER BY and LIMIT.
  std::string ordering;
  Values columns;
  std::vector<std::string> names;
  /// What to call it, should it become a view.
  std::string label;
  Traits traits;

  /// Returns the column's position.
  std::size_t add(std::string name, Value value);
  /// With these items in place of its columns.
  std::string text(const std::vector<std::string>& items) const;
};

/// `value AS name`, or the value alone if it has that name.
std::string item_sql(const std::string& value, const std::string& name);

/// Declares it as a view, and gives all of that.
Select make_view(const Select& select, Script& script);
/// The same, unless it is no further than that stage.
Select at_most(Select::Stage stage, Select select, Script& script);
/// A view of all their rows. They have the same columns.
Select make_union(std::vector<Select> parts, const std::string& label, Script& script);

/// A table or a view under an alias, with its columns named through that.
Select aliased(Select table, const std::string& alias);

/// What Flink can go by as the time of `step`. A streaming job needs a watermark on it.
std::string clock_of(const Value& time, const Type& type, std::string_view step, Script& script);

/// The rows once for each of their windows, with `window_start` and `window_end` as two more columns. Flink
/// holds no watermark back for the rows of a window, so their clocks are of no further use.
Select in_windows(Select input, const expr::Expr& time, const join::Windows& windows, std::string_view step,
                  Script& script);

/// Notes that Flink may take back rows from here on, unless the job is a batch.
void retract(Traits& traits, std::string_view step, Script& script);
void check_on_late(join::OnLate on_late, std::string_view step);

/// For a span in the ticks of that type.
std::int64_t span_in_ns(Time ticks, const Type& type);

}  // namespace tenon::flink
