// For each withdrawal: how much its card has withdrawn in the last hour, and how many wrong PINs it has had.

#include <tenon/pipeline.h>

#include <chrono>
#include <iostream>
#include <vector>

using std::chrono::minutes;

struct Withdrawal {
  int card;
  int amount;
  minutes timestamp;
};

struct WrongPin {
  int card;
  minutes timestamp;
};

int main() {
  const std::vector<Withdrawal> withdrawals = {
      {7, 50, minutes(0)}, {7, 400, minutes(45)}, {7, 20, minutes(100)}};
  const std::vector<WrongPin> wrong_pins = {{7, minutes(38)}, {7, minutes(43)}, {8, minutes(44)}};

  tenon::Pipeline pipeline;
  const auto taken = pipeline.source("withdrawals", withdrawals).key_by(&Withdrawal::card);
  const auto refused = pipeline.source("wrong PINs", wrong_pins).key_by(&WrongPin::card);
  tenon::left_aggregate_join({.within = minutes(60)}, taken.branch(tenon::Sum<&Withdrawal::amount>()),
                             refused.branch(tenon::Count()))
      .sink([](const auto& result) {
        const auto& [withdrawal, recent] = result;
        const auto& [total, attempts] = recent.values;
        std::cout << withdrawal.amount << " makes " << total << ", with " << attempts << " wrong\n";
      });
  pipeline.run();
}

// It prints:
//   50 makes 50, with 0 wrong
//   400 makes 450, with 2 wrong
//   20 makes 420, with 1 wrong
