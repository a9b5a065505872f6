#include "format/csv_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "base/limits.h"
#include "base/names.h"
#include "format/csv_fields.h"
#include "format/inference.h"
#include "format/rows_builder.h"
#include "format/unicode.h"

namespace tenon::format {
namespace {

// The head of a file, which shows its layout. It is small, since thousands of files may be open.
constexpr std::size_t least_head_bytes = 4096;
constexpr std::size_t least_head_lines = 32;
constexpr std::size_t most_head_rows = 64;
/// How many rows of a pipe to wait for, while none has a declared column's name.
constexpr std::size_t most_title_rows = 8;

/// Between equals the earlier wins: it is less often found within values.
constexpr std::string_view usual_separators = "\t;|,";

using Names = std::unordered_set<std::string>;

Traits traits_in_any_style(const Cell& cell) { return traits_of(cell, {.mark = 0}); }
bool is_typed(Traits traits) { return type_with(traits).kind() != Kind::string; }
bool is_typed(const Cell& cell) { return is_typed(traits_in_any_style(cell)); }
bool is_filled(const Cell& cell) { return !trim_spaces(cell.text()).empty(); }

struct Row {
  CsvRecord record;
  std::vector<Cell> cells;
  bool follows_blank = false;
  std::uint32_t next_line = 0;

  std::size_t width() const { return cells.size(); }
  std::size_t filled() const { return static_cast<std::size_t>(std::ranges::count_if(cells, is_filled)); }
  /// A spreadsheet pads a title to the table's width. A header may lack a few names, the first above all.
  bool is_full() const { return 2 * filled() > width() || (width() == 2 && is_filled(cells[1])); }
};

/// The head's rows that are not blank, as one separator splits them, and which of them is the header.
class Table {
 public:
  Table(const Chunk& head, const Dialect& dialect, const Names& declared, bool may_have_titles)
      : dialect_(dialect), fields_(head.view(), dialect) {
    split(head);
    if (rows_.empty()) return;
    if (may_have_titles) header_ = find_header();
    matches_ = count_matches(header(), declared);
    for (std::size_t i = 0; may_have_titles && i < rows_.size() && matches_ < declared.size(); ++i) {
      const std::size_t matches = count_matches(rows_[i], declared);
      if (matches > matches_ &&
          static_cast<std::size_t>(std::ranges::count_if(
              rows_[i].cells, [](const Cell& cell) { return is_typed(cell); })) <= matches) {
        matches_ = matches;
        header_ = i;
      }
    }
  }

  const Dialect& dialect() const { return dialect_; }
  const CsvFields& fields() const { return fields_; }
  std::size_t size() const { return rows_.size(); }
  std::size_t matches() const { return matches_; }
  const Row& header() const { return rows_[header_]; }
  std::span<const Row> body() const { return std::span(rows_).subspan(header_ + 1); }

  /// Higher for a likelier separator.
  auto score() const {
    const std::size_t width = rows_.empty() ? 0 : header().width();
    const auto regular = rows_.empty() ? 0 : std::ranges::count(body(), width, &Row::width);
    return std::tuple(width > 1, matches_, regular, width);
  }

  /// Whether the first row has values where the others do, and not names such as 2024 and 2025, or 0, 1
  /// and 2.
  bool starts_with_values() const {
    if (header_ != 0 || matches_ > 0) return false;
    bool has_value = false;
    // Numbered columns are several, and follow each other.
    const auto number_at = [&](std::size_t column) {
      return column < header().width() ? parse_exact_number(header().cells[column].text(), Type::integer())
                                       : std::nullopt;
    };
    for (std::size_t column = 0; column < header().width(); ++column) {
      const Cell& cell = header().cells[column];
      const Traits below = traits_below(0, column);
      if (!is_typed(below) && !body().empty()) continue;
      if (!is_typed(below | traits_in_any_style(cell))) return false;
      const Int128 number = number_at(column).value_or(-1);
      const bool is_numbered = (number == column || number + 1 == column) &&
                               (number_at(column + 1) == number + 1 || number_at(column - 1) == number - 1);
      const bool is_name = is_numbered || (number >= 1900 && number <= 2100);
      has_value = has_value || (is_filled(cell) && !is_name);
    }
    return has_value;
  }

 private:
  void split(const Chunk& head) {
    scratch_.reset(head.text.size());
    bool follows_blank = false;
    const auto end_last_row = [&](std::uint64_t line) {
      if (!rows_.empty() && rows_.back().next_line == 0)
        rows_.back().next_line = static_cast<std::uint32_t>(line);
    };
    fields_.for_each_record([&](const CsvRecord& record) {
      end_last_row(record.line);
      if (rows_.size() == most_head_rows) return false;
      Row row{.record = record, .follows_blank = follows_blank};
      const std::size_t width = std::min<std::size_t>(record.width, limits::columns + 1);
      for (std::size_t i = 0; i < width; ++i) row.cells.push_back(fields_.cell(record, i, scratch_));
      follows_blank = std::ranges::none_of(row.cells, is_filled);
      if (!follows_blank) rows_.push_back(std::move(row));
      return true;
    });
    RecordSearch whole;
    search_records(head.view(), dialect_, whole);
    end_last_row(whole.record_lines);
  }

