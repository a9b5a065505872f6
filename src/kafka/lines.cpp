#include "kafka/lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/limits.h"
#include "base/names.h"
#include "data/text_parse.h"
#include "data/text_print.h"
#include "format/avro_decoder.h"
#include "format/csv_fields.h"
#include "format/row_encoder.h"
#include "format/text_stream.h"

namespace tenon::kafka {
namespace {

using format::append_text;
using format::BadMessage;

class TextInMemory final : public format::ByteStream {
 public:
  explicit TextInMemory(std::string text) : text_(std::move(text)) {}

  std::size_t read(std::span<char> out) override {
    const std::size_t count = text_.copy(out.data(), out.size(), given_);
    given_ += count;
    return count;
  }

 private:
  std::string text_;
  std::size_t given_ = 0;
};

format::Dialect csv_dialect(const format::ReadOptions& reading) {
  return {.separator = reading.separator.value_or(','), .quoting = reading.quoting, .lone_cr = false};
}

/// Messages have nothing of a file's to detect.
format::ReadOptions options_for(const Lines::Form& form) {
  format::ReadOptions options = form.reading;
  options.format = form.format == Format::csv ? format::InputFormat::csv : format::InputFormat::jsonl;
  options.from_messages = true;
  options.encoding = format::Encoding::utf8;
  options.lone_cr = false;
  options.separator = csv_dialect(form.reading).separator;
  options.decimal_mark = options.decimal_mark.value_or('.');
  options.skip_lines = 0;
  options.skip_blank_rows = false;
  return options;
}

bool has(std::string_view text, char c) { return text.find(c) != std::string_view::npos; }

}  // namespace

format::Change Lines::add(std::uint32_t message, std::string_view payload) {
  last_byte_ = chunk_.text.size();
  try {
    if (payload.size() > limits::record_bytes)
      throw BadMessage(fmt::format("the message passes the limit of {} bytes", limits::record_bytes));
    const format::Change change = append(payload);
    chunk_.text.push_back('\n');
    owners_.resize(owners_.size() + (form_.format == Format::csv ? check_csv() : 1), message);
    chunk_.lines = owners_.size();
    return change;
  } catch (const BadMessage&) {
    chunk_.text.resize(last_byte_);
    throw;
  }
}

Format Lines::format_of(std::string_view payload) const {
  if (form_.format) return *form_.format;
  if (const auto id = schema_id_of(payload); id && messages_.schemas.contains(*id)) return Format::avro;
  if (payload.starts_with('\0')) throw BadMessage("it is not text. To say how it is written, set key_format");
  return payload.starts_with('{') || form_.fields.size() != 1 ? Format::json : Format::text;
}

format::Change Lines::append(std::string_view payload) {
  const Format format = format_of(payload);
  if (form_.is_debezium) {
    if (format == Format::avro) {
      event_.clear();
      append_avro(payload, event_);
      payload = {event_.data(), event_.size()};
    }
    return debezium_.append_row(payload, chunk_.text);
  }
  switch (format) {
    case Format::json: append_json(payload); break;
    case Format::csv:
      if (payload.ends_with('\n')) payload.remove_suffix(1);
      append_text(payload, chunk_.text);
      break;
    case Format::avro:
      event_.clear();
      append_avro(payload, event_);
      append_json({event_.data(), event_.size()});
      break;
    case Format::raw:
    case Format::text:
      open_only_field();
      if (format == Format::raw && raw_bytes(form_.fields[0].type) > 0) {
        append_raw(payload);
      } else {
        append_json_string(payload, chunk_.text);
      }
      chunk_.text.push_back('}');
  }
  return {};
}

void Lines::open_only_field() {
  chunk_.text.push_back('{');
  append_json_string(form_.fields[0].name, chunk_.text);
  chunk_.text.push_back(':');
}

void Lines::append_json(std::string_view payload) {
  // A key, or Avro, may be a bare number or string.
  const bool is_bare =
      !payload.starts_with('{') && form_.fields.size() == 1 &&
      (form_.is_key || form_.format == Format::avro) &&
      !payload.substr(std::min(payload.find_first_not_of(" \t\r\n"), payload.size())).starts_with('{');
  if (is_bare) open_only_field();
  append_text(payload, chunk_.text);
  // A tab is what a line end is, to JSON: space between values, and not allowed in a string.
  if (has(payload, '\n') || has(payload, '\r')) [[unlikely]] {
    std::replace_if(
        chunk_.text.begin() + last_byte_, chunk_.text.end(), [](char c) { return c == '\n' || c == '\r'; },
        '\t');
  }
  if (is_bare) chunk_.text.push_back('}');
}

void Lines::append_avro(std::string_view payload, Buffer<char>& out) const {
  const std::optional<std::int32_t> id = schema_id_of(payload);
  if (!id) throw BadMessage("it does not start with a zero and a schema's id, as Avro with a registry does");
  const WriterSchema& writer = messages_.schemas.at(*id);
  if (!writer.schema) throw BadMessage(writer.problem);
  format::append_avro_as_json(payload.substr(schema_id_bytes), writer.schema->root(), out);
}

void Lines::append_raw(std::string_view payload) {
  const Type& type = form_.fields[0].type;
  if (payload.size() != raw_bytes(type)) {
    throw BadMessage(fmt::format("it has {}, and a raw {} has {}. If it is written out, its format is 'text'",
                                 counted(payload.size(), "byte"), type.name(), raw_bytes(type)));
  }
  const bool is_negative = type.is_signed() && static_cast<unsigned char>(payload[0]) >= 0x80;
  std::uint64_t bits = is_negative ? ~std::uint64_t{0} : 0;
  for (const char byte : payload) bits = (bits << 8) | static_cast<unsigned char>(byte);
  char* at = chunk_.text.room(scalar_text_bytes);
  if (type.kind() == Kind::integer) {
    at = is_negative ? print_integer(at, static_cast<std::int64_t>(bits)) : print_unsigned(at, bits);
  } else {
    at = type.kind() == Kind::real ? print_real(at, std::bit_cast<double>(bits))
                                   : print_boolean(at, bits != 0);
  }
  chunk_.text.set_end(at);
}

std::size_t Lines::check_csv() const {
  const std::string_view record = chunk_.view().substr(last_byte_);
  const bool is_one_line = record.find('\n') + 1 == record.size();
  if (is_one_line && !has(record, '"')) return 1;
  const format::Dialect dialect = csv_dialect(form_.reading);
  format::RecordSearch search;
  search_records(record, dialect, search);
  if (search.record_bytes != record.size()) throw BadMessage("a quote is never closed");
  if (!is_one_line && format::CsvFields(record, dialect).record_count() != 1)
    throw BadMessage("it has several rows of CSV, and a message is one row");
  return search.record_lines;
}

format::Reader reader_of_lines(const Lines::Form& form, format::Request request) {
  format::ReadOptions options = options_for(form);
  options.header = true;
  // The reader learns the order of CSV's fields as it would of a file's.
  std::string head = form.format == Format::csv
                         ? format::RowEncoder(form.fields, {.separator = *options.separator}).header()
                         : "{}\n";
  format::Reader reader("", std::make_unique<TextInMemory>(std::move(head)), std::move(options));
  reader.start(std::move(request));
  reader.next(1);
  return reader;
}

Schema infer_columns(const Lines::Form& form, const Lines& lines, const std::string& name) {
  format::ReadOptions options = options_for(form);
  options.header = false;
  // A file's reader would take a first message that is cut short for the start of a document.
  std::string text = form.format == Format::csv ? "" : "{}\n{}\n";
  text += lines.chunk().view();
  format::Reader reader(name, std::make_unique<TextInMemory>(std::move(text)), std::move(options));
  const std::array readers = {&reader};
  return format::infer_columns(readers);
}

}  // namespace tenon::kafka
