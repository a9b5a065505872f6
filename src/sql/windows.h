#pragma once

#include <optional>
#include <vector>

#include "sql/relation.h"

namespace tenon::sql {

/// `tumble` or `hop` over an input.
Relation assign_windows(Graph& graph, Relation input, const ast::WindowTable& call, Span span);

/// Converts the times to one type that suits the windows, and gives the windows in its ticks.
join::Windows windows_in_ticks(const WindowSpans& spans, std::span<ExprPtr> times);

/// As in "10s windows every 5s".
std::string describe(const WindowSpans& spans);

/// The rows of a node as they are before they get their windows, so that a join or a group can assign those
/// itself and count each row once.
struct Unwindowed {
  NodeId node = 0;
  std::size_t width = 0;
  ExprPtr time;
  /// For each column of the original node, its position now. The window's start is at `width`, and its end
  /// after that.
  std::vector<std::size_t> positions;

  /// These take an expression over the original node. Null is no expression.
  bool reads_window(const ExprPtr& value) const;
  ExprPtr moved(const ExprPtr& value) const;
};

/// Nothing unless the node is `tumble` or `hop`, perhaps under filters and projections that do no more with
/// the window than pass it on.
std::optional<Unwindowed> without_windows(Graph& graph, NodeId id);

}  // namespace tenon::sql
