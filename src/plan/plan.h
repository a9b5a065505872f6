#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "data/column.h"
#include "expr/aggregate.h"
#include "expr/expr.h"
#include "join/rules.h"
#include "plan/options.h"
#include "plan/store.h"

// A job as plain data. Expressions name columns by their position in the node's input. Nothing is pruned
// here.
namespace tenon::plan {

using expr::ExprPtr;

struct SourceColumn {
  enum class From : std::uint8_t { record, metadata, expression };

  Field field;
  From from = From::record;
  /// For a computed column: over the source's other columns, none of which is computed.
  ExprPtr expression;
  /// Whether the type was guessed from the data, and so may be widened.
  bool inferred = false;
};

struct Watermark {
  std::size_t column = 0;
  std::int64_t delay_ns = 0;
};

/// An input. It is read once, however many nodes use it.
struct Source {
  std::string name;
  std::vector<SourceColumn> columns;
  /// The connector's options. A stream that has none gets its rows from the plan's `changes`.
  std::optional<Options> options;
  /// As declared, or the default of an endless input.
  std::optional<Watermark> watermark;
  std::optional<std::int64_t> max_jump_ns;
  std::optional<std::int64_t> idle_timeout_ns;
  std::vector<std::size_t> primary_key;
  bool endless = false;
  /// Its connector gives updates and deletes. Of a delete, only the primary key is sure to be there.
  bool changes = false;
  /// A program pushes its rows. It has no options, and no changes.
  bool is_pushed = false;
  std::optional<Store> store;
};

/// One INSERT or DELETE of the script.
struct Change {
  std::size_t source = 0;
  /// With every column of the source, the computed ones too. A DELETE has the rows that it removes.
  Batch rows;
  /// Each row's line in the script.
  std::vector<std::uint32_t> lines;
  bool deletes = false;
  /// Whether it stands after the query.
  bool live = false;
};

struct Scan {
  std::size_t source = 0;
};

struct Filter {
  ExprPtr condition;
};

struct Project {
  std::vector<ExprPtr> columns;
};

/// UNION ALL of inputs whose columns have the same types.
struct Union {};

/// Gives the input's columns, then one element of the array (a map's entry is a ROW), for each element.
struct Unnest {
  ExprPtr array;
  /// LEFT JOIN UNNEST: a row with no elements comes out once, with NULL.
  bool keep_empty = false;
};

/// Gives the input's columns, then `window_start` and `window_end`, for each window of a row. Joins and
/// groups straight over `tumble` or `hop` assign windows themselves, so that a row is counted once.
struct AssignWindows {
  /// A timestamp. The windows are in its ticks, and their bounds have its type.
  ExprPtr time;
  join::Windows windows;
};

/// One part of a key. On every side it has the same type.
struct KeyPart {
  ExprPtr value;
  bool nulls_match = false;
};

/// What a join takes from one input. All of it is over that input's columns.
struct JoinSide {
  /// The input's alias.
  std::string name;
  std::vector<KeyPart> key;
  /// For timed joins, of one type on every side. It is an event time where it is a column that has a
  /// watermark, perhaps cast or shifted by a constant.
  ExprPtr time;
  /// The conditions of ON that name this side alone. A right side of the latest, current and all families has
  /// none: they are tested on the pair.
  ExprPtr condition;
  /// For the right side of the latest and current families, if it has one.
  std::vector<ExprPtr> primary_key;
};

/// Gives the left input's columns, then the right's. If it assigns windows, each side's columns are followed
/// by that side's `window_start` and `window_end`.
struct Join {
  /// Its place among the script's joins, in the order written.
  std::size_t number = 0;
  join::Rules rules;
  std::array<JoinSide, 2> sides;
  /// The rest of ON, over the join's own columns. It names no window that the join assigns.
  ExprPtr condition;
  /// For the window family: the inputs carry windows. Each side's time is its `window_start`, `window_end` is
  /// part of the key, and `rules.windows` is left as it is, one tick long.
  bool inherits_windows = false;
  /// For ASOF: a delete stands at its own time, which is `_tp_time`, and not at the input's greatest.
  bool deletes_have_times = false;
  /// It was written as LOOKUP, against rows that are held in memory.
  bool is_lookup = false;

