#include "format/row_encoder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "data/text.h"
#include "data/text_print.h"
#include "format/bulk_print.h"
#include "format/nested_text.h"
#include "format/spreadsheet.h"

namespace tenon::format {
namespace {

// The compiler's own vectors: SSE2 on x86-64, NEON on ARM64.
constexpr std::size_t vector_bytes = 16;
using Bytes = std::uint8_t __attribute__((vector_size(vector_bytes)));
using Flags = std::int8_t __attribute__((vector_size(vector_bytes)));

Bytes load(const char* from) {
  Bytes bytes;
  std::memcpy(&bytes, from, sizeof(bytes));
  return bytes;
}

void store(char* to, Bytes bytes) { std::memcpy(to, &bytes, sizeof(bytes)); }

bool any(Flags flags) {
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(flags);
  return (halves[0] | halves[1]) != 0;
}

Flags first_flags(std::size_t count) {
  static constexpr std::array<std::int64_t, 4> window = {-1, -1, 0, 0};
  return std::bit_cast<Flags>(load(reinterpret_cast<const char*>(window.data()) + vector_bytes - count));
}

// Copies padded text, and says whether it has a byte that `is_special` flags.
template <class IsSpecial>
bool copy_and_test(char* out, std::string_view text, IsSpecial is_special) {
  Flags found{};
  std::size_t at = 0;
  for (; at + vector_bytes < text.size(); at += vector_bytes) {
    const Bytes bytes = load(text.data() + at);
    store(out + at, bytes);
    found |= is_special(bytes);
  }
  const Bytes last = load(text.data() + at);
  store(out + at, last);
  return any(found | (is_special(last) & first_flags(text.size() - at)));
}

bool has_fraction(const Type& type) { return type.kind() == Kind::real || type.kind() == Kind::decimal; }

char* close_quote(char* out, bool quoted) {
  *out = '"';
  return out + static_cast<std::size_t>(quoted);
}

// Whether padded text has a byte that `is_special` flags.
template <class IsSpecial>
bool has_any(std::string_view text, IsSpecial is_special) {
  Flags found{};
  std::size_t at = 0;
  for (; at + vector_bytes < text.size(); at += vector_bytes) found |= is_special(load(text.data() + at));
  return !text.empty() && any(found | (is_special(load(text.data() + at)) & first_flags(text.size() - at)));
}

char* print_padded(char* out, std::string_view text) {
  store(out, load(text.data()));
  for (std::size_t at = vector_bytes; at < text.size(); at += vector_bytes)
    store(out + at, load(text.data() + at));
  return out + text.size();
}

constexpr auto needs_escape = [](Bytes bytes) { return (bytes < 0x20) | (bytes == '"') | (bytes == '\\'); };

char* print_json_text(char* out, std::string_view text) {
  return copy_and_test(out, text, needs_escape) ? print_json_escaped(out, text) : out + text.size();
}

char* print_json_real(char* out, double value) {
  if (std::isfinite(value)) [[likely]] {
    return print_real(out, value);
  }
  *out = '"';
  return close_quote(print_real(out + 1, value), true);
}

char* print_quoted(char* out, std::string_view text) {
  *out++ = '"';
  for (const char c : text) {
    out[0] = c;
    out[1] = '"';
    out += c == '"' ? 2 : 1;
  }
  *out = '"';
  return out + 1;
}

// Quotes what a reader could take for something else: for NULL, for padding, or for the end of a field under
// any separator that it may detect. Tab-separated files go to tools that know no quotes, so there only a tab
// counts as a separator.
class CsvTextPrinter {
 public:
  explicit CsvTextPrinter(char separator)
      : separators_{all(separator), all(separator == '\t' ? '\t' : ','), all(separator == '\t' ? '\t' : ';'),
                    all(separator == '\t' ? '\t' : '|')} {}

  /// Whether no part of the text needs quotes, unless it is empty.
  bool is_plain(std::string_view text) const {
    return !has_any(text, [this](Bytes bytes) { return special_bytes(bytes) | (bytes == ' '); });
  }

  char* operator()(char* out, std::string_view text) const {
    const auto is_special = [this](Bytes bytes) { return special_bytes(bytes); };
    if (text.empty() || copy_and_test(out, text, is_special) || text.front() == ' ' || text.back() == ' ') {
      return print_quoted(out, text);
    }
    return out + text.size();
  }

