#pragma once

#include <deque>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "plan/plan.h"
#include "sql/typed.h"

namespace tenon::sql {

using plan::NodeId;

/// The time of a row that the script inserts.
inline constexpr std::string_view insert_time_column = "_tp_time";

/// A source's column from which a value comes.
struct Origin {
  std::size_t source = 0;
  std::size_t column = 0;
  /// False for a time that has been cast, shifted by a constant or rounded to a window.
  bool copied = true;

  auto operator<=>(const Origin&) const = default;
};

/// After UNION ALL a value has several. A value that is computed in any other way has none.
using Origins = std::vector<Origin>;

Origins origins_of(const expr::Expr& value, std::span<const Origins> columns);

struct WindowSpans {
  std::int64_t size_ns = 0;
  std::int64_t slide_ns = 0;
  /// From 0 to below the slide.
  std::int64_t offset_ns = 0;

  bool operator==(const WindowSpans&) const = default;
};

/// The window that each row of a node belongs to.
struct CarriedWindow {
  WindowSpans spans;
  /// The ways to say its bounds over the node's columns. One of the two lists may be empty.
  std::vector<ExprPtr> starts;
  std::vector<ExprPtr> ends;

  bool has_bound(const expr::Expr& value) const { return is_among(value, starts) || is_among(value, ends); }
  ExprPtr start() const;
  ExprPtr end() const;
};

/// What the binder knows about a node's rows, besides their schema.
struct Facts {
  /// The text that the node stands for.
  Span span;
  std::size_t depth = 1;
  /// For each column.
  std::vector<Origins> origins;
  std::vector<std::size_t> primary_key;
  std::optional<CarriedWindow> window;
};

struct Output {
  plan::Sink sink;
  Span span;
};

/// The plan while it grows. It also holds sources and nodes that no output will use.
class Graph {
 public:
  /// Gives the source's Scan.
  NodeId add_source(plan::Source source, Span span);
  /// From 1, for the name of the next source that is a VALUES.
  std::size_t number_values() { return ++values_count_; }
  void add_change(plan::Change change) { changes_.push_back(std::move(change)); }

  /// Works out the node's facts. A node that makes or joins windows has none until `carry_window`.
  NodeId add(plan::Node node, Span span);
  void carry_window(NodeId id, std::optional<CarriedWindow> window) { facts_[id].window = std::move(window); }
  void name_view(NodeId id, const std::string& name) {
    if (nodes_[id].view.empty()) nodes_[id].view = name;
  }
  /// Gives the input itself if there is no condition.
  NodeId add_filter(NodeId input, ExprPtr condition, Span span);
  NodeId add_project(NodeId input, std::vector<ExprPtr> columns, std::span<const std::string> names,
                     Span span);

  const plan::Node& node(NodeId id) const { return nodes_[id]; }
  const Facts& facts(NodeId id) const { return facts_[id]; }
  std::size_t width(NodeId id) const { return nodes_[id].schema.size(); }
  /// An expression that reads one of a node's columns.
  ExprPtr column(NodeId id, std::size_t index) const;

  const std::deque<plan::Source>& sources() const { return sources_; }
  const std::vector<plan::Change>& changes() const { return changes_; }
  /// The source of a Scan.
  std::size_t source_of(NodeId scan) const { return std::get<plan::Scan>(nodes_[scan].step).source; }

  /// A blank column is an inferred one that had no value to go by. It is text until its use says otherwise.
  void mark_blank(const Origin& column) { blank_columns_.insert(column); }
  bool is_blank(const Origin& column) const { return blank_columns_.contains(column); }

  /// Whether there are origins, and each is a column that has a declared WATERMARK.
  bool has_watermark(const Origins& origins) const;
  /// Whether there are origins, and each is the `_tp_time` of inserted rows.
  bool is_insert_time(const Origins& origins) const;

 private:
  std::deque<plan::Source> sources_;
  std::vector<plan::Change> changes_;
  std::size_t values_count_ = 0;
  std::deque<plan::Node> nodes_;
  std::deque<Facts> facts_;
  std::set<Origin> blank_columns_;
};

/// The plan of the nodes and sources that the outputs use. It adds the checks and defaults that depend on the
/// whole script.
plan::Plan finish_plan(const Graph& graph, std::span<const Output> outputs,
                       std::vector<Diagnostic>& diagnostics);

}  // namespace tenon::sql
