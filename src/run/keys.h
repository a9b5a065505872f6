#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/function_ref.h"
#include "data/column.h"
#include "join/key_table.h"

namespace tenon::run {

/// The keys of a batch. One that fits a word is its own word. A longer one has none until a KeyDictionary
/// has numbered it.
struct KeyWords {
  struct LongKey {
    std::uint32_t row;
    std::uint32_t length;
    std::size_t offset;
    std::uint64_t hash;
  };

  bool are_numbered() const { return long_keys.empty(); }

  Buffer<join::Key> words;
  /// Those that have no word yet.
  Buffer<LongKey> long_keys;
  Buffer<char> bytes;
};

/// Makes the words of one kind of key. Equal keys, and only those, get equal words, so no kernel compares
/// keys.
class KeyDictionary {
 public:
  using VisitKeys = FunctionRef<void(FunctionRef<void(join::Key)>)>;

  /// `nulls_match`: whether a NULL in any part is a value. If not, a row that has one gets a word of no
  /// meaning.
  KeyDictionary(bool nulls_match, std::size_t shards, std::uint64_t seed = random_seed());

  /// Says what words stand for, in terms that hold in any dictionary. The dictionary must not change
  /// meanwhile.
  class Speller {
   public:
    /// The words of the short keys, and the bytes of the long ones, if there are any.
    static constexpr std::size_t columns = 2;

    explicit Speller(const KeyDictionary& dictionary);
    void spell(std::shared_ptr<Column> words, std::span<ColumnPtr> out) const;

   private:
    const KeyDictionary& dictionary_;
    /// For each shard, by number. Empty if there are no long keys.
    std::vector<Buffer<std::size_t>> offsets_;
  };
  /// As `encode`, from what a Speller has made. Throws Damaged.
  KeyWords from_spelling(std::span<const ColumnPtr> columns) const;

  /// The first half of the work, which any thread may do at any time. There may be no parts.
  KeyWords encode(std::span<const ColumnPtr> parts, std::size_t rows) const;
  /// The second half: gives each long key its word.
  void number(KeyWords& keys, ParallelFor parallel_for);

  bool wants_collection() const;
  /// Forgets the long keys that `visit` does not give, whose words may then be given to others.
  void collect(VisitKeys visit);

  std::size_t allocated_bytes() const;

 private:
  /// The long keys of one range of the hash.
  class alignas(cache_line_bytes) Shard {
   public:
    std::size_t size() const { return offsets_.size(); }
    /// Every number that it has given out is below this.
    std::size_t numbers() const { return numbers_; }
    std::size_t allocated_bytes() const;

    /// Writes `tag` and the number of each of these keys as its word.
    void number(std::span<const KeyWords::LongKey> own, join::Key tag, KeyWords& keys);
    void drop_unheld(std::span<const std::uint8_t> is_held);

    /// Where each key is, by its number.
    Buffer<std::size_t> offsets() const;
    std::string_view key_at(std::size_t offset) const;

   private:
    /// It stands before a key's bytes.
    struct Header {
      std::uint64_t hash;
      std::uint32_t number;
      std::uint32_t length;
    };

    Header header_at(std::size_t offset) const;
    std::uint32_t number_of(std::string_view key, std::uint64_t hash);

    /// Where each key is in the log, by hash. Of two keys with one hash, the later takes the next.
    join::KeyTable<std::size_t> offsets_;
    Buffer<char> log_;
    Buffer<std::uint32_t> free_numbers_;
    std::uint32_t numbers_ = 0;
  };

  void encode_texts(const Column& texts, KeyWords& keys) const;
  void encode_parts(std::span<const ColumnPtr> parts, KeyWords& keys) const;
  void number_shard(KeyWords& keys, std::size_t index);
  std::size_t size() const;

  bool nulls_match_;
  std::uint64_t seed_;
  std::vector<Shard> shards_;
  std::size_t surviving_keys_ = 0;
};

}  // namespace tenon::run
