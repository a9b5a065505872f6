#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/names.h"
#include "data/text_print.h"
#include "format/csv_fields.h"
#include "format/csv_layout.h"
#include "format/records.h"
#include "format/rows_builder.h"
#include "format/unicode.h"

namespace tenon::format {
namespace {

class CsvRecords final : public Records {
 public:
  CsvRecords(std::string file, CsvLayout layout, const ReadOptions& options)
      : file_(std::move(file)),
        layout_(std::move(layout)),
        is_positional_(options.header == false),
        from_messages_(options.from_messages) {}

  const Dialect& dialect() const override { return layout_.dialect; }
  std::span<const std::string> header() const override { return layout_.names; }
  bool may_have_decimal_commas() const override { return layout_.may_have_decimal_commas; }

  void bind(const Request& request) override {
    sources_.clear();
    absent_.clear();
    stray_.reset();
    if (layout_.names.empty()) return;
    std::unordered_map<std::string, std::size_t> places;
    for (std::size_t i = 0; i < width(); ++i) places.emplace(lower_case(layout_.names[i]), i);
    for (std::size_t column = 0; column < request.columns.size(); ++column) {
      if (!request.wanted[column]) continue;
      const std::string& name = request.columns[column].name;
      if (is_positional_ && !request.inferred) {
        if (column >= width()) fail_for_missing(name);
        sources_.push_back({column, column});
      } else if (const auto found = places.find(lower_case(name)); found != places.end()) {
        sources_.push_back({column, found->second});
      } else {
        if (!request.inferred) fail_for_missing(name);
        absent_.push_back(column);
      }
    }
    for (const Field& column : request.columns) places.erase(lower_case(column.name));
    for (const auto& [name, field] : places) stray_ = std::min(field, stray_.value_or(field));
  }

  void decode(const Chunk& chunk, RowsBuilder& rows) const override {
    const CsvFields fields(chunk.view(), dialect());
    for (const std::size_t column : absent_) rows.note_absent(column);
    if (stray_ && rows.seeks_stray()) rows.note_stray(chunk.first_line, layout_.names[*stray_]);
    const bool is_suspect = fields.may_have_broken_fields() || !(chunk.known_ascii || is_utf8(chunk.view()));
    if (!is_suspect && fields.is_grid(width(), layout_.skips_empty_rows)) {
      decode_grid(chunk, fields, rows);
    } else {
      decode_each(chunk, fields, is_suspect, rows);
    }
  }

  void visit(const Chunk& chunk, FunctionRef<void(std::string_view, Cell)> visitor) const override {
    const CsvFields fields(chunk.view(), dialect());
    Scratch scratch;
    fields.for_each_record([&](const CsvRecord& record) {
      if (is_blank(record) || !what_is_wrong(fields, record).empty()) return true;
      scratch.reset(record.text.size());
      for (std::size_t i = 0; i < width(); ++i) visitor(layout_.names[i], fields.cell(record, i, scratch));
      return true;
    });
  }

  bool append_object(std::string_view text, Buffer<char>& out) const override {
    Chunk line;
    line.text.append(text);
    line.text.push_back('\n');
    const CsvFields fields(line.view(), dialect());
    fields.for_each_record([&](const CsvRecord& record) {
      if (!what_is_wrong(fields, record).empty()) return false;
      Scratch scratch;
      scratch.reset(text.size());
      for (std::size_t i = 0; i < width(); ++i) {
        out.push_back(i == 0 ? '{' : ',');
        append_json_string(layout_.names[i], out);
        out.push_back(':');
        const Cell cell = fields.cell(record, i, scratch);
        if (cell.form == Form::null) out.append(std::string_view("null"));
        if (cell.form != Form::null) append_json_string(cell.text(), out);
      }
      out.push_back('}');
      return false;
    });
    return !out.empty();
  }

 private:
  struct Source {
    std::size_t column;
    std::size_t field;
  };

  std::size_t width() const { return layout_.names.size(); }

  /// For the fields whose cells have to be listed.
  struct Tile {
    std::array<std::uint32_t, RowsBuilder::tile_rows> firsts;
    Buffer<Cell> cells;
    Scratch scratch;
  };

  void add_listed(const Chunk& chunk, const CsvFields& fields, Source source, Tile& tile,
                  RowsBuilder& rows) const {
    tile.scratch.reset(chunk.text.size());
    tile.cells.resize(rows.tile_size());
    fields.get_cells({tile.firsts.data(), rows.tile_size()}, source.field, source.field + 1 == width(),
                     tile.scratch, tile.cells.data());
    rows.add_cells(source.column, layout_.names[source.field], tile.cells);
  }

