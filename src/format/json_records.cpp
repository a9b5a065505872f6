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

/// The end of the line, before any CRLF. A chunk's last line has one too.
const char* line_end(const char* at, const Dialect& dialect) {
  for (;; ++at) {
    at = json::find_first(at, [](json::Bytes bytes) { return (bytes == '\n') | (bytes == '\r'); });
    if (*at == '\n' || dialect.lone_cr || at[1] == '\n') return at;
  }
}

const char* next_line(const char* end) { return end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1); }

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
    const char* at = chunk.text.begin();
    std::uint64_t line = chunk.first_line;
    while (at < chunk.text.end()) {
      const std::size_t room =
          std::min<std::size_t>(RowsBuilder::tile_rows, chunk.first_line + chunk.lines - line);
      sorter.reset(room, chunk.text.size());
      for (; rows.tile_size() < room && at < chunk.text.end(); ++line) {
        at = read_line(at, line, all_utf8, sorter, rows);
      }
      for (std::size_t i = 0; i < request.columns.size(); ++i) {
        if (request.wanted[i]) rows.add_cells(i, request.columns[i].name, sorter.cells(i, rows.tile_size()));
      }
      rows.end_tile();
    }
  }

  void visit(const Chunk& chunk, FunctionRef<void(std::string_view, Cell)> visitor) const override {
    Scratch scratch;
    for (const char* at = chunk.text.begin(); at < chunk.text.end();) {
      const char* end = line_end(at, dialect_);
      const std::string_view line(at, end);
      if (Cell object; scan_line(line, object) && is_object(object) && is_utf8(line)) {
        scratch.reset(line.size());
        json::for_each_item(object, scratch, [&](Cell key, Cell value) { visitor(key.text(), value); });
      }
      at = next_line(end);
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
  /// Returns the start of the next.
  const char* read_line(const char* start, std::uint64_t line, bool all_utf8, ObjectSorter& sorter,
                        RowsBuilder& rows) const {
    const char* first = json::skip_spaces(start);
    const auto outcome = *first == '{' ? sorter.read(first, rows.tile_size()) : ObjectSorter::Outcome{};
    const char* stop = outcome.end != nullptr ? json::skip_spaces(outcome.end) : first;
    const char* end = *stop == '\n' ? stop : line_end(stop, dialect_);
    const std::string_view text(start, end);
    if (outcome.end != nullptr && stop == end && outcome.repeated == nullptr && (all_utf8 || is_utf8(text))) {
      rows.add_record(line, text);
      if (outcome.has_others && rows.seeks_stray()) [[unlikely]]
        note_stray(line, {first, outcome.end}, rows);
    } else if (first != end) {
      sorter.forget(rows.tile_size());
      rows.reject(line, text, what_is_wrong(text, outcome, from_messages_));
    }
    return next_line(end);
  }

  Dialect dialect_;
  bool from_messages_;
};

}  // namespace

std::unique_ptr<Records> open_json_lines(const ReadOptions& options) {
  return std::make_unique<JsonRecords>(options);
}

}  // namespace tenon::format
