#include "format/avro_encoder.h"

#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/names.h"
#include "data/text.h"
#include "data/text_parse.h"
#include "data/text_print.h"

namespace tenon::format {
namespace {

/// The digits of the greatest UBIGINT, which no `long` holds.
constexpr int uint64_digits = 20;

bool counts_millis(const Type& timestamp) { return timestamp.precision() <= 3; }

std::string logical(std::string_view base, std::string_view name, std::string_view more = "") {
  return fmt::format(R"({{"type":"{}","logicalType":"{}"{}}})", base, name, more);
}

std::string decimal(int precision, int scale) {
  return logical("bytes", "decimal", fmt::format(R"(,"precision":{},"scale":{})", precision, scale));
}

void check_name(const std::string& name) {
  if (is_plain_name(name)) return;
  throw UsageError(
      fmt::format("Avro can't name a field \"{}\": it takes letters, digits and _, with no digit first. "
                  "Rename it with AS",
                  printable(name)));
}

class SchemaWriter {
 public:
  explicit SchemaWriter(std::string_view name) : name_(name) {}

  std::string record(std::span<const Field> fields) {
    const std::string name = records_ == 0 ? name_ : fmt::format("{}_{}", name_, records_);
    ++records_;
    std::string list;
    for (const Field& field : fields) {
      check_name(field.name);
      list += fmt::format(R"({}{{"name":"{}","type":{},"default":null}})", list.empty() ? "" : ",",
                          field.name, nullable(field.type));
    }
    return fmt::format(R"({{"type":"record","name":"{}","namespace":"tenon","fields":[{}]}})", name, list);
  }

 private:
  std::string nullable(const Type& type) { return fmt::format(R"(["null",{}])", plain(type)); }

  std::string plain(const Type& type) {
    switch (type.kind()) {
      case Kind::boolean: return R"("boolean")";
      case Kind::integer:
        if (type.is_uint64()) return decimal(uint64_digits, 0);
        return type.precision() + (type.is_signed() ? 0 : 1) <= 32 ? R"("int")" : R"("long")";
      case Kind::real: return R"("double")";
      case Kind::decimal: return decimal(type.precision(), type.scale());
      case Kind::date: return logical("int", "date");
      case Kind::time: return logical("long", "time-micros");
      case Kind::timestamp:
      case Kind::timestamptz: {
        const std::string_view unit = counts_millis(type)   ? "millis"
                                      : type.tick_ns() == 1 ? "nanos"
                                                            : "micros";
        return logical("long",
                       fmt::format("{}timestamp-{}", type.kind() == Kind::timestamp ? "local-" : "", unit));
      }
      case Kind::array: return fmt::format(R"({{"type":"array","items":{}}})", nullable(type.element()));
      case Kind::map:
        return fmt::format(R"({{"type":"map","values":{}}})", nullable(type.element().children()[1].type));
      case Kind::row: return record(type.children());
      default: return R"("string")";
    }
  }

  std::string name_;
  std::size_t records_ = 0;
};

void put_long(std::int64_t value, Buffer<char>& out) {
  std::uint64_t zigzag = (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
  for (; zigzag >= 0x80; zigzag >>= 7) out.push_back(static_cast<char>(zigzag | 0x80));
  out.push_back(static_cast<char>(zigzag));
}

void put_bytes(std::string_view bytes, Buffer<char>& out) {
  put_long(static_cast<std::int64_t>(bytes.size()), out);
  out.append(bytes);
}

void put_decimal(Int128 unscaled, Buffer<char>& out) {
  int bytes = 1;
  while (bytes < 16 && (unscaled >> ((8 * bytes) - 1)) != (unscaled >> 127)) ++bytes;
  put_long(bytes, out);
  while (bytes-- > 0) out.push_back(static_cast<char>(unscaled >> (8 * bytes)));
}

void put_as_string(const Column& column, std::size_t row, Buffer<char>& out) {
  if (column.type.kind() == Kind::string) return put_bytes(column.text(row), out);
  if (column.type.is_nested()) return put_bytes(value_text(column, row), out);
  std::array<char, scalar_text_bytes> text;
  put_bytes({text.data(), print_scalar(text.data(), column, row)}, out);
}

void put_value(const Column& column, std::size_t row, Buffer<char>& out);

void put_items(const Column& column, std::size_t row, Buffer<char>& out) {
  const Column& items = *column.children[0];
  const bool is_map = column.type.kind() == Kind::map;
  if (column.length(row) > 0) put_long(static_cast<std::int64_t>(column.length(row)), out);
  for (std::size_t item = column.offsets[row]; item < column.offsets[row + 1]; ++item) {
    if (is_map) put_as_string(*items.children[0], item, out);
    put_value(is_map ? *items.children[1] : items, item, out);
  }
  put_long(0, out);
}

void put_value(const Column& column, std::size_t row, Buffer<char>& out) {
  const Type& type = column.type;
  const bool is_null = column.is_null(row) || type.kind() == Kind::null;
  put_long(is_null ? 0 : 1, out);
  if (is_null) return;
  const auto word = [&] { return column.values<std::int64_t>()[row]; };
  switch (type.kind()) {
    case Kind::boolean: return out.push_back(column.data[row]);
    case Kind::integer:
      return type.is_uint64() ? put_decimal(column.values<std::uint64_t>()[row], out) : put_long(word(), out);
    case Kind::real: return out.append({column.data.data() + (row * sizeof(double)), sizeof(double)});
    case Kind::decimal: return put_decimal(column.values<Int128>()[row], out);
    case Kind::date: return put_long(word(), out);
    case Kind::time: return put_long(word() / ns_per_us, out);
    case Kind::timestamp:
    case Kind::timestamptz:
      return put_long(counts_millis(type) ? floor_div(word(), ns_per_ms / ns_per_us) : word(), out);
    case Kind::array:
    case Kind::map: return put_items(column, row, out);
    case Kind::row:
      for (const auto& field : column.children) put_value(*field, row, out);
      return;
    default: return put_as_string(column, row, out);
  }
}

}  // namespace

std::string avro_schema_for(const Schema& columns, std::string_view record_name) {
  return SchemaWriter(record_name).record(columns);
}

void append_avro_row(const Batch& batch, std::size_t row, Buffer<char>& out) {
  for (const ColumnPtr& column : batch.columns) put_value(*column, row, out);
}

}  // namespace tenon::format
