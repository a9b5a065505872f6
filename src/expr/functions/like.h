#pragma once

#include <string>
#include <string_view>

namespace tenon::expr {

/// A pattern of LIKE, ready to match.
class LikePattern {
 public:
  /// Gives what is wrong with the pattern, or nothing. With `ignores_case`, texts must come in lower case.
  std::string_view compile(std::string_view pattern, std::string_view escape, bool ignores_case);

  bool matches(std::string_view text) const;

 private:
  /// The pattern without its escapes. Bytes that UTF-8 never has stand for `%` and `_`.
  std::string steps_;
};

}  // namespace tenon::expr
