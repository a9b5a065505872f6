#include "data/batch_bytes.h"

#include <algorithm>
#include <bit>

#include "base/limits.h"

namespace tenon {
namespace {

/// Far above any batch of a run. A column of one value takes no room, so its length alone could ask for any.
constexpr std::size_t most_rows = std::size_t{1} << 26;
/// The same for all such columns of a batch together.
constexpr std::size_t most_repeated_words = std::size_t{1} << 27;
/// A stamp or a saved row may add a level to a user's value.
constexpr std::size_t most_nesting = 4 * limits::value_nesting;

template <class Narrow>
void write_narrowed(std::span<const std::int64_t> words, std::uint64_t least, ByteWriter& out) {
  out.put(std::uint8_t{sizeof(Narrow)});
  char* bytes = out.buffer().room(words.size() * sizeof(Narrow));
  for (const std::int64_t word : words) {
    const auto narrow = static_cast<Narrow>(static_cast<std::uint64_t>(word) - least);
    std::memcpy(bytes, &narrow, sizeof(narrow));
    bytes += sizeof(narrow);
  }
  out.buffer().set_end(bytes);
}

// The keys and times of a batch mostly lie close together, so each is written as its distance from the least.
void write_words(std::span<const std::int64_t> words, ByteWriter& out) {
  std::int64_t least = words.empty() ? 0 : words[0];
  std::int64_t greatest = least;
  for (const std::int64_t word : words) {
    least = std::min(least, word);
    greatest = std::max(greatest, word);
  }
  const auto base = static_cast<std::uint64_t>(least);
  const std::uint64_t spread = static_cast<std::uint64_t>(greatest) - base;
  out.put(base);
  if (spread == 0) return out.put(std::uint8_t{0});
  if (spread <= UINT8_MAX) return write_narrowed<std::uint8_t>(words, base, out);
  if (spread <= UINT16_MAX) return write_narrowed<std::uint16_t>(words, base, out);
  if (spread <= UINT32_MAX) return write_narrowed<std::uint32_t>(words, base, out);
  write_narrowed<std::uint64_t>(words, base, out);
}

template <class Narrow>
void read_narrowed(ByteReader& in, std::uint64_t least, std::size_t rows, Column& column) {
  const char* bytes = in.raw(rows * sizeof(Narrow)).data();
  auto* words = column.resize<std::uint64_t>(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    Narrow narrow = 0;
    std::memcpy(&narrow, bytes + (row * sizeof(narrow)), sizeof(narrow));
    words[row] = least + narrow;
  }
}

/// The columns of one value. They get their memory last, once the other columns have borne out their length.
using Repeats = std::vector<std::pair<Column*, std::uint64_t>>;

void fill(const Repeats& repeats) {
  std::size_t words = 0;
  for (const auto& [column, word] : repeats) words += column->size;
  ByteReader::require(words <= most_repeated_words);
  for (const auto& [column, word] : repeats)
    std::fill_n(column->resize<std::uint64_t>(column->size), column->size, word);
}

void read_words(ByteReader& in, std::size_t rows, Column& column, Repeats& repeats) {
  const auto least = in.get<std::uint64_t>();
  switch (in.get<std::uint8_t>()) {
    case 0: repeats.emplace_back(&column, least); break;
    case 1: read_narrowed<std::uint8_t>(in, least, rows, column); break;
    case 2: read_narrowed<std::uint16_t>(in, least, rows, column); break;
    case 4: read_narrowed<std::uint32_t>(in, least, rows, column); break;
    case 8: read_narrowed<std::uint64_t>(in, least, rows, column); break;
    default: ByteReader::require(false);
  }
}

template <class T>
void write_raw(const T* values, std::size_t count, ByteWriter& out) {
  out.raw({reinterpret_cast<const char*>(values), count * sizeof(T)});
}

template <class T>
void read_raw(ByteReader& in, std::size_t count, Buffer<T>& values) {
  const std::string_view bytes = in.raw(count * sizeof(T));
  values.resize(count);
  if (count > 0) std::memcpy(values.data(), bytes.data(), bytes.size());
}

void write_values(const Column& column, std::size_t rows, ByteWriter& out) {
  const std::size_t validity_words = std::min(column.validity.size(), (rows + 63) / 64);
  out.count(validity_words);
  write_raw(column.validity.data(), validity_words, out);
  const Layout layout = column.type.layout();
  if (layout == Layout::text || layout == Layout::list) write_raw(column.offsets.data(), rows + 1, out);
  switch (layout) {
    case Layout::word: write_words({column.values<std::int64_t>(), rows}, out); break;
    case Layout::text: write_raw(column.data.data(), column.offsets[rows], out); break;
    case Layout::list: write_values(*column.children[0], column.offsets[rows], out); break;
    case Layout::fields:
      for (const auto& child : column.children) write_values(*child, rows, out);
      break;
    default: write_raw(column.data.data(), rows * value_bytes(layout), out);
  }
}

void read_values(ByteReader& in, std::size_t rows, Column& column, Repeats& repeats) {
  ByteReader::require(rows <= most_rows);
  const std::size_t validity_words = in.count();
  ByteReader::require(validity_words <= (rows + 63) / 64);
  if (validity_words > 0) read_raw(in, validity_words, column.validity);
  const Layout layout = column.type.layout();
  if (layout == Layout::text || layout == Layout::list) {
    read_raw(in, rows + 1, column.offsets);
    ByteReader::require(column.offsets[0] == 0 && std::ranges::is_sorted(column.offsets));
  }
  switch (layout) {
    case Layout::word: read_words(in, rows, column, repeats); break;
    case Layout::text: read_raw(in, column.offsets[rows], column.data); break;
    case Layout::list: read_values(in, column.offsets[rows], *column.children[0], repeats); break;
    case Layout::fields:
      for (const auto& child : column.children) read_values(in, rows, *child, repeats);
      break;
    default: read_raw(in, rows * value_bytes(layout), column.data);
  }
  column.size = rows;
}

bool has_such_digits(Kind kind, unsigned precision, unsigned scale) {
  switch (kind) {
    case Kind::integer: return precision >= 8 && precision <= 64 && std::has_single_bit(precision);
    case Kind::decimal: return precision >= 1 && precision <= Type::max_decimal_digits && scale <= precision;
    case Kind::timestamp:
    case Kind::timestamptz: return precision <= 9;
    default: return kind <= Kind::map;
  }
}

Type read_nested_type(ByteReader& in, std::size_t depth) {
  ByteReader::require(depth <= most_nesting);
  const auto kind = static_cast<Kind>(in.get<std::uint8_t>());
  const int precision = in.get<std::uint8_t>();
  const int scale = in.get<std::uint8_t>();
  const bool is_signed = in.get<bool>();
  ByteReader::require(has_such_digits(kind, precision, scale));
  std::vector<Field> children;
  for (std::size_t count = kind >= Kind::array ? in.count() : 0; count > 0; --count) {
    std::string name(in.text());
    children.push_back({std::move(name), read_nested_type(in, depth + 1)});
  }
  ByteReader::require(kind == Kind::row || children.size() == (kind >= Kind::array ? 1 : 0));
  switch (kind) {
    case Kind::null: return {};
    case Kind::boolean: return Type::boolean();
    case Kind::integer: return Type::integer(precision, is_signed);
    case Kind::real: return Type::real();
    case Kind::decimal: return Type::decimal(precision, scale);
    case Kind::string: return Type::string();
    case Kind::date: return Type::date();
    case Kind::time: return Type::time();
    case Kind::timestamp: return Type::timestamp(precision);
    case Kind::timestamptz: return Type::timestamptz(precision);
    case Kind::interval: return Type::interval();
    case Kind::array: return Type::array(children[0].type);
    case Kind::row: return Type::row(std::move(children));
    case Kind::map: break;
  }
  const std::span<const Field> entry = children[0].type.children();
  ByteReader::require(entry.size() == 2);
  return Type::map(entry[0].type, entry[1].type);
}

}  // namespace

void write_type(const Type& type, ByteWriter& out) {
  out.put(static_cast<std::uint8_t>(type.kind()), static_cast<std::uint8_t>(type.precision()),
          static_cast<std::uint8_t>(type.scale()), type.is_signed());
  if (!type.is_nested()) return;
  out.count(type.children().size());
  for (const Field& child : type.children()) {
    out.text(child.name);
    write_type(child.type, out);
  }
}

Type read_type(ByteReader& in) { return read_nested_type(in, 0); }

void write_batch(const Batch& batch, ByteWriter& out) {
  out.count(batch.rows);
  out.count(batch.columns.size());
  for (const ColumnPtr& column : batch.columns) {
    out.put(column != nullptr);
    if (!column) continue;
    write_type(column->type, out);
    write_values(*column, batch.rows, out);
  }
}

Batch read_batch(ByteReader& in) {
  Batch batch{in.get<std::uint64_t>()};
  ByteReader::require(batch.rows <= most_rows);
  batch.columns.resize(in.count());
  Repeats repeats;
  for (ColumnPtr& slot : batch.columns) {
    if (!in.get<bool>()) continue;
    auto column = make_column(read_type(in));
    read_values(in, batch.rows, *column, repeats);
    slot = std::move(column);
  }
  fill(repeats);
  return batch;
}

}  // namespace tenon
