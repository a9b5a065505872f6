#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/compile.h"
#include "sql/graph.h"

namespace tenon::sql {

/// What the binder knows about the rows of a stream or a view.
struct Outline {
  /// A stream's column that a column has the value of, or a time that follows from it.
  struct Origin {
    std::string source;
    std::string column;
  };
  struct Column {
    Field field;
    std::vector<Origin> origins;
  };

  /// Without the hidden ones.
  std::vector<Column> columns;
  std::vector<std::string> primary_key;
  std::optional<WindowSpans> window;
  bool is_endless = false;
  /// It is a table that a lookup can ask.
  bool is_store = false;
};

Outline outline_of(const Graph& graph, NodeId id);

/// Checks a script, which needs no query, and describes one of its names. Throws as `compile` does.
Outline outline(std::string_view script, const std::string& name, plan::Catalog& catalog,
                const Environment& environment);

}  // namespace tenon::sql
