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

  /// Starts on so many objects, which hold at most so much text. All their cells are NULL.
  void reset(std::size_t objects, std::size_t text_bytes);

  /// Reads an object, from its opening brace, as json_scan.h does.
  Outcome read(const char* at, std::size_t object);

  /// Makes an object's cells NULL again.
  void forget(std::size_t object);

  /// For a wanted field.
  std::span<Cell> cells(std::size_t field, std::size_t objects) {
    return {cells_.data() + (runs_[field] * capacity_), objects};
  }

 private:
  static constexpr std::uint32_t unwanted = ~std::uint32_t{0};

  struct Key {
    /// From the end of the value before, or the opening brace, to the colon; then padding.
    std::string spelling;
    std::size_t size = 0;
    /// Its first 16 bytes, and which of them count. The first values match no text.
    std::array<std::uint64_t, 2> head = {1, 1};
    std::array<std::uint64_t, 2> head_mask = {0, 0};
    Key* next = nullptr;
    const Field* field = nullptr;
    std::uint32_t run = unwanted;
    std::uint16_t closeness = 0;

    bool is_at(const char* at) const;
  };

  Key* find_key(const char* at, bool is_first);

  std::span<const Field> fields_;
  std::vector<std::uint32_t> runs_;
  std::size_t run_count_ = 0;
  std::size_t capacity_ = 0;
  Buffer<Cell> cells_;
  Scratch scratch_;

  /// The first stands before each object, and for a successor that is not known.
  std::deque<Key> keys_;
  std::unordered_map<std::string_view, Key*> by_spelling_;
};

}  // namespace tenon::format
