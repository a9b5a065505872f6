#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/buffer.h"
#include "base/error.h"
#include "base/time.h"

// How saved state is spelled: numbers at their own width, and texts after their length.
namespace tenon {

static_assert(std::endian::native == std::endian::little, "numbers are saved as they are in memory");

/// Saved state can't be what it should be.
class Damaged : public Error {
 public:
  using Error::Error;
};

/// A value with no padding, whose bytes are all that there is to it.
template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_same_v<T, Int128> ||
                (std::has_unique_object_representations_v<T> && std::is_aggregate_v<T>);

class ByteWriter {
 public:
  template <Plain... T>
  void put(T... values) {
    (raw({reinterpret_cast<const char*>(&values), sizeof(T)}), ...);
  }
  void count(std::size_t count) { put(std::uint64_t{count}); }
  void text(std::string_view text) {
    count(text.size());
    raw(text);
  }
  void raw(std::string_view bytes) { bytes_.append(bytes); }

  std::string_view view() const { return {bytes_.data(), bytes_.size()}; }
  std::string string() const { return std::string(view()); }
  Buffer<char>& buffer() { return bytes_; }

 private:
  Buffer<char> bytes_;
};

/// Every call throws Damaged if the bytes run out.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <Plain T>
  T get() {
    if constexpr (std::is_same_v<T, bool>) {
      return get<std::uint8_t>() != 0;
    } else {
      T value{};
      std::memcpy(&value, raw(sizeof(T)).data(), sizeof(T));
      return value;
    }
  }
  template <Plain... T>
  void into(T&... values) {
    ((values = get<T>()), ...);
  }
  /// Of things that follow, and take at least a byte each.
  std::size_t count() {
    const auto count = get<std::uint64_t>();
    require(count <= rest_.size());
    return count;
  }
  std::string_view text() { return raw(count()); }
  std::string_view raw(std::size_t bytes) {
    require(bytes <= rest_.size());
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }

  std::size_t left() const { return rest_.size(); }
  static void require(bool holds) {
    if (!holds) throw Damaged("a record of saved state makes no sense");
  }

 private:
  std::string_view rest_;
};

}  // namespace tenon
