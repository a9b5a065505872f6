#include "format/csv_fields.h"

#include <algorithm>

namespace tenon::format {
namespace {

/// The place of the quote that closes a field which starts with one.
std::size_t closing_quote(std::string_view field) {
  std::size_t at = field.find('"', 1);
  while (at + 1 < field.size() && field[at + 1] == '"') at = field.find('"', at + 2);
  return at;
}

Cell undoubled(std::string_view text, Scratch& scratch) {
  char* out = scratch.next();
  for (std::size_t at = 0; at < text.size(); at += text[at] == '"' ? 2 : 1) *out++ = text[at];
  return scratch.keep(out, Form::field);
}

}  // namespace

bool CsvFields::is_grid(std::size_t width, bool none_empty) const {
  std::size_t fields = 0;
  for (const std::uint32_t last : index_.records) {
    fields += width;
    if (last != fields) return false;
    if (none_empty && index_.ends[last] - index_.ends[last - width] <= width + 1) return false;
  }
  return index_.inner_lines.empty();
}

void CsvFields::get_cells(std::span<const std::uint32_t> firsts, std::size_t field, bool is_last,
                          Scratch& scratch, Cell* cells) const {
  const std::uint32_t* const ends = index_.ends.data() + field;
  const char* const text = text_;
  const bool spaced = spaced_ && field > 0;
  const auto fill = [&](auto trim) {
    Cell* out = cells;
    for (const std::uint32_t first : firsts) {
      std::uint32_t begin = ends[first] + 1;
      std::uint32_t end = ends[first + 1];
      trim(begin, end);
      *out++ = {.start = text + begin, .size = end - begin, .form = end == begin ? Form::null : Form::field};
    }
  };
  if (is_last || spaced) {
    fill([&](std::uint32_t& begin, std::uint32_t& end) {
      if (is_last) end = without_cr(text, begin, end);
      if (spaced && begin < end && text[begin] == ' ') ++begin;
    });
  } else {
    fill([](std::uint32_t&, std::uint32_t&) {});
  }
  if (index_.has_quotes) unquote({cells, firsts.size()}, scratch);
}

void CsvFields::unquote(std::span<Cell> cells, Scratch& scratch) const {
  if (!index_.has_doubled_quotes && !index_.has_text_after_quotes) {
    for (Cell& cell : cells) {
      const std::uint32_t quotes = *cell.start == '"' ? 1 : 0;
      cell.start += quotes;
      cell.size -= 2 * quotes;
    }
    return;
  }
  for (Cell& cell : cells) {
    if (*cell.start != '"') continue;
    const std::size_t first_inner = cell.text().find('"', 1);
    const std::size_t closing = first_inner + 1 == cell.size ? first_inner : closing_quote(cell.text());
    cell = make_cell(cell.start + 1, cell.start + closing, Form::field);
    if (closing != first_inner) cell = undoubled(cell.text(), scratch);
  }
}

std::string_view CsvFields::spelling(const CsvRecord& record, std::size_t field) const {
  const std::uint32_t begin = index_.ends[record.first + field] + 1;
  const std::uint32_t end = index_.ends[record.first + field + 1];
  return {text_ + begin, text_ + (field + 1 == record.width ? without_cr(text_, begin, end) : end)};
}

std::optional<std::size_t> CsvFields::broken_field(const CsvRecord& record) const {
  if (!may_have_broken_fields()) return std::nullopt;
  for (std::size_t field = 0; field < record.width; ++field) {
    std::string_view text = spelling(record, field);
    if (spaced_ && field > 0 && text.starts_with(' ')) text.remove_prefix(1);
    if (text.starts_with('"') && text.find_first_not_of(' ', closing_quote(text) + 1) != text.npos)
      return field;
  }
  return std::nullopt;
}

}  // namespace tenon::format
