#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "format/avro_schema.h"

namespace tenon::kafka {

/// A key, a value, or a header's value. One that is null is not the same as one that is empty.
using Payload = std::optional<std::string_view>;

/// What a schema id stands for.
struct WriterSchema {
  std::shared_ptr<const format::AvroSchema> schema;
  /// Why there is none.
  std::string problem;
};

/// Consecutive messages of one partition, with all that it takes to decode them.
class Messages {
 public:
  struct Span {
    std::uint32_t start = 0;
    /// Negative for a null.
    std::int32_t size = -1;
  };
  struct Header {
    Span name;
    Span value;
  };
  struct Message {
    std::int64_t offset = 0;
    /// Negative if it has none.
    std::int64_t timestamp_ms = -1;
    Span key;
    Span value;
    /// Its headers lie between the last message's end and this.
    std::size_t headers_end = 0;

    std::optional<std::int64_t> time_ms() const {
      return timestamp_ms < 0 ? std::nullopt : std::optional(timestamp_ms);
    }
  };

  /// For the message that is added next.
  void add_header(std::string_view name, Payload value) { headers.push_back({keep(name), keep(value)}); }
  void add(std::int64_t offset, std::int64_t timestamp_ms, Payload key, Payload value) {
    list.push_back({offset, timestamp_ms, keep(key), keep(value), headers.size()});
  }

  Payload operator[](Span span) const {
    if (span.size < 0) return std::nullopt;
    return std::string_view(bytes_.data() + span.start, static_cast<std::size_t>(span.size));
  }
  std::size_t bytes() const {
    return bytes_.size() + (list.size() * sizeof(Message)) + (headers.size() * sizeof(Header));
  }

  Buffer<Message> list;
  Buffer<Header> headers;
  /// For each id that a payload in Avro names.
  std::map<std::int32_t, WriterSchema> schemas;

 private:
  Span keep(Payload payload) {
    if (!payload) return {};
    const Span span{static_cast<std::uint32_t>(bytes_.size()), static_cast<std::int32_t>(payload->size())};
    bytes_.append(*payload);
    return span;
  }

  Buffer<char> bytes_;
};

/// What stands before Avro's own bytes: a zero, and the schema's id with its high byte first.
inline constexpr std::size_t schema_id_bytes = 5;

inline std::optional<std::int32_t> schema_id_of(Payload payload) {
  if (!payload || payload->size() < schema_id_bytes || payload->front() != '\0') return std::nullopt;
  std::uint32_t id = 0;
  for (const char byte : payload->substr(1, 4)) id = (id << 8) | static_cast<unsigned char>(byte);
  return static_cast<std::int32_t>(id);
}

}  // namespace tenon::kafka
