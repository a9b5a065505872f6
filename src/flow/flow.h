#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/options.h"

// A flow of the canvas as plain data: see docs/flows.md. What has not been set is empty.
namespace tenon::flow {

inline constexpr int format_version = 1;

enum class NodeKind : std::uint8_t {
  source,
  filter,
  transform,
  unpack,
  combine,
  aggregate,
  interval_join,
  window_join,
  temporal_join,
  latest_join,
  keyed_join,
  lookup,
  aggregate_join,
  sql,
  destination,
};

/// The names from the top of a row down to a property.
using Path = std::vector<std::string>;

/// `left` is also a node's only input; `own` is for what the node adds itself.
enum class Side : std::uint8_t { left, right, own };

struct PropertySource {
  Side side = Side::left;
  Path path;

  bool operator==(const PropertySource&) const = default;
};

struct OutputEdit {
  PropertySource property;
  std::string name;
  std::optional<bool> removed;
};

struct DeclaredColumn {
  std::string name;
  std::string type;
};

/// A property that a transform adds, or an aggregate.
struct Computed {
  std::string name;
  std::string expression;
  std::string aggregator;
};

struct Branch {
  std::string name;
  std::string key;
  std::string value;
  std::string aggregator;
  bool is_zero_if_empty = false;
  Path time;
};

/// The rows of the table that picks a join's type.
struct Keep {
  bool matched = true;
  bool left_only = false;
  bool right_only = false;
};

/// Those of all kinds; each kind reads its own.
struct Settings {
  plan::Options options;
  std::vector<DeclaredColumn> columns;
  std::vector<std::string> primary_key;
  Path time;
  std::string delay;
  std::string idle_timeout;

  std::string condition;
  std::string query;
  std::vector<Computed> added;
  Path array;
  std::string element;
  bool keep_empty = false;
  std::vector<OutputEdit> output;

  bool inherit = true;
  std::string duration;
  std::string slide;
  std::vector<Path> group_by;
  std::vector<Computed> aggregates;

  Keep keep;
  Path left_time;
  Path right_time;
  Side anchor = Side::left;
  std::string start;
  std::string end;
  std::string tolerance;
  std::string cache_ttl;
  bool one_to_one = false;

  std::vector<Branch> branches;
  std::string window_length;
  std::string output_name;
  bool single_side = false;
};

struct Node {
  std::string id;
  NodeKind kind = NodeKind::source;
  std::string name;
  /// Another node of the whole flow has that name too.
  bool has_namesake = false;
  /// By port, among the flow's nodes; none for an open port.
  std::vector<std::optional<std::size_t>> inputs;
  Settings settings;
};

struct Flow {
  /// Each after its inputs.
  std::vector<Node> nodes;

  /// Throws a UsageError if there is none.
  std::size_t index_of(std::string_view id) const;
  /// For each node: whether it is this one, or feeds it however indirectly.
  std::vector<bool> leading_to(std::size_t node) const;
  /// The flow of those nodes alone, in which this one is the last.
  Flow up_to(std::size_t node) const;
};

/// Whether a text is meant as a flow, and not as SQL.
bool is_flow(std::string_view text);

/// Throws a UsageError that names the place of the first fault. Settings that are missing are none.
Flow read_flow(std::string_view json);

}  // namespace tenon::flow
