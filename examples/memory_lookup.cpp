// Adds to each item what a map has for its key. The stream is not buffered.

#include <tenon/pipeline.h>

#include <iostream>
#include <string>
#include <unordered_map>
#include <vector>

struct Sighting {
  std::string bird;
  int hide;
};

int main() {
  const std::unordered_map<int, std::string> hides = {{1, "the marsh"}, {2, "the dunes"}};

  tenon::Pipeline pipeline;
  pipeline.source("sightings", std::vector<Sighting>{{"heron", 1}, {"tern", 2}, {"wren", 7}})
      .lookup(&Sighting::hide, hides)
      .sink([](const Sighting& sighting, const std::string* place) {
        std::cout << sighting.bird << " at " << (place != nullptr ? *place : "an unknown place") << '\n';
      });
  pipeline.run();
}

// It prints:
//   heron at the marsh
//   tern at the dunes
//   wren at an unknown place
