// Flink's CAST cuts where ours rounds, and spells some values in another way.

#include <algorithm>

#include "base/names.h"
#include "flink/refusal.h"
#include "flink/value.h"

namespace tenon::flink {
namespace {

[[noreturn]] void refuse_cast(const Type& from, const Type& to, std::string_view why) {
  refuse(fmt::format("The cast from {} to {}", printable(from.name()), printable(to.name())), why);
}

Value plain_cast(const std::string& sql, const Type& to, bool tries = false) {
  return {fmt::format("{}({} AS {})", tries ? "TRY_CAST" : "CAST", sql, type_sql(to))};
}

int value_bits(const Type& integer) { return integer.precision() - (integer.is_signed() ? 1 : 0); }

/// Whether each value stays as it is, so that no rule of rounding or overflow is needed.
bool only_widens(const Type& from, const Type& to) {
  if (from == to || from.kind() == Kind::null) return true;
  if (from.is_number() && to.kind() == Kind::real) return true;
  if (from.is_timestamp() && to.is_timestamp()) return from.precision() <= to.precision();
  if (from.kind() == Kind::integer && to.kind() == Kind::decimal)
    return to.precision() - to.scale() > value_bits(from) * 3 / 10;
  if (from.kind() != to.kind()) return false;
  if (from.kind() == Kind::integer)
    return value_bits(from) <= value_bits(to) && (to.is_signed() || !from.is_signed());
  if (from.kind() == Kind::decimal)
    return from.scale() <= to.scale() && from.precision() - from.scale() <= to.precision() - to.scale();
  return from.is_nested() &&
         std::ranges::equal(from.children(), to.children(), [](const Field& a, const Field& b) {
           return same_name(a.name, b.name) && only_widens(a.type, b.type);
         });
}

Value text_of_value(const Value& value, const Type& from) {
  const std::string text = plain_cast(exact(value, from).sql, Type::string()).sql;
  if (from.kind() == Kind::boolean) return {fmt::format("LOWER({})", text)};
  if (from.kind() == Kind::integer || from.kind() == Kind::decimal || from.kind() == Kind::date)
    return {text};
  if (!from.is_timestamp()) refuse_cast(from, Type::string(), "Flink spells such values in another way.");
  // The fraction has 0, 3, 6 or 9 digits, as the value needs.
  const std::string time = fmt::format(
      "REGEXP_REPLACE(DATE_FORMAT({}, 'yyyy-MM-dd HH:mm:ss.SSSSSSSSS'), '([.]0{{9}}|0{{6}}|0{{3}})$', '')",
      value.sql);
  return {from.kind() == Kind::timestamp ? time : fmt::format("CONCAT(REPLACE({}, ' ', 'T'), 'Z')", time)};
}

Value integer_of_number(const Value& value, const Type& from, const Type& to, bool tries) {
  const std::string number = value.within(Grip::atom);
  std::string whole = value.sql;
  if (from.kind() == Kind::decimal) whole = fmt::format("ROUND({}, 0)", value.sql);
  if (from.kind() == Kind::real) {
    whole = fmt::format(
        "CASE WHEN {0} - FLOOR({0}) = 0.5e0 THEN 2 * FLOOR({0} / 2 + 0.5e0) ELSE ROUND({0}, 0) END", number);
  }
  Value result = plain_cast(whole, to);
  if (!tries) return result;
  const std::uint64_t most = (std::uint64_t{1} << value_bits(to)) - 1;
  return {fmt::format("CASE WHEN {} BETWEEN {} AND {} THEN {} END",
                      from.kind() == Kind::integer ? number : whole,
                      to.is_signed() ? -static_cast<std::int64_t>(most) - 1 : 0, most, result.sql)};
}

}  // namespace

std::string plain_time_text(const std::string& text) {
  return fmt::format("REPLACE(REPLACE({}, 'T', ' '), 'Z', '')", text);
}

Value cast_value(const Value& value, const Type& from, const Type& to, bool tries, Script& script) {
  if (from.kind() == Kind::null) return null_value(to);
  if (only_widens(from, to)) {
    // A cast would cost a time its watermark, and Flink compares times of any precision.
    return from.is_timestamp() ? value : plain_cast(value.sql, to);
  }
  if (to.kind() == Kind::string) return text_of_value(value, from);
  if (from.is_nested())
    refuse_cast(from, to, "Flink converts the parts by other rules. Cast them one by one.");
  if (from.kind() == Kind::string) {
    if (to.kind() == Kind::interval) refuse_cast(from, to, "Flink reads no intervals from text.");
    script.note(Difference::text_values);
    return plain_cast(to.is_timestamp() ? plain_time_text(value.sql) : value.sql, to, tries);
  }
  if (from.kind() == Kind::boolean) return plain_cast(fmt::format("CAST({} AS INT)", value.sql), to);
  if (to.kind() == Kind::boolean) return {value.within(Grip::sum) + " <> 0", Grip::comparison};
  if (from.is_number()) script.note(Difference::arithmetic);
  if (from.is_number() && to.kind() == Kind::integer) return integer_of_number(value, from, to, tries);
  if (from.is_timestamp() && !to.is_timestamp()) script.note(Difference::early_times);
  Value result = plain_cast(value.sql, to);
  if (from.kind() == Kind::date) result.clock = value.clock;
  return result;
}

}  // namespace tenon::flink
