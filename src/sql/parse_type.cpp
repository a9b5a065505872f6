#include <fmt/core.h>

#include <array>
#include <charconv>

#include "base/limits.h"
#include "base/names.h"
#include "sql/fault.h"
#include "sql/parser.h"

namespace tenon::sql {
namespace {

enum class TypeFamily : std::uint8_t {
  boolean,
  signed_integer,
  unsigned_integer,
  real,
  decimal,
  string,
  date,
  time,
  timestamp,
  timestamptz,
  interval,
  array,
  row,
  map,
  wrapper,  ///< Timeplus's `nullable(T)`, which is T here.
};

struct Spelling {
  std::string_view name;
  TypeFamily family;
  /// An integer's bits, or a timestamp's digits if none are given.
  int size = 0;
};

// INT8 is PostgreSQL's 8 bytes and Timeplus's 8 bits: the wider reading holds the values of both.
constexpr auto type_spellings = std::to_array<Spelling>({
    {"BOOLEAN", TypeFamily::boolean},
    {"BOOL", TypeFamily::boolean},
    {"TINYINT", TypeFamily::signed_integer, 8},
    {"SMALLINT", TypeFamily::signed_integer, 16},
    {"INTEGER", TypeFamily::signed_integer, 32},
    {"INT", TypeFamily::signed_integer, 32},
    {"BIGINT", TypeFamily::signed_integer, 64},
    {"LONG", TypeFamily::signed_integer, 64},
    {"INT1", TypeFamily::signed_integer, 8},
    {"INT2", TypeFamily::signed_integer, 16},
    {"INT4", TypeFamily::signed_integer, 32},
    {"INT8", TypeFamily::signed_integer, 64},
    {"INT16", TypeFamily::signed_integer, 16},
    {"INT32", TypeFamily::signed_integer, 32},
    {"INT64", TypeFamily::signed_integer, 64},
    {"UTINYINT", TypeFamily::unsigned_integer, 8},
    {"USMALLINT", TypeFamily::unsigned_integer, 16},
    {"UINTEGER", TypeFamily::unsigned_integer, 32},
    {"UINT", TypeFamily::unsigned_integer, 32},
    {"UBIGINT", TypeFamily::unsigned_integer, 64},
    {"UINT8", TypeFamily::unsigned_integer, 8},
    {"UINT16", TypeFamily::unsigned_integer, 16},
    {"UINT32", TypeFamily::unsigned_integer, 32},
    {"UINT64", TypeFamily::unsigned_integer, 64},
    {"DOUBLE", TypeFamily::real},
    {"FLOAT", TypeFamily::real},
    {"REAL", TypeFamily::real},
    {"FLOAT4", TypeFamily::real},
    {"FLOAT8", TypeFamily::real},
    {"FLOAT32", TypeFamily::real},
    {"FLOAT64", TypeFamily::real},
    {"DECIMAL", TypeFamily::decimal},
    {"NUMERIC", TypeFamily::decimal},
    {"DEC", TypeFamily::decimal},
    {"STRING", TypeFamily::string},
    {"VARCHAR", TypeFamily::string},
    {"TEXT", TypeFamily::string},
    {"CHAR", TypeFamily::string},
    {"CHARACTER", TypeFamily::string},
    {"FIXED_STRING", TypeFamily::string},
    {"UUID", TypeFamily::string},
    {"DATE", TypeFamily::date},
    {"DATE32", TypeFamily::date},
    {"TIME", TypeFamily::time},
    {"TIMESTAMP", TypeFamily::timestamp, 6},
    {"DATETIME", TypeFamily::timestamp, 6},
    {"DATETIME64", TypeFamily::timestamp, 3},
    {"TIMESTAMP_S", TypeFamily::timestamp, 0},
    {"TIMESTAMP_MS", TypeFamily::timestamp, 3},
    {"TIMESTAMP_NS", TypeFamily::timestamp, 9},
    {"TIMESTAMPTZ", TypeFamily::timestamptz, 6},
    {"TIMESTAMP_LTZ", TypeFamily::timestamptz, 6},
    {"INTERVAL", TypeFamily::interval},
    {"ARRAY", TypeFamily::array},
    {"ROW", TypeFamily::row},
    {"STRUCT", TypeFamily::row},
    {"TUPLE", TypeFamily::row},
    {"MAP", TypeFamily::map},
    {"NULLABLE", TypeFamily::wrapper},
    {"LOW_CARDINALITY", TypeFamily::wrapper},
});

const Spelling& parse_spelling(Tokens& tokens) {
  const ast::Name name = tokens.expect_word("a type");
  std::vector<std::string> known;
  for (const Spelling& spelling : type_spellings) {
    if (same_name(spelling.name, name.text)) return spelling;
    known.emplace_back(spelling.name);
  }
  const std::string hint = did_you_mean(name.text, known);
  fail(name.span,
       fmt::format("There is no type {}.{}", in_quotes(name.text),
                   hint.empty() ? " The types include STRING, BIGINT, DOUBLE and TIMESTAMP." : hint));
}

int parse_size(Tokens& tokens, std::string_view what, int least, int most) {
  if (!tokens.sees(TokenKind::number)) tokens.fail_expected("a number");
  const Token& token = tokens.next();
  const char* const end = token.text.data() + token.text.size();
  int size = 0;
  const auto [stop, error] = std::from_chars(token.text.data(), end, size);
  if (error != std::errc() || stop != end || size < least || size > most) {
    fail(token.span, fmt::format("{} must be from {} to {}.", what, least, most));
  }
  return size;
}

/// A length changes nothing: text is never cut or padded.
void skip_length(Tokens& tokens) {
  if (!tokens.accept("(")) return;
  parse_size(tokens, "A length", 0, std::numeric_limits<int>::max());
  tokens.expect(")");
}

Type parse_decimal(Tokens& tokens) {
  if (!tokens.accept("(")) return Type::decimal(18, 3);
  const int precision = parse_size(tokens, "The digits of a DECIMAL", 1, Type::max_decimal_digits);
  const int scale = tokens.accept(",") ? parse_size(tokens, "The scale of this DECIMAL", 0, precision) : 0;
  tokens.expect(")");
  return Type::decimal(precision, scale);
}

Type parse_timestamp(Tokens& tokens, const Spelling& spelling) {
  int precision = spelling.size;
  bool has_zone = spelling.family == TypeFamily::timestamptz;
  if (tokens.accept("(")) {
    precision = parse_size(tokens, "The digits of a second's fraction", 0, 9);
    if (tokens.accept(",")) {
      if (!tokens.sees(TokenKind::string) || !same_name(tokens.peek().text, "UTC")) {
        fail(tokens.peek().span, "A type's zone can only be 'UTC'. For another, use the option time_zone.");
      }
      tokens.next();
    }
    tokens.expect(")");
  }
  if (tokens.accept("WITHOUT", "TIME")) {
    tokens.expect("ZONE");
  } else if (tokens.sees("WITH") && tokens.sees_any({"TIME", "LOCAL"}, 1)) {
    tokens.next();
    tokens.accept("LOCAL");
    tokens.expect("TIME");
    tokens.expect("ZONE");
    has_zone = true;
  }
  return has_zone ? Type::timestamptz(precision) : Type::timestamp(precision);
}

Type parse_inner_type(Tokens& tokens) {
  Type type = parse_type(tokens);
  tokens.accept("NOT", "NULL");
  return type;
}

Type parse_row(Tokens& tokens) {
  Schema fields;
  do {
    const ast::Name name = tokens.expect_word("the name of a field");
    if (find_field(fields, name.text))
      fail(name.span, "The field " + in_quotes(name.text) + " is declared twice.");
    if (fields.size() == limits::columns)
      fail(name.span, fmt::format("A ROW has at most {} fields.", limits::columns));
    fields.push_back({name.text, parse_inner_type(tokens)});
  } while (tokens.accept(","));
  return Type::row(std::move(fields));
}

Type parse_nested(Tokens& tokens, TypeFamily family) {
  const bool angled = tokens.accept("<");
  if (!angled && !tokens.accept("(")) tokens.fail_expected("\"<\" and the types inside");
  Type type = family == TypeFamily::row ? parse_row(tokens) : parse_inner_type(tokens);
  if (family == TypeFamily::array) type = Type::array(std::move(type));
  if (family == TypeFamily::map) {
    tokens.expect(",");
    type = Type::map(std::move(type), parse_inner_type(tokens));
  }
  tokens.expect(angled ? ">" : ")");
  return type;
}

Type parse_base_type(Tokens& tokens) {
  const Spelling& spelling = parse_spelling(tokens);
  switch (spelling.family) {
    case TypeFamily::boolean: return Type::boolean();
    case TypeFamily::signed_integer: return Type::integer(spelling.size, !tokens.accept("UNSIGNED"));
    case TypeFamily::unsigned_integer: return Type::integer(spelling.size, false);
    case TypeFamily::real:
      tokens.accept("PRECISION");
      skip_length(tokens);
      return Type::real();
    case TypeFamily::decimal: return parse_decimal(tokens);
    case TypeFamily::string:
      tokens.accept("VARYING");
      skip_length(tokens);
      return Type::string();
    case TypeFamily::date: return Type::date();
    case TypeFamily::time:
      skip_length(tokens);
      if (tokens.accept("WITHOUT", "TIME")) tokens.expect("ZONE");
      return Type::time();
    case TypeFamily::timestamp:
    case TypeFamily::timestamptz: return parse_timestamp(tokens, spelling);
    case TypeFamily::interval: return Type::interval();
    default: return parse_nested(tokens, spelling.family);
  }
}

std::size_t nesting(const Type& type) {
  std::size_t deepest = 0;
  for (const Field& child : type.children()) deepest = std::max(deepest, 1 + nesting(child.type));
  return deepest;
}

}  // namespace

Type parse_type(Tokens& tokens) {
  const Tokens::Nested nested(tokens);
  const std::size_t begin = tokens.begin();
  Type type = parse_base_type(tokens);
  while (nesting(type) <= limits::value_nesting) {
    if (!tokens.accept("[", "]") && !tokens.accept("ARRAY")) return type;
    type = Type::array(std::move(type));
  }
  fail(tokens.span_from(begin), fmt::format("A type may be nested at most {} deep.", limits::value_nesting));
}

}  // namespace tenon::sql
