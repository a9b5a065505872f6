// The benchmark's speed limit: five of its joins hard-wired, file to file, on two threads.
//
//   g++ -std=c++20 -O3 -march=native -pthread main.cpp -o floor      (Linux, AVX2)
//   floor asof|interval|latest|window|keyed DATA_DIR OUTPUT_FILE
//
// Each thread reads, splits and parses a block of each input, waits for its turn at the join, then
// formats and writes the matches. Only keys and timestamps are converted; the rest is copied as bytes.
// Assumed: no quotes or nulls, lines under 256 bytes that end in \n, symbols of at most 8 bytes,
// name and region of at most 22, and no jump in asof time of over four minutes.
// Prints thread time per phase on stderr and elapsed seconds on stdout. Exits 3 for other workloads.

#include "joins.h"

// ---- Queries ----

// Copies line[from, to), which includes the fields' own delimiters, in 32-byte steps.
inline char* put(char* out, const Text& text, u32 from, u32 to) {
  u32 i = 0;
  do memcpy(out + i, text.line + from + i, 32);
  while (__builtin_expect((i += 32) < to - from, 0));
  return out + (to - from);
}
inline char* put_id(char* out, const Text& t) { return put(out, t, 0, t.cut[0]); }
inline char* put_middle(char* out, const Text& t) { return put(out, t, t.cut[1], t.cut[2]); }
inline char* put_time(char* out, const Text& t) { return memcpy(out, t.line + t.cut[2], 32), out + 24; }

template <Kind KIND>
struct Paid {
  using Build = Orders<KIND == WINDOW ? 1 : 0>;
  using Probe = Payments<KIND == WINDOW ? 2 : 1>;
  using Join = RingJoin<KIND>;
  static constexpr const char *FILES[2] = {"orders", "payments"}, *HEADER = "a,b,sku,amount,method,paid,ts\n";
  static char* print(char* out, Text o, Text p) {
    return put_time(put_middle(put_middle(put_id(put_id(out, o), p), o), p), o);
  }
};
struct Asof {
  using Build = Quotes;
  using Probe = Trades;
  using Join = AsofJoin;
  static constexpr const char *FILES[2] = {"quotes", "trades"}, *HEADER = "a,b,symbol,price,bid,ask,ts\n";
  static char* print(char* out, Text q, Text t) {
    return put_time(put_middle(put(put_id(put_id(out, t), q), t, t.cut[0], t.cut[1]), q), t);
  }
};
struct Latest {
  using Build = Customers;
  using Probe = Orders<1>;
  using Join = LatestJoin;
  static constexpr const char *FILES[2] = {"customers", "orders"}, *HEADER = "a,b,sku,amount,name,ts\n";
  static char* print(char* out, Text c, Text o) {
    out = put_middle(put_id(out, o), c);
    *out++ = ',';
    return put_time(put(put_middle(out, o), c, 0, c.cut[1]), o);
  }
};

// ---- The two threads ----

template <class Q>
struct Engine {
  struct Input {
    int file;
    size_t size, planned = 0;
    i64 max_ts = -FOREVER, watermark = -FOREVER;
  } input[2];
  typename Q::Join join;
  std::deque<Batch> waiting;  // Probe batches that the build side has not passed yet.
  i64 probed = -FOREVER;      // The watermark of those that were joined.
  int output;
  alignas(64) std::atomic<u64> turn = 0;
  alignas(64) std::atomic<size_t> written = 0;

