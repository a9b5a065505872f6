#include "format/bulk_parse.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "format/lanes.h"

#ifdef __x86_64__
TENON_BEGIN_LANES
namespace tenon::format::lanes {
namespace {

using bulk::NumberRules;
using bulk::Places;

/// Four consecutive cells.
struct Four {
  std::array<const char*, width> starts;
  Words sizes;

  HWY_INLINE Words first_words() const { return words_at(starts[0], starts[1], starts[2], starts[3]); }

  HWY_INLINE Texts texts(std::size_t at) const {
    const Words even = _mm256_set_m128i(load_half(starts[2] + at), load_half(starts[0] + at));
    const Words odd = _mm256_set_m128i(load_half(starts[3] + at), load_half(starts[1] + at));
    return {_mm256_unpacklo_epi64(even, odd), _mm256_unpackhi_epi64(even, odd)};
  }

  HWY_INLINE static Words words_at(const void* a, const void* b, const void* c, const void* d) {
    return _mm256_blend_epi32(_mm256_blend_epi32(spread(a), spread(b), 0x0C),
                              _mm256_blend_epi32(spread(c), spread(d), 0xC0), 0xF0);
  }
  HWY_INLINE static Words spread(const void* word) { return _mm256_broadcastq_epi64(_mm_loadu_si64(word)); }
};

HWY_INLINE Four four_at(const PlainCells& cells, std::size_t i, Form /*refused*/) {
  const std::uint32_t* const a = cells.ends + (i * cells.stride);
  const std::uint32_t* const b = a + cells.stride;
  const std::uint32_t* const c = b + cells.stride;
  const std::uint32_t* const d = c + cells.stride;
  const Words bounds = Four::words_at(a, b, c, d);
  return {{cells.text + (*a + 1), cells.text + (*b + 1), cells.text + (*c + 1), cells.text + (*d + 1)},
          down(bounds + up(~bounds, 32), 32)};
}

/// A refused cell seems empty.
HWY_INLINE Four four_at(std::span<Cell> cells, std::size_t i, Form refused) {
  static_assert(offsetof(Cell, size) == 8 && offsetof(Cell, form) == 12 && sizeof(Cell) == 16);
  const Cell* const at = cells.data() + i;
  const Words tails = _mm256_permute4x64_epi64(_mm256_unpackhi_epi64(load(at), load(at + 2)), 0xD8);
  const Words is_taken = (tails & each(0xFFFF'0000'0000)) != each(static_cast<std::uint64_t>(refused) << 32);
  return {{at[0].start, at[1].start, at[2].start, at[3].start}, tails & each(0xFFFF'FFFF) & is_taken};
}

/// `taken` has a bit for each of the four cells from `first` on. `out` has room.
HWY_INLINE void note_declined(unsigned taken, std::size_t first, std::uint32_t*& out) {
  if (taken == 0xF) [[likely]] {
    return;
  }
  for (std::size_t i = 0; i < width; ++i) {
    *out = static_cast<std::uint32_t>(first + i);
    out += (~taken >> i) & 1;
  }
}

/// Four numbers as the values of their characters, moved to the end of 16 bytes, with zeros for a minus and
/// before it. Unless `is_long`, they have up to 8 characters, and `high` is not used.
template <bool is_long>
struct Digits {
  HWY_INLINE explicit Digits(const Four& four) {
    const Texts text = is_long ? four.texts(0) : Texts{four.first_words(), each(0)};
    Words first = text.first ^ each_byte('0');
    negative = (first & each(0xFF)) == each('-' ^ '0');
    const Words start = down(first, negative & each(8));
    first ^= negative & each('-' ^ '0');
    // There must be a first digit, and after a first zero no other.
    const Words count = four.sizes + negative;
    faults =
        (count < each(1)) | (start & each(0xF0)) | (((start & each(0xF0FF)) == each(0)) & (count > each(1)));
    const Words bits = up(four.sizes, 3);
    low = up(first, each(64) - bits);
    if constexpr (is_long) {
      const Words gap = each(128) - bits;
      high = up(first, gap);
      low |= down(first, bits - each(64)) | up(text.second ^ each_byte('0'), gap);
      faults |= gap < each(0);
    }
  }

  /// Whether each is sound, and has only digits by now.
  HWY_INLINE Words are_sound() const {
    const Words greatest = is_long ? _mm256_max_epu8(high, low) : low;
    return (faults | _mm256_subs_epu8(greatest, each_byte(9))) == each(0);
  }

  Words high{};
  Words low{};
  Words negative{};
  Words faults{};
};

/// The numbers that eight digits spell, in 32 bits each: two of `a`, two of `b`, two of `a`, two of `b`.
HWY_INLINE Words join_digits(Words a, Words b) {
  const Words tens = _mm256_set1_epi16((1 << 8) + 10);
  const Words hundreds = _mm256_set1_epi32((1 << 16) + 100);
  const Words fours = _mm256_packus_epi32(_mm256_madd_epi16(_mm256_maddubs_epi16(a, tens), hundreds),
                                          _mm256_madd_epi16(_mm256_maddubs_epi16(b, tens), hundreds));
  return _mm256_madd_epi16(fours, _mm256_set1_epi32((1 << 16) + 10'000));
}
HWY_INLINE Words first_joined(Words joined) { return _mm256_unpacklo_epi32(joined, each(0)); }
HWY_INLINE Words second_joined(Words joined) { return _mm256_unpackhi_epi32(joined, each(0)); }

HWY_INLINE Words number_of(Words high, Words low) {
  const Words joined = join_digits(high, low);
  return times(first_joined(joined), 100'000'000) + second_joined(joined);
}

template <bool is_long>
HWY_INLINE unsigned read_four(const Four& four, const NumberRules& rules, std::int64_t* values) {
  const Digits<is_long> digits(four);
  const Words size =
      is_long ? number_of(digits.high, digits.low) : first_joined(join_digits(digits.low, digits.low));
  const Words value = (size ^ digits.negative) - digits.negative;
  store(values, value);
  return bits_of(digits.are_sound() & ~((value < rules.least) | (value > rules.greatest)));
}

/// The bytes up to the first that has its top bit set, that one too; or all.
HWY_INLINE Words up_to_first(Words tops) { return tops ^ (tops - each(1)); }

/// The digits before the mark move up over it. A one in the mark's place spells the power of ten to divide
/// by. Both numbers are exact as doubles, so the quotient is the nearest.
template <bool is_long>
HWY_INLINE unsigned read_four(const Four& four, const NumberRules& rules, double* values) {
  Digits<is_long> digits(four);
  const Words mark = each_byte(rules.mark ^ '0');
  const Words low_mark = _mm256_cmpeq_epi8(digits.low, mark) & each_byte(0x80);
  const Words low_has_none = low_mark == each(0);
  digits.low = _mm256_blendv_epi8(digits.low, up(digits.low, 8) | down(digits.high, 56),
                                  up_to_first(low_mark) & ~low_has_none);
  Words number{};
  Words unit{};
  if constexpr (is_long) {
    const Words high_mark = _mm256_cmpeq_epi8(digits.high, mark) & each_byte(0x80) & low_has_none;
    const Words has_none = (low_mark | high_mark) == each(0);
    digits.high = _mm256_blendv_epi8(digits.high, up(digits.high, 8), up_to_first(high_mark) & ~has_none);
    number = number_of(digits.high, digits.low);
    unit = number_of(down(high_mark, 7), down(low_mark, 7)) - has_none;
    digits.faults |= number > each(quick::powers_of_ten[15] - 1);
  } else {
    const Words joined = join_digits(digits.low, down(low_mark, 7));
    number = first_joined(joined);
    unit = second_joined(joined) - low_has_none;
  }
  store(values, _mm256_castpd_si256(as_reals(number) / as_reals(unit)) | up(digits.negative, 63));
  return bits_of(digits.are_sound());
}

/// The loop for short numbers gives way for good at the first long one, so a mix of both costs one
/// misprediction.
template <class Cells, class T>
std::size_t read_numbers(const Cells cells, const NumberRules rules, T* values, Places& rest) {
  std::uint32_t* declined = rest.room(cells.size());
  std::size_t i = 0;
  for (; i + width <= cells.size(); i += width) {
    const Four four = four_at(cells, i, rules.refused);
    if (bits_of(four.sizes > each(8)) != 0) break;
    note_declined(read_four<false>(four, rules, values + i), i, declined);
  }
  for (; i + width <= cells.size(); i += width) {
    note_declined(read_four<true>(four_at(cells, i, rules.refused), rules, values + i), i, declined);
  }
  rest.set_end(declined);
  return i;
}

/// What the timestamps of one day, written alike, have in common.
struct Day {
  static constexpr std::size_t max_bytes = 32;

  /// The text of its midnight, and how far each character may be from that.
  std::array<char, max_bytes + 16> midnight{};
  std::array<char, max_bytes> leeway{};
  /// A bit for each size that the text may have.
  std::uint64_t sizes = 0;
  std::int64_t ticks = 0;
};

std::optional<Day> day_of(std::string_view model, quick::Timestamps& reader) {
  constexpr std::size_t clock = 11;
  constexpr std::size_t point = 19;
  if (model.size() < point || model.size() > Day::max_bytes) return std::nullopt;
  const std::size_t offset_bytes = quick::Timestamps::offset_bytes(model);
  if (offset_bytes == 0 && !reader.is_utc()) return std::nullopt;

  // With no offset after it, the fraction may have any length.
  const std::size_t end = offset_bytes == 0 ? point + 10 : model.size() - offset_bytes;
  if (end < point || end > point + 10) return std::nullopt;
  Day day;
  day.sizes = offset_bytes == 0 ? std::uint64_t{0x7FD} << point : std::uint64_t{1} << model.size();
  model.copy(day.midnight.data(), model.size());
  std::string_view("00:00:00.000000000").copy(&day.midnight[clock], end - clock);
  std::string_view("\3\11\0\5\11\0\5\11\0\11\11\11\11\11\11\11\11\11", 18)
      .copy(&day.leeway[clock], std::min(end, point + 1 + reader.precision()) - clock);
  if (!reader({day.midnight.data(), end + offset_bytes}, day.ticks)) return std::nullopt;
  return day;
}

/// The sum of eight bytes, each times its weight, and each pair of those times its own.
HWY_INLINE Words weigh(Words bytes, std::uint64_t weights, std::uint64_t pair_weights) {
  const Words halves = _mm256_madd_epi16(_mm256_maddubs_epi16(bytes, each(weights)), each(pair_weights));
  return down(halves + up(halves, 32), 32);
}

/// Stops after four cells of which it takes none.
template <class Cells>
std::size_t read_day(const Cells cells, std::size_t i, const Day day, bool in_ns, std::int64_t* values,
                     std::uint32_t*& declined) {
  // The characters are `2025-01-`, `31 15:04`, `:05.1234` and `56789`. A step is 100 microseconds.
  constexpr std::uint32_t steps_per_minute = 600'000;
  const std::uint32_t step_ticks = in_ns ? 100'000 : 100;
  const std::uint64_t last_weights = in_ns ? 0x0001'000A'03E8 : 1;
  while (i + width <= cells.size()) {
    const Four four = four_at(cells, i, Form::null);
    const Texts head = four.texts(0);
    const Texts tail = four.texts(16);
    const Words bits = up(four.sizes, 3);
    const Words ones = each_byte(0xFF);
    const Words date = head.first ^ Four::spread(&day.midnight[0]);
    const Words clock = head.second ^ Four::spread(&day.midnight[8]);
    const Words seconds = (tail.first ^ Four::spread(&day.midnight[16])) & ~up(ones, bits - each(128));
    const Words last = (tail.second ^ Four::spread(&day.midnight[24])) & down(ones, each(256) - bits);
    const Words minutes = weigh(clock, 0x010A'0001'0A00'0000, 0x0001'003C'003C'0000);
    const Words faults = date | _mm256_subs_epu8(clock, Four::spread(&day.leeway[8])) |
                         _mm256_subs_epu8(seconds, Four::spread(&day.leeway[16])) |
                         _mm256_subs_epu8(last, Four::spread(&day.leeway[24])) |
                         (~down(each(day.sizes), four.sizes) & each(1)) | (minutes > each((24 * 60) - 1));
    const Words steps =
        times(minutes, steps_per_minute) + weigh(seconds, 0x010A'010A'0001'0A00, 0x0001'0064'2710'2710);
    store(values + i, times(steps, step_ticks) + weigh(last, 0x0001'010A'010A, last_weights) + day.ticks);
    const unsigned taken = bits_of(faults == each(0));
    note_declined(taken, i, declined);
    i += width;
    if (taken == 0) break;
  }
  return i;
}

template <class Cells>
std::size_t read_days(Cells cells, quick::Timestamps& reader, std::int64_t* values, Places& rest) {
  // Dates that jump about are not worth following.
  constexpr int most_models = 6;
  std::uint32_t* declined = rest.room(cells.size());
  std::size_t i = 0;
  for (int models = 0; models < most_models && i + width <= cells.size(); ++models) {
    if (const auto day = day_of(cells[i].text(), reader)) {
      i = read_day(cells, i, *day, reader.is_in_ns(), values, declined);
    } else {
      *declined++ = static_cast<std::uint32_t>(i++);
    }
  }
  rest.set_end(declined);
  return i;
}

}  // namespace
}  // namespace tenon::format::lanes
TENON_END_LANES
#endif

namespace tenon::format::bulk {

void decline(std::size_t first, std::size_t end, Places& rest) {
  std::uint32_t* const out = rest.room(end - first);
  std::iota(out, out + (end - first), static_cast<std::uint32_t>(first));
  rest.set_end(out + (end - first));
}

template <class Cells>
void read_integers(Cells cells, const NumberRules& rules, std::int64_t* values, Places& rest) {
  decline(TENON_IN_LANES(read_numbers(cells, rules, values, rest)), cells.size(), rest);
}

template <class Cells>
void read_reals(Cells cells, const NumberRules& rules, double* values, Places& rest) {
  decline(TENON_IN_LANES(read_numbers(cells, rules, values, rest)), cells.size(), rest);
}

template <class Cells>
void read_timestamps(Cells cells, quick::Timestamps& reader, std::int64_t* values, Places& rest) {
  decline(TENON_IN_LANES(read_days(cells, reader, values, rest)), cells.size(), rest);
}

template void read_integers(PlainCells, const NumberRules&, std::int64_t*, Places&);
template void read_integers(std::span<Cell>, const NumberRules&, std::int64_t*, Places&);
template void read_reals(PlainCells, const NumberRules&, double*, Places&);
template void read_reals(std::span<Cell>, const NumberRules&, double*, Places&);
template void read_timestamps(PlainCells, quick::Timestamps&, std::int64_t*, Places&);
template void read_timestamps(std::span<Cell>, quick::Timestamps&, std::int64_t*, Places&);

}  // namespace tenon::format::bulk