  /// The usual chunk, in which no record needs a look of its own.
  void decode_grid(const Chunk& chunk, const CsvFields& fields, RowsBuilder& rows) const {
    const std::size_t stride = width();
    Tile tile;
    for (std::size_t first = 0; first < fields.record_count(); first += RowsBuilder::tile_rows) {
      const std::size_t count = std::min(RowsBuilder::tile_rows, fields.record_count() - first);
      const auto text_of = [&](std::size_t record) { return fields.record_text(first + record, stride); };
      rows.add_records(chunk.first_line + first, count, text_of);
      auto next = static_cast<std::uint32_t>(first * stride);
      for (std::uint32_t& field : tile.firsts)
        field = std::exchange(next, next + static_cast<std::uint32_t>(stride));
      for (const Source source : sources_) {
        if (const auto plain = fields.plain_cells(first, count, source.field, stride)) {
          rows.add_cells(source.column, layout_.names[source.field], *plain);
        } else {
          add_listed(chunk, fields, source, tile, rows);
        }
      }
      rows.end_tile();
    }
  }

  void decode_each(const Chunk& chunk, const CsvFields& fields, bool is_suspect, RowsBuilder& rows) const {
    const std::size_t usual_width = width();
    Tile tile;
    const auto decode_tile = [&] {
      for (const Source source : sources_) add_listed(chunk, fields, source, tile, rows);
      rows.end_tile();
    };
    fields.for_each_record([&](const CsvRecord& record) {
      if (record.width != usual_width || record.text.size() < usual_width || is_suspect) [[unlikely]] {
        if (is_blank(record)) return true;
        if (std::string problem = what_is_wrong(fields, record); !problem.empty()) {
          rows.reject(chunk.first_line + record.line, record.text, std::move(problem));
          return true;
        }
      }
      tile.firsts[rows.tile_size()] = record.first;
      rows.add_record(chunk.first_line + record.line, record.text);
      if (rows.tile_size() == RowsBuilder::tile_rows) decode_tile();
      return true;
    });
    decode_tile();
  }

  bool is_blank(const CsvRecord& record) const {
    if (record.width == width()) return layout_.skips_empty_rows && record.text.size() < width();
    return std::ranges::all_of(record.text,
                               [&](char c) { return c == ' ' || c == '\t' || c == dialect().separator; });
  }

  std::string column_label(std::size_t field) const {
    return field < width() ? fmt::format("column \"{}\"", printable(layout_.names[field]))
                           : fmt::format("field {}", field + 1);
  }

  /// Nothing, for a record that comes apart into the header's fields.
  std::string what_is_wrong(const CsvFields& fields, const CsvRecord& record) const {
    if (!is_utf8(record.text)) {
      std::size_t field = 0;
      while (is_utf8(fields.spelling(record, field))) ++field;
      return fmt::format("{}: {}", column_label(field), not_utf8_message(fields.spelling(record, field)));
    }
    if (const auto field = fields.broken_field(record)) {
      return fmt::format(
          "{}: {} goes on after its closing quote. Double a quote within quotes; or if quotes are ordinary "
          "characters here, set quote = ''",
          column_label(*field), printable(fields.spelling(record, *field)));
    }
    if (record.width == width()) return "";
    if (layout_.has_extra_separator && record.width == width() + 1 &&
        fields.spelling(record, width()).empty()) {
      return "";
    }
    const std::string_view model = from_messages_ ? "stream" : layout_.has_header ? "header" : "first row";
    return fmt::format("the row has {} field{}, and the {} has {}: {}", record.width,
                       record.width == 1 ? "" : "s", model, width(), printable(record.text));
  }

  [[noreturn]] void fail_for_missing(const std::string& name) const {
    std::string advice = did_you_mean(name, layout_.names);
    if (is_positional_) {
      advice = fmt::format(" Its rows have only {} fields.", width());
    } else if (!layout_.has_header) {
      advice = " Its first row holds values: to take the columns in order, set header = false.";
    } else if (advice.empty()) {
      std::string names;
      for (const std::string& known : layout_.names) names += (names.empty() ? "" : ", ") + known;
      advice = fmt::format(" Its header has: {}", printable(names, 300));
    }
    throw UsageError(fmt::format("{} has no column \"{}\".{}", file_, printable(name), advice));
  }

  std::string file_;
  CsvLayout layout_;
  /// Whether declared columns take the fields in order.
  bool is_positional_;
  bool from_messages_;
  std::vector<Source> sources_;
  /// The wanted columns that the header lacks, and its first field that is no column.
  std::vector<std::size_t> absent_;
  std::optional<std::size_t> stray_;
};

}  // namespace

std::unique_ptr<Records> open_csv(Cutter& cutter, const ReadOptions& options, const Schema& declared) {
  return std::make_unique<CsvRecords>(cutter.stream().name(), read_csv_layout(cutter, options, declared),
                                      options);
}

}  // namespace tenon::format
