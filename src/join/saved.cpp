#include "join/saved.h"

namespace tenon::join {
namespace {

bool are_windows_of_one_row(const Windows& windows, WindowRange range) {
  return !range.empty() && is_finite(range.first) && is_finite(range.last) &&
         Int128{range.last} - range.first < windows.per_row();
}

bool is_possible(const Rules& rules, const Record& record) {
  using enum Record::Kind;
  const bool has_row = record.row != no_row;
  if (rules.enriches()) {
    if (record.side == left) return has_row && (record.kind == row || record.kind == answer);
    return record.kind == row && record.partner == no_row;
  }
  if (rules.follows_arrival())
    return record.kind == row ? has_row : record.kind == matched_key && rules.one_to_one;
  if (rules.family != Family::window) return record.kind == row && has_row && record.window == record.time;
  if (record.kind == row)
    return has_row && are_windows_of_one_row(rules.windows, {record.window, record.time});
  return record.kind == matched_window;
}

}  // namespace

void require_possible(const Rules& rules, const Record& record) {
  ByteReader::require(is_possible(rules, record));
}

void require_possible(const Windows& windows, WindowRange of_one_row) {
  ByteReader::require(are_windows_of_one_row(windows, of_one_row));
}

}  // namespace tenon::join
