#include "tenon/codec.h"

#include <fmt/core.h>

#include "tenon/error.h"

namespace tenon {

void Codec<std::string>::encode(Encoder& out, const std::string& text) {
  out.write(std::uint64_t{text.size()});
  out.write_bytes(text);
}

std::string Codec<std::string>::decode(Decoder& in) {
  return std::string(in.read_bytes(in.read<std::uint64_t>()));
}

void Codec<std::string>::add_shape(detail::Shape& shape) { shape.add("s", {}, {}); }

namespace detail {
namespace {

/// A type may hold its own kind.
constexpr int deepest_shape = 6;

void skip_shape(std::string_view& text) {
  for (int depth = 0; !text.empty();) {
    const char next = text.front();
    text.remove_prefix(1);
    if (next == '(') ++depth;
    if (next == ')' && --depth == 0) return;
  }
}

}  // namespace

void fail_bytes_run_out() { throw Error("a codec reads more bytes than were written"); }
void fail_bytes_left(std::size_t count) {
  throw Error(fmt::format("a codec leaves {} of the bytes that were written unread", count));
}

void Shape::add(std::string_view tag, std::initializer_list<std::intmax_t> numbers,
                std::initializer_list<Part> parts) {
  if (depth_ == deepest_shape) return add_unknown();
  text_ += tag;
  const char* separator = "";
  for (const std::intmax_t number : numbers) text_ += std::exchange(separator, "/") + std::to_string(number);
  text_ += '(';
  ++depth_;
  for (const Part part : parts) part(*this);
  --depth_;
  text_ += ')';
}

void Shape::add_unknown() { text_ += "?()"; }

bool Shape::agree(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    if ((a[0] == '?' || b[0] == '?') && a[0] != ')' && b[0] != ')') {
      skip_shape(a);
      skip_shape(b);
      continue;
    }
    if (a[0] != b[0]) return false;
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  return a == b;
}

}  // namespace detail
}  // namespace tenon
