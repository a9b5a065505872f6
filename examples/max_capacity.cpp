// A keyed join that keeps at most two items of each side. The third rider finds no room, and is turned away.

#include <tenon/pipeline.h>

#include <iostream>
#include <string>

struct Rider {
  std::string name;
  std::string stop;
};

struct Bus {
  int line;
  std::string stop;
};

int main() {
  tenon::Pipeline pipeline;
  const auto riders = pipeline.push_source<Rider>("riders");
  const auto buses = pipeline.push_source<Bus>("buses");
  riders.stream.key_by(&Rider::stop)
      .join(buses.stream.key_by(&Bus::stop), {.type = tenon::JoinType::left, .max_capacity = 2})
      .sink([](const Rider& rider, const Bus* bus) {
        std::cout << rider.name << (bus != nullptr ? " takes the " + std::to_string(bus->line) : " walks")
                  << '\n';
      });

  tenon::Driver driver(pipeline);
  riders.pusher.push({"Ada", "Quay"});
  riders.pusher.push({"Ben", "Mill"});
  riders.pusher.push({"Cy", "Quay"});
  buses.pusher.push({12, "Quay"});
  buses.pusher.push({4, "Mill"});
  driver.finish();
}

// It prints:
//   Cy walks
//   Ada takes the 12
//   Ben takes the 4
