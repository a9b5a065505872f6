#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/column.h"

namespace tenon {

/// Rows with their values side by side, so that fetching one at random takes a cache miss or two, and not one
/// for each column.
struct PackedRows {
  Buffer<char> bytes;
  /// Where each row starts.
  Buffer<std::uint32_t> starts;
  std::size_t longest_text = 0;
};

/// The layout of packed rows: the fixed-size values, the end of each text, a bit for each NULL, the row's
/// position in its batch if that is kept, and then the texts.
class RowPacking {
 public:
  struct Member {
    /// Its position in a batch.
    std::size_t column = 0;
    /// Not nested.
    Type type;
  };

  RowPacking(std::span<const Member> members, bool keeps_positions);

  bool has(std::size_t column) const { return column < places_.size() && places_[column] != no_place; }

  bool lacks_member(const Batch& batch) const;

  /// A member that the batch lacks is NULL.
  PackedRows pack(const Batch& batch) const;

  /// Appends the rows' values of a member. `may_be_null` false saves looking at their bits. The column's size
  /// is a multiple of 64.
  void unpack(std::span<const char* const> rows, std::size_t column, bool may_be_null, Column& out) const;
  const Type& type(std::size_t column) const { return fields_[places_[column]].member.type; }
  /// How much of a row is worth asking for ahead.
  std::size_t bytes_read(std::size_t longest_text) const;
  std::uint32_t position(const char* row) const;

 private:
  static constexpr std::size_t no_place = ~std::size_t{0};

  struct Place {
    Member member;
    /// Of the value, or of the text's end. A text starts where the one before it ends.
    std::size_t offset = 0;
    bool is_first_text = false;
  };

  struct Texts;
  struct Tile;

  std::size_t pack_texts(std::span<const Texts> texts, Tile tile, std::size_t start,
                         std::size_t& longest_text) const;
  void pack_nulls(const Batch& batch, Tile tile) const;
  void pack_values(const Batch& batch, Tile tile) const;
  void unpack_texts(std::span<const char* const> rows, const Place& field, Column& out) const;

  std::vector<Place> fields_;
  /// For each column, its field.
  std::vector<std::size_t> places_;
  std::size_t nulls_offset_ = 0;
  std::size_t position_offset_ = 0;
  std::size_t header_bytes_ = 0;
};

}  // namespace tenon
