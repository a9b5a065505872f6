#include <fmt/core.h>

#include <bit>
#include <deque>
#include <memory>

#include "format/arrow.h"

namespace tenon::format {
namespace {

/// What an exported struct points to.
template <class Struct>
struct Parts {
  std::deque<Released<Struct>> children;
  std::vector<Struct*> child_addresses;
  std::string format;
  std::string name;
  std::deque<Buffer<char>> buffers;
  std::vector<const void*> buffer_addresses;

  void add_child(Released<Struct> child) {
    child_addresses.push_back(&children.emplace_back(std::move(child)));
  }
  template <class T>
  T* add_buffer(std::size_t count) {
    Buffer<char>& buffer = buffers.emplace_back(count * sizeof(T), '\0');
    buffer_addresses.push_back(buffer.data());
    return reinterpret_cast<T*>(buffer.data());
  }
};

template <class Struct>
Released<Struct> own(std::unique_ptr<Parts<Struct>> parts) {
  Released<Struct> exported;
  exported.n_children = std::ssize(parts->children);
  exported.children = parts->child_addresses.data();
  exported.private_data = parts.release();
  exported.release = [](Struct* self) {
    delete static_cast<Parts<Struct>*>(self->private_data);
    self->release = nullptr;
  };
  return exported;
}

std::string format_of(const Type& type) {
  switch (type.kind()) {
    case Kind::null: return "n";
    case Kind::boolean: return "b";
    case Kind::integer:
      return {(type.is_signed() ? "csil"
                                : "CSIL")[std::countr_zero(static_cast<unsigned>(type.precision() / 8))]};
    case Kind::real: return "g";
    case Kind::decimal: return fmt::format("d:{},{}", type.precision(), type.scale());
    case Kind::string: return "u";
    case Kind::date: return "tdD";
    case Kind::time: return "ttn";
    case Kind::timestamp: return type.tick_ns() == 1 ? "tsn:" : "tsu:";
    case Kind::timestamptz: return type.tick_ns() == 1 ? "tsn:UTC" : "tsu:UTC";
    case Kind::interval: return "tDn";
    case Kind::array: return "+l";
    case Kind::row: return "+s";
    default: return "+m";
  }
}

/// A map's entries and its keys can't be NULL, and Arrow wants to be told so.
enum class Role : std::uint8_t { value, entries, key };

Released<ArrowSchema> export_field(const std::string& name, const Type& type, Role role) {
  auto parts = std::make_unique<Parts<ArrowSchema>>();
  const Parts<ArrowSchema>& kept = *parts;
  parts->format = format_of(type);
  parts->name = name;
  for (const Field& child : type.children()) {
    const bool is_key = role == Role::entries && parts->children.empty();
    const Role own_role = type.kind() == Kind::map ? Role::entries : is_key ? Role::key : Role::value;
    parts->add_child(export_field(type.kind() == Kind::array ? "element" : child.name, child.type, own_role));
  }
  Released<ArrowSchema> schema = own(std::move(parts));
  schema.format = kept.format.c_str();
  schema.name = kept.name.c_str();
  schema.flags = role == Role::value ? ARROW_FLAG_NULLABLE : 0;
  return schema;
}

template <class Test>
std::int64_t add_bits(Parts<ArrowArray>& parts, std::size_t rows, Test is_set) {
  auto* bytes = parts.add_buffer<std::uint8_t>((rows + 7) / 8);
  std::int64_t unset = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    bytes[row / 8] |= (is_set(row) ? 1U : 0U) << (row % 8);
    unset += is_set(row) ? 0 : 1;
  }
  return unset;
}

template <class To, class From>
void add_values(Parts<ArrowArray>& parts, const From* values, std::size_t count) {
  std::transform(values, values + count, parts.add_buffer<To>(count),
                 [](From value) { return static_cast<To>(value); });
}

void add_words(Parts<ArrowArray>& parts, const Column& column, const Type& type) {
  const auto* words = column.values<std::int64_t>();
  switch (type.kind() == Kind::date ? 32 : type.kind() == Kind::integer ? type.precision() : 64) {
    case 8: return add_values<std::uint8_t>(parts, words, column.size);
    case 16: return add_values<std::uint16_t>(parts, words, column.size);
    case 32: return add_values<std::uint32_t>(parts, words, column.size);
    default: return add_values<std::int64_t>(parts, words, column.size);
  }
}

Released<ArrowArray> finish_array(std::unique_ptr<Parts<ArrowArray>> parts, std::size_t rows,
                                  std::int64_t nulls) {
  std::vector<const void*>& buffers = parts->buffer_addresses;
  Released<ArrowArray> array = own(std::move(parts));
  array.length = static_cast<std::int64_t>(rows);
  array.null_count = nulls;
  array.n_buffers = std::ssize(buffers);
  array.buffers = buffers.data();
  return array;
}

Released<ArrowArray> export_column(const Column& column, const Type& type) {
  auto parts = std::make_unique<Parts<ArrowArray>>();
  const std::size_t rows = column.size;
  if (type.kind() == Kind::null) return finish_array(std::move(parts), rows, static_cast<std::int64_t>(rows));
  const std::int64_t nulls =
      add_bits(*parts, rows, [&column](std::size_t row) { return !column.is_null(row); });
  const Layout layout = type.layout();
  if (layout == Layout::byte)
    add_bits(*parts, rows, [&column](std::size_t row) { return column.data[row] != 0; });
  if (layout == Layout::word) add_words(*parts, column, type);
  if (layout == Layout::text || layout == Layout::list)
    add_values<std::int32_t>(*parts, column.offsets.data(), rows + 1);
  if (layout == Layout::text || layout == Layout::wide)
    add_values<char>(*parts, column.data.data(), column.data.size());
  for (std::size_t i = 0; i < column.children.size(); ++i)
    parts->add_child(export_column(*column.children[i], type.children()[i].type));
  return finish_array(std::move(parts), rows, nulls);
}

}  // namespace

Released<ArrowSchema> export_schema(const Schema& schema) {
  return export_field("", Type::row(schema), Role::value);
}

Released<ArrowArray> export_batch(const Batch& batch, const Schema& schema) {
  auto parts = std::make_unique<Parts<ArrowArray>>();
  parts->buffer_addresses.push_back(nullptr);
  for (std::size_t i = 0; i < schema.size(); ++i)
    parts->add_child(export_column(*batch.columns[i], schema[i].type));
  return finish_array(std::move(parts), batch.rows, 0);
}

}  // namespace tenon::format
