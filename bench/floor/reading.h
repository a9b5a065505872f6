#pragma once

#include "support.h"

struct Text {  // A line in a retained block, with the offsets of three of its fields.
  const char* line;
  u8 cut[3], flag;
  u32 next;
};
struct Row {
  u64 key;
  i64 ts;
  Text text;
};
struct Pair {
  Text build, probe;
};
struct Batch {
  char* block = nullptr;  // Null when this step reads nothing from the input.
  size_t offset = 0, file_size = 0;
  Vec<Row> rows;
  i64 min_ts = 0, max_ts = 0;
  size_t expected_rows() const { return rows.size * (file_size / BLOCK + 1); }
};
constexpr char COMMAS[64] = ",,,";
constexpr Text NO_MATCH{COMMAS, {1, 1, 3}, 0, 0};

// Writes the offset after each comma and newline. Returns how many, and counts the lines.
inline size_t split(const char* text, size_t size, u32* starts, size_t& lines) {
  u32* out = starts;
  size_t newlines = 0;
  for (u32 at = 0; at < size; at += 64) {
    auto find = [&](char c) {
      auto half = [&](u32 i) -> u64 {
        __m256i bytes = _mm256_loadu_si256((const __m256i*)(text + at + i));
        return u32(_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(c))));
      };
      return half(0) | half(32) << 32;
    };
    u64 ends = find('\n'), mask = ends | find(',');
    newlines += _mm_popcnt_u64(ends);
    volatile u32* to = out;  // Keeps the compiler from packing these stores into a slower vector.
    out += _mm_popcnt_u64(mask);
    do {
      for (int i = 0; i < 8; i++) *to++ = at + 1 + _tzcnt_u64(mask), mask = _blsr_u64(mask);
    } while (mask);
  }
  lines = newlines;
  return out - starts;
}

// One to 16 digits that stop at `end`.
inline u64 parse_integer(const char* end, u32 size) {
  static constexpr u64 KEEP[4] = {0, 0, ~0ULL, ~0ULL};
  if (size - 1 > 15) fail("bad integer");
  __m128i v =
      _mm_and_si128(_mm_sub_epi8(load16(end - 16), _mm_set1_epi8('0')), load16((const char*)KEEP + size));
  if (_mm_movemask_epi8(_mm_adds_epu8(v, _mm_set1_epi8(118)))) fail("bad integer");
  v = _mm_madd_epi16(_mm_maddubs_epi16(v, _mm_set1_epi16(0x010A)), _mm_set1_epi32(0x00010064));
  u64 halves = _mm_cvtsi128_si64(_mm_madd_epi16(_mm_packus_epi32(v, v), _mm_set1_epi32(0x00012710)));
  return u32(halves) * 100000000ULL + (halves >> 32);
}

// "YYYY-MM-DD HH:MM:SS.mmm". The first 16 bytes are converted only when they change.
struct TimeParser {
  __m128i minute = load16("1970-01-01 00:00");
  i64 minute_ms = 0;
  [[gnu::noinline]] static i64 parse_minute(const char* p) {
    using std::chrono::day, std::chrono::month, std::chrono::sys_days, std::chrono::year;
    auto two = [&](int at) { return unsigned(parse_integer(p + at + 2, 2)); };
    std::chrono::year_month_day date{year(two(0) * 100 + two(2)), month(two(5)), day(two(8))};
    if (!date.ok() || two(11) > 23 || two(14) > 59 || p[4] != '-' || p[7] != '-' || p[10] != ' ' ||
        p[13] != ':')
      fail("bad timestamp");
    return ((sys_days(date).time_since_epoch().count() * 24LL + two(11)) * 60 + two(14)) * 60000;
  }
  i64 operator()(const char* p, u32 size) {
    if (_mm_movemask_epi8(_mm_cmpeq_epi8(load16(p), minute)) != 0xFFFF)
      minute = load16(p), minute_ms = parse_minute(p);
    u64 v = load8(p + 16) ^ load8(":00.000\n");
    if (size != 23 || ((v + 0x7F7676767F767A7F) | v) & 0x8080808080808080) fail("bad timestamp");
    u64 pairs = v * 10 + (v >> 8);
    return minute_ms + u8(pairs >> 8) * 1000 + u8(pairs >> 32) * 10 + u8(v >> 48);
  }
};

