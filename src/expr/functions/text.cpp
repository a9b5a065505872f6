#include "expr/convert.h"
#include "expr/function.h"
#include "expr/functions/characters.h"

namespace tenon::expr {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

template <void (*Append)(std::string_view, std::string&)>
void rewrite(Row& row) {
  std::string& text = row.scratch();
  Append(row.text(0), text);
  row.result().append_text(text);
}

void append_reversed(std::string_view text, std::string& out) {
  out.resize(text.size());
  while (!text.empty()) {
    const std::size_t bytes = grapheme_bytes(text);
    text.copy(out.data() + text.size() - bytes, bytes);
    text.remove_prefix(bytes);
  }
}

void give_size(Row& row, std::size_t size) { row.give_integer(static_cast<std::int64_t>(size)); }

template <bool FromLeft, bool FromRight>
void trim(Row& row) {
  std::string_view text = row.text(0);
  const auto is_unwanted = [&](std::string_view character) {
    return row.argument_count() == 1 ? is_space(character) : row.text(1).find(character) != nowhere;
  };
  while (FromLeft && !text.empty() && is_unwanted(first_characters(text, 1))) take_character(text);
  while (FromRight && !text.empty() && is_unwanted(last_characters(text, 1))) {
    text.remove_suffix(last_characters(text, 1).size());
  }
  row.give_text(text);
}

void append_repeated(std::string_view text, std::size_t times, std::string& out) {
  for (std::size_t i = 0; i < times && !text.empty(); ++i) out += text;
}

std::size_t at_least_zero(Int128 count) { return static_cast<std::size_t>(std::max<Int128>(count, 0)); }

template <bool OnLeft>
void pad(Row& row) {
  const std::size_t wanted = at_least_zero(row.integer(1));
  const std::string_view text = first_characters(row.text(0), wanted);
  const std::size_t lacking = wanted - count_characters(text);
  if (lacking == 0) return row.give_text(text);
  const std::string_view filler = row.argument_count() > 2 ? row.text(2) : " ";
  if (filler.empty()) return row.fail("there is nothing to pad with");
  const std::size_t times = lacking / count_characters(filler);
  if (!row.has_room(Int128{times} * filler.size())) return;
  std::string& padded = row.scratch();
  if (!OnLeft) padded += text;
  append_repeated(filler, times, padded);
  padded += first_characters(filler, lacking % count_characters(filler));
  if (OnLeft) padded += text;
  row.give_text(padded);
}

void repeat(Row& row) {
  const std::size_t times = at_least_zero(row.integer(1));
  if (!row.has_room(Int128{times} * row.text(0).size())) return;
  std::string& text = row.scratch();
  append_repeated(row.text(0), times, text);
  row.give_text(text);
}

// The characters from `begin` up to `end`, counted from 0. Either may lie outside the text.
std::string_view between(std::string_view text, Int128 begin, Int128 end) {
  text.remove_prefix(first_characters(text, at_least_zero(begin)).size());
  const std::size_t count = at_least_zero(end - std::max<Int128>(begin, 0));
  return count >= text.size() ? text : first_characters(text, count);
}

// A negative start counts from the end, and a negative length takes the characters before the start.
void substring(Row& row) {
  const std::string_view text = row.text(0);
  const Int128 start = row.integer(1) < 0 ? row.exact(1) + count_characters(text) : row.exact(1) - 1;
  const Int128 other_end =
      row.argument_count() > 2 ? start + row.integer(2) : std::max<Int128>(start, text.size());
  row.give_text(between(text, std::min(start, other_end), std::max(start, other_end)));
}

// A negative count leaves out so many characters at the other end.
template <std::string_view (*Take)(std::string_view, std::size_t)>
void take_end(Row& row) {
  const Int128 count = row.integer(1);
  row.give_text(Take(row.text(0), at_least_zero(count < 0 ? count + count_characters(row.text(0)) : count)));
}

void concatenate(Row& row) {
  std::string& text = row.scratch();
  for (std::size_t i = 0; i < row.argument_count(); ++i) {
    if (!row.is_null(i)) append_as_text(row.column(i), row.at(i), text);
  }
  row.give_text(text);
}

void concatenate_with_separator(Row& row) {
  if (row.is_null(0)) return;
  std::string& text = row.scratch();
  std::string_view separator;
  for (std::size_t i = 1; i < row.argument_count(); ++i) {
    if (row.is_null(i)) continue;
    append_as_text(row.column(i), row.at(i), text.append(separator));
    if (!row.has_room(text.size())) return;
    separator = row.text(0);
  }
  row.give_text(text);
}

template <void (*Join)(Row&)>
ExprPtr bind_skipping_nulls(Request& request) {
  return request.finish(Type::string(), row_routine(Join, Fails::sometimes, OnNull::call));
}

void replace(Row& row) {
  std::string_view rest = row.text(0);
  const std::string_view sought = row.text(1);
  if (sought.empty()) return row.give_text(rest);
  std::string& text = row.scratch();
  for (std::size_t at = rest.find(sought); at != nowhere; at = rest.find(sought)) {
    text.append(rest.substr(0, at)).append(row.text(2));
    if (!row.has_room(text.size())) return;
    rest.remove_prefix(at + sought.size());
  }
  row.give_text(text.append(rest));
}

void translate(Row& row) {
  std::string& text = row.scratch();
  for (std::string_view rest = row.text(0); !rest.empty();) {
    const std::string_view character = take_character(rest);
    const std::size_t at = row.text(1).find(character);
    const std::size_t index = at == nowhere ? 0 : count_characters(row.text(1).substr(0, at));
    text += at == nowhere ? character : between(row.text(2), index, index + 1);
  }
  row.give_text(text);
}

/// The parts of a text, one by one. With no separator, each character is a part.
class Parts {
 public:
  Parts(std::string_view text, std::string_view separator) : rest_(text), separator_(separator) {}