 private:
  Flags special_bytes(Bytes bytes) const {
    return (bytes < 0x20) | (bytes == '"') | (bytes == separators_[0]) | (bytes == separators_[1]) |
           (bytes == separators_[2]) | (bytes == separators_[3]);
  }

  static Bytes all(char c) { return Bytes{} + static_cast<std::uint8_t>(c); }

  std::array<Bytes, 4> separators_;
};

std::string json_key(const std::string& name) {
  Buffer<char> key;
  append_json_string(name, key);
  return std::string(key.begin(), key.end()) + ':';
}

}  // namespace

/// Up to 64 lines in the making, each in a slot of its own.
///
/// They grow a column at a time, so each loop knows one type, finds its NULLs in one word of the validity
/// mask, and never waits for the length of the value before. Joining the slots up costs one copy a line.
class RowEncoder::Tile {
 public:
  static constexpr std::size_t max_rows = 64;

  Tile(const RowEncoder& encoder, const Batch& batch)
      : encoder_(encoder), batch_(batch), columns_(batch.columns) {
    for (ColumnPtr& column : columns_) {
      if (column->type.is_nested()) column = as_json_text(*column, batch.rows);
    }
  }

  void encode(std::size_t first, Buffer<char>& out) {
    first_ = first;
    rows_ = std::min(max_rows, batch_.rows - first);
    lay_out_slots();
    // Joining up is too quick to ask for its cache lines as it goes, so each column asks for a share.
    const std::size_t share = last_bytes_ / std::max<std::size_t>(columns_.size(), 1);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      prefetch_stretch_to_write(out.end(), share, i * share);
      add_column(i);
    }
    const std::size_t before = out.size();
    join_up(out);
    last_bytes_ = out.size() - before;
  }

 private:
  template <class Visit>
  static void for_each_row(std::uint64_t rows, Visit visit) {
    for (; rows != 0; rows &= rows - 1) visit(static_cast<unsigned>(std::countr_zero(rows)));
  }

  /// A loop whose count the compiler knows needs no code for leftovers.
  template <class Visit>
  [[gnu::always_inline]] void for_all_rows(Visit visit) const {
    if (const std::size_t rows = rows_; rows == max_rows) {
      for (std::size_t row = 0; row < max_rows; ++row) visit(row);
    } else {
      for (std::size_t row = 0; row < rows; ++row) visit(row);
    }
  }

  bool is_json() const { return encoder_.options_.format == OutputFormat::jsonl; }

  void lay_out_slots() {
    std::array<std::size_t, max_rows + 1> text_before{};
    for (const ColumnPtr& column : columns_) {
      if (column->type.kind() != Kind::string) continue;
      const std::uint32_t* offsets = column->offsets.data() + first_;
      for_all_rows([&](std::size_t row) { text_before[row + 1] += offsets[row + 1] - offsets[0]; });
    }
    const std::size_t growth_bits = std::bit_width((is_json() ? json_escape_bytes : 2) - 1);
    const std::size_t fixed_bytes = encoder_.fixed_bytes_;
    slots_.reserve((rows_ * fixed_bytes) + (text_before[rows_] << growth_bits) + bulk::join_padding);
    char* fixed_start = slots_.data();
    for_all_rows([&](std::size_t row) {
      starts_[row] = ends_[row] = fixed_start + (text_before[row] << growth_bits);
      fixed_start += fixed_bytes;
    });
  }

  void add_column(std::size_t index) {
    const Column& column = *columns_[index];
    const Frame& frame = encoder_.frames_[index];
    const std::uint64_t all = all_rows >> (max_rows - rows_);
    std::uint64_t present = column.type.kind() == Kind::null ? 0 : all;
    if (first_ / max_rows < column.validity.size()) present &= column.validity[first_ / max_rows];
    add_literal(frame.null, all & ~present);
    if (present == 0) return;
    if (frame.before.size > vector_bytes) add_literal(frame.before, present);
    if (column.type.kind() != Kind::string) {
      add_scalars(column, frame, present);
    } else if (!is_json()) {
      add_csv_texts(column, frame, present);
    } else if (batch_.columns[index]->type.is_nested() || !has_any(all_text(column), needs_escape)) {
      add_texts(column, frame, present, [quoted = frame.quoted](char* out, std::string_view text) {
        return close_quote(print_padded(out, text), quoted);
      });
    } else {
      add_texts(column, frame, present, [](char* out, std::string_view text) {
        return close_quote(print_json_text(out, text), true);
      });
    }
  }

