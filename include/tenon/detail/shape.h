#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace tenon::detail {

/// What a codec writes, as text: `t(i4()o(s()))` is a struct of an int and an optional string. By this a
/// checkpoint knows that a type has changed, though its size may not have.
class Shape {
 public:
  using Part = void (*)(Shape&);

  void add(std::string_view tag, std::initializer_list<std::intmax_t> numbers,
           std::initializer_list<Part> parts);
  /// For a codec that the user has written. It agrees with any shape.
  void add_unknown();

  const std::string& text() const { return text_; }
  static bool agree(std::string_view a, std::string_view b);

 private:
  std::string text_;
  int depth_ = 0;
};

}  // namespace tenon::detail
