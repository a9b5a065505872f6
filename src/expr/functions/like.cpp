#include "expr/functions/like.h"

#include "expr/functions/characters.h"

namespace tenon::expr {
namespace {

constexpr char any_run = '\xFF';
constexpr char any_character = '\xFE';
constexpr std::size_t nowhere = std::string_view::npos;

// A piece is what stands between two `%`. Each of these removes what it matches from the text.
bool take_prefix(std::string_view& text, std::string_view piece) {
  for (const char step : piece) {
    if (text.empty() || (step != any_character && step != text.front())) return false;
    text.remove_prefix(step == any_character ? first_characters(text, 1).size() : 1);
  }
  return true;
}

bool take_suffix(std::string_view& text, std::string_view piece) {
  for (; !piece.empty(); piece.remove_suffix(1)) {
    if (text.empty() || (piece.back() != any_character && piece.back() != text.back())) return false;
    text.remove_suffix(piece.back() == any_character ? last_characters(text, 1).size() : 1);
  }
  return true;
}

// The earliest match leaves the most for later pieces, so no choice is ever taken back.
bool take_through(std::string_view& text, std::string_view piece) {
  const std::string_view lead = piece.substr(0, piece.find(any_character));
  for (std::size_t at = text.find(lead); at != nowhere; at = text.find(lead)) {
    text.remove_prefix(at);
    std::string_view rest = text.substr(lead.size());
    if (take_prefix(rest, piece.substr(lead.size()))) {
      text = rest;
      return true;
    }
    if (take_character(text).empty()) break;
  }
  return false;
}

}  // namespace

std::string_view LikePattern::compile(std::string_view pattern, std::string_view escape, bool ignores_case) {
  if (count_characters(escape) > 1) return "the escape must be one character";
  steps_.clear();
  while (!pattern.empty()) {
    std::string_view character = take_character(pattern);
    if (character == escape) {
      if (pattern.empty()) return "the pattern ends in its escape character";
      character = take_character(pattern);
    } else if (character == "%" || character == "_") {
      steps_ += character == "%" ? any_run : any_character;
      continue;
    }
    if (ignores_case) {
      append_lower(character, steps_);
    } else {
      steps_ += character;
    }
  }
  return {};
}

bool LikePattern::matches(std::string_view text) const {
  const std::string_view steps = steps_;
  const std::size_t first = steps.find(any_run);
  if (!take_prefix(text, steps.substr(0, first))) return false;
  if (first == nowhere) return text.empty();
  const std::size_t last = steps.rfind(any_run);
  if (!take_suffix(text, steps.substr(last + 1))) return false;
  for (std::size_t begin = first; begin < last;) {
    const std::size_t end = steps.find(any_run, begin + 1);
    if (!take_through(text, steps.substr(begin + 1, end - begin - 1))) return false;
    begin = end;
  }
  return true;
}

}  // namespace tenon::expr
