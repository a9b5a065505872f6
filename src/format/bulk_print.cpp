#include "format/bulk_print.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>

#include "base/buffer.h"
#include "data/calendar.h"
#include "data/text_print.h"
#include "format/lanes.h"

namespace tenon::format {
namespace {

/// Every line is copied as if it had the usual length, so the number of steps is foreseen. A step is two
/// `Vector`s.
template <class Vector>
[[gnu::always_inline]] inline char* join_in_steps(std::span<char* const> starts, char* const* ends,
                                                  std::size_t usual_bytes, std::string_view line_end,
                                                  char* out) {
  const std::size_t usual = std::min(usual_bytes, bulk::join_padding);
  std::array<char, 16> end_text{};
  std::memcpy(end_text.data(), line_end.data(), end_text.size());
  for (const char* const line : starts) {
    const auto size = static_cast<std::size_t>(*ends++ - line);
    std::size_t done = 0;
    const auto copy = [&] {
      Vector vector;
      std::memcpy(&vector, line + done, sizeof(vector));
      std::memcpy(out + done, &vector, sizeof(vector));
      done += sizeof(vector);
    };
    do {
      copy();
      copy();
    } while (done < usual);
    while (done < size) copy();
    std::memcpy(out + size, end_text.data(), end_text.size());
    out += size + line_end.size();
  }
  return out;
}

}  // namespace
}  // namespace tenon::format

