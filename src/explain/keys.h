#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "explain/joins.h"

// Keys as people see them, and the ways in which two of them can be meant as one.
namespace tenon::explain {

/// The text of each part.
using KeyText = std::vector<std::string>;

/// Numbers the keys of one join, from 0.
class KeyBook {
 public:
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  explicit KeyBook(const JoinView& join);

  /// With `may_add` false, a new key is `none`.
  std::uint32_t number(std::span<const ColumnPtr> parts, std::size_t row, bool may_add = true);
  std::size_t size() const { return texts_.size(); }
  const KeyText& operator[](std::uint32_t key) const { return texts_[key]; }

 private:
  std::unordered_map<std::string, std::uint32_t> numbers_;
  /// For each part: whether it is a number that is compared in two pieces, of which the first shows it.
  std::vector<bool> is_split_;
  std::vector<KeyText> texts_;
  Buffer<char> bytes_;
};

/// Safe for a message, in quotes.
std::string shown(const KeyText& key);

/// The same for keys that differ only in case, in spaces at their ends, or in leading zeros.
std::string likeness(const KeyText& key);

/// For two keys of one likeness: `case and leading zeros`.
std::string difference(const KeyText& a, const KeyText& b);
/// The condition under which they would match. `a` is of `side`, and `b` of `other`.
std::string mended_condition(const JoinView& join, std::size_t side, const KeyText& a, std::size_t other,
                             const KeyText& b);

/// Whether a part is a long number that a spreadsheet has rounded, as in `1.23E+15`.
bool is_mangled(const KeyText& key);

}  // namespace tenon::explain
