#include "expr/convert.h"

#include <cmath>
#include <numeric>

#include "data/compare.h"
#include "data/text.h"
#include "data/text_print.h"
#include "expr/ranges.h"

namespace tenon::expr {
namespace {

using Failed = FunctionRef<void(std::size_t row)>;

constexpr double exact_doubles = 0x1p53;  // Every whole number up to here is a double.

const Type& key_type(const Type& map) { return map.element().children()[0].type; }

bool is_numeric(const Type& type) { return type.is_number() || type.kind() == Kind::boolean; }

// Zero converts to zero in every type, so NULLs need no care. `bool operation(From, To&)`.
template <class From, class To, class Operation>
ColumnPtr convert_values(const Column& from, const Type& to, Failed failed, Operation operation) {
  auto result = make_column(to);
  result->validity.append(from.validity);
  const std::size_t rows = from.size;
  const From* in = from.values<From>();
  To* out = result->resize<To>(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    if (!operation(in[row], out[row])) [[unlikely]] {
      out[row] = 0;
      result->set_null(row);
      failed(row);
    }
  }
  return result;
}

// `bool operation(From, Int128&)` gives the digits of an integer or a decimal.
template <class From, class Operation>
ColumnPtr convert_to_exact(const Column& from, const Type& to, Failed failed, Operation operation) {
  if (to.kind() == Kind::decimal) return convert_values<From, Int128>(from, to, failed, operation);
  return convert_values<From, std::int64_t>(from, to, failed, [operation](From value, std::int64_t& out) {
    Int128 wide = 0;
    const bool fits = operation(value, wide);
    out = static_cast<std::int64_t>(wide);
    return fits;
  });
}

// The nearest double. One division gives it if both operands are exact; else the text's reader does.
double decimal_to_real(Int128 digits, int scale) {
  constexpr int exact_powers = 22;
  if (scale == 0) return static_cast<double>(digits);
  const auto small = static_cast<std::int64_t>(digits);
  if (small == digits && std::fabs(static_cast<double>(small)) < exact_doubles && scale <= exact_powers) {
    return static_cast<double>(small) / static_cast<double>(powers_of_ten[scale]);
  }
  std::array<char, scalar_text_bytes> text{};
  return parse_real({text.data(), print_decimal(text.data(), digits, scale)}).value();
}

// Where scaling would invent digits, the shortest text that spells the double gives them.
bool real_to_decimal(double value, int scale, Int128& out) {
  const double scaled = value * static_cast<double>(powers_of_ten[scale]);
  if (std::fabs(scaled) < exact_doubles) {
    out = std::llround(scaled);
    return true;
  }
  std::array<char, scalar_text_bytes> text{};
  const auto parsed = parse_scaled({text.data(), print_real(text.data(), value)}, scale);
  if (parsed) out = parsed->value;
  return parsed.has_value();
}

template <class From>
ColumnPtr convert_number(const Column& from, const Type& to, Failed failed) {
  const int scale = from.type.scale();
  if (to.kind() == Kind::boolean) {
    return convert_values<From, std::uint8_t>(from, to, failed, [](From value, std::uint8_t& out) {
      out = value != 0 ? 1 : 0;
      return true;
    });
  }
  if (to.kind() == Kind::real) {
    return convert_values<From, double>(from, to, failed, [=](From value, double& out) {
      out = std::is_same_v<From, Int128> ? decimal_to_real(value, scale) : static_cast<double>(value);
      return true;
    });
  }
  const Range range = range_of(to);
  if constexpr (std::is_same_v<From, double>) {
    const bool to_decimal = to.kind() == Kind::decimal;
    return convert_to_exact<double>(from, to, failed, [=, to_scale = to.scale()](double value, Int128& out) {
      if (to_decimal) return real_to_decimal(value, to_scale, out) && range.holds(out);
      if (!(std::fabs(value) <= 0x1p64)) return false;
      out = static_cast<Int128>(std::nearbyint(value));
      return range.holds(out);
    });
  } else {
    const bool shrinks = to.scale() < scale;
    const Int128 factor = powers_of_ten[std::abs(to.scale() - scale)];
    const Range before_growing{range.lowest / factor, range.highest / factor};
    return convert_to_exact<From>(from, to, failed, [=](Int128 value, Int128& out) {
      if (!shrinks && !before_growing.holds(value)) return false;
      out = shrinks ? rounded_div(value, factor) : value * factor;
      return !shrinks || range.holds(out);
    });
  }
}

ColumnPtr convert_numbers(const Column& from, const Type& to, Failed failed) {
  switch (from.type.kind()) {
    case Kind::boolean: return convert_number<std::uint8_t>(from, to, failed);
    case Kind::real: return convert_number<double>(from, to, failed);
    case Kind::decimal: return convert_number<Int128>(from, to, failed);
    default:
      return from.type.is_uint64() ? convert_number<std::uint64_t>(from, to, failed)
                                   : convert_number<std::int64_t>(from, to, failed);
  }
}

ColumnPtr convert_instants(const Column& from, const Type& to, Failed failed) {
  const std::int64_t from_tick = from.type.tick_ns();
  const std::int64_t to_tick = to.tick_ns();
  const std::int64_t ticks_per_day = ns_per_day / from_tick;
  if (!to.is_timestamp()) {
    const bool to_date = to.kind() == Kind::date;
    return convert_values<Time, Time>(from, to, failed, [=](Time value, Time& out) {
      out = to_date ? floor_div(value, ticks_per_day) : floor_mod(value, ticks_per_day) * from_tick;
      return true;
    });
  }
  // A value is cut to a whole number of steps, as a file's reader cuts it. Each step is then `factor` ticks.
  const bool cuts = from.type.is_timestamp() && to.precision() < from.type.precision();
  const auto step_ns = cuts ? static_cast<std::int64_t>(powers_of_ten[9 - to.precision()]) : from_tick;
  const std::int64_t step = step_ns / from_tick;
  const std::int64_t factor = step_ns / to_tick;
  return convert_values<Time, Time>(from, to, failed, [=, range = range_of(to)](Time value, Time& out) {
    return !__builtin_mul_overflow(cuts ? floor_div(value, step) : value, factor, &out) && range.holds(out);
  });
}

ColumnPtr parse_texts(const Column& from, const Type& to, Failed failed) {
  auto result = make_column(to);
  for (std::size_t row = 0; row < from.size; ++row) {
    if (!from.is_null(row) && !append_parsed(*result, from.text(row))) failed(row);
    if (result->size == row) result->append_null();
  }
  return result;
}

ColumnPtr print_values(const Column& from) {
  auto result = make_column(Type::string());
  std::string text;
  for (std::size_t row = 0; row < from.size; ++row) {
    if (from.is_null(row)) {
      result->append_null();
      continue;
    }
    text.clear();
    append_as_text(from, row, text);
    result->append_text(text);
  }
  return result;
}

// The result's children are never changed, so they can be shared.
ColumnPtr nest(const Column& shape, const Type& type, std::span<const ColumnPtr> children) {
  auto result = make_column(type);
  result->size = shape.size;
  result->validity.append(shape.validity);
  if (type.layout() == Layout::list) result->offsets = shape.offsets.clone();
  for (std::size_t i = 0; i < children.size(); ++i)
    result->children[i] = std::const_pointer_cast<Column>(children[i]);
  return result;
}

ColumnPtr convert_lists(const Column& from, const Type& to, Failed failed) {
  const std::array elements{convert(from.children[0], to.element(), [&](std::size_t element) {
    failed(static_cast<std::size_t>(std::ranges::upper_bound(from.offsets, element) - from.offsets.begin()) -
           1);
  })};
  return nest(from, to, elements);
}

// Keys that were sound may have become NULL, or equal. Such a map is NULL as a whole.
ColumnPtr convert_maps(const Column& from, const Type& to, Failed failed) {
  ColumnPtr maps = convert_lists(from, to, failed);
  if (same_representation(key_type(from.type), key_type(to))) return maps;
  auto result = make_column(to);
  for (std::size_t row = 0; row < maps->size; ++row) {
    if (key_problem(*maps->children[0]->children[0], maps->offsets[row], maps->offsets[row + 1]).empty()) {
      result->append_rows(*maps, row, 1);
    } else {
      result->append_null();
      failed(row);
    }
  }
  return result;
}

ColumnPtr convert_fields(const Column& from, const Type& to, Failed failed) {
  const auto sources = field_sources(from.type, to).value();
  std::vector<ColumnPtr> fields;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const Type& type = to.children()[i].type;
    fields.push_back(sources[i] ? convert(from.children[*sources[i]], type, failed)
                                : null_column(type, from.size));
  }
  return nest(from, to, fields);
}

// A value as a coarse part, and what that leaves over: see `comparison_type`.
ColumnPtr split(const ColumnPtr& from, const Type& to, Failed failed) {
  const Type& coarse = to.children()[0].type;
  const Type& rest = to.children()[1].type;
  if (coarse.kind() == Kind::decimal) {
    const ColumnPtr wide = convert(from, Type::decimal(Type::max_decimal_digits, from->type.scale()), failed);
    const Int128 one = powers_of_ten[from->type.scale()];
    const Int128 factor = powers_of_ten[rest.scale() - from->type.scale()];
    const auto part = [&](const Type& type, bool is_whole) {
      return convert_values<Int128, Int128>(*wide, type, failed, [=](Int128 value, Int128& out) {
        out = is_whole ? value / one : (value % one) * factor;
        return true;
      });
    };
    return nest(*from, to, std::array{part(coarse, true), part(rest, false)});
  }
  if (coarse.kind() == Kind::date) {
    return nest(*from, to,
                std::array{convert_instants(*from, coarse, failed), convert_instants(*from, rest, failed)});
  }
  const bool is_real = from->type.kind() == Kind::real;
  const bool is_unsigned = from->type.is_uint64();
  const auto rounding_error = [=](std::int64_t bits, std::int64_t& out) {
    const Int128 value = is_unsigned ? Int128{static_cast<std::uint64_t>(bits)} : Int128{bits};
    out = is_real ? 0 : static_cast<std::int64_t>(value - static_cast<Int128>(static_cast<double>(value)));
    return true;
  };
  return nest(*from, to,
              std::array{convert(from, coarse, failed),
                         convert_values<std::int64_t, std::int64_t>(*from, rest, failed, rounding_error)});
}

bool holds_every_number(const Type& from, const Type& to) {
  if (to.kind() == Kind::real || to.kind() == Kind::boolean) return true;
  if (from.kind() == Kind::boolean) return whole_digits(to) > 0;
  if (from.kind() == Kind::real) return false;
  if (to.kind() == Kind::decimal)
    return whole_digits(to) >= whole_digits(from) + (to.scale() < from.scale() ? 1 : 0);
  return range_of(to).holds(range_of(from).lowest) && range_of(to).holds(range_of(from).highest);
}

Converts fields_convert(const Type& from, const Type& to) {
  const auto sources = field_sources(from, to);
  if (!sources) return Converts::never;
  Converts worst = Converts::always;
  for (std::size_t i = 0; i < sources->size(); ++i) {
    if (const auto source = (*sources)[i]) {
      worst = std::min(worst, converts(from.children()[*source].type, to.children()[i].type));
    }
  }
  return worst;
}

}  // namespace

