#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flow/flow.h"
#include "sql/outline.h"

namespace tenon::flow {

inline constexpr const char* window_start = "window_start";
inline constexpr const char* window_end = "window_end";

/// The rows that a node gives or gets.
struct Stream {
  /// The node's name, and what the expressions of the next node call it: the two differ in a self-join.
  std::string name;
  std::string alias;
  Schema columns;
  /// For each column.
  std::vector<bool> is_event_time;
  std::vector<std::string> primary_key;
  /// Only if it has both `window_start` and `window_end`.
  std::optional<sql::WindowSpans> window;
  bool is_endless = false;
  /// It is a table that a lookup can ask.
  bool is_store = false;

  /// Null if there is no such property.
  const Type* type_at(const Path& path) const;
  /// Its event time, else its only time; empty if that can't be told.
  Path default_time() const;

  /// As it stands after FROM.
  std::string table() const;
  /// A property as an expression names it.
  std::string sql(const Path& path) const;
};

bool is_window_bound(std::string_view name);

}  // namespace tenon::flow