  static std::size_t count_matches(const Row& row, const Names& declared) {
    if (declared.empty()) return 0;
    return static_cast<std::size_t>(std::ranges::count_if(row.cells, [&](const Cell& cell) {
      return declared.contains(lower_case(trim_spaces(cell.text())));
    }));
  }

  Traits traits_below(std::size_t row, std::size_t column) const {
    Traits traits = 0;
    for (const Row& below : std::span(rows_).subspan(row + 1)) {
      if (below.width() == rows_[row].width()) traits |= traits_in_any_style(below.cells[column]);
    }
    return traits;
  }

  /// The commonest width of the later rows; between equals, the widest.
  std::size_t usual_width() const {
    const auto later = std::span(rows_).subspan(rows_.size() / 2);
    const auto rank = [&](const Row& row) {
      return std::pair(std::ranges::count(later, row.width(), &Row::width), row.width());
    };
    return std::ranges::max_element(later, {}, rank)->width();
  }

  /// The first row, unless a later one is clearly the header: to skip a row wrongly would lose it.
  std::size_t find_header() const {
    const std::size_t width = usual_width();
    bool all_are_sentences = true;
    bool has_table_row = false;
    for (std::size_t i = 0; i < rows_.size() && width > 1; ++i) {
      const Row& row = rows_[i];
      const bool fits = row.width() == width && row.is_full();
      if (fits && std::ranges::none_of(row.cells, [](const Cell& cell) { return is_typed(cell); })) {
        if (i == 0) return 0;
        bool names_values = false;
        for (std::size_t column = 0; column < width && !names_values; ++column) {
          names_values = traits_in_any_style(row.cells[column]) != 0 && is_typed(traits_below(i, column));
        }
        // "Smith, John" below "full name" is a value of the only column.
        const bool is_prose = row.cells[1].text().starts_with(' ');
        const bool is_header = has_table_row
                                   ? row.follows_blank && names_values
                                   : row.follows_blank || names_values || (all_are_sentences && !is_prose);
        return is_header ? i : 0;
      }
      has_table_row = has_table_row || fits;
      all_are_sentences =
          all_are_sentences && row.filled() == 1 && row.cells[0].text().find(' ') != std::string::npos;
    }
    return 0;
  }

  Dialect dialect_;
  CsvFields fields_;
  Scratch scratch_;
  std::vector<Row> rows_;
  std::size_t header_ = 0;
  /// The declared names that the header has.
  std::size_t matches_ = 0;
};

class Sniffer {
 public:
  Sniffer(Cutter& cutter, const ReadOptions& options, const Schema& declared)
      : cutter_(cutter), options_(options), separator_(options.separator) {
    if (options.header == false) return;
    for (const Field& field : declared) declared_.insert(lower_case(field.name));
  }

  CsvLayout run() {
    cutter_.skip_lines(options_.skip_lines.value_or(0), lines_only());
    take_separator_line();
    const Table table = read_head();
    if (table.size() > 0) return lay_out(table);
    // Only blank lines, unless a quote is never closed, which the cutter reports.
    for (Chunk rest; !(rest = cutter_.next(limits::block_bytes, table.dialect())).empty();) {
      if (Table(rest, table.dialect(), {}, false).size() > 0)
        fail(rest.first_line, "no header comes before this row");
    }
    return {.dialect = table.dialect()};
  }

 private:
  Dialect lines_only() const { return {.lone_cr = options_.lone_cr}; }

  [[noreturn]] void fail(std::uint64_t line, std::string_view message) const {
    throw Error(fmt::format("{}:{}: {}", cutter_.stream().name(), line, message));
  }

  /// Excel's `sep=;`.
  void take_separator_line() {
    const Chunk first = cutter_.peek(1, lines_only());
    const std::string_view line = first.view().substr(0, first.view().find_first_of("\r\n"));
    if (line.size() != 5 || !same_name(line.substr(0, 4), "sep=") || line[4] == '"') return;
    if (!separator_) separator_ = line[4];
    cutter_.skip_lines(1, lines_only());
  }

  Table split_by(char separator, bool spaced = false) const {
    const Dialect dialect{separator, options_.quoting, spaced, options_.lone_cr};
    return {head_, dialect, declared_, !options_.skip_lines && options_.header != false};
  }

  Table best_table() const {
    if (separator_) return split_by(*separator_);
    std::optional<Table> best;
    for (const char separator : usual_separators) {
      if (separator != ',' && head_.view().find(separator) == std::string_view::npos) continue;
      Table table = split_by(separator);
      // With one column, any separator will do, and the last is the usual one.
      if (!best || table.score() > best->score() || !std::get<0>(best->score())) best = std::move(table);
    }
    const auto is_decimal = [](const Row& row) {
      return row.width() == 1 || shown_decimal_mark(row.record.text) == ',';
    };
    const bool is_column_of_decimals = best->size() > 1 && best->header().width() == 1 &&
                                       std::ranges::count(best->body(), 2U, &Row::width) > 0 &&
                                       std::ranges::all_of(best->body(), is_decimal);
    return is_column_of_decimals ? split_by(';') : std::move(*best);
  }

