#include <fmt/core.h>
#include <re2/re2.h>

#include <map>

#include "base/names.h"
#include "expr/function.h"
#include "expr/functions/characters.h"
#include "expr/functions/like.h"

namespace tenon::expr {
namespace {

ColumnPtr run_like(const Call& call, bool ignores_case) {
  const bool is_fixed = std::ranges::all_of(call.arguments().subspan(1), &Operand::is_constant);
  LikePattern pattern;
  bool is_compiled = false;
  return map_rows(call, [&](Row& row) {
    if (!is_compiled) {
      const std::string_view problem =
          pattern.compile(row.text(1), row.argument_count() > 2 ? row.text(2) : "", ignores_case);
      if (!problem.empty()) return row.fail(problem);
      is_compiled = is_fixed;
    }
    if (!ignores_case) return row.give_boolean(pattern.matches(row.text(0)));
    std::string& lowered = row.scratch();
    append_lower(row.text(0), lowered);
    row.give_boolean(pattern.matches(lowered));
  });
}

ExprPtr bind_like(Request& request) {
  Fails fails = request.arguments.size() > 2 ? Fails::sometimes : Fails::never;
  if (fails == Fails::sometimes && is_literal(*request.arguments[1]) && is_literal(*request.arguments[2])) {
    const std::string_view pattern = request.literal(1, "pattern");
    const std::string_view problem = LikePattern().compile(pattern, request.literal(2, "escape"), false);
    if (!problem.empty())
      throw TypeError(fmt::format("LIKE cannot use '{}': {}.", printable(pattern), problem));
    fails = Fails::never;
  }
  return request.finish(Type::boolean(), {[ignores_case = request.name == "ilike"](const Call& call) {
                                            return run_like(call, ignores_case);
                                          },
                                          fails});
}

using Piece = re2::StringPiece;

Piece piece(std::string_view text) { return {text.data(), text.size()}; }
std::string_view view(Piece text) { return {text.data(), text.size()}; }

/// A regular expression, and what is wrong with it, if anything.
struct Regex {
  Regex(std::string_view pattern, const RE2::Options& options) : program(piece(pattern), options) {
    if (!program.ok()) problem = printable(program.error());
    // \C matches one byte, and so could cut a character in two.
    for (std::size_t i = 0; i + 1 < pattern.size() && !options.literal(); ++i) {
      if (pattern[i] == '\\' && pattern[++i] == 'C') problem = "\\C is not supported";
    }
  }

  RE2 program;
  std::string problem;
};

struct RegexOptions {
  RE2::Options syntax{RE2::Quiet};
  bool is_global = false;
};

RegexOptions read_options(const Request& request, std::size_t argument) {
  RegexOptions options;
  if (argument >= request.arguments.size()) return options;
  const std::string_view letters = request.literal(argument, "options");
  for (const char letter : letters) {
    if (letter == 'c' || letter == 'i') {
      options.syntax.set_case_sensitive(letter == 'c');
    } else if (letter == 's' || letter == 'm' || letter == 'n' || letter == 'p') {
      options.syntax.set_dot_nl(letter == 's');
    } else if (letter == 'l') {
      options.syntax.set_literal(true);
    } else if (letter == 'g' && request.name == "regexp_replace") {
      options.is_global = true;
    } else {
      throw TypeError(
          fmt::format("\"{}\" does not take the options '{}'. It takes i (ignore case), c, l (literal), s "
                      "(. matches a line end) and n; regexp_replace also takes g (every match).",
                      request.name, printable(letters)));
    }
  }
  return options;
}

// The pattern is the second argument. A constant is compiled once; a column's patterns once a batch.
ExprPtr finish_regex(Request& request, Type type, const RE2::Options& options, Fails fails,
                     std::function<void(Row&, const RE2&)> function) {
  if (is_literal(*request.arguments[1])) {
    const std::string_view pattern = request.literal(1, "pattern");
    const auto regex = std::make_shared<const Regex>(pattern, options);
    if (!regex->problem.empty()) {
      throw TypeError(
          fmt::format("'{}' is not a valid regular expression: {}.", printable(pattern), regex->problem));
    }
    return request.finish(
        std::move(type),
        row_routine([regex, function = std::move(function)](Row& row) { function(row, regex->program); },
                    fails));
  }
  const auto run = [options, function = std::move(function)](const Call& call) {
    constexpr std::size_t most_kept = 64;
    std::map<std::string_view, Regex> compiled;
    return map_rows(call, [&](Row& row) {
      if (compiled.size() == most_kept && !compiled.contains(row.text(1))) compiled.clear();
      const Regex& regex = compiled.try_emplace(row.text(1), row.text(1), options).first->second;
      if (!regex.problem.empty()) return row.fail("the regular expression is not valid: " + regex.problem);
      function(row, regex.program);
    });
  };
  return request.finish(std::move(type), {run, Fails::sometimes});
}

ExprPtr bind_match(Request& request) {
  const RE2::Anchor anchor = request.name == "regexp_matches" ? RE2::UNANCHORED : RE2::ANCHOR_BOTH;
  return finish_regex(
      request, Type::boolean(), read_options(request, 2).syntax, Fails::never,
      [anchor](Row& row, const RE2& regex) {
        row.give_boolean(regex.Match(piece(row.text(0)), 0, row.text(0).size(), anchor, nullptr, 0));
      });
}

/// The matches in a text, one by one, with their groups up to a given one.
class Matches {
 public:
  static constexpr int highest_group = 9;