  /// The strings of all the lines. One look at them mostly shows that each can be copied as it is.
  std::string_view all_text(const Column& column) const {
    return {column.data.data() + column.offsets[first_],
            column.offsets[first_ + rows_] - column.offsets[first_]};
  }

  void add_csv_texts(const Column& column, const Frame& frame, std::uint64_t present) {
    const CsvTextPrinter printer(encoder_.options_.separator);
    if (printer.is_plain(all_text(column))) {
      add_texts(column, frame, present, [](char* out, std::string_view text) {
        return text.empty() ? print_quoted(out, text) : print_padded(out, text);
      });
    } else {
      add_texts(column, frame, present, printer);
    }
  }

  /// What is still to stand before each value: a long text has been added by now.
  static std::string_view lead(const Frame& frame) {
    return {frame.before.padded.data(), frame.before.size > vector_bytes ? 0 : frame.before.size};
  }

  /// Returns the rows that have got their value.
  std::uint64_t add_in_bulk(const Column& column, const Frame& frame, std::uint64_t present) {
    const Type& type = column.type;
    const bulk::Lines lines{.ends = ends_.data(), .count = rows_, .rows = present, .lead = lead(frame)};
    if (type.kind() == Kind::real) return bulk::print_reals(column.values<double>() + first_, lines);
    if (type.is_timestamp())
      return bulk::print_timestamps(column.values<Time>() + first_, type, frame.quoted, lines);
    if (type.kind() != Kind::integer || type.is_uint64()) return 0;
    return bulk::print_integers(column.values<std::int64_t>() + first_, lines);
  }

  void add_scalars(const Column& column, const Frame& frame, std::uint64_t present) {
    const Type& type = column.type;
    const bool quoted = frame.quoted;
    if (const char mark = encoder_.options_.decimal_mark; mark != '.' && has_fraction(type)) {
      return add(frame, present, [&](char* out, std::size_t row) {
        char* const end = print_scalar(out, column, first_ + row);
        std::replace(out, end, '.', mark);
        return end;
      });
    }
    present &= ~add_in_bulk(column, frame, present);
    if (present == 0) return;
    if (type.kind() == Kind::integer && !type.is_uint64()) {
      add_values<std::int64_t>(column, frame, present,
                               [](char* out, std::int64_t value) { return print_integer(out, value); });
    } else if (type.kind() == Kind::real && is_json()) {
      add_values<double>(column, frame, present,
                         [](char* out, double value) { return print_json_real(out, value); });
    } else if (type.kind() == Kind::real) {
      add_values<double>(column, frame, present,
                         [](char* out, double value) { return print_real(out, value); });
    } else if (type.is_timestamp()) {
      add_values<Time>(column, frame, present,
                       [print = TimestampPrinter(type), quoted](char* out, Time value) mutable {
                         return close_quote(print(out, value), quoted);
                       });
    } else {
      add(frame, present, [&](char* out, std::size_t row) {
        return close_quote(print_scalar(out, column, first_ + row), quoted);
      });
    }
  }

  template <class T, class Print>
  void add_values(const Column& column, const Frame& frame, std::uint64_t present, Print print) {
    add(frame, present, [print, values = column.values<T>() + first_](char* out, std::size_t row) mutable {
      return print(out, values[row]);
    });
  }

  template <class Print>
  void add_texts(const Column& column, const Frame& frame, std::uint64_t present, Print print) {
    // A column of empty strings may have no memory, and so no padding to read.
    static constexpr std::array<char, vector_bytes> nothing{};
    const char* text = column.data.empty() ? nothing.data() : column.data.data();
    add(frame, present, [print, text, offsets = column.offsets.data() + first_](char* out, std::size_t row) {
      return print(out, {text + offsets[row], offsets[row + 1] - offsets[row]});
    });
  }