  std::optional<std::string_view> next() {
    if (is_done_) return std::nullopt;
    const std::size_t end = separator_.empty() ? first_characters(rest_, 1).size() : rest_.find(separator_);
    const std::string_view part = rest_.substr(0, end);
    is_done_ = end >= rest_.size();
    if (!is_done_) rest_.remove_prefix(end + separator_.size());
    return part;
  }

 private:
  std::string_view rest_;
  std::string_view separator_;
  bool is_done_ = false;
};

void split_part(Row& row) {
  std::int64_t number = row.integer(2);
  if (number < 0) {
    for (Parts all(row.text(0), row.text(1)); all.next();) ++number;
    ++number;
  }
  Parts parts(row.text(0), row.text(1));
  std::optional<std::string_view> part;
  for (std::int64_t i = 0; i < number && (i == 0 || part); ++i) part = parts.next();
  row.give_text(part.value_or(""));
}

void split(Row& row) {
  Parts parts(row.text(0), row.text(1));
  while (const auto part = parts.next()) row.result().children[0]->append_text(*part);
  row.result().finish_nested();
}

void position(Row& row) {
  const std::size_t at = row.text(0).find(row.text(1));
  give_size(row, at == nowhere ? 0 : count_characters(row.text(0).substr(0, at)) + 1);
}

void character_of(Row& row) {
  std::string& text = row.scratch();
  if (!append_code_point(row.integer(0), text)) return row.fail("no character has that code");
  row.give_text(text);
}

constexpr auto text_table = std::to_array<Function>({
    {"lower lcase", "STRING", Kind::string, rewrite<append_lower>},
    {"upper ucase", "STRING", Kind::string, rewrite<append_upper>},
    {"strip_accents", "STRING", Kind::string, rewrite<append_without_accents>},
    {"reverse", "STRING", Kind::string, rewrite<append_reversed>},
    {"length len char_length character_length", "STRING", Kind::integer,
     [](Row& row) { give_size(row, count_characters(row.text(0))); }},
    {"strlen", "STRING", Kind::integer, [](Row& row) { give_size(row, row.text(0).size()); }},
    {"trim", "STRING, STRING?", Kind::string, trim<true, true>},
    {"ltrim", "STRING, STRING?", Kind::string, trim<true, false>},
    {"rtrim", "STRING, STRING?", Kind::string, trim<false, true>},
    {"lpad", "STRING, BIGINT, STRING?", Kind::string, pad<true>, Fails::sometimes},
    {"rpad", "STRING, BIGINT, STRING?", Kind::string, pad<false>, Fails::sometimes},
    {"repeat", "STRING, BIGINT", Kind::string, repeat, Fails::sometimes},
    {"substring substr", "STRING, BIGINT, BIGINT?", Kind::string, substring},
    {"left", "STRING, BIGINT", Kind::string, take_end<first_characters>},
    {"right", "STRING, BIGINT", Kind::string, take_end<last_characters>},
    {"||", "scalar, scalar", Kind::string, concatenate, Fails::sometimes},
    {"concat", "any, any...", bind_skipping_nulls<concatenate>},
    {"concat_ws", "STRING, any, any...", bind_skipping_nulls<concatenate_with_separator>},
    {"replace", "STRING, STRING, STRING", Kind::string, replace, Fails::sometimes},
    {"translate", "STRING, STRING, STRING", Kind::string, translate, Fails::sometimes},
    {"split_part", "STRING, STRING, BIGINT", Kind::string, split_part},
    {"string_split str_split split string_to_array", "STRING, STRING",
     [](Request& request) {
       return request.finish(Type::array(Type::string()), row_routine(split, Fails::never));
     }},
    {"strpos instr position", "STRING, STRING", Kind::integer, position},
    {"contains", "STRING, STRING", Kind::boolean,
     [](Row& row) { row.give_boolean(row.text(0).find(row.text(1)) != nowhere); }},
    {"starts_with prefix", "STRING, STRING", Kind::boolean,
     [](Row& row) { row.give_boolean(row.text(0).starts_with(row.text(1))); }},
    {"ends_with suffix", "STRING, STRING", Kind::boolean,
     [](Row& row) { row.give_boolean(row.text(0).ends_with(row.text(1))); }},
    {"ascii", "STRING", Kind::integer,
     [](Row& row) { give_size(row, row.text(0).empty() ? 0 : code_point(row.text(0))); }},
    {"chr", "BIGINT", Kind::string, character_of, Fails::sometimes},
});

}  // namespace

std::span<const Function> text_functions() { return text_table; }

}  // namespace tenon::expr