#ifdef __x86_64__
TENON_BEGIN_LANES
namespace tenon::format::lanes {
namespace {

using bulk::Lines;

// A long chain of steps that wait for each other stalls the processor. So each printer makes short passes
// over all its values: it splits them into numbers of eight digits, spells those out, and puts the texts
// together.
constexpr std::size_t max_groups = 64 / width;
using Groups = std::array<Words, max_groups>;

/// In each 16 bits. It is hidden from the compiler, which would turn one product into five shifts and sums.
HWY_INLINE Words factor(std::int16_t value) {
  Words words = _mm256_set1_epi16(value);
  asm("" : "+x"(words));
  return words;
}

/// Turns numbers below 100,000,000 into the values of their eight digits. Each step halves the groups of
/// digits: it divides by a product with a reciprocal, and puts the remainder after the quotient.
HWY_INLINE void spell_out(Groups& numbers, std::size_t groups) {
  const Words hundred = factor(100);
  const Words ten_less_one = factor((10 << 8) - 1);
  for (Words& words : std::span(numbers).first(groups)) {
    const Words high = down(times(words, 109'951'163), 40);
    words = high | up(words - times(high, 10'000), 32);
  }
  for (Words& fours : std::span(numbers).first(groups)) {
    const Words hundreds = _mm256_srli_epi16(_mm256_mulhi_epu16(fours, _mm256_set1_epi16(5243)), 3);
    const Words pairs = hundreds | up(fours - _mm256_mullo_epi16(hundreds, hundred), 16);
    const Words tens = _mm256_mulhi_epu16(pairs, _mm256_set1_epi16(6554));
    fours = up(pairs, 8) - _mm256_mullo_epi16(tens, ten_less_one);
  }
}

/// The bits that the zeros before the first other digit take.
HWY_INLINE Words leading_zero_bits(Words digits) {
  return _mm256_sad_epu8((digits - each(1)) & ~digits & each_byte(8), each(0));
}

HWY_INLINE Words reversed(Words digits) {
  const __m128i order = _mm_set_epi64x(0x0809'0A0B'0C0D'0E0F, 0x0001'0203'0405'0607);
  return _mm256_shuffle_epi8(digits, _mm256_set_m128i(order, order));
}

/// Keeps a zero from being dropped as the last digit of a word.
HWY_INLINE Words with_last(Words digits) { return digits | each(std::uint64_t{1} << 56); }

HWY_INLINE Words is_below(Words numbers, std::uint64_t limit) {
  return (numbers < each(limit)) & ~(numbers < each(0));
}

/// Adds values to the lines, four at a time. Lines that do not get theirs are written to all the same, but
/// only past their ends.
class Appender {
 public:
  /// `sound` has a bit for each value whose text will be right.
  HWY_INLINE Appender(const Lines& lines, std::uint64_t sound)
      : lead_(load_half(lines.lead.data())),
        lead_bytes_(lines.lead.size()),
        ends_(lines.ends),
        printed_(lines.rows & sound),
        ahead_(down(each(printed_), Words{0, 1, 2, 3})) {}

  /// Where the value of one of the four lines starts, once its lead is written.
  HWY_INLINE char* start(std::size_t line) const {
    char* const end = ends_[line];
    store_half(end, lead_);
    return end + lead_bytes_;
  }

  /// Moves the ends of the lines past their values, and goes on to the next four.
  HWY_INLINE void keep(Words sizes) {
    store(ends_, load(ends_) + ((sizes + each(lead_bytes_)) & -(ahead_ & each(1))));
    ends_ += width;
    ahead_ = down(ahead_, static_cast<int>(width));
  }

  HWY_INLINE void add(Texts texts, Words sizes) {
    const Words even = _mm256_unpacklo_epi64(texts.first, texts.second);
    const Words odd = _mm256_unpackhi_epi64(texts.first, texts.second);
    store_half(start(0), _mm256_castsi256_si128(even));
    store_half(start(1), _mm256_castsi256_si128(odd));
    store_half(start(2), _mm256_extracti128_si256(even, 1));
    store_half(start(3), _mm256_extracti128_si256(odd, 1));
    keep(sizes);
  }

  std::uint64_t printed() const { return printed_; }

 private:
  __m128i lead_;
  std::size_t lead_bytes_;
  char** ends_;
  std::uint64_t printed_;
  /// In each lane, the bits of `printed_` from its line on.
  Words ahead_;
};

HWY_INLINE std::uint64_t row_bits(Words flags, std::size_t group) {
  return std::uint64_t{bits_of(flags)} << (group * width);
}

HWY_INLINE Words are_negative(const void* values) { return load(values) < each(0); }

/// The last of the zeros before a negative number is kept, and this makes it the minus.
HWY_INLINE Words with_minus(Words text, Words negative) { return text ^ (negative & each('0' ^ '-')); }

/// Up to 15 digits.
std::uint64_t print_long_integers(const std::int64_t* values, Groups& lows, const Lines lines) {
  const std::size_t groups = lines.count / width;
  Groups highs;
  std::uint64_t sound = 0;
  for (std::size_t i = 0; i < groups; ++i) {
    sound |= row_bits(is_below(lows[i], 1'000'000'000'000'000), i);
    highs[i] = rounded(_mm256_floor_pd(as_reals(lows[i]) / 1e8));
    lows[i] -= times(highs[i], digits::ten_to_8);
  }
  spell_out(highs, groups);
  spell_out(lows, groups);
  Appender out(lines, sound);
  for (std::size_t i = 0; i < groups; ++i) {
    const Words negative = are_negative(values + (i * width));
    const Words skipped = leading_zero_bits(highs[i]) - (negative & each(8)) +
                          (leading_zero_bits(with_last(lows[i])) & (highs[i] == each(0)));
    const Words second = lows[i] | each_byte('0');
    const Words first = down(highs[i] | each_byte('0'), skipped) | up(second, each(64) - skipped) |
                        down(second, skipped - each(64));
    out.add({with_minus(first, negative), down(second, skipped)}, each(16) - down(skipped, 3));
  }
  return out.printed();
}

std::uint64_t print_integers(const std::int64_t* values, const Lines lines) {
  const std::size_t groups = lines.count / width;
  Groups sizes;
  std::uint64_t sound = 0;
  for (std::size_t i = 0; i < groups; ++i) {
    const Words negative = are_negative(values + (i * width));
    sizes[i] = (load(values + (i * width)) ^ negative) - negative;
    sound |= row_bits(is_below(sizes[i], 10'000'000), i);
  }
  if (static_cast<std::size_t>(std::popcount(sound)) != groups * width)
    return print_long_integers(values, sizes, lines);
  spell_out(sizes, groups);
  Appender out(lines, sound);
  for (std::size_t i = 0; i < groups; ++i) {
    const Words negative = are_negative(values + (i * width));
    const Words skipped = leading_zero_bits(with_last(sizes[i])) - (negative & each(8));
    const Words text = with_minus(down(sizes[i] | each_byte('0'), skipped), negative);
    out.add({text, text}, each(8) - down(skipped, 3));
  }
  return out.printed();
}

/// Up to 7 digits on each side of the point, which are the shortest spelling as `digits::has_places` shows.
std::uint64_t print_reals(const double* values, const Lines lines) {
  constexpr double unit = 1e7;
  const std::size_t groups = lines.count / width;
  Groups wholes;
  Groups fractions;
  std::uint64_t sound = 0;
  for (std::size_t i = 0; i < groups; ++i) {
    const Reals size = _mm256_castsi256_pd(load(values + (i * width)) & each(~std::uint64_t{0} >> 1));
    const Reals scaled = _mm256_round_pd(size * unit, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
    // The smallest numbers are written with an exponent.
    const auto are_sound = (scaled / unit == size) & (size < unit) & ((size >= 1e-4) | (size == 0.0));
    sound |= row_bits(reinterpret_cast<Words>(are_sound), i);
    const Reals floor = _mm256_floor_pd(size);
    wholes[i] = rounded(floor);
    fractions[i] = rounded(scaled - (floor * unit));
  }
  if (sound == 0) return 0;
  spell_out(wholes, groups);
  spell_out(fractions, groups);
  Appender out(lines, sound);
  for (std::size_t i = 0; i < groups; ++i) {
    const Words negative = are_negative(values + (i * width));
    const Words skipped = leading_zero_bits(with_last(wholes[i])) - (negative & each(8));
    const Words dropped = leading_zero_bits(reversed(fractions[i] | each(0x100)));
    const Words second = fractions[i] | each((digits::zeros << 8) | '.');
    const Words first = down(wholes[i] | each_byte('0'), skipped) | up(second, each(64) - skipped);
    out.add({with_minus(first, negative), down(second, skipped)}, each(16) - down(skipped + dropped, 3));
  }
  return out.printed();
}

/// Splits the timestamps of one day into numbers such as 15040512 and 3456789, for `15:04:05.123456789`.
/// Returns the rows that are on that day.
HWY_INLINE std::uint64_t split_times(const Time* values, std::size_t groups, Time midnight,
                                     std::uint32_t tick_ns, Groups& clocks, Groups& rests) {
  const std::uint32_t hundredth_ticks = 10'000'000 / tick_ns;
  std::uint64_t sound = 0;
  for (std::size_t i = 0; i < groups; ++i) {
    const Words ticks = load(values + (i * width)) - midnight;
    sound |= row_bits(is_below(ticks, ns_per_day / tick_ns), i);
    clocks[i] = rounded(_mm256_floor_pd(as_reals(ticks) / static_cast<double>(hundredth_ticks)));
    rests[i] = ticks;
  }
  for (std::size_t i = 0; i < groups; ++i) {
    const Words hundredths = clocks[i];
    rests[i] = times(rests[i] - times(hundredths, hundredth_ticks), tick_ns);
    const Words minutes = down(times(hundredths, 183'251'938), 40);
    const Words hours = down(times(hundredths, 48'867'184), 44);
    // Each minute counts as 100 seconds and each hour as 100 minutes, so that the digits are the clock's.
    clocks[i] = hundredths + times(minutes, 4000) + times(hours, 400'000);
  }
  return sound;
}

/// Those on the day of the first.
std::uint64_t print_timestamps(const std::int64_t* values, const Type& type, bool quoted, const Lines lines) {
  constexpr std::size_t whole_bytes = 19;
  const std::int64_t tick_ns = type.tick_ns();
  const std::int64_t day_ticks = ns_per_day / tick_ns;
  const std::int64_t model = values[std::countr_zero(lines.rows)];
  if (model < start_of_time + day_ticks || model > end_of_time - day_ticks) return 0;
  const std::int64_t days = floor_div(model, day_ticks);
  const bool has_zone = type.kind() == Kind::timestamptz;
  std::array<char, scalar_text_bytes> midnight{};
  if (print_date(midnight.data(), days) != &midnight[10]) return 0;
  print_text(&midnight[10], has_zone ? "T00:00:00.000000000" : " 00:00:00.000000000");
  const Words pattern = load(midnight.data());
  const std::array<char, 2> tail = {has_zone ? 'Z' : '"', '"'};
  const std::size_t tail_bytes = std::size_t{has_zone} + std::size_t{quoted};
  // The places in the text of `15040512` and `03456789`.
  const Words places = _mm256_setr_epi8(-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 0, 1, -1, 2, 3,  //
                                        -1, 4, 5, -1, 6, 7, 9, 10, 11, 12, 13, 14, 15, -1, -1, -1);

  const std::size_t groups = lines.count / width;
  Groups clocks;
  Groups rests;
  Appender out(lines, split_times(values, groups, days * day_ticks, static_cast<std::uint32_t>(tick_ns),
                                  clocks, rests));
  if (static_cast<std::size_t>(std::popcount(out.printed())) < groups) return 0;
  spell_out(clocks, groups);
  spell_out(rests, groups);
  for (std::size_t i = 0; i < groups; ++i) {
    const Words clock = clocks[i];
    const Words rest = rests[i];
    const Words sizes = each(whole_bytes + 10) - (((down(clock, 48) | rest) == each(0)) & each(4)) -
                        ((down(rest, 16) == each(0)) & each(3)) - ((down(rest, 40) == each(0)) & each(3));
    const Words even = _mm256_unpacklo_epi64(clock, rest);
    const Words odd = _mm256_unpackhi_epi64(clock, rest);
    store(out.start(0), pattern | _mm256_shuffle_epi8(_mm256_permute4x64_epi64(even, 0x44), places));
    store(out.start(1), pattern | _mm256_shuffle_epi8(_mm256_permute4x64_epi64(odd, 0x44), places));
    store(out.start(2), pattern | _mm256_shuffle_epi8(_mm256_permute4x64_epi64(even, 0xEE), places));
    store(out.start(3), pattern | _mm256_shuffle_epi8(_mm256_permute4x64_epi64(odd, 0xEE), places));
    out.keep(sizes);
  }
  for (std::uint64_t rows = tail_bytes == 0 ? 0 : out.printed(); rows != 0; rows &= rows - 1) {
    char*& end = lines.ends[std::countr_zero(rows)];
    std::memcpy(std::exchange(end, end + tail_bytes), tail.data(), tail.size());
  }
  return out.printed();
}

[[gnu::flatten]] char* join_lines(std::span<char* const> starts, char* const* ends, std::size_t usual_bytes,
                                  std::string_view line_end, char* out) {
  return join_in_steps<Words>(starts, ends, usual_bytes, line_end, out);
}

}  // namespace
}  // namespace tenon::format::lanes
TENON_END_LANES
#endif

namespace tenon::format::bulk {

std::uint64_t print_integers(const std::int64_t* values, const Lines& lines) {
  return TENON_IN_LANES(print_integers(values, lines));
}

std::uint64_t print_reals(const double* values, const Lines& lines) {
  return TENON_IN_LANES(print_reals(values, lines));
}

std::uint64_t print_timestamps(const std::int64_t* values, const Type& type, bool quoted,
                               const Lines& lines) {
  return lines.rows == 0 ? 0 : TENON_IN_LANES(print_timestamps(values, type, quoted, lines));
}

char* join_lines(std::span<char* const> starts, char* const* ends, std::size_t usual_bytes,
                 std::string_view line_end, char* out) {
  using Bytes = char __attribute__((vector_size(16)));
  char* const end = TENON_IN_LANES(join_lines(starts, ends, usual_bytes, line_end, out));
  return end != nullptr ? end : join_in_steps<Bytes>(starts, ends, usual_bytes, line_end, out);
}

}  // namespace tenon::format::bulk
