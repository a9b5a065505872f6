#include "stores/postgres_types.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/names.h"
#include "data/text.h"
#include "data/text_parse.h"

namespace tenon::stores {
namespace {

constexpr int finest_time_digits = 6;

Type numeric_type(int modifier) {
  // The modifier counts from the size of a header.
  const int precision = (modifier - 4) >> 16;
  const int scale = (modifier - 4) & 0xFFFF;
  const bool fits = modifier >= 4 && precision <= Type::max_decimal_digits && scale <= precision;
  return fits ? Type::decimal(precision, scale) : Type::real();
}

bool is_null(const Column& column, std::size_t row) {
  return column.type.kind() == Kind::null || column.is_null(row);
}

void append_element(std::string& array, std::string_view text) {
  array += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') array += '\\';
    array += c;
  }
  array += '"';
}

/// `append` adds an element, or returns false for a NULL.
std::string array_of(std::size_t first, std::size_t end,
                     FunctionRef<bool(std::string&, std::size_t)> append) {
  std::string array = "{";
  for (std::size_t row = first; row < end; ++row) {
    if (row > first) array += ',';
    if (!append(array, row)) array += "NULL";
  }
  return array += '}';
}

std::string array_text(const Column& arrays, std::size_t row) {
  const Column& elements = *arrays.children[0];
  return array_of(arrays.offsets[row], arrays.offsets[row + 1], [&](std::string& array, std::size_t element) {
    if (is_null(elements, element)) return false;
    if (elements.type.kind() == Kind::array) {
      array += array_text(elements, element);
    } else {
      append_element(array, value_text(elements, element));
    }
    return true;
  });
}

bool is_uuid(std::string_view text) {
  constexpr std::string_view pattern = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return std::ranges::equal(text, pattern, [](unsigned char c, char wanted) {
    return wanted == '-' ? c == '-' : std::isxdigit(c) != 0;
  });
}

// One key that the server can't parse fails the whole question, so the commonest are left out beforehand.
std::optional<std::string> key_text(const Column& keys, std::size_t row, const TableColumn& column) {
  std::string text = value_text(keys, row);
  if (text.find('\0') != std::string::npos || (column.native_type == "uuid" && !is_uuid(text)))
    return std::nullopt;
  const bool fits = keys.type.kind() == Kind::integer && !keys.type.is_uint64();
  if (column.field.type.kind() != Kind::integer || fits) return text;
  const std::optional<Int128> number = parse_exact_number(text, Type::integer());
  if (!number) return std::nullopt;
  std::string digits = std::to_string(static_cast<std::int64_t>(*number));
  // As text, 007 is not 7.
  if (keys.type.kind() == Kind::string && digits != text) return std::nullopt;
  return digits;
}

}  // namespace

Type type_of_postgres(std::string_view native_type, int modifier) {
  if (native_type.ends_with("[]"))
    return Type::array(type_of_postgres(native_type.substr(0, native_type.size() - 2), modifier));
  const int time_digits = modifier < 0 ? finest_time_digits : modifier;
  if (native_type == "boolean") return Type::boolean();
  if (native_type == "smallint") return Type::integer(16);
  if (native_type == "integer") return Type::integer(32);
  if (native_type == "bigint") return Type::integer();
  if (native_type == "real" || native_type == "double precision") return Type::real();
  if (native_type == "numeric") return numeric_type(modifier);
  if (native_type == "date") return Type::date();
  if (native_type == "time without time zone") return Type::time();
  if (native_type == "timestamp without time zone") return Type::timestamp(time_digits);
  if (native_type == "timestamp with time zone") return Type::timestamptz(time_digits);
  return native_type == "interval" ? Type::interval() : Type::string();
}

std::string postgres_type(const Type& type) {
  const int time_digits = std::min(type.precision(), finest_time_digits);
  switch (type.kind()) {
    case Kind::boolean: return "boolean";
    case Kind::integer: {
      const int bits = type.precision() + (type.is_signed() ? 0 : 1);
      return bits <= 16 ? "smallint" : bits <= 32 ? "integer" : bits <= 64 ? "bigint" : "numeric(20, 0)";
    }
    case Kind::real: return "double precision";
    case Kind::decimal: return fmt::format("numeric({}, {})", type.precision(), type.scale());
    case Kind::date: return "date";
    case Kind::time: return "time";
    case Kind::timestamp: return fmt::format("timestamp({})", time_digits);
    case Kind::timestamptz: return fmt::format("timestamptz({})", time_digits);
    case Kind::interval: return "interval";
    case Kind::array: return type.element().is_nested() ? "jsonb" : postgres_type(type.element()) + "[]";
    case Kind::row:
    case Kind::map: return "jsonb";
    default: return "text";
  }
}

// An index on any size of integer serves a bigint, and no key is then out of range.
std::string key_type(const TableColumn& column) {
  return column.field.type.kind() == Kind::integer ? "bigint" : column.native_type;
}

std::string key_array(const Column& keys, const TableColumn& column, std::size_t first, std::size_t end,
                      const std::vector<bool>& is_left_out) {
  return array_of(first, end, [&](std::string& array, std::size_t row) {
    const std::optional<std::string> text = is_left_out[row] ? std::nullopt : key_text(keys, row, column);
    if (text) append_element(array, *text);
    return text.has_value();
  });
}

std::string value_array(const Column& values, const TableColumn& column) {
  const bool is_array = values.type.kind() == Kind::array && column.field.type.kind() == Kind::array;
  std::string all = array_of(0, values.size, [&](std::string& array, std::size_t row) {
    if (is_null(values, row)) return false;
    append_element(array, is_array ? array_text(values, row) : value_text(values, row));
    return true;
  });
  if (all.find('\0') != std::string::npos) {
    throw Failure(Failure::Outlook::final,
                  fmt::format("a value of \"{}\" holds a zero byte, which PostgreSQL can't store",
                              printable(column.field.name)));
  }
  return all;
}

}  // namespace tenon::stores
