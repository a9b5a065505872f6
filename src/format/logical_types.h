#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/error.h"
#include "data/type.h"

// Avro and Kafka Connect store times as counts and decimals as bytes, and say so in a schema. These routines
// spell such values as JSON, for the decoders that every format shares.
namespace tenon::format {

/// One message can't be read. The text says why, and not where.
class BadMessage : public Error {
 public:
  using Error::Error;
};

/// What a stored value stands for.
struct Meaning {
  enum class Of : std::uint8_t {
    itself,
    date,
    time,
    /// A timestamp with no zone.
    local_instant,
    instant,
    /// Bytes: big-endian two's complement.
    decimal,
    /// A record of `scale` and `value`.
    scaled_decimal,
    uuid,
    /// Months, days and milliseconds, in twelve bytes.
    duration,
    /// ISO 8601 text with an offset.
    instant_text,
  };

  Of of = Of::itself;
  /// What a time or an instant counts.
  std::int64_t unit_ns = 0;

  bool is_count() const { return of >= Of::date && of <= Of::instant; }
};

/// By Avro's `logicalType`, or by the name that Kafka Connect or Debezium gives. An unknown one means
/// nothing.
Meaning meaning_of(std::string_view name);

/// For a meaning that `is_count`.
Type type_of_count(Meaning meaning);

/// A count that is out of its type's range becomes a string that says so, and so spoils only a row that needs
/// it.
void append_count(std::int64_t count, Meaning meaning, Buffer<char>& out);

/// Throws a BadMessage if there are no bytes, or absurdly many.
void append_decimal(std::string_view bytes, std::int32_t scale, Buffer<char>& out);

/// With no quotes.
void append_base64(std::string_view bytes, Buffer<char>& out);
/// Replaces `bytes`. False if the text is not Base64.
bool read_base64(std::string_view text, std::string& bytes);

inline void append_text(std::string_view text, Buffer<char>& out) { out.append(text); }

}  // namespace tenon::format
