#include "format/scan.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

// Highway compiles this file once for each instruction set. Those left out would add build time and no speed:
// AVX-512 pays only from the generation on that can compress bytes, which Highway calls AVX3_DL.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_WANT_AVX3_DL
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "format/scan.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tenon::format::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// A bit for each of 64 bytes.
using Mask = std::uint64_t;
constexpr std::size_t word_bytes = 64;
/// Room is made for the places of so many bytes at a time.
constexpr std::size_t stretch_bytes = 32 * word_bytes;
constexpr hn::CappedTag<std::uint8_t, word_bytes> bytes_tag;

HWY_INLINE std::size_t count_of(Mask mask) { return static_cast<std::size_t>(std::popcount(mask)); }
HWY_INLINE std::size_t first_of(Mask mask) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3_DL
  return _tzcnt_u64(mask);  // For the standard function the compiler adds a branch on zero.
#else
  return static_cast<std::size_t>(std::countr_zero(mask));
#endif
}

HWY_INLINE Mask find(const char* word, char c, char other) {
  constexpr std::size_t lanes = hn::MaxLanes(bytes_tag);
  const auto wanted = hn::Set(bytes_tag, static_cast<std::uint8_t>(c));
  const auto also = hn::Set(bytes_tag, static_cast<std::uint8_t>(other));
  Mask found = 0;
#pragma GCC unroll 4
  for (std::size_t at = 0; at < word_bytes; at += lanes) {
    const auto bytes = hn::LoadU(bytes_tag, reinterpret_cast<const std::uint8_t*>(word + at));
    Mask bits = 0;
    hn::StoreMaskBits(bytes_tag, hn::Or(hn::Eq(bytes, wanted), hn::Eq(bytes, also)),
                      reinterpret_cast<std::uint8_t*>(&bits));
    found |= bits << at;
  }
  return found;
}

HWY_INLINE Mask find(const char* word, char c) { return find(word, c, c); }

/// A quote or a CR. Most files have neither, and get loops that know only LF and the separator.
HWY_INLINE bool has_special(const char* word, char quote) { return find(word, '\r', quote) != 0; }

/// Each bit becomes the parity of those up to it.
HWY_INLINE Mask running_parity(Mask mask) {
#pragma GCC unroll 6
  for (unsigned shift = 1; shift < word_bytes; shift *= 2) mask ^= mask << shift;
  return mask;
}

/// What 64 bytes of a text hold.
struct Word {
  HWY_INLINE Word(std::string_view text, std::size_t at, const Dialect& dialect)
      : start(text.data() + at),
        place(at),
        valid(text.size() - at >= word_bytes ? ~Mask{0} : (Mask{1} << (text.size() - at)) - 1),
        line_ends(find(start, '\n')),
        quotes(dialect.quoting ? find(start, '"') & valid : 0) {
    const Mask crs = find(start, '\r');
    if (crs != 0) {
      crlfs = crs & ((line_ends >> 1) | (Mask{start[word_bytes] == '\n'} << 63));
      if (dialect.lone_cr) line_ends |= crs & ~crlfs;
    }
    line_ends &= valid;
  }

  const char* start;
  std::size_t place;
  Mask valid;
  Mask line_ends;
  Mask quotes;
  Mask crlfs = 0;
};

struct Quoted {
  Mask inside = 0;
  /// The bytes that follow a closing quote.
  Mask after = 0;
};

