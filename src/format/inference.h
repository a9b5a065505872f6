#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "data/type.h"
#include "format/cell.h"
#include "format/local_text.h"

namespace tenon::format {

/// What values have shown of their type, as a set of bits. The traits of a column are the union of its
/// values'.
using Traits = std::uint32_t;

/// For a value that is not nested. A type that would damage it, as BIGINT would `007`, is ruled out.
Traits traits_of(Cell cell, NumberStyle style);

Traits traits_of(const Moment& moment);

/// Whether a padded text, if it is a number at all, is a double as programs write one: with a point, and no
/// more digits than a double has. It is a short cut for `traits_of`, and leaves the exponent's range to the
/// caller.
bool is_written_as_double(std::string_view text);

/// The narrowest type that holds values with these traits; STRING if there were none.
Type type_with(Traits traits);

/// Whether a column that was inferred to have this type, which is not nested, holds the value undamaged.
bool holds(const Type& type, Traits traits);

/// Whether the option `nulls` names the value.
bool is_named_null(Cell cell, const ReadOptions& options);

/// The traits of a column, and of all that is nested in it.
class Shape {
 public:
  Shape() = default;
  /// As if it had seen values of an inferred type.
  explicit Shape(const Type& type);

  void add(Cell cell, NumberStyle style, const ReadOptions& options);

  /// Of an object's member, or of a record's column.
  Shape& field(std::string_view name);
  std::size_t field_count() const { return names_.size(); }

  Type type(const ReadOptions& options) const;
  /// A record's, in the order in which they first came. One that had no value has the type of NULL.
  Schema columns(const ReadOptions& options) const;
  /// Of a record: for each column that is text only for a word or two among numbers, such as the label of a
  /// row of totals, the column's name and that word.
  std::vector<std::pair<std::string, std::string>> odd_words() const;

 private:
  Schema fields(const ReadOptions& options) const;

  Traits traits_ = 0;
  std::size_t numbers_ = 0;
  /// Counted only while they are few.
  std::size_t words_ = 0;
  std::string first_word_;
  /// Empty, or an array's.
  std::vector<Shape> element_;
  std::vector<std::string> names_;
  std::vector<Shape> fields_;
  std::unordered_map<std::string, std::size_t> places_;
  /// Most likely the next to be asked for.
  std::size_t next_field_ = 0;
};

}  // namespace tenon::format
