#include <gtest/gtest.h>

#include <optional>
#include <random>

#include "data/text.h"
#include "format/row_encoder.h"
#include "format/table_writer.h"

namespace tenon::format {
namespace {

using Texts = std::vector<std::optional<std::string>>;

struct Table {
  Table& with(const std::string& name, const Type& type, const Texts& values) {
    auto column = make_column(type);
    for (const auto& value : values) {
      if (value) {
        EXPECT_TRUE(append_parsed(*column, *value)) << *value;
      } else {
        column->append_null();
      }
    }
    return with(name, column);
  }
  Table& with(const std::string& name, const ColumnPtr& column) {
    schema.push_back({name, column->type});
    batch.rows = column->size;
    batch.columns.push_back(column);
    return *this;
  }

  std::string encoded(const WriteOptions& options = {}) const {
    const RowEncoder encoder(schema, options);
    Buffer<char> out;
    encoder.encode(batch, out);
    return encoder.header() + std::string(out.begin(), out.end());
  }
  std::string drawn(std::size_t width = TableWriter::any_width) const {
    TableWriter writer(schema, width, 1000);
    const std::string start = writer.add(batch);
    return '\n' + start + writer.finish();
  }

  Schema schema;
  Batch batch;
};

constexpr WriteOptions json = {.format = OutputFormat::jsonl};

TEST(WriteCsv, QuotesOnlyWhatCouldBeMisread) {
  const Texts notes = {"plain text", "",      {},           "a,b", "a;b",
                       "say \"hi\"", " edge", "two\nlines", "007", "sixteen bytes ok,"};
  EXPECT_EQ(
      Table().with("a note", Type::string(), notes).encoded(),
      "a note\nplain text\n\"\"\n\n\"a,b\"\n\"a;b\"\n\"say \"\"hi\"\"\"\n\" edge\"\n\"two\nlines\"\n007\n"
      "\"sixteen bytes ok,\"\n");
}

TEST(WriteCsv, TabSeparatedFilesLeaveCommasAlone) {
  const Table table =
      Table().with("n", Type::integer(), {"1", {}}).with("s", Type::string(), {"a,b", "a\tb"});
  EXPECT_EQ(table.encoded({.separator = '\t', .header = false}), "1\ta,b\n\t\"a\tb\"\n");
}

TEST(WriteRows, EveryTypeInBothFormats) {
  auto tags = make_column(Type::array(Type::string()));
  tags->children[0]->append_text("x");
  tags->finish_nested();
  tags->append_null();
  const Table table = Table()
                          .with("ok", Type::boolean(), {"true", {}})
                          .with("u", Type::integer(64, false), {"18446744073709551615", {}})
                          .with("x", Type::real(), {"nan", "5"})
                          .with("d", Type::decimal(9, 2), {"1.5", {}})
                          .with("day", Type::date(), {"2025-01-31", {}})
                          .with("at", Type::timestamptz(3), {"2025-01-01 00:05:00.25", {}})
                          .with("tags", tags)
                          .with("none", null_column(Type(), 2));
  EXPECT_EQ(table.encoded(), R"(ok,u,x,d,day,at,tags,none
true,18446744073709551615,NaN,1.50,2025-01-31,2025-01-01T00:05:00.250Z,"[""x""]",
,,5.0,,,,,
)");
  EXPECT_EQ(table.encoded(json),
            R"({"ok":true,"u":18446744073709551615,"x":"NaN","d":1.50,"day":"2025-01-31",)"
            R"("at":"2025-01-01T00:05:00.250Z","tags":["x"],"none":null})"
            "\n"
            R"({"ok":null,"u":null,"x":5.0,"d":null,"day":null,"at":null,"tags":null,"none":null})"
            "\n");
}

// Lines of every length, in full and partial tiles, with and without NULLs.
TEST(WriteRows, AgreesWithPrintingOneValueAtATime) {
  std::mt19937_64 random(3);
  for (const std::size_t rows : {1U, 63U, 64U, 65U, 200U}) {
    Texts numbers;
    Texts notes;
    for (std::size_t row = 0; row < rows; ++row) {
      numbers.push_back(row > 70 && random() % 3 == 0
                            ? std::nullopt
                            : std::optional(std::to_string(random() >> (1 + (row % 63)))));
      notes.emplace_back(std::string(random() % (row % 7 == 0 ? 700 : 20), "a\"\x01"[random() % 3]));
    }
    const Table table = Table()
                            .with("n", Type::integer(), numbers)
                            .with("a name longer than a vector", Type::string(), notes);
    Buffer<char> expected;
    for (std::size_t row = 0; row < rows; ++row) {
      expected.append(std::string_view(R"({"n":)"));
      append_json(*table.batch.columns[0], row, expected);
      expected.append(std::string_view(R"(,"a name longer than a vector":)"));
      append_json(*table.batch.columns[1], row, expected);
      expected.append(std::string_view("}\n"));
    }
    EXPECT_EQ(table.encoded(json), std::string(expected.begin(), expected.end()));
  }
}

TEST(DrawTable, AlignsByDisplayWidthAndEscapesControls) {
  EXPECT_EQ(Table()
                .with("id", Type::integer(), {"7", "1000", {}})
                .with("name", Type::string(), {"東京", "e\u0301", "\x1b[1m"})
                .drawn(),
            R"(
┌──────┬─────────┐
│   id │ name    │
├──────┼─────────┤
│    7 │ 東京    │
│ 1000 │ )"
            "e\u0301"
            R"(       │
│ NULL │ \x1b[1m │
└──────┴─────────┘
3 rows
)");
}

TEST(DrawTable, CutsTextBeforeItLeavesOutColumnsAndNeverCutsNumbers) {
  const Table table = Table()
                          .with("n", Type::integer(), {"1234567890123456"})
                          .with("note", Type::string(), {"the quick brown fox jumps"})
                          .with("z", Type::integer(), {"9"});
  EXPECT_EQ(table.drawn(42), R"(
┌──────────────────┬─────────────────┬───┐
│                n │ note            │ z │
├──────────────────┼─────────────────┼───┤
│ 1234567890123456 │ the quick brow… │ 9 │
└──────────────────┴─────────────────┴───┘
1 row
)");
  EXPECT_EQ(table.drawn(30), R"(
┌──────────────────┬───┬───┐
│                n │ … │ z │
├──────────────────┼───┼───┤
│ 1234567890123456 │ … │ 9 │
└──────────────────┴───┴───┘
1 row, 2 of 3 columns shown (--format csv gives them all)
)");
}

TEST(DrawTable, StreamsAndStartsAgainWhenAValueNeedsMoreRoom) {
  TableWriter writer({{"n", Type::integer()}}, 80, 1);
  const auto add = [&](const char* number) {
    return writer.add(Table().with("n", Type::integer(), {number}).batch);
  };
  EXPECT_EQ(add("1"), "┌───┐\n│ n │\n├───┤\n│ 1 │\n");
  EXPECT_EQ(add("2"), "│ 2 │\n");
  EXPECT_EQ(add("10"), "└───┘\n┌────┐\n│  n │\n├────┤\n│ 10 │\n");
  EXPECT_EQ(writer.finish(), "└────┘\n3 rows\n");
}

TEST(DrawTable, NoRowsStillShowTheColumns) {
  EXPECT_EQ(Table().with("n", Type::integer(), {}).drawn(), "\n┌───┐\n│ n │\n├───┤\n└───┘\n0 rows\n");
}

}  // namespace
}  // namespace tenon::format
