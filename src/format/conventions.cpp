#include "format/conventions.h"

#include <algorithm>

#include "base/limits.h"
#include "base/names.h"
#include "format/json_scan.h"

namespace tenon::format {
namespace {

/// How much of the first rows to search for a date such as `03/04/2025`, before keeping any.
constexpr std::size_t glance_bytes = 4096;

bool may_need_date_order(std::string_view text) {
  for (std::size_t at = 1; at < text.size(); ++at) {
    if ((text[at] != '/' && text[at] != '-') || !is_digit(text[at - 1])) continue;
    if (at >= 3 && is_digit(text[at - 2]) && is_digit(text[at - 3])) {
      at += 4;  // A year comes first.
    } else if (at + 3 < text.size() && (text[at + 2] == text[at] || text[at + 3] == text[at])) {
      return true;
    }
  }
  return false;
}

std::optional<DateOrder> order_shown_in(Cell cell) {
  if (cell.form != Form::nested) {
    const auto date = parse_local_date(trim_spaces(cell.text()));
    return date ? date->shown_order() : std::nullopt;
  }
  std::optional<DateOrder> order;
  Scratch scratch;
  scratch.reset(cell.size);
  json::for_each_item(cell, scratch, [&](Cell /*key*/, Cell value) {
    if (!order) order = order_shown_in(value);
  });
  return order;
}

}  // namespace

Conventions::Conventions(Cutter& cutter, const Records& records, const ReadOptions& options)
    : stream_(cutter.stream()), records_(records), options_(options), lines_above_(cutter.line() - 1) {
  const Chunk first = cutter.peek(std::min(glance_bytes, cutter.bytes_ahead()), records.dialect());
  const bool raises_question = records.may_have_decimal_commas() || may_need_date_order(first.view());
  if (raises_question && stream_.bytes().reopen() == nullptr)
    kept_ = cutter.peek(sample_bytes, records.dialect());
}

void Conventions::read_again(FunctionRef<bool(const Chunk&)> use) const {
  auto bytes = stream_.bytes().reopen();
  if (bytes == nullptr) {
    use(kept_);
    return;
  }
  Cutter cutter(TextStream(stream_.name(), std::move(bytes), options_));
  cutter.skip_lines(lines_above_, records_.dialect());
  for (std::size_t size = glance_bytes;; size = std::min(2 * size, limits::block_bytes)) {
    const Chunk chunk = cutter.next(size, records_.dialect());
    if (chunk.empty() || !use(chunk)) return;
  }
}

void Conventions::find_marks() const {
  std::map<std::string, Marks> found;
  const auto look_at = [&](std::string_view column, Cell cell) {
    const std::string_view text = trim_spaces(cell.text());
    const char shown = shown_decimal_mark(text);
    if (shown == 0 && !is_number_with_comma(text)) return;
    Marks& marks = found[lower_case(column)];
    if (marks.first_shown == 0) marks.first_shown = shown;
    if (shown == ',' && !text.substr(0, text.size() - 1).ends_with(',')) marks.shows_comma_clearly = true;
    if (shown == 0) marks.has_unclear_comma = true;
  };
  std::size_t bytes = 0;
  read_again([&](const Chunk& chunk) {
    records_.visit(chunk, look_at);
    bytes += chunk.text.size();
    return bytes < sample_bytes;
  });
  marks_ = std::move(found);
}

NumberStyle Conventions::number_style(std::string_view column) const {
  if (options_.decimal_mark) return {.mark = *options_.decimal_mark, .is_settled = true};
  const char separator = records_.dialect().separator;
  const NumberStyle open{.mark = separator == ',' ? '.' : '\0'};
  if (!records_.may_have_decimal_commas()) return open;

  const std::scoped_lock lock(mutex_);
  if (!marks_) find_marks();
  const auto found = marks_->find(lower_case(column));
  const Marks own = found == marks_->end() ? Marks{} : found->second;
  const bool file_has_points =
      std::ranges::any_of(*marks_, [](const auto& entry) { return entry.second.first_shown == '.'; });
  const bool file_has_commas = std::ranges::any_of(*marks_, [&](const auto& entry) {
    return entry.second.shows_comma_clearly || (entry.second.first_shown == ',' && separator == ';');
  });
  const auto settled = [](char mark) { return NumberStyle{.mark = mark, .is_settled = true}; };

  if (separator == ',') {
    // Commas in a file that they also separate are more often those of a list.
    if (own.shows_comma_clearly && !file_has_points) return settled(',');
    return own.first_shown == '.' ? settled('.') : open;
  }
  if (own.first_shown != 0) return settled(own.first_shown);
  if (file_has_commas) return file_has_points ? open : settled(',');
  // Files have semicolons because their numbers have commas.
  return separator == ';' && own.has_unclear_comma && !file_has_points ? NumberStyle{.mark = ','} : open;
}

void Conventions::note_orders(const Chunk& chunk) const {
  records_.visit(chunk, [&](std::string_view column, Cell cell) {
    const auto shown = order_shown_in(cell);
    if (!shown) return;
    orders_.first_shown.try_emplace(lower_case(column), *shown);
    (shown == DateOrder::day_first ? orders_.has_day_first : orders_.has_month_first) = true;
  });
}

std::optional<DateOrder> Conventions::date_order(std::string_view column, const Chunk* current) const {
  if (options_.date_order) return options_.date_order;
  const std::scoped_lock lock(mutex_);
  const std::string key = lower_case(column);
  if (const auto known = answers_.find(key); known != answers_.end()) return known->second;

  // What one column's search finds serves the others, or a wide file would be read once for each.
  if (!orders_.first_shown.contains(key) && !has_read_all_) {
    read_again([&](const Chunk& chunk) {
      note_orders(chunk);
      return !orders_.first_shown.contains(key);
    });
    has_read_all_ = !orders_.first_shown.contains(key);
  }
  if (current != nullptr && !orders_.first_shown.contains(key) && stream_.bytes().reopen() == nullptr)
    note_orders(*current);
  if (const auto own = orders_.first_shown.find(key); own != orders_.first_shown.end())
    return answers_[key] = own->second;
  if (orders_.has_day_first == orders_.has_month_first) return answers_[key] = std::nullopt;
  return answers_[key] = orders_.has_day_first ? DateOrder::day_first : DateOrder::month_first;
}

}  // namespace tenon::format
