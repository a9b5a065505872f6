#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenon/detail/shape.h"
#include "tenon/time.h"

// How a checkpoint spells your items, keys and accumulators. Only those that a node holds need a codec, and
// only if checkpoints are on.
namespace tenon {

/// Specialise it beside your type, before a pipeline uses that. Either list the members:
///
///     template <>
///     struct tenon::Codec<Order> : tenon::MemberCodec<Order, &Order::id, &Order::note> {};
///
/// or write the two functions:
///
///     static void encode(tenon::Encoder& out, const Order& order);
///     static Order decode(tenon::Decoder& in);
///
/// It is there already for arithmetic types, enums, std::string, std::chrono's durations and time points, the
/// library's results and accumulators, and for an optional, vector, array, pair or tuple of what has one.
template <class T>
struct Codec {
  using TypeWithoutCodec = T;
};

namespace detail {

template <class... T>
struct FirstWithoutCodec {
  using Type = void;
};

template <class T, class... Rest>
struct FirstWithoutCodec<T, Rest...> {
  static auto find() {
    using Own = Codec<std::remove_cv_t<T>>;
    if constexpr (requires { requires !std::is_void_v<typename Own::TypeWithoutCodec>; }) {
      return std::type_identity<typename Own::TypeWithoutCodec>();
    } else {
      return std::type_identity<typename FirstWithoutCodec<Rest...>::Type>();
    }
  }
  using Type = typename decltype(find())::type;
};

/// The innermost type that keeps these from being saved, or void.
template <class... T>
using WithoutCodec = typename FirstWithoutCodec<T...>::Type;

[[noreturn]] void fail_bytes_run_out();
[[noreturn]] void fail_bytes_left(std::size_t count);

}  // namespace detail

template <class T>
concept HasCodec = std::is_void_v<detail::WithoutCodec<T>>;

/// Appends to a string.
class Encoder {
 public:
  explicit Encoder(std::string& bytes) : bytes_(bytes) {}

  template <HasCodec... T>
  void write(const T&... values) {
    (Codec<T>::encode(*this, values), ...);
  }
  /// As they are, without their number.
  void write_bytes(std::string_view bytes) { bytes_.append(bytes); }

 private:
  std::string& bytes_;
};

/// Throws an Error if the bytes run out.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  /// A function's arguments are worked out in any order, so read into variables or between braces.
  template <HasCodec T>
  std::remove_cv_t<T> read() {
    return Codec<std::remove_cv_t<T>>::decode(*this);
  }
  /// They last as long as the call of `decode`.
  std::string_view read_bytes(std::size_t count) {
    if (count > rest_.size()) detail::fail_bytes_run_out();
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }
  /// Of the whole item. One that has gained a last member can tell by this that it was saved without.
  std::size_t bytes_left() const { return rest_.size(); }

 private:
  std::string_view rest_;
};

template <HasCodec T>
std::string encoded(const T& value) {
  std::string bytes;
  Encoder(bytes).write(value);
  return bytes;
}

/// Throws an Error unless the bytes are one T and no more.
template <HasCodec T>
T decoded(std::string_view bytes) {
  Decoder in(bytes);
  auto value = in.read<T>();
  if (in.bytes_left() > 0) detail::fail_bytes_left(in.bytes_left());
  return value;
}

namespace detail {

template <class T, auto Member>
using MemberType = std::remove_reference_t<decltype(std::declval<T&>().*Member)>;

template <class T>
void add_shape(Shape& shape) {
  using Own = Codec<std::remove_cv_t<T>>;
  if constexpr (requires { Own::add_shape(shape); }) {
    Own::add_shape(shape);
  } else {
    shape.add_unknown();
  }
}

template <class... Parts>
void add_shape_of(Shape& shape, std::string_view tag, std::initializer_list<std::intmax_t> numbers = {}) {
  shape.add(tag, numbers, {&add_shape<Parts>...});
}

}  // namespace detail

/// Saves the members that are listed. They are read back into a `T{}`; if there is none or they can't be
/// assigned, they go between its braces in this order. For private ones, make `tenon::Codec<T>` a friend.
template <class T, auto... Members>
struct MemberCodec {
  static void encode(Encoder& out, const T& value) { out.write(value.*Members...); }
  static T decode([[maybe_unused]] Decoder& in) {
    if constexpr (std::is_default_constructible_v<T> &&
                  (std::is_move_assignable_v<detail::MemberType<T, Members>> && ...)) {
      T value = T();
      ((value.*Members = in.read<detail::MemberType<T, Members>>()), ...);
      return value;
    } else {
      return T{in.read<detail::MemberType<T, Members>>()...};
    }
  }
  static void add_shape(detail::Shape& shape) {
    detail::add_shape_of<detail::MemberType<T, Members>...>(shape, "t");
  }
};

namespace detail {

/// For a template of the library's, which has a codec only if its members do.
template <class T, auto... Members>
struct OwnCodec : MemberCodec<T, Members...> {
  using TypeWithoutCodec = WithoutCodec<MemberType<T, Members>...>;
};

template <class T, class... Parts>
struct TupleCodec {
  using TypeWithoutCodec = WithoutCodec<Parts...>;

