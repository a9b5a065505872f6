#include <gtest/gtest.h>

#include <random>

#include "format/reading.h"

namespace tenon::format::testing {
namespace {

using namespace std::string_literals;

const Schema id_and_note = {{"id", Type::integer()}, {"note", Type::string()}};

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(CsvReader, SplitsFieldsAndCountsLines) {
  check({
      {"quotes",
       {"id,note\n1,\"a,b\"\n2,\"say \"\"hi\"\"\"\n3,\n4,\"\"\n5,\"two\nlines\"\n\"6\",x", id_and_note},
       "2: 1|a,b\n3: 2|say \"hi\"\n4: 3|NULL\n5: 4|\n6: 5|two\nlines\n8: 6|x\n"},
      {"a quote within a field",
       {"id,note\n1,5\" nail\n2,a\"\"b\n3,\"c\" \n", id_and_note},
       "2: 1|5\" nail\n3: 2|a\"\"b\n4: 3|c\n"},
      {"no quoting", {"id,note\n1,\"a\n", id_and_note, {{"quote", ""}}}, "2: 1|\"a\n"},
      {"every line end",
       {"id,note\r\n1,a\r2,\"b\r\nc\"\r\n3,\r\n\n4,d\r", id_and_note},
       "2: 1|a\n3: 2|b\r\nc\n5: 3|NULL\n7: 4|d\n"},
      {"CR as text", {"id,note\n1,a\rb\r\n", id_and_note, {{"line_ends", "lf"}}}, "2: 1|a\rb\n"},
      {"spaces after separators",
       {"id, note\n1, \"a, b\"\n2, c\n3, \n", id_and_note},
       "2: 1|a, b\n3: 2|c\n4: 3|NULL\n"},
      {"a separator after each row", {"id,note\n1,a,\n2,,\n", id_and_note}, "2: 1|a\n3: 2|NULL\n"},
      {"by name", {"x, NOTE ,id\n1,a,2\n", id_and_note}, "2: 2|a\n"},
      {"by place", {"1,a,x\n2,b,y\n", id_and_note, {{"header", "false"}}}, "1: 1|a\n2: 2|b\n"},
      {"an empty file", {"", id_and_note}, ""},
      {"only blank lines", {"\n \n", id_and_note}, ""},
  });
}

TEST(CsvReader, BadRowsSpoilNoOthers) {
  check({
      {"values",
       {"id,note\n1,a\n12kg,b\n1.5,c\n4,d\n", id_and_note},
       "2: 1|a\n3! column \"id\": \"12kg\" is not a BIGINT\n4! *\"1.5\"*fraction\n5: 4|d\n"},
      {"widths",
       {"id,note\n1\n2,a,b\n3,c,\n4,d\n", id_and_note},
       "2! the row has 1 field, and the header has 2: 1\n3! *3 fields*\n4! *3 fields*\n5: 4|d\n"},
      {"UTF-8",
       {"id,note\n1,\xC3\x28\n2,é\n3,\xFF\n", id_and_note},
       "2! column \"note\": *UTF-8*\n3: 2|é\n4! *UTF-8*\n"},
      {"a quote that swallows a row, in a column that is not read",
       {"id,note\n1,\"a\n2,\"b\"\n3,c\n", {id_and_note[0]}},
       "2! column \"note\": *after its closing quote*\n4: 3\n"},
      {"one report a row",
       {"a,b\nx,y\n1,2\n", {{"a", Type::integer(8)}, {"b", Type::real()}}},
       "2! column \"a\"*\n3: 1|2.0\n"},
  });
}

TEST(CsvReader, RefusesWhatCannotBeRead) {
  check({
      {"an open quote",
       {"id,note\n1,a\n2,\"b\n3,c\n", id_and_note},
       "t:3: a quote opens in this row and is not closed*"},
      {"an open quote in the header", {"\"id,note\n1,a\n"}, "t:1: a quote opens*"},
      {"a near miss", {"id,notes\n", id_and_note}, "t has no column \"note\". Did you mean \"notes\"?"},
      {"no header", {"7,a\n8,b\n", id_and_note}, "t has no column \"id\".*header = false."},
      {"nothing to infer from", {""}, "t is empty*"},
      {"JSON", {"{\"id\":1}\n"}, "t:1: *format = 'jsonl'"},
      {"a spreadsheet", {"PK\x03\x04rest"}, "t is a spreadsheet*"},
      {"another code page", {"\xC8\xEC\xFF\xE5\xED,b\n1,2\n"}, "t:1: the header *is not valid UTF-8*"},
  });
  EXPECT_EQ(read({repeated("a,", limits::columns) + "a\n"}),
            "t:1: this row passes the limit of 10000 columns");
  EXPECT_EQ(read({"id,note\n1,a\n2," + std::string(limits::record_bytes, 'x') + "\n", id_and_note}),
            "t:3: this row is longer than the limit of 64 MiB for a row");
}

TEST(CsvReader, DetectsEncodings) {
  const std::string expected = "id BIGINT, city STRING\n2: 1|Zürich €\n";
  check({
      {"UTF-8 with a mark", {"\xEF\xBB\xBFid,city\n1,Zürich €\n"}, expected},
      {"UTF-16", {utf16(u"\uFEFFid\tcity\r\n1\tZürich €\r\n", false)}, expected},
      {"UTF-16BE with no mark", {utf16(u"id,city\n1,Zürich €", true)}, expected},
      {"Windows-1252", {"id,city\n1,Z\xFCrich \x80\n"}, expected},
      {"surrogates",
       {utf16(u"id,note\n1,😀\n2,"s + u'\xD800' + u"x\n", false), id_and_note},
       "2: 1|😀\n3! *UTF-8*\n"},
      {"an option", {"id,note\n1,\xFC\n", id_and_note, {{"encoding", "utf-8"}}}, "2! *UTF-8*\n"},
  });
  EXPECT_TRUE(
      read({"id,note\n" + repeated("1,a\n", 5000) + "2,caf\xE9\n", id_and_note}).ends_with("5002: 2|café\n"));
}

TEST(CsvReader, FindsTheSeparatorAndTheHeader) {
  const std::string columns = "id BIGINT, item STRING\n";
  check({
      {"semicolons", {"id;item\n1;Tea, green\n2;a, b\n"}, columns + "2: 1|Tea, green\n3: 2|a, b\n"},
      {"bars", {"id|item\n1|a;b"}, columns + "2: 1|a;b\n"},
      {"Excel's hint", {"sep=^\nid^item\n1^a\n"}, columns + "3: 1|a\n"},
      {"one column", {"tags\na|b\nc|d\n"}, "tags STRING\n2: a|b\n3: c|d\n"},
      {"a title", {"Sales, 2025\n\nid;item\n1;a\n\n2;b\n"}, columns + "4: 1|a\n6: 2|b\n"},
      {"a title above text", {"Our staff\nname,city\nAnn,Oslo\n"}, "name STRING, city STRING\n3: Ann|Oslo\n"},
      {"no title", {"full name\nSmith, John\nDoe, Jane\n"}, "full name STRING\n2! *\n3! *\n"},
      {"a padded title", {"Sales,\n,\nid,item\n1,a\n,\n"}, columns + "4: 1|a\n"},
      {"details", {"Report\nMade:,2025-01-31\n\nid,item\n1,a\n2,b\n"}, columns + "5: 1|a\n6: 2|b\n"},
      {"details that look like a table", {"by,Ann\nid,note\n1,a\n", id_and_note}, "3: 1|a\n"},
      {"an option", {"by,Ann\nid,item\n1,a\n", {}, {{"skip_lines", "1"}}}, columns + "3: 1|a\n"},
      {"a header is no title for wider rows",
       {"id,item\n1,2,3\n4,5,6\n"},
       "id STRING, item STRING\n2! *\n3! *\n"},
      {"no header", {"7,a\n8,b\n"}, "column0 BIGINT, column1 STRING\n1: 7|a\n2: 8|b\n"},
      {"no header, from 1", {"1,a\n2,b\n"}, "column0 BIGINT, column1 STRING\n1: 1|a\n2: 2|b\n"},
      {"years for names", {"land,2024\nSE,7\n"}, "land STRING, 2024 BIGINT\n2: SE|7\n"},
      {"places for names", {",0,1\n0,7,8\n"}, "column0 BIGINT, 0 BIGINT, 1 BIGINT\n2: 0|7|8\n"},
      {"names that repeat", {"a,A,a_1,\n"}, "a STRING, A_2 STRING, a_1 STRING, column3 STRING\n"},
  });
}

TEST(CsvReader, TellsBlankRowsFromRowsOfNulls) {
  check({
      {"as Tenon writes", {"id,note\n,\n \n1,a\n", id_and_note}, "2: NULL|NULL\n4: 1|a\n"},
      {"one column", {"id\n\n1\n"}, "id BIGINT\n2: NULL\n3: 1\n"},
      {"as a spreadsheet writes", {"id,note\r\n,\r\n1,a\r\n", id_and_note}, "3: 1|a\n"},
      {"an option", {"id,note\n,\n1,a\n", id_and_note, {{"skip_blank_rows", "true"}}}, "3: 1|a\n"},
  });
}

TEST(CsvReader, ReadsNestedValuesFromJsonText) {
  const Type tagged = Type::row({{"tags", Type::array(Type::string())}});
  check({{"cells",
          {"id,r\n1,\"{\"\"tags\"\":\n[\"\"a\"\"]}\"\n2,\n3,{\n4,[]\n", {{"r", tagged}}},
          "2: {\"tags\":[\"a\"]}\n4: NULL\n5! column \"r\": \"{\" is not a ROW*\n6! *\n"}});
}

TEST(CsvReader, AnyFieldsComeBackInAnyBlocks) {
  std::mt19937 random(1);
  const auto pick = [&](std::initializer_list<std::string_view> choices) {
    return choices.begin()[random() % choices.size()];
  };
  Input input{"a,b,c\n", {{"a", Type::string()}, {"b", Type::string()}, {"c", Type::string()}}};
  std::string expected;
  for (std::size_t line = 2; line < 3000; ++line) {
    expected += std::to_string(line);
    for (int field = 0; field < 3; ++field) {
      const bool quoted = random() % 2 == 0;
      input.bytes += quoted ? '"' : 'x';
      expected += std::string(field == 0 ? ": " : "|") + (quoted ? "" : "x");
      for (std::size_t length = random() % (random() % 8 == 0 ? 90 : 6); length > 0; --length) {
        const std::string_view piece =
            quoted ? pick({"a", "é", "\"", ",", "\n", "\r\n", "\r."}) : pick({"a", "\"", " "});
        input.bytes += quoted && piece == "\"" ? "\"\"" : piece;
        expected += piece;
        if (piece[0] == '\n' || piece[0] == '\r') ++line;
      }
      input.bytes.append(quoted ? "\"" : "").append(field < 2 ? "," : pick({"\n", "\r\n", "\r"}));
    }
    expected += '\n';
  }
  for (const std::size_t size : {1, 63, 64, 65, 2048, 1 << 18}) {
    input.block_bytes = size;
    for (const bool is_pipe : {false, true}) {
      input.is_pipe = is_pipe;
      input.step = is_pipe ? 37 : 1000;
      EXPECT_TRUE(read(input) == expected) << size << (is_pipe ? " bytes of a pipe" : " bytes");
    }
  }
}

TEST(CsvReader, LongPlainFilesKeepTheirLinesAndBadRows) {
  for (const std::string end : {"\n", "\r\n"}) {
    Input input{"note,id" + end, id_and_note};
    std::string expected;
    for (int line = 2; line < 1500; ++line) {
      const std::string number = std::to_string(line);
      const bool is_bad = line % 255 == 3;
      input.bytes += (line % 7 == 0 ? "" : "n" + number) + (is_bad ? ",x" : ",") + number + end;
      expected += number + (is_bad ? "! column \"id\": \"x" + number + "\" is not a BIGINT\n"
                                   : ": " + number + (line % 7 == 0 ? "|NULL\n" : "|n" + number + "\n"));
    }
    check({{"rows", input, expected}});
  }
}

TEST(CsvReader, WaitsOnAPipeOnlyForItsNextRow) {
  auto stream = std::make_unique<MemoryStream>("id,x\n1,ab\n2,cd\n3,ef\n", 5, true);
  const MemoryStream& pipe = *stream;
  Reader reader("t", std::move(stream), {});
  Reader* const only = &reader;
  const Schema columns = infer_columns({&only, 1});
  EXPECT_EQ(declaration_of(columns), "id BIGINT, x STRING");
  reader.start({.columns = columns, .wanted = {true, false}, .inferred = true});
  for (const std::size_t given : {10, 15, 20}) {
    EXPECT_EQ(reader.decode(reader.next(limits::block_bytes)).batch.rows, 1U);
    EXPECT_EQ(pipe.given(), given);
  }
}

TEST(CsvReader, KeepsRecordsForDeadLetters) {
  const Input input{"id,note\r\nx,b\r\n1,\"a\"\"\"\r\n"};
  Reader reader = reader_of(input);
  reader.start({.columns = id_and_note, .wanted = {true, false}, .records = true});
  const Rows rows = reader.decode(reader.next(100));
  ASSERT_EQ(rows.records->size, 1U);
  EXPECT_EQ(rows.batch.columns[1], nullptr);
  EXPECT_EQ(reader.record_as_json(rows.records->text(0)), R"({"id":"1","note":"a\""})");
  EXPECT_EQ(reader.record_as_json(rows.bad.at(0).text), R"({"id":"x","note":"b"})");
  EXPECT_EQ(reader.record_as_json(",\xFF"), "{\"id\":null,\"note\":\"\uFFFD\"}");
  EXPECT_EQ(reader.record_as_json("1,2,3"), R"("1,2,3")");
}

TEST(ReadOptions, AreChecked) {
  const auto refusal = [](InputFormat format, std::string_view name, const std::vector<std::string>& values) {
    ReadOptions options{.format = format};
    try {
      return set_read_option(options, name, values) ? "accepted"s : "unknown"s;
    } catch (const UsageError& error) {
      return std::string(error.what());
    }
  };
  EXPECT_EQ(refusal(InputFormat::csv, "nulls", {"NA", "-"}), "accepted");
  EXPECT_EQ(refusal(InputFormat::csv, "null", {"NA"}), "unknown");
  EXPECT_EQ(refusal(InputFormat::csv, "date_order", {"ymd"}), "date_order must be 'dmy' or 'mdy', not 'ymd'");
  EXPECT_EQ(refusal(InputFormat::csv, "header", {"true", "false"}), "header takes one value, not a list");
  EXPECT_TRUE(refusal(InputFormat::csv, "separator", {";;"}).starts_with("separator must be one"));
  EXPECT_TRUE(refusal(InputFormat::csv, "time_zone", {"Mars"}).starts_with("time_zone must be a zone"));
  EXPECT_TRUE(refusal(InputFormat::jsonl, "separator", {";"}).starts_with("separator is an option of CSV"));
}

}  // namespace
}  // namespace tenon::format::testing
