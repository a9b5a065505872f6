#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "format/cell.h"
#include "format/scan.h"

namespace tenon::format {

/// One record of a CsvFields.
struct CsvRecord {
  /// The number of its first field among all.
  std::uint32_t first = 0;
  std::uint32_t width = 0;
  /// With no line end.
  std::string_view text;
  /// Counted from the text's first, which is 0.
  std::uint32_t line = 0;
};

/// Padded CSV text, split into fields. An unfinished record at its end is left out.
class CsvFields {
 public:
  CsvFields(std::string_view text, const Dialect& dialect)
      : text_(text.data()), spaced_(dialect.spaced), index_(index_fields(text, dialect)) {}

  /// Visits the records in order, while that returns true.
  template <class Visit>
  void for_each_record(Visit visit) const {
    const std::uint32_t* const ends = index_.ends.data();
    const std::uint32_t* inner_line = index_.inner_lines.begin();
    const std::uint32_t* const inner_lines_end = index_.inner_lines.end();
    const char* const text = text_;
    std::uint32_t first = 0;
    std::uint32_t line = 0;
    for (const std::uint32_t last : index_.records) {
      const std::uint32_t begin = ends[first] + 1;
      const std::uint32_t end = without_cr(text, begin, ends[last]);
      if (!visit(CsvRecord{first, last - first, {text + begin, end - begin}, line})) return;
      for (++line; inner_line != inner_lines_end && *inner_line < end; ++inner_line) ++line;
      first = last;
    }
  }

  std::size_t record_count() const { return index_.records.size(); }

  /// Whether every record is one line of so many fields; with `none_empty`, also that none may have only
  /// empty ones.
  bool is_grid(std::size_t width, bool none_empty) const;

  /// Of a grid.
  std::string_view record_text(std::size_t record, std::size_t width) const {
    const std::uint32_t begin = index_.ends[record * width] + 1;
    return {text_ + begin, text_ + without_cr(text_, begin, index_.ends[(record + 1) * width])};
  }

  /// One field of some records of a grid, if it stands in the text as it is.
  std::optional<PlainCells> plain_cells(std::size_t first_record, std::size_t count, std::size_t field,
                                        std::size_t width) const {
    if (index_.has_quotes || spaced_ || (index_.has_crlfs && field + 1 == width)) return std::nullopt;
    return PlainCells{text_, index_.ends.data() + (first_record * width) + field, width, count};
  }

  /// One field of several records, given by their `first`s. It takes at most their size of scratch.
  void get_cells(std::span<const std::uint32_t> firsts, std::size_t field, bool is_last, Scratch& scratch,
                 Cell* cells) const;

  Cell cell(const CsvRecord& record, std::size_t field, Scratch& scratch) const {
    Cell cell;
    get_cells({&record.first, 1}, field, field + 1 == record.width, scratch, &cell);
    return cell;
  }

  /// A field as it is written, with its quotes.
  std::string_view spelling(const CsvRecord& record, std::size_t field) const;

  bool may_have_broken_fields() const { return index_.has_text_after_quotes; }

  /// The first field that has more than spaces after its closing quote. It may have swallowed the rows after
  /// it.
  std::optional<std::size_t> broken_field(const CsvRecord& record) const;

 private:
  void unquote(std::span<Cell> cells, Scratch& scratch) const;

  const char* text_;
  bool spaced_;
  FieldIndex index_;
};

}  // namespace tenon::format
