#include "run/keys.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

namespace tenon::run {
namespace {

std::vector<join::Key> words_of(KeyDictionary& dictionary, const std::vector<std::string>& texts) {
  auto column = make_column(Type::string());
  for (const std::string& text : texts) column->append_text(text);
  const ColumnPtr part = column;
  KeyWords keys = dictionary.encode({&part, 1}, texts.size());
  dictionary.number(keys, [](std::size_t count, FunctionRef<void(std::size_t)> task) {
    for (std::size_t i = 0; i < count; ++i) task(i);
  });
  return {keys.words.begin(), keys.words.end()};
}

TEST(KeyDictionary, TextsAroundTheSizeOfAWordStayApart) {
  using std::string_literals::operator""s;
  const std::vector<std::string> texts = {"",         "\0"s,       "a",          "a\0"s,
                                          "abcdefg",  "abcdefg\7", "abcdefg\10", "abcdefg\0"s,
                                          "abcdefgh", "abcdefé",   "abcdefghi"};
  for (const bool nulls_match : {false, true}) {
    KeyDictionary dictionary(nulls_match, 3);
    const std::vector<join::Key> words = words_of(dictionary, texts);
    EXPECT_EQ(std::set(words.begin(), words.end()).size(), texts.size());
    EXPECT_EQ(words_of(dictionary, texts), words);
  }
}

TEST(KeyDictionary, AHeldKeyKeepsItsWordAndTheOthersAreForgotten) {
  KeyDictionary dictionary(false, 2);
  std::map<std::string, join::Key> held;
  for (int round = 0; round < 100; ++round) {
    std::vector<std::string> texts(2000);
    for (std::size_t i = 0; i < texts.size(); ++i)
      texts[i] = "a long key " + std::to_string(round) + " " + std::to_string(i);
    const std::vector<join::Key> words = words_of(dictionary, texts);
    for (const auto& [text, word] : held) ASSERT_EQ(std::ranges::count(words, word), 0);
    held[texts[5]] = words[5];
    if (!dictionary.wants_collection()) continue;
    dictionary.collect([&](FunctionRef<void(join::Key)> visit) {
      for (const auto& [text, word] : held) visit(word);
    });
  }
  for (const auto& [text, word] : held) EXPECT_EQ(words_of(dictionary, {text})[0], word);
  EXPECT_LT(dictionary.allocated_bytes(), 3'000'000);
}

}  // namespace
}  // namespace tenon::run
