#include "format/debezium.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/names.h"
#include "data/text_print.h"
#include "format/json_scan.h"
#include "format/unicode.h"

namespace tenon::format {
namespace {

using Of = Meaning::Of;

/// What PostgreSQL's connector sends for a large value that an update left alone: as text, as bytes, and as
/// the start of an array of numbers.
bool is_placeholder(Cell value) {
  constexpr std::string_view word = "__debezium_unavailable_value";
  const std::string_view text = value.text();
  if (value.form != Form::nested) return text == word || text == "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==";
  return text.find(word) != std::string_view::npos ||
         text.starts_with("[95,95,100,101,98,101,122,105,117,109,");
}

bool is_object(Cell cell) { return cell.form == Form::nested && *cell.start == '{'; }

template <class Integer>
std::optional<Integer> integer_of(Cell cell) {
  Integer value = 0;
  const auto [stop, error] = std::from_chars(cell.start, cell.start + cell.size, value);
  if (cell.form != Form::literal || error != std::errc() || stop != cell.start + cell.size)
    return std::nullopt;
  return value;
}

/// In the schema of a struct; NULL if it has no such field.
const JsonTree& field_schema(const JsonTree& schema, std::string_view name) {
  static const JsonTree none;
  const std::vector<JsonTree>& fields = schema["fields"].items;
  const auto found =
      std::ranges::find_if(fields, [&](const JsonTree& field) { return field["field"].text == name; });
  return found == fields.end() ? none : *found;
}

void append_key(Cell key, Buffer<char>& out) {
  if (out.back() != '{') out.push_back(',');
  append_json_string(key.text(), out);
  out.push_back(':');
}

}  // namespace

Change DebeziumUnwrapper::append_row(std::string_view event, Buffer<char>& out) {
  event_.reset(event.size() + 1);
  // A string is unescaped only by the pass over the object that holds it.
  items_.reset(event.size());
  Cell whole;
  if (!json::scan_embedded(event, event_, whole) || !is_object(whole))
    throw BadMessage(fmt::format("{} is not a JSON object", printable(repaired_utf8(event.substr(0, 200)))));
  Envelope envelope = open(whole);
  use_schema(envelope.schema);
  if (is_object(envelope.payload)) envelope = open(envelope.payload);
  if (envelope.op.size != 1 ||
      std::string_view("crudtm").find(*envelope.op.start) == std::string_view::npos) {
    throw BadMessage(envelope.op.form == Form::null
                         ? "the message has no \"op\", so it is no change event of Debezium"
                         : fmt::format("\"{}\" is no \"op\" of Debezium", printable(envelope.op.text())));
  }
  const Change change{*envelope.op.start, integer_of<std::int64_t>(member(envelope.source, "ts_ms"))};
  out.push_back('{');
  if (change.op != 't' && change.op != 'm') {
    const bool is_delete = change.op == 'd';
    const Cell row = is_delete ? envelope.before : envelope.after;
    if (!is_object(row))
      throw BadMessage(fmt::format("the change has no row in \"{}\"", is_delete ? "before" : "after"));
    append_columns(row, envelope, is_delete, out);
  }
  out.push_back('}');
  return change;
}

DebeziumUnwrapper::Envelope DebeziumUnwrapper::open(Cell object) {
  Envelope envelope;
  json::for_each_item(object, items_, [&](Cell key, Cell value) {
    const std::string_view name = key.text();
    if (name == "schema") envelope.schema = value;
    if (name == "payload") envelope.payload = value;
    if (name == "before") envelope.before = value;
    if (name == "after") envelope.after = value;
    if (name == "source") envelope.source = value;
    if (name == "op") envelope.op = value;
  });
  return envelope;
}

void DebeziumUnwrapper::use_schema(Cell schema) {
  if (schema.text() == schema_text_) return;
  schema_text_ = schema.text();
  row_schema_ = field_schema(JsonTree::parse(schema_text_).value_or(JsonTree{}), "after");
}

Cell DebeziumUnwrapper::member(Cell object, std::string_view name) {
  Cell found;
  if (!is_object(object)) return found;
  looked_up_.reset(object.size);
  json::for_each_item(object, looked_up_, [&](Cell key, Cell value) {
    if (key.text() == name) found = value;
  });
  return found;
}

void DebeziumUnwrapper::append_columns(Cell row, const Envelope& envelope, bool is_delete,
                                       Buffer<char>& out) {
  json::for_each_item(row, items_, [&](Cell key, Cell value) {
    const std::optional<std::size_t> column = find_field(wanted_, key.text());
    if (is_placeholder(value)) [[unlikely]] {
      // The value has not changed, so the row before has it, if that is whole.
      value = member(envelope.before, key.text());
      const bool is_known = value.form != Form::null && !is_placeholder(value);
      if (!is_known && column && !is_delete) {
        throw BadMessage(
            fmt::format("column \"{}\": Debezium sent a placeholder for a large value that did not change. "
                        "Give the table "
                        "REPLICA IDENTITY FULL, or leave the column out",
                        printable(key.text())));
      }
      if (!is_known) return;
    }
    append_key(key, out);
    const JsonTree& schema = field_schema(row_schema_, key.text());
    // Even with no schema to say so, a number for a date can only be days.
    const bool is_date = column && wanted_[*column].type.kind() == Kind::date && schema.is_null();
    if (const auto days = is_date ? integer_of<std::int64_t>(value) : std::nullopt)
      return append_count(*days, meaning_of("date"), out);
    append_value(value, schema, out);
  });
}

void DebeziumUnwrapper::append_value(Cell value, const JsonTree& schema, Buffer<char>& out) {
  if (value.form == Form::null) return append_text("null", out);
  const Meaning meaning = schema["name"].is_null() ? Meaning{} : meaning_of(schema["name"].text);
  if (const auto count = meaning.is_count() ? integer_of<std::int64_t>(value) : std::nullopt)
    return append_count(*count, meaning, out);
  if (meaning.of == Of::decimal && value.form == Form::string)
    return append_bytes_as_decimal(value, schema["parameters"]["scale"].integer(), out);
  if (value.form == Form::string) return append_json_string(value.text(), out);
  if (value.form != Form::nested || schema.is_null()) return append_text(value.text(), out);

  Scratch scratch;
  scratch.reset(value.size);
  if (meaning.of == Of::scaled_decimal) {
    Cell bytes;
    std::optional<std::int32_t> scale;
    json::for_each_item(value, scratch, [&](Cell key, Cell item) {
      if (key.text() == "scale") scale = integer_of<std::int32_t>(item);
      if (key.text() == "value") bytes = item;
    });
    return append_bytes_as_decimal(bytes, scale, out);
  }
  out.push_back(*value.start);
  json::for_each_item(value, scratch, [&](Cell key, Cell item) {
    if (is_object(value)) {
      append_key(key, out);
      append_value(item, schema["values"].is_null() ? field_schema(schema, key.text()) : schema["values"],
                   out);
    } else {
      if (out.back() != '[') out.push_back(',');
      append_value(item, schema["items"], out);
    }
  });
  out.push_back(value.text().back());
}

void DebeziumUnwrapper::append_bytes_as_decimal(Cell value, std::optional<std::int32_t> scale,
                                                Buffer<char>& out) {
  if (!scale || !read_base64(value.text(), bytes_))
    throw BadMessage(fmt::format("\"{}\" is not a decimal in Base64 with a scale", printable(value.text())));
  append_decimal(bytes_, *scale, out);
}

}  // namespace tenon::format
