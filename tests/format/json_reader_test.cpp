#include <gtest/gtest.h>

#include "format/reading.h"

namespace tenon::format::testing {
namespace {

const Schema id_and_note = {{"id", Type::integer()}, {"note", Type::string()}};

void check_json(const std::vector<Example>& examples) { check(examples, InputFormat::jsonl); }

TEST(JsonReader, FindsMembersByName) {
  check_json({
      {"any order and spacing",
       {"{\"id\":1,\"note\":\"a\"}\n\n { \"note\" : \"b\" , \"x\" : [ 1 , { } ] , \"id\" : 2 } "
        "\r\n{}\r{\"id\":null}",
        id_and_note},
       "1: 1|a\n3: 2|b\n4: NULL|NULL\n5: NULL|NULL\n"},
      {"escapes",
       {R"({"\u0069d":1,"note":"\"\\\/\t\u00e9\u20AC\ud83d\ude00"})", id_and_note},
       "1: 1|\"\\/\té€😀\n"},
      {"the exact name wins",
       {"{\"ID\":1}\n{\"ID\":1,\"id\":2}\n{\"id\":3,\"ID\":1}", {id_and_note[0]}},
       "1: 1\n2: 2\n3: 3\n"},
      {"long keys that differ late",
       {"{\"a_very_long_key_that_ends_in_1\":1}\n{\"a_very_long_key_that_ends_in_2\":2}",
        {{"a_very_long_key_that_ends_in_2", Type::integer()}}},
       "1: NULL\n2: 2\n"},
      {"anything as text",
       {"{\"note\":123456789012345678901234567890}\n{\"note\":1.50}\n{\"note\":true}\n{\"note\":[1, \"a\"]}",
        {id_and_note[1]}},
       "1: 123456789012345678901234567890\n2: 1.50\n3: true\n4: [1, \"a\"]\n"},
      {"numbers in quotes",
       {"{\"id\":\"7\"}\n{\"id\":\"NA\"}\n{\"id\":\"ten\"}\n{\"id\":true}", {id_and_note[0]}},
       "1: 7\n2: NULL\n3! column \"id\": \"ten\" is not a BIGINT\n4! *\n"},
      {"a key twice", {R"({"id":1,"id":2})", id_and_note}, "1! column \"id\": it is given twice\n"},
      {"no object", {"[1]\n7\n", id_and_note}, "1! [1] is not an object*\n2! 7 is not an object*\n"},
      {"an array of objects",
       {"[\n{\"id\":\n1},\n{\"id\":2},{\"id\":3}]", {{"id", Type::integer()}}},
       "2: 1\n4: 2\n5: 3\n"},
      {"an array that is cut short",
       {"[\n{\"id\":1},\n"},
       "t:3: the file ends before its array is closed with ]"},
  });
}

TEST(JsonReader, KeepsRowsInPlaceAmongLinesThatDiffer) {
  std::string text;
  std::string expected;
  for (int line = 1; line <= 700; ++line) {
    const std::string id = std::to_string(line);
    if (line % 13 == 0) {
      text += "\n";
    } else if (line % 11 == 0) {
      text += R"({"id":)" + id + R"(,"note":"cut)" + '\n';
      expected += id + "! *\n";
    } else if (line % 7 == 0) {
      text += R"({"id":)" + id + "}\r\n";
      expected += id + ": " + id + "|NULL\n";
    } else {
      text += R"({"id":)" + id + (line % 5 == 0 ? R"(,"x":[])" : "") + R"(,"note":"n)" + id + "\"}\n";
      expected += id + ": " + id + "|n" + id + '\n';
    }
  }
  check_json({{"many lines", {text, id_and_note}, expected}});
}

TEST(JsonReader, ChecksEvenWhatItSkips) {
  std::vector<std::string> lines = {
      R"({"id":1)",  R"({"id":1}})", R"({"id":1} x)",     R"({"id":1,})",        R"({,"id":1})",
      R"({"id" 1})", R"({id:1})",    R"({"id":1 "x":2})", R"({"id":1}{"id":2})", "{"};
  for (const std::string_view value : {"",
                                       "01",
                                       "-",
                                       "1.",
                                       ".5",
                                       "+1",
                                       "1e",
                                       "1e+",
                                       "0x1",
                                       "Nan",
                                       "tru",
                                       "nul",
                                       "True",
                                       "nullx",
                                       "'a'",
                                       "\"a",
                                       "\"\t\"",
                                       R"("\x")",
                                       R"("\u12")",
                                       R"("\u-123")",
                                       R"("\ud800")",
                                       R"("\udc00\ud800")",
                                       "[",
                                       "[1,]",
                                       "[,1]",
                                       "[1 2]",
                                       "[1}",
                                       "{]",
                                       "{\"a\"}",
                                       "{\"a\":}",
                                       "{1:2}",
                                       "{\"a\":1,}",
                                       "\"\xC3\x28\""}) {
    lines.push_back(R"({"id":1,"x":)" + std::string(value) + "}");
  }
  lines.push_back(R"({"x":)" + std::string(limits::value_nesting, '[') +
                  std::string(limits::value_nesting, ']') + "}");
  for (const std::string& line : lines) {
    check_json({{line,
                 {"{\"id\":1,\"x\":-0.5E+2}\n" + line + "\n{\"x\":0}\n", {id_and_note[0]}},
                 "1: 1\n2! *not valid*\n3: NULL\n"}});
  }
}