/// Quotes take turns to open and close, once those that can't open are struck out. They are rare, so each is
/// struck out in a round of its own.
HWY_INLINE Quoted find_quoted(const Word& word, Mask separators, const Dialect& dialect, QuoteState& state) {
  const char before = word.place == 0 ? '\n' : word.start[-1];
  const bool starts_field =
      before == dialect.separator || before == '\n' || (before == '\r' && dialect.lone_cr);
  Mask may_open = ((separators | word.line_ends) << 1) | Mask{starts_field};
  for (Mask quotes = word.quotes;;) {
    const Mask inside = running_parity(quotes) ^ state.inside;
    const Mask closing = quotes & ~inside;
    const Mask after = (closing << 1) | state.just_closed;
    const Mask stray = quotes & inside & ~(may_open | after);
    if (stray == 0) {
      state = {.inside = Mask{0} - (inside >> 63), .just_closed = closing >> 63};
      return {inside, after};
    }
    const std::size_t at = first_of(stray);
    const char* quote = word.start + at;
    if (dialect.spaced && word.place + at >= 2 && quote[-1] == ' ' && quote[-2] == dialect.separator) {
      may_open |= Mask{1} << at;
    } else {
      quotes ^= Mask{1} << at;
    }
  }
}

/// Writes the places in whole groups, so that their count is seldom a branch.
template <std::size_t group>
HWY_INLINE std::uint32_t* write_places(Mask mask, std::size_t base, std::uint32_t* out) {
  std::uint32_t* const end = out + count_of(mask);
  do {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < group; ++i) {
      out[i] = static_cast<std::uint32_t>(base + first_of(mask));
      mask &= mask - 1;
    }
    out += group;
  } while (mask != 0);
  return end;
}

/// The same for fields, of which a word has many.
HWY_INLINE std::uint32_t* write_field_places(Mask mask, std::size_t base, std::uint32_t* out) {
#if HWY_TARGET == HWY_AVX3_DL
  constexpr hn::ScalableTag<std::uint32_t> places_tag;
  constexpr hn::Rebind<std::uint8_t, decltype(places_tag)> group_tag;
  constexpr std::size_t group = hn::MaxLanes(places_tag);
  static constexpr auto byte_places = [] {
    std::array<std::uint8_t, word_bytes> places{};
    std::iota(places.begin(), places.end(), 0);
    return places;
  }();
  std::uint32_t* const end = out + count_of(mask);
  do {
    const __m512i found = _mm512_maskz_compress_epi8(mask, hn::LoadU(bytes_tag, byte_places.data()).raw);
    const auto first =
        hn::PromoteTo(places_tag, hn::VFromD<decltype(group_tag)>{_mm512_castsi512_si128(found)});
    hn::StoreU(first + hn::Set(places_tag, static_cast<std::uint32_t>(base)), places_tag, out);
    out += group;
    mask = _pdep_u64(~Mask{0} << group, mask);
  } while (mask != 0);
  return end;
#else
  return write_places<8>(mask, base, out);
#endif
}

/// For each line end, the count of fields up to it. As above, in twos.
HWY_INLINE std::uint32_t* write_counts(Mask line_ends, Mask ends, std::size_t base, std::uint32_t* out) {
  std::uint32_t* const end = out + count_of(line_ends);
  do {
#pragma GCC unroll 2
    for (std::size_t i = 0; i < 2; ++i) {
      out[i] = static_cast<std::uint32_t>(base + count_of(ends & (line_ends ^ (line_ends - 1))));
      line_ends &= line_ends - 1;
    }
    out += 2;
  } while (line_ends != 0);
  return end;
}

/// Passes over the whole words from here on that have nothing special, outside quotes.
HWY_NOINLINE void search_plain_words(std::string_view text, char quote, RecordSearch& search) {
  std::size_t at = search.bytes;
  std::uint64_t lines = 0;
  for (; at + word_bytes <= text.size() && !has_special(text.data() + at, quote); at += word_bytes) {
    lines += count_of(find(text.data() + at, '\n'));
  }
  search.bytes = at;
  if (lines == 0) return;
  search.record_lines = search.lines += lines;
  search.record_bytes = text.rfind('\n', at - 1) + 1;
}

