#include "format/json_splitter.h"

#include <utility>

namespace tenon::format {
namespace {

constexpr std::string_view blanks = " \t\r\n";

}  // namespace

std::optional<bool> JsonSplitter::is_needed(std::string_view start) {
  const std::size_t first = start.find_first_not_of(blanks);
  if (first == std::string_view::npos) return std::nullopt;
  if (start[first] != '[' && start[first] != '{') return false;
  const std::size_t second = start.find_first_not_of(start[first] == '[' ? blanks : " \t", first + 1);
  if (second == std::string_view::npos) return std::nullopt;
  return std::string_view(start[first] == '[' ? "{]" : "\r\n").find(start[second]) != std::string_view::npos;
}

void JsonSplitter::add(std::string_view text, std::string& out) {
  out.reserve(out.size() + text.size());
  for (const char c : text) {
    lines_read_ += c == '\n' ? 1 : 0;
    const bool parts_records = is_in_array_ ? c == ',' || c == ']' : c == '\n';
    if (is_in_record_ && !(parts_records && depth_ == 0 && !is_in_string_)) {
      add_to_record(c, out);
    } else if (parts_records || (c == '[' && !is_in_array_)) {
      end_record(out);
      if (c == '[' || c == ']') is_in_array_ = c == '[';
    } else if (blanks.find(c) == std::string_view::npos) {
      for (; lines_written_ < lines_read_; ++lines_written_) out.push_back('\n');
      is_in_record_ = true;
      add_to_record(c, out);
    }
  }
}

void JsonSplitter::add_to_record(char c, std::string& out) {
  const bool is_line_end = c == '\n' || c == '\r';
  if (is_in_string_) {
    // No string may have a line end, so what stands for it must spoil the record too.
    out.push_back(is_line_end ? '\x01' : c);
    if (std::exchange(is_escaped_, false)) return;
    is_escaped_ = c == '\\';
    is_in_string_ = c != '"';
    return;
  }
  out.push_back(is_line_end ? ' ' : c);
  is_in_string_ = c == '"';
  if (c == '{' || c == '[') ++depth_;
  if ((c == '}' || c == ']') && depth_ > 0 && --depth_ == 0) end_record(out);
}

void JsonSplitter::end_record(std::string& out) {
  if (!std::exchange(is_in_record_, false)) return;
  out.push_back('\n');
  ++lines_written_;
}

}  // namespace tenon::format
