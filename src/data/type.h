#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tenon {

enum class Kind : std::uint8_t {
  null,  ///< The type of a bare NULL: it converts to any other.
  boolean,
  integer,  ///< Signed or not, of 8 to 64 bits.
  real,     ///< DOUBLE.
  decimal,
  string,       ///< Always valid UTF-8.
  date,         ///< Days from 1970-01-01.
  time,         ///< Nanoseconds from midnight.
  timestamp,    ///< From 1970-01-01 UTC: microseconds up to precision 6, nanoseconds above.
  timestamptz,  ///< As timestamp; only its text differs.
  interval,     ///< Nanoseconds.
  array,
  row,
  map,
};

/// How a column holds its values.
enum class Layout : std::uint8_t {
  byte,    ///< std::uint8_t: boolean, null.
  word,    ///< 64 bits: std::int64_t, but std::uint64_t for UBIGINT and double for DOUBLE.
  wide,    ///< Int128: decimal, unscaled.
  text,    ///< Offsets into bytes.
  list,    ///< Offsets into one child: an array's elements, or a map's ROW<key, value> entries.
  fields,  ///< One child for each field.
};

struct Field;

/// A SQL type. It is a value, and cheap to copy.
class Type {
 public:
  static constexpr int max_decimal_digits = 38;

  Type() = default;
  static Type boolean() { return Type(Kind::boolean); }
  static Type integer(int bits = 64, bool is_signed = true) {
    return Type(Kind::integer, bits, 0, is_signed);
  }
  static Type real() { return Type(Kind::real); }
  static Type decimal(int precision, int scale) { return Type(Kind::decimal, precision, scale); }
  static Type string() { return Type(Kind::string); }
  static Type date() { return Type(Kind::date); }
  static Type time() { return Type(Kind::time); }
  static Type timestamp(int precision = 6) { return Type(Kind::timestamp, precision); }
  static Type timestamptz(int precision = 6) { return Type(Kind::timestamptz, precision); }
  static Type interval() { return Type(Kind::interval); }
  static Type array(Type element);
  static Type row(std::vector<Field> fields);
  static Type map(Type key, Type value);

  Kind kind() const { return kind_; }
  Layout layout() const;

  /// An integer's bits, a decimal's digits, or the digits of a timestamp's fraction.
  int precision() const { return precision_; }
  int scale() const { return scale_; }
  bool is_signed() const { return is_signed_; }

  /// The one integer type that does not fit std::int64_t.
  bool is_uint64() const { return kind_ == Kind::integer && !is_signed_ && precision_ == 64; }
  bool is_number() const { return kind_ == Kind::integer || kind_ == Kind::real || kind_ == Kind::decimal; }
  bool is_timestamp() const { return kind_ == Kind::timestamp || kind_ == Kind::timestamptz; }
  /// Whether it can be an event time.
  bool is_instant() const { return is_timestamp() || kind_ == Kind::date; }
  bool is_nested() const { return children_ != nullptr; }

  /// The length of one unit of a date, time, timestamp or interval.
  std::int64_t tick_ns() const;

  /// A row's fields. An array has one child, its element; a map has one, ROW<key, value>.
  std::span<const Field> children() const;
  const Type& element() const;

  /// As SQL spells it.
  std::string name() const;

  bool operator==(const Type& other) const;

 private:
  explicit Type(Kind kind, int precision = 0, int scale = 0, bool is_signed = true)
      : kind_(kind),
        precision_(static_cast<std::uint8_t>(precision)),
        scale_(static_cast<std::uint8_t>(scale)),
        is_signed_(is_signed) {}
  Type(Kind kind, std::vector<Field> children);

  Kind kind_ = Kind::null;
  std::uint8_t precision_ = 0;
  std::uint8_t scale_ = 0;
  bool is_signed_ = true;
  std::shared_ptr<const std::vector<Field>> children_;
};

struct Field {
  std::string name;
  Type type;

  bool operator==(const Field&) const = default;
};

using Schema = std::vector<Field>;

/// The field with exactly this name, else the first that has it in another case.
std::optional<std::size_t> find_field(std::span<const Field> fields, std::string_view name);

}  // namespace tenon
