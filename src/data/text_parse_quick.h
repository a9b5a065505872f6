#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "data/calendar.h"
#include "data/text_parse.h"

// Short cuts for the commonest spellings, which take eight bytes at a time. Where one gives a value, it is
// the value that text_parse.h gives; where it declines, ask there. They read up to 16 bytes past the text.
namespace tenon::quick {

static_assert(std::endian::native == std::endian::little, "a word holds the first character in its low byte");

inline constexpr auto powers_of_ten = [] {
  std::array<std::uint64_t, 20> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

inline std::uint64_t load_word(const char* text) {
  std::uint64_t word = 0;
  std::memcpy(&word, text, sizeof(word));
  return word;
}

constexpr std::uint64_t in_each_byte(unsigned char byte) { return 0x0101'0101'0101'0101U * byte; }

/// Whether each byte is below ten.
constexpr bool all_digit_values(std::uint64_t values) {
  return (((values + in_each_byte(0x76)) | values) & in_each_byte(0x80)) == 0;
}

/// The place of the first such character, or 8.
constexpr std::size_t find_in_word(std::uint64_t word, char c) {
  const std::uint64_t differences = word ^ in_each_byte(static_cast<unsigned char>(c));
  const std::uint64_t same = (differences - in_each_byte(1)) & ~differences & in_each_byte(0x80);
  return static_cast<std::size_t>(std::countr_zero(same)) / 8;
}

/// The number that the first 1 to 8 characters of a word spell.
[[gnu::always_inline]] inline bool word_digits(std::uint64_t word, std::size_t count, std::uint64_t& number) {
  std::uint64_t values = (word ^ in_each_byte('0')) << (64 - (8 * count));
  if (!all_digit_values(values)) return false;
  // Each step joins neighbours: digits into pairs, pairs into fours, fours into the whole.
  values = ((values * ((10U << 8) + 1)) >> 8) & 0x00FF'00FF'00FF'00FF;
  values = ((values * ((100U << 16) + 1)) >> 16) & 0x0000'FFFF'0000'FFFF;
  number = (values * ((std::uint64_t{10'000} << 32) + 1)) >> 32;
  return true;
}

/// 1 to 16 digits.
[[gnu::always_inline]] inline bool short_digits(const char* text, std::size_t count, std::uint64_t& number) {
#ifdef __SSE2__
  // Zeros take the place of what follows the digits, and the powers of ten that this adds are divided out.
  // That division is exact, so it is a shift and a product with an inverse modulo 2^64. No step branches on
  // the count.
  static constexpr auto inverse_powers_of_five = [] {
    std::array<std::uint64_t, 16> inverses{1};
    for (std::size_t i = 1; i < inverses.size(); ++i) inverses[i] = inverses[i - 1] * 0xCCCC'CCCC'CCCC'CCCD;
    return inverses;
  }();
  static constexpr std::array<std::int64_t, 4> window = {-1, -1, 0, 0};
  const std::size_t zeros = 16 - count;
  const auto load = [](const char* from) { return _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)); };
  const __m128i values = _mm_and_si128(_mm_xor_si128(load(text), _mm_set1_epi8('0')),
                                       load(reinterpret_cast<const char*>(window.data()) + zeros));
  if (_mm_movemask_epi8(_mm_adds_epu8(values, _mm_set1_epi8(0x76))) != 0) return false;
  const __m128i pairs = _mm_srli_epi16(_mm_mullo_epi16(values, _mm_set1_epi16((10 << 8) + 1)), 8);
  const __m128i fours = _mm_madd_epi16(pairs, _mm_set1_epi32((1 << 16) + 100));
  const auto eights = static_cast<std::uint64_t>(
      _mm_cvtsi128_si64(_mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32((1 << 16) + 10'000))));
  number = ((((eights & 0xFFFF'FFFF) * powers_of_ten[8]) + (eights >> 32)) >> zeros) *
           inverse_powers_of_five[zeros];
  return true;
#else
  if (count <= 8) return word_digits(load_word(text), count, number);
  std::uint64_t low = 0;
  if (!word_digits(load_word(text), count - 8, number) || !word_digits(load_word(text + count - 8), 8, low))
    return false;
  number = (number * powers_of_ten[8]) + low;
  return true;
#endif
}

/// 1 to 19 digits.
[[gnu::always_inline]] inline bool digits(const char* text, std::size_t count, std::uint64_t& number) {
  if (count - 1 < 16) [[likely]] {
    return short_digits(text, count, number);
  }
  std::uint64_t high = 0;
  if (count - 1 >= 19 || !word_digits(load_word(text), count - 16, high) ||
      !short_digits(text + count - 16, 16, number)) {
    return false;
  }
  number += high * powers_of_ten[16];
  return true;
}

/// Digits with no leading zero, perhaps after a minus.
[[gnu::always_inline]] inline bool integer(std::string_view text, std::int64_t& value) {
  const std::uint64_t minus = *text.data() == '-' ? 1 : 0;
  const std::size_t count = text.size() - minus;
  std::uint64_t number = 0;
  if (!digits(text.data() + minus, count, number) || number >> 63 != 0) return false;
  value = static_cast<std::int64_t>((number ^ (0 - minus)) + minus);
  return (number | (count == 1 ? 1 : 0)) >= powers_of_ten[count - 1];
}

/// `digits` divided by ten to the `scale`.
struct Fixed {
  std::uint64_t digits = 0;
  std::size_t scale = 0;
  bool negative = false;
};

/// `12`, `-0.25`: up to 19 digits with no leading zero and no exponent.
[[gnu::always_inline]] inline bool fixed(std::string_view text, char mark, Fixed& number) {
  number.negative = *text.data() == '-';
  const char* start = text.data() + (number.negative ? 1 : 0);
  const std::size_t size = text.size() - (number.negative ? 1 : 0);
  const std::uint64_t word = load_word(start);
  std::size_t whole = std::min(find_in_word(word, mark), size);
  if (whole == 0) return false;
  if (size <= 8) {
    const std::uint64_t before_mark = ~std::uint64_t{0} >> (64 - (8 * whole));
    const std::size_t count = size - (whole < size ? 1 : 0);
    number.scale = count - whole;
    if (!word_digits((word & before_mark) | ((word >> 8) & ~before_mark), count, number.digits)) return false;
  } else {
    if (whole == 8) whole = std::min(8 + find_in_word(load_word(start + 8), mark), size);
    if (size > 20 || !digits(start, whole, number.digits)) return false;
    number.scale = whole < size ? size - whole - 1 : 0;
    if (whole < size) {
      std::uint64_t fraction = 0;
      if (start[whole] != mark || !digits(start + whole + 1, number.scale, fraction)) return false;
      number.digits = (number.digits * powers_of_ten[number.scale]) + fraction;
    }
  }
  // One test, as a first digit of zero can't be predicted.
  return (static_cast<std::size_t>(start[0] == '0') & static_cast<std::size_t>(whole > 1)) == 0;
}

/// A number of up to 15 digits. They and the power of ten are exact as doubles, so the quotient is the
/// nearest.
inline bool real(const Fixed& number, double& value) {
  if (number.digits >= powers_of_ten[15]) return false;
  const double size = static_cast<double>(static_cast<std::int64_t>(number.digits)) /
                      static_cast<double>(static_cast<std::int64_t>(powers_of_ten[number.scale]));
  value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | (std::uint64_t{number.negative} << 63));
  return true;
}

/// The three numbers of `15:04:05` or `25-01-31`, in bytes 0, 3 and 6.
[[gnu::always_inline]] inline bool three_pairs(std::uint64_t word, char mark, std::uint64_t& pairs) {
  constexpr std::uint64_t marks = 0x0000'FF00'00FF'0000;
  const std::uint64_t values =
      word ^ (in_each_byte('0') & ~marks) ^ (in_each_byte(static_cast<unsigned char>(mark)) & marks);
  pairs = (values * 10) + (values >> 8);
  return all_digit_values(values) && (values & marks) == 0;
}

/// The eight characters of `15:04:05`.
[[gnu::always_inline]] inline bool clock_seconds(const char* text, std::int64_t& seconds) {
  std::uint64_t pairs = 0;
  if (!three_pairs(load_word(text), ':', pairs)) return false;
  const auto hour = static_cast<std::uint8_t>(pairs);
  const auto minute = static_cast<std::uint8_t>(pairs >> 24);
  const auto second = static_cast<std::uint8_t>(pairs >> 48);
  seconds = (hour * 3600) + (minute * 60) + second;
  return hour < 24 && minute < 60 && second < 60;
}

/// Reads `2025-01-31` in the years that every type can hold. It keeps the last date, which the next is likely
/// to be.
class Dates {
 public:
  /// The first ten characters.
  [[gnu::always_inline]] bool operator()(const char* text, std::int64_t& days) {
    if (((load_word(text) ^ head_) | (load_word(text + 2) ^ tail_)) != 0 && !move_to(text)) return false;
    days = days_;
    return true;
  }

 private:
  [[gnu::noinline]] bool move_to(const char* text) {
    std::uint64_t century = 0;
    std::uint64_t pairs = 0;
    if (!word_digits(load_word(text), 2, century) || century < 17 || century > 21 ||
        !three_pairs(load_word(text + 2), '-', pairs)) {
      return false;
    }
    const CivilDate date{.year = (static_cast<int>(century) * 100) + static_cast<std::uint8_t>(pairs),
                         .month = static_cast<std::uint8_t>(pairs >> 24),
                         .day = static_cast<std::uint8_t>(pairs >> 48)};
    if (!is_valid(date)) return false;
    head_ = load_word(text);
    tail_ = load_word(text + 2);
    days_ = days_from_civil(date);
    return true;
  }

  /// They overlap, so no text matches these first values.
  std::uint64_t head_ = 0;
  std::uint64_t tail_ = ~std::uint64_t{0};
  std::int64_t days_ = 0;
};

/// Reads `2025-01-31 15:04:05`, with a space or `T`, up to nine more digits, and `Z` or `+02:00`.
class Timestamps {
 public:
  /// Unless `may_cut`, it declines a fraction that is finer than the type's.
  Timestamps(const Type& type, TimeZone zone, bool may_cut)
      : zone_(zone),
        precision_(static_cast<std::size_t>(type.precision())),
        tick_digits_(type.tick_ns() == 1 ? 9 : 6),
        is_utc_(zone.is_utc()),
        may_cut_(may_cut) {}

  [[gnu::always_inline]] bool operator()(std::string_view text, std::int64_t& ticks) {
    if (text.size() < whole_bytes) return false;
    const char* const start = text.data();
    if (((load_word(start) ^ minute_text_[0]) | (load_word(start + 8) ^ minute_text_[1]) | no_minute_) != 0 &&
        !move_to(start)) {
      return false;
    }
    const auto tens = static_cast<unsigned char>(start[17] - '0');
    const auto ones = static_cast<unsigned char>(start[18] - '0');
    if (start[16] != ':' || tens > 5 || ones > 9) return false;
    std::int64_t seconds = minute_seconds_ + (tens * 10) + ones;
    const std::size_t offset = offset_bytes(text);
    text.remove_suffix(offset);
    if (offset > 1 && !apply_offset(text.data() + text.size(), seconds)) return false;
    if (offset == 0 && !is_utc_) seconds = zone_.to_utc(seconds);
    ticks = seconds * static_cast<std::int64_t>(powers_of_ten[tick_digits_]);
    if (text.size() == whole_bytes) return true;

    std::size_t count = text.size() - whole_bytes - 1;
    std::uint64_t fraction = 0;
    const char* const first = start + whole_bytes + 1;
    if (start[whole_bytes] != '.' ||
        !(count - 1 < 8 ? word_digits(load_word(first), count, fraction) : digits(first, count, fraction))) {
      return false;
    }
    if (count > precision_) {
      if (!may_cut_ && fraction % powers_of_ten[count - precision_] != 0) return false;
      fraction /= powers_of_ten[count - precision_];
      count = precision_;
    }
    ticks += static_cast<std::int64_t>(fraction * powers_of_ten[tick_digits_ - count]);
    return true;
  }

  /// The size of the `Z` or `+02:00` that a timestamp seems to end in.
  static std::size_t offset_bytes(std::string_view text) {
    if (text.back() == 'Z') return 1;
    return text.size() >= whole_bytes + 6 && text[text.size() - 3] == ':' ? 6 : 0;
  }

  bool is_utc() const { return is_utc_; }
  bool is_in_ns() const { return tick_digits_ == 9; }
  std::size_t precision() const { return precision_; }

 private:
  static constexpr std::size_t whole_bytes = 19;

  [[gnu::noinline]] bool move_to(const char* text) {
    std::int64_t days = 0;
    std::int64_t seconds = 0;
    if (!dates_(text, days) || (text[10] != ' ' && text[10] != 'T') || !clock_seconds(text + 11, seconds))
      return false;
    minute_text_ = {load_word(text), load_word(text + 8)};
    minute_seconds_ = (days * seconds_per_day) + (seconds / 60 * 60);
    no_minute_ = 0;
    return true;
  }

  /// The six characters of `+02:00`.
  static bool apply_offset(const char* text, std::int64_t& seconds) {
    std::array<char, 8> clock = {0, 0, 0, 0, 0, ':', '0', '0'};
    std::memcpy(clock.data(), text + 1, 5);
    std::int64_t offset = 0;
    if ((text[0] != '+' && text[0] != '-') || !clock_seconds(clock.data(), offset)) return false;
    seconds += text[0] == '-' ? offset : -offset;
    return true;
  }

  /// The last minute, which the next value is likely to be in.
  std::array<std::uint64_t, 2> minute_text_{};
  std::int64_t minute_seconds_ = 0;
  std::uint64_t no_minute_ = 1;
  Dates dates_;
  TimeZone zone_;
  std::size_t precision_;
  std::size_t tick_digits_;
  bool is_utc_;
  bool may_cut_;
};

}  // namespace tenon::quick