  /// As the report names it.
  std::string_view kind() const { return is_lookup ? "lookup" : join::kind_name(rules.family); }
};

/// A LOOKUP JOIN that asks a store. Its one input is the left side. Gives that input's columns, then the
/// right side's.
struct Lookup {
  /// One part of what the store is asked.
  struct Question {
    /// Among the store's columns.
    std::size_t column = 0;
    /// Over the input's columns, in that column's type. It is NULL where no value of the type equals the key.
    ExprPtr value;
  };

  std::size_t number = 0;
  join::JoinType type;
  /// The right side's key and condition are over the store's columns. The keys are as they were written.
  std::array<JoinSide, 2> sides;
  /// It is not among the plan's sources.
  Source store;
  std::vector<Question> questions;
  /// The right side's columns, over those of the store that are not computed.
  std::vector<ExprPtr> columns;
  /// The rest of ON, over the join's own columns.
  ExprPtr condition;
  Asking asking;
  /// How long by the clock a live left row that has no partner is asked for again.
  std::int64_t grace_ns = 0;
  /// The input has deletes, so a row that gives no result must take back the last result of its key.
  bool left_changes = false;
};

struct BranchAggregate {
  std::size_t branch = 0;
  /// Over that branch's columns.
  expr::Aggregate aggregate;
  Time length = 0;
};

/// Gives the parts of the key, the event time, the branch's name, the aggregates, and then, if it is
/// single-sided, the first input's columns. Spans are in the ticks of the branches' times.
struct AggregateJoin {
  std::size_t number = 0;
  std::vector<JoinSide> branches;
  std::vector<BranchAggregate> aggregates;
  Time length = 0;
  std::optional<Time> slice;
  bool single_sided = false;
  join::Wait wait = join::Wait::caught_up;
  join::OnLate on_late = join::OnLate::unmatched;
};

/// Gives `window_start` and `window_end` if it assigns windows, then the keys, then the aggregates.
struct Group {
  std::vector<ExprPtr> keys;
  std::vector<expr::Aggregate> aggregates;
  /// Null if there are no windows: the groups then come out when the input ends.
  ExprPtr time;
  join::Windows windows;
  /// The input carries windows: `time` is its `window_start`, which is also among the keys, and `windows` is
  /// left as it is, one tick long.
  bool inherits_windows = false;
  join::OnLate on_late = join::OnLate::unmatched;
};

struct SortKey {
  ExprPtr value;
  bool descending = false;
  bool nulls_first = false;
};

/// A stable sort of an input that ends.
struct Sort {
  std::vector<SortKey> keys;
  /// How many of the first rows are wanted, if not all.
  std::optional<std::uint64_t> keep;
};

struct Limit {
  std::optional<std::uint64_t> count;
  std::uint64_t offset = 0;
};

using NodeId = std::size_t;

struct Node {
  std::variant<Scan, Filter, Project, Union, Unnest, AssignWindows, Join, Lookup, AggregateJoin, Group, Sort,
               Limit>
      step;
  std::vector<NodeId> inputs;
  Schema schema;
  /// The first view whose rows these are, if any. It is only for people.
  std::string view;
};

/// None if the node is no join. A lookup has one more than it has inputs.
inline std::span<const JoinSide> join_sides(const Node& node) {
  if (const auto* join = std::get_if<Join>(&node.step)) return join->sides;
  if (const auto* join = std::get_if<Lookup>(&node.step)) return join->sides;
  if (const auto* join = std::get_if<AggregateJoin>(&node.step)) return join->branches;
  return {};
}

/// Where a node's rows go, under the names of its schema.
struct Sink {
  std::string name;
  /// None for the bare SELECT.
  std::optional<Options> options;
  NodeId input = 0;
  /// Among the input's columns. With one, a row replaces the last that had its key, and deletes come too.
  std::vector<std::size_t> primary_key;
  /// It is not in the script: the front end has asked for it, and opens it.
  bool is_tap = false;
};

struct Plan {
  /// The script's name, for the places of inserted rows.
  std::string script;
  /// In the order in which the query names them. Each has exactly one Scan.
  std::vector<Source> sources;
  /// In the order written.
  std::vector<Change> changes;
  /// Each after its inputs, and each leads to a sink. A node may feed several.
  std::vector<Node> nodes;
  std::vector<Sink> sinks;
  /// The sink that takes the dead letters, if the script has one. It has no input.
  std::optional<Sink> dead_letters;
  /// What the user should know before the run, such as a default delay.
  std::vector<std::string> notices;

  bool is_endless() const { return std::ranges::any_of(sources, &Source::endless); }
};

}  // namespace tenon::plan
