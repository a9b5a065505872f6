#include "data/saved_values.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/utf8.h"
#include "data/text_parse.h"

namespace tenon {
namespace {

/// A window's bound may lie beyond the year 9999, and the calendar reaches a million years.
constexpr std::int64_t most_days = 365'000'000;

template <class T>
bool are_within(const Column& column, T least, T greatest) {
  return std::ranges::all_of(std::span(column.values<T>(), column.size),
                             [=](T value) { return value >= least && value <= greatest; });
}

bool are_utf8(const Column& texts) {
  const std::span words(texts.values<std::uint64_t>(), texts.data.size() / sizeof(std::uint64_t));
  std::uint64_t all_bits = 0;
  for (const std::uint64_t word : words) all_bits |= word;
  for (const char byte : std::span(texts.data).subspan(words.size_bytes()))
    all_bits |= static_cast<unsigned char>(byte);
  if ((all_bits & 0x8080'8080'8080'8080) == 0) return true;
  for (std::size_t row = 0; row < texts.size; ++row) {
    for (std::string_view rest = texts.text(row); !rest.empty();) {
      const std::size_t bytes = character_bytes(rest);
      if (bytes == 0) return false;
      rest.remove_prefix(bytes);
    }
  }
  return true;
}

bool has_values_of(const Type& type, const Column& column) {
  // Types that hold their values alike stand in for each other, but a column is printed by its own.
  if (column.type.kind() != type.kind() && !has_values_of(column.type, column)) return false;
  switch (type.kind()) {
    case Kind::null:
    case Kind::boolean: return are_within<std::uint8_t>(column, 0, 1);
    case Kind::decimal: return are_within(column, value_range(type).least, value_range(type).greatest);
    case Kind::date: return are_within(column, -most_days, most_days);
    case Kind::time: return are_within<std::int64_t>(column, 0, ns_per_day);
    case Kind::string: return are_utf8(column);
    default: break;
  }
  return std::ranges::equal(type.children(), column.children, [](const Field& field, const auto& child) {
    return has_values_of(field.type, *child);
  });
}

}  // namespace

bool have_same_layout(const Type& a, const Type& b) {
  return a.layout() == b.layout() &&
         std::ranges::equal(a.children(), b.children(), have_same_layout, &Field::type, &Field::type);
}

void require_values_of(const Type& type, const Column* column) {
  ByteReader::require(column != nullptr && have_same_layout(type, column->type) &&
                      has_values_of(type, *column));
}

}  // namespace tenon
