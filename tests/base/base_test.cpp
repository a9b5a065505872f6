#include <gtest/gtest.h>

#include <numeric>

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory_budget.h"
#include "base/names.h"
#include "base/percent_encoding.h"
#include "base/time.h"

namespace tenon {
namespace {

TEST(PercentEncoding, GoesBothWaysAndRefusesABadEscape) {
  EXPECT_EQ(percent_encoded("aZ9-._~ +/%\xC3\xB6"), "aZ9-._~%20%2B%2F%25%C3%B6");
  EXPECT_EQ(percent_decoded("a+%2f%25%C3%B6"), "a+/%\xC3\xB6");
  for (const char* bad : {"%", "a%2", "%2g", "%-1", "%+1", "% 1"})
    EXPECT_EQ(percent_decoded(bad), std::nullopt) << bad;
}

TEST(Time, ShiftsSaturateAndInfinitiesStay) {
  EXPECT_EQ(shifted(end_of_time - 5, 10), end_of_time - 1);
  EXPECT_EQ(shifted(start_of_time + 5, -10), start_of_time + 1);
  EXPECT_EQ(shifted(end_of_time, -10), end_of_time);
  EXPECT_EQ(shifted(start_of_time, 10), start_of_time);
  EXPECT_EQ(floor_div(-1, 10), -1);
  EXPECT_EQ(floor_div(-10, 10), -1);
}

TEST(Buffer, KeepsItsValuesThroughEveryKindOfGrowth) {
  Buffer<std::uint64_t> values;
  constexpr std::uint64_t count = 1'500'000;
  for (std::uint64_t i = 0; i < count; ++i) values.push_back(i);
  EXPECT_EQ(std::accumulate(values.begin(), values.end(), std::uint64_t{0}), count * (count - 1) / 2);
}

TEST(Names, SuggestOnlyWhatIsClose) {
  const std::vector<std::string> known = {"amount", "id"};
  EXPECT_EQ(did_you_mean("AMUONT", known), " Did you mean \"amount\"?");
  EXPECT_EQ(did_you_mean("price", known), "");
}

TEST(Names, TextInAMessageCannotDriveATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\n\xc2\x9b"), "a\\x1b[2J\\n\\u009b");
  EXPECT_EQ(printable("Zürich", 2), "Z...");
}

TEST(MemoryBudget, NamesTheStepThatKeepsMost) {
  MemoryBudget budget(100);
  const auto large = budget.open("the large one", "Bound it.");
  const auto small = budget.open("the small one", "");
  budget.update(large, 95);
  budget.update(large, 80);
  budget.update(small, 20);
  try {
    budget.update(small, 21);
    FAIL() << "the limit was not kept";
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find("the large one"), std::string::npos);
    EXPECT_TRUE(std::string(error.what()).ends_with("Bound it."));
  }
}

}  // namespace
}  // namespace tenon
