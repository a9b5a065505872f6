#include "explain/keys.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <utf8proc.h>

#include <array>
#include <bit>

#include "base/names.h"
#include "data/compare.h"
#include "data/text.h"

namespace tenon::explain {
namespace {

constexpr std::string_view no_break_space = "\u00A0";

std::string trimmed(std::string_view text) {
  const auto space_at_start = [&] {
    return text.starts_with(no_break_space) ? 2U : text.starts_with(' ') ? 1U : 0U;
  };
  const auto space_at_end = [&] {
    return text.ends_with(no_break_space) ? 2U : text.ends_with(' ') ? 1U : 0U;
  };
  while (space_at_start() > 0) text.remove_prefix(space_at_start());
  while (space_at_end() > 0) text.remove_suffix(space_at_end());
  return std::string(text);
}

std::string lowered(std::string_view text) {
  std::string lower;
  std::array<utf8proc_uint8_t, 4> bytes{};
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const auto size =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
    if (size <= 0) break;
    lower.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(utf8proc_tolower(code), bytes.data()));
    text.remove_prefix(static_cast<std::size_t>(size));
  }
  return lower;
}

std::string without_zeros(std::string_view text) {
  return std::string(text.substr(std::min(text.find_first_not_of('0'), text.size())));
}

struct Mend {
  std::string_view difference;
  std::string_view sql;
  std::string (*apply)(std::string_view);
};

/// In the order in which they apply. A set of them is a mask.
constexpr std::array<Mend, 3> mends = {{
    {"spaces", "trim({})", trimmed},
    {"case", "lower({})", lowered},
    {"leading zeros", "ltrim({}, '0')", without_zeros},
}};
constexpr unsigned all_mends = (1U << mends.size()) - 1;

std::string mended(std::string text, unsigned chosen) {
  for (std::size_t i = 0; i < mends.size(); ++i) {
    if ((chosen >> i & 1U) != 0) text = mends[i].apply(text);
  }
  return text;
}

unsigned fewest_mends(const std::string& a, const std::string& b) {
  unsigned best = all_mends;
  for (unsigned chosen = 0; chosen < all_mends; ++chosen) {
    if (std::popcount(chosen) < std::popcount(best) && mended(a, chosen) == mended(b, chosen)) best = chosen;
  }
  return best;
}

// A column of numbers is read as text only while it is compared with text, which it no longer is in a
// function.
std::string as_text(const std::string& sql, std::string_view example) {
  const bool is_number = example.find_first_not_of("0123456789") == std::string_view::npos;
  return is_number && (example == "0" || !example.starts_with('0')) ? fmt::format("CAST({} AS STRING)", sql)
                                                                    : sql;
}

}  // namespace

KeyBook::KeyBook(const JoinView& join) {
  for (const plan::KeyPart& part : join.sides[0].key)
    is_split_.push_back(!part.value->arguments.empty() && part.value->name == "comparable" &&
                        part.value->arguments[0]->type.is_number());
}

std::uint32_t KeyBook::number(std::span<const ColumnPtr> parts, std::size_t row, bool may_add) {
  bytes_.clear();
  for (const ColumnPtr& part : parts) append_key_bytes(*part, row, bytes_);
  std::string bytes(bytes_.begin(), bytes_.end());
  if (const auto known = numbers_.find(bytes); known != numbers_.end()) return known->second;
  if (!may_add) return none;
  KeyText& text = texts_.emplace_back();
  for (std::size_t i = 0; i < parts.size(); ++i)
    text.push_back(value_text(is_split_[i] ? *parts[i]->children[0] : *parts[i], row));
  return numbers_[std::move(bytes)] = static_cast<std::uint32_t>(texts_.size() - 1);
}

std::string shown(const KeyText& key) {
  std::string text;
  for (const std::string& part : key)
    text += fmt::format("{}\"{}\"", text.empty() ? "" : ", ", printable(part));
  return key.size() == 1 ? text : "(" + text + ")";
}

std::string likeness(const KeyText& key) {
  std::string text;
  for (const std::string& part : key) text.append(mended(part, all_mends)).push_back('\xFF');
  return text;
}

std::string difference(const KeyText& a, const KeyText& b) {
  unsigned needed = 0;
  for (std::size_t part = 0; part < a.size(); ++part) needed |= fewest_mends(a[part], b[part]);
  std::string text;
  for (std::size_t i = 0; i < mends.size(); ++i) {
    if ((needed >> i & 1U) != 0) text.append(text.empty() ? "" : " and ").append(mends[i].difference);
  }
  return text;
}

std::string mended_condition(const JoinView& join, std::size_t side, const KeyText& a, std::size_t other,
                             const KeyText& b) {
  std::string condition;
  for (std::size_t part = 0; part < a.size(); ++part) {
    const unsigned needed = fewest_mends(a[part], b[part]);
    if (needed == 0) continue;
    std::array sql = {as_text(join.key_part(side, part), a[part]),
                      as_text(join.key_part(other, part), b[part])};
    if (other < side) std::swap(sql[0], sql[1]);
    for (std::size_t i = 0; i < mends.size(); ++i) {
      if ((needed >> i & 1U) == 0) continue;
      for (std::string& text : sql) text = fmt::format(fmt::runtime(mends[i].sql), text);
    }
    condition += fmt::format("{}{} = {}", condition.empty() ? "" : " AND ", sql[0], sql[1]);
  }
  return condition;
}

// As it was written, or as it is printed once it has been read as a DOUBLE: six digits at most, and then
// zeros.
bool is_mangled(const KeyText& key) {
  static const RE2 rounded(R"([1-9]([.,][0-9]{1,5})?([eE]\+?(1[1-9]|[2-3][0-9]))|[1-9][0-9]{5}0{6,}\.0)");
  return std::ranges::any_of(key, [](const std::string& part) {
    // A code such as 1E12 is no spreadsheet's work.
    return part.find_first_of(".,+") != std::string::npos && RE2::FullMatch(part, rounded);
  });
}

}  // namespace tenon::explain
