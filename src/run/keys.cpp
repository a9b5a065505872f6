#include "run/keys.h"

#include <array>
#include <bit>
#include <cstring>

#include "base/bytes.h"
#include "base/limits.h"
#include "base/ordered_bits.h"
#include "data/compare.h"

namespace tenon::run {
namespace {

static_assert(std::endian::native == std::endian::little, "short keys are read as words");

/// Set in the word of a long key, and in no short key's bytes.
constexpr join::Key long_key_bit = join::Key{1} << 63;

// Eight bytes can be read: all text ends in padding.
join::Key first_bytes(const char* bytes, std::size_t count) {
  join::Key word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return count >= sizeof(word) ? word : word & ((join::Key{1} << (8 * count)) - 1);
}

}  // namespace

KeyDictionary::KeyDictionary(bool nulls_match, std::size_t shards, std::uint64_t seed)
    : nulls_match_(nulls_match), seed_(seed), shards_(shards) {}

KeyDictionary::Speller::Speller(const KeyDictionary& dictionary) : dictionary_(dictionary) {
  if (dictionary.size() == 0) return;
  for (const Shard& shard : dictionary.shards_) offsets_.push_back(shard.offsets());
}

void KeyDictionary::Speller::spell(std::shared_ptr<Column> words, std::span<ColumnPtr> out) const {
  if (!offsets_.empty()) {
    auto texts = make_column(Type::string());
    for (join::Key& word : std::span(words->values<join::Key>(), words->size)) {
      if (word < long_key_bit) {
        texts->append_text("");
        continue;
      }
      const std::size_t shard = (word ^ long_key_bit) >> 32;
      texts->append_text(
          dictionary_.shards_[shard].key_at(offsets_[shard][static_cast<std::uint32_t>(word)]));
      word = 0;
    }
    out[1] = std::move(texts);
  }
  out[0] = std::move(words);
}

KeyWords KeyDictionary::from_spelling(std::span<const ColumnPtr> columns) const {
  ByteReader::require(columns.size() >= Speller::columns && columns[0] &&
                      columns[0]->type.layout() == Layout::word &&
                      (!columns[1] || columns[1]->type.layout() == Layout::text));
  KeyWords keys;
  keys.words.append({columns[0]->values<join::Key>(), columns[0]->size});
  const Column* texts = columns[1].get();
  for (std::uint32_t row = 0; texts != nullptr && row < texts->size; ++row) {
    const std::string_view text = texts->text(row);
    if (!text.empty())
      keys.long_keys.push_back(
          {row, static_cast<std::uint32_t>(text.size()), texts->offsets[row], hash_bytes(text, seed_)});
  }
  if (!keys.long_keys.empty()) keys.bytes = texts->data.clone();
  return keys;
}

KeyWords KeyDictionary::encode(std::span<const ColumnPtr> parts, std::size_t rows) const {
  KeyWords keys;
  keys.words.resize(rows);
  const Column* only = parts.size() == 1 && !nulls_match_ ? parts[0].get() : nullptr;
  if (only != nullptr && only->type.kind() == Kind::real) {
    std::transform(only->values<double>(), only->values<double>() + rows, keys.words.begin(), ordered_bits);
  } else if (only != nullptr && only->type.layout() == Layout::word) {
    std::copy_n(only->values<join::Key>(), rows, keys.words.begin());
  } else if (only != nullptr && only->type.layout() == Layout::text) {
    encode_texts(*only, keys);
  } else {
    encode_parts(parts, keys);
  }
  return keys;
}

// The top byte of a short text's word is its length, or, where that can't be taken for one, its eighth byte.
void KeyDictionary::encode_texts(const Column& texts, KeyWords& keys) const {
  join::Key* words = keys.words.data();
  for (std::uint32_t row = 0; row < texts.size; ++row) {
    const std::string_view text = texts.text(row);
    const join::Key word = first_bytes(text.data(), text.size());
    if (text.size() < 8) {
      words[row] = word | (join::Key{text.size()} << 56);
    } else if (text.size() == 8 && (word >> 56) >= 8 && word < long_key_bit) {
      words[row] = word;
    } else {
      keys.long_keys.push_back(
          {row, static_cast<std::uint32_t>(text.size()), texts.offsets[row], hash_bytes(text, seed_)});
    }
  }
  if (!keys.long_keys.empty()) keys.bytes = texts.data.clone();
}

void KeyDictionary::encode_parts(std::span<const ColumnPtr> parts, KeyWords& keys) const {
  keys.bytes.reserve(0);
  for (std::uint32_t row = 0; row < keys.words.size(); ++row) {
    const std::size_t offset = keys.bytes.size();
    for (const ColumnPtr& part : parts) append_key_bytes(*part, row, keys.bytes);
    const std::string_view key(keys.bytes.data() + offset, keys.bytes.size() - offset);
    const join::Key word = first_bytes(key.data(), key.size());
    if (key.size() <= 8 && word < long_key_bit) {
      keys.words[row] = word;
      keys.bytes.resize(offset);
    } else {
      keys.long_keys.push_back({row, checked_offset(key.size()), offset, hash_bytes(key, seed_)});
    }
  }
}

KeyDictionary::Shard::Header KeyDictionary::Shard::header_at(std::size_t offset) const {
  Header header{};
  std::memcpy(&header, log_.data() + offset, sizeof(header));
  return header;
}

std::string_view KeyDictionary::Shard::key_at(std::size_t offset) const {
  return {log_.data() + offset + sizeof(Header), header_at(offset).length};
}

Buffer<std::size_t> KeyDictionary::Shard::offsets() const {
  Buffer<std::size_t> offsets(numbers_);
  for (std::size_t offset = 0; offset < log_.size(); offset += sizeof(Header) + header_at(offset).length)
    offsets[header_at(offset).number] = offset;
  return offsets;
}

std::uint32_t KeyDictionary::Shard::number_of(std::string_view key, std::uint64_t hash) {
  for (std::uint64_t probe = hash;; ++probe) {
    const auto [offset, is_new] = offsets_.insert(probe);
    if (is_new) {
      *offset = log_.size();
      break;
    }
    if (key == key_at(*offset)) return header_at(*offset).number;
  }
  const Header header{hash, free_numbers_.empty() ? numbers_++ : free_numbers_.back(),
                      static_cast<std::uint32_t>(key.size())};
  if (!free_numbers_.empty()) free_numbers_.pop_back();
  char* out = log_.room(sizeof(header) + key.size());
  std::memcpy(out, &header, sizeof(header));
  copy_padded(out + sizeof(header), key.data(), key.size());
  log_.set_end(out + sizeof(header) + key.size());
  return header.number;
}

void KeyDictionary::Shard::number(std::span<const KeyWords::LongKey> own, join::Key tag, KeyWords& keys) {
  constexpr std::size_t tile_keys = 128;
  std::array<std::uint64_t, tile_keys> hashes;
  std::array<std::size_t*, tile_keys> found;
  for (std::size_t first = 0; first < own.size(); first += tile_keys) {
    const auto tile = own.subspan(first, std::min(tile_keys, own.size() - first));
    // This only brings the slots and the known keys into the cache, all at once.
    std::ranges::transform(tile, hashes.begin(), &KeyWords::LongKey::hash);
    offsets_.find_all({hashes.data(), tile.size()}, found.data());
    for (std::size_t i = 0; i < tile.size(); ++i) {
      if (found[i] == nullptr) continue;
      __builtin_prefetch(log_.data() + *found[i]);
      __builtin_prefetch(log_.data() + *found[i] + sizeof(Header) + tile[i].length - 1);
    }
    for (const KeyWords::LongKey& key : tile) {
      keys.words[key.row] = tag | number_of({keys.bytes.data() + key.offset, key.length}, key.hash);
    }
  }
}

void KeyDictionary::Shard::drop_unheld(std::span<const std::uint8_t> is_held) {
  struct Kept {
    std::uint64_t hash;
    std::size_t offset;
  };
  Buffer<Kept> kept;
  std::size_t end = 0;
  for (std::size_t offset = 0; offset < log_.size();) {
    const Header header = header_at(offset);
    const std::size_t bytes = sizeof(header) + header.length;
    if (is_held[header.number] != 0) {
      std::memmove(log_.data() + end, log_.data() + offset, bytes);
      kept.push_back({header.hash, end});
      end += bytes;
    } else {
      free_numbers_.push_back(header.number);
    }
    offset += bytes;
  }
  log_.resize(end);
  offsets_.clear();
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (i + prefetch_distance < kept.size()) offsets_.prefetch(kept[i + prefetch_distance].hash);
    std::uint64_t probe = kept[i].hash;
    while (offsets_.find(probe) != nullptr) ++probe;
    *offsets_.insert(probe).first = kept[i].offset;
  }
}

