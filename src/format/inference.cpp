#include "format/inference.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/names.h"
#include "data/text_parse_cursor.h"
#include "data/text_parse_quick.h"
#include "format/json_scan.h"

namespace tenon::format {
namespace {

namespace trait {
constexpr Traits text = 1U << 0;
constexpr Traits boolean = 1U << 1;
constexpr Traits integer = 1U << 2;
/// An integer that a double may not hold.
constexpr Traits big = 1U << 3;
constexpr Traits real = 1U << 4;
/// NaN or an infinity, which only numbers beside it tell from a word.
constexpr Traits not_finite = 1U << 5;
constexpr Traits time = 1U << 6;
constexpr Traits date = 1U << 7;
constexpr Traits clock = 1U << 8;
constexpr Traits offset = 1U << 9;
constexpr Traits nanoseconds = 1U << 10;
/// Outside the years that nanoseconds reach.
constexpr Traits distant = 1U << 11;
constexpr Traits day_first = 1U << 12;
constexpr Traits month_first = 1U << 13;
constexpr Traits array = 1U << 14;
constexpr Traits object = 1U << 15;

constexpr Traits of_numbers = integer | big | real | not_finite;
constexpr Traits of_instants = date | clock | offset | nanoseconds | distant | day_first | month_first;
}  // namespace trait

/// An object with more keys than this has data for keys, and stays JSON text.
constexpr std::size_t most_inferred_fields = 1000;

constexpr std::size_t most_odd_words = 2;

constexpr std::size_t digits_always_kept = 15;
/// Programs write up to so many digits for a double, and mean no more than the double.
constexpr std::size_t digits_of_a_double = 17;

bool has_all(Traits traits, Traits wanted) { return (traits & wanted) == wanted; }

/// Whether the nearest double, rounded to as many digits as the text has, has the same digits.
bool survives_as_double(std::string_view text, std::string_view whole, std::string_view fraction) {
  const auto value = parse_real(text);
  if (!value) return false;
  if (*value == 0)
    return whole.find_first_not_of('0') == whole.npos && fraction.find_first_not_of('0') == whole.npos;
  if (std::isnormal(*value) && whole.size() + fraction.size() <= digits_always_kept) return true;

  std::string digits = std::string(whole).append(fraction);
  digits.erase(0, digits.find_first_not_of('0'));
  digits.erase(digits.find_last_not_of('0') + 1);
  // Beyond 12 whole digits, the 17th digit is a cent.
  if (std::isnormal(*value) &&
      digits.size() <= (whole.size() <= 12 ? digits_of_a_double : digits_always_kept)) {
    return true;
  }
  std::array<char, 128> printed{};
  const auto [end, error] = std::to_chars(printed.data(), printed.data() + printed.size(), std::fabs(*value),
                                          std::chars_format::scientific, static_cast<int>(digits.size()) - 1);
  if (digits.size() > 1) digits.insert(1, ".");
  return error == std::errc() && std::string_view(printed.data(), end).starts_with(digits + 'e');
}

/// 0 if it is not written as a number.
Traits number_traits(std::string_view text, bool is_json_number) {
  TextCursor cursor(text);
  const bool has_plus = !cursor.take('-') && cursor.take('+');
  const std::string_view whole = cursor.take_while(is_digit);
  const bool has_point = cursor.take('.');
  const std::string_view fraction = cursor.take_while(is_digit);
  if (whole.empty() && fraction.empty()) return 0;
  const bool has_exponent = cursor.take('e') || cursor.take('E');
  const bool exponent_has_sign = has_exponent && (cursor.take('+') || cursor.take('-'));
  if (has_exponent) cursor.take_while(is_digit);
  if (!cursor.at_end()) return 0;

  // Codes and telephone numbers: 007, +4930123, 12E3.
  if (whole.size() > 1 && whole[0] == '0') return trait::text;
  if (!has_point && has_exponent && !exponent_has_sign && whole.size() > 1 && !is_json_number)
    return trait::text;
  if (has_point || has_exponent) return survives_as_double(text, whole, fraction) ? trait::real : trait::text;
  if (has_plus) return trait::text;
  if (whole.size() <= digits_always_kept) return trait::integer;
  const auto value = parse_exact_number(text, Type::integer());
  if (!value) return trait::text;
  constexpr Int128 greatest_safe = Int128{1} << 53;
  return trait::integer | (*value > greatest_safe || *value < -greatest_safe ? trait::big : 0);
}

Traits time_traits(std::string_view text) {
  constexpr std::size_t shortest_bytes = std::string_view("9:30").size();
  constexpr std::size_t longest_time_bytes = std::string_view("09:30:00.123456789").size();
  if (text.size() < shortest_bytes) return trait::text;
  // Eight digits are a code, unless a time follows.
  if (const auto moment = parse_moment(text); moment && (moment->has_clock || !is_digit(text[4]))) {
    return traits_of(*moment);
  }
  if (text.size() <= longest_time_bytes && parse_time_of_day(text)) return trait::time;
  const auto local = parse_local_date(text);
  if (!local) return trait::text;
  const auto order = local->shown_order();
  const auto moment = local->moment(order.value_or(DateOrder::day_first));
  // 1.2.10 is a version, and 12-34-56 a bank's code.
  if (!moment || (!local->has_century && !moment->has_clock && local->mark != 0)) return trait::text;
  if (!order) return traits_of(*moment);
  return traits_of(*moment) | (order == DateOrder::day_first ? trait::day_first : trait::month_first);
}

Traits traits_of_type(const Type& type) {
  switch (type.kind()) {
    case Kind::boolean: return trait::boolean;
    case Kind::integer: return trait::integer;
    case Kind::real: return trait::real;
    case Kind::time: return trait::time;
    case Kind::date: return trait::date;
    case Kind::timestamp:
    case Kind::timestamptz:
      return trait::date | trait::clock | (type.kind() == Kind::timestamptz ? trait::offset : 0) |
             (type.tick_ns() == 1 ? trait::nanoseconds : 0);
    case Kind::array: return trait::array;
    case Kind::row: return trait::object;
    default: return trait::text;
  }
}

}  // namespace

Traits traits_of(Cell cell, NumberStyle style) {
  if (cell.form == Form::nested) return *cell.start == '{' ? trait::object : trait::array;
  const std::string_view text = trim_spaces(cell.text());
  if (is_null_word(text)) return 0;
  if (text.size() > 4 && text[4] == '-' && is_digit(text[3])) return time_traits(text);
  // What JSON has in quotes is text, or of a type that JSON lacks.
  if (cell.form != Form::string) {
    if (quick::Fixed number; text.size() <= digits_always_kept &&
                             quick::fixed(text, style.mark == ',' ? ',' : '.', number) &&
                             text.back() >= '0') {
      return number.scale == 0 ? trait::integer : trait::real;
    }
    if (same_name(text, "true") || same_name(text, "false")) return trait::boolean;
    std::string storage;
    const std::string_view plain = plain_number(text, style, storage);
    // With only spaces between them, digits are more often a telephone number than thousands.
    const bool is_spaced_code = plain.size() < text.size() && text.find_first_of(" '") != text.npos &&
                                text.find_first_of(".,") == text.npos && style.mark != ',';
    if (const Traits traits = number_traits(plain, cell.form == Form::literal); traits != 0) {
      return is_spaced_code ? trait::text : traits;
    }
  }
  if (const char last = text.back(); last > '9' && parse_real(text)) return trait::not_finite;
  return time_traits(text);
}

Traits traits_of(const Moment& moment) {
  if (moment.was_cut) return trait::text;
  return trait::date | (moment.has_clock ? trait::clock : 0) | (moment.offset_seconds ? trait::offset : 0) |
         (moment.clock_ns % ns_per_us != 0 ? trait::nanoseconds : 0) |
         (moment.days < first_nanosecond_day || moment.days > last_nanosecond_day ? trait::distant : 0);
}

bool is_written_as_double(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const std::size_t point = quick::find_in_word(quick::load_word(text.data()), '.');
  if (point == 0 || point >= std::min<std::size_t>(text.size(), 8) || (text[0] == '0' && point > 1))
    return false;
  const auto digits_end = static_cast<std::size_t>(json::skip_digits(text.data() + point + 1) - text.data());
  std::size_t first = text[0] == '0' ? 2 : 1;
  while (text[0] == '0' && first < text.size() && text[first] == '0') ++first;
  return is_digit(text[0]) && digits_end - first <= digits_of_a_double;
}

Type type_with(Traits traits) {
  if (traits == trait::boolean) return Type::boolean();
  if (traits == trait::time) return Type::time();
  if ((traits & ~trait::of_numbers) == 0 && (traits & (trait::integer | trait::real)) != 0) {
    if ((traits & (trait::real | trait::not_finite)) == 0) return Type::integer();
    if (!has_all(traits, trait::big)) return Type::real();
  }
  if (traits == 0 || (traits & ~trait::of_instants) != 0 ||
      has_all(traits, trait::day_first | trait::month_first) ||
      has_all(traits, trait::nanoseconds | trait::distant)) {
    return Type::string();
  }
  if (!has_all(traits, trait::clock)) return Type::date();
  const int precision = has_all(traits, trait::nanoseconds) ? 9 : 6;
  return has_all(traits, trait::offset) ? Type::timestamptz(precision) : Type::timestamp(precision);
}

bool holds(const Type& type, Traits traits) {
  // A TIMESTAMP holds the instant of a time with an offset just as well.
  const Traits own = traits_of_type(type);
  const Traits more = traits & ~trait::offset;
  return (more & ~own) == 0 || type_with(own | more) == type;
}

bool is_named_null(Cell cell, const ReadOptions& options) {
  return cell.form != Form::nested && std::ranges::find(options.nulls, cell.text()) != options.nulls.end();
}

Shape::Shape(const Type& type) : traits_(traits_of_type(type)) {
  if (type.kind() == Kind::array) element_.emplace_back(type.element());
  if (type.kind() != Kind::row) return;
  for (const Field& child : type.children()) field(child.name) = Shape(child.type);
}

void Shape::add(Cell cell, NumberStyle style, const ReadOptions& options) {
  if (words_ > most_odd_words || is_named_null(cell, options)) return;
  const Traits traits = traits_of(cell, style);
  traits_ |= traits;
  numbers_ += (traits & trait::of_numbers) != 0 ? 1 : 0;
  if (traits == trait::text && words_++ == 0) first_word_ = cell.text();
  if (cell.form != Form::nested) return;
  const bool is_array = *cell.start == '[';
  if (is_array && element_.empty()) element_.emplace_back();
  Scratch scratch;
  scratch.reset(cell.size);
  json::for_each_item(cell, scratch, [&](Cell key, Cell value) {
    if (names_.size() > most_inferred_fields) return;
    (is_array ? element_[0] : field(key.text())).add(value, style, options);
  });
  if (names_.size() > most_inferred_fields) traits_ |= trait::text;
}

std::vector<std::pair<std::string, std::string>> Shape::odd_words() const {
  std::vector<std::pair<std::string, std::string>> found;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const Shape& column = fields_[i];
    // A code such as 007 is text by design.
    const bool is_word = std::ranges::none_of(column.first_word_, is_digit);
    if (column.words_ > 0 && column.words_ <= most_odd_words && column.numbers_ > 2 * column.words_ &&
        is_word)
      found.emplace_back(names_[i], column.first_word_);
  }
  return found;
}

