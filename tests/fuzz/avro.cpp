// An input is a schema, a zero byte, and a record. Form feeds part the schema from those that it refers to.

#include <fmt/core.h>

#include "format/avro_decoder.h"
#include "format/avro_encoder.h"
#include "fuzz/tables.h"
#include "fuzz/targets.h"

namespace tenon::fuzz {
namespace {

std::string avro_as_line(std::string_view bytes, const format::AvroType& type) {
  Buffer<char> json;
  format::append_avro_as_json(bytes, type, json);
  return {json.begin(), json.end()};
}

Batch read_json_line(const std::string& line, const Schema& columns) {
  return read_table({.bytes = line,
                     .options = {.format = format::InputFormat::jsonl, .encoding = format::Encoding::utf8}},
                    columns)
      .rows;
}

std::string as_avro(const Batch& rows) {
  Buffer<char> bytes;
  if (rows.rows > 0) format::append_avro_row(rows, 0, bytes);
  return {bytes.begin(), bytes.end()};
}

// It compares bytes, since the first writing may cut a time to microseconds.
void check_avro_round_trip(const Batch& rows, const Schema& columns) {
  const std::string schema = format::avro_schema_for(columns, "r");
  const std::string bytes = as_avro(rows);
  try {
    const std::string line = avro_as_line(bytes, format::AvroSchema({&schema, 1}).root());
    require(bytes == as_avro(read_json_line(line, columns)), "a row reads back from Avro", line);
  } catch (const Error& error) {
    require(false, "the Avro that Tenon wrote can be read", error.what());
  }
}

}  // namespace

void avro_target(std::string_view input) try {
  std::string_view texts = take_until(input, {"\0", 1});
  std::vector<std::string> schemas{std::string(take_until(texts, "\f"))};
  while (!texts.empty()) schemas.emplace_back(take_until(texts, "\f"));
  const format::AvroSchema schema(schemas);
  const Type type = format::sql_type(schema.root());
  const std::string value = avro_as_line(input, schema.root());
  if (type.kind() == Kind::null) return;
  const Schema columns{{"v", type}};
  const Batch rows = read_json_line(fmt::format("{{\"v\":{}}}", value), columns);
  if (rows.rows == 1) check_avro_round_trip(rows, columns);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is an answer.
}

}  // namespace tenon::fuzz
