#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "base/names.h"
#include "data/text_parse.h"
#include "format/arrow.h"
#include "format/unicode.h"

namespace tenon::format {
namespace {

constexpr std::string_view integer_formats = "cCsSiIlL";

/// The number that follows a mark, as in `d:12,2`.
int number_after(std::string_view format, std::size_t mark) {
  int number = 0;
  if (mark != std::string_view::npos)
    std::from_chars(format.data() + mark + 1, format.data() + format.size(), number);
  return number;
}

std::int64_t unit_ns(char unit) {
  switch (unit) {
    case 'D': return ns_per_day;
    case 's': return ns_per_second;
    case 'm': return ns_per_ms;
    case 'u': return ns_per_us;
    default: return 1;
  }
}

bool is_in_range(Int128 ns, const Type& type) {
  if (type.kind() == Kind::interval) return saturate(ns) == ns;
  if (type.kind() == Kind::time) return ns >= 0 && ns < ns_per_day;
  return timestamp_ticks(ns, type.kind() == Kind::date ? Type::timestamp() : type).has_value();
}

Type type_of(const ArrowSchema& schema, std::size_t depth);

Type nested_type(const ArrowSchema& schema, std::string_view format, std::size_t depth) {
  if (depth == limits::value_nesting)
    throw Error(fmt::format("it passes the limit of {} levels of nesting", depth));
  Schema fields;
  for (const ArrowSchema* child : std::span(schema.children, static_cast<std::size_t>(schema.n_children)))
    fields.push_back({repaired_utf8(child->name != nullptr ? child->name : ""), type_of(*child, depth + 1)});
  if (format == "+s") return Type::row(std::move(fields));
  if (format != "+m") return Type::array(fields[0].type);
  return Type::map(fields[0].type.children()[0].type, fields[0].type.children()[1].type);
}

Type type_of(const ArrowSchema& schema, std::size_t depth) {
  if (schema.dictionary != nullptr) return type_of(*schema.dictionary, depth);
  const std::string_view format = schema.format;
  if (format == "n") return {};
  if (format == "b") return Type::boolean();
  if (const std::size_t at = integer_formats.find(format); format.size() == 1 && at != std::string_view::npos)
    return Type::integer(8 << (at / 2), at % 2 == 0);
  if (format == "f" || format == "g") return Type::real();
  if (format == "u" || format == "U" || format == "z" || format == "Z" || format.starts_with("w:"))
    return Type::string();
  if (format.starts_with("d:")) {
    const int digits = number_after(format, 1);
    const int scale = number_after(format, format.find(','));
    if (digits <= Type::max_decimal_digits && scale >= 0 && scale <= digits)
      return Type::decimal(digits, scale);
  }
  if (format.starts_with("td")) return Type::date();
  if (format.starts_with("tt")) return Type::time();
  if (format.starts_with("tD")) return Type::interval();
  if (format.starts_with("ts")) {
    const int digits = 3 * static_cast<int>(std::string_view("smun").find(format[2]));
    return format.ends_with(':') ? Type::timestamp(digits) : Type::timestamptz(digits);
  }
  if (format == "+s" || format == "+m" || format == "+l" || format == "+L" || format.starts_with("+w:"))
    return nested_type(schema, format, depth);
  throw Error(fmt::format("Tenon has no type for what Arrow calls \"{}\"", printable(format)));
}

/// One Arrow array, whose rows are counted from its offset.
class Importer {
 public:
  Importer(const ArrowSchema& schema, const ArrowArray& array)
      : schema_(schema), array_(array), format_(schema.format) {}

  void append(std::size_t first, std::size_t count, Column& out) const {
    if (format_ == "n") return each(first, count, out, [&](std::size_t) { out.append_null(); });
    if (schema_.dictionary != nullptr) {
      const Importer values(*schema_.dictionary, *array_.dictionary);
      return each(first, count, out,
                  [&](std::size_t at) { values.append(static_cast<std::size_t>(integer(at)), 1, out); });
    }
    switch (out.type.kind()) {
      case Kind::boolean:
        return each(first, count, out,
                    [&](std::size_t at) { out.append_value<std::uint8_t>(bit(1, at) ? 1 : 0); });
      case Kind::integer:
        return each(first, count, out, [&](std::size_t at) { out.append_value(integer(at)); });
      case Kind::real: return each(first, count, out, [&](std::size_t at) { out.append_value(real(at)); });
      case Kind::decimal: return append_decimals(first, count, out);
      case Kind::string: return each(first, count, out, [&](std::size_t at) { append_text(at, out); });
      case Kind::row: return each(first, count, out, [&](std::size_t at) { append_children(at, 1, out); });
      case Kind::array:
      case Kind::map:
        return each(first, count, out,
                    [&](std::size_t at) { append_children(start(at), start(at + 1) - start(at), out); });
      default: return append_times(first, count, out);
    }
  }