Shape& Shape::field(std::string_view name) {
  if (next_field_ >= names_.size()) next_field_ = 0;
  if (names_.empty() || names_[next_field_] != name) {
    const auto [place, is_new] = places_.emplace(name, names_.size());
    if (is_new) {
      names_.emplace_back(name);
      fields_.emplace_back();
    }
    next_field_ = place->second;
  }
  return fields_[next_field_++];
}

Type Shape::type(const ReadOptions& options) const {
  if (traits_ == trait::array) return Type::array(element_[0].type(options));
  if (traits_ == trait::object && !names_.empty()) return Type::row(fields(options));
  // Times that a zone has moved print with their Z, lest they be taken for the local ones.
  const bool is_moved = has_all(traits_, trait::clock) && !options.time_zone.is_utc();
  return type_with(traits_ | (is_moved ? trait::offset : 0));
}

Schema Shape::fields(const ReadOptions& options) const {
  Schema schema;
  for (std::size_t i = 0; i < names_.size(); ++i) schema.push_back({names_[i], fields_[i].type(options)});
  return schema;
}

Schema Shape::columns(const ReadOptions& options) const {
  Schema schema = fields(options);
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (fields_[i].traits_ == 0) schema[i].type = Type{};
  }
  return schema;
}

}  // namespace tenon::format
