#include "connect/patience.h"

#include <gtest/gtest.h>

namespace tenon::connect {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

struct Outcome {
  int tries = 0;
  double waiting_share = 0;
};

constexpr int steps = 100'000;

/// Each step works for a millisecond, and then waits if it may.
template <class Wait>
Outcome simulate(Wait wait) {
  const Patience::Clock::time_point start;
  Patience patience(start);
  Outcome outcome;
  auto now = start;
  for (int step = 0; step < steps; ++step) {
    now += milliseconds(1);
    if (!patience.allows(now)) continue;
    ++outcome.tries;
    patience.spend(now, now + wait(step));
    now += wait(step);
  }
  outcome.waiting_share = 1 - (std::chrono::duration<double>(milliseconds(steps)) / (now - start));
  return outcome;
}

TEST(Patience, AQuickDeviceIsAlwaysUsedThoughItStallsAtTimes) {
  EXPECT_EQ(simulate([](int step) { return microseconds(step % 1000 == 0 ? 40'000 : 50); }).tries, steps);
}

TEST(Patience, ASlowDeviceTakesAnEighthOfTheTime) {
  for (const int wait_us : {300, 20'000, 200'000})
    EXPECT_NEAR(simulate([=](int) { return microseconds(wait_us); }).waiting_share, 0.125, 0.005) << wait_us;
}

TEST(Patience, ADeviceThatRecoversIsUsedAgain) {
  // A stall of a second is made up in seven more.
  EXPECT_NEAR(simulate([](int step) { return milliseconds(step == 0 ? 1000 : 0); }).tries, steps - 7000, 10);
}

TEST(Patience, ARestLastsUntilAllIsMadeUp) {
  const Patience::Clock::time_point start;
  Patience patience(start);
  patience.spend(start, start + milliseconds(100));
  patience.spend(start + milliseconds(700), start + milliseconds(710));
  EXPECT_FALSE(patience.allows(start + milliseconds(879)));
  EXPECT_TRUE(patience.allows(start + milliseconds(880)));
}

}  // namespace
}  // namespace tenon::connect