TEST(JsonReader, ReadsNestedValues) {
  const Type item = Type::row({{"n", Type::integer(8)}, {"tags", Type::array(Type::string())}});
  check_json({
      {"rows in arrays",
       {R"({"a":[{"n":1,"tags":["x",null,"\n"]},null,{"more":2}]})"
        "\n"
        R"({"a":[{"n":2},{"n":300,"tags":["y"]}]})"
        "\n{\"a\":[]}\n{}\n{\"a\":{}}\n"
        R"({"a":[{"tags":["z"]}]})",
        {{"a", Type::array(item)}}},
       R"(1: [{"n":1,"tags":["x",null,"\n"]},null,{"n":null,"tags":null}])"
       "\n2! column \"a.n\": \"300\" is not a TINYINT: it is out of range\n3: []\n4: NULL\n5! *is not an "
       "ARRAY*\n"
       R"(6: [{"n":null,"tags":["z"]}])"
       "\n"},
      {"maps",
       {"{\"m\":{\"1\":0.5,\"2\":null}}\n{\"m\":{\"x\":1}}\n{\"m\":{\"\":1}}\n{\"m\":{}}",
        {{"m", Type::map(Type::integer(), Type::real())}}},
       "1: {\"1\":0.5,\"2\":null}\n2! *\"x\"*\n3! *key of the map is NULL\n4: {}\n"},
  });
}

TEST(JsonReader, InfersNestedTypes) {
  check_json({
      {"all kinds",
       {R"({"n":1,"s":"7","r":{"a":[1]},"t":"2025-01-31T10:00:00Z","e":[],"mixed":1,"x":1})"
        "\nbroken\n"
        R"({"n":2,"r":{"a":[2.5],"b":true},"mixed":"a","x":"NaN","late":null})"},
       "n BIGINT, s STRING, r ROW<a ARRAY<DOUBLE>, b BOOLEAN>, t TIMESTAMPTZ, e ARRAY<STRING>, mixed STRING, "
       "x DOUBLE, late STRING\n"
       "1: 1|7|{\"a\":[1.0],\"b\":null}|2025-01-31T10:00:00Z|[]|1|1.0|NULL\n2! *\n"
       "3: 2|NULL|{\"a\":[2.5],\"b\":true}|NULL|NULL|a|NaN|NULL\n"},
      {"dates settle each other",
       {R"({"r":{"d":"03/04/2025"}})"
        "\n"
        R"({"r":{"d":"25/04/2025"}})"},
       "r ROW<d DATE>\n1: {\"d\":\"2025-04-03\"}\n2: {\"d\":\"2025-04-25\"}\n"},
  });
}

Schema numbered_columns(int count) {
  Schema columns;
  for (int i = 0; i < count; ++i) columns.push_back({"c" + std::to_string(i), Type::integer()});
  return columns;
}

TEST(JsonReader, GivesFewerLinesAtOnceForManyColumns) {
  const Input input{.bytes = repeated("{}\n", 3000), .format = InputFormat::jsonl};
  Reader reader = reader_of(input);
  reader.start({.columns = {{"r", Type::row(numbered_columns(8000))}}, .wanted = {true}});
  std::uint64_t lines = 0;
  for (Chunk chunk; !(chunk = reader.next(input.block_bytes)).empty(); lines += chunk.lines) {
    EXPECT_EQ(chunk.first_line, lines + 1);
    EXPECT_LT(chunk.lines, 600);
  }
  EXPECT_EQ(lines, 3000);
}

TEST(JsonReader, RefusesAListOfEmptyObjectsThatStandsForTooManyNulls) {
  EXPECT_EQ(
      read({.bytes = "{\"a\":[{}" + repeated(",{}", 40'000) + "]}\n{\"a\":[]}",
            .columns = {{"a", Type::array(Type::row(numbered_columns(1000)))}},
            .format = InputFormat::jsonl}),
      "1! column \"a\": its elements pass the limit of 33554432 values, with their NULL fields\n2: []\n");
}

TEST(JsonReader, GivesRecordsAsJson) {
  const Input input{.bytes = "{}\n", .format = InputFormat::jsonl};
  Reader reader = reader_of(input);
  reader.start({});
  ASSERT_FALSE(reader.next(1).empty());
  EXPECT_EQ(reader.record_as_json(R"( {"a": [1]} )"), R"({"a": [1]})");
  EXPECT_EQ(reader.record_as_json(R"({"a": )"), R"("{\"a\": ")");
}

}  // namespace
}  // namespace tenon::format::testing
