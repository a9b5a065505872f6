#include "connect/write_size.h"

#include <gtest/gtest.h>

#include <map>

namespace tenon::connect {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kib = 1024;

class WriteSizes : public testing::Test {
 protected:
  /// Writes so many stretches, and counts those of each size, in KiB.
  std::map<std::size_t, int> write(int stretches) {
    std::map<std::size_t, int> counts;
    for (int i = 0; i < stretches; ++i) {
      ++counts[size_.bytes() / kib];
      size_.note(limits::aligned_write_bytes, costs_.at(size_.bytes() / kib));
    }
    return counts;
  }

  WriteSize size_;
  std::map<std::size_t, std::chrono::nanoseconds> costs_ = {{32, 120us}, {128, 80us}, {512, 70us}};
};

TEST_F(WriteSizes, SoonReachTheLargestAndStayThere) { EXPECT_EQ(write(1000)[512], 998); }

TEST_F(WriteSizes, KeepToTheLargestThatIsNotSlow) {
  costs_[512] = 1300us;
  EXPECT_GT(write(1000)[128], 995);
  costs_[128] = 1300us;
  EXPECT_GT(write(1000)[32], 995);
}

TEST_F(WriteSizes, GoUpAgainOnceThatPays) {
  costs_[128] = costs_[512] = 1300us;
  write(1000);
  costs_[128] = costs_[512] = 70us;
  write(1200);
  EXPECT_EQ(write(1000)[512], 1000);
}

TEST_F(WriteSizes, LoseLittleToAWriteThatIsSlowByChance) {
  write(10);
  for (int round = 0; round < 20; ++round) {
    size_.note(limits::aligned_write_bytes, 10ms);
    EXPECT_EQ(write(100)[512], 68);
  }
}

TEST_F(WriteSizes, AreLargeWhereEveryCallIsSlow) {
  costs_ = {{32, 16ms}, {128, 4ms}, {512, 1ms}};
  EXPECT_EQ(write(1000)[512], 998);
}

}  // namespace
}  // namespace tenon::connect