 private:
  template <class T>
  T value(std::size_t at) const {
    T read;
    std::memcpy(&read, static_cast<const char*>(array_.buffers[1]) + (at * sizeof(T)), sizeof(T));
    return read;
  }
  bool bit(std::size_t buffer, std::size_t at) const {
    return (static_cast<const std::uint8_t*>(array_.buffers[buffer])[at / 8] >> (at % 8) & 1) != 0;
  }

  template <class Append>
  void each(std::size_t first, std::size_t count, Column& out, Append append_one) const {
    const bool has_nulls = array_.n_buffers > 0 && array_.buffers[0] != nullptr;
    for (std::size_t at = first + array_.offset; at < first + array_.offset + count; ++at)
      has_nulls && !bit(0, at) ? out.append_null() : append_one(at);
  }

  std::int64_t integer(std::size_t at) const {
    switch (format_[0]) {
      case 'c': return value<std::int8_t>(at);  // NOLINT(bugprone-signed-char-misuse): it is a number
      case 'C': return value<std::uint8_t>(at);
      case 's': return value<std::int16_t>(at);
      case 'S': return value<std::uint16_t>(at);
      case 'i': return value<std::int32_t>(at);
      case 'I': return value<std::uint32_t>(at);
      default: return value<std::int64_t>(at);
    }
  }
  double real(std::size_t at) const { return format_[0] == 'f' ? value<float>(at) : value<double>(at); }

  /// Where a text's bytes or a list's elements start.
  std::size_t start(std::size_t at) const {
    if (format_.find("w:") != std::string_view::npos) return at * number_after(format_, format_.find(':'));
    const bool is_large = format_ == "U" || format_ == "Z" || format_ == "+L";
    return is_large ? value<std::int64_t>(at) : value<std::int32_t>(at);
  }

  void append_text(std::size_t at, Column& out) const {
    const char* bytes = static_cast<const char*>(array_.buffers[format_[0] == 'w' ? 1 : 2]);
    const std::string_view text(bytes + start(at), start(at + 1) - start(at));
    if (format_ == "u" || format_ == "U") {
      if (!is_utf8(text)) throw Error("a text is not valid UTF-8");
      return out.append_text(text);
    }
    const bool is_uuid = format_ == "w:16";
    std::string digits;
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (is_uuid && i >= 4 && i <= 10 && i % 2 == 0) digits.push_back('-');
      digits += fmt::format("{:02x}", static_cast<unsigned char>(text[i]));
    }
    out.append_text(digits);
  }

  void append_decimals(std::size_t first, std::size_t count, Column& out) const {
    const int bits = number_after(format_, format_.find(',', format_.find(',') + 1));
    const ValueRange range = value_range(out.type);
    each(first, count, out, [&](std::size_t at) {
      const Int128 number = bits == 32   ? value<std::int32_t>(at)
                            : bits == 64 ? value<std::int64_t>(at)
                                         : value<Int128>(bits == 256 ? 2 * at : at);
      if (number < range.least || number > range.greatest)
        throw Error("a number does not fit " + out.type.name());
      out.append_value(number);
    });
  }

  void append_times(std::size_t first, std::size_t count, Column& out) const {
    const bool is_narrow = format_ == "tdD" || format_ == "tts" || format_ == "ttm";
    const std::int64_t from_ns = unit_ns(format_[2]);
    const std::int64_t to_ns = out.type.tick_ns();
    each(first, count, out, [&](std::size_t at) {
      const std::int64_t given = is_narrow ? value<std::int32_t>(at) : value<std::int64_t>(at);
      const Int128 ticks =
          from_ns >= to_ns ? Int128{given} * (from_ns / to_ns) : floor_div(given, to_ns / from_ns);
      if (!is_in_range(Int128{given} * from_ns, out.type))
        throw Error("a time is out of the range of " + out.type.name());
      out.append_value(static_cast<std::int64_t>(ticks));
    });
  }

  void append_children(std::size_t first, std::size_t count, Column& out) const {
    for (std::size_t i = 0; i < out.children.size(); ++i)
      Importer(*schema_.children[i], *array_.children[i]).append(first, count, *out.children[i]);
    out.finish_nested();
  }

  const ArrowSchema& schema_;
  const ArrowArray& array_;
  std::string_view format_;
};

}  // namespace

Type import_type(const ArrowSchema& schema) { return type_of(schema, 0); }

void import_values(const ArrowSchema& schema, const ArrowArray& array, std::size_t first, std::size_t count,
                   Column& column) {
  Importer(schema, array).append(first, count, column);
}

}  // namespace tenon::format
