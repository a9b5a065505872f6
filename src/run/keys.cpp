#include "run/keys.h"

#include <bit>
#include <cstring>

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

KeyDictionary::KeyDictionary(bool nulls_match, std::size_t shards)
    : nulls_match_(nulls_match), shards_(shards) {}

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

std::pair<KeyDictionary::Entry*, bool> KeyDictionary::Shard::insert(std::string_view key,
                                                                    std::uint64_t hash) {
  for (;; ++hash) {
    const auto [entry, is_new] = entries.insert(hash);
    if (is_new) {
      *entry = {bytes.size(), static_cast<std::uint32_t>(key.size()), 0};
      bytes.append(key);
    }
    if (is_new || key == std::string_view(bytes.data() + entry->offset, entry->length))
      return {entry, is_new};
  }
}

void KeyDictionary::number(KeyWords& keys, ParallelFor parallel_for) {
  if (keys.long_keys.empty()) return;
  parallel_for(shards_.size(), [&](std::size_t shard) { number_shard(keys, shard); });
}

void KeyDictionary::number_shard(KeyWords& keys, std::size_t index) {
  Shard& shard = shards_[index];
  Buffer<KeyWords::LongKey> own;
  KeyWords::LongKey* end = own.room(keys.long_keys.size() + 1);
  for (const KeyWords::LongKey& key : keys.long_keys) {
    *end = key;
    end += ((key.hash >> 32) * shards_.size()) >> 32 == index ? 1 : 0;
  }
  own.set_end(end);

  constexpr std::size_t ahead = join::prefetch_distance;
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (i + (2 * ahead) < own.size()) shard.entries.prefetch(own[i + (2 * ahead)].hash);
    if (const Entry* soon = i + ahead < own.size() ? shard.entries.find(own[i + ahead].hash) : nullptr) {
      __builtin_prefetch(shard.bytes.data() + soon->offset);
    }
    const auto [entry, is_new] =
        shard.insert({keys.bytes.data() + own[i].offset, own[i].length}, own[i].hash);
    if (is_new && shard.free_numbers.empty()) {
      entry->number = shard.numbers++;
    } else if (is_new) {
      entry->number = shard.free_numbers.back();
      shard.free_numbers.pop_back();
    }
    keys.words[own[i].row] = long_key_bit | (join::Key{index} << 32) | entry->number;
  }
}

std::size_t KeyDictionary::size() const {
  std::size_t keys = 0;
  for (const Shard& shard : shards_) keys += shard.entries.size();
  return keys;
}

bool KeyDictionary::wants_collection() const {
  return size() >= (2 * surviving_keys_) + (2 * limits::chunk_rows);
}

void KeyDictionary::collect(VisitKeys visit) {
  if (size() == 0) return;
  std::vector<Buffer<std::uint8_t>> is_held;
  is_held.reserve(shards_.size());
  for (const Shard& shard : shards_) is_held.emplace_back(shard.numbers, 0);
  visit([&](join::Key word) {
    if (word >= long_key_bit) is_held[(word ^ long_key_bit) >> 32][static_cast<std::uint32_t>(word)] = 1;
  });

  surviving_keys_ = 0;
  for (std::size_t index = 0; index < shards_.size(); ++index) {
    Shard& shard = shards_[index];
    const auto held = static_cast<std::size_t>(std::ranges::count(is_held[index], 1));
    if (held * 4 < shard.entries.size() * 3) drop_unheld(shard, is_held[index], held);
    surviving_keys_ += shard.entries.size();
  }
}

void KeyDictionary::drop_unheld(Shard& shard, std::span<const std::uint8_t> is_held, std::size_t held) const {
  Shard kept{.entries = join::KeyTable<Entry>(2 * held),
             .free_numbers = std::move(shard.free_numbers),
             .numbers = shard.numbers};
  shard.entries.for_each([&](join::Key /*hash*/, const Entry& entry) {
    if (is_held[entry.number] == 0) {
      kept.free_numbers.push_back(entry.number);
      return;
    }
    const std::string_view key(shard.bytes.data() + entry.offset, entry.length);
    kept.insert(key, hash_bytes(key, seed_)).first->number = entry.number;
  });
  shard = std::move(kept);
}

std::size_t KeyDictionary::allocated_bytes() const {
  std::size_t bytes = 0;
  for (const Shard& shard : shards_) {
    bytes += shard.entries.allocated_bytes() + shard.bytes.allocated_bytes() +
             shard.free_numbers.allocated_bytes();
  }
  return bytes;
}

}  // namespace tenon::run
