#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "data/type.h"
#include "format/cell.h"

namespace tenon::format {

/// Sorts the members of JSON objects into a run of cells for each field. A key finds the field of exactly its
/// name, else one that has it in another case.
///
/// Objects of one source mostly repeat their keys in one order. So each key remembers the one that followed
/// it, and when that comes again, one comparison passes over comma, key and colon.
class ObjectSorter {
 public:
  struct Outcome {
    /// Past the closing brace, or null if the object is not valid JSON.
    const char* end = nullptr;
    /// A wanted field that was given twice.
    const Field* repeated = nullptr;
    /// Whether a key that is no field's had a value.
    bool has_others = false;
  };

  /// The fields outlive it.
  ObjectSorter(std::span<const Field> fields, const std::vector<bool>& wanted);

  /// Reads objects, each from its opening brace, as json_scan.h does. They hold at most so much text. One
  /// that is null has no members, and is not valid. The outcomes and cells last until the next call.
  std::span<const Outcome> read(std::span<const char* const> objects, std::size_t text_bytes);

  /// Gives an object the cells of another.
  void move(std::size_t from, std::size_t to);

  /// For a wanted field.
  std::span<Cell> cells(std::size_t field, std::size_t objects) {
    return {cells_.data() + (runs_[field] * outcomes_.size()), objects};
  }

 private:
  static constexpr std::uint32_t unwanted = ~std::uint32_t{0};

  /// What a loop over many objects keeps in registers.
  struct Member {
    /// From the end of the value before, or the opening brace, to the colon; then padding.
    const char* spelling = nullptr;
    std::size_t size = 0;
    /// Its first 16 bytes, and which of them count. The first values match no text.
    std::array<std::uint64_t, 2> head = {1, 1};
    std::array<std::uint64_t, 2> head_mask = {0, 0};
    const Field* field = nullptr;
    std::uint32_t run = unwanted;
    std::uint16_t closeness = 0;

    bool is_at(const char* at) const;
  };

  struct Key {
    Member member;
    std::string spelling;
    Key* next = nullptr;
  };

  /// An object, and how far it has been read.
  struct Reading {
    const char* at;
    std::size_t object;
  };

  void reset(std::size_t objects, std::size_t text_bytes);
  /// The objects have all come as far as the value of `last`. Those that go on with the key that is expected
  /// take it, and stay; the others are read to their ends. Returns how many stay.
  std::size_t read_in_step(std::span<Reading> readings, Key& last);
  void read_rest(Reading reading, Key* last);
  /// Returns the end of the value, or null if it is not valid. `run` has the member's cells, if it is wanted.
  const char* read_member(const Member& member, Cell* run, Reading reading);
  Cell* run_of(const Member& member);
  Key* find_key(const char* at, bool is_first);

  std::span<const Field> fields_;
  std::vector<std::uint32_t> runs_;
  std::size_t run_count_ = 0;
  Buffer<Outcome> outcomes_ = Buffer<Outcome>::scratch();
  Buffer<Cell> cells_ = Buffer<Cell>::scratch();
  Scratch scratch_;

  /// The first stands before each object, and for a successor that is not known.
  std::deque<Key> keys_;
  std::unordered_map<std::string_view, Key*> by_spelling_;
};

}  // namespace tenon::format
