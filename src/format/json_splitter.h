#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tenon::format {

/// Rewrites JSON that is not a record to a line, as an array or a series of indented objects is not, so that
/// it is. A record stays on the line where it began, unless one before it began on that line too.
class JsonSplitter {
 public:
  /// Whether the start of a text shows that it needs this. Empty if more must be seen.
  static std::optional<bool> is_needed(std::string_view start);

  void add(std::string_view text, std::string& out);
  /// At the end: whether an array has not been closed.
  bool is_in_array() const { return is_in_array_; }
  std::uint64_t line() const { return lines_read_ + 1; }

 private:
  void add_to_record(char c, std::string& out);
  void end_record(std::string& out);

  bool is_in_array_ = false;
  bool is_in_record_ = false;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  std::uint64_t depth_ = 0;
  std::uint64_t lines_read_ = 0;
  std::uint64_t lines_written_ = 0;
};

}  // namespace tenon::format
