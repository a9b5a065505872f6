// A window closes when the data's own clock, less the allowed disorder, has passed its end. Later items are
// late.

#include <tenon/pipeline.h>

#include <chrono>
#include <iostream>

using std::chrono::minutes;

struct Visit {
  minutes at;
};

int main() {
  tenon::Pipeline pipeline;
  const auto [visits, door] = pipeline.push_source<Visit>("door", &Visit::at, {.disorder = minutes(2)});
  visits.key_by().aggregate(tenon::tumbling(minutes(5)), tenon::Count()).sink([](const auto& window) {
    std::cout << window.value << " until minute " << window.window.end.time_since_epoch() / minutes(1)
              << '\n';
  });
  pipeline.on_warning({});
  pipeline.on_dead_letter([](const tenon::DeadLetter& letter) {
    std::cout << "minute " << letter.item<Visit>()->at.count() << ": " << letter.message << '\n';
  });

  tenon::Driver driver(pipeline);
  for (const int minute : {1, 6, 4, 8, 3}) {
    door.push({minutes(minute)});
    driver.drain();
  }
  driver.finish();
}

// It prints:
//   2 until minute 5
//   minute 3: an item of source "door" is late; 61s more disorder would have saved it
//   2 until minute 10
