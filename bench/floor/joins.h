#pragma once

#include "reading.h"

// A probe batch waits until the build watermark is LOOKAHEAD past it, so probe rows need no table.

struct Candidate {
  u32 row, at;
};

// Build rows in a ring, in arrival order, chained by hash. Eviction moves the tail and unlinks nothing:
// a link that points behind the tail is dead. Matches are probe.ts - build.ts in [0, SPAN], or one tumble.
enum Kind { INTERVAL, WINDOW, KEYED };
template <Kind KIND, i64 SPAN = 10000>
struct RingJoin {
  static constexpr i64 LOOKAHEAD = KIND == INTERVAL ? 0 : KIND == WINDOW ? SPAN : FOREVER;
  struct Held {
    char* block;
    i64 max_ts;
    u32 end;
  };
  std::deque<Held> held;
  Row* ring = nullptr;
  u32 *heads = nullptr, slots = 0, mask = 0, tail = 1, head = 1;
  Vec<Candidate> work;

  void link(u32 from, u32 to) {
    Row* rows = ring;
    u32 *table = heads, m = mask, size = slots;
    for (u32 i = from; i < to; i++) {
      prefetch(table + slot_of(rows[(i + AHEAD) & m].key, size));
      u32& first = table[slot_of(rows[i & m].key, size)];
      rows[i & m].text.next = first, first = i;
    }
  }
  void grow(size_t rows) {
    u32 size = std::bit_ceil(rows);
    Row* bigger = allocate<Row>(size);
    for (u32 i = tail; i < head; i++) bigger[i & (size - 1)] = ring[i & mask];
    ring = bigger, mask = size - 1, heads = allocate<u32>(slots = 2 * size);
    link(tail, head);
  }
  void build(Batch& batch, Worker&) {
    size_t live = head - tail + batch.rows.size;
    if (head + batch.rows.size >= 1U << 30) fail("too many rows");
    if (live >= mask) grow(std::max<size_t>(live + 2, KIND == KEYED ? batch.expected_rows() : 1 << 18));
    Row* rows = ring;
    u32 from = head, i = head, m = mask;
    for (const Row& row : batch.rows) rows[i++ & m] = row;
    link(from, head = i);
    held.push_back({batch.block, batch.max_ts, head});
  }
  // Follows all the batch's chains one step per round, so that misses overlap and nothing branches.
  void probe(Batch& batch, Worker& w) {
    Row *in = batch.rows.begin(), *rows = ring;
    Candidate* c = work.room(batch.rows.size);
    u32 n = 0, count = batch.rows.size, m = mask, oldest = tail, *table = heads, size = slots;
    for (u32 i = 0; table && i < count; i++) {
      prefetch(table + slot_of(in[i + AHEAD].key, size));
      u32 first = table[slot_of(in[i].key, size)];
      c[n] = {i, first}, n += first >= oldest;
    }
    while ((count = n)) {
      Pair* out = w.pairs.room(count);
      for (u32 i = n = 0; i < count; i++) {
        prefetch(rows + (c[i + AHEAD].at & m));
        u32 index = c[i].row;
        Row &p = in[index], &b = rows[c[i].at & m];
        bool match = p.key == b.key;
        if (KIND == INTERVAL) match &= u64(p.ts - b.ts) <= SPAN;
        if (KIND == WINDOW) match &= p.ts / SPAN == b.ts / SPAN;
        *out = {b.text, p.text}, out += match;
        c[n] = {index, b.text.next}, n += b.text.next >= oldest;
        if (KIND == INTERVAL) b.text.flag |= match;
      }
      w.pairs.size = out - w.pairs.begin();
    }
    w.retired.push_back(batch.block);
  }
  void advance(i64, i64 probe_watermark, Worker& w) {
    for (; KIND != KEYED && !held.empty() && held[0].max_ts + SPAN <= probe_watermark; held.pop_front()) {
      Pair* out = w.pairs.room(held[0].end - tail);
      const Row* rows = ring;
      for (u32 i = tail, end = held[0].end, m = mask; KIND == INTERVAL && i < end; i++)
        *out = {rows[i & m].text, NO_MATCH}, out += !rows[i & m].text.flag;
      w.pairs.size = out - w.pairs.begin(), tail = held[0].end;
      w.retired.push_back(held[0].block);
    }
  }
};

// Both sides go into a calendar of 256 ms pages. A page behind both watermarks is counting-sorted and
// swept: a quote replaces its symbol's last one, and a trade reads it.
struct AsofJoin {
  static constexpr i64 LOOKAHEAD = -DELAY_MS - 500, PAGES = 1024;
  struct Slot {
    u64 key = 0;
    Text last = NO_MATCH;
  };
  struct Held {
    char* block;
    i64 max_ts;
  };
  std::vector<Slot> table = std::vector<Slot>(1024);
  std::vector<Row> calendar[PAGES];
  std::vector<std::vector<Row>> spare_pages;
  std::deque<Held> held[2];
  std::vector<char*> swept;  // Quote blocks that only the table still points into.
  Vec<Candidate> order;
  size_t keys = 0;
  i64 first = FOREVER, last = -FOREVER;

