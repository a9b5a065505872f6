#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "base/buffer.h"

namespace tenon::format {

/// How a value was written.
enum class Form : std::uint16_t {
  null,
  field,    ///< CSV, in quotes or not: it may spell any type.
  literal,  ///< A JSON number, `true` or `false`.
  string,   ///< A JSON string.
  escaped,  ///< A JSON string that still has its escapes. Decoders never see one.
  nested,   ///< A JSON object or array, known to be valid.
};

inline constexpr std::array<char, buffer_padding> no_text{};

/// One value of a record, with no quotes around it. `buffer_padding` bytes may be read past its text.
struct Cell {
  const char* start = no_text.data();
  std::uint32_t size = 0;
  Form form = Form::null;
  /// For a JSON member: 0 if there was none, else higher for a key that is closer to the field's name.
  std::uint16_t closeness = 0;

  std::string_view text() const { return {start, size}; }
};

static_assert(std::has_unique_object_representations_v<Cell>,
              "with no padding, a cell is copied in one move");

inline Cell make_cell(const char* start, const char* end, Form form) {
  return {.start = start, .size = static_cast<std::uint32_t>(end - start), .form = form};
}

/// One field of consecutive CSV records that have no quotes. Its cells come straight from the index of the
/// fields' ends, which saves listing them.
struct PlainCells {
  const char* text = nullptr;
  /// The end of the field before the first cell; `stride` further on, that before the next.
  const std::uint32_t* ends = nullptr;
  std::size_t stride = 0;
  std::size_t count = 0;

  std::size_t size() const { return count; }
  Cell operator[](std::size_t i) const {
    const std::uint32_t begin = ends[i * stride] + 1;
    const std::uint32_t bytes = ends[(i * stride) + 1] - begin;
    return {.start = text + begin, .size = bytes, .form = bytes == 0 ? Form::null : Form::field};
  }

  void list(Buffer<Cell>& cells) const {
    cells.resize(count);
    for (std::size_t i = 0; i < count; ++i) cells[i] = (*this)[i];
  }
};

/// Room for cells whose text is not as it stands in the chunk. It never moves what it holds.
class Scratch {
 public:
  /// Forgets its cells, and promises room for so many bytes, which it allocates only if it is used.
  void reset(std::size_t bytes) {
    text_.clear();
    promised_ = bytes;
  }

  /// Write a cell's text here, then call `keep`.
  char* next() {
    text_.reserve(promised_);
    return text_.end();
  }
  Cell keep(const char* end, Form form) {
    const Cell cell = make_cell(text_.end(), end, form);
    text_.set_end(end);
    return cell;
  }

 private:
  Buffer<char> text_;
  std::size_t promised_ = 0;
};

}  // namespace tenon::format
