#include "format/avro_decoder.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/limits.h"
#include "base/names.h"
#include "data/text_print.h"

namespace tenon::format {
namespace {

using Is = AvroType::Is;
using Of = Meaning::Of;

class Transcoder {
 public:
  Transcoder(std::string_view bytes, Buffer<char>& out)
      : rest_(bytes), out_(out), most_size_(out.size() + limits::record_bytes) {}

  void run(const AvroType& type) {
    value(type, 0);
    field_ = nullptr;
    if (!rest_.empty()) fail(fmt::format("it goes on for {} after its end", counted(rest_.size(), "byte")));
  }

 private:
  [[noreturn, gnu::cold]] void fail(std::string_view problem) const {
    const std::string place =
        field_ != nullptr ? fmt::format(" in the field \"{}\"", printable(*field_)) : "";
    throw BadMessage(fmt::format("the message does not fit its Avro schema{}: {}", place, problem));
  }

  std::string_view take(std::uint64_t bytes) {
    if (bytes > rest_.size()) fail("it ends too soon");
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }

  template <class T>
  T take_little_endian() {
    T value;
    std::memcpy(&value, take(sizeof(T)).data(), sizeof(T));
    return value;
  }

  std::int64_t take_long() {
    std::uint64_t zigzag = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = take_little_endian<std::uint8_t>();
      if (shift == 63 && byte > 1) fail("a number has more than 64 bits");
      zigzag |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return static_cast<std::int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
    }
  }

  std::int32_t take_int() {
    const std::int64_t value = take_long();
    if (value != static_cast<std::int32_t>(value)) fail("an int has more than 32 bits");
    return static_cast<std::int32_t>(value);
  }

  std::string_view take_bytes() {
    const std::int64_t size = take_long();
    if (size < 0) fail("a length is negative");
    return take(static_cast<std::uint64_t>(size));
  }

  std::size_t take_choice(std::size_t choices, std::string_view what) {
    const std::int64_t choice = take_long();
    if (static_cast<std::uint64_t>(choice) >= choices) fail(fmt::format("there is no {} {}", what, choice));
    return static_cast<std::size_t>(choice);
  }

  void value(const AvroType& type, std::size_t depth) {
    // Values of no bytes, such as nulls, can be counted in billions by a short message.
    if (out_.size() > most_size_) fail(fmt::format("it passes the limit of {} bytes", limits::record_bytes));
    switch (type.is) {
      case Is::null: return append_text("null", out_);
      case Is::boolean: return boolean();
      case Is::int_: return integer(take_int(), type);
      case Is::long_: return integer(take_long(), type);
      case Is::float_: return single(take_little_endian<float>());
      case Is::double_: return real(take_little_endian<double>());
      case Is::bytes: return bytes(take_bytes(), type);
      case Is::fixed: return bytes(take(type.size), type);
      case Is::string: return append_json_string(take_bytes(), out_);
      case Is::enum_: return append_text(type.quoted_names[take_choice(type.names.size(), "symbol")], out_);
      case Is::union_: return value(*type.children[take_choice(type.children.size(), "branch")], depth);
      default: break;
    }
    if (depth >= limits::value_nesting)
      fail(fmt::format("it passes the limit of {} levels of nesting", limits::value_nesting));
    return type.is == Is::record ? record(type, depth + 1) : items(type, depth + 1);
  }

  void boolean() {
    const auto byte = take_little_endian<std::uint8_t>();
    if (byte > 1) fail("a boolean is neither 0 nor 1");
    append_text(byte == 1 ? "true" : "false", out_);
  }

  void integer(std::int64_t number, const AvroType& type) {
    if (type.meaning.is_count()) return append_count(number, type.meaning, out_);
    out_.set_end(print_integer(out_.room(scalar_text_bytes), number));
  }

  void real(double number) { out_.set_end(print_real(out_.room(scalar_text_bytes), number)); }

  /// With its own shortest digits: 0.1 stays 0.1.
  void single(float number) {
    if (!std::isfinite(number)) return real(number);
    char* at = out_.room(scalar_text_bytes);
    out_.set_end(std::to_chars(at, at + scalar_text_bytes, number).ptr);
  }

  void bytes(std::string_view bytes, const AvroType& type) {
    if (type.meaning.of == Of::decimal) return append_decimal(bytes, type.scale, out_);
    if (type.meaning.of == Of::duration) return duration(bytes);
    out_.push_back('"');
    if (type.meaning.of == Of::uuid) {
      uuid(bytes);
    } else {
      append_base64(bytes, out_);
    }
    out_.push_back('"');
  }

  void uuid(std::string_view bytes) {
    constexpr std::string_view hex = "0123456789abcdef";
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      if (i >= 4 && i <= 10 && i % 2 == 0) out_.push_back('-');
      out_.push_back(hex[static_cast<unsigned char>(bytes[i]) >> 4]);
      out_.push_back(hex[bytes[i] & 15]);
    }
  }

  void duration(std::string_view bytes) {
    for (const std::string_view key : {"{\"months\":", ",\"days\":", ",\"millis\":"}) {
      std::uint32_t count = 0;
      std::memcpy(&count, bytes.data(), sizeof(count));
      bytes.remove_prefix(sizeof(count));
      append_text(key, out_);
      out_.set_end(print_unsigned(out_.room(scalar_text_bytes), count));
    }
    out_.push_back('}');
  }

  void record(const AvroType& type, std::size_t depth) {
    if (type.meaning.of == Of::scaled_decimal) {
      const std::int32_t scale = take_int();
      return append_decimal(take_bytes(), scale, out_);
    }
    out_.push_back('{');
    for (std::size_t i = 0; i < type.children.size(); ++i) {
      if (i > 0) out_.push_back(',');
      field_ = &type.names[i];
      append_text(type.quoted_names[i], out_);
      out_.push_back(':');
      value(*type.children[i], depth);
    }
    out_.push_back('}');
  }

  void items(const AvroType& type, std::size_t depth) {
    const bool is_map = type.is == Is::map;
    out_.push_back(is_map ? '{' : '[');
    const std::size_t start = out_.size();
    while (const std::int64_t count = take_long()) {
      // A block with a negative count also gives its size, for readers that skip it.
      if (count < 0) take_long();
      for (std::int64_t left = count; left != 0; left += count < 0 ? 1 : -1) {
        if (out_.size() > start) out_.push_back(',');
        if (is_map) {
          append_json_string(take_bytes(), out_);
          out_.push_back(':');
        }
        value(*type.children[0], depth);
      }
    }
    out_.push_back(is_map ? '}' : ']');
  }

  std::string_view rest_;
  Buffer<char>& out_;
  std::size_t most_size_;
  /// The one that was last begun.
  const std::string* field_ = nullptr;
};

}  // namespace

void append_avro_as_json(std::string_view bytes, const AvroType& writer, Buffer<char>& out) {
  Transcoder(bytes, out).run(writer);
}

}  // namespace tenon::format
