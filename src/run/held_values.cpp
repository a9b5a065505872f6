#include "run/held_values.h"

#include <algorithm>
#include <numeric>

namespace tenon::run {
namespace {

/// The name of a NULL. As a double it is a NaN that no arithmetic gives, and as an integer it is seldom seen.
constexpr RowAddress null_word = 0x7FF4'0000'0000'0001;

Buffer<RowAddress> words_of(const Column& values) {
  Buffer<RowAddress> words(values.size);
  if (values.type.layout() == Layout::byte) {
    std::copy_n(values.values<std::uint8_t>(), values.size, words.data());
  } else {
    std::copy_n(values.values<RowAddress>(), values.size, words.data());
  }
  return words;
}

template <class T>
void write_values(std::span<const RowAddress> words, Column& out) {
  T* values = out.resize<T>(words.size());
  for (std::size_t row = 0; row < words.size(); ++row) {
    values[row] = words[row] == null_word ? 0 : static_cast<T>(words[row]);
    if (words[row] == null_word) out.set_null(row);
  }
}

ColumnPtr column_of(const Type& type, std::span<const RowAddress> words) {
  auto column = make_column(type);
  if (type.layout() == Layout::byte) {
    write_values<std::uint8_t>(words, *column);
  } else {
    write_values<std::uint64_t>(words, *column);
  }
  return column;
}

}  // namespace

HeldValues::HeldValues(std::span<const expr::ExprPtr> expressions, bool names_each_row,
                       std::size_t further_columns)
    : names_each_row_(names_each_row), columns_(expressions.size() + further_columns), store_(columns_) {
  if (expressions.size() != 1 || names_each_row) return;
  const Type& type = expressions[0]->type;
  if (type.layout() == Layout::byte || type.layout() == Layout::word) word_type_ = type;
}

Buffer<RowAddress> HeldValues::keep(Batch values, RowStore::VisitAddresses held) {
  const std::size_t rows = values.rows;
  if (values.columns.empty() && !names_each_row_) return {};
  if (word_type_) {
    const Column& column = *values.columns[0];
    Buffer<RowAddress> words = words_of(column);
    if (std::ranges::find(words, null_word) == words.end()) {
      for (std::size_t row = 0; column.may_have_nulls() && row < rows; ++row) {
        if (column.is_null(row)) words[row] = null_word;
      }
      return words;
    }
    move_to_store(held);
  }
  return addresses_from(store_.append(std::move(values)), rows);
}

// A value has come whose word stands for NULL, so from now on all values get addresses.
void HeldValues::move_to_store(RowStore::VisitAddresses held) {
  Buffer<RowAddress> words;
  held([&](RowAddress& word) { words.push_back(word); });
  RowAddress next = store_.append({words.size(), {column_of(*word_type_, words)}});
  held([&](RowAddress& word) { word = next++; });
  word_type_.reset();
}

HeldValues::View HeldValues::view() const {
  View view;
  view.word_type_ = word_type_;
  view.store_ = store_.view();
  return view;
}

std::vector<ColumnPtr> HeldValues::View::gather(std::span<const RowAddress> rows) const {
  if (word_type_) return {column_of(*word_type_, rows)};
  return store_.gather(rows).columns;
}

void HeldValues::collect_if_due(RowStore::VisitAddresses held) {
  if (store_.wants_collection()) store_.collect(held);
}

Buffer<RowAddress> addresses_from(RowAddress first, std::size_t rows) {
  Buffer<RowAddress> addresses(rows);
  std::iota(addresses.begin(), addresses.end(), first);
  return addresses;
}

}  // namespace tenon::run