  Table read_head() {
    for (std::size_t bytes = least_head_bytes;;) {
      head_ = cutter_.peek(bytes, lines_only());
      const bool may_have_more = cutter_.bytes_ahead() >= bytes;
      if (may_have_more && head_.lines < least_head_lines && bytes < sample_bytes) {
        bytes *= 2;
        continue;
      }
      Table table = best_table();
      // A pipe may so far have given only a title.
      const std::size_t rows_needed = options_.header == false ? 1 : declared_.empty() ? 2 : most_title_rows;
      const bool is_enough =
          table.matches() > 0 || table.size() >= rows_needed || bytes > limits::record_bytes;
      if (is_enough || (!may_have_more && !cutter_.read_more())) {
        return is_spaced(table) ? split_by(table.dialect().separator, true) : std::move(table);
      }
      if (may_have_more) bytes *= 2;
    }
  }

  static bool is_spaced(const Table& table) {
    if (table.size() == 0 || table.header().width() < 2) return false;
    for (std::size_t i = 1; i < table.header().width(); ++i) {
      if (!table.fields().spelling(table.header().record, i).starts_with(' ')) return false;
    }
    return true;
  }

  CsvLayout lay_out(const Table& table) {
    const Row& header = table.header();
    const std::uint64_t line = head_.first_line + header.record.line;
    if (header.width() > limits::columns) {
      fail(line, fmt::format("this row passes the limit of {} columns", limits::columns));
    }
    CsvLayout layout{.dialect = table.dialect()};
    layout.has_header = options_.header ? *options_.header : !table.starts_with_values();
    if (layout.has_header) check_header(table, line);
    layout.names = distinct_names(header, layout.has_header);
    layout.has_extra_separator =
        !table.body().empty() && std::ranges::all_of(table.body(), [&](const Row& row) {
          return row.width() == header.width() + 1 && row.cells.back().form == Form::null;
        });

    // Spreadsheets write bare separators for a blank row, and Tenon writes them for a row of NULLs.
    const bool is_from_spreadsheet = cutter_.stream().had_byte_order_mark() ||
                                     (layout.has_header && line > 1) ||
                                     header.record.text.data()[header.record.text.size()] == '\r' ||
                                     (layout.dialect.separator == ';' && !options_.separator);
    layout.skips_empty_rows = options_.skip_blank_rows.value_or(is_from_spreadsheet);

    const auto has_comma_number = [](const Row& row) {
      return std::ranges::any_of(
          row.cells, [](const Cell& cell) { return is_number_with_comma(trim_spaces(cell.text())); });
    };
    layout.may_have_decimal_commas =
        !options_.decimal_mark && (layout.dialect.separator == ';' || has_comma_number(header) ||
                                   std::ranges::any_of(table.body(), has_comma_number));
    if (layout.has_header) cutter_.skip_lines(header.next_line, lines_only());
    return layout;
  }

  void check_header(const Table& table, std::uint64_t line) const {
    const CsvRecord& header = table.header().record;
    if (!is_utf8(header.text)) fail(line, "the header " + not_utf8_message(header.text));
    if (header.text.find('\0') != std::string_view::npos) {
      fail(line, "the header has a NUL byte: this is not a text file, or needs encoding = 'utf-16'");
    }
    if (header.text.starts_with("{\"")) fail(line, "this is JSON, not a CSV header: set format = 'jsonl'");
    if (const auto broken = table.fields().broken_field(header)) {
      fail(line,
           fmt::format("in the header, {} goes on after its closing quote. If quotes are ordinary characters "
                       "here, set quote = ''",
                       printable(table.fields().spelling(header, *broken))));
    }
  }

  /// As DuckDB names them: `column2` where there is no name, and `a_1` for the second `a`.
  static std::vector<std::string> distinct_names(const Row& row, bool is_header) {
    std::vector<std::string> names;
    std::unordered_map<std::string, std::size_t> repeats;
    for (const Cell& cell : row.cells) {
      names.emplace_back(is_header ? trim_spaces(cell.text()) : "");
      repeats[lower_case(names.back())] = 0;
    }
    Names given;
    for (std::size_t i = 0; i < names.size(); ++i) {
      const bool is_unnamed = names[i].empty();
      if (!is_unnamed && given.insert(lower_case(names[i])).second) continue;
      const std::string stem = is_unnamed ? fmt::format("column{}", i) : names[i];
      names[i] = stem;
      while (!repeats.emplace(lower_case(names[i]), 0).second) {
        names[i] = fmt::format("{}_{}", stem, ++repeats[lower_case(stem)]);
      }
    }
    return names;
  }

  Cutter& cutter_;
  const ReadOptions& options_;
  std::optional<char> separator_;
  /// In lower case.
  Names declared_;
  Chunk head_;
};

}  // namespace

CsvLayout read_csv_layout(Cutter& cutter, const ReadOptions& options, const Schema& declared) {
  return Sniffer(cutter, options, declared).run();
}

}  // namespace tenon::format
