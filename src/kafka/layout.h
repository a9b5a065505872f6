#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/type.h"
#include "format/read_options.h"

namespace tenon::kafka {

enum class Format : std::uint8_t {
  json,
  csv,
  /// With a schema registry's framing.
  avro,
  /// One column: a STRING as it is, a number as Java's serializers write it.
  raw,
  /// One column, as CSV would spell it.
  text,
};

inline bool has_one_column(Format format) { return format == Format::raw || format == Format::text; }

/// How rows lie in messages.
struct MessageLayout {
  Format value_format = Format::json;
  /// Each value is a change event that holds a row.
  bool is_debezium = false;
  /// If it is unset, a key is read as what it looks like, and written as text or, for several columns, JSON.
  std::optional<Format> key_format;
  /// The columns in the key. If there are none, they are the primary key's.
  std::vector<std::string> key_fields;
  /// What their names have before those of the key's fields.
  std::string key_prefix;
  bool value_has_key_fields = true;
  /// Each update and delete is a row like any other.
  bool appends_changes = false;
  format::ReadOptions reading;
};

/// Which columns lie where, by their positions.
struct Placement {
  std::vector<std::size_t> key;
  std::vector<std::size_t> value;
  /// Those columns, under the names that a message gives them.
  Schema key_fields;
  Schema value_fields;
};

/// `stored` are the columns that are in the key or the value. Throws an OptionError if the formats can't hold
/// them.
Placement place_columns(const MessageLayout& layout, const Schema& columns,
                        std::span<const std::size_t> stored, std::span<const std::size_t> primary_key);

/// The size of a value of this type in the format `raw`; 0 for a STRING, which has any.
std::size_t raw_bytes(const Type& type);

}  // namespace tenon::kafka