// A CSV layout: its column count, key column, and the three columns whose offsets a row keeps.
template <int N, int KEY, int A, int B, int C, bool SYMBOL = false, bool TIMED = true>
struct Layout {
  static constexpr int COLUMNS = N;
  static void parse(Row& row, char* text, const u32* at, TimeParser& time) {
    u32 size = at[KEY + 1] - at[KEY] - 1;
    if (SYMBOL && size - 1 > 7) fail("bad symbol");
    row.key =
        SYMBOL ? _bzhi_u64(load8(text + at[KEY]), size * 8) : parse_integer(text + at[KEY + 1] - 1, size);
    row.ts = TIMED ? time(text + at[N - 1], at[N] - at[N - 1] - 1) : 0;
    row.text.line = text + at[0];
    u64 rest = (at[A] - at[0]) | (at[B] - at[0]) << 8 | (at[C] - at[0]) << 16;
    memcpy((char*)&row.text + offsetof(Text, cut), &rest, 8);
  }
};
template <int KEY>
using Orders = Layout<5, KEY, 1, 2, 4>;
template <int KEY>
using Payments = Layout<6, KEY, 1, 3, 5>;
using Trades = Layout<5, 1, 1, 3, 4, true>;
using Quotes = Layout<5, 1, 1, 2, 4, true>;
using Customers = Layout<3, 0, 1, 2, 3, false, false>;

enum Phase { READ, SPLIT, PARSE, WAIT, JOIN, FORMAT, WRITE, PHASES };
struct alignas(64) Worker {
  Batch batch[2];  // Build side, probe side.
  Vec<u32> starts;
  Vec<Pair> pairs;
  Vec<char> csv;
  std::vector<char*> retired;  // Blocks the other thread may print from until this one's next turn.
  size_t rows_in = 0, rows_out = 0;
  double spent[PHASES] = {};
  Clock::time_point mark = Clock::now();
  void finish(Phase phase) {
    auto now = Clock::now();
    spent[phase] += std::chrono::duration<double>(now - mark).count(), mark = now;
  }
};

inline std::vector<char*> spare_blocks;
inline char* take_block() {
  if (spare_blocks.empty()) return allocate<char>(PAD + BLOCK + MAX_LINE + 2 * PAD) + PAD;
  char* block = spare_blocks.back();
  return spare_blocks.pop_back(), block;
}

// A block owns the lines that follow its newlines, which also skips the header.
template <class L>
void load(int file, Batch& batch, Worker& w) {
  char* block = batch.block;
  if (!block) return;
  size_t got = std::min(BLOCK + MAX_LINE, batch.file_size - batch.offset);
  if (pread(file, block, got, batch.offset) != ssize_t(got)) fail("cannot read");
  w.finish(READ);
  char* text = (char*)memchr(block, '\n', got);
  char* last = got > BLOCK ? (char*)memchr(block + BLOCK, '\n', got - BLOCK) : block + got - 1;
  if (!text || !last || *last != '\n') fail("line too long or unfinished");
  size_t size = last - text++, lines;
  memset(last + 1, 0, PAD);
  u32* at = w.starts.room(size + PAD);
  at[0] = 0;
  if (split(text, size, at + 1, lines) != lines * L::COLUMNS) fail("wrong column count");
  w.finish(SPLIT);
  batch.rows.size = 0;
  Row* row = batch.rows.room(lines);
  TimeParser time;
  i64 min_ts = FOREVER, max_ts = -FOREVER;
  for (Row* end = row + lines; row < end; row++, at += L::COLUMNS) {
    if (text[at[L::COLUMNS] - 1] != '\n' || at[L::COLUMNS] - at[0] > MAX_LINE) fail("bad line");
    L::parse(*row, text, at, time);
    min_ts = std::min(min_ts, row->ts), max_ts = std::max(max_ts, row->ts);
  }
  batch.rows.size = lines, batch.min_ts = min_ts, batch.max_ts = max_ts, w.rows_in += lines;
  w.finish(PARSE);
}
