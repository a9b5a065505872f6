#include <gtest/gtest.h>

#include <array>
#include <numeric>
#include <random>
#include <thread>

#include "base/buffer.h"
#include "base/error.h"
#include "base/idle_rule.h"
#include "base/memory_budget.h"
#include "base/names.h"
#include "base/percent_encoding.h"
#include "base/scoped_limit.h"
#include "base/slabs.h"
#include "base/sleep.h"
#include "base/time.h"
#include "base/watermark.h"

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

TEST(IdleRule, FollowsActiveInputsAndElseTheClock) {
  IdleRule rule;
  EXPECT_FALSE(rule.carried_to(std::nullopt, std::nullopt, 1000, 1000));
  EXPECT_TRUE(rule.carried_to(std::nullopt, 50, 1000, 1003) == 53);
  EXPECT_TRUE(rule.carried_to(std::nullopt, 53, 1010, 1010) == 60);
  EXPECT_TRUE(rule.carried_to(20, 60, 1010, 1020) == 20);
  EXPECT_TRUE(rule.carried_to(std::nullopt, 60, 2000, 2001) == 61);
}

TEST(Sleep, SaysWhetherItWasStopped) {
  EXPECT_TRUE(sleep_unless_stopped(std::chrono::nanoseconds(1), {}));
  bool has_slept = true;
  std::jthread sleeper([&has_slept](const std::stop_token& stop) {
    has_slept = sleep_unless_stopped(std::chrono::nanoseconds::max(), stop);
  });
  sleeper.request_stop();
  sleeper.join();
  EXPECT_FALSE(has_slept);
}

TEST(Buffer, KeepsItsValuesThroughEveryKindOfGrowth) {
  Buffer<std::uint64_t> values;
  constexpr std::uint64_t count = 1'500'000;
  for (std::uint64_t i = 0; i < count; ++i) values.push_back(i);
  EXPECT_EQ(std::accumulate(values.begin(), values.end(), std::uint64_t{0}), count * (count - 1) / 2);
}

TEST(Buffer, KeepsItsFirstValuesThroughEveryKindOfShrinking) {
  for (Buffer<std::uint64_t>& values :
       std::array{Buffer<std::uint64_t>(), Buffer<std::uint64_t>::scratch()}) {
    values.resize(1'500'000);
    std::iota(values.begin(), values.end(), 0);
    for (const std::uint64_t count : {600'000, 200'000, 5000, 10}) {
      values.shrink(count);
      EXPECT_EQ(std::accumulate(values.begin(), values.end(), std::uint64_t{0}), count * (count - 1) / 2);
      EXPECT_LT(values.capacity(), 2 * count);
    }
  }
}

TEST(Buffer, IsWholeAfterAShrinkThatFoundNoMemory) {
  if (!uses_slabs) GTEST_SKIP() << "the sanitizer ends a process that runs out of memory";
  constexpr std::size_t piece_bytes = 100'000;
  Buffer<char> large(20'000'000, 'x');
  std::vector<Buffer<char>> pieces(10'000);
  {
    const ScopedLimit limit(RLIMIT_AS, 0);
    EXPECT_THROW(std::ranges::for_each(pieces, [](auto& piece) { piece.resize(piece_bytes); }),
                 std::bad_alloc);
    EXPECT_THROW(large.shrink(piece_bytes), std::bad_alloc);
  }
  EXPECT_EQ(std::count(large.data(), large.data() + large.capacity(), 'x'), 20'000'000);
}

TEST(Buffer, TakesScratchMemoryOnlyForScratch) {
  const auto start_of = [](Buffer<char> buffer) {
    buffer.resize(50'000);
    return reinterpret_cast<std::uintptr_t>(buffer.data());
  };
  const std::uintptr_t scratch = start_of(Buffer<char>::scratch());
  EXPECT_NE(start_of({}), scratch);
  EXPECT_EQ(start_of(Buffer<char>::scratch()) == scratch, uses_slabs);
}

TEST(Buffer, HandsItsMemoryOverAsBytes) {
  Buffer<std::uint32_t> words(3, 0x61616161);
  const void* const start = words.data();
  Buffer<char> bytes = std::move(words).into_bytes();
  EXPECT_EQ(bytes.data(), start);
  bytes.resize(5000, 'b');
  EXPECT_EQ(std::string(bytes.begin(), bytes.end()), std::string(12, 'a') + std::string(4988, 'b'));
}

TEST(PartitionClock, NamesTheFirstRowThatHasTheGreatestTimeOfABlock) {
  for (std::size_t first = 0; first < 600; ++first) {
    std::vector<Time> times(600, 5);
    std::fill_n(times.begin() + static_cast<std::ptrdiff_t>(first), std::min<std::size_t>(300, 600 - first),
                9);
    PartitionClock clock(4, std::nullopt);
    ASSERT_TRUE(clock.observe_if_punctual(times, [](std::size_t row) { return static_cast<Origin>(row); }));
    ASSERT_EQ(clock.watermark().time, 5);
    ASSERT_EQ(clock.watermark().mover, static_cast<Origin>(first));
  }
}

// Freed pieces go to requests of other sizes too, and each must get all that it is told it has.
TEST(Buffer, SharesNoByteWithAnother) {
  std::mt19937 dice(3);
  std::array<Buffer<char>, 50> buffers;
  for (int round = 0; round < 2000; ++round) {
    const std::size_t index = dice() % buffers.size();
    Buffer<char>& buffer = buffers[index];
    const std::string_view bytes(buffer.data(), buffer.size());
    ASSERT_EQ(bytes.find_first_not_of(static_cast<char>(index)), std::string_view::npos);
    const std::size_t wanted = 1000 + (dice() % 9000);
    buffer = {};
    buffer.reserve(wanted);
    ASSERT_GE(buffer.capacity(), wanted);
    ASSERT_LT(buffer.capacity(), 2 * wanted);
    buffer.resize(buffer.capacity(), static_cast<char>(index));
  }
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
