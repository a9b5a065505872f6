#include "format/table_writer.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>

#include "base/names.h"
#include "data/text.h"

namespace tenon::format {
namespace {

constexpr std::size_t widest_cell = 80;
/// Text is cut this far before a column is left out.
constexpr std::size_t narrowest_cut = 12;
/// A space on each side, and the line to the right.
constexpr std::size_t cell_margin = 3;
constexpr std::string_view ellipsis = "…";

// These would reorder or break the line that they stand in.
bool moves_text(utf8proc_int32_t code) {
  return (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

TableWriter::TableWriter(const Schema& schema, std::size_t max_width, std::size_t rows_to_measure)
    : max_width_(max_width), rows_to_measure_(rows_to_measure) {
  for (const Field& field : schema) {
    headings_.push_back({.name = make_cell(printable(field.name, field.name.size()), widest_cell),
                         .right_aligned = field.type.is_number(),
                         .may_be_cut = field.type.kind() == Kind::string || field.type.is_nested()});
  }
}

// The text has no control characters.
TableWriter::Cell TableWriter::make_cell(std::string_view text, std::size_t max_width) {
  Cell cell;
  Cell before_ellipsis;
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                                    static_cast<utf8proc_ssize_t>(text.size()), &code);
    const bool is_shown = bytes > 0 && !moves_text(code);
    const std::string_view character = text.substr(0, bytes > 0 ? static_cast<std::size_t>(bytes) : 1);
    const std::size_t width = is_shown ? static_cast<std::size_t>(utf8proc_charwidth(code)) : 1;
    if (cell.width < max_width && cell.width + width >= max_width) before_ellipsis = cell;
    if (cell.width + width > max_width)
      return {before_ellipsis.text.append(ellipsis), before_ellipsis.width + 1};
    cell.text += is_shown ? character : "�";
    cell.width += width;
    text.remove_prefix(character.size());
  }
  return cell;
}

std::string TableWriter::add(const Batch& batch) {
  constexpr std::size_t most_bytes_shown = 8 * widest_cell;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    for (std::size_t i = 0; i < headings_.size(); ++i) {
      Cell cell = make_cell(printable(value_text(*batch.columns[i], row), most_bytes_shown), widest_cell);
      headings_[i].widest_value = std::max(headings_[i].widest_value, cell.width);
      waiting_.push_back(std::move(cell));
    }
  }
  rows_ += batch.rows;
  return rows_ < rows_to_measure_ || waiting_.empty() ? "" : draw_waiting_rows();
}

std::string TableWriter::finish() {
  std::string out = draw_waiting_rows();
  draw_rule("└", "┴", "┘", out);
  out += fmt::format("{} {}", rows_, rows_ == 1 ? "row" : "rows");
  if (std::ranges::find(shown_, Shown::gap, &Shown::column) != shown_.end()) {
    out += fmt::format(", {} of {} columns shown (--format csv gives them all)", shown_.size() - 1,
                       headings_.size());
  }
  return out + '\n';
}

std::vector<TableWriter::Shown> TableWriter::fit() const {
  const auto full_width = [&](std::size_t column) {
    return std::max({headings_[column].name.width, headings_[column].widest_value, std::size_t{1}});
  };
  std::vector<Shown> narrowest;
  std::size_t used = 1;
  for (std::size_t i = 0; i < headings_.size(); ++i) {
    const std::size_t uncut = headings_[i].may_be_cut ? 0 : headings_[i].widest_value;
    narrowest.push_back({i, std::max(uncut, std::min(full_width(i), narrowest_cut))});
    used += narrowest.back().width + cell_margin;
  }

  std::vector<Shown> shown = narrowest;
  if (used > max_width_ && shown.size() > 1) {
    // Columns are taken from the two ends by turns. The first is shown whatever the width.
    std::size_t left = 1;
    std::size_t right = shown.size();
    used = 1 + shown.front().width + Shown().width + (2 * cell_margin);
    for (bool from_right = true;; from_right = !from_right) {
      const std::size_t more = shown[from_right ? right - 1 : left].width + cell_margin;
      if (used + more > max_width_) break;
      used += more;
      from_right ? --right : ++left;
    }
    shown.resize(left);
    shown.emplace_back();
    shown.insert(shown.end(), narrowest.begin() + static_cast<std::ptrdiff_t>(right), narrowest.end());
  }

  // What room is left is shared evenly among the columns that were cut.
  for (std::size_t width = narrowest_cut; width < widest_cell; ++width) {
    for (Shown& one : shown) {
      if (used < max_width_ && one.column != Shown::gap && one.width == width &&
          width < full_width(one.column)) {
        ++one.width;
        ++used;
      }
    }
  }
  return shown;
}

bool TableWriter::outgrown(const std::vector<Shown>& wanted) const {
  return !std::ranges::equal(shown_, wanted, [&](const Shown& now, const Shown& then) {
    if (now.column != then.column) return false;
    // Text that is already cut on a full screen is not worth a new heading.
    const bool stays_cut = now.column != Shown::gap && headings_[now.column].may_be_cut &&
                           now.width >= narrowest_cut && then.width < headings_[now.column].widest_value;
    return then.width <= now.width || stays_cut;
  });
}

std::string TableWriter::draw_waiting_rows() {
  std::string out;
  if (std::vector<Shown> wanted = fit(); outgrown(wanted)) {
    if (!shown_.empty()) draw_rule("└", "┴", "┘", out);
    shown_ = std::move(wanted);
    std::vector<Cell> names;
    for (const Heading& heading : headings_) names.push_back(heading.name);
    draw_rule("┌", "┬", "┐", out);
    draw_row(names.data(), out);
    draw_rule("├", "┼", "┤", out);
  }
  for (std::size_t at = 0; at < waiting_.size(); at += headings_.size()) draw_row(&waiting_[at], out);
  waiting_.clear();
  return out;
}

void TableWriter::draw_rule(const char* left, const char* middle, const char* right, std::string& out) const {
  for (const Shown& shown : shown_) {
    out += &shown == shown_.data() ? left : middle;
    for (std::size_t i = 0; i < shown.width + 2; ++i) out += "─";
  }
  out.append(right).append("\n");
}

void TableWriter::draw_row(const Cell* cells, std::string& out) const {
  for (const Shown& shown : shown_) {
    out += "│ ";
    if (shown.column == Shown::gap) {
      out.append(ellipsis).append(" ");
      continue;
    }
    const Cell& whole = cells[shown.column];
    const Cell cell = whole.width <= shown.width ? whole : make_cell(whole.text, shown.width);
    const std::size_t spaces = shown.width - cell.width;
    const std::size_t before = headings_[shown.column].right_aligned ? spaces : 0;
    out.append(before, ' ').append(cell.text).append(spaces - before + 1, ' ');
  }
  out += "│\n";
}

}  // namespace tenon::format
