#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/type.h"
#include "format/cell.h"
#include "format/json_tree.h"
#include "format/logical_types.h"

namespace tenon::format {

/// What a change event says beside its row.
struct Change {
  /// `c`, `r`, `u`, `d`, `t` for a truncate, or `m` for a message that is about no table.
  char op = 0;
  std::optional<std::int64_t> source_ms;
};

/// Takes the rows out of Debezium's change events. One thread at a time.
class DebeziumUnwrapper {
 public:
  /// The columns that are read. They outlive it.
  explicit DebeziumUnwrapper(const Schema& wanted) : wanted_(wanted) {}

  /// Appends the row as a JSON object: the one before a delete, else the one after, and an empty one where
  /// the event has none. The event is JSON, with or without its schema. Throws a BadMessage.
  Change append_row(std::string_view event, Buffer<char>& out);

 private:
  struct Envelope {
    Cell schema;
    Cell payload;
    Cell before;
    Cell after;
    Cell source;
    Cell op;
  };

  Envelope open(Cell object);
  void use_schema(Cell schema);
  void append_columns(Cell row, const Envelope& envelope, bool is_delete, Buffer<char>& out);
  void append_value(Cell value, const JsonTree& schema, Buffer<char>& out);
  void append_bytes_as_decimal(Cell value, std::optional<std::int32_t> scale, Buffer<char>& out);
  /// NULL if there is none. It lasts until the next call.
  Cell member(Cell object, std::string_view name);

  const Schema& wanted_;
  Scratch event_;
  Scratch items_;
  Scratch looked_up_;
  std::string bytes_;
  /// The last schema that came, which the next event is likely to repeat, and its part for a row.
  std::string schema_text_;
  JsonTree row_schema_;
};

}  // namespace tenon::format