/// As above. Returns where it stopped, which is by `stop`.
HWY_NOINLINE std::size_t index_plain_words(const char* text, std::size_t at, std::size_t stop, char separator,
                                           char quote, FieldIndex& index) {
  std::uint32_t* ends = index.ends.end();
  std::uint32_t* records = index.records.end();
  std::size_t fields = index.ends.size() - 1;
  for (; at + word_bytes <= stop && !has_special(text + at, quote); at += word_bytes) {
    prefetch_to_write(ends);
    const Mask line_ends = find(text + at, '\n');
    const Mask field_ends = find(text + at, separator) | line_ends;
    records = write_counts(line_ends, field_ends, fields, records);
    ends = write_field_places(field_ends, at, ends);
    fields += count_of(field_ends);
  }
  index.ends.set_end(ends);
  index.records.set_end(records);
  return at;
}

char quote_of(const Dialect& dialect) { return dialect.quoting ? '"' : '\r'; }

void search_words(std::string_view text, Dialect dialect, RecordSearch& result) {
  if ((result.quotes.inside | result.quotes.just_closed) == 0)
    search_plain_words(text, quote_of(dialect), result);
  RecordSearch search = result;
  // The last word in which a record ends.
  Mask last_ends = 0;
  Mask last_lines = 0;
  std::size_t last_place = 0;
  std::uint64_t lines_before_last = 0;
  for (std::size_t at = search.bytes; at < text.size(); at += word_bytes) {
    const Word word(text, at, dialect);
    Mask record_ends = word.line_ends & ~search.quotes.inside;
    if ((word.quotes | search.quotes.just_closed) != 0) {
      const Mask separators = find(word.start, dialect.separator);
      record_ends = word.line_ends & ~find_quoted(word, separators, dialect, search.quotes).inside;
    }
    const bool found = record_ends != 0;
    last_ends = found ? record_ends : last_ends;
    last_lines = found ? word.line_ends : last_lines;
    last_place = found ? at : last_place;
    lines_before_last = found ? search.lines : lines_before_last;
    search.lines += count_of(word.line_ends);
  }
  if (last_ends != 0) {
    const auto after_last = static_cast<std::size_t>(std::countl_zero(last_ends));
    search.record_bytes = last_place + word_bytes - after_last;
    search.record_lines = lines_before_last + count_of(last_lines << after_last);
  }
  search.bytes = text.size();
  result = search;
}

void index_words(std::string_view text, Dialect dialect, FieldIndex& index) {
  QuoteState state;
  Mask quotes = 0;
  Mask crlfs = 0;
  Mask doubled = 0;
  Mask text_after = 0;
  for (std::size_t stretch = 0; stretch < text.size(); stretch += stretch_bytes) {
    index.ends.room(stretch_bytes + 16);
    index.records.room(stretch_bytes + 2);
    const std::size_t stop = std::min(stretch + stretch_bytes, text.size());
    std::size_t at = stretch;
    if ((state.inside | state.just_closed) == 0) {
      at = index_plain_words(text.data(), at, stop, dialect.separator, quote_of(dialect), index);
    }
    std::uint32_t* ends = index.ends.end();
    std::uint32_t* records = index.records.end();
    const std::uint32_t* const first_end = index.ends.data() + 1;
    for (; at < stop; at += word_bytes) {
      const Word word(text, at, dialect);
      crlfs |= word.crlfs & word.valid;
      const Mask separators = find(word.start, dialect.separator) & word.valid;
      Mask field_ends = separators | word.line_ends;
      if ((word.quotes | state.inside | state.just_closed) != 0) {
        const Quoted quoted = find_quoted(word, separators, dialect, state);
        quotes |= word.quotes;
        doubled |= quoted.after & word.quotes;
        text_after |= quoted.after & ~(field_ends | word.quotes | word.crlfs);
        field_ends &= ~quoted.inside;
        for (Mask inner = word.line_ends & quoted.inside; inner != 0; inner &= inner - 1) {
          index.inner_lines.push_back(static_cast<std::uint32_t>(at + first_of(inner)));
        }
      }
      const auto fields = static_cast<std::size_t>(ends - first_end);
      records = write_counts(word.line_ends & field_ends, field_ends, fields, records);
      ends = write_field_places(field_ends, at, ends);
    }
    index.ends.set_end(ends);
    index.records.set_end(records);
  }
  index.has_crlfs = crlfs != 0;
  index.has_quotes = quotes != 0;
  index.has_doubled_quotes = doubled != 0;
  index.has_text_after_quotes = text_after != 0;
}

