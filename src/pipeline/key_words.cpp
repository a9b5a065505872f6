#include "pipeline/key_words.h"

#include "pipeline/saving.h"

namespace tenon::detail {

std::uint64_t hash_text(std::string_view text, std::uint64_t seed) { return hash_bytes(text, seed); }
std::uint64_t hash_word(std::uint64_t word, std::uint64_t seed) { return mix(word ^ seed) + seed; }

KeyWords::KeyWords(const KeyType& type, bool numbers_nulls)
    : type_(type), is_numbered_(type.from_word == nullptr || numbers_nulls), keys_(*type.stored) {}

bool KeyWords::number(const ItemBuffer& keys, join::Key* words, std::uint8_t* flags) {
  static_assert(join::null_key == 1);
  const bool has_null = type_.digest(keys.data<void>(), keys.size(), seed_, words, flags);
  for (std::size_t i = 0; is_numbered_ && i < keys.size(); ++i) {
    if (i + prefetch_distance < keys.size()) by_hash_.prefetch(words[i + prefetch_distance]);
    words[i] = find_or_add(keys.items()[i], words[i]);
  }
  return has_null;
}

RowId KeyWords::find_or_add(void* key, std::uint64_t hash) {
  const std::uint32_t* first = by_hash_.find(hash);
  for (RowId id = first == nullptr ? 0 : *first; id != 0; id = entries_[id].next) {
    if (type_.equal(key, keys_[id])) return id;
  }
  const RowId id = keys_.keep(key, true);
  entries_.resize(keys_.end());
  link(id, hash);
  return id;
}

void KeyWords::link(RowId id, std::uint64_t hash) {
  entries_[id] = {hash, std::exchange(*by_hash_.insert(hash).first, static_cast<std::uint32_t>(id))};
}

AnyItem KeyWords::key_of(join::Key word, bool is_null, void* room) const {
  if (is_numbered_) return {type_.stored, keys_[word]};
  if (is_null) return {type_.stored, type_.null_key};
  type_.from_word(word, room);
  return {type_.stored, room};
}

void KeyWords::collect_if_due(bool has_backlog, std::size_t rows, VisitWords visit) {
  if (!keys_.wants_sweep(has_backlog, rows + (keys_.end() / 16))) return;
  visit([this](join::Key word) { keys_.mark(word); });
  keys_.sweep();
  by_hash_.clear();
  for (RowId id = 1; id < keys_.end(); ++id) {
    if (keys_.holds(id)) link(id, entries_[id].hash);
  }
}

void KeyWords::describe(Traits& traits) const {
  traits.add_type("keys", *type_.codec);
  traits.add("kind of key", {is_numbered_});
}

std::uint64_t KeyWords::save(HoldingsWriter& out, join::Key word) {
  if (!is_numbered_) return word;
  return out.logged(0, keys_, word,
                    [&](ByteWriter& entry) { out.write_item(entry, *type_.codec, keys_[word]); });
}

join::Key KeyWords::restore(HoldingsReader& in, std::uint64_t saved) {
  if (!is_numbered_) return saved;
  ByteReader::require(saved != 0);
  return in.logged(0, saved, [this](ByteReader& entry) {
    const RowId id = HoldingsReader::read_item(entry, *type_.codec, keys_);
    std::uint64_t hash = 0;
    std::uint8_t is_null = 0;
    type_.digest(keys_[id], 1, seed_, &hash, &is_null);
    entries_.resize(keys_.end());
    link(id, hash);
    return id;
  });
}

}  // namespace tenon::detail
