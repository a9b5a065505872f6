#include <gtest/gtest.h>

#include <random>

#include "format/avro_decoder.h"
#include "format/avro_encoder.h"
#include "format/json_tree.h"
#include "format/unicode.h"

// The tests of Kafka check the usual values against Apache Avro's own library.
namespace tenon::format {
namespace {

using namespace std::string_literals;

std::string json_of(const std::string& schema, const std::string& bytes) {
  Buffer<char> out;
  try {
    append_avro_as_json(bytes, AvroSchema({&schema, 1}).root(), out);
  } catch (const BadMessage& bad) {
    return bad.what();
  }
  return {out.begin(), out.end()};
}

testing::AssertionResult is_refused(const std::string& schema, const std::string& bytes,
                                    std::string_view cause) {
  const std::string result = json_of(schema, bytes);
  if (result.find(cause) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << result.substr(0, 200);
}

std::string type_of(const std::string& schema) { return sql_type(AvroSchema({&schema, 1}).root()).name(); }

const std::string list_of_itself =
    R"({"type":"record","name":"a.List","fields":[{"name":"next","type":["null","List"]}]})";

TEST(Avro, ReadsNumbersToTheirEnds) {
  EXPECT_EQ(json_of(R"("long")", "\x01"), "-1");
  EXPECT_EQ(json_of(R"("long")", "\x80\x01"), "64");
  EXPECT_EQ(json_of(R"("long")", std::string(9, '\xFF') + '\x01'), "-9223372036854775808");
  EXPECT_TRUE(is_refused(R"("long")", std::string(9, '\xFF') + '\x02', "more than 64 bits"));
  EXPECT_TRUE(is_refused(R"("int")", "\x80\x80\x80\x80\x10", "more than 32 bits"));
  EXPECT_EQ(json_of(R"("float")", "\x00\x00\xC0\x7F"s), "NaN");
}

TEST(Avro, ReadsBlocksWithAndWithoutSizes) {
  EXPECT_EQ(json_of(R"({"type":"array","items":"int"})", "\x03\x04\x02\x04\x02\x06\x00"s), "[1,2,3]");
  EXPECT_EQ(json_of(R"({"type":"map","values":"null"})", "\x02\x02\"\x00"s), R"({"\"":null})");
}

TEST(Avro, SpellsRareLogicalTypes) {
  const std::string decimal = R"({"type":"bytes","logicalType":"decimal","precision":60,"scale":2})";
  EXPECT_EQ(json_of(decimal, "\x22\xFF" + std::string(16, '\0')),
            "-340282366920938463463374607431768211456e-2");
  EXPECT_TRUE(is_refused(decimal, "\x00"s, "0 bytes"));
  EXPECT_EQ(json_of(R"({"type":"fixed","name":"U","size":16,"logicalType":"uuid"})", "0123456789abcde\xFF"),
            R"("30313233-3435-3637-3839-6162636465ff")");
  EXPECT_EQ(json_of(R"({"type":"fixed","name":"D","size":12,"logicalType":"duration"})",
                    "\x01\0\0\0\x02\0\0\0\xFF\xFF\xFF\xFF"s),
            R"({"months":1,"days":2,"millis":4294967295})");
  EXPECT_EQ(json_of(R"({"type":"int","logicalType":"time-millis"})", "\x01"), "\"out of range (-1)\"");
  EXPECT_EQ(json_of(R"({"type":"string","logicalType":"date"})", "\x02x"), R"("x")");
}

TEST(Avro, RefusesWhatWouldOverrun) {
  EXPECT_TRUE(is_refused(R"("string")", "\xFE\xFF\xFF\xFF\x0F", "ends too soon"));
  EXPECT_TRUE(is_refused(R"("bytes")", "\x01", "negative"));
  EXPECT_TRUE(is_refused(R"(["null","int"])", "\x04", "no branch 2"));
  EXPECT_TRUE(is_refused(R"({"type":"enum","name":"E","symbols":["A"]})", "\x01", "no symbol -1"));
  EXPECT_TRUE(is_refused(R"({"type":"array","items":"null"})", "\xFE\xFF\xFF\xFF\xFF\x0F", "limit"));
  EXPECT_TRUE(is_refused(list_of_itself, std::string(100'000, '\x02'), "levels of nesting"));
}

TEST(Avro, AnyBytesGiveJsonOrAreRefused) {
  const std::string text = R"({"type":"array","items":["boolean","string",{"type":"map","values":"long"},
    {"type":"bytes","logicalType":"decimal","scale":1},{"type":"long","logicalType":"timestamp-millis"}]})";
  const AvroSchema schema({&text, 1});
  std::mt19937 chance(1);
  int accepted = 0;
  for (int round = 0; round < 100'000; ++round) {
    std::string bytes(chance() % 8, '\0');
    for (char& byte : bytes) byte = static_cast<char>(chance() % 4 == 0 ? chance() : chance() % 9);
    Buffer<char> out;
    try {
      append_avro_as_json(bytes + '\0', schema.root(), out);
    } catch (const BadMessage&) {
      continue;
    }
    accepted += out.size() > 2 ? 1 : 0;
    const std::string json = repaired_utf8({out.data(), out.size()});
    ASSERT_TRUE(JsonTree::parse(json)) << json;
  }
  EXPECT_GT(accepted, 100);
}

TEST(AvroSchema, GivesSqlTypes) {
  EXPECT_EQ(type_of(list_of_itself), Type::row({{"next", Type::string()}}).name());
  EXPECT_EQ(type_of(R"({"type":"bytes","logicalType":"decimal","precision":64,"scale":2})"),
            Type::decimal(38, 2).name());
  const Schema columns = {{"a", Type::array(Type::timestamp(9))},
                          {"b", Type::row({{"c", Type::map(Type::string(), Type::decimal(5, 1))}})},
                          {"d", Type::timestamptz(3)}};
  EXPECT_EQ(type_of(avro_schema_for(columns, "Value")), Type::row(columns).name());
}

TEST(AvroSchema, RefusesWhatIsNone) {
  for (const char* text : {"{", "7", R"("Unknown")", R"({"type":"array"})", R"({"type":"record","name":"R"})",
                           R"({"type":"fixed","name":"F","size":-1})"}) {
    EXPECT_THROW(type_of(text), Error) << text;
  }
}

}  // namespace
}  // namespace tenon::format