  static void encode(Encoder& out, const T& value) {
    std::apply([&out](const auto&... parts) { out.write(parts...); }, value);
  }
  static T decode([[maybe_unused]] Decoder& in) { return T{in.read<Parts>()...}; }
  static void add_shape(Shape& shape) { add_shape_of<Parts...>(shape, "t"); }
};

}  // namespace detail

template <class T>
  requires std::is_arithmetic_v<T>
struct Codec<T> {
  static void encode(Encoder& out, T value) {
    out.write_bytes({reinterpret_cast<const char*>(&value), sizeof(T)});
  }
  static T decode(Decoder& in) {
    std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> value{};
    std::memcpy(&value, in.read_bytes(sizeof(value)).data(), sizeof(value));
    return static_cast<T>(value);
  }
  static void add_shape(detail::Shape& shape) {
    // Whether a char has a sign depends on the processor.
    constexpr bool has_sign = std::is_signed_v<T> && !std::is_same_v<T, char>;
    detail::add_shape_of<>(shape, std::is_floating_point_v<T> ? "f" : has_sign ? "i" : "u", {sizeof(T)});
  }
};

template <class T>
  requires std::is_enum_v<T>
struct Codec<T> {
  using Number = std::underlying_type_t<T>;

  static void encode(Encoder& out, T value) { out.write(static_cast<Number>(value)); }
  static T decode(Decoder& in) { return static_cast<T>(in.read<Number>()); }
  static void add_shape(detail::Shape& shape) { detail::add_shape<Number>(shape); }
};

template <>
struct Codec<std::string> {
  static void encode(Encoder& out, const std::string& text);
  static std::string decode(Decoder& in);
  static void add_shape(detail::Shape& shape);
};

template <class Rep, class Period>
struct Codec<std::chrono::duration<Rep, Period>> {
  using TypeWithoutCodec = detail::WithoutCodec<Rep>;
  using Span = std::chrono::duration<Rep, Period>;

  static void encode(Encoder& out, Span span) { out.write(span.count()); }
  static Span decode(Decoder& in) { return Span(in.read<Rep>()); }
  static void add_shape(detail::Shape& shape) {
    detail::add_shape_of<Rep>(shape, "d", {Period::num, Period::den});
  }
};

template <class Clock, class Span>
struct Codec<std::chrono::time_point<Clock, Span>> {
  using TypeWithoutCodec = detail::WithoutCodec<Span>;
  using Time = std::chrono::time_point<Clock, Span>;

  static void encode(Encoder& out, Time time) { out.write(time.time_since_epoch()); }
  static Time decode(Decoder& in) { return Time(in.read<Span>()); }
  static void add_shape(detail::Shape& shape) { detail::add_shape<Span>(shape); }
};

template <class T>
struct Codec<std::optional<T>> {
  using TypeWithoutCodec = detail::WithoutCodec<T>;

  static void encode(Encoder& out, const std::optional<T>& value) {
    out.write(value.has_value());
    if (value) out.write(*value);
  }
  static std::optional<T> decode(Decoder& in) {
    if (!in.read<bool>()) return std::nullopt;
    return std::optional<T>(std::in_place, in.read<T>());
  }
  static void add_shape(detail::Shape& shape) { detail::add_shape_of<T>(shape, "o"); }
};

template <class T>
struct Codec<std::vector<T>> {
  using TypeWithoutCodec = detail::WithoutCodec<T>;

  static void encode(Encoder& out, const std::vector<T>& values) {
    out.write(std::uint64_t{values.size()});
    for (const T& value : values) out.write(value);
  }
  static std::vector<T> decode(Decoder& in) {
    std::vector<T> values;
    for (auto left = in.read<std::uint64_t>(); left > 0; --left) values.push_back(in.read<T>());
    return values;
  }
  static void add_shape(detail::Shape& shape) { detail::add_shape_of<T>(shape, "v"); }
};

template <std::default_initializable T, std::size_t Size>
  requires std::is_move_assignable_v<T>
struct Codec<std::array<T, Size>> {
  using TypeWithoutCodec = detail::WithoutCodec<T>;

  static void encode(Encoder& out, const std::array<T, Size>& values) {
    for (const T& value : values) out.write(value);
  }
  static std::array<T, Size> decode(Decoder& in) {
    std::array<T, Size> values;
    for (T& value : values) value = in.read<T>();
    return values;
  }
  static void add_shape(detail::Shape& shape) { detail::add_shape_of<T>(shape, "a", {Size}); }
};

template <class First, class Second>
struct Codec<std::pair<First, Second>> : detail::TupleCodec<std::pair<First, Second>, First, Second> {};
template <class... Parts>
struct Codec<std::tuple<Parts...>> : detail::TupleCodec<std::tuple<Parts...>, Parts...> {};
template <>
struct Codec<Window> : MemberCodec<Window, &Window::start, &Window::end> {};

}  // namespace tenon
