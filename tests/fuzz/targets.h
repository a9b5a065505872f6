#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

// Each target takes any bytes. It returns if Tenon read them rightly or refused them with an Error, and all
// else is a fault. Its file says how the bytes are laid out.
namespace tenon::fuzz {

void avro_target(std::string_view input);
void checkpoint_target(std::string_view input);
void csv_target(std::string_view input);
void flow_target(std::string_view input);
void json_target(std::string_view input);
void request_target(std::string_view input);
void sql_target(std::string_view input);
void times_target(std::string_view input);

/// What it throws is no tenon::Error, so no target takes it for a refusal.
inline void require(bool holds, std::string_view promise, std::string_view evidence = {}) {
  if (!holds)
    throw std::logic_error("It is not so that " + std::string(promise) + ":\n" + std::string(evidence));
}

inline void require_same(const std::string& a, const std::string& b, std::string_view promise) {
  if (a != b) require(false, promise, a + "\n--- against ---\n" + b);
}

/// Takes the text up to the mark, or all of it, and passes over the mark.
inline std::string_view take_until(std::string_view& text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) return std::exchange(text, text.substr(text.size()));
  return std::exchange(text, text.substr(at + mark.size())).substr(0, at);
}

}  // namespace tenon::fuzz
