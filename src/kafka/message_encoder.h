#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "data/column.h"
#include "format/row_encoder.h"
#include "kafka/layout.h"

namespace tenon::kafka {

/// Makes messages of the rows of one sink. It knows nothing of where they go. Many threads at once.
class MessageEncoder {
 public:
  /// The columns of what `encode` gives. Keys and values lie as text does, and need not be UTF-8. All but the
  /// values may be left out.
  enum Slot : std::uint8_t { keys, values, timestamps, headers, slot_count };

  /// Gives the id of the keys' or the values' Avro schema.
  using Register = FunctionRef<std::int32_t(bool is_key, const std::string& schema)>;

  /// Throws a UsageError if the columns do not suit the layout.
  MessageEncoder(const MessageLayout& layout, const Schema& schema,
                 const std::vector<std::size_t>& primary_key, Register register_schema);

  /// The batch is as a sink gets it. A delete has a NULL for its value.
  Batch encode(const Batch& batch) const;

 private:
  /// The key or the value.
  struct Part {
    Format format = Format::json;
    std::vector<std::size_t> columns;
    std::optional<format::RowEncoder> lines;
    std::int32_t schema_id = 0;

    ColumnPtr encode(const Batch& all, const Column* deletes) const;
  };

  std::size_t width_;
  Part value_;
  std::optional<Part> key_;
  std::optional<std::size_t> timestamp_column_;
  std::optional<std::size_t> headers_column_;
};

}  // namespace tenon::kafka
