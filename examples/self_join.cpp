// Joins a stream with itself: each entry through a gate with the exit of the same ticket.

#include <tenon/pipeline.h>

#include <iostream>
#include <string>
#include <vector>

struct Passage {
  int ticket;
  std::string station;
  bool is_exit;
};

int main() {
  const std::vector<Passage> passages = {
      {1, "Quay", false}, {2, "Mill", false}, {2, "Quay", true}, {1, "Park", true}};

  tenon::Pipeline pipeline;
  const auto gates = pipeline.source("gates", passages);
  const auto entries = gates.filter([](const Passage& passage) { return !passage.is_exit; });
  const auto exits = gates.filter(&Passage::is_exit);
  entries.key_by(&Passage::ticket)
      .join(exits.key_by(&Passage::ticket), {.cardinality = tenon::Cardinality::one_to_one})
      .sink([](const Passage& entry, const Passage& exit) {
        std::cout << "ticket " << entry.ticket << ": " << entry.station << " to " << exit.station << '\n';
      });
  pipeline.run();
}

// It prints, in some order:
//   ticket 2: Mill to Quay
//   ticket 1: Quay to Park