  void add(Batch& batch, u8 side) {
    held[side].push_back({batch.block, batch.max_ts});
    if (!batch.rows.size) return;
    first = std::min(first, batch.min_ts >> 8), last = std::max(last, batch.max_ts >> 8);
    if (last - first >= PAGES) fail("time jumps too far");
    for (i64 at = batch.min_ts >> 8; at <= batch.max_ts >> 8 && !spare_pages.empty(); at++)
      if (auto& page = calendar[at & (PAGES - 1)]; !page.capacity())
        page.swap(spare_pages.back()), spare_pages.pop_back();
    for (const Row& row : batch.rows) calendar[row.ts >> 8 & (PAGES - 1)].emplace_back(row).text.flag = side;
  }
  void build(Batch& batch, Worker&) { add(batch, 0); }
  void probe(Batch& batch, Worker&) { add(batch, 1); }
  void sweep(std::vector<Row>& page, Worker& w) {
    if (table.size() < 4 * keys || table.size() <= keys + page.size()) {
      std::vector<Slot> old(std::bit_ceil(4 * keys + page.size() + 1));
      old.swap(table), keys = 0;
      for (Slot& s : old)
        if (s.key) find(s.key, slot_of(s.key, table.size())) = s;
    }
    u32 place[513] = {}, count = page.size(), size = table.size();
    auto rank = [](const Row& row) { return u8(row.ts) * 2 + row.text.flag; };  // Quotes first on a tie.
    const Row* rows = page.data();
    Candidate* c = order.room(count);
    for (u32 i = 0; i < count; i++) place[rank(rows[i]) + 1]++;
    for (u32 i = 1; i < 512; i++) place[i] += place[i - 1];
    for (u32 i = 0; i < count; i++) c[place[rank(rows[i])]++] = {i, slot_of(rows[i].key, size)};
    Pair* out = w.pairs.room(count);
    for (u32 i = 0; i < count; i++) {
      prefetch(table.data() + c[i + AHEAD].at);
      const Row& row = rows[c[i].row];
      Slot& slot = find(row.key, c[i].at);
      Text* target[2] = {&slot.last, &out->probe};
      out->build = slot.last, *target[row.text.flag] = row.text, out += row.text.flag;
    }
    w.pairs.size = out - w.pairs.begin();
  }
  Slot& find(u64 key, u32 at) {
    for (; table[at].key != key; at = (at + 1) & (table.size() - 1))
      if (!table[at].key) return keys++, table[at].key = key, table[at];
    return table[at];
  }
  // Copies each symbol's last quote to fresh blocks, which frees all the swept ones.
  void compact(Worker& w) {
    w.retired.insert(w.retired.end(), swept.begin(), swept.end()), swept.clear();
    size_t used = BLOCK;
    for (Slot& s : table) {
      if (s.last.line == COMMAS) continue;
      if (used >= BLOCK) swept.push_back(take_block()), used = 0;
      s.last.line = (char*)memcpy(swept.back() + used, s.last.line, s.last.cut[2]), used += s.last.cut[2];
    }
  }
  void advance(i64 build_watermark, i64 probe_watermark, Worker& w) {
    i64 open = (std::min(build_watermark, probe_watermark) + 1) >> 8;
    for (; first < open && first <= last; first++)
      if (auto& page = calendar[first & (PAGES - 1)]; page.capacity())
        sweep(page, w), page.clear(), spare_pages.push_back(std::move(page));
    for (int side : {0, 1})
      for (auto& h = held[side]; !h.empty() && h[0].max_ts >> 8 < open; h.pop_front())
        (side ? w.retired : swept).push_back(h[0].block);
    if (swept.size() * BLOCK > keys * 1024) compact(w);
  }
};

// Open addressing with the payload in the slot: one cache miss per lookup. Sized from the first block.
struct LatestJoin {
  static constexpr i64 LOOKAHEAD = FOREVER;
  struct Slot {
    u64 key;
    u8 name, size;
    char text[22];
  };
  Slot* table = nullptr;
  u32 slots = 0, keys = 0;
  Vec<Candidate> work;

  void build(Batch& batch, Worker& w) {
    if (!table) table = allocate<Slot>((slots = batch.expected_rows() * 2 + 2) + 2);
    if (keys + batch.rows.size >= slots) fail("table larger than its first block suggests");
    for (const Row& row : batch.rows) {
      prefetch(table + slot_of((&row)[AHEAD].key, slots));
      u32 at = slot_of(row.key, slots), size = row.text.cut[2] - row.text.cut[0] - 1;
      while (table[at].size && table[at].key != row.key) at = at + 1 == slots ? 0 : at + 1;
      if (size > sizeof(Slot::text)) fail("name too long");
      keys += !table[at].size;
      table[at].key = row.key, table[at].name = row.text.cut[1] - row.text.cut[0], table[at].size = size;
      memcpy(table[at].text, row.text.line + row.text.cut[0], sizeof(Slot::text));
    }
    w.retired.push_back(batch.block);
  }
  void probe(Batch& batch, Worker& w) {
    const Row* in = batch.rows.begin();
    const Slot* t = table;
    u32 n = batch.rows.size, size = slots;
    Candidate* c = work.room(n);
    Pair* out = w.pairs.room(n);
    for (u32 i = 0; i < n; i++) c[i] = {i, slot_of(in[i].key, size)};
    for (u32 count; (count = n);)
      for (u32 i = n = 0; i < count; i++) {
        prefetch(t + c[i + AHEAD].at);
        auto [index, at] = c[i];
        const Slot& s = t[at];
        bool used = s.size, same = s.key == in[index].key;
        *out = {{s.text, {0, s.name, s.size}, 0, 0}, in[index].text}, out += used & same;
        c[n] = {index, at + 1 == size ? 0 : at + 1}, n += used & !same;
      }
    w.pairs.size = out - w.pairs.begin();
    w.retired.push_back(batch.block);
  }
  void advance(i64, i64, Worker&) {}
};