bool same_representation(const Type& a, const Type& b) {
  if (a.is_timestamp() && b.is_timestamp()) return a.tick_ns() == b.tick_ns();
  return a.kind() == b.kind() && a.scale() == b.scale() && a.is_uint64() == b.is_uint64() &&
         std::ranges::equal(a.children(), b.children(), [](const Field& x, const Field& y) {
           return x.name == y.name && same_representation(x.type, y.type);
         });
}

std::optional<std::vector<std::optional<std::size_t>>> field_sources(const Type& from, const Type& to) {
  std::vector<std::optional<std::size_t>> sources(to.children().size());
  std::size_t named = 0;
  bool moves = false;
  for (std::size_t i = 0; i < from.children().size(); ++i) {
    const auto target = find_field(to.children(), from.children()[i].name);
    if (!target || sources[*target]) continue;
    sources[*target] = i;
    ++named;
    moves = moves || *target != i;
  }
  if (named == from.children().size()) return sources;
  if (moves || sources.size() != from.children().size()) return std::nullopt;
  for (std::size_t i = 0; i < sources.size(); ++i) sources[i] = i;
  return sources;
}

Converts converts(const Type& from, const Type& to) {
  const auto always_if = [](bool holds) { return holds ? Converts::always : Converts::sometimes; };
  if (from == to || from.kind() == Kind::null || to.kind() == Kind::string) return Converts::always;
  if (from.kind() == Kind::string && !to.is_nested() && to.kind() != Kind::null) return Converts::sometimes;
  if (is_numeric(from) && is_numeric(to)) return always_if(holds_every_number(from, to));
  if (from.is_timestamp() && (to.kind() == Kind::date || to.kind() == Kind::time)) return Converts::always;
  if (from.is_instant() && to.is_timestamp()) {
    return always_if(to.tick_ns() > 1 || from.tick_ns() == 1);
  }
  if (from.kind() != to.kind() || !from.is_nested()) return Converts::never;
  if (from.kind() == Kind::row) return fields_convert(from, to);
  const bool keeps_keys = from.kind() != Kind::map || same_representation(key_type(from), key_type(to));
  return std::min(always_if(keeps_keys), converts(from.element(), to.element()));
}

