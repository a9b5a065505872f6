#include "data/type.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "base/time.h"

namespace tenon {
namespace {

std::string integer_name(int bits, bool is_signed) {
  const std::string sign = is_signed ? "" : "U";
  switch (bits) {
    case 8: return sign + "TINYINT";
    case 16: return sign + "SMALLINT";
    case 32: return sign + "INTEGER";
    default: return sign + "BIGINT";
  }
}

}  // namespace

Type::Type(Kind kind, std::vector<Field> children)
    : kind_(kind), children_(std::make_shared<const std::vector<Field>>(std::move(children))) {}

Type Type::array(Type element) { return {Kind::array, {{"element", std::move(element)}}}; }

Type Type::row(std::vector<Field> fields) { return {Kind::row, std::move(fields)}; }

Type Type::map(Type key, Type value) {
  return {Kind::map, {{"entry", row({{"key", std::move(key)}, {"value", std::move(value)}})}}};
}

Layout Type::layout() const {
  switch (kind_) {
    case Kind::null:
    case Kind::boolean: return Layout::byte;
    case Kind::decimal: return Layout::wide;
    case Kind::string: return Layout::text;
    case Kind::array:
    case Kind::map: return Layout::list;
    case Kind::row: return Layout::fields;
    default: return Layout::word;
  }
}

std::int64_t Type::tick_ns() const {
  if (kind_ == Kind::date) return ns_per_day;
  return is_timestamp() && precision_ <= 6 ? ns_per_us : 1;
}

std::span<const Field> Type::children() const { return children_ ? *children_ : std::span<const Field>(); }

const Type& Type::element() const { return children_->front().type; }

std::string Type::name() const {
  switch (kind_) {
    case Kind::null: return "NULL";
    case Kind::boolean: return "BOOLEAN";
    case Kind::integer: return integer_name(precision_, is_signed_);
    case Kind::real: return "DOUBLE";
    case Kind::decimal: return fmt::format("DECIMAL({}, {})", precision_, scale_);
    case Kind::string: return "STRING";
    case Kind::date: return "DATE";
    case Kind::time: return "TIME";
    case Kind::timestamp: return precision_ == 6 ? "TIMESTAMP" : fmt::format("TIMESTAMP({})", precision_);
    case Kind::timestamptz:
      return precision_ == 6 ? "TIMESTAMPTZ" : fmt::format("TIMESTAMPTZ({})", precision_);
    case Kind::interval: return "INTERVAL";
    case Kind::array: return fmt::format("ARRAY<{}>", element().name());
    case Kind::map:
      return fmt::format("MAP<{}, {}>", element().children()[0].type.name(),
                         element().children()[1].type.name());
    case Kind::row: break;
  }
  std::string fields;
  for (const Field& field : children()) {
    fields += fmt::format("{}{} {}", fields.empty() ? "" : ", ", field.name, field.type.name());
  }
  return fmt::format("ROW<{}>", fields);
}

bool Type::operator==(const Type& other) const {
  return kind_ == other.kind_ && precision_ == other.precision_ && scale_ == other.scale_ &&
         is_signed_ == other.is_signed_ && std::ranges::equal(children(), other.children());
}

std::optional<std::size_t> find_field(std::span<const Field> fields, std::string_view name) {
  auto found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end()) {
    found = std::ranges::find_if(fields, [&](const Field& field) { return same_name(field.name, name); });
  }
  if (found == fields.end()) return std::nullopt;
  return static_cast<std::size_t>(found - fields.begin());
}

}  // namespace tenon
