#include "sql/fault.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "base/secrets.h"
#include "base/utf8.h"
#include "sql/bounds.h"
#include "sql/lexer.h"

namespace tenon::sql {
namespace {

constexpr std::size_t most_faults_shown = 20;
/// How much of a long line is shown on either side of the fault's start.
constexpr std::size_t context_bytes = 100;
/// How far a quote that is never closed is searched for secrets: well past what is shown.
constexpr std::size_t longest_broken_text = 4096;

std::size_t characters(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues_character));
}

std::string shown(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '\t', ' ');
  return printable(replace_invalid_utf8(spaced), std::string::npos);
}

std::string describe(std::string_view script_name, std::string_view script, const Diagnostic& diagnostic) {
  const std::size_t begin = std::min(diagnostic.span.begin, script.size());
  const std::string_view before = script.substr(0, begin);
  std::size_t line_begin = before.rfind('\n') + 1;
  if (line_begin == 0 && before.starts_with(byte_order_mark)) line_begin = byte_order_mark.size();
  const std::size_t line_end = std::min(script.find_first_of("\r\n", begin), script.size());

  std::size_t from = begin - std::min(begin - line_begin, context_bytes);
  std::size_t to = std::min(line_end, begin + context_bytes);
  while (from < begin && continues_character(script[from])) ++from;
  while (to < line_end && to > begin && continues_character(script[to])) --to;
  const std::size_t end = std::clamp(diagnostic.span.end, begin, to);

  const std::string lead = (from > line_begin ? "..." : "") + shown(script.substr(from, begin - from));
  const std::size_t width = characters(shown(script.substr(begin, end - begin)));
  return fmt::format("{}:{}:{}: {}\n  {}{}{}\n  {}^{}", printable(script_name, std::string::npos),
                     std::ranges::count(before, '\n') + 1, characters(before.substr(line_begin)) + 1,
                     diagnostic.message, lead, shown(script.substr(begin, to - begin)),
                     to < line_end ? "..." : "", std::string(characters(lead), ' '),
                     std::string(std::max<std::size_t>(width, 1) - 1, '~'));
}

// Each byte stays in its place, so that the spans hold. It goes by the look of the text, since the fault may
// be that the statement can't be parsed.
std::string with_secrets_masked(std::string_view script) {
  std::string masked(script);
  const std::vector<Token> tokens = tokenize(script);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    std::string_view value = script.substr(tokens[i].span.begin, tokens[i].span.end - tokens[i].span.begin);
    if (!value.starts_with('\'')) continue;
    if (tokens[i].kind == TokenKind::error) {
      const std::size_t begin = tokens[i].span.begin;
      value = script.substr(
          begin, std::min(script.substr(begin, longest_broken_text).find('\n'), longest_broken_text));
    }
    value = value.substr(1, value.size() - (tokens[i].kind == TokenKind::string ? 2 : 1));
    const bool has_name = i >= 2 && tokens[i - 1].text == "=";
    for (const std::string_view secret : secrets_in(has_name ? tokens[i - 2].text : "", value)) {
      if (secret.starts_with("${") && secret.find('}') + 1 == secret.size()) continue;
      const auto first = masked.begin() + (secret.data() - script.data());
      std::replace_if(first, first + std::ssize(secret), [](char c) { return c != '\n'; }, '*');
    }
  }
  return masked;
}

std::string describe_all(std::string_view script_name, std::string_view written,
                         const std::vector<Diagnostic>& found) {
  const std::string script = with_secrets_masked(written);
  std::string text;
  for (std::size_t i = 0; i < std::min(found.size(), most_faults_shown); ++i) {
    text += (i == 0 ? "" : "\n") + describe(script_name, script, found[i]);
  }
  if (found.size() > most_faults_shown)
    text += fmt::format("\nand {}{} more.", found.size() < bounds::faults ? "" : "at least ",
                        found.size() - most_faults_shown);
  return text;
}

}  // namespace

ScriptError::ScriptError(std::string_view script_name, std::string_view script, std::vector<Diagnostic> found)
    : UsageError(describe_all(script_name, script, found)), diagnostics(std::move(found)) {}

void fail(Span span, std::string message) { throw Fault{{span, std::move(message)}}; }

void fail_past_limit(Span span, std::size_t limit, std::string_view what) {
  fail(span, fmt::format("There are more than {} {}, which is the limit.", limit, what));
}

std::string in_quotes(std::string_view name) { return fmt::format("\"{}\"", printable(name)); }

}  // namespace tenon::sql