ColumnPtr convert(const ColumnPtr& from, const Type& to, Failed failed) {
  const Type& type = from->type;
  if (type == to) return from;
  if (type.kind() == Kind::null) return null_column(to, from->size);
  if (to.kind() == Kind::string) return print_values(*from);
  if (type.kind() == Kind::string) return parse_texts(*from, to, failed);
  if (type.kind() == Kind::row) return convert_fields(*from, to, failed);
  if (type.kind() == Kind::map) return convert_maps(*from, to, failed);
  if (type.kind() == Kind::array) return convert_lists(*from, to, failed);
  if (to.kind() == Kind::row) return split(from, to, failed);
  return type.is_instant() ? convert_instants(*from, to, failed) : convert_numbers(*from, to, failed);
}

std::string_view key_problem(const Column& keys, std::size_t begin, std::size_t end) {
  thread_local std::vector<std::size_t> order;  // Its memory lasts from map to map.
  order.resize(end - begin);
  std::iota(order.begin(), order.end(), begin);
  std::ranges::sort(
      order, [&](std::size_t a, std::size_t b) { return std::is_lt(compare_values(keys, a, keys, b)); });
  if (!order.empty() && keys.is_null(order.back())) return "a map's key cannot be NULL";
  for (std::size_t i = 1; i < order.size(); ++i) {
    if (std::is_eq(compare_values(keys, order[i - 1], keys, order[i])))
      return "a map cannot have one key twice";
  }
  return {};
}

void append_as_text(const Column& column, std::size_t row, std::string& out) {
  if (column.type.kind() == Kind::string) {
    out += column.text(row);
  } else if (column.type.is_nested()) {
    out += value_text(column, row);
  } else {
    std::array<char, scalar_text_bytes> text{};
    out.append(text.data(), print_scalar(text.data(), column, row));
  }
}

}  // namespace tenon::expr
