// Prices each charge of a battery at the tariff that held when it began.

#include <tenon/pipeline.h>

#include <chrono>
#include <iostream>
#include <string>
#include <vector>

using std::chrono::hours;

struct Charge {
  std::string zone;
  hours timestamp;
  int kilowatt_hours;
};

struct Tariff {
  std::string zone;
  hours timestamp;
  int cents;
};

int main() {
  const std::vector<Charge> charges = {
      {"north", hours(8), 10}, {"north", hours(23), 10}, {"south", hours(9), 5}};
  const std::vector<Tariff> tariffs = {{"north", hours(22), 12}, {"north", hours(6), 30}};

  tenon::Pipeline pipeline;
  pipeline.source("charges", charges)
      .key_by(&Charge::zone)
      .asof_join(pipeline.source("tariffs", tariffs).key_by(&Tariff::zone))
      .sink([](const Charge& charge, const Tariff& tariff) {
        std::cout << charge.timestamp.count() << ":00 cost " << charge.kilowatt_hours * tariff.cents << '\n';
      });
  std::cout << pipeline.run()["asof join"].sides[0].unmatched << " had no tariff\n";
}

// It prints:
//   8:00 cost 300
//   23:00 cost 120
//   1 had no tariff