void index_line_ends(std::string_view text, bool lone_cr, Buffer<std::uint32_t>& ends) {
  for (std::size_t stretch = 0; stretch < text.size(); stretch += stretch_bytes) {
    std::uint32_t* out = ends.room(stretch_bytes + 1);
    const std::size_t stop = std::min(stretch + stretch_bytes, text.size());
    for (std::size_t at = stretch; at < stop; at += word_bytes)
      out = write_places<1>(Word(text, at, {.lone_cr = lone_cr}).line_ends, at, out);
    ends.set_end(out);
  }
}

bool all_ascii(std::string_view text) {
  constexpr std::size_t lanes = hn::MaxLanes(bytes_tag);
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  auto seen = hn::Zero(bytes_tag);
  std::size_t at = 0;
#pragma GCC unroll 4
  for (; at + lanes <= text.size(); at += lanes) seen = hn::Or(seen, hn::LoadU(bytes_tag, bytes + at));
  return hn::AllFalse(bytes_tag, hn::TestBit(seen, hn::Set(bytes_tag, 0x80))) &&
         std::all_of(bytes + at, bytes + text.size(), [](std::uint8_t byte) { return byte < 0x80; });
}

FieldIndex field_index(std::string_view text, const Dialect& dialect) {
  FieldIndex index;
  index.ends.reserve(text.size() / 8);
  index.records.reserve(text.size() / 32);
  index.ends.push_back(~std::uint32_t{0});
  index_words(text, dialect, index);
  return index;
}

Buffer<std::uint32_t> line_index(std::string_view text, const Dialect& dialect) {
  auto ends = Buffer<std::uint32_t>::scratch();
  ends.reserve((text.size() / 32) + stretch_bytes);
  ends.push_back(~std::uint32_t{0});
  index_line_ends(text, dialect.lone_cr, ends);
  return ends;
}

constexpr Scanner scanner = {search_words, field_index, line_index, all_ascii};

}  // namespace
}  // namespace tenon::format::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::format {
namespace {

const Scanner& widest() {
  static const Scanner scanner = usable_scanners().back();
  return scanner;
}

}  // namespace

// Highway's own dispatch is in its shared library, which spends 5 ms on timing a clock whenever it is loaded.
std::vector<Scanner> usable_scanners() {
  std::vector<Scanner> scanners = {HWY_NAMESPACE::scanner};
#if HWY_TARGETS & HWY_SSE4
  if (__builtin_cpu_supports("sse4.2")) scanners.push_back(N_SSE4::scanner);
#endif
#if HWY_TARGETS & HWY_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) scanners.push_back(N_AVX2::scanner);
#endif
#if HWY_TARGETS & HWY_AVX3_DL
  if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vpopcntdq") &&
      __builtin_cpu_supports("bmi2")) {
    scanners.push_back(N_AVX3_DL::scanner);
  }
#endif
  return scanners;
}

void search_records(std::string_view text, const Dialect& dialect, RecordSearch& search) {
  widest().search_records(text, dialect, search);
}

FieldIndex index_fields(std::string_view text, const Dialect& dialect) {
  return widest().index_fields(text, dialect);
}

Buffer<std::uint32_t> index_lines(std::string_view text, const Dialect& dialect) {
  return widest().index_lines(text, dialect);
}

bool is_ascii(std::string_view text) { return widest().is_ascii(text); }

}  // namespace tenon::format
#endif