std::size_t KeyDictionary::Shard::allocated_bytes() const {
  return offsets_.allocated_bytes() + log_.allocated_bytes() + free_numbers_.allocated_bytes();
}

void KeyDictionary::number(KeyWords& keys, ParallelFor parallel_for) {
  if (keys.are_numbered()) return;
  parallel_for(shards_.size(), [&](std::size_t shard) { number_shard(keys, shard); });
  keys.long_keys.clear();
}

void KeyDictionary::number_shard(KeyWords& keys, std::size_t index) {
  Buffer<KeyWords::LongKey> own;
  KeyWords::LongKey* end = own.room(keys.long_keys.size() + 1);
  for (const KeyWords::LongKey& key : keys.long_keys) {
    *end = key;
    end += ((key.hash >> 32) * shards_.size()) >> 32 == index ? 1 : 0;
  }
  own.set_end(end);
  shards_[index].number(own, long_key_bit | (join::Key{index} << 32), keys);
}

std::size_t KeyDictionary::size() const {
  std::size_t keys = 0;
  for (const Shard& shard : shards_) keys += shard.size();
  return keys;
}

bool KeyDictionary::wants_collection() const {
  return size() >= (2 * surviving_keys_) + (2 * limits::chunk_rows);
}

void KeyDictionary::collect(VisitKeys visit) {
  if (size() == 0) return;
  std::vector<Buffer<std::uint8_t>> is_held;
  is_held.reserve(shards_.size());
  for (const Shard& shard : shards_) is_held.emplace_back(shard.numbers(), 0);
  visit([&](join::Key word) {
    if (word >= long_key_bit) is_held[(word ^ long_key_bit) >> 32][static_cast<std::uint32_t>(word)] = 1;
  });

  surviving_keys_ = 0;
  for (std::size_t index = 0; index < shards_.size(); ++index) {
    Shard& shard = shards_[index];
    const auto held = static_cast<std::size_t>(std::ranges::count(is_held[index], 1));
    if (held * 4 < shard.size() * 3) shard.drop_unheld(is_held[index]);
    surviving_keys_ += shard.size();
  }
}

std::size_t KeyDictionary::allocated_bytes() const {
  std::size_t bytes = 0;
  for (const Shard& shard : shards_) bytes += shard.allocated_bytes();
  return bytes;
}

}  // namespace tenon::run