  Matches(const RE2& regex, std::string_view text, int last_group)
      : regex_(regex), text_(text), count_(last_group + 1) {}

  bool next() {
    while (from_ <= text_.size() &&
           regex_.Match(piece(text_), from_, text_.size(), RE2::UNANCHORED, groups_.data(), count_)) {
      const auto begin = static_cast<std::size_t>(groups_[0].data() - text_.data());
      if (groups_[0].empty() && has_matched_ && begin == end_) {  // No empty match touches the one before.
        from_ = end_ + std::max<std::size_t>(first_characters(rest(), 1).size(), 1);
        continue;
      }
      before_ = text_.substr(end_, begin - end_);
      from_ = end_ = begin + groups_[0].size();
      has_matched_ = true;
      return true;
    }
    return false;
  }

  std::string_view group(std::size_t number) const { return view(groups_[number]); }
  /// What lies between the previous match and this one.
  std::string_view before() const { return before_; }
  std::string_view rest() const { return text_.substr(end_); }

 private:
  const RE2& regex_;
  std::string_view text_;
  int count_;
  std::array<Piece, highest_group + 1> groups_;
  std::string_view before_;
  std::size_t from_ = 0;
  std::size_t end_ = 0;
  bool has_matched_ = false;
};

ExprPtr bind_extract(Request& request) {
  const bool has_group = request.arguments.size() > 2 && request.type(2).kind() == Kind::integer;
  const std::int64_t number = has_group && is_literal(*request.arguments[2])
                                  ? request.arguments[2]->value->values<std::int64_t>()[0]
                                  : -1;
  if (has_group && (number < 0 || number > Matches::highest_group)) {
    throw TypeError(fmt::format("\"{}\" needs its group as a constant from 0 to {}.", request.name,
                                Matches::highest_group));
  }
  const int group = has_group ? static_cast<int>(number) : 0;
  const bool wants_all = request.name == "regexp_extract_all";
  const auto extract = [group, wants_all](Row& row, const RE2& regex) {
    Matches matches(regex, row.text(0), group);
    if (!wants_all) return row.give_text(matches.next() ? matches.group(group) : "");
    Column& found = *row.result().children[0];
    while (matches.next()) {
      const std::string_view text = matches.group(group);
      text.data() == nullptr ? found.append_null() : found.append_text(text);
    }
    row.result().finish_nested();
  };
  return finish_regex(request, wants_all ? Type::array(Type::string()) : Type::string(),
                      read_options(request, has_group ? 3 : 2).syntax, Fails::never, extract);
}

void replace_matches(Row& row, const RE2& regex, bool is_global) {
  const std::string_view rewrite = row.text(2);
  std::string& text = row.scratch();
  if (!regex.CheckRewriteString(piece(rewrite), &text)) {
    return row.fail(
        "in the replacement, a backslash must come before another, or before the number of a group");
  }
  Matches matches(regex, row.text(0), RE2::MaxSubmatch(piece(rewrite)));
  for (bool wants_more = true; wants_more && matches.next(); wants_more = is_global) {
    text += matches.before();
    for (std::size_t i = 0; i < rewrite.size(); ++i) {
      const bool is_group = rewrite[i] == '\\' && rewrite[++i] != '\\';
      text += is_group ? matches.group(rewrite[i] - '0') : rewrite.substr(i, 1);
      if (!row.has_room(text.size())) return;
    }
  }
  row.give_text(text.append(matches.rest()));
}

ExprPtr bind_replace(Request& request) {
  const RegexOptions options = read_options(request, 3);
  return finish_regex(request, Type::string(), options.syntax, Fails::sometimes,
                      [is_global = options.is_global](Row& row, const RE2& regex) {
                        replace_matches(row, regex, is_global);
                      });
}

void split_at_matches(Row& row, const RE2& regex) {
  Column& parts = *row.result().children[0];
  Matches matches(regex, row.text(0), 0);
  std::string_view last = row.text(0);
  while (matches.next()) {
    if (matches.group(0).empty() && (matches.before().empty() || matches.rest().empty())) continue;
    parts.append_text(matches.before());
    last = matches.rest();
  }
  parts.append_text(last);
  row.result().finish_nested();
}

ExprPtr bind_split(Request& request) {
  return finish_regex(request, Type::array(Type::string()), read_options(request, 2).syntax, Fails::never,
                      split_at_matches);
}

constexpr auto pattern_table = std::to_array<Function>({
    {"like", "STRING, STRING, STRING?", bind_like},
    {"ilike", "STRING, STRING, STRING?", bind_like},
    {"regexp_matches", "STRING, STRING, STRING?", bind_match},
    {"regexp_full_match", "STRING, STRING, STRING?", bind_match},
    {"regexp_extract", "STRING, STRING, BIGINT?, STRING?", bind_extract},
    {"regexp_extract", "STRING, STRING, STRING", bind_extract},
    {"regexp_extract_all", "STRING, STRING, BIGINT?, STRING?", bind_extract},
    {"regexp_replace", "STRING, STRING, STRING, STRING?", bind_replace},
    {"regexp_split_to_array string_split_regex", "STRING, STRING, STRING?", bind_split},
});

}  // namespace

std::span<const Function> pattern_functions() { return pattern_table; }

}  // namespace tenon::expr
