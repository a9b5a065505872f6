#include "run/dead_letters.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "base/utf8.h"
#include "data/text_print.h"

namespace tenon::run {
namespace {

std::string_view row_json(const DeadLetter& letter) {
  return letter.row.empty() ? "null" : std::string_view(letter.row);
}

bool is_raw(const plan::Option& option) {
  return option.name == "format" && same_name(option.values.front(), "raw");
}

Schema schema_of(bool is_raw) {
  if (is_raw) return {{"letter", Type::string()}};
  Schema schema;
  for (const char* name : {"reason", "input", "place", "message", "row"})
    schema.push_back({name, Type::string()});
  return schema;
}

}  // namespace

std::string json_string(std::string_view text) {
  Buffer<char> json;
  append_json_string(replace_invalid_utf8(text), json);
  return {json.begin(), json.end()};
}

std::string as_json(const DeadLetter& letter) {
  return fmt::format(R"({{"reason":{},"input":{},"place":{},"message":{},"row":{}}})",
                     json_string(letter.reason), json_string(letter.input), json_string(letter.place),
                     json_string(letter.message), row_json(letter));
}

std::string as_json(const UnmatchedRow& decision) {
  std::string watermarks;
  for (const auto& [side, watermark] : decision.watermarks)
    watermarks += fmt::format("{}{}:{}", watermarks.empty() ? "" : ",", json_string(side),
                              watermark ? json_string(*watermark) : "null");
  const DeadLetter& row = decision.row;
  return fmt::format(
      R"({{"join":{},"side":{},"reason":{},"input":{},"place":{},"watermarks":{{{}}},"row":{}}})",
      decision.join + 1, json_string(decision.side), json_string(row.reason), json_string(row.input),
      json_string(row.place), watermarks, row_json(row));
}

LetterSink::LetterSink(const plan::Sink& sink, Connectors& connectors)
    : is_raw_(std::ranges::any_of(sink.options.value(), is_raw)),
      sink_(connectors.open_sink(sink, schema_of(is_raw_))) {}

void LetterSink::write(const DeadLetter& letter) {
  Batch row{1, {}};
  const auto add = [&row](std::string_view text) {
    row.columns.push_back(repeated_text(replace_invalid_utf8(text), 1));
  };
  if (is_raw_) {
    add(as_json(letter));
  } else {
    for (const std::string* text :
         {&letter.reason, &letter.input, &letter.place, &letter.message, &letter.row})
      add(*text);
  }
  sink_->write(sink_->encode(row));
}

}  // namespace tenon::run
