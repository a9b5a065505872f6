// Asks a slow service about each item, several at a time, and keeps their order. A key is asked about once.

#include <tenon/pipeline.h>

#include <chrono>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

using std::chrono::milliseconds;

struct Ride {
  int number;
  int bike;
};

int main() {
  std::vector<std::jthread> calls;  // In place of a database's client.
  const auto ask_for_model = [&calls](int bike, tenon::Reply<std::string> reply) {
    if (bike == 0) return reply.found("a demonstrator");  // To answer at once allocates nothing.
    calls.emplace_back([bike, reply = std::move(reply)]() mutable {
      std::this_thread::sleep_for(milliseconds(100 / bike));
      bike < 10 ? reply.found("model " + std::to_string(bike)) : reply.missing();
    });
  };

  tenon::Pipeline pipeline;
  pipeline.source("rides", std::vector<Ride>{{1, 2}, {2, 50}, {3, 2}, {4, 0}})
      .lookup<std::string>(&Ride::bike, ask_for_model,
                           {.concurrency = 8, .timeout = milliseconds(30'000), .cache_size = 1000})
      .on_error({.retries = 2, .backoff = milliseconds(100)})
      .sink([](const Ride& ride, const std::string* model) {
        std::cout << "ride " << ride.number << ": " << (model != nullptr ? *model : "no such bike") << '\n';
      });
  pipeline.run();
  std::cout << calls.size() << " calls\n";
}

// It prints:
//   ride 1: model 2
//   ride 2: no such bike
//   ride 3: model 2
//   ride 4: a demonstrator
//   2 calls