  // All that the loop needs is in locals, as a store of text may alias anything else.
  template <class Print>
  [[gnu::flatten, gnu::noinline]] void add(const Frame& frame, std::uint64_t present, Print print) {
    const Bytes before = load(lead(frame).data());
    const std::size_t before_bytes = lead(frame).size();
    const auto add_value = [&](std::size_t row) {
      char* const out = ends_[row];
      store(out, before);
      ends_[row] = print(out + before_bytes, row);
    };
    if (present == all_rows) {
      for (std::size_t row = 0; row < max_rows; ++row) add_value(row);
    } else {
      for_each_row(present, add_value);
    }
  }

  void add_literal(const Literal& literal, std::uint64_t rows) {
    const char* const text = literal.padded.data();
    const std::size_t size = literal.size;
    const Bytes start = load(text);
    for_each_row(rows, [&](std::size_t row) {
      char* const out = ends_[row];
      store(out, start);
      for (std::size_t at = vector_bytes; at < size; at += vector_bytes) store(out + at, load(text + at));
      ends_[row] = out + size;
    });
  }

  void join_up(Buffer<char>& out) const {
    const std::size_t rows = rows_;
    const std::string_view line_end(encoder_.line_end_.padded.data(), encoder_.line_end_.size);
    const auto length = [this](std::size_t row) {
      return static_cast<std::size_t>(ends_[row] - starts_[row]);
    };
    std::size_t bytes = rows * line_end.size();
    for_all_rows([&](std::size_t row) { bytes += length(row); });
    // The first lines tell how much the rest will need, which saves growing the buffer.
    if (first_ == 0)
      out.room(std::min(bytes / rows, max_guessed_line_bytes) * (batch_.rows + (batch_.rows / 8)));
    const std::size_t usual = (bytes / rows) + (bytes / rows / 8) + 4;
    out.set_end(bulk::join_lines({starts_.data(), rows}, ends_.data(), usual, line_end,
                                 out.room(bytes + bulk::join_padding)));
  }

  static constexpr std::uint64_t all_rows = ~std::uint64_t{0};
  static constexpr std::size_t max_guessed_line_bytes = 1024;

  const RowEncoder& encoder_;
  const Batch& batch_;
  /// The batch's, with JSON text in place of nested values.
  std::vector<ColumnPtr> columns_;
  std::size_t first_ = 0;
  std::size_t rows_ = 0;
  /// Of the tile before.
  std::size_t last_bytes_ = 0;
  Buffer<char> slots_ = Buffer<char>::scratch();
  std::array<char*, max_rows> starts_{};
  std::array<char*, max_rows> ends_{};
};

RowEncoder::Literal::Literal(const std::string& text)
    : padded(text + std::string(vector_bytes, '\0')), size(text.size()) {}

RowEncoder::RowEncoder(const Schema& schema, const WriteOptions& options) : options_(options) {
  const bool is_json = options.format == OutputFormat::jsonl;
  line_end_ = Literal(is_json ? "}\n" : options.is_for_spreadsheet ? "\r\n" : "\n");
  fixed_bytes_ = vector_bytes;
  for (const Field& field : schema) {
    std::string lead = frames_.empty() ? "" : std::string(1, options.separator);
    if (is_json) lead = (frames_.empty() ? "{" : ",") + json_key(field.name);
    const bool quoted = is_json && is_json_string(field.type);
    frames_.push_back({Literal(quoted ? lead + '"' : lead), quoted, Literal(is_json ? lead + "null" : lead)});
    fixed_bytes_ += lead.size() + scalar_text_bytes;
  }
  // Slots that are an odd number of cache lines apart do not compete for the same sets of the cache.
  fixed_bytes_ = ((fixed_bytes_ + 63) & ~std::size_t{63}) | 64;

  if (options.is_for_spreadsheet) header_ = "\xEF\xBB\xBF";
  if (is_json || !options.header) return;
  Batch names{.rows = 1};
  for (const Field& field : schema) {
    auto name = make_column(Type::string());
    name->append_text(field.name);
    names.columns.push_back(std::move(name));
  }
  Buffer<char> line;
  encode(names, line);
  header_.append(line.begin(), line.end());
}

void RowEncoder::encode(const Batch& batch, Buffer<char>& out) const {
  const Batch guarded =
      options_.is_for_spreadsheet ? without_formulas(batch, options_.decimal_mark) : Batch();
  Tile tile(*this, options_.is_for_spreadsheet ? guarded : batch);
  for (std::size_t first = 0; first < batch.rows; first += Tile::max_rows) tile.encode(first, out);
}

}  // namespace tenon::format
