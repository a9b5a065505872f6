#include "join/keyed_list.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

namespace tenon::join {
namespace {

/// Ids grow with the number of rows. With this much room for each half, a long list is seldom written again.
constexpr int least_low_bits = 20;
constexpr std::size_t least_word_bytes = 5;

std::size_t bytes_for(std::uint64_t value) {
  return (static_cast<std::size_t>(std::bit_width(value)) + 7) / 8;
}

std::uint64_t mask_of(std::size_t bits) { return bits == 0 ? 0 : ~std::uint64_t{0} >> (64 - bits); }

std::uint64_t union_of(std::span<const std::uint64_t> words) {
  return std::reduce(words.begin(), words.end(), std::uint64_t{0}, std::bit_or());
}

/// It writes past the row's end.
void write_row(std::uint8_t* start, std::size_t key_bytes, Key key, std::uint64_t word) {
  std::memcpy(start, &key, sizeof(key));
  std::memcpy(start + key_bytes, &word, sizeof(word));
}

}  // namespace

auto KeyedList::Layout::holding(Key all_keys, RowId all_rows) -> Layout {
  assert(all_rows >> 63 == 0);
  const std::size_t key_bytes = bytes_for(all_keys);
  const int low_bits = std::max<int>(std::bit_width(static_cast<std::uint32_t>(all_rows)), least_low_bits);
  Layout layout{.key_bytes = key_bytes, .low_bits = low_bits};
  const std::size_t word_bytes = std::max(bytes_for(layout.word_of(all_rows, 1)), least_word_bytes);
  layout.bytes = key_bytes + word_bytes;
  layout.key_mask = mask_of(8 * key_bytes);
  layout.word_mask = mask_of(8 * word_bytes);
  layout.low_mask = mask_of(static_cast<std::size_t>(low_bits));
  return layout;
}

void KeyedList::append(std::span<const Key> keys, std::span<const RowId> rows,
                       std::span<const std::uint8_t> matched) {
  assert(keys.size() == rows.size() && keys.size() == matched.size());
  make_fit(union_of(keys), union_of(rows));
  const Layout layout = layout_;
  std::uint8_t* out = bytes_.room(keys.size() * layout.bytes);
  for (std::size_t i = 0; i < keys.size(); ++i, out += layout.bytes)
    write_row(out, layout.key_bytes, keys[i], layout.word_of(rows[i], matched[i]));
  bytes_.set_end(out);
  size_ += keys.size();
}

void KeyedList::rename(std::size_t position, RowId row) {
  make_fit(0, row);
  const std::uint64_t word = layout_.word_of(row, view()[position].is_matched() ? 1 : 0);
  std::memcpy(view().start(position) + layout_.key_bytes, &word, layout_.bytes - layout_.key_bytes);
}

void KeyedList::make_fit(Key all_keys, RowId all_rows) {
  if ((all_keys & ~all_keys_) == 0 && (all_rows & ~all_rows_) == 0) return;
  const Layout wider = Layout::holding(all_keys_ | all_keys, all_rows_ | all_rows);
  if (wider != layout_) {
    bytes_.resize(size_ * wider.bytes);
    // In place and from the end, as no row moves towards the start.
    const View old = view();
    for (std::size_t position = size_; position-- > 0;) {
      const Row row = old[position];
      std::array<std::uint8_t, sizeof(Key) + sizeof(RowId)> written;
      write_row(written.data(), wider.key_bytes, old.key(position),
                wider.word_of(row.row, row.is_matched() ? 1 : 0));
      std::memcpy(&bytes_[position * wider.bytes], written.data(), wider.bytes);
    }
    layout_ = wider;
  }
  all_keys_ |= all_keys;
  all_rows_ |= all_rows;
}

}  // namespace tenon::join
