// Each decoder and encoder by itself, on one block that stays in the cache. Items are rows.

#include <benchmark/benchmark.h>

#include <random>
#include <string>

#include "base/limits.h"
#include "data/text.h"
#include "format/reader.h"
#include "format/row_encoder.h"

namespace tenon::format {
namespace {

using Dice = std::mt19937_64;

/// A type, and how its values are spelled.
struct Spelling {
  Type type;
  std::string (*spell)(Dice&);
};

std::string two_digits(std::uint64_t number) { return std::to_string(100 + number).substr(1); }
std::string word(Dice& dice) {
  return std::string(4 + (dice() % 12), static_cast<char>('a' + (dice() % 26)));
}
std::string price(Dice& dice) { return std::to_string(dice() % 900) + "." + two_digits(dice() % 100); }

const Spelling integers{Type::integer(),
                        [](Dice& dice) { return std::to_string(dice() % 1'000'000'000'000); }};
const Spelling prices{Type::real(), price};
const Spelling long_doubles{
    Type::real(), [](Dice& dice) { return price(dice) + std::to_string(dice() % 1'000'000'000'000); }};
const Spelling decimals{Type::decimal(12, 2), price};
const Spelling booleans{Type::boolean(),
                        [](Dice& dice) { return std::string(dice() % 2 == 0 ? "true" : "false"); }};
const Spelling strings{Type::string(), word};
const Spelling quoted_strings{Type::string(),
                              [](Dice& dice) { return word(dice) + ", \"" + word(dice) + "\""; }};
const Spelling dates{Type::date(), [](Dice& dice) { return "2025-01-" + two_digits(1 + (dice() % 28)); }};
const Spelling timestamps{Type::timestamp(3), [](Dice& dice) {
                            return "2025-01-31 09:30:" + two_digits(dice() % 60) + "." +
                                   std::to_string(100 + (dice() % 900));
                          }};

/// Rows of four columns of one kind, and their text.
struct Sample {
  Sample(const Spelling& kind, OutputFormat format) {
    Dice dice(1);
    for (const char* name : {"a", "b", "c", "d"}) {
      auto column = make_column(kind.type);
      while (column->size < batch.rows) append_parsed(*column, kind.spell(dice));
      schema.push_back({name, kind.type});
      batch.columns.push_back(std::move(column));
    }
    const RowEncoder encoder(schema, {format});
    text.append(encoder.header());
    encoder.encode(batch, text);
  }

  Schema schema;
  Batch batch{limits::chunk_rows / 2, {}};
  Buffer<char> text;
};

class MemoryStream final : public ByteStream {
 public:
  explicit MemoryStream(std::span<const char> bytes) : rest_(bytes) {}

  std::size_t read(std::span<char> out) override {
    const std::size_t count = std::min(out.size(), rest_.size());
    std::copy_n(rest_.begin(), count, out.begin());
    rest_ = rest_.subspan(count);
    return count;
  }

 private:
  std::span<const char> rest_;
};

void decode(benchmark::State& state, const Spelling& kind, OutputFormat format) {
  const Sample sample(kind, format);
  Reader reader("sample", std::make_unique<MemoryStream>(sample.text),
                {.format = format == OutputFormat::csv ? InputFormat::csv : InputFormat::jsonl});
  reader.start({sample.schema, std::vector<bool>(sample.schema.size(), true)});
  const Chunk chunk = reader.next(sample.text.size());
  std::size_t rows = 0;
  for ([[maybe_unused]] auto iteration : state) rows += reader.decode(chunk).batch.rows;
  state.SetItemsProcessed(static_cast<std::int64_t>(rows));
}

void encode(benchmark::State& state, const Spelling& kind, OutputFormat format) {
  const Sample sample(kind, format);
  const RowEncoder encoder(sample.schema, {format});
  for ([[maybe_unused]] auto iteration : state) {
    Buffer<char> text;
    encoder.encode(sample.batch, text);
    benchmark::DoNotOptimize(text.data());
  }
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(sample.batch.rows));
}

#define TENON_BENCHMARK_KIND(kind)                                   \
  BENCHMARK_CAPTURE(decode, csv_##kind, kind, OutputFormat::csv);    \
  BENCHMARK_CAPTURE(decode, json_##kind, kind, OutputFormat::jsonl); \
  BENCHMARK_CAPTURE(encode, csv_##kind, kind, OutputFormat::csv);    \
  BENCHMARK_CAPTURE(encode, json_##kind, kind, OutputFormat::jsonl)

TENON_BENCHMARK_KIND(integers);
TENON_BENCHMARK_KIND(prices);
TENON_BENCHMARK_KIND(long_doubles);
TENON_BENCHMARK_KIND(decimals);
TENON_BENCHMARK_KIND(booleans);
TENON_BENCHMARK_KIND(strings);
TENON_BENCHMARK_KIND(quoted_strings);
TENON_BENCHMARK_KIND(dates);
TENON_BENCHMARK_KIND(timestamps);

}  // namespace
}  // namespace tenon::format
