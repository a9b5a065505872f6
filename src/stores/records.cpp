#include "stores/records.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "connect/option_values.h"
#include "data/text_print.h"
#include "format/json_scan.h"
#include "format/unicode.h"
#include "stores/link.h"

namespace tenon::stores {
namespace {

class NoBytes final : public format::ByteStream {
 public:
  std::size_t read(std::span<char> /*out*/) override { return 0; }
};

[[noreturn]] void refuse(std::string_view document, std::string_view problem) {
  throw Failure(Failure::Outlook::final,
                fmt::format("the answer \"{}\" {}", printable(format::repaired_utf8(document.substr(0, 200))),
                            problem));
}

}  // namespace

std::string RecordWriter::label(std::string_view name) {
  Buffer<char> text;
  append_json_string(name, text);
  text.push_back(':');
  return {text.begin(), text.end()};
}

void RecordWriter::start_member(std::string_view label) {
  if (!is_open_) text_.clear();
  text_.push_back(std::exchange(is_open_, true) ? ',' : '{');
  text_.append(label);
}

void RecordWriter::add_text(std::string_view label, std::string_view text) {
  start_member(label);
  append_json_string(text, text_);
}

void RecordWriter::add_json(std::string_view label, std::string_view json) {
  start_member(label);
  text_.append(json);
}

std::string_view RecordWriter::finish() {
  if (!std::exchange(is_open_, false)) return "{}\n";
  text_.append(std::string_view("}\n"));
  return {text_.data(), text_.size()};
}

std::string records_in(std::string_view document) {
  format::Scratch copy;
  copy.reset(document.size() + 1);
  format::Cell whole;
  if (!format::is_utf8(document) || !format::json::scan_embedded(document, copy, whole))
    refuse(document, "is not valid JSON");
  std::string records;
  const auto add = [&](format::Cell /*key*/, format::Cell value) {
    if (value.form != format::Form::nested || *value.start != '{')
      refuse(document, "is neither an object nor an array of objects");
    records.append(value.text()).push_back('\n');
  };
  if (whole.form == format::Form::nested && *whole.start == '[') {
    format::Scratch unescaped;
    unescaped.reset(whole.size);
    format::json::for_each_item(whole, unescaped, add);
  } else if (whole.form != format::Form::null) {
    add({}, whole);
  }
  return records;
}

RecordDecoder::RecordDecoder(const plan::Source& source, const run::Wanted& wanted)
    : reader_(source.name, std::make_unique<NoBytes>(), time_options(source.options.value())) {
  format::Request request{.wanted = wanted.columns, .records = wanted.records};
  for (const plan::SourceColumn& column : source.columns) {
    // A computed column may have the name of one that it replaces.
    request.columns.push_back(column.expression ? Field{"", column.field.type} : column.field);
  }
  reader_.start(std::move(request));
  // A reader decodes only once it has looked at its stream.
  reader_.next(1);
}

run::Decoded RecordDecoder::decode(Buffer<char> records, std::uint64_t first_line) const {
  const auto lines = static_cast<std::uint64_t>(std::ranges::count(records, '\n'));
  format::Rows rows = reader_.decode({std::move(records), first_line, lines});
  run::Decoded decoded{std::move(rows.batch), std::move(rows.lines), std::move(rows.records)};
  for (format::BadRow& bad : rows.bad)
    decoded.bad.push_back({bad.line, std::move(bad.message), std::move(bad.text)});
  return decoded;
}

std::vector<std::string> time_option_names() { return {"time_zone", "time_unit", "date_order"}; }

format::ReadOptions time_options(const plan::Options& options) {
  format::ReadOptions reading{.format = format::InputFormat::jsonl};
  for (const std::string& name : time_option_names()) {
    try {
      if (const plan::Option* option = connect::find_option(options, name))
        format::set_read_option(reading, name, option->values);
    } catch (const UsageError& error) {
      throw plan::OptionError(name, error.what());
    }
  }
  return reading;
}

}  // namespace tenon::stores
