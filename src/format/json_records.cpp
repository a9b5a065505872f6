#include <fmt/core.h>

#include "base/limits.h"
#include "base/names.h"
#include "format/json_objects.h"
#include "format/json_scan.h"
#include "format/records.h"
#include "format/rows_builder.h"
#include "format/unicode.h"

namespace tenon::format {
namespace {

/// The lines of a chunk, without their ends.
class Lines {
 public:
  Lines(const Chunk& chunk, const Dialect& dialect)
      : text_(chunk.text.data()), ends_(index_lines(chunk.view(), dialect)) {}

  std::size_t size() const { return ends_.size() - 1; }
  const char* start(std::size_t line) const { return text_ + (ends_[line] + 1); }
  std::string_view operator[](std::size_t line) const {
    return {start(line), text_ + without_cr(text_, ends_[line] + 1, ends_[line + 1])};
  }

 private:
  const char* text_;
  Buffer<std::uint32_t> ends_;
};

/// The line's value, if it is valid JSON and nothing else.
bool scan_line(std::string_view line, Cell& value) {
  const char* end = json::scan_value(line.data(), value, 0);
  return end != nullptr && json::skip_spaces(end) == line.data() + line.size();
}

bool is_object(Cell value) { return value.form == Form::nested && *value.start == '{'; }

std::string what_is_wrong(std::string_view line, const ObjectSorter::Outcome& outcome, bool is_message) {
  if (!is_utf8(line)) return not_utf8_message(line);
  if (Cell value; scan_line(line, value)) {
    if (outcome.repeated != nullptr) {
      return fmt::format("column \"{}\": it is given twice", printable(outcome.repeated->name));
    }
    return fmt::format("{} is not an object{}", printable(line),
                       is_message ? "" : ": JSON Lines has one object on each line");
  }
  std::size_t depth = 0;
  for (const char c : line) {
    if ((c == '[' || c == '{') && ++depth > limits::value_nesting) {
      return fmt::format("{} is not valid JSON, or passes the limit of {} levels of nesting", printable(line),
                         limits::value_nesting);
    }
    if ((c == ']' || c == '}') && depth > 0) --depth;
  }
  return fmt::format("{} is not valid JSON{}", printable(line),
                     depth > 0 && !is_message ? ": JSON Lines has one whole object on each line" : "");
}

[[gnu::cold, gnu::noinline]] void note_stray(std::uint64_t line, std::string_view text, RowsBuilder& rows) {
  Cell object;
  scan_line(text, object);
  Scratch scratch;
  scratch.reset(text.size());
  json::for_each_item(object, scratch, [&](Cell key, Cell value) {
    if (rows.seeks_stray() && value.form != Form::null && !find_field(rows.request().columns, key.text()))
      rows.note_stray(line, key.text());
  });
}

class JsonRecords final : public Records {
 public:
  explicit JsonRecords(const ReadOptions& options)
      : dialect_{.lone_cr = options.lone_cr}, from_messages_(options.from_messages) {}

  const Dialect& dialect() const override { return dialect_; }

  void decode(const Chunk& chunk, RowsBuilder& rows) const override {
    const Request& request = rows.request();
    ObjectSorter sorter(request.columns, request.wanted);
    const bool all_utf8 = chunk.known_ascii || is_utf8(chunk.view());
    const Lines lines(chunk, dialect_);
    std::array<const char*, RowsBuilder::tile_rows> objects;
    for (std::size_t first = 0; first < lines.size(); first += objects.size()) {
      const std::size_t count = std::min(objects.size(), lines.size() - first);
      for (std::size_t i = 0; i < count; ++i) {
        const char* start = json::skip_spaces(lines.start(first + i));
        objects[i] = *start == '{' ? start : nullptr;
      }
      const auto outcomes = sorter.read({objects.data(), count}, chunk.text.size());
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t row = rows.tile_size();
        if (add_line(lines[first + i], chunk.first_line + first + i, outcomes[i], all_utf8, rows) && row != i)
          sorter.move(i, row);
      }
      for (std::size_t i = 0; i < request.columns.size(); ++i) {
        if (request.wanted[i]) rows.add_cells(i, request.columns[i].name, sorter.cells(i, rows.tile_size()));
      }
      rows.end_tile();
    }
  }

  void visit(const Chunk& chunk, FunctionRef<void(std::string_view, Cell)> visitor) const override {
    Scratch scratch;
    const Lines lines(chunk, dialect_);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::string_view line = lines[i];
      if (Cell object; scan_line(line, object) && is_object(object) && is_utf8(line)) {
        scratch.reset(line.size());
        json::for_each_item(object, scratch, [&](Cell key, Cell value) { visitor(key.text(), value); });
      }
    }
  }

  bool append_object(std::string_view text, Buffer<char>& out) const override {
    Scratch scratch;
    scratch.reset(text.size() + 1);
    Cell value;
    if (!json::scan_embedded(text, scratch, value) || !is_object(value)) return false;
    // What is given must be strict JSON.
    if (text.find("NaN") != std::string_view::npos || text.find("Infinity") != std::string_view::npos)
      return false;
    out.append(value.text());
    return true;
  }

 private:
  /// Returns whether it is a record.
  bool add_line(std::string_view text, std::uint64_t line, const ObjectSorter::Outcome& outcome,
                bool all_utf8, RowsBuilder& rows) const {
    const char* const end = text.data() + text.size();
    if (outcome.end == nullptr || json::skip_spaces(outcome.end) != end || outcome.repeated != nullptr ||
        !(all_utf8 || is_utf8(text))) [[unlikely]] {
      if (json::skip_spaces(text.data()) != end)
        rows.reject(line, text, what_is_wrong(text, outcome, from_messages_));
      return false;
    }
    rows.add_record(line, text);
    if (outcome.has_others && rows.seeks_stray()) [[unlikely]]
      note_stray(line, text, rows);
    return true;
  }

  Dialect dialect_;
  bool from_messages_;
};

}  // namespace

std::unique_ptr<Records> open_json_lines(const ReadOptions& options) {
  return std::make_unique<JsonRecords>(options);
}

}  // namespace tenon::format
