#include "format/scan.h"

#include <gtest/gtest.h>

#include <random>

namespace tenon::format {
namespace {

std::vector<std::uint32_t> list(const Buffer<std::uint32_t>& places) {
  return {places.begin(), places.end()};
}

/// The readers' tests see only the widest scanner of the machine that they run on.
class EveryScanner : public ::testing::Test {
 protected:
  /// Some have no field in 64 bytes, and some 64. What follows the text looks like more of it.
  std::string_view random_text(std::string_view marks) {
    const std::size_t bytes = below(4) == 0 ? below(5000) : below(200);
    const std::size_t spacing = std::size_t{1} << below(8);
    text_.assign(bytes + buffer_padding + 1, 'x');
    for (char& c : text_) {
      if (below(spacing) == 0) c = marks[below(marks.size())];
    }
    return std::string_view(text_).substr(0, bytes);
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }

  const std::vector<Scanner> scanners_ = usable_scanners();

 private:
  std::mt19937 random_{1};
  std::string text_;
};

TEST_F(EveryScanner, FindsThePlacesInTextWithoutQuotes) {
  for (int round = 0; round < 500; ++round) {
    const std::string_view text = random_text(";;;\n");
    std::vector<std::uint32_t> field_ends = {~0U};
    std::vector<std::uint32_t> line_ends = {~0U};
    std::vector<std::uint32_t> records;
    for (std::uint32_t at = 0; at < text.size(); ++at) {
      if (text[at] != 'x') field_ends.push_back(at);
      if (text[at] != '\n') continue;
      line_ends.push_back(at);
      records.push_back(static_cast<std::uint32_t>(field_ends.size() - 1));
    }
    for (const Scanner& scanner : scanners_) {
      const FieldIndex index = scanner.index_fields(text, {.separator = ';', .quoting = true});
      ASSERT_EQ(list(index.ends), field_ends) << text;
      ASSERT_EQ(list(index.records), records) << text;
      ASSERT_EQ(list(scanner.index_lines(text, {})), line_ends) << text;
      RecordSearch search;
      scanner.search_records(text, {.separator = ';', .quoting = true}, search);
      ASSERT_EQ(search.record_lines, records.size()) << text;
      ASSERT_EQ(search.record_bytes, line_ends.back() + 1) << text;
    }
  }
}

TEST_F(EveryScanner, AgreesWithTheOneInUseOnQuotesAndLineEnds) {
  const auto facts = [](const FieldIndex& index, const RecordSearch& search) {
    return std::tuple(list(index.ends), list(index.records), list(index.inner_lines), index.has_crlfs,
                      index.has_quotes, index.has_doubled_quotes, index.has_text_after_quotes, search.lines,
                      search.record_bytes, search.record_lines);
  };
  for (int round = 0; round < 1000; ++round) {
    const std::string_view text = random_text(",,,\n\n\r\"\" ");
    const Dialect dialect = {.quoting = below(4) != 0, .spaced = below(4) == 0, .lone_cr = below(2) == 0};
    RecordSearch expected;
    search_records(text, dialect, expected);
    for (const Scanner& scanner : scanners_) {
      RecordSearch search;
      scanner.search_records(text, dialect, search);
      ASSERT_EQ(facts(scanner.index_fields(text, dialect), search),
                facts(index_fields(text, dialect), expected))
          << text;
    }
  }
}

TEST_F(EveryScanner, SeesOneByteThatIsNotAsciiAtAnyPlace) {
  for (const Scanner& scanner : scanners_) {
    for (std::size_t at = 0; at < 300; ++at) {
      std::string text(300, '\x7F');
      text[at] = '\x80';
      ASSERT_FALSE(scanner.is_ascii(text)) << at;
      ASSERT_TRUE(scanner.is_ascii(std::string_view(text).substr(0, at))) << at;
    }
  }
}

}  // namespace
}  // namespace tenon::format
