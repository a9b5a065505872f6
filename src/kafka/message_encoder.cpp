#include "kafka/message_encoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/names.h"
#include "data/text.h"
#include "data/text_print.h"
#include "format/avro_encoder.h"
#include "kafka/metadata_columns.h"
#include "plan/options.h"

namespace tenon::kafka {
namespace {

void append_big_endian(std::uint64_t bits, std::size_t bytes, Buffer<char>& out) {
  while (bytes-- > 0) out.push_back(static_cast<char>(bits >> (8 * bytes)));
}

/// For the formats of one column, and a value that is not NULL.
void append_alone(Format format, const Column& column, std::size_t row, Buffer<char>& out) {
  if (column.type.kind() == Kind::string) return out.append(column.text(row));
  if (column.type.is_nested()) return append_json(column, row, out);
  if (format == Format::text) return out.set_end(print_scalar(out.room(scalar_text_bytes), column, row));
  if (column.type.kind() == Kind::boolean) return out.push_back(column.data[row]);
  std::uint64_t bits = 0;
  std::memcpy(&bits, column.data.data() + (row * sizeof(bits)), sizeof(bits));
  append_big_endian(bits, raw_bytes(column.type), out);
}

/// Takes the first record off a text. Only CSV has line ends within a record, and those in quotes.
std::string_view take_record(Format format, std::string_view& text) {
  std::size_t end = text.find('\n');
  if (format == Format::csv) {
    for (auto quotes = std::ranges::count(text.substr(0, end), '"'); quotes % 2 != 0;) {
      const std::size_t from = std::exchange(end, text.find('\n', end + 1));
      quotes += std::ranges::count(text.substr(from, end - from), '"');
    }
  }
  return std::exchange(text, text.substr(end + 1)).substr(0, end);
}

void check_type(const Field& field, bool fits, std::string_view needed) {
  if (fits) return;
  throw UsageError(fmt::format("the column {} goes into each message's {}, so it must be {}, not {}",
                               field.name, field.name.substr(1), needed, printable(field.type.name())));
}

}  // namespace

MessageEncoder::MessageEncoder(const MessageLayout& layout, const Schema& schema,
                               const std::vector<std::size_t>& primary_key, Register register_schema)
    : width_(schema.size()) {
  std::vector<std::size_t> stored;
  std::optional<std::size_t> whole_key;
  for (std::size_t i = 0; i < width_; ++i) {
    const Field& field = schema[i];
    if (same_name(field.name, timestamp_column)) {
      check_type(field, field.type.is_timestamp(), "a TIMESTAMP");
      timestamp_column_ = i;
    } else if (same_name(field.name, headers_column)) {
      check_type(field, field.type == Type::map(Type::string(), Type::string()), "a MAP<STRING, STRING>");
      headers_column_ = i;
    } else if (same_name(field.name, key_column)) {
      whole_key = i;
    } else {
      stored.push_back(i);
    }
  }
  Placement placement = place_columns(layout, schema, stored, primary_key);
  if (whole_key) {
    if (!placement.key.empty())
      throw UsageError("the column _key is each message's key, so the sink can have no other key fields");
    MessageLayout of_key{.value_format = layout.key_format.value_or(Format::text)};
    placement.key = {*whole_key};
    placement.key_fields = place_columns(of_key, schema, placement.key, {}).value_fields;
  }
  if (layout.key_format && placement.key.empty())
    throw plan::OptionError("key_format",
                            "the key has a format and no columns: set key_fields, or a PRIMARY KEY");

  const auto make_part = [&](Format format, const std::vector<std::size_t>& columns, const Schema& fields,
                             bool is_key) {
    Part part{format, columns};
    if (format == Format::json) part.lines.emplace(fields, format::WriteOptions{format::OutputFormat::jsonl});
    if (format == Format::csv)
      part.lines.emplace(fields, format::WriteOptions{.separator = layout.reading.separator.value_or(',')});
    if (format == Format::avro)
      part.schema_id = register_schema(is_key, format::avro_schema_for(fields, is_key ? "Key" : "Value"));
    return part;
  };
  value_ = make_part(layout.value_format, placement.value, placement.value_fields, false);
  if (placement.key.empty()) return;
  const Format usual = placement.key.size() == 1 ? Format::text : Format::json;
  key_ = make_part(layout.key_format.value_or(usual), placement.key, placement.key_fields, true);
}

Batch MessageEncoder::encode(const Batch& batch) const {
  Batch messages{batch.rows, std::vector<ColumnPtr>(slot_count)};
  messages.columns[values] =
      value_.encode(batch, batch.columns.size() > width_ ? batch.columns[width_].get() : nullptr);
  if (key_) messages.columns[keys] = key_->encode(batch, nullptr);
  if (timestamp_column_) messages.columns[timestamps] = batch.columns[*timestamp_column_];
  if (headers_column_) messages.columns[headers] = batch.columns[*headers_column_];
  return messages;
}

ColumnPtr MessageEncoder::Part::encode(const Batch& all, const Column* deletes) const {
  Batch batch{all.rows};
  for (const std::size_t column : columns) batch.columns.push_back(all.columns[column]);
  Buffer<char> text;
  if (lines) lines->encode(batch, text);
  std::string_view records(text.data(), text.size());

  const auto payloads = make_column(Type::string());
  Buffer<char>& out = payloads->data;
  out.reserve(text.size());
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const std::string_view record = lines ? take_record(format, records) : "";
    if ((deletes != nullptr && deletes->data[row] != 0) ||
        (has_one_column(format) && batch.columns[0]->is_null(row))) {
      payloads->append_null();
      continue;
    }
    if (has_one_column(format)) append_alone(format, *batch.columns[0], row, out);
    if (format == Format::avro) {
      append_big_endian(static_cast<std::uint32_t>(schema_id), schema_id_bytes, out);
      format::append_avro_row(batch, row, out);
    }
    // This also ends what the other formats have appended.
    payloads->append_text(record);
  }
  return payloads;
}

}  // namespace tenon::kafka
