// Batches purely to write less often. A size and a wait that suit different streams draw a warning.

#include <tenon/pipeline.h>

#include <chrono>
#include <iostream>
#include <ranges>
#include <vector>

int main() {
  tenon::Pipeline pipeline;
  pipeline.on_warning([](std::string_view warning) { std::cout << warning << '\n'; });
  pipeline.source("serials", std::views::iota(0, 12))
      .batch({.size = 5, .max_wait = std::chrono::minutes(1)})
      .named("writes")
      .sink([](const std::vector<int>& serials) {
        std::cout << serials.front() << " to " << serials.back() << '\n';
      });
  pipeline.run();
}

// It prints:
//   batcher "writes": a size of 5 and a max_wait of 1m suit different streams: a fast one gets tiny batches
//   0 to 4
//   5 to 9
//   10 to 11
