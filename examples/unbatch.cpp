// A generator fetches pages, on a thread of its own, and the pipeline goes on with their entries one by one.

#include <tenon/pipeline.h>

#include <iostream>
#include <optional>
#include <string>
#include <vector>

using Page = std::vector<std::string>;

int main() {
  const auto next_page = [number = 0]() mutable -> std::optional<Page> {
    if (++number > 2) return std::nullopt;
    return Page{std::to_string(number) + "a", std::to_string(number) + "b"};
  };

  tenon::Pipeline pipeline;
  pipeline.source("pages", next_page).unbatch().sink([](const std::string& entry) {
    std::cout << entry << '\n';
  });
  pipeline.run();
}

// It prints:
//   1a
//   1b
//   2a
//   2b
