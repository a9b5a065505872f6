// Gathers items for a bulk insert: three at a time, or what there is once the first has waited five seconds.

#include <tenon/pipeline.h>

#include <chrono>
#include <iostream>
#include <span>

using std::chrono::seconds;

int main() {
  tenon::Pipeline pipeline;
  const auto [levels, gauge] = pipeline.push_source<double>("levels");
  levels.batch({.size = 3, .max_wait = seconds(5)})
      .map([](std::span<const double> batch) { return batch.size(); })
      .sink([](std::size_t rows) { std::cout << "inserted " << rows << '\n'; });

  tenon::Driver driver(pipeline);
  for (const double level : {1.2, 1.3, 1.5, 1.4}) gauge.push(level);
  driver.advance(seconds(4));
  std::cout << "after 4 s\n";
  driver.advance(seconds(1));
}

// It prints:
//   inserted 3
//   after 4 s
//   inserted 1
