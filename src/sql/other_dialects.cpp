#include "sql/other_dialects.h"

#include <algorithm>
#include <array>

#include "base/names.h"

namespace tenon::sql {

std::string_view advice_for(std::string_view word) {
  struct Advice {
    std::string_view word;
    std::string_view text;
  };
  constexpr std::string_view in_the_shell = " That is a statement of tenon shell.";
  static constexpr auto advice = std::to_array<Advice>({
      {"DESCRIBE", in_the_shell},
      {"SHOW", in_the_shell},
      {"EXPLAIN", " For a script's plan, run tenon explain."},
      {"SET", " A join's options follow its condition, in WITH (...); a run's are on the command line."},
      {"EMIT", " There is no EMIT: a result comes out as soon as it is final."},
      {"EXTERNAL", " A topic is a STREAM WITH (connector = 'kafka', ...)."},
      {"MATERIALIZED", " To keep results, CREATE a SINK and INSERT INTO it."},
      {"MATCH_CONDITION", " An ASOF JOIN has its inequality in ON."},
      {"[", " A name with spaces or punctuation goes in double quotes."},
  });
  const auto* found =
      std::ranges::find_if(advice, [word](const Advice& own) { return same_name(own.word, word); });
  return found == advice.end() ? "" : found->text;
}

}  // namespace tenon::sql