  // Chooses the worker's next blocks so that the build side stays just ahead. False at the end.
  bool plan(Worker& w) {
    i64 lead = input[0].watermark - (std::max<i64>(input[1].max_ts, 0) + Q::Join::LOOKAHEAD);
    bool left[2] = {input[0].planned < input[0].size, input[1].planned < input[1].size};
    bool wanted[2] = {left[0] && (lead < 1000 || !left[1]), left[1] && (lead > 200 || !left[0])};
    for (int side : {0, 1}) {
      Batch& batch = w.batch[side];
      batch.block = wanted[side] ? take_block() : nullptr;
      batch.offset = input[side].planned, batch.file_size = input[side].size;
      input[side].planned += wanted[side] * BLOCK;
    }
    return left[0] || left[1];
  }
  // Drops late rows and moves the watermark, once per block.
  bool admit(Batch& batch, Input& in) {
    if (!batch.block) return false;
    auto late = [&](const Row& row) { return row.ts <= in.watermark; };
    if (batch.min_ts <= in.watermark) {
      batch.rows.size = std::remove_if(batch.rows.begin(), batch.rows.end(), late) - batch.rows.begin();
      batch.min_ts = in.watermark + 1;
    }
    in.max_ts = std::max(in.max_ts, batch.max_ts);
    in.watermark = batch.offset + BLOCK >= in.size ? ENDED : in.max_ts - DELAY_MS;
    return true;
  }
  bool probe(Batch& batch, Worker& w) {
    if (batch.max_ts + Q::Join::LOOKAHEAD > input[0].watermark) return false;
    join.probe(batch, w);
    probed = batch.offset + BLOCK >= batch.file_size ? ENDED : std::max(probed, batch.max_ts - DELAY_MS);
    return true;
  }
  void step(Worker& w) {
    spare_blocks.insert(spare_blocks.end(), w.retired.begin(), w.retired.end()), w.retired.clear();
    if (admit(w.batch[0], input[0])) join.build(w.batch[0], w);
    while (!waiting.empty() && probe(waiting[0], w)) waiting.pop_front();
    if (admit(w.batch[1], input[1]) && !(waiting.empty() && probe(w.batch[1], w)))
      waiting.push_back(w.batch[1]);
    join.advance(input[0].watermark, probed, w);
  }
  void write(const char* bytes, size_t size) {
    size_t at = written.fetch_add(size), chunk = 16 << 20, last = (at + size) / chunk;
    // Space reserved ahead makes writes cheaper on ext4. Failing to reserve it is harmless.
    if (!at || at / chunk != last) fallocate(output, FALLOC_FL_KEEP_SIZE, last * chunk, chunk);
    if (pwrite(output, bytes, size, at) != ssize_t(size)) fail("cannot write");
  }
  void emit(Worker& w) {
    const Pair* pairs = w.pairs.begin();
    for (size_t i = 0, count = w.pairs.size; i < count;) {
      char *csv = w.csv.room(2 * BLOCK + 4 * MAX_LINE), *out = csv;
      for (; i < count && out < csv + 2 * BLOCK; i++) {
        for (const Text* t : {&pairs[i + AHEAD].build, &pairs[i + AHEAD].probe})
          prefetch(t->line), prefetch(t->line + 63);
        out = Q::print(out, pairs[i].build, pairs[i].probe);
      }
      w.finish(FORMAT);
      write(csv, out - csv);
      w.finish(WRITE);
    }
    w.rows_out += w.pairs.size, w.pairs.size = 0;
  }
  void work(Worker& w, u64 mine) {
    for (bool more = true; more; mine += 2) {
      load<typename Q::Build>(input[0].file, w.batch[0], w);
      load<typename Q::Probe>(input[1].file, w.batch[1], w);
      for (int spins = 0; turn.load(std::memory_order_acquire) < mine; spins++)
        spins < 4000 ? _mm_pause() : std::this_thread::yield();
      w.finish(WAIT);
      step(w);
      more = plan(w);
      turn.store(mine + 1, std::memory_order_release);
      w.finish(JOIN);
      emit(w);
    }
  }
  Engine(const std::string& folder, const char* path) {
    for (int side : {0, 1}) {
      std::string name = folder + "/" + Q::FILES[side] + ".csv";
      input[side].file = open(name.c_str(), O_RDONLY);
      off_t size = lseek(input[side].file, 0, SEEK_END);
      if (size <= 0) fail("cannot read " + name);
      input[side].size = size;
    }
    if ((output = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644)) < 0) fail("cannot create the output");
    write(Q::HEADER, strlen(Q::HEADER));
    Worker a, b;
    plan(a), plan(b);
    std::thread second([&] { work(b, 1); });
    work(a, 0);
    second.join();
    if (ftruncate(output, written) || close(output)) fail("cannot write");
    fprintf(stderr, "rows in %zu out %zu; thread ms:", a.rows_in + b.rows_in, a.rows_out + b.rows_out);
    for (int i = 0; const char* name : {"read", "split", "parse", "wait", "join", "format", "write"})
      fprintf(stderr, " %s %.0f", name, 1000 * (a.spent[i] + b.spent[i])), i++;
    fputc('\n', stderr);
  }
};

int main(int argc, char** argv) {
  if (argc != 4) return fputs("usage: floor WORKLOAD DATA_DIR OUTPUT_FILE\n", stderr), 2;
  auto start = Clock::now();
  std::string name = argv[1];
  if (name == "asof")
    Engine<Asof>(argv[2], argv[3]);
  else if (name == "interval")
    Engine<Paid<INTERVAL>>(argv[2], argv[3]);
  else if (name == "window")
    Engine<Paid<WINDOW>>(argv[2], argv[3]);
  else if (name == "keyed")
    Engine<Paid<KEYED>>(argv[2], argv[3]);
  else if (name == "latest")
    Engine<Latest>(argv[2], argv[3]);
  else
    return fprintf(stderr, "floor: no workload %s\n", argv[1]), 3;
  printf("%.4f\n", std::chrono::duration<double>(Clock::now() - start).count());
  return 0;
}
