#pragma once

#include <cstddef>
#include <string_view>

#include "data/text_parse.h"

namespace tenon {

/// Takes a date or a time apart from the left. A step that fails takes nothing.
class TextCursor {
 public:
  explicit TextCursor(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool at_end() const { return rest_.empty(); }
  /// NUL at the end.
  char peek() const { return rest_.empty() ? '\0' : rest_.front(); }

  bool take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  template <class Predicate>
  std::string_view take_while(Predicate wanted) {
    std::size_t count = 0;
    while (count < rest_.size() && wanted(rest_[count])) ++count;
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  bool take_spaces() {
    return !take_while([](char c) { return c == ' '; }).empty();
  }
  std::string_view take_letters() { return take_while(is_letter); }

  /// As many digits as there are, up to `most`; false if they are fewer than `least`.
  bool take_number(std::size_t least, std::size_t most, int& number) {
    std::size_t count = 0;
    int value = 0;
    for (; count < most && count < rest_.size() && is_digit(rest_[count]); ++count) {
      value = (value * 10) + (rest_[count] - '0');
    }
    if (count < least) return false;
    rest_.remove_prefix(count);
    number = value;
    return true;
  }

 private:
  std::string_view rest_;
};

}  // namespace tenon
